"""The time of each command and Python call that runs no model, on made-up farms of several sizes.

python -m benchmarks.commands [--fields 1,25,100] [--only WORD,...] [--keep FOLDER]

Each job is a process of its own, and its CPU time includes start-up. Those that others need always run.
Growth is the time beyond the smallest farm's, per field, on the largest farm against the one before: 1 is linear.
"""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks import made_up_farm
from benchmarks.made_up_farm import FIELD, GROWER, WEEK

PYTHON = """
import pestvision
from pestvision.reports import season
store = pestvision.Store.open()
"""
FILLING = [
    "fields import fields.geojson",
    "tallies import tallies.csv",
    "treatments import sprays.csv",
    "import photos",
    "place walk.gpx --clock-offset +00:00",
]
JOBS = [
    "--help",
    "status",
    "models",
    "users list",
    "taxa list",
    "taxa add 'Fen weevil' --group weevils",
    "fields list",
    "imports list",
    "fields import fields.geojson --name-column name",
    "import photos --kind plant",
    "tallies import tallies.csv --replace",
    "tallies import by-taxon.xlsx --map 'sheet name=ignore' --add --dry-run",
    *(f"export {table} --out out.csv" for table in ("photos", "counts", "pressure", "visits", "treatments")),
    "export observations --out out.csv",
    "export counts --out out.xlsx",
    "export counts --out out.geojson",
    "export fields --out out.kml",
    f"export visits --week {WEEK} --out out.xlsx",
    f"report --field '{FIELD}' --out out.html",
    f"report --field '{FIELD}' --out out.pdf",
    f"report --grower '{GROWER}' --out out.pdf",
    "export-boxes --out boxes",
    "season.pressure(store)",
    f"season.decisions(store, '{WEEK}')",
    f"season.overview(store, '{WEEK}')",
    "season.treatments(store)",
    "backup farm.zip",
    "restore farm.zip --replace",
    "reanalyze",
    "imports undo 2",
]


def seconds(job: str, folder: Path) -> float:
    """CPU time of a command, or of a Python call."""
    arguments = ["-c", PYTHON + job] if job.endswith(")") else ["-m", "pestvision", *shlex.split(job)]
    environment = os.environ | {"PESTVISION_HOME": str(folder / "home"), "PESTVISION_DATABASE_URL": ""}
    before = os.times()
    done = subprocess.run([sys.executable, *arguments], cwd=folder, env=environment, capture_output=True)
    after = os.times()
    if done.returncode:
        sys.exit(f"{job} failed: {done.stderr.decode()}")
    return after.children_user + after.children_system - before.children_user - before.children_system


def print_row(job: str, farms: dict[int, Path]) -> None:
    times = {fields: seconds(job, folder) for fields, folder in farms.items()}
    (fewest, start_up), *larger = times.items()
    per_field = [(time - start_up) / (fields - fewest) for fields, time in larger if time > start_up + 0.3]
    growth = f"{per_field[-1] / per_field[-2]:.1f}" if len(per_field) > 1 else ""  # Shorter times are noise.
    print(f"| `{job}` | {' | '.join(f'{time:.2f}' for time in times.values())} | {growth} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--fields", default="1,25,100", help="the farms' sizes, smallest first")
    parser.add_argument("--only", default="", help="only the jobs with one of these words")
    parser.add_argument("--keep", type=Path, help="a new folder, in which the farms are left")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        farms = {int(size): (options.keep or Path(scratch)).resolve() / size for size in options.fields.split(",")}
        for fields, folder in farms.items():
            made_up_farm.write_files(folder, fields)
        print(f"| job | {' | '.join(f'{fields} fields, s' for fields in farms)} | growth |")
        print("|---" * (len(farms) + 2) + "|")
        for job in FILLING:
            print_row(job, farms)
        for folder in farms.values():
            made_up_farm.analyse_photos(folder / "home")
        for job in JOBS:
            if job.startswith("backup") or any(word in job for word in options.only.split(",")):
                print_row(job, farms)


if __name__ == "__main__":
    main()
