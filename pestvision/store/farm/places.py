"""From the names of growers, fields and stations to their rows, inside a caller's transaction."""

import re
from collections import defaultdict
from collections.abc import Container, Iterator
from itertools import count
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection, select

from pestvision.intake.names import name_key
from pestvision.records import InputError
from pestvision.store.schema.farm import fields, stations, tallies, treatments
from pestvision.store.schema.photos import photos
from pestvision.store.schema.rows import insert, live

if TYPE_CHECKING:
    from pestvision.intake.shapes import Shape

UNDER_GLASS = "greenhouse|glasshouse|tunnel|under glass"
"""What the name of a field or crop says when it is under glass."""


class Places:
    """Finds fields and stations by name, in any letter case, and makes the missing ones with `import_id`.

    A grower is the name on their fields, in the spelling that came first.
    """

    def __init__(self, connection: Connection, import_id: int | None = None) -> None:
        self.connection, self.import_id = connection, import_id
        self._growers: dict[str, str] = {}
        self._fields: dict[str, dict[str | None, int]] = defaultdict(dict)
        self._stations: dict[int, dict[str, int]] = {}
        self._asked: dict[tuple[str, str | None], int] = {}
        query = select(*fields.c["id", "name", "grower"]).where(live(fields)).order_by(fields.c.id)
        for field_id, name, grower in connection.execute(query):
            self._fields[name_key(name)][self.grower(grower)] = field_id

    def grower(self, name: str | None) -> str | None:
        return self._growers.setdefault(name_key(name), name) if name else None

    def names_of(self, grower: str | None) -> dict[str, int]:
        """That grower's fields, by the key of their names."""
        grower = self.grower(grower)
        return {key: owners[grower] for key, owners in self._fields.items() if grower in owners}

    def namesakes(self, name: str) -> dict[str | None, int]:
        """The fields of this name, by grower."""
        return self._fields.get(name_key(name), {})

    def find(self, name: str, grower: str | None = None) -> int | None:
        """The id of the field of this name, if there is one.

        Without a grower, a name that only one field has is enough.
        """
        owners, grower = self._fields.get(name_key(name), {}), self.grower(grower)
        if grower or None in owners or not owners:
            return owners.get(grower)
        if len(owners) > 1:
            growers = " and ".join(sorted(filter(None, owners)))
            raise InputError(f"{growers} each have a field called '{name}'. Say which grower is meant.")
        return next(iter(owners.values()))

    def field(self, name: str, grower: str | None = None) -> int:
        if (name, grower) not in self._asked:
            found = self.find(name, grower) or self._adopt(name, grower)
            self._asked[name, grower] = found or self.add_field(name, grower)
        return self._asked[name, grower]

    def add_field(self, name: str, grower: str | None = None, **values: Any) -> int:
        grower = self.grower(grower)
        values = {
            "under_glass": bool(re.search(UNDER_GLASS, name, re.IGNORECASE)),
            "import_id": self.import_id,
        } | values
        added = self._fields[name_key(name)][grower] = insert(
            self.connection, fields, name=name, grower=grower, **values
        )
        return added

    def stations_of(self, field_id: int) -> dict[str, int]:
        """By the key of their names."""
        if field_id not in self._stations:
            query = select(*stations.c["id", "name"]).where(stations.c.field_id == field_id, live(stations))
            self._stations[field_id] = {name_key(name): key for key, name in self.connection.execute(query)}
        return self._stations[field_id]

    def station(self, field_id: int, name: str, latitude: float | None = None, longitude: float | None = None) -> int:
        """The id of the field's station of this name, made if need be.

        A new one gets the position. A name such as "Bay 2, row 5" also puts it on the greenhouse plan.
        """
        known, key = self.stations_of(field_id), name_key(name)
        if key not in known:
            bay, row = (planned := on_plan(name)) or (None, None)
            place = {"latitude": latitude, "longitude": longitude, "bay": bay, "row": row}
            known[key] = insert(
                self.connection, stations, field_id=field_id, name=name, import_id=self.import_id, **place
            )
            if planned and len(known) == 1:
                self.connection.execute(fields.update().where(fields.c.id == field_id).values(under_glass=True))
        return known[key]

    def give(self, name: str, grower: str | None) -> int:
        """Makes nobody's field of this name the grower's."""
        owners, grower = self.namesakes(name), self.grower(grower)
        owners[grower] = owners.pop(None)
        self.connection.execute(fields.update().where(fields.c.id == owners[grower]).values(grower=grower))
        return owners[grower]

    def _adopt(self, name: str, grower: str | None) -> int | None:
        """Nobody's field of this name becomes the grower's, unless it holds records: they may be another farm's."""
        owners = self._fields.get(name_key(name), {})
        if None not in owners or owners[None] in self._asked.values():
            return None
        for table in (tallies, treatments, photos):
            if self.connection.scalar(select(table.c.id).where(table.c.field_id == owners[None], live(table)).limit(1)):
                return None
        return self.give(name, grower)


def on_plan(station: str) -> tuple[int, int] | None:
    """The bay and row in a name such as "Bay 2, row 5"."""
    planned = re.fullmatch(r"bay ?([1-9]\d?)(?:\W*row ?([1-9]\d?))?", station, re.IGNORECASE)
    return (int(planned[1]), int(planned[2] or 1)) if planned else None


def free_name(name: str, taken: Container[str]) -> str:
    return next(spelling for spelling in numbered(name) if name_key(spelling) not in taken)


def numbered(name: str) -> Iterator[str]:
    yield name
    yield from (f"{name} ({number})" for number in count(2))


def outline_columns(shape: "Shape | None") -> dict[str, Any]:
    columns = ("boundary", "hectares", "west", "south", "east", "north")
    if shape is None:
        return dict.fromkeys(columns)
    from pestvision.intake.shapes import checked, hectares

    shape = checked(shape)
    return dict(zip(columns, (shape.wkb, hectares(shape), *shape.bounds), strict=True))
