"""Every photo in one table, for the export."""

from dataclasses import replace

import pandas as pd
from sqlalchemy import select

from pestvision.store.database import Store
from pestvision.store.queries.samples import Window, within
from pestvision.store.schema.photos import findings, photos
from pestvision.store.schema.rows import frame


def photo_table(store: Store, window: Window) -> pd.DataFrame:
    """With `found`: each photo's taxa, corrections applied, and their counts (None where only present)."""
    chosen = within(photos, [replace(window, with_undated=True)])
    columns = photos.c[
        *("id", "name", "sha256", "taken_at", "utc_offset", "day", "latitude", "longitude", "position_source"),
        *("field_id", "station_id", "status", "error", "not_assessed", "kind", "unit", "targeted", "reviewed"),
    ]
    found: dict[int, dict[str, int | None]] = {}
    with store.read() as connection:
        rows = frame(connection, select(*columns).where(chosen).order_by(photos.c.id))
        for photo_id, taxon, count in connection.execute(
            select(*findings.c["photo_id", "taxon", "count"]).join(photos).where(chosen)
        ):
            found.setdefault(photo_id, {})[taxon] = count
    return rows.assign(found=pd.Series([found.get(key, {}) for key in rows["id"]], dtype=object))
