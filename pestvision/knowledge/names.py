"""The taxa, and the names that people type for them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import cast, get_args

from pestvision.intake.names import clean_name, optional_name
from pestvision.knowledge import tables
from pestvision.knowledge.cropping import find_crop, with_their_kinds
from pestvision.knowledge.life_stages import LARVAE
from pestvision.knowledge.spelling import key, words
from pestvision.records import InputError, Role, Taxon

UNSURE_SYMPTOM = "disease"

_TAXON_ID = re.compile(r"\w[\w-]*")
# Words that tell a stage or a rank, and leave the taxon as it is.
_QUALIFIERS = {"adult", "nymph", "sp", "spp"}
_LARVAE = {"larva", "larvae"}
# A Latin ending tells "Thrips tabaci" from "Thrips damage" and "Orius released".
_BINOMIAL = re.compile(r"([a-z]+) [a-z]{2,}(?:a|ae|i|is|ys|us|um|ens|ans|ex|ix|ipes|ines|oides)(?<!virus)")
_SPECIES = re.compile(r"([A-Z])[a-z]+ ([a-z-]+)")


def taxa() -> dict[str, Taxon]:
    """Every taxon by id: the shipped ones, then the user's."""
    return dict(_load(tables.own_text("taxa"))[0])


def taxon(taxon_id: str) -> Taxon:
    """The taxon of this id.

    Never fails: a model may know a taxon that nobody has described yet, and that one has the role `other`.
    """
    known = _load(tables.own_text("taxa"))[0].get(taxon_id)
    return known or Taxon(taxon_id, _name_from_id(taxon_id), "", "other")


def lineage(taxon_id: str, life_stage: str = "") -> tuple[str, ...]:
    """The taxon, then each group that it adds up into, nearest first.

    A moth's kind is both a caterpillar and a moth, until its life stage tells which.
    """
    known, found = _load(tables.own_text("taxa"))[0], [taxon_id]
    for one in found:
        found += [group for group in known[one].broader if group not in found] if one in known else []
    not_at_this_stage = "moth" if life_stage in LARVAE else "caterpillar" if life_stage == "adult" else None
    return tuple(one for one in found if one == taxon_id or one != not_at_this_stage)


def find_taxon(text: str, crop: str | None = None) -> Taxon | None:
    """The taxon meant by an id, a common name or a scientific name, in any letter case, singular or plural.

    A name that fits several taxa, or only looks like one, gives None: a guess would count the wrong animal.
    The `crop` can tell which is meant, as of "black rot" on grapes or on cabbage.
    """
    known, by_key = _load(tables.own_text("taxa"))
    if text in known:
        return known[text]
    if bracketed := re.fullmatch(r"([^()]+)\(([^()]+)\)\s*", text):
        outer, inner = (_match(part, by_key) for part in bracketed.groups())
        # "Aphids (adults)" are aphids, "Aphids (greenbug)" greenbugs, and "Aphids (parasitised)" something else.
        found = outer if inner == outer or set(words(bracketed[2])) <= _QUALIFIERS | _LARVAE else set()
        if len(outer) == len(inner) == 1:
            (one,), (other,) = outer, inner
            found = inner if one in lineage(other) else outer if other in lineage(one) else found
        found = by_key.get(key(text), found)
    else:
        found = _match(text, by_key)
    if len(found) > 1:
        found = {one for one in found if occurs_on(one, crop)}
    return known[next(iter(found))] if len(found) == 1 else None


def id_for(name: str, widen: bool = True) -> str:
    """The id of the taxon that `find_taxon` gives, or else the id that a new taxon of this name gets.

    Without `widen`, a species that is only known as a member of a group is a new taxon, and not that group.
    """
    known = find_taxon(name)
    if known and (widen or key(name) in map(key, (known.id, known.name, known.group))):
        return known.id
    made = "_".join(re.findall(r"[\w-]+", unicodedata.normalize("NFC", name).lower())).lstrip("-")
    if not made:
        raise InputError(f"'{name}' cannot name a taxon. Use letters or digits.")
    return made


def occurs_on(taxon_id: str, crop: str | None) -> bool:
    """Whether the taxon can be on this crop.

    False only where the crop is a known one, by any of its names, and is none of the taxon's hosts.
    """
    hosts, known = taxon(taxon_id).hosts, find_crop(crop or "")
    return not hosts or known is None or known.id in hosts


def add_taxon(
    taxon_id: str,
    name: str = "",
    role: Role = "other",
    group: str = "",
    broader: Sequence[str] = (),
    synonyms: Sequence[str] = (),
) -> Taxon:
    """Adds a taxon of the user's own, or describes one of theirs anew. A shipped taxon can only be given more names."""
    shipped = _shipped().get(taxon_id)
    if shipped and role not in ("other", shipped.role, taxon(taxon_id).role):
        raise InputError(
            f"'{taxon_id}' is one of PestVision's own taxa, whose role cannot be changed. Choose another id."
        )
    if unknown := set(broader) - set(taxa()):
        raise InputError(f"The broader taxon '{min(unknown)}' is not known.")
    row = {
        "id": taxon_id,
        "name": name.strip() or _name_from_id(taxon_id),
        "group": group,
        "role": role,
        "broader": " ".join(broader),
        "synonyms": ";".join(synonyms),
    }
    _taxon(row)
    tables.replace_own_row("taxa", {"id": taxon_id}, row)
    return taxon(taxon_id)


