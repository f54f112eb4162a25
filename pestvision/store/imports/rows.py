"""Sets a file's tallies or treatments against the record, and stores the difference as one import."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from copy import copy
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

from sqlalchemy import Connection, Table, null, select

from pestvision.intake.names import name_key
from pestvision.records import InputError
from pestvision.scouting.overlap import Changes, Choice, Kept, Row, compare
from pestvision.scouting.tally import Tally
from pestvision.store.database import Store
from pestvision.store.farm.places import Places, on_plan
from pestvision.store.farm.tallies import write_tallies
from pestvision.store.farm.treatments import write_treatments
from pestvision.store.imports.changes import Values, noting_changes
from pestvision.store.imports.crops import note_crops
from pestvision.store.imports.history import ROWS, left_empty, link, linked, open_import, remove
from pestvision.store.placing import settle_station
from pestvision.store.schema.farm import fields, stations, tallies
from pestvision.store.schema.imports import import_links as links
from pestvision.store.schema.imports import imports
from pestvision.store.schema.rows import live
from pestvision.store.selection import among

_WRITERS: dict[str, Callable[[Places, Any], list[int]]] = {"tallies": write_tallies, "treatments": write_treatments}


def _key(name: str | None) -> str:
    return name_key(name) if name else ""


class WhoseField(InputError):
    """Several growers have a field of this name."""


@dataclass(frozen=True)
class Plan:
    """What an import would do. `rows` are the file's, under the names that their fields and stations have now.

    `changed` pairs a removed row with the position of the new one that takes its place. `stored` has the record's
    side of each disputed row, with `field`, `station` and `file`. `field_ids` are those that exist, by grower and name.
    """

    rows: list[Any]
    changes: Changes
    changed: list[tuple[int, int]]
    stored: dict[int, Any]
    new_fields: list[str]
    field_ids: dict[tuple, int]


def plan_import(store: Store, kind: str, rows: Sequence[Any], choice: Choice | None) -> Plan:
    with store.read() as connection:
        return _plan(connection, ROWS[kind], rows, choice)


def save_import(
    store: Store, kind: str, file: str, rows: Sequence[Any], choice: Choice | None, **remembered: str
) -> tuple[Plan, int | None]:
    """Stores a file's rows as one import.

    Stores nothing, and gives no import's id, if nothing is new, or if rows are disputed and there is no `choice`.
    """
    table = ROWS[kind]
    with store.write() as connection:
        plan = _plan(connection, table, rows, choice)
        changes = plan.changes
        if (changes.disputed and not choice) or not (changes.new or changes.removed):
            return plan, None
        made = open_import(connection, kind, file, added=len(changes.new), removed=len(changes.removed), **remembered)
        remove(connection, made, table, [one.id for one in changes.removed])
        link(connection, made, "shared", table, ({"row_id": one.id} for one in changes.same))
        places = Places(connection, made)
        new = [plan.rows[at] for at in changes.new]
        with noting_changes(connection, made) as said:
            _WRITERS[kind](places, new)
            if table is tallies:
                _place_stations(places, new)
            _note_said(places, made, plan, said)
        _note_names(places, made, new)
        if changes.removed:
            for emptied, ids in left_empty(
                connection, sorted({plan.stored[one.id].field_id for one in changes.removed})
            ):
                remove(connection, made, emptied, ids)
    return plan, made


def _plan(connection: Connection, table: Table, rows: Sequence[Any], choice: Choice | None) -> Plan:
    places = Places(connection)
    rows, field_ids = _under_todays_names(places, rows)
    incoming = [
        _row(table, row, field_ids[row.grower, row.field], row.date, getattr(row, "station", None)) for row in rows
    ]
    known = {names: key for names, key in field_ids.items() if isinstance(key, int)}
    kept, stored = _kept(connection, table, incoming, list(known.values()))
    changes = compare(incoming, kept, choice)
    new_fields = {key: name for (_, name), key in reversed(field_ids.items()) if not isinstance(key, int)}
    disputed = {one.id: stored[one.id] for one in changes.disputed}
    return Plan(rows, changes, _changed(incoming, changes), disputed, list(reversed(new_fields.values())), known)


def _row(table: Table, said: Any, field: Hashable, day: Any, station: str | None) -> Row:
    """From a `Tally` or `Treatment`, or the same from the database."""
    if table is not tallies:
        return Row((field, day), None, said.kind, (_key(said.product), said.taxon, said.target, _key(said.rate)), True)
    numbers = (said.count, said.units, said.infested, said.severity, said.parasitised, said.targeted, said.card_set_on)
    is_find = bool(said.count or said.infested or said.severity)
    what = (said.taxon, said.life_stage, said.unit)
    return Row((field, day), _key(station) or None, what, numbers, is_find, _key(said.scout))


def _under_todays_names(places: Places, rows: Sequence[Any]) -> tuple[list[Any], dict[tuple, Hashable]]:
    """And each field's id, or for a new one its name. A sheet goes on using a name that was changed in the record."""
    named = select(*links.c["grower", "name"], *fields.c["id", "grower", "name"]).where(linked("named", fields))
    named = named.join(fields, fields.c.id == links.c.row_id).where(live(fields)).order_by(links.c.id)
    former = {(_key(grower), _key(name)): now for grower, name, *now in places.connection.execute(named)}
    field_ids: dict[tuple, Hashable] = {}
    renamed = {}
    for grower, name in dict.fromkeys((row.grower, row.field) for row in rows):
        try:
            found = places.find(name, grower)
        except InputError as error:
            raise WhoseField(str(error)) from error
        if not found and (now := former.get((_key(grower), _key(name)))):
            found, renamed[grower, name] = now[0], (now[1], now[2])
        elif not found and grower and (farms := _farms(places, name, grower)):
            found, renamed[grower, name] = places.find(name, farms), (farms, name)
        field_ids[renamed.get((grower, name), (grower, name))] = found or (_key(grower), _key(name))

    named = select(stations.c.field_id, links.c.name, stations.c.name).join(stations, stations.c.id == links.c.row_id)
    named = named.where(linked("named", stations), live(stations), links.c.name != stations.c.name)
    stations_now = {
        (field_id, _key(was)): name
        for field_id, was, name in places.connection.execute(named.order_by(links.c.id)).all()
        if _key(was) not in places.stations_of(field_id)
    }
    rows = [copy(row) for row in rows] if renamed or stations_now else list(rows)
    for row in rows if renamed or stations_now else ():
        row.grower, row.field = renamed.get((row.grower, row.field), (row.grower, row.field))
        if station := getattr(row, "station", None):
            row.station = stations_now.get((field_ids[row.grower, row.field], _key(station)), station)
    return rows, field_ids


