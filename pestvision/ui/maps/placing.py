"""Giving photos a position, or a better one: by a click, from a station or from a GPX track."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import timedelta

import pandas as pd
import streamlit as st

from pestvision.figures import map_layers
from pestvision.intake.tracks import read_track
from pestvision.records import InputError
from pestvision.store import placing
from pestvision.store.database import Store
from pestvision.store.farm.stations import list_stations
from pestvision.store.gallery import StoredPhoto, count_photos, list_photos, photo_ids
from pestvision.store.photos import way_back
from pestvision.store.queries.extent import photos_a_day
from pestvision.store.selection import PhotoFilter
from pestvision.ui import address, choices
from pestvision.ui.forms import Form, Saved, form
from pestvision.ui.maps import canvas, controls
from pestvision.ui.photos.gallery import show_gallery
from pestvision.ui.photos.opening import photo_in_address
from pestvision.ui.photos.sampling import field_labels
from pestvision.ui.problems import callback, showing_problems
from pestvision.ui.text import counted
from pestvision.ui.undo import offer_undo
from pestvision.ui.words import these_photos
from pestvision.wording import day_words

SHOWN = 48
YEAR = 366 * 86_400


def unplaced_notice(store: Store, among: PhotoFilter) -> None:
    if number := count_photos(store, _unplaced(among)):
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            st.markdown(f"Not on the map: {counted(number, 'photo')} with no position.", width="stretch")
            st.button("Place them", on_click=choices.remember, kwargs={"map_section": "Place photos", "to_place": None})


def _unplaced(among: PhotoFilter) -> PhotoFilter:
    return replace(among, has_position=False, has_station=False)


@dataclass(frozen=True)
class _Chosen:
    store: Store
    photos: PhotoFilter
    number: int
    entry: Form

    def button(self, where: str, place: Callable[[list[int]], str]) -> None:
        """The button that places the chosen photos. `place` is given their ids, and says what it did."""

        def save() -> Saved:
            if not (ids := photo_ids(self.store, self.photos)):
                raise InputError("Tick the photos to place.")
            undo = way_back(self.store, ids)
            return Saved(place(ids), undo)

        self.entry.button(f"Place {counted(self.number, 'photo')} {where}", save, type="primary")


def place_photos(store: Store, fields: pd.DataFrame, among: PhotoFilter) -> None:
    which, where = st.columns(2, gap="large")
    with which:
        photos = _photo_asked_for(store) if "photo" in st.query_params else _choose_photos(store, among)
    if photos is None:
        return
    ways = {"On the map": _by_click, "At a station": _at_station, "From a GPX track": _by_track}
    with where:
        way = ways[choices.choose_section("placing", list(ways))]
        with form(store, "placing") as entry, showing_problems():
            way(store, fields, _Chosen(store, photos, count_photos(store, photos), entry))


def _photo_asked_for(store: Store) -> PhotoFilter | None:
    st.button("Choose other photos", on_click=address.clear)
    if (detail := photo_in_address(store)) is None:
        st.info("There is no such photo in this record.")
        return None
    photo = detail.photo
    show_gallery(store, [photo], "one_to_place")
    st.caption(
        "It has no position." if photo.latitude is None else f"Now at {photo.latitude:.6f}, {photo.longitude:.6f}."
    )
    if photo.position_source in ("map", "track"):
        st.button("Take this position away", on_click=callback(_unplace, store, photo))
    return PhotoFilter(ids=(photo.id,))


def _unplace(store: Store, photo: StoredPhoto) -> None:
    undo = way_back(store, [photo.id])
    placing.unplace(store, [photo.id])
    offer_undo(f"{photo.name} is back to what its file says.", undo)


def _choose_photos(store: Store, among: PhotoFilter) -> PhotoFilter | None:
    """One day's at a time: another day was usually another place."""
    again = choices.choose_section("to_place", ["With no position", "Move others"]) == "Move others"
    among = among if again else _unplaced(among)
    if not (days := photos_a_day(store, among)):
        st.success("No photos yet." if again else "Every photo has a position or a station.")
        return None
    if not again:
        st.subheader(f"{counted(sum(days.values()), 'photo')} with no position")
        st.caption("Phones often remove it when a photo is shared or uploaded.")
    keys = {str(day or "none"): day for day in days}  # To a box, None is no choice at all.
    key = choices.remembered(
        st.selectbox, "Taken on", "taken_on", list(keys), next(iter(keys)), format_func=lambda key: day_words(keys[key])
    )
    choices.remember(taken_on=key)  # Or a newer upload would take the list to its day.
    day = keys[key]
    photos = replace(among, first_day=day, last_day=day, has_day=day is not None)
    shown = list_photos(store, photos, limit=SHOWN)
    with st.container(height=480 if len(shown) > 6 else "content", border=False):
        ticked = show_gallery(store, shown, f"to_place_{again}", selectable=True)
    more = f"The newest {SHOWN} of {days[day]:,} are shown. " if days[day] > SHOWN else ""
    st.caption(more + ("Tick those to move." if again else "Tick some to place only those."))
    ids = tuple(photo.id for photo in shown if photo.id in ticked)
    return replace(photos, ids=ids) if ids or again else photos


