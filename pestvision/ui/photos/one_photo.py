"""One photo in full, as the Photos and Review pages show it."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from pestvision.intake.dated_names import day_in_name
from pestvision.records import Kind
from pestvision.store import corrections
from pestvision.store.database import Store
from pestvision.store.farm.stations import list_stations
from pestvision.store.gallery import PhotoDetail, StoredPhoto
from pestvision.store.photos import delete_photos, reanalyse, undelete_photos
from pestvision.store.selection import PhotoFilter
from pestvision.ui import address
from pestvision.ui.choices import names_by_id, remember
from pestvision.ui.example import showing_example
from pestvision.ui.photos.findings import show_findings
from pestvision.ui.photos.progress import follow_queue
from pestvision.ui.photos.sampling import edit_sampling, field_labels
from pestvision.ui.photos.undated import ask_for_day
from pestvision.ui.photos.viewer import show_viewer
from pestvision.ui.problems import callback
from pestvision.ui.text import plain
from pestvision.ui.undo import offer_undo
from pestvision.ui.words import these_photos
from pestvision.wording import day_words

KINDS: dict[Kind, str] = {"plant": "Plant", "card": "Sticky card"}
POSITION_SOURCES = {
    "exif": "the photo",
    "phone": "the phone",
    "map": "the map",
    "track": "a GPS track",
    "station": "its station",
}


def show_photo(store: Store, detail: PhotoDetail, reviewing: bool = False) -> None:
    photo = detail.photo
    picture, side = st.columns([5, 3], gap="medium")
    with picture:
        show_viewer(store, detail, heatmap_at_first=not reviewing and not detail.boxes)
    with side:
        if photo.deleted:
            st.warning("This photo is deleted, and counts in no figure.")
            st.button("Restore", on_click=callback(undelete_photos, store, [photo.id]))
            return
        with st.container():
            if detail.queued:
                follow_queue(store, photo.id)
            elif photo.error:
                st.error(plain(photo.error))
        if photo.status == "analysed":
            show_findings(store, detail, reviewing)
        st.subheader("The sample")
        st.markdown("  \n".join(plain(line) for line in _facts(store, photo)))
        ask_for_day(store, PhotoFilter(ids=(photo.id,)))
        _overrule(store, photo, reviewing)
        _actions(store, detail)


def delete_with_undo(store: Store, photo_ids: Sequence[int]) -> None:
    delete_photos(store, photo_ids)
    offer_undo(f"Deleted {these_photos(store, photo_ids)}.", partial(undelete_photos, store, photo_ids))


def _discard_corrections(store: Store, photo_id: int) -> None:
    before = corrections.snapshot(store, photo_id)
    corrections.clear_corrections(store, photo_id)
    offer_undo(
        f"{these_photos(store, [photo_id])} is back to the model's answer.",
        partial(corrections.put_back, store, photo_id, before),
    )


def _facts(store: Store, photo: StoredPhoto) -> list[str]:
    when = day_words(photo.day)
    if photo.day and photo.taken_at is None:
        when += " (from the file's name)" if day_in_name(photo.name) == photo.day else " (the file has no date)"
    elif photo.taken_at and photo.taken_at.date() == photo.day:
        when += f", {photo.taken_at:%H:%M}"
    place = [field_labels(store).get(photo.field_id or 0, "No field")]
    if photo.station_id:
        place.append(names_by_id(list_stations(store, photo.field_id)).get(photo.station_id, "no station"))
    if photo.latitude is None:
        position = "No position"
    else:
        source = POSITION_SOURCES[photo.position_source or "exif"]
        position = f"{photo.latitude:.5f}, {photo.longitude:.5f}, from {source}"
    how = [
        f"One {photo.unit}" if photo.unit else "" if photo.kind == "card" else "Sampling unit not stated",
        "Aimed at a hotspot" * photo.targeted,
        "Counted as one with other photos" * bool(photo.unit_key),
        f"Card hung on {day_words(photo.card_set_on)}" if photo.card_set_on else "",
    ]
    return list(filter(None, [when, ", ".join(place), position, " · ".join(filter(None, how))]))


def _overrule(store: Store, photo: StoredPhoto, reviewing: bool) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        key = f"kind_{photo.id}"
        st.session_state[key] = photo.kind
        st.segmented_control(
            "Plant or sticky card",
            list(KINDS),
            format_func=KINDS.__getitem__,
            required=True,
            label_visibility="collapsed",
            key=key,
            disabled=showing_example(),  # It has no worker.
            on_change=callback(lambda: corrections.set_kind(store, photo.id, st.session_state[key])),
        )
        if photo.status == "analysed":
            st.button(
                "I can judge it" if photo.not_assessed else "Not fit to judge",
                key=f"assessed_{photo.id}_{bool(photo.not_assessed)}",
                on_click=callback(corrections.set_assessed, store, photo.id, bool(photo.not_assessed)),
                help="The photo then counts with just what is listed above, so first add what you see."
                if photo.not_assessed
                else "Leaves the photo out of every figure.",
                shortcut="U" if reviewing else None,
            )


def _actions(store: Store, detail: PhotoDetail) -> None:
    photo = detail.photo
    with st.container(horizontal=True):
        st.button("Where and how", icon=":material/edit:", on_click=edit_sampling, args=([photo.id],))
        if st.button("Change position", icon=":material/location_on:"):
            remember(map_section="Place photos")
            address.go_to("pages/5_Map.py", photo=str(photo.id))
        st.button("Delete", icon=":material/delete:", on_click=callback(delete_with_undo, store, [photo.id]))
        with st.popover("More"):
            again = callback(reanalyse, store, PhotoFilter(ids=(photo.id,)))
            st.button(
                "Analyse again",
                type="tertiary",
                on_click=again,
                help="Your corrections stay.",
                disabled=showing_example(),
            )
            if detail.corrected:
                st.button(
                    "Discard all corrections to this photo",
                    type="tertiary",
                    on_click=callback(_discard_corrections, store, photo.id),
                )
