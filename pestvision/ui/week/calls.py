"""One decision as the pages show it: the call, the figure against its threshold, and the enemies."""

from collections.abc import Sequence
from html import escape

import numpy as np
import pandas as pd
import streamlit as st

from pestvision import wording
from pestvision.figures import style
from pestvision.wording import Row

SIGNS = {"act": "‼ ", "above": "▲ ", "unsure": "? ", "resample": "↻ ", "rising": "↗ ", "close": "↻ ", "below": "✓ "}
# The gauge ends at this many times the threshold, so the threshold is at the same place in every row.
GAUGE_END = 2.5


def call_style(call: str) -> str:
    colour = style.CALL_COLOURS[call]
    return f"color:{colour};background:{style.translucent(colour, 0.1)}"


def show_name(name: str, *asides: str) -> None:
    _show(_line(name, "name"), _line(" · ".join(filter(None, asides)), "aside"))


def show_decision(decision: Row, in_full: bool = False) -> None:
    """With `in_full`, also the threshold's source and any published rule on its enemies."""
    call = _line(wording.subject(decision), "pest") + f"<p>{_badge(decision['call'])}</p>"
    call += _line(f"Visit of {wording.day_words(decision['date'], year=False)}", "aside")
    if pd.notna(decision["treated_on"]):
        call += _line(f"Treated on {wording.day_words(decision['treated_on'], year=False)}, not counted since", "aside")
    found = _figure(decision)
    if in_full and pd.notna(decision["threshold"]):
        source = f"Threshold: {wording.threshold(decision)}, {decision['threshold_source']}"
        found += _line(wording.sentences(source, decision["threshold_note"]), "aside")
    _show_columns(call, found, _enemies(decision, in_full))


def show_calls(rows: Sequence[Row]) -> None:
    """A line for each."""
    lines = []
    for row in rows:
        figure, reason = wording.taxon_level(row), "" if row["call"] == "below" else row["reason"]
        lines.append(f"<p>{_badge(row['call'])} <b>{escape(figure)}.</b> {escape(reason)}</p>")
    if lines:
        _show(*lines)


def show_treatment(row: Row, with_field: bool) -> None:
    when = f"{row['kind'].capitalize()}, {wording.day_words(row['date'])}"
    enemies = wording.effect_on_enemies(row)
    _show_columns(
        _line(when, "pest") + _line(row["label"] * with_field) + _line(wording.treatment(row), "aside"),
        _line(wording.effect(row)),
        _ENEMIES + _line(enemies, "aside") if enemies else "",
    )


_ENEMIES = f'<p style="color:{style.ENEMY}"><b>◆ Natural enemies</b></p>'


def _badge(call: str) -> str:
    return f'<span class="status" style="{call_style(call)}">{SIGNS.get(call, "")}{style.CALL_WORDS[call]}</span>'


def _figure(decision: Row) -> str:
    if not decision["n"]:
        return _line(decision["reason"]) + _line(wording.left_out(decision), "aside")
    details = (wording.certainty(decision), wording.also_measured(decision), wording.left_out(decision))
    return (
        f"<p><b>{escape(wording.level(decision))}</b>. {escape(wording.sentences(wording.trend(decision)))}</p>"
        + (_gauge(decision) if decision["threshold"] > 0 else "")
        + _line(decision["reason"])
        + _line(wording.sentences(*details), "aside")
    )


def _enemies(decision: Row, in_full: bool) -> str:
    if not (evidence := wording.enemy_evidence(decision)):
        return ""
    rule = f"{decision['rule']} ({decision['rule_source']})" if in_full and decision["rule"] else ""
    return _ENEMIES + _line(evidence, "aside") + _line(wording.enemy_verdict(decision)) + _line(rule, "aside")


def _gauge(decision: Row) -> str:
    """A decision's interval against its threshold, as HTML.

    The dot is what was compared. The bar is the interval, where that is of the same figure.
    """
    low, dot, high, limit = (
        100 * np.fmin(decision[column] / decision["threshold"] / GAUGE_END, 1)
        for column in ("low", "compared", "high", "threshold")
    )
    colour = style.CALL_COLOURS[decision["call"]]
    threshold = escape(wording.amount(decision["threshold"], decision["measure"], digits=6))
    bar = f'<div class="interval" style="left:{low}%;width:{high - low}%;background:{colour}"></div>'
    return (
        f'<div class="gauge">{bar * (decision["compared"] == decision["mean"] and pd.notna(decision["low"]))}'
        f'<div class="limit" style="left:{limit}%"><span>threshold {threshold}</span></div>'
        f'<div class="mean" style="left:{dot}%;background:{colour}"></div></div>'
    )


def _line(text: str, css_class: str = "") -> str:
    return f'<p class="{css_class}">{escape(text)}</p>' if text else ""


def _show_columns(*columns: str) -> None:
    _show(f'<div class="columns">{"".join(f"<div>{column}</div>" for column in columns if column)}</div>')


def _show(*parts: str) -> None:
    st.html(f'<div class="reading">{"".join(parts)}</div>')
