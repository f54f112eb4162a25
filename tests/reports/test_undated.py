"""A photo whose day is not known is in no visit until someone gives it one."""

import csv
import io
from datetime import date, datetime, timedelta

import pytest

from pestvision.records import InputError
from pestvision.reports import season
from pestvision.reports.advice import open_rechecks
from pestvision.reports.exports import TABLES, export
from pestvision.reports.farm import Farm
from pestvision.scouting.visit import Visit
from pestvision.scouting.weeks import week_of
from pestvision.store.farm.seasons import start_season
from pestvision.store.farm.thresholds import save_threshold
from pestvision.store.farm.visits import save_visit
from pestvision.store.fields import add_field
from pestvision.store.gallery import photo_detail, photo_ids
from pestvision.store.photos import update_photos
from pestvision.store.queries.calendar import visit_days
from pestvision.store.selection import PhotoFilter
from tests.store.builders import add_analysed, add_queued
from tests.store.farm_builders import WEEK, crop_on, june, only, tally


def test_it_decides_nothing_and_meets_no_recheck_until_it_has_a_day(any_store):
    store, north = any_store, add_field(any_store, "North")
    save_threshold(store, "aphid", "", "", "leaf", "count", 5, "Mine")
    tally(store, [20] * 12, "aphid")
    save_visit(store, Visit(june(1), "North", recheck_on=june(4)))
    clean = [add_analysed(store, field_id=north, unit="leaf") for _ in range(12)]

    assert season.weeks(store) == [WEEK] and visit_days(store, north) == [june(1)]
    assert only(season.visits(store), taxon="aphid")[["n", "status"]].tolist() == [12, "above"]
    assert len(open_rechecks(Farm(store), week_of(june(8)))) == 1

    update_photos(store, clean, day=june(4))
    assert only(season.pressure(store), taxon="aphid")["status"] == "below"
    assert open_rechecks(Farm(store), week_of(june(8))).empty


@pytest.mark.parametrize("ending", ["csv", "xlsx", "geojson"])
def test_its_counts_are_exported_with_no_date(any_store, ending):
    north = add_field(any_store, "North")
    add_analysed(any_store, {"whitefly": 7}, kind="card", field_id=north, card_set_on=june(1))
    files = {table: export(any_store, table, ending) for table in TABLES}
    assert not any(b"NaT" in file for file in files.values() if ending != "xlsx")
    if ending == "csv":
        rows = {table: list(csv.DictReader(io.StringIO(file.decode("utf-8-sig")))) for table, file in files.items()}
        assert [(row["date"], row["counts"]) for row in rows["photos"]] == [("", "whitefly:7")]
        assert [(row["date"], row["count"], row["new_catch"]) for row in rows["counts"]] == [("", "7", "")]
        assert rows["visits"] == rows["pressure"] == rows["observations"] == []


def test_a_day_that_is_yet_to_come_is_not_believed(any_store):
    ahead = datetime.now() + timedelta(days=30)
    photo, dated = add_queued(any_store, taken_at=ahead), add_queued(any_store, taken_at=datetime(2026, 6, 1))
    assert photo_detail(any_store, photo).photo.day is None
    assert photo_ids(any_store, PhotoFilter()) == [photo, dated]
    with pytest.raises(InputError, match="yet to come"):
        update_photos(any_store, [photo], day=ahead.date())


def test_its_crop_is_known_only_where_there_was_never_another(any_store):
    north = add_field(any_store, "North", "Corn")
    assert crop_on(any_store, north, None) == "Corn"
    start_season(any_store, north, "Soybean", date(2026, 5, 1))
    assert crop_on(any_store, north, None) is None
