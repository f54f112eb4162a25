"""What is in one photo, in words, with the buttons that correct it."""

import re
from functools import partial

import streamlit as st

from pestvision import knowledge
from pestvision.example.cards import DRAWN
from pestvision.figures.style import ROLE_COLOURS, ROLE_WORDS
from pestvision.knowledge.names import UNSURE_SYMPTOM
from pestvision.models import catalog
from pestvision.models.info import ModelInfo
from pestvision.records import InputError
from pestvision.store import corrections
from pestvision.store.database import Store
from pestvision.store.gallery import PhotoDetail, StoredPhoto
from pestvision.store.results.answers import Finding
from pestvision.ui import address, words
from pestvision.ui.choices import taxon_name
from pestvision.ui.forms import Saved, form
from pestvision.ui.photos.symptoms import likeliest_symptoms, offer_symptoms
from pestvision.ui.problems import callback
from pestvision.ui.taxon_boxes import ANY_ROLE, taxon_box
from pestvision.ui.text import counted, plain
from pestvision.ui.undo import offer_undo

WORTH_A_LOOK = 0.2
MOST_SUGGESTIONS = 3


def show_findings(store: Store, detail: PhotoDetail, reviewing: bool = False) -> None:
    photo = detail.photo
    info = _info(detail.model)
    if photo.not_assessed:
        reason = plain(photo.not_assessed.rstrip("."))
        st.warning(f"**Not assessed:** {reason}. It is left out of every figure, and is not a zero.")
    elif not photo.findings:
        st.info(f"**{words.NOTHING_RECOGNISED}.** That {words.NOT_PEST_FREE}")
    for number, found in enumerate(words.in_order_of_concern(photo.findings), 1):
        with st.container(border=True, horizontal=True, vertical_alignment="center", wrap=False):
            st.markdown(_described(found, info, detail), width="stretch")
            st.button(
                "Not there",
                key=f"reject_{photo.id}_{found.taxon}",
                on_click=callback(_reject, store, photo, found),
                shortcut=str(number) if reviewing and number < 10 else None,
            )
        if found.taxon in detail.typed and (boxes := _boxes_of(detail, found.taxon)):
            st.button(
                f"Count the {counted(boxes, 'box', 'boxes')} instead",
                key=f"untype_{photo.id}_{found.taxon}",
                icon=":material/select_all:",
                type="tertiary",
                on_click=callback(_count_boxes, store, photo, found.taxon),
            )
    offer_symptoms(store, detail, info)
    for taxon in detail.rejected:
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.caption(f"~~{plain(taxon_name(taxon))}~~ marked as not there", width="stretch")
            st.button(
                "Put back",
                key=f"restore_{photo.id}_{taxon}",
                type="tertiary",
                on_click=callback(corrections.clear_label, store, photo.id, taxon),
            )
    _offer_labels(store, detail)
    _show_pairs(detail)
    if detail.model == DRAWN:
        st.caption("A drawing, which no model has seen. One insect lacks a box, and one box is on a speck of dirt.")
    else:
        st.caption(f"Analysed by the model “{plain(detail.model)}”. {_diseases_known(detail)}")


def _reject(store: Store, photo: StoredPhoto, found: Finding) -> None:
    before = corrections.snapshot(store, photo.id, found.taxon)
    corrections.set_label(store, photo.id, found.taxon, False)
    # "Put back" restores only the model's word, not boxes that were drawn or a count that was typed.
    if found.corrected:
        message = f"{taxon_name(found.taxon)} removed from {photo.name}, with the corrections made to them."
        offer_undo(message, partial(corrections.put_back, store, photo.id, before))


def _count_boxes(store: Store, photo: StoredPhoto, taxon: str) -> None:
    before = corrections.snapshot(store, photo.id, taxon)
    corrections.set_label(store, photo.id, taxon, True)
    message = f"{taxon_name(taxon)} in {photo.name} are counted by their boxes again."
    offer_undo(message, partial(corrections.put_back, store, photo.id, before))


def _boxes_of(detail: PhotoDetail, taxon: str) -> int:
    return sum(box.taxon == taxon for box in detail.boxes)


