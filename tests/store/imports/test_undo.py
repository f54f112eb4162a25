"""Whatever an import does to the record, taking it back undoes."""

import json
from contextlib import closing, contextmanager
from datetime import date

import pytest
import shapely
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sqlalchemy import select, text

from pestvision.intake.boundaries import read_boundaries
from pestvision.records import InputError
from pestvision.reports.tallies import import_tallies, import_treatments
from pestvision.scouting.tally import Tally
from pestvision.scouting.visit import Visit
from pestvision.store.database import Store
from pestvision.store.farm.stations import list_stations, save_station
from pestvision.store.farm.tallies import add_tallies
from pestvision.store.farm.visits import list_visits, save_visit
from pestvision.store.fields import add_field, import_boundaries, list_fields, update_field
from pestvision.store.imports.history import list_imports
from pestvision.store.imports.undo import take_back
from pestvision.store.schema.photos import metadata
from pestvision.store.storage.engines import DATABASE_FILE, sqlite_engine
from pestvision.store.storage.revisions import migrate
from tests.store.builders import add_queued
from tests.store.farm_builders import crop_on

NAMES = ["North", "South", "East", "West"]


def outline(name, size=1):
    return shapely.box(west := 5 + NAMES.index(name) / 10, 52, west + size / 100, 52.01)


def boundaries(store, *features):
    """Each a name, a grower, a crop and a shape."""
    columns = ("NAME", "GROWER", "CROP")
    rows = [
        {"type": "Feature", "properties": dict(zip(columns, said, strict=True)), "geometry": shape.__geo_interface__}
        for *said, shape in features
    ]
    data = json.dumps({"type": "FeatureCollection", "features": rows}).encode()
    return import_boundaries(store, read_boundaries("farm.geojson", data)).import_id


def sheet(store, *rows, overlap="add"):
    """Each a day of June, a field, a grower, a station, a count, a crop, a stage and a position."""
    lines = ["date,field,grower,station,count,crop,stage,latitude,longitude,taxon,unit,units"]
    lines += [f"2025-06-{day:02},{','.join(map(str, rest))},aphid,leaf,10" for day, *rest in rows]
    answers = {"overlap": overlap, "fill_down": False, "repeats": "separate", "sums": "keep"}
    return import_tallies(store, "a.csv", "\n".join(lines).encode(), **answers).import_id


def sprays(store, *rows, overlap):
    lines = ["date,field,grower,kind,product", *(f"2025-06-{day:02},{at},{of},spray,Soap" for day, at, of in rows)]
    return import_treatments(store, "log.csv", "\n".join(lines).encode(), overlap=overlap, fill_down=False).import_id


def counted(day, field="North", grower="", station="", count=1, crop="", stage="", position=","):
    return day, field, grower, station, count, crop, stage, position


def record(store):
    """Every column of every table, so that what imports learn to change later is covered too."""
    with store.read() as connection:
        return {
            name: sorted(
                (dict(row) for row in connection.execute(select(table)).mappings() if not row.get("deleted")),
                key=lambda row: row.get("id", 0),
            )
            for name, table in metadata.tables.items()
            if name != "import_links"
        }


@contextmanager
def rolled_back(store):
    with store.as_one() as connection, connection.begin_nested() as savepoint:
        yield
        savepoint.rollback()


names, growers = st.sampled_from(NAMES), st.sampled_from(["", "Lee", "Kim"])
days, crops = st.sampled_from([1, 8, 15]), st.sampled_from(["", "Leek", "Maize", "Onion"])
stations, overlaps = st.sampled_from(["", "Gate", "Bay 1"]), st.sampled_from(["replace", "add", "keep"])
positions, stages = st.sampled_from([",", "52.005,5.005", "52.006,5.105"]), st.sampled_from(["", "BBCH 14", "BBCH 30"])
outlines = st.builds(
    lambda name, *said: (name, *said[1:], outline(name, said[0])), names, st.integers(1, 2), growers, crops
)
points = st.builds(shapely.Point, st.sampled_from([5.004, 5.006, 5.104, 5.9]), st.just(52.005))
pins = st.tuples(st.sampled_from(["Gate", "Bay 1"]), growers, st.just(""), points)


def some(rows):
    return st.lists(rows, min_size=1, max_size=3)


@st.composite
def imports(draw):
    """Up to five files. A sheet often begins with rows of the one before, as sheets that grow or are corrected do."""
    made, rows = [], []
    for kind in draw(st.lists(st.sampled_from([sheet, sheet, boundaries, sprays]), min_size=1, max_size=5)):
        if kind is sheet:
            new = some(st.tuples(days, names, growers, stations, st.integers(1, 3), crops, stages, positions))
            rows = rows[: draw(st.integers(0, 3))] + draw(new)
            made.append((sheet, rows, {"overlap": draw(overlaps)}))
        elif kind is sprays:
            made.append((sprays, draw(some(st.tuples(days, names, growers))), {"overlap": draw(overlaps)}))
        else:
            made.append((boundaries, draw(some(outlines | pins)), {}))
    return made


@pytest.fixture
def farm(store):
    """North has an outline and records, South is only a name, East is a grower's, and there is no West."""
    north = add_field(store, "North", "Maize", outline("North"))
    add_field(store, "South")
    add_field(store, "East", grower="Lee")
    add_tallies(store, [Tally(date(2025, 6, 8), "North", None, "aphid", 2, "leaf", 10, stage="BBCH 12")])
    add_queued(store, station_id=save_station(store, north, "Gate"))
    for longitude in (5.015, 5.105, 5.305):
        add_queued(store, position=(52.005, longitude))
    return store


