"""Labelled photos as training pictures, with model-labelled outlines: where the animal or the picked leaf is."""

import io
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property
from typing import TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from rich.console import Console
from rich.progress import track
from torch import Tensor
from torch.nn import functional

from pestvision import knowledge
from pestvision.inference.backbone import CachedBackbone
from pestvision.inference.runtime import cores
from pestvision.inference.views import PHOTO_SIDE, square
from pestvision.records import UNNAMED
from pestvision.store.storage.disk import keep
from pestvision.training.photo_sets import LabelledPhoto, open_photo
from pestvision.training.pictures.outlines import as_image, cut_out, fit_probe, lone_box
from pestvision.training.pictures.picture import Cutout, Picture
from pestvision.training.pictures.variation import captioned, relit, seeded

PROBE_PHOTOS = 300
CUTOUTS_A_TAXON = 36

Item = TypeVar("Item")
Result = TypeVar("Result")


def on_every_core(work: Callable[[Item], Result], items: Sequence[Item], title: str) -> list[Result]:
    print(f"{title}: {len(items):,}", file=sys.stderr, flush=True)
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with ThreadPoolExecutor(cores()) as threads:
            done = threads.map(work, items)
            return list(track(done, title, len(items), console=Console(stderr=True), transient=True))
    finally:
        torch.set_num_threads(before)


def as_photographed(image: Image.Image, *seed: object) -> Image.Image:
    """A view's square, often in another light and sometimes with a caption."""
    random = seeded(*seed)
    image = captioned(image, random) if random.random() < 0.08 else image
    return relit(image, random) if random.random() < 0.6 else image


class Material:
    """Each photo is read by the backbone once. Its outline comes from a linear probe on those tokens."""

    def __init__(self, photos: Iterable[LabelledPhoto], backbone: CachedBackbone) -> None:
        self.backbone = backbone
        self.photos = sorted(photos, key=lambda photo: (photo.file.name, photo.file))
        self.plants = [one for one in self.photos if not (one.labels or one.picked or one.crop == "none")]

    def upright(self, photo: LabelledPhoto) -> Picture:
        """With no outline. A quarter of the photos are turned or mirrored, always the same way."""
        setting = "picked" if photo.picked else "unrelated" if photo.crop == "none" and not photo.labels else None
        picture = Picture(open_photo(photo.file, 1024), frozenset({photo.source}), photo.labels, setting=setting)
        return picture.turned(seeded(photo.file.name, "turn"), 0.25)

    def first_square(self, photo: LabelledPhoto, picture: Picture) -> Image.Image:
        return as_photographed(square(picture.image, PHOTO_SIDE), photo.file.name, 0)

    def picture(self, photo: LabelledPhoto) -> Picture:
        """With its animal's mask, and with a box if it shows one clear animal."""
        picture = self.upright(photo)
        if not photo.animals:
            return picture
        mask = self._outline(photo, picture)
        masks = dict.fromkeys(photo.animals, as_image(mask > 0.45, picture.image.size))
        box = None if any(knowledge.taxon(label).colonial for label in photo.animals) else lone_box(mask)
        if box is None:
            return replace(picture, masks=masks, boxed=0)
        xyxy = (box * (picture.image.size * 2))[None].astype(np.float32)
        return replace(picture, masks=masks, xyxy=xyxy, names=(UNNAMED,), boxed=0.5)

    @cached_property
    def cutouts(self) -> list[Cutout]:
        """Of each animal, and of each picked leaf, from all its sources in turn."""
        groups = defaultdict(list)
        for photo in self.photos:
            if photo.animals or photo.picked:
                groups[photo.labels, photo.crop].append(photo)
        chosen = [photo for (labels, _), group in groups.items() for photo in group[: self._wanted(labels)]]
        _ = self._probes
        return [cutout for cutout in on_every_core(self._cutout, chosen, "Cutting out") if cutout]

    def _wanted(self, labels: frozenset[str]) -> int:
        taxa = [knowledge.taxon(label) for label in labels]
        if all(taxon.is_symptom for taxon in taxa):
            return 2 * CUTOUTS_A_TAXON // 3
        return CUTOUTS_A_TAXON * (3 if any(taxon.colonial for taxon in taxa) else 1)

    def _cutout(self, photo: LabelledPhoto) -> Cutout | None:
        picture = self.upright(photo)
        file = self.backbone.file(self.first_square(photo, picture)).with_suffix(".cutout.png")
        mask = self._outline(photo, picture)
        if not file.exists():
            saved = io.BytesIO()
            cut_out(picture.image, mask).save(saved, "PNG", compress_level=1)
            keep(file, saved.getvalue(), durable=False)
        image = Image.open(io.BytesIO(file.read_bytes()))
        image.load()
        one_animal = bool(photo.animals) and lone_box(mask) is not None
        return Cutout(image, photo.labels, photo.source, one_animal) if min(image.size) > 16 else None

    def _patches(self, photo: LabelledPhoto, picture: Picture) -> Tensor:
        return self.backbone([self.first_square(photo, picture)])[0, 1:].cpu()

    @cached_property
    def _probes(self) -> dict[bool, Tensor]:
        """For picked leaves, and for animals. The latter is also shown photos with no animal."""
        probes = {}
        for picked in {photo.picked for photo in self.photos if photo.picked or photo.animals}:
            own = [one for one in self.photos if one.picked == picked]
            sample = own[:: len(own) // PROBE_PHOTOS + 1]
            patches = on_every_core(lambda photo: self._patches(photo, self.upright(photo)), sample, "Fitting outlines")
            has_subject = torch.tensor([picked or bool(photo.animals) for photo in sample])
            probes[picked] = fit_probe(torch.stack(patches), has_subject, PHOTO_SIDE // 14)
        return probes

    def _outline(self, photo: LabelledPhoto, picture: Picture) -> NDArray[np.float32]:
        """[56, 56] in 0 to 1, relative to the photo's best patch, so that a faint animal still gets one."""
        score = functional.pad(self._patches(photo, picture), (0, 1), value=1) @ self._probes[photo.picked]
        grid = (score / score.max().clamp(0.05, 1)).clamp(0, 1).view(1, 1, PHOTO_SIDE // 14, -1)
        return functional.interpolate(grid, scale_factor=4, mode="bilinear")[0, 0].numpy()
