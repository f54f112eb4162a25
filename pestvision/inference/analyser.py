"""Files in, answers out: the one way through a photo, behind the worker, the commands, Python and every measurement.

decode → backbone → detect (locator, scanner, one NMS) → recognise (the photo, and crops) → fuse → Grad-CAM → name boxes
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from scipy.special import expit
from torch import Tensor

from pestvision import knowledge
from pestvision.inference import loading, naming, quality, rescoring
from pestvision.inference.backbone import Backbone
from pestvision.inference.detection import Detection, Proposals
from pestvision.inference.fusion import SPECKS, WHOLE_PHOTO, Fusion, Signals, choose_crops, pair_strength, signals_of
from pestvision.inference.recognition import Prediction, Recognition
from pestvision.inference.runtime import cores, pick_device
from pestvision.inference.scanning import Candidates
from pestvision.inference.views import PHOTO_SIDE, square
from pestvision.intake.photos import read_photo
from pestvision.models.detector_info import detector_folder, fingerprint, joint_name
from pestvision.models.info import INFO
from pestvision.records import UNNAMED, Analysis, Detections, Failure, InputError, Pair, Photo, Request

MOST_THREADS = 16

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class Evidence:
    """All that the networks saw in one photo, before any threshold. The recogniser does not read a card."""

    photo: Photo
    overview: Image.Image
    optics: quality.Optics
    proposals: Proposals
    found: Candidates
    prediction: Prediction | None = None
    signals: Signals | None = None


@dataclass(frozen=True, eq=False)
class _Verdict:
    scores: dict[str, float]
    heatmaps: naming.Heatmaps
    """One for each label."""
    names: NDArray[np.str_]
    """One for each box that passed its threshold; empty for one that is not counted after all."""
    shows_subject: bool = False


class Analyser:
    def __init__(
        self,
        model: str | Path | None = None,
        device: str = "auto",
        exact: bool = False,
        detector: Path | None = None,
        backbone: type[Backbone] = Backbone,
    ) -> None:
        """`model` is a recogniser's name or folder, or a detector's folder. `exact` does without int8."""
        where = pick_device(device)
        self.device = where.type
        if self.device == "cpu":
            torch.set_num_threads(1)  # Each core takes a photo all the way.
        detector = detector or detector_folder(model)
        detector_only = model and detector == Path(model) and not (detector / INFO).exists()
        self.backbone = backbone(where, exact)
        self.recognition = Recognition(None if detector_only else model, self.backbone)
        self.detection = Detection(detector, where, exact)
        self.info = self.recognition.info
        self.model, self.weights = joint_name(self.info, detector), fingerprint(self.recognition.folder, detector)
        self.fusion = Fusion(list(dict.fromkeys([*self.info.taxa, *self.detection.taxa])))
        # Only MPS is not known to bear several threads.
        threads = 1 if self.device == "mps" else min(cores(), MOST_THREADS)
        self._threads = ThreadPoolExecutor(threads, thread_name_prefix="analyser")
        self.batch_size = 4 * threads

    def analyse(self, requests: Sequence[Request]) -> list[Analysis | Failure]:
        """One answer for each request, in order. A file that cannot be used gives a `Failure`."""
        return list(self.on_threads(self._analyse, requests))

    def on_threads(self, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        return self._threads.map(work, items)

    def _analyse(self, request: Request) -> Analysis | Failure:
        try:
            return self.conclude(self.examine(request), request.crop)
        except InputError as error:
            return Failure(request.name, str(error))

    def propose(self, request: Request) -> tuple[Photo, Image.Image, Tensor, Proposals]:
        """The way as far as the detector's candidates, with the pixels and the backbone's tokens."""
        photo = read_photo(request.name, request.data)
        image = loading.pixels(request, photo)
        tokens = self.backbone([square(image, PHOTO_SIDE)])
        return photo, image, tokens, self.detection.propose(request, photo, image, tokens)

    def examine(self, request: Request) -> Evidence:
        photo, image, tokens, proposals = self.propose(request)
        overview, found = loading.overview(image), rescoring.animals(proposals)
        evidence = Evidence(photo, overview, quality.Optics.of(image, overview), proposals, found)
        if proposals.kind == "card":
            return evidence
        prediction = self.recognition.read(image, tokens, choose_crops(proposals, found))
        signals = signals_of(self.fusion.taxa, proposals, found, prediction)
        return replace(evidence, prediction=prediction, signals=signals)

    def conclude(self, evidence: Evidence, crop: str | None = None) -> Analysis:
        """`crop` rules out what cannot occur on it."""
        photo, proposals, found = evidence.photo, evidence.proposals, evidence.found
        taxa, thresholds = proposals.detector.taxa, proposals.detector.thresholds[proposals.kind]
        found = found[rescoring.passing(found, taxa, thresholds)]
        boxes = naming.Boxes(
            proposals.fractions(found.xyxy).clip(0, 1), rescoring.scanned_names(found, taxa, thresholds)
        )
        probabilities = expit(found.logits)
        on_card = proposals.kind == "card"
        verdict = (
            self._on_card(boxes, probabilities) if on_card else self._on_plant(evidence, boxes, probabilities, crop)
        )
        size = np.array([photo.width, photo.height] * 2, np.float32)
        detections = Detections(boxes.fractions * size, tuple(verdict.names.tolist()), probabilities).where(
            verdict.names != ""
        )

        fault = evidence.optics.fault(verdict.shows_subject)
        fault = fault or (
            quality.fault_of_card(proposals.scene, detections, photo, evidence.overview) if on_card else None
        )
        fault = fault or (None if verdict.shows_subject else quality.fault_of_boxes(detections))
        preview, scores = loading.as_jpeg(evidence.overview), verdict.scores
        unjudged = Analysis(
            photo, self.model, proposals.kind, fault, scores=scores, preview=preview, weights=self.weights
        )
        if fault:
            return unjudged
        labels = tuple(sorted(verdict.heatmaps, key=lambda taxon: -scores[taxon]))
        pairs = self._pairs(labels, scores, evidence.prediction)
        return replace(unjudged, labels=labels, pairs=pairs, detections=detections, heatmaps=verdict.heatmaps)

    def _on_card(self, boxes: naming.Boxes, probabilities: NDArray[np.float32]) -> _Verdict:
        named = sorted(set(boxes.scanned.tolist()) - {UNNAMED})
        scores = {taxon: float(probabilities[boxes.scanned == taxon].max(initial=0)) for taxon in self.fusion.taxa}
        heatmaps = {taxon: naming.heat_of_boxes(boxes.fractions[boxes.scanned == taxon]) for taxon in named}
        return _Verdict(scores, heatmaps, boxes.scanned)

    def _on_plant(
        self, evidence: Evidence, boxes: naming.Boxes, probabilities: NDArray[np.float32], crop: str | None
    ) -> _Verdict:
        prediction, signals, scene, taxa = (
            evidence.prediction,
            evidence.signals,
            evidence.proposals.scene,
            self.fusion.taxa,
        )
        assert prediction and signals
        routes = self.fusion.routes(self.info, signals)
        values, by = expit(routes.max(1)), routes.argmax(1)
        possible = np.array([not crop or knowledge.occurs_on(taxon, crop) for taxon in taxa])
        present = self.fusion.labels(self.info, routes, signals, possible)[0]
        scores = dict(zip(taxa, (values[0] * possible).tolist(), strict=True))

        def heatmap(label: int) -> NDArray[np.uint8]:
            """From the whole photo wherever that shows the taxon, since a crop shows only one of its animals."""
            if by[0, label] == SPECKS:
                own = evidence.found[
                    evidence.found.shares[:, evidence.proposals.detector.taxa.index(taxa[label])].argsort()[-1:]
                ]
                counted = boxes.fractions[boxes.scanned == taxa[label]]
                return naming.heat_of_boxes(counted if len(counted) else evidence.proposals.fractions(own.xyxy))
            view = WHOLE_PHOTO if routes[0, WHOLE_PHOTO, label] > 0 else by[0, label]
            return self.recognition.heatmap(prediction, taxa[label], view)

        heatmaps = {taxa[label]: heatmap(label) for label in np.flatnonzero(present).tolist()}
        taught = np.array(taxa)[self.fusion.taught(self.info)].tolist()
        names, second_names = naming.name_boxes(boxes, heatmaps, scores, taught)
        heatmaps = {taxon: heat for taxon, heat in heatmaps.items() if taxon not in second_names}
        uncounted = [
            t for t in heatmaps if not naming.countable(t, boxes, names, heatmaps[t], scene.surfaces["animal"])
        ]
        unbacked = (names == UNNAMED) & (not self.detection.shows_animals(scene, probabilities[names == UNNAMED]))
        shows_subject = bool((present & (routes[0, :SPECKS].max(0) > np.minimum(routes[0, SPECKS], 0))).any())
        return _Verdict(scores, heatmaps, np.where(np.isin(names, uncounted) | unbacked, "", names), shows_subject)

    def _pairs(
        self, labels: tuple[str, ...], scores: dict[str, float], prediction: Prediction | None
    ) -> tuple[Pair, ...]:
        def strength(enemy: str, pest: str) -> float:
            shift, taxa = 0.0, self.info.taxa
            if prediction and prediction.pairs is not None and {enemy, pest} <= {*taxa}:
                shift = prediction.pairs[taxa.index(enemy), taxa.index(pest)]
            return float(pair_strength(scores[enemy], scores[pest], shift))

        return tuple(Pair(one.enemy, one.pest, strength(one.enemy, one.pest)) for one in knowledge.links_among(labels))
