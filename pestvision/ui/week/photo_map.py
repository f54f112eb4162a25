"""The share of photos that show a pest, cell by cell. It needs positions, and no field."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from pestvision.figures import map_layers, scales
from pestvision.figures.shapes import Bounds
from pestvision.reports import season
from pestvision.store.database import Store
from pestvision.store.gallery import count_photos, taxon_totals
from pestvision.store.queries.extent import photo_extent
from pestvision.store.selection import PhotoFilter
from pestvision.ui import address, choices
from pestvision.ui.maps import canvas, controls
from pestvision.ui.text import counted, plain
from pestvision.ui.week.evidence import show_photos
from pestvision.wording import Row

NEWEST = 2000
"""The map opens on the dates of this many photos: all of a small record, the last days of a large one."""


def photo_map(store: Store, fields: pd.DataFrame, grower: str | None) -> None:
    whose = PhotoFilter(field_ids=choices.growers_field_ids(fields, grower))
    recent = photo_extent(store, whose, NEWEST)
    if recent is None:
        st.info("No photo has a position yet. Those that carry one from the camera's GPS appear here by themselves.")
        address.link("pages/1_Upload.py", label="Upload photos", icon=":material/add_a_photo:")
        return
    pest_column, size_column, dates_column = choices.choice_columns([1, 1, 1])
    with dates_column:
        first, last = choices.choose_days("Dates", [day for day in (recent.first_day, recent.last_day) if day])
    photos = replace(whose, first_day=first, last_day=last)
    extent = photo_extent(store, photos)
    if extent is None:
        st.info("No photo with a position was taken on these dates.")
        return
    with pest_column:
        pest = choices.choose_pest(_commonest_first(taxon_totals(store, photos)))
    with size_column:
        metres = controls.choose_cell_size(extent.bounds)
    cells = season.photo_shares(store, pest, photos.first_day, photos.last_day, metres, photos.field_ids)
    if cells.empty:
        st.info("None of these photos has been analysed yet.")
        st.button("Look again", icon=":material/refresh:")
    elif canvas.drawable(cells):
        _show_cells(store, fields, cells, photos, pest, metres, extent.bounds)
    if waiting := count_photos(store, replace(photos, status="queued")):
        st.caption(f"{counted(waiting, 'photo')} still being analysed.")


def _commonest_first(totals: dict[str, int]) -> list[str]:
    """Pests that no photo shows come last: their map still tells where they were not seen."""
    return sorted(choices.taxa_with_role(choices.HARMFUL), key=lambda pest: -totals.get(pest, 0))


def _show_cells(
    store: Store, fields: pd.DataFrame, cells: pd.DataFrame, photos: PhotoFilter, pest: str, metres: int, bounds: Bounds
) -> None:
    chart, side = st.columns([3, 1.1])
    key = side.container()
    with side:
        background = controls.choose_background(store)
        hunters = choices.choose_enemy_layer(pest)
    enemies = (
        season.photo_shares(store, hunters, photos.first_day, photos.last_day, metres, photos.field_ids)
        if hunters
        else cells[:0]
    )
    shapes = [*map_layers.field_shapes(fields), *map_layers.share_cells(cells, enemies, pest)]
    with chart:
        clicked = canvas.clicked_shape(shapes, bounds, background, "photo_map")
    with key:
        canvas.legend([scales.SHARE_OF_PHOTOS], "Not assessed", bool(hunters))
        found, total = int(cells["total"].sum()), int(cells["n"].sum())
        st.caption(
            f"{plain(choices.taxon_name(pest))} in {found:,} of {counted(total, 'photo')}. Ground with no cell was "
            "not photographed. Click a cell for its photos."
        )
    for cell in cells.to_dict("records"):
        if map_layers.cell_key(cell) == clicked:
            _cell_photos(store, cell, photos, pest)


@st.dialog("In this cell", width="large", on_dismiss="rerun")
def _cell_photos(store: Store, cell: Row, photos: PhotoFilter, pest: str) -> None:
    canvas.describe(map_layers.share_lines(cell, pest))
    show_photos(store, replace(photos, bounds=map_layers.cell_bounds(cell)), pest, "cell")
