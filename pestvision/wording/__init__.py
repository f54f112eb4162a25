"""Rows of pressure and decisions in an agronomist's words, the same on pages, maps and reports. All plain text."""

import math
from collections.abc import Iterable, Mapping
from datetime import date
from typing import Any, TypeAlias

import pandas as pd

from pestvision import knowledge
from pestvision.knowledge.names import UNSURE_SYMPTOM
from pestvision.scouting.amounts import amount as amount
from pestvision.scouting.amounts import counted as counted
from pestvision.scouting.amounts import effort as effort
from pestvision.scouting.amounts import level_words, threshold_words
from pestvision.scouting.amounts import scale_words as scale_words
from pestvision.scouting.thresholds import month_words
from pestvision.scouting.units import CATCHING, plural
from pestvision.scouting.weeks import monday, sunday

Row: TypeAlias = Mapping[Any, Any] | pd.Series


def level(row: Row, column: str = "mean") -> str:
    """'310 per plant', '35% of plants infested'. A mean just short of its threshold is not rounded up to it."""
    short = row[column] < row.get("threshold", math.nan) <= row[column] * 1.005
    return level_words(row[column], row["unit"], row["measure"], 5 if short else 3)


def threshold(row: Row) -> str:
    """'250 per plant', 'any find'."""
    return threshold_words(row["threshold"], row["unit"], row["threshold_measure"])


def conditions(one: knowledge.Threshold) -> str:
    """What a threshold asks beside its crop, stage and figure: 'Adult; 80% of plants infested; rising'."""
    parts = [
        ", ".join(one.life_stages),
        one.together_with and f"added to {names(one.together_with)}",
        one.least_share and f"{amount(one.least_share, 'share')} of {plural(one.unit)} infested",
        one.rising and "rising",
        one.each_trap and f"in any one {one.unit}",
        month_words(one.months),
        one.next_crop and "for next year's crop",
        one.place.replace("_", " "),
    ]
    return _sentence_case("; ".join(part for part in parts if isinstance(part, str) and part))


def names(taxa: Iterable[str]) -> str:
    return ", ".join(knowledge.taxon(taxon).name for taxon in taxa)


def subject(row: Row) -> str:
    """'Aphids', 'Colorado potato beetle (small larva)'."""
    if row["taxon"] == UNSURE_SYMPTOM and row.get("kinds"):  # The named kinds are added in.
        return "Any disease or damage"
    return knowledge.taxon(row["taxon"]).name + (f" ({row['life_stage']})" if row["life_stage"] else "")


def taxon_level(row: Row) -> str:
    """'Aphids: 310 per plant'."""
    return f"{subject(row)}: {level(row)}"


def interval(row: Row) -> str:
    """'250 to 380', '250 or more', or '' where there is none."""
    low, high = (amount(row[end], row["measure"]) for end in ("low", "high"))
    return "" if pd.isna(row["low"]) else f"{low} or more" if pd.isna(row["high"]) else f"{low} to {high}"


def certainty(row: Row) -> str:
    """'95% interval 250 to 380, from 40 plants'."""
    sampled = effort(row["n"], row["unit"])
    if not interval(row):
        return f"From {sampled}, which is too few for an interval" if row["n"] == 1 else f"From {sampled}"
    if pd.isna(row["high"]):
        return f"At least {amount(row['low'], row['measure'])}, with no upper limit, from {sampled}"
    return f"95% interval {interval(row)}, from {sampled}"


def why_wide(row: Row) -> str:
    """For an interval that reaches twice the mean, which looks like a mistake to one who has just counted."""
    if not row["high"] >= 2 * row["mean"] > 0:
        return ""
    more = plural(row["unit"]) if row["unit"] in CATCHING else "stops"
    return f"It is wide because pests come in patches, which a few {more} can hit or miss. More {more} narrow it"


def change(share: float) -> str:
    """'99.8% down', '40% up', '6 times as many'."""
    if share >= 1:
        return f"{amount(share + 1, digits=2)} times as many"
    return (
        f"{amount(abs(share), 'share', 3 if share < -0.95 else 2)} {'down' if share < 0 else 'up'}"
        if share
        else "no change"
    )


def change_range(low: float, high: float) -> str:
    """'70% to 93% down', '20% down to 35% up'."""
    return f"{change(high).removesuffix(' down')} to {change(low)}" if high < 0 else f"{change(low)} to {change(high)}"


def trend(row: Row) -> str:
    """'Falling: 99.8% down from 800 on 1 Jun', or '' without a recent visit to compare with."""
    if not row["trend"]:
        return ""
    then = f"{amount(row['previous_mean'], row['measure'])} on {day_words(row['previous_date'], year=False)}"
    moved = row["trend"] != "steady" and pd.notna(row["change"]) and row["change"] < 1
    return _sentence_case(
        f"{row['trend']}: {change(row['change'])} from {then}" if moved else f"{row['trend']}, from {then}"
    )


def also_measured(row: Row) -> str:
    """What was recorded beside the figure that leads: 'Severity 12%. 85% of plants infested', or ''."""
    parts = [
        f"Severity {amount(row['severity'], 'share')}" if row["measure"] != "severity" and row["severity"] > 0 else "",
        level_words(row["share"], row["unit"], "share") if row["measure"] == "severity" and row["share"] > 0 else "",
    ]
    return ". ".join(filter(None, parts))


