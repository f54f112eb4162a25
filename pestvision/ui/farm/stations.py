"""A field's stations: named points on its map, or the bays and rows of a greenhouse."""

import pandas as pd
import streamlit as st

from pestvision.figures import map_layers
from pestvision.records import InputError
from pestvision.store.database import Store
from pestvision.store.farm.stations import add_bays, list_stations, rename_station, save_station
from pestvision.ui import choices
from pestvision.ui.forms import Saved, form
from pestvision.ui.maps import canvas, controls
from pestvision.ui.tables import deletable_table


def edit_stations(store: Store, fields: pd.DataFrame) -> None:
    """The stations of the one field in `fields`, to add, rename and delete."""
    field_id = int(fields["id"].iloc[0])
    stations = list_stations(store, field_id)
    st.subheader("Stations")
    outdoors = controls.farm_bounds(fields, stations) is not None and stations["bay"].isna().all()
    ways = ["Points on the map", "Bays and rows"]
    way = choices.choose_section(f"stations_{field_id}", ways, ways[not outdoors])
    editor, listing = st.columns([3, 2], gap="large")
    with editor:
        if way == ways[0]:
            _add_point(store, fields, stations)
        else:
            _add_bays(store, field_id, stations)
    with listing:
        if stations.empty:
            st.caption(
                "A station is a spot that you sample every time. Its tallies appear at its place on the map or plan."
            )
            return
        places = {"latitude": "Latitude", "longitude": "Longitude", "bay": "Bay", "row": "Row"}
        columns = {"name": "Station"} | {name: words for name, words in places.items() if stations[name].notna().any()}
        deletable_table(store, "station", stations, columns)
        _rename(store, choices.names_by_id(stations))


def _rename(store: Store, names: dict[int, str]) -> None:
    with st.expander("Rename a station"), form(store, "rename_station") as renaming:
        station = st.selectbox("Station to rename", list(names), format_func=names.__getitem__)
        stays = "Its tallies and photos stay with it. Rename it in spreadsheets too."
        name = st.text_input("New name", help=stays, **renaming.emptied("name", ""))

        def save() -> Saved:
            rename_station(store, station, name)
            return Saved(f"{names[station]} is now {name}.")

        renaming.button("Rename", save)


def _add_point(store: Store, fields: pd.DataFrame, stations: pd.DataFrame) -> None:
    slot = st.container()
    background = controls.choose_background(store)
    # Stations are left out of the view where there is a boundary, so that adding one does not move the map.
    bounds = controls.start_view(store, fields, stations if fields["boundary"].isna().all() else stations[:0])
    with slot:
        shapes = [*map_layers.field_shapes(fields), *map_layers.station_shapes(stations)]
        point = canvas.clicked_point(shapes, bounds, background, "station_map")
    slot.caption(f"The pin is at {point[0]:.6f}, {point[1]:.6f}." if point else "Click the map to set the pin.")
    with slot, form(store, "station_point") as pin, st.container(horizontal=True, vertical_alignment="bottom"):
        name = _choose_name(stations)

        def save() -> Saved:
            if not (name and point):
                raise InputError("Click the map, and choose or type the station's name.")
            save_station(store, int(fields["id"].iloc[0]), name, *point)
            return Saved(f"Saved station {name} at {point[0]:.5f}, {point[1]:.5f}.")

        pin.button("Put it at the pin", save, type="primary")


def _add_bays(store: Store, field_id: int, stations: pd.DataFrame) -> None:
    with form(store, "bays", border=True) as plan, st.container(horizontal=True, vertical_alignment="bottom"):
        bays = st.number_input("Bays", 1, 100, 4)
        rows = st.number_input("Rows in each", 1, 100, 3)

        def save_plan() -> Saved:
            add_bays(store, field_id, bays, rows)
            return Saved(f"The plan has {bays} by {rows} stations.")

        plan.button("Add a station in each", save_plan)
    with form(store, "station_bay", border=True) as one, st.container(horizontal=True, vertical_alignment="bottom"):
        name = _choose_name(stations)
        bay, row = st.number_input("Bay", 1), st.number_input("Row", 1)

        def save_one() -> Saved:
            save_station(store, field_id, name or "", bay=bay, row=row)
            return Saved(f"Saved station {name} in bay {bay}, row {row}.")

        one.button("Put it there", save_one)


def _choose_name(stations: pd.DataFrame) -> str | None:
    return st.selectbox(
        "Station", stations["name"].tolist(), None, accept_new_options=True, placeholder="Choose or type"
    )
