from datetime import date, datetime

import pytest
import shapely

from pestvision.reports import season
from pestvision.reports.weekly import grower_report
from pestvision.scouting.tally import Tally
from pestvision.scouting.visit import Visit
from pestvision.store.farm import trash
from pestvision.store.farm.preferences import read_preferences
from pestvision.store.farm.seasons import list_seasons
from pestvision.store.farm.stations import add_bays, list_stations
from pestvision.store.farm.tallies import add_tallies, list_tallies
from pestvision.store.farm.thresholds import list_thresholds
from pestvision.store.farm.treatments import list_treatments
from pestvision.store.farm.visits import list_visits, save_visit
from pestvision.store.fields import add_field, list_fields
from pestvision.store.gallery import photo_detail
from tests.store.builders import add_analysed, add_queued
from tests.store.farm_builders import WEEK, photo
from tests.ui.pages import button, component_data, labelled, open_page, page_text

DAY = date(2026, 7, 1)
NOON = datetime(2026, 7, 1, 12)
INSIDE = (52.001, 5.001)
TICKED = {"selection": {"rows": [0], "columns": [], "cells": []}}
PAGES = ["app.py", *(f"pages/{name}.py" for name in ("5_Map", "6_Trends", "7_Tallies", "8_Fields", "9_Thresholds"))]


def cotton(store, name, aphids=None, leaves=40, day=DAY):
    """A field whose threshold is 50 aphids a leaf."""
    field = add_field(store, name, "cotton")
    if aphids is not None:
        add_tallies(store, [Tally(day, name, None, "aphid", aphids * leaves, "leaf", leaves)])
    return field


def readings(app):
    return [element.proto.body for element in app.get("html") if 'class="reading"' in element.proto.body]


def upload(app, name, text):
    app.file_uploader[0].set_value((name, text.encode(), "text/plain")).run()


@pytest.mark.parametrize("script", PAGES)
def test_an_empty_record_says_what_to_do(script):
    app = open_page(script)
    assert not app.error
    assert app.main.get("page_link") or app.file_uploader or app.button


def test_the_example_farm_fills_every_page_and_leaves_the_record_empty(store):
    app = open_page("app.py")
    button(app, "Look around an example farm").click().run()
    assert "fields need you" in page_text(app)
    for script in PAGES[1:]:
        app.switch_page(script).run()
        assert not app.exception
        assert not app.error
        assert "Example farm" in page_text(app)
    assert list_fields(store).empty


def listed(app, key):
    return next(table.value for table in app.dataframe if table.key == key)


def test_the_overview_lists_every_pest_that_needs_attention_and_leads_to_its_tallies(store):
    for name, aphids in (("A low", 5), ("B unvisited", None), ("C <high>", 200), ("D close", 48)):
        cotton(store, name, aphids)
    add_tallies(store, [Tally(DAY, "C <high>", None, "whitefly", 400, "leaf", 40)])
    app = open_page("app.py")
    assert "2 of 4 fields need you" in page_text(app)
    expected = ["C &lt;high&gt;", "200 per leaf", "Whiteflies", "D close", "Close: look again"]
    assert all(words in reading for words, reading in zip(expected, readings(app), strict=True))
    assert "enemies" not in "".join(readings(app))
    assert listed(app, "other_fields")["call"].tolist() == ["Not sampled", "Below threshold"]

    app.button(key="open_3").click().run()
    app.toggle[0].set_value(True).run()
    assert app.dataframe[0].value[["field", "count", "units"]].to_numpy().tolist() == [["C <high>", 8000, 40]]


def test_a_new_week_hides_neither_last_weeks_urgent_field_nor_an_open_recheck(store):
    for name, aphids in (("Friday", 200), ("Calm", 2), ("Monday", 2)):
        cotton(store, name, aphids, day=date(2026, 7, 3))
        save_visit(store, Visit(date(2026, 7, 3), name, recheck_on=date(2026, 7, 6) if aphids == 2 else None))
    add_tallies(store, [Tally(date(2026, 7, 6), "Monday", None, "aphid", 5, "leaf", 40)])
    app = open_page("app.py")
    assert "1 of 3 fields needs you" in page_text(app) and "Visit of 3 Jul" in readings(app)[1]
    assert listed(app, "rechecks")[["label", "when"]].values.tolist() == [["Calm", "Overdue"]]


