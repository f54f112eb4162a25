"""How each field was last sampled, on each unit, so that the next visit can begin the same way."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from sqlalchemy import ColumnElement, Row, Select, Table, and_, false, func, select

from pestvision.scouting.units import CATCHING, PHOTO
from pestvision.store.database import Store
from pestvision.store.queries.samples import unit_of
from pestvision.store.schema.farm import tallies
from pestvision.store.schema.photos import photos
from pestvision.store.schema.rows import live

MEASURES = ("count", "infested", "severity", "parasitised")
CARD_FORGOTTEN = timedelta(days=21)
"""A card that was skipped stays in the round for this long."""

Route = dict[int, tuple[date | None, date]]


@dataclass(frozen=True)
class Habit:
    """`size` units at a stop, and `units` in all. With no `lines` it was by photos alone.

    `lines` are each taxon, life stage and measure. `route` has the stations in order, each with its card's
    set date and the day on which it was read.
    """

    day: date
    unit: str
    size: int
    units: int
    lines: list[tuple[str, str, str]]
    route: Route


def last_habits(store: Store, until: date) -> dict[int, list[Habit]]:
    """By field, the latest first. Hotspots say nothing of the routine."""
    typed: dict[tuple[int, str, date], list[Row]] = defaultdict(list)
    shot: dict[tuple[int, str, date], list[Row]] = defaultdict(list)
    cards: dict[tuple[int, str], list[Row]] = defaultdict(list)
    with store.read() as connection:
        for table, rows, columns in ((photos, shot, ()), (tallies, typed, ("taxon", "life_stage", "units", *MEASURES))):
            usable = live(table) & (table.c.targeted == false()) & (table.c.day <= until)
            for row in connection.execute(_last_day(table, usable, "field_id", columns)):
                rows[row.field_id, row.sampled, row.day].append(row)
            for row in connection.execute(_last_day(table, usable & unit_of(table).in_(CATCHING), "station_id")):
                cards[row.field_id, row.sampled].append(row)
    found: dict[int, dict[str, Habit]] = defaultdict(dict)
    keys = typed.keys() | shot.keys()
    # Cards that were photographed at no station are no round, and may be one stray among a day's leaves.
    strays = {key for key in keys - typed.keys() if key[1] in CATCHING and not any(row.station_id for row in shot[key])}
    otherwise_sampled = {field_id for field_id, *_ in keys - strays}
    keys -= {key for key in strays if key[0] in otherwise_sampled}
    for key in sorted(keys, key=lambda key: (key[2], key in typed, len(shot[key]), key[1]), reverse=True):
        field_id, unit, day = key
        if unit != PHOTO and unit not in found[field_id]:
            route = _route([*shot[key], *typed[key]], cards[field_id, unit])
            found[field_id][unit] = _habit(day, unit, typed[key], shot[key], route)
    return {field_id: list(habits.values()) for field_id, habits in found.items()}


def _last_day(table: Table, usable: ColumnElement[bool], by: str, columns: Sequence[str] = ()) -> Select:
    """The rows of the last day on which each unit was sampled in each field, or at each station."""
    unit = unit_of(table).label("sampled")
    each = select(*table.c[by, "day"], unit).where(usable).subquery()
    keys = each.c[by, "sampled"]
    last = select(*keys, func.max(each.c.day).label("day")).group_by(*keys).subquery()
    that_day = and_(last.c.sampled == unit, *(last.c[name] == table.c[name] for name in (by, "day")))
    query = select(unit, *table.c["field_id", "day", "station_id", "card_set_on", *columns]).select_from(table)
    return query.join(last, that_day).where(usable).order_by(table.c.id)


def _route(read: Sequence[Row], cards: Sequence[Row]) -> Route:
    """As it was walked. With cards that were skipped it goes in the order in which the stations were made."""
    route: Route = {}
    recent = [row for row in cards if read[0].day - row.day <= CARD_FORGOTTEN]
    for row in (*read, *sorted(recent, key=lambda row: row.day, reverse=True)):
        if row.station_id:
            set_on, day = route.get(row.station_id, (None, row.day))
            route[row.station_id] = (set_on or (row.card_set_on if row.day == day else None), day)
    return route if route.keys() <= {row.station_id for row in read} else dict(sorted(route.items()))


def _habit(day: date, unit: str, typed: Sequence[Row], shot: Sequence[Row], route: Route) -> Habit:
    if not typed:
        at_each = Counter(row.station_id for row in shot if row.station_id)
        return Habit(day, unit, 1 if unit in CATCHING else max(at_each.values(), default=1), len(shot), [], route)
    said = {(row.taxon, row.life_stage or ""): set[str]() for row in typed}
    units: Counter[tuple[str, str | None]] = Counter()
    for row in typed:
        said[row.taxon, row.life_stage or ""] |= {name for name in MEASURES if row._mapping[name] is not None}
        units[row.taxon, row.life_stage] += row.units
    lines = [(*subject, name) for subject, names in said.items() for name in MEASURES if name in names]
    size = Counter(row.units for row in typed).most_common(1)[0][0]
    return Habit(day, unit, size, max(units.values()), lines, route)
