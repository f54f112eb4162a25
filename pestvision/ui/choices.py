"""Widgets that choose what to look at. The grower, field, week and pest stay chosen from page to page."""

from collections.abc import Callable, Sequence
from datetime import date
from typing import Any, TypeVar

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pestvision import knowledge
from pestvision.intake.names import name_key
from pestvision.scouting.units import plural
from pestvision.scouting.verdicts import RANK
from pestvision.scouting.weeks import monday
from pestvision.store.database import Store
from pestvision.store.farm.seasons import list_seasons
from pestvision.ui import address
from pestvision.wording import day_words, week_words

Option = TypeVar("Option")

ALL_FIELDS = 0
HARMFUL = ("pest", "disease", "damage", "weed", "mixed")


def remember(**choices: object) -> None:
    """Choose for the next run or page: `remember(field=3, pest="aphid")`."""
    for name, value in choices.items():
        st.session_state[f"chosen_{name}"] = value


def remembered(
    widget: Callable[..., Any], label: str, name: str, options: Sequence[Option], default: Option, **arguments: Any
) -> Option:
    """A widget whose value outlives it: from page to page in the session, and through a reload in the address."""
    key = f"{name}_{label}"
    value = chosen(name, options)
    st.session_state[key] = value = default if value is None else value
    address.note(name, value, default)
    return widget(
        label, options=options, key=key, on_change=lambda: remember(**{name: st.session_state[key]}), **arguments
    )


def chosen(name: str, options: Sequence[Option]) -> Option | None:
    """What was remembered under `name`, if it is among these."""
    if f"chosen_{name}" not in st.session_state:
        for option in options:
            if str(option) == st.query_params.get(name):
                remember(**{name: option})
    value = st.session_state.get(f"chosen_{name}")
    return value if value in options else None


def choice_columns(widths: Sequence[float]) -> Sequence[DeltaGenerator]:
    """The row of choices above a map or chart."""
    return st.container(key="choices").columns(widths, gap="medium")


def choice_row() -> DeltaGenerator:
    """The same, for any number of choices."""
    return st.container(horizontal=True, vertical_alignment="bottom", key="choice_row")


def names_by_id(rows: pd.DataFrame) -> dict[int, str]:
    """Of fields or stations. Fields that share a name have their grower's beside it."""
    return dict(zip(rows["id"].tolist(), rows["label" if "label" in rows else "name"], strict=True))


def choose_grower(fields: pd.DataFrame) -> str | None:
    """A box to choose a grower, if there are several. Returns None for all of them."""
    if fields["grower"].nunique() < 2:
        return None
    growers = ["", *sorted(filter(None, fields["grower"].unique()), key=name_key)]
    return (
        remembered(st.selectbox, "Grower", "grower", growers, "", format_func=lambda name: name or "All growers")
        or None
    )


def of_grower(fields: pd.DataFrame, grower: str | None) -> pd.DataFrame:
    """Among one grower's fields, a name is enough."""
    return fields if grower is None else fields.assign(label=fields["name"])[fields["grower"] == grower]


def growers_field_ids(fields: pd.DataFrame, grower: str | None) -> tuple[int, ...] | None:
    return None if grower is None else tuple(of_grower(fields, grower)["id"].tolist())


def choose_field(fields: pd.DataFrame, every: bool = False, start: int | None = None) -> int:
    """A field's id, or with `every` perhaps ALL_FIELDS. Until one is chosen, it is `start` or the first."""
    names = ({ALL_FIELDS: "All fields"} if every else {}) | names_by_id(fields)
    return remembered(st.selectbox, "Field", "field", list(names), start or next(iter(names)), format_func=names.get)


def choose_week(weeks: Sequence[str]) -> str:
    return remembered(st.selectbox, "Week", "week", weeks[::-1], weeks[-1], format_func=week_words)


def choose_days(label: str, start: Sequence[date] = (), **arguments: Any) -> tuple[date | None, date | None]:
    """The first and the last, or neither. While the second is still being picked, it is the first day alone."""
    days = st.date_input(label, list(start), **arguments)
    return (days[0], days[-1]) if days else (None, None)


def choose_pest(pests: Sequence[str]) -> str:
    return remembered(st.selectbox, "Pest or disease", "pest", pests, pests[0], format_func=taxon_name)


def choose_section(name: str, sections: Sequence[str], default: str | None = None) -> str:
    """Tabs of which only the chosen one is computed. A map in a hidden tab would also have no size to fit."""
    return remembered(
        st.segmented_control,
        "Show",
        name,
        sections,
        default or sections[0],
        required=True,
        label_visibility="collapsed",
    )


def taxon_name(taxon: str) -> str:
    return knowledge.taxon(taxon).name


def choose_unit(pressure: pd.DataFrame) -> str:
    """One of the units in these rows, since different ones are never mixed. One with a threshold comes first."""
    units = list(pressure.sort_values(["threshold", "n"], ascending=False)["unit"].unique())
    return remembered(st.selectbox, "Counted on", "unit", units, units[0], format_func=plural, disabled=len(units) == 1)


def choose_life_stage(rows: pd.DataFrame) -> str:
    """One of those in these rows, or "" for all together. There is no box where none was kept apart."""
    stages = list(_most_urgent_first(rows)["life_stage"].unique())
    if stages == [""]:
        return ""
    words = {stage: stage.capitalize() or "All together" for stage in stages}
    return remembered(st.selectbox, "Life stage", "life_stage", stages, stages[0], format_func=words.get)


def pests_by_urgency(pressure: pd.DataFrame) -> list[str]:
    return list(_most_urgent_first(pressure[pressure["role"].isin(HARMFUL)])["taxon"].unique())


def _most_urgent_first(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.assign(rank=rows["call"].map(RANK)).sort_values(["repeats", "rank"], kind="stable")


def slide_week(weeks: Sequence[str]) -> str:
    if len(weeks) == 1:
        return choose_week(weeks)
    return remembered(
        st.select_slider, "Week of", "week", weeks, weeks[-1], format_func=lambda week: day_words(monday(week))
    )


def choose_enemy_layer(pest: str) -> list[str]:
    """The pest's known enemies, or none with the layer switched off."""
    enemies = sorted({link.enemy for link in knowledge.enemies_of(pest)})
    return enemies if st.toggle("Its natural enemies", value=True, disabled=not enemies) else []


def choose_crop(
    store: Store,
    current: object = None,
    label: str = "Crop",
    placeholder: str = "Choose or type",
    key: str | None = None,
) -> str | None:
    """Offers the crops of the record, then the known ones, and takes any other."""
    first = [current] if isinstance(current, str) and current else []
    grown = sorted({season.crop for season in list_seasons(store)})
    spellings: dict[str, str] = {}
    for crop in (*first, *grown, *sorted(crop.name for crop in knowledge.crops().values())):
        spellings.setdefault(name_key(crop), crop)
    crops = list(spellings.values())
    return st.selectbox(label, crops, 0 if first else None, key=key, accept_new_options=True, placeholder=placeholder)


def taxa_with_role(roles: Sequence[str]) -> list[str]:
    return sorted((taxon.id for taxon in knowledge.taxa().values() if taxon.role in roles), key=taxon_name)