def test_every_page_can_be_one_growers(store):
    for grower, longitude in (("Miller", 5), ("Jones", 6)):
        outline = shapely.box(longitude, 52, longitude + 0.002, 52.002)
        add_field(store, "North", "cotton", outline, grower)
        add_field(store, f"Pond of {grower}", grower=grower)
        add_analysed(store, {"aphid": 3}, position=(52.001, longitude + 0.001), taken_at=NOON, name=f"{grower}.jpg")
    for script in (*PAGES[:-1], "pages/2_Photos.py", "pages/4_Pairs.py"):
        app = open_page(script, chosen_grower="Miller")
        assert labelled(app.selectbox, "Field").options[-2:] == ["North", "Pond of Miller"], script
        assert "Jones" not in "".join(
            [page_text(app), *readings(app), *(table.value.to_csv() for table in app.dataframe)]
        )
    assert len(component_data(open_page("pages/2_Photos.py", chosen_grower="Miller"))["tiles"]) == 1
    assert "1 photo to review" in page_text(open_page("pages/3_Review.py", chosen_grower="Miller"))
    assert "in 1 of 1 photo" in page_text(open_page(PAGES[1], chosen_grower="Miller", chosen_map_section="Photos"))
    for field_id in (None, *list_fields(store)["id"]):
        add_analysed(store, field_id=field_id)
    placing = open_page(PAGES[1], chosen_grower="Miller", chosen_map_section="Place photos")
    assert "3 photos with no position" in page_text(placing)


def test_trends_opens_on_the_field_that_was_visited_last(store):
    add_field(store, "Brook")
    cotton(store, "Hill", 10, day=date(2026, 6, 1))
    mill = cotton(store, "Mill", 10)
    assert labelled(open_page("pages/6_Trends.py").selectbox, "Field").value == mill


def test_the_first_advice_asks_for_the_users_name(store):
    app = open_page("app.py", chosen_field=cotton(store, "Mill", 10))
    labelled(app.text_area, "Recommendation").set_value("Wait.")
    labelled(app.text_input, "Your name, on the report").set_value("Example adviser")
    button(app, "Save the advice and notes").click().run()
    assert read_preferences(store).adviser == "Example adviser" and list_visits(store)["advice"].tolist() == ["Wait."]
    assert not app.text_input


def test_the_example_can_be_opened_beside_a_record_in_use(store):
    cotton(store, "Mill", 10)
    assert button(open_page("pages/8_Fields.py", chosen_field_section="Names and units"), "Look around an example farm")


def test_photos_that_cannot_be_judged_or_counted_are_never_shown_as_low(store):
    blurred, colony = cotton(store, "Blurred"), cotton(store, "Colony")
    add_analysed(store, not_assessed="Too dark.", taken_at=NOON, field_id=blurred, unit="leaf")
    for _ in range(2):
        add_analysed(store, {"aphid": None}, taken_at=NOON, field_id=colony, unit="leaf", position=INSIDE)
    shown = "".join(readings(app := open_page("app.py")))
    assert listed(app, "other_fields")["call"].tolist() == ["Not assessed"]
    assert "no upper limit" in shown
    assert "Below" not in shown
    for script in PAGES[:3]:
        for field in (blurred, colony):
            app = open_page(script, chosen_field=field)
            assert "nan" not in page_text(app) + "".join(readings(app))


def test_the_photo_map_needs_no_field_and_follows_the_dates(store):
    add_analysed(store, {"aphid": None}, position=INSIDE, taken_at=NOON)
    add_analysed(store, {"ladybird": 1}, position=INSIDE, taken_at=NOON)
    add_analysed(store, {"aphid": 2}, position=INSIDE, taken_at=datetime(2026, 6, 1))
    add_analysed(store, not_assessed="Too dark.", position=INSIDE, taken_at=NOON)
    add_queued(store)
    app = open_page("pages/5_Map.py")
    assert "Aphids in 2 of 3 photos" in page_text(app)
    assert "1 photo with no position" in page_text(app)
    labelled(app.date_input, "Dates").set_value((DAY, DAY)).run()
    assert "Aphids in 1 of 2 photos" in page_text(app)


