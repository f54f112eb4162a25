"""The scanner's training tiles: cut from photos at the size at which they are scanned, and varied."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image

from pestvision.inference.loading import exposed, working_side
from pestvision.inference.scanning import COARSER
from pestvision.models.scanner import LARGEST
from pestvision.records import UNNAMED
from pestvision.training.pictures import card_variation
from pestvision.training.pictures.picture import Boxed, Cutout, Picture, areas, somewhere
from pestvision.training.pictures.variation import log_uniform, one_of, relit, spread

SIDE = 128


@dataclass(frozen=True)
class Backgrounds:
    """What photos that have only labels add."""

    plants: Sequence[Picture] = ()
    """With no animal."""
    animals: Sequence[Picture] = ()
    """Of taxa that the scanner does not name: a leg is not an insect, and a glint on a beetle not a whitefly."""
    cutouts: Sequence[Cutout] = ()


class _Source:
    def __init__(self, boxed: Boxed) -> None:
        self.boxed = boxed
        self.frequency = Counter(name for picture in boxed.pictures for name in picture.names)

    def rarity(self, picture: Picture) -> NDArray[np.float64]:
        return np.array([self.frequency[name] ** -0.7 for name in picture.names])

    @cached_property
    def odds(self) -> NDArray[np.float64]:
        """Crowded photos, and those of scarce taxa, have more to teach."""
        least = max(self.frequency.values(), default=1) ** -0.7
        weights = np.array([max(least, self.rarity(picture).sum()) ** 0.7 for picture in self.boxed.pictures])
        return weights / weights.sum()

    def picture(self, random: Generator) -> Picture:
        return self.boxed.pictures[random.choice(len(self.odds), p=self.odds)]

    def box(self, picture: Picture, random: Generator) -> NDArray[np.float32] | None:
        rarity = self.rarity(picture)
        return picture.xyxy[random.choice(len(rarity), p=rarity / rarity.sum())] if len(rarity) else None


class Tiles:
    def __init__(self, sets: Sequence[Boxed], backgrounds: Backgrounds) -> None:
        self.sources, self.backgrounds = list(map(_Source, sets)), backgrounds
        boxes = np.array([max(1, source.frequency.total()) for source in self.sources]) ** 0.4
        self._odds = boxes / boxes.sum()

    def draw(self, random: Generator) -> Picture:
        plants, animals, cutouts = self.backgrounds.plants, self.backgrounds.animals, self.backgrounds.cutouts
        which = random.random()
        if which < 0.05 and plants and cutouts:
            tile = _crowded(_tile(one_of(plants, random), None, random, 1), one_of(cutouts, random), random)
        elif which < 0.15 and plants:
            tile = _tile(one_of(plants, random), None, random, 0.4)
        elif which < 0.21 and animals:
            animal = one_of(animals, random)
            tile = _tile(animal, animal.xyxy[0] if animal.names and random.random() < 0.6 else None, random, 0.4)
        else:
            tile = self._from_set(self.sources[random.choice(len(self.sources), p=self._odds)], random)
        image = tile.image
        if random.random() < 0.06:  # A photo that was sent through a messenger, and is enlarged again.
            image = image.resize((round(SIDE / random.uniform(1.2, 2.2)),) * 2).resize(image.size)
        tile = tile.showing(relit(image, random)).turned(random)
        return tile.with_boxes(tile.xyxy, areas(tile.xyxy) <= LARGEST**2)

    def _from_set(self, source: _Source, random: Generator) -> Picture:
        picture = source.picture(random)
        tile = _tile(picture, source.box(picture, random) if random.random() < 0.55 else None, random)
        if random.random() < 0.2:
            tile = self._with_neighbour(tile, source, random)
        if source.boxed.kind != "card":
            return tile
        look = random.random()
        if look < 0.1 and source.boxed.taxa == (UNNAMED,):
            tile = card_variation.as_liner(tile, random)
        elif look > 0.96:
            tile = card_variation.as_blue(tile)
        light = random.random()
        if light < 0.17:
            return card_variation.in_film(tile, random)
        return card_variation.under_flash(tile, random, log_uniform(random, 8, 90)) if light < 0.2 else tile

    def _with_neighbour(self, tile: Picture, source: _Source, random: Generator) -> Picture:
        """One more animal of the set, with a rim of its own surroundings that fades out."""
        picture = source.picture(random)
        if (box := source.box(picture, random)) is None:
            return tile
        reach = (box[2:] - box[:2]).max() * random.uniform(1.7, 2.6)
        side = round(reach * _scale(picture) * spread(random, 0.3))
        if not 12 <= side <= 0.7 * SIDE or reach > min(picture.image.size):
            return tile
        top = picture.window(
            somewhere(picture.image.size, (reach, reach), random, (box[:2] + box[2:]) / 2), (side, side)
        )
        depth = np.minimum(np.arange(side) + 0.5, np.arange(side)[::-1] + 0.5) / (0.18 * side)
        alpha = Image.fromarray(np.uint8(255 * np.outer(*[depth.clip(0, 1)] * 2)))
        left, upper = random.integers(0, SIDE - side, 2).tolist()
        return tile.covered(_exposed(top, picture), (left, upper), alpha)


def _exposed(part: Picture, whole: Picture) -> Picture:
    return part.showing(Image.fromarray(exposed(np.asarray(part.image), whole.brightness)))


def _scale(picture: Picture) -> float:
    longest = max(picture.image.size)
    return working_side(longest) / longest


def _tile(picture: Picture, box: NDArray[np.float32] | None, random: Generator, coarse: float = 0.03) -> Picture:
    """Near the box, if one is given. `coarse` is the chance of the pyramid's coarser level, which large animals get."""
    scale = _scale(picture) * spread(random, 0.45)
    length = 0 if box is None else areas(box) ** 0.5 * scale
    if random.random() < (1 if length > LARGEST else 0.5 if length > LARGEST / 2 else coarse):
        scale /= COARSER
    side = min(SIDE / scale, *picture.image.size)
    around = None if box is None else (box[:2] + box[2:]) / 2 + random.uniform(-0.38, 0.38, 2) * side
    sides = side * np.array([spread(random, 0.15), spread(random, 0.15)])
    tile = replace(picture, masks={}).window(somewhere(picture.image.size, sides, random, around), (SIDE, SIDE))
    return _exposed(tile, picture)


def _crowded(tile: Picture, cutout: Cutout, random: Generator) -> Picture:
    length = log_uniform(random, 16, 80)
    for _ in range(1 + random.integers(round(2.2 * SIDE / length))):
        tile = cutout.pasted(tile, random.uniform(0.08, 0.92, 2) * SIDE, length * spread(random, 0.3), random)
    return replace(tile, masks={})
