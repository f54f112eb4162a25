"""How often each taxon, and each two at once, were found. Targeted samples count: this is presence, not a mean."""

from collections import Counter
from datetime import date

from sqlalchemy import func, select

from pestvision.scouting.pairs import Sightings
from pestvision.store import gallery
from pestvision.store.database import Store
from pestvision.store.schema.farm import fields, tallies
from pestvision.store.schema.rows import live
from pestvision.store.selection import PhotoFilter, among


def in_photos(store: Store, which: PhotoFilter) -> Sightings:
    return Sightings(gallery.taxon_totals(store, which), gallery.together_totals(store, which))


def in_tallies(
    store: Store,
    field_id: int | None,
    first_day: date | None,
    last_day: date | None,
    field_ids: tuple[int, ...] | None = None,
) -> Sightings:
    """How often each taxon was tallied, alone and with another.

    Two taxa are together where they were counted at one station on one day.
    """
    tally = tallies.c
    found = [live(tallies), live(fields), (tally["count"] > 0) | (tally.infested > 0)]
    if field_id is not None:
        found.append(tally.field_id == field_id)
    if field_ids is not None:
        found.append(among(tally.field_id, field_ids))
    if first_day:
        found.append(tally.day >= first_day)
    if last_day:
        found.append(tally.day <= last_day)
    each = select(tally.taxon, func.count().label("total")).join(fields).where(*found).group_by(tally.taxon)
    # Joining tallies to themselves takes SQLite quadratic time. Stops have few different lists of taxa, so count those.
    listed = select(func.aggregate_strings(tally.taxon, "\n").label("taxa")).join_from(tallies, fields)
    stops = listed.where(*found, tally.station_id.is_not(None)).group_by(tally.station_id, tally.day).subquery()
    together: Counter[tuple[str, str]] = Counter()
    with store.read() as connection:
        for taxa, total in connection.execute(select(stops.c.taxa, func.count()).group_by(stops.c.taxa)):
            together.update(dict.fromkeys(Sightings.of_one(taxa.split("\n")).together, total))
        return Sightings({row.taxon: row.total for row in connection.execute(each)}, together)
