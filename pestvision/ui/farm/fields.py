"""The fields that are there, with their growers and crops."""

from functools import partial

import pandas as pd
import streamlit as st

from pestvision.figures import map_layers
from pestvision.records import InputError
from pestvision.store.database import Store
from pestvision.store.farm.preferences import PER_HECTARE, read_preferences
from pestvision.store.farm.seasons import start_season
from pestvision.store.farm.stations import list_stations
from pestvision.store.fields import list_growers, update_field
from pestvision.ui import choices, tables
from pestvision.ui.farm.seasons import crop_seasons
from pestvision.ui.farm.stations import edit_stations
from pestvision.ui.forms import Saved, form
from pestvision.ui.maps import canvas, controls
from pestvision.ui.text import counted
from pestvision.wording import Row

_SINCE = "Empty is today, or all along for a field that has had no crop."


def all_fields(store: Store, fields: pd.DataFrame) -> None:
    listing, chart = st.columns(2, gap="large")
    with listing:
        area = read_preferences(store).area
        size = st.column_config.NumberColumn(area.capitalize(), format="%.2f")
        columns = {"name": "Field", "grower": "Grower", "crop": "Crop", "area": size}
        picked = tables.picked_rows(fields.assign(area=fields["hectares"] * PER_HECTARE[area]), columns, "fields")
        if picked.empty:
            st.caption("Choose a field above for its crops and stations. Tick several to set their grower or crop.")
        else:
            _change_together(store, picked["id"].tolist())
    stations = list_stations(store)
    if bounds := controls.farm_bounds(fields, stations[stations["field_id"].isin(fields["id"])]):
        with chart:
            slot = st.container()
            background = controls.choose_background(store)
            with slot:
                clicked = canvas.clicked_shape(map_layers.field_shapes(fields), bounds, background, "all_fields")
        for field_id in fields["id"].tolist():
            if map_layers.field_key(field_id) == clicked:
                choices.remember(field=field_id)
                st.rerun()


def _change_together(store: Store, ids: list[int]) -> None:
    these = counted(len(ids), "field")
    with form(store, "ticked_fields", border=True) as ticked:
        with st.container(horizontal=True):
            grower = _choose_grower(store, None, ticked.key("grower"))
            crop = choices.choose_crop(store, key=ticked.key("crop"))
        since = st.date_input("The crop starts on", None, key=ticked.key("since"), help=_SINCE) if crop else None

        def save() -> Saved:
            changes = {name: value for name, value in (("grower", grower), ("crop", crop)) if value}
            if not changes:
                raise InputError("Choose a grower or a crop.")
            for field_id in ids:
                if grower:
                    update_field(store, field_id, grower=grower)
                if crop and since:
                    start_season(store, field_id, crop, since)
                elif crop:
                    update_field(store, field_id, crop=crop)
            return Saved(f"Set for {these}: {', '.join(changes.values())}.")

        with st.container(horizontal=True, horizontal_alignment="distribute"):
            ticked.button(f"Set for {these}", save, type="primary")
            delete = partial(tables.delete, store, "field", ids, f"Deleted {these}.")
            ticked.button(f"Delete {these}", delete, "delete", icon=":material/delete:", type="tertiary")


def one_field(store: Store, fields: pd.DataFrame) -> None:
    """The name, crops and stations of the one field in `fields`."""
    (field,) = fields.to_dict("records")
    name_column, crop_column = st.columns(2, gap="large")
    with name_column:
        _name_and_grower(store, field)
    with crop_column:
        crop_seasons(store, field["id"])
    edit_stations(store, fields)


def _name_and_grower(store: Store, field: Row) -> None:
    st.subheader("Name and grower")
    with form(store, f"field_{field['id']}", border=True) as details:
        name = st.text_input("Name", field["name"], key=details.key("name"))
        grower = _choose_grower(store, field["grower"], details.key("grower"))
        why = "A threshold for outdoor crops never gives a green under glass, nor the other way round."
        key = details.key(f"glass_{field['under_glass']}")
        under_glass = st.checkbox("Under glass or plastic", field["under_glass"], key=key, help=why)

        def save() -> Saved:
            update_field(store, field["id"], name=name, grower=grower, under_glass=under_glass)
            return Saved(f"Saved {name}, of {grower or 'no grower'}, {'under glass' if under_glass else 'outdoors'}.")

        with st.container(horizontal=True, horizontal_alignment="distribute"):
            details.button("Save", save, type="primary")
            delete = partial(tables.delete, store, "field", [field["id"]], f"Deleted {field['name']}.")
            details.button("Delete the field", delete, "delete", icon=":material/delete:", type="tertiary")


def _choose_grower(store: Store, current: str | None, key: str) -> str | None:
    st.session_state.setdefault(key, current or None)
    hint = "Choose, or type a new name"
    return st.selectbox("Belongs to", list_growers(store), None, key=key, placeholder=hint, accept_new_options=True)
