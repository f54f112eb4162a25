"""Boxes that ask for a taxon. Each takes any of its names, and a name that nobody knows yet adds a taxon."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from typing import Any, cast

import streamlit as st

from pestvision import knowledge
from pestvision.figures.style import ROLE_WORDS
from pestvision.intake.names import clean_name
from pestvision.records import InputError, Role, Taxon
from pestvision.ui.problems import show_uncaught
from pestvision.ui.text import plain

ANY_ROLE = ("pest", "disease", "damage", "weed", "enemy", "mixed", "other")
_HINT = "Choose, or type a name"


@dataclass(frozen=True)
class Picked:
    """A known taxon, or a `new` one, which is added only when something is saved with it."""

    taxon: Taxon
    new: bool = False

    def keep(self) -> str:
        """Its id."""
        if self.new:
            knowledge.add_taxon(self.taxon.id, clean_name(self.taxon.name, "taxon's name"), self.taxon.role)
        return self.taxon.id


def taxon_box(label: str, roles: Sequence[str], key: str, start: object = None, **options: Any) -> Picked | None:
    """A box in which to choose a taxon or type a new one. `start` is the id that it opens on, if it is text."""
    names = _names(roles, [start] if isinstance(start, str) and start else [])
    place = list(names).index(start) if isinstance(start, str) and start else None
    options = {"placeholder": _HINT} | options
    text = st.selectbox(label, names, place, lambda one: names.get(one, one), key, accept_new_options=True, **options)
    return picked_taxon(text, roles, key, names) if text else None


def named(text: str, role: Role) -> Picked:
    """The taxon of this name, or else a new one with this role."""
    name = " ".join(text.split())
    taxon_id = knowledge.id_for(name)
    known = knowledge.taxa().get(taxon_id)
    return Picked(known) if known else Picked(Taxon(taxon_id, name[:1].upper() + name[1:], "", role), new=True)


def _names(roles: Sequence[str], first: Sequence[str]) -> dict[str, str]:
    listed = {taxon.id: taxon for taxon in knowledge.taxa().values() if taxon.role in roles}
    listed |= {key: knowledge.taxon(key) for key in first}
    return {taxon.id: taxon.name for taxon in sorted(listed.values(), key=lambda one: (one.id not in first, one.name))}


def picked_taxon(text: str, roles: Sequence[str], key: str, offered: Container[str] = ()) -> Picked | None:
    """What a box's text stands for. Of a new name, it asks which of these roles it has."""
    if text in offered:
        return Picked(knowledge.taxon(text))
    try:
        picked = named(text, "other")
    except InputError as error:
        show_uncaught(error)  # Raising would end the page, and lose what else is typed in its form.
        return None
    if not picked.new:
        st.caption(f"{plain(text)} is kept as **{plain(picked.taxon.name)}**.")
        return picked
    question, key = f"{plain(picked.taxon.name)} is new. What is it?", f"{key}_role_{picked.taxon.id}"
    return named(text, st.selectbox(question, cast(Sequence[Role], roles), 0, ROLE_WORDS.__getitem__, key))
