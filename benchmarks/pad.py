"""The visit pad in Chromium at 390 px: taps, a round with no link, cut links, and the size of its first load.

    python -m benchmarks.pad [--cuts 100] [--seed 0]

It ends with an error if anything is lost or doubled. docs/speed.md holds the result.
"""

import argparse
import io
import os
import shutil
import tempfile
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import BrowserContext, expect, sync_playwright

from pestvision.store import accounts
from pestvision.store.database import Store
from tests.browser import pad_trials as trials
from tests.browser.phone import PASSWORD, SCREEN
from tests.browser.served import PATIENCE_MS, serve
from tests.store.builders import jpeg

SIGN_IN = ("--no-worker", "--network", "--address=127.0.0.1")


def large_photos(number: int) -> list[bytes]:
    """12 MP, with the grain that makes a phone's JPEG some 4 MB."""
    grain = Image.fromarray(np.random.default_rng(0).integers(100, 150, (3000, 4000, 3), np.uint8))
    files = []
    for shade in range(number):
        grain.paste((8 * shade, 0, 0), (0, 0, 500, 500))
        grain.save(file := io.BytesIO(), "JPEG", quality=85)
        files.append(file.getvalue())
    return files


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--cuts", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    expect.set_options(timeout=3 * PATIENCE_MS)
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        home, program = Path(folder) / "home", shutil.which("chromium")
        os.environ.update(PESTVISION_HOME=str(home), PESTVISION_DATABASE_URL="")
        accounts.set_password("ana", PASSWORD)
        store, running = Store.open(), list[BrowserContext]()

        def restart_browser() -> BrowserContext:
            while running:
                running.pop().close()
            running.append(
                playwright.chromium.launch_persistent_context(Path(folder) / "phone", executable_path=program, **SCREEN)
            )
            return running[0]

        files = large_photos(30)
        trials.offline_round(restart_browser, partial(serve, home, *SIGN_IN), store, files)
        running.pop().close()
        print(
            f"3 visits and 30 photos ({sum(map(len, files)) / 1e6:.0f} MB) with no link: all arrived once", flush=True
        )

        with (
            serve(home, *SIGN_IN) as dashboard,
            closing(playwright.chromium.launch(executable_path=program)) as browser,
        ):
            phones = [trials.new_phone(browser).open(dashboard.url, "ana") for _ in range(2)]
            print("taps for the soybean visit:", trials.soybean_visit(phones[0], dashboard.url, store))
            print(
                "taps for twelve cards:",
                trials.card_round(phones[1], dashboard.url, store, [jpeg() for _ in range(12)]),
            )
            photo = partial(jpeg, size=(800, 600))
            cut = trials.cut_links(browser, dashboard.url, store, arguments.cuts, photo, "ana", arguments.seed)
            print("nothing lost, doubled or wrongly shown as sent:", dict(cut), flush=True)
            size = trials.first_load(trials.new_phone(browser), dashboard.url, store, 500, "ana")
            print(f"first load with 500 fields: {size / 1000:.0f} KB")
        store.close()


if __name__ == "__main__":
    main()
