"""Storing what a visit pad sends. An entry is stored once, however often it comes, and a later version replaces it."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, select

from pestvision.records import Failure, InputError, Request
from pestvision.scouting.visit import Visit
from pestvision.store.database import Store
from pestvision.store.farm import trash
from pestvision.store.farm.places import Places
from pestvision.store.farm.visits import write_visits
from pestvision.store.photos import add_photos, delete_photos, update_photos
from pestvision.store.placing import settle
from pestvision.store.schema.farm import fields, pad_entries, stations
from pestvision.store.schema.photos import photos
from pestvision.store.schema.rows import live

AT_THE_EDGE_DEGREES = 0.001

Made = dict[str, list[int]]
"""The ids of an entry's rows, by their kind in `trash`, or "photo"."""
Position = tuple[float, float]


class Site(NamedTuple):
    """A field as the record knows it now. `id` is None if there is none of this name yet."""

    id: int | None
    name: str
    grower: str | None
    box: tuple[float, float, float, float] | None = None

    def holds(self, position: Position) -> bool:
        """Whether a position lies in or near the field.

        Counts that are typed in from paper would otherwise lie where the office is.
        """
        south, west, north, east = self.box or (-90, -180, 90, 180)
        edge, (latitude, longitude) = AT_THE_EDGE_DEGREES, position
        return south - edge <= latitude <= north + edge and west - edge <= longitude <= east + edge


def find_site(store: Store, key: str | None, name: str, grower: str | None) -> Site:
    """The field that a visit on the pad is to.

    By its key, since it may have been renamed while the phone was away, and else by its name.
    """
    with store.read() as connection:
        found = connection.scalar(select(fields.c.id).where(fields.c["key"] == key, live(fields))) if key else None
        found = found or Places(connection).find(name, grower)
        if not found:
            return Site(None, name, grower)
        row = connection.execute(select(fields).where(fields.c.id == found)).one()
        return Site(
            row.id, row.name, row.grower, None if row.south is None else (row.south, row.west, row.north, row.east)
        )


def station_name(store: Store, site: Site, station_id: int | None, name: str) -> str:
    query = select(stations.c.name).where(stations.c.id == station_id, stations.c.field_id == site.id, live(stations))
    with store.read() as connection:
        return connection.scalar(query) or name


def receive(store: Store, entry_id: str, version: int, write: Callable[[Made | None], Made]) -> Made:
    """Unless this version or a later one is stored, calls `write` with what the entry made before, if it is known.

    All that `write` stores is one transaction with the note of its version.
    """
    with store.as_one() as connection:
        this = pad_entries.c.id == entry_id
        known = connection.execute(select(pad_entries).where(this)).first()
        if known and known.version >= version:
            return known.made
        made = write(known.made if known else None)
        connection.execute(pad_entries.delete().where(this))
        connection.execute(pad_entries.insert().values(id=entry_id, version=version, made=made))
        return made


def take_back(store: Store, made: Made) -> Made:
    """Into the deleted things, from where it can be restored."""
    delete_photos(store, made.get("photo", []))
    trash.delete_all(store, _farm_rows(made))
    return made


def replace_rows(store: Store, earlier: Made, visit: Visit) -> Made:
    with store.write() as connection:
        for kind, ids in _farm_rows(earlier).items():
            connection.execute(trash.TABLES[kind].delete().where(trash.TABLES[kind].c.id.in_(ids)))
        made = {kind: ids for kind, ids in write_visits(Places(connection), [visit]).items() if ids}
        # A corrected tally keeps its place in the walk. Of a visit's words the newest row holds, so those move up.
        for kind in made.keys() & earlier.keys() & {"tally", "treatment"}:
            table = trash.TABLES[kind]
            connection.execute(table.update().where(table.c.id == made[kind][0]).values(id=earlier[kind][0]))
            made[kind] = earlier[kind]
        return made


def add_photo(store: Store, file: Request) -> list[int]:
    """Its id, or none if the record had it before. It then stays where it is, and is not this entry's to change."""
    [added] = add_photos(store, [file])
    if isinstance(added, Failure):
        raise InputError(added.reason)
    return [added.id] if added.new else []


def describe_photos(
    store: Store, photo_ids: Sequence[int], site: Site, station: str | None, position: Position | None, **details: Any
) -> None:
    """A position in the photo's own file, or one that somebody chose, stands before the phone's."""
    if not photo_ids:
        return
    with store.as_one() as connection:
        places = Places(connection)
        field_id = site.id or places.field(site.name, site.grower)
        station_id = station and places.station(field_id, station, *position or ())
        update_photos(store, photo_ids, field_id=field_id, station_id=station_id, **details)
        _place(connection, photo_ids, position)


def _place(connection: Connection, photo_ids: Sequence[int], position: Position | None) -> None:
    latitude, longitude = position or (None, None)
    unplaced = photos.c.position_source.is_(None) | photos.c.position_source.in_(("station", "phone"))
    change = photos.update().where(photos.c.id.in_(photo_ids), unplaced)
    connection.execute(change.values(latitude=latitude, longitude=longitude, position_source=position and "phone"))
    settle(connection, photo_ids)


def _farm_rows(made: Made) -> Made:
    return {kind: ids for kind, ids in made.items() if kind != "photo"}