def left_out(row: Row) -> str:
    """What was looked at but is not in the mean, or ''."""
    reasons = {"targeted": "aimed at a hotspot", "not_assessed": "not assessed"}
    parts = [f"{effort(row[column], row['unit'])} {why}" for column, why in reasons.items() if row[column] > 0]
    return f"Not in the mean: {', '.join(parts)}." if parts else ""


def sentences(*parts: str) -> str:
    return " ".join(part if part.endswith(".") else f"{part}." for part in parts if part)


def enemy_evidence(decision: Row) -> str:
    """Which of the pest's known enemies were seen, how many, and which way they go. '' with nothing to say."""
    parts = [names(decision["enemies"])]
    if decision["enemy_mean"] > 0:
        going = f", {decision['enemy_trend']}" if decision["enemy_trend"] else ""
        parts.append(level_words(decision["enemy_mean"], decision["unit"], "count") + going)
    elif decision["enemy_trend"] == "falling":
        parts.append("None left of those seen at the last visit")
    if 0 < (ratio := decision["enemy_ratio"]) < math.inf:
        parts.append(
            f"1 for every {amount(float(f'{1 / ratio:.2g}'))} pests" if ratio < 1 else f"{amount(ratio)} for each pest"
        )
    if decision["parasitism"] > 0:
        parts.append(f"{amount(decision['parasitism'], 'share')} parasitised")
    if decision["plant_feeders"]:
        parts.append(f"Not added in, since it can also harm the crop: {names(decision['plant_feeders'])}")
    return " · ".join(filter(None, parts))


def enemy_verdict(decision: Row) -> str:
    """Whether a pest that needs attention can be left to its enemies, or ''. Only a published rule ever says yes."""
    if not decision["attention"] or not (decision["enemies"] or decision["parasitism"] > 0):
        return ""
    if pd.isna(decision["rule_met"]):
        return "It is rising in spite of them." if decision["trend"].startswith("rising") else ""
    if decision["rule_met"]:
        return "Enough to hold it, by the published rule. Count again in a few days."
    return "Too few to hold it, by the published rule."


def treatment(row: Row) -> str:
    """'Soap, 2 l/ha, against Aphids', 'Lacewings, 5 per m², against Aphids'."""
    released = row["kind"] == "release"
    target, taxon = (text if isinstance(text, str) else "" for text in (row["target"], row["taxon"]))
    target = target if released else taxon
    parts = [
        released and taxon and names([taxon]),
        row["product"],
        row["rate"],
        target and f"against {names([target])}",
    ]
    return _sentence_case(
        ", ".join(dict.fromkeys(part for part in parts if isinstance(part, str) and part)), only="against"
    )


def effect(row: Row) -> str:
    """'Aphids: from 800 to 2 per plant, 99.8% down (95% interval 99.2% to 99.9% down)', or why there is no figure."""
    if not row["pest"]:
        return "No target was named."
    pest = subject({"taxon": row["pest"], "life_stage": row["life_stage"]})
    if pd.isna(row["before"]) and pd.isna(row["after"]):
        return f"{pest}: not counted within a month of it."
    if pd.isna(row["before"]) or pd.isna(row["after"]):
        side, other = ("before", "after") if pd.isna(row["after"]) else ("after", "before")
        return f"{pest}: {level(row, side)} {side}, and not counted {other} it."
    words = f"{pest}: from {amount(row['before'], row['measure'])} to {level(row, 'after')}"
    if pd.notna(row["change"]):
        words += f", {change(row['change'])}"
    if pd.notna(row["change_low"]) and row["change_high"] < math.inf:
        words += f" (95% interval {change_range(row['change_low'], row['change_high'])})"
    return sentences(words, "Another treatment fell between the two visits" * bool(row["with_others"]))


def effect_on_enemies(row: Row) -> str:
    """'From 0.5 to 0.1 per plant, 80% down', or '' where none was counted at both visits."""
    if not row["enemies_before"] + row["enemies_after"] > 0:
        return ""
    words = f"From {amount(row['enemies_before'])} to {level_words(row['enemies_after'], row['unit'], 'count')}"
    return f"{words}, {change(row['enemy_change'])}" if pd.notna(row["enemy_change"]) else words


def day_words(day: date | None, year: bool = True) -> str:
    return f"{day.day} {day:%b}" + f" {day.year}" * year if day else "No day"


def week_words(week: str) -> str:
    """'Week 27, 29 Jun to 5 Jul 2026'."""
    first = monday(week)
    return f"Week {first.isocalendar().week}, {day_words(first, year=False)} to {day_words(sunday(week))}"


def crop_words(row: Row) -> str:
    """'Soybean, R3', or ''."""
    return _sentence_case(
        ", ".join(row[part] for part in ("crop", "stage") if isinstance(row[part], str) and row[part])
    )


def _sentence_case(words: str, only: str = "") -> str:
    return words[:1].upper() + words[1:] if words.startswith(only) else words
