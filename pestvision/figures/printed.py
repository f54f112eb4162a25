"""Trends, maps and greenhouse plans as SVG, for the report. Plotly and folium would need a browser to draw them."""

import io
import math
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
import shapely
from matplotlib import dates, ticker
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from shapely import affinity
from shapely.plotting import patch_from_polygon

from pestvision.figures import scales, style
from pestvision.figures.bays import side_by_side
from pestvision.figures.shapes import Bounds, Shape
from pestvision.figures.trends import EVENT_COLOURS, WEEK, Trend
from pestvision.scouting.grid import METRES_PER_DEGREE
from pestvision.wording import amount

FONTS = ["Helvetica Neue", "Arial", "Liberation Sans", "DejaVu Sans"]
MAP_INCHES = (2.7, 2.0)

_RC_PARAMS: dict[Any, Any] = {
    # Text stays text, so that the reader's own fonts draw names in any script.
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.sans-serif": FONTS,
    "font.size": 8,
    "text.color": style.INK,
    "axes.labelcolor": style.MUTED,
    "axes.edgecolor": style.NOT_SAMPLED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "xtick.color": style.NOT_SAMPLED,
    "xtick.labelcolor": style.MUTED,
    "ytick.labelcolor": style.MUTED,
    "ytick.major.size": 0,
    "grid.color": style.GRID,
    "legend.frameon": False,
    "legend.fontsize": 7.5,
}
_ENEMY_LINES = (("-", "D"), ("--", "s"), (":", "^"), ("-.", "o"), ("-", "x"))
_EVENT_MARKERS = {"spray": "v", "release": "*"}
# Matplotlib's settings are global, and the dashboard serves each visitor in a thread.
_drawing = threading.Lock()


def trend_svg(trend: Trend) -> bytes:
    with _figure((4.4, 2.9 if trend.enemies else 2.4)) as figure:
        heights = [3, 1.2] if trend.enemies else [1]
        figure.subplots(len(heights), sharex=True, height_ratios=heights)
        panels = figure.axes
        _draw_pest(panels[0], trend)
        for place, (label, visits) in enumerate(trend.enemies.items()):
            dash, marker = _ENEMY_LINES[place % len(_ENEMY_LINES)]
            panels[1].plot(visits["mean"], marker + dash, color=style.ENEMY, label=label, ms=3, lw=1, clip_on=False)
            panels[1].set_ylabel("Enemies")
        _draw_events(panels, trend.events)
        for panel in panels:
            panel.set_ylim(0, trend.top() if panel is panels[0] else panel.get_ylim()[1] * 1.06)
            panel.grid(axis="y")
            panel.set_axisbelow(True)
            panel.locator_params(axis="y", nbins=5 if panel is panels[0] else 2)
        days = [*trend.threshold_steps[0], *pd.to_datetime(trend.events["date"])]
        panels[-1].set_xlim(min(days) - WEEK / 4, max(days) + WEEK / 4)
        mondays = pd.date_range(min(days), max(days), freq="W-MON", normalize=True)
        panels[-1].set_xticks(mondays[:: math.ceil(len(mondays) / 6)])
        panels[-1].xaxis.set_major_formatter(dates.DateFormatter("%b %Y" if trend.spans_years else "%d %b"))
        roomy = all(len(label) < 36 for label in (f"{trend.name}, with 95% interval", *trend.enemies))
        figure.legend(loc="outside lower left", ncols=1 + roomy, columnspacing=1, handlelength=2.2)
        return _svg(figure)


def map_svg(shapes: Sequence[Shape]) -> bytes:
    """The dashboard map's polygons, north up, with a scale bar. It holds no coordinates."""
    polygons = [shape for shape in shapes if shape.geometry.area > 0]
    bounds = tuple(shapely.total_bounds([shape.geometry for shape in polygons]))
    *_, width, height = in_metres(shapely.box(*bounds), bounds).bounds
    with _figure(MAP_INCHES) as figure:
        axes = figure.subplots()
        for shape in polygons:
            paint = shape.style
            axes.add_patch(
                patch_from_polygon(
                    in_metres(shape.geometry, bounds),
                    facecolor=to_rgba(paint.get("fillColor", "none"), paint["fillOpacity"]),
                    edgecolor=paint["color"],
                    linewidth=paint["weight"] * 0.6,
                    linestyle="--" if "dashArray" in paint else "-",
                )
            )
        extent = max(width, height)
        magnitude = 10 ** math.floor(math.log10(extent / 3))
        bar = max(step * magnitude for step in (1, 2, 5) if step * magnitude <= extent / 3)
        axes.plot([0, bar], [-0.06 * extent] * 2, color=style.INK, linewidth=1.5, solid_capstyle="butt")
        axes.text(bar + 0.02 * extent, -0.06 * extent, f"{bar:,g} m, north is up", va="center", color=style.MUTED)
        axes.set(xlim=(-0.02 * extent, max(width, 0.8 * extent) * 1.02), ylim=(-0.1 * extent, height + 0.02 * extent))
        axes.set_aspect("equal")
        axes.set_axis_off()
        return _svg(figure)


