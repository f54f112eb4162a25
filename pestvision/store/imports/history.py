"""The list of imports, and what each of them made, shared and replaced."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import PurePath
from typing import Any

from sqlalchemy import ColumnElement, Connection, Table, exists, select

from pestvision.intake.names import clean_name
from pestvision.store.database import Store
from pestvision.store.schema.farm import fields, seasons, stations, tallies, treatments, visits
from pestvision.store.schema.imports import import_changes as changes
from pestvision.store.schema.imports import import_links as links
from pestvision.store.schema.imports import imports
from pestvision.store.schema.photos import photos
from pestvision.store.schema.rows import insert, live
from pestvision.store.selection import among

ROWS = {"tallies": tallies, "treatments": treatments}


@dataclass(frozen=True)
class Imported:
    """What an import did, with a note on each thing that the user should know."""

    added: int = 0
    updated: int = 0
    unchanged: int = 0
    notes: tuple[str, ...] = ()
    removed: int = 0
    import_id: int | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Import:
    """One imported file. `made_at` is in UTC, and unknown for the imports of version 0.1."""

    id: int
    kind: str
    file: str
    made_at: datetime | None
    added: int
    removed: int


def list_imports(store: Store, *kinds: str) -> list[Import]:
    """The latest first."""
    query = select(*imports.c["id", "kind", "file", "made_at", "added", "removed"]).where(live(imports))
    query = query.where(imports.c.kind.in_(kinds)) if kinds else query
    with store.read() as connection:
        return [Import(*row) for row in connection.execute(query.order_by(imports.c.id.desc()))]


def last_answers(store: Store, kind: str, headings: str) -> str | None:
    """What was said of the latest sheet with these headings, unless that import was taken back."""
    query = select(imports.c.answers).where(live(imports), imports.c.kind == kind, imports.c.headings == headings)
    with store.read() as connection:
        return connection.scalar(query.order_by(imports.c.id.desc()).limit(1))


def open_import(connection: Connection, kind: str, file: str, **values: Any) -> int:
    name = clean_name(PurePath(file).name[-100:] or kind, "file's name")
    return insert(connection, imports, kind=kind, file=name, made_at=datetime.now(UTC).replace(tzinfo=None), **values)


def forget_import(connection: Connection, import_id: int) -> None:
    """For one that changed nothing."""
    for table in (links, changes):
        connection.execute(table.delete().where(table.c.import_id == import_id))
    connection.execute(imports.delete().where(imports.c.id == import_id))


def link(connection: Connection, import_id: int, how: str, table: Table, rows: Iterable[dict[str, Any]]) -> None:
    if values := [{"import_id": import_id, "link": how, "table_name": table.name, **row} for row in rows]:
        connection.execute(links.insert(), values)


def linked(how: str, table: Table) -> ColumnElement[bool]:
    return (links.c.table_name == table.name) & (links.c.link == how)


def remove(connection: Connection, import_id: int, table: Table, ids: Sequence[int]) -> None:
    """Deletes rows on behalf of an import, so that taking it back restores them."""
    connection.execute(table.update().where(among(table.c.id, ids)).values(deleted=True))
    link(connection, import_id, "removed", table, ({"row_id": row_id} for row_id in ids))


def left_empty(
    connection: Connection, field_ids: Sequence[int], for_good: bool = False
) -> Iterable[tuple[Table, list[int]]]:
    """In these fields, what imports made and nothing uses any more. Delete each lot before asking for the next.

    `for_good` keeps to what imports made that were taken back, and spares what a replaced row would come back to.
    """
    makers = select(imports.c.id).where(imports.c.deleted) if for_good else select(imports.c.id)

    def counts(user: Table) -> ColumnElement[bool]:
        if not for_good or user is photos:
            return live(user)
        replaced = user.c.id.in_(select(links.c.row_id).where(linked("removed", user)))
        return live(user) | (replaced & in_force(user))

    def unused(table: Table, *uses: tuple[Table, ColumnElement[bool]]) -> list[int]:
        query = select(table.c.id).where(
            live(table),
            among(table.c.id if table is fields else table.c.field_id, field_ids),
            table.c.import_id.in_(makers),
            *(~exists().where(counts(user), where) for user, where in uses),
        )
        return list(connection.scalars(query.where(fields.c.boundary.is_(None)) if table is fields else query))

    if not for_good:  # Else `crops` sees to them.
        since = (tallies.c.field_id == seasons.c.field_id) & (tallies.c.import_id >= seasons.c.import_id)
        outlined = (imports.c.id == seasons.c.import_id) & (imports.c.kind == "fields")
        yield seasons, unused(seasons, (tallies, since), (imports, outlined))
    yield visits, unused(visits, (tallies, (tallies.c.field_id == visits.c.field_id) & (tallies.c.day == visits.c.day)))
    ids = set(unused(stations, (photos, photos.c.station_id == stations.c.id)))
    counted_at = select(tallies.c.station_id).where(counts(tallies)).distinct()
    # The pins of a boundary file are there for their own sake.
    pinned = select(changes.c.row_id).join(imports).where(changes.c.property == "position", imports.c.kind == "fields")
    yield stations, sorted(ids.difference(*(connection.scalars(query) for query in (counted_at, pinned) if ids)))
    users = (tallies, treatments, visits, stations, photos)
    yield fields, unused(fields, *((user, user.c.field_id == fields.c.id) for user in users))


def in_force(table: Table) -> ColumnElement[bool]:
    """The row was typed, or its import has not been taken back."""
    return table.c.import_id.is_(None) | table.c.import_id.in_(select(imports.c.id).where(live(imports)))
