"""The crops that a file names, and taking back the seasons that they started."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date

from sqlalchemy import Connection, Row, select

from pestvision.store.farm.seasons import Season, read_seasons, same_crop, season_on
from pestvision.store.imports.history import link, linked
from pestvision.store.schema.farm import fields, seasons
from pestvision.store.schema.imports import import_links as links
from pestvision.store.schema.imports import imports
from pestvision.store.schema.rows import live
from pestvision.store.selection import among


def note_crops(connection: Connection, import_id: int, named: Iterable[tuple[int, date | None, str]]) -> None:
    """Each field's id, day and crop. A boundary file gives no day."""
    rows = ({"row_id": field_id, "day": day, "name": crop} for field_id, day, crop in dict.fromkeys(named))
    link(connection, import_id, "cropped", fields, rows)


def take_back_crops(connection: Connection, import_id: int) -> None:
    """A season whose crop a later file names too becomes that file's, from the first day on which one does."""
    field_ids = list(connection.scalars(select(seasons.c.field_id).where(seasons.c.import_id == import_id).distinct()))
    made = select(*seasons.c["id", "import_id", "resumed"], imports.c.deleted.label("taken_back"))
    made = made.join(imports, imports.c.id == seasons.c.import_id).where(among(seasons.c.field_id, field_ids))
    imported = {row.id: row for row in connection.execute(made.where(live(seasons)))}
    later = select(links).where(linked("cropped", fields), links.c.import_id > import_id)
    named = defaultdict(list)
    for one in connection.execute(later.where(among(links.c.row_id, field_ids))):
        named[one.row_id].append(one)

    for field_id, of_field in read_seasons(connection, field_ids).items():
        staying: list[Season] = []
        for season in of_field:
            this = seasons.update().where(seasons.c.id == season.id)
            if season.id not in imported or _has_cause(season, imported[season.id], staying):
                staying.append(season)
            elif heirs := [one for one in named[field_id] if _needs(one, season, of_field, staying)]:
                first = min(heirs, key=lambda one: one.day or date.min).day
                heir = min(one.import_id for one in heirs)
                connection.execute(this.values(import_id=heir, starts_on=first, resumed=False))
                staying.append(season)
            else:
                connection.execute(this.values(deleted=True))


def _has_cause(season: Season, made: Row, before: Sequence[Season]) -> bool:
    """A resumed season needs the crop that it resumes, and something to have come between."""
    if not made.resumed:
        return not made.taken_back
    same = [same_crop(one.crop, season.crop) for one in before]
    return any(same) and not (made.taken_back and same[-1])


def _needs(named: Row, season: Season, of_field: Sequence[Season], others: Sequence[Season]) -> bool:
    day = named.day or date.min
    instead = season_on(others, day)
    is_true_anyway = instead is not None and same_crop(instead.crop, named.name)
    return season_on(of_field, day) == season and same_crop(season.crop, named.name) and not is_true_anyway
