import io
import zipfile
from contextlib import closing
from dataclasses import replace
from datetime import date, datetime
from pathlib import Path

from pestvision.intake.files import read_paths
from pestvision.records import Request
from pestvision.store import photos as photo_store
from pestvision.store.database import Store
from pestvision.store.farm.stations import save_station
from pestvision.store.fields import add_field
from pestvision.store.gallery import list_photos
from pestvision.store.selection import PhotoFilter
from pestvision.store.storage.engines import StoreError
from pestvision.store.workers import heartbeat, life_lock
from tests.store.builders import add_queued, analyse, jpeg
from tests.ui.pages import button, labelled, open_page, page_text, tiles

PAGE = "pages/1_Upload.py"


def drop(app, files):
    app.file_uploader[0].set_value([(name, data, "application/octet-stream") for name, data in files.items()]).run()
    while app.session_state["uploads"].storing:
        app.run()
    assert not app.run().exception


def test_bad_files_are_named_and_the_rest_go_on(store):
    twice, archive = jpeg(), io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zipped:
        zipped.writestr("day/a.jpg", jpeg())
        zipped.writestr("day/again.jpg", twice)
    app = open_page(PAGE)
    drop(app, {"empty.jpg": b"", "b.jpg": twice, "![x](y).jpg": b"words", "walk.zip": archive.getvalue()})

    assert sorted(photo.name for photo in list_photos(store, PhotoFilter())) == ["b.jpg", "walk.zip/day/a.jpg"]
    text = page_text(app)
    assert "2 files could not be used" in text
    assert "empty.jpg is empty" in text
    assert r"\!\[x\]\(y\)" in app.error[0].value
    assert "**2 photos added**, 1 already here" in text


def test_every_real_photo_is_stored_as_the_import_command_stores_it(store, formats, tmp_path):
    files = sorted((formats / "photos").iterdir())
    drop(open_page(PAGE), {file.name: file.read_bytes() for file in files})
    with closing(Store.open(tmp_path / "imported")) as imported:
        list(photo_store.add_photos(imported, read_paths(files)))
        expected = list_photos(imported, PhotoFilter(), limit=None)
    assert len(expected) > 20
    uploaded = list_photos(store, PhotoFilter(), limit=None)
    assert uploaded == [replace(photo, name=Path(photo.name).name) for photo in expected]


def test_describing_after_a_drop_leaves_earlier_drops_alone(store):
    app = open_page(PAGE)
    drop(app, {"a.jpg": jpeg()})
    drop(app, {"b.jpg": jpeg(), "c.jpg": jpeg()})
    button(app, "Where and how, for the last 2").click().run()
    app.selectbox(key="edit_unit").set_value("leaf")
    button(app, "Save").click().run()
    assert [photo.unit for photo in list_photos(store, PhotoFilter(), "oldest")] == [None, "leaf", "leaf"]


def test_results_appear_as_they_come(store):
    app = open_page(PAGE)
    drop(app, {"a.jpg": jpeg(), "b.jpg": jpeg()})
    assert tiles(app) == []
    analyse(store, list_photos(store, PhotoFilter(name="a.jpg"))[0].id, {"aphid": None, "ladybird": 2})
    assert tiles(app.run()) == [["Aphids, very likely", "Ladybirds, 2"]]
    assert app.get("progress")[0].proto.text == "1 of 2 photos analysed"


def test_where_and_how_is_stored_with_each_drop(store):
    field = add_field(store, "House 1")
    station = save_station(store, field, "Door", latitude=52.0, longitude=5.0)
    app = open_page(PAGE)
    labelled(app.selectbox, "Field").set_value(field).run()
    labelled(app.selectbox, "Station").set_value(station)
    labelled(app.selectbox, "Each photo shows one").set_value("card")
    labelled(app.selectbox, "The spot was").set_value(True)
    labelled(app.date_input, "Sticky card hung on").set_value(date(2026, 6, 1))
    app.checkbox[0].check().run()
    drop(app, {"a.jpg": jpeg(), "b.jpg": jpeg()})
    drop(app, {"c.jpg": jpeg()})

    a, b, c = list_photos(store, PhotoFilter(), "oldest")
    said = {(p.field_id, p.station_id, p.latitude, p.unit, p.targeted, p.card_set_on) for p in (a, b, c)}
    assert said == {(field, station, 52.0, "card", True, date(2026, 6, 1))}
    assert None not in (a.unit_key, c.unit_key)
    assert a.unit_key == b.unit_key != c.unit_key


def test_the_device_rate_and_time_left_are_shown(store):
    for _ in range(3):
        add_queued(store)
    assert "3 photos waiting for a worker to start." in page_text(open_page(PAGE))
    with life_lock(store, "worker"):
        heartbeat(store, "worker", "cpu", 0.025, None)
        assert "on the processor, 2 photos a minute, about 2 minutes left" in page_text(open_page(PAGE))
        heartbeat(store, "worker", None, None, "The download failed.")
        assert "safely stored. The download failed." in page_text(open_page(PAGE))


def test_a_full_disk_is_reported(store, monkeypatch):
    def refuse(path, data):
        raise StoreError("No space left on device.")

    monkeypatch.setattr(photo_store, "keep", refuse)
    app = open_page(PAGE)
    drop(app, {"a.jpg": jpeg()})
    assert "No space left on device." in page_text(app)
    assert list_photos(store, PhotoFilter()) == []


def test_a_photo_that_is_dropped_again_stays_until_it_is_moved(store):
    north, south = add_field(store, "North"), add_field(store, "South")
    gate, data = save_station(store, north, "Gate"), jpeg()
    list(photo_store.add_photos(store, [Request("a.jpg", data)], field_id=north, station_id=gate))

    def places():
        return [(photo.field_id, photo.station_id) for photo in list_photos(store, PhotoFilter())]

    app = labelled(open_page(PAGE).selectbox, "Field").set_value(south).run()
    drop(app, {"a.jpg": data})
    assert "left as before in North: a.jpg." in page_text(app) and places() == [(north, gate)]
    button(app, "Move 1 photo").click().run()
    assert places() == [(south, None)]
    button(app, "Undo").click().run()
    assert places() == [(north, gate)]


def test_only_the_photos_with_no_day_are_given_one(store):
    app = open_page(PAGE)
    drop(app, {"forwarded.jpg": jpeg(), "own.jpg": jpeg(taken_at=datetime(2026, 6, 1))})
    assert "1 photo with no day" in page_text(app)
    labelled(app.date_input, "Taken on").set_value(date(2026, 6, 3))
    button(app, "Give this day").click().run()
    assert [photo.day for photo in list_photos(store, PhotoFilter())] == [date(2026, 6, 3), date(2026, 6, 1)]
    assert "with no day" not in page_text(app)
