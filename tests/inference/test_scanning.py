from itertools import pairwise

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from torch.nn import functional

from pestvision.inference import rescoring
from pestvision.inference.scanning import FINE, MARGIN, Candidates, peaks, spans, stitched_map

TAXA = ["insect", "macrolophus", "nesidiocoris"]


def bright_spot_network(images):
    """Sees a 20 px insect wherever the picture is white."""
    light = functional.avg_pool2d(functional.avg_pool2d(images[:, None, :, :, 0] / 255, 9, 1, 4), 4)
    box_map = functional.pad(40 * (light - 0.5), (0, 0, 0, 0, 0, 4))
    box_map[:, -2:] = torch.tensor(5.0).log()
    return [box_map]


@given(cells=st.integers(1, 300), tile=st.sampled_from([64, 320, 1024]))
def test_every_pixel_belongs_to_one_tile_that_sees_around_it(cells, tile):
    parts = spans(16 * cells, tile)
    assert (parts[0].first, parts[-1].last) == (0, 16 * cells)
    assert all(a.last == b.first for a, b in pairwise(parts))
    assert all(a.stop - a.last == min(MARGIN, 16 * cells - a.last) and a.last - a.first <= tile for a in parts)


@given(x=st.integers(118, 138), y=st.integers(118, 138))
def test_an_insect_on_a_seam_is_found_as_in_one_tile(x, y):
    picture = Image.new("RGBA", (256, 250))
    picture.paste("white", (x - 5, y - 5, x + 5, y + 5))
    tiled, whole = (
        peaks(stitched_map(bright_spot_network, np.array(picture), tile), (4, 4), picture.size, FINE, 1)
        for tile in (128, 256)
    )
    assert tiled.xyxy.tolist() == whole.xyxy.tolist()
    assert tiled.xyxy[0].tolist() == pytest.approx([x - 10, y - 10, x + 10, y + 10], abs=2)


@pytest.mark.parametrize(
    ("shares", "thresholds", "name", "passes"),
    [
        ([0.8, 0.0, 0.2], dict.fromkeys(TAXA, 0.4), "insect", True),
        ([0.4, 0.35, 0.25], dict.fromkeys(TAXA, 0.4), "macrolophus", True),
        ([0.1, 0.9, 0.0], {"insect": 0.4, "macrolophus": 0.6}, "macrolophus", False),
        ([0.1, 0.9, 0.0], {"insect": 0.4}, "insect", True),
    ],
)
def test_names_and_thresholds(shares, thresholds, name, passes):
    found = Candidates(
        np.float32([[0, 0, 9, 9]]), np.zeros(1, np.float32), np.float32([shares]), np.zeros(1, int), np.zeros(1)
    )
    assert rescoring.scanned_names(found, TAXA, thresholds).tolist() == [name]
    assert rescoring.passing(found, TAXA, thresholds).tolist() == [passes]
