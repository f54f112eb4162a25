"""A training picture with all that is known of it, and the ways of cutting, turning and pasting that keep that true."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageChops

from pestvision.inference import loading
from pestvision.records import UNNAMED, Kind

Boxes = NDArray[np.float32]
LEAST_VISIBLE = 0.4
"""The share of an animal that must stay in sight for its box or its label to hold."""

# Each orientation as: swap the axes, then mirror across, and down.
_ORIENTATIONS = {
    Image.Transpose.FLIP_LEFT_RIGHT: (False, True, False),
    Image.Transpose.FLIP_TOP_BOTTOM: (False, False, True),
    Image.Transpose.ROTATE_180: (False, True, True),
    Image.Transpose.ROTATE_90: (True, False, True),
    Image.Transpose.ROTATE_270: (True, True, False),
    Image.Transpose.TRANSPOSE: (True, False, False),
    Image.Transpose.TRANSVERSE: (True, True, True),
}


def areas(xyxy: Boxes) -> NDArray[np.float32]:
    return (xyxy[..., 2:] - xyxy[..., :2]).clip(0).prod(-1)


def _ink(mask: Image.Image) -> float:
    return float(np.asarray(mask).sum())


@dataclass(frozen=True, eq=False)
class Picture:
    """Boxes are in its pixels. `masks` say where a label's animal, or a surface such as the card, is."""

    image: Image.Image
    sources: frozenset[str] = frozenset()
    labels: frozenset[str] = frozenset()
    doubtful: frozenset[str] = frozenset()
    """Taxa that may or may not be visible."""
    masks: dict[str, Image.Image] = field(default_factory=dict)
    xyxy: Boxes = field(default_factory=lambda: np.zeros((0, 4), np.float32))
    names: tuple[str, ...] = ()
    boxed: float = 1.0
    """How surely every animal in it has a box, from 0 to 1."""
    setting: str | None = None
    """One of the locator's settings."""

    @property
    def fractions(self) -> Boxes:
        return (self.xyxy / (self.image.size * 2)).astype(np.float32)

    @cached_property
    def brightness(self) -> float:
        return loading.brightness(self.image)

    def showing(self, image: Image.Image) -> "Picture":
        return replace(self, image=image)

    def with_boxes(self, xyxy: Boxes, keep: NDArray[np.bool_]) -> "Picture":
        names = tuple(name for name, kept in zip(self.names, keep, strict=True) if kept)
        return replace(self, xyxy=xyxy[keep].astype(np.float32), names=names)

    def turned(self, random: Generator, chance: float = 7 / 8) -> "Picture":
        """Mirrored or turned, into any of the seven other orientations."""
        if random.random() >= chance:
            return self
        way = Image.Transpose(int(random.integers(7)))
        image, (swap, *mirrored) = self.image.transpose(way), _ORIENTATIONS[way]
        corners = self.xyxy.reshape(-1, 2, 2)[:, :, :: -1 if swap else 1]
        corners = np.sort(np.where(mirrored, np.array(image.size) - corners, corners), 1)
        masks = {name: mask.transpose(way) for name, mask in self.masks.items()}
        return replace(self, image=image, masks=masks, xyxy=corners.reshape(-1, 4).astype(np.float32))

    def window(self, xyxy: ArrayLike, size: tuple[int, int]) -> "Picture":
        """That part of it, which must lie inside it, at this size."""
        window = np.clip(xyxy, 0, self.image.size * 2)
        box = tuple(window.tolist())
        scale = np.array(size) / (window[2:] - window[:2])
        moved = (self.xyxy - np.tile(window[:2], 2)) * np.tile(scale, 2)
        cut = moved.clip(0, size * 2)
        masks = {name: mask.resize(size, Image.Resampling.BILINEAR, box) for name, mask in self.masks.items()}
        lost = {name for name in self.labels & masks.keys() if _ink(masks[name]) / scale.prod() < self._least(name)}
        image = self.image.resize(size, Image.Resampling.BICUBIC, box, reducing_gap=3)
        whole = replace(self, image=image, masks=masks, labels=self.labels - lost, doubtful=self.doubtful | lost)
        return whole.with_boxes(cut, areas(cut) > LEAST_VISIBLE * areas(moved))

    def scaled(self, factor: float) -> "Picture":
        width, height = self.image.size
        return self.window((0, 0, width, height), (max(1, round(width * factor)), max(1, round(height * factor))))

    def covered(self, top: "Picture", corner: tuple[int, int], alpha: Image.Image | None = None) -> "Picture":
        """With another picture laid over it: the whole rectangle, or as far as `alpha` says."""
        image, cover = self.image.copy(), Image.new("L", self.image.size)
        image.paste(top.image, corner, alpha)
        cover.paste(alpha or Image.new("L", top.image.size, 255), corner)
        masks = {name: ImageChops.subtract(mask, cover) for name, mask in self.masks.items()}
        lost = {name for name in self.labels & masks.keys() if _ink(masks[name]) < self._least(name)}
        for name, mask in top.masks.items():
            masks.setdefault(name, Image.new("L", image.size)).paste(mask, corner, mask)
        hidden = np.array([np.asarray(cover.crop(box)).mean() / 255 for box in self._pixel_boxes()])
        below = self.with_boxes(self.xyxy, hidden < 1 - LEAST_VISIBLE)
        moved = top.xyxy + np.tile(corner, 2)
        cut = moved.clip(0, image.size * 2)
        above = top.with_boxes(cut, areas(cut) > LEAST_VISIBLE * areas(moved))
        labels = self.labels - lost | top.labels
        return Picture(
            image,
            self.sources | top.sources,
            labels,
            (self.doubtful | top.doubtful | lost) - labels,
            masks,
            np.concatenate([below.xyxy, above.xyxy]),
            below.names + above.names,
            min(self.boxed, top.boxed),
            self.setting,
        )

    def _least(self, name: str) -> float:
        return LEAST_VISIBLE * _ink(self.masks[name])

    def _pixel_boxes(self) -> list[tuple[int, int, int, int]]:
        corners = np.floor(self.xyxy).astype(int).tolist()
        return [(left, top, right + 1, bottom + 1) for left, top, right, bottom in corners]


