"""Logging a spray or a release, and changing one."""

from collections.abc import Callable
from dataclasses import replace
from datetime import date
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from pestvision import wording
from pestvision.scouting.visit import KINDS, Treatment, Visit
from pestvision.store.database import Store
from pestvision.store.farm import trash
from pestvision.store.farm.treatments import list_treatments, update_treatment
from pestvision.store.farm.visits import save_visit
from pestvision.ui import choices
from pestvision.ui.forms import Form, Saved, form
from pestvision.ui.taxon_boxes import taxon_box
from pestvision.wording import Row

_SAID = ("date", "kind", "product", "taxon", "target", "rate", "note")


def treatment_form(store: Store, name: str, day: date, visit: Callable[[], Visit]) -> None:
    """The form that logs a spray or a release. `visit` gives the visit that it is logged with, or refuses."""
    with form(store, f"treatment_{name}", border=True) as entry:
        typed = _boxes(store, entry, {"date": day, "kind": KINDS[0]}, emptied=True)

        def save() -> Saved:
            whole = visit()
            done = Treatment(field=whole.field, **typed())
            saved = save_visit(store, replace(whole, treatments=[done]))
            return Saved(f"Logged for {whole.field}: {_in_words(done)}.", partial(trash.delete_all, store, saved.rows))

        entry.button("Log the treatment", save, type="primary")


def edit_treatment(store: Store, row: Row) -> None:
    start = {name: None if pd.isna(row[name]) else row[name] for name in _SAID}
    with form(store, f"edit_treatment_{row['id']}", border=True) as entry:
        typed = _boxes(store, entry, start, emptied=False)

        def save() -> Saved:
            update_treatment(store, row["id"], **(changes := typed()))
            words = _in_words(Treatment(field=row["field"], **changes))
            return Saved(f"Changed to: {words}.", partial(update_treatment, store, row["id"], **start))

        entry.button("Save the change", save, type="primary")


def _boxes(store: Store, entry: Form, start: Row, emptied: bool) -> Callable[[], dict[str, Any]]:
    """Draws the boxes, and returns what reads them in a save."""

    def looks(name: str, empty: object = None) -> dict[str, Any]:
        return entry.emptied(name, empty) if emptied else {"key": entry.key(name)}

    with st.container(horizontal=True, vertical_alignment="bottom"):
        kind = st.radio("Kind", KINDS, KINDS.index(start["kind"]), str.capitalize, entry.key("kind"), horizontal=True)
        day = st.date_input("Done on", start["date"], key=entry.key(f"day_{start['date']}"))
    was_release, enemy = start["kind"] == "release", None
    if kind == "release":
        enemy = taxon_box("Enemy released", ("enemy", "mixed"), entry.key("enemy"), was_release and start.get("taxon"))
    target = taxon_box("Against", choices.HARMFUL, entry.key("target"), start.get("target" if was_release else "taxon"))
    with st.container(horizontal=True):
        # Offering the earlier spellings keeps one product in one row of the season's table.
        used = list_treatments(store).query("kind == @kind")["product"].tolist()
        products = list(dict.fromkeys(filter(None, [start.get("product"), *used[::-1]])))
        place = 0 if start.get("product") else None
        product = st.selectbox(
            "Product", products, place, accept_new_options=True, placeholder="Type its name", **looks("product")
        )
        rate = st.text_input("Rate", start.get("rate") or "", placeholder="With its unit", **looks("rate", ""))
    note = st.text_input("Remark", start.get("note") or "", **looks("note", ""))

    def typed() -> dict[str, Any]:
        pest, released = (one.keep() if one else None for one in (target, enemy))
        taxa = {"taxon": released, "target": pest} if kind == "release" else {"taxon": pest, "target": None}
        return {"date": day, "kind": kind, "product": product or "", "rate": rate, "note": note, **taxa}

    return typed


def _in_words(done: Treatment) -> str:
    return f"a {done.kind} on {wording.day_words(done.date)}. {wording.treatment(vars(done))}"
