"""Claim, analyse, save. One batch is saved and the next one claimed while another is being analysed."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from dataclasses import dataclass, field
from typing import TypeVar

from pestvision.models import catalog
from pestvision.records import Analysis, Failure, InputError
from pestvision.store.database import Store
from pestvision.store.queue import jobs, teaching_jobs
from pestvision.store.queue.jobs import Job
from pestvision.worker import tasks, teaching
from pestvision.worker.executors import ThisProcess
from pestvision.worker.heartbeat import Heartbeat
from pestvision.worker.tasks import Original, Setup

POLL_SECONDS = 0.25
RETRY_SECONDS = 15
STUCK_SECONDS = 900

log = logging.getLogger(__name__)
T = TypeVar("T")


class _Stopped(BaseException):
    pass


@dataclass
class Worker:
    """Works through the queue.

    `report` hears of each photo once its result is saved. Setting `stop` ends `run` and hands its jobs back.
    """

    store: Store
    place: ThisProcess
    device: str = "auto"
    load: tasks.Loader = tasks.load_analyser
    report: Callable[[Analysis | Failure], None] = lambda _: None
    stop: threading.Event = field(default_factory=threading.Event)

    def run(self, until_idle: bool = False) -> None:
        """Work through the queue with the active model.

        Trouble that is no photo's fault (no model, a full disk, a server that is down) costs no photo an attempt. It
        is raised if `until_idle`; otherwise the dashboard shows it and the worker keeps trying.
        """
        self._crashed: tuple[list[Job], str] | None = None
        with Heartbeat(self.store) as self._heartbeat:
            while not self.stop.is_set() and not (until_idle and self._idle()):
                try:
                    if teaching_job := teaching_jobs.claim(self.store, self._heartbeat.name):
                        teaching_jobs.finish(self.store, teaching_job, self._teach(teaching_job))
                        continue
                    self._work_with(catalog.active_model(), until_idle)
                except _Stopped:
                    return
                except InputError as error:
                    if until_idle:
                        raise
                    if str(error) != self._heartbeat.problem:
                        log.warning("%s PestVision will keep trying.", error)
                    self._heartbeat.problem, self._crashed = str(error), None
                    self._release_when_possible()
                    self.stop.wait(RETRY_SECONDS)

    def _idle(self) -> bool:
        return jobs.is_empty(self.store) and not teaching_jobs.is_waiting(self.store)

    def _teach(self, teaching_job: teaching_jobs.TeachingJob) -> list[str]:
        """Runs a teaching job, and returns what went wrong.

        Photos wait meanwhile, so only one model is in memory. Returns what the Teach page has to say.
        """
        if teaching_job.attempts >= teaching_jobs.MAX_ATTEMPTS:
            return ["Teaching was given up, as the worker stopped each time. Nothing has changed."]
        place = self.place.beside_the_record()
        place.start(Setup(teaching_job.parent, self.device, self.load))
        try:
            return self._answer(place.submit(teaching.teach, self.store.folder, teaching_job))
        except InputError as error:
            return [str(error)]
        finally:
            place.stop()

    def _work_with(self, model: str, until_idle: bool) -> None:
        """Until the queue is done, another model is adopted, teaching is asked for or the analysis crashes."""
        self.place.start(Setup(model, self.device, self.load))
        try:
            batch_size = self._prepare()
            running: dict[Future, list[Job]] = {}
            while not self.stop.is_set():
                if current := catalog.active_model() == model and not teaching_jobs.is_waiting(self.store):
                    self._fill(running, batch_size)
                if running:
                    if not self._collect(running):
                        return
                elif not current or (until_idle and jobs.is_empty(self.store)):
                    return
                else:
                    self.stop.wait(POLL_SECONDS)
        finally:
            self.place.stop()

    def _prepare(self) -> int:
        """Load the model. After a crash, the batch is blamed only once the model has shown that it works."""
        self._heartbeat.device, batch_size = self._answer(self.place.submit(tasks.prepare))
        if self._crashed:
            self._answer(self.place.submit(tasks.check))
            for failure in jobs.record_crash(self.store, *self._crashed):
                self.report(failure)
        self._heartbeat.problem = self._crashed = None
        self._heartbeat.beat()
        return batch_size

    def _answer(self, future: Future[T]) -> T:
        while not wait([future], POLL_SECONDS).done:
            if self.stop.is_set():
                raise _Stopped
        try:
            return future.result()
        except InputError:
            raise
        except Exception as error:
            raise InputError(f"The model cannot be run: {_cause(error)}.") from error

    def _fill(self, running: dict[Future, list[Job]], batch_size: int) -> None:
        capacity = self.place.capacity()
        while len(running) < capacity and not any(batch[0].suspect for batch in running.values()):
            if not (batch := jobs.claim(self.store, self._heartbeat.name, batch_size, busy=bool(running))):
                return
            if not (self.store.folder / "photos").is_dir():
                raise InputError(f"{self.store.folder} holds no photos. Set PESTVISION_HOME to the record's folder.")
            if not running:
                self._heartbeat.resume()
            running[self.place.analyse([Original(job.name, job.path, job.kind, job.crop) for job in batch])] = batch

    def _collect(self, running: dict[Future, list[Job]]) -> bool:
        """Save what has come back. False if the analysis crashed, and has to be started again."""
        wait(running, POLL_SECONDS, FIRST_COMPLETED)
        for future in [future for future in running if future.done() and not _error(future)]:
            results = dict(zip(running.pop(future), future.result(), strict=True))
            jobs.finish(self.store, results)
            self._heartbeat.count(len(results))
            for result in results.values():
                self.report(result)
        # Batches run in order, so the oldest one that failed is the one that was being analysed.
        if failed := next((future for future in running if future.done() and _error(future)), None):
            self._crashed = running.pop(failed), _cause(_error(failed))
        elif running and self._heartbeat.seconds_without_result() > STUCK_SECONDS:
            self._crashed = running.pop(next(iter(running))), "its analysis never ended"
        else:
            return True
        jobs.release(self.store, self._heartbeat.name, [job for batch in running.values() for job in batch])
        return False

    def _release_when_possible(self) -> None:
        while not self.stop.is_set():
            try:
                teaching_jobs.release(self.store, self._heartbeat.name)
                return jobs.release(self.store, self._heartbeat.name)
            except InputError:
                self.stop.wait(RETRY_SECONDS)


def _error(future: Future) -> BaseException | None:
    return ConnectionError("the scheduler was lost") if future.cancelled() else future.exception()


def _cause(error: BaseException | None) -> str:
    if isinstance(error, BrokenExecutor) or type(error).__name__ == "KilledWorker":
        return "the analysis crashed, perhaps for lack of memory"
    return f"{type(error).__name__}: {error}".rstrip(".")
