"""What the heads on the frozen backbone learn from: photos, scenes and crops, each read by the backbone once.

They are trained on the views that they infer on: whole photos, and crops around animals.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image, ImageDraw
from safetensors.torch import load_file
from torch import Tensor

from pestvision import knowledge
from pestvision.inference.loading import working_side
from pestvision.inference.views import CROP_SIDE, PHOTO_SIDE, crop_reach
from pestvision.models.backbone import PATCH
from pestvision.records import UNNAMED
from pestvision.training.photo_sets import LabelledPhoto
from pestvision.training.pictures import card_variation
from pestvision.training.pictures.material import Material, as_photographed, on_every_core
from pestvision.training.pictures.montages import Montages, loosely
from pestvision.training.pictures.picture import Boxed, Boxes, Picture, somewhere
from pestvision.training.pictures.variation import log_uniform, seeded, spread

FEWEST_VIEWS, MOST_REPEATS = 64, 5
"""A scarce taxon's photos are shown again, framed otherwise, until it has that many views."""
# Each for every photo of the training set.
MONTAGES, PASTED_CROPS, EMPTY_CROPS = 0.25, 0.13, 0.11
# For each set with boxes.
WHOLE_VIEWS_OF_A_SET = {"plant": 170, "card": 420}
CROPS_OF_A_SET = 600


@dataclass(frozen=True, eq=False)
class View:
    """A picture as the backbone read it. Masks are on its grid of patches, and boxes in fractions of its sides."""

    file: Path
    is_crop: bool
    is_photo: bool
    """The whole of one training photo, with nothing pasted."""
    labelled: bool
    """False where the animals in it have no names."""
    sources: frozenset[str]
    labels: frozenset[str]
    doubtful: frozenset[str]
    masks: dict[str, NDArray[np.uint8]]
    xyxy: Boxes
    boxed: float
    setting: str | None

    @cached_property
    def tokens(self) -> Tensor:
        """[1 + H × W, C], in half precision."""
        return load_file(self.file)["tokens"]


