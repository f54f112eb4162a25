import sqlite3
from contextlib import closing
from datetime import date
from pathlib import Path

import pytest

from pestvision.reports import season
from pestvision.store.database import Store
from pestvision.store.farm import trash
from pestvision.store.farm.stations import list_stations
from pestvision.store.farm.tallies import list_tallies
from pestvision.store.farm.thresholds import list_thresholds
from pestvision.store.farm.treatments import list_treatments
from pestvision.store.farm.visits import list_visits
from pestvision.store.fields import find_field, list_fields
from pestvision.store.gallery import photo_detail
from pestvision.store.storage import engines
from pestvision.store.storage.revisions import migrate
from pestvision.store.storage.snapshot import copy_rows
from tests.store.builders import add_queued
from tests.store.farm_builders import crop_on, only, tally


def first_release(home):
    home.mkdir()
    old = sqlite3.connect(home / engines.DATABASE_FILE)
    old.executescript((Path(__file__).parent / "record-0.1.0.sql").read_text("utf-8"))
    return old


@pytest.fixture(params=["sqlite", "postgres"])
def upgraded(request, home, monkeypatch):
    """The record that 0.1.0 wrote, opened by this version."""
    first_release(home).close()
    if request.param == "postgres":
        monkeypatch.setenv("PESTVISION_DATABASE_URL", url := request.getfixturevalue("postgres_url"))
        here, there = (
            Store(home, engines.sqlite_engine(home / "record.sqlite")),
            Store(home, engines.postgres_engine(url)),
        )
        with closing(here), closing(there), here.read() as source, there.write() as target:
            migrate(target, "0002")
            copy_rows(source, target)
    with closing(Store.open()) as store:
        yield store


def test_a_record_of_the_first_release_opens_whole(upgraded):
    store, north = upgraded, find_field(upgraded, "North")
    fields = list_fields(store)[["name", "grower", "crop", "under_glass"]]
    assert fields.values.tolist() == [["House 2", "", "cucumber", True], ["North", "", "maize", False]]
    assert [crop_on(store, north, date(year, 7, 14)) for year in (2025, 2026)] == ["soybean", "maize"]
    assert list_visits(store)["stage"].tolist() == ["R3", "seedling"]
    assert list_stations(store)["name"].tolist() == ["Bay 1, row 1", "Bay 2, row 1", "Gate"]
    assert list_tallies(store)["count"].tolist() == [21, 6, 9300]
    assert list_treatments(store)[["kind", "product", "taxon"]].values.tolist() == [
        ["spray", "Soap, 2 l/ha", "aphid"],
        ["release", "All bays", "predatory_mite"],
    ]
    assert only(list_thresholds(store), source="Our adviser")["value"] == 12.5
    pressure = season.pressure(store)
    aphids = only(pressure, taxon="aphid", unit="plant")
    assert aphids[["crop", "stage", "mean", "threshold"]].tolist() == ["soybean", "R3", 310, 250]
    assert only(pressure, taxon="aphid", unit="photo")["mean"] == 12
    assert sorted(trash.list_deleted(store)["kind"]) == ["field", "season", "tally", "treatment", "visit"]
    assert tally(store, [1])[0] > list_tallies(store, taxon="aphid")["id"].max()


def test_a_photo_with_no_date_keeps_the_day_that_the_first_release_showed(home):
    with closing(first_release(home)) as old, old:
        old.execute("UPDATE photos SET taken_at = NULL, day = date(added_at)")
        old.execute("UPDATE sqlite_sequence SET seq = 9 WHERE name = 'photos'")
    with closing(Store.open()) as store:
        photo = photo_detail(store, 1).photo
        assert (photo.day, photo.findings[0].count) == (date(2027, 1, 2), 12)
        assert add_queued(store) == 10 and photo_detail(store, 10).photo.day is None
        with store.read() as connection:
            assert connection.exec_driver_sql("PRAGMA foreign_key_check").all() == []
