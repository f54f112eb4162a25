"""Takes dropped files into the record, in a thread, so that leaving the page or closing the browser loses none."""

import threading
from collections import deque
from collections.abc import Iterator, Sequence

from streamlit.typing import UploadedFile

from pestvision.intake.files import read_file
from pestvision.records import Failure, InputError, Kind, Request
from pestvision.store.database import Store
from pestvision.store.photos import Added, add_photos
from pestvision.ui.photos.sampling import Sampling, as_details
from pestvision.ui.streamlit_internals import release_uploads


class Uploads:
    """All that one visitor has dropped, and what became of it."""

    def __init__(self) -> None:
        self.added: list[Added] = []
        self.failures: list[Failure] = []
        self.last_drop: list[int] = []
        # Photos of the last drop that were here with other details, and the details that came with that drop.
        self.stayed: list[int] = []
        self.sampling: Sampling = {}
        self._taken: set[str] = set()
        self._threads: list[threading.Thread] = []

    @property
    def storing(self) -> bool:
        return any(thread.is_alive() for thread in self._threads)

    @property
    def photo_ids(self) -> tuple[int, ...]:
        return tuple(dict.fromkeys(added.id for added in list(self.added)))

    def take(self, store: Store, files: Sequence[UploadedFile], kind: Kind | None, sampling: Sampling) -> None:
        """Store those of the uploader's files that are new."""
        files = [file for file in files if file.file_id not in self._taken]
        if not files:
            return
        self._taken.update(file.file_id for file in files)
        thread = threading.Thread(target=self._store, args=(store, deque(files), kind, sampling))
        self._threads.append(thread)
        thread.start()
        release_uploads(files)
        # A few photos are then there in the first picture of the page.
        thread.join(0.5)

    def _store(self, store: Store, files: deque[UploadedFile], kind: Kind | None, sampling: Sampling) -> None:
        def read() -> Iterator[Request | Failure]:
            while files:
                file = files.popleft()
                yield from read_file(file.name, file, kind)

        stored: list[int] = []
        stayed: list[int] = []
        self.last_drop, self.stayed, self.sampling = stored, stayed, sampling
        try:
            for outcome in add_photos(store, read(), **as_details(store, sampling)):
                if isinstance(outcome, Failure):
                    self.failures.append(outcome)
                else:
                    self.added.append(outcome)
                    (stayed if outcome.stayed else stored).append(outcome.id)
        except (InputError, OSError) as error:
            advice = "Drop the same files again once that is put right; no photo will be doubled."
            self.failures.append(Failure("The upload", f"The upload stopped. {error} {advice}"))
