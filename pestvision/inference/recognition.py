"""What a recogniser sees in a photo and in crops of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils import parametrize

from pestvision.inference.backbone import Backbone
from pestvision.inference.heatmaps import grad_cam
from pestvision.inference.kinship import kinship
from pestvision.inference.runtime import accelerate, identity
from pestvision.inference.views import CROP_SIDE, WHOLE, Window, as_batch, in_place, square
from pestvision.models import catalog, files
from pestvision.models.backbone import grid_and_embedding
from pestvision.models.base import Recogniser
from pestvision.models.frozen_hybrid import FrozenHybrid


@dataclass(frozen=True, eq=False)
class Prediction:
    """A network's raw answer for each view of one photo, the whole photo first."""

    windows: list[Window]
    logits: NDArray[np.float32]
    """[views, T]"""
    distances: NDArray[np.float32]
    """[views, T]: how much less alike the nearest training photo of each taxon is than the nearest of all."""
    likeness: NDArray[np.float32]
    """[T]: the whole photo's cosine similarity to the nearest training photo of each taxon."""
    familiarity: float
    """The greatest cosine similarity of any view to any remembered photo, taught ones too."""
    pairs: NDArray[np.float32] | None = field(default=None, repr=False)
    features: list[tuple[Tensor, Tensor]] = field(default_factory=list, repr=False)
    """Each view's grid and embedding."""


class _Features(nn.Module):
    def __init__(self, network: Recogniser) -> None:
        super().__init__()
        self.network = network

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        return self.network.forward_features(images)


class Recognition:
    """Safe to use from several threads. A recogniser on the frozen backbone shares its tokens with the locator."""

    def __init__(self, model: str | Path | None, backbone: Backbone) -> None:
        self.folder, self._backbone = catalog.model_folder(model), backbone
        self.network, self.info = files.load(self.folder)
        for layer in list(self.network.modules()):
            if parametrize.is_parametrized(layer):
                parametrize.remove_parametrizations(layer, "weight")
        self.network.requires_grad_(False).to(backbone.device)
        memory = files.load_memory(self.folder)
        self._remembered = functional.normalize(memory.embeddings.to(backbone.device))
        trained = memory.labels[: len(memory.labels) - (self.info.teaching.photos if self.info.teaching else 0)]
        broader = trained.float() @ torch.from_numpy(kinship(self.info.taxa)).float() > 0
        self._trained_labels = (trained | broader).to(backbone.device)
        own, self._own_backbone = _Features(self.network.feature_network()), None
        if not isinstance(own.network, FrozenHybrid):
            example = torch.zeros(1, 3, self.info.size, self.info.size)
            self._own_backbone = accelerate(lambda: own, identity(own), example, backbone.device, not backbone.exact)

    def read(self, image: Image.Image, tokens: Tensor, crops: Sequence[Window] = ()) -> Prediction:
        """`tokens` are the backbone's, of the whole image."""
        if self._own_backbone:
            groups = [self._own_backbone(as_batch([square(image, self.info.size, one) for one in (WHOLE, *crops)]))]
        else:
            groups = [grid_and_embedding(tokens)]
            if crops:
                groups.append(grid_and_embedding(self._backbone([square(image, CROP_SIDE, one) for one in crops])))
        with torch.no_grad():
            answers = [self.network.forward_head(*group) for group in groups]
        similarity = functional.normalize(torch.cat([embeddings for _, embeddings in groups])) @ self._remembered.T
        to_trained = similarity[:, : len(self._trained_labels), None]
        likeness = torch.where(self._trained_labels, to_trained, -1).amax(1)
        return Prediction(
            [WHOLE, *crops],
            torch.cat([answer.labels for answer in answers]).cpu().numpy(),
            (to_trained.amax(1) - likeness).cpu().numpy(),
            likeness[0].cpu().numpy(),
            float(similarity.max()),
            None if answers[0].pairs is None else answers[0].pairs[0].cpu().numpy(),
            [view for grids, embeddings in groups for view in zip(grids, embeddings, strict=True)],
        )

    def heatmap(self, prediction: Prediction, taxon: str, view: int) -> NDArray[np.uint8]:
        """Grad-CAM of one view, laid where that view lies in the photo."""
        grid, embedding = prediction.features[view]
        heatmap = grad_cam(self.network, grid, embedding, self.info.taxa.index(taxon))
        return in_place(heatmap, prediction.windows[view])
