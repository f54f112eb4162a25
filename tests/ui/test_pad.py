"""The server's side of the visit pad."""

import json
from contextlib import closing
from datetime import date, timedelta

import pytest
import shapely
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from starlette.applications import Starlette
from starlette.testclient import TestClient

from pestvision import knowledge
from pestvision.example import farm as example
from pestvision.scouting.tally import Tally
from pestvision.store.database import Store
from pestvision.store.farm import trash
from pestvision.store.farm.seasons import start_season
from pestvision.store.farm.stations import list_stations, rename_station, save_station
from pestvision.store.farm.tallies import add_tallies, list_tallies
from pestvision.store.farm.thresholds import save_threshold
from pestvision.store.farm.visits import edit_visit, list_visits
from pestvision.store.fields import add_field, list_fields, update_field
from pestvision.store.gallery import list_photos
from pestvision.store.selection import PhotoFilter
from pestvision.store.storage.engines import StoreError
from pestvision.ui.pad import routes
from tests.store.builders import add_queued, jpeg

TODAY = date.today()
VISIT = {"field": {"name": "North"}, "day": str(TODAY)}


def serving(store):
    return TestClient(Starlette(routes=routes.pad_routes(lambda: store, lambda _: "ana")))


@pytest.fixture
def client(store):
    return serving(store)


def tally(key="a", version=1, **said):
    counted = {"kind": "tally", "taxon": {"id": "aphid"}, "count": 7, "unit": "plant", "units": 5}
    return {"id": key, "version": version, "body": VISIT | counted | said}


def send(client, *entries, base="/pad/"):
    answers = client.put(f"{base}entries", content=json.dumps(entries)).json()
    return [answer["why"] or answer["outcome"] for answer in answers]


def photo(data, key="p", version=1, **said):
    return {
        "id": key,
        "version": version,
        "body": VISIT | {"kind": "photo", "name": "a.jpg", "bytes": len(data)} | said,
    }


def upload(client, entry, data):
    [answer] = client.put("/pad/photo", params={"entry": json.dumps(entry)}, content=data).json()
    return answer["why"] or answer["outcome"]


def test_the_latest_version_holds_in_whatever_order_and_however_often_they_come(any_store):
    client = serving(any_store)
    assert (
        send(client, tally("a", 1), tally("b", 1, count=1), tally("a", 2**50, count=9), tally("a", 2), tally("b", 1))
        == ["stored"] * 5
    )
    assert list_tallies(any_store)["count"].tolist() == [1, 9]
    send(
        client,
        {"id": "b", "version": 3, "body": None},
        tally("b", 2),
        {"id": "c", "version": 2, "body": None},
        tally("c"),
    )
    assert list_tallies(any_store)["count"].tolist() == [9]
    assert len(trash.list_deleted(any_store)) == 1
    assert client.get("/pad/catalogue").json()["fields"][0]["usual"][0]["lines"] == [["aphid", "", "count"]]


def test_an_entry_follows_its_renamed_field_and_station_and_outlives_a_deleted_one(store, client):
    field = add_field(store, "North")
    station = save_station(store, field, "Gate")
    named = {
        "field": {"key": list_fields(store)["key"][0], "name": "North"},
        "station": {"id": station, "name": "Gate"},
    }
    update_field(store, field, name="Top")
    rename_station(store, station, "Door")
    add_field(store, "North")
    send(client, tally(**named))
    assert list_tallies(store)[["field", "station"]].values.tolist() == [["Top", "Door"]]
    trash.delete(store, "field", field)
    send(client, tally("b", **named))
    assert list_tallies(store)[["field", "station"]].values.tolist() == [["North", "Gate"]]


