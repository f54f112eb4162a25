"""Where and how photos were taken: one set of widgets for an upload, one photo or many."""

import uuid
from collections.abc import Sequence
from datetime import date
from typing import Any

import streamlit as st

from pestvision.intake.dated_names import latest_day
from pestvision.scouting.units import UNITS
from pestvision.store.database import Store
from pestvision.store.farm.stations import list_stations
from pestvision.store.fields import field_id, list_fields
from pestvision.store.gallery import list_photos
from pestvision.store.photos import update_photos, way_back
from pestvision.store.selection import PhotoFilter
from pestvision.ui.choices import names_by_id
from pestvision.ui.forms import Saved, form
from pestvision.ui.text import counted
from pestvision.ui.words import these_photos
from pestvision.wording import day_words

Sampling = dict[str, Any]
"""Some of a photo's details by name. `field_id` may be the name of a new field, and `unit_key` is yes or no."""

UNDESCRIBED: Sampling = {
    "field_id": None,
    "station_id": None,
    "unit": None,
    "day": None,
    "card_set_on": None,
    "targeted": False,
    "unit_key": False,
}
MOST_TO_COMPARE = 500
_UNSET = 0
_EDITING = "editing_sampling"


def ask_sampling(store: Store, now: Sampling, key: str, several: bool = True, **each: Any) -> Sampling:
    """Widgets that start from `now`, which lacks the details in which the photos differ. Returns what was changed.

    `each` goes to every widget.
    """

    def choose(name: str, label: str, names: dict[Any, str], **options: Any) -> Any:
        start = _UNSET if now.get(name) is None else now[name]
        index = list(names).index(start) if name in now and start in names else None
        chosen = st.selectbox(
            label,
            list(names),
            index,
            lambda option: names.get(option, option),
            key=f"{key}_{name}",
            placeholder="Leave as they are",
            **options,
            **each,
        )
        if chosen is not None:
            answers[name] = chosen or UNDESCRIBED[name]
        return answers.get(name)

    answers: Sampling = {}
    left, right = st.columns(2)
    with left:
        field = choose(
            "field_id",
            "Field",
            {_UNSET: "By position", **field_labels(store)},
            accept_new_options=True,
            help="Type a name to start a new field. Photos with GPS find their field by its boundary.",
        )
    with right:
        names = names_by_id(list_stations(store, field)) if isinstance(field, int) else {}
        choose("station_id", "Station", {_UNSET: "None"} | names, disabled=not names, help="Set up on the Fields page.")
    left, right = st.columns(2)
    with left:
        choose(
            "unit",
            "Each photo shows one",
            {_UNSET: "Not stated"} | {unit: unit for unit in UNITS},
            help="Thresholds are per leaf, plant or card, so a photo needs its unit to count towards a decision.",
        )
    with right:
        choose(
            "targeted",
            "The spot was",
            {False: "On the scouting route", True: "Aimed at a hotspot"},
            help="Photos aimed at a hotspot stay out of the field's mean, which they would inflate.",
        )
    left, right = st.columns(2)
    day = left.date_input(
        "Day of scouting",
        now.get("day"),
        max_value=max(latest_day(), now.get("day") or date.min),
        key=f"{key}_day",
        help="Normally the day in the photo, or in its name. A photo with no day counts in no field's figures.",
        **each,
    )
    answers["card_set_on"] = right.date_input(
        "Sticky card hung on",
        now.get("card_set_on"),
        max_value=max(date.today(), now.get("card_set_on") or date.min),
        key=f"{key}_card_set_on",
        help="With this date and a station, a card that stays up gives its new catch each week.",
        **each,
    )
    if day:
        answers["day"] = day
    if several or now.get("unit_key"):
        answers["unit_key"] = st.checkbox(
            "These photos all show the same leaf, plant or card" if several else "Same leaf as other photos",
            now.get("unit_key", False),
            key=f"{key}_unit_key",
            help="They then count as one sample, not as several.",
            **each,
        )
    return {name: value for name, value in answers.items() if value != now.get(name, _unanswered(name))}


def _unanswered(name: str) -> object:
    """What a widget gives when it is left alone, for photos that differ."""
    return {"card_set_on": None, "unit_key": False}.get(name, ...)


def field_labels(store: Store) -> dict[int, str]:
    return names_by_id(list_fields(store, boundaries=False))


def in_words(store: Store, sampling: Sampling) -> list[str]:
    def words(name: str, value: Any) -> str:
        match name:
            case "field_id":
                return field_labels(store).get(value, value) or "field by position"
            case "station_id":
                return names_by_id(list_stations(store)).get(value, "no station")
            case "unit":
                return f"one {value} a photo" if value else "no unit"
            case "targeted":
                return "aimed at a hotspot" if value else "on the route"
            case "unit_key":
                return "all one sample" if value else "separate samples"
            case "card_set_on":
                return f"card hung on {day_words(value)}" if value else "no date for the card"
        return day_words(value)

    return [words(name, value) for name, value in sampling.items()]


def as_details(store: Store, sampling: Sampling) -> dict[str, Any]:
    """The columns to store, making a new field or a key for one leaf as needed."""
    details = dict(sampling)
    if isinstance(details.get("field_id"), str):
        details["field_id"] = field_id(store, details["field_id"])
    if "field_id" in details:
        details.setdefault("station_id", None)
    if "unit_key" in details:
        details["unit_key"] = uuid.uuid4().hex if details["unit_key"] else None
    return details


def edit_sampling(photo_ids: Sequence[int]) -> None:
    st.session_state[_EDITING] = photo_ids


def show_sampling_dialog(store: Store) -> None:
    """Draws the dialog, if photos' details are being edited.

    Pages end with this, so that the dialog stays open when finished analyses redraw the page under it.
    """
    if photo_ids := st.session_state.get(_EDITING):
        _dialog(store, photo_ids)


@st.dialog("Where and how", width="medium", on_dismiss=lambda: edit_sampling(()))
def _dialog(store: Store, photo_ids: Sequence[int]) -> None:
    st.caption(f"For {counted(len(photo_ids), 'photo')}. Only what you change is saved.")
    with form(store, "sampling") as entry:
        changes = ask_sampling(store, _shared(store, photo_ids), "edit", several=len(photo_ids) > 1)

        def save() -> Saved:
            saved = describe_photos(store, photo_ids, changes)
            edit_sampling(())
            return saved

        entry.button("Save", save, type="primary")


def describe_photos(store: Store, photo_ids: Sequence[int], changes: Sampling) -> Saved:
    undo = way_back(store, photo_ids)
    update_photos(store, photo_ids, **as_details(store, changes))
    said = ", ".join(in_words(store, changes)) or "nothing was changed"
    return Saved(f"Saved for {these_photos(store, photo_ids)}: {said}.", undo)


def _shared(store: Store, photo_ids: Sequence[int]) -> Sampling:
    if len(photo_ids) > MOST_TO_COMPARE:
        return {}
    photos = list_photos(store, PhotoFilter(ids=tuple(photo_ids)), limit=None)
    values = {name: {getattr(photo, name) for photo in photos} for name in UNDESCRIBED}
    shared = {name: seen.pop() for name, seen in values.items() if len(seen) == 1}
    return shared | {"unit_key": bool(shared.get("unit_key"))}
