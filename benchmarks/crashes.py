"""Kill workers, the importer and people's edits at random moments, then fill the disk, and audit the record.

    python benchmarks/crashes.py [--kills 100] [--seed 0]

Two workers, an importer and two editors share one record. An editor is a process that makes the dashboard's calls
(upload, draw a box, type a tally, analyse again) with no browser, and notes each one that came back as saved.
With PESTVISION_DATABASE_URL set to an empty database it runs on PostgreSQL. docs/running.md holds the result.
"""

import argparse
import hashlib
import itertools
import os
import random
import resource
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from datetime import date
from pathlib import Path

import numpy as np
from PIL import Image
from sqlalchemy import func, select

from pestvision.intake.files import read_paths
from pestvision.scouting.tally import Tally
from pestvision.store import corrections
from pestvision.store.database import Store
from pestvision.store.farm.tallies import add_tallies, list_tallies
from pestvision.store.files import original_path
from pestvision.store.gallery import list_photos, photo_ids
from pestvision.store.photos import add_photos, reanalyse
from pestvision.store.results.findings import read_answers
from pestvision.store.schema import photos as schema
from pestvision.store.selection import PhotoFilter

PESTVISION = [sys.executable, "-m", "pestvision"]
SHARED_PHOTO, SIDE, CELL = 1, 480, 4
PHOTOS_AN_IMPORT = 12


