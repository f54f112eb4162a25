"""The example farm, which is a record of its own. The page's address alone says which of the two is on show."""

from contextvars import ContextVar
from pathlib import Path
from urllib.parse import parse_qs

import streamlit as st

from pestvision import settings
from pestvision.store.database import Store
from pestvision.ui import address
from pestvision.ui.problems import showing_problems
from pestvision.ui.streamlit_internals import query_string

_SHOWN = "example_was_shown"
_OVERVIEW = "app.py"

working_in_example = ContextVar("working_in_example", default=False)
"""Set for a request of the example's visit pad, which is no page of the dashboard."""


def showing_example() -> bool:
    """Whether the example farm is on show.

    Right in callbacks and fragments too, which run without the top of the page. It never ends a run.
    """
    return address.EXAMPLE in parse_qs(query_string(), keep_blank_values=True)


def _folder_on_show() -> Path | None:
    return settings.example_folder() if working_in_example.get() or showing_example() else None


# So the links, taxa and choice of model of a visitor to the example are read and written in its folder.
settings.other_record = _folder_on_show


def example_button(label: str = "Look around an example farm") -> None:
    if st.button(label, icon=":material/agriculture:"):
        from pestvision.example.farm import load_example

        with showing_problems(), st.spinner("Making the example farm"):
            load_example()
            address.go_to_record(_OVERVIEW, example=True)


def forget_other_record() -> None:
    """Clears the session when the record on show changes.

    An id or an undo remembered from one record would name something else in the other.
    """
    if st.session_state.get(_SHOWN, showing_example()) != showing_example():
        st.session_state.clear()
    st.session_state[_SHOWN] = showing_example()


def example_on_show() -> Store | None:
    """The example farm under its banner, if the address names it."""
    if not showing_example():
        return None
    from pestvision.example.farm import example_store, remove_example

    store = example_store()
    with st.container(horizontal=True, vertical_alignment="center", key="example_banner"):
        kept_apart = "**Example farm.** Its figures are made up, and kept apart from your own."
        st.markdown(kept_apart if store else "**The example farm has been removed.**", width="stretch")
        if st.button("Go to your own record"):
            address.go_to_record(_OVERVIEW, example=False)
        if store is None:
            st.stop()
        if st.button("Remove the example"):
            remove_example()
            address.go_to_record(_OVERVIEW, example=False)
    return store


def own_record_only(page: str, why: str) -> None:
    """Ends a page that has no use in the example."""
    if showing_example():
        st.info(why)
        if st.button("Open this page in your own record", type="primary"):
            address.go_to_record(page, example=False)
        st.stop()
