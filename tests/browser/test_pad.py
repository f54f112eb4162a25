"""The visit pad on a phone."""

from contextlib import closing
from datetime import timedelta
from functools import partial

import pytest
from playwright.sync_api import expect

from pestvision import knowledge
from pestvision.reports import season
from pestvision.scouting.tally import Tally
from pestvision.store import accounts
from pestvision.store.database import Store
from pestvision.store.farm.tallies import add_tallies
from pestvision.store.farm.treatments import list_treatments
from pestvision.store.farm.visits import list_visits
from pestvision.store.fields import find_field
from tests.browser import pad_trials as trials
from tests.browser.pad_trials import LAST_WEEK, TODAY, photos_in, soybeans, todays
from tests.browser.phone import PASSWORD, Relay
from tests.browser.served import serve
from tests.store.builders import jpeg

SIGN_IN = ("--no-worker", "--network", "--address=127.0.0.1")
HOSTILE = "<img src=x onerror=alert(1)> {{7*7}}"


@pytest.fixture
def phone(chromium):
    phone = trials.new_phone(chromium)
    yield phone
    phone.page.context.close()
    assert phone.errors == []


def test_a_soybean_visit_takes_three_taps_besides_the_numbers(phone, dashboard, record):
    assert trials.soybean_visit(phone, dashboard.url, record) == 3


def test_twelve_cards_take_thirteen_taps(phone, dashboard, record):
    assert trials.card_round(phone, dashboard.url, record, [jpeg() for _ in range(12)]) == 13


def test_cut_links_lose_and_double_nothing(chromium, dashboard, record):
    done = trials.cut_links(chromium, dashboard.url, record, 6, jpeg)
    assert done["request"] and done["answer"]


def test_a_round_with_no_link_outlives_the_tab_and_the_server(phone, home):
    accounts.set_password("ana", PASSWORD)
    with closing(Store.open()) as store:
        serving = partial(serve, home, *SIGN_IN)
        trials.offline_round(lambda: phone.page.context, serving, store, [jpeg() for _ in range(3)])


def pick(phone, search, choice):
    phone.page.get_by_role("searchbox").fill(search)
    phone.tap(choice)


def test_a_whole_visit_to_a_new_field_with_a_pest_that_nobody_knew(phone, dashboard, record, monkeypatch):
    page = phone.open(dashboard.url).page
    page.context.grant_permissions(["geolocation"])
    page.context.set_geolocation({"latitude": 52.5, "longitude": 5.5, "accuracy": 8})
    phone.tap("Use my position")
    pick(phone, HOSTILE, "New field")
    page.get_by_label("Crop").fill("Potatoes")
    page.context.set_offline(True)
    phone.tap("Begin the visit")
    phone.tap("Colorado potato beetle")
    page.context.set_offline(False)
    phone.tap("Set up")
    page.get_by_label("How many at a stop").fill("2")
    for search, choice in (("late blight", "Late blight"), ("Zebra chip", "Disease"), ("greenfly", "Aphids")):
        phone.tap("Add a pest")
        pick(phone, search, choice)
    page.locator(".card", has_text="Zebra chip").get_by_role("button", name="Severity").click()
    page.locator(".card", has_text="Aphids").get_by_role("button", name="Parasitised").click()
    phone.tap("Done")
    phone.photograph(jpeg())
    # Adults, small and large larvae, blight, the new disease's severity, aphids, and their mummies.
    phone.type(1, 0, 3)
    phone.tap("Yes", exact=True)
    phone.type(0.5, 40, 4, 2)
    phone.tap("Next", exact=True)
    phone.tap("Skip")
    phone.tap("Rest 0")
    phone.shows("Stop 2")
    phone.tap("Hotspot")
    phone.type(9)

    phone.tap("Notes")
    page.get_by_label("Recommendation").fill("Treat the larvae.")
    page.get_by_label("Scout").fill("Ann")
    phone.tap("In 3 days")
    phone.tap("Treatment")
    phone.tap("+ Release")
    phone.tap("Enemy released")
    pick(phone, "lacewings", "Lacewings")
    page.get_by_label("Rate").fill("5 a plant")
    phone.tap("Result")
    phone.shows("Act now")
    expect(page.get_by_role("heading", level=1)).to_have_text(HOSTILE)
    phone.wait_until_sent()

    field = find_field(record, HOSTILE)
    columns = ("taxon", "life_stage", "units", "count", "infested", "severity", "parasitised", "targeted")
    found = {
        tuple(None if str(one) in ("nan", "<NA>") else one for one in row) for row in todays(record, field, *columns)
    }
    assert found == {
        ("colorado_potato_beetle", "adult", 2, 3, 2, None, None, False),
        ("colorado_potato_beetle", "small larva", 1, 0, 0, None, None, False),
        ("colorado_potato_beetle", "large larva", 2, 3, 1, None, None, False),
        ("late_blight", None, 2, None, 1, None, None, False),
        ("zebra_chip", None, 2, None, 1, 0.25, None, False),
        ("aphid", None, 2, 40, 1, None, 4, False),
        ("colorado_potato_beetle", "adult", 1, 9, 1, None, None, True),
    }
    assert {tuple(row) for row in todays(record, field, "latitude", "longitude", "scout")} == {(52.5, 5.5, "Ann")}
    [photo] = photos_in(record, field)
    assert (photo.latitude, photo.position_source, photo.unit) == (52.5, "phone", None)
    said = list_visits(record, [field]).iloc[0]
    assert [said["advice"], said["recheck_on"]] == ["Treat the larvae.", TODAY + timedelta(days=3)]
    assert list_treatments(record, field)[["taxon", "rate"]].to_numpy().tolist() == [["lacewing", "5 a plant"]]
    monkeypatch.setenv("PESTVISION_HOME", str(dashboard.home))
    assert knowledge.taxon("zebra_chip").role == "disease"

    phone.tap("Stop 1")
    phone.type(6)
    phone.tap("Result")
    phone.wait_until_sent()
    assert [8] in todays(record, field, "count") and len(todays(record, field, "count")) == 7
    phone.tap("Delete this visit")
    phone.shows("Begin a visit")
    phone.wait_until_sent()
    assert todays(record, field, "count") == photos_in(record, field) == []


