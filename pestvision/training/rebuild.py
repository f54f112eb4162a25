"""Rebuilds the shipped recogniser and detector from the corpus, and writes their figures."""

import shutil
import sys
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

import torch

from pestvision.inference.analyser import Analyser
from pestvision.inference.backbone import CachedBackbone
from pestvision.models import catalog, detector_info, locator, scanner
from pestvision.models.detector_info import DetectorInfo
from pestvision.models.info import INFO, ModelInfo
from pestvision.models.pretrained import DINOV2_BASE
from pestvision.records import UNNAMED
from pestvision.training import provenance
from pestvision.training.boxes import locator as locating
from pestvision.training.boxes import scanner as scanning
from pestvision.training.boxes.calibration import calibrate_detector
from pestvision.training.boxes.decoding import decoded
from pestvision.training.boxes.evaluate import measure
from pestvision.training.boxes.sets import read_sets
from pestvision.training.boxes.train import draft_scanner, plain_photos
from pestvision.training.calibration import calibrate
from pestvision.training.data.token_data import TokenData
from pestvision.training.evaluation import evaluate
from pestvision.training.fitting.stages import once
from pestvision.training.photo_sets import LabelledPhoto, PhotoSet, read_photo_set
from pestvision.training.pictures.material import Material
from pestvision.training.pictures.picture import Boxed
from pestvision.training.pictures.views import View, Views
from pestvision.training.recipes import RECIPES
from pestvision.training.recogniser import copy_model, new_info, train_draft


class Rebuild:
    """`corpus` holds photos.csv, and sets with boxes under boxes/. What is finished stays in `work`."""

    def __init__(self, corpus: Path, work: Path, device: torch.device) -> None:
        self.corpus, self.work, self.device = corpus, work, device
        self.photos = read_photo_set(corpus)

    def run(self, out: Path) -> tuple[ModelInfo, DetectorInfo]:
        """Writes `default` and `detector` under `out`. The test split is read last, and nothing is chosen on it."""
        without, whole = self.analyser("left-out"), self.analyser(catalog.DEFAULT)
        unseen = [photo for photo in self.photos.photos if photo.source in RECIPES["left-out"].unseen_sources]
        info, detector = whole.info, whole.detection.own.info
        info.left_out = evaluate(without, PhotoSet.of(unseen), None).figures
        info.quality = evaluate(whole, self.photos, "test")
        for split, figures in ("val", detector.validation), ("test", detector.test):
            figures.update({one.name: measure(whole, one) for one in read_sets([self.corpus / "boxes"], split)})
        provenance.describe(info, detector, self.corpus)
        copy_model(self.work / catalog.DEFAULT, info, out / catalog.DEFAULT)
        (out / "detector").mkdir(exist_ok=True)
        for file in scanner.WEIGHTS, locator.WEIGHTS:
            shutil.copyfile(self.detector / file, out / "detector" / file)
        detector.write(out / "detector")
        return info, detector

    def boxed(self, split: str) -> list[Boxed]:
        sets = map(decoded, read_sets([self.corpus / "boxes"], split))
        return [replace(one, surplus=provenance.SURPLUS.get(one.name, 1)) for one in sets]

    @cached_property
    def material(self) -> Material:
        return Material(self.photos.split("train").photos, CachedBackbone(self.device))

    @cached_property
    def views(self) -> list[View]:
        return Views(self.material, self.boxed("train")).every()

    def draft(self, name: str) -> Path:
        """The recogniser of the recipe of this name, not yet calibrated."""
        if not (self.work / name / INFO).exists():
            data = TokenData(RECIPES[name], self.photos, self.device, self.views)
            train_draft(new_info(name, data), data, self.work / name)
        return self.work / name

    @cached_property
    def detector(self) -> Path:
        """Trained and calibrated."""
        folder = self.work / "detector"
        if not ((folder / detector_info.INFO).exists() and detector_info.read_info(folder).rescoring):
            info = draft_scanner(
                catalog.DEFAULT, self.boxed("train"), self.material, scanning.SCHEDULE, folder, self.device
            )
            info.backbones.append(DINOV2_BASE)
            info.budget += f". The locator: {self.train_locator(folder)}"
            info.write(folder)
            analyser = Analyser(self.draft(catalog.DEFAULT), self.device.type, detector=folder, backbone=CachedBackbone)
            calibrate_detector(analyser, self.boxed("val"), plain_photos(self.photos)).write(folder)
        return folder

    def train_locator(self, folder: Path) -> str:
        torch.manual_seed(locating.SCHEDULE.seed)
        network = locator.Locator().to(self.device)
        return once(
            folder,
            "locator",
            network,
            lambda file: locating.train_locator(network, self.views, locating.SCHEDULE, file),
        )

    def specks(self) -> list[LabelledPhoto]:
        """The validation photos of plants whose boxes have names."""
        on_plants = detector_info.read_info(self.detector).thresholds["plant"].keys() - {UNNAMED}
        sets = [one for one in read_sets([self.corpus / "boxes"], "val") if on_plants >= {*one.taxa}]
        return [
            LabelledPhoto(photo.path, frozenset(photo.taxa), "val", one.name) for one in sets for photo in one.photos
        ]

    def analyser(self, name: str) -> Analyser:
        """With the calibrated recogniser of the recipe of this name."""
        load = partial(Analyser, self.draft(name), self.device.type, detector=self.detector, backbone=CachedBackbone)
        if not ModelInfo.read(self.work / name).thresholds:
            print(f"Calibrating {name}.", file=sys.stderr)
            calibrate(load(), RECIPES[name].seen(self.photos).split("val"), self.specks()).write(self.work / name)
        return load()
