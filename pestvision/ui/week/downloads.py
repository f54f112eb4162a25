"""The weekly report and the exports. Each file is made only when its button is pressed."""

from collections.abc import Callable
from functools import partial

import pandas as pd
import streamlit as st

from pestvision.reports.exports import TABLES, endings_of, export
from pestvision.reports.weekly import grower_report, report_file_name, weekly_report
from pestvision.reports.weekly.content import ALL_FIELDS
from pestvision.store.database import Store
from pestvision.ui.example import showing_example
from pestvision.ui.text import plain

ICON = ":material/download:"


def report_buttons(store: Store, field_id: int, name: str, week: str) -> None:
    _buttons(partial(weekly_report, store, field_id, week), name, week)


def grower_report_buttons(store: Store, fields: pd.DataFrame, week: str) -> None:
    """One report for these fields, unless it would show one grower's to another."""
    grower, *others = fields["grower"].unique()
    if others:
        st.popover("Report", icon=ICON).markdown("A report is for one grower or one field. Choose one first.")
    elif not grower and len(fields) == 1:
        report_buttons(store, int(fields["id"].iloc[0]), fields["name"].iloc[0], week)
    else:
        _buttons(partial(grower_report, store, grower or None, week), grower or ALL_FIELDS, week)


def export_menu(store: Store, grower: str | None) -> None:
    with st.popover("Export", icon=ICON):
        table = st.radio("Table", TABLES, format_func=str.capitalize, horizontal=True)
        whose = f"The fields of {plain(grower)}" if grower else "The whole record"
        st.caption(f"{whose}, for Excel (CSV, XLSX) or maps (GeoJSON, KML). Observations are in Darwin Core.")
        with st.container(horizontal=True):
            for ending in endings_of(table):
                name = f"{'example-' * showing_example()}{table}.{ending}"
                make = partial(export, store, table, ending, grower=grower)
                st.download_button(ending.upper(), make, name, on_click="ignore")


def _buttons(make: Callable[[str], bytes], name: str, week: str) -> None:
    for ending, label in (("pdf", "Report (PDF)"), ("html", "Report (web page)")):
        file = report_file_name(name, week, ending)
        st.download_button(label, partial(make, ending), file, on_click="ignore", icon=ICON)
