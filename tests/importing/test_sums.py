"""Rows, columns and sheets that add up the others are no samples."""

import pytest

from tests.importing.sheet_files import as_xlsx
from tests.importing.small_sheets import (
    DAY,
    STOPS,
    asked,
    notes,
    said,
    tallies,
    visit,
)


@pytest.mark.parametrize("label", ["Mill total", "All", "Summe", "合计", "Yhteensä", "", "Mean"])
def test_a_row_that_sums_up_the_others_is_no_sample_whatever_it_is_called(label):
    data = visit("Stop,Plants,Aphids", *STOPS, f"{label},15,44")
    assert said(data, "count") == [(10,), (21,), (13,)]
    assert "row 5; 'Aphids' (1 number)" in notes(data)


def test_nor_is_a_summary_sheet_or_a_field_of_all_fields():
    header = ["Date", "Stop", "Plants", "Aphids"]
    sheets = {
        "North": [header, [DAY, 1, 5, 7]],
        "South": [header, [DAY, 1, 5, 2]],
        "Summary": [header, [DAY, "", 10, 9]],
    }
    assert said(as_xlsx(sheets), "field", "count") == [("North", 7), ("South", 2)]
    sheets["Summary"] = [["Field", "Plants", "Aphids"], ["North", 5, 7], ["South", 5, 2]]
    assert len(tallies(as_xlsx(sheets))) == 2 and "'Summary' has no dates" in notes(as_xlsx(sheets))


def test_a_total_beside_its_life_stages_is_not_counted_again():
    data = visit("Plants,Whitefly adults,Whitefly nymphs,Total whitefly", "10,2,3,5")
    assert said(data, "life_stage", "count") == [("adult", 2), ("nymph", 3)]


def test_nor_is_a_row_of_all_insects():
    data = visit("Trap,Species,Count", "1,Aphids,3", "1,Thrips,4", "1,All insects,7")
    assert said(data, "count", taxon="insect") == [(3,), (4,)]


def test_under_dates_across_the_top_a_total_far_to_the_right_is_no_field():
    sheet = "Name,2025-06-01,2025-06-08,Location,Total\nMill,3,4,,7\nBrook,1,9,,10\n,4,12,Total,17"
    answers = {"taxon": "moth", "unit": "trap"}
    assert "field" in asked(sheet, **answers)
    found = said(sheet, "field", "count", meanings={"Name": "field", "*": "ignore"}, **answers)
    assert found == [("Mill", 3), ("Mill", 4), ("Brook", 1), ("Brook", 9)]
