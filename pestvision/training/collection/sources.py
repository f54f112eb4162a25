"""Where teaching photos come from: a folder with a subfolder for each taxon, or the corrections so far."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from pestvision import knowledge
from pestvision.intake.credits import Credit, read_credits
from pestvision.intake.files import read_paths
from pestvision.knowledge.tables import shipped_rows
from pestvision.records import UNNAMED, Failure, InputError, Request, Role
from pestvision.store.database import Store
from pestvision.store.files import preview
from pestvision.store.gallery import list_photos
from pestvision.store.queries.corrected import corrected_photos
from pestvision.store.selection import PhotoFilter
from pestvision.training.photo_sets import NO_TAXON

FEWEST_PHOTOS = 5
MOST_PHOTOS = 5_000
TRIED_ON = 48
LONGEST_SIDE = 1024
_UNTOUCHED = PhotoFilter(kind="plant", assessed=True, corrected=False, reviewed=False)


@dataclass(frozen=True)
class Shown:
    """A photo, and what a person says of it. With nothing `present` and no word on `absent`, everything is absent."""

    photo: Request
    present: frozenset[str]
    absent: frozenset[str] | None = frozenset()
    from_record: bool = False


@dataclass(frozen=True)
class Withdrawn:
    """Tells which of an earlier model's teaching photos the user has since taken back, by their hashes."""

    removed_from_library: frozenset[str]
    still_corrected: frozenset[str]

    def holds(self, sha256: str, from_record: bool) -> bool:
        return sha256 not in self.still_corrected if from_record else sha256 in self.removed_from_library


def taxon_id(name: str) -> str:
    """The id of the taxon called `name`, or the one that a new taxon of that name gets.

    A name is never widened to its group: someone who teaches "Aphis nerii" does not mean all aphids.
    """
    return knowledge.id_for(name, widen=False)


def is_own(taxon: str) -> bool:
    return all(row["id"] != taxon for row in shipped_rows("taxa"))


def describe(name: str, role: Role, linked: Sequence[str] | None = None) -> str:
    """Gives a taxon of the user's own its role, and returns its id. `linked` is its prey, or a pest's enemies."""
    taxon_key = taxon_id(name)
    known = knowledge.taxa().get(taxon_key)
    if known is None:
        wider = knowledge.find_taxon(name)
        shown_as = "" if name == taxon_key else name[:1].upper() + name[1:]
        knowledge.add_taxon(taxon_key, shown_as, role, broader=[wider.id] if wider else [])
    elif known.role != role:
        knowledge.add_taxon(taxon_key, known.name, role, known.group, known.broader)
    if linked is not None:
        wanted = {(other, taxon_key) if role == "pest" else (taxon_key, other) for other in linked}
        had = {(link.enemy, link.pest) for link in knowledge.links() if taxon_key in (link.enemy, link.pest)}
        for enemy, pest in sorted(wanted - had):
            knowledge.add_link(enemy, pest)
        for enemy, pest in had - wanted if is_own(taxon_key) else ():
            knowledge.remove_link(enemy, pest)
    return taxon_key


def subfolders(folder: Path) -> dict[Path, str]:
    """Each subfolder of `folder` with the taxon that it is named after."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder.")
    found = sorted(path for path in folder.iterdir() if path.is_dir() and not path.name.startswith((".", "__")))
    if not found:
        raise InputError(f"{folder} has no subfolders. Put each taxon's photos in a subfolder named after it.")
    return {path: taxon_id(path.name) for path in found}


def from_folder(folder: Path) -> Iterator[Shown | Failure]:
    for path, taxon in subfolders(folder).items():
        for photo in read_paths([path]):
            if isinstance(photo, Failure):
                yield photo
            else:
                yield Shown(photo, frozenset(), None) if taxon == NO_TAXON else Shown(photo, frozenset([taxon]))


def credits_in(folder: Path) -> list[Credit]:
    """Of the fetched photos that are still there."""
    return [credit for path in subfolders(folder) for credit in read_credits(path) if (path / credit.file).exists()]


def from_corrections(store: Store) -> Iterator[Shown | Failure]:
    """Sticky cards are left out: the detector names what is on them."""
    for photo in (photo for photo in corrected_photos(store) if photo.kind == "plant"):
        try:
            request = Request(photo.name, photo.path.read_bytes())
            yield Shown(request, photo.present - {UNNAMED}, photo.absent, from_record=True)
        except OSError as error:
            yield Failure(photo.name, f"{photo.name} cannot be read from the record: {error.strerror}.")


def corrected_hashes(store: Store) -> frozenset[str]:
    return frozenset(photo.sha256 for photo in corrected_photos(store) if photo.kind == "plant")


def latest_photos(store: Store) -> Iterator[Request]:
    """Previews, named by their originals' hashes. They show whether a probe has learnt the crop and not the pest."""
    for photo in list_photos(store, _UNTOUCHED, limit=TRIED_ON):
        if data := preview(store, photo.sha256):
            yield Request(photo.sha256, data)