def in_metres(geometry: shapely.Geometry, bounds: Bounds) -> shapely.Geometry:
    """From degrees to metres east and north of the corner of `bounds`. The earth is flat enough across a field."""
    west, south, _, north = bounds
    across = METRES_PER_DEGREE * math.cos(math.radians((south + north) / 2))
    return affinity.scale(affinity.translate(geometry, -west, -south), across, METRES_PER_DEGREE, origin=(0, 0))


def plan_svg(stations: pd.DataFrame, pressure: pd.DataFrame, guarded: set[int]) -> bytes:
    """The greenhouse plan for the report.

    `stations` all have a bay and a row. Those whose id is in `guarded` had an enemy.
    """
    by_station = {row["station_id"]: row for row in pressure.to_dict("records")}
    roomy = stations["bay"].nunique() <= 8 and stations["row"].nunique() <= 10
    with _figure(MAP_INCHES) as figure:
        axes = figure.subplots()
        for station in side_by_side(stations).to_dict("records"):
            x, y, width, row = station["x"], station["row"], station["width"], by_station.get(station["id"])
            colour = scales.pressure_colour(row)[1] if row else None
            square = Rectangle((x - width / 2, y - 0.44), width, 0.88, facecolor=colour or "none", linewidth=0.5)
            square.set(edgecolor=style.MUTED if row else style.GRID, linestyle="--" if row and not colour else "-")
            axes.add_patch(square)
            if row and roomy:
                ink = style.ink_on(colour or "#FFFFFF")
                axes.text(x, y, amount(row["mean"], row["measure"]), ha="center", va="center", color=ink, size=7)
            if station["id"] in guarded:
                axes.plot(
                    x + width / 3,
                    y - 0.26,
                    "D",
                    color=style.ENEMY,
                    markersize=3.5 if roomy else 2,
                    mec="#FFFFFF",
                    mew=0.3,
                )
        axes.set(xlim=(stations["bay"].min() - 0.5, stations["bay"].max() + 0.5), xlabel="Bay", ylabel="Row")
        axes.set_ylim(stations["row"].max() + 0.5, stations["row"].min() - 0.5)
        axes.locator_params(integer=True, min_n_ticks=1)
        axes.tick_params(length=0)
        axes.spines["bottom"].set_visible(False)
        return _svg(figure)


def _draw_pest(axes: Axes, trend: Trend) -> None:
    visits = trend.visits
    bar = min(5, 120 / len(visits))
    axes.vlines(visits.index, visits["low"], visits["high"], color=style.PEST, alpha=0.25, linewidth=bar)
    label = f"{trend.name}, with 95% interval"
    axes.plot(visits["mean"], color=style.PEST, marker="o", markersize=3.5, linewidth=1.5, label=label, clip_on=False)
    if visits["threshold"].notna().any():
        axes.plot(*trend.threshold_steps, color=style.INK, linestyle="--", linewidth=1, label="Threshold")
    if not trend.minimums.empty:
        axes.plot(trend.minimums, "^", color=style.PEST, markersize=8, label="At least this", clip_on=False)
    if not (unread := visits.index[visits["n"] == 0]).empty:
        _mark(axes, unread, 0.05, "x", style.MUTED, "Not assessed")
    axes.set_ylabel(trend.scale)
    if trend.measure != "count":
        axes.yaxis.set_major_formatter(ticker.PercentFormatter(1))


def _draw_events(panels: Sequence[Axes], events: pd.DataFrame) -> None:
    for kind, colour in EVENT_COLOURS.items():
        days = pd.DatetimeIndex(events.loc[events["kind"] == kind, "date"])
        if days.empty:
            continue
        _mark(panels[0], days, 1, _EVENT_MARKERS[kind], colour, kind.capitalize())
        for panel in panels:
            place = panel.get_xaxis_transform()
            panel.vlines(days, 0, 1, transform=place, color=colour, alpha=0.45, linewidth=0.6, linestyle=":")


def _mark(axes: Axes, days: pd.Index, height: float, marker: str, colour: str, label: str) -> None:
    place = axes.get_xaxis_transform()
    axes.plot(days, np.full(len(days), height), marker, color=colour, label=label, transform=place, clip_on=False)


@contextmanager
def _figure(inches: tuple[float, float]) -> Iterator[Figure]:
    with _drawing, matplotlib.rc_context(_RC_PARAMS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font|Matplotlib currently does not support")
        yield Figure(inches, layout="constrained")


def _svg(figure: Figure) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format="svg", transparent=True, metadata={"Date": None})
    return file.getvalue()
