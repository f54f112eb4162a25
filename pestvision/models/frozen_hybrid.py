"""The default recogniser: paper 1's hybrid on the tokens of a frozen DINOv2-B."""

from functools import cache
from typing import NamedTuple

import torch
from torch import Tensor, nn

from pestvision.models import backbone
from pestvision.models.base import Logits, Recogniser, pool_patches
from pestvision.models.coattention import ABSENT, LabelCoAttention

WIDTH = 128

_transformer = cache(backbone.transformer)


class Terms(NamedTuple):
    """Three answers [B, T] that share no weight. Each is trained by itself, and the score is their mean."""

    attended: Tensor
    patches: Tensor
    embedding: Tensor


class FrozenHybrid(Recogniser):
    """A spatial Transformer and label co-attention, beside two simpler terms.

    The term on each patch, a linear map with one hidden layer beside it, finds an animal that fills few of them. The
    linear term on the embedding keeps what the backbone knows of a scarce taxon. `terms` chooses those that make the
    score.
    """

    def __init__(self, taxa: int, pretrained: bool, terms: tuple[str, ...] = Terms._fields) -> None:
        super().__init__()
        self.terms = terms
        block = nn.TransformerEncoderLayer(WIDTH, 2, 2 * WIDTH, 0, "gelu", batch_first=True, norm_first=True)
        self.spatial = nn.Sequential(nn.Linear(backbone.CHANNELS, WIDTH), block, nn.LayerNorm(WIDTH))
        self.attention = LabelCoAttention(WIDTH, taxa, WIDTH, dropout=0)
        self.patch = nn.Linear(backbone.CHANNELS, taxa)
        self.patch_hidden = nn.Sequential(
            nn.Linear(backbone.CHANNELS, 2 * WIDTH), nn.GELU(), nn.Linear(2 * WIDTH, taxa, bias=False)
        )
        nn.init.zeros_(self.patch_hidden[2].weight)  # type: ignore[arg-type]
        self.embedding = nn.Sequential(
            nn.BatchNorm1d(2 * backbone.CHANNELS, momentum=0.02, affine=False),
            nn.Dropout(0.2),
            nn.Linear(2 * backbone.CHANNELS, taxa),
        )
        for linear in self.patch, self.embedding[2]:
            nn.init.zeros_(linear.weight)  # type: ignore[arg-type]
            nn.init.constant_(linear.bias, 1.5 * ABSENT)  # type: ignore[arg-type]

    def forward_features(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """The analysis does not call this: it shares one accelerated backbone between all who read its tokens."""
        return backbone.grid_and_embedding(_transformer().to(images.device)(backbone.embed(images)))

    def forward_terms(self, grid: Tensor, embedding: Tensor) -> tuple[Terms, Tensor | None, Tensor]:
        """The terms, the pair logits, and the evidence in each patch [B, T, H, W]."""
        tokens = grid.flatten(2).transpose(1, 2)
        attended: Logits = self.attention(self.spatial(tokens).transpose(1, 2)[..., None])
        patches = self._in_patches(tokens).transpose(1, 2).unflatten(2, grid.shape[2:])
        return Terms(attended.labels, pool_patches(patches), self.embedding(embedding)), attended.pairs, patches

    def forward_head(self, grid: Tensor, embedding: Tensor) -> Logits:
        terms, pairs, _ = self.forward_terms(grid, embedding)
        return Logits(torch.stack([getattr(terms, name) for name in self.terms]).mean(0), pairs)

    def label_map(self, grid: Tensor, label: int) -> Tensor:
        return self._in_patches(grid.permute(1, 2, 0))[..., label]

    def _in_patches(self, tokens: Tensor) -> Tensor:
        return self.patch(tokens) + self.patch_hidden(tokens)
