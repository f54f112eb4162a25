"""What the Pairs page is about: a field and a period, or photos chosen on another page."""

from dataclasses import dataclass, replace
from datetime import date, timedelta

import streamlit as st

from pestvision.records import InputError
from pestvision.reports import season
from pestvision.scouting.pairs import Sightings
from pestvision.scouting.weeks import sunday, week_of
from pestvision.store import gallery
from pestvision.store.database import Store
from pestvision.store.fields import list_fields
from pestvision.store.queries.extent import newest_photos
from pestvision.store.queries.sightings import in_photos, in_tallies
from pestvision.store.selection import PhotoFilter
from pestvision.ui import address
from pestvision.ui.choices import (
    choice_row,
    choose_days,
    choose_field,
    choose_grower,
    growers_field_ids,
    of_grower,
    remembered,
)
from pestvision.ui.photos.opening import PAIR_SELECTION, photo_in_address
from pestvision.ui.text import counted, plain
from pestvision.wording import day_words

PERIODS = ONE_WEEK, FOUR_WEEKS, ALL_DATES, OWN_DATES = "Latest week", "Latest 4 weeks", "All dates", "Choose dates"
MANY_PHOTOS = 2000
"""A period with this many is slow to count, so the page opens on a shorter one."""


@dataclass(frozen=True)
class Scope:
    photos: PhotoFilter
    with_tallies: bool

    def sightings(self, store: Store) -> tuple[Sightings, Sightings]:
        which = self.photos
        if not self.with_tallies:
            return in_photos(store, which), Sightings()
        return in_photos(store, which), in_tallies(
            store, which.field_id, which.first_day, which.last_day, which.field_ids
        )


def choose_scope(store: Store) -> Scope:
    if "photo" in st.query_params:
        detail = photo_in_address(store)
        _selection_bar(f"the photo **{plain(detail.photo.name)}**" if detail else "one photo")
        if detail is None or detail.photo.deleted:
            raise InputError("There is no such photo. It may have been deleted.")
        return Scope(PhotoFilter(ids=(detail.photo.id,)), with_tallies=False)
    if "photos" in st.query_params and (photos := st.session_state.get(PAIR_SELECTION)):
        _selection_bar(f"the **{counted(gallery.count_photos(store, photos), 'photo')}** that you chose")
        return Scope(photos, with_tallies=False)
    return Scope(_field_and_period(store), with_tallies=True)


def _selection_bar(what: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"Showing {what}.", width="content")
        st.button("Choose a field instead", on_click=address.clear)


def _field_and_period(store: Store) -> PhotoFilter:
    fields, row = list_fields(store, boundaries=False), choice_row()
    with row:
        grower = choose_grower(fields)
        field_id = choose_field(of_grower(fields, grower), every=True) or None
        place = PhotoFilter(field_id=field_id, field_ids=growers_field_ids(fields, grower))
        default, last = _opening_period(store, place)
        period = remembered(st.selectbox, "Period", "period", PERIODS, default)
    if period == ALL_DATES:
        return place
    first = _first_day(last, period)
    if period == OWN_DATES:
        with row:
            first_day, last_day = choose_days("From and to", (first, last))
        return replace(place, first_day=first_day or first, last_day=last_day or last)
    row.caption(f"{day_words(first)} to {day_words(last)}")
    return replace(place, first_day=first, last_day=last)


def _opening_period(store: Store, place: PhotoFilter) -> tuple[str, date]:
    """The period that the page opens on, and the day on which the latest week ends."""
    newest = newest_photos(store, place, MANY_PHOTOS)
    weeks = season.weeks(store, place.field_id, place.field_ids)
    # Last year's ladybirds must not pass for this week's. But photos in no visit may be of any date.
    loose = not weeks or sum(None in photo for photo in newest) > len(newest) / 2
    days = [day for day, _ in newest if day]
    if loose and days:
        weeks = [*weeks, week_of(days[0])]
    last = sunday(max(weeks)) if weeks else date.today()
    if len(days) < MANY_PHOTOS:
        return ALL_DATES if loose else FOUR_WEEKS, last
    return FOUR_WEEKS if days[-1] < _first_day(last, FOUR_WEEKS) else ONE_WEEK, last


def _first_day(last: date, period: str) -> date:
    return last - timedelta(weeks=1 if period == ONE_WEEK else 4, days=-1)
