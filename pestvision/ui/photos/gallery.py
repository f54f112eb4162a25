"""A grid of previews, each with what was found in it."""

from collections.abc import Callable, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

import streamlit as st

from pestvision import knowledge
from pestvision.figures.style import ROLE_COLOURS
from pestvision.store.database import Store
from pestvision.store.gallery import StoredPhoto
from pestvision.ui import words
from pestvision.ui.browser_side import component
from pestvision.ui.photos.addresses import photo_address
from pestvision.ui.photos.opening import TICKS, open_photo
from pestvision.wording import day_words

PAGE_SIZE = 30
LINES_A_TILE = 3
_NEIGHBOURS = "photo_neighbours"
"""The ids that Previous and Next step through: those of the gallery from which a photo was opened."""


def show_gallery(
    store: Store,
    photos: Sequence[StoredPhoto],
    key: str,
    selectable: bool = False,
    neighbours: Callable[[], list[int]] | None = None,
) -> list[int]:
    """Draw the photos and open the one clicked. Returns those ticked, here or on other pages under the same key."""
    # The widget's own state ends when a photo is opened in its place.
    kept: dict[str, list[int]] = st.session_state.setdefault(TICKS, {})
    if (sent := (st.session_state.get(key) or {}).get("ticked")) is not None:
        kept[key] = list(sent)
    ticked = kept.get(key, [])
    result = component(Path(__file__).with_suffix(".js"))(
        key=key,
        data={"tiles": [_tile(store, photo) for photo in photos], "selectable": selectable, "ticked": ticked},
        on_opened_change=lambda: None,
        on_ticked_change=lambda: None,
    )
    if any(words.photo_state(photo) == words.NOTHING_RECOGNISED for photo in photos):
        st.caption(f"“{words.NOTHING_RECOGNISED}” {words.NOT_PEST_FREE}")
    if result.opened:
        st.session_state[_NEIGHBOURS] = neighbours() if neighbours else [photo.id for photo in photos]
        open_photo(result.opened)
    return ticked


def step_button(label: str, photo_id: int, step: int, shortcut: str) -> None:
    neighbours = st.session_state.get(_NEIGHBOURS, [])
    if photo_id in neighbours and len(neighbours) > 1:
        place = neighbours.index(photo_id) + step
        if st.button(label, disabled=not 0 <= place < len(neighbours), shortcut=shortcut):
            st.query_params["photo"] = str(neighbours[place])
            st.rerun()


def _tile(store: Store, photo: StoredPhoto) -> dict[str, Any]:
    return {
        "id": photo.id,
        "preview": photo_address(store, photo, "preview"),
        "caption": f"{day_words(photo.day)} · {PurePosixPath(photo.name).name}",
        "lines": _lines(photo),
    }


def _lines(photo: StoredPhoto) -> list[dict[str, str]]:
    if state := words.photo_state(photo):
        return [{"text": state}]
    lines = []
    for found in words.in_order_of_concern(photo.findings)[:LINES_A_TILE]:
        taxon = knowledge.taxon(found.taxon)
        text = f"{taxon.name}, {found.count or words.certainty(found)}"
        lines.append({"text": text, "symbol": words.ROLE_MARKS[taxon.role], "colour": ROLE_COLOURS[taxon.role]})
    if (more := len(photo.findings) - LINES_A_TILE) > 0:
        lines.append({"text": f"and {more} more"})
    return lines
