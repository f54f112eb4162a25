"""Gathers one pest's season in one field, for the trend figure."""

from dataclasses import dataclass
from datetime import date, timedelta

import pandas as pd

from pestvision import knowledge
from pestvision.figures.trends import Trend
from pestvision.records import InputError
from pestvision.reports import season
from pestvision.reports.frames import Frames
from pestvision.scouting.units import PHOTO
from pestvision.scouting.weeks import sunday
from pestvision.store.database import Store
from pestvision.store.farm.treatments import list_treatments
from pestvision.wording import scale_words

YEAR = timedelta(weeks=52)
BREAK = timedelta(days=90)
"""So long without a visit ends a season, even where nobody ended the crop."""


@dataclass(frozen=True)
class Spell:
    """The visits of one season: one crop, with no long break, for at most a year."""

    first: date
    last: date
    crop: str

    def __str__(self) -> str:
        return self.first.isoformat()


class FieldTrends:
    """Reads a field's visits once, or those up to the week `until`, and gives the trend of any pest in them.

    The trends of several fields can share their `frames`.
    """

    def __init__(self, store: Store, field_id: int, until: str | None = None, frames: Frames | None = None) -> None:
        self._frames, self._field_id = frames or Frames(store, field_id), field_id
        self._last_day = sunday(until) if until else date.max
        self._visits: dict[str | None, pd.DataFrame] = {}
        self._treatments = list_treatments(store, field_id)

    def spells(self) -> list[Spell]:
        """The latest first."""
        found: list[Spell] = []
        for day, crop in self.visits()[["date", "crop"]].drop_duplicates().to_numpy()[::-1]:
            if found and found[-1].crop == crop and found[-1].first - day < BREAK and found[-1].last - day < YEAR:
                found[-1] = Spell(day, found[-1].last, crop)
            else:
                found.append(Spell(day, day, crop))
        return found

    def visits(self, spell: Spell | None = None, measure: str | None = None) -> pd.DataFrame:
        """The field's visits by date, or those of one season."""
        if measure not in self._visits:
            rows = self._frames.of_field(self._field_id, season.visits, measure=measure)
            self._visits[measure] = rows[rows["date"] <= self._last_day].sort_values("date", kind="stable")
        rows = self._visits[measure]
        return rows[rows["date"].between(spell.first, spell.last)] if spell else rows

    def of(
        self, pest: str, unit: str, measure: str | None = None, life_stage: str = "", spell: Spell | None = None
    ) -> Trend:
        """A pest's trend: of its latest season unless told, and in the measure of its latest visit."""
        rows = _series(self.visits(), pest, life_stage, unit)
        if spell is None and not rows.empty:
            spell = next(one for one in self.spells() if one.first <= rows["date"].iloc[-1])
        if spell is None or not (inside := rows["date"].between(spell.first, spell.last)).any():
            raise InputError(f"'{knowledge.taxon(pest).name}' has not been counted per {unit} in this field.")
        measure = measure or rows.loc[inside, "measure"].iloc[-1]
        if (rows["measure"] != measure).any():
            rows = _series(self.visits(measure=measure), pest, life_stage, unit)
        now = rows[rows["date"].between(spell.first, spell.last)]
        # Last year's line may begin a little earlier and run on, to show what came next.
        first, last = spell.first - YEAR - timedelta(weeks=4), spell.last - YEAR + timedelta(weeks=12)
        before = rows[rows["date"].between(first, last) & (rows["date"] < spell.first)]
        return Trend(
            pest=pest,
            life_stage=life_stage,
            unit=unit,
            measure=measure,
            visits=_with_gaps(now),
            enemies=self._enemies(pest, unit, spell),
            events=self._log(spell),
            last_year=_with_gaps(before).shift(freq=YEAR),
        )

    def _log(self, spell: Spell) -> pd.DataFrame:
        """What was done just before the first count, or since the last, explains the trend too."""
        last = min(spell.last + timedelta(weeks=4), self._last_day)
        return self._treatments[self._treatments["date"].between(spell.first - timedelta(weeks=2), last)]

    def _enemies(self, pest: str, unit: str, spell: Spell) -> dict[str, pd.DataFrame]:
        """One unit for each enemy: the pest's own if the enemy was seen on it, else the one most often used."""
        rows = self.visits(spell)
        rows = rows[rows["taxon"].isin([link.enemy for link in knowledge.enemies_of(pest)]) & ~rows["repeats"]]
        rows = rows[rows["life_stage"] == ""].assign(mean=lambda rows: rows["per_unit"])
        seen = rows[rows["mean"] > 0]
        # Beside real units, what happened to be in a few photos would only crowd the panel.
        if unit != PHOTO and (seen["unit"] != PHOTO).any():
            seen = seen[seen["unit"] != PHOTO]
        lines = {}
        for enemy, units in seen.groupby("taxon")["unit"]:
            chosen = unit if (units == unit).any() else units.mode().iloc[0]
            taxon = knowledge.taxon(str(enemy))
            label = f"{taxon.name} {scale_words(chosen, 'count')}" + " (can harm the crop)" * (taxon.role == "mixed")
            lines[label] = _with_gaps(_series(rows, taxon.id, "", chosen))
        return lines


def _series(rows: pd.DataFrame, taxon: str, life_stage: str, unit: str) -> pd.DataFrame:
    return rows[(rows["taxon"] == taxon) & (rows["life_stage"] == life_stage) & (rows["unit"] == unit)]


def _with_gaps(rows: pd.DataFrame) -> pd.DataFrame:
    """Indexed by day, with an empty row in each week that has no visit. A threshold goes on through such a week."""
    rows = rows.assign(threshold=rows["threshold"].where(rows["direct"])).set_axis(pd.DatetimeIndex(rows["date"]))
    if rows.empty:
        return rows
    mondays = pd.DatetimeIndex(rows["starts_on"])
    missed = pd.date_range(mondays[0], mondays[-1], freq="7D").difference(mondays) + timedelta(days=3)
    days = rows.index.union(missed)
    return rows.reindex(days).assign(threshold=rows["threshold"].reindex(days, method="ffill"))
