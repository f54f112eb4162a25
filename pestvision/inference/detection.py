"""Finds the animals in a photo: the locator reads the backbone's tokens, and the scanner the pixels."""

import math
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor

from pestvision.inference import loading
from pestvision.inference.runtime import accelerate, identity_of
from pestvision.inference.scanning import LOCATED, Candidates, Pixels, peaks, scan, typical_picture
from pestvision.inference.views import WHOLE, Window
from pestvision.models import locator, scanner
from pestvision.models.backbone import grid_and_embedding
from pestvision.models.detector_info import SHIPPED, DetectorInfo, read_info
from pestvision.models.files import read_tensors
from pestvision.records import Kind, Photo, Request

Grid = NDArray[np.float32]
CROWD = 5
"""Sure boxes. A photo of something else gets one or two."""
FILLED = 0.85
"""The share of a photo's longer side that a card takes up in the training photos."""


@dataclass(frozen=True, eq=False)
class Scene:
    """What the locator made of a whole photo. All are probabilities but `familiarity`, a cosine similarity."""

    surfaces: dict[str, Grid]
    settings: dict[str, float]
    familiarity: float

    def is_unrelated(self) -> bool:
        """Whether it shows neither a plant nor a small animal."""
        return self.settings["unrelated"] > 0.5

    def card_window(self, margin: float = 0) -> Window:
        """Around all that may be card, and `margin` cells more. A cell on its edge counts by the share that is card."""
        card = self.surfaces["card"]
        if card.max() <= 0.3:
            return WHOLE
        edges = []
        for shares in card.max(0), card.max(1):
            first, last = np.flatnonzero(shares > 0.3)[[0, -1]]
            edges.append((first + 1 - shares[first] - margin, last + max(shares[last], first == last) + margin))
        left, top, right, bottom = (np.transpose(edges).ravel() / locator.CELLS).clip(0, 1).tolist()
        return left, top, right, bottom


@dataclass(frozen=True, eq=False)
class Proposals:
    """Candidates in the pixels that were scanned: `window` of the photo, at `size`."""

    kind: Kind
    detector: DetectorInfo
    scene: Scene
    window: Window
    size: tuple[int, int]
    candidates: Candidates

    def fractions(self, xyxy: NDArray[np.float32]) -> NDArray[np.float32]:
        """From scanned pixels to fractions of the photo's sides."""
        corner, sides = np.array(self.window[:2]), _sides(self.window)
        return (xyxy * np.tile(sides / self.size, 2) + np.tile(corner, 2)).astype(np.float32)


class _Scanner:
    def __init__(self, folder: Path, device: torch.device, exact: bool) -> None:
        info = self.info = read_info(folder)

        def build() -> scanner.FromBytes:
            return scanner.FromBytes(scanner.load_scanner(folder, len(info.taxa), info.format))

        weights = read_tensors(folder / scanner.WEIGHTS)
        key = identity_of((weights[name].numpy().data for name in sorted(weights)), [scanner.__name__])
        example = torch.zeros(1, 64, 64, 4, dtype=torch.uint8)
        # In int8, Macrolophus and Nesidiocoris pass for each other more often, so cards are read in float32.
        self.run = {
            kind: accelerate(build, key, example, device, kind == "plant" and not exact, (1, 2), typical_picture)
            for kind in info.thresholds
        }


class Detection:
    """A user's own scanner, in `folder`, takes over only on the kind of photo that it learnt from."""

    def __init__(self, folder: Path, device: torch.device, exact: bool = False) -> None:
        base = folder if (folder / locator.WEIGHTS).exists() else SHIPPED
        self.base = _Scanner(base, device, exact)
        self.own = self.base if folder == base else _Scanner(folder, device, exact)
        self.taxa = list(dict.fromkeys([*self.base.info.taxa[1:], *self.own.info.taxa[1:]]))
        self._locator = locator.load_locator(base).to(device)

    def propose(self, request: Request, photo: Photo, image: Image.Image, tokens: Tensor) -> Proposals:
        """`tokens` [1, N, C] are the backbone's, of the whole `image`. Of a card's photo, only the card is scanned."""
        grid, embedding = grid_and_embedding(tokens)
        with torch.no_grad():
            box_map, surfaces, settings = (part[0].cpu() for part in self._locator(grid, embedding))
        scene = Scene(
            dict(zip(locator.SURFACES, surfaces.sigmoid().numpy(), strict=True)),
            dict(zip(locator.SETTINGS, settings.sigmoid().tolist(), strict=True)),
            float(self._locator.familiarity(embedding)),
        )
        # In a scene like none in training, yellow is not a card, and a speck that looks like an insect is not one.
        strange = scene.familiarity < self.base.info.familiar_above / 2 and self.own is self.base and not request.kind
        is_card = scene.settings["card"] > max(0.5, scene.settings["unrelated"]) and not strange
        kind = request.kind or ("card" if is_card else "plant")
        chosen = self.own if kind in self.own.info.thresholds else self.base
        window, subject = (scene.card_window(1), scene.card_window(0)) if kind == "card" else (WHOLE, WHOLE)
        scanned = _for_scanning(request, photo, image, window, subject)
        size, taxa = (scanned.shape[1], scanned.shape[0]), len(chosen.info.taxa)
        whole = size / _sides(window)
        large = peaks(box_map, tuple(whole / locator.CELLS), tuple(whole), LOCATED, taxa)
        large = replace(large, xyxy=(large.xyxy - np.tile(whole * window[:2], 2)).astype(np.float32))
        found = large[np.arange(0)] if strange else scan(chosen.run[kind], scanned, taxa) + large
        return Proposals(kind, chosen.info, scene, window, size, found)

    def shows_animals(self, scene: Scene, probabilities: NDArray[np.float32]) -> bool:
        """Whether boxes that no label backs count: one of them must be sure, or in an unfamiliar scene a crowd."""
        info = self.base.info
        needed = 1 if scene.familiarity >= info.familiar_above else CROWD
        return not scene.is_unrelated() and bool((probabilities >= info.unbacked_above).sum() >= needed)


def _sides(window: Window) -> NDArray[np.float64]:
    return np.subtract(window[2:], window[:2])


def _for_scanning(request: Request, photo: Photo, image: Image.Image, window: Window, subject: Window) -> Pixels:
    """`window` of the photo, as large and as bright as if `subject` had been photographed to fill the frame."""
    size = np.array([photo.width, photo.height])
    frame = np.clip((_sides(subject) * size).max() / FILLED, (_sides(window) * size).max() / 1.5, size.max())
    scale = loading.working_side(frame) / frame
    wanted = round(min(1, scale) * size.max())
    if wanted > max(image.size):  # A card that is small in the frame has more pixels than were decoded.
        image = loading.pixels(request, photo, wanted)
    left, top, right, bottom = np.multiply(window, image.size * 2).tolist()
    part = image.crop((int(left), int(top), math.ceil(right), math.ceil(bottom)))
    pixels = loading.exposed(np.asarray(part.convert("RGBA")), loading.brightness(part))
    width, height = np.maximum(1, (_sides(window) * size * scale).round()).astype(int).tolist()
    return np.asarray(cv2.resize(pixels, (width, height), interpolation=cv2.INTER_CUBIC))
