"""Where a sheet's headings and rows are. Only the shape decides, so any language and any headings will do."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property, lru_cache
from itertools import pairwise, zip_longest

from openpyxl.utils import column_index_from_string, get_column_letter

from pestvision.importing.headings import says_no_total
from pestvision.intake.cells import ABOVE, LEFT, ROWS_ABOVE_HEADER, Cells, Grid, Row, tidy
from pestvision.intake.dates import is_date
from pestvision.intake.spellings import is_blank, is_number
from pestvision.records import InputError

SHEET_NAME = "sheet name"
HEADING_ROWS = "heading rows"

_SAMPLE_ROWS = 300
_MOST_TABLES = 1_000
_LABEL = re.compile(r"([^\W\d][^:]{0,30}):(?: (.+))?")


class Kind(IntEnum):
    """What a cell holds.

    A heading is of a lower kind than what stands under it: text over dates, a date over numbers.
    """

    NOTHING = 0
    TEXT = 1
    DATE = 2
    NUMBER = 3


@dataclass(eq=False)
class Column:
    """One column of a table. `parts` is the heading, from the top down.

    What a sheet says beside its table is a column too, with no `letter`: its name, its heading rows, "Field: North".
    An `inherited` column is a copy from the table of a form's visits.
    """

    parts: tuple[str, ...]
    cells: Sequence[str]
    letter: str = ""
    inherited: bool = False

    @property
    def is_beside(self) -> bool:
        return not (self.letter or self.inherited)

    @cached_property
    def heading(self) -> str:
        return " ".join(self.parts) or f"column {self.letter}"

    @cached_property
    def values(self) -> list[str]:
        """Each once, without the blank ones."""
        return [text for text in dict.fromkeys(self.cells) if kind_of(text)]

    @cached_property
    def kind(self) -> Kind:
        return _usual_kind(self.values[:_SAMPLE_ROWS])


@dataclass(eq=False)
class Table:
    """One header, and the rows under it.

    `numbers` are those of its rows, and `remarks` the text around them. `overlong` rows have too many cells.
    """

    sheet: str
    numbers: list[int]
    columns: list[Column]
    remarks: list[str] = field(default_factory=list)
    overlong: list[int] = field(default_factory=list)

    def row_name(self, index: int) -> str:
        return f"{f'{self.sheet}, ' if self.sheet else ''}row {self.numbers[index]}"


@lru_cache(maxsize=16384)
def kind_of(text: str) -> Kind:
    if text in (ABOVE, LEFT) or is_blank(text):
        return Kind.NOTHING
    if not any(map(str.isdigit, text)):
        return Kind.TEXT
    return Kind.DATE if is_date(text) else Kind.NUMBER if is_number(text) else Kind.TEXT


def mended(grids: Sequence[Grid], mends: Mapping[str, str]) -> None:
    """Writes each text into its cell, which is named as `B7`, or `June!B7` where there are several sheets."""
    rows = {(grid.title, number): (grid, at) for grid in grids for at, (number, _) in enumerate(grid.rows) if mends}
    for cell, text in mends.items():
        named = re.fullmatch(r"(?:(.*)!)?([A-Za-z]{1,2})(\d{1,7})", cell)
        only = grids[0].title if len(grids) == 1 else None
        if not named or (key := (named[1] or only or "", int(named[3]))) not in rows:
            raise InputError(f"It has no cell '{cell}' to mend. Name one as B7, or with its sheet as June!B7.")
        (grid, at), column = rows[key], column_index_from_string(named[2])
        number, cells = grid.rows[at]
        cells = cells + [""] * (column - len(cells))
        cells[column - 1] = tidy(text)
        grid.rows[at] = number, cells


def find_tables(grid: Grid) -> Iterator[Table]:
    """The tables of a sheet, one for each header: a sheet may go on under other headings."""
    start, beside = 0, dict[str, str]()
    for _ in range(_MOST_TABLES):
        finder = _Finder(grid, start, beside)
        if finder.header is None:
            return
        table, start = finder.table(finder.header)
        yield table
    raise InputError(f"A sheet has more than {_MOST_TABLES:,} different headers. Split it.")


class _Finder:
    """Reads one table from the row at `start` on. `beside` holds what the lines so far said, by its label."""

    def __init__(self, grid: Grid, start: int, beside: dict[str, str]) -> None:
        self.grid, self.rows, self.start, self.beside = grid, grid.rows, start, beside
        self.remarks: list[str] = []
        sample = [cells for _, cells in self.rows[start : start + _SAMPLE_ROWS] if len(_filled(cells)) > 1]
        sample = [cells for cells in sample if not _labelled(cells)]
        self.kinds = [_usual_kind(column) for column in zip_longest(*sample, fillvalue="")]
        self.names_repeat = len({cells[0] for cells in sample}) < len(sample)
        self.header = self._find_header()

    def _fit(self, cells: Cells) -> tuple[int, int]:
        """How many cells look like headings, and how many like the dates and numbers of their columns."""
        pairs = [(kind_of(cell), kind) for cell, kind in zip(cells, self.kinds, strict=False) if kind > Kind.TEXT]
        return sum(Kind.NOTHING < own < kind for own, kind in pairs), sum(own == kind for own, kind in pairs)

    def _find_header(self) -> int | None:
        """The row that is most like headings, of those above the first row of data."""
        best, best_score = None, (-1, 0)
        for at in range(self.start, min(self.start + ROWS_ABOVE_HEADER, len(self.rows))):
            cells = self.rows[at][1]
            (headings, data), filled = self._fit(cells), len(_filled(cells))
            if filled < 2 or _labelled(cells) or (cells[0].startswith("# ") and filled < len(self.kinds)):
                continue
            if data > headings and best_score[1] >= 0.6 * filled:
                break
            if (headings, filled) > best_score:
                best, best_score = at, (headings, filled)
        return best

    def _is_band(self, at: int) -> bool:
        """Whether the row groups the headings under it, as "Aphids" over "adults" and "nymphs"."""
        if at < self.start or self.rows[at][0] + 1 != self.rows[at + 1][0]:
            return False
        cells, under = self.rows[at][1], self.rows[at + 1][1]
        if _labelled(cells) or not _filled(cells[1:]):
            return False
        return not cells[0] or ABOVE in under or not under[0] or LEFT in cells[2:]

    def _is_subheading(self, at: int) -> bool:
        cells = self.rows[at][1]
        filled = _filled(cells)
        if _labelled(cells) or not filled:
            return False
        if len(filled) == 1:
            # A lone word among others like it heads a group of rows.
            column = cells.index(filled[0])
            later = (others for _, others in self.rows[at + 1 : at + _SAMPLE_ROWS] if len(_filled(others)) == 1)
            if column < 2 and (column == 0 or any(_filled(others[column : column + 1]) for others in later)):
                return False
        headings, data = self._fit(cells)
        numbered = cells[0] in ("", ABOVE) and all(cell.isdecimal() and len(cell) < 4 for cell in filled)
        if numbered and len(filled) > 1 and filled[0] == "1":
            return all(int(this) in (int(before) + 1, 1) for before, this in pairwise(filled)) and filled[1] == "2"
        return headings > 0 and data == 0

    def _is_line(self, cells: Cells) -> bool:
        """Text between the rows: a remark, or the name of the field whose rows follow."""
        filled = _filled(cells)
        if len(filled) != 1:
            return not filled or bool(_labelled(cells)) or (filled[0].startswith("# ") and not self._fit(cells)[1])
        column, kind = cells.index(filled[0]), kind_of(filled[0])
        if kind == Kind.NUMBER:
            return False
        if LEFT in cells or column >= len(self.kinds) or kind != self.kinds[column]:
            return True
        # Among names and their counts, a lone name is a row of empty counts, unless the names come round again.
        has_more_labels = sum(other in (Kind.TEXT, Kind.DATE) for other in self.kinds) > 1
        return kind == Kind.TEXT and (has_more_labels or self.names_repeat)

    def _take_line(self, cells: Cells, may_head: bool) -> None:
        filled = _filled(cells)
        self.remarks.append(" ".join(filled))
        if pairs := _labelled(cells):
            self.beside.update(pairs)
        elif may_head and len(filled) == 1 and filled[0] in cells[:2] and not filled[0].startswith("#"):
            self.beside[HEADING_ROWS] = filled[0]

    def table(self, header: int) -> tuple[Table, int]:
        """And the position of the first row after it."""
        top, end = header, header + 1
        while header - top < 2 and self._is_band(top - 1):
            top -= 1
        while end - header < 3 and end < len(self.rows) and self._is_subheading(end):
            end += 1
        for at in range(self.start, top):
            self._take_line(self.rows[at][1], may_head=at == top - 1)
        title = self.beside.get(HEADING_ROWS) if self.start == 0 else None
        heads = [cells for _, cells in self.rows[top:end]]
        anchor = _filled(self.rows[header][1])[0]
        body: list[Row] = []
        said: list[dict[str, str]] = []
        current, after = dict(self.beside), end
        for at in range(end, len(self.rows)):
            number, cells = self.rows[at]
            if cells in heads:
                continue
            if anchor in cells and len(_filled(cells)) > 1 and not self._fit(cells)[1]:
                break
            if (len(cells) - cells.count("") < 2 or LEFT in cells or ":" in cells[0] or "# " in cells[0]) and (
                self._is_line(cells)
            ):
                self._take_line(cells, may_head=True)
                current = dict(self.beside)
                continue
            body.append((number, cells))
            said.append(current)
            after = at + 1
        else:
            after = len(self.rows)
        return self._built(heads, header - top, body, said, title), after

    def _built(
        self, heads: list[Cells], main: int, body: list[Row], said: list[dict[str, str]], title: str | None
    ) -> Table:
        rows = [_spread(cells) if LEFT in cells else cells for _, cells in body]
        overlong = []
        if self.grid.separated and rows:
            width, usual = max(map(len, heads)), Counter(map(len, rows)).most_common(1)[0][0]
            if usual == width + 1 and all(cells[0] == str(at) for at, cells in enumerate(rows[:3], 1)):
                # R writes the rows' numbers with no heading over them.
                heads, width = [["", *cells] for cells in heads], usual
            overlong = [
                at for at, cells in enumerate(rows) if len(cells) > width and (len(cells) > usual or any(cells[width:]))
            ]
            rows = [cells[:width] for cells in rows] if overlong else rows
        headings = _headings(heads, main, self.remarks)
        by_column = zip_longest(headings, zip_longest(*rows, fillvalue=""))
        columns = [
            Column(parts or (), cells or [""] * len(rows), get_column_letter(at))
            for at, (parts, cells) in enumerate(by_column, 1)
            if parts or any(cells or ())
        ]
        for label in dict.fromkeys(label for lines in {id(lines): lines for lines in said}.values() for label in lines):
            column = Column((label,), [lines.get(label, "") for lines in said])
            if label != HEADING_ROWS or column.values != [title]:
                columns.append(column)
        return Table(self.grid.title, [number for number, _ in body], columns, self.remarks, overlong)


def _headings(heads: list[Cells], main: int, remarks: list[str]) -> list[tuple[str, ...]]:
    """Each column's heading, as its parts from the top row down.

    A CSV file has lost its merging, so there a band reaches as far as the headings under it, up to the next.
    """
    width = max(map(len, heads))
    rows = [cells + [""] * (width - len(cells)) for cells in heads]
    for level, cells in enumerate(rows):
        under, merged = rows[level + 1] if level + 1 < len(rows) else [""] * width, LEFT in cells
        if level < main and cells[0] and under[0] not in ("", ABOVE):
            remarks.append(cells[0])
            cells[0] = ""
        for at in range(1, width):
            may_reach = not (merged or cells[at]) and under[at] and under[at - 1]
            if may_reach and says_no_total(cells[at - 1]):
                remarks.append(cells[at - 1])  # How far "mean" reaches is too much to guess.
            elif may_reach or cells[at] == LEFT:
                cells[at] = cells[at - 1]
    return [tuple(dict.fromkeys(_filled(parts))) for parts in zip(*rows, strict=True)]


def _spread(cells: Cells) -> Cells:
    """The row with its merged cells filled in.

    Text holds for all the cells that it is merged over. A number does not, so its other cells keep their mark.
    """
    cells = list(cells)
    for at in range(1, len(cells)):
        if cells[at] == LEFT and kind_of(cells[at - 1]) != Kind.NUMBER:
            cells[at] = cells[at - 1]
    return cells


def _filled(cells: Sequence[str]) -> Cells:
    return [cell for cell in cells if cell and cell != ABOVE and cell != LEFT]


def _labelled(cells: Cells) -> dict[str, str]:
    """What a line such as "Field: North", or "Field: | North | Date: | 3 June", says by label."""
    pairs, rest = {}, _filled(cells)[::-1]
    while rest:
        found = _LABEL.fullmatch(rest.pop())
        if not found:
            return {}
        if found[2] or (rest and not _LABEL.fullmatch(rest[-1])):
            pairs[found[1].strip()] = found[2] or rest.pop()
    return pairs


def _usual_kind(cells: Sequence[str]) -> Kind:
    """What a column mostly holds. Titles and headings are text, and can outnumber the rows of a short table."""
    kinds = Counter(filter(None, map(kind_of, cells)))
    usual = max((Kind.NUMBER, Kind.DATE), key=kinds.__getitem__)
    if not kinds:
        return Kind.NOTHING
    return usual if 3 * kinds[usual] >= kinds.total() else Kind.TEXT
