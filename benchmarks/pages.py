"""Every page's time on a cooperative's record, against its time on one farm's.

python benchmarks/pages.py [--photos 100000] [--repeats 5] [--keep FOLDER]

Both records are made up, with 200 photos and 120 tallies a field over 20 weeks. The time is the server's CPU time, for
one whole run of the page, as after any click. The two records take turns.
"""

import argparse
import io
import math
import os
import sys
import tempfile
import time
from datetime import datetime, timedelta
from pathlib import Path
from statistics import median

import numpy as np
import shapely
from PIL import Image
from streamlit import config
from streamlit.logger import set_log_level
from streamlit.testing.v1 import AppTest

from pestvision.intake.boundaries import Boundary
from pestvision.records import Analysis, Detections, Photo
from pestvision.scouting.tally import Tally
from pestvision.store.database import Store
from pestvision.store.farm.tallies import add_tallies
from pestvision.store.fields import import_boundaries
from pestvision.store.files import original_path, preview_path
from pestvision.store.photos import insert_photo, update_photos
from pestvision.store.placing import settle
from pestvision.store.results.analyses import save_analyses
from pestvision.store.storage.disk import keep

ROOT = Path(__file__).resolve().parents[1]
SMALL = 1000
PHOTOS_A_FIELD, WEEKS = 200, 20
FIRST_DAY = datetime(2026, 5, 4, 10)
SIDE = 0.003  # Of a field, in degrees.
PROBABILITIES = {"aphid": 0.5, "thrips": 0.2, "whitefly": 0.15, "spider_mite": 0.05, "ladybird": 0.15, "lacewing": 0.05}
VIEWS = {
    "Overview, one field": ("app.py", {"chosen_field": 1}),
    "Map, one field": ("pages/5_Map.py", {"chosen_field": 1}),
    "Map, photos": ("pages/5_Map.py", {"chosen_map_section": "Photos"}),
    "Map, place photos": ("pages/5_Map.py", {"chosen_map_section": "Place photos"}),
    "Fields, one field": ("pages/8_Fields.py", {"chosen_field": 1}),
}


def build(home: Path, photos: int) -> None:
    store, random = Store.open(home), np.random.default_rng(0)
    corners = [(5 + number % 25 * 2 * SIDE, 52 + number // 25 * 2 * SIDE) for number in range(photos // PHOTOS_A_FIELD)]
    outlines = [shapely.box(x, y, x + SIDE, y + SIDE).segmentize(SIDE / 8) for x, y in corners]
    import_boundaries(store, [Boundary(f"Field {n + 1}", outline, "cotton") for n, outline in enumerate(outlines)])
    picture = io.BytesIO()
    Image.fromarray(random.integers(0, 256, (12, 16, 3), np.uint8)).resize((512, 384)).save(picture, "JPEG")
    for week in range(WEEKS):
        results, tallies = {}, []
        with store.write() as connection:
            for number, corner in enumerate(corners):
                taken_at = FIRST_DAY + timedelta(weeks=week, days=number % 5)
                for _ in range(PHOTOS_A_FIELD // WEEKS):
                    analysis = made_up_analysis(corner, taken_at, random)
                    results[insert_photo(connection, analysis.photo)] = analysis
                tallies += [
                    Tally(
                        taken_at.date(), f"Field {number + 1}", f"Stop {stop}", taxon, random.poisson(mean), "leaf", 5
                    )
                    for stop in range(3)
                    for taxon, mean in (("aphid", 50 * (number % 9)), ("ladybird", 1))
                ]
            save_analyses(connection, results)
            settle(connection, list(results))
        update_photos(store, list(results), unit="leaf")
        add_tallies(store, tallies)
        # Files only for the photos that a first page can show.
        for analysis in results.values() if week == WEEKS - 1 else ():
            for path in (preview_path, original_path):
                keep(path(store, analysis.photo.sha256), picture.getvalue(), durable=False)
    store.close()


def made_up_analysis(corner: tuple[float, float], taken_at: datetime, random: np.random.Generator) -> Analysis:
    position = (corner + random.random(2) * SIDE)[::-1].tolist() if random.random() < 0.95 else ()
    photo = Photo("leaf.jpg", random.bytes(32).hex(), 512, 384, taken_at, *position)
    labels = tuple(taxon for taxon, probability in PROBABILITIES.items() if random.random() < probability)
    taxa = tuple(taxon for taxon in labels for _ in range(random.integers(1, 6)))
    boxes = np.tile(np.float32([10, 10, 30, 30]), (len(taxa), 1))
    scores = {taxon: 0.9 if taxon in labels else 0.05 for taxon in PROBABILITIES}
    detections = Detections(boxes, taxa, np.full(len(taxa), 0.9, np.float32))
    return Analysis(photo, "made up", labels=labels, scores=scores, detections=detections)


def seconds(home: Path, script: str, state: dict[str, object]) -> float:
    os.environ["PESTVISION_HOME"] = str(home)
    app = AppTest.from_file(ROOT / "app.py", default_timeout=120)
    if script != "app.py":
        app.switch_page(script)
    for key, value in state.items():
        app.session_state[key] = value
    # The harness spends its first run looking for components, which would flatter every ratio.
    app.run()
    start = time.process_time()
    app.run()
    elapsed = time.process_time() - start
    if app.exception or app.error:
        print(f"{script} failed: {[*app.exception, *app.error][0].value}", file=sys.stderr)
        return math.nan
    return elapsed


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--photos", type=int, default=100_000)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--keep", type=Path, help="build the records here, or use those that are there")
    arguments = parser.parse_args(argv)
    os.environ.update(PESTVISION_NO_WORKER="1", PESTVISION_DATABASE_URL="")
    config.set_option("server.address", "127.0.0.1")
    set_log_level("error")
    pages = {page.stem.partition("_")[2]: (f"pages/{page.name}", {}) for page in (ROOT / "pages").glob("*.py")}
    views = dict(sorted({"Overview": ("app.py", {}), **pages, **VIEWS}.items()))
    with tempfile.TemporaryDirectory() as scratch:
        homes = {size: (arguments.keep or Path(scratch)) / str(size) for size in (SMALL, arguments.photos)}
        for size, home in homes.items():
            if not home.exists():
                build(home, size)
        print(f"| page | {SMALL:,} photos, s | {arguments.photos:,} photos, s | ratio |\n|---|---|---|---|")
        for name, (script, state) in views.items():
            runs = [[seconds(home, script, state) for home in homes.values()] for _ in range(arguments.repeats)]
            small, large = (median(run[end] for run in runs) for end in (0, -1))
            print(f"| {name} | {small:.2f} | {large:.2f} | {large / small:.1f} |", flush=True)


if __name__ == "__main__":
    main()
