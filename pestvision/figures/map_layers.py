"""Fields, cells, stations and enemies as shapes for a map."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
import shapely

from pestvision import knowledge, wording
from pestvision.figures import scales, style
from pestvision.figures.scales import Scale
from pestvision.figures.shapes import Bounds, Shape
from pestvision.wording import Row

Colouring = Callable[[Row], tuple[Scale, str | None]]

MOST_NAMES = 25
# A field or cell narrower than this share of the whole map would be under a few pixels, so it gets a dot as well.
SPECK = 1 / 150
_OUTLINE = {"color": "#4A5A50", "weight": 1.5, "fillColor": "#FFFFFF", "fillOpacity": 0.25}
_NO_FIGURE = {"color": style.MUTED, "weight": 1.5, "dashArray": "3 3", "fillOpacity": 0}
_ENEMY_RING = {"color": style.ENEMY, "weight": 2.5}
_ENEMY = {"color": "#FFFFFF", "weight": 1, "fillColor": style.ENEMY, "fillOpacity": 1, "interactive": False}


def field_shapes(
    fields: pd.DataFrame,
    means: Sequence[Row] = (),
    colouring: Colouring = scales.pressure_colour,
    enemies: bool = False,
) -> list[Shape]:
    """Boundaries with their names. A decision in `means` fills its field, and rings it if it has `enemies`."""
    mapped = fields[fields["boundary"].notna()]
    if mapped.empty:
        return []
    boundaries = mapped["boundary"].to_numpy()
    corners = shapely.bounds(boundaries)
    extent = (corners[:, 2:].max(axis=0) - corners[:, :2].min(axis=0)).max()
    specks = (corners[:, 2:] - corners[:, :2]).max(axis=1) < extent * SPECK
    # Detail that is finer than any zoom a user would choose for this map only makes the page heavy.
    outlines = shapely.simplify(boundaries, min(extent / 5000, 2e-5), preserve_topology=False)
    outlines = np.where(shapely.is_empty(outlines), boundaries, outlines)
    mean_of = {row["field_id"]: row for row in means}
    shapes = []
    for field_id, name, outline, speck in zip(mapped["id"], mapped["name"].tolist(), outlines, specks, strict=True):
        paint, tip, key = _OUTLINE, [name], field_key(field_id)
        if (row := mean_of.get(field_id)) is not None:
            paint, tip = _OUTLINE | _fill(colouring(row)[1]) | {"weight": 1.5}, [name, *pressure_lines(row)]
            if enemies and row["enemies"]:
                paint, tip = paint | _ENEMY_RING, [*tip, wording.enemy_evidence(row)]
        shapes.append(Shape(outline, paint, tip, key=key))
        if speck:
            shapes.append(Shape(outline.centroid, paint | {"radius": 5}, tip, key=key))
        elif len(mapped) <= MOST_NAMES:
            shapes.append(_name(outline, name))
    return shapes


def _name(outline: shapely.Geometry, name: str) -> Shape:
    """Just inside the northern edge, clear of the cells and of the next field."""
    west, south, east, north = outline.bounds
    strip = shapely.clip_by_rect(outline, west, north - (north - south) / 7, east, north)
    return Shape(strip.representative_point(), {"stroke": False, "fill": False, "interactive": False}, label=name)


def station_shapes(stations: pd.DataFrame) -> list[Shape]:
    paint = {"radius": 4, "color": "#FFFFFF", "weight": 1, "fillColor": style.INK, "fillOpacity": 1}
    placed = stations[stations["latitude"].notna()].to_dict("records")
    return [Shape(shapely.Point(row["longitude"], row["latitude"]), paint, [row["name"]]) for row in placed]


def pressure_cells(cells: pd.DataFrame, enemies: pd.DataFrame, colouring: Colouring) -> list[Shape]:
    """A square for each cell, coloured by its pest's level.

    `enemies` has a row for each cell and enemy; those that were seen are marked, and listed on hover.
    """
    seen = enemies_by(enemies, cell_key, wording.taxon_level)
    return _cells(cells, seen, lambda row: (colouring(row)[1], [row["field"], *pressure_lines(row)]))


def share_cells(cells: pd.DataFrame, enemies: pd.DataFrame, taxon: str) -> list[Shape]:
    """A square for each cell, coloured by its share of photos with the taxon.

    `enemies` is the share of photos with any enemy, in the same cells.
    """
    seen = enemies_by(enemies, cell_key, lambda row: f"Natural enemies in {row['total']:.0f} of them")
    return _cells(cells, seen, lambda row: (scales.SHARE_OF_PHOTOS.colour(row["mean"]), share_lines(row, taxon)))


def field_key(field_id: int) -> str:
    return f"field:{field_id}"


def cell_bounds(row: Row) -> Bounds:
    return row["west"], row["south"], row["east"], row["north"]


def cell_key(row: Row) -> str:
    return f"cell:{row.get('field_id', '')}:{row['south']:.7f}:{row['west']:.7f}"


def enemies_by(enemies: pd.DataFrame, place: Callable[[Row], str], say: Callable[[Row], str]) -> dict[str, list[str]]:
    seen: dict[str, list[str]] = {}
    for row in enemies.to_dict("records"):
        if row["mean"] > 0:
            seen.setdefault(place(row), []).append(say(row))
    return seen


def pressure_lines(row: Row) -> list[str]:
    if row["n"] == 0:
        return ["Not assessed", wording.left_out(row)]
    lines = [wording.taxon_level(row), wording.certainty(row)]
    if pd.notna(row["threshold"]):
        lines.append(f"Threshold: {wording.threshold(row)}")
    if pd.notna(row.get("previous_mean")):
        lines.append(f"Last visit: {wording.level(row, 'previous_mean')}")
    return lines


def share_lines(row: Row, taxon: str) -> list[str]:
    skipped = [f"{wording.effort(row['not_assessed'], 'photo')} not assessed"] if row["not_assessed"] else []
    if row["n"] == 0:
        return skipped
    mean, low, high = (wording.amount(row[column], "share") for column in ("mean", "low", "high"))
    found = f"{knowledge.taxon(taxon).name} in {row['total']:.0f} of {wording.effort(row['n'], 'photo')}"
    return [found, f"{mean}, 95% interval {low} to {high}", *skipped]


def _cells(
    cells: pd.DataFrame, enemies: dict[str, list[str]], describe: Callable[[Row], tuple[str | None, list[str]]]
) -> list[Shape]:
    shapes = []
    extent = max(cells["east"].max() - cells["west"].min(), cells["north"].max() - cells["south"].min())
    for row in cells.to_dict("records"):
        colour, tip = describe(row)
        key = cell_key(row)
        square = shapely.box(*cell_bounds(row))
        tip += enemies.get(key, [])
        shapes.append(Shape(square, _fill(colour), tip, key=key))
        if row["east"] - row["west"] < extent * SPECK:
            ring = _ENEMY_RING if key in enemies else {}
            shapes.append(Shape(square.centroid, _fill(colour) | ring | {"radius": 5}, tip, key=key))
        if key in enemies:
            shapes.append(Shape(_diamond(row), _ENEMY))
    return shapes


def _diamond(cell: Row) -> shapely.Polygon:
    x, y = (cell["west"] + cell["east"]) / 2, (cell["south"] + cell["north"]) / 2
    across, up = (cell["east"] - cell["west"]) * 0.28, (cell["north"] - cell["south"]) * 0.28
    return shapely.Polygon([(x - across, y), (x, y - up), (x + across, y), (x, y + up)])


def _fill(colour: str | None) -> dict[str, object]:
    if colour is None:
        return _NO_FIGURE
    return {"color": "#5B534A", "weight": 0.8, "fillColor": colour, "fillOpacity": 0.9}
