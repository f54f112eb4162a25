"""Which photos a page, a graph or a command is about."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal

from sqlalchemy import ColumnElement, Integer, and_, bindparam, false, func, select, true

from pestvision.records import Kind
from pestvision.store.results.findings import assessed
from pestvision.store.schema.photos import analyses, box_corrections, findings, label_corrections, photos

Status = Literal["queued", "analysed", "failed"]

_said = label_corrections.c
_by_model = select(findings.c.score).where(findings.c.photo_id == _said.photo_id, findings.c.taxon == _said.taxon)
_agrees = _said.present & _said["count"].is_(None) & ~_said.without_boxes & _by_model.scalar_subquery().is_not(None)
corrected_ids = select(_said.photo_id).where(~_agrees).union(select(box_corrections.c.photo_id))
corrected: ColumnElement[bool] = photos.c.id.in_(corrected_ids)
"""A person has changed the model's answer, and not only confirmed it."""


def among(column: ColumnElement[int], ids: Sequence[int]) -> ColumnElement[bool]:
    """`IN` for any number of ids. They are written into the query, since both databases cap its parameters."""
    return column.in_(bindparam(None, [int(key) for key in ids], Integer, expanding=True, literal_execute=True))


@dataclass(frozen=True)
class PhotoFilter:
    """A selection of photos.

    Every condition that is set must hold. `PhotoFilter()` is all photos that have not been deleted.
    """

    ids: tuple[int, ...] | None = None
    taxa: tuple[str, ...] = ()  # All of these are in the photo, and it is fit to judge.
    field_id: int | None = None
    field_ids: tuple[int, ...] | None = None  # In any of these, such as a grower's.
    not_in_fields: tuple[int, ...] = ()  # Such as other growers'. A photo in no field is in none of them.
    station_id: int | None = None
    first_day: date | None = None
    last_day: date | None = None
    bounds: tuple[float, float, float, float] | None = None  # West, south, east, north.
    name: str = ""  # Part of the file's name.
    kind: Kind | None = None
    status: Status | None = None
    not_by_model: str | None = None
    has_day: bool | None = None
    has_time: bool | None = None  # In the file.
    has_position: bool | None = None
    has_field: bool | None = None
    has_station: bool | None = None
    has_unit: bool | None = None
    assessed: bool | None = None  # False is analysed, but not fit to judge.
    nothing_recognised: bool | None = None
    corrected: bool | None = None
    reviewed: bool | None = None
    targeted: bool | None = None
    deleted: bool = False

    def condition(self) -> ColumnElement[bool]:
        """The filter as a WHERE clause on `photos`."""
        photo = photos.c
        equal = ("field_id", "station_id", "kind", "status", "reviewed", "targeted")
        terms = [photo[name] == value for name in equal if (value := getattr(self, name)) is not None]
        found = findings.alias()
        terms += [photo.id.in_(select(found.c.photo_id).where(found.c.taxon == taxon)) for taxon in self.taxa]
        if self.taxa:
            terms.append(photo.not_assessed.is_(None))
        if self.ids is None:
            terms.append(photo.deleted == self.deleted)
        else:
            # Given an equality, SQLite would walk an index of all photos instead of looking these few up.
            terms += [among(photo.id, self.ids) if self.ids else false(), photo.deleted != (not self.deleted)]
        if self.field_ids is not None:
            terms.append(among(photo.field_id, self.field_ids))
        if self.not_in_fields:
            terms.append(photo.field_id.is_(None) | ~among(photo.field_id, self.not_in_fields))
        if self.first_day:
            terms.append(photo.day >= self.first_day)
        if self.last_day:
            terms.append(photo.day <= self.last_day)
        if self.bounds:
            west, south, east, north = self.bounds
            terms += [photo.longitude.between(west, east), photo.latitude.between(south, north)]
        if self.name:
            terms.append(func.lower(photo.name).contains(self.name.lower(), autoescape=True))
        if self.not_by_model:
            terms.append(photo.id.in_(select(analyses.c.photo_id).where(analyses.c.model != self.not_by_model)))
        if self.assessed is not None:
            terms.append(assessed if self.assessed else (photo.status == "analysed") & photo.not_assessed.is_not(None))
        empty = assessed & ~select(found.c.photo_id).where(found.c.photo_id == photo.id).exists()
        for wanted, term in (
            (self.has_day, photo.day.is_not(None)),
            (self.has_time, photo.taken_at.is_not(None)),
            (self.has_position, photo.latitude.is_not(None)),
            (self.has_field, photo.field_id.is_not(None)),
            (self.has_station, photo.station_id.is_not(None)),
            (self.has_unit, photo.unit.is_not(None)),
            (self.nothing_recognised, empty),
            (self.corrected, corrected),
        ):
            if wanted is not None:
                terms.append(term if wanted else ~term)
        return and_(true(), *terms)