def _by_click(store: Store, fields: pd.DataFrame, chosen: _Chosen) -> None:
    stations = list_stations(store)
    with st.container(horizontal=True):
        background = controls.choose_background(store)
        bounds = controls.start_view(store, fields, stations)
    shapes = [*map_layers.field_shapes(fields), *map_layers.station_shapes(stations)]
    point = canvas.clicked_point(shapes, bounds, background, "placing_map")
    st.caption(f"Chosen: {point[0]:.6f}, {point[1]:.6f}" if point else "Click where the photos were taken.")

    def place(ids: list[int]) -> str:
        if point is None:
            raise InputError("Click on the map first.")
        placing.place_at(store, ids, *point)
        canvas.lift_pin("placing_map")  # The next photos were taken somewhere else.
        return f"Placed {these_photos(store, ids)} at {point[0]:.5f}, {point[1]:.5f}."

    chosen.button("here", place)


def _at_station(store: Store, fields: pd.DataFrame, chosen: _Chosen) -> None:
    if fields.empty:
        st.info("Stations belong to a field or greenhouse. Add one first.")
        address.link("pages/8_Fields.py", label="Add fields", icon=":material/crop_free:")
        return
    field_id = choices.choose_field(fields)
    names = choices.names_by_id(list_stations(store, field_id))
    station = st.selectbox(
        "Station", list(names), None, format_func=names.__getitem__, placeholder="Anywhere in the field"
    )

    def place(ids: list[int]) -> str:
        these, field = these_photos(store, ids), field_labels(store)[field_id]
        if station is None:
            placing.place_in_field(store, ids, field_id)
            return f"Put {these} in the figures of {field}, with no change on the map."
        placing.unplace(store, ids)
        placing.place_at_station(store, ids, station)
        return f"Placed {these} at {field}, {names[station]}."

    chosen.button("there", place)


def _by_track(store: Store, fields: pd.DataFrame, chosen: _Chosen) -> None:
    file = st.file_uploader("GPX track of the walk")
    if file is None:
        st.caption("Each photo is placed where the track was when it was taken.")
        return
    track = read_track(file.name, file.getvalue())
    st.caption(f"The track runs from {track.start:%d %b %Y %H:%M} to {track.end:%d %b %Y %H:%M}, UTC.")
    stated = placing.recorded_offset(store, track)
    zone = None if stated is None else stated / timedelta(hours=1)
    with st.container(horizontal=True):
        hours = st.number_input(
            "Camera's time zone, in hours ahead of UTC", -12.0, 14.0, zone, 0.25, "%g", placeholder="2, or -5"
        )
        seconds = st.number_input("Its clock runs fast by, in seconds", -YEAR, YEAR, 0, 10)

    def place(ids: list[int]) -> str:
        if hours is None:
            raise InputError("Give the camera's time zone.")
        done = placing.place_by_track(store, track, timedelta(hours=hours, seconds=seconds), ids)
        if not done.placed:
            raise InputError("None was taken while the track was recording. Check the date and the time zone.")
        missed = f" The track does not cover the other {done.missed:,}." * bool(done.missed)
        return f"Placed {counted(done.placed, 'photo')}.{missed}"

    chosen.button("along it", place)