def _farms(places: Places, field: str, grower: str) -> str | None:
    """A sheet may say "Demo" or "Home" for the fields that a boundary file gave to "Demo, Home"."""
    owners = [owner for owner in places.namesakes(field) if owner and _key(grower) in map(_key, owner.split(", "))]
    if len(owners) > 1:
        raise WhoseField(f"{' and '.join(map(repr, owners))} each have a field called '{field}'. Say which is meant.")
    return next(iter(owners), None)


def _note_names(places: Places, import_id: int, rows: Sequence[Any]) -> None:
    known = select(*links.c["table_name", "row_id", "grower", "name"]).where(links.c.link == "named")
    noted = {tuple(row) for row in places.connection.execute(known)}
    names: dict[Table, dict[tuple, None]] = {fields: {}, stations: {}}
    for grower, field, station in dict.fromkeys((row.grower, row.field, getattr(row, "station", None)) for row in rows):
        field_id = places.field(field, grower)
        names[fields][field_id, grower, field] = None
        if station:
            names[stations][places.station(field_id, station), None, station] = None
    for table, found in names.items():
        new = (
            dict(zip(("row_id", "grower", "name"), one, strict=True))
            for one in found
            if (table.name, *one) not in noted
        )
        link(places.connection, import_id, "named", table, new)


