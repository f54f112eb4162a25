import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logit

from pestvision.inference.fusion import MOST_CROPS, Fusion, Signals, pair_strength
from pestvision.models.info import ModelInfo

TAXA = ["aphid", "beetle", "weevil", "ladybird", "armyworm", "bollworm", "caterpillar", "moth"]
TAXA += ["disease", "late_blight", "bean_rust", "whitefly"]
INFO = ModelInfo(
    name="", architecture="", taxa=TAXA, picked_only=["late_blight"], alike_above={"bean_rust": 0.4}, familiar_above=0.3
)
BLIGHT, RUST = ({taxon: 0.95, "disease": 0.95} for taxon in ("late_blight", "bean_rust"))


def labels(whole, crop=None, specks=None, distances=None, likeness=0.9, familiarity=0.9, picked=False, ruled_out=()):
    def row(values, otherwise):
        return [(values or {}).get(taxon, otherwise) for taxon in TAXA]

    views = np.full((1 + MOST_CROPS, len(TAXA)), np.nan)
    views[:2] = logit(row(whole, 1e-3)), logit(row(crop, 1e-3))
    values = views, [row(distances, 0)] * len(views), row(specks, 0), row({}, likeness), familiarity, picked
    signals, fusion = Signals(*(np.array([value]) for value in values)), Fusion(TAXA)
    said = fusion.labels(INFO, fusion.routes(INFO, signals), signals, ~np.isin(TAXA, ruled_out))
    return set(np.array(TAXA)[said[0]])


@pytest.mark.parametrize(
    ("scores", "expected"),
    [
        ({}, set()),
        ({"aphid": 0.9, "ladybird": 0.8}, {"aphid", "ladybird"}),
        ({"weevil": 0.8, "beetle": 0.7}, {"weevil"}),
        ({"weevil": 0.3, "ladybird": 0.3}, {"beetle"}),
        ({"armyworm": 0.3, "bollworm": 0.3, "caterpillar": 0.02, "moth": 0.1}, {"moth"}),
        ({"armyworm": 0.3, "bollworm": 0.3, "caterpillar": 0.1, "moth": 0.02}, {"caterpillar"}),
        ({"aphid": 0.3, "weevil": 0.3}, set()),
        ({"bean_rust": 0.9, "disease": 0.9}, {"bean_rust"}),
        ({"bean_rust": 0.2, "disease": 0.9}, {"disease"}),
    ],
)
def test_each_animal_or_symptom_gets_the_narrowest_name_that_is_sure_enough(scores, expected):
    assert labels(scores) == expected


def test_a_symptom_known_from_picked_leaves_is_named_only_on_one():
    assert [labels(BLIGHT, picked=picked) for picked in (True, False)] == [{"late_blight"}, {"disease"}]


def test_a_symptom_unlike_its_own_photos_or_foreign_to_the_crop_is_of_unsure_kind():
    assert labels(RUST, likeness=0.3) == labels(RUST, ruled_out=["bean_rust"]) == {"disease"}


def test_a_sure_symptom_that_may_not_be_named_is_still_reported():
    assert labels({"bean_rust": 0.95, "disease": 0.3}, ruled_out=["bean_rust"]) == {"disease"}


def test_an_unfamiliar_photo_gets_nothing():
    assert labels({"weevil": 0.99}, {"whitefly": 0.6}, {"whitefly": 9}, familiarity=0.2) == set()


def test_a_crop_finds_small_prey_but_names_no_symptom():
    assert labels({"ladybird": 0.99}, crop={"aphid": 0.99, "bean_rust": 0.99}) == {"ladybird", "aphid"}


def test_a_name_is_doubted_where_the_photo_is_nearer_to_those_of_something_else():
    assert [labels({"weevil": 0.5}, distances={"weevil": far}) for far in (0, 0.4)] == [{"weevil"}, set()]


def test_specks_get_the_name_that_their_crops_back():
    assert labels({}, crop={"whitefly": 0.6}, specks={"whitefly": 6, "aphid": 6}) == {"whitefly"}


@given(st.floats(0, 1), st.floats(0, 1), st.floats(-30, 30))
def test_both_are_never_likelier_than_either(enemy, pest, shift):
    assert enemy + pest - 1 - 1e-9 <= pair_strength(enemy, pest, shift) <= min(enemy, pest)
