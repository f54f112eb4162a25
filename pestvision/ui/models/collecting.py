"""Collecting teaching photos: by upload, or from iNaturalist."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import streamlit as st
from PIL import Image, ImageOps

from pestvision.figures.style import GRID
from pestvision.intake.credits import read_credits
from pestvision.intake.files import read_file
from pestvision.intake.photos import decode
from pestvision.records import Failure, InputError
from pestvision.training.collection import library
from pestvision.training.collection.sources import FEWEST_PHOTOS
from pestvision.training.photo_sets import NO_TAXON
from pestvision.ui.choices import taxon_name
from pestvision.ui.problems import showing_problems
from pestvision.ui.streamlit_internals import release_uploads
from pestvision.ui.text import counted, plain
from pestvision.ui.undo import announce, offer_undo

THUMBNAIL = 104
AT_A_TIME = 40


def upload(taxon: str) -> None:
    label = f"At least {FEWEST_PHOTOS} photos, and better 20"
    if taxon != NO_TAXON:
        label += ": close-ups of different animals, on different backgrounds, with no other pest in view"
    st.caption(f"{label}.")
    dropped = st.container(key="dropzone").file_uploader(
        "Teaching photos", accept_multiple_files=True, key=f"teaching_drop_{taxon}", label_visibility="collapsed"
    )
    taken: set[str] = st.session_state.setdefault("teaching_taken", set())
    if files := [file for file in dropped if file.file_id not in taken]:
        with st.spinner("Reading the photos"):
            failures = library.add_photos(taxon, (photo for file in files for photo in read_file(file.name, file)))
        taken.update(file.file_id for file in files)
        release_uploads(files)
        st.session_state["teaching_failures"] = failures
        st.rerun()
    for failure in st.session_state.pop("teaching_failures", []):
        st.error(plain(failure.reason))


def from_inaturalist(taxon: str) -> None:
    st.caption("Creative Commons, research-grade photos. Only the name that you search for leaves this computer.")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input("Scientific or common name", taxon_name(taxon), max_chars=200, on_change="ignore")
        searched = st.button("Search iNaturalist")
    found = st.session_state.setdefault("inaturalist_matches", {})
    if not searched and taxon not in found:
        return
    from pestvision.intake import inaturalist  # Half a second that only those who ask for it pay.

    with showing_problems():
        if searched:
            found.pop(taxon, None)
            found[taxon] = inaturalist.search_taxa(name)
        match = st.selectbox("Which one?", found[taxon], format_func=str)
        count = st.number_input("Photos", 1, inaturalist.MOST_PHOTOS, 30, width=160, on_change="ignore")
        st.caption(f"{inaturalist.TERMS} A commercial farm or paid advice is likely to count as such a purpose.")
        non_commercial = st.checkbox("My use is not commercial", on_change="ignore")
        if st.button("Fetch the photos", icon=":material/download:"):
            bar, fetched, failures = st.progress(0), 0, []
            for result in inaturalist.fetch_photos(match.id, library.folder_of(taxon), count, non_commercial):
                if isinstance(result, Failure):
                    failures.append(result)
                else:
                    fetched += 1
                    bar.progress(fetched / count)
            st.session_state["teaching_failures"] = failures
            advice = "Remove any that show another life stage, or only damage." * bool(fetched)
            short = "iNaturalist has no more of that grade and licence." * (fetched < count)
            announce(f"{counted(fetched, 'photo')} fetched. {short} {advice}")
            st.rerun()


def show_photos(files: Sequence[Path], key: str) -> None:
    """Thumbnails of photos in the library, each with its credit and a way to take it out."""
    pages = -(-len(files) // AT_A_TIME)
    page = st.number_input(f"Page, of {pages}", 1, pages, key=f"{key} page", width=160) if pages > 1 else 1
    folders = {file.parent for file in files}
    credits = {folder / credit.file: credit for folder in folders for credit in read_credits(folder)}
    with st.container(horizontal=True):
        for file in files[(page - 1) * AT_A_TIME : page * AT_A_TIME]:
            with st.container(width=THUMBNAIL, gap=None):
                try:
                    st.image(_thumbnail(file), width=THUMBNAIL)
                except InputError:
                    st.caption("Damaged")
                credit = credits.get(file)
                about = plain(f"{credit.attribution}, {credit.source}") if credit else None
                st.button("Remove", f"{key} {file}", about, _remove, [file], type="tertiary", icon=":material/close:")


@st.cache_data(max_entries=2000, show_spinner=False)
def _thumbnail(file: Path) -> Image.Image:
    return ImageOps.pad(decode(file.name, file.read_bytes(), 2 * THUMBNAIL), (2 * THUMBNAIL,) * 2, color=GRID)


def _remove(file: Path) -> None:
    with showing_problems():
        library.remove_photo(file)
        offer_undo("The photo was removed from the teaching photos.", partial(library.restore_photo, file))
