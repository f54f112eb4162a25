"""The folium map that every page starts from: no outside request unless asked, and users' text kept as text."""

import json
import re
from collections.abc import Sequence
from urllib.parse import quote

import folium
import numpy as np
import shapely
from branca.element import Element, MacroElement
from folium.template import Template

from pestvision.figures.shapes import Bounds, Shape
from pestvision.intake.tile_addresses import MAX_ZOOM, PLACEHOLDER, STREETS, Tiles

Background = Tiles | None

_CSS = """<style>
.leaflet-container { background: #f4f3ee; font: 13px/1.35 system-ui, sans-serif; border-radius: 8px; }
.leaflet-tooltip { width: max-content; max-width: 230px; white-space: normal; }
.leaflet-tooltip.name { background: rgba(255, 255, 255, .8); border: 0; box-shadow: none; padding: 0 4px;
  font-size: 12px; font-weight: 600; }
.leaflet-tooltip.name::before { display: none; }
.leaflet-interactive:focus { outline: none; }
.corner { background: #fff; border: 2px solid #222; border-radius: 50%; }
</style>"""

_SIGNS = re.compile(r"[^\w ]|_")
DECIMALS = 7  # Of a degree: a centimetre.


def plain(text: str) -> str:
    """Text that neither Jinja, JavaScript nor HTML can take for code.

    folium runs what it has rendered through Jinja again, so `html.escape` would leave `{{7*7}}` to be evaluated.
    """
    return _SIGNS.sub(lambda sign: f"&#{ord(sign[0])};", text)


def _texts(shape: Shape) -> dict[str, str]:
    lines = [plain(line) for line in shape.tip]
    tip = "<br>".join([f"<b>{lines[0]}</b>", *lines[1:]]) if lines else ""
    return {"tip": tip, "label": plain(shape.label), "key": plain(shape.key)}


def blank_map(bounds: Bounds | None, leaflet_url: str) -> folium.Map:
    """A map of `bounds`, or of the world, that takes Leaflet from `leaflet_url` and nothing from anywhere else."""
    chart = folium.Map(tiles=None, control_scale=True, font_size="13px", maxZoom=MAX_ZOOM, zoomSnap=0.25)
    chart.default_js = [("leaflet", f"{leaflet_url}/leaflet.js")]
    chart.default_css = [("leaflet_css", f"{leaflet_url}/leaflet.css")]
    chart.glyphicons_css = ""  # It names a font on a CDN.
    chart.get_root().header.add_child(Element(_CSS))  # type: ignore[attr-defined]
    if bounds:
        west, south, east, north = bounds
        chart.fit_bounds([(south, west), (north, east)], padding=(24, 24), max_zoom=18)
    return chart


def overlay(shapes: Sequence[Shape], background: Background = None) -> folium.FeatureGroup:
    """What is drawn on a map, later shapes on top. It can change while the map keeps the user's pan and zoom."""
    group = folium.FeatureGroup()
    if background:
        _tile_layer(background).add_to(group)
    _Shapes(shapes).add_to(group)
    return group


def _tile_layer(tiles: Tiles) -> folium.TileLayer:
    # Of all braces only Leaflet's own stay, since Jinja would run the others.
    parts = re.split(f"({PLACEHOLDER})", tiles.address)
    parts[::2] = [quote(part, safe=":/?&=%,+@;") for part in parts[::2]]
    credit = plain(tiles.credit or tiles.host)
    if tiles == STREETS:
        credit = f'<a target="_blank" href="https://www.openstreetmap.org/copyright">{credit}</a>'
    # OpenStreetMap refuses requests that name no referring site.
    return folium.TileLayer(
        "".join(parts), attr=credit, max_zoom=MAX_ZOOM, max_native_zoom=tiles.zoom, referrer_policy="origin"
    )


class _Shapes(MacroElement):
    """Far lighter than folium's GeoJson for hundreds of fields: each style is written once, and nothing is parsed."""

    _template = Template("""
        {% macro script(this, kwargs) %}
        (styles => L.geoJson({{ this.features }}, {
            style: feature => styles[feature.properties.style],
            pointToLayer: (feature, point) => L.circleMarker(point, styles[feature.properties.style]),
            onEachFeature(feature, layer) {
                const { tip, label } = feature.properties;
                if (label) layer.bindTooltip(label, { permanent: true, direction: "center", className: "name" });
                else if (tip) layer.bindTooltip(tip, { sticky: true });
                // Tells a second click on a shape from the first. A new object, as the last one is kept to compare.
                layer.on("click", () => { feature.properties = { ...feature.properties, clicked_at: Date.now() }; });
            },
        }))({{ this.styles|tojson }}).addTo({{ this._parent.get_name() }});
        {% endmacro %}
    """)

    def __init__(self, shapes: Sequence[Shape]) -> None:
        super().__init__()
        self._name = "Shapes"
        geometries = np.array([shape.geometry for shape in shapes], object)
        outlines = shapely.to_geojson(shapely.transform(geometries, lambda points: points.round(DECIMALS)))
        styles: dict[tuple, int] = {}
        features = []
        for shape, outline in zip(shapes, outlines, strict=True):
            style = styles.setdefault(tuple(shape.style.items()), len(styles))
            properties = json.dumps({"style": style, **_texts(shape)})
            features.append(f'{{"type":"Feature","geometry":{outline},"properties":{properties}}}')
        self.features = f"[{','.join(features)}]"
        self.styles = [dict(style) for style in styles]


def bounds_of(geometries: Sequence[shapely.Geometry]) -> Bounds | None:
    if not geometries:
        return None
    west, south, east, north = shapely.total_bounds(geometries)
    return float(west), float(south), float(east), float(north)


class OutlinePen(MacroElement):
    """Draws one outline, a corner a click; corners can be dragged, and a click on one removes it.

    folium's Draw plug-in comes from a CDN and so fails offline. The outline is handed to streamlit-folium as that
    plug-in would hand it over.
    """

    _template = Template("""
        {% macro script(this, kwargs) %}
        var drawnItems = L.featureGroup().addTo({{ this._parent.get_name() }});
        (map => {
            let corners = [];
            const redraw = () => {
                const points = corners.map(corner => corner.getLatLng().wrap());
                drawnItems.clearLayers();
                if (points.length > 1) {
                    const draw = points.length > 2 ? L.polygon : L.polyline;
                    draw(points, { color: {{ this.colour|tojson }}, interactive: false }).addTo(drawnItems);
                }
                map.fire("draw:edited");
            };
            map.doubleClickZoom.disable();
            map.getContainer().style.cursor = "crosshair";
            map.on("click", event => {
                const icon = L.divIcon({ className: "corner", iconSize: [16, 16] });
                const corner = L.marker(event.latlng, { icon, draggable: true }).addTo(map);
                corner.on("drag", redraw).on("click", () => {
                    corners = corners.filter(other => other !== corner);
                    corner.remove();
                    redraw();
                });
                corners.push(corner);
                redraw();
            });
        })({{ this._parent.get_name() }});
        {% endmacro %}
    """)

    def __init__(self, colour: str) -> None:
        super().__init__()
        self._name = "OutlinePen"
        self.colour = colour
