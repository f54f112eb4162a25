"""The first page: tomorrow's list, or what to do when there is nothing yet."""

from dataclasses import replace
from datetime import date, timedelta
from typing import Any

import pandas as pd
import streamlit as st

from pestvision import wording
from pestvision.figures import style
from pestvision.reports import season
from pestvision.reports.advice import open_rechecks
from pestvision.reports.farm import Farm
from pestvision.scouting.evidence import with_enemies
from pestvision.scouting.survey import RECENT
from pestvision.scouting.weeks import monday, sunday
from pestvision.store.database import Store
from pestvision.store.gallery import count_photos
from pestvision.store.selection import PhotoFilter
from pestvision.ui import address
from pestvision.ui.choices import remember
from pestvision.ui.example import example_button
from pestvision.ui.photos.undated import undated_notice
from pestvision.ui.tables import day_column, show_table
from pestvision.ui.text import counted
from pestvision.ui.week import calls
from pestvision.wording import Row

IN_FULL = 8
FIRST_STEPS = (
    (
        "Start with photos",
        "See what is in each and, from their GPS, where. No set-up needed.",
        "1_Upload",
        "Upload photos",
    ),
    (
        "Add your fields",
        "Import or draw boundaries, and name the crop so that its thresholds apply.",
        "8_Fields",
        "Add fields",
    ),
    (
        "Bring your counts",
        "Record a visit on your phone, or import the spreadsheet you keep.",
        "7_Tallies",
        "Add tallies",
    ),
)


def first_steps() -> None:
    st.markdown("Each week this page says which fields need you, and why.")
    for column, (heading, text, page, link) in zip(st.columns(3, border=True), FIRST_STEPS, strict=True):
        column.subheader(heading)
        column.markdown(text)
        with column:
            address.link(f"pages/{page}.py", label=f"**{link}**", icon=":material/arrow_forward:")
    st.caption(
        "Or see a whole season first. The example is made up, stays apart from your record, and goes with one click."
    )
    example_button()


def loose_ends(store: Store, week: str | None) -> None:
    """Photos that are in no figure yet, and what to do about them."""
    undated_notice(store, PhotoFilter())
    days = PhotoFilter(first_day=monday(week), last_day=sunday(week)) if week else PhotoFilter()
    ends = (
        (replace(days, status="queued"), "still being analysed", "1_Upload", "See progress", None),
        (
            replace(days, has_field=False, has_position=True),
            "outside every boundary",
            "5_Map",
            "Show on the map",
            "Photos",
        ),
        (replace(days, has_field=False, has_position=False), "with no position", "5_Map", "Place them", "Place photos"),
    )
    for which, state, page, action, section in ends:
        if number := count_photos(store, which):
            with st.container(border=True, horizontal=True, vertical_alignment="center"):
                st.markdown(f"{counted(number, 'photo')} {state}, and so in no field's figures yet.", width="stretch")
                if st.button(action):
                    remember(map_section=section)
                    address.go_to(f"pages/{page}.py")


def tomorrows_list(store: Store, week: str, grower: str | None, is_latest: bool) -> None:
    """Every pest that needs attention, field by field, then the rechecks, then the fields that can wait."""
    farm = Farm(store, grower=grower)
    decided, enemies = season.calls_of(farm, week, standing=True)
    fields, pests = season.overview_of(farm, week, decided), decided[decided["attention"]]
    urgent = fields["field_id"].isin(pests["field_id"])
    _summary(fields["call"], int(urgent.sum()))
    in_full = fields[urgent].head(IN_FULL)
    shown = pests["field_id"].isin(in_full["field_id"])
    decisions = with_enemies(pests[shown], enemies).to_dict("records")
    for field in in_full.to_dict("records"):
        _field_card(field, [one for one in decisions if one["field_id"] == field["field_id"]])
    if not shown.all():
        st.subheader(f"{counted(urgent.sum() - IN_FULL, 'more field')} to look at")
        _field_table(pests[~shown].assign(last_sampled=pests["date"]), "more_fields")
    # The latest week stays on show until the next visit, and its rechecks fall due meanwhile.
    is_now = date.today() <= sunday(week) + (RECENT if is_latest else timedelta())
    _rechecks(open_rechecks(farm, week), date.today() if is_now else sunday(week))
    if not urgent.all():
        st.subheader("The other fields" if urgent.any() else "Fields")
        _field_table(fields[~urgent], "other_fields")


def _summary(field_calls: pd.Series, urgent: int) -> None:
    totals = field_calls.value_counts()
    if urgent:
        st.subheader(f"{urgent:,} of {counted(len(field_calls), 'field')} need{'s' * (urgent == 1)} you")
    else:
        st.subheader("No sampled field is over a threshold" if "below" in totals else "No threshold could be applied")
    tiles = [
        f'<div style="{calls.call_style(call)}"><b>{totals[call]:,}</b>{words}</div>'
        for call, words in style.CALL_WORDS.items()
        if call in totals
    ]
    st.html(f'<div class="tiles">{"".join(tiles)}</div>')


def _field_card(field: Row, decisions: list[Row]) -> None:
    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            calls.show_name(field["field"], field["grower"], wording.crop_words(field))
            st.button(
                "Details", key=f"open_{field['field_id']}", on_click=remember, kwargs={"field": field["field_id"]}
            )
        for decision in decisions:
            calls.show_decision(decision)


def _rechecks(rechecks: pd.DataFrame, today: date) -> None:
    if rechecks.empty:
        return
    due = rechecks["recheck_on"] <= today + timedelta(days=1)
    st.subheader(f"Rechecks: {due.sum():,} due" + f", {(~due).sum():,} later" * (not due.all()))
    when = [
        "Overdue" if day < today else "Due" if now else "Later"
        for day, now in zip(rechecks["recheck_on"], due, strict=True)
    ]
    columns = {"label": "Field", "when": "", "recheck_on": day_column("Recheck"), "advice": "You advised"}
    _opening_table(rechecks.assign(when=when), columns, "rechecks")


def _field_table(fields: pd.DataFrame, key: str) -> None:
    records = fields[["taxon", "life_stage", "n", "mean", "threshold", "measure", "unit"]].to_dict("records")
    subjects = {(row["taxon"], row["life_stage"]): row for row in records if isinstance(row["taxon"], str)}
    names = {key: wording.subject(row) for key, row in subjects.items()}
    rows = fields.assign(
        call=fields["call"].map(style.CALL_WORDS),
        taxon=[names.get((row["taxon"], row["life_stage"]), "") for row in records],
        level=[wording.level(row) if row["n"] > 0 else "" for row in records],
    )
    columns = {"label": "Field", "call": "Status", "taxon": "Pest", "level": "Level", "trend": "Trend"}
    _opening_table(rows, columns | {"last_sampled": day_column("Last visit")}, key)
    st.caption("Tick a field to see its details.")


def _opening_table(rows: pd.DataFrame, columns: dict[str, Any], key: str) -> None:
    def open_ticked() -> None:
        for position in st.session_state[key].selection.rows:
            remember(field=int(rows["field_id"].iloc[position]))

    show_table(rows, columns, key=key, on_select=open_ticked, selection_mode="single-row")
