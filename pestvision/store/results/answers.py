"""How a person's corrections overrule the model's answer. Pure: no SQL here."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

Xyxy = tuple[float, float, float, float]

# Two boxes show the same insect from this overlap up, or if each holds the other's centre: a box made by a click is
# only roughly sized.
SAME_INSECT = 0.2


@dataclass(frozen=True)
class Box:
    """A box in upright pixels of the original. One that a person drew or named has no score."""

    xyxy: Xyxy
    taxon: str
    score: float | None = None


@dataclass(frozen=True)
class BoxCorrection:
    id: int
    xyxy: Xyxy
    taxon: str | None
    replaces: int | None


@dataclass(frozen=True)
class LabelCorrection:
    """What a person said of one taxon in a photo.

    `without_boxes` keeps the model's boxes rejected for a taxon that was then said to be there after all.
    """

    present: bool
    count: int | None = None
    without_boxes: bool = False


@dataclass(frozen=True)
class Finding:
    """A taxon in a photo. With no `count` it is present but not counted. `score` is the model's, if it reported it."""

    taxon: str
    count: int | None
    score: float | None
    corrected: bool


@dataclass(frozen=True)
class Answer:
    """What the model said of one photo, and what people said since."""

    labels: Sequence[str]
    scores: Mapping[str, float]
    model_boxes: Sequence[Box]
    label_corrections: Mapping[str, LabelCorrection]
    box_corrections: Sequence[BoxCorrection]

    def boxes(self) -> list[Box]:
        replaced = {correction.replaces for correction in self.box_corrections}
        rejected = [taxon for taxon, said in self.label_corrections.items() if said.without_boxes or not said.present]
        kept = [box for i, box in enumerate(self.model_boxes) if i not in replaced and box.taxon not in rejected]
        return kept + [Box(box.xyxy, box.taxon) for box in self.box_corrections if box.taxon is not None]

    def rejected(self) -> list[str]:
        return sorted(taxon for taxon, said in self.label_corrections.items() if not said.present)

    def typed(self) -> dict[str, int]:
        """The counts that a person typed, which hold whatever the boxes add up to."""
        return {taxon: said.count for taxon, said in self.label_corrections.items() if said.count}

    def findings(self) -> list[Finding]:
        by_model = Counter(box.taxon for box in self.model_boxes)
        # A label that was counted stands and falls with its boxes.
        counts: dict[str, int | None] = dict.fromkeys(set(self.labels) - set(by_model) - set(self.rejected()))
        counts.update(Counter(box.taxon for box in self.boxes()))
        for taxon, said in self.label_corrections.items():
            if said.present:
                counts[taxon] = said.count or counts.get(taxon)
        corrected = {*self.label_corrections, *(box.taxon for box in self.box_corrections)}
        return [
            Finding(taxon, count, self._score(taxon), taxon in corrected or (count or 0) != by_model[taxon])
            for taxon, count in sorted(counts.items())
        ]

    def doubt(self) -> float:
        """From 0 to 1: how near to even odds the least certain label, or a taxon's mean box, comes."""
        box_scores: dict[str, list[float]] = {}
        for box in self.model_boxes:
            box_scores.setdefault(box.taxon, []).append(box.score or 0.0)
        probabilities = [*self.scores.values(), *(sum(scores) / len(scores) for scores in box_scores.values())]
        return max((1 - abs(2 * probability - 1) for probability in probabilities), default=0.0)

    def _score(self, taxon: str) -> float | None:
        scores = [box.score for box in self.model_boxes if box.taxon == taxon and box.score is not None]
        if taxon in self.labels and taxon in self.scores:
            scores.append(self.scores[taxon])
        return max(scores, default=None)


def overlaps(box: Xyxy, others: ArrayLike) -> NDArray[np.float64]:
    """Intersection over union of one box with each of the others."""
    one, many = np.array(box, float), np.asarray(others, float).reshape(-1, 4)
    shared = (np.minimum(one[2:], many[:, 2:]) - np.maximum(one[:2], many[:, :2])).clip(0).prod(1)
    union = (one[2:] - one[:2]).prod() + (many[:, 2:] - many[:, :2]).prod(1) - shared
    return shared / np.maximum(union, 1e-9)


def _centred(box: Xyxy, others: NDArray[np.float64]) -> NDArray[np.bool_]:
    one = np.array(box, float)
    apart = np.abs(one[:2] + one[2:] - others[:, :2] - others[:, 2:])
    return np.all(apart <= np.minimum(one[2:] - one[:2], others[:, 2:] - others[:, :2]), axis=1)


def rematch(before: Answer, boxes: Sequence[Box]) -> dict[int, int]:
    """For each box correction, by id, which of a new analysis's boxes it overrules.

    The old boxes that nobody touched compete for the new ones too, so a correction never swallows its neighbour.
    """
    replaced = {correction.replaces for correction in before.box_corrections}
    known: list[tuple[Xyxy, int | None]] = [(box.xyxy, box.id) for box in before.box_corrections]
    known += [(box.xyxy, None) for i, box in enumerate(before.model_boxes) if i not in replaced]
    new = np.array([box.xyxy for box in boxes], float).reshape(-1, 4)
    candidates = []
    for old, (xyxy, _) in enumerate(known):
        overlap = overlaps(xyxy, new)
        candidates += [
            (-overlap[i], old, int(i)) for i in np.flatnonzero((overlap >= SAME_INSECT) | _centred(xyxy, new))
        ]
    matches: dict[int, int] = {}
    taken = set()
    for _, old, i in sorted(candidates):
        if old not in matches and i not in taken:
            matches[old] = i
            taken.add(i)
    return {correction: i for old, i in matches.items() if (correction := known[old][1]) is not None}
