"""A photo's day may be unknown.

The photos that are there keep theirs: a day that someone chose cannot be told from the day of the upload.
"""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    connection = op.get_bind()
    if connection.dialect.name != "sqlite":
        op.alter_column("photos", "day", nullable=True)
        return
    # SQLite must make the table anew. Other tables point at it, and a transaction cannot switch that check off, only
    # put it off. The check is then met by inserting the rows again, which Alembic's renaming of a copy would not do.
    made = connection.scalars(sa.text("SELECT sql FROM sqlite_master WHERE tbl_name = 'photos' AND sql IS NOT NULL"))
    table, *indexes = sorted(made, key=lambda sql: not sql.startswith("CREATE TABLE"))
    last_id = connection.scalar(sa.text("SELECT seq FROM sqlite_sequence WHERE name = 'photos'"))
    for statement in (
        "PRAGMA defer_foreign_keys = ON",
        "CREATE TABLE photos_before AS SELECT * FROM photos",
        "DROP TABLE photos",
        table.replace("day DATE NOT NULL", "day DATE"),
        f"INSERT INTO sqlite_sequence VALUES ('photos', {last_id or 0})",
        "INSERT INTO photos SELECT * FROM photos_before",
        "DROP TABLE photos_before",
        *indexes,
    ):
        connection.exec_driver_sql(statement)
