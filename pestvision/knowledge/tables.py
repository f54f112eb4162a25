"""The CSV files behind the package: the shipped ones, and the user's additions in the same layout."""

import csv
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import TypedDict

from filelock import FileLock

from pestvision import settings
from pestvision.records import InputError

Row = dict[str, str]

SHIPPED = Path(__file__).parent / "data"

_OWN_COLUMNS = {
    "taxa": ("id", "name", "group", "role", "broader", "synonyms"),
    "links": ("enemy", "pest", "stage", "prey_stage", "some_species_only", "note", "source", "checked"),
}
"""What a user's file must have. The shipped file's other columns may be left out."""


def own_file(table: str) -> Path:
    return settings.record_folder() / "knowledge" / f"{table}.csv"


@lru_cache
def shipped_rows(table: str) -> tuple[Row, ...]:
    with (SHIPPED / f"{table}.csv").open(encoding="utf-8", newline="") as file:
        header, *rows = filter(None, csv.reader(file))
    if odd := next((row for row in rows if len(row) != len(header)), None):
        raise ValueError(f"{table}.csv has {len(header)} columns, but this row has {len(odd)} cells: {','.join(odd)}")
    return tuple(dict(zip(header, row, strict=True)) for row in rows)


def items(cell: str) -> tuple[str, ...]:
    """The entries of a cell that lists them with semicolons."""
    return tuple(filter(None, map(str.strip, cell.split(";"))))


class Citation(TypedDict):
    source: str
    url: str
    checked: bool


def citation(row: Row) -> Citation:
    """What a shipped row rests on. `checked` means that the source was opened and says so."""
    source = next((source for source in shipped_rows("sources") if source["id"] == row["source"]), None)
    if source is None:
        raise ValueError(f"sources.csv has no id '{row['source']}', which this row cites: {','.join(row.values())}")
    return {"source": source["title"], "url": source["url"], "checked": row["checked"] == "yes"}


def own_text(table: str) -> str:
    """The user's table as it is now. Callers cache on this text, so another process's change is never missed."""
    path = own_file(table)
    try:
        return path.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        return ""
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8'.") from error


def own_rows(table: str, text: str) -> list[Row]:
    """Each row with every shipped column, and with any that the user has added."""
    lines = text.strip().splitlines(keepends=True)
    if not lines:
        return []
    # A spreadsheet saves with its language's separator, and no heading holds one.
    reader = csv.reader(lines, delimiter=max(",;\t", key=lines[0].count), skipinitialspace=True)
    try:
        header, *cells = [[cell.strip() for cell in row] for row in reader]
    except csv.Error as error:
        raise InputError(f"{own_file(table)} cannot be read: {error}.") from error
    columns = [heading.lower() for heading in header]
    if missing := [column for column in _OWN_COLUMNS[table] if column not in columns]:
        raise InputError(f"{own_file(table)} lacks these columns in its first line: {', '.join(missing)}.")
    if long := next((row for row in cells if any(row[len(columns) :])), None):
        raise InputError(f"{own_file(table)}: the row of '{long[0]}' has more cells than there are columns.")
    blank = dict.fromkeys(shipped_rows(table)[0], "")
    return [blank | dict(zip(columns, row, strict=False)) for row in cells if any(row)]


def replace_own_row(table: str, key: Mapping[str, str], row: Row | None) -> None:
    """Drops the user's row that has this key, and adds `row` if given. A crash leaves the old file whole."""
    path = own_file(table)
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        kept = [old for old in own_rows(table, own_text(table)) if not key.items() <= old.items()]
        draft = path.with_suffix(".tmp")
        with draft.open("w", encoding="utf-8", newline="") as file:
            columns = dict.fromkeys(column for old in (shipped_rows(table)[0], *kept) for column in old)
            writer = csv.DictWriter(file, list(columns))
            writer.writeheader()
            writer.writerows([*kept, row] if row else kept)
        draft.replace(path)
