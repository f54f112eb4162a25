"""One field's part of the weekly report: its decisions, visits, enemies, treatments and photos."""

from dataclasses import dataclass, replace
from datetime import timedelta

import pandas as pd

from pestvision import wording
from pestvision.figures import style
from pestvision.figures.printed import trend_svg
from pestvision.reports import season
from pestvision.reports.frames import Frames
from pestvision.reports.trends import FieldTrends
from pestvision.reports.weekly.maps import FieldMap, field_map
from pestvision.reports.weekly.pictures import Picture, choose_pictures, photos_note
from pestvision.scouting.decisions import latest
from pestvision.scouting.effects import CAVEAT
from pestvision.scouting.weeks import monday, sunday
from pestvision.store import gallery
from pestvision.store.database import Store
from pestvision.store.selection import PhotoFilter
from pestvision.wording import Row

MOST_CHARTS = 8
# A pest with no threshold and no earlier visit has little to show, so it gets a chart only in a short report.
FEW_CHARTS = 3
LOG_WEEKS = 4


@dataclass(frozen=True)
class Decision:
    """One pest on one kind of unit. Its `facts`, each a label and a text, get a section if it is `explained`."""

    pest: str
    status: str
    colour: str
    level: str
    interval: str
    threshold: str
    sampled: str
    facts: list[tuple[str, str]]
    explained: bool
    trend: str | None = None
    map: FieldMap | None = None


@dataclass(frozen=True)
class Table:
    title: str
    columns: tuple[str, ...]
    widths: tuple[float, ...]
    rows: list[tuple[str, ...]]
    note: str = ""


@dataclass(frozen=True)
class FieldPart:
    """One field's section of the report. In a report on one field, which has the name as its title, `name` is empty."""

    name: str
    about: str
    cautions: list[str]
    decisions: list[Decision]
    tables: list[Table]
    photos_note: str
    photos: list[Picture]


def field_part(
    frames: Frames,
    field: pd.DataFrame,
    week: str,
    decided: pd.DataFrame,
    visits: pd.DataFrame,
    images: dict[str, bytes],
    name: str,
    about: str,
) -> FieldPart:
    """Builds one field's section.

    Adds its pictures to `images`. `field` is its row of `list_fields`, and `visits` its rows of `list_visits`.
    """
    store, field_id, rows = frames.store, int(field["id"].iloc[0]), decided.to_dict("records")
    photos = PhotoFilter(field_id=field_id, first_day=monday(week), last_day=sunday(week))
    trends = FieldTrends(store, field_id, until=week, frames=frames)
    decisions = [_decision(row) for row in rows]
    for place in _to_chart(rows):
        row, image = rows[place], f"trend-{len(images)}.svg"
        images[image] = trend_svg(trends.of(row["taxon"], row["unit"], row["measure"], row["life_stage"]))
        chart = field_map(frames, field, row, images)
        decisions[place] = replace(decisions[place], explained=True, trend=image, map=chart)
    pictures = choose_pictures(store, photos, [row["taxon"] for row in rows], images)
    tables = [_visits(visits), _enemies(trends.visits(), week), _treatments(frames, field_id, week)]
    return FieldPart(
        name=name,
        about=about,
        cautions=_cautions(store, photos),
        decisions=decisions,
        tables=[table for table in tables if table.rows],
        photos_note=photos_note(len(pictures), gallery.count_photos(store, photos)),
        photos=pictures,
    )


def call_words(row: Row) -> str:
    if row["call"] == "no_threshold" and row["mean"] == 0:
        return "None found"
    if row["n"] or row["attention"]:
        return style.CALL_WORDS[row["call"]]
    return "Only hotspots sampled" if row["targeted"] else "Not assessed"


def _cautions(store: Store, photos: PhotoFilter) -> list[str]:
    left_out = {
        "still waiting to be analysed": replace(photos, status="queued"),
        "that could not be analysed": replace(photos, status="failed"),
    }
    numbers = {why: gallery.count_photos(store, which) for why, which in left_out.items()}
    return [f"These figures leave out {wording.effort(n, 'photo')} {why}." for why, n in numbers.items() if n]


