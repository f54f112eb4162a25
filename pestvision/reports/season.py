"""The season's figures. The overview, map, trends, report and exports all get theirs here, so their totals agree.

docs/scouting.md describes the columns. No row means not sampled, and a row with `n` of 0 means not assessed.
"""

from collections.abc import Sequence
from datetime import date

import pandas as pd

from pestvision import knowledge
from pestvision.records import UNNAMED
from pestvision.reports.farm import Farm, Judged
from pestvision.scouting import grid
from pestvision.scouting.decisions import by_urgency, latest, needs_attention, superseded, with_trend
from pestvision.scouting.effects import with_effects
from pestvision.scouting.evidence import Enemies, with_enemies
from pestvision.scouting.pressure import photo_share, with_estimate
from pestvision.scouting.subjects import HARMFUL
from pestvision.scouting.survey import RECENT, SERIES
from pestvision.scouting.weeks import monday, sunday, week_of
from pestvision.store.database import Store
from pestvision.store.farm.stations import list_stations
from pestvision.store.farm.treatments import list_treatments
from pestvision.store.queries import calendar
from pestvision.store.queries.samples import Detail, Window, window_of
from pestvision.store.queries.shares import photos_by_cell

_FIGURES = [
    *("field_id", "grower", "field", "label", "date", "week", "starts_on", "crop", "season_id", "stage"),
    *("taxon", "life_stage", "kinds", "repeats", "role", "unit", "measure"),
    *("n", "total", "infested", "found", "mean", "low", "high", "per_unit", "share", "severity", "parasitism"),
    *("previous_date", "previous_week", "previous_mean", "change", "trend"),
    *("uncounted", "not_assessed", "targeted", "fell", "threshold", "threshold_measure", "direct"),
]
_CALL = ["compared", "threshold_source", "threshold_note", "status", "call", "more_units", "reason"]

weeks = calendar.sampled_weeks
taxa_seen = calendar.taxa_seen


def visits(
    store: Store,
    week: str | None = None,
    field_id: int | None = None,
    taxon: str | Sequence[str] | None = None,
    measure: str | None = None,
    grower: str | None = None,
) -> pd.DataFrame:
    """A row for each field, day, taxon, life stage and unit, enemies included."""
    return _sorted(_visits(Farm(store, field_id, grower), week, _taxa(taxon), measure))


def visit_calls(store: Store, field_id: int, day: date) -> pd.DataFrame:
    """The pests and diseases of one visit, most urgent first."""
    rows = visits(store, week_of(day), field_id)
    return by_urgency(rows[(rows["date"] == day) & ~rows["repeats"] & rows["role"].isin(HARMFUL) & (rows["n"] > 0)])


def pressure(
    store: Store,
    week: str | None = None,
    field_id: int | None = None,
    taxon: str | Sequence[str] | None = None,
    measure: str | None = None,
    grower: str | None = None,
) -> pd.DataFrame:
    """Those rows of `visits` that decide: the latest of each week."""
    return _sorted(latest(_visits(Farm(store, field_id, grower), week, _taxa(taxon), measure), ["week"]))


def decisions(
    store: Store, week: str, field_id: int | None = None, grower: str | None = None, standing: bool = False
) -> pd.DataFrame:
    """The week's pests and diseases, most urgent first, each with its last visit and the evidence of its enemies.

    With `standing`, also what needed attention in the month before and has not been counted since.
    """
    return with_enemies(*calls_of(Farm(store, field_id, grower), week, standing))


def calls_of(farm: Farm, week: str, standing: bool) -> tuple[pd.DataFrame, Enemies]:
    """`decisions` without the evidence, and what `with_enemies` needs to add it to those that are shown."""
    judged, start = _judged(farm, week), pd.Timestamp(monday(week))
    rows = judged.rows.assign(attention=needs_attention(judged.rows), hidden=superseded(judged.rows))
    rows = rows.assign(hidden=rows["hidden"] | rows["repeats"])
    this_week = latest(rows[rows["date"] >= start])
    found = [_pests(this_week[~this_week["hidden"]]), *([_still_standing(farm, week, rows)] if standing else [])]
    rows = pd.concat(found)
    rows = rows.assign(treated_on=_treated_since(farm, rows, sunday(week)))
    return by_urgency(_public(rows, [*_CALL, "attention", "treated_on"])), judged.enemies


def overview(store: Store, week: str, grower: str | None = None) -> pd.DataFrame:
    """A row for each field, ranked: its most urgent decision, or why it has none."""
    farm = Farm(store, grower=grower)
    return overview_of(farm, week, with_enemies(*calls_of(farm, week, standing=True)))


