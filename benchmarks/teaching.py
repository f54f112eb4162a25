"""Teaches a model the taxa that were kept out of its training, and measures it on the real photos of one split.

    python -m benchmarks.teaching CORPUS MODEL [--split val] [--photos 10] [--draws 3]
    python -m benchmarks.teaching CORPUS MODEL --time

Each taxon is taught alone, from photos drawn at random from the training split.
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from pestvision.inference.analyser import Analyser, Evidence
from pestvision.inference.backbone import CachedBackbone
from pestvision.inference.fusion import Fusion, Signals, signals_of
from pestvision.models import catalog, files
from pestvision.models.info import ModelInfo
from pestvision.records import Request
from pestvision.training.collection.sources import Shown
from pestvision.training.evaluation import for_each
from pestvision.training.metrics import truth_of
from pestvision.training.photo_sets import COMPOSITE, PhotoSet, read_photo_set
from pestvision.training.teaching import teach

TIMED_PHOTOS = 20


def draw(corpus: PhotoSet, taxon: str, count: int, seed: int) -> list[Path]:
    own = [photo.file for photo in corpus.split("train").photos if photo.labels == {taxon}]
    return random.Random(seed).sample(own, count)


def labels_by_model(trained: Analyser, taught: Sequence[str], photos: PhotoSet) -> np.ndarray:
    """[models, photos, taxa], the trained model first. The photos are examined once, and each teaching amends that."""

    def examined(request: Request) -> Evidence:
        evidence = trained.examine(request)
        if evidence.prediction:  # Only the embeddings are kept.
            evidence.prediction.features[:] = [(embedding, embedding) for _, embedding in evidence.prediction.features]
        return evidence

    seen = list(for_each(trained, examined, [photo.file for photo in photos.photos], "Examining"))
    plants = [one for one in seen if one.prediction]
    logits = torch.from_numpy(np.concatenate([one.prediction.logits for one in plants]))
    embeddings = torch.stack([embedding for one in plants for _, embedding in one.prediction.features])
    ends = np.cumsum([len(one.prediction.logits) for one in plants])[:-1]
    said = np.zeros((1 + len(taught), len(photos), len(photos.taxa)), bool)
    for own, name in zip(said, [None, *taught], strict=True):
        network, info = files.load(catalog.model_folder(name)) if name else (None, trained.info)
        fusion = Fusion(list(dict.fromkeys([*info.taxa, *trained.detection.taxa])))
        amended = np.split((network.amended(logits, embeddings) if network else logits).numpy(), ends)
        rows = []
        for one, views in zip(plants, amended, strict=True):
            distances = np.pad(one.prediction.distances, [(0, 0), (0, len(info.taxa) - len(trained.info.taxa))])
            prediction = replace(one.prediction, logits=views, distances=distances)
            rows.append(signals_of(fusion.taxa, one.proposals, one.found, prediction))
        signals = Signals.stacked(rows)
        labels = fusion.labels(info, fusion.routes(info, signals), signals)
        own[[bool(one.prediction) for one in seen]] = labels @ np.equal.outer(
            np.array(fusion.taxa, object), np.array(photos.taxa, object)
        )
    return said


def f1(photos: PhotoSet, said: np.ndarray, rows: np.ndarray) -> np.ndarray:
    hits, false, missed = truth_of(photos).tallies(said, rows)
    return 2 * hits / np.maximum(2 * hits + false + missed, 1)


def quality(corpus: PhotoSet, model: Path, unseen: list[str], split: str, count: int, draws: int) -> dict:
    runs = [(taxon, seed) for taxon in unseen for seed in range(draws)]
    estimates = []
    for taxon, seed in runs:
        shown = [
            Shown(Request(file.name, file.read_bytes()), frozenset([taxon]))
            for file in draw(corpus, taxon, count, seed)
        ]
        (learnt,) = teach(shown, f"{taxon} {seed}", print, model, device="cpu").learnt
        estimates.append(learnt.found / learnt.photos)

    photos = PhotoSet(tuple(photo for photo in corpus.split(split).photos if photo.source != COMPOSITE), corpus.taxa)
    before, *after = labels_by_model(
        Analyser(model, "cpu", backbone=CachedBackbone), [f"{taxon} {seed}" for taxon, seed in runs], photos
    )
    truth, others = photos.targets(), np.isin(photos.taxa, unseen, invert=True)
    every_row, known_rows = np.ones(len(photos), bool), ~truth[:, ~others].any(1)
    taught = [photos.taxa.index(taxon) for taxon, _ in runs]
    scores = np.array([f1(photos, said, every_row)[label] for said, label in zip(after, taught, strict=True)])
    recalls = [said[truth[:, label], label].mean() for said, label in zip(after, taught, strict=True)]

    def change(rows: np.ndarray) -> dict[str, float]:
        points = [100 * (f1(photos, said, rows) - f1(photos, before, rows))[others].mean() for said in after]
        return {"mean": np.mean(points), "worst": min(points)}

    by_taxon = scores.reshape(len(unseen), draws)
    return {
        "mean F1": scores.mean(),
        "mean F1 of each draw": by_taxon.mean(0).tolist(),
        "F1 by taxon": dict(zip(unseen, by_taxon.mean(1), strict=True)),
        "recall": {"cross-validated": np.mean(estimates), "measured": np.mean(recalls)},
        "points of macro F1 on the other taxa, all photos": change(every_row),
        "points of macro F1 on the other taxa, their own photos": change(known_rows),
    }


def seconds(corpus: PhotoSet, model: Path, taxon: str, scratch: Path) -> dict:
    """The whole command, start-up included, against what starting torch alone takes."""
    (folder := scratch / "photos" / taxon).mkdir(parents=True)
    for file in draw(corpus, taxon, TIMED_PHOTOS, 0):
        shutil.copy(file, folder)

    def timed(*arguments: object) -> float:
        started = time.perf_counter()
        subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)
        return time.perf_counter() - started

    # The first run may also have to export the network, which a worker will long have done.
    runs = [timed("-m", "pestvision", "teach", folder.parent, "--name", run, "--model", model) for run in range(3)]
    return {f"seconds for {TIMED_PHOTOS} photos": min(runs[1:]), "seconds to import torch": timed("-c", "import torch")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("model", type=Path, help="The folder of a model trained without some taxa.")
    parser.add_argument("--split", default="test")
    parser.add_argument("--photos", type=int, default=10)
    parser.add_argument("--draws", type=int, default=3)
    parser.add_argument("--time", action="store_true")
    options = parser.parse_args()
    corpus = read_photo_set(options.corpus)
    unseen = sorted(set(corpus.taxa) - set(ModelInfo.read(options.model).taxa))
    if not unseen:
        parser.error("The model knows every taxon of the corpus.")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {"PESTVISION_HOME": scratch, "PESTVISION_DATABASE_URL": ""}
        if options.time:
            figures = seconds(corpus, options.model, unseen[0], Path(scratch))
        else:
            figures = quality(corpus, options.model, unseen, options.split, options.photos, options.draws)
    print(json.dumps(figures, indent=1))


if __name__ == "__main__":
    main()
