"""The tables for fields and what is done in them. Nothing is erased: `deleted` rows can be brought back.

A row that an import made has that import's `import_id`, so that the import can be taken back.
"""

import secrets

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Date,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
    false,
)

from pestvision.store.schema.photos import metadata


def _table(name: str, *items: Column | Index) -> Table:
    deleted = Column("deleted", Boolean, nullable=False, server_default=false())
    return Table(name, metadata, Column("id", Integer, primary_key=True), deleted, *items)


def _in_field(name: str, *items: Column | Index) -> Table:
    field_id = Column("field_id", Integer, ForeignKey("fields.id"), nullable=False)
    return _table(name, field_id, *items, Column("import_id", Integer))


fields = _table(
    "fields",
    Column("name", Text, nullable=False),
    Column("grower", Text),
    Column("under_glass", Boolean, nullable=False, server_default=false()),
    Column("hectares", Double),
    Column("west", Double),
    Column("south", Double),
    Column("east", Double),
    Column("north", Double),
    Column("boundary", LargeBinary),  # WKB in WGS 84.
    Column("import_id", Integer),
    # What a visit pad calls it. After a restore, or in another record at the same address, its id may be another's.
    Column("key", Text, default=lambda: secrets.token_hex(6)),
)

# A crop stands until its end or the start of the next, whichever comes first.
seasons = _in_field(
    "seasons",
    Column("crop", Text, nullable=False),
    Column("starts_on", Date),  # NULL is before any record.
    Column("ends_on", Date),
    # Nobody named it: it takes an earlier crop up again, after old records of another.
    Column("resumed", Boolean, nullable=False, server_default=false()),
    Index("seasons_by_field", "field_id"),
)

# What was said of a field on a day. Each save is a row, so that two scouts or an import overwrite nothing.
visits = _in_field(
    "visits",
    Column("day", Date, nullable=False),
    Column("scout", Text),
    Column("stage", Text),
    Column("note", Text),
    Column("advice", Text),
    Column("recheck_on", Date),
    Column("key", Text),  # Made by the sender, so that a visit sent twice is saved once.
    Index("visits_by_field", "field_id", "day"),
    Index("visits_by_key", "key", unique=True),
)

stations = _in_field(
    "stations",
    Column("name", Text, nullable=False),
    Column("latitude", Double),
    Column("longitude", Double),
    Column("bay", Integer),
    Column("row", Integer),
    Index("stations_by_field", "field_id"),
)

tallies = _in_field(
    "tallies",
    Column("station_id", Integer, ForeignKey("stations.id")),
    Column("day", Date, nullable=False),
    Column("taxon", Text, nullable=False),
    Column("life_stage", Text),
    Column("count", Integer),
    Column("unit", Text, nullable=False),
    Column("units", Integer, nullable=False),
    Column("infested", Integer),
    Column("severity", Double),  # Per cent.
    Column("parasitised", Integer),
    Column("targeted", Boolean, nullable=False),
    Column("card_set_on", Date),
    Column("scout", Text),
    Column("note", Text),
    Column("latitude", Double),
    Column("longitude", Double),
    Index("tallies_by_day", "deleted", "day"),
    Index("tallies_by_field", "field_id", "deleted", "day"),
    Index("tallies_by_taxon", "taxon"),
)

treatments = _in_field(
    "treatments",
    Column("day", Date, nullable=False),
    Column("kind", Text, nullable=False),  # spray or release
    Column("product", Text, nullable=False),  # Empty where it was not said.
    Column("taxon", Text),  # A spray's target, or the enemy released.
    Column("target", Text),  # The pest that a release is for.
    Column("rate", Text),
    Column("note", Text),
)

thresholds = _table(
    "thresholds",
    Column("pest", Text, nullable=False),
    Column("crop", Text, nullable=False),  # Empty for any crop.
    Column("stage", Text, nullable=False),  # Empty for any stage.
    Column("life_stage", Text, nullable=False, server_default=""),  # Empty for all together.
    Column("unit", Text, nullable=False),
    Column("measure", Text, nullable=False),
    Column("value", Double, nullable=False),
    Column("source", Text, nullable=False),
)

# The latest version of each entry that a visit pad has sent, and the rows that it made.
pad_entries = Table(
    "pad_entries",
    metadata,
    Column("id", Text, primary_key=True),
    Column("version", BigInteger, nullable=False),
    Column("made", JSON, nullable=False),
)

preferences = Table(
    "preferences", metadata, Column("name", Text, primary_key=True), Column("value", Text, nullable=False)
)
