"""Trains the locator, on the whole views that the recogniser also learns from."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from pestvision.inference.rescoring import shared_areas
from pestvision.models.backbone import grid_and_embedding
from pestvision.models.locator import CELLS, REMEMBERED, SETTINGS, SURFACES, Locator
from pestvision.training.boxes.loss import Targets, box_map_loss
from pestvision.training.fitting.loop import Run, Schedule, fit
from pestvision.training.pictures.picture import areas
from pestvision.training.pictures.views import View

BATCH = 32
SCHEDULE = Schedule(3000, 4e-3, {"settings": 0.4}, weight_decay=0.1, validations=6)
SMALLEST = 0.6
"""The size in cells from which the locator boxes an animal."""
BOXED_BY_PEOPLE = 4
"""How much more often it sees a close-up with its makers' own boxes than one whose box is model-labelled."""


def surfaces_of(view: View) -> Tensor:
    """[SURFACES, CELLS, CELLS] in 0 to 1. Where animals have no outline, their boxes stand in."""
    outlines = [mask / 255 for name, mask in view.masks.items() if name not in SURFACES]
    if not outlines:
        corners = np.stack(np.meshgrid(*[np.arange(CELLS, dtype=np.float32)] * 2), -1).reshape(-1, 2)
        covered = shared_areas(np.concatenate([corners, corners + 1], 1), view.xyxy * CELLS).sum(1)
        outlines = [0.8 * covered.clip(max=1).reshape(CELLS, CELLS)]
    others = [view.masks.get(name, np.zeros((CELLS, CELLS))) / 255 for name in SURFACES[1:]]
    return torch.from_numpy(np.stack([np.max(outlines, 0), *others])).float()


def train_locator(locator: Locator, views: Sequence[View], schedule: Schedule, checkpoint: Path) -> Run:
    device = next(locator.parameters()).device
    views = [view for view in views if not view.is_crop]
    groups = [(view.labelled, view.setting, view.boxed, view.is_photo, bool(len(view.xyxy))) for view in views]
    sizes = Counter(groups)
    odds = torch.tensor([sizes[group] ** -0.55 for group in groups])
    odds *= torch.tensor([1 if view.labelled or view.setting else BOXED_BY_PEOPLE for view in views])
    related = torch.tensor([view.setting != "unrelated" for view in views])
    seed = torch.Generator().manual_seed(schedule.seed)
    remembered = torch.multinomial(related.float(), REMEMBERED, int(related.sum()) < REMEMBERED, generator=seed)
    locator.remembered.copy_(functional.normalize(torch.stack([views[row].tokens[0] for row in remembered]).float()))

    def loss_at(step: int) -> Tensor:
        batch = [views[row] for row in torch.multinomial(odds, BATCH, replacement=True).tolist()]
        tokens = torch.stack([view.tokens.float() for view in batch]).to(device)
        grid, embedding = grid_and_embedding(
            (tokens * (torch.rand(BATCH, 1, tokens.shape[2], device=device) > 0.1)) / 0.9
        )
        boxes = [torch.from_numpy(view.xyxy[areas(view.xyxy * CELLS) >= SMALLEST**2] * CELLS) for view in batch]
        targets = Targets.of(
            boxes, [torch.zeros(len(own), dtype=torch.long) for own in boxes], [view.boxed for view in batch]
        )
        surfaces = torch.stack([surfaces_of(view) for view in batch]).to(device)
        (grid, surfaces), xyxy = _turned([grid, surfaces], targets.xyxy)
        settings = torch.tensor([[view.setting == name for name in SETTINGS] for view in batch], device=device).float()
        located = locator(grid.contiguous(memory_format=torch.channels_last), embedding)
        return (
            box_map_loss(located.box_map, targets._replace(xyxy=xyxy), soft=True)
            + 12 * functional.binary_cross_entropy_with_logits(located.surfaces, surfaces)
            + 3 * functional.binary_cross_entropy_with_logits(located.settings, settings)
        )

    return fit(locator, loss_at, schedule, checkpoint=checkpoint, title="Locator")


def _turned(maps: list[Tensor], xyxy: Tensor) -> tuple[list[Tensor], Tensor]:
    """Square maps [..., CELLS, CELLS] and their boxes [..., 4], in one of the eight orientations at random."""
    across, down, diagonal = (torch.rand(3) < 0.5).tolist()
    for axis, mirror in enumerate((across, down)):
        if mirror:
            maps, xyxy = [one.flip(-1 - axis) for one in maps], xyxy.clone()
            xyxy[..., axis::2] = CELLS - xyxy[..., axis::2].flip(-1)
    return ([one.transpose(-2, -1) for one in maps], xyxy[..., [1, 0, 3, 2]]) if diagonal else (maps, xyxy)