def test_photos_with_no_day_are_on_the_map_and_the_overview_leads_to_them(store):
    add_analysed(store, {"aphid": 2}, position=INSIDE, taken_at=NOON, field_id=cotton(store, "North"))
    add_analysed(store, {"aphid": 2}, position=INSIDE)
    assert "Aphids in 2 of 2 photos" in page_text(open_page("pages/5_Map.py", chosen_map_section="Photos"))
    app = open_page("app.py")
    assert "1 photo with no day" in page_text(app)
    labelled(app.button, "Give them a day").click().run()
    assert app.session_state["photo_selection"].has_day is False


@pytest.mark.parametrize("names", [["North"], ["North", "South"]])
def test_fields_with_no_grower_have_their_report(store, names):
    for name in names:
        add_analysed(store, {"aphid": 2}, taken_at=NOON, field_id=cotton(store, name), unit="leaf")
    assert "Report (PDF)" in [one.proto.label for one in open_page("app.py").get("download_button")]
    assert all(name.encode() in grower_report(store, None, None, "html") for name in names)


def test_a_days_photos_are_placed_at_a_station_and_that_can_be_undone(store):
    field = add_field(store, "House")
    add_bays(store, field, 2, 1)
    latest, earlier = add_queued(store, taken_at=NOON), add_queued(store, taken_at=datetime(2026, 6, 1))
    app = open_page("pages/5_Map.py", chosen_map_section="Place photos", chosen_placing="At a station")
    assert [tile["id"] for tile in component_data(app)["tiles"]] == [latest]
    labelled(app.selectbox, "Station").set_value(2).run()
    button(app, "Place 1 photo there").click().run()
    assert [photo_detail(store, photo).photo.station_id for photo in (latest, earlier)] == [2, None]
    button(app, "Undo").click().run()
    assert photo_detail(store, latest).photo.field_id is None


def test_a_track_places_the_photos_that_it_covers(store):
    covered, _ = add_queued(store, taken_at=NOON), add_queued(store, taken_at=NOON.replace(hour=20))
    points = "".join(
        f'<trkpt lat="{latitude}" lon="5"><time>2026-07-01T{time}:00Z</time></trkpt>'
        for latitude, time in ((52, "09:59"), (52.001, "10:01"))
    )
    app = open_page("pages/5_Map.py", chosen_map_section="Place photos", chosen_placing="From a GPX track")
    upload(app, "walk.gpx", f'<gpx version="1.1"><trk><trkseg>{points}</trkseg></trk></gpx>')
    assert "time zone" in button(app, "Place 2 photos along it").click().run().error[0].value
    app.number_input[0].set_value(2).run()
    button(app, "Place 2 photos along it").click().run()
    assert "Placed 1 photo. The track does not cover the other 1." in page_text(app)
    assert photo_detail(store, covered).photo.latitude == pytest.approx(52.0005)


def test_a_visit_shows_its_call_and_leads_to_the_pad_and_takes_advice_and_a_treatment(store):
    field = add_field(store, "North", "potato")
    beetles = Tally(date.today(), "North", None, "colorado_potato_beetle", 30, "plant", 10, life_stage="large larva")
    add_tallies(store, [beetles])
    app = open_page("pages/7_Tallies.py", chosen_field=field)
    link = f'href="/pad/#field/{list_fields(store)["key"][0]}/{date.today()}"'
    assert any(link in element.proto.body for element in app.get("html"))
    assert "Above threshold" in readings(app)[0]

    labelled(app.text_input, "Scout").set_value("Ann")
    labelled(app.selectbox, "Stage of the potato").set_value("flowering").run()
    labelled(app.text_area, "Recommendation").set_value("Treat the larvae.")
    button(app, "Save the advice and notes").click().run()
    assert list_visits(store)[["scout", "stage", "advice"]].values.tolist() == [
        ["Ann", "flowering", "Treat the larvae."]
    ]
    labelled(app.selectbox, "Against").set_value("colorado_potato_beetle")
    labelled(app.text_input, "Rate").set_value("1 l/ha")
    button(app, "Log the treatment").click().run()
    assert list_treatments(store)[["taxon", "rate"]].values.tolist() == [["colorado_potato_beetle", "1 l/ha"]]
    assert "3 per plant before, and not counted after" in readings(open_page("pages/6_Trends.py"))[0]