def test_a_word_is_replaced_alone(store, client):
    def word(name, version, text):
        return {"id": name, "version": version, "body": VISIT | {"kind": "words", name: text}}

    send(client, word("note", 1, "We"), word("note", 2, "Wet."), word("advice", 1, "Wait."), word("stage", 1, "R1"))
    edit_visit(store, 1, TODAY, advice="Treat.")
    send(client, word("stage", 2, "R2"), word("crop", 1, "soy"), word("crop", 2, "soybean"))
    assert list_visits(store)[["note", "advice", "stage"]].values.tolist() == [["Wet.", "Treat.", "R2"]]
    assert list_fields(store)["crop"].tolist() == ["soybean"]


@pytest.mark.parametrize(
    ("said", "why"),
    [
        ({"infested": 6}, "6 of 5 plants"),
        ({"count": 10**30}, "The count must be"),
        ({"count": "many"}, "count"),
        ({"day": str(TODAY + timedelta(days=2))}, "Correct its date"),
        ({"field": {"name": "x" * 201}}, "longer than 200"),
        ({"position": [91, 0]}, "position"),
        ({"taxon": {"name": "???"}}, "cannot name a taxon"),
    ],
)
def test_a_bad_entry_is_refused_with_its_cause_and_the_others_are_stored(store, client, said, why):
    refusal, outcome = send(client, tally("a", **said), tally("b"))
    assert why in refusal and outcome == "stored"
    assert len(list_tallies(store)) == len(list_fields(store)) == 1


ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["id", "key", "name"]), inner),
    max_leaves=3,
)


@settings(suppress_health_check=list(HealthCheck))
@given(st.sampled_from([*tally()["body"], "station", "severity", "position", "card_set_on", "scout"]), ANY_JSON)
def test_no_value_gets_past_the_checks_to_crash_the_store(client, name, value):
    [outcome] = send(client, tally(ascii((name, value)), **{name: value}))
    assert "server's log" not in outcome


def test_a_record_that_cannot_be_written_refuses_nothing_for_good(store, client, monkeypatch):
    def full():
        raise StoreError("The disk is full.")

    monkeypatch.setattr(store, "as_one", full)
    answer = client.put("/pad/entries", json=[tally()])
    assert (answer.status_code, answer.json()) == (503, {"why": "The disk is full."})


def test_a_photo_is_asked_for_until_it_has_come_whole_and_is_described_again_without_it(store, client):
    data = jpeg()
    entry = photo(data, unit="card", station={"name": "Bay 1"})
    assert [*send(client, entry), upload(client, entry, data[:-1])] == ["wanted", "wanted"]
    assert [upload(client, entry, data), upload(client, entry, data), *send(client, entry)] == ["stored"] * 3
    assert send(client, photo(data, version=2, unit="card", position=[52, 5], targeted=True)) == ["stored"]
    [stored] = list_photos(store, PhotoFilter())
    assert (stored.kind, stored.latitude, stored.targeted, stored.station_id) == ("card", 52, True, None)

    assert "had this photo already" in upload(client, photo(data, "again"), data)
    send(client, {"id": "again", "version": 2, "body": None})
    assert list_photos(store, PhotoFilter()) == [stored]
    assert "a.jpg is damaged" in upload(client, photo(b"text", "bad"), b"text")


def test_the_phones_position_yields_to_the_photos_own_and_is_dropped_outside_the_field(store, client):
    add_field(store, "North", boundary=shapely.box(5, 52, 5.01, 52.01))
    data = jpeg(position=(52.005, 5.005))
    upload(client, photo(data, position=[52.001, 5.001]), data)
    assert list_photos(store, PhotoFilter())[0].latitude == pytest.approx(52.005)
    send(client, tally("office", position=[52.2, 5]), tally("field", position=[52.001, 5.001]))
    assert list_tallies(store)["latitude"].fillna(0).tolist() == [52.001, 0]


