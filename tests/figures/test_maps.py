import html
import json
import math
import re
from urllib.parse import unquote

import pandas as pd
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from pestvision.figures import map_layers, maps, scales, style
from pestvision.figures.plan import plan_figure
from pestvision.figures.shapes import Shape
from pestvision.intake.tile_addresses import OPEN_IMAGERY, STREETS, Tiles

AWKWARD = ["{{7*7}}", "Plot {# 3", "{% raw %}", "<img src=x onerror=alert(1)>", "`${1}`</script>", "a\\'\"\nb", "田 Ø"]


def rendered(shapes, background=None):
    chart = maps.blank_map((5, 52, 5.1, 52.1), "../leaflet")
    maps.overlay(shapes, background).add_to(chart)
    return chart.get_root().render()


def cell(**changes):
    place = {"field_id": 1, "field": "North", "west": 5.0, "south": 52.0, "east": 5.001, "north": 52.001}
    figure = {"taxon": "aphid", "unit": "plant", "measure": "count", "n": 10, "mean": 30.0, "low": 12.0, "high": 90.0}
    others = {
        "life_stage": "",
        "threshold_measure": "count",
        "threshold": 20.0,
        "previous_mean": math.nan,
        "targeted": 0,
        "not_assessed": 0,
        "uncounted": 0,
    }
    return place | figure | others | changes


@given(st.text())
def test_plain_text_has_nothing_that_code_is_made_of(text):
    assert not set(re.sub(r"&#\d+;", "", maps.plain(text))) & set("{}<>&`$\\\"'%#\n\u2028")


@pytest.mark.parametrize("name", AWKWARD)
def test_a_name_reaches_the_browser_letter_for_letter(name):
    page = rendered([Shape(shapely.Point(5, 52), tip=[name], label=name, key=name)])
    (feature,) = json.loads(re.search(r"L.geoJson\((\[.*\]), ", page)[1])
    shown = feature["properties"]
    assert [html.unescape(shown[part]) for part in ("tip", "label", "key")] == [f"<b>{name}</b>", name, name]
    assert "<" not in shown["label"]


def test_only_a_chosen_base_map_names_another_machine():
    def hosts(background):
        return set(re.findall(r"https?://([\w.]+)", rendered([], background)))

    assert hosts(None) == set()
    assert hosts(STREETS) == {"tile.openstreetmap.org", "www.openstreetmap.org"}
    assert hosts(OPEN_IMAGERY["United States"]) == {"basemap.nationalmap.gov"}
    assert "Geological Survey" in rendered([], OPEN_IMAGERY["United States"])
    assert "_blank" in rendered([], STREETS)


@pytest.mark.parametrize("text", AWKWARD)
def test_a_tile_address_and_its_credit_stay_text(text):
    page = rendered([], Tiles("https://example.org/{z}/{x}/{-y}?key=" + text, text, 18))
    address, credit = re.search(r'L.tileLayer\(\s*(".*"),.*\n(?:.*\n)*?\s*"attribution": (".*"),', page).groups()
    assert unquote(json.loads(address)) == "https://example.org/{z}/{x}/{-y}?key=" + text
    assert (html.unescape(json.loads(credit)), "<" in json.loads(credit)) == (text, False)


@pytest.mark.parametrize(
    ("mean", "step"), [(0, 0), (1e-9, 1), (9.9, 1), (10, 2), (19.9, 2), (20, 3), (40, 4), (1e6, 4)]
)
def test_colours_are_tied_to_the_threshold(mean, step):
    assert scales.pressure_colour(cell(mean=mean)) == (scales.AGAINST_THRESHOLD, style.PRESSURE_COLOURS[step])


@pytest.mark.parametrize(("mean", "words"), [(1, "Present, not counted"), (20, "At or over")])
def test_a_colony_too_dense_to_count_is_not_painted_as_a_light_infestation(mean, words):
    scale, colour = scales.pressure_colour(cell(mean=mean, uncounted=1))
    assert scale.words[scale.colours.index(colour)] == words


def test_no_threshold_never_takes_a_thresholds_colour_and_no_figure_takes_none():
    colours = {scales.pressure_colour(cell(mean=mean, threshold=math.nan))[1] for mean in (0, 0.5, 5, 50, 500)}
    assert len(colours) == 5
    assert colours.isdisjoint(style.PRESSURE_COLOURS)
    assert scales.pressure_colour(cell(mean=math.nan, n=0))[1] is None


@pytest.mark.parametrize(
    ("before", "now", "words"),
    [
        (10, 5, "Halved or less"),
        (10, 7, "Lower"),
        (10, 12.5, "About the same"),
        (0, 0, "About the same"),
        (10, 13, "Higher"),
        (10, 20, "Doubled or more"),
        (0, 0.1, "Doubled or more"),
        (math.nan, 3, None),
    ],
)
def test_change_since_the_last_visit(before, now, words):
    scale, colour = scales.change_colour(cell(mean=now, previous_mean=before))
    assert dict(zip(scale.colours, scale.words, strict=True)).get(colour) == words


def test_a_cell_gives_its_interval_and_effort_and_marks_only_enemies_that_were_seen():
    enemies = pd.DataFrame([cell(taxon="ladybird", mean=0.4), cell(taxon="lacewing", mean=0.0)])
    square, mark = map_layers.pressure_cells(pd.DataFrame([cell()]), enemies, scales.pressure_colour)
    assert square.tip == [
        "North",
        "Aphids: 30 per plant",
        "95% interval 12 to 90, from 10 plants",
        "Threshold: 20 per plant",
        "Ladybirds: 0.4 per plant",
    ]
    assert mark.style["fillColor"] == style.ENEMY
    assert square.geometry.contains(mark.geometry)


def test_fields_far_apart_stay_visible_as_dots():
    boundaries = [shapely.box(5, 52, 5.002, 52.002), shapely.box(9, 56, 9.002, 56.002), None]
    shapes = map_layers.field_shapes(pd.DataFrame({"id": [1, 2, 3], "name": list("ABC"), "boundary": boundaries}))
    assert [shape.key for shape in shapes if shape.style.get("radius")] == ["field:1", "field:2"]


def test_the_plan_keeps_zero_not_assessed_and_not_sampled_apart():
    stations = pd.DataFrame({"id": [1, 2, 3], "name": ["<b>A", "B", "C"], "bay": [1, 2, 3], "row": 1})
    rows = pd.DataFrame([cell(station_id=1, mean=0.0), cell(station_id=2, mean=math.nan, n=0, not_assessed=1)])
    figure = plan_figure(stations, rows, rows[:0], scales.pressure_colour)
    assert [square.fillcolor for square in figure.layout.shapes] == [style.PRESSURE_COLOURS[0], None, None]
    tips = [tip.split("<br>")[:2] for tip in figure.data[0].hovertext]
    assert tips == [["&lt;b&gt;A", "Aphids: 0 per plant"], ["B", "Not assessed"], ["C", "Not sampled"]]


def test_two_stations_in_one_bay_stand_side_by_side():
    stations = pd.DataFrame({"id": [1, 2], "name": ["Hot", "Calm"], "bay": 1, "row": 1})
    rows = pd.DataFrame([cell(station_id=1, mean=900.0), cell(station_id=2, mean=0.0)])
    hot, calm = plan_figure(stations, rows, rows[:0], scales.pressure_colour).layout.shapes
    assert [hot.x0, hot.x1, calm.x0, calm.x1] == pytest.approx([0.54, 1, 1, 1.46])
