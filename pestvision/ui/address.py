"""The page's address, which outlives a session: links between pages, and choices that a reload must not forget."""

from typing import Any, NoReturn

import streamlit as st

from pestvision.ui.streamlit_internals import drop_polls

EXAMPLE = "example"


def link(page: str, label: str, icon: str | None = None, query: dict[str, str] | None = None, **style: Any) -> None:
    """`st.page_link` that stays in the record on show."""
    st.page_link(page, label=label, icon=icon, query_params=_within_record(query), **style)  # noqa: TID251


def go_to(page: str, **query: str) -> NoReturn:
    """`st.switch_page` that stays in the record on show."""
    _switch(page, _within_record(query))


def go_to_record(page: str, example: bool) -> NoReturn:
    _switch(page, {EXAMPLE: "farm"} if example else {})


def _switch(page: str, query: dict[str, str]) -> NoReturn:
    drop_polls()
    st.switch_page(page, query_params=query)  # noqa: TID251


def note(name: str, value: object, default: object = None) -> None:
    """Put a choice in the address, which stays short while the choice is the default."""
    if st.query_params.get(name, str(default)) != str(value):
        st.query_params[name] = str(value)


def clear() -> None:
    """Back to the page's plain address, in the record on show."""
    st.query_params.from_dict(_within_record(None))


def _within_record(query: dict[str, str] | None) -> dict[str, str]:
    return ({EXAMPLE: "farm"} if EXAMPLE in st.query_params else {}) | (query or {})
