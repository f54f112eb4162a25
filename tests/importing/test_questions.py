"""What could mean two things is asked."""

from datetime import date

import pytest

from tests.importing.sheet_files import as_xlsx, read
from tests.importing.small_sheets import (
    DAY,
    LONG,
    STOPS,
    THRIPS_TRAP,
    WIDE,
    asked,
    said,
    tallies,
    visit,
)

FORTNIGHTLY = "Date,Field,Card,Thrips\n2025-06-01,A,1,4\n2025-06-15,A,1,8"


QUESTIONS = {
    "a score": (
        visit("Plants,Blight (0-4)", "10,1"),
        "meanings",
        {"meanings": {"Blight (0-4)": "late blight severity"}},
    ),
    "a per cent of what": (visit("Plants,Aphids %", "10,20"), "meanings", {"meanings": {"Aphids %": "percent"}}),
    "a rate": (visit("Trap,Thrips per trap per day", "1,2"), "meanings", {"meanings": {"column D": "total"}}),
    "a code": (visit("Plants,Aphids,C7", "10,2,3"), "meanings", {"meanings": {"*": "ladybird"}}),
    "replicates": (visit("Plants,Aphids,Aphids", "2,2,3"), "meanings", {"meanings": {"aphids": "aphid"}}),
    "how many or which": (visit("Fruit,Thrips", "25,3"), "meanings", {"meanings": {"Fruit": "units"}}),
    "a title": ("Mean aphids per plant\n" + visit("Plants,Aphids", "10,4"), "numbers", {"numbers": "means"}),
    "a unit that says mean": (LONG.replace("leaf", "per leaf"), "numbers", {"numbers": "totals"}),
    "a mean of how many": (visit("Aphids per leaf", "2.5"), "units", {"units": 10}),
    "a blank": (visit("Trap,Thrips", "1,12", "2,"), "blanks", {"blanks": "zero"}),
    "finds only": (visit("Stop,Pest,Count,Plants", "1,aphid,3,5", "2,thrips,1,5"), "blanks", {"blanks": "skip"}),
    "a likely code": (visit("Trap,Thrips", "1,12", "2,9999"), "missing", {"missing": ["9999"]}),
    "thousands": (visit("Trap,Thrips", "1,1.200"), "decimal", {"decimal": ","}),
    "an order": ("Date,Field,Trap,Thrips\n25/06/15,A,1,2", "order", {"order": "year"}),
    "a year": ("Date,Field,Trap,Thrips\n15 June,A,1,2", "year", {"year": 2025}),
    "a day": ("Field,Trap,Thrips\nA,1,2", "date", {"date": "2025-06-15"}),
    "an empty field": (visit("Trap,Thrips", "1,2") + "\n2025-06-15,,2,9", "fill_down", {"fill_down": True}),
    "a name": (visit("Trap,Species,Count", "1,HAXY,2"), "names", {"meanings": {"haxy": "ladybird"}}),
    "a fortnight": (FORTNIGHTLY, "days_out", {"days_out": 14}),
    "one trap twice": (visit("Trap,Thrips", "1,2", "1,3"), "repeats", {"repeats": "add"}),
    "a sum by chance": (visit("Trap,Thrips", "Gate,1", "Ditch,2", "Barn,3"), "sums", {"sums": "keep"}),
    "a stale total": (visit("Stop,Plants,Aphids", *STOPS, "Mill total,15,40"), "sums", {"sums": "skip"}),
    "all and a part": (visit("Plants,Aphids,Aphid nymphs", "10,9,4"), "sums", {"sums": "keep"}),
    "below the total": ("Site,2025-06-15\nA,2\nB,4\nTotal,6\nN>0,2", "sums", {"sums": "skip", **THRIPS_TRAP}),
    "a unit in a name": (visit("Plants,Tree thrips", "10,2"), "meanings", {"meanings": {"Tree thrips": "thrips"}}),
    "a band": (",,,Mean,\n" + visit("Plants,Aphids,Thrips", "10,4,5"), "numbers", {"numbers": "totals"}),
    "no animals": (visit("Plants,Leaves per plant,Aphids", "10,3,40"), "meanings", {"meanings": {"*": "ignore"}}),
    "a scale": (visit("Plants,Pest,Scale", "10,aphid,3"), "meanings", {"meanings": {"Scale": "severity 0-5"}}),
    "a copy of a sheet": (as_xlsx({"June": WIDE, "July": WIDE}), "sums", {"skip_sheets": ["july"]}),
    "a remark or a field": (
        "Date,Stop,Plants,Aphids\nNorth\n2025-06-15,1,5,2\nRain\n2025-06-15,2,5,3",
        "meanings",
        {"meanings": {"heading rows": "ignore"}, "field": "North"},
    ),
}


@pytest.mark.parametrize("kind", QUESTIONS)
def test_what_could_mean_two_things_is_asked_and_one_answer_settles_it(kind):
    data, about, answers = QUESTIONS[kind]
    assert about in asked(data)
    assert tallies(data, **answers)


@pytest.mark.parametrize(
    ("kind", "attribute", "expected"),
    [
        ("a score", "severity", [25]),
        ("a per cent of what", "infested", [2]),
        ("replicates", "count", [5]),
        ("a title", "count", [40]),
        ("a mean of how many", "count", [25]),
        ("a blank", "count", [12, 0]),
        ("a likely code", "count", [12]),
        ("thousands", "count", [1200]),
        ("an order", "date", [DAY]),
        ("an empty field", "field", ["Mill", "Mill"]),
        ("a fortnight", "card_set_on", [date(2025, 5, 18), date(2025, 6, 1)]),
        ("one trap twice", "count", [5]),
        ("a band", "count", [40, 5]),
        ("a scale", "severity", [60]),
        ("below the total", "field", ["A", "B"]),
        ("a unit in a name", "unit", ["plant"]),
        ("a stale total", "count", [10, 21, 13]),
    ],
)
def test_what_the_answer_gives(kind, attribute, expected):
    data, _, answers = QUESTIONS[kind]
    assert [value for (value,) in said(data, attribute, **answers)] == expected


@pytest.mark.parametrize(("note", "questions"), [("average per plant", ["numbers"]), ("2 mummies per plant", [])])
def test_a_note_can_say_that_its_count_is_a_mean(note, questions):
    assert asked(visit("Plants,Aphids,Notes", f"10,40,{note}")) == questions


def test_the_option_that_is_named_for_a_sheets_name_settles_it():
    book = as_xlsx({"Beans": WIDE, "Peas": [WIDE[0], [DAY, "Nord", "A", 10, 5, 0]]})
    [question] = read(book, meanings={"*": "ignore"}).account.questions
    assert "--map 'HEADING=ignore'" in question.option
    assert len(tallies(book, meanings={"sheet name": "ignore"})) == 4
