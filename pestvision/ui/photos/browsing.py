"""The gallery of the Photos page: filters, pages, and what can be done to many photos at once."""

import math
import zlib
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from pestvision import knowledge
from pestvision.store.database import Store
from pestvision.store.fields import list_fields
from pestvision.store.gallery import count_photos, list_photos, photo_ids
from pestvision.store.photos import erase_photos, reanalyse, undelete_photos
from pestvision.store.selection import PhotoFilter
from pestvision.ui import start_at_top, words
from pestvision.ui.choices import choose_days, choose_grower, growers_field_ids, names_by_id, of_grower, taxon_name
from pestvision.ui.example import showing_example
from pestvision.ui.photos.gallery import PAGE_SIZE, show_gallery
from pestvision.ui.photos.one_photo import delete_with_undo
from pestvision.ui.photos.opening import open_pairs
from pestvision.ui.photos.progress import follow_queue
from pestvision.ui.photos.sampling import edit_sampling
from pestvision.ui.photos.undated import ask_for_day
from pestvision.ui.problems import callback, showing_problems
from pestvision.ui.text import counted, plain
from pestvision.ui.undo import announce
from pestvision.wording import day_words

VIEWS: dict[str, dict[str, Any]] = {
    "All photos": {},
    "Sticky cards": {"kind": "card"},
    "Plants": {"kind": "plant"},
    words.NOTHING_RECOGNISED: {"nothing_recognised": True},
    "Not assessed": {"assessed": False},
    "Corrected": {"corrected": True},
    "Aimed at a hotspot": {"targeted": True},
    "No day": {"has_day": False},
    "No date in the file": {"has_time": False},
    "No position": {"has_position": False},
    "No field": {"has_field": False},
    "No sampling unit": {"kind": "plant", "has_unit": False},
    "Waiting": {"status": "queued"},
    "Could not be analysed": {"status": "failed"},
    "Deleted": {"deleted": True},
}
NEIGHBOURS_AHEAD = 1000


def ask_filter(store: Store) -> PhotoFilter:
    """Draws the filters, and returns what they select. The filters keep their values while a photo is open."""
    fields = list_fields(store, boundaries=False)
    kept: dict[str, Any] = {"persist_state": "page"}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        taxa = st.multiselect(
            "With",
            sorted(knowledge.taxa(), key=taxon_name),
            format_func=taxon_name,
            placeholder="Anything",
            key="filter_taxa",
            **kept,
        )
        view = st.selectbox("Show", list(VIEWS), key="filter_view", **kept)
        grower = choose_grower(fields)
        names = names_by_id(of_grower(fields, grower))
        field = st.selectbox(
            "Field", list(names), None, names.__getitem__, placeholder="All fields", key="filter_field", **kept
        )
        with st.popover("Dates and name"):
            first, last = choose_days("Days", key="filter_days", **kept)
            name = st.text_input("Part of the file's name", key="filter_name", **kept)
    days = [f"{day_words(first)} to {day_words(last)}"] if first and last else []
    if hidden := [*days, *([f"“{name.strip()}” in the name"] if name.strip() else [])]:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(
                plain(f"Only photos of {' with '.join(hidden)}." if days else f"Only photos with {hidden[0]}."),
                width="content",
            )
            st.button(
                "Clear",
                type="tertiary",
                on_click=st.session_state.update,
                args=[{"filter_days": (), "filter_name": ""}],
            )
    which = PhotoFilter(taxa=tuple(taxa), field_id=field, first_day=first, last_day=last, name=name.strip())
    return replace(which, field_ids=growers_field_ids(fields, grower), **VIEWS[view])


def browse(store: Store, which: PhotoFilter) -> None:
    total = count_photos(store, which)
    if not total:
        st.info("No photo matches this view.")
        return
    # Another filter starts on its first page with nothing ticked, so nothing out of sight can be deleted.
    name = zlib.crc32(repr(which).encode())
    queue, dating = st.container(), st.container()
    bar, grid = st.container(horizontal=True, vertical_alignment="center"), st.container()
    pages = math.ceil(total / PAGE_SIZE)
    page = st.pagination(pages, key=f"page_{name}", persist_state="page") if pages > 1 else 1
    start_at_top(-page)
    photos = list_photos(store, which, limit=PAGE_SIZE, offset=(page - 1) * PAGE_SIZE)
    with queue:
        follow_queue(store, min((photo.id for photo in photos if photo.status == "queued"), default=None))
    with grid:
        neighbours = partial(photo_ids, store, which, limit=page * PAGE_SIZE + NEIGHBOURS_AHEAD)
        ticked = show_gallery(store, photos, f"gallery_{name}", selectable=True, neighbours=neighbours)
    # Those that have since left the filter, as by being deleted, no longer count.
    ticked = photo_ids(store, replace(which, ids=tuple(set(ticked) & set(which.ids or ticked)))) if ticked else []
    chosen = replace(which, ids=tuple(ticked)) if ticked else which
    with dating:
        ask_for_day(store, chosen)
    with bar:
        st.markdown(f"**{counted(total, 'photo')}**" + (f", {len(ticked):,} ticked" if ticked else ""))
        _act_on(store, chosen, len(ticked) or total, bool(ticked))


def _act_on(store: Store, which: PhotoFilter, number: int, ticked: bool) -> None:
    these = f"{number:,}" if ticked or number == 1 else f"all {number:,}"
    if which.deleted:
        st.button(f"Restore {these}", icon=":material/undo:", on_click=callback(_restore, store, which))
        _offer_erasing(store, which, these)
        return
    st.button(
        f"Where and how, for {these}", icon=":material/edit:", on_click=lambda: edit_sampling(photo_ids(store, which))
    )
    more = st.popover("More")
    if more.button("Pairs in these photos", type="tertiary"):
        open_pairs(which)
    more.button(
        f"Analyse {these} again",
        type="tertiary",
        help="Your corrections stay.",
        disabled=showing_example(),
        on_click=callback(lambda: announce(f"{counted(reanalyse(store, which), 'photo')} queued.")),
    )
    (st if ticked else more).button(
        f"Delete {these}",
        type="secondary" if ticked else "tertiary",
        on_click=callback(lambda: delete_with_undo(store, photo_ids(store, which))),
    )


def _restore(store: Store, which: PhotoFilter) -> None:
    undelete_photos(store, ids := photo_ids(store, which))
    announce(f"Restored {words.these_photos(store, ids)}.")


def _offer_erasing(store: Store, which: PhotoFilter, these: str) -> None:
    """Agreement lapses if a colleague deletes one more meanwhile."""
    ids = photo_ids(store, which)
    key = f"erase_{hash(tuple(ids))}"
    with st.popover(f"Erase {these} for good", icon=":material/delete_forever:"), showing_problems():
        st.markdown("This removes the originals from the disk, with their analyses and corrections.")
        sure = st.checkbox("I understand that this cannot be undone", key=f"{key}_sure")
        if st.button(f"Erase {counted(len(ids), 'photo')}", key=key, type="primary", disabled=not sure) and sure:
            announce(f"{counted(erase_photos(store, ids), 'photo')} erased.")
            st.rerun()