@dataclass(frozen=True, eq=False)
class Cutout:
    """An animal or a leaf without its background. `image` is RGBA."""

    image: Image.Image
    labels: frozenset[str]
    source: str
    one_animal: bool

    def pasted(self, ground: Picture, centre: ArrayLike, length: float, random: Generator) -> Picture:
        """`ground` with this on it, turned at random, and `length` pixels long."""
        scale = length / max(self.image.size)
        size = max(2, round(self.image.width * scale)), max(2, round(self.image.height * scale))
        layer = self.image.resize(size, Image.Resampling.BICUBIC)
        layer = layer.rotate(random.uniform(0, 360), Image.Resampling.BILINEAR, expand=True)
        alpha = layer.getchannel("A")
        box = alpha.point(lambda value: 255 * (value > 127)).getbbox() if self.one_animal else None
        top = Picture(
            layer.convert("RGB"),
            frozenset({self.source}),
            self.labels,
            masks=dict.fromkeys(self.labels, alpha),
            xyxy=np.array([box] if box else [], np.float32).reshape(-1, 4),
            names=(UNNAMED,) * bool(box),
        )
        left, top_edge = np.subtract(centre, np.divide(layer.size, 2)).round().astype(int).tolist()
        return ground.covered(top, (left, top_edge), alpha)


@dataclass(frozen=True)
class Boxed:
    """A set with boxes, as pictures."""

    name: str
    kind: Kind
    taxa: tuple[str, ...]
    pictures: list[Picture]
    surplus: float = 1.0
    """How many times as many boxes it has as a person would count."""


def somewhere(size: ArrayLike, sides: ArrayLike, random: Generator, around: ArrayLike | None = None) -> Boxes:
    """A window of these sides inside a picture of this size: anywhere, or as nearly centred on a point as it fits."""
    fitting = np.minimum(sides, size)
    room = np.subtract(size, fitting)
    corner = room * random.random(2) if around is None else np.clip(np.subtract(around, fitting / 2), 0, room)
    return np.concatenate([corner, corner + fitting]).astype(np.float32)
