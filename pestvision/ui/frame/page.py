"""The start of every page."""

from pathlib import Path

import streamlit as st

from pestvision.store.database import Store
from pestvision.ui import address, example
from pestvision.ui.browser_side import component
from pestvision.ui.forms import forget_refusals
from pestvision.ui.frame.connection import watch_connection
from pestvision.ui.photos.opening import forget_selection
from pestvision.ui.problems import showing_problems
from pestvision.ui.serving import access
from pestvision.ui.serving.record import own_store
from pestvision.ui.streamlit_internals import leave_fragment
from pestvision.ui.undo import show_undo

_HERE = Path(__file__).parent

NAVIGATION = {
    "This week": [
        ("app.py", "Overview", "dashboard"),
        ("pages/5_Map.py", "Map", "map"),
        ("pages/6_Trends.py", "Trends", "monitoring"),
        ("pages/4_Pairs.py", "Pairs", "hub"),
    ],
    "Scouting": [
        ("pages/1_Upload.py", "Upload", "add_a_photo"),
        ("pages/2_Photos.py", "Photos", "photo_library"),
        ("pages/3_Review.py", "Review", "fact_check"),
        ("pages/7_Tallies.py", "Tallies", "edit_note"),
    ],
    "Set-up": [
        ("pages/8_Fields.py", "Fields", "crop_free"),
        ("pages/9_Thresholds.py", "Thresholds", "rule"),
        ("pages/10_Models.py", "Models", "neurology"),
        ("pages/11_Teach.py", "Teach", "school"),
    ],
}


def start_page(title: str) -> Store:
    """Draw the frame and the heading, and return the record to show. A deep link runs no other page first."""
    leave_fragment()
    # A file rather than an icon's name, which Streamlit would fetch from Google.
    st.set_page_config(f"{title} · PestVision", str(_HERE / "icon.svg"), layout="wide", initial_sidebar_state=220)
    account = access.admit()
    st.html(_HERE / "frame.css")
    st.html(_HERE / "farm.css")
    example.forget_other_record()
    watch_connection()
    component(_HERE / "habits.js")(key="unseen_habits", data={"example": example.showing_example()})
    _note_arrival(title)
    _navigation()
    if account:
        with st.sidebar:
            access.sign_out_link(account)
    with showing_problems():
        with st.container():
            store = example.example_on_show() or own_store()
        st.title(title, anchor=False)
        show_undo(title)
        return store
    st.stop()


def start_at_top(view: int) -> None:
    """Scrolls to the top when the view changes.

    Streamlit keeps the scroll position when a page turns to another photo or field, which `view` numbers.
    """
    script = f"<script data-view='{view:d}'>document.querySelector('[data-testid=stMain]').scrollTo(0, 0)</script>"
    st.sidebar.html(script, unsafe_allow_javascript=True)


def _note_arrival(title: str) -> None:
    """A selection of photos lasts for one visit to the Photos page, and a form's refusal for one to its page."""
    if st.session_state.get("page_title") == "Photos" != title:
        forget_selection()
    if st.session_state.get("page_title") != title:
        forget_refusals()
    st.session_state["page_title"] = title


def _navigation() -> None:
    st.logo(str(_HERE / "logo.svg"), size="large")
    with st.sidebar:
        for heading, pages in NAVIGATION.items():
            with st.container(gap="small"):
                st.caption(heading)
                for script, label, icon in pages:
                    address.link(script, label=label, icon=f":material/{icon}:", width="stretch")
