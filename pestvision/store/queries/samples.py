"""The SQL that adds up photos and tallies by day and place. `store.queries.counts` puts the pieces together."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Double,
    Select,
    Subquery,
    Table,
    Text,
    and_,
    case,
    cast,
    false,
    func,
    literal,
    or_,
    select,
)

from pestvision.scouting import grid
from pestvision.scouting.units import CATCHING, PHOTO
from pestvision.scouting.weeks import monday, sunday
from pestvision.store.results.findings import assessed
from pestvision.store.schema.farm import fields, stations, tallies
from pestvision.store.schema.photos import analyses, findings, photos
from pestvision.store.schema.rows import live
from pestvision.store.selection import among

NOWHERE = 0
"""The `field_id` or `station_id` of what has none."""
# In a form that no index serves, or SQLite would walk every judged photo instead of the week's.
_JUDGED = case((assessed, 1), else_=0) == 1


@dataclass(frozen=True)
class Window:
    """Days and fields to read. What is None is not restricted, but photos with no day are read only if asked for."""

    first: date | None = None
    last: date | None = None
    field_ids: tuple[int, ...] | None = None
    cards_only: bool = False
    with_undated: bool = False


def window_of(week: str | None, field_ids: tuple[int, ...] | None, with_undated: bool = False) -> Window:
    first, last = (monday(week), sunday(week)) if week else (None, None)
    return Window(first, last, field_ids, with_undated=with_undated)


@dataclass(frozen=True)
class Detail:
    """What is kept apart within a field: stations, and cells of this many metres."""

    stations: bool = False
    metres: float | None = None


def unit_of(table: Table) -> ColumnElement[str]:
    if table is tallies:
        return tallies.c.unit
    # A card is a card even in a batch that was uploaded as leaves.
    return case(
        (photos.c.unit.in_(CATCHING), photos.c.unit),
        (photos.c.kind == "card", "card"),
        else_=func.coalesce(photos.c.unit, PHOTO),
    )


def within(table: Table, windows: Sequence[Window]) -> ColumnElement[bool]:
    """The condition that a row lies in any of the windows.

    Each window repeats `deleted`, so that each can use an index.
    """

    def terms(window: Window) -> list[ColumnElement[bool]]:
        return [
            live(table),
            *([] if window.first or window.with_undated else [table.c.day.is_not(None)]),
            *([table.c.day >= window.first] if window.first else []),
            *([table.c.day <= window.last] if window.last else []),
            *([among(table.c.field_id, window.field_ids)] if window.field_ids is not None else []),
            *([unit_of(table).in_(CATCHING)] if window.cards_only else []),
        ]

    return or_(false(), *(and_(*terms(window)) for window in windows))


def cell_of(latitude: ColumnElement, longitude: ColumnElement, metres: float) -> list[ColumnElement]:
    """The map cell of a position. A row's cells all have the width of its nearest whole degree of latitude."""
    height = grid.cell_height(metres)
    row = func.round(latitude / height, type_=Double)
    band = func.round(row * height, type_=Double)
    column = func.round(longitude / grid.cell_width(band, height), type_=Double)
    return [row.label("cell_row"), column.label("cell_column"), band.label("cell_band")]


def photo_effort(windows: Sequence[Window], detail: Detail) -> Select:
    """How many photographed units each day, place and model has, and how many of them could be judged."""
    place = _photo_place(detail)
    each = select(*place, case((assessed, 1), else_=0).label("judged")).select_from(photos.outerjoin(analyses))
    shared = _shared_units(windows)
    rows = each.where(_alone(windows)).union_all(each.where(photos.c.id.in_(select(shared.c.lead)))).subquery()
    keys = [rows.c[column.name] for column in place]
    sums = (func.sum(rows.c.judged).label("units"), func.sum(1 - rows.c.judged).label("not_assessed"))
    return select(*keys, *sums).group_by(*keys)


def photo_finds(windows: Sequence[Window], detail: Detail) -> Select:
    """What was on those units. A unit has the highest count among its photos."""
    seen = findings.c.corrected | photos.c.reviewed
    place = _photo_place(detail)
    animals = cast(findings.c["count"], Double).label("animals")
    alone = select(*place, findings.c.taxon, animals, case((seen, 1), else_=0).label("confirmed"))
    alone = alone.select_from(photos.outerjoin(analyses).join(findings)).where(_alone(windows), _JUDGED)
    shared = _shared_units(windows)
    confirmed = func.max(case((findings.c.corrected | shared.c.reviewed, 1), else_=0)).label("confirmed")
    on_unit = select(shared.c.lead, findings.c.taxon, func.max(findings.c["count"]).label("animals"), confirmed)
    on_unit = on_unit.join(findings, findings.c.photo_id == shared.c.id).where(shared.c.judged)
    found = on_unit.group_by(shared.c.lead, findings.c.taxon).subquery()
    together = select(*place, found.c.taxon, cast(found.c.animals, Double), found.c.confirmed)
    together = together.select_from(found.join(photos, photos.c.id == found.c.lead).outerjoin(analyses))
    rows = alone.union_all(together).subquery()
    keys = [*(rows.c[column.name] for column in place), rows.c.taxon]
    return select(
        *keys,
        func.sum(rows.c.animals).label("count"),
        func.sum(rows.c.animals * rows.c.animals).label("squares"),
        (func.count() - func.count(rows.c.animals)).label("uncounted"),
        func.sum(case((rows.c.animals == 0, 0), else_=1)).label("infested"),
        func.sum(case((rows.c.animals == 0, 0), else_=rows.c.confirmed)).label("confirmed"),
    ).group_by(*keys)