class Views:
    def __init__(self, material: Material, sets: Sequence[Boxed] = ()) -> None:
        self.material, self.sets = material, sets
        self.montages = Montages(
            material, [picture for one in sets if _names_a_plants_animals(one) for picture in one.pictures]
        )

    def every(self) -> list[View]:
        photos = self.material.photos
        self.montages.prepare()
        jobs: list[Callable[[], View]] = [partial(self._photo, photo) for photo in photos]
        repeats = _repeats(photos)
        jobs += [partial(self._again, *one) for one in repeats]
        # A photo with an animal is shown a second time as a crop, and any other framed anew.
        jobs += [partial(self._again, photo, 0) for photo in photos if not photo.animals]
        animals = [(photo, number) for photo, number in (*((photo, 0) for photo in photos), *repeats) if photo.animals]
        jobs += [partial(self._crop_of_animal, *one) for one in animals]
        for make, share in (self._montage, MONTAGES), (self._pasted_crop, PASTED_CROPS), (self._empty, EMPTY_CROPS):
            jobs += [partial(make, number) for number in range(round(share * len(photos)))]
        for one in self.sets:
            wholes = max(WHOLE_VIEWS_OF_A_SET[one.kind], round(1.5 * len(one.pictures)))
            jobs += [partial(self._whole_of_set, one, number) for number in range(wholes)]
            jobs += [partial(self._crop_of_set, one, n) for n in range(CROPS_OF_A_SET * _names_a_plants_animals(one))]
        return on_every_core(lambda job: job(), jobs, "Reading views")

    def _view(self, picture: Picture, square: Image.Image, is_photo: bool = False, labelled: bool = True) -> View:
        self.material.backbone([square])
        cells = (square.width // PATCH,) * 2
        return View(
            self.material.backbone.file(square),
            square.width == CROP_SIDE,
            is_photo,
            labelled,
            picture.sources,
            picture.labels,
            picture.doubtful,
            {name: np.array(mask.resize(cells, Image.Resampling.BOX)) for name, mask in picture.masks.items()},
            picture.fractions,
            picture.boxed,
            picture.setting,
        )

    def _varied(self, picture: Picture, side: int, *seed: object, labelled: bool = True) -> View:
        square = picture.image.resize((side, side), Image.Resampling.BICUBIC, reducing_gap=3)
        return self._view(picture, as_photographed(square, *seed), labelled=labelled)

    def _photo(self, photo: LabelledPhoto) -> View:
        picture = self.material.picture(photo)
        return self._view(picture, self.material.first_square(photo, picture), is_photo=True)

    def _again(self, photo: LabelledPhoto, number: int) -> View:
        random = seeded(photo.file.name, "again", number)
        picture = loosely(self.material.picture(photo), random, 0.6).turned(random)
        return self._varied(picture, PHOTO_SIDE, photo.file.name, number)

    def _montage(self, number: int) -> View:
        return self._varied(self.montages.draw(seeded("montage", number)), PHOTO_SIDE, "montage", number)

    def _crop_of_animal(self, photo: LabelledPhoto, number: int) -> View:
        random, picture = seeded(photo.file.name, "crop", number), self.material.picture(photo)
        return self._crop(picture, _on_animal(picture, random), random)

    def _pasted_crop(self, number: int) -> View:
        random = seeded("pasted crop", number)
        picture = self.montages.pasted(random)
        return self._crop(picture, _around(picture, picture.xyxy[-1] if picture.names else None, random), random)

    def _empty(self, number: int) -> View:
        """What the detector may mistake for an animal: a spot, a bud, a glint."""
        random = seeded("empty crop", number)
        picture = self.material.picture(self.montages.photo(random, of_animal=False))
        return self._crop(picture, _around(picture, None, random), random)

    def _crop(self, picture: Picture, crop: Picture, random: Generator) -> View:
        """A crop names only animals: a symptom is judged on the whole photo."""
        if random.random() < 0.2:  # An animal that is small in its photo has few pixels.
            crop = crop.showing(crop.image.resize((round(log_uniform(random, 40, 100)),) * 2).resize(crop.image.size))
        symptoms = picture.labels - picture.masks.keys()
        crop = replace(crop, labels=crop.labels - symptoms, doubtful=crop.doubtful | symptoms)
        return self._varied(crop.turned(random, 0.5), CROP_SIDE, "crop", random.integers(2**62).item())

    def _whole_of_set(self, boxed: Boxed, number: int) -> View:
        """Its specks cannot be seen in the whole photo, so their names are neither asked for nor held against it."""
        random = seeded(boxed.name, number)
        picture = boxed.pictures[number % len(boxed.pictures)]
        picture = picture.scaled(min(1, 448 / max(picture.image.size)))
        if boxed.kind == "card":
            picture = self._card(picture, boxed.taxa == (UNNAMED,), random)
        elif number >= len(boxed.pictures):
            picture = loosely(picture, random, 0.55)
        picture = replace(picture.turned(random), doubtful=frozenset(boxed.taxa))
        return self._varied(picture, PHOTO_SIDE, boxed.name, number, labelled=_names_a_plants_animals(boxed))

    def _card(self, picture: Picture, dark_insects: bool, random: Generator) -> Picture:
        picture = replace(picture, masks={"card": card_variation.card_mask(picture.image)})
        framing, look, light = random.random(3)
        if framing < 0.35 and (box := picture.masks["card"].getbbox()):
            sides = np.subtract(box[2:], box[:2])
            window = somewhere(sides, sides * random.uniform(0.3, 1, 2), random) + np.tile(box[:2], 2)
            picture = picture.window(window, (320, 320))
        if look < 0.3 + 0.1 * dark_insects:
            picture = card_variation.as_liner(picture, random) if look > 0.08 else card_variation.as_blue(picture)
        if light < 0.2:
            picture = card_variation.in_film(picture, random, 0.3)
        elif light < 0.55:
            picture = card_variation.under_flash(picture, random, min(picture.image.size) * random.uniform(0.06, 0.35))
        return card_variation.on_table(picture, self.montages.table(random), random) if framing > 0.7 else picture

    def _crop_of_set(self, boxed: Boxed, number: int) -> View:
        random = seeded(boxed.name, "crop", number)
        picture = boxed.pictures[number % len(boxed.pictures)]
        box = picture.xyxy[random.integers(len(picture.xyxy))] if picture.names and random.random() < 0.6 else None
        crop = _around(picture, box, random).turned(random)
        masks = {name: Image.new("L", crop.image.size) for name in crop.names}
        for name, corners in zip(crop.names, crop.xyxy.tolist(), strict=True):
            ImageDraw.Draw(masks[name]).rectangle(corners, 255)
        return self._varied(replace(crop, labels=frozenset(masks), masks=masks), CROP_SIDE, boxed.name, "crop", number)


def _names_a_plants_animals(boxed: Boxed) -> bool:
    return boxed.kind == "plant" and UNNAMED not in boxed.taxa


def _repeats(photos: Sequence[LabelledPhoto]) -> list[tuple[LabelledPhoto, int]]:
    alike = defaultdict(list)
    for photo in photos:
        alike[photo.labels].append(photo)
    counts = Counter(label for photo in photos for label in photo.labels)
    return [
        (group[turn % len(group)], 1 + turn // len(group))
        for labels, group in alike.items()
        for turn in range(
            min(MOST_REPEATS * len(group), max((FEWEST_VIEWS - counts[label] for label in labels), default=0))
        )
    ]


def _around(picture: Picture, box: Boxes | None, random: Generator) -> Picture:
    """As the analysis would crop around this box, or around a false one anywhere."""
    longest = max(picture.image.size)
    scale = working_side(longest) / longest
    length = log_uniform(random, 12, 400) if box is None else float((box[2:] - box[:2]).max()) * scale
    side = crop_reach(length) / scale * spread(random, 0.25)
    around = None if box is None else (box[:2] + box[2:]) / 2 + random.normal(0, 0.03 * side, 2)
    return picture.window(somewhere(picture.image.size, (side, side), random, around), (CROP_SIDE, CROP_SIDE))


def _on_animal(picture: Picture, random: Generator) -> Picture:
    """The whole animal, or a part of it or of its colony. Anywhere, in a photo with none."""
    inside = np.argwhere(sum((np.asarray(mask)[::4, ::4] > 127 for mask in picture.masks.values()), np.zeros((1, 1))))
    if not len(inside):
        return _around(picture, None, random)
    if len(picture.xyxy) and random.random() < 0.9:
        return _around(picture, picture.xyxy[0], random)
    colony = any(knowledge.taxon(label).colonial for label in picture.labels)
    if not (len(picture.xyxy) or colony) and random.random() < 0.7:
        return _around(picture, 4 * np.quantile(inside[:, ::-1], [0.03, 0.97], 0).ravel().astype(np.float32), random)
    side = min(picture.image.size) * log_uniform(random, 0.25, 0.8)
    window = somewhere(picture.image.size, (side, side), random, 4 * random.choice(inside)[::-1])
    part = picture.window(window, (CROP_SIDE, CROP_SIDE))
    # A part of a colony still shows its animals. A part of one animal may not be enough to name it.
    return part if len(picture.xyxy) else replace(part, labels=picture.labels, doubtful=picture.doubtful)
