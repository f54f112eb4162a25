import numpy as np
import pytest

from pestvision.inference.fusion import MOST_CROPS, Fusion, Signals
from pestvision.models.info import ModelInfo
from pestvision.training.calibration import calibrated
from pestvision.training.metrics import Truth

TAXA = ["aphid", "beetle", "ladybird", "weevil"]


def flags(*photos):
    return np.array([[taxon in photo.split() for taxon in TAXA] for photo in photos])


def test_figures_of_a_small_worked_example():
    truth = Truth(TAXA, flags("beetle", "beetle", "ladybird", "", "aphid ladybird", "aphid weevil"), np.arange(6) == 5)
    figures = truth.label_figures(flags("weevil", "beetle", "beetle", "aphid", "aphid ladybird", "aphid"))
    # aphid: one hit and one false. beetle: both found, one by a narrower name. ladybird: one hit and one miss.
    assert figures == pytest.approx(
        {
            "macro F1": (2 / 3 + 1 + 2 / 3) / 3,
            "animals' macro F1": (2 / 3 + 1 + 2 / 3) / 3,
            "micro F1": 0.8,
            "animals' micro F1": 0.8,
            "wrong names": 0.2,
            "false alarms": 0.5,
            "over-specific": 0.5,
            "real pairs found": 1,
            "composite micro F1": 2 / 3,
        }
    )


def test_calibration_undoes_overconfidence():
    random = np.random.default_rng(0)
    honest = random.normal(-1, 3, (600, 2))
    present = random.random(honest.shape) < 1 / (1 + np.exp(-honest))
    info = ModelInfo(name="sure", architecture="hybrid", taxa=["aphid", "spider"])
    views, none = np.full((600, 1 + MOST_CROPS, 2), np.nan), np.zeros(600, bool)
    views[:, 0] = 4 * honest + 2
    signals = Signals(views, np.zeros(views.shape), 0 * honest, 0 * honest, np.full(600, 0.6), none)
    info = calibrated(info, Fusion(info.taxa), Truth(info.taxa, present, none), signals, none)
    assert (info.scale, info.offset) == pytest.approx((0.25, -0.5), rel=0.3)
    assert 0.5 < info.familiar_above < 0.6