def draw(file: Path) -> Path:
    """A picture of its own for each file name."""
    pixels = np.random.default_rng(list(file.name.encode())).integers(0, 256, (SIDE // 8, SIDE // 8, 3), np.uint8)
    file.parent.mkdir(exist_ok=True)
    Image.fromarray(pixels).resize((SIDE, SIDE), Image.Resampling.NEAREST).save(file)
    return file


def digest(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


def box(number: int) -> tuple[int, int, int, int]:
    row, column = divmod(number, SIDE // CELL)
    return column * CELL, row * CELL, (column + 1) * CELL, (row + 1) * CELL


def wait_for(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 300
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("A process never got to work.")
        time.sleep(0.002)


def note(kind: str, value: object) -> None:
    os.write(1, f"{kind} {value}\n".encode())  # One write, so a kill cannot cut the line.


def edit(folder: Path, person: int) -> None:
    """Both people draw on the same photo, while it is analysed again and again."""
    store = Store.open()
    # A killed editor's successor goes on with the next number, as a person would not type the same tally twice.
    for number in range(2 * len(list(folder.glob(f"uploads/{person}-*"))) + person, (SIDE // CELL) ** 2, 2):
        file = draw(folder / "uploads" / f"{person}-{number}.jpg")
        list(add_photos(store, read_paths([file])))
        note("photo", digest(file))
        corrections.add_box(store, SHARED_PHOTO, box(number), "trichogramma")
        note("box", number)
        add_tallies(store, [Tally(date(2026, 6, 1), "North", None, "aphid", number, "leaf", 1)])
        note("tally", number)
        reanalyse(store, PhotoFilter(ids=(SHARED_PHOTO,)))
        if number % 10 < 2:
            time.sleep(2)


class Trial:
    def __init__(self, folder: Path, worker: list[str], seed: int) -> None:
        self.folder, self.worker, self.chance = folder, worker, random.Random(seed)
        self.store = Store.open()
        self.notes, self.errors = folder / "saved.txt", folder / "errors.txt"
        self.imports = (folder / "imports" / str(number) for number in itertools.count())
        (folder / "imports").mkdir()
        self.notes.touch()
        list(add_photos(self.store, read_paths([draw(folder / "shared.jpg")])))

    def start(self, command: list[str], notes: bool = False, largest_file: int | None = None) -> subprocess.Popen:
        def limit() -> None:
            resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file or resource.RLIM_INFINITY, resource.RLIM_INFINITY))

        with self.notes.open("a") as saved, self.errors.open("a") as errors:
            return subprocess.Popen(
                command,
                stdout=saved if notes else subprocess.DEVNULL,
                stderr=subprocess.PIPE if largest_file else errors,
                preexec_fn=limit if largest_file else None,
                # Python 3.11 keeps a .pyc that a failed write has cut short, and can then never import that module.
                env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"} if largest_file else None,
                start_new_session=True,
            )

    def start_editor(self, person: int) -> subprocess.Popen:
        return self.start([sys.executable, __file__, "--edit", str(self.folder), str(person)], notes=True)

    def new_import(self) -> list[Path]:
        folder = next(self.imports)
        return [draw(folder / f"{folder.name}-{number}.jpg") for number in range(PHOTOS_AN_IMPORT)]

    def kill(self, process: subprocess.Popen, under_way: Callable[[], object], within: float) -> None:
        """Mostly once it is at work, and sometimes as it starts. Its children die with it, or are left behind."""
        if self.chance.random() < 0.85:
            wait_for(lambda: under_way() or process.poll() is not None)
        time.sleep(self.chance.uniform(0, within))
        with suppress(ProcessLookupError):
            self.chance.choice([os.kill, os.killpg])(process.pid, signal.SIGKILL)
        process.wait()

    def holds_jobs(self, worker: subprocess.Popen) -> bool:
        time.sleep(0.02)
        with self.store.read() as connection:
            holders = list(connection.scalars(select(schema.jobs.c.worker)))
        if None not in holders:  # Nothing is waiting for it.
            reanalyse(
                self.store, PhotoFilter(ids=tuple(photo_ids(self.store, PhotoFilter(status="analysed"), limit=4)))
            )
        return any(name and name.startswith(f"{worker.pid}-") for name in holders)

    def storm(self, kills: int) -> Counter[str]:
        done: Counter[str] = Counter()
        workers, editors = [self.start(self.worker) for _ in range(2)], [self.start_editor(n) for n in range(2)]
        try:
            wait_for(lambda: "tally" in self.notes.read_text() or editors[0].poll() is not None)
            while done.total() < kills:
                victim = ("importer", "editor", "worker")[done.total() % 3]
                done[victim] += self.kill_one(victim, done[victim] % 2, workers, editors)
        finally:
            for process in workers + editors:
                process.kill()
                process.wait()
        return done

    def kill_one(self, victim: str, which: int, workers: list, editors: list) -> bool:
        """False if it had ended by itself."""
        if victim == "importer":
            files = self.new_import()
            process = self.start([*PESTVISION, "import", str(files[0].parent)])
            self.kill(process, original_path(self.store, digest(self.chance.choice(files))).exists, 0.02)
        elif victim == "editor":
            process, uploads = editors[which], self.folder / "uploads"
            before = set(uploads.glob(f"{which}-*"))
            self.kill(process, lambda: set(uploads.glob(f"{which}-*")) - before, 0.05)
            editors[which] = self.start_editor(which)
        else:
            process = workers[which]
            list(add_photos(self.store, read_paths(self.new_import())))
            self.kill(process, lambda: self.holds_jobs(process), 0.05)
            workers[which] = self.start(self.worker)
        return process.returncode == -signal.SIGKILL

    def full_disk(self) -> list[str]:
        """Writes past a size fail as on a full disk: at the originals, and then at the database's journal."""
        faults = []
        for largest_file in (1_000, 100_000):
            command = [*PESTVISION, "import", str(self.new_import()[0].parent)]
            process = self.start(command, largest_file=largest_file)
            said = process.communicate()[1].decode()
            if "Traceback" in said or (largest_file == 1_000 and process.returncode != 1):
                faults.append(f"an import on a full disk ended with {process.returncode}: {said}")
        return faults

    def recover(self) -> list[str]:
        """Finish the work as a user would, by running the same commands again."""
        stored = list_photos(self.store, PhotoFilter(), limit=None)
        faults = [
            f"{p.name} has a damaged original"
            for p in stored
            if digest(original_path(self.store, p.sha256)) != p.sha256
        ]
        self.start([*self.worker, "--until-idle"]).wait()
        faults += [
            f"{p.name} was left {p.status}"
            for p in list_photos(self.store, PhotoFilter(), limit=None)
            if p.status != "analysed"
        ]
        for command in ([*PESTVISION, "import", str(self.folder / "imports")], [*self.worker, "--until-idle"]):
            if self.start(command).wait():
                faults.append(f"{command[3:]} failed")
        return faults

    def audit(self) -> tuple[dict[str, int], list[str]]:
        """How much was reported as saved, and where the record differs from that."""
        saved: dict[str, list] = {"photo": [], "box": [], "tally": []}
        for line in self.notes.read_text().splitlines():
            kind, value = line.split()
            saved[kind].append(value if kind == "photo" else int(value))
        saved["photo"] += map(digest, self.folder.glob("imports/*/*.jpg"))
        saved["box"] = list(map(box, saved["box"]))
        with self.store.read() as connection:
            analysed = Counter(connection.scalars(select(schema.photos.c.sha256).join(schema.analyses)))
            answer = read_answers(connection, [SHARED_PHOTO])[SHARED_PHOTO]
            total = connection.scalar(select(func.sum(schema.findings.c["count"])).filter_by(taxon="trichogramma"))
        found = {
            "photo": analysed,
            "box": Counter(drawn.xyxy for drawn in answer.boxes() if drawn.taxon == "trichogramma"),
            "tally": Counter(list_tallies(self.store, limit=None)["count"]),
        }
        faults = []
        for kind, values in saved.items():
            faults += [f"{kind} {value} was lost" for value in values if value not in found[kind]]
            faults += [f"{kind} {value} was doubled" for value, times in found[kind].items() if times > 1]
        if (total or 0) != found["box"].total():
            faults.append("the count differs from the boxes")
        if "Traceback" in (said := self.errors.read_text()):
            faults.append(f"a traceback was shown:\n{said}")
        return {kind: len(values) for kind, values in saved.items()}, faults


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--worker", help="A module to run in place of `pestvision worker`.")
    parser.add_argument("--edit", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args(argv)
    if arguments.edit:
        return edit(Path(arguments.edit[0]), int(arguments.edit[1]))
    worker = [sys.executable, "-m", arguments.worker] if arguments.worker else [*PESTVISION, "worker"]
    with tempfile.TemporaryDirectory() as folder:
        os.environ["PESTVISION_HOME"] = str(Path(folder) / "home")
        if list_photos(Store.open(), PhotoFilter()):
            sys.exit("PESTVISION_DATABASE_URL names a database that is in use. Give it an empty one.")
        trial = Trial(Path(folder), worker, arguments.seed)
        kills = trial.storm(arguments.kills)
        faults = trial.full_disk() + trial.recover()
        saved, more = trial.audit()
    print("killed:", dict(kills))
    print("saved:", saved)
    print("lost, doubled or otherwise wrong:", len(faults + more), *faults, *more, sep="\n")
    if faults or more:
        sys.exit(1)


if __name__ == "__main__":
    main()
