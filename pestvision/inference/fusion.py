"""The fitted step that joins detector and recogniser: from what both saw to scores, and from scores to labels.

A taxon can be shown three ways: by the whole photo, by a crop, or by the specks that the scanner takes for it. Each
gives log-odds, and the strongest is the taxon's. Arrays have a row for each photo, so that fitting runs this same code.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit, logit

from pestvision import knowledge
from pestvision.inference.detection import Proposals
from pestvision.inference.kinship import kinship
from pestvision.inference.recognition import Prediction
from pestvision.inference.scanning import Candidates
from pestvision.inference.views import Window, crop_reach
from pestvision.models.info import ModelInfo

Flags = NDArray[np.bool_]
Values = NDArray[np.floating]

MOST_CROPS = 3
WORTH_A_CROP = 0.12
"""The probability from which a box gets a crop."""
SIZES_IN_A_CROP = 3
"""A crop serves the animals in it that are up to this many times shorter than its own."""
NEVER = -30.0
ODDS_OF_NOTHING = 0.05
LEAST_BACKING, MOST_BACKING = -6.0, 3.0
"""In log-odds. A whole photo cannot speak against an animal too small for it, nor one view for any number of specks."""
WHOLE_PHOTO, SPECKS = 0, MOST_CROPS + 1
"""The first and the last route. Those between are the crops."""


def choose_crops(proposals: Proposals, found: Candidates) -> list[Window]:
    """Around the likeliest and largest animals, and none twice."""
    size, probabilities = np.array(proposals.size), expit(found.logits)
    centres, lengths = (found.xyxy[:, :2] + found.xyxy[:, 2:]) / 2, (found.xyxy[:, 2:] - found.xyxy[:, :2]).max(1)
    worth = probabilities * np.sqrt(found.sizes) * (probabilities >= WORTH_A_CROP)
    crops: list[Window] = []
    while len(crops) < MOST_CROPS and worth.any():
        best = worth.argmax()
        sides = np.minimum(crop_reach(lengths[best]), size)
        corner = np.clip(centres[best] - sides / 2, 0, size - sides)
        left, top, right, bottom = proposals.fractions(np.concatenate([corner, corner + sides])).clip(0, 1).tolist()
        crops.append((left, top, right, bottom))
        inside = ((centres >= corner) & (centres <= corner + sides)).all(1)
        worth[inside & (lengths * SIZES_IN_A_CROP >= lengths[best])] = 0
    return crops


class Signals(NamedTuple):
    """What bears on the labels of N photos of plants."""

    views: Values
    """[N, 1 + MOST_CROPS, T]: the recogniser's raw logits, NaN for a missing crop or a taxon that it does not know."""
    distances: Values
    """[N, 1 + MOST_CROPS, T]"""
    specks: Values
    """[N, T]: how many of each the scanner is expected to have found."""
    likeness: Values
    """[N, T]"""
    familiarity: Values
    """[N]"""
    picked: Flags
    """[N]"""

    @classmethod
    def stacked(cls, rows: Sequence["Signals"]) -> "Signals":
        return cls(*map(np.concatenate, zip(*rows, strict=True)))


def signals_of(taxa: list[str], proposals: Proposals, found: Candidates, prediction: Prediction) -> Signals:
    """`taxa` are the recogniser's, and then those that only the detector knows."""
    missing = (0, 1 + MOST_CROPS - len(prediction.logits)), (0, len(taxa) - prediction.logits.shape[1])
    views, distances = np.pad(prediction.logits, missing, constant_values=np.nan), np.pad(prediction.distances, missing)
    detector = proposals.detector
    expected = dict(zip(detector.taxa, expit(found.logits) ** 2 @ found.shares, strict=True))
    specks = [expected[taxon] if taxon in detector.thresholds["plant"] else 0 for taxon in taxa]
    likeness = np.pad(prediction.likeness, (0, len(taxa) - len(prediction.likeness)))
    row = views, distances, specks, likeness, prediction.familiarity, proposals.scene.settings["picked"] > 0.5
    return Signals(*(np.array([value]) for value in row))


def pair_strength(first: Values | float, second: Values | float, shift: ArrayLike) -> Values:
    """The probability that both are present: the product, moved by the pair head within the bounds that the two set."""
    least, most = np.maximum(0, first + second - 1), np.minimum(first, second)
    return np.clip(expit(logit(first * second) + shift), least, most)


