"""Reading photos back: a page of them, totals over a selection, or one in full."""

from dataclasses import dataclass, fields
from datetime import date, datetime, timedelta, timezone
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Connection, Row, Select, func, select

from pestvision.records import Kind, Pair
from pestvision.store.database import Store
from pestvision.store.results.analyses import unpack_heatmaps
from pestvision.store.results.answers import Box, Finding
from pestvision.store.results.findings import read_answers
from pestvision.store.schema.photos import analyses, findings, jobs, photos
from pestvision.store.selection import PhotoFilter, Status, among

Order = Literal["newest", "oldest", "added", "doubt"]
ORDERS = {
    "newest": (photos.c.day.desc().nulls_first(), photos.c.id.desc()),
    "oldest": (photos.c.day.nulls_last(), photos.c.id),
    "added": (photos.c.id.desc(),),
    "doubt": (photos.c.doubt.desc(), photos.c.id.desc()),
}
TO_REVIEW = PhotoFilter(status="analysed", reviewed=False)
"""With the order `doubt`, the review queue."""


@dataclass(frozen=True)
class StoredPhoto:
    """A row of `photos`, with its findings. `taken_at` has an offset only where the file has one."""

    id: int
    sha256: str
    name: str
    width: int
    height: int
    taken_at: datetime | None
    day: date | None
    latitude: float | None
    longitude: float | None
    position_source: str | None
    field_id: int | None
    station_id: int | None
    targeted: bool
    unit: str | None
    unit_key: str | None
    card_set_on: date | None
    reviewed: bool
    deleted: bool
    kind: Kind | None
    kind_chosen: Kind | None
    assessed_chosen: bool | None
    not_assessed: str | None
    status: Status
    error: str | None
    findings: tuple[Finding, ...]

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(found.taxon for found in self.findings)


@dataclass(frozen=True)
class PhotoDetail:
    """All that is known of one photo. Boxes, pairs and heatmaps follow the corrections; `scores` is the model's."""

    photo: StoredPhoto
    model: str | None
    queued: bool
    corrected: bool
    scores: dict[str, float]
    rejected: list[str]
    typed: dict[str, int]
    boxes: list[Box]
    pairs: list[Pair]
    heatmaps: dict[str, NDArray[np.uint8]]


def count_photos(store: Store, which: PhotoFilter) -> int:
    with store.read() as connection:
        return connection.execute(select(func.count()).select_from(photos).where(which.condition())).scalar_one()


def photo_ids(store: Store, which: PhotoFilter, order: Order = "newest", limit: int | None = None) -> list[int]:
    with store.read() as connection:
        query = select(photos.c.id).where(which.condition()).order_by(*ORDERS[order]).limit(limit)
        return list(connection.scalars(query))


def list_photos(
    store: Store, which: PhotoFilter, order: Order = "newest", limit: int | None = 48, offset: int = 0
) -> list[StoredPhoto]:
    with store.read() as connection:
        query = select(photos).where(which.condition()).order_by(*ORDERS[order]).limit(limit).offset(offset)
        return _with_findings(connection, query)


def taxon_totals(store: Store, which: PhotoFilter) -> dict[str, int]:
    """In how many of these photos each taxon is."""
    query = select(findings.c.taxon, func.count()).join(photos).where(_judged(which)).group_by(findings.c.taxon)
    with store.read() as connection:
        return {taxon: total for taxon, total in connection.execute(query)}  # noqa: C416 (a result is no mapping)


def together_totals(store: Store, which: PhotoFilter) -> dict[tuple[str, str], int]:
    """In how many of these photos two taxa are together, for each pair in alphabetical order."""
    other = findings.alias()
    same_photo = (other.c.photo_id == findings.c.photo_id) & (other.c.taxon > findings.c.taxon)
    query = select(findings.c.taxon, other.c.taxon, func.count()).select_from(findings.join(photos))
    query = query.join(other, same_photo).where(_judged(which)).group_by(findings.c.taxon, other.c.taxon)
    with store.read() as connection:
        return {(min(one, two), max(one, two)): total for one, two, total in connection.execute(query)}


def photo_detail(store: Store, photo_id: int) -> PhotoDetail | None:
    if not 0 < photo_id < 2**31:
        return None
    with store.read() as connection:
        found = _with_findings(connection, select(photos).where(photos.c.id == photo_id))
        if not found:
            return None
        answer = read_answers(connection, [photo_id])[photo_id]
        seen = connection.execute(select(analyses).where(analyses.c.photo_id == photo_id)).first()
        queued = connection.scalar(select(jobs.c.id).where(jobs.c.photo_id == photo_id)) is not None
    labels = found[0].labels
    pairs = [Pair(*pair) for pair in seen.pairs] if seen else []
    heatmaps = unpack_heatmaps(seen.heatmaps, seen.labels) if seen else {}
    return PhotoDetail(
        photo=found[0],
        model=seen.model if seen else None,
        queued=queued,
        corrected=bool(answer.label_corrections or answer.box_corrections),
        scores=dict(answer.scores),
        rejected=[taxon for taxon in answer.rejected() if taxon not in labels],
        typed=answer.typed(),
        boxes=answer.boxes(),
        pairs=[pair for pair in pairs if pair.enemy in labels and pair.pest in labels],
        heatmaps={taxon: grid for taxon, grid in heatmaps.items() if taxon in labels},
    )


def _judged(which: PhotoFilter) -> ColumnElement[bool]:
    """A photo that is not fit to judge keeps its findings, but they count nowhere."""
    return which.condition() & photos.c.not_assessed.is_(None)


def _with_findings(connection: Connection, query: Select) -> list[StoredPhoto]:
    rows = connection.execute(query).all()
    found: dict[int, list[Finding]] = {row.id: [] for row in rows}
    theirs = select(findings).where(among(findings.c.photo_id, list(found))).order_by(findings.c.taxon)
    for photo_id, *values in connection.execute(theirs):
        found[photo_id].append(Finding(*values))
    return [_stored(row, found[row.id]) for row in rows]


def _stored(row: Row, found: list[Finding]) -> StoredPhoto:
    values = {**row._mapping, "findings": tuple(found)}
    if row.utc_offset is not None:
        values["taken_at"] = row.taken_at.replace(tzinfo=timezone(timedelta(minutes=row.utc_offset)))
    return StoredPhoto(**{field.name: values[field.name] for field in fields(StoredPhoto)})