def test_sizes_and_rates_are_limited(store, client, monkeypatch):
    assert client.put("/pad/entries", json=[tally()] * (routes.MOST_ENTRIES + 1)).status_code == 400
    assert client.put("/pad/entries", content=b" " * (routes.MOST_ENTRY_BYTES + 1)).status_code == 413
    assert client.put("/pad/photo", content=b"x", headers={"Content-Length": "200000001"}).status_code == 413
    assert client.put("/pad/entries", content=b"[" * 100_000).status_code == 400
    monkeypatch.setattr(routes, "REQUESTS_A_MINUTE", 2)
    hasty = serving(store)
    assert [hasty.put("/pad/entries", json=[]).status_code for _ in range(3)] == [200, 200, 429]
    assert list_tallies(store).empty


def test_the_examples_pad_never_touches_the_users_record_or_taxa(store, client, home, monkeypatch):
    entry = tally(taxon={"name": "Zebra bug", "role": "pest"})
    assert "has been removed" in client.put("/example-pad/entries", json=[entry]).json()["why"]
    with closing(Store.open(home / "example")) as other:
        monkeypatch.setattr(example, "example_store", lambda: other)
        assert send(client, entry, base="/example-pad/") == ["stored"]
        assert list_tallies(other)["taxon"].tolist() == ["zebra_bug"]
    assert "Zebra bug" in client.get("/example-pad/catalogue").text
    assert "Zebra bug" not in client.get("/pad/catalogue").text
    assert list_fields(store).empty and "zebra_bug" not in knowledge.taxa()


def test_a_round_keeps_a_skipped_card_and_a_new_crop_forgets_the_old_pests(store, client):
    def read(days_ago, *stations):
        day = TODAY - timedelta(days=days_ago)
        add_tallies(store, [Tally(day, "House", name, "thrips", 1, "card", 1) for name in stations])

    read(60, "Gone")
    read(14, "A", "B", "C")
    read(7, "A", "C")
    add_queued(store, field_id=1, station_id=2, unit="card", day=TODAY)
    names = dict(list_stations(store)[["id", "name"]].values)
    today, before = client.get("/pad/catalogue").json()["fields"][0]["usual"]
    assert [names[key] for key, *_ in before["route"]] == ["A", "B", "C"]
    assert (today["method"], before["method"]) == ("photo", "total")

    start_season(store, 1, "cucumber", None)
    start_season(store, 1, "tomato", TODAY)
    assert len(client.get("/pad/catalogue").json()["fields"][0]["usual"]) == 1


def test_the_users_threshold_comes_first_with_the_stages_and_kinds_that_it_holds_for(store, client):
    save_threshold(store, "aphid", "soybean", "R3", "plant", "count", 100, "Mine")
    told = client.get("/pad/catalogue").json()
    soybean = next(crop for crop in told["crops"] if "soybean" in crop["names"])
    limits = [(told["thresholds"][place], stages) for place, stages in soybean["limits"]["open"]]
    own, published = [(one, stages) for one, stages in limits if one["pest"] == "aphid"]
    assert (own[0]["words"], own[1]) == ("100 per plant", ["R3"])
    assert published[0]["taxa"] == ["aphid", "soybean_aphid"] and "R6" not in published[1]


@pytest.mark.parametrize(("unit", "first"), [(None, []), ("leaf", ["leaf"])])
def test_a_stray_card_among_photos_is_no_round(store, client, unit, first):
    def usual():
        return [habit["unit"] for habit in client.get("/pad/catalogue").json()["fields"][0].get("usual", [])]

    north = add_field(store, "North")
    add_queued(store, field_id=north, unit="card", day=TODAY - timedelta(days=1))
    assert usual() == ["card"]
    add_queued(store, field_id=north, unit=unit, day=TODAY - timedelta(days=2))
    assert usual() == first


def test_a_wide_interval_is_explained(client):
    def certainty():
        return client.get("/pad/calls", params={"visit": json.dumps(VISIT)}).json()[0]["certainty"]

    send(client, tally())
    assert "More stops narrow it" in certainty()
    send(client, *(tally(f"stop{at}") for at in range(10)))
    assert "interval" in certainty() and "narrow" not in certainty()
