"""Dates and weeks in a sheet."""

from datetime import date

import pytest

from tests.importing.sheet_files import as_xlsx, read
from tests.importing.small_sheets import (
    DAY,
    WIDE,
    asked,
    said,
)


def test_of_a_traps_two_dates_the_earlier_is_when_it_was_set():
    data = "site,date_out,date_in,Pan trap,Thrips\nMill,2025-06-01,2025-06-15,1,4"
    assert said(data, "date", "card_set_on", "unit") == [(DAY, date(2025, 6, 1), "trap")]


def test_dates_that_a_spreadsheet_has_half_converted_are_not_believed():
    def bad_cells(*days):
        rows = [WIDE[0], *([day, *WIDE[1][1:]] for day in days)]
        return [bad.cell for bad in read(as_xlsx({"a": rows})).account.bad_rows]

    assert bad_cells(date(2025, 3, 6), date(2025, 10, 6), "17/06/2025") == ["a!A2", "a!A3"]
    assert bad_cells(date(2025, 6, 3), date(2025, 6, 10), "17/06/2025") == []


@pytest.mark.parametrize(("weeks", "answers"), [(("1", "wk 2"), {"year": 2025}), (("2025-W01", "2025-02"), {})])
def test_weeks_are_dates_only_on_the_users_word(weeks, answers):
    sheet = "Week,Field,Card,Thrips\n" + "".join(f"{week},House,1,{at + 4}\n" for at, week in enumerate(weeks))
    assert "date" in asked(sheet, **answers)
    told = {"meanings": {"Week": "week"}}
    assert asked(sheet, **told) == ["year"] * bool(answers)
    assert said(sheet, "date", "count", **told, **answers) == [(date(2024, 12, 30), 4), (date(2025, 1, 6), 5)]
    assert asked(sheet + "53,House,1,9", year=2025, **told) == ["skip_bad_rows"]


def test_weeks_across_the_top():
    sheet, told = "Field,Card,wk 1,wk 2\nHouse,1,4,9\nHouse,2,0,3", {"meanings": {"*": "week count"}, "taxon": "thrips"}
    assert "date" in asked(sheet, taxon="thrips") and asked(sheet, **told) == ["year"]
    mondays = [date(2024, 12, 30), date(2025, 1, 6)]
    assert said(sheet, "date", "count", year=2025, **told) == list(zip(mondays * 2, (4, 9, 0, 3), strict=True))
