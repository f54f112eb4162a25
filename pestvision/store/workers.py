"""Who is working on the queue, how fast, and what happens to the jobs of a worker that has died."""

import socket
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy import Connection, Row, func, select

from pestvision.store.database import Store
from pestvision.store.schema.photos import jobs, now, workers

SILENCE = timedelta(seconds=60)


@dataclass(frozen=True)
class QueueStatus:
    waiting: int
    workers: int
    device: str | None
    rate: float | None  # Photos a second.
    problem: str | None

    @property
    def seconds_left(self) -> float | None:
        return self.waiting / self.rate if self.rate else None


def life_lock(store: Store, worker: str) -> FileLock:
    """Held for as long as a worker lives. The system frees it at once when the process dies, however it dies."""
    return FileLock(store.folder / "run" / f"{worker}.lock", timeout=0)


def heartbeat(store: Store, worker: str, device: str | None, rate: float | None, problem: str | None) -> None:
    """Say that this worker lives, and put the jobs of dead ones back in the queue. Their attempts stay counted."""
    with store.write() as connection:
        state = {"seen_at": _clock(connection), "device": device, "rate": rate, "problem": problem}
        connection.execute(workers.delete().where(workers.c.name == worker))
        connection.execute(workers.insert().values(name=worker, host=socket.gethostname(), **state))
        living = [row.name for row in _living(store, connection)]
        for dead in connection.scalars(select(workers.c.name).where(workers.c.name.not_in(living))).all():
            _forget(store, connection, dead)
        orphaned = jobs.update().where(jobs.c.worker > "", jobs.c.worker.not_in(living))
        connection.execute(orphaned.values(worker=None))


def sign_off(store: Store, worker: str) -> None:
    with store.write() as connection:
        _forget(store, connection, worker)


def queue_status(store: Store) -> QueueStatus:
    with store.read() as connection:
        waiting = connection.execute(select(func.count()).select_from(jobs)).scalar_one()
        living = _living(store, connection)
    return QueueStatus(
        waiting=waiting,
        workers=len(living),
        device=", ".join(sorted({row.device for row in living if row.device})) or None,
        rate=sum(row.rate or 0 for row in living) or None,
        problem=next((row.problem for row in living if row.problem), None),
    )


def _forget(store: Store, connection: Connection, worker: str) -> None:
    connection.execute(workers.delete().where(workers.c.name == worker))
    if not _is_held(lock := life_lock(store, worker)):
        Path(lock.lock_file).unlink(missing_ok=True)


def _clock(connection: Connection) -> datetime:
    """The time now, as the record has it.

    Workers on several machines go by the server's clock, since their own may differ.
    """
    if connection.dialect.name == "sqlite":
        return now()
    return connection.execute(select(func.timezone("UTC", func.clock_timestamp()))).scalar_one()


def _living(store: Store, connection: Connection) -> list[Row]:
    heard = connection.execute(select(workers).where(workers.c.seen_at > _clock(connection) - SILENCE)).all()
    return [row for row in heard if row.host != socket.gethostname() or _is_held(life_lock(store, row.name))]


def _is_held(lock: FileLock) -> bool:
    try:
        with lock:
            return False
    except Timeout:
        return True
