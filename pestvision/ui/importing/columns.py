"""The top of the sheet, with a meaning over each column."""

from functools import partial
from html import escape
from typing import Any

import streamlit as st

from pestvision import knowledge
from pestvision.importing.account import Account
from pestvision.importing.answers import THE_REST
from pestvision.importing.headings import IGNORE, Meaning
from pestvision.importing.tables import Column
from pestvision.importing.treatments import ROLES
from pestvision.intake.cells import ABOVE, LEFT
from pestvision.ui.importing.draft import Draft
from pestvision.ui.importing.taxa import take_taxon, taxon_names

COLUMNS_SHOWN = 30
ROWS_SHOWN = 5

_NUMBERS = {
    "total": "Count",
    "mean": "Mean for one unit",
    "infested": "Units infested",
    "percent": "Per cent infested",
    "severity": "Severity",
    "parasitised": "Number parasitised",
}
_UNDER_HEADING = {
    "station count": "Count at this station",
    "field count": "Count in this field",
    "week count": "Count in this week",
}
_WORDS = {
    IGNORE: "Leave out",
    "date": "Date",
    "field": "Field",
    "station": "Station",
    "taxon": "Pest or enemy",
    **_NUMBERS,
    **_UNDER_HEADING,
    "units": "How many units",
    "unit": "Kind of unit",
    "unit_number": "Which unit",
    "life_stage": "Life stage",
    "grower": "Grower",
    "scout": "Scout",
    "crop": "Crop",
    "stage": "Crop stage",
    "note": "Note",
    "card_set_on": "Card put out on",
    "days_out": "Days out",
    "year": "Year",
    "month": "Month",
    "day": "Day of the month",
    "day_of_year": "Day of the year",
    "week": "Week of the year",
    "latitude": "Latitude",
    "longitude": "Longitude",
    "position": "Position",
    "targeted": "Hotspot",
    "present": "Present or absent",
}
_TREATMENT_WORDS = {IGNORE: "Leave out"} | {role: role.replace("_", " ").capitalize() for role in ROLES}


def show_columns(draft: Draft, account: Account) -> None:
    """The sheet's columns, each with a box for its meaning.

    Columns of one heading share a meaning, also across sheets, so they are shown once.
    """
    by_heading: dict[str, Column] = {}
    for column in (column for table in account.tables for column in table.columns):
        meaning = account.meanings.get(column)
        is_idle = not column.values or (column.is_beside and meaning and meaning.role == IGNORE)
        if not is_idle or column.heading in draft.answers.meanings or (column.is_beside and account.questions):
            by_heading.setdefault(column.heading, column)
    columns = list(by_heading.values())
    open_headings = {name for question in account.questions if question.about == "meanings" for name in question.names}
    if len(columns) > COLUMNS_SHOWN:
        starts = range(0, len(columns), COLUMNS_SHOWN)
        spans = {start: f"{start + 1} to {min(start + COLUMNS_SHOWN, len(columns))}" for start in starts}
        start = st.selectbox(
            f"Of {len(columns):,} columns", list(spans), 0, spans.__getitem__, draft.key("columns"), width=200
        )
        columns = columns[start : start + COLUMNS_SHOWN]
    has_names = any(meaning.role == "taxon" for meaning in account.meanings.values())
    rows = min(ROWS_SHOWN, max((len(column.cells) for column in columns), default=0))
    with st.container(horizontal=True, vertical_alignment="bottom", gap=None, key="sheet_columns"):
        for column in columns:
            with st.container(width=176, gap="xsmall"):
                _choose_meaning(draft, column, account.meanings.get(column), has_names)
                _show_cells(column, account.meanings.get(column), column.heading in open_headings, rows)
    if draft.sheet.kind == "tallies" and (len(open_headings) > 1 or THE_REST in draft.answers.meanings):
        rest = {IGNORE: "Leave them out", "week count": "Counts in the week that each names"}
        rest |= {key: f"Counts of: {name}" for key, name in taxon_names().items()}
        choose(draft, THE_REST, "All the columns without a meaning", rest, width=320)


def choose(draft: Draft, name: str, label: str, options: dict[str, str], **looks: Any) -> None:
    """One meaning for a heading, or for a name in the taxon column."""
    key, said = draft.key(f"meaning_{name}"), draft.answers.meanings.get(name)
    options = options | ({said: said} if said and said not in options else {})
    st.session_state[key] = said
    st.selectbox(
        label,
        options,
        None,
        options.__getitem__,
        key,
        placeholder="Choose or type",
        on_change=lambda: take_taxon(draft, st.session_state[key], options, partial(draft.mean, name)),
        accept_new_options=True,
        **looks,
    )


def _choose_meaning(draft: Draft, column: Column, meaning: Meaning | None, has_names: bool) -> None:
    meaning = meaning or Meaning("")
    words = _WORDS if draft.sheet.kind == "tallies" else _TREATMENT_WORDS
    role = "total" if meaning.role == "count" else meaning.role
    role = "field count" if meaning.field else "station count" if meaning.station else role
    role = "week count" if meaning.is_week else role
    boxes = [("Meaning", words, role if role in words else None, "Choose")]
    if role in _NUMBERS:
        boxes.append(("Taxon", taxon_names(), meaning.taxon, "Of the row's taxon" if has_names else "Of what?"))
        if meaning.taxon or meaning.life_stage:
            stages = {stage: stage.capitalize() for stage in knowledge.LIFE_STAGES}
            boxes.append(("Life stage", stages, meaning.life_stage, "Any life stage"))
    keys = [draft.key(f"{label}_{column.heading}") for label, *_ in boxes]

    def change() -> None:
        role, taxon, *stage = (*(st.session_state[key] for key in keys), None)

        def mean(taxon: str | None) -> None:
            said = [taxon, *stage, role] if role in _NUMBERS else [role]
            draft.mean(column.heading, " ".join(filter(None, said)))

        take_taxon(draft, taxon, knowledge.taxa(), mean)

    for key, (label, options, value, hint) in reversed(list(zip(keys, boxes, strict=True))):
        st.session_state[key] = value
        st.selectbox(
            f"{label} of {_as_label(column.heading)}",
            options,
            None,
            options.__getitem__,
            key,
            on_change=change,
            placeholder=hint,
            label_visibility="collapsed",
            accept_new_options=label == "Taxon",
        )


def _as_label(heading: str) -> str:
    return "".join(letter if letter.isalnum() else " " for letter in heading)


def _show_cells(column: Column, meaning: Meaning | None, is_open: bool, rows: int) -> None:
    texts = column.values if column.is_beside else column.cells
    cells = ["" if text == LEFT else text for text in texts[:rows]] + [""] * (rows - len(texts))
    state = "open" if is_open else "unused" if not meaning or meaning.role == IGNORE else "used"
    heading = ("? " if is_open else "") + column.heading
    lines = [f"<b title='{escape(column.heading)}'>{escape(heading)}</b>"]
    lines += [f"<span>{escape(text[:80].replace(ABOVE, '″'))}</span>" for text in cells]
    st.html(f"<div class='sheet-column {state}'>{''.join(lines)}</div>")
