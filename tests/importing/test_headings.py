"""What a heading says of its column."""

import pytest

from tests.importing.small_sheets import (
    asked,
    said,
    visit,
)


@pytest.mark.parametrize(
    ("headings", "cells", "expected"),
    [
        ("Fruit checked", "25", (None, "fruit", 25)),
        ("No. of plant", "25", (None, "plant", 25)),
        ("SweepCount", "25", (None, "sweep", 25)),
        ("Plant no.", "25", ("25", "plant", 1)),
        ("Stop,Plant no.", "A,25", ("A", "plant", 1)),
        ("Plant,Leaf no", "1,3", ("1", "leaf", 1)),
        ("Leaves,Plant", "3,1", ("1", "leaf", 3)),
        ("TrapNum", "7", ("7", "trap", 1)),
        ("NumTraps", "7", (None, "trap", 7)),
        ("Bay,Row,Card", "2,5,A", ("Bay 2, Row 5, A", "card", 1)),
    ],
)
def test_a_column_named_after_a_unit_says_how_many_or_which(headings, cells, expected):
    assert said(visit(f"{headings},Aphids", f"{cells},4"), "station", "unit", "units") == [expected]


@pytest.mark.parametrize(
    ("headings", "cells", "expected"),
    [
        ("Aphids per plant", "2.5", (25, None)),
        ("Aphids (mean)", "400", (4000, None)),
        ("Aphids/100 plants", "30", (3, None)),
        ("Aphids,% infested", "80,20", (80, 2)),
        ("Aphids,Infested", "80,20%", (80, 2)),
        ("Plants with aphids", "4", (None, 4)),
        ("Aphid males,Aphid females", "4,5", (9, None)),
    ],
)
def test_what_a_heading_says_of_its_numbers(headings, cells, expected):
    assert said(visit(f"Plants,{headings}", f"10,{cells}"), "count", "infested") == [expected]


def test_a_taxon_in_a_heading_that_is_not_understood_is_not_believed():
    data = visit("Plants,Aphid predators", "10,3")
    assert said(data, "taxon", meanings={"Aphid predators": "count"}, taxon="ladybird") == [("ladybird",)]


@pytest.mark.parametrize(
    ("units", "heading"),
    [("Sweeps", "Lygus/sweep"), ("Sweeps", "Lygus / sweep"), ("Plants", "Aphids/plant"), ("Cards", "Thrips/card")],
)
def test_a_slash_means_per(units, heading):
    assert said(visit(f"{units},{heading}", "50,2"), "count", "units") == [(100, 50)]


def test_a_heading_that_may_have_lost_its_slash_is_asked_about():
    assert "meanings" in asked(visit("Sweeps,Lygus.sweep", "50,2"))
