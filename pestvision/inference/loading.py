"""From a file's bytes to upright pixels, and the size and brightness at which those are scanned."""

import io
import threading
from contextlib import nullcontext

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from pestvision.intake.photos import decode
from pestvision.records import Photo, Request

WORKING_SIDE = 1600
MOST_ENLARGED = 3
WORKING_BRIGHTNESS = 250
PREVIEW_SIDE = 512
HUGE = 30_000_000
"""Photos with more pixels are decoded one at a time: most formats cannot be decoded at reduced size."""
_one_huge_photo = threading.Lock()


def working_side(longest: float) -> float:
    """The longer side at which a picture is scanned: one for all but thumbnails, so that shrinking changes no count."""
    return min(WORKING_SIDE, MOST_ENLARGED * longest)


def brightness(image: Image.Image) -> float:
    """The level of a picture's brightest 2%, 0 to 255: an insect on a black cloth is not a dark photo."""
    levels = np.asarray(image.resize((128, 128), Image.Resampling.NEAREST)).max(2)
    return float(np.sort(levels, None)[-levels.size // 50 :].mean())


def exposed(pixels: NDArray[np.uint8], level: float) -> NDArray[np.uint8]:
    """From a `brightness` of `level` to the one at which pictures are scanned, so that dim light changes no count."""
    return np.asarray(cv2.convertScaleAbs(pixels, alpha=WORKING_BRIGHTNESS / max(level, 50)))


def pixels(request: Request, photo: Photo, longest: int = WORKING_SIDE) -> Image.Image:
    with _one_huge_photo if photo.width * photo.height > HUGE else nullcontext():
        return decode(request.name, request.data, longest)


def overview(image: Image.Image) -> Image.Image:
    scale = min(1, PREVIEW_SIDE / max(image.size))
    size = max(1, round(image.width * scale)), max(1, round(image.height * scale))
    return image.resize(size, Image.Resampling.BILINEAR, reducing_gap=1.5)


def as_jpeg(image: Image.Image) -> bytes:
    file = io.BytesIO()
    image.save(file, "JPEG", quality=82)
    return file.getvalue()