def overview_of(farm: Farm, week: str, decided: pd.DataFrame) -> pd.DataFrame:
    last_visit = calendar.last_visits(farm.store, sunday(week), farm.field_ids)
    rows = pd.DataFrame({"field_id": farm.fields.index.astype(int)})
    rows["last_sampled"] = pd.Series([last_visit.get(key) for key in rows["field_id"]], dtype=object)
    visited = rows["last_sampled"] >= monday(week)
    days = pd.to_datetime(rows["last_sampled"].where(visited, sunday(week)))
    rows = farm.named(farm.with_crops(rows.assign(date=days))).drop(columns="date")
    telling = decided[_is_telling(decided)]
    leading = telling.drop_duplicates("field_id")
    rows = rows.merge(leading.drop(columns=rows.columns.difference(["field_id", "last_sampled"])), how="left")

    only_aimed = rows["field_id"].isin(decided.loc[(decided["n"] == 0) & (decided["targeted"] > 0), "field_id"])
    # A tally of enemies alone says nothing about pests.
    looked = {*calendar.photographed_fields(farm.store, week), *decided.loc[decided["n"] > 0, "field_id"]}
    judged = rows["field_id"].isin(looked) & ~only_aimed
    otherwise = pd.Series("not_sampled", rows.index).mask(visited, "not_assessed").mask(judged, "nothing_found")
    rows = rows.assign(status=rows["status"].fillna(otherwise), call=rows["call"].fillna(otherwise))
    for status in ("above", "resample"):
        pests = telling[telling["status"] == status].groupby("field_id")["taxon"].nunique()
        rows[status] = rows["field_id"].map(pests).fillna(0).astype(int)
    return by_urgency(rows)


def treatments(
    store: Store, field_id: int | None = None, grower: str | None = None, until: date = date.max
) -> pd.DataFrame:
    """Each spray and release, by date, with its target at the visits before and after it, as known on `until`."""
    farm = Farm(store, field_id, grower)
    done = list_treatments(store, field_id)
    done = done[done["field_id"].isin(farm.fields.index) & (done["date"] <= until)]
    treated = tuple(done["field_id"].unique().tolist())
    windows = [Window(done["date"].min() - RECENT, min(done["date"].max() + RECENT, until), treated)] if treated else []
    judged = farm.judge(farm.counts(windows, Detail()))
    rows = with_effects(done, judged.rows.rename(columns={"count": "per_unit"}), judged.enemies)
    crops = farm.with_crops(done[["field_id", "date"]].astype({"date": "datetime64[s]"}))
    return rows.assign(crop=crops["crop"], label=done["field_id"].map(farm.fields["label"]))


def cells(
    store: Store,
    week: str,
    taxon: str | Sequence[str],
    field_id: int | None = None,
    metres: float = 25,
    grower: str | None = None,
) -> pd.DataFrame:
    """The deciding visit by field and map cell, with the cell's edges. What has no position is in no cell."""
    rows = _by_place(Farm(store, field_id, grower), week, _taxa(taxon), Detail(metres=metres), grid.CELL)
    return grid.with_bounds(rows, metres)


def stations(
    store: Store, week: str, taxon: str | Sequence[str], field_id: int | None = None, grower: str | None = None
) -> pd.DataFrame:
    """The deciding visit by station, with its position, bay and row."""
    rows = _by_place(Farm(store, field_id, grower), week, _taxa(taxon), Detail(stations=True), ["station_id"])
    places = list_stations(store, field_id).rename(columns={"id": "station_id", "name": "station"})
    return places.drop(columns="field_id").astype({"station_id": int}).merge(rows, on="station_id")


def photo_shares(
    store: Store,
    taxon: str | Sequence[str],
    start: date | None = None,
    end: date | None = None,
    metres: float = 25,
    field_ids: tuple[int, ...] | None = None,
) -> pd.DataFrame:
    """For each map cell, the share of its photos that show any of the taxa."""
    found = photos_by_cell(store, _taxa(taxon), Window(start, end, field_ids, with_undated=True), metres)
    return photo_share(grid.with_bounds(found, metres))


def counts(
    store: Store, week: str | None = None, field_id: int | None = None, grower: str | None = None
) -> pd.DataFrame:
    """Everything behind `visits`, by day and station, and with no `date` the counts of photos that have no day."""
    farm = Farm(store, field_id, grower)
    return farm.counts([window_of(week, farm.field_ids, with_undated=True)], Detail(stations=True))


def _judged(farm: Farm, week: str | None, taxa: Sequence[str] = (), measure: str | None = None) -> Judged:
    return farm.judge(farm.counts(_windows(farm, week), Detail(), taxa), taxa, measure)


