"""Drawn sticky cards for the example farm, on which boxes and Review can be tried. No model has seen them."""

import io

import numpy as np
from PIL import Image, ImageDraw

from pestvision.intake.photos import read_photo
from pestvision.records import Analysis, Detections, Request
from pestvision.store.database import Store
from pestvision.store.farm.tallies import list_tallies
from pestvision.store.files import preview_path
from pestvision.store.photos import Added, add_photos
from pestvision.store.results.analyses import save_analyses
from pestvision.store.storage.disk import keep

DRAWN = "drawn example"
"""Stands where an analysis names its model."""

_SIZE, _CELL, _MARGIN = (1200, 900), 100, 100
_CARDS = ({"whitefly": 14, "thrips": 5}, {"whitefly": 6, "thrips": 11, "macrolophus": 1}, {"whitefly": 9})
# The body's colour, its length and width, and the wings' colour.
_BODIES = {
    "whitefly": ("#e8d9a0", 22, 8, "#fbfaf2"),
    "thrips": ("#5a3d1a", 26, 6, "#a98a4a"),
    "macrolophus": ("#5d9a3c", 52, 13, "#a9cf86"),
}


def add_drawn_cards(store: Store) -> None:
    """Adds drawn cards, with their boxes, beside the latest tally of a card.

    They are marked as aimed at a hotspot, which keeps them out of its mean.
    """
    tallies = list_tallies(store, limit=None).to_dict("records")
    latest = next((tally for tally in tallies if tally["unit"] == "card"), tallies[0])
    random = np.random.default_rng(11)
    for number, insects in enumerate(_CARDS, 1):
        picture, boxes = _card(insects, random)
        request = Request(f"Drawn card {number}.jpg", _jpeg(picture), "card")
        (added,) = add_photos(store, [request], field_id=latest["field_id"], day=latest["date"], targeted=True)
        assert isinstance(added, Added)
        photo = read_photo(request.name, request.data)
        keep(preview_path(store, photo.sha256), _jpeg(picture.resize((512, 384))))
        analysis = Analysis(photo, DRAWN, "card", labels=tuple(insects), detections=boxes)
        with store.write() as connection:
            save_analyses(connection, {added.id: analysis})


def _card(insects: dict[str, int], random: np.random.Generator) -> tuple[Image.Image, Detections]:
    """A drawn sticky card and its boxes.

    The boxes have two mistakes to put right: the first insect has none, and a speck of dirt has one.
    """
    picture = Image.new("RGB", _SIZE, "#f0d51e")
    pen = ImageDraw.Draw(picture)
    pen.text((_SIZE[0] / 2, _MARGIN / 2), "Drawn example, not a photo", "#6b5d00", anchor="mm", font_size=44)
    taxa = [taxon for taxon, count in insects.items() for _ in range(count)]
    cells = random.permutation(list(np.ndindex(*((side - 2 * _MARGIN) // _CELL for side in _SIZE))))
    *centres, speck = (
        _MARGIN + (cells[: len(taxa) + 1] + random.uniform(0.3, 0.7, (len(taxa) + 1, 2))) * _CELL
    ).round()
    corners = []
    for taxon, centre in zip(taxa, centres, strict=True):
        insect = _insect(taxon).rotate(random.uniform(0, 360), Image.Resampling.BICUBIC, expand=True)
        insect = insect.crop(insect.getbbox())
        left, top = (centre - np.array(insect.size) // 2).astype(int).tolist()
        picture.paste(insect, (left, top), insect)
        corners.append([left - 2, top - 2, left + insect.width + 2, top + insect.height + 2])
    pen.regular_polygon((*speck.tolist(), 7), 5, fill="#8d8672")
    xyxy = np.array([*corners[1:], [*(speck - 12), *(speck + 12)]], np.float32)
    return picture, Detections(xyxy, (*taxa[1:], taxa[0]), np.full(len(xyxy), 0.7, np.float32))


def _insect(taxon: str) -> Image.Image:
    """From above, its head up, in the middle of a clear square."""
    body, length, width, wings = _BODIES[taxon]
    insect = Image.new("RGBA", (2 * length, 2 * length))
    pen, x, top = ImageDraw.Draw(insect), length, length / 2
    for side in (-1, 1):
        pen.line((x, top, x + side * width * 0.7, top - length / 4), body)
        for leg in range(3):
            pen.line((x, top + length / 3, x + side * width * 1.3, top + leg * length / 3), body)
    pen.ellipse((x - width / 2, top, x + width / 2, top + length), body)
    for left in (x - width * 0.9, x):
        pen.ellipse((left, top + length / 3, left + width * 0.9, top + length * 1.1), wings, body)
    return insect


def _jpeg(picture: Image.Image) -> bytes:
    file = io.BytesIO()
    picture.save(file, "JPEG", quality=92)
    return file.getvalue()
