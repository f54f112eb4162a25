"""A sheet as rows of text, whatever file it came from."""

from collections.abc import Iterable
from dataclasses import dataclass

from pestvision.intake import limits
from pestvision.records import InputError

Cells = list[str]
Row = tuple[int, Cells]
"""With the number that the user sees beside it."""

ABOVE = "〃"
"""Stands in a cell that is merged with the one above it. It is a ditto mark, and is read as one."""
LEFT = "←"
"""Stands in a cell that is merged with the one to its left."""
ROWS_ABOVE_HEADER = 50


@dataclass(frozen=True)
class Grid:
    """One sheet, as text. The rows that are not empty. A lone CSV file has no title."""

    title: str
    rows: list[Row]
    hidden: bool = False
    separated: bool = False


def tidy(text: str) -> str:
    text = " ".join(text.split())
    # The apostrophe that guards a formula-like name in a CSV export is no part of the name.
    return text[1:] if text.startswith(("'=", "'+", "'-", "'@")) else text


def filled_rows(rows: Iterable[Row]) -> list[Row]:
    """The rows that are not empty. A sheet beyond the limits is refused."""
    kept, read = [], 0
    for number, cells in rows:
        read += len(cells)
        check_cells(read)
        if any(cells[limits.MAX_COLUMNS :]):
            raise InputError(f"Row {number} has more than {limits.MAX_COLUMNS:,} columns.")
        if any(cells):
            kept.append((number, cells[: limits.MAX_COLUMNS]))
    check_rows(len(kept))
    return kept


def check_rows(number: int) -> None:
    if number > limits.MAX_ROWS + ROWS_ABOVE_HEADER:
        raise InputError(f"The table has more than {limits.MAX_ROWS:,} rows. Split it.")


def check_cells(number: int) -> None:
    if number > limits.MAX_CELLS:
        raise InputError(f"The table has more than {limits.MAX_CELLS:,} cells. Split it.")
