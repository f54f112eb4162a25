"""A field's crops, each with its start and end."""

from datetime import date
from functools import partial

import pandas as pd
import streamlit as st

from pestvision.store.database import Store
from pestvision.store.farm import trash
from pestvision.store.farm.seasons import list_seasons, start_season, update_season
from pestvision.ui import choices, tables
from pestvision.ui.forms import Form, Saved, form
from pestvision.wording import Row, day_words


def crop_seasons(store: Store, field_id: int) -> None:
    st.subheader("Crops")
    seasons = pd.DataFrame([vars(season) for season in list_seasons(store, field_id)[::-1]], dtype=object)
    with form(store, f"season_{field_id}", border=True) as entry:
        crop = choices.choose_crop(store, label="New crop", key=entry.key("crop"))
        starts_on, ends_on = _days(entry, None if seasons.empty else date.today(), None)

        def save() -> Saved:
            added = start_season(store, field_id, crop or "", starts_on, ends_on)
            return Saved(_in_words(crop, starts_on, ends_on), partial(trash.delete, store, "season", added))

        entry.button("Add the crop", save)
        st.caption("Earlier visits keep the crop that they had. The growth stage is noted on each visit.")
    if not seasons.empty:
        columns = {"crop": "Crop", "starts_on": tables.day_column("From"), "ends_on": tables.day_column("Until")}
        tables.deletable_table(store, "season", seasons.astype({"id": int}), columns, edit=partial(_edit, store))


def _edit(store: Store, season: Row) -> None:
    old = [season[name] for name in ("crop", "starts_on", "ends_on")]
    with form(store, f"edit_season_{season['id']}", border=True) as entry:
        crop = choices.choose_crop(store, season["crop"], key=entry.key("crop"))
        starts_on, ends_on = _days(entry, *old[1:])

        def save() -> Saved:
            update_season(store, season["id"], crop or "", starts_on, ends_on)
            return Saved(_in_words(crop, starts_on, ends_on), partial(update_season, store, season["id"], *old))

        entry.button("Save the change", save, type="primary")


def _days(entry: Form, starts_on: date | None, ends_on: date | None) -> tuple[date | None, date | None]:
    """The boxes for a season's first and last day.

    Their values come through the session, so that they can be emptied.
    """
    first, last = entry.key(f"from_{starts_on}"), entry.key(f"until_{ends_on}")
    st.session_state.setdefault(first, starts_on)
    st.session_state.setdefault(last, ends_on)
    limits = date(1950, 1, 1), date(date.today().year + 30, 12, 31)
    with st.container(horizontal=True):
        return (
            st.date_input("From", None, *limits, key=first, help="Empty is from before the first visit."),
            st.date_input("Until", None, *limits, key=last, help="Empty is until the next crop starts."),
        )


def _in_words(crop: str | None, starts_on: date | None, ends_on: date | None) -> str:
    days = (f" {word} {day_words(day)}" for word, day in (("from", starts_on), ("until", ends_on)) if day)
    return f"Saved {crop}{''.join(days)}."
