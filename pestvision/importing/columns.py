"""Each column's meaning: the user's, or a guess where a guess is safe. A column with neither is asked about."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from pestvision import knowledge
from pestvision.importing.account import Account, Meanings
from pestvision.importing.answers import THE_REST, Answers, listed
from pestvision.importing.headings import IGNORE, SUMS, Headings, Meaning, label_of, words
from pestvision.importing.tables import HEADING_ROWS, SHEET_NAME, Column, Kind, Table
from pestvision.intake.dates import is_date, read_month, readings
from pestvision.intake.names import name_key
from pestvision.scouting.units import CATCHING, find_unit

NOT_NEEDED = Meaning(IGNORE)

_JOINED = ("grower", "field", "station", "unit_number", "note", "units", IGNORE)
"""Roles that several columns may have."""
_LONGEST_OUT = 45
_FORM_COLUMNS = {"_uuid", "_index", "KEY", "instanceID", "meta-instanceID", "meta/instanceID"}
_OTHER_DAYS = re.compile(r"plant|sow|seed|harvest|emerg|start|begin|\bset|deploy|from|spray|treat|enter|identif", re.I)
_PLAIN_SHEET = re.compile(
    r"(sheet|tabelle|feuil|blad|hoja|foglio|planilha|table|page|data|raw|counts?|tallies|scouting|week|wk|w|export|"
    r"samples?|occurrence|repeat|\d+)"
)


class Columns:
    """Decides the columns of one table of counts. `Treatment` sheets have a subclass."""

    def __init__(self, table: Table, answers: Answers, headings: Headings, among_others: bool) -> None:
        self.table, self.answers, self.headings, self.among_others = table, answers, headings, among_others
        self.meanings: Meanings = {}
        self.doubts: dict[Column, str] = {}
        self.hints: dict[str, list[Column]] = defaultdict(list)
        by_key = {name_key(heading): meaning for heading, meaning in answers.meanings.items()}
        self.keys_used = set()
        for column in table.columns:
            names = (f"column {column.letter}", column.heading, *column.parts[::-1])
            if key := next((key for key in map(name_key, names) if key in by_key), None):
                self.meanings[column] = self.given(by_key[key], column)
                self.keys_used.add(key)
        self.said = set(self.meanings)
        self._guess_all()

    def having(self, *roles: str) -> list[Column]:
        return [
            column for column in self.table.columns if column in self.meanings and self.meanings[column].role in roles
        ]

    @property
    def measures(self) -> list[Column]:
        return [column for column in self.table.columns if self.meanings.get(column, NOT_NEEDED).is_measure]

    @property
    def has_dates(self) -> bool:
        return bool(
            self.having("date", "day", "day_of_year", "week") or any(meaning.date for meaning in self.meanings.values())
        )

    @property
    def undecided(self) -> list[Column]:
        return [column for column in self.table.columns if column not in self.meanings and column.values]

    def given(self, text: str, column: Column) -> Meaning:
        return self.headings.given(text, column.parts)

    def label(self, heading: str) -> str | None:
        return label_of(heading)

    def _guess_all(self) -> None:
        taken = {self.meanings[column].role for column in self.said} - {"station", "unit_number", "note", "units"}
        for column in self.table.columns:
            if column not in self.said and not column.is_beside:
                self._take(column, self._by_heading(column), taken)
        self._by_hints()
        self.by_values()
        for column in self.table.columns:
            if column not in self.said and column.is_beside:
                self._take(column, self._beside(column), {meaning.role for meaning in self.meanings.values()})
        # Where each row names its taxon, a column "Scale" holds no scale insects.
        for column in (column for column in self.measures if column not in self.said and self.having("taxon")):
            if self.meanings[column].taxon:
                del self.meanings[column]
        self._drop_rivals()
        if rest := self.answers.meanings.get(THE_REST):
            for column in self.asked():
                meaning = self.given(rest, column)
                is_counts = column.kind == Kind.NUMBER and not column.is_beside
                if column not in self.meanings and self._is_of_the_rest(column):
                    self.meanings[column] = meaning if is_counts or not meaning.is_measure else NOT_NEEDED
                    self.said.add(column)

    def _is_of_the_rest(self, column: Column) -> bool:
        """Whether `*` speaks for it. A sheet's name or a title that may name a field must be mapped by itself."""
        return column not in self.doubts or not column.is_beside

    def _take(self, column: Column, meaning: Meaning | None, taken: set[str]) -> None:
        if meaning and meaning.role in taken and not (meaning.is_measure and meaning != Meaning(meaning.role)):
            meaning = None if meaning.is_measure else NOT_NEEDED
        if meaning:
            self.meanings[column] = meaning

    def _by_heading(self, column: Column) -> Meaning | None:
        role = self.label(column.heading)
        if not role and not any(self.headings.describe(part)[0].taxon or is_date(part) for part in column.parts):
            role = next(filter(None, map(self.label, column.parts[::-1])), None)
        is_exported = column.heading == "days" and any(other.heading == "new_catch" for other in self.table.columns)
        if (role and not column.values) or is_exported or _numbers_the_rows(column):
            return NOT_NEEDED
        if role in ("place", "farm", "late_date", "id", "start"):
            self.hints[role].append(column)
            return None
        return self._fitting(role, column) if role else self.by_words(column)

    def _fitting(self, role: str, column: Column) -> Meaning | None:
        """The meaning that a usual heading has here, if any.

        A usual heading is believed only where the cells under it fit.
        """
        labels = {self.label(other.heading) for other in self.table.columns}
        is_text, sample = column.kind == Kind.TEXT, column.values[:50]
        if role in ("day", "day_of_year") and (column.kind == Kind.DATE or all(len(text) >= 5 for text in sample)):
            role = "date"
        elif role == "stage" and 2 * sum(bool(knowledge.find_life_stage(text)) for text in sample) > len(sample):
            role = "life_stage"
        unfit = {
            "date": column.kind == Kind.NUMBER and any(len(text) < 5 for text in sample),
            "day": "month" not in labels and "date" not in labels,
            "taxon": not is_text,
            "unit": not any(map(find_unit, sample)) and bool(self.answers.unit or not is_text),
            "units": is_text,
            "station": words(column.heading) == ["row"]
            and not any("bay" in words(c.heading) for c in self.table.columns),
        }
        return None if unfit.get(role) else NOT_NEEDED if role == "bookkeeping" else Meaning(role)

    def by_words(self, column: Column) -> Meaning | None:
        if re.fullmatch(r"(?i)(station|stop|plot|point|quadrat) ?\d+", column.heading):
            return Meaning("count", station=column.heading)
        meaning, understood = self.headings.describe(*column.parts)
        if not understood or meaning == Meaning("count", part="other"):
            return None
        if meaning.role == "unit_number":
            # "Fruit: 25" in every row is how many, not which. And one "sweep" is often a set of them.
            alike = len(column.values) == 1 and column.values[0].isdecimal() and int(column.values[0]) > 1
            if alike and meaning.unit not in CATCHING and len(words(column.heading)) == 1:
                return None
            return Meaning("station") if meaning.unit in ("sweep", "tap") else meaning
        if meaning.role == "units" and column.kind != Kind.NUMBER:
            return None if column.values else NOT_NEEDED
        if meaning.role == "severity" and "%" not in column.heading + "".join(column.values[:50]):
            is_score = meaning.scale or all(len(text) == 1 for text in column.values)
            return replace(meaning, role="unclear") if is_score and column.heading != "severity" else meaning
        if meaning.role == "unclear" and any(text.endswith("%") for text in column.values[:50]):
            is_share = {"incidence", "prevalence"} & set(words(column.heading))
            return replace(meaning, role="percent") if is_share else meaning
        return meaning

    def _by_hints(self) -> None:
        is_form = any(column.heading in _FORM_COLUMNS for column in self.table.columns)
        for column in self.hints["late_date"]:
            self.meanings[column] = NOT_NEEDED if self.has_dates or column.kind != Kind.DATE else Meaning("date")
        for column in self.hints["start"]:
            is_set = column.kind == Kind.DATE and not is_form and not self.having("card_set_on")
            self.meanings[column] = Meaning("card_set_on") if is_set else NOT_NEEDED
        self._places()
        for column in self.hints["id"]:
            where = self.having("latitude", "longitude", "position")
            names_places = where and _determine([column], where) and _determine(where, [column])
            is_station = names_places and not self.having("station", "unit_number") and not self.answers.count
            if is_station or column.kind != Kind.TEXT or len(column.values) == len(column.cells):
                self.meanings[column] = Meaning("station") if is_station else NOT_NEEDED

    def _places(self) -> None:
        """Gives a meaning to the columns that name a place or a farm.

        A site or a village may be the field, hold several, or lie within one.
        """
        places, farms = self.hints["place"], self.hints["farm"]
        if self.answers.field and not self.having("field"):
            self.meanings |= {column: Meaning("station") if column.values[1:] else NOT_NEEDED for column in places}
            return
        if not self.having("field"):
            finest = [column for column in places or farms if column.cells[0] and _determine([column], places)]
            self.meanings |= {column: Meaning("field") for column in finest[:1]}
        for column in (column for column in farms if column not in self.meanings and self.having("field")):
            # As with boundaries, a grower who has a North on two farms is kept as one grower for each.
            is_needed = not self.having("grower") or not _determine(self.having("field", "grower"), [column])
            self.meanings[column] = Meaning("grower") if is_needed else NOT_NEEDED
        for column in (column for column in places + farms if column not in self.meanings):
            if self.having("field") and _determine(self.having("field", "grower"), [column]):
                self.meanings[column] = NOT_NEEDED
            else:
                self.doubts[column] = "may name fields, growers or stations"

    def by_values(self) -> None:
        """Dates, taxa, life stages and units tell what they are under any heading."""
        self.date_by_values()
        texts = [column for column in self.undecided if column.kind == Kind.TEXT and not column.is_beside]
        for column in texts:
            if all(map(knowledge.find_life_stage, column.values)) and not self.having("life_stage"):
                is_taxon = all(map(self.headings.name, column.values))
                self.meanings |= {} if is_taxon else {column: Meaning("life_stage")}
            elif all(map(find_unit, column.values)) and not self.having("unit") and not self.answers.unit:
                self.meanings |= {} if any(m.unit for m in self.meanings.values()) else {column: Meaning("unit")}
        if not self.having("taxon") and not any(self.meanings[column].taxon for column in self.measures):
            named = [column for column in texts if column not in self.meanings and self._share_of_taxa(column) >= 0.5]
            if len(named) == 1 and not self.answers.taxon:
                self.meanings[named[0]] = Meaning("taxon")
            else:
                self.doubts |= dict.fromkeys(named, "may name what was counted")

    def date_by_values(self) -> None:
        dated = [column for column in self.undecided if column.kind == Kind.DATE and not column.is_beside]
        if (
            len(dated) == 1
            and not self.has_dates
            and not self.answers.date
            and not _OTHER_DAYS.search(dated[0].heading)
        ):
            self.meanings[dated[0]] = Meaning("date")
        of_traps = any(set(CATCHING) & set(words(column.heading)) for column in self.table.columns)
        if len(dated) == 2 and of_traps and not self.has_dates:
            for set_on, read_on in (dated, dated[::-1]):
                if all(
                    0 < _days_between(*days) <= _LONGEST_OUT
                    for days in set(zip(set_on.cells, read_on.cells, strict=True))
                ):
                    self.meanings |= {set_on: Meaning("card_set_on"), read_on: Meaning("date")}

    def _share_of_taxa(self, column: Column) -> float:
        sample = column.values[:30]
        return sum(len(text) < 80 and bool(self.headings.name(text)) for text in sample) / len(sample)

    def _beside(self, column: Column) -> Meaning | None:
        values = column.values
        if column.heading not in (SHEET_NAME, HEADING_ROWS):
            role = self.label(column.heading)
            if role in ("place", "farm"):
                role = "grower" if role == "farm" and self.having("field") else "field"
                later = any(self.label(other.heading) == "field" for other in self.table.columns)
                return NOT_NEEDED if self.answers.field or (later and role == "field") else Meaning(role)
            meaning = self._fitting(role, column) if role else self.by_words(column)
            is_label = meaning and not meaning.is_measure and meaning.role not in ("late_date", "id", "start")
            return meaning if is_label else NOT_NEEDED
        if not values or (column.heading == SHEET_NAME and not self.among_others):
            return NOT_NEEDED
        if all(map(is_date, values)):
            return NOT_NEEDED if self.has_dates else Meaning("date")
        if all(re.fullmatch(r"(19|20)\d\d", text) for text in values):
            return Meaning("year")
        if all(map(self.headings.name, values)):
            return Meaning("taxon")
        if all(map(knowledge.find_life_stage, values)):
            return Meaning("life_stage")
        if all(self.headings.describe(text)[0].which for text in values):
            return Meaning("unit_number", unit=self.headings.describe(values[0])[0].unit)
        return self._names_fields(column)

    def _names_fields(self, column: Column) -> Meaning | None:
        if column.heading == SHEET_NAME:
            said = {name_key(text) for other in self.having("field", "grower", "scout") for text in other.values}
            is_plain = all(_PLAIN_SHEET.fullmatch(word) or read_month(word) for word in words(column.values[0]))
            if is_plain or name_key(column.values[0]) in said or any(c.inherited for c in self.table.columns):
                return NOT_NEEDED
            is_field = not (self.having("field") or self.answers.field)
        elif self.having("field") and not column.cells[0]:
            return NOT_NEEDED
        else:
            # Each field's rows begin alike. After a remark they would just go on.
            starts = [at for at, text in enumerate(column.cells) if at == 0 or text != column.cells[at - 1]]
            labels = self.having("station", "unit_number") or self.having("date", "taxon")
            begin_alike = any(len({label.cells[at] for at in starts}) == 1 for label in labels)
            is_field = bool(column.cells[0]) and not self.having("field") and begin_alike and len(starts) > 1
        if not is_field:
            self.doubts[column] = "may name fields, growers or stations"
        return Meaning("field") if is_field else None

    def _drop_rivals(self) -> None:
        """Leaves at most one guessed column for each meaning. Of several guesses for one thing, none is safe."""
        rivals: dict[Meaning, list[Column]] = defaultdict(list)
        for column in (column for column in self.table.columns if column in self.meanings and column not in self.said):
            rivals[self.meanings[column]].append(column)
        for meaning, columns in rivals.items():
            if len(columns) == 1 or meaning.role in ("grower", "station", "unit_number", "note", IGNORE):
                continue
            if meaning.role == "taxon":
                kept = max(columns, key=lambda column: (self._share_of_taxa(column), len(column.values)))
            elif meaning.role == "field" and all(_determine([column], columns) for column in columns):
                kept = min(columns, key=lambda column: column.kind)
            elif meaning.role == "field" or self._are_kinds(meaning, columns):
                continue
            else:
                kept = None
            for column in (column for column in columns if column is not kept):
                self.meanings[column] = NOT_NEEDED
                if kept is None:
                    del self.meanings[column]
                    added = "; columns that are given one taxon are added up" * meaning.is_measure
                    self.doubts[column] = f"say the same as each other{added}"

    def _are_kinds(self, meaning: Meaning, columns: list[Column]) -> bool:
        """Whether the headings name different species that count as one taxon."""
        if meaning.role != "count" or not meaning.taxon or len({column.heading for column in columns}) < len(columns):
            return False
        taxon = knowledge.taxon(meaning.taxon)
        whole = {"".join(words(name)).rstrip("s") for name in (taxon.id, taxon.name, taxon.group)}
        return not any("".join(words(column.heading)).rstrip("s") in whole for column in columns)

    def asked(self) -> list[Column]:
        """The columns that could change a result. Once the user has mapped a list of finds, the others cannot."""
        looked = bool(self.said)
        settled = looked and (self.answers.count or (self.having("taxon") and self.measures))
        has_set_date = self.having("card_set_on", "days_out") or self.answers.days_out is not None

        def matters(column: Column) -> bool:
            if column in self.doubts:
                return True
            if column.kind == Kind.NUMBER:
                return not settled or bool(self.headings.describe(*column.parts)[0].taxon)
            if column.kind == Kind.DATE:
                return not looked and not has_set_date
            is_grouping = 2 <= len(column.values) <= (len(column.cells) - column.cells.count("")) / 2
            # What only describes a station cannot change whose count a number is.
            places = self.having("field", "station", "unit_number")
            return not looked and is_grouping and not (self.having("field") and _determine(places, [column]))

        return [column for column in self.undecided if matters(column)]

    def report(self, account: Account) -> None:
        """Adds the meanings to the account, with a question for what is open and a line for what is left out."""
        account.meanings |= self.meanings
        asked = self.asked()
        for why in dict.fromkeys(self.doubts.get(column, "are not understood") for column in asked):
            columns = [column for column in asked if self.doubts.get(column, "are not understood") == why]
            headings = [column.heading for column in columns]
            ignored = THE_REST if all(map(self._is_of_the_rest, columns)) else "HEADING"
            option = f"Say --map 'HEADING=MEANING' for each, or --map '{ignored}=ignore' to leave out the rest."
            option += " --skip-sheet NAME leaves out a sheet." * self.among_others
            account.ask("meanings", f"These columns {why}: {listed(headings)}.", option, headings)
        for column in self.undecided:
            account.leave_column("since the heading is not understood", column)
        for column in self.having(IGNORE):
            account.leave_column("as you said" if column in self.said else "since the record has no use for it", column)
        for role in {meaning.role for meaning in self.meanings.values() if not meaning.is_measure} - set(_JOINED):
            if len(headings := [column.heading for column in self.having(role)]) > 1:
                text = f"Only one column can give the {role.replace('_', ' ')}: {listed(headings)}."
                account.ask("meanings", text, "Say --map 'HEADING=ignore' for the others.", headings)


def is_summary_sheet(title: str) -> bool:
    return any(re.fullmatch(f"{SUMS}|summary|overview|pivot|means?|averages?", word) for word in words(title))


def _days_between(first: str, last: str) -> int:
    """0 where the order of either date is open."""
    start, end = readings(first).get(None), readings(last).get(None)
    return (end - start).days if start and end else 0


def _numbers_the_rows(column: Column) -> bool:
    is_unnamed = column.letter == "A" and words(" ".join(column.parts)) in ([], ["x"], ["1"], ["unnamed", "0"], ["#"])
    return is_unnamed and len(column.values) == len(column.cells) and all(map(str.isdecimal, column.values))


def _determine(known: Iterable[Column], others: Iterable[Column]) -> bool:
    """Whether rows that agree in the known columns agree in the others too."""
    cells = [column.cells for column in known]
    together = zip(*cells, *(column.cells for column in others), strict=True)
    return len(set(zip(*cells, strict=True))) == len(set(together))
