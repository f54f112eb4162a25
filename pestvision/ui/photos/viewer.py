"""The photo at full size with its heatmaps and boxes, and the edits that a click on it makes."""

import base64
from pathlib import Path
from typing import Any

import numpy as np
import streamlit as st
from numpy.typing import NDArray
from PIL import Image

from pestvision import knowledge
from pestvision.figures.style import ROLE_COLOURS
from pestvision.inference.overlay import overlay
from pestvision.store import corrections
from pestvision.store.database import Store
from pestvision.store.gallery import PhotoDetail
from pestvision.ui.browser_side import component
from pestvision.ui.leaflet import served_leaflet
from pestvision.ui.photos.addresses import photo_address
from pestvision.ui.problems import showing_problems
from pestvision.ui.session import peek
from pestvision.ui.taxon_boxes import taxon_box
from pestvision.ui.text import plain
from pestvision.ui.words import concern
from pestvision.worker.viewing import as_jpeg

HEATMAP_SIDE = 512
_SAVED, _ASKED, _NAMED = "saved_box_edits", "box_name_asked", "box_name_given"
_ANIMAL_ROLES = ("pest", "enemy", "mixed", "other")


def show_viewer(store: Store, detail: PhotoDetail, heatmap_at_first: bool) -> None:
    photo = detail.photo
    taxon, opacity = _choose_heatmap(detail, heatmap_at_first)
    pictures = {
        "preview": photo_address(store, photo, "preview"),
        "heatmap": taxon and _heatmap(detail.heatmaps[taxon]),
    }
    with showing_problems():
        pictures["original"] = photo_address(store, photo, "original")
    key = f"viewer_{photo.id}"
    saved: list[str] = st.session_state.setdefault(_SAVED, [])
    named = st.session_state.get(_NAMED)
    data = {
        **{name: address for name, address in pictures.items() if address},
        "leaflet": f"./component/{served_leaflet()}",
        "width": photo.width,
        "height": photo.height,
        "opacity": opacity,
        "boxes": [{"xyxy": box.xyxy, "taxon": box.taxon} for box in detail.boxes],
        "typed": detail.typed,
        "taxa": _taxa_to_offer(detail, named),
        "named": named,
        "editable": photo.status == "analysed",
        "saved": saved,
    }
    component(Path(__file__).with_suffix(".js"))(
        key=key,
        data=data,
        on_edits_change=lambda: _save(store, photo.id, key, saved),
        on_asked_change=lambda: _ask((peek(key) or {}).get("asked")),
    )
    if asked := st.session_state.get(_ASKED):
        _ask_for_name(asked)


def _ask(request: str | None) -> None:
    st.session_state[_ASKED] = request


@st.dialog("Name of the box", on_dismiss=lambda: _ask(None))
def _ask_for_name(asked: str) -> None:
    """The viewer then uses the answer as if it had been chosen from its list."""
    picked = taxon_box("What is it?", _ANIMAL_ROLES, f"box_name_{asked}")
    if picked and st.button("Use this name", type="primary"):
        with showing_problems():
            st.session_state[_NAMED] = {"asked": asked, "taxon": picked.keep()}
            _ask(None)
            st.rerun()


def _choose_heatmap(detail: PhotoDetail, at_first: bool) -> tuple[str | None, float]:
    # The row is there even when empty, so that the viewer below keeps its place, and with it its zoom.
    row = st.container(horizontal=True, vertical_alignment="bottom", gap="medium")
    if not detail.heatmaps:
        return None, 0
    taxon = row.pills(
        "Heatmap",
        list(detail.heatmaps),
        default=next(iter(detail.heatmaps)) if at_first else None,
        format_func=lambda taxon: plain(knowledge.taxon(taxon).name),
        help="Bright where the model saw the signs that it went by. It shows where, never how many or how severe.",
        key=f"heatmap_{detail.photo.id}",
    )
    if not taxon:
        return None, 0
    return taxon, row.slider("Opacity", 0, 100, 45, 5, "%d%%", key="opacity", width=180, persist_state="session") / 100


def _taxa_to_offer(detail: PhotoDetail, named: dict[str, str] | None) -> list[dict[str, Any]]:
    """Those in the photo first, the most numerous at the top, as a missed insect is most often one more of those."""
    here = [found.taxon for found in sorted(detail.photo.findings, key=lambda found: -(found.count or 0))]
    here += [named["taxon"]] if named else []
    animals = [taxon for taxon in knowledge.taxa().values() if not taxon.is_symptom]
    ids = dict.fromkeys([*here, *(taxon.id for taxon in sorted(animals, key=lambda taxon: taxon.name))])
    return [
        {"id": taxon.id, "name": taxon.name, "colour": ROLE_COLOURS[taxon.role], "concern": concern(taxon.id)}
        for taxon in map(knowledge.taxon, ids)
    ]


def _save(store: Store, photo_id: int, key: str, saved: list[str]) -> None:
    """The browser repeats an edit until it hears that it is saved, so each is made once, by its id."""
    edits: list[dict[str, Any]] = (peek(key) or {}).get("edits") or []
    saved[:] = [edit["id"] for edit in edits if edit["id"] in saved]
    for edit in edits:
        if edit["id"] in saved:
            continue
        saved.append(edit["id"])
        with showing_problems():
            match edit["action"]:
                case "add":
                    corrections.add_box(store, photo_id, edit["xyxy"], edit["taxon"])
                case "rename":
                    corrections.rename_box(store, photo_id, edit["was"], edit["taxon"])
                case "resize":
                    corrections.resize_box(store, photo_id, edit["was"], edit["xyxy"])
                case "remove":
                    corrections.remove_box(store, photo_id, edit["was"])


def _heatmap(grid: NDArray[np.uint8]) -> str:
    """The colours alone, as a data address. The browser stretches them over the photo and blends them."""
    jpeg = as_jpeg(overlay(Image.new("RGB", (HEATMAP_SIDE, HEATMAP_SIDE)), grid, opacity=1))
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
