"""The task that teaches a model. It runs beside the record, whose photos and corrections it reads."""

import os
import time
from contextlib import closing
from pathlib import Path

from pestvision.models import catalog
from pestvision.store.database import Store
from pestvision.store.queue import teaching_jobs
from pestvision.store.queue.teaching_jobs import TeachingJob
from pestvision.worker.tasks import Setup

PROGRESS_SECONDS = 0.5


def teach(setup: Setup, folder: Path, job: TeachingJob) -> list[str]:
    """Teaches the job's model, and returns why any photo could not be used."""
    if job.name in catalog.models():  # The last worker died just after it had saved the model.
        return []
    from pestvision.training.collection.library import library, photos_by_taxon
    from pestvision.training.teaching.run import run_teaching

    reasons: list[str] = []
    due = 0.0
    with closing(Store.open(folder)) as store:

        def progress(studied: int) -> None:
            nonlocal due
            if time.monotonic() > due:
                teaching_jobs.note_progress(store, job, studied)
                due = time.monotonic() + PROGRESS_SECONDS

        run_teaching(
            store,
            job.name,
            job.parent,
            library() if photos_by_taxon() else None,
            job.corrections,
            lambda failure: reasons.append(failure.reason.replace(f"{library()}{os.sep}", "")),
            setup.device,
            progress,
        )
    return reasons
