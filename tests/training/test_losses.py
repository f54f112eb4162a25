import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from pestvision.inference.kinship import kinship
from pestvision.training.fitting import losses

logits = st.floats(-12, 12)


@given(logits, logits)
def test_the_pair_loss_is_the_papers_equation_9_negated(a, b):
    joint = losses.joint_logits(torch.tensor([[a, b]]))
    product = 1 / (1 + np.exp(-a)) / (1 + np.exp(-b))
    candidates = torch.tensor([[0.0, 1.0], [0.0, 0.0]])
    for targets, expected in ([1.0, 1.0], -np.log(product)), ([1.0, 0.0], -np.log1p(-product)):
        loss = losses.pair_loss(joint, torch.tensor([targets]), torch.ones(1, 2), candidates)
        assert loss.item() / 2 == pytest.approx(expected, rel=1e-3, abs=1e-5)


@pytest.mark.parametrize("logit", [-500.0, 500.0])
def test_the_pair_loss_and_its_gradient_stay_finite_for_a_sure_network(logit):
    sure = torch.full((2, 2), logit, requires_grad=True)
    targets = torch.tensor([[1.0, 1.0], [0.0, 0.0]])
    loss = losses.pair_loss(losses.joint_logits(sure), targets, torch.ones(2, 2), torch.ones(2, 2))
    loss.backward()
    assert loss.isfinite() and sure.grad.isfinite().all() and sure.grad.any()


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        ("beetle", [1, 0.7, 1, 1, 1]),
        ("weevil", [0.3, 1, 1, 1, 1]),
        ("armyworm", [1, 1, 1, 0, 0]),
        ("moth", [1, 1, 0.7, 1, 1]),
    ],
)
def test_kin_of_a_label_are_weak_negatives_or_unknown(label, expected):
    taxa = ["beetle", "weevil", "armyworm", "caterpillar", "moth"]
    targets = torch.tensor([[float(taxon == label) for taxon in taxa]])
    assert losses.label_weights(targets, torch.from_numpy(kinship(taxa)).float())[0].tolist() == pytest.approx(expected)


def test_evidence_away_from_the_animal_costs_more_than_evidence_on_it():
    regions = torch.tensor([[[[True, False]]]])
    on, beside = torch.tensor([[[[8.0, -8.0]]]]), torch.tensor([[[[-8.0, 8.0]]]])
    one = torch.ones(1, 1)
    assert losses.place_loss(on, regions, one, one) < 0.01 < 5 < losses.place_loss(beside, regions, one, one)
