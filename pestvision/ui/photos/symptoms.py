"""Naming a disease or damage of which the model is sure only that it is there."""

import streamlit as st

from pestvision import knowledge
from pestvision.knowledge.names import UNSURE_SYMPTOM
from pestvision.models.info import ModelInfo
from pestvision.store import corrections
from pestvision.store.database import Store
from pestvision.store.gallery import PhotoDetail, StoredPhoto
from pestvision.ui.choices import taxon_name
from pestvision.ui.problems import callback
from pestvision.ui.text import plain
from pestvision.ui.undo import offer_undo

OFFERED = 3


def likeliest_symptoms(detail: PhotoDetail) -> list[str]:
    """The symptoms that score highest, where the photo has one of unsure kind."""
    if UNSURE_SYMPTOM not in detail.photo.labels:
        return []
    scored = [taxon for taxon, score in detail.scores.items() if score > 0 and taxon != UNSURE_SYMPTOM]
    symptoms = [taxon for taxon in scored if knowledge.taxon(taxon).is_symptom]
    return sorted(symptoms, key=lambda taxon: -detail.scores[taxon])[:OFFERED]


def offer_symptoms(store: Store, detail: PhotoDetail, info: ModelInfo | None) -> None:
    if not (symptoms := likeliest_symptoms(detail)):
        return
    st.markdown("Which is it? The likeliest come first.")
    with st.container(horizontal=True):
        for taxon in symptoms:
            key = f"symptom_{detail.photo.id}_{taxon}"
            st.button(plain(taxon_name(taxon)), key=key, on_click=callback(_name_it, store, detail.photo, taxon))
    if picked := [taxon for taxon in symptoms if info and taxon in info.picked_only]:
        st.caption(
            f"The model knows {plain(', '.join(map(taxon_name, picked)))} only from picked leaves. "
            "To be surer, pick one leaf, lay it on paper and photograph it again."
        )


def _name_it(store: Store, photo: StoredPhoto, taxon: str) -> None:
    before = [corrections.snapshot(store, photo.id, one) for one in (UNSURE_SYMPTOM, taxon)]
    corrections.replace_label(store, photo.id, UNSURE_SYMPTOM, taxon)

    def undo() -> None:
        for one in before:
            corrections.put_back(store, photo.id, one)

    offer_undo(f"Saved for {photo.name}: {taxon_name(taxon)}.", undo)
