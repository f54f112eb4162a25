"""What became of a visitor's uploads, as the results come."""

from functools import partial

import streamlit as st

from pestvision.store.database import Store
from pestvision.store.gallery import count_photos, list_photos
from pestvision.store.selection import PhotoFilter
from pestvision.store.workers import queue_status
from pestvision.ui import address
from pestvision.ui.forms import Saved, form
from pestvision.ui.photos.gallery import PAGE_SIZE, show_gallery
from pestvision.ui.photos.opening import open_selection
from pestvision.ui.photos.progress import POLL_SECONDS, show_queue
from pestvision.ui.photos.sampling import describe_photos, edit_sampling, field_labels, in_words
from pestvision.ui.photos.undated import ask_for_day
from pestvision.ui.photos.uploads import Uploads
from pestvision.ui.text import counted, plain
from pestvision.ui.words import these_photos

FAILURES_AT_A_GLANCE = 5


def follow_uploads(store: Store, uploads: Uploads) -> None:
    """Polls while there is work, and draws the page afresh when it is done."""

    def busy() -> bool:
        return uploads.storing or queue_status(store).waiting > 0

    def show(polling: bool) -> None:
        if polling and not busy():
            st.rerun()
        ids = uploads.photo_ids
        _progress(store, ids, uploads.storing)
        _failures(store, ids, uploads)
        if ids:
            _added(store, ids, uploads)

    polling = busy()
    st.fragment(show, run_every=POLL_SECONDS if polling else None)(polling)


def _progress(store: Store, ids: tuple[int, ...], storing: bool) -> None:
    waiting = count_photos(store, PhotoFilter(ids=ids, status="queued"))
    if storing:
        st.progress(0, f"Storing: {counted(len(ids), 'photo')} so far")
    elif waiting:
        st.progress(1 - waiting / len(ids), f"{len(ids) - waiting:,} of {counted(len(ids), 'photo')} analysed")
    show_queue(store)


def _failures(store: Store, ids: tuple[int, ...], uploads: Uploads) -> None:
    failed = list_photos(store, PhotoFilter(ids=ids, status="failed"), limit=None)
    reasons = [failure.reason for failure in uploads.failures] + [photo.error for photo in failed]
    if reasons:
        lines = [f"- {plain(reason)}" for reason in reasons]
        st.error("\n".join([f"**{counted(len(lines), 'file')} could not be used**\n", *lines[:FAILURES_AT_A_GLANCE]]))
        if rest := lines[FAILURES_AT_A_GLANCE:]:
            st.expander(f"And {len(rest):,} more").markdown("\n".join(rest))


def _offer_to_move(store: Store, uploads: Uploads) -> None:
    if uploads.storing or not (ids := tuple(dict.fromkeys(uploads.stayed))):
        return
    labels = field_labels(store)
    fields = {labels.get(photo.field_id or 0, "no field") for photo in list_photos(store, PhotoFilter(ids=ids))}
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        st.markdown(
            plain(f"Already here, and left as before in {', '.join(sorted(fields))}: {these_photos(store, ids)}.")
            + f"  \nWith this drop you chose: {plain(', '.join(in_words(store, uploads.sampling)))}.",
            width="stretch",
        )
        with form(store, "move_stayed", width="content") as offer:
            offer.button(f"Move {counted(len(ids), 'photo')}", partial(_move, store, uploads, ids))


def _move(store: Store, uploads: Uploads, ids: tuple[int, ...]) -> Saved:
    saved = describe_photos(store, ids, uploads.sampling)
    uploads.stayed = []
    return saved


def _added(store: Store, ids: tuple[int, ...], uploads: Uploads) -> None:
    new = sum(added.new for added in list(uploads.added))
    known = len(uploads.added) - new
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{counted(new, 'photo')} added**" + f", {known:,} already here" * bool(known), width="stretch")
        # The drop before this one may be from another field.
        last = tuple(dict.fromkeys(list(uploads.last_drop)))
        these_ones = "" if len(last) == len(ids) else f", for the last {len(last):,}"
        if last and st.button(f"Where and how{these_ones}", icon=":material/edit:", disabled=uploads.storing):
            edit_sampling(last)
            st.rerun()
        if st.button("Open in Photos", icon=":material/photo_library:"):
            open_selection(PhotoFilter(ids=ids))
        if st.button("See the map", icon=":material/map:", type="primary"):
            address.go_to("pages/5_Map.py")
    _offer_to_move(store, uploads)
    if not uploads.storing:
        ask_for_day(store, PhotoFilter(ids=ids))
    if unplaced := count_photos(store, PhotoFilter(ids=ids, has_position=False, has_field=False)):
        st.caption(
            f"No position in {counted(unplaced, 'photo')}: phones often strip it from an upload, but not from a zip. "
            "Give a field under “Where and how”, or place them with a click on the map."
        )
    # Photos are analysed oldest first, so the newest results are the last of those done.
    done = list_photos(store, PhotoFilter(ids=ids, status="analysed"), "added", PAGE_SIZE)
    show_gallery(store, done, "uploaded")
