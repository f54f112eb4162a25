"""Kill a real `pestvision serve` while Chromium uploads photos to it or draws boxes, and audit the record.

    python -m benchmarks.dashboard_crashes [--kills 10] [--seed 0]

What the page had shown as saved when the server died must be in the record, and nothing may be there twice.
docs/running.md holds the result.
"""

import argparse
import io
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path

from playwright.sync_api import Browser, Page, sync_playwright
from sqlalchemy import select

from benchmarks.crashes import PESTVISION, digest, draw
from pestvision.store.database import Store
from pestvision.store.files import original_path
from pestvision.store.gallery import photo_detail
from pestvision.store.schema import photos as schema
from tests.browser.served import Runs, click_photo, serve, visit
from tests.store.builders import add_analysed

PHOTOS_A_DROP, CLICKS = 40, 12


def number_shown(page: Page, pattern: str) -> int:
    """The page outlives its server, and still shows the last that it was told."""
    found = re.search(pattern, page.locator("body").inner_text())
    return int(found[1]) if found else 0


def wait_for(page: Page, condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 120
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("The dashboard never got to work.")
        page.wait_for_timeout(2)


class Trial:
    def __init__(self, folder: Path, browser: Browser, seed: int) -> None:
        self.folder, self.browser, self.chance = folder, browser, random.Random(seed)
        self.store = Store.open()
        self.files: list[Path] = []
        self.totals: Counter[str] = Counter()
        self.faults: list[str] = []

    @contextmanager
    def doomed(self, page: Page, path: str) -> Iterator[None]:
        """A fresh server, with `page` at that path. It gets SIGKILL as the block ends."""
        page.runs = Runs(page)
        with redirect_stdout(io.StringIO()) as log, serve(self.store.folder, "--no-worker") as dashboard:
            visit(page, f"{dashboard.url}/{path}")
            yield
        if "Traceback" in log.getvalue():
            self.faults.append(f"a traceback was logged:\n{log.getvalue()}")

    def stored(self, files: list[Path]) -> int:
        with self.store.read() as connection:
            return len(set(connection.scalars(select(schema.photos.c.sha256))) & set(map(digest, files)))

    def kill_in_upload(self, page: Page) -> None:
        files = [draw(self.folder / "drops" / f"{len(self.files) + n}.jpg") for n in range(PHOTOS_A_DROP)]
        self.files += files
        with self.doomed(page, "Upload"):
            page.locator("input[type=file]").set_input_files(files[:10])
            page.get_by_text("10 photos added").wait_for()
            page.locator("input[type=file]").set_input_files(files[10:])
            wait_for(page, original_path(self.store, digest(self.chance.choice(files[10:]))).exists)
            page.wait_for_timeout(self.chance.uniform(0, 200))
        self.note("photos", len(files), number_shown(page, r"(\d+) photos added"), self.stored(files))

    def kill_in_drawing(self, page: Page) -> None:
        photo = add_analysed(self.store, boxes=[((0, 0, 20, 20), "whitefly")], kind="card", size=(800, 600))

        def drawn() -> list:
            return [box.xyxy for box in photo_detail(self.store, photo).boxes if box.score is None]

        with self.doomed(page, f"Photos?photo={photo}"):
            page.get_by_role("button", name="Add boxes").click()
            clicks = self.chance.randint(4, CLICKS)
            for click in range(clicks):
                click_photo(page, (click + 1) / (CLICKS + 2), 0.5)
                if click == 1:
                    wait_for(page, lambda: number_shown(page, r"· (\d+) counted") > 1)
            page.wait_for_timeout(self.chance.uniform(0, 20))
        self.note("boxes", clicks, number_shown(page, r"· (\d+) counted") - 1, len(drawn()))
        if len(set(drawn())) < len(drawn()):
            self.faults.append("a box was doubled")

    def note(self, what: str, sent: int, shown: int, stored: int) -> None:
        print(f"{what}: {sent} sent, {shown} shown as saved, {stored} stored", file=sys.stderr)
        self.totals.update({f"{what} shown as saved": shown, f"{what} cut off": sent - stored})
        if not 0 < shown <= stored <= sent:
            self.faults.append(f"of {sent} {what}, the page showed {shown} as saved and the record has {stored}")

    def recover(self, page: Page) -> None:
        """Drop the same files again, as a user would, and let a worker analyse them."""
        with self.doomed(page, "Upload"):
            page.locator("input[type=file]").set_input_files(self.files)
            wait_for(page, lambda: page.wait_for_timeout(500) or self.stored(self.files) == len(self.files))
        subprocess.run([*PESTVISION, "worker", "--until-idle"], check=True, stdout=subprocess.DEVNULL)
        with self.store.read() as connection:
            analysed = Counter(connection.scalars(select(schema.photos.c.sha256).join(schema.analyses)))
        for sha256 in map(digest, self.files):
            if analysed[sha256] != 1 or digest(original_path(self.store, sha256)) != sha256:
                self.faults.append(f"photo {sha256} has {analysed[sha256]} analyses, or a damaged original")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kills", type=int, default=10)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        os.environ.update(PESTVISION_HOME=str(Path(folder) / "home"), PESTVISION_DATABASE_URL="")
        trial = Trial(
            Path(folder), playwright.chromium.launch(executable_path=shutil.which("chromium")), arguments.seed
        )
        kills = [(trial.kill_in_upload, trial.kill_in_drawing)[kill % 2] for kill in range(arguments.kills)]
        for step in [*kills, trial.recover]:
            with trial.browser.new_page(viewport={"width": 1440, "height": 1000}) as page:
                step(page)
    print("killed:", arguments.kills, dict(trial.totals))
    print("lost, doubled or otherwise wrong:", len(trial.faults), *trial.faults, sep="\n")
    sys.exit(1 if trial.faults else 0)


if __name__ == "__main__":
    main()