def tally_sums(windows: Sequence[Window], detail: Detail) -> Select:
    count, units = cast(tallies.c["count"], Double), tallies.c.units
    clean = func.coalesce(count, 0) + func.coalesce(tallies.c.severity, 0) == 0
    infested = cast(func.coalesce(tallies.c.infested, case((clean, 0), (units == 1, 1))), Double)
    severity = func.coalesce(tallies.c.severity, case((infested == 0, 0)))
    position = (func.coalesce(tallies.c[axis], stations.c[axis]) for axis in ("latitude", "longitude"))
    # Life stages and species that were counted at one station, by one scout, were on the same units.
    place = _place(tallies, replace(detail, stations=True), *position)
    place += [func.coalesce(tallies.c[name], "").label(name) for name in ("life_stage", "scout")]
    parts = {
        "units": units,
        "count": count,
        "counted": case((count.is_not(None), units)),
        "samples": case((count.is_not(None), 1)),
        "squares": count * count / units,
        "infested": infested,
        "infested_samples": case((infested.is_not(None), 1)),
        "infested_squares": infested * infested / units,
        "unsplit": case((infested.is_(None), units)),
        "presence_only": case((count.is_(None) & infested.is_not(None), units)),
        "presence_infested": case((count.is_(None), infested)),
        "rated": case((severity.is_not(None), units)),
        "severities": severity / 100 * units,
        "parasitised": tallies.c.parasitised,
        "hosts": count + tallies.c.parasitised,
    }
    each = select(*place, tallies.c.taxon, *(part.label(name) for name, part in parts.items()))
    each = each.select_from(tallies.join(fields).outerjoin(stations, stations.c.id == tallies.c.station_id))
    rows = each.where(within(tallies, windows), live(fields)).subquery()
    keys = [*(rows.c[column.name] for column in place), rows.c.taxon]
    return select(*keys, *(func.sum(rows.c[name]).label(name) for name in parts)).group_by(*keys)


def _unit_key() -> ColumnElement[str]:
    """Photos of one day share a unit if someone said so, or if they show the card set on one day at one station."""
    same_card = photos.c.card_set_on.is_not(None) & photos.c.station_id.is_not(None) & unit_of(photos).in_(CATCHING)
    card = cast(photos.c.station_id, Text) + " " + cast(photos.c.card_set_on, Text)
    return func.coalesce(photos.c.unit_key, case((same_card, card)))


def _alone(windows: Sequence[Window]) -> ColumnElement[bool]:
    return within(photos, windows) & _unit_key().is_(None)


def _shared_units(windows: Sequence[Window]) -> Subquery:
    """The other photos, each with the `lead` photo of its unit: the first that could be judged, or else the first."""
    visit = [photos.c.day, photos.c.field_id, photos.c.targeted, unit_of(photos), _unit_key()]
    lead = func.first_value(photos.c.id).over(partition_by=visit, order_by=[case((assessed, 0), else_=1), photos.c.id])
    rows = select(photos.c.id, photos.c.reviewed, assessed.label("judged"), lead.label("lead"))
    return rows.where(within(photos, windows), _unit_key().is_not(None)).subquery()


def _photo_place(detail: Detail) -> list[Any]:
    place = _place(photos, detail, photos.c.latitude, photos.c.longitude)
    return [*place, func.coalesce(analyses.c.model, "").label("model")]


def _place(table: Table, detail: Detail, latitude: ColumnElement, longitude: ColumnElement) -> list[Any]:
    """Cards always keep their station, which tells one card from another."""
    is_card = unit_of(table).in_(CATCHING)
    station = table.c.station_id if detail.stations else case((is_card, table.c.station_id), else_=literal(NOWHERE))
    return [
        table.c.day.label("date"),
        func.coalesce(table.c.field_id, NOWHERE).label("field_id"),
        func.coalesce(station, NOWHERE).label("station_id"),
        unit_of(table).label("unit"),
        table.c.targeted.label("targeted"),
        case((is_card, table.c.card_set_on)).label("card_set_on"),
        *(cell_of(latitude, longitude, detail.metres) if detail.metres else []),
    ]
