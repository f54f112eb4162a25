"""Which crop stood in a field when. A new crop is a new season, so the earlier ones stay as they were."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from sqlalchemy import Connection, select

from pestvision import knowledge
from pestvision.intake.names import clean_name, name_key
from pestvision.records import InputError
from pestvision.store.database import Store
from pestvision.store.schema.farm import fields, seasons, tallies
from pestvision.store.schema.rows import existing, insert, live
from pestvision.store.selection import among

_DAY = timedelta(days=1)
_LONG_AGO = timedelta(days=180)


@dataclass(frozen=True)
class Season:
    """One crop in one field.

    With no start it reaches back before any record. With no end it lasts until the next one starts.
    """

    id: int
    field_id: int
    crop: str
    starts_on: date | None
    ends_on: date | None


def list_seasons(store: Store, field_id: int | None = None) -> list[Season]:
    """The oldest first."""
    with store.read() as connection:
        found = read_seasons(connection, None if field_id is None else [field_id])
    return [season for of_field in found.values() for season in of_field]


def read_seasons(connection: Connection, field_ids: Sequence[int] | None = None) -> dict[int, list[Season]]:
    """By field, the oldest first. Of two with one start, the one entered later comes last, and holds."""
    query = select(*seasons.c["id", "field_id", "crop", "starts_on", "ends_on"]).where(live(seasons))
    if field_ids is not None:
        query = query.where(among(seasons.c.field_id, field_ids))
    found: dict[int, list[Season]] = defaultdict(list)
    for season in sorted((Season(*row) for row in connection.execute(query)), key=_order):
        found[season.field_id].append(season)
    return found


def season_on(of_field: Sequence[Season], day: date | None) -> Season | None:
    """On an unknown day, the crop is known only in a field that has never had another."""
    if day is None:
        return of_field[-1] if of_field and all(same_crop(one.crop, of_field[-1].crop) for one in of_field) else None
    latest = next((season for season in reversed(of_field) if (season.starts_on or date.min) <= day), None)
    return latest if latest and day <= (latest.ends_on or date.max) else None


def crops_on(connection: Connection, days: Iterable[tuple[int | None, date | None]]) -> list[str | None]:
    """The crop, as the user wrote it, for each field's id and day."""
    days = list(days)
    known = read_seasons(connection, sorted({field_id for field_id, _ in days if field_id}))
    found = (season_on(known[field_id], day) if field_id else None for field_id, day in days)
    return [season.crop if season else None for season in found]


def start_season(store: Store, field_id: int, crop: str, starts_on: date | None, ends_on: date | None = None) -> int:
    values = _checked(crop, starts_on, ends_on)
    with store.write() as connection:
        return insert(connection, seasons, field_id=existing(connection, fields, field_id).id, **values)


def update_season(store: Store, season_id: int, crop: str, starts_on: date | None, ends_on: date | None) -> None:
    """Corrects a season, for all of its days."""
    values = _checked(crop, starts_on, ends_on)
    with store.write() as connection:
        season = existing(connection, seasons, season_id)
        connection.execute(
            seasons.update().where(seasons.c.id == season.id).values(**values, import_id=None, resumed=False)
        )


def change_crop(connection: Connection, field_id: int, crop: str | None, import_id: int | None = None) -> None:
    """From today on. A field's first crop also holds for what was recorded before anyone named it."""
    earlier, today = read_seasons(connection, [field_id])[field_id], date.today()
    now = season_on(earlier, today)
    if crop and not (now and same_crop(now.crop, crop)):
        starts_on = today if earlier else None
        insert(connection, seasons, field_id=field_id, crop=crop, starts_on=starts_on, import_id=import_id)
    elif now and not crop:
        ended = {"deleted": True} if now.starts_on == today else {"ends_on": today - _DAY}
        connection.execute(seasons.update().where(seasons.c.id == now.id).values(ended))


def write_crops(
    connection: Connection, crops: Mapping[tuple[int, date], str], import_id: int | None = None
) -> list[int]:
    """Starts a season wherever a field's crop on a day was another than the one seen there. Returns their ids."""
    seen: dict[int, dict[date, str]] = defaultdict(dict)
    for (field_id, day), crop in sorted(crops.items()):
        seen[field_id][day] = crop
    known, added, confirmed = read_seasons(connection, list(seen)), [], set()
    for field_id, days in seen.items():
        of_field, last = known[field_id], max(days)
        displaced = season_on(of_field, last + _DAY)
        ends: dict[date, date | None] = {}
        # Old records of another crop must not change what has grown there since.
        if displaced and _outlasts(connection, displaced, last):
            days[last + _DAY], ends[last + _DAY] = displaced.crop, displaced.ends_on
        for day, crop in days.items():
            if not ((now := season_on(of_field, day)) and same_crop(now.crop, crop)):
                values = {"field_id": field_id, "crop": crop, "starts_on": day, "ends_on": ends.get(day)}
                added.append(insert(connection, seasons, import_id=import_id, resumed=day > last, **values))
                of_field = sorted([*of_field, Season(added[-1], field_id, crop, day, ends.get(day))], key=_order)
            elif import_id is None and day <= last:
                confirmed.add(now.id)
    # What a person has seen for themselves no longer goes with the import that first said it.
    connection.execute(seasons.update().where(among(seasons.c.id, list(confirmed))).values(import_id=None))
    return added


def same_crop(one: str, other: str) -> bool:
    return (knowledge.find_crop(one) or name_key(one)) == (knowledge.find_crop(other) or name_key(other))


def _outlasts(connection: Connection, season: Season, day: date) -> bool:
    """Whether the crop is known to have stood there after this day."""
    later = select(tallies.c.id).where(tallies.c.field_id == season.field_id, live(tallies), tallies.c.day > day)
    resumed = connection.scalar(select(seasons.c.resumed).where(seasons.c.id == season.id))
    undated = (season.starts_on is None or bool(resumed)) and day < date.today() - _LONG_AGO
    return undated or connection.scalar(later.limit(1)) is not None


def _order(season: Season) -> tuple[date, int]:
    return season.starts_on or date.min, season.id


def _checked(crop: str, starts_on: date | None, ends_on: date | None) -> dict[str, object]:
    if starts_on and ends_on and ends_on < starts_on:
        raise InputError(f"A crop that starts on {starts_on} cannot end on {ends_on}.")
    return {"crop": clean_name(crop, "crop"), "starts_on": starts_on, "ends_on": ends_on}
