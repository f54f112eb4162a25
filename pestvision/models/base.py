"""What every recogniser offers, so that one trainer, one runtime and one Grad-CAM serve them all."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn


class Logits(NamedTuple):
    labels: Tensor
    """[B, T]"""
    pairs: Tensor | None = None
    """[B, T, T]: how far the log-odds that both taxa are present lie from those of independent labels."""


class Recogniser(nn.Module):
    """Subclasses are built as `Class(taxa: int, pretrained: bool, **info.arguments)`.

    Parameters that do not require a gradient are not saved: the constructor must fetch them whatever `pretrained` says.
    """

    def forward_features(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """From images [B, 3, S, S] in 0 to 1, Grad-CAM's target [B, C, H, W] and an embedding of each photo [B, D]."""
        raise NotImplementedError

    def forward_head(self, grid: Tensor, embedding: Tensor) -> Logits:
        """The labels must depend on `grid`, or they have no heatmap."""
        raise NotImplementedError

    def label_map(self, grid: Tensor, label: int) -> Tensor | None:
        """One label's log-odds in each patch of a grid [C, H, W], if the network has such a layer."""
        return None

    def feature_network(self) -> "Recogniser":
        """The network that computes the features. A model that only adds to another's head shares its export."""
        return self

    def forward(self, images: Tensor) -> Logits:
        return self.forward_head(*self.forward_features(images))


class Normalise(nn.Module):
    """The pixel statistics that a pretrained backbone expects; by default ImageNet's."""

    mean: Tensor
    std: Tensor

    def __init__(
        self, mean: tuple[float, ...] = (0.485, 0.456, 0.406), std: tuple[float, ...] = (0.229, 0.224, 0.225)
    ) -> None:
        super().__init__()
        self.register_buffer("mean", torch.tensor(mean).view(3, 1, 1), persistent=False)
        self.register_buffer("std", torch.tensor(std).view(3, 1, 1), persistent=False)

    def forward(self, images: Tensor) -> Tensor:
        return (images - self.mean) / self.std


def pool_patches(patches: Tensor) -> Tensor:
    """A soft maximum over [B, T, H, W] that is the same at every resolution."""
    return torch.logsumexp(patches.flatten(2).float(), dim=2) - math.log(patches.shape[2] * patches.shape[3])
