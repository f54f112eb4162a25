"""The tables that leave PestVision. docs/files.md describes them."""

import json
from dataclasses import dataclass
from datetime import date, datetime, timedelta, timezone

import pandas as pd
import shapely

from pestvision.records import UNNAMED, InputError
from pestvision.reports import darwin_core, formats, kml, season
from pestvision.store.database import Store
from pestvision.store.farm.preferences import PER_HECTARE
from pestvision.store.farm.stations import list_stations
from pestvision.store.farm.tallies import list_scouts
from pestvision.store.farm.visits import list_visits
from pestvision.store.fields import list_fields
from pestvision.store.queries.listing import photo_table
from pestvision.store.queries.samples import Window, window_of

TABLES = ("photos", "counts", "pressure", "visits", "treatments", "fields", "observations")
ENDINGS = ("csv", "xlsx", "geojson")

_CALLS = [
    *("taxon", "life_stage", "unit", "n", "mean", "low", "high", "threshold", "status", "measure", "total", "kinds"),
    *("call", "compared", "more_units", "reason", "trend", "change", "share", "severity", "parasitism"),
    *("crop", "stage", "threshold_source", "uncounted", "not_assessed", "targeted", "field_id"),
]
_WORDS = ["scout", "note", "advice", "recheck_on"]


@dataclass(frozen=True, eq=False)
class _Scope:
    """What an export covers. `fields` are those asked for, by id."""

    store: Store
    fields: pd.DataFrame
    week: str | None
    field_id: int | None
    grower: str | None

    @property
    def window(self) -> Window:
        everywhere = self.field_id is None and self.grower is None
        return window_of(self.week, None if everywhere else tuple(self.fields.index.tolist()))

    def in_week(self, rows: pd.DataFrame) -> pd.DataFrame:
        return rows[rows["date"].between(self.window.first or date.min, self.window.last or date.max)]

    def named(self, rows: pd.DataFrame) -> pd.DataFrame:
        return rows.assign(
            grower=rows["field_id"].map(self.fields["grower"]), field=rows["field_id"].map(self.fields["name"])
        )


def endings_of(table: str) -> tuple[str, ...]:
    return (*ENDINGS, "kml") if table == "fields" else ENDINGS


def export(
    store: Store,
    table: str,
    ending: str,
    week: str | None = None,
    field_id: int | None = None,
    grower: str | None = None,
) -> bytes:
    """One of `TABLES` as a file with one of its endings: all of it, or that of a week, a field or a grower."""
    ending = ending.lower().removeprefix(".")
    if ending not in endings_of(table):
        raise InputError(f"An export's name must end in {', '.join('.' + known for known in endings_of(table))}.")
    if table not in TABLES:
        raise InputError(f"There is no table '{table}'. There are: {', '.join(TABLES)}.")
    fields = list_fields(store, grower=grower).set_index("id")
    scope = _Scope(store, fields if field_id is None else fields[fields.index == field_id], week, field_id, grower)
    if ending == "kml":
        return kml.as_kml(scope.fields, list_stations(store))
    builders = (_photos, _counts, _pressure, _visits, _treatments, _fields, _observations)
    rows = builders[TABLES.index(table)](scope)
    shown = rows.drop(columns="field_id")
    if ending == "csv":
        return formats.as_csv(shown)
    if ending == "xlsx":
        return formats.as_xlsx(shown, table)
    rows = rows.rename(columns={"decimalLatitude": "latitude", "decimalLongitude": "longitude"})
    return formats.as_geojson(shown, _points(rows) if "latitude" in rows else _outlines(rows, fields))


def _photos(scope: _Scope) -> pd.DataFrame:
    rows = scope.named(photo_table(scope.store, scope.window))
    rows = rows.assign(
        file=rows["name"],
        date=rows["day"],
        taken_at=[_moment(*when) for when in zip(rows["taken_at"], rows["utc_offset"], strict=True)],
        station=rows["station_id"].map(list_stations(scope.store).set_index("id")["name"]),
        labels=[";".join(sorted(taxon for taxon in found if taxon != UNNAMED)) for found in rows["found"]],
        counts=[";".join(f"{taxon}:{n}" for taxon, n in sorted(found.items()) if n) for found in rows["found"]],
    )
    return rows[
        [
            *("file", "sha256", "taken_at", "latitude", "longitude", "field", "status", "not_assessed", "labels"),
            *("counts", "date", "station", "position_source", "kind", "unit", "targeted", "reviewed", "error"),
            *("grower", "field_id"),
        ]
    ]


