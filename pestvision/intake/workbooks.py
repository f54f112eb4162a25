"""The sheets of .xlsx, .xls and .ods files.

A cell's format and merging are part of what it says: 1 shown as 100% is no count of one. Readers that give only values,
such as calamine, lose that.
"""

import io
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import date, time
from functools import lru_cache
from itertools import islice
from typing import Any
from xml.etree.ElementTree import Element

import openpyxl
import xlrd
from openpyxl.utils import range_boundaries

from pestvision.intake import documents, limits
from pestvision.intake.cells import ABOVE, LEFT, Cells, Grid, Row, check_cells, check_rows, filled_rows, tidy
from pestvision.records import InputError

Merged = tuple[int, int, int, int]
"""The first column, first row, last column and last row, from 1."""

_EXCEL_ROWS = 2**20
_UNCALCULATED = re.compile(rb'<c (?![^<>]*t="str")[^<>]*><f>[^<]*</f>(<v ?/>|<v></v>)?</c>')
_MERGED = re.compile(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')


def read_xlsx(data: bytes, parts: dict[str, bytes]) -> list[Grid]:
    check_rows(sum(part.count(b"</row>") for part in parts.values()))
    check_cells(sum(part.count(b"</c>") for part in parts.values()))
    if any(b"</f>" in part and _UNCALCULATED.search(part) for part in parts.values()):
        raise InputError("It has formulas without results. Open it in a spreadsheet program and save it again.")
    grids = []
    with _explained(), warnings.catch_warnings(action="ignore"):
        for tab in openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets:
            # Some programs state a wrong size, and openpyxl would stop reading there.
            tab.reset_dimensions()
            rows = (
                [_shown(cell.value, cell.number_format) for cell in row] for row in islice(tab.iter_rows(), _EXCEL_ROWS)
            )
            # When it streams a sheet, openpyxl passes over the merged ranges.
            merged = [range_boundaries(found.decode()) for found in _MERGED.findall(parts[tab._worksheet_path])]
            grids.append(_grid(tab.title, enumerate(rows, 1), merged, tab.sheet_state != "visible"))
    return grids


def read_xls(data: bytes) -> list[Grid]:
    def shown(cell: Any) -> str:
        value = cell.value
        if cell.ctype == xlrd.XL_CELL_DATE:
            value = xlrd.xldate_as_datetime(value, book.datemode)
            value = value if cell.value >= 1 else value.time()
        elif cell.ctype == xlrd.XL_CELL_ERROR:
            value = xlrd.error_text_from_code[value]
        return _shown(value, book.format_map[book.xf_list[cell.xf_index].format_key].format_str)

    with _explained():
        book = xlrd.open_workbook(file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO())
        return [
            _grid(
                tab.name,
                enumerate(([shown(cell) for cell in row] for row in tab.get_rows()), 1),
                [(left + 1, top + 1, right, bottom) for top, bottom, left, right in tab.merged_cells],
                bool(tab.visibility),
            )
            for tab in book.sheets()
        ]


def read_ods(content: bytes) -> list[Grid]:
    root = documents.parse_xml(content)
    hidden = {
        style.get("style:name")
        for style in root.iter("style")
        if any(part.get("table:display") == "false" for part in style)
    }
    grids = []
    with _explained():
        for table in root.iter("table"):
            merged: list[Merged] = []
            rows = filled_rows(_ods_rows(table, merged))
            grids.append(_grid(table.get("table:name", ""), rows, merged, table.get("table:style-name") in hidden))
            check_cells(sum(len(cells) for grid in grids for _, cells in grid.rows))
    return grids


def _ods_rows(table: Element, merged: list[Merged]) -> Iterator[Row]:
    """The filled rows of an ODS sheet.

    A file says "a million empty rows" in one element, so only what is filled is repeated.
    """
    number = 1
    for row in table.iter("table-row"):
        cells: Cells = []
        column = 0
        for cell in row:
            across, down = (int(cell.get(f"table:number-{way}-spanned", 1)) for way in ("columns", "rows"))
            if across * down > 1:
                merged.append((column + 1, number, column + across, number + down - 1))
            times = int(cell.get("table:number-columns-repeated", 1))
            if text := _ods_text(cell):
                if column + times > limits.MAX_COLUMNS:
                    raise InputError(f"Row {number} has more than {limits.MAX_COLUMNS:,} columns.")
                cells += [""] * (column - len(cells)) + [text] * times
            column += times
        times = int(row.get("table:number-rows-repeated", 1))
        yield from ((number + again, cells) for again in range(times if cells else 0))
        number += times


def _ods_text(cell: Element) -> str:
    kind = cell.get("office:value-type")
    paragraphs = cell.findall("p")
    for space in cell.iterfind(".//s"):
        space.text = " "
    text = tidy(" ".join("".join(paragraph.itertext()) for paragraph in paragraphs))
    if kind == "date":
        return cell.attrib["office:date-value"][:10]
    # "400 per plant" is kept as it is shown; "1,200" is not.
    if kind in ("float", "percentage") and not re.search(r"[^\W\d_]{2}", text):
        return _shown(float(cell.attrib["office:value"]), "0%" if kind == "percentage" else "0")
    return text


def _grid(title: str, rows: Iterable[Row], merged: list[Any], hidden: bool) -> Grid:
    """Marks the cells that a filled cell is merged over, in the rows that hold anything."""
    by_number = dict(filled_rows(rows))
    last_row, marked = max(by_number, default=0), 0
    for left, top, right, bottom in merged:
        if not any(by_number.get(top, [])[left - 1 : left]):
            continue
        right, numbers = min(right, limits.MAX_COLUMNS), range(top, min(bottom, last_row) + 1)
        marked += len(numbers) * (right - left + 1)
        check_cells(marked)
        for number in filter(by_number.__contains__, numbers):
            cells = by_number[number] + [""] * (right - len(by_number[number]))
            cells[left - 1 : right] = [cells[left - 1] if number == top else ABOVE, *[LEFT] * (right - left)]
            by_number[number] = cells
    return Grid(tidy(title), list(by_number.items()), hidden)


@lru_cache(maxsize=4096, typed=True)
def _shown(value: object, number_format: str | None) -> str:
    """The value in full, with what its format adds to its meaning: a per cent sign, or words."""
    if value is None:
        return ""
    number_format = (number_format or "").partition(";")[0]
    codes = re.sub(r'"[^"]*"|\\.|_.|\[[^\]]*\]', "", number_format).casefold()
    if isinstance(value, date):
        # A spreadsheet makes "June 2026" the 1st, and "3-5" a day of this year; only the first can be told.
        return f"{value:%B %Y}" if "y" in codes and "d" not in codes else value.isoformat()[:10]
    if isinstance(value, bool | time) or not isinstance(value, int | float):
        return tidy(str(value))
    if "%" in codes:
        return f"{value * 100:.12g}%"
    words = "".join(quoted or escaped for quoted, escaped in re.findall(r'"([^"]*)"|\\(.)', number_format))
    return tidy(f"{value:.15g} {words}") if re.search(r"%|[^\W\d_]", words) else f"{value:.15g}"


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    # The libraries have no error of their own: a damaged part fails with whatever its contents provoke.
    except Exception as error:
        raise InputError(
            "The workbook is damaged or protected by a password. Open it in a spreadsheet program and save it again."
        ) from error
