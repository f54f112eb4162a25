"""Shows a map in a page and says what was clicked or drawn on it."""

import html
from collections.abc import Iterable, Sequence
from typing import Any

import folium
import pandas as pd
import shapely
import streamlit as st
from shapely.geometry import shape
from streamlit_folium import st_folium

from pestvision.figures import maps, style
from pestvision.figures.maps import Background
from pestvision.figures.scales import Scale
from pestvision.figures.shapes import Bounds, Shape
from pestvision.ui.leaflet import served_leaflet
from pestvision.ui.text import plain

HEIGHT = 520
MOST_CELLS = 3000


def drawable(cells: pd.DataFrame) -> bool:
    if len(cells) > MOST_CELLS:
        st.warning(f"That makes {len(cells):,} cells, and a map takes {MOST_CELLS:,}. Choose larger cells.")
    return len(cells) <= MOST_CELLS


def describe(lines: Sequence[str]) -> None:
    """What a shape's tip says, for the page: a phone has no hover."""
    st.markdown("  \n".join([f"**{plain(lines[0])}**", *map(plain, lines[1:])]))


def clicked_shape(shapes: Sequence[Shape], bounds: Bounds | None, background: Background, key: str) -> str | None:
    """Shows the shapes, and gives the key of one in the run that follows a click on it."""
    feature = _show(_blank(bounds), shapes, background, key, "last_active_drawing")
    if not feature or feature["properties"] == st.session_state.get(f"{key}_answered"):
        return None
    st.session_state[f"{key}_answered"] = feature["properties"]
    return html.unescape(feature["properties"]["key"])


def clicked_point(
    shapes: Sequence[Shape], bounds: Bounds | None, background: Background, key: str
) -> tuple[float, float] | None:
    """Shows the shapes and a pin on the last click, and gives that click's latitude and longitude."""

    def live(pin: dict[str, float] | None) -> dict[str, float] | None:
        return None if pin == st.session_state.get(f"{key}_lifted") else pin

    if pin := live(_last_click(key)):
        style = {"radius": 9, "color": "#fff", "weight": 3, "fillColor": "#222", "fillOpacity": 1}
        shapes = [*shapes, Shape(shapely.Point(pin["lng"], pin["lat"]), style)]
    point = live(_show(_blank(bounds), shapes, background, key, "last_clicked"))
    return (point["lat"], point["lng"]) if point else None


def lift_pin(key: str) -> None:
    """Until the next click. The map keeps its view."""
    st.session_state[f"{key}_lifted"] = _last_click(key)


def _last_click(key: str) -> dict[str, float] | None:
    return (st.session_state.get(key) or {}).get("last_clicked")


def drawn_outline(
    shapes: Sequence[Shape], bounds: Bounds | None, background: Background, key: str
) -> shapely.Polygon | None:
    """Shows the shapes, and gives the outline that the user has drawn over them once it has three corners."""
    chart = _blank(bounds)
    maps.OutlinePen(style.PEST).add_to(chart)
    drawings = _show(chart, shapes, background, key, "all_drawings") or []
    outlines = [shape(drawing["geometry"]) for drawing in drawings]
    return next((outline for outline in outlines if isinstance(outline, shapely.Polygon)), None)


def legend(scales: Iterable[Scale], no_figure: str, enemies: bool) -> None:
    """Draws a map's legend. `no_figure` says what an empty, dashed cell stands for."""
    parts = []
    for scale in dict.fromkeys(scales):
        keys = [_key(f"background:{colour}", words) for colour, words in zip(scale.colours, scale.words, strict=True)]
        parts.append(f"<b>{scale.title}</b><ul>{''.join(keys)}</ul>")
    others = _key("border-style:dashed", no_figure)
    if enemies:
        others += _key(f"background:{style.ENEMY};border:0;transform:rotate(45deg) scale(.65)", "Natural enemies seen")
    st.html(f'<div class="legend">{"".join(parts)}<ul>{others}</ul></div>')


def _key(look: str, words: str) -> str:
    return f'<li><i style="{look}"></i>{words}</li>'


def _blank(bounds: Bounds | None) -> folium.Map:
    return maps.blank_map(bounds, f"../{served_leaflet()}")


def _show(chart: folium.Map, shapes: Sequence[Shape], background: Background, key: str, wanted: str) -> Any:
    # Asking for one value only keeps panning and zooming from running the page again.
    answer = st_folium(
        chart,
        key=key,
        height=HEIGHT,
        use_container_width=True,
        feature_group_to_add=maps.overlay(shapes, background),
        returned_objects=[wanted],
        wrap_longitude=True,
    )
    return answer.get(wanted)
