"""When the fields were scouted and what has been seen, by hopping along indexes: a long season costs no more."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date, timedelta

from sqlalchemy import ColumnElement, Table, case, func, or_, select, true

from pestvision.scouting.weeks import monday, sunday, week_of
from pestvision.store.database import Store
from pestvision.store.results.findings import assessed
from pestvision.store.schema.farm import fields, tallies, treatments, visits
from pestvision.store.schema.photos import findings, photos
from pestvision.store.schema.rows import live
from pestvision.store.selection import among

FieldIds = Sequence[int] | None
# A growth stage alone may have been noted at a desk.
_noted = live(visits) & or_(*(column.is_not(None) for column in visits.c["scout", "note", "advice", "recheck_on"]))


def sampled_weeks(store: Store, field_id: int | None = None, field_ids: FieldIds = None) -> list[str]:
    """The weeks in which a field, or one of these, has a visit, oldest first."""
    field_ids = field_ids if field_id is None else [field_id]
    weeks = set()
    with store.read() as connection:
        for table in (photos, tallies):
            query = select(table.c.day).where(live(table), _in_a_field(table), _of(table.c.field_id, field_ids))
            query = query.where(table.c.day.is_not(None)).order_by(table.c.day).limit(1)
            day = connection.scalar(query)
            while day:
                weeks.add(week_of(day))
                day = connection.scalar(query.where(table.c.day > sunday(week_of(day))))
        noted = select(visits.c.day).distinct().where(_noted, _in_a_field(visits), _of(visits.c.field_id, field_ids))
        return sorted(weeks.union(map(week_of, connection.scalars(noted))))


def last_visits(store: Store, until: date, field_ids: FieldIds = None) -> dict[int, date]:
    """Each field's last day with a photo, a tally or a note, up to and including `until`."""
    latest = [_last_day(table, table.c.day <= until) for table in (photos, tallies)]
    latest.append(_last_day(visits, (visits.c.day <= until) & _noted))
    query = select(fields.c.id, *latest).where(live(fields), _of(fields.c.id, field_ids))
    with store.read() as connection:
        return {key: max(filter(None, days)) for key, *days in connection.execute(query) if any(days)}


def visit_days(store: Store, field_id: int) -> list[date]:
    """The days on which anything was recorded in the field, the latest first."""
    days: set[date] = set()
    with store.read() as connection:
        for table in (photos, tallies, visits):
            dated = select(table.c.day).distinct().where(live(table), table.c.day.is_not(None))
            days.update(connection.scalars(dated.where(table.c.field_id == field_id)))
    return sorted(days, reverse=True)


def last_treatments(store: Store, until: date) -> dict[int, date]:
    query = select(treatments.c.field_id, func.max(treatments.c.day)).where(live(treatments), treatments.c.day <= until)
    with store.read() as connection:
        return {key: day for key, day in connection.execute(query.group_by(treatments.c.field_id))}  # noqa: C416


def earlier_weeks(store: Store, week: str, reach: timedelta, field_ids: FieldIds = None) -> dict[str, list[int]]:
    """The fields, by the earlier weeks that their calls and trends in this week rest on.

    Those hold the last visit before the week, for photos and for each taxon and unit tallied. Where that is the latest
    there is, they also hold the one before it. No step goes further back than `reach`.
    """
    first, last = monday(week), sunday(week)
    days: dict[tuple, set[date]] = defaultdict(set)
    before = select(
        fields.c.id,
        _last_day(photos, photos.c.day <= last).label("latest"),
        _last_day(photos, photos.c.day < first).label("day"),
    )
    hop = before.where(live(fields), _of(fields.c.id, field_ids)).subquery()
    earlier = select(func.max(photos.c.day)).where(
        photos.c.field_id == hop.c.id, live(photos), photos.c.day < hop.c.day
    )
    series = tallies.c["field_id", "taxon", "life_stage", "unit"]
    typed = select(*series).where(live(tallies), _of(tallies.c.field_id, field_ids))
    ends = typed.add_columns(func.max(tallies.c.day), func.max(case((tallies.c.day < first, tallies.c.day))))
    with store.read() as connection:
        for field_id, *photographed in connection.execute(select(hop, earlier.scalar_subquery())):
            days[(field_id,)].update(filter(None, photographed))
        recent = ends.where(tallies.c.day.between(first - reach, last)).group_by(*series)
        for *key, latest, previous in connection.execute(recent):
            days[tuple(key)].update(filter(None, (latest, previous)))
        # Only what was not counted this week needs a look further back.
        if idle := {key[0] for key, found in days.items() if key[1:] and max(found) < first}:
            further = among(tallies.c.field_id, list(idle)) & tallies.c.day.between(first - 2 * reach, first)
            for *key, day in connection.execute(typed.add_columns(tallies.c.day).distinct().where(further)):
                days[tuple(key)].add(day)
    by_day: dict[date, set[int]] = defaultdict(set)
    for (field_id, *_), found in days.items():
        past = sorted((day for day in found if day < first), reverse=True)
        if past and past[0] >= first - reach:
            for day in past[: 1 if max(found) >= first else 2]:
                by_day[day].add(field_id)
    by_week: dict[str, set[int]] = defaultdict(set)
    for day, ids in by_day.items():
        if day >= first - 2 * reach:
            by_week[week_of(day)] |= ids
    return {then: sorted(ids) for then, ids in by_week.items()}


def photographed_fields(store: Store, week: str) -> set[int]:
    """The fields that have a photo that could be judged in this week."""
    this_week = photos.c.day.between(monday(week), sunday(week))
    judged = select(photos.c.id).where(photos.c.field_id == fields.c.id, assessed, this_week).exists()
    with store.read() as connection:
        return set(connection.scalars(select(fields.c.id).where(judged)))


def taxa_seen(store: Store) -> list[str]:
    """The taxa that any photo or tally names, by id."""
    in_photo = select(photos.c.deleted).where(photos.c.id == findings.c.photo_id).scalar_subquery().is_(False)
    in_tally = tallies.c.deleted.is_not(True) & _in_a_field(tallies)
    seen = set()
    with store.read() as connection:
        for column, standing in ((findings.c.taxon, in_photo), (tallies.c.taxon, in_tally)):
            taxon = ""
            while taxon := connection.scalar(select(column).where(column > taxon, standing).order_by(column).limit(1)):
                seen.add(taxon)
    return sorted(seen)


def _in_a_field(table: Table) -> ColumnElement[bool]:
    return select(fields.c.deleted).where(fields.c.id == table.c.field_id).scalar_subquery().is_(False)


def _of(column: ColumnElement[int], field_ids: FieldIds) -> ColumnElement[bool]:
    return true() if field_ids is None else among(column, field_ids)


def _last_day(table: Table, which: ColumnElement[bool]) -> ColumnElement[date]:
    return select(func.max(table.c.day)).where(table.c.field_id == fields.c.id, live(table), which).scalar_subquery()
