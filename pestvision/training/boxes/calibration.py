"""Fits what decides which boxes count, on validation photos as the analysis saw them."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.special import expit
from torch.nn import functional

from pestvision.inference import rescoring
from pestvision.inference.analyser import Analyser
from pestvision.inference.detection import Proposals
from pestvision.inference.scanning import Candidates
from pestvision.models.detector_info import DetectorInfo, Rescoring
from pestvision.records import UNNAMED, Kind, Request
from pestvision.training.evaluation import for_each
from pestvision.training.photo_sets import LabelledPhoto
from pestvision.training.pictures import card_variation
from pestvision.training.pictures.picture import Boxed, Picture, areas
from pestvision.training.pictures.variation import seeded

UNCHOSEN = 0.4
STEPS = np.arange(0.1, 0.9, 0.01).round(2).tolist()
FEWEST_VIEWS = 12
"""A set with fewer validation photos is shown again, turned and scaled otherwise."""
FEWEST_FOR_RESCORING = 2000
HIDDEN = 12
FALSE_COUNTS, UNFAMILIAR = 0.01, 0.01
"""The shares of plain plants that may get a box, and of related photos that may be taken for something else."""


@dataclass(frozen=True, eq=False)
class Case:
    """One validation picture's candidates, and its true boxes in fractions."""

    proposals: Proposals
    truth: NDArray[np.float32]

    def overlaps(self, found: Candidates) -> NDArray[np.floating]:
        boxes = self.proposals.fractions(found.xyxy)
        shared = rescoring.shared_areas(boxes, self.truth)
        return shared / (areas(boxes)[:, None] + areas(self.truth) - shared)

    def animals(self, info: DetectorInfo) -> Candidates:
        return rescoring.animals(replace(self.proposals, detector=info))


@dataclass(frozen=True, eq=False)
class Cases:
    boxed: Boxed
    cases: list[Case]

    def judged(self, found: Candidates, info: DetectorInfo) -> NDArray[np.bool_]:
        """On a card whose set names a few taxa, the other insects have no box, and are neither right nor wrong."""
        if self.boxed.kind == "plant" or UNNAMED in self.boxed.taxa:
            return np.ones(len(found), bool)
        return rescoring.scanned_names(found, info.taxa, info.thresholds["card"]) != UNNAMED


def unchosen(sets: Sequence[Boxed]) -> dict[Kind, dict[str, float]]:
    """A taxon is named only on the kind of photo, card or plant, that it was learnt from."""
    return {
        kind: dict.fromkeys([UNNAMED, *(taxon for one in sets if one.kind == kind for taxon in one.taxa)], UNCHOSEN)
        for kind in sorted({one.kind for one in sets})
    }


def calibrate_detector(analyser: Analyser, val: Sequence[Boxed], plain: Sequence[LabelledPhoto] = ()) -> DetectorInfo:
    """The calibrated description of the analyser's own detector. `plain` are photos with no animal."""
    return calibrated(analyser.detection.own.info, *gather(analyser, val, plain))


def gather(analyser: Analyser, val: Sequence[Boxed], plain: Sequence[LabelledPhoto]) -> tuple[list[Cases], list[Case]]:
    def case(picture: Picture, kind: Kind) -> Case:
        file = io.BytesIO()
        picture.image.save(file, "BMP")
        proposals = analyser.propose(Request("A validation photo", file.getvalue(), kind))[-1]
        return Case(proposals, picture.fractions)

    sets = [Cases(one, list(analyser.on_threads(lambda view: case(*view), _views(one)))) for one in val]
    proposals = for_each(
        analyser, lambda request: analyser.propose(request)[-1], [one.file for one in plain], "Plain photos"
    )
    return sets, [Case(one, np.zeros((0, 4), np.float32)) for one in proposals if one.kind == "plant"]


def _views(boxed: Boxed) -> Iterator[tuple[Picture, Kind]]:
    for number in range(max(FEWEST_VIEWS, 2 * len(boxed.pictures))):
        picture, random = boxed.pictures[number % len(boxed.pictures)], seeded(boxed.name, "val", number)
        if number >= len(boxed.pictures):
            picture = picture.turned(random).scaled(random.uniform(0.65, 1))
            picture = picture.showing(
                picture.image.point((np.arange(256) * random.uniform(0.65, 1)).astype(int).tolist() * 3)
            )
            if boxed.kind == "card" and number % 4 == 0:
                picture = card_variation.in_film(picture, random)
        yield picture, boxed.kind


