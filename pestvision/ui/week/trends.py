"""One pest through the season in one field."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pestvision import knowledge
from pestvision.figures import style
from pestvision.figures.trends import trend_figure
from pestvision.reports.trends import FieldTrends, Spell
from pestvision.store.database import Store
from pestvision.ui import choices
from pestvision.ui.week.evidence import show_evidence
from pestvision.wording import day_words


def field_trend(store: Store, field_id: int, choosers: DeltaGenerator) -> None:
    """Its choices go into the row of `choosers`."""
    trends = FieldTrends(store, field_id)
    spells = [spell for spell in trends.spells() if trends.visits(spell)["role"].isin(choices.HARMFUL).any()]
    if not spells:
        st.info("No pest has been counted or recognised in this field yet. Upload photos or type a tally.")
        return
    with choosers:
        spell = spells[0]
        if len(spells) > 1:
            spell = choices.remembered(st.selectbox, "Season", "season", spells, spell, format_func=_spell_words)
        rows = trends.visits(spell)[::-1]
        pest = choices.choose_pest(choices.pests_by_urgency(rows.drop_duplicates(["taxon", "life_stage", "unit"])))
        unit = choices.choose_unit(rows := rows[rows["taxon"] == pest])
        life_stage = choices.choose_life_stage(rows := rows[rows["unit"] == unit])
    trend = trends.of(pest, unit, life_stage=life_stage, spell=spell)
    chart = st.container()
    with st.container(horizontal=True, gap="small"):
        nothing = None if len(trend.last_year) else "It was not counted here at this time last year."
        last_year = st.toggle("Last year", disabled=bool(nothing), help=nothing) and not nothing
        traced = st.toggle("Photos and tallies behind it")
    chart.plotly_chart(trend_figure(trend, last_year), config=style.PLOTLY_CONFIG, theme=None)
    if traced:
        with st.container(width=290):
            week = choices.choose_week(sorted(rows["week"].unique()))
        show_evidence(store, field_id, week, [pest, *(link.enemy for link in knowledge.enemies_of(pest))], unit)


def _spell_words(spell: Spell) -> str:
    """A season in words. The year comes first, since a narrow box cuts off the end."""
    years = "/".join(dict.fromkeys(str(day.year) for day in (spell.first, spell.last)))
    days = f"{day_words(spell.first, year=False)} to {day_words(spell.last, year=False)}"
    return f"{years} {spell.crop or ''}".rstrip() + f", {days}"