def remove_taxon(taxon_id: str) -> None:
    """Forgets what the user has said of a taxon."""
    tables.replace_own_row("taxa", {"id": taxon_id}, None)


@lru_cache
def _shipped() -> dict[str, Taxon]:
    return {row["id"]: _taxon(row) for row in tables.shipped_rows("taxa")}


@lru_cache(maxsize=4)
def _load(own_text: str) -> tuple[dict[str, Taxon], dict[str, set[str]]]:
    shipped, own = tables.shipped_rows("taxa"), tables.own_rows("taxa", own_text)
    try:
        known = _shipped() | {row["id"]: _over_shipped(_taxon(row)) for row in own}
    except InputError as error:
        raise InputError(f"{tables.own_file('taxa')}: {error}") from error
    ids = {key(taxon_id): taxon_id for taxon_id in known}
    for taxon_id in (row["id"] for row in own):
        groups = (one if one in known else ids.get(key(one), one) for one in known[taxon_id].broader)
        known[taxon_id] = replace(known[taxon_id], broader=tuple(groups))
    # The user's names win: their sheets must go on filling the taxon that holds their earlier counts.
    by_key = _abbreviated(shipped) | _index(own, "group") | _index(shipped, "group")
    return known, by_key | _index(shipped, "id", "name", "synonyms") | _index(own, "id", "name", "synonyms")


def _over_shipped(own: Taxon) -> Taxon:
    """A user's taxon, laid over the shipped one of its id.

    A user's taxon may be shipped since. It keeps what they said of it, and gains the rest.
    """
    shipped = _shipped().get(own.id)
    if shipped is None:
        return own
    # "other" is the role of a taxon that was given none, and no model can box a symptom.
    has_role = own.role != "other" and not (own.is_symptom or shipped.is_symptom)
    return replace(
        shipped,
        name=shipped.name if own.name == _name_from_id(own.id) else own.name,
        role=own.role if has_role else shipped.role,
        hosts=own.hosts,
    )


def _index(rows: Sequence[tables.Row], *columns: str) -> dict[str, set[str]]:
    found = defaultdict(set)
    for row in rows:
        for column in columns:
            for name in tables.items(row[column]) if column == "synonyms" else [row[column]]:
                found[key(name)].add(row["id"])
    return {name: ids for name, ids in found.items() if name}


def _abbreviated(rows: Sequence[tables.Row]) -> dict[str, set[str]]:
    """Species as "T. urticae"."""
    species = ((row, _SPECIES.fullmatch(row["group"])) for row in rows)
    return _index([row | {"group": f"{name[1]}. {name[2]}"} for row, name in species if name], "group")


def _taxon(row: tables.Row) -> Taxon:
    if not _TAXON_ID.fullmatch(row["id"]):
        raise InputError(f"'{row['id']}' cannot be a taxon's id. Use letters, digits, '_' and '-', as in 'leaf_miner'.")
    clean_name(row["id"], "taxon's id")
    if row["role"] not in get_args(Role):
        raise InputError(f"'{row['role']}' is not a role. Use one of: {', '.join(get_args(Role))}.")
    name, group = clean_name(row["name"], "taxon's name"), optional_name(row["group"], "taxon's group") or ""
    hosts = with_their_kinds(map(_crop_id, row.get("hosts", "").split()))
    colonial = row.get("colonial") == "yes"
    return Taxon(row["id"], name, group, cast(Role, row["role"]), tuple(row["broader"].split()), hosts, colonial)


def _crop_id(text: str) -> str:
    if crop := find_crop(text):
        return crop.id
    raise InputError(f"The host '{text}' is not a known crop. Leave the hosts empty to allow any crop.")


def _match(text: str, by_key: dict[str, set[str]]) -> set[str]:
    if found := by_key.get(key(text)):
        return found
    kept = [word for word in words(text) if word not in _QUALIFIERS]
    found = by_key.get("".join(word for word in kept if word not in _LARVAE), set())
    if found == {"moth"} and _LARVAE & set(kept):
        return {"caterpillar"}
    return found or by_key.get(_genus(text), set())


@lru_cache
def _genera() -> frozenset[str]:
    """The capitalised single words of the shipped groups. A species' own genus says nothing of its other species."""
    groups = (row for row in tables.shipped_rows("taxa") if not _SPECIES.fullmatch(row["group"]))
    names = (name for row in groups for name in (row["group"], *row["synonyms"].split(";")))
    return frozenset(name.lower() for name in names if re.fullmatch("[A-Z][a-z]+", name)) | {"thrips"}


def _genus(text: str) -> str:
    binomial = _BINOMIAL.fullmatch(" ".join(text.lower().split()))
    return key(binomial[1]) if binomial and binomial[1] in _genera() else ""


def _name_from_id(taxon_id: str) -> str:
    name = taxon_id.replace("_", " ")
    return name[:1].upper() + name[1:]
