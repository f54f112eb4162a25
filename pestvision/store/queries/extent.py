"""Where and when photos were taken, so that a map can open on them."""

from dataclasses import dataclass, replace
from datetime import date

from sqlalchemy import func, select

from pestvision.store.database import Store
from pestvision.store.schema.photos import photos
from pestvision.store.selection import PhotoFilter

_LATEST_FIRST = photos.c.day.desc().nulls_last()


@dataclass(frozen=True)
class Extent:
    """The days are None if any of the photos has none, since no range of days would hold them all."""

    first_day: date | None
    last_day: date | None
    bounds: tuple[float, float, float, float]  # West, south, east, north.


def photo_extent(store: Store, which: PhotoFilter, newest: int | None = None) -> Extent | None:
    """Of those photos that have a position, or only of the `newest` of them."""
    # Written so that SQLite walks the days and stops, rather than sorting every photo that has a position.
    placed = replace(which, has_position=None).condition() & (photos.c.latitude + 0).is_not(None)
    rows = select(photos.c.day, photos.c.longitude, photos.c.latitude).where(placed)
    day, longitude, latitude = rows.order_by(_LATEST_FIRST).limit(newest).subquery().c
    corners = [limit(axis) for limit in (func.min, func.max) for axis in (longitude, latitude)]
    query = select(func.count(), func.count(day), func.min(day), func.max(day), *corners)
    with store.read() as connection:
        total, dated, first, last, *bounds = connection.execute(query).one()
    if dated < total:
        first = last = None
    return Extent(first, last, tuple(bounds)) if total else None


def photos_a_day(store: Store, which: PhotoFilter) -> dict[date | None, int]:
    """The latest day first, and last those with none."""
    query = select(photos.c.day, func.count()).where(which.condition()).group_by(photos.c.day).order_by(_LATEST_FIRST)
    with store.read() as connection:
        return {day: number for day, number in connection.execute(query)}  # noqa: C416 (a result is no mapping)


def newest_photos(store: Store, which: PhotoFilter, most: int) -> list[tuple[date | None, int | None]]:
    """The day and field of each, the latest first, and last those with no day."""
    query = select(photos.c.day, photos.c.field_id).where(which.condition()).order_by(_LATEST_FIRST).limit(most)
    with store.read() as connection:
        return [(day, field_id) for day, field_id in connection.execute(query)]
