"""Whether a photo is good enough to count from. One that is not must never pass for a photo with no insects."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

from pestvision.inference import loading
from pestvision.inference.detection import Scene
from pestvision.records import UNNAMED, Detections, Photo

TOO_DARK = "Too dark to count. Take it again in better light."
TOO_BLURRED = "Too blurred to count. Take it again, holding still and focused on the leaf or card."
TOO_FAR = "Too far away or too few pixels to count. Take it again from closer, and send it at full size."
TOO_FULL = "The card is too full to count. Change cards more often."
GLARE = "Glare hides part of the card. Take it again without flash, or at a slant."
IN_FILM = "Reflections, as from cling film, look like pale insects here. Unwrap the card, or shade it."

DARK = 60
# Sharpness after a Gaussian blur of about 1.7 pixels, and of about 3.
SOFT, SMEARED = 0.37, 0.3
SMALLEST_INSECT = 4.5
SHORTEST_CARD = 640
"""In the original's pixels. On a card of 25 cm, a whitefly is then 4 pixels long."""
# Shares of a card: under insects and dirt, and under glare.
FULL, GLARING = 0.5, 0.05
CREASES = 8


class Optics(NamedTuple):
    brightness: float
    sharpness: float
    sharpness_of_overview: float

    @classmethod
    def of(cls, image: Image.Image, overview: Image.Image) -> "Optics":
        return cls(loading.brightness(overview), sharpness(np.asarray(image)), sharpness(np.asarray(overview)))

    def fault(self, shows_subject: bool) -> str | None:
        """A photo too soft for small insects still serves if a large subject was recognised in it."""
        if self.brightness < DARK:
            return TOO_DARK
        if self.sharpness < SOFT and (not shows_subject or self.sharpness_of_overview < SMEARED):
            return TOO_BLURRED
        return None


def _top(values: NDArray, share: float) -> float:
    """The mean of the largest values."""
    count = max(1, round(values.size * share))
    return float(np.partition(values, -count, axis=None)[-count:].mean())


def sharpness(pixels: NDArray[np.uint8]) -> float:
    """How much of its sharpest edges' contrast is gained within two pixels, out of what is gained within eight.

    That is 1 for a perfect step and 1/4 for an edge smeared over eight pixels or more. The worse direction decides,
    since shake smears only one, and a blurred background behind a sharp subject does no harm.
    """
    ratios = []
    for plane in (pixels, pixels.swapaxes(0, 1)):
        lines = plane[:: max(1, len(plane) // 128)].astype(np.float32) @ np.full(3, 1 / 3, np.float32)
        if lines.shape[1] <= 16:
            return 0.0
        near, far = (np.abs(lines[:, gap:] - lines[:, :-gap]) for gap in (2, 8))
        ratios.append(_top(near, 0.002) / max(_top(far, 0.002), 8))
    return min(ratios)


def fault_of_boxes(boxes: Detections) -> str | None:
    sizes = np.sqrt((boxes.xyxy[:, 2:] - boxes.xyxy[:, :2]).prod(1))
    return TOO_FAR if len(sizes) >= 3 and np.median(sizes) < SMALLEST_INSECT else None


def fault_of_card(scene: Scene, boxes: Detections, photo: Photo, overview: Image.Image) -> str | None:
    """`boxes` are in the original's pixels."""
    left, top, right, bottom = scene.card_window()
    if max((right - left) * photo.width, (bottom - top) * photo.height) < SHORTEST_CARD:
        return TOO_FAR
    if {*boxes.taxa} - {UNNAMED} and _streaks(overview) >= CREASES:
        return IN_FILM
    card = scene.surfaces["card"] > 0.5
    if not card.any():
        return None
    glare = scene.surfaces["glare"]
    if glare[glare > 0.3].sum() > GLARING * scene.surfaces["card"].sum():  # A white liner is faintly glare all over.
        return GLARE
    boxed = (boxes.xyxy[:, 2:] - boxes.xyxy[:, :2]).prod(1).sum() / (card.mean() * photo.width * photo.height)
    levels = np.asarray(overview).max(2)[np.asarray(Image.fromarray(card).resize(overview.size))]
    dark = (levels < np.quantile(levels, 0.9) / 2).mean()
    return TOO_FULL if len(boxes) >= 30 and max(boxed, dark) > FULL else None


def _streaks(overview: Image.Image) -> int:
    """How many thin white lines, longer than any pale insect, lie on a card's colour."""
    pixels = np.asarray(overview)
    palest = pixels.min(2)
    ground = ndimage.grey_opening(palest, 5)
    coloured = ndimage.binary_erosion(pixels.max(2) > ground.astype(int) + 60, iterations=2)
    lines, _ = ndimage.label((palest - ground > 30) & coloured, np.ones((3, 3)))
    return sum(max(one.stop - one.start for one in span) >= 12 for span in ndimage.find_objects(lines))
