"""What a recogniser is trained to minimise. Each loss is summed over taxa and averaged over photos."""

from collections.abc import Iterable, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from pestvision import knowledge
from pestvision.inference.kinship import kinship, meetings
from pestvision.models.base import Logits, pool_patches

PRESENT_WEIGHT = 2.0


def label_weights(targets: Tensor, kin: Tensor) -> Tensor:
    """How far to trust each target, given that labels are incomplete upward and downward. `kin` is [narrow, broad].

    A 'beetle' is seldom a weevil. A weevil should be called a weevil rather than a beetle. An armyworm is a
    caterpillar or a moth, and its label does not say which.
    """
    present = (targets > 0).float()
    single = kin.sum(1, keepdim=True) == 1
    weights = torch.where(present @ kin.T > 0, 0.7, 1.0)
    weights = torch.where(present @ (kin * single) > 0, 0.3, weights)
    weights = torch.where(present @ (kin * ~single) > 0, 0.0, weights)
    return torch.where(targets > 0, 1.0, weights)


def label_loss(logits: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
    losses = functional.binary_cross_entropy_with_logits(logits.float(), targets, reduction="none")
    return (losses * weights * (1 + (PRESENT_WEIGHT - 1) * targets)).sum(1).mean()


def joint_logits(logits: Tensor) -> Tensor:
    """[B, T, T]: the log-odds of p_i × p_j, finite for any logits. Its odds against are e^-a + e^-b + e^-(a + b)."""
    a, b = logits.float()[:, :, None], logits.float()[:, None, :]
    return -torch.logaddexp(torch.logaddexp(-a, -b), -a - b)


def pair_loss(joint: Tensor, targets: Tensor, weights: Tensor, candidates: Tensor) -> Tensor:
    """The negative of paper 1's equation 9 over the `candidates` [T, T], scaled to as many terms as there are taxa."""
    both = targets[:, :, None] * targets[:, None, :]
    trust = weights[:, :, None] * weights[:, None, :] * candidates
    losses = functional.binary_cross_entropy_with_logits(joint, both, reduction="none") * trust
    return losses.sum((1, 2)).mean() * len(candidates) / candidates.sum().clamp(min=1)


def place_loss(patches: Tensor, regions: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
    """Evidence for a taxon must lie on the animal: not on its background, and not on the other animal."""
    present = targets[:, :, None, None] > 0
    located = regions.any((2, 3)) | (targets == 0)
    inside = pool_patches(patches.masked_fill(present & ~regions, -30))
    outside = pool_patches(patches.masked_fill(~present | regions, -30))
    return (
        label_loss(inside, targets, weights * located)
        + (functional.softplus(outside) * weights * located).sum(1).mean()
    )


def pair_matrix(pairs: Iterable[tuple[str, str]], taxa: Sequence[str]) -> Tensor:
    """[T, T], symmetric: one where the two taxa are among `pairs`."""
    known = set(pairs)
    return torch.tensor([[float((a, b) in known or (b, a) in known) for b in taxa] for a in taxa])


class Objective:
    """Paper 1's loss over these taxa. `unseen_pairs` are never taught, neither by the loss nor by the prior."""

    def __init__(
        self, taxa: Sequence[str], pair_weight: float, unseen_pairs: Iterable[tuple[str, str]], device: torch.device
    ) -> None:
        self.pair_weight = pair_weight
        self.kin = torch.from_numpy(kinship(taxa)).float().to(device)
        self.forbidden = pair_matrix(unseen_pairs, taxa).to(device)
        self.linked = pair_matrix(meetings(taxa), taxa).to(device) * (1 - self.forbidden)
        roles = [knowledge.taxon(taxon).role for taxon in taxa]
        hunts, pest = np.isin(roles, ["enemy", "mixed"]), np.isin(roles, "pest")
        self._pairing = torch.from_numpy(hunts | pest).to(device)
        candidates = torch.from_numpy(np.outer(hunts, pest)).to(device) * (1 - self.forbidden)
        self._candidates = candidates[self._pairing][:, self._pairing]

    def prior(self, targets: Tensor) -> Tensor:
        """[T, T] in 0 to 1: how often each label comes with each other in these photos, or one for a known link."""
        together = targets.T @ targets
        return torch.maximum(together / together.diag().clamp(min=1)[:, None], self.linked)

    def __call__(self, answer: Logits, targets: Tensor, weights: Tensor) -> Tensor:
        loss, own = label_loss(answer.labels, targets, weights), self._pairing
        joint, wanted = joint_logits(answer.labels[:, own]), (targets[:, own], weights[:, own], self._candidates)
        if self.pair_weight:
            loss = loss + self.pair_weight * pair_loss(joint, *wanted)
        if answer.pairs is not None:
            loss = loss + pair_loss(joint.detach() + answer.pairs[:, own][:, :, own], *wanted)
        return loss
