"""Grad-CAM from features that are already there, so that a photo's heatmaps cost no further backbone pass."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from pestvision.models.base import Recogniser


def grad_cam(network: Recogniser, grid: Tensor, embedding: Tensor, label: int) -> NDArray[np.uint8]:
    """One label's map [H, W] from one photo's grid [C, H, W] and embedding, stretched to run from 0 to 255.

    It is taken at the last layer that has places. Where that layer has a channel for each label, Grad-CAM is that
    channel. A test holds the other case equal to the grad-cam package's, whose import takes as long as torch's.
    """
    if (own := network.label_map(grid, label)) is not None:
        heat = (own - (own.max() - 1).clamp(max=0)).relu()  # A label that no patch is sure of still shows its best.
    else:
        with torch.enable_grad():
            target = grid.detach().requires_grad_()
            score = network.forward_head(target[None], embedding[None]).labels[0, label]
            (gradient,) = torch.autograd.grad(score, target)
        heat = (gradient.mean((1, 2), keepdim=True) * grid).sum(0).relu()
    heat -= heat.min()
    return (255 * heat / (heat.max() + 1e-7)).round().byte().cpu().numpy()
