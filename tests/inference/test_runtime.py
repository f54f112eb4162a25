import numpy as np
import pytest
import torch
from torch.nn.functional import cosine_similarity

from pestvision.inference.backbone import Backbone
from pestvision.inference.detection import Detection
from pestvision.inference.runtime import accelerate, identity
from pestvision.inference.scanning import stitched_map
from pestvision.inference.views import as_batch, square
from pestvision.models import backbone
from pestvision.models.detector_info import SHIPPED
from tests.inference.drawn import card, leaf, with_ladybird


@pytest.mark.parametrize("damage", [lambda data: data[:40], lambda data: data[:-90] + bytes(20) + data[-70:]])
def test_a_damaged_export_is_made_again(tmp_path, monkeypatch, damage):
    monkeypatch.setenv("PESTVISION_CACHE", str(tmp_path))
    layer, batch, built = torch.nn.Linear(16, 16), torch.ones(1, 16), []

    def answer():
        return accelerate(lambda: built.append(1) or layer, identity(layer), batch, torch.device("cpu"))(batch)[0]

    assert answer().equal(answer()) and len(built) == 1
    (file,) = tmp_path.rglob("*.onnx")
    file.write_bytes(damage(file.read_bytes()))
    assert answer().allclose(layer(batch), atol=1e-6) and len(built) == 2


def test_int8_answers_nearly_as_float_does_from_a_file_of_a_quarter_the_size(tmp_path, monkeypatch):
    monkeypatch.setenv("PESTVISION_CACHE", str(tmp_path / "José"))
    torch.manual_seed(0)
    layer, batch = torch.nn.Linear(256, 256), torch.randn(2, 5, 256)
    (answer,) = accelerate(lambda: layer, identity(layer), batch[:1], torch.device("cpu"), int8=True)(batch)
    assert 0 < (answer - layer(batch)).norm() < 0.02 * layer(batch).norm()
    assert next(tmp_path.rglob("*.onnx")).stat().st_size < 1.1 * 256 * 256


def test_the_backbones_tokens_survive_int8():
    picture = [square(with_ladybird(leaf(), 440, 240, 140), 196)]
    exact = backbone.transformer()(backbone.embed(as_batch(picture)))
    assert cosine_similarity(Backbone(torch.device("cpu"))(picture), exact, dim=2).mean() > 0.97


def test_the_scanners_scores_and_boxes_survive_int8():
    pixels = np.array(card([(90 + 50 * i, 70 + 31 * i) for i in range(10)], (640, 480)).convert("RGBA"))
    scanners = (Detection(SHIPPED, torch.device("cpu"), exact).base.run["plant"] for exact in (True, False))
    exact, int8 = (stitched_map(scanner, pixels) for scanner in scanners)
    likely = exact[:-4].logsumexp(0) > -1.5
    assert likely.sum() >= 10 and 0 < (exact[:-4].logsumexp(0) - int8[:-4].logsumexp(0))[likely].abs().mean() < 0.25
    assert (exact - int8)[-4:, likely].abs().mean() < 0.1
