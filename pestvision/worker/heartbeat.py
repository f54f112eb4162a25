"""A worker's sign of life, with what the dashboard shows of it."""

import os
import threading
import time
import uuid
from collections import deque
from contextlib import suppress

from pestvision.store import workers
from pestvision.store.database import Store
from pestvision.store.queue import jobs
from pestvision.store.storage.engines import StoreError

BEAT_SECONDS = 3


class Heartbeat:
    """A worker's sign of life.

    Beats in its own thread, so that a slow batch or a long download is not taken for death.
    """

    def __init__(self, store: Store) -> None:
        self.name = f"{os.getpid()}-{uuid.uuid4().hex[:12]}"
        self.device: str | None = None
        self.problem: str | None = None
        self._store = store
        self._lock = workers.life_lock(store, self.name)
        self._ended = threading.Event()
        self._thread = threading.Thread(target=self._keep_beating, name="heartbeat", daemon=True)
        self._recent: deque[tuple[int, float]] = deque(maxlen=20)
        self._since = time.monotonic()

    def __enter__(self) -> "Heartbeat":
        self._lock.acquire()
        self.beat()
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        self._thread.join()
        with suppress(StoreError):
            jobs.release(self._store, self.name)
        self._lock.release()
        with suppress(StoreError):  # Other workers will find the lock free, and clear up.
            workers.sign_off(self._store, self.name)

    def beat(self) -> None:
        recent = list(self._recent)
        seconds = sum(taken for _, taken in recent)
        rate = sum(photos for photos, _ in recent) / seconds if seconds else None
        workers.heartbeat(self._store, self.name, self.device, rate, self.problem)

    def resume(self) -> None:
        """Starts timing again after a pause. Time spent idle is no part of the rate."""
        self._since = time.monotonic()

    def count(self, photos: int) -> None:
        self._recent.append((photos, self.seconds_without_result()))
        self.resume()

    def seconds_without_result(self) -> float:
        return time.monotonic() - self._since

    def _keep_beating(self) -> None:
        while not self._ended.wait(BEAT_SECONDS):
            with suppress(StoreError):
                self.beat()
