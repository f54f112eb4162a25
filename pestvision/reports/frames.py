"""One field's rows of the frames in `season`, for a caller that goes through many fields."""

from collections.abc import Callable, Hashable

import pandas as pd

from pestvision.store.database import Store


class Frames:
    """The frames of one field or of one grower's fields.

    Each is read once for all of them, which takes hardly longer for fifty fields than for one.
    """

    def __init__(self, store: Store, field_id: int | None = None, grower: str | None = None) -> None:
        self.store, self._field_id, self._grower = store, field_id, grower
        self._read: dict[Hashable, pd.DataFrame] = {}

    def of_field(self, field_id: int, call: Callable[..., pd.DataFrame], **arguments: Hashable) -> pd.DataFrame:
        """What `call(store, field_id=field_id, **arguments)` gives."""
        key = (call, *arguments.items())
        if key not in self._read:
            self._read[key] = call(self.store, field_id=self._field_id, grower=self._grower, **arguments)
        rows = self._read[key]
        return rows[rows["field_id"] == field_id]
