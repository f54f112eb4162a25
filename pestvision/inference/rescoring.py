"""From candidates to animals: each is scored anew from what surrounds it, and one NMS leaves one box for each."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.special import expit

from pestvision.inference.detection import Proposals
from pestvision.inference.scanning import COARSE, LOCATED, Candidates
from pestvision.models.detector_info import Rescoring

IOU_THRESHOLD = 0.4
MOST_NEIGHBOURS = 600
"""Only that many of the likeliest candidates speak about the others, so that time grows no faster than their number."""


def shared_areas(first: NDArray[np.float32], second: NDArray[np.float32]) -> NDArray[np.float32]:
    """[N, M] for two sets of boxes."""
    across, down = (
        (np.minimum(first[:, None, axis + 2], second[:, axis + 2]) - np.maximum(first[:, None, axis], second[:, axis]))
        for axis in (0, 1)
    )
    return across.clip(0) * down.clip(0)


def mean_inside(grid: NDArray, fractions: NDArray[np.float32]) -> NDArray[np.float32]:
    """The mean of a map over the middle of each box. Both span the whole photo."""
    steps = np.array([0.25, 0.5, 0.75])
    x, y = (
        fractions[:, axis, None] + steps * (fractions[:, axis + 2] - fractions[:, axis])[:, None] for axis in (0, 1)
    )
    places = np.broadcast_arrays(y[:, :, None] * grid.shape[0] - 0.5, x[:, None] * grid.shape[1] - 0.5)
    return ndimage.map_coordinates(grid.astype(np.float32), places, order=1, mode="nearest").mean((1, 2))


def features(proposals: Proposals) -> NDArray[np.float32]:
    """[N, F]. None says what else is in the photo, only what is on or like a box: a ladybird cannot erase whitefly."""
    found, scene = proposals.candidates, proposals.scene
    best = np.argsort(-found.logits)[:MOST_NEIGHBOURS]
    others = found[best]
    belief = expit(others.logits) * (np.arange(len(found))[:, None] != best)
    area, their_area = found.sizes[:, None] ** 2, others.sizes**2
    shared = shared_areas(found.xyxy, others.xyxy)
    overlap = shared / (area + their_area - shared)
    alike = np.exp(-(np.log(area / their_area) ** 2)) * (found.shares @ others.shares.T) * (1 - overlap) ** 2
    fractions = proposals.fractions(found.xyxy)
    surer = others.logits > found.logits[:, None]
    columns: list[NDArray] = [
        found.logits,
        found.masses / 2,
        found.origins == COARSE,
        found.origins == LOCATED,
        np.log(found.sizes / 32),
        np.log(found.sizes / np.sqrt(np.prod(proposals.size)) * 16),
        1 - found.shares[:, 0],
        np.full(len(found), proposals.kind == "card"),
        2 * mean_inside(scene.surfaces["card" if proposals.kind == "card" else "animal"], fractions),
        # It is one of a crowd. On a card that must not matter: the first catch is the one that counts.
        np.log1p((belief**2 * alike).sum(1)) * (proposals.kind == "plant"),
        2 * (belief * overlap * (found.origins[:, None] != others.origins)).max(1, initial=0),  # It was found twice.
        2 * (belief * overlap * surer).max(1, initial=0),
        2 * (belief * shared / area * (their_area > 2 * area)).max(1, initial=0),  # It is a part of a larger animal.
        np.log1p((belief**2 * shared / their_area * (area > 2 * their_area)).sum(1)),  # It holds several.
    ]
    return np.stack(columns, 1).astype(np.float32)


def rescored(rescoring: Rescoring, rows: NDArray[np.float32]) -> NDArray[np.float32]:
    """Logits: those in the first column, moved by one hidden layer."""
    hidden = np.tanh(rows @ np.array(rescoring.hidden).T + rescoring.hidden_bias)
    return (rescoring.gain * rows[:, 0] + hidden @ rescoring.output + rescoring.bias).astype(np.float32)


def animals(proposals: Proposals) -> Candidates:
    """One box for each animal, the likeliest first."""
    found = proposals.candidates
    if rescoring := proposals.detector.rescoring:
        found = replace(found, logits=rescored(rescoring, features(proposals)))
    xywh = np.concatenate([found.xyxy[:, :2], found.xyxy[:, 2:] - found.xyxy[:, :2]], 1)
    ranks = 1.0 + found.logits.argsort().argsort()  # OpenCV takes only scores above zero.
    return found[np.array(cv2.dnn.NMSBoxes(xywh.tolist(), ranks.tolist(), 0, IOU_THRESHOLD), int)]


def passing(found: Candidates, taxa: list[str], thresholds: dict[str, float]) -> NDArray[np.bool_]:
    """Which boxes count, each by the threshold of the taxon that the scanner takes it for."""
    return expit(found.logits) >= np.array([thresholds[name] for name in scanned_names(found, taxa, thresholds)])


def scanned_names(found: Candidates, taxa: list[str], thresholds: dict[str, float]) -> NDArray[np.str_]:
    """A taxon with no threshold is not named on this kind of photo: its share goes to the unnamed insect."""
    shares = found.shares * [taxon in thresholds for taxon in taxa]
    shares[:, 0] = 1 - shares[:, 1:].sum(1)
    return np.array(taxa)[
        np.where(shares[:, 0] < 0.5, shares[:, 1:].argmax(1) + 1, 0) if len(taxa) > 1 else [0] * len(found)
    ]
