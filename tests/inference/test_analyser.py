import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageEnhance, ImageFilter, ImageOps
from PIL.ExifTags import Base

from pestvision.inference import quality
from pestvision.records import Failure, Request
from pestvision.training.boxes.evaluate import measure
from pestvision.training.boxes.sets import read_sets
from pestvision.training.photo_sets import open_photo
from pestvision.training.pictures import card_variation
from pestvision.training.pictures.picture import Picture
from tests.inference.drawn import card, request, with_ladybird

# Some lie on the seam between two tiles, down the middle.
SPOTS = [(640, 120), (637, 400), (644, 700), (150, 200), (420, 520), (1100, 850), (820, 240)]


def centres(analysis, scale=1):
    xyxy = analysis.detections.xyxy / scale
    return np.array(sorted(((xyxy[:, :2] + xyxy[:, 2:]) / 2).tolist(), key=lambda centre: centre[1]))


@pytest.mark.parametrize("scale", [0.6, 1, 3])
def test_a_card_is_known_and_each_insect_boxed_once_in_the_originals_upright_pixels(analyser, scale):
    exif = Image.Exif()
    exif[Base.Orientation] = 6
    on_its_side = card(SPOTS).resize((int(1280 * scale), int(960 * scale))).transpose(Image.Transpose.ROTATE_90)
    (analysis,) = analyser.analyse([request(on_its_side, exif=exif)])
    assert (analysis.kind, analysis.not_assessed, analysis.counts) == ("card", None, {"insect": len(SPOTS)})
    assert centres(analysis, scale) == pytest.approx(np.array(sorted(SPOTS, key=lambda spot: spot[1])), abs=5)


def test_a_clean_card_is_a_true_zero_and_a_blurred_one_is_not(analyser):
    clean, blurred = analyser.analyse([request(card()), request(card(SPOTS).filter(ImageFilter.GaussianBlur(5)))])
    assert (clean.not_assessed, clean.counts, clean.labels) == (None, {}, ())
    assert (blurred.not_assessed, blurred.counts) == (quality.TOO_BLURRED, {})


def test_the_user_can_overrule_the_kind(analyser):
    assert analyser.analyse([request(card(size=(400, 300)), kind="plant")])[0].kind == "plant"


@pytest.mark.parametrize("size", [(1, 1), (5000, 2), (3, 900), (64, 64)])
def test_odd_pictures_and_bad_files_do_not_stop_a_batch(analyser, size):
    bad, odd = analyser.analyse([Request("notes.jpg", b"not a photo"), request(Image.new("RGB", size, "green"))])
    assert isinstance(bad, Failure) and "notes.jpg" in bad.reason
    assert odd.not_assessed and (odd.labels, odd.counts) == ((), {})


def test_cards_as_they_are_really_photographed(analyser):
    draw, caught = np.random.default_rng(1), Picture(card(SPOTS))
    table = Image.new("RGB", (3600, 2700), (110, 100, 90))
    table.paste(caught.image.crop((40, 30, 1240, 930)), (1500, 700))
    images = {
        "empty in film": card_variation.in_film(Picture(card()), draw).image,
        "white liner": card_variation.as_liner(caught, draw).image,
        "small in the frame": table,
        "flash": card_variation.under_flash(caught, draw, 260).image,
        "shrunk": caught.image.reduce(3),
    }
    answers = analyser.analyse(list(map(request, images.values())))
    assert {one.kind for one in answers} == {"card"}
    assert dict(zip(images, (one.not_assessed or len(one.detections) for one in answers), strict=True)) == {
        "empty in film": quality.IN_FILM,
        "white liner": len(SPOTS),
        "small in the frame": len(SPOTS),
        "flash": quality.GLARE,
        "shrunk": quality.TOO_FAR,
    }


@pytest.mark.parametrize("name", ["traps", "leaves"])
def test_a_count_stays_when_the_photo_is_smaller_or_darker(analyser, corpus, name):
    (boxed,) = read_sets([corpus / "boxes" / name], "val")
    image = open_photo(max(boxed.photos, key=lambda photo: len(photo.taxa)).path, 2000)
    smaller = image.resize([round(0.75 * side) for side in image.size], Image.Resampling.LANCZOS)
    answers = analyser.analyse(list(map(request, (image, smaller, ImageEnhance.Brightness(image).enhance(0.7)))))
    first, *others = (len(one.detections) for one in answers)
    assert first > 80 and others == pytest.approx([first] * 2, rel=0.08)


def test_glare_on_a_real_trap_is_noticed_and_a_far_trap_is_counted_as_a_near_one(analyser, corpus):
    (traps,) = read_sets([corpus / "boxes" / "traps"], "val")
    draw, images = np.random.default_rng(0), [open_photo(photo.path, 2000) for photo in traps.photos[:3]]
    cards = [Picture(image, masks={"card": card_variation.card_mask(image)}) for image in images]
    flashed = analyser.analyse([request(card_variation.under_flash(one, draw, 210).image) for one in cards])
    assert {one.not_assessed for one in flashed} == {quality.GLARE}
    near, far = analyser.analyse([request(images[0]), request(ImageOps.expand(images[0], 1100, (200, 200, 205)))])
    assert len(far.detections) == pytest.approx(len(near.detections), rel=0.12)


def test_whitefly_are_still_counted_beside_a_ladybird_that_fills_a_quarter_of_the_frame(analyser, corpus):
    (leaves,) = read_sets([corpus / "boxes" / "leaves"], "val")
    image = open_photo(max(leaves.photos, key=lambda photo: len(photo.taxa)).path, 2000)
    alone, beside = analyser.analyse([request(image), request(with_ladybird(image, 480, 480, 480))])
    uncovered = (alone.detections.xyxy[:, :2].max(1) > 960).sum()
    assert (alone.labels, set(beside.labels)) == (("whitefly",), {"ladybird", "whitefly"})
    assert beside.counts["ladybird"] == 1 and beside.counts["whitefly"] >= 0.85 * uncovered > 30


@pytest.mark.parametrize(
    ("name", "photos"), [("aphids", 4), ("cards", 1), ("traps", 2), ("leaves", 3), ("closeups", 10)]
)
def test_real_photos_are_counted_under_their_own_names(analyser, corpus, name, photos):
    (whole,) = read_sets([corpus / "boxes" / name], "val")
    figures = measure(analyser, replace(whole, photos=whole.photos[:photos]))
    assert figures["mAP50"] > 0.4 and figures["count error"] < 0.35, json.dumps(figures)
    assert figures.get("given another name", 0) == 0 and figures.get("labelled, of five or more", 1) == 1
