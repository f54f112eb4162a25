"""Where in the field a pest was: cells where samples have positions, else a plan of bays and rows."""

from dataclasses import dataclass

import pandas as pd

from pestvision import knowledge
from pestvision.figures import map_layers, printed, scales
from pestvision.reports import season
from pestvision.reports.frames import Frames
from pestvision.store.farm.stations import list_stations
from pestvision.wording import Row

CELL_METRES = (25, 50, 100, 200)
# More cells than this across the field would be specks on paper.
MOST_CELLS = 30


@dataclass(frozen=True)
class FieldMap:
    """A map or plan of one pest in one field. `image` names the picture; `steps` are the legend's colours and words."""

    image: str
    title: str
    steps: list[tuple[str, str]]
    enemies: bool


def field_map(frames: Frames, field: pd.DataFrame, decision: Row, images: dict[str, bytes]) -> FieldMap | None:
    """Draws where the pest was. Adds the picture to `images`. `field` is the field's one row of `list_fields`."""
    taxa = (decision["taxon"], *(link.enemy for link in knowledge.enemies_of(decision["taxon"])))
    field_id, week, metres = decision["field_id"], decision["week"], _cell_metres(field)
    pest, enemies = _split(frames.of_field(field_id, season.cells, week=week, taxon=taxa, metres=metres), decision)
    if not pest.empty:
        shapes = map_layers.field_shapes(field) + map_layers.pressure_cells(pest, enemies, scales.pressure_colour)
        svg, where = printed.map_svg(shapes), f"{metres} m cells"
    else:
        plan = list_stations(frames.store, field_id).dropna(subset=["bay", "row"])
        if plan.empty:
            return None
        pest, enemies = _split(frames.of_field(field_id, season.stations, week=week, taxon=taxa), decision)
        if not pest["station_id"].isin(plan["id"]).any():
            return None
        svg, where = printed.plan_svg(plan, pest, set(enemies["station_id"])), "by station"
    images[name := f"map-{len(images)}.svg"] = svg
    scale = scales.pressure_colour(pest.iloc[0])[0]
    steps = list(zip(scale.colours, scale.words, strict=True))
    return FieldMap(name, f"{scale.title}, {where}", steps, enemies=not enemies.empty)


def _cell_metres(field: pd.DataFrame) -> int:
    boundary = field["boundary"].iloc[0]
    extent = max(printed.in_metres(boundary, boundary.bounds).bounds) if boundary else 0
    return next((metres for metres in CELL_METRES if extent <= MOST_CELLS * metres), CELL_METRES[-1])


def _split(places: pd.DataFrame, decision: Row) -> tuple[pd.DataFrame, pd.DataFrame]:
    is_pest = places["taxon"] == decision["taxon"]
    is_same = (places["unit"] == decision["unit"]) & (places["life_stage"] == decision["life_stage"])
    return places[is_pest & is_same], places[~is_pest & ~places["repeats"] & (places["mean"] > 0)]
