"""Taking an import back."""

from dataclasses import dataclass

from sqlalchemy import Connection, Table, func, select

from pestvision.records import InputError
from pestvision.store.database import Store
from pestvision.store.farm import trash
from pestvision.store.imports.changes import change_back
from pestvision.store.imports.crops import take_back_crops
from pestvision.store.imports.history import ROWS, in_force, left_empty, link, linked
from pestvision.store.schema.farm import fields, stations, tallies, visits
from pestvision.store.schema.imports import import_links as links
from pestvision.store.schema.imports import imports
from pestvision.store.schema.rows import live
from pestvision.store.selection import among


@dataclass(frozen=True)
class TakenBack:
    """What taking an import back did.

    `kept` rows are in a later file too. `restored` ones had been replaced by this import.
    """

    file: str
    removed: int
    kept: int
    restored: int
    kind: str

    def __str__(self) -> str:
        others = {"restored": self.restored, "kept, since other entries need them": self.kept}
        gone = "removed or as before" if self.kind == "fields" else "removed"
        said = [f"{self.removed:,} {gone}", *(f"{number:,} {what}" for what, number in others.items() if number)]
        return f"Took back {self.file}: {', '.join(said)}."


def take_back(store: Store, import_id: int) -> TakenBack:
    """Leaves the record as if the file had never been imported, and the later ones had."""
    with store.as_one(), store.write() as connection:
        found = connection.execute(select(imports).where(imports.c.id == int(import_id), live(imports))).first()
        if found is None:
            raise InputError(
                f"There is no import {import_id}, or it was taken back. `pestvision imports list` shows them."
            )
        connection.execute(imports.update().where(imports.c.id == found.id).values(deleted=True))
        made = [select(fields.c.id).where(fields.c.import_id == found.id)]
        made += [select(table.c.field_id).where(table.c.import_id == found.id) for table in (*ROWS.values(), stations)]
        for table in ROWS.values():
            own_links = (links.c.import_id == found.id) & linked("removed", table)
            made.append(select(table.c.field_id).join(links, links.c.row_id == table.c.id).where(own_links))
        field_ids = {field_id for query in made for field_id in connection.scalars(query.distinct())}
        field_ids |= change_back(connection, found.id)
        take_back_crops(connection, found.id)
        if found.kind == "fields":
            removed, kept, restored = found.added, 0, 0
        else:
            removed, kept, restored = _take_rows(store, connection, found.id, ROWS[found.kind])
        connection.execute(links.delete().where(links.c.import_id == found.id, links.c.link != "named"))
        for table, ids in left_empty(connection, sorted(field_ids), for_good=True):
            connection.execute(table.update().where(among(table.c.id, ids)).values(deleted=True))
        if found.kind == "fields":
            kept = connection.scalar(select(func.count()).where(live(fields), fields.c.import_id == found.id)) or 0
            removed -= kept
    return TakenBack(found.file, removed, kept, restored, found.kind)


def _take_rows(store: Store, connection: Connection, import_id: int, table: Table) -> tuple[int, int, int]:
    own = table.c.import_id == import_id
    restored = _give_back(store, connection, import_id, table)
    by_others = linked("shared", table) & (links.c.import_id != import_id)
    if table is tallies:
        # A file that shares a visit's rows has not noted its stage again, so the stage goes along with them.
        sharing = select(tallies.c.field_id, tallies.c.day, func.min(links.c.import_id)).where(own, by_others)
        sharing = sharing.join(links, links.c.row_id == tallies.c.id).group_by(*tallies.c["field_id", "day"])
        noted = visits.update().where(visits.c.import_id == import_id)
        for field_id, day, heir in connection.execute(sharing).all():
            connection.execute(noted.where(visits.c.field_id == field_id, visits.c.day == day).values(import_id=heir))
        connection.execute(noted.values(deleted=True))
    heirs = select(func.min(links.c.import_id)).where(by_others, links.c.row_id == table.c.id)
    shared = own & table.c.id.in_(select(links.c.row_id).where(by_others))
    kept = connection.execute(table.update().where(shared).values(import_id=heirs.scalar_subquery())).rowcount
    removed = connection.execute(table.update().where(own, live(table)).values(deleted=True)).rowcount
    return removed, kept, restored


def _give_back(store: Store, connection: Connection, import_id: int, table: Table) -> int:
    """Restores what the import replaced. Where a later file has taken its place, that one has replaced it now."""
    mine = links.c.import_id == import_id
    held = (table.c.import_id == import_id) | table.c.id.in_(
        select(links.c.row_id).where(mine, linked("shared", table))
    )
    visit = table.c["field_id", "day"]
    own_visits = {tuple(row) for row in connection.execute(select(*visit).where(held).distinct())}
    later = select(*visit, func.min(links.c.import_id)).join(links, links.c.row_id == table.c.id)
    later = later.where(held, links.c.table_name == table.name, links.c.import_id > import_id).group_by(*visit)
    successors = {tuple(key): heir for *key, heir in connection.execute(later)}

    replaced = select(table.c.id, *visit).join(links, links.c.row_id == table.c.id)
    back = []
    for row_id, *key in connection.execute(replaced.where(mine, linked("removed", table), in_force(table))).all():
        heir = successors.get(tuple(key)) if tuple(key) in own_visits else min(successors.values(), default=None)
        if heir:
            link(connection, heir, "removed", table, [{"row_id": row_id}])
        else:
            back.append(row_id)
    for kind in ("field", "station", "visit", "season"):
        other = trash.TABLES[kind]
        emptied = select(other.c.id).join(links, links.c.row_id == other.c.id).where(mine, linked("removed", other))
        ids = list(connection.scalars(emptied.where(in_force(other)) if kind in ("visit", "season") else emptied))
        if back:
            trash.restore(store, kind, *ids)
        elif successors:
            link(connection, min(successors.values()), "removed", other, ({"row_id": row_id} for row_id in ids))
    connection.execute(table.update().where(among(table.c.id, back)).values(deleted=False))
    return len(back)
