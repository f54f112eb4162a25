"""What a recipe and a photo set give the training loop, for the recogniser on the frozen backbone."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

from pestvision import knowledge
from pestvision.inference.backbone import CachedBackbone
from pestvision.models.backbone import grid_and_embedding
from pestvision.models.base import Logits, Recogniser
from pestvision.models.files import Memory
from pestvision.models.frozen_hybrid import FrozenHybrid
from pestvision.training.data.memory import some_of_each, typical
from pestvision.training.data.sampling import balanced_weights
from pestvision.training.fitting import losses
from pestvision.training.photo_sets import PhotoSet
from pestvision.training.pictures.material import Material
from pestvision.training.pictures.views import View, Views
from pestvision.training.recipes import Recipe

ANY_SYMPTOM = "disease"
PATCHES_SEEN = 64
"""A step sees only that many of a view's patches. That is quicker, and slows learning the views by heart."""
EMBEDDINGS_A_STEP = 4
"""The term on the embedding costs next to nothing, so it sees that many times as many views."""
UNLABELLED_PREY = 0.3
"""How far a photo of a ladybird or an ant is trusted to show no aphid: sources name only their subject."""
SHIFT = 0.4
"""A view is shifted by a random share of what sets another apart, so that its setting does not come to name it."""


class TokenData:
    """`views` are made from the train split, unless they are given. A recipe skips those of what it must not see."""

    def __init__(self, recipe: Recipe, photos: PhotoSet, device: torch.device, views: Sequence[View] = ()) -> None:
        self.recipe, self.device, self.photos = recipe, device, recipe.seen(photos)
        self._train, self._given = photos.split("train"), views
        taxa = set(self.photos.split("train").present())
        self.taxa = sorted(taxa | {ANY_SYMPTOM for taxon in taxa if ANY_SYMPTOM in knowledge.taxon(taxon).broader})
        self.objective = losses.Objective(self.taxa, recipe.pair_weight, recipe.unseen_pairs, device)

    @cached_property
    def views(self) -> list[View]:
        every = self._given or Views(Material(self._train.photos, CachedBackbone(self.device))).every()
        return [
            view
            for view in every
            if view.labelled
            and view.sources.isdisjoint(self.recipe.unseen_sources)
            and (view.labels | view.doubtful).isdisjoint(self.recipe.unseen_taxa)
            and not any(set(pair) <= view.labels for pair in self.recipe.unseen_pairs)
        ]

    def prepare(self) -> None:
        """Reading the views is no part of the time that a schedule allows."""
        self._labels, doubtful = (
            torch.tensor([[taxon in getattr(view, column) for taxon in self.taxa] for view in self.views]).float()
            for column in ("labels", "doubtful")
        )
        self._odds = balanced_weights(self._labels) * torch.tensor([0.8 if view.is_crop else 1 for view in self.views])
        kin = self.objective.kin.cpu()
        self._targets, self._weights = self._labels.clone(), losses.label_weights(self._labels, kin) * (1 - doubtful)
        colonial = torch.tensor([knowledge.taxon(taxon).colonial for taxon in self.taxa])
        unlabelled_prey = (self._labels @ self.objective.linked.cpu() > 0) & colonial & (self._labels == 0)
        self._weights *= torch.where(unlabelled_prey, UNLABELLED_PREY, 1)
        if ANY_SYMPTOM in self.taxa:  # It has no photos of its own: every symptom teaches it.
            broad = self.taxa.index(ANY_SYMPTOM)
            self._targets[:, broad] = (self._labels @ kin[:, broad] + self._labels[:, broad]).clamp(max=1)
            self._weights[:, broad] = 1 - (doubtful @ kin[:, broad]).clamp(max=1)
        self._embeddings = torch.cat([grid_and_embedding(view.tokens[None].float())[1] for view in self.views])

    def loss_at(self, network: Recogniser, step: int) -> Tensor:
        assert isinstance(network, FrozenHybrid)
        many = torch.multinomial(self._odds, EMBEDDINGS_A_STEP * self.recipe.batch_size, replacement=True)
        rows = many[: self.recipe.batch_size]
        patches, regions = map(torch.stack, zip(*(self._seen(row) for row in rows.tolist()), strict=True))
        grid, regions = patches.to(self.device).transpose(1, 2)[..., None], regions.to(self.device)[..., None]
        embeddings, targets, weights = (
            table[many].to(self.device) for table in (self._embeddings, self._targets, self._weights)
        )
        shifts = SHIFT * torch.randn(len(many), 1, device=self.device) * (embeddings.roll(1, 0) - embeddings.mean(0))
        grid, embeddings = grid + shifts[: len(rows), -grid.shape[1] :, None, None], embeddings + shifts / 2
        with sdpa_kernel(SDPBackend.MATH):  # On a CPU the fused kernel's backward pass is several times slower.
            terms, pairs, evidence = network.forward_terms(grid, embeddings)
        own = targets[: len(rows)], weights[: len(rows)]
        return (
            self.objective(Logits(terms.attended, pairs), *own)
            + losses.place_loss(evidence, regions, *own)
            + losses.label_loss(terms.embedding, targets, weights)
        )

    def _seen(self, row: int) -> tuple[Tensor, Tensor]:
        """Some of a view's patches [P, C], those on a small animal first, and where each taxon may be [T, P]."""
        view = self.views[row]
        patches = view.tokens[1:]
        regions, priority = torch.ones(len(self.taxa), len(patches), dtype=torch.bool), torch.rand(len(patches))
        for label in view.labels & view.masks.keys() & {*self.taxa}:
            mask = torch.from_numpy(view.masks[label] > min(64, view.masks[label].max() // 2)).float()
            regions[self.taxa.index(label)] = functional.max_pool2d(mask[None], 3, 1, 1).flatten() > 0
            priority += mask.flatten() * 6 / mask.sum().clamp(min=6)
        chosen = priority.topk(PATCHES_SEEN).indices
        return patches[chosen].float(), regions[:, chosen]

    def memory(self, network: Recogniser) -> Memory:
        """Of whole photos of plants and animals."""
        photos = torch.from_numpy(
            np.flatnonzero([view.is_photo and view.setting != "unrelated" for view in self.views])
        )
        rows = photos[some_of_each(self._labels[photos])]
        return typical(self._embeddings[rows], self._labels[rows])
