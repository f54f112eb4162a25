"""A trained recogniser, unchanged, with small probes on its embedding that add a label or hold one back."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from pestvision.models.base import Logits, Recogniser

TRAINED = "trained"
"""The subfolder with a copy of the trained model, so that a taught one outlives an upgrade of the default."""
PROBES = "probes.safetensors"

SHARPNESS = 2.0
RIVALRY = 2.0
# The log-odds against a probe's label for a photo that is like none of its photos.
STEEPNESS = 6.0
NEVER = -30.0


class Probes(NamedTuple):
    """K probes, made of R kernel regressions over N remembered photos. The first K regressions are the probes' own."""

    centre: Tensor
    """[D]"""
    anchors: Tensor
    """[N, D], embedded."""
    weights: Tensor
    """[N, R]"""
    rivals: Tensor
    """[K, R]: the regressions for other things, which speak against each probe."""
    levels: Tensor
    """[K]: the response from which each fires."""
    labels: Tensor
    """[K]: the label that each is about."""
    adds: Tensor
    """[K]: true where it adds the label, false where it holds it back."""
    thresholds: Tensor
    """[K]: the label's threshold, as a logit of the trained network."""

    def respond(self, embeddings: Tensor) -> Tensor:
        """[B, K], above 1 where a probe fires."""
        return (
            contested(likeness(embed(embeddings, self.centre), self.anchors) @ self.weights, self.rivals) / self.levels
        )


def contested(regressions: Tensor, rivals: Tensor) -> Tensor:
    """A probe's response counts for less on a photo that is plainly something else."""
    strongest = torch.stack([(regressions.detach() * mask).amax(1) for mask in rivals], dim=1)
    return regressions[:, : len(rivals)] / (1 + RIVALRY * strongest)


def embed(embeddings: Tensor, centre: Tensor) -> Tensor:
    """What all photos share is taken away, so that the angle between two says how alike their subjects are."""
    return functional.normalize(functional.normalize(embeddings) - centre)


def likeness(embedded: Tensor, anchors: Tensor) -> Tensor:
    return torch.exp(SHARPNESS * (embedded @ anchors.T - 1))


class Taught(Recogniser):
    """Labels that no probe is about keep the trained network's scores exactly."""

    def __init__(self, trained: Recogniser, probes: Probes, taxa: int, scale: float) -> None:
        super().__init__()
        self.trained = trained
        self.taxa = taxa
        self.slope = STEEPNESS / scale
        for name, value in probes._asdict().items():
            self.register_buffer(name, value)

    def feature_network(self) -> Recogniser:
        return self.trained

    def forward_features(self, images: Tensor) -> tuple[Tensor, Tensor]:
        return self.trained.forward_features(images)

    def forward_head(self, grid: Tensor, embedding: Tensor) -> Logits:
        trained = self.trained.forward_head(grid, embedding)
        new = self.taxa - trained.labels.shape[1]
        pairs = None if trained.pairs is None else functional.pad(trained.pairs, (0, new, 0, new))
        return Logits(self.amended(trained.labels, _pooled_from(grid, embedding)), pairs)

    def label_map(self, grid: Tensor, label: int) -> Tensor | None:
        added = self.get_buffer("labels")[self.get_buffer("adds")]
        return None if label in added else self.trained.label_map(grid, label)

    def amended(self, trained: Tensor, embedding: Tensor) -> Tensor:
        """The trained network's logits, with the taught labels added or held back."""
        probes = Probes(*map(self.get_buffer, Probes._fields))
        evidence = self.slope * (probes.respond(embedding) - 1)
        labels = functional.pad(trained, (0, self.taxa - trained.shape[1]), value=NEVER)
        about = probes.labels.expand_as(evidence)
        held_back = torch.where(probes.adds, torch.inf, probes.thresholds - evidence)
        added = torch.where(probes.adds, probes.thresholds + evidence, -torch.inf)
        return labels.scatter_reduce(1, about, held_back, "amin").scatter_reduce(1, about, added, "amax")


def _pooled_from(grid: Tensor, embedding: Tensor) -> Tensor:
    """`embedding` itself, but with its gradient passed on to the grid, which Grad-CAM reads.

    An embedding is the grid's mean, or is joined from tokens of the same space as the grid's.
    """
    mean = grid.mean((2, 3))
    return embedding + (mean - mean.detach()).repeat(1, embedding.shape[1] // mean.shape[1])
