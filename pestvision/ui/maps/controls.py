"""The widgets beside a map, and where a map opens."""

import math
import re

import pandas as pd
import shapely
import streamlit as st

from pestvision.figures import maps
from pestvision.figures.maps import Background
from pestvision.figures.shapes import Bounds
from pestvision.intake.tile_addresses import STREETS
from pestvision.scouting.grid import METRES_PER_DEGREE
from pestvision.store.database import Store
from pestvision.store.farm.preferences import read_imagery
from pestvision.store.queries.extent import photo_extent
from pestvision.store.selection import PhotoFilter
from pestvision.ui import address, choices
from pestvision.ui.text import plain

CELL_SIZES = (10, 25, 50, 100, 250, 1000, 10_000)
CELLS_ACROSS = 20
NEARBY = 0.003  # Degrees: a few hundred metres.


def choose_background(store: Store) -> Background:
    """The switch for the base map, remembered from page to page but never from one visit to the next."""
    imagery = read_imagery(store)
    backgrounds = {"Offline": None, "Streets": STREETS, "Satellite": imagery}
    pictures = f", and pictures from {plain(imagery.host)}" if imagery else ""
    # Not in the address, where a reload or a shared link would fetch tiles unasked.
    chosen = st.segmented_control(
        "Base map",
        list(backgrounds),
        default="Offline",
        required=True,
        key="background",
        persist_state="session",
        help=f"Streets come from OpenStreetMap{pictures}. Fetching them tells that provider which area you are "
        "looking at. Offline, nothing leaves this computer.",
    )
    if chosen == "Satellite" and not imagery and st.button("Choose a source of pictures", icon=":material/satellite:"):
        choices.remember(field_section="Satellite pictures")
        address.go_to("pages/8_Fields.py")
    return backgrounds[chosen]


def choose_cell_size(bounds: Bounds) -> int:
    """In metres. It starts at a size that can be seen on a map of `bounds`."""
    west, south, east, north = bounds
    across = max(north - south, (east - west) * math.cos(math.radians(south))) * METRES_PER_DEGREE
    fitting = next((size for size in CELL_SIZES[1:-1] if across / size <= CELLS_ACROSS), CELL_SIZES[-2])
    return st.selectbox("Cell size", CELL_SIZES, CELL_SIZES.index(fitting), "{:,} m".format)


def farm_bounds(fields: pd.DataFrame, stations: pd.DataFrame) -> Bounds | None:
    points = shapely.points(stations[["longitude", "latitude"]].dropna().to_numpy(float))
    return maps.bounds_of([*fields["boundary"].dropna(), *points])


def start_view(store: Store, fields: pd.DataFrame, stations: pd.DataFrame) -> Bounds | None:
    """Where a map to click on opens: on the farm, else on the latest photos, unless the user types a position."""
    typed = st.text_input("Go to latitude, longitude", placeholder="51.985, 5.663")
    if position := re.fullmatch(r"\s*(-?\d+(?:\.\d+)?)\s*[,; ]\s*(-?\d+(?:\.\d+)?)\s*", typed):
        latitude, longitude = map(float, position.groups())
        if abs(latitude) <= 85 and abs(longitude) <= 180:
            return longitude - NEARBY, latitude - NEARBY, longitude + NEARBY, latitude + NEARBY
    if typed:
        st.error("Type the latitude and the longitude in decimal degrees, as in 51.985, 5.663.")
    if bounds := farm_bounds(fields, stations):
        return bounds
    extent = photo_extent(store, PhotoFilter(), newest=200)
    return extent.bounds if extent else None