def _windows(farm: Farm, week: str | None) -> list[Window]:
    """The week, and the earlier weeks that hold the visits before its own."""
    if week is None:
        return [Window(field_ids=farm.field_ids)]
    earlier = calendar.earlier_weeks(farm.store, week, RECENT, farm.field_ids)
    return [
        window_of(week, farm.field_ids),
        *(window_of(then, tuple(ids)) for then, ids in earlier.items()),
    ]


def _visits(farm: Farm, week: str | None, taxa: Sequence[str], measure: str | None) -> pd.DataFrame:
    return _chosen(_judged(farm, week, taxa, measure).rows, week, taxa)


def _chosen(rows: pd.DataFrame, week: str | None, taxa: Sequence[str]) -> pd.DataFrame:
    rows = rows[rows["date"] >= pd.Timestamp(monday(week))] if week else rows
    return rows[rows["taxon"].isin(taxa)] if taxa else rows


def _by_place(farm: Farm, week: str, taxa: Sequence[str], detail: Detail, by: list[str]) -> pd.DataFrame:
    """The week's figures for each cell or station.

    Each place has its field's visit, measure and threshold, so that a map is not half in counts, half in shares.
    """
    pests = [taxon for taxon in taxa if knowledge.taxon(taxon).role != "enemy"]
    counted = farm.counts(_windows(farm, week), detail, pests)
    whole = latest(_chosen(farm.judge(counted, taxa).rows, week, taxa))
    whole = whole.assign(threshold=whole["threshold"].where(whole["direct"] | (whole["threshold"] == 0)))
    rows = farm.survey(counted, taxa, by).rows
    rows = rows.merge(whole[[*SERIES, "date", "measure", "threshold", "threshold_measure", "direct"]])
    return _public(farm.named(with_trend(with_estimate(rows))), by)


def _pests(rows: pd.DataFrame) -> pd.DataFrame:
    is_pest, telling = rows["role"].isin(HARMFUL) | rows["threshold"].notna(), _is_telling(rows)
    # A field whose photos show only insects that nobody has named must not pass for a clean one.
    unnamed = telling & (rows["taxon"] == UNNAMED) & ~rows["field_id"].isin(rows.loc[is_pest & telling, "field_id"])
    rows = rows.assign(reason=rows["reason"].mask(unnamed & ~is_pest, "Name these insects: they might be pests."))
    return rows[is_pest | unnamed]


def _still_standing(farm: Farm, week: str, rows: pd.DataFrame) -> pd.DataFrame:
    """The calls of earlier weeks that need attention and have not been counted since.

    Monday's first tally starts a new week, and must not hide the field that was over its threshold on Friday.
    """
    start = pd.Timestamp(monday(week))
    rows = latest(rows)
    rows = rows[rows["date"].between(start - RECENT, start, "left") & ~rows["hidden"] & rows["attention"]]
    if not rows.empty:
        grown = farm.with_crops(rows[["field_id"]].assign(date=pd.Timestamp(min(sunday(week), date.today()))))
        rows = rows[rows["season_id"] == grown["season_id"]]
    return rows


def _treated_since(farm: Farm, rows: pd.DataFrame, until: date) -> pd.Series:
    """The day of the field's last spray or release, where it was not before the visit."""
    last = calendar.last_treatments(farm.store, until)
    days = pd.to_datetime(rows["field_id"].map(last))
    return days.where(days >= rows["date"]).dt.date


def _is_telling(rows: pd.DataFrame) -> pd.Series:
    """Assessed, and either found or held against a threshold."""
    return ((rows["n"] > 0) & ((rows["mean"] > 0) | (rows["status"] != "no_threshold"))) | rows["attention"]


def _sorted(rows: pd.DataFrame) -> pd.DataFrame:
    return _public(rows.sort_values(["label", "week", *SERIES[1:], "date"], ignore_index=True), _CALL)


def _public(rows: pd.DataFrame, more: Sequence[str]) -> pd.DataFrame:
    before = {day: week_of(day.date()) for day in pd.DatetimeIndex(rows["previous_date"].dropna().unique())}
    rows = rows.assign(
        per_unit=rows["count"],
        starts_on=(rows["date"] - pd.to_timedelta(rows["date"].dt.day_of_week, unit="D")).dt.date,
        date=rows["date"].dt.date,
        previous_week=rows["previous_date"].map(before).astype(object).fillna("").astype(str),
        previous_date=rows["previous_date"].dt.date,
        found=rows["found"] > 0,
        **{name: rows[name].round().astype(int) for name in ("uncounted", "not_assessed", "targeted", "fell")},
    )
    return rows[[*_FIGURES, *more]]


def _taxa(taxon: str | Sequence[str] | None) -> list[str]:
    return [taxon] if isinstance(taxon, str) else list(taxon or ())
