"""Photos whose day is not known: saying so, and giving them one."""

from dataclasses import replace
from datetime import date

import streamlit as st

from pestvision.intake.dated_names import latest_day
from pestvision.records import InputError
from pestvision.store.database import Store
from pestvision.store.gallery import count_photos, photo_ids
from pestvision.store.selection import PhotoFilter
from pestvision.ui.forms import Saved, form
from pestvision.ui.photos.opening import open_selection
from pestvision.ui.photos.sampling import describe_photos
from pestvision.ui.text import counted


def undated_notice(store: Store, among: PhotoFilter) -> None:
    """For pages that go by days, from which these photos are missing."""
    undated = replace(among, has_day=False)
    if number := count_photos(store, undated):
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            st.markdown(_in_no_visit(number), width="stretch")
            if st.button("Give them a day"):
                open_selection(undated)


def ask_for_day(store: Store, among: PhotoFilter) -> None:
    """Only for those of these photos that have none, so that the others keep what their cameras said."""
    undated = replace(among, has_day=False)
    if among.deleted or not (number := count_photos(store, undated)):
        return

    def save(day: date | None) -> Saved:
        if day is None:
            raise InputError("Choose the day on which they were taken.")
        return describe_photos(store, photo_ids(store, undated), {"day": day})

    with form(store, "undated", border=True) as entry:
        st.markdown(_in_no_visit(number))
        with st.container(horizontal=True, vertical_alignment="bottom"):
            day = st.date_input("Taken on", None, max_value=latest_day(), width=160, key=entry.key("day"))
            entry.button("Give this day", lambda: save(day), type="primary")
            entry.button("Taken today", lambda: save(date.today()), "today")


def _in_no_visit(number: int) -> str:
    return f"{counted(number, 'photo')} with no day, and so in no field's figures yet."
