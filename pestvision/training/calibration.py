"""Fits what decides a photo's labels, on validation photos as the analysis saw them."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit
from sklearn.linear_model import LogisticRegression

from pestvision import knowledge
from pestvision.inference.analyser import Analyser
from pestvision.inference.fusion import WHOLE_PHOTO, Fusion, Signals
from pestvision.models.info import ModelInfo, Routes
from pestvision.training.evaluation import for_each, known_to
from pestvision.training.metrics import Truth, truth_of
from pestvision.training.photo_sets import LabelledPhoto, PhotoSet

CANDIDATES = np.arange(0.2, 0.86, 0.05)
# What a point of each figure is worth when thresholds are chosen.
WORTH = {
    "macro F1": 1.0,
    "composite micro F1": 0.2,
    "symptoms noticed": 0.3,
    "real pairs found": 0.1,
    "wrong names": -1.0,
    "false alarms": -0.6,
    "over-specific": -0.1,
}
SCARCE_WEIGHT = 5
"""Of the photos that only a crop or the scanner can get right: real pairs, and plants with specks."""
UNFAMILIAR, UNLIKE = 0.003, 0.02
"""The shares of validation photos that are given up: as unlike any training photo, and as unlike their symptom's."""


def calibrate(analyser: Analyser, val: PhotoSet, specks: Sequence[LabelledPhoto] = ()) -> ModelInfo:
    """The description with its scale, routes, limits and thresholds. The route by specks needs photos of `specks`."""
    photos = known_to(analyser, PhotoSet((*val.photos, *specks), val.taxa))
    files = [photo.file for photo in photos.photos]
    seen = list(for_each(analyser, lambda request: analyser.examine(request).signals, files, "Calibrating"))
    plants = PhotoSet(tuple(photo for photo, signals in zip(photos.photos, seen, strict=True) if signals), photos.taxa)
    if not plants.photos:
        return analyser.info
    of_specks = np.array([photo in specks for photo in plants.photos])
    signals = Signals.stacked([signals for signals in seen if signals])
    return calibrated(analyser.info, analyser.fusion, truth_of(plants), signals, of_specks)


def calibrated(info: ModelInfo, fusion: Fusion, truth: Truth, signals: Signals, specks: np.ndarray) -> ModelInfo:
    info, whole = info.model_copy(), signals.views[:, WHOLE_PHOTO]
    read = truth.judged & np.isfinite(whole) & ~specks[:, None]
    if len(set(truth.present[read])) < 2:  # One taxon and no photo without it: there is nothing to calibrate against.
        return info
    platt = LogisticRegression().fit(whole[read][:, None], truth.present[read])
    # A network that has learnt little can come out with a negative slope, which would turn its ranking round.
    info.scale, info.offset = max(float(platt.coef_[0, 0]), 0.05), float(platt.intercept_[0])
    info.routes = _fitted_routes(info, fusion, truth, signals, specks)
    info.familiar_above = _low(signals.familiarity[truth.present.any(1) & ~specks], UNFAMILIAR) - 0.02
    narrow = fusion.symptom & fusion.kin.any(1)
    if (truth.present & narrow).any():
        limit = _low(signals.likeness[truth.present & narrow], UNLIKE)
        info.alike_above = {taxon: limit for taxon, is_narrow in zip(fusion.taxa, narrow, strict=True) if is_narrow}
    info.thresholds = _thresholds(info, fusion, truth, signals)
    return info


def _low(values: np.ndarray, share: float) -> float:
    return round(float(np.quantile(values, share, method="lower")), 3)


def _fitted_routes(info: ModelInfo, fusion: Fusion, truth: Truth, signals: Signals, specks: np.ndarray) -> Routes:
    scarce = specks | (truth.pairs & ~truth.composited)
    weights, signs = truth.judged * np.where(truth.present & scarce[:, None], SCARCE_WEIGHT, 1), 2 * truth.present - 1
    free = {name: value for name, value in Routes() if specks.any() or not name.startswith("specks")}
    start = np.array(list(free.values()))

    def as_routes(values: np.ndarray) -> Routes:
        return Routes(**dict(zip(free, values.tolist(), strict=True)))

    def loss(values: np.ndarray) -> float:
        logits = fusion.routes(info.model_copy(update={"routes": as_routes(values)}), signals).max(1)
        return float(-(weights * log_expit(signs * logits)).sum() + 2 * ((values - start) ** 2).sum())

    return as_routes(minimize(loss, start, method="L-BFGS-B", options={"eps": 1e-4, "maxiter": 30}).x.round(3))


def _thresholds(info: ModelInfo, fusion: Fusion, truth: Truth, signals: Signals) -> dict[str, float]:
    """A few validation photos of a taxon cannot fix a threshold of its own, so like taxa share one."""
    logits = fusion.routes(info, signals)
    scores, nameable = expit(logits.max(1)), fusion.nameable(info, signals)
    colonial = [knowledge.taxon(taxon).colonial for taxon in fusion.taxa]
    traits = np.stack([fusion.symptom, colonial, truth.harmful, fusion.kin.any(1)], 1)
    _, group = np.unique(traits, axis=0, return_inverse=True)

    def worth(levels: np.ndarray) -> float:
        said = fusion.decide(scores, levels[group], nameable)
        merit = sum(WORTH.get(name, 0) * value for name, value in truth.label_figures(said).items())
        return merit - 0.15 * ((levels - 0.5) ** 2).sum()  # Thresholds near even odds carry over best to other sources.

    levels = np.full(group.max() + 1, 0.5)
    for index in [*range(len(levels))] * 2:
        levels = max((np.where(np.arange(len(levels)) == index, level, levels) for level in CANDIDATES), key=worth)
    return dict(zip(fusion.taxa, levels[group].round(2).tolist(), strict=True))
