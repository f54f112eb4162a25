"""What the trainer, the runtime and Grad-CAM need of every network that a recipe can make."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
from pytorch_grad_cam import GradCAM
from pytorch_grad_cam.utils.model_targets import ClassifierOutputTarget

from pestvision.inference.recognition import Recognition
from pestvision.inference.views import as_batch, square
from pestvision.models import catalog, files
from pestvision.models.base import pool_patches
from pestvision.models.frozen_hybrid import FrozenHybrid
from pestvision.models.hcformer import HCFormer
from pestvision.models.info import ModelInfo
from pestvision.training.recipes import RECIPES
from tests.training.pupil import KNOWN, drawn

# Recipes that differ only in their training share a network.
NETWORKS = {repr((recipe.architecture, recipe.arguments)): name for name, recipe in reversed(RECIPES.items())}


def info_of(name):
    recipe = RECIPES[name]
    return ModelInfo(
        name=name,
        architecture=recipe.architecture,
        arguments=recipe.arguments,
        taxa=KNOWN,
        size=224 if recipe.architecture == "vit" else 112,
    )


def library_grad_cam(network, grid, embedding, label):
    """At the default's layer of labels by patch, and at any other network's features."""
    head = torch.nn.Sequential(torch.nn.Identity(), network)
    head.forward = lambda grids: network.forward_head(head[0](grids), embedding[None]).labels
    if isinstance(network, FrozenHybrid):
        grid = network.forward_terms(grid[None], embedding[None])[2][0]
        head.forward = lambda maps: pool_patches(head[0](maps))
    with GradCAM(head, [head[0]]) as cam:
        return cam(grid[None].clone().requires_grad_(), [ClassifierOutputTarget(label)])[0]


@pytest.mark.parametrize("name", sorted(NETWORKS.values()))
def test_learns_is_saved_and_serves_as_the_active_model(name, tmp_path, monkeypatch):
    monkeypatch.setenv("PESTVISION_CACHE", str(tmp_path / "cache"))
    torch.manual_seed(0)
    info = info_of(name)
    network = files.build(info, pretrained=False)
    if name == "default":
        torch.nn.init.normal_(network.patch.weight, std=0.3)
        torch.nn.init.constant_(network.patch.bias, 30)  # So that some patch is sure of each label.
    photos = [drawn(taxon, 0) for taxon in KNOWN[:2]]
    images = as_batch([square(photo, info.size) for photo in photos])

    answer = network(images)
    assert answer.labels.shape == (2, len(KNOWN))
    assert all(part.isfinite().all() for part in answer if part is not None)
    sum(part.square().mean() for part in answer if part is not None).backward()
    learnt = {key: value.grad for key, value in network.named_parameters() if value.requires_grad}
    assert [key for key, gradient in learnt.items() if gradient is None or not gradient.isfinite().all()] == []

    with torch.no_grad():
        grid, embedding = network.eval().forward_features(images)
    files.save(catalog.new_model_folder("mine"), network, info, files.Memory(embedding, torch.eye(3)[:2]))
    catalog.adopt("mine")
    recognition = Recognition(None, SimpleNamespace(device=torch.device("cpu"), exact=True))
    tokens = torch.cat([embedding[:1, None, : grid.shape[1]], grid[:1].flatten(2).mT], 1) if name == "default" else None
    prediction = recognition.read(photos[0], tokens)
    assert (prediction.features[0][0] - grid[0]).norm() < 0.02 * grid[0].norm()  # Weights are stored in half precision.
    assert prediction.logits[0] == pytest.approx(network.forward_head(grid, embedding).labels[0].tolist(), 0.01, 0.03)
    heatmaps = [recognition.heatmap(prediction, taxon, 0) for taxon in KNOWN]
    assert [heatmap.shape for heatmap in heatmaps] == [grid.shape[2:]] * len(KNOWN)
    assert any(map(np.ptp, heatmaps))
    for label, heatmap in enumerate(heatmaps):
        assert heatmap / 255 == pytest.approx(
            library_grad_cam(recognition.network, *prediction.features[0], label), abs=0.01
        )


def test_hcformer_has_the_published_size():
    with torch.device("meta"):
        network = HCFormer(12, False)
    assert sum(parameter.numel() for parameter in network.parameters()) == pytest.approx(26.5e6, rel=0.05)