@settings(suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture])
@given(imports(), st.randoms(use_true_random=False))
def test_the_record_after_taking_back_is_the_record_before(farm, files, random):
    with rolled_back(farm):
        first, made = record(farm), []
        for bring, rows, answers in files:
            before = record(farm)
            try:
                with farm.write() as connection, connection.begin_nested():
                    import_id = bring(farm, *rows, **answers)
            except InputError as refusal:
                assert "each have a field" in str(refusal)
                continue
            with rolled_back(farm):
                if import_id:
                    made.append(import_id)
                    take_back(farm, import_id)
                assert record(farm) == before
        random.shuffle(made)
        for import_id in made:
            take_back(farm, import_id)
        assert record(farm) == first


def growers_of(store):
    return dict(list_fields(store)[["name", "grower"]].to_numpy())


def test_a_grower_alone_is_an_import_that_can_be_taken_back(store):
    boundaries(store, ("North", "", "", outline("North")))
    again = boundaries(store, ("North", "Lee", "", outline("North")))
    assert growers_of(store) == {"North": "Lee"} and len(list_imports(store)) == 2
    add_field(store, "North")
    take_back(store, again)
    assert growers_of(store) == {"North": "", "North (2)": ""}


def test_a_field_that_gains_a_grower_holds_its_name_against_the_rest_of_the_file(store):
    add_field(store, "North", boundary=outline("North"))
    boundaries(store, ("North", "Lee", "", outline("North")), ("North", "Lee", "", outline("South")))
    assert growers_of(store) == {"North": "Lee", "North (2)": "Lee"}


def test_what_a_person_has_changed_since_stays(store):
    north = add_field(store, "North", boundary=outline("North"))
    made = boundaries(store, ("North", "Lee", "", outline("North", 1.2)))
    update_field(store, north, grower="Kim", boundary=outline("North", 3))
    take_back(store, made)
    assert growers_of(store) == {"North": "Kim"} and list_fields(store)["boundary"][0].equals(outline("North", 3))


def test_what_a_later_boundary_file_has_too_stays(store):
    north = [("North", "Lee", "Leek", outline("North")), ("Gate", "", "", shapely.Point(5.005, 52.005))]
    first = boundaries(store, *north)
    boundaries(store, *north, ("South", "Lee", "", outline("South")))
    take_back(store, first)
    field = list_fields(store).iloc[0]
    assert (field["name"], field["grower"], field["crop"]) == ("North", "Lee", "Leek") and field["hectares"] > 0
    assert list_stations(store)["name"].tolist() == ["Gate"]


def test_what_a_later_sheet_says_too_stays_from_its_day_on(store):
    north = add_field(store, "North", "Maize")
    first, _ = (sheet(store, counted(day, "North", "Lee", "Bay 1", day, "Leek")) for day in (1, 2))
    take_back(store, first)
    assert list_fields(store)[["grower", "under_glass"]].to_numpy().tolist() == [["Lee", True]]
    assert [crop_on(store, north, date(2025, 6, day)) for day in (1, 2, 30)] == ["Maize", "Leek", "Maize"]


@pytest.mark.parametrize("seen", [None, "Leek"])
def test_a_crop_and_stage_go_unless_a_person_has_named_them_too(store, seen):
    north, day = add_field(store, "North"), date(2025, 6, 1)
    made = sheet(store, counted(1, crop="Leek", stage="BBCH 14"))
    save_visit(store, Visit(day, "North", crop=seen, tallies=[Tally(day, "North", None, "thrips", 2, "leaf", 10)]))
    take_back(store, made)
    assert crop_on(store, north, day) == seen and list_visits(store).empty


def test_a_crop_that_old_records_interrupted_goes_whole(store):
    made = boundaries(store, ("North", "", "Maize", outline("North")))
    sheet(store, counted(1, crop="Leek"))
    assert list_fields(store)["crop"].tolist() == ["Maize"]
    take_back(store, made)
    assert list_fields(store)["crop"].tolist() == ["Leek"]


def test_a_replaced_row_keeps_its_station_to_come_back_to(store):
    first, _, other = (sheet(store, counted(day, station="Gate", count=day)) for day in (1, 8, 15))
    correction = sheet(store, counted(8, station="Gate", count=5), overlap="replace")
    for made in (first, other, correction):
        take_back(store, made)
    assert list_stations(store)["name"].tolist() == ["Gate"] and growers_of(store) == {"North": ""}


def test_outlines_and_positions_that_were_noted_the_earlier_way_come_back(home):
    home.mkdir()
    shapes = {"old": outline("North").wkb, "new": outline("North", 2).wkb, "pin": shapely.Point(5, 52).wkb}
    with closing(Store(home, sqlite_engine(home / DATABASE_FILE))) as old, old.write() as connection:
        migrate(connection, "0006")
        for statement in (
            "INSERT INTO imports (kind, file, added, removed) VALUES ('fields', 'a.kml', 2, 0)",
            "INSERT INTO fields (name, boundary) VALUES ('North', :new)",
            "INSERT INTO stations (field_id, name, latitude, longitude) VALUES (1, 'Gate', 53, 6)",
            "INSERT INTO import_links (import_id, link, table_name, row_id, shape) "
            "VALUES (1, 'reshaped', 'fields', 1, :old), (1, 'reshaped', 'stations', 1, :pin)",
        ):
            connection.execute(text(statement), shapes)
    with closing(Store.open()) as store:
        take_back(store, 1)
        assert list_fields(store)["boundary"][0].equals(outline("North"))
        assert list_stations(store)[["latitude", "longitude"]].to_numpy().tolist() == [[52, 5]]
