"""Adding photos to the record, describing them, and taking them out again."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, bindparam, select

from pestvision.intake.dated_names import day_of_photo, latest_day
from pestvision.intake.photos import read_photo
from pestvision.records import Failure, InputError, Kind, Photo, Request
from pestvision.store.database import Store
from pestvision.store.files import original_path, preview_path
from pestvision.store.placing import settle
from pestvision.store.queue.jobs import Priority, enqueue
from pestvision.store.schema.photos import jobs, metadata, now, photos
from pestvision.store.selection import PhotoFilter, among
from pestvision.store.storage.disk import keep

COMMIT_SECONDS = 0.5
COMMIT_PHOTOS = 200
DETAILS = {"day", "field_id", "station_id", "targeted", "unit", "unit_key", "card_set_on", "reviewed"}


@dataclass(frozen=True)
class Added:
    """A photo that is safely in the record. It is not `new` if it was there already.

    One that was there with another field, station or other detail than those now given has `stayed` as it was.
    One that is `undated` counts in no visit until it is given a day.
    """

    name: str
    id: int
    new: bool
    stayed: bool = False
    undated: bool = False


def add_photos(
    store: Store,
    files: Iterable[Request | Failure],
    priority: Priority = Priority.UPLOAD,
    if_undated: date | None = None,
    **details: Any,
) -> Iterator[Added | Failure]:
    """Store and queue photos, yielding each file's outcome once it is committed.

    `details` are as in `update_photos`. `if_undated` is the day of those photos that have none.
    """
    pending: list[tuple[Photo, Kind | None] | Failure] = []
    due = time.monotonic() + COMMIT_SECONDS
    for file in files:
        pending.append(file if isinstance(file, Failure) else _keep_original(store, file))
        if len(pending) >= COMMIT_PHOTOS or time.monotonic() > due:
            yield from _commit(store, pending, priority, details, if_undated)
            pending, due = [], time.monotonic() + COMMIT_SECONDS
    yield from _commit(store, pending, priority, details, if_undated)


def insert_photo(connection: Connection, photo: Photo, kind: Kind | None = None) -> int:
    """The bare row, with no file and no job."""
    offset = photo.taken_at.utcoffset() if photo.taken_at else None
    row = {
        **vars(photo),
        "added_at": now(),
        "taken_at": photo.taken_at and photo.taken_at.replace(tzinfo=None),
        "utc_offset": None if offset is None else round(offset.total_seconds() / 60),
        "day": day_of_photo(photo.name, photo.taken_at),
        "position_source": None if photo.latitude is None else "exif",
        "kind_chosen": kind,
        "kind": kind,
    }
    return connection.execute(photos.insert(), row).inserted_primary_key[0]  # type: ignore[index]


def update_photos(store: Store, photo_ids: Sequence[int], **details: Any) -> None:
    """Set any of `DETAILS`, and only those, so two people's edits of one photo both hold."""
    with store.write() as connection:
        _set_details(connection, photo_ids, details)


def way_back(store: Store, photo_ids: Sequence[int]) -> Callable[[], None]:
    """What puts these photos' positions and details back as they are now."""
    names = [*sorted(DETAILS - {"reviewed"}), "field_chosen", "latitude", "longitude", "position_source"]
    query = select(photos.c.id.label("photo_id"), *(photos.c[name] for name in names))
    with store.read() as connection:
        rows = [dict(row) for row in connection.execute(query.where(among(photos.c.id, photo_ids))).mappings()]

    def put_back() -> None:
        with store.write() as connection:
            if rows:
                connection.execute(photos.update().where(photos.c.id == bindparam("photo_id")), rows)
            settle(connection, photo_ids)

    return put_back


def delete_photos(store: Store, photo_ids: Sequence[int]) -> None:
    """Take photos out of every page and total. Nothing is erased, so `undelete_photos` brings all of it back."""
    with store.write() as connection:
        connection.execute(photos.update().where(among(photos.c.id, photo_ids)).values(deleted=True))
        connection.execute(jobs.delete().where(among(jobs.c.photo_id, photo_ids)))


def undelete_photos(store: Store, photo_ids: Sequence[int]) -> None:
    with store.write() as connection:
        these = among(photos.c.id, photo_ids)
        connection.execute(photos.update().where(these).values(deleted=False))
        settle(connection, photo_ids)
        enqueue(connection, these & (photos.c.status == "queued"), Priority.UPLOAD)


