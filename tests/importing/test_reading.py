"""The shapes in which people keep their counts."""

from datetime import date

import pytest

from pestvision.scouting.tally import Tally
from tests.importing.sheet_files import BACK, UP, WORKBOOKS, Formatted, as_zip
from tests.importing.small_sheets import (
    DAY,
    EXPECTED,
    HEADER,
    SAME,
    said,
    tallies,
    visit,
)


@pytest.mark.parametrize("kind", SAME)
def test_a_sheet_as_growers_keep_it(kind):
    assert tallies(SAME[kind]) == EXPECTED


def test_every_column_of_the_tallies_table():
    more = "infested,targeted,card_set_on,grower,crop,stage,life_stage,severity,scout,note,latitude,longitude"
    row = "2025-06-15,A,1,thrips,9,card,,1,yes,2025-06-08,Lee,Leek,BBCH 14,Adults,5,Ann,By the door,52.5,-5.25"
    expected = Tally(DAY, "A", "1", "thrips", 9, "card", 1, 1, True, date(2025, 6, 8), "Ann", "Lee", "Leek", "BBCH 14")
    expected.life_stage, expected.severity, expected.note = "adult", 5, "By the door"
    expected.latitude, expected.longitude = 52.5, -5.25
    assert tallies(f"{HEADER.strip()},{more}\n{row}") == [expected]


@pytest.mark.parametrize("write", WORKBOOKS)
def test_formats_and_merged_cells_are_part_of_what_a_workbook_says(write):
    rows = [
        ["Date", "Field", "Plants", "Whitefly", BACK, "Aphids infested"],
        [UP, UP, UP, "adults", "nymphs", UP],
        [DAY, "North", 10, 1, 2, Formatted(1, "0%")],
        [UP, UP, 10, 3, 4, Formatted(0.5, "0%")],
    ]
    assert said(write({"a": rows}), "field", "life_stage", "count", "infested") == [
        ("North", *rest)
        for rest in [
            ("adult", 1, None),
            ("nymph", 2, None),
            (None, None, 10),
            ("adult", 3, None),
            ("nymph", 4, None),
            (None, None, 5),
        ]
    ]


def test_one_field_and_station_however_they_are_spelt():
    data = "Date,Field,Trap,Thrips\n2025-06-08,Mill,1,4\n2025-06-15,MILL.,1.0,4"
    assert set(said(data, "field", "station")) == {("Mill", "1")}


def test_a_column_for_each_plant_or_place():
    assert said(visit("Pest,Plant 1,Plant 2,Total", "aphid,3,5,8"), "count", "units") == [(3, 1), (5, 1)]
    meanings = {"North": "field count", "South": "field count"}
    data = "Date,North,South\n2025-06-15,3,5"
    assert said(data, "field", "count", meanings=meanings, taxon="thrips", unit="trap") == [("North", 3), ("South", 5)]


def test_a_list_of_finds_gets_its_zeros_but_pheromone_traps_do_not():
    finds = visit("Stop,Pest,Count,Plants", "1,aphid,3,5", "2,none,0,8")
    assert said(finds, "station", "count", "units", blanks="zero") == [("1", 3, 5), ("2", 0, 8)]
    unknown = visit("Trap,Pest,Count", "1,Xus aus,3", "1,moth,1", "2,moth,1", "3,,0")
    found = said(unknown, "taxon", "count", blanks="zero", taxon="bee")
    assert [count for taxon, count in found if taxon == "bee"] == [3, 0, 0]
    assert len(tallies(visit("Trap,Pest,Count", "1,Codling moth,7", "2,Lygus,1"), blanks="zero")) == 2


def test_unknown_names_count_as_their_group_on_the_same_trap():
    data = visit("Trap,Species,Count,Sex", "1,Xus aus,3,M", "1,Xus aus,1,F", "1,Xus bus,2,F")
    assert said(data, "taxon", "count", "units", taxon="aphid") == [("aphid", 6, 1)]


def test_a_darwin_core_archive_and_an_odk_form():
    events = [["eventID", "eventDate", "locality"], ["e1", "2025-06-01/2025-06-15", "Mill"]]
    finds = [["eventID", "scientificName", "individualCount"], ["e1", "Aphididae Latreille, 1802", 4]]
    data = as_zip({"event": events, "occurrence": finds})
    assert said(data, "taxon", "count", "card_set_on", unit="trap") == [("aphid", 4, date(2025, 6, 1))]
    form = "start,end,visit-field,visit-gps,sample-plants,sample-aphids,KEY\n"
    form += "2025-06-15T09:00:00.000+02:00,2025-06-15T09:05:00.000+02:00,Mill,52.5 5.25 10 4,10,42,uuid:1"
    assert said(form, "date", "station", "count", "units") == [(DAY, "52.50000, 5.25000", 42, 10)]


def test_a_row_that_was_not_looked_at_needs_no_units():
    assert said(visit("Sweeps,Aphids", "NA,NA", "20,3"), "count") == [(3,)]
