"""The numbers of one table, as a tally for each row and counted thing."""

from dataclasses import dataclass, replace
from datetime import date, timedelta

from pestvision import knowledge
from pestvision.importing.account import Account
from pestvision.importing.answers import listed
from pestvision.importing.columns import Columns
from pestvision.importing.context import Context
from pestvision.importing.headings import ADDING, IGNORE, Meaning, says_no_total, says_per_unit
from pestvision.importing.labels import Labels
from pestvision.importing.numbers import EMPTY, Number, Numbers, severity, total
from pestvision.importing.tables import Column, Kind
from pestvision.intake import limits
from pestvision.intake.names import name_key
from pestvision.intake.spellings import read_whole
from pestvision.records import InputError
from pestvision.scouting.tally import Tally
from pestvision.scouting.units import CATCHING, plural, read_unit

NOTHING = "nothing"
"""The taxon of a row that says that nothing was found there."""
BLANKS_OPTION = "Say --blanks zero or --blanks skip."

_COUNTING = ("count", "total", "mean")
_NOTHING_FOUND = {"", "none", "nothing", "nothing found", "no insects", "no pests", "no catch", "empty", "0"}


@dataclass(slots=True, eq=False)
class Entry:
    """A tally with where it stood. `name` is the sheet's own word for what was counted, and `which` for the unit."""

    tally: Tally
    source: "Series"
    at: int
    name: str
    which: str
    says_total: bool

    def leave(self, why: str) -> None:
        counts = self.source.counts
        counts.account.leave_cells(why, counts.table, self.at, list(self.source.columns))


@dataclass(eq=False)
class Series:
    """The columns that speak of the same animals: their count, how many units had any, and so on.

    `one_unit` is set where the sheet gives no number of units, and each row is taken as one.
    """

    counts: "Counts"
    meaning: Meaning
    columns: dict[Column, Meaning]
    one_unit: bool = False


