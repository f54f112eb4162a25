"""One pest in one week against its threshold: by cell on a map, or by bay and row on a greenhouse's plan."""

from dataclasses import dataclass

import pandas as pd
import shapely
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pestvision import wording
from pestvision.figures import map_layers, scales, style
from pestvision.figures.map_layers import Colouring
from pestvision.figures.plan import plan_figure
from pestvision.figures.shapes import Bounds
from pestvision.reports import season
from pestvision.store.database import Store
from pestvision.store.farm.stations import list_stations
from pestvision.store.queries.extent import photo_extent
from pestvision.store.selection import PhotoFilter
from pestvision.ui import address, choices
from pestvision.ui.maps import canvas, controls
from pestvision.ui.text import counted, plain
from pestvision.ui.week.evidence import show_evidence
from pestvision.wording import Row

MOST_FIELDS_IN_CELLS = 12
COLOURINGS: dict[str, Colouring] = {"Level": scales.pressure_colour, "Change": scales.change_colour}


@dataclass(frozen=True, eq=False)
class _View:
    store: Store
    grower: str | None
    field_id: int | None
    week: str
    pest: str
    life_stage: str
    unit: str
    means: pd.DataFrame
    hunters: list[str]
    colouring: Colouring
    legend_slot: DeltaGenerator

    def split(self, rows: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The pest's rows on the chosen unit, and its enemies' on any."""
        is_pest, is_same = rows["taxon"] == self.pest, rows["life_stage"] == self.life_stage
        return rows[is_pest & is_same & (rows["unit"] == self.unit)], rows[~is_pest & ~rows["repeats"]]

    def legend(self, rows: pd.DataFrame, hint: str) -> None:
        no_figure = "No earlier visit" if self.colouring is scales.change_colour else "Not assessed"
        with self.legend_slot:
            canvas.legend([self.colouring(row)[0] for row in rows.to_dict("records")], no_figure, bool(self.hunters))
            st.caption(hint)

    def evidence(self, field_id: int, within: PhotoFilter | None = None, stations: list[str] | None = None) -> None:
        show_evidence(self.store, field_id, self.week, [self.pest, *self.hunters], self.unit, within, stations)


def pressure_map(store: Store, fields: pd.DataFrame, weeks: list[str], grower: str | None) -> None:
    if not weeks:
        st.info("Pressure is worked out from the photos and tallies of a field. **Photos** needs no field.")
        address.link("pages/8_Fields.py", label="Add fields", icon=":material/crop_free:")
        return
    field_column, pest_column, unit_column, week_column = choices.choice_columns([1, 1, 0.7, 1.6])
    with field_column:
        field_id = choices.choose_field(fields, every=True) or None
    with week_column:
        week = choices.slide_week(weeks)
    decisions = season.decisions(store, week, field_id, grower)
    pests = choices.pests_by_urgency(decisions) if len(decisions) else []
    # The slider changes the week alone, also to one in which the pest was not counted.
    if st.session_state.get("mapped_field", ...) == field_id and (kept := st.session_state.get("chosen_pest")):
        pests = list(dict.fromkeys([*pests, kept]))
    if not pests:
        st.info("No pest was counted or recognised here in this week.")
        return
    with pest_column:
        pest = choices.choose_pest(pests)
    st.session_state.update(chosen_pest=pest, mapped_field=field_id)
    means = decisions[decisions["taxon"] == pest]
    if means.empty:
        st.info(f"{plain(choices.taxon_name(pest))} were not counted or recognised here in this week.")
        return
    with unit_column:
        unit = choices.choose_unit(means)
    means = means[means["unit"] == unit]
    with pest_column:
        life_stage = choices.choose_life_stage(means)
    means = means[means["life_stage"] == life_stage]
    stations = list_stations(store, field_id)
    stations = stations[stations["field_id"].isin(fields["id"])]
    bays = stations[stations["bay"].notna() & stations["field_id"].isin(means["field_id"])]
    if len(means) == 1 and not bays.empty:
        field_id = int(means["field_id"].iloc[0])
    chart, side = st.columns([3, 1.1])
    with side:
        legend_slot = st.container()
        colours = choices.remembered(
            st.segmented_control,
            "Colour by",
            "colouring",
            list(COLOURINGS),
            "Level",
            required=True,
            help="Change compares each place with the field's last visit. With few units it swings by chance.",
        )
        hunters = choices.choose_enemy_layer(pest)
    view = _View(
        store, grower, field_id, week, pest, life_stage, unit, means, hunters, COLOURINGS[colours], legend_slot
    )
    if field_id and not bays.empty:
        with chart:
            _plan(view, bays)
    else:
        _map(view, fields[fields["id"] == field_id] if field_id else fields, stations, chart, side)
    if len(means) == 1 and (mean := means.iloc[0])["n"]:
        chart.caption(plain(f"{mean['field']} as a whole: {wording.level(mean)}. {wording.certainty(mean)}."))


def _plan(view: _View, bays: pd.DataFrame) -> None:
    rows, enemies = view.split(season.stations(view.store, view.week, [view.pest, *view.hunters], view.field_id))
    scale = wording.scale_words(view.unit, view.means["measure"].iloc[0])
    view.legend(rows, f"Figures are {scale}. Click a station for its photos and tallies.")
    figure = plan_figure(bays, rows, enemies, view.colouring)
    clicks = st.plotly_chart(figure, config=style.PLOTLY_CONFIG, theme=None, on_select="rerun", selection_mode="points")
    clicked = {point.get("customdata") for point in clicks.selection.points}
    for row in rows[rows["station_id"].isin(clicked)].head(1).to_dict("records"):
        with st.container(border=True):
            canvas.describe([row["station"], *map_layers.pressure_lines(row)])
            view.evidence(row["field_id"], PhotoFilter(station_id=row["station_id"]), [row["station"]])


def _map(
    view: _View, fields: pd.DataFrame, stations: pd.DataFrame, chart: DeltaGenerator, side: DeltaGenerator
) -> None:
    stations = stations[stations["latitude"].notna()]
    bounds = _bounds(view, fields, stations)
    if bounds is None:
        chart.info("Nothing here has a position. Give the field a boundary, or its stations a place or a bay and row.")
        with chart:
            address.link("pages/8_Fields.py", label="Fields", icon=":material/crop_free:")
        return
    cells = enemies = pd.DataFrame(columns=["field_id", "west", "south", "east", "north"])
    with side:
        background = controls.choose_background(view.store)
        if len(view.means) <= MOST_FIELDS_IN_CELLS:
            metres = controls.choose_cell_size(bounds)
            cells, enemies = view.split(
                season.cells(view.store, view.week, [view.pest, *view.hunters], view.field_id, metres, view.grower)
            )
    whole = view.means[~view.means["field_id"].isin(cells["field_id"])]
    shapes = map_layers.field_shapes(fields, whole.to_dict("records"), view.colouring, bool(view.hunters))
    with chart:
        if not canvas.drawable(cells):
            return
        shapes += map_layers.pressure_cells(cells, enemies, view.colouring)
        clicked = canvas.clicked_shape(shapes, bounds, background, "pressure_map")
        _open_clicked(view, clicked, cells, stations)
    hints = ["Click for the photos and tallies."]
    if hidden := whole["field_id"].isin(fields["id"][fields["boundary"].isna()]).sum():
        hints.append(f"Not shown, having no boundary: {counted(hidden, 'field')}.")
    if len(whole) > hidden:
        hints.append("A filled field shows its mean, with a blue edge for enemies.")
    if not cells.empty:
        unplaced = view.means["n"].sum() - whole["n"].sum() - cells["n"].sum()
        hints.append(
            f"No position for {wording.effort(unplaced, view.unit)}."
            if unplaced > 0
            else "Empty ground was not sampled."
        )
    view.legend(cells if whole.empty else view.means, " ".join(hints))


def _bounds(view: _View, fields: pd.DataFrame, stations: pd.DataFrame) -> Bounds | None:
    """The same in every week, so that the view holds still under the slider."""
    if bounds := controls.farm_bounds(fields, stations):
        return bounds
    extent = photo_extent(view.store, PhotoFilter(field_id=view.field_id))
    return extent.bounds if extent else None


def _open_clicked(view: _View, key: str | None, cells: pd.DataFrame, stations: pd.DataFrame) -> None:
    for cell in cells.to_dict("records"):
        if map_layers.cell_key(cell) == key:
            _cell_records(view, cell, stations[stations["field_id"] == cell["field_id"]])
    for field in view.means.to_dict("records"):
        if map_layers.field_key(field["field_id"]) == key:
            _field_records(view, field)


@st.dialog("In this cell", width="large", on_dismiss="rerun")
def _cell_records(view: _View, cell: Row, stations: pd.DataFrame) -> None:
    bounds = map_layers.cell_bounds(cell)
    inside = shapely.intersects_xy(shapely.box(*bounds), stations[["longitude", "latitude"]].to_numpy(float))
    canvas.describe(map_layers.pressure_lines(cell))
    view.evidence(cell["field_id"], PhotoFilter(bounds=bounds), stations["name"][inside].tolist())


@st.dialog("In this field", width="large", on_dismiss="rerun")
def _field_records(view: _View, field: Row) -> None:
    canvas.describe([field["field"], *map_layers.pressure_lines(field)])
    if view.field_id is None and st.button("Map this field alone"):
        choices.remember(field=field["field_id"])
        st.rerun()
    view.evidence(field["field_id"])
