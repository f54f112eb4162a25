"""What an import changes on fields and stations, and changing it back.

Changes are found by comparing the record before and after, so the code that makes them need not know of imports.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

from sqlalchemy import Connection, select

from pestvision.intake.names import name_key
from pestvision.store.farm.places import Places, free_name, outline_columns
from pestvision.store.placing import settle_fields, settle_station
from pestvision.store.schema.farm import fields, stations
from pestvision.store.schema.imports import import_changes as changes
from pestvision.store.schema.rows import live

Property = Literal["grower", "under_glass", "outline", "position"]
Values = dict[tuple[Property, int], Any]
"""By property and row, in the form that JSON gives back. A position is a station's, and the rest are a field's."""


@contextmanager
def noting_changes(connection: Connection, import_id: int) -> Iterator[Values]:
    """Notes what the block changes. The block adds what the file says.

    Where that was so already, it stays so when the earlier import that made it so is taken back.
    """
    before, said = _read(connection), Values()
    yield said
    noted = []
    for key, now in _read(connection).items():
        # A new field that others have come to use outlives its import, but not with the file's outline.
        was = before.get(key, None if key[0] == "outline" else now)
        if was != now or (key in said and said[key] == now):
            noted.append({"import_id": import_id, "property": key[0], "row_id": key[1], "was": was, "became": now})
    if noted:
        connection.execute(changes.insert(), noted)


def count_changes(connection: Connection, import_id: int) -> int:
    noted = select(*changes.c["was", "became"]).where(changes.c.import_id == import_id)
    return sum(was != became for was, became in connection.execute(noted))


def change_back(connection: Connection, import_id: int) -> set[int]:
    """Restores what the import changed, and gives the fields concerned.

    What a person has changed since stays. So does what a later file says, and taking that one back restores it.
    """
    now, field_ids, redrawn = _read(connection), set(), []
    for change in connection.execute(select(changes).where(changes.c.import_id == import_id)).all():
        later = select(changes).where(changes.c.property == change.property, changes.c.row_id == change.row_id)
        heir = connection.execute(later.where(changes.c.id > change.id).order_by(changes.c.id).limit(1)).first()
        if heir and heir.was == change.became:
            connection.execute(changes.update().where(changes.c.id == heir.id).values(was=change.was))
        elif not heir and now[change.property, change.row_id] == change.became != change.was:
            _write(connection, change.property, change.row_id, change.was)
            redrawn += [change.row_id] * (change.property == "outline")
        of_station = select(stations.c.field_id).where(stations.c.id == change.row_id)
        field_ids.add(connection.scalar(of_station) if change.property == "position" else change.row_id)
    connection.execute(changes.delete().where(changes.c.import_id == import_id))
    settle_fields(connection, redrawn)
    return field_ids


def _read(connection: Connection) -> Values:
    values = Values()
    for field in connection.execute(select(*fields.c["id", "grower", "under_glass", "boundary"])):
        values["grower", field.id], values["under_glass", field.id] = field.grower, field.under_glass
        values["outline", field.id] = field.boundary and field.boundary.hex()
    for station_id, *position in connection.execute(select(*stations.c["id", "latitude", "longitude"])):
        values["position", station_id] = position
    return values


def _write(connection: Connection, name: Property, row_id: int, value: Any) -> None:
    import shapely

    field = fields.update().where(fields.c.id == row_id)
    match name:
        case "position":
            connection.execute(
                stations.update().where(stations.c.id == row_id).values(latitude=value[0], longitude=value[1])
            )
            settle_station(connection, row_id)
        case "outline":
            connection.execute(field.values(outline_columns(shapely.from_wkb(value))))
        case "under_glass":
            connection.execute(field.values(under_glass=value))
        case "grower":
            _make_room(connection, row_id, value)
            connection.execute(field.values(grower=value))


def _make_room(connection: Connection, field_id: int, grower: str | None) -> None:
    """A field that has taken this one's name meanwhile is numbered, as it would have been."""
    name = connection.scalar(select(fields.c.name).where(fields.c.id == field_id, live(fields)))
    taken = Places(connection).names_of(grower)
    if name and (newer := taken.get(name_key(name))):
        connection.execute(fields.update().where(fields.c.id == newer).values(name=free_name(name, taken)))
