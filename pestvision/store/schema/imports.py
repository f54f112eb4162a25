"""The tables that make an import one thing. The rows that it made carry its id themselves."""

from sqlalchemy import JSON, Boolean, Column, Date, DateTime, ForeignKey, Index, Integer, Table, Text, false

from pestvision.store.schema.photos import metadata

imports = Table(
    "imports",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("deleted", Boolean, nullable=False, server_default=false()),  # Taken back.
    Column("kind", Text, nullable=False),  # tallies, treatments or fields
    Column("file", Text, nullable=False),
    Column("made_at", DateTime),  # UTC.
    Column("added", Integer, nullable=False),
    Column("removed", Integer, nullable=False),
    Column("headings", Text),  # A digest, by which `answers` serve the next such sheet.
    Column("answers", Text),
)

# What else an import has to do with a row of a table:
#   shared    the file has it too, so it stays when the import that made it is taken back
#   removed   the file replaced it
#   named     the file knows this field or station as `name`, which still finds it once it is renamed
#   cropped   the file says that the crop `name` stood in this field on `day`
import_links = Table(
    "import_links",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("import_id", Integer, ForeignKey("imports.id"), nullable=False),
    Column("link", Text, nullable=False),
    Column("table_name", Text, nullable=False),
    Column("row_id", Integer, nullable=False),
    Column("grower", Text),
    Column("name", Text),
    Column("day", Date),
    Index("import_links_by_row", "table_name", "link", "row_id"),
)

# A property of a field or station that an import changed, or found as its file has it. See `imports.changes`.
import_changes = Table(
    "import_changes",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("import_id", Integer, ForeignKey("imports.id"), nullable=False),
    Column("property", Text, nullable=False),
    Column("row_id", Integer, nullable=False),
    Column("was", JSON),
    Column("became", JSON),
    Index("import_changes_by_row", "property", "row_id"),
)