class Counts:
    """Reads one table. `unknown` holds the days and taxa for which a row exists but gives no number."""

    def __init__(self, columns: Columns, account: Account) -> None:
        self.columns, self.table, self.answers, self.account = columns, columns.table, columns.answers, account
        self.unknown: set[tuple[date | None, str | None]] = set()
        self.is_list = bool(columns.having("taxon"))
        self._leave_out_totals()
        self.measures = columns.measures
        if self.answers.count and self.measures:
            raise InputError(f"--count is for a sheet without counts, but '{self.measures[0].heading}' holds some.")
        self.payload = self.measures or [column for column in self.table.columns if column.letter]
        self.labels = Labels(columns, self.payload, account)

    def _leave_out_totals(self) -> None:
        """Beside columns of several taxa, "Total" is of them all."""
        meanings = self.columns.meanings
        if len({meanings[column].taxon for column in self.columns.measures} - {None}) > 1 or any(
            meaning.date or meaning.station or meaning.field or meaning.which for meaning in meanings.values()
        ):
            for column in self.columns.measures:
                bare = Meaning(meanings[column].role, says_total=meanings[column].says_total)
                if (
                    meanings[column] == bare
                    and (bare.says_total or bare.role == "mean")
                    and column not in self.columns.said
                ):
                    meanings[column] = self.account.meanings[column] = Meaning(IGNORE)
                    self.account.leave_column("since the column only sums up others", column)

    def entries(self) -> list[Entry]:
        labels, series = self.labels, self._series()
        if self.labels.size * len(series) > limits.MAX_TALLIES:
            raise InputError(f"It has room for more than {limits.MAX_TALLIES:,} counts. Split it.")
        self.days = labels.calendar([one.meaning.date for one in series if one.meaning.date])
        self.numbers = Numbers(labels, [*self.measures, *self.columns.having("units")])
        self.fields = [""] * labels.size if series and all(one.meaning.field for one in series) else labels.fields()
        self.names = self._names(series)
        sizes = [self._sizes(one) for one in series]
        self._ask_about_means(series)
        if labels.is_open:
            return []
        self.context = Context(labels, self.numbers)
        self.empty: dict[str, None] = {}
        entries = [entry for one, size in zip(series, sizes, strict=True) for entry in self._read(one, *size)]
        if self.empty and not self.answers.blanks:
            text = f"Some counts are empty, in {listed(self.empty)}. Was nothing found there, or was it not looked for?"
            self.account.ask("blanks", text, BLANKS_OPTION)
        labels.report(self.payload)
        return sorted((entry for entry in entries if entry.at not in labels.bad), key=lambda entry: entry.at)

    def _series(self) -> list[Series]:
        meanings = {column: self.columns.meanings[column] for column in self.measures}
        if not meanings:
            if not self.answers.count:
                option = "Say --map 'HEADING=count' or 'HEADING=TAXON', or --count 1 if each row is one animal."
                self.labels.ask("count", "The count is missing: no column is known to hold one.", option)
            return [Series(self, Meaning("total"), {})]
        taxa = {meaning.taxon for meaning in meanings.values()} - {None}
        if not self.is_list and len(taxa) == 1 and not self.answers.taxon:
            # "% infested" and "Total" can only be of the one taxon. A second column of counts may be of anything.
            vague = [c for c, m in meanings.items() if not m.taxon and (m.role not in _COUNTING or m.says_total)]
            meanings |= {column: replace(meanings[column], taxon=next(iter(taxa))) for column in vague}
        if self.answers.numbers == "means":
            meanings = {c: replace(m, role="mean") if m.role == "count" else m for c, m in meanings.items()}
        if unclear := [column.heading for column, meaning in meanings.items() if meaning.role == "unclear"]:
            self.labels.ask(
                "meanings",
                f"These columns hold a score, a rate or a per cent, not a total: {listed(unclear)}.",
                "Say --map 'HEADING=MEANING' with ignore, severity, percent (of units infested), mean or total.",
                unclear,
            )
        series = [Series(self, m, {column: m}) for column, m in meanings.items() if m.role in _COUNTING]
        for column, meaning in meanings.items():
            if meaning.role not in _COUNTING:
                same = [one for one in series if _subject(one.meaning) == _subject(meaning)]
                if len(same) == 1 and meaning.role not in {other.role for other in same[0].columns.values()}:
                    same[0].columns[column] = meaning
                else:
                    series.append(Series(self, meaning, {column: meaning}))
        return series

    def _names(self, series: list[Series]) -> list[Meaning | None]:
        """The taxon that each row names, for the columns that name none."""
        headings, group = self.columns.headings, None
        if self.answers.taxon and not (group := headings.name(self.answers.taxon)):
            raise InputError(
                f"'{self.answers.taxon}' is not a known taxon. Give its id, or a common or scientific name. {ADDING}"
            )
        nameless = [column.heading for one in series if not one.meaning.taxon for column in one.columns]
        if not (column := self.labels.column("taxon")):
            if not group and any(one.meaning.taxon for one in series) and nameless:
                text = f"These columns do not say which taxon they are of: {listed(nameless)}."
                self.labels.ask("meanings", text, "Say --map 'HEADING=aphids' or 'HEADING=aphids infested'.", nameless)
            elif not group and (nameless or self.answers.count):
                option = (
                    "Say --taxon NAME, --map 'HEADING=taxon' for a column of names, or 'HEADING=aphids' for counts."
                )
                self.labels.ask("taxon", "The taxon is missing: nothing says what was counted.", option)
            elif group and not (nameless or self.answers.count):
                self.account.remarks.append(f"The columns name their taxa, so '{self.answers.taxon}' was not used.")
            return [group] * self.labels.size
        given, unknown = {name_key(name): text for name, text in self.answers.meanings.items()}, []

        def read(text: str) -> Meaning:
            if said := given.get(name_key(text)):
                self.columns.keys_used.add(name_key(text))
                return Meaning(IGNORE) if said.casefold() == IGNORE else headings.given(said, ())
            if text.casefold() in _NOTHING_FOUND:
                return Meaning("count", NOTHING)
            if found := headings.name(text):
                return found
            if (described := headings.describe(text)[0]).taxon and described.role != "count":
                raise InputError(f"'{text}' does not name a total. Give means and per cents a column of their own.")
            unknown.append(text)
            if not group:
                raise InputError(f"'{text}' is not a known taxon, or fits several.")
            return replace(group, says_total=described.says_total)

        names = self.labels.parsed(self.labels.texts(column), read, column)
        for at in (at for at, text in enumerate(column.cells if group else ()) if not text):
            # With no name and no find, a row only says that its station was looked at.
            is_find = self.answers.count or any(other.cells[at].strip("0.,") for other in self.measures)
            names[at] = group if is_find else names[at]
        order = {text: at for at, text in enumerate(column.values)}
        skipped = self.labels.summaries | self.labels.idle
        needed = {text for at, text in enumerate(column.cells) if at not in skipped} if unknown else set()
        unknown = sorted(needed.intersection(unknown), key=order.__getitem__)
        if unknown and group:
            self.account.remarks.append(f"Counted as {knowledge.taxon(group.taxon or '').name}: {listed(unknown)}.")
        elif unknown and not self.answers.skip_bad_rows:
            self.labels.ask(
                "names",
                f"These names in '{column.heading}' are not known, or fit several taxa: {listed(unknown)}.",
                "Say --map 'NAME=TAXON' or 'NAME=ignore' for each, --taxon GROUP for all, or --skip-bad-rows. "
                + ADDING,
                unknown,
            )
        return names

    def _sizes(self, series: Series) -> tuple[list[str | None], list[int | None]]:
        """Each row's unit, and how many of them."""
        labels, meaning, meanings = self.labels, series.meaning, self.columns.meanings
        own = next(filter(None, (other.unit for other in series.columns.values())), None)
        sizes = [column for column in self.columns.having("units") if not own or meanings[column].unit in (own, None)]
        if len(sizes) > 1:
            headings = [column.heading for column in sizes]
            text = f"Several columns say how many units were looked at: {listed(headings)}."
            labels.ask("meanings", text, "Say --map 'HEADING=ignore' for those that the counts are not of.", headings)
        size = None if meaning.which else next(iter(sizes), None)
        numbered = [meanings[column].unit for column in self.columns.having("unit_number", "station")]
        each = next(filter(None, numbered[::-1]), None)
        unit = own or (size and meanings[size].unit) or (not labels.column("unit") and self.answers.unit) or each
        timed = self.columns.having("card_set_on", "days_out") or self.answers.days_out is not None
        unit = unit or self.answers.unit or ("trap" if timed and not size else None)
        unit_column = None if own else labels.column("unit")
        if not unit and not unit_column:
            option = "Say --unit trap, card, plant, leaf or sweep, and with --units N how many, if more than one."
            labels.ask("unit", "The unit is missing: nothing says what was looked at.", option)
            return [], []
        named = labels.of("unit", unit) if unit_column else [unit or ""] * labels.size
        units = labels.parsed(named, lambda text: read_unit(name_key(text)), unit_column)
        is_mean = meaning.role == "mean" and (meaning.per or 1) == 1
        is_one = (
            meaning.which or (unit == each and each) or (unit == self.answers.unit and not (unit_column or is_mean))
        )
        default = 1 if meaning.which else self.answers.units or (meaning.per if meaning.per != 1 else None)
        series.one_unit = not size and default in (None, 1)
        if not (size or default or is_one) and (lacking := set(filter(None, units)) - set(CATCHING)):
            text = f"The number of {plural(min(lacking))} is missing: no column says how many were looked at."
            labels.ask("units", text, "Say --units N, or --map 'HEADING=units'.")
        elif series.one_unit and self.answers.unit and unit not in (each, *CATCHING) and not default:
            self.account.remarks.append(f"Each row was taken as one {unit}. If it is of more, say how many (--units).")

        def read(said: tuple[str, str | None]) -> int:
            text, unit = said
            if size and text and not self.numbers.is_missing(text):
                try:
                    return read_whole(text, self.numbers.decimal)
                except InputError as error:
                    raise InputError(f"'{size.heading}' is read as the number of units, but {error}") from error
            if default or unit in CATCHING or not size:
                return default or 1
            raise InputError(f"It does not say how many {plural(unit or 'unit')} were looked at.")

        texts = labels.texts(size) if size else [""] * labels.size
        return units, labels.parsed(list(zip(texts, units, strict=True)), read, size)

    def _ask_about_means(self, series: list[Series]) -> None:
        """Asks whether plain counts are totals or means, where that is in doubt.

        A title, a remark or a word in a cell may say what the headings do not.
        """
        plain = [column.heading for one in series for column, meaning in one.columns.items() if meaning.role == "count"]
        if not plain or self.answers.numbers:
            return
        aside = [*self.columns.undecided, *self.columns.having("unit")]
        texts = [self.table.sheet, *self.table.remarks[:200]]
        texts += [
            text for column in aside if column.kind == Kind.TEXT and len(column.values) <= 20 for text in column.values
        ]
        # "About 2 per plant" in a note is a finding of its own. Without a number, it speaks of the row's count.
        notes = (text for column in self.columns.having("note") for text in column.values[:200])
        texts += [text for text in notes if says_per_unit(text) and not any(map(str.isdigit, text))]
        if said := next((text for text in texts if says_no_total(text)), None):
            self.labels.ask(
                "numbers",
                f"The sheet says '{said[:80]}'. Are the numbers in {listed(plain)} totals, or means for one unit?",
                "Say --numbers totals or --numbers means, or --map 'HEADING=MEANING' with percent or severity.",
            )

    def _read(self, series: Series, units: list[str | None], sizes: list[int | None]) -> list[Entry]:
        labels, meaning = self.labels, series.meaning
        if meaning.date and not any(column.values for column in series.columns):
            return []  # A week that is yet to come.
        first = next(iter(series.columns), None)
        days = self.days(first if meaning.date else None)
        cells = [self.numbers.of(column, of_column) for column, of_column in series.columns.items()]
        rows = zip(*cells, strict=True) if cells else [()] * labels.size
        heading = first.heading if first else ""
        entries = []
        for at, numbers in enumerate(rows):
            named = meaning if meaning.taxon else self.names[at]
            if at in labels.summaries:
                continue
            if at in labels.bad or named is None or (labels.bad_cells and (at, first) in labels.bad_cells):
                self.unknown |= set() if at in labels.idle else {(days[at], named.taxon if named else None)}
            elif named.role == IGNORE:
                self.account.leave_cells("as you said", self.table, at, list(series.columns))
            elif self._has_numbers(series, at, numbers, named):
                try:
                    tally = self._tally(series, at, numbers, named, days[at], units[at], sizes[at])
                except InputError as error:
                    labels.fail(at, error, first)
                    self.unknown.add((days[at], named.taxon))
                    continue
                name = heading if meaning.taxon else f"{self.context.written[at]} {heading}"
                is_all = bool(self.context.life_stages[at]) and not tally.life_stage
                says_total = (meaning.says_total and not self.is_list) or named.says_total or is_all
                entries.append(Entry(tally, series, at, name, meaning.which or self.context.which[at], says_total))
            else:
                self.unknown.add((days[at], named.taxon))
        return entries

    def _has_numbers(self, series: Series, at: int, numbers: tuple[Number | None, ...], named: Meaning) -> bool:
        if not numbers or any(number and number is not EMPTY for number in numbers):
            return True
        if None in numbers:
            coded = [column for column in series.columns if column.cells[at].lstrip("-").replace(".", "").isdecimal()]
            if coded:
                self.account.leave_cells("since it is a code for 'not looked at'", self.table, at, coded)
            return False
        if named.taxon == NOTHING:
            return bool(self.context.written[at])
        if at in self.labels.idle and self.labels.column("station") and not self.context.stations[at]:
            return False
        if self.context.present[at] is False:
            return True
        self.empty |= {column.heading: None for column in series.columns if column.values}
        return self.answers.blanks == "zero"

    def _tally(
        self,
        series: Series,
        at: int,
        numbers: tuple,
        named: Meaning,
        day: date | None,
        unit: str | None,
        size: int | None,
    ) -> Tally:
        row, meaning, found = self.context, series.meaning, dict[str, float]()
        assert day and unit and size is not None and named.taxon
        is_zero = all(number is EMPTY for number in numbers)
        for number, of_column in zip(numbers, series.columns.values(), strict=True):
            if number and (is_zero or number is not EMPTY):
                role = (
                    "count"
                    if of_column.role in _COUNTING
                    else "infested"
                    if of_column.role == "percent"
                    else of_column.role
                )
                value = severity(number, of_column) if role == "severity" else total(number, of_column, size)
                if found.setdefault(role, value) != value:
                    raise InputError(f"It gives both {found[role]} and {value} of {size} as infested.")
        if not numbers:
            found["count"] = 0 if row.present[at] is False or named.taxon == NOTHING else self.answers.count or 0
        if named.taxon == NOTHING and any(found.values()):
            raise InputError("The taxon is missing.")
        set_on = day - timedelta(row.days_out[at] or 0) if row.set_on[at] is None else row.set_on[at]
        station = meaning.station or (meaning.which if unit in CATCHING else None)
        return Tally(
            day,
            meaning.field or self.fields[at],
            ", ".join(filter(None, (row.stations[at], station))) if station else row.stations[at],
            named.taxon,
            found.pop("count", None),  # type: ignore[arg-type]
            unit,
            size,
            targeted=bool(row.targeted[at]),
            card_set_on=None if set_on == day else set_on,
            scout=row.scouts[at],
            grower=row.growers[at],
            crop=row.crops[at],
            stage=row.stages[at],
            life_stage=meaning.life_stage or named.life_stage or row.stage_of[row.life_stages[at]],
            note=row.notes[at],
            latitude=row.latitudes[at],
            longitude=row.longitudes[at],
            **found,  # type: ignore[arg-type]
        )


def _subject(meaning: Meaning) -> tuple:
    return meaning.taxon, meaning.life_stage, meaning.date, meaning.field, meaning.station, meaning.which
