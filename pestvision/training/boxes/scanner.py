"""Trains the scanner."""

from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from pestvision.inference.views import as_batch
from pestvision.models.scanner import NOTHING, STRIDE, Scanner
from pestvision.records import UNNAMED
from pestvision.training.boxes.loss import Targets, box_map_loss
from pestvision.training.boxes.tiles import Backgrounds, Tiles
from pestvision.training.fitting.loop import Run, Schedule, fit
from pestvision.training.photo_sets import LabelledPhoto
from pestvision.training.pictures.material import Material, on_every_core

BATCH = 20
SCHEDULE = Schedule(42_000, 3e-3, {"stages": 0.5}, weight_decay=0.03, warmup=0.01, muon=True, validations=20)
MOST_BACKGROUNDS = 1500


def backgrounds(material: Material, taxa: list[str]) -> Backgrounds:
    def some(photos: list[LabelledPhoto]) -> list[LabelledPhoto]:
        return photos[:: len(photos) // MOST_BACKGROUNDS + 1]

    cutouts = [cutout for cutout in material.cutouts if cutout.one_animal]
    plants = some([photo for photo in material.photos if not photo.animals])
    animals = some([photo for photo in material.photos if photo.animals and photo.labels.isdisjoint(taxa)])
    without, beside = (on_every_core(material.picture, photos, "Backgrounds") for photos in (plants, animals))
    return Backgrounds(without, beside, cutouts)


def continued(earlier: Scanner, earlier_taxa: list[str], taxa: list[str]) -> Scanner:
    """A scanner for `taxa` that keeps what another knew of those that they share. New ones start unseen."""
    scanner, weights = Scanner(len(taxa)), earlier.state_dict()
    weight, bias = weights["boxes.weight"], weights["boxes.bias"]
    known = torch.tensor([taxon in earlier_taxa for taxon in taxa] + [True] * 4)
    rows = [earlier_taxa.index(taxon if taxon in earlier_taxa else UNNAMED) for taxon in taxa] + [-4, -3, -2, -1]
    scanner.load_state_dict(weights | {"boxes.weight": weight[rows], "boxes.bias": bias[rows] + NOTHING * ~known})
    return scanner


def train_scanner(scanner: Scanner, tiles: Tiles, taxa: list[str], schedule: Schedule, checkpoint: Path) -> Run:
    device = next(scanner.parameters()).device
    scanner.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    for layer in scanner.modules():
        # Batches differ so much that the usual average over ten of them would shift every score.
        if isinstance(layer, nn.BatchNorm2d):
            layer.momentum = 0.02
        if device.type == "cpu" and isinstance(layer, nn.Conv2d) and layer.groups > 1:
            layer.forward = partial(_in_float32, layer)  # type: ignore[method-assign]

    def loss_at(step: int) -> Tensor:
        random = np.random.default_rng([schedule.seed, step])
        batch = [tiles.draw(random) for _ in range(BATCH)]
        targets = Targets.of(
            [torch.from_numpy(tile.xyxy) / STRIDE for tile in batch],
            [torch.tensor([taxa.index(name) for name in tile.names], dtype=torch.long) for tile in batch],
            [tile.boxed for tile in batch],
        )
        images = as_batch([tile.image for tile in batch]).to(device, memory_format=torch.channels_last)
        return box_map_loss(scanner(images), targets)

    return fit(scanner, loss_at, schedule, checkpoint=checkpoint, title="Scanner")


def _in_float32(layer: nn.Conv2d, features: Tensor) -> Tensor:
    """On a processor, a depthwise convolution's gradient takes ten times as long in bfloat16."""
    with torch.autocast("cpu", enabled=False):
        return nn.Conv2d.forward(layer, features.float()).to(features.dtype)
