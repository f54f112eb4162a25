"""What the weekly report says, as plain text and pictures. Every figure comes from `season`."""

from dataclasses import dataclass
from datetime import date

import pandas as pd

from pestvision import wording
from pestvision.example.farm import example_store
from pestvision.figures import style
from pestvision.intake.names import optional_name
from pestvision.records import InputError
from pestvision.reports import season
from pestvision.reports.advice import open_rechecks, said_in
from pestvision.reports.farm import Farm
from pestvision.reports.frames import Frames
from pestvision.reports.weekly.fields import FieldPart, call_words, field_part
from pestvision.scouting.weeks import monday, week_of
from pestvision.store.database import Store
from pestvision.store.farm.preferences import PER_HECTARE, read_preferences
from pestvision.store.farm.tallies import list_scouts
from pestvision.store.fields import list_fields
from pestvision.wording import Row

ALL_FIELDS = "All fields"
WHY_EMPTY = {
    "not_sampled": "This field was not sampled this week. That says nothing about its pests.",
    "not_assessed": "Nothing from this week could be assessed. That says nothing about the field's pests.",
    "nothing_found": "No pest or disease was found in this week's samples. That does not show that there is none.",
}
METHOD = (
    "Each decision compares the mean of the latest visit with the threshold, under its source's conditions. Samples "
    "aimed at a hotspot are left out of the means, and blank ground on a map was not sampled. Labels and counts from "
    "photos are the model's unless marked as corrected. Thresholds are regional: check that they suit this farm. "
    "Recommendations are the adviser's own words; PestVision names no product or dose."
)


@dataclass(frozen=True)
class Advice:
    """What opens the report for one field: the adviser's `words`, the recheck, and the calls in a line."""

    field: str
    colour: str
    words: list[str]
    recheck: str
    summary: str


@dataclass(frozen=True)
class Report:
    title: str
    week: str
    about: str
    cautions: list[str]
    advice_title: str
    advice: list[Advice]
    fields: list[FieldPart]
    method: str
    made: str
    images: dict[str, bytes]


def gather(
    store: Store, field_id: int | None, week: str | None = None, grower: str | None = None, by: str | None = None
) -> Report:
    """All that a report says. Of one field, or of a grower's fields or all fields, with the most urgent first."""
    farm, preferences = Farm(store, field_id, grower), read_preferences(store)
    if farm.fields.empty:
        raise InputError("That field is no longer in the record.")
    several = field_id is None
    title = (grower or ALL_FIELDS) if several else farm.fields["name"].iloc[0]
    week = week_of(monday(week)) if week else _latest_week(farm, title)
    decided = season.decisions(store, week, field_id, grower, standing=True)
    said, rechecks, outlines = said_in(farm, week), open_rechecks(farm, week), list_fields(store)
    images: dict[str, bytes] = {}
    frames, advice, parts = Frames(store, field_id, grower), [], []
    for field in season.overview_of(farm, week, decided).to_dict("records"):
        rows, visits, due = (frame[frame["field_id"] == field["field_id"]] for frame in (decided, said, rechecks))
        name, outline = field["field"] if several else "", outlines[outlines["id"] == field["field_id"]]
        about = _about(field, outline["hectares"].iloc[0], preferences.area)
        advice.append(_advice(name, field, rows, visits, due))
        if not several or field["call"] != "not_sampled":
            parts.append(field_part(frames, outline, week, rows, visits, images, name, about))
    adviser = optional_name(by, "adviser's name") or preferences.adviser or _scouts(farm, said)
    if several:
        about = wording.counted(len(advice), "field")
    else:
        about = " · ".join(filter(None, (farm.fields["grower"].iloc[0], parts[0].about)))
    example = example_store()
    return Report(
        title=title,
        week=wording.week_words(week),
        about=about,
        cautions=["Example farm: these figures are made up."] if example and example.folder == store.folder else [],
        advice_title=("Recommendations" if said["advice"].notna().any() else "Findings")
        + f" from {adviser}" * bool(adviser),
        advice=advice,
        fields=parts,
        method=METHOD,
        made=f"Made with PestVision on {wording.day_words(date.today())}",
        images=images,
    )


def _scouts(farm: Farm, visits: pd.DataFrame) -> str:
    """The names of the scouts whose visits have advice."""
    counted_by, advised = list_scouts(farm.store, farm.field_ids), visits.dropna(subset="advice").to_dict("records")
    names = (visit["scout"] or counted_by.get((visit["field_id"], visit["date"])) for visit in advised)
    return ", ".join(filter(None, dict.fromkeys(names)))


def _latest_week(farm: Farm, name: str) -> str:
    if weeks := season.weeks(farm.store, field_ids=farm.field_ids):
        return weeks[-1]
    raise InputError(f"Nothing has been counted in '{name}' yet, so there is no week to report on.")


def _about(field: Row, hectares: float, unit: str) -> str:
    area = f"{wording.amount(hectares * PER_HECTARE[unit])} {unit}" if pd.notna(hectares) else ""
    return " · ".join(filter(None, (wording.crop_words(field), area)))


def _advice(name: str, field: Row, decided: pd.DataFrame, visits: pd.DataFrame, due: pd.DataFrame) -> Advice:
    """One field's entry in the opening of the report.

    The latest recommendation comes first, and earlier ones of the week say their day.
    """
    given = visits.dropna(subset="advice").to_dict("records")[::-1]
    words = [f"{wording.day_words(one['date'], year=False)}: " * (len(given) > 1) + one["advice"] for one in given]
    recheck = "".join(f"Recheck on {day:%A} {wording.day_words(day)}." for day in due["recheck_on"])
    named: dict[str, list[str]] = {}
    for row in decided.drop_duplicates(["taxon", "life_stage"]).to_dict("records"):
        level = f", {wording.level(row)}" if row["n"] and row["mean"] else ""
        named.setdefault(call_words(row), []).append(wording.subject(row) + level)
    summary = " ".join(f"{call.split(':')[0]}: {'; '.join(names)}." for call, names in named.items())
    return Advice(name, style.CALL_COLOURS[field["call"]], words, recheck, summary or WHY_EMPTY[field["call"]])
