"""The scanner: a light centre-point network that finds small animals in the pixels."""

import math
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from pestvision.models.files import fill, read_tensors
from pestvision.models.pretrained import pretrained

# It has no squeeze-and-excitation, whose pooling would make an answer depend on how the photo was tiled.
BACKBONE = "mobilenetv4_conv_small.e2400_r224_in1k"
WEIGHTS = "detector.safetensors"
STRIDE = 4
MULTIPLE = 16
"""Both sides of an input must be multiples of this."""
LARGEST = 96
"""The size in pixels up to which it boxes an animal."""
NOTHING = -4.6
"""The logit that every cell starts from, so that the many empty ones do not swamp the first steps."""


def convolution(inputs: int, outputs: int, kernel: int = 3, dilation: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2 * dilation, dilation=dilation, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


def cell_boxes(shape: Tensor, column: Tensor, row: Tensor) -> Tensor:
    """Turns the last four channels of a box map, as [..., 4], into xyxy in cells."""
    centre = torch.stack(torch.broadcast_tensors(column, row), -1) + 0.5 + shape[..., :2]
    half = shape[..., 2:].clamp(-2, 5).exp() / 2
    return torch.cat([centre - half, centre + half], -1)


class Scanner(nn.Module):
    """Images [B, 3, H, W] in 0 to 1 to a box map [B, T + 4, H / 4, W / 4].

    A box map has a logit for each taxon, whose log-sum-exp is the log-odds that the cell is an animal's centre. Then
    come the box's offset and log size (x, y, w, h), in cells.
    """

    def __init__(self, taxa: int, pretrained_stem: bool = False) -> None:
        super().__init__()
        backbone = pretrained(BACKBONE, pretrained_stem)
        first = nn.Sequential(backbone.conv_stem, backbone.bn1, backbone.blocks[0])
        self.stages = nn.ModuleList([first, *backbone.blocks[1:3]])
        self.side16, self.side8, self.side4 = convolution(96, 64, 1), convolution(64, 64, 1), convolution(32, 32, 1)
        self.merge8, self.merge4 = convolution(64, 32), convolution(32, 40)
        self.boxes = nn.Conv2d(40, taxa + 4, 1)
        nn.init.normal_(self.boxes.weight, std=0.01)
        self.boxes.bias = nn.Parameter(torch.tensor([NOTHING - math.log(taxa)] * taxa + [0, 0, 1.5, 1.5]))

    def forward(self, images: Tensor) -> Tensor:
        at4 = self.stages[0]((images - 0.45) / 0.226)
        at8 = self.stages[1](at4)
        at16 = self.side16(self.stages[2](at8))
        at8 = self.merge8(self.side8(at8) + functional.interpolate(at16, scale_factor=2.0))
        return self.boxes(self.merge4(self.side4(at4) + functional.interpolate(at8, scale_factor=2.0)))


class FromBytes(nn.Module):
    """A scanner that reads RGBA bytes [B, H, W, 4]."""

    def __init__(self, scanner: Scanner) -> None:
        super().__init__()
        self.scanner = scanner

    def forward(self, pixels: Tensor) -> Tensor:
        return self.scanner(pixels[..., :3].permute(0, 3, 1, 2).float() / 255)


def load_scanner(folder: Path, taxa: int, folder_format: int) -> Scanner:
    saved = read_tensors(folder / WEIGHTS)
    if folder_format == 1:  # That file held three networks, of which this is the first.
        saved = {name.removeprefix("small."): value for name, value in saved.items() if name.startswith("small.")}
    scanner = Scanner(taxa)
    fill(scanner, saved, folder / WEIGHTS)
    return scanner.eval()