def test_an_earlier_visit_is_corrected_deleted_and_brought_back(store):
    field = cotton(store, "North", 5)
    save_visit(store, Visit(DAY, "North", scout="Ann", note="Wet."))
    app = open_page("pages/7_Tallies.py", {"day": DAY.isoformat()}, chosen_field=field)
    labelled(app.text_input, "Scout").set_value("Anna").run()
    button(app, "Save the scout").click().run()
    button(app, "Delete this visit").click().run()
    assert list_visits(store).empty and list_tallies(store).empty
    button(app, "Undo").click().run()
    assert list_visits(store)[["scout", "note"]].values.tolist() == [["Anna", "Wet."]] and len(list_tallies(store)) == 1

    table = next(table.key for table in app.dataframe if table.key.startswith("tally_visit"))
    app = open_page("pages/7_Tallies.py", {"day": DAY.isoformat()}, chosen_field=field, **{table: TICKED})
    labelled(app.number_input, "Count").set_value(4000)
    app.session_state[table] = TICKED
    button(app, "Save the change").click().run()
    assert season.pressure(store)[["mean", "status"]].values.tolist() == [[100, "above"]]


def test_a_field_gets_a_new_crop_and_bays_and_its_deletion_is_undone(store):
    field = add_field(store, "North", "soybean")
    app = open_page("pages/8_Fields.py", chosen_field=field)
    labelled(app.selectbox, "New crop").set_value("Maize")
    button(app, "Add the crop").click().run()
    button(app, "Add a station in each").click().run()
    assert [(one.crop, one.starts_on) for one in list_seasons(store)] == [("soybean", None), ("Maize", date.today())]
    assert len(list_stations(store)) == 12
    button(app, "Delete the field").click().run()
    assert trash.list_deleted(store)["what"].tolist() == ["North"]
    button(app, "Undo").click().run()
    assert len(list_stations(store)) == 12


def test_a_file_that_is_no_boundary_is_named(store):
    add_field(store, "North", boundary=shapely.box(5, 52, 5.002, 52.002))
    app = open_page("pages/8_Fields.py", chosen_field_section="Import")
    upload(app, "notes.txt", "not a map")
    assert "notes.txt" in page_text(app)
    assert app.error


def test_an_own_threshold_changes_the_decision_and_a_share_is_typed_in_per_cent(store):
    cotton(store, "North", 20)
    assert season.pressure(store)["status"].tolist() == ["below"]
    app = open_page("pages/9_Thresholds.py")
    for unit, measure, value in (("leaf", "count", 5), ("plant", "share", 30)):
        for label, choice in (("Pest or disease", "aphid"), ("Crop", "cotton"), ("Unit", unit), ("Measure", measure)):
            labelled(app.selectbox, label).set_value(choice)
        labelled(app.number_input, "Threshold").set_value(value)
        button(app, "Save the threshold").click().run()
    assert list_thresholds(store).dropna(subset="id")["value"].tolist() == [5, 0.3]
    assert season.pressure(store)["status"].tolist() == ["above"]


def test_a_station_is_renamed_unless_the_name_is_taken(store):
    field = add_field(store, "House")
    add_bays(store, field, 2, 1)
    app = open_page("pages/8_Fields.py", chosen_field=field)
    labelled(app.text_input, "New name").set_value("bay 2, row 1")
    assert "already has a station" in page_text(button(app, "Rename").click().run())
    labelled(app.text_input, "New name").set_value("Door")
    button(app, "Rename").click().run()
    assert list_stations(store)["name"].tolist() == ["Door", "Bay 2, row 1"]


def test_a_pest_with_no_threshold_leads_to_the_photos_that_lack_a_unit(store):
    field = add_field(store, "North", "cotton")
    lacking = photo(store, {"aphid": 3}, field_id=field)
    photo(store, {"thrips": 3}, field_id=field, day=9)
    app = open_page("app.py", chosen_field=field, chosen_week=WEEK)
    assert "The threshold is per leaf" in "".join(readings(app))
    button(app, "The photos' unit").click().run()
    assert [tile["id"] for tile in component_data(app)["tiles"]] == [lacking]
