import shutil

import pytest
import streamlit as st
from streamlit import config

from pestvision import knowledge, ui
from pestvision.models import catalog
from pestvision.store.gallery import count_photos
from pestvision.store.selection import PhotoFilter
from pestvision.ui.frame.page import NAVIGATION
from pestvision.ui.serving import access
from tests.store.builders import add_queued
from tests.ui.pages import APP, button, component_data, labelled, open_page, page_text

PAGES = ["app.py", *sorted(f"pages/{page.name}" for page in (APP.parent / "pages").glob("*.py"))]


def test_the_sidebar_links_to_every_page():
    assert sorted(script for section in NAVIGATION.values() for script, _, _ in section) == sorted(PAGES)


@pytest.mark.parametrize("script", PAGES)
def test_no_page_shows_anything_on_a_network_without_sign_in(script, home):
    config.set_option("server.address", "0.0.0.0")
    app = open_page(script)
    assert [element.type for element in app.main if element is not app.main] == ["error"]
    assert "pestvision serve --network" in page_text(app)
    assert not home.exists()


def test_a_page_that_streamlit_was_started_on_shows_nothing(monkeypatch):
    monkeypatch.chdir(APP.parent / "pages")
    monkeypatch.setattr("sys.argv", ["7_Tallies.py"])
    assert page_text(open_page("pages/7_Tallies.py")) == access.ONE_PAGE


@pytest.mark.parametrize(
    ("address", "loopback"),
    [("127.0.0.1", True), ("::1", True), ("localhost", True), (None, False), ("::", False), ("farm.local", False)],
)
def test_which_addresses_need_no_sign_in(address, loopback):
    assert access.is_loopback(address) is loopback


def test_a_page_stops_for_a_user_who_is_no_longer_known():
    access.sign_in_enforced.set()
    try:
        assert page_text(open_page("pages/2_Photos.py")).startswith("You have been signed out")
    finally:
        access.sign_in_enforced.clear()


def test_a_record_that_cannot_be_opened_gives_a_message(home):
    home.mkdir()
    (home / "record.sqlite").write_text("not a database " * 100)
    assert "Restore a backup" in page_text(open_page("pages/2_Photos.py"))


def test_the_example_farm_is_in_the_address_and_nothing_done_there_reaches_the_record(store, home):
    app = open_page("app.py")
    button(app, "Look around an example farm").click().run()
    assert "Example farm." in page_text(app)
    example = dict(app.query_params)

    # Each page is opened in a new session, as after a reload or a lost connection.
    app = open_page("pages/4_Pairs.py", example)
    labelled(app.selectbox, "Natural enemy").set_value("ladybird")
    labelled(app.selectbox, "Attacks").set_value("slug")
    assert "was added" in page_text(button(app, "Add the link").click().run())
    assert not any(link.own for link in knowledge.links())
    app = button(open_page("pages/4_Pairs.py", example), "Remove").click().run()
    assert "Remove" not in [one.label for one in app.button]

    (catalog.users_folder() / "mine").mkdir(parents=True)
    shutil.copy(catalog.model_folder() / "card.json", catalog.users_folder() / "mine")
    offers = [
        "Use this one" in [one.label for one in open_page("pages/10_Models.py", at).button] for at in ({}, example)
    ]
    assert offers == [True, False]
    assert not open_page("pages/1_Upload.py", example).file_uploader

    app = open_page("pages/3_Review.py", example)
    assert "Drawn card" in page_text(app) and "no model has seen" in page_text(app) and component_data(app)["boxes"]
    assert count_photos(store, PhotoFilter()) == 0
    button(app, "Remove the example").click().run()
    assert "Example farm." not in page_text(app)
    assert not (home / "example").exists()
    assert "has been removed" in page_text(open_page("pages/7_Tallies.py", example))


def test_photos_can_be_exported_before_any_is_in_a_field(store):
    add_queued(store)
    assert open_page("app.py").get("download_button")


def test_a_page_that_runs_right_after_a_fragment_is_not_drawn_in_its_container(monkeypatch):
    def start_page(title):
        st.container().__enter__()  # As Streamlit leaves it.
        return real(title)

    real = ui.start_page
    monkeypatch.setattr(ui, "start_page", start_page)
    app = open_page("pages/9_Thresholds.py")
    assert "title" in [child.type for child in app.main.children.values()]
