"""What each part of the default adds, on validation photos and on sources that it was trained without.

    pestvision train CORPUS --recipe left-out --out left-out
    pestvision train CORPUS --recipe left-out-no-pair-loss --out no-pair-loss
    python -m benchmarks.ablations CORPUS left-out no-pair-loss

The recogniser's three terms share no weight, so leaving one out is the same as training without it. Each row is
calibrated anew on the validation photos. Labels are counted as the fitted step gives them, before boxes are named.
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from scipy.special import expit

from pestvision import knowledge
from pestvision.inference.analyser import Analyser
from pestvision.inference.backbone import CachedBackbone
from pestvision.inference.fusion import Signals, pair_strength
from pestvision.models import files
from pestvision.models.info import ModelInfo
from pestvision.records import Request
from pestvision.training.calibration import calibrated
from pestvision.training.evaluation import for_each, known_to
from pestvision.training.metrics import truth_of
from pestvision.training.photo_sets import PhotoSet, read_photo_set
from pestvision.training.recipes import UNSEEN_SOURCES

# Of the co-attention, the term on the patches, the term on the embedding, and the co-attention without its pair loss.
TERMS = {
    "the default": (0, 1, 2),
    "no co-attention": (1, 2),
    "co-attention alone": (0,),
    "no term on the patches": (0, 2),
    "no term on the embedding": (0, 1),
    "no pair loss": (3, 1, 2),
}
ON_VAL = ("macro F1", "wrong names", "composite micro F1", "real pairs found")
ON_OTHERS = ("animals' micro F1", "symptoms noticed", "wrong names")


class Seen:
    """Photos as the analysis saw them, with each term's logits apart."""

    def __init__(self, analyser: Analyser, other: torch.nn.Module, photos: PhotoSet) -> None:
        def examined(request: Request) -> tuple | None:
            evidence = analyser.examine(request)
            if not (evidence.prediction and evidence.signals):
                return None
            terms = np.full((4, *evidence.signals.views.shape[1:]), np.nan)
            for view, (grid, embedding) in enumerate(evidence.prediction.features):
                own = analyser.recognition.network.forward_terms(grid[None], embedding[None])[0]
                logits = torch.cat([*own, other.forward_terms(grid[None], embedding[None])[0].attended])
                terms[:, view, : logits.shape[1]] = logits
            return evidence.signals, terms, evidence.prediction.pairs

        rows = list(for_each(analyser, examined, [photo.file for photo in photos.photos], "Examining"))
        self.photos = tuple(photo for photo, row in zip(photos.photos, rows, strict=True) if row)
        signals, terms, pairs = zip(*filter(None, rows), strict=True)
        self.truth, self.signals = truth_of(PhotoSet(self.photos, photos.taxa)), Signals.stacked(signals)
        self.terms, self.pairs = np.stack(terms), np.stack(pairs)

    def by(self, terms: tuple[int, ...], crops: bool) -> Signals:
        views = self.terms[:, terms].mean(1)
        views[:, 1:] = views[:, 1:] if crops else np.nan
        return self.signals._replace(views=views)


def pair_strengths(analyser: Analyser, info: ModelInfo, seen: Seen) -> None:
    """The squared error of a link's strength, where either of its two scores leaves it in doubt."""
    scores = expit(analyser.fusion.routes(info, seen.signals).max(1))
    links = [link for link in knowledge.links() if {link.enemy, link.pest} <= {*info.taxa}]
    enemy, pest = np.array([[info.taxa.index(link.enemy), info.taxa.index(link.pest)] for link in links]).T
    first, second, both = scores[:, enemy], scores[:, pest], seen.truth.present[:, enemy] & seen.truth.present[:, pest]
    product, likely = first * second, (np.minimum(first, second) > 0.2) | both
    headed = pair_strength(first, second, seen.pairs[:, enemy, pest])
    errors = [f"{((strength - both)[likely] ** 2).mean():.3f}" for strength in (headed, product)]
    print(f"\nBrier score of {likely.sum()} strengths: {errors[0]} by the pair head, {errors[1]} by the product")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("model", type=Path)
    parser.add_argument("without_pair_loss", type=Path)
    options = parser.parse_args()
    analyser = Analyser(options.model, backbone=CachedBackbone)
    other = files.load(options.without_pair_loss)[0].requires_grad_(False).to(analyser.device)
    photos = known_to(analyser, read_photo_set(options.corpus))
    val, others = (
        Seen(analyser, other, PhotoSet(tuple(filter(chosen, photos.photos)), photos.taxa))
        for chosen in (
            lambda photo: photo.split == "val" and photo.source not in UNSEEN_SOURCES,
            lambda photo: photo.source in UNSEEN_SOURCES,
        )
    )
    print(f"| | {' | '.join([*ON_VAL, *(f'left out: {name}' for name in ON_OTHERS)])} |\n{'|---' * 8}|")
    fusion, no_specks = analyser.fusion, np.zeros(len(val.terms), bool)
    for name, terms, crops in [*((name, terms, True) for name, terms in TERMS.items()), ("no crops", (0, 1, 2), False)]:
        info = calibrated(analyser.info, fusion, val.truth, val.by(terms, crops), no_specks)
        cells = []
        for seen, figures in (val, ON_VAL), (others, ON_OTHERS):
            signals = seen.by(terms, crops)
            said = fusion.labels(info, fusion.routes(info, signals), signals)
            cells += [f"{100 * seen.truth.label_figures(said)[figure]:.1f}" for figure in figures]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
    pair_strengths(analyser, analyser.info, val)


if __name__ == "__main__":
    main()
