"""One visitor's way through the photos that wait for review."""

from dataclasses import dataclass, field

from pestvision.store import corrections
from pestvision.store.database import Store
from pestvision.store.gallery import PhotoDetail, photo_detail, photo_ids
from pestvision.store.selection import PhotoFilter


@dataclass
class Review:
    seen: list[int] = field(default_factory=list)
    shown: int | None = None

    def current(self, store: Store, waiting: PhotoFilter) -> PhotoDetail | None:
        """The photo to review now. A photo stays on show while corrections and new uploads reorder the queue."""
        detail = photo_detail(store, self.shown) if self.shown else None
        if detail and not detail.photo.deleted:
            return detail
        queue = photo_ids(store, waiting, "doubt", limit=len(self.seen) + 1)
        self.shown = next((photo_id for photo_id in queue if photo_id not in self.seen), None)
        return photo_detail(store, self.shown) if self.shown else None

    def confirm(self, store: Store, photo_id: int) -> None:
        corrections.confirm(store, photo_id)
        self.move_on(photo_id)

    def move_on(self, photo_id: int) -> None:
        if photo_id not in self.seen:
            self.seen.append(photo_id)
        self.shown = None

    def go_back(self) -> None:
        if self.seen:
            self.shown = self.seen.pop()