def _to_chart(rows: list[Row]) -> list[int]:
    """For each pest that was found at this visit or the last, the place of its first such row."""
    places: dict[tuple[str, str], int] = {}
    for place, row in enumerate(rows):
        found = row["n"] > 0 and (row["mean"] > 0 or row["previous_mean"] > 0)
        if found and (pd.notna(row["threshold"]) or pd.notna(row["previous_mean"]) or len(places) < FEW_CHARTS):
            places.setdefault((row["taxon"], row["life_stage"]), place)
    return list(places.values())[:MOST_CHARTS]


def _decision(row: Row) -> Decision:
    assessed, judged = row["n"] > 0, pd.notna(row["threshold"])
    threshold = wording.threshold(row) if judged else "–"
    found = [wording.level(row), wording.certainty(row), wording.also_measured(row)] if assessed else []
    treated = f"Treated since, on {wording.day_words(row['treated_on'])}" if pd.notna(row["treated_on"]) else ""
    facts = {
        wording.day_words(row["date"]): wording.sentences(*found, wording.left_out(row)),
        "Decision": wording.sentences(row["reason"], treated),
        "Trend": wording.sentences(wording.trend(row)),
        "Threshold": f"{wording.sentences(threshold, row['threshold_note'])} Source: {row['threshold_source']}"
        * judged,
        "Enemies": wording.sentences(wording.enemy_evidence(row), wording.enemy_verdict(row)),
        "Published rule": f"{row['rule']} Source: {row['rule_source']}" if row["rule"] and row["enemies"] else "",
    }
    return Decision(
        pest=wording.subject(row),
        status=call_words(row),
        colour=style.CALL_COLOURS[row["call"]] if assessed or row["attention"] else style.MUTED,
        level=wording.level(row) if assessed else "–",
        interval=wording.interval(row) or "–",
        threshold=threshold,
        sampled=wording.effort(row["n"], row["unit"]),
        facts=[(label, text) for label, text in facts.items() if text],
        explained=bool(row["attention"] or not assessed or (judged and row["found"])),
    )


def _visits(visits: pd.DataFrame) -> Table:
    rows: list[tuple[str, ...]] = [
        (wording.day_words(visit["date"]), visit["scout"] or "", visit["note"])
        for visit in visits.dropna(subset="note").to_dict("records")
    ]
    return Table("Notes", ("Visit", "Scout", "Note"), (1, 1, 4), rows)


def _enemies(visits: pd.DataFrame, week: str) -> Table:
    seen = latest(visits[visits["week"] == week])
    seen = seen[seen["role"].isin(("enemy", "mixed")) & ~seen["repeats"] & (seen["mean"] > 0)]
    rows: list[tuple[str, ...]] = [
        (
            wording.subject(row) + ", which can also harm" * (row["role"] == "mixed"),
            wording.level(row),
            wording.certainty(row),
        )
        for row in seen.to_dict("records")
    ]
    return Table("Natural enemies", ("Enemy", "Found", "How sure"), (1, 1, 2), rows)


def _treatments(frames: Frames, field_id: int, week: str) -> Table:
    done = frames.of_field(field_id, season.treatments, until=sunday(week))
    done = done[done["date"] >= monday(week) - timedelta(weeks=LOG_WEEKS - 1)]
    rows: list[tuple[str, ...]] = [
        (
            f"{row['kind'].capitalize()}, {wording.day_words(row['date'])}",
            wording.treatment(row),
            wording.effect(row),
            wording.effect_on_enemies(row) or "–",
        )
        for row in done.to_dict("records")[::-1]
    ]
    columns = ("When", "What", "Before and after", "Its enemies")
    return Table(f"Sprays and releases in the last {LOG_WEEKS} weeks", columns, (1.2, 1.6, 2.4, 1.4), rows, CAVEAT)
