"""Forms whose save is stored once, or refused with what was typed still there.

    with form(store, "tally") as tally:
        count = st.number_input("Aphids", value=None, **tally.emptied("aphids"))
        tally.button("Save", lambda: Saved(f"Saved {count} aphids.", undo), type="primary")

The browser gives each press an id and repeats it until it is answered, and the record keeps that id with what was
saved. So neither a second click, a lost connection nor a restart of the server drops or doubles a save. For that, a
new session must draw the same widgets: no key may come from session state, other than through `choices.remembered`.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from uuid import uuid4

import streamlit as st

from pestvision.records import InputError
from pestvision.store.database import Store
from pestvision.store.farm.receipts import once
from pestvision.ui.browser_side import component
from pestvision.ui.problems import explained
from pestvision.ui.undo import announce, offer_undo

_STATES = "forms"


@dataclass(frozen=True)
class Saved:
    """What a save did. `message` repeats, in plain text, what was stored: the numbers, the place and the day."""

    message: str
    undo: Callable[[], object] | None = None


@dataclass
class _State:
    answered: str | None = None
    refusal: str | None = None
    emptying: bool = False


class Form:
    def __init__(self, store: Store, name: str) -> None:
        self._store = store
        self.name = _as_class(f"form_{name}")
        self._state: _State = st.session_state.setdefault(_STATES, {}).setdefault(self.name, _State())

    def key(self, widget: str) -> str:
        """For a widget that keeps its value after a save."""
        return f"{self.name}_{widget}"

    def emptied(self, widget: str, empty: object = None) -> dict[str, Any]:
        """Arguments for a widget that a save empties. Typing in it does not redraw the page."""
        if self._state.emptying:
            st.session_state[self.key(widget)] = empty
        return {"key": self.key(widget), "on_change": "ignore"}

    def button(self, label: str, save: Callable[[], Saved], name: str = "save", **layout: Any) -> None:
        """Comes after the widgets that `save` reads. All that `save` stores is one transaction.

        `save` refuses by raising InputError, and does not call Streamlit, but for `choices.remember`.
        """
        key = _as_class(self.key(name))
        clicked = st.button(label, key=key, **layout)
        data = {"form": self.name, "button": key, "answered": self._state.answered}
        sent = component(Path(__file__).with_name("press.js"))(key=f"unseen_{key}", data=data, on_press_change=_nothing)
        # The button works by itself until its script has loaded.
        if press := sent.get("press") or (clicked and {"id": uuid4().hex, "invalid": False}):
            self._answer(str(press["id"]), press["invalid"], save)
            st.rerun()

    def _answer(self, press: str, invalid: bool, save: Callable[[], Saved]) -> None:
        state = self._state
        if press != state.answered:
            announce("")
            try:
                if invalid:
                    raise InputError("Correct the box that is marked in red.")
                offer_undo(*self._save_once(press, save))
                state.refusal = None
            except Exception as error:
                state.answered, state.refusal = press, f"Not saved. {explained(error)}"
                if not isinstance(error, InputError | OSError):
                    raise
            # A run that Streamlit ends inside `save` stores and answers nothing, so the press comes again.
            state.answered = press
        # Also for a repeated press, which brings the typed values along again.
        state.emptying = not state.refusal

    def _save_once(self, press: str, save: Callable[[], Saved]) -> tuple[str, Callable[[], object] | None]:
        with once(self._store, press) as receipt:
            if receipt.message is not None:
                return receipt.message, None
            saved = save()
            receipt.message = saved.message
        return saved.message, saved.undo

    def _finish(self) -> None:
        if self._state.refusal:
            st.error(self._state.refusal, icon=":material/error:")
        self._state.emptying = False


@contextmanager
def form(store: Store, name: str, **layout: Any) -> Iterator[Form]:
    """A container, styled by `layout`, for all the widgets that a save reads. They may depend on each other."""
    opened = Form(store, name)
    with st.container(key=opened.name, **layout):
        yield opened
        opened._finish()


def forget_refusals() -> None:
    st.session_state.pop(_STATES, None)


def _as_class(key: str) -> str:
    """As Streamlit writes a key into the page, where the script looks for it."""
    return re.sub(r"[^A-Za-z0-9_-]", "-", key)


def _nothing() -> None:
    """An empty callback. Streamlit hands over only what has a callback."""
