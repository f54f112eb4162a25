import numpy as np

from pestvision.inference.naming import Boxes, countable, heat_of_boxes, name_boxes

LARGE = [[0.05, 0.05, 0.5, 0.5]]
SPECKS = [
    [0.6 + 0.035 * column, 0.6 + 0.035 * row, 0.63 + 0.035 * column, 0.63 + 0.035 * row]
    for column in range(10)
    for row in range(10)
]
NO_ANIMAL = np.zeros((14, 14))


def boxes(fractions, scanned=None):
    return Boxes(np.float32(fractions), np.array(scanned or ["insect"] * len(fractions)))


def heat(fractions):
    return heat_of_boxes(np.float32(fractions))


def test_whitefly_beside_a_large_ladybird_keep_their_name():
    found = boxes(LARGE + SPECKS, ["insect"] + ["whitefly"] * 100)
    names, dropped = name_boxes(
        found, {"ladybird": heat(LARGE), "whitefly": heat(SPECKS)}, {"ladybird": 0.99, "whitefly": 0.7}
    )
    assert (names.tolist(), dropped) == (["ladybird"] + ["whitefly"] * 100, set())


def test_a_crowd_takes_the_name_of_the_few_that_the_heatmap_shows_and_a_stranger_does_not():
    names, _ = name_boxes(boxes(SPECKS + LARGE), {"planthopper": heat(SPECKS[:3])}, {"planthopper": 0.9})
    assert names.tolist() == ["planthopper"] * 100 + ["insect"]


def test_a_symptom_names_no_box():
    assert name_boxes(boxes(LARGE), {"bean_rust": heat(LARGE)}, {"bean_rust": 0.9})[0].tolist() == ["insect"]


def test_one_animal_has_one_name_unless_the_other_is_its_prey():
    for other, expected in ("weevil", {"weevil"}), ("aphid", set()):
        names, dropped = name_boxes(
            boxes(LARGE), dict.fromkeys(["ladybird", other], heat(LARGE)), {"ladybird": 0.9, other: 0.6}
        )
        assert (names.tolist(), dropped) == (["ladybird"], expected)


def test_a_second_name_goes_though_its_heat_lies_on_the_other_end_of_the_animal():
    heatmaps = {"white_grub": heat([[0.05, 0.05, 0.25, 0.25]]), "earthworm": heat([[0.3, 0.3, 0.5, 0.5]])}
    whole_and_tail = boxes([*LARGE, [0.3, 0.3, 0.5, 0.5]])
    names, dropped = name_boxes(whole_and_tail, heatmaps, {"white_grub": 0.9, "earthworm": 0.7})
    assert (names.tolist(), dropped) == (["white_grub", ""], {"earthworm"})


def test_a_taught_name_takes_the_animals_from_a_trained_one_but_not_from_its_prey():
    twins = [*LARGE, [0.55, 0.05, 0.95, 0.5]]
    heatmaps, scores = (
        {"white_grub": heat([[0.1, 0.1, 0.15, 0.15]]), "slug": heat(twins)},
        {"white_grub": 0.6, "slug": 1},
    )
    names, dropped = name_boxes(boxes(twins), heatmaps, scores, taught=["white_grub"])
    assert (names.tolist(), dropped) == (["white_grub"] * 2, {"slug"})
    heatmaps, scores = {"ladybird": heat(SPECKS[:1]), "aphid": heat(SPECKS)}, {"ladybird": 0.2, "aphid": 1}
    assert "aphid" in name_boxes(boxes(SPECKS), heatmaps, scores, taught=["ladybird"])[0]


def test_a_taught_name_with_no_box_does_not_take_the_whitefly():
    heatmaps, scores = {"slug": heat(LARGE), "whitefly": heat(SPECKS)}, {"slug": 1, "whitefly": 0.7}
    assert set(name_boxes(boxes(SPECKS, ["whitefly"] * 100), heatmaps, scores, taught=["slug"])[0]) == {"whitefly"}


def test_a_colony_in_one_box_is_not_one_aphid():
    assert not countable("aphid", boxes(LARGE), np.array(["aphid"]), heat(LARGE), NO_ANIMAL)
    assert countable("snail", boxes(LARGE), np.array(["snail"]), heat(LARGE), NO_ANIMAL)


def test_a_colony_is_counted_only_if_its_boxes_cover_it():
    colony, everywhere = np.pad(np.ones((5, 5)), ((8, 1), (8, 1))), np.full((14, 14), 255, np.uint8)
    counted = [countable("aphid", boxes(SPECKS[:n]), np.array(["aphid"] * n), everywhere, colony) for n in (5, 100)]
    assert counted == [False, True]


def test_a_lone_aphid_that_the_scanner_knows_is_counted():
    assert countable("aphid", boxes(SPECKS[:1], ["aphid"]), np.array(["aphid"]), heat(SPECKS[:1]), NO_ANIMAL)


def test_specks_under_a_large_animals_heat_do_not_take_its_name():
    spot, beside = [[0.2, 0.2, 0.23, 0.23]], [[0.51, 0.3, 0.54, 0.33]]
    names, _ = name_boxes(boxes(LARGE + spot + beside), {"ladybird": heat([[0, 0, 0.8, 0.8]])}, {"ladybird": 0.99})
    assert names.tolist() == ["ladybird", "", "insect"]