class Fusion:
    def __init__(self, taxa: list[str]) -> None:
        self.taxa, self.kin = taxa, kinship(taxa)
        self.symptom = np.array([knowledge.taxon(taxon).is_symptom for taxon in taxa])

    def routes(self, info: ModelInfo, signals: Signals) -> Values:
        """[N, routes, T]: the log-odds by each. A symptom, or a name that teaching holds back, gets none from crops."""
        routes, views = info.routes, self._in_context(info, signals)
        whole = views[:, :1]
        crops = routes.crop_gain * views[:, 1:] + routes.crop_backing * whole.clip(LEAST_BACKING) + routes.crop_bias
        backing = np.nan_to_num(np.fmax.reduce(views, 1)).clip(max=MOST_BACKING)
        specks = (
            routes.specks_gain * np.log(signals.specks + 1e-9) + routes.specks_backing * backing + routes.specks_bias
        )
        crops = np.where(self.symptom | self._held_back(info), NEVER, crops)
        return np.fmax(np.concatenate([whole, crops, specks[:, None]], 1), NEVER)

    def _in_context(self, info: ModelInfo, signals: Signals) -> Values:
        """Each view's log-odds, given what it resembles and what else is in it. A probe has the last word."""
        routes, plain = info.routes, info.scale * signals.views.astype(float) + info.offset
        views = routes.gain * plain + routes.bias - routes.distance * signals.distances
        rivals = ~self.taught(info) & (~self.symptom | self.kin.any(1))
        odds = np.nan_to_num(np.exp(views.clip(max=-NEVER))) * rivals
        views = views + routes.rivalry * (odds / (odds.sum(2, keepdims=True) + ODDS_OF_NOTHING) - 0.5) * rivals
        views = np.where(self._held_back(info), np.minimum(views, plain), views)
        return np.where(self.taught(info), plain, views)

    def taught(self, info: ModelInfo) -> Flags:
        return np.isin(self.taxa, [one.taxon for one in info.teaching.learnt] if info.teaching else [])

    def _held_back(self, info: ModelInfo) -> Flags:
        return np.isin(self.taxa, [one.taxon for one in info.teaching.unlearnt] if info.teaching else [])

    def nameable(self, info: ModelInfo, signals: Signals) -> Flags:
        """[N, T]: the names that each photo can support."""
        familiar = signals.familiarity[:, None] >= info.familiar_above
        fitting_ground = signals.picked[:, None] | ~np.isin(self.taxa, info.picked_only)
        alike = signals.likeness >= [info.alike_above.get(taxon, -1) for taxon in self.taxa]
        return familiar & (fitting_ground & alike | self.taught(info))

    def labels(self, info: ModelInfo, logits: Values, signals: Signals, possible: Flags | bool = True) -> Flags:
        """[N, T], from the log-odds by each route."""
        thresholds = np.array([info.thresholds.get(taxon, 0.5) for taxon in self.taxa])
        return self.decide(expit(logits.max(1)), thresholds, self.nameable(info, signals) & possible)

    def decide(self, scores: Values, thresholds: Values | float, nameable: Flags | bool = True) -> Flags:
        """[N, T]: the taxa above their thresholds, each animal or symptom by one name only.

        Where none of some kin passes, or may be named, their scores go to their broader name.
        """
        named_narrowly = ((scores >= thresholds) & nameable).astype(np.float32) @ self.kin > 0
        of_kin = np.zeros_like(scores)
        for narrow in np.flatnonzero(self.kin.any(1)):
            # An armyworm is a caterpillar or a moth: its score goes to whichever of the two scores higher.
            broader = np.flatnonzero(self.kin[narrow])
            of_kin[np.arange(len(scores)), broader[scores[:, broader].argmax(1)]] += scores[:, narrow]
        # The broad symptom is trained on every symptom, so its own score already holds theirs.
        pooled = np.where(self.symptom, scores, scores + of_kin)
        withheld = ((scores >= thresholds) & self.symptom).astype(np.float32) @ self.kin > 0
        return ((pooled >= thresholds) | withheld) & nameable & ~named_narrowly
