"""What runs where the model is: in the analysis process, or on a machine of a cluster. No database here."""

import io
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from pestvision import settings
from pestvision.records import Analysis, Failure, InputError, Kind, Request

if TYPE_CHECKING:
    from pestvision.inference.analyser import Analyser

Loader = Callable[[str, str], "Analyser"]

_one_at_a_time = threading.Lock()


@dataclass(frozen=True)
class Original:
    """A stored photo, to be read by whoever can see the photo folder."""

    name: str
    path: Path
    kind: Kind | None
    crop: str | None = None

    def read(self) -> Request | Failure:
        try:
            return Request(self.name, self.path.read_bytes(), self.kind, self.crop)
        except OSError as error:
            return Failure(
                self.name, f"The stored copy of {self.name} cannot be read ({error.strerror}). Add it again."
            )


def load_analyser(model: str, device: str) -> "Analyser":
    from pestvision.inference.device_check import checked_analyser

    return checked_analyser(model, device)


@dataclass(frozen=True)
class Setup:
    """Which model to run, and on what. On a cluster, `sent` is the folder in the cache that serves as home."""

    model: str
    device: str
    load: Loader
    sent: str | None = None


def prepare(setup: Setup) -> tuple[str, int]:
    """Load the model. Returns its device, and the size of batch that suits it."""
    with _one_at_a_time:
        analyser = _analyser(setup)
    return analyser.device, analyser.batch_size


def analyse(setup: Setup, files: Sequence[Original | Request | Failure]) -> list[Analysis | Failure]:
    read = [file.read() if isinstance(file, Original) else file for file in files]
    with _one_at_a_time:
        return analyse_readable(_analyser(setup), read)


def analyse_readable(analyser: "Analyser", files: Sequence[Request | Failure]) -> list[Analysis | Failure]:
    """Results in the order of `files`, in which those that have already failed keep their place."""
    requests = [file for file in files if isinstance(file, Request)]
    results = iter(analyser.analyse(requests) if requests else [])
    return [file if isinstance(file, Failure) else next(results) for file in files]


def analyse_stream(analyser: "Analyser", files: Iterable[Request | Failure]) -> Iterator[Analysis | Failure]:
    """A result for each file, in order. The next batch is under way while the caller deals with this one."""
    waiting = iter(files)
    # On a processor the next batch also takes up the cores that this one's last photo leaves idle.
    with ThreadPoolExecutor(2 if analyser.device == "cpu" else 1) as ahead:
        running: deque[Future[list[Analysis | Failure]]] = deque()
        while (batch := list(islice(waiting, analyser.batch_size))) or running:
            if batch:
                running.append(ahead.submit(analyse_readable, analyser, batch))
            if len(running) > 1 or not batch:
                yield from running.popleft().result()


def check(setup: Setup) -> None:
    """Analyse a harmless picture, to tell a broken model from a bad photo."""
    picture = io.BytesIO()
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (448, 448, 3), np.uint8)).save(picture, "JPEG")
    [result] = analyse(setup, [Request("The test picture", picture.getvalue())])
    if isinstance(result, Failure):
        raise InputError(result.reason)


def unload() -> None:
    _analyser.cache_clear()


@lru_cache(maxsize=1)
def _analyser(setup: Setup) -> "Analyser":
    if setup.sent:
        os.environ["PESTVISION_HOME"] = str(settings.cache() / setup.sent)
    return setup.load(setup.model, setup.device)
