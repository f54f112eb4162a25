"""The commands that fill the queue and work through it."""

import signal
import threading
import time
from contextlib import suppress
from datetime import datetime
from typing import Annotated, Any

import typer

from pestvision.cli.options import DeviceName, DeviceOption, KindOption, PhotoPaths
from pestvision.cli.progress import counting


def import_photos(
    paths: PhotoPaths,
    field: Annotated[str | None, typer.Option(metavar="NAME", help="Their field; created if it is new.")] = None,
    kind: KindOption = None,
    move: Annotated[bool, typer.Option("--move", help="Move photos that are in another field to --field.")] = False,
    grower: Annotated[str | None, typer.Option(metavar="NAME", help="Whose --field it is.")] = None,
    day: Annotated[
        datetime | None,
        typer.Option("--date", formats=["%Y-%m-%d"], metavar="2026-06-30", help="The day of photos that give none."),
    ] = None,
) -> None:
    """Store photos, and queue them for analysis."""
    from pestvision import api
    from pestvision.records import Failure

    chosen: Any = kind and kind.value
    new, undated, stayed = 0, 0, []
    with counting("Stored") as counted:
        for outcome in api.importing(paths, field, chosen, move, grower, day.date() if day else None):
            if isinstance(outcome, Failure):
                counted.count(outcome.reason)
            else:
                counted.count()
                new += outcome.new
                undated += outcome.undated
                stayed += [outcome.name] * outcome.stayed
        for name in stayed:
            typer.echo(f"{name} is already in another field, and stays there. Add --move to move it.", err=True)
        if undated:
            advice = "Import them again with --date, or give them a day on the Photos page."
            typer.echo(f"Photos with no day, which count in no field's figures yet: {undated}. {advice}", err=True)
        typer.echo(f"{new} added, {counted.done - new} already in the record.")


def worker(
    until_idle: Annotated[bool, typer.Option("--until-idle", help="Stop once the queue is empty.")] = False,
    device: DeviceOption = DeviceName.auto,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Analyse on the Dask cluster with this scheduler.")
    ] = None,
    for_process: Annotated[int | None, typer.Option(hidden=True)] = None,
) -> None:
    """Work through the queue of photos."""
    from pestvision.store.database import Store
    from pestvision.worker.executors import OwnProcess, ThisProcess
    from pestvision.worker.loop import Worker

    place: ThisProcess = OwnProcess()
    if scheduler:
        from pestvision.worker.cluster import Cluster

        place = Cluster(scheduler)
    stop = threading.Event()
    for ending in (signal.SIGINT, signal.SIGTERM):
        signal.signal(ending, lambda *_: threading.Thread(target=stop.set).start())
    if for_process:
        threading.Thread(target=_stop_after, args=[for_process, stop], daemon=True).start()
    with counting("Analysed", shown=not for_process) as counted:
        Worker(
            Store.open(),
            place,
            device.value,
            report=lambda done: counted.count(getattr(done, "reason", None)),
            stop=stop,
        ).run(until_idle)
        if until_idle:
            typer.echo(f"{counted.done} analysed.")
            if stop.is_set():
                raise typer.Abort


def reanalyze(
    failed: Annotated[bool, typer.Option("--failed", help="Only the photos that failed.")] = False,
    field: Annotated[str | None, typer.Option(metavar="NAME", help="Only the photos of this field.")] = None,
    grower: Annotated[str | None, typer.Option(metavar="NAME", help="Whose --field it is.")] = None,
) -> None:
    """Queue stored photos again. Corrections are kept."""
    from pestvision.store.database import Store
    from pestvision.store.fields import find_field
    from pestvision.store.photos import reanalyse
    from pestvision.store.selection import PhotoFilter

    store = Store.open()
    which = PhotoFilter(
        status="failed" if failed else None, field_id=find_field(store, field, grower) if field else None
    )
    typer.echo(f"{reanalyse(store, which)} queued.")


def status() -> None:
    """Show the record's photos, the queue and its workers."""
    from pestvision.store.database import Store
    from pestvision.store.gallery import count_photos, list_photos
    from pestvision.store.selection import PhotoFilter
    from pestvision.store.workers import queue_status

    store = Store.open()
    queue, failed = queue_status(store), PhotoFilter(status="failed")
    typer.echo(f"Record: {store.folder}")
    typer.echo(f"Photos: {count_photos(store, PhotoFilter())}, {count_photos(store, failed)} of them failed")
    for photo in list_photos(store, failed, "added", limit=20):
        typer.echo(f"  {photo.error}")
    if undated := count_photos(store, PhotoFilter(has_day=False)):
        typer.echo(f"With no day, and so in no field's figures: {undated}")
    typer.echo(f"Waiting: {queue.waiting}" + (f", about {queue.seconds_left:.0f} s" if queue.seconds_left else ""))
    typer.echo(f"Workers: {queue.workers}" + (f", on {queue.device}" if queue.device else ""))
    if queue.problem:
        typer.echo(f"Problem: {queue.problem}")


def _stop_after(process: int, stop: threading.Event) -> None:
    # Not by reading a pipe: on Windows, a thread that waits on stdin hangs each child that starts meanwhile.
    import psutil

    with suppress(psutil.NoSuchProcess):
        dashboard = psutil.Process(process)
        # Whoever reads our shared output to its end reaps the dashboard only after we have gone.
        while dashboard.is_running() and dashboard.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.2)
    stop.set()
