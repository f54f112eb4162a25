"""The squares that a backbone reads: the whole photo, or a crop of it."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor

PHOTO_SIDE = 196
CROP_SIDE = 140

Window = tuple[float, float, float, float]
"""Left, top, right and bottom, as fractions of a photo's width and height."""
WHOLE: Window = (0.0, 0.0, 1.0, 1.0)


def square(image: Image.Image, side: int, window: Window = WHOLE) -> Image.Image:
    """That part of the image, squashed to a square."""
    left, top, right, bottom = np.multiply(window, image.size * 2).tolist()
    return image.resize((side, side), Image.Resampling.BICUBIC, (left, top, right, bottom), reducing_gap=3)


def crop_reach(length: float) -> float:
    """The side of the crop around an animal of this length, in scanned pixels. A speck comes with its surroundings."""
    return 1.1 * length + 128


def as_batch(squares: Sequence[Image.Image]) -> Tensor:
    """[B, 3, S, S] in 0 to 1"""
    return torch.from_numpy(np.stack([np.asarray(one) for one in squares])).permute(0, 3, 1, 2).contiguous() / 255


def in_place(heatmap: NDArray[np.uint8], window: Window) -> NDArray[np.uint8]:
    """The heatmap of a window, on the whole photo."""
    if window == WHOLE:
        return heatmap
    side = 96
    left, top, right, bottom = (round(edge * side) for edge in window)
    whole = Image.new("L", (side, side))
    size = max(1, right - left), max(1, bottom - top)
    whole.paste(
        Image.fromarray(heatmap).resize(size, Image.Resampling.BILINEAR), (min(left, side - 1), min(top, side - 1))
    )
    return np.array(whole)
