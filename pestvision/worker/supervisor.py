"""Keeps a worker running for the dashboard."""

import os
import subprocess
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from pestvision.store.database import Store
from pestvision.store.storage.engines import StoreError
from pestvision.store.workers import queue_status
from pestvision.worker import children

CHECK_SECONDS = 2
LONGEST_PAUSE_SECONDS = 60

# Given this process's number, the worker stops when this process ends, however it ends.
COMMAND = [*children.RUN_MODULE, "pestvision", "worker", "--for-process"]
# So Ctrl-C need not reach it, which would end a Python that is still starting with a traceback.
_OWN_GROUP: dict[str, Any] = {
    "start_new_session": True,
    "creationflags": getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
}

_watched: set[Path] = set()
_watched_lock = threading.Lock()


def ensure_worker(store: Store) -> None:
    """From now on, and also with no browser open, start a worker for this record whenever it has none."""
    with _watched_lock:
        if store.folder not in _watched and not os.environ.get("PESTVISION_NO_WORKER"):
            _watched.add(store.folder)
            threading.Thread(target=keep_worker, args=[store, threading.Event()], daemon=True).start()


def keep_worker(store: Store, stop: threading.Event) -> None:
    pause = CHECK_SECONDS
    while not stop.is_set():
        with suppress(StoreError, OSError):
            if not queue_status(store).workers:
                started = time.monotonic()
                # A worker that keeps failing as it starts is not started ever faster.
                failed_early = _run_worker(store) > 0 and time.monotonic() - started < LONGEST_PAUSE_SECONDS
                pause = min(2 * pause, LONGEST_PAUSE_SECONDS) if failed_early else CHECK_SECONDS
        stop.wait(pause)


def _run_worker(store: Store) -> int:
    url = "" if store.engine.dialect.name == "sqlite" else store.engine.url.render_as_string(hide_password=False)
    environment = children.environment(PESTVISION_HOME=str(store.folder), PESTVISION_DATABASE_URL=url)
    return subprocess.call([*COMMAND, str(os.getpid())], stdin=subprocess.DEVNULL, env=environment, **_OWN_GROUP)
