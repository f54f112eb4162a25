"""Training pictures of several taxa, made from photos of one: side by side, inset, or cut out and pasted."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.random import Generator
from PIL import Image

from pestvision import knowledge
from pestvision.inference.kinship import meetings
from pestvision.training.photo_sets import LabelledPhoto
from pestvision.training.pictures.material import Material
from pestvision.training.pictures.picture import Cutout, Picture, somewhere
from pestvision.training.pictures.variation import log_uniform, one_of, relit, spread

NATURAL = 0.5
"""The share of partners that are the first animal's own prey or enemy. The rest keep a link from meaning a pair."""


def loosely(picture: Picture, random: Generator, least: float) -> Picture:
    """Framed otherwise, with at least that share of each side."""
    sides = picture.image.size * random.uniform(least, 1, 2)
    return picture.window(somewhere(picture.image.size, sides, random), (round(sides[0]), round(sides[1])))


class Montages:
    """`grounds` are further photos of plants to paste on."""

    def __init__(self, material: Material, grounds: Sequence[Picture] = ()) -> None:
        self.material, self.grounds = material, grounds
        self.partners = defaultdict(set)
        for one, other in meetings(sorted({label for photo in material.photos for label in photo.labels})):
            self.partners[one].add(other)
        counts = Counter(photo.labels for photo in material.photos)
        self._photos: dict[bool, list[LabelledPhoto]] = {}
        self._odds: dict[bool, np.ndarray] = {}
        for of_animal in False, True:
            photos = [photo for photo in material.photos if bool(photo.animals) == of_animal] or material.photos
            odds = np.array([counts[photo.labels] ** (-0.5 * of_animal) for photo in photos])
            self._photos[of_animal], self._odds[of_animal] = photos, odds / odds.sum()

    def prepare(self) -> None:
        """Cuts the animals out, before several threads ask for them."""
        _ = self._cutouts

    @cached_property
    def _cutouts(self) -> dict[frozenset[str], list[Cutout]]:
        by_labels = defaultdict(list)
        for cutout in self.material.cutouts:
            by_labels[cutout.labels].append(cutout)
        return dict(by_labels)

    def draw(self, random: Generator) -> Picture:
        which = random.random()
        if which < 0.2:
            return self._leaves_in_foliage(random)
        return self._joined(random) if which < 0.42 else self.pasted(random)

    def photo(self, random: Generator, of_animal: bool) -> LabelledPhoto:
        return self._photos[of_animal][random.choice(len(self._odds[of_animal]), p=self._odds[of_animal])]

    def table(self, random: Generator) -> Picture:
        """Something to lay a card on."""
        if random.random() < 0.6:
            return replace(self._plant(random), labels=frozenset())
        colour = np.clip(random.uniform(30, 220) + random.normal(0, 14, 3), 0, 255).astype(int)
        return Picture(relit(Image.new("RGB", (448, 336), tuple(colour.tolist())), random))

    def pasted(self, random: Generator) -> Picture:
        """Animals pasted beside another one, or on a plant. Those that live in colonies come small and in numbers."""
        if random.random() < 0.3:
            picture = self._plant(random)
        else:
            picture = loosely(self.material.picture(self.photo(random, of_animal=True)), random, 0.8)
        picture = replace(picture.turned(random, 0.6), setting=None)
        animals = [labels for labels in self._cutouts if _are_animals(labels) and labels != picture.labels]
        if not animals:
            return picture
        linked = set().union(*(self.partners.get(label, ()) for label in picture.labels))
        natural = [labels for labels in animals if labels & linked]
        choices = natural if natural and random.random() < NATURAL else animals
        odds = np.array([len(self._cutouts[labels]) for labels in choices], float) ** 1.5
        cutouts = self._cutouts[choices[random.choice(len(choices), p=odds / odds.sum())]]
        cutout, size = one_of(cutouts, random), np.array(picture.image.size)
        many = any(knowledge.taxon(label).colonial for label in cutout.labels) and cutout.one_animal
        length = size.min() * (log_uniform(random, 0.08, 0.26) if many else log_uniform(random, 0.16, 0.62))
        centre = self._free_place(picture, random)
        for copy in range(1 + random.integers(9 if many else 1 + (length < 0.25 * size.min()))):
            place = np.clip(centre + random.normal(0, 1.1 * length * bool(copy), 2), 0.06 * size, 0.94 * size)
            picture = cutout.pasted(picture, place, length * spread(random, 0.3), random)
        return picture if cutout.one_animal else replace(picture, boxed=0)

    def _free_place(self, picture: Picture, random: Generator) -> np.ndarray:
        places = random.uniform(0.15, 0.85, (4, 2)) * picture.image.size
        return min(
            places,
            key=lambda place: sum(
                np.asarray(mask)[int(place[1]), int(place[0])] > 127 for mask in picture.masks.values()
            ),
        )

    def _plant(self, random: Generator) -> Picture:
        if self.grounds and random.random() < 0.2:
            ground = one_of(self.grounds, random)
            return replace(
                loosely(ground.scaled(560 / max(ground.image.size)), random, 0.6), doubtful=frozenset(ground.names)
            )
        plants = self.material.plants
        photo = one_of(plants, random) if plants and random.random() < 0.75 else self.photo(random, False)
        return self.material.picture(photo)

    def _joined(self, random: Generator) -> Picture:
        first, second = (self.material.picture(self.photo(random, True)).turned(random, 0.5) for _ in range(2))
        if random.random() < 0.5:
            second = second.scaled(random.uniform(0.33, 0.55) * min(first.image.size) / np.mean(second.image.size))
            room = np.subtract(first.image.size, second.image.size)
            left, top = (room * random.choice([0, 0.04, 0.96, 1], 2)).astype(int).tolist()
            return first.covered(second, (left, top))
        second = second.scaled(first.image.height / second.image.height)
        both = Picture(Image.new("RGB", (first.image.width + second.image.width, first.image.height)))
        return both.covered(first, (0, 0)).covered(second, (first.image.width, 0)).turned(random, 0.3)

    def _leaves_in_foliage(self, random: Generator) -> Picture:
        """So that the plain ground of a picked leaf does not come to mean its disease."""
        leaves = [labels for labels in self._cutouts if not _are_animals(labels)]
        if not (leaves and self.material.plants):
            return self.pasted(random)
        odds = np.array([len(self._cutouts[labels]) for labels in leaves])
        cutouts = self._cutouts[leaves[random.choice(len(leaves), p=odds / odds.sum())]]
        picture = self.material.picture(one_of(self.material.plants, random))
        size, count = np.array(picture.image.size), 1 + random.integers(4)
        for _ in range(count):
            place = size * (0.5 + random.uniform(-0.12, 0.12, 2) * count)
            length = size.min() * random.uniform(0.75, 1.3) / count**0.3
            picture = one_of(cutouts, random).pasted(picture, place, length, random)
        return replace(picture, masks={}, labels=picture.labels | picture.doubtful, doubtful=frozenset())


def _are_animals(labels: frozenset[str]) -> bool:
    return any(not knowledge.taxon(label).is_symptom for label in labels)
