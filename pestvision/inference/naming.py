"""Gives each counted box one of the photo's labels, so that one animal has one box and one name."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pestvision import knowledge
from pestvision.inference.kinship import meetings
from pestvision.inference.rescoring import mean_inside, shared_areas
from pestvision.records import UNNAMED

Heatmaps = dict[str, NDArray[np.uint8]]
HEATMAP_CELLS = 96
LEAST_EVIDENCE = 0.2
"""Below it for every label, a box stays unnamed."""
LEAST_COVERED = 0.6
"""The share of a colony that its boxes must account for."""
FEWEST_OF_A_COLONY = 3
ON_ANIMAL = 0.5
"""The share of a label's heat from which it lies on another label's animal."""
SIZE_RANGE = 10
"""A box with less than a tenth of the area of a label's main one is no animal of that kind."""


class Boxes(NamedTuple):
    """The boxes that passed their thresholds, the likeliest first."""

    fractions: NDArray[np.float32]
    scanned: NDArray[np.str_]
    """What the scanner took each for."""


def heat_of_boxes(fractions: NDArray[np.float32]) -> NDArray[np.uint8]:
    """For a label that rests on boxes, the evidence is where they are."""
    cells = (np.arange(HEATMAP_CELLS) + 0.5) / HEATMAP_CELLS
    centres = (fractions[:, :2] + fractions[:, 2:]) / 2
    widths = np.maximum((fractions[:, 2:] - fractions[:, :2]) / 3, 1 / HEATMAP_CELLS)
    curves = np.exp(-(((cells - centres[..., None]) / widths[..., None]) ** 2) / 2)
    return np.round(np.minimum(curves[:, 1].T @ curves[:, 0], 1) * 255).astype(np.uint8)


def name_boxes(
    boxes: Boxes, heatmaps: Heatmaps, scores: dict[str, float], taught: Collection[str] = ()
) -> tuple[NDArray[np.str_], set[str]]:
    """Each box's name, and the labels that were only a second name for another label's animal.

    A label speaks for a box by its heat there, by the scanner's word, and by its heat on boxes of like size: Grad-CAM
    shows a few of a crowd.
    """
    labels = [label for label in heatmaps if not knowledge.taxon(label).is_symptom]
    if not (labels and len(boxes.scanned)):
        return np.full(len(boxes.scanned), UNNAMED), set()
    heat = np.stack([mean_inside(heatmaps[label], boxes.fractions) / 255 for label in labels])
    heat /= heat.max(1, keepdims=True).clip(2 * LEAST_EVIDENCE)
    sizes = np.log((boxes.fractions[:, 2:] - boxes.fractions[:, :2]).prod(1).clip(1e-9))
    hottest = np.argsort(-heat, 1)[:, :8]
    likeness = np.exp(-((sizes[hottest][..., None] - sizes) ** 2) / 3)
    borrowed = (np.take_along_axis(heat, hottest, 1)[..., None] * likeness).max(1)
    main = ((heat + 0.01) * np.exp(sizes / 2)).argmax(1)
    fits = (sizes > sizes[main, None] - np.log(SIZE_RANGE)) | [[knowledge.taxon(label).colonial] for label in labels]
    evidence = (heat + borrowed / 2) * fits + (boxes.scanned == np.array(labels)[:, None])
    winner = (evidence * np.array([scores[label] for label in labels])[:, None]).argmax(0)
    names = np.where(evidence.max(0) >= LEAST_EVIDENCE, np.array(labels)[winner], UNNAMED)
    known = meetings(labels)
    # A taught name is the user's word for the animals under its heat, unless the scanner knows them.
    for label in sorted({*labels} & {*taught}):
        row = labels.index(label)
        rival = names[main[row]]
        if (label, rival) not in known and rival not in taught:
            names = np.where((names == rival) & fits[row] & (boxes.scanned == UNNAMED), label, names)

    def may_sit_on(taxon: str, other: str) -> bool:
        return taxon != UNNAMED and (knowledge.taxon(taxon).colonial or (taxon, other) in known)

    # A box inside a named animal's is a spot or a leg of it, unless it is the surer of the two.
    order = np.where(names == UNNAMED, len(names), np.arange(len(names)))
    for host in sorted(set(names) - {UNNAMED}):
        hosts, own = names == host, np.isin(names, [name for name in set(names) - {""} if not may_sit_on(name, host)])
        inside = shared_areas(boxes.fractions[own], boxes.fractions[hosts]) > 0.9 * np.exp(sizes[own, None])
        names[np.flatnonzero(own)[(inside & (order[own, None] > order[hosts])).any(1)]] = ""

    def is_second_name(label: str) -> bool:
        """It has no box, its heat lies on the animal of a label that has, and it is not that one's prey or enemy."""
        others = [other for other in set(names) - {UNNAMED, ""} if (label, other) not in known]
        return label not in names and _heat_inside(heatmaps[label], boxes.fractions[np.isin(names, others)]) > ON_ANIMAL

    return names, set(filter(is_second_name, labels))


def countable(taxon: str, boxes: Boxes, names: NDArray[np.str_], heatmap: NDArray[np.uint8], animal: NDArray) -> bool:
    """Whether a taxon's boxes are its number. `animal` is the locator's map of where there are animals at all.

    Where a taxon lives in colonies, one or two boxes may each hold many, and its boxes must cover what is there.
    """
    if not knowledge.taxon(taxon).colonial:
        return True
    own = names == taxon
    if own.sum() < FEWEST_OF_A_COLONY and (boxes.scanned[own] != taxon).any():
        return False
    row, column = np.nonzero(animal > 0.5)
    cells = (np.stack([column, row, column + 1, row + 1], 1) / len(animal)).astype(np.float32)
    colony = cells[mean_inside(heatmap, cells) > 255 * LEAST_EVIDENCE]
    covered = (shared_areas(colony, boxes.fractions).sum(1) * animal.size * 2).clip(max=1)
    return bool(covered.sum() + 1 >= LEAST_COVERED * len(colony))


def _heat_inside(heatmap: NDArray[np.uint8], fractions: NDArray[np.float32]) -> float:
    """The share of a heatmap's hotter half that lies in these boxes."""
    row, column = np.nonzero(heatmap > heatmap.max() / 2)
    centres = ((np.stack([column, row], 1) + 0.5) / heatmap.shape[::-1])[:, None]
    inside = ((centres >= fractions[:, :2]) & (centres <= fractions[:, 2:])).all(2).any(1)
    return float(inside.sum() / max(1, len(inside)))
