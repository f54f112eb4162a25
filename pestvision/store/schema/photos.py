"""The tables for photos, their analyses and corrections, and the queue. Times are naive; `now()` is UTC."""

from datetime import UTC, datetime

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Date,
    DateTime,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    false,
)

metadata = MetaData()


def now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


photos = Table(
    "photos",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("sha256", Text, nullable=False, unique=True),
    Column("name", Text, nullable=False),
    Column("width", Integer, nullable=False),
    Column("height", Integer, nullable=False),
    Column("added_at", DateTime, nullable=False),
    # The camera's clock, and its minutes east of UTC where the file says.
    Column("taken_at", DateTime),
    Column("utc_offset", Integer),
    # The day of scouting: of `taken_at`, else in the name, unless someone has set it. With none it is in no visit.
    Column("day", Date),
    Column("latitude", Double),
    Column("longitude", Double),
    Column("position_source", Text),  # exif, phone, map, track or station
    Column("field_id", Integer),
    # A field that someone chose stays, whatever boundary the position falls in.
    Column("field_chosen", Boolean, nullable=False, server_default=false()),
    Column("station_id", Integer),
    Column("targeted", Boolean, nullable=False, server_default=false()),
    Column("unit", Text),
    # Photos of one day with the same key show the same leaf, plant or card.
    Column("unit_key", Text),
    Column("card_set_on", Date),
    Column("reviewed", Boolean, nullable=False, server_default=false()),
    Column("deleted", Boolean, nullable=False, server_default=false()),
    # A person's word on the kind, and on whether the photo can be judged. NULL leaves it to the model.
    Column("kind_chosen", Text),
    Column("assessed_chosen", Boolean),
    Column("status", Text, nullable=False, server_default="queued"),  # queued, analysed or failed
    Column("error", Text),
    # The model's answer with corrections applied. Only `findings.resolve` writes these three.
    Column("kind", Text),
    Column("not_assessed", Text),
    Column("doubt", Double),
    Index("photos_by_day", "deleted", "day", "id"),
    Index("photos_by_field", "field_id", "deleted", "day", "id"),
    Index("photos_by_status", "deleted", "status", "reviewed", "doubt"),
    Index("photos_by_assessment", "deleted", "status", "not_assessed", "reviewed", "kind"),
    Index("photos_by_position", "deleted", "latitude", "longitude"),
    Index("photos_by_station", "station_id", "day"),
    Index("photos_to_place", "deleted", "latitude", "station_id", "day"),
    # An erased photo's id is not used again, so a page left open cannot act on another photo.
    sqlite_autoincrement=True,
)

# The model's own answer, which corrections never touch.
analyses = Table(
    "analyses",
    metadata,
    Column("photo_id", Integer, ForeignKey("photos.id"), primary_key=True),
    Column("model", Text, nullable=False, index=True),
    Column("analysed_at", DateTime, nullable=False),
    Column("kind", Text, nullable=False),
    Column("not_assessed", Text),
    Column("labels", JSON, nullable=False),
    Column("scores", JSON, nullable=False),
    Column("pairs", JSON, nullable=False),  # [enemy, pest, strength]
    Column("boxes", JSON, nullable=False),  # [x1, y1, x2, y2, taxon, score]
    Column("heatmaps", LargeBinary, nullable=False),
)

label_corrections = Table(
    "label_corrections",
    metadata,
    Column("photo_id", Integer, ForeignKey("photos.id"), primary_key=True),
    Column("taxon", Text, primary_key=True),
    Column("present", Boolean, nullable=False),
    Column("count", Integer),
    Column("made_at", DateTime, nullable=False),
    # The taxon is there, but the model's boxes of it were rejected before.
    Column("without_boxes", Boolean, nullable=False, server_default=false()),
)

box_corrections = Table(
    "box_corrections",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("photo_id", Integer, ForeignKey("photos.id"), nullable=False, index=True),
    Column("xyxy", JSON, nullable=False),
    Column("taxon", Text),  # NULL says that nothing is there.
    Column("replaces", Integer),  # The place in `analyses.boxes` of the box that this one overrules.
    Column("made_at", DateTime, nullable=False),
)

# What is in each photo, corrections applied. Only `findings.resolve` writes it, and every total reads it.
findings = Table(
    "findings",
    metadata,
    Column("photo_id", Integer, ForeignKey("photos.id"), primary_key=True),
    Column("taxon", Text, primary_key=True),
    Column("count", Integer),  # NULL is present but not counted.
    Column("score", Double),
    Column("corrected", Boolean, nullable=False, server_default=false()),
    Index("findings_by_taxon", "taxon", "photo_id", "count"),
    sqlite_with_rowid=False,
)

jobs = Table(
    "jobs",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("photo_id", Integer, ForeignKey("photos.id"), nullable=False, unique=True),
    Column("priority", Integer, nullable=False),  # Lowest first.
    Column("attempts", Integer, nullable=False, server_default="0"),
    Column("crashes", Integer, nullable=False, server_default="0"),
    Column("worker", Text),
    Index("jobs_in_order", "worker", "priority", "id"),
    # An id is never used twice, so a late answer to a replaced job is recognised.
    sqlite_autoincrement=True,
)

workers = Table(
    "workers",
    metadata,
    Column("name", Text, primary_key=True),
    Column("host", Text, nullable=False),
    Column("seen_at", DateTime, nullable=False),
    Column("device", Text),
    Column("rate", Double),  # Photos a second.
    Column("problem", Text),
)

receipts = Table(
    "receipts",
    metadata,
    Column("press", Text, primary_key=True),
    Column("message", Text, nullable=False),
    Column("made_at", DateTime, nullable=False),
)

# The latest teaching, and no other.
teaching_jobs = Table(
    "lessons",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False),
    Column("parent", Text, nullable=False),
    Column("corrections", Boolean, nullable=False),
    Column("worker", Text),
    Column("attempts", Integer, nullable=False, server_default="0"),
    Column("studied", Integer, nullable=False, server_default="0"),  # Photos so far.
    Column("finished", Boolean, nullable=False, server_default=false()),
    Column("messages", JSON, nullable=False),
)