def _counts(scope: _Scope) -> pd.DataFrame:
    rows = scope.named(season.counts(scope.store, scope.week, scope.field_id, scope.grower))
    stations = list_stations(scope.store).set_index("id")
    rows["uncounted"] += rows["presence_infested"]
    has_count = (rows["counted"] > 0) & ((rows["count"] > 0) | (rows["uncounted"] == 0))
    rows = rows.assign(
        date=rows["date"].dt.date,
        station=rows["station_id"].map(stations["name"]),
        latitude=rows["station_id"].map(stations["latitude"]),
        longitude=rows["station_id"].map(stations["longitude"]),
        count=rows["count"].where(has_count),
        infested=rows["infested"].where((rows["unsplit"] == 0) & (rows["units"] > 0)),
        card_set_on=rows["card_set_on"].dt.date,
        new_catch=rows["new"].where(rows["days"].notna() & has_count & ~rows["fell"]),
        severity=(100 * rows["severities"] / rows["rated"]).where(rows["severities"] > 0).round(6),
        parasitised=rows["parasitised"].where(rows["hosts"] > 0),
    ).astype(dict.fromkeys(("count", "units", "infested", "parasitised", "uncounted", "not_assessed", "days"), "Int64"))
    return rows.sort_values(["date", "field", "station_id", "taxon", "life_stage", "unit", "source"])[
        [
            *("date", "field", "station", "taxon", "count", "unit", "units", "source", "infested", "targeted"),
            *("card_set_on", "new_catch", "days", "uncounted", "not_assessed", "latitude", "longitude", "field_id"),
            *("grower", "life_stage", "severity", "parasitised", "scout"),
        ]
    ]


def _pressure(scope: _Scope) -> pd.DataFrame:
    rows = season.pressure(scope.store, scope.week, scope.field_id, grower=scope.grower)
    return rows.astype({"more_units": "Int64"})[
        ["field", "week", *_CALLS[:1], *_CALLS[2:], "life_stage", "grower", "date"]
    ]


def _visits(scope: _Scope) -> pd.DataFrame:
    """The `visits` table. A visit with words and no counts has one row, with no taxon."""
    counted = season.visits(scope.store, scope.week, scope.field_id, grower=scope.grower)
    said = scope.in_week(list_visits(scope.store, scope.window.field_ids)).dropna(subset=_WORDS, how="all")
    rows = counted.astype({"date": object}).merge(said[["field_id", "date", *_WORDS]], how="outer")
    counted_by = list_scouts(scope.store, scope.window.field_ids)
    rows["scout"] = [
        scout if pd.notna(scout) else counted_by.get((field_id, day))
        for field_id, day, scout in rows[["field_id", "date", "scout"]].itertuples(index=False)
    ]
    rows = scope.named(rows).astype(
        dict.fromkeys(("n", "more_units", "uncounted", "not_assessed", "targeted"), "Int64")
    )
    return rows.sort_values(["grower", "field", "date"], kind="stable")[["grower", "field", "date", *_CALLS, *_WORDS]]


def _treatments(scope: _Scope) -> pd.DataFrame:
    rows = scope.in_week(season.treatments(scope.store, scope.field_id, scope.grower))
    return rows[
        [
            *("date", "grower", "field", "kind", "product", "taxon", "rate", "note", "target", "before", "after"),
            *("pest", "life_stage", "unit", "measure", "before_on", "after_on", "change", "change_low", "change_high"),
            *("enemies_before", "enemies_after", "with_others", "crop", "field_id"),
        ]
    ]


def _fields(scope: _Scope) -> pd.DataFrame:
    areas = {unit: (scope.fields["hectares"] * factor).round(4) for unit, factor in PER_HECTARE.items()}
    rows = scope.fields.assign(field_id=scope.fields.index, **areas)
    return rows[["name", "hectares", "crop", "grower", "acres", "under_glass", "field_id"]]


def _observations(scope: _Scope) -> pd.DataFrame:
    return darwin_core.occurrences(_counts(scope).dropna(subset="date"))


def _moment(taken_at: datetime | None, offset: float | None) -> str | None:
    if taken_at is None or pd.isna(taken_at):
        return None
    zone = None if offset is None or pd.isna(offset) else timezone(timedelta(minutes=offset))
    return taken_at.replace(tzinfo=zone).isoformat(timespec="seconds")


def _points(rows: pd.DataFrame) -> list[str]:
    return [
        "null" if pd.isna(latitude) else json.dumps({"type": "Point", "coordinates": [longitude, latitude]})
        for latitude, longitude in zip(rows["latitude"], rows["longitude"], strict=True)
    ]


def _outlines(rows: pd.DataFrame, fields: pd.DataFrame) -> list[str]:
    texts = shapely.to_geojson(shapely.orient_polygons(fields["boundary"].to_numpy(object)))
    by_field = dict(zip(fields.index, texts, strict=True))
    return [by_field.get(key) or "null" for key in rows["field_id"]]