def erase_photos(store: Store, photo_ids: Sequence[int]) -> int:
    """Remove for good those of these photos that are deleted, with all that is known of them, and say how many."""
    erased = 0
    for start in range(0, len(photo_ids), COMMIT_PHOTOS):
        these = PhotoFilter(ids=tuple(photo_ids[start : start + COMMIT_PHOTOS]), deleted=True)
        with store.write() as connection:
            rows = connection.execute(select(photos.c.id, photos.c.sha256).where(these.condition())).all()
            # The files go first: that frees a full disk, and a crash leaves no file that nothing names.
            for row in rows:
                original_path(store, row.sha256).unlink(missing_ok=True)
                preview_path(store, row.sha256).unlink(missing_ok=True)
            ids = [row.id for row in rows]
            for table in metadata.tables.values():
                if "photo_id" in table.c:
                    connection.execute(table.delete().where(table.c.photo_id.in_(ids)))
            connection.execute(photos.delete().where(photos.c.id.in_(ids)))
        erased += len(rows)
    return erased


def reanalyse(store: Store, which: PhotoFilter) -> int:
    """Queue photos again, and say how many. Each keeps its answer until the new one is there."""
    with store.write() as connection:
        priority = Priority.REANALYSIS if which.ids is None else Priority.UPLOAD
        return enqueue(connection, which.condition() & _not_queued(priority), priority)


def _not_queued(priority: Priority) -> ColumnElement[bool]:
    """Asking again never moves a photo back in the queue."""
    return photos.c.id.not_in(select(jobs.c.photo_id).where(jobs.c.priority < priority))


def _keep_original(store: Store, file: Request) -> tuple[Photo, Kind | None] | Failure:
    try:
        photo = read_photo(file.name, file.data)
    except InputError as error:
        return Failure(file.name, str(error))
    # The file goes first: a crash then leaves at worst a file with no row. Adding it again mends a damaged copy.
    path = original_path(store, photo.sha256)
    if not path.exists() or path.read_bytes() != file.data:
        keep(path, file.data)
    return photo, file.kind


def _commit(
    store: Store,
    pending: Sequence[tuple[Photo, Kind | None] | Failure],
    priority: Priority,
    details: dict[str, Any],
    if_undated: date | None,
) -> list[Added | Failure]:
    outcomes: list[Added | Failure] = []
    to_queue = []
    given = {name: value for name, value in details.items() if value not in (None, False)}
    with store.write() as connection:
        for entry in pending:
            if isinstance(entry, Failure):
                outcomes.append(entry)
                continue
            photo, kind = entry
            if not original_path(store, photo.sha256).exists():
                outcomes.append(Failure(photo.name, f"{photo.name} was erased while it was being added. Add it again."))
                continue
            known = connection.execute(select(photos).where(photos.c.sha256 == photo.sha256)).first()
            photo_id = known.id if known else insert_photo(connection, photo, kind)
            if known and known.deleted:
                connection.execute(photos.update().where(photos.c.id == photo_id).values(deleted=False))
            if known and kind not in (None, known.kind_chosen):
                connection.execute(photos.update().where(photos.c.id == photo_id).values(kind_chosen=kind, kind=kind))
                enqueue(connection, photos.c.id == photo_id, priority)
            elif not known or known.status != "analysed":
                to_queue.append(photo_id)
            new = not known or known.deleted
            stayed = known is not None and not new and _contradicts(known, given)
            outcomes.append(Added(photo.name, photo_id, new, stayed))
        enqueue(connection, photos.c.id.in_(to_queue) & _not_queued(priority), priority)
        _set_details(connection, [one.id for one in outcomes if isinstance(one, Added) and not one.stayed], given)
        these = PhotoFilter(ids=tuple(one.id for one in outcomes if isinstance(one, Added)), has_day=False)
        undated = set(connection.scalars(select(photos.c.id).where(these.condition())))
        if if_undated:
            _set_details(connection, list(undated), {"day": if_undated})
            return outcomes
    return [replace(one, undated=one.id in undated) if isinstance(one, Added) else one for one in outcomes]


def _contradicts(known: Row, given: dict[str, Any]) -> bool:
    return any(known._mapping.get(name) not in (None, value) for name, value in given.items())


def _set_details(connection: Connection, photo_ids: Sequence[int], details: dict[str, Any]) -> None:
    if unknown := details.keys() - DETAILS:
        raise TypeError(f"Not a detail of a photo: {', '.join(sorted(unknown))}")
    if (details.get("day") or date.min) > latest_day():
        raise InputError(f"A photo cannot be from {details['day']}, which is yet to come.")
    if "field_id" in details:
        details = {**details, "field_chosen": details["field_id"] is not None}
    if details:
        connection.execute(photos.update().where(among(photos.c.id, photo_ids)).values(details))
    settle(connection, photo_ids)
