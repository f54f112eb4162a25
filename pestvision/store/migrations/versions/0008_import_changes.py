"""All that an import changes on fields and stations is noted, and not only outlines and positions."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    changes = op.create_table(
        "import_changes",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("import_id", sa.Integer, sa.ForeignKey("imports.id"), nullable=False),
        sa.Column("property", sa.Text, nullable=False),
        sa.Column("row_id", sa.Integer, nullable=False),
        sa.Column("was", sa.JSON),
        sa.Column("became", sa.JSON),
    )
    op.create_index("import_changes_by_row", "import_changes", ["property", "row_id"])
    if reshaped := _reshaped(op.get_bind()):
        op.bulk_insert(changes, reshaped)
    op.execute("DELETE FROM import_links WHERE link = 'reshaped'")
    with op.batch_alter_table("import_links") as links:
        links.drop_column("shape")
        links.add_column(sa.Column("day", sa.Date))
    op.add_column("seasons", sa.Column("resumed", sa.Boolean, nullable=False, server_default=sa.false()))


def _reshaped(connection: sa.Connection) -> list[dict[str, object]]:
    """A shape became what the next import found there, or else what is there now."""
    latest_first = (
        "SELECT links.import_id, table_name, row_id, shape, boundary, latitude, longitude FROM import_links AS links "
        "LEFT JOIN fields ON fields.id = row_id LEFT JOIN stations ON stations.id = row_id "
        "WHERE link = 'reshaped' ORDER BY links.id DESC"
    )
    changes: list[dict[str, object]] = []
    found_next: dict[tuple[str, int], object] = {}
    for import_id, table, row_id, shape, boundary, *position in connection.execute(sa.text(latest_first)):
        if table == "fields":
            name, was, now = "outline", shape and shape.hex(), boundary and boundary.hex()
        else:
            import shapely

            point = shapely.from_wkb(shape)
            name, was, now = "position", [point.y, point.x] if point else [None, None], position
        became, found_next[name, row_id] = found_next.get((name, row_id), now), was
        changes.append({"import_id": import_id, "property": name, "row_id": row_id, "was": was, "became": became})
    return changes[::-1]
