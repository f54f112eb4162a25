"""Sprays and releases from a sheet, by the same tables, dates and questions as counts."""

import re
from collections.abc import Iterator, Sequence

from pestvision import knowledge
from pestvision.importing.account import Account
from pestvision.importing.answers import Answers, listed
from pestvision.importing.columns import Columns
from pestvision.importing.headings import HINTS, IGNORE, LABELS, Meaning, by_heading, label_of
from pestvision.importing.labels import Labels
from pestvision.importing.reading import ParsedSheet, decided, finished, tables_of
from pestvision.importing.tables import Column
from pestvision.intake.cells import Grid
from pestvision.intake.names import name_key
from pestvision.records import InputError
from pestvision.scouting.visit import KINDS, Treatment

ROLES = {
    **{role: LABELS[role] for role in ("year", "month", "day", "grower", "field", "note")},
    "date": f"{LABELS['date']}, application date, date applied, spray date, release date, applied on",
    "kind": "kind, type, action, treatment type",
    "product": "product, pesticide, material, trade name, chemical, treatment",
    "taxon": "taxon, species, enemy, agent, beneficial, released",
    "target": "target, pest, target pest, against",
    "rate": "rate, dose, dosage, application rate",
    "rate_unit": "rate unit, unit, units",
}
"""The columns of a sheet of treatments, each with its usual headings."""

_UNUSED = {"bookkeeping": f"{HINTS['bookkeeping']}, before, after, change, crop"}
_BY_HEADING = by_heading(HINTS | _UNUSED | ROLES)
_KINDS = {"spray": r"spray\w*|appli\w+|\w+icide", "release": r"release\w*|introduc\w+|biocontrol"}


class TreatmentColumns(Columns):
    def given(self, text: str, column: Column) -> Meaning:
        if (role := "_".join(text.casefold().split())) not in (*ROLES, IGNORE):
            raise InputError(f"'{text}' is not a meaning. Use one of: {', '.join(ROLES)}, ignore.")
        return Meaning(role)

    def label(self, heading: str) -> str | None:
        # In an export, `pest` is whatever `before` and `after` are the means of.
        is_exported = heading == "pest" and any(column.heading == "before" for column in self.table.columns)
        return "bookkeeping" if is_exported else label_of(heading, _BY_HEADING)

    def by_words(self, column: Column) -> Meaning | None:
        return None

    def by_values(self) -> None:
        self.date_by_values()

    def asked(self) -> list[Column]:
        """The columns to ask about: only those in doubt.

        No figure is made of the other columns, so they are only named.
        """
        return [column for column in self.undecided if column in self.doubts]


def read_treatments(grids: Sequence[Grid], answers: Answers) -> ParsedSheet[Treatment]:
    account = Account()
    found = decided(tables_of(grids, answers, account), TreatmentColumns, answers, account)
    return finished(found, [one for columns in found for one in _treatments(columns, account)], answers, account)


def _treatments(columns: Columns, account: Account) -> Iterator[Treatment]:
    answers, payload = columns.answers, columns.having("product", "taxon", "target", "rate")
    labels = Labels(columns, payload, account)
    days, fields = labels.calendar(), labels.fields()
    if not columns.having("product", "taxon", "target"):
        labels.ask("meanings", "The product is missing: no column names it.", "Say --map 'HEADING=product'.")
    if not labels.column("kind") and not answers.kind:
        option = "Say --kind spray or --kind release, or --map 'HEADING=kind'."
        labels.ask("kind", "The kind is missing: no column tells sprays from releases.", option)
    taxa, targets = (_taxa(labels, role) for role in ("taxon", "target"))
    if labels.is_open:
        return
    kinds = labels.parsed(labels.of("kind", answers.kind), _kind, labels.column("kind"))
    rate = labels.column("rate")
    in_heading = re.search(r"[(\[](.+)[)\]]$", rate.heading) if rate else None
    rate_units = labels.of("rate_unit", in_heading[1] if in_heading else None)
    rates = [f"{text} {unit}" if text else "" for text, unit in zip(labels.of("rate"), rate_units, strict=True)]
    said = (
        labels.of("product"),
        taxa,
        rates,
        labels.of("note", between="; "),
        labels.of("grower", answers.grower, ", "),
    )
    for at, row in enumerate(zip(days(None), fields, kinds, *said, targets, strict=True)):
        if at not in labels.bad and at not in labels.idle and at not in labels.summaries:
            try:
                yield Treatment(*row)
            except InputError as error:
                labels.fail(at, error)
    labels.report(payload)


def _kind(text: str) -> str:
    for kind in KINDS:
        if re.fullmatch(_KINDS[kind], text, re.IGNORECASE):
            return kind
    raise InputError(f"'{text}' is neither a spray nor a release.")


def _taxa(labels: Labels, role: str) -> list[str | None]:
    given, unknown = {name_key(name): text for name, text in labels.answers.meanings.items()}, []

    def read(text: str) -> str | None:
        if name_key(text) in given:
            labels.columns.keys_used.add(name_key(text))
            text = given[name_key(text)]
        if text.casefold() == IGNORE:
            return None
        if found := knowledge.find_taxon(text[:200]):
            return found.id
        unknown.append(text)
        raise InputError(f"'{text}' is not a known taxon, or fits several.")

    taxa = labels.read(role, read)
    if unknown and not labels.answers.skip_bad_rows:
        option = "Say --map 'NAME=TAXON' for each, or 'NAME=ignore' to store those rows without it."
        labels.ask(
            "names",
            f"These names are not known, or fit several taxa: {listed(sorted(unknown))}.",
            option,
            sorted(unknown),
        )
    return taxa