def _described(found: Finding, info: ModelInfo | None, detail: PhotoDetail) -> str:
    taxon = knowledge.taxon(found.taxon)
    mark = f':color[{words.ROLE_MARKS[taxon.role]}]{{foreground="{ROLE_COLOURS[taxon.role]}"}}'
    amount = f"{found.count:,} counted" if found.count else "present, not counted"
    if found.taxon in detail.typed and (boxes := _boxes_of(detail, found.taxon)):
        amount = f"{found.count:,} typed, in place of {counted(boxes, 'box', 'boxes')}"
    text = f"{mark} **{plain(taxon.name)}**, {words.certainty(found)}  \n:small[{ROLE_WORDS[taxon.role]} · {amount}]"
    if info and info.known_from_few_photos(found.taxon) and not found.corrected:
        text += "  \n:yellow-badge[Known from few photos: check it]"
    return text


def _offer_labels(store: Store, detail: PhotoDetail) -> None:
    photo = detail.photo
    with st.container(horizontal=True):
        with st.popover("Add or count", icon=":material/add:"):
            _label_form(store, photo)
        for suggestion in _near_misses(detail):
            st.button(
                f"{plain(taxon_name(suggestion))}?",
                key=f"suggest_{photo.id}_{suggestion}",
                icon=":material/add:",
                help="The model thought of this, but was not sure enough to say so. Click if it is there.",
                on_click=callback(corrections.set_label, store, photo.id, suggestion, True),
            )


def _label_form(store: Store, photo: StoredPhoto) -> None:
    with form(store, f"label_{photo.id}") as entry:
        picked = taxon_box("What is there?", ANY_ROLE, entry.emptied("taxon")["key"])
        count = st.number_input(
            "How many?", 1, corrections.MAX_COUNT, None, placeholder="Empty for “present”", **entry.emptied("count")
        )

        def save() -> Saved:
            if not picked:
                raise InputError("Choose what is there.")
            taxon = picked.keep()
            before = corrections.snapshot(store, photo.id, taxon)
            corrections.set_label(store, photo.id, taxon, True, count)
            message = f"Saved for {photo.name}: {taxon_name(taxon)}, {f'{count:,}' if count else 'present'}."
            return Saved(message, partial(corrections.put_back, store, photo.id, before))

        entry.button("Save", save, type="primary")


def _near_misses(detail: PhotoDetail) -> list[str]:
    """Taxa that the model nearly reported, and that nobody has ruled on."""
    labels = detail.photo.labels
    settled = {
        *labels,
        *detail.rejected,
        *likeliest_symptoms(detail),
        *(broader for taxon in labels for broader in knowledge.taxon(taxon).broader),
    }
    near = [taxon for taxon, score in detail.scores.items() if score >= WORTH_A_LOOK and taxon not in settled]
    return sorted(near, key=lambda taxon: -detail.scores[taxon])[:MOST_SUGGESTIONS]


def _show_pairs(detail: PhotoDetail) -> None:
    # From the labels as corrected, so that an enemy added by hand finds its prey too.
    labels = detail.photo.labels
    links = [link for link in knowledge.links() if link.enemy in labels and link.pest in labels]
    if not links or detail.photo.not_assessed:
        return
    st.subheader("Enemies with their prey")
    for link in links:
        notes = "; ".join(filter(None, [link.stage, "some species only" * link.some_species_only]))
        pair = f"**{plain(taxon_name(link.enemy))}** attack **{plain(taxon_name(link.pest))}**"
        st.markdown(f"{pair} ({plain(notes)})" if notes else pair)
    st.caption("So says the literature. Being in one photo does not show an attack.")
    address.link(
        "pages/4_Pairs.py",
        label="Pair graph and sources",
        icon=":material/hub:",
        query={"photo": str(detail.photo.id)},
    )


def _info(model: str | None) -> ModelInfo | None:
    """The description of the model that analysed a photo.

    None where the model has since been removed, or lives on another machine.
    """
    recogniser = re.split(" [+#]", model or "")[0]
    try:
        return ModelInfo.read(folder) if (folder := catalog.models().get(recogniser)) else None
    except InputError:
        return None


def _diseases_known(detail: PhotoDetail) -> str:
    known = sum(knowledge.taxon(taxon).is_symptom for taxon in detail.scores if taxon != UNSURE_SYMPTOM)
    return f"Of diseases and damage it knows only {counted(known, 'kind')}." if known else "It knows no disease."