def calibrated(info: DetectorInfo, sets: list[Cases], plain: list[Case]) -> DetectorInfo:
    info = info.model_copy(deep=True)
    if plain and sum(len(case.truth) for one in sets for case in one.cases) >= FEWEST_FOR_RESCORING:
        info.rescoring = _fitted_rescoring(info, sets, plain)
    ranked = [_Ranked(one, info) for one in sets]
    for kind, thresholds in info.thresholds.items():
        for taxon in thresholds:
            if own := [one for one in ranked if one.boxed.kind == kind and taxon in one.boxed.taxa]:
                thresholds[taxon] = max(STEPS, key=lambda level: sum(one.merit(level) for one in own))
    if plain:
        related = [case.proposals.scene for case in plain if not case.proposals.scene.is_unrelated()]
        related += [case.proposals.scene for one in sets if one.boxed.kind == "plant" for case in one.cases]
        info.familiar_above = round(float(np.quantile([scene.familiarity for scene in related], UNFAMILIAR)), 3)
        surest = [
            expit(case.animals(info).logits).max(initial=0) for case in plain if not case.proposals.scene.is_unrelated()
        ]
        info.unbacked_above = round(float(np.quantile(surest, 1 - FALSE_COUNTS)), 3)
    return info


class _Ranked:
    """A set's boxes by falling score, each matched to a true one or not."""

    def __init__(self, cases: Cases, info: DetectorInfo) -> None:
        self.boxed, self._cases, self._info = cases.boxed, cases, info
        self.counts = np.array([len(case.truth) for case in cases.cases]) / cases.boxed.surplus

    @cached_property
    def _rows(self) -> NDArray[np.float64]:
        rows = []
        for number, case in enumerate(self._cases.cases):
            found = case.animals(self._info)
            found = found[self._cases.judged(found, self._info)]
            overlaps = case.overlaps(found)
            for score, row in zip(expit(found.logits), overlaps, strict=True):
                hit = row.max(initial=0) >= 0.5
                rows.append((score, hit, number))
                if hit:
                    overlaps[:, row.argmax()] = 0
        return np.array(sorted(rows, reverse=True)).reshape(-1, 3)

    def merit(self, threshold: float) -> float:
        """Average precision less the error in counts, which weighs more: users act on those."""
        _, hits, photos = self._rows[self._rows[:, 0] >= threshold].T
        total = max(1, self.counts.sum())
        precision = (hits * hits.cumsum() / np.arange(1, len(hits) + 1)).sum() / total / self.boxed.surplus
        counted = np.bincount(photos.astype(int), minlength=len(self.counts))
        return precision - 1.5 * np.abs(counted - self.counts).sum() / total


def _fitted_rescoring(info: DetectorInfo, sets: list[Cases], plain: list[Case]) -> Rescoring:
    """Each set weighs the same. The plain photos' candidates weigh as those of the median set do."""
    rows, hits, weights = [], [], []
    each = [1 / max(1, sum(len(case.truth) for case in one.cases)) for one in sets]
    for cases, weight, one in [
        *zip((one.cases for one in sets), each, sets, strict=True),
        (plain, np.median(each), None),
    ]:
        for case in cases:
            found = case.proposals.candidates
            judged = one.judged(found, info) if one else np.ones(len(found), bool)
            rows.append(rescoring.features(case.proposals)[judged])
            hits.append(case.overlaps(found).max(1, initial=0)[judged] >= 0.5)
            weights.append(np.full(judged.sum(), weight))
    x, y, w = (torch.from_numpy(np.concatenate(column)).float() for column in (rows, hits, weights))
    seed = torch.Generator().manual_seed(0)
    hidden, output = 0.3 * torch.randn(HIDDEN, x.shape[1], generator=seed), 0.1 * torch.randn(HIDDEN, generator=seed)
    values = {"gain": torch.ones(()), "bias": torch.zeros(()), "hidden": hidden, "hidden_bias": torch.zeros(HIDDEN)}
    values["output"] = output
    optimiser = torch.optim.LBFGS(
        [one.requires_grad_() for one in values.values()], max_iter=150, line_search_fn="strong_wolfe"
    )

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        logits = values["gain"] * x[:, 0] + (x @ hidden.T + values["hidden_bias"]).tanh() @ output + values["bias"]
        error = functional.binary_cross_entropy_with_logits(logits, y, w, reduction="sum") / w.sum()
        total = error + 3e-4 * (hidden.square().sum() + output.square().sum())
        total.backward()
        return total

    optimiser.step(loss)
    return Rescoring.model_validate(
        {name: one.detach().double().round(decimals=4).tolist() for name, one in values.items()}
    )
