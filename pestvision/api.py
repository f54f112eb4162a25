"""PestVision from Python. The commands call these; `import pestvision` offers them by name."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pestvision.intake.files import read_paths
from pestvision.records import Analysis, Failure, InputError, Kind, Request

if TYPE_CHECKING:
    from pestvision.store.photos import Added

Paths = str | Path | Iterable[str | Path]


def analyze(
    paths: Paths,
    kind: Kind | None = None,
    model: str | Path | None = None,
    device: str = "auto",
    crop: str | None = None,
) -> Iterator[Analysis | Failure]:
    """One result for each photo in these files, folders and zips, in order and as they come. Nothing is stored.

    `crop` rules out what cannot occur on it.
    """
    from pestvision import knowledge

    if crop is not None and not knowledge.find_crop(crop):
        names = ", ".join(sorted(one.name for one in knowledge.crops().values()))
        raise InputError(f"The crop {crop!r} is not known, so nothing can be ruled out by it. Known are: {names}.")
    from pestvision.inference.device_check import checked_analyser
    from pestvision.worker.tasks import analyse_stream

    files = (replace(one, crop=crop) if isinstance(one, Request) else one for one in read_paths(_several(paths), kind))
    yield from analyse_stream(checked_analyser(model, device), files)


def import_photos(
    paths: Paths,
    field: str | None = None,
    kind: Kind | None = None,
    move: bool = False,
    grower: str | None = None,
    day: date | None = None,
) -> "list[Added | Failure]":
    """Store photos and queue them for analysis. A `field` is created if it is new; `grower` says whose it is.

    A photo that is already in another field has `stayed` there, unless it is to `move`.
    `day` is for photos whose files give none. Without it they are `undated`, and count in no visit.
    """
    return list(importing(paths, field, kind, move, grower, day))


def importing(
    paths: Paths,
    field: str | None,
    kind: Kind | None,
    move: bool = False,
    grower: str | None = None,
    day: date | None = None,
) -> "Iterator[Added | Failure]":
    from pestvision.store.database import Store
    from pestvision.store.photos import add_photos, update_photos
    from pestvision.store.queue.jobs import Priority

    details = {}
    with closing(Store.open()) as store:
        if field is not None:
            from pestvision.store.fields import field_id  # It brings pandas along.

            details["field_id"] = field_id(store, field, grower)
        for outcome in add_photos(store, read_paths(_several(paths), kind), Priority.IMPORT, day, **details):
            if move and not isinstance(outcome, Failure) and outcome.stayed:
                update_photos(store, [outcome.id], **details)
                outcome = replace(outcome, stayed=False)
            yield outcome


def work(device: str = "auto") -> list[Failure]:
    """Analyse all that is queued, in this process. Returns the photos that failed."""
    from pestvision.store.database import Store
    from pestvision.worker.executors import ThisProcess
    from pestvision.worker.loop import Worker

    failures: list[Failure] = []

    def note(result: Analysis | Failure) -> None:
        if isinstance(result, Failure):
            failures.append(result)

    with closing(Store.open()) as store:
        Worker(store, ThisProcess(), device, report=note).run(until_idle=True)
    return failures


def as_json(result: Analysis | Failure) -> dict[str, Any]:
    """The line that `pestvision analyze --json` prints."""
    if isinstance(result, Failure):
        unknown = dict.fromkeys(("width", "height", "kind", "not_assessed", "latitude", "longitude", "taken_at"))
        empty: dict[str, Any] = {"labels": [], "scores": {}, "pairs": [], "counts": {}, "boxes": []}
        return {"file": result.name, **unknown, **empty, "model": None, "weights": None, "error": result.reason}
    photo, found = result.photo, result.detections
    corners = found.xyxy.astype(float).round(1).tolist()
    return {
        "file": photo.name,
        "width": photo.width,
        "height": photo.height,
        "kind": result.kind,
        "not_assessed": result.not_assessed,
        "latitude": photo.latitude,
        "longitude": photo.longitude,
        "taken_at": photo.taken_at and photo.taken_at.isoformat(),
        "labels": list(result.labels),
        "scores": {taxon: float(score) for taxon, score in result.scores.items()},
        "pairs": [{"enemy": pair.enemy, "pest": pair.pest, "strength": float(pair.strength)} for pair in result.pairs],
        "counts": result.counts,
        "boxes": [
            {"xyxy": xyxy, "taxon": taxon, "score": score}
            for xyxy, taxon, score in zip(corners, found.taxa, found.scores.tolist(), strict=True)
        ],
        "model": result.model,
        "weights": result.weights,
        "error": None,
    }


def _several(paths: Paths) -> Iterable[str | Path]:
    return [paths] if isinstance(paths, str | Path) else paths
