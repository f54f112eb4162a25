"""Reads candidates from box maps, and runs the scanner over a picture of any size: a pyramid, in overlapping tiles.

The tiles' maps are stitched before any box is read, so an insect on a seam has one peak and is counted once.
"""

import math
from dataclasses import dataclass, fields
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from pestvision.inference.runtime import Runner
from pestvision.models.scanner import LARGEST, MULTIPLE, STRIDE, cell_boxes

Pixels = NDArray[np.uint8]
"""[H, W, 4]: RGBA"""

COARSER = 3
"""The pyramid's second level is this many times smaller."""
TILE = 1024
MARGIN = 48
"""How far a tile reaches into its neighbour, in pixels."""
FLOOR = -2.2
"""The logit below which a peak is not even a candidate."""
MOST_PEAKS = 4000
FINE, COARSE, LOCATED = range(3)
"""Where a candidate comes from: either level of the scanner's pyramid, or the locator."""
_NEAR = torch.cartesian_prod(*[torch.arange(-1, 2)] * 2).T


@dataclass(frozen=True, eq=False)
class Candidates:
    """Places that may hold an animal, as parallel arrays."""

    xyxy: NDArray[np.float32]
    logits: NDArray[np.float32]
    """The log-odds that each is an animal."""
    shares: NDArray[np.float32]
    """[N, T]: which of the detector's taxa it would then be. The unnamed insect comes first."""
    origins: NDArray[np.int64]
    masses: NDArray[np.float32]
    """The logarithm of the votes that each has from its own cell and those around."""

    def __len__(self) -> int:
        return len(self.logits)

    def __getitem__(self, rows: NDArray) -> "Candidates":
        return Candidates(*(getattr(self, column.name)[rows] for column in fields(self)))

    def __add__(self, other: "Candidates") -> "Candidates":
        names = (column.name for column in fields(self))
        return Candidates(*(np.concatenate([getattr(self, name), getattr(other, name)]) for name in names))

    @property
    def sizes(self) -> NDArray[np.float32]:
        return np.sqrt((self.xyxy[:, 2:] - self.xyxy[:, :2]).prod(1))


class Span(NamedTuple):
    """Along one side: a tile reads start..stop, and answers for first..last."""

    start: int
    stop: int
    first: int
    last: int


def spans(length: int, tile: int) -> list[Span]:
    """Splits a padded side evenly into parts of at most `tile`, each read with a margin."""
    cells, parts = length // MULTIPLE, math.ceil(length / tile)
    edges = [cells * part // parts * MULTIPLE for part in range(parts + 1)]
    return [Span(max(0, first - MARGIN), min(length, last + MARGIN), first, last) for first, last in pairwise(edges)]


def _padded(image: Pixels, multiple: int) -> Pixels:
    below, beside = (-side % multiple for side in image.shape[:2])
    return np.asarray(cv2.copyMakeBorder(image, 0, below, 0, beside, cv2.BORDER_REPLICATE))


def stitched_map(scanner: Runner, image: Pixels, tile: int = TILE) -> Tensor:
    """The box map [T + 4, H, W] of a whole picture."""
    pixels = torch.from_numpy(_padded(image, MULTIPLE))

    def core(y: Span, x: Span) -> Tensor:
        (box_map,) = scanner(pixels[None, y.start : y.stop, x.start : x.stop])
        down, across = (
            slice((span.first - span.start) // STRIDE, (span.last - span.start) // STRIDE) for span in (y, x)
        )
        return box_map[0, :, down, across]

    rows, columns = spans(pixels.shape[0], tile), spans(pixels.shape[1], tile)
    return torch.cat([torch.cat([core(y, x) for x in columns], 2) for y in rows], 1)


def peaks(box_map: Tensor, cell: tuple[float, float], size: tuple[int, int], origin: int, taxa: int) -> Candidates:
    """One candidate for each local maximum. `cell` is a cell's width and height in a picture of this `size`."""
    box_map = box_map.cpu()
    logits = box_map[:-4].logsumexp(0)
    # Maxima of shifted views, which on a CPU is many times as fast as max_pool2d.
    around = functional.pad(logits, (1, 1, 1, 1), value=FLOOR)
    around = torch.maximum(torch.maximum(around[:-2], around[2:]), around[1:-1])
    around = torch.maximum(torch.maximum(around[:, :-2], around[:, 2:]), around[:, 1:-1])
    row, column = (logits >= around.clamp_(min=FLOOR)).nonzero(as_tuple=True)
    best = logits[row, column].argsort(descending=True)[:MOST_PEAKS]
    row, column = row[best], column[best]
    found = box_map[:, row, column].T
    # A peak that falls between cells is split over them, so the neighbours that see the same box vote on it.
    rows = (row[:, None] + _NEAR[0]).clamp(0, logits.shape[0] - 1)
    columns = (column[:, None] + _NEAR[1]).clamp(0, logits.shape[1] - 1)
    boxes = cell_boxes(box_map[-4:, rows, columns].permute(1, 2, 0), columns, rows)
    own = boxes[:, 4:5]
    apart = ((boxes - own) / (own[..., 2:] - own[..., :2]).repeat(1, 1, 2)).square().mean(2)
    votes = logits[rows, columns].sigmoid() ** 3 * (-20 * apart).exp()
    corners = (boxes * votes[..., None]).sum(1) / votes.sum(1, keepdim=True)
    xyxy = (corners.numpy() * (cell * 2)).clip(0, size * 2)
    shares = functional.pad(found[:, :-4].softmax(1), (0, taxa + 4 - found.shape[1]))
    every = Candidates(
        xyxy.astype(np.float32),
        logits[row, column].numpy(),
        shares.numpy(),
        np.full(len(row), origin),
        votes.sum(1).log().numpy(),
    )
    return every[every.sizes > 1]


def scan(scanner: Runner, image: Pixels, taxa: int) -> Candidates:
    """`image` is at its working size. The coarser level answers only for what the finer one may find too large."""
    size, cell = (image.shape[1], image.shape[0]), STRIDE * COARSER
    smaller = cv2.resize(_padded(image, COARSER), None, fx=1 / COARSER, fy=1 / COARSER, interpolation=cv2.INTER_AREA)
    fine = peaks(stitched_map(scanner, image), (STRIDE, STRIDE), size, FINE, taxa)
    coarse = peaks(stitched_map(scanner, np.asarray(smaller)), (cell, cell), size, COARSE, taxa)
    return fine + coarse[coarse.sizes > LARGEST / 2]


def typical_picture() -> Pixels:
    """[1, H, W, 4]: ellipses of all sizes and colours, which excite a scanner about as far as photos do."""
    random, picture = np.random.default_rng(0), np.zeros((512, 512, 3), np.uint8)
    for length in np.geomspace(200, 2, 700):
        centre, axes = random.integers(0, 512, 2), length * random.uniform(0.3, 1, 2) + 1
        colour = (random.uniform(0, 255) + random.normal(0, 60, 3)).clip(0, 255)
        cv2.ellipse(picture, (centre.tolist(), axes.tolist(), random.uniform(0, 180)), colour.tolist(), -1, cv2.LINE_AA)
    picture[:, 256:] = cv2.GaussianBlur(picture[:, 256:], (0, 0), 1.2)
    picture[0, :2] = [[0], [255]]
    return np.pad(picture, [(0, 0), (0, 0), (0, 1)])[None]
