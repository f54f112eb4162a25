"""A recogniser's figures. A taxon is not judged on a photo labelled with a broader or a narrower one."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import average_precision_score

from pestvision import knowledge
from pestvision.inference.kinship import kinship
from pestvision.models.info import CalibrationBin, Confusion, Quality, TaxonQuality
from pestvision.records import SYMPTOM_ROLES
from pestvision.training.photo_sets import PhotoSet

Flags = NDArray[np.bool_]
Scores = NDArray[np.floating]
HARMLESS = ("bee", "earthworm")


@dataclass(frozen=True)
class Truth:
    taxa: Sequence[str]
    present: Flags
    """[photos, taxa]"""
    composited: Flags
    """[photos]"""

    @cached_property
    def kin(self) -> Flags:
        return kinship(self.taxa)

    @cached_property
    def judged(self) -> Flags:
        return self.present | ~(self.present @ (self.kin | self.kin.T))

    @cached_property
    def roles(self) -> NDArray[np.str_]:
        return np.array([knowledge.taxon(taxon).role for taxon in self.taxa])

    @cached_property
    def harmful(self) -> Flags:
        return np.isin(self.roles, ["pest", *SYMPTOM_ROLES])

    @cached_property
    def pairs(self) -> Flags:
        """[photos]: those of two taxa, of which neither is a kind of the other."""
        return np.asarray((self.present & ~(self.present @ self.kin)).sum(1) > 1)

    def found(self, said: Flags) -> Flags:
        """'Ladybird' is a right answer for a photo labelled 'beetle'."""
        return said | (said.astype(np.float32) @ self.kin > 0)

    def tallies(self, said: Flags, rows: Flags) -> tuple[NDArray[np.int_], ...]:
        """Hits, false labels and misses for each taxon."""
        found = self.found(said)
        cases = self.present & found, said & ~self.present & self.judged, self.present & ~found
        return tuple(case[rows].sum(0) for case in cases)

    def average_precisions(self, scores: Scores, rows: Flags) -> dict[str, float]:
        return {
            taxon: float(average_precision_score(present[rows & judged], column[rows & judged]))
            for taxon, present, judged, column in zip(self.taxa, self.present.T, self.judged.T, scores.T, strict=True)
            if present[rows].any()
        }

    def label_figures(self, said: Flags) -> dict[str, float]:
        """Shares from 0 to 1. One that these photos cannot show is left out."""
        real, present = ~self.composited, self.present
        hits, false, missed = self.tallies(said, real)
        seen, broad = hits + missed > 0, self.kin.any(0)
        benign = (self.roles == "enemy") | np.isin(self.taxa, HARMLESS)
        all_found = np.asarray((self.found(said) | ~present).all(1))
        narrowed = np.asarray(((said.astype(np.float32) @ self.kin > 0) & present).any(1))
        symptom = np.isin(self.roles, SYMPTOM_ROLES)
        f1 = 2 * hits / np.maximum(2 * hits + false + missed, 1)
        cases = {
            "macro F1": f1[seen],
            "animals' macro F1": f1[seen & ~symptom],
            "symptoms' macro F1": f1[seen & symptom],
            "symptoms noticed": np.asarray((said & symptom).any(1))[real & (present & symptom).any(1)],
            "wrong names": np.asarray((said & ~present & self.judged).any(1))[real],
            "false alarms": np.asarray((said & self.harmful).any(1))[real & (benign | ~present).all(1)],
            "over-specific": narrowed[real & present.any(1) & (broad | ~present).all(1)],
            "real pairs found": all_found[real & self.pairs],
        }
        figures = {name: float(values.mean()) for name, values in cases.items() if len(values)}
        every, tallies = np.ones_like(symptom), (hits, false, missed)
        for name, counted, taxa in (
            ("micro F1", tallies, every),
            ("animals' micro F1", tallies, ~symptom),
            ("composite micro F1", self.tallies(said, self.composited), every),
        ):
            hits, false, missed = (tally[taxa].sum() for tally in counted)
            if hits + missed:
                figures[name] = float(2 * hits / (2 * hits + false + missed))
        return figures

    def quality(self, scores: Scores, said: Flags, split: str) -> Quality:
        real = ~self.composited
        precisions = self.average_precisions(scores, real)
        taxa = {
            taxon: TaxonQuality(
                photos=hits + missed,
                precision=hits / max(hits + false, 1),
                recall=hits / (hits + missed),
                f1=2 * hits / (2 * hits + false + missed),
                average_precision=precisions[taxon],
            )
            for taxon, hits, false, missed in zip(self.taxa, *self.tallies(said, real), strict=True)
            if hits + missed
        }
        return Quality(
            split=split,
            photos=int(real.sum()),
            figures=self.label_figures(said) | {"mAP": float(np.mean(list(precisions.values())))},
            taxa=taxa,
            confusions=self._confusions(said, real),
            calibration=_calibration(scores[real][self.judged[real]], self.present[real][self.judged[real]]),
        )

    def _confusions(self, said: Flags, rows: Flags) -> list[Confusion]:
        missed, false = (self.present & ~self.found(said))[rows], (said & ~self.present & self.judged)[rows]
        counts = Counter(
            (self.taxa[truth], self.taxa[label])
            for photo, truth in np.argwhere(missed).tolist()
            for label in np.flatnonzero(false[photo]).tolist()
        )
        return [Confusion(truth=truth, said=label, photos=count) for (truth, label), count in counts.most_common(20)]


def truth_of(photos: PhotoSet) -> Truth:
    return Truth(photos.taxa, photos.targets(), photos.composited())


def _calibration(scores: Scores, right: Flags) -> list[CalibrationBin]:
    bins = np.minimum(scores * 10, 9).astype(int)
    return [
        CalibrationBin(score=scores[bins == b].mean(), share_right=right[bins == b].mean(), labels=(bins == b).sum())
        for b in np.unique(bins)
    ]