def _note_said(places: Places, import_id: int, plan: Plan, said: Values) -> None:
    """What the file says of its fields and stations, also in rows that the record had already."""
    written = dict.fromkeys((plan.rows[at].grower, plan.rows[at].field) for at in plan.changes.new)
    field_ids = plan.field_ids | {(grower, field): places.field(field, grower) for grower, field in written}
    said |= {("grower", field_id): places.grower(grower) for (grower, _), field_id in field_ids.items() if grower}
    counted = [
        (key, row) for row in plan.rows if isinstance(row, Tally) and (key := field_ids.get((row.grower, row.field)))
    ]
    note_crops(places.connection, import_id, ((key, row.date, row.crop) for key, row in counted if row.crop))
    stops = dict.fromkeys((key, row.station, row.latitude, row.longitude) for key, row in counted)
    for field_id, station, *position in reversed(stops):
        if station and on_plan(station):
            said["under_glass", field_id] = True
        if None not in position and (station_id := places.stations_of(field_id).get(_key(station))):
            said["position", station_id] = position


def _place_stations(places: Places, counted: Sequence[Any]) -> None:
    """A station that had no position takes the sheet's."""
    located = {
        (one.grower, one.field, one.station): one
        for one in reversed(counted)
        if one.station and one.latitude is not None
    }
    unplaced = set(places.connection.scalars(select(stations.c.id).where(stations.c.latitude.is_(None))))
    for one in located.values():
        if (station_id := places.station(places.field(one.field, one.grower), one.station)) in unplaced:
            position = {"latitude": one.latitude, "longitude": one.longitude}
            places.connection.execute(stations.update().where(stations.c.id == station_id).values(position))
            settle_station(places.connection, station_id)


def _kept(
    connection: Connection, table: Table, incoming: list[Row], field_ids: list[int]
) -> tuple[list[Kept], dict[int, Any]]:
    """The rows of the file's fields and days, and all of each import that the file could be another version of."""
    if not incoming:
        return [], {}
    days = [row.visit[1] for row in incoming]
    in_fields, in_days = among(table.c.field_id, field_ids), table.c.day.between(min(days), max(days))
    touched = select(table.c.import_id).where(live(table), table.c.import_id.is_not(None)).distinct()
    small = select(imports.c.id).where(imports.c.added <= 2 * len(incoming))
    related = [
        *connection.scalars(touched.where(in_fields, in_days)),
        *connection.scalars(touched.where(in_fields | in_days, table.c.import_id.in_(small))),
    ]
    wanted = (in_fields & in_days) | among(table.c.import_id, related)
    its_import = (imports.c.id == table.c.import_id) & live(imports)
    source = table.join(fields).outerjoin(imports, its_import)
    station: Any = null()
    if table is tallies:
        source, station = source.outerjoin(stations, stations.c.id == tallies.c.station_id), stations.c.name
    query = select(table, fields.c.name.label("field"), station.label("station"), imports.c.file).select_from(source)
    found = connection.execute(query.where(wanted, live(fields)).order_by(table.c.id))
    names = list(found.keys())
    stored = {row[0]: SimpleNamespace(**dict(zip(names, row, strict=True))) for row in found}

    also: dict[str, dict[int, list[int]]] = {"shared": defaultdict(list), "removed": defaultdict(list)}
    for how, by_row in also.items():
        query = select(*links.c["row_id", "import_id"]).join(table, table.c.id == links.c.row_id)
        for row_id, import_id in connection.execute(query.where(linked(how, table), wanted)):
            by_row[row_id].append(import_id)
    kept = []
    for row in stored.values():
        owners = tuple({row.import_id, *also["shared"].get(row.id, ())}) if row.file else ()
        if not row.deleted or (owners and row.id not in also["removed"]):
            kept.append(Kept(row.id, _row(table, row, row.field_id, row.day, row.station), owners, row.deleted))
    return kept, stored


def _changed(incoming: list[Row], changes: Changes) -> list[tuple[int, int]]:
    """The same sample with other numbers, or else the same numbers with another date, place or taxon."""
    pairs: list[tuple[int, int]] = []
    old, new = {one.id: one.row for one in changes.removed}, {at: incoming[at] for at in changes.new if changes.removed}
    for likeness in (lambda row: row[:3], lambda row: row[1:4], lambda row: (row.visit, row.numbers)):
        waiting = defaultdict(list)
        for at, row in reversed(new.items()):
            waiting[likeness(row)].append(at)
        for row_id, row in list(old.items()):
            if alike := waiting.get(likeness(row)):
                pairs.append((row_id, alike.pop()))
                del old[row_id], new[pairs[-1][1]]
    return pairs