@pytest.mark.parametrize(("answer", "weekly"), [("No, they stayed up", 20), ("Yes, changed then", 50)])
def test_the_scout_says_once_whether_the_cards_stayed_up(phone, dashboard, record, answer, weekly):
    name, set_on = f"House of {weekly}", LAST_WEEK - timedelta(days=7)
    add_tallies(record, [Tally(LAST_WEEK, name, bay, "thrips", 30, "card", 1, card_set_on=set_on) for bay in "BA"])
    phone.open(dashboard.url).tap(name)
    phone.tap(answer)
    phone.type(40)
    # The catalogue now tells of a round of one card, which must not end this one.
    phone.wait_until_sent()
    phone.page.reload()
    phone.shows("2 of 2")
    phone.type(60)
    phone.shows("The record has all of this visit.")
    field = find_field(record, name)
    assert todays(record, field, "station", "count") == [["B", 40], ["A", 60]]
    assert season.visit_calls(record, field, TODAY)["mean"].tolist() == [weekly]


def test_unsent_visits_move_to_another_address_as_a_file(phone, dashboard, record, tmp_path):
    field, old = soybeans(record, "Moved acre"), Relay()
    old.lead_to(dashboard.url)
    phone.open(old.url).tap("Moved acre")
    old.close()
    phone.photograph(jpeg())
    phone.type(12)
    phone.tap("not sent")
    phone.page.get_by_text("address changed").click()
    with phone.page.expect_download() as download:
        phone.tap("Save to a file")
    whole = download.value.path().read_bytes()

    phone.open(dashboard.url, path="/pad/#outbox")
    phone.page.get_by_text("address changed").click()
    for content in (whole[:-1], whole, whole):
        phone.page.get_by_label("Open a file").set_input_files({"name": "a.visits", "mimeType": "", "buffer": content})
    phone.shows("a.visits is cut short")
    phone.page.goto(f"{dashboard.url}/pad/#")
    phone.shows("✓ Sent")
    assert todays(record, field, "count") == [[12]] and len(photos_in(record, field)) == 1


def test_an_ended_sign_in_loses_nothing_and_signing_out_clears_the_phone(phone, home):
    accounts.set_password("ana", PASSWORD)
    relay, page = Relay(), phone.page
    with closing(Store.open()) as store, serve(home, *SIGN_IN) as dashboard:
        field = soybeans(store, "North")
        relay.lead_to(dashboard.url)
        phone.open(relay.url, "ana").wait_until_it_opens_offline()
        accounts.remove("ana")
        phone.tap("North")
        phone.type(5)
        phone.shows("2 not sent")
        phone.open(relay.url).shows("You are signed out.")
        assert page.request.get(f"{relay.url}/pad/catalogue").status == 401
        assert todays(store, field, "count") == []

        accounts.set_password("ana", PASSWORD)
        page.get_by_role("link", name="Sign in").click()
        phone.sign_in("ana")
        phone.shows("✓ Sent")
        assert todays(store, field, "count") == [[5]]

        relay.lead_to(None)
        phone.tap("North")
        phone.type(6)
        phone.tap("not sent")
        phone.tap("Sign out")
        phone.shows("Not sent yet: 1 count.")
        phone.tap("Delete them and sign out")
        phone.shows("This phone has been cleared.")
        assert phone.entries() == [] and not page.evaluate("import('./state.js').then(({ state }) => state.catalogue)")
        relay.lead_to(dashboard.url)
        page.reload()
        expect(page.get_by_label("Password")).to_be_visible()
        assert page.evaluate("caches.keys()") == []
        assert page.request.put(f"{relay.url}/pad/entries", data="[]").status == 401
        assert todays(store, field, "count") == [[5]]
    relay.close()
