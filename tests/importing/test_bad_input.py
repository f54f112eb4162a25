"""Cells, rows and files that cannot be read are named."""

from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pestvision.intake import limits
from pestvision.records import InputError
from tests.importing.sheet_files import BACK, UP, WORKBOOKS, Formatted, as_xlsx, as_zip, read
from tests.importing.small_sheets import (
    DAY,
    EXPECTED,
    HEADER,
    LONG,
    SAME,
    THRIPS_TRAP,
    WIDE,
    notes,
    said,
    tallies,
    visit,
)
from tests.intake.fuzz_documents import read_or_refuse


@pytest.mark.parametrize(
    "cells",
    [
        [DAY, "A", "B", 10, Formatted(4, '0 "per leaf"'), 0],
        [DAY, "A", "B", 10, UP, 0],
        [DAY, "A", "B", 10, 7, BACK],
        [Formatted(datetime(2025, 6, 1), "mmm-yy"), "A", "B", 10, 4, 0],
    ],
    ids=["words in a format", "merged down", "merged across", "a month"],
)
def test_a_cell_that_is_not_what_its_value_says_is_not_stored(cells):
    assert [bad.row for bad in read(as_xlsx({"a": [*WIDE, cells]})).account.bad_rows] == ["a, row 3"]


def test_every_number_that_is_not_stored_is_named_with_its_column():
    data = visit("Trap,Thrips,Temp,Xq", "1,7,21,3", "2,-999,22,4", "3,many,22,", "4,2.5,,")
    assert notes(data, meanings={"Xq": "ignore"}, skip_bad_rows=True).splitlines() == [
        "Not stored, since the record has no use for it: 'Temp' (3 numbers).",
        "Not stored, as you said: 'Xq' (2 numbers).",
        "Not stored, since it is a code for 'not looked at': row 3; 'Thrips' (1 number).",
        "Not stored, since these rows cannot be read: row 4, row 5; 'Thrips' (1 number).",
        "Left out, row 4: 'many' is not a number of zero or more.",
        "Left out, row 5: '2.5' is not a whole number. If the column holds means, give it that meaning.",
    ]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("2025-06-15,A,,aphid,1,234,leaf,1", "more cells"),
        ("2025-06-15,A,,aphid,3,acre,1", "'acre' is not a sampling unit"),
        ("2025-06-15,A,,aphid,3,leaf,", "how many leaves"),
        ("2025-06-15,A,,aphid,3,leaf,0", "number of leaves"),
        ("2025-06-15,A,,,3,leaf,1", "taxon is missing"),
        ("2025-06-15,A,,Aphids per leaf,3,leaf,9", "does not name a total"),
        ("15-16 Jun 2025,A,,aphid,3,leaf,1", "not one date"),
        ("2125-06-15,A,,aphid,3,leaf,1", "in the future"),
    ],
)
def test_a_bad_row_is_named_and_can_be_left_out(row, cause):
    [question] = read(LONG + row).account.questions
    assert "row 4: " in question.text and cause in question.text
    assert tallies(LONG + row, skip_bad_rows=True) == EXPECTED


def test_under_dates_a_bad_cell_costs_only_its_own_day():
    data = "Site,2025-06-08,2025-06-15,2125-06-22\nMill,0.1,4,9"
    assert said(data, "date", "count", skip_bad_rows=True, **THRIPS_TRAP) == [(DAY, 4)]
    assert "row 2, column B: '0.1'" in notes(data, **THRIPS_TRAP)


def test_a_bad_cell_can_be_mended():
    data = LONG.replace("120", "12O")
    [bad] = read(data).account.bad_rows
    assert (bad.cell, bad.text) == ("E2", "12O") and tallies(data, mends={"E2": "120"}) == EXPECTED


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (HEADER, "no counts"),
        (LONG + '2025-06-15,A,"B,aphid,3,leaf,1\n2025-06-15,A,C,aphid,3,leaf,1', "quotation mark"),
        (b"\xd0\xcf\x11\xe0....", "damaged"),
        (SAME["as_xlsx"][:-100], "damaged"),
        (as_xlsx({"June": [WIDE[0], [*WIDE[1][:4], "=100+20", 0]]}), "formula"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_cause(data, cause):
    with pytest.raises(InputError, match=cause):
        read(data)


@pytest.mark.parametrize("limit", ["MAX_ROWS", "MAX_CELLS", "MAX_COLUMNS", "MAX_TALLIES"])
@pytest.mark.parametrize("write", [as_zip, *WORKBOOKS])
def test_limits(monkeypatch, limit, write):
    monkeypatch.setattr(limits, limit, 5)
    with pytest.raises(InputError, match="more than 5 "):
        read(write({"June": WIDE * 30}))


@given(st.sampled_from(["plain", "wide", "a form", "a band of dates", "as_xlsx", "as_ods"]), st.data())
def test_a_garbled_file_gives_tallies_or_a_message(kind, random):
    data = bytearray(SAME[kind].encode() if isinstance(SAME[kind], str) else SAME[kind])
    changes = st.dictionaries(st.integers(0, len(data) - 1), st.sampled_from(b'09,;."\n\r\0\xff-x'), max_size=4)
    for position, byte in random.draw(changes).items():
        data[position] = byte
    read_or_refuse(bytes(data))


def test_a_bad_number_of_units_names_its_column():
    [bad] = read(visit("Leaves,Aphids", "19.5,3", "20,4")).account.bad_rows
    assert "'Leaves' is read as the number of units" in bad.problem
