"""What turns the record's counts into calls: the fields, their crops and stages, and the thresholds."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from pestvision.scouting.crops import STAGE_LASTS, with_crops
from pestvision.scouting.decisions import decide
from pestvision.scouting.evidence import Enemies
from pestvision.scouting.subjects import Planner
from pestvision.scouting.survey import Survey, records, survey
from pestvision.scouting.thresholds import Rules
from pestvision.scouting.units import CATCHING
from pestvision.scouting.weeks import week_of
from pestvision.store.database import Store
from pestvision.store.farm.places import UNDER_GLASS
from pestvision.store.farm.seasons import list_seasons
from pestvision.store.farm.stations import station_names
from pestvision.store.farm.thresholds import read_thresholds
from pestvision.store.farm.visits import list_stages
from pestvision.store.fields import list_fields
from pestvision.store.queries.counts import WATCHED, read_counts
from pestvision.store.queries.samples import Detail, Window


@dataclass(frozen=True, eq=False)
class Judged:
    """A row for each visit, subject and unit, and the counts behind them as they were recorded."""

    rows: pd.DataFrame
    parts: pd.DataFrame

    @cached_property
    def enemies(self) -> Enemies:
        return Enemies(self.parts)


class Farm:
    """All fields, or one grower's, or one. It reads their crops and the thresholds once."""

    def __init__(self, store: Store, field_id: int | None = None, grower: str | None = None) -> None:
        self.store = store
        fields = list_fields(store, boundaries=False, grower=grower).set_index("id")
        self.fields = fields if field_id is None else fields[fields.index == field_id]
        self.field_ids = None if field_id is None and grower is None else tuple(self.fields.index.tolist())
        seasons = [vars(season) for season in list_seasons(store, field_id)]
        self.seasons = pd.DataFrame(seasons, columns=["id", "field_id", "crop", "starts_on", "ends_on"])
        self.rules = Rules(read_thresholds(store))

    def counts(self, windows: Sequence[Window], detail: Detail, asked: Sequence[str] = ()) -> pd.DataFrame:
        """The counts in these windows.

        Photos give zeros for the `asked` taxa, and for the pests that have a threshold on what they show.
        """

        def watch(photographed: pd.DataFrame) -> pd.DataFrame:
            grown = self.seasons[["field_id", "crop"]].astype({"field_id": int, "crop": str})
            crops = pd.concat([photographed.merge(grown, on="field_id"), photographed.assign(crop="")])
            pests = [
                (crop, unit, pest)
                for crop, unit in set(records(crops, "crop", "unit"))
                for pest in {*asked, *self._limited(crop, unit)}
            ]
            return crops.merge(pd.DataFrame(pests, columns=["crop", "unit", "taxon"], dtype=str))[WATCHED]

        return read_counts(self.store, windows, detail, watch)

    def judge(self, counts: pd.DataFrame, asked: Sequence[str] = (), measure: str | None = None) -> Judged:
        found = self.survey(counts, asked)
        traps = found.rows.loc[found.rows["unit"].isin(CATCHING), "top_station"].unique().tolist()
        rows = decide(found, station_names(self.store, traps), measure)
        return Judged(self.named(rows), found.parts)

    def survey(self, counts: pd.DataFrame, asked: Sequence[str] = (), by: Sequence[str] = ()) -> Survey:
        counts = counts[counts["field_id"].isin(self.fields.index)]
        settings = self.settings(counts[["field_id", "date"]].drop_duplicates())
        return survey(counts, settings, Planner(self.rules, asked), by)

    def settings(self, days: pd.DataFrame) -> pd.DataFrame:
        """Adds what a threshold's conditions ask about each `field_id` and `date`."""
        days = self.with_crops(days)
        field = self.fields.loc[days["field_id"]].set_axis(days.index)
        return days.assign(
            under_glass=field["under_glass"].astype(bool) | days["crop"].str.contains(UNDER_GLASS, flags=re.IGNORECASE),
            month=(days["date"].dt.month + 6 * (field["north"] < 0) - 1) % 12 + 1,
        )

    def with_crops(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Adds the `crop`, `season_id` and `stage` on each row's `date`."""
        since = None if rows.empty else (rows["date"].min() - STAGE_LASTS).date()
        return with_crops(rows, self.seasons, list_stages(self.store, self.field_ids, since))

    def named(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Adds the `grower`, the `field`, its `label`, and the `week` of each row's `date`."""
        names = self.fields[["grower", "name", "label"]].rename(columns={"name": "field"}).astype(str)
        weeks = {day: week_of(day.date()) for day in pd.DatetimeIndex(rows["date"].unique())}
        return rows.join(names, on="field_id").assign(week=rows["date"].map(weeks).astype(str))

    def _limited(self, crop: str, unit: str) -> list[str]:
        """The pests that have a threshold on this crop and unit.

        A photo without a find does not show that a field is free of it, so "any find" gets no zeros.
        """
        return [one.pest for one in self.rules.for_crop(crop) if one.measure != "any" and one.holds_for_unit(unit)]
