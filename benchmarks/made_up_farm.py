"""A cooperative's files, of any size: boundaries, tallies, sprays, photos and a track.

A field has two seasons of 15 weekly visits, with 480 tallies, 10 sprays and 30 small photos. Every fourth field is
one grower's.
"""

import csv
import json
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import openpyxl
import shapely
from PIL import Image
from PIL.ExifTags import IFD, Base

from benchmarks.pages import SIDE, made_up_analysis
from pestvision.store import corrections
from pestvision.store.database import Store
from pestvision.store.files import original_path, preview_path
from pestvision.store.gallery import list_photos
from pestvision.store.results.analyses import save_analyses
from pestvision.store.selection import PhotoFilter
from pestvision.store.storage.disk import keep

FIELD, GROWER, WEEK = "Field 1", "Grower 1", "2026-W33"
MONDAYS = [datetime.fromisocalendar(year, week, 1) for year in (2025, 2026) for week in range(19, 34)]
STATIONS = 4
CROPS = {
    "soybean": ("R3", ["Soybean aphid", "Green stink bug", "Spider mites", "Ladybirds"]),
    "potato": ("flowering", ["Colorado potato beetle", "Potato aphid", "Leafhoppers", "Lacewings"]),
    "cabbage": ("heading", ["Diamondback moth", "Aphids", "Thrips", "Hoverflies"]),
}


def write_files(folder: Path, fields: int) -> None:
    (folder / "photos").mkdir(parents=True)
    random = np.random.default_rng(0)
    _boundaries(folder / "fields.geojson", fields)
    _tallies(folder, fields, random)
    sprays = [
        (time.date(), f"Field {field + 1}", "spray", "Soap", _crop(field)[2][0])
        for field, time in list(_visits(fields))[::3]
    ]
    _write_csv(folder / "sprays.csv", [("date", "field", "kind", "product", "taxon"), *sprays])
    _photos_and_track(folder, fields, random)


def analyse_photos(home: Path) -> None:
    """Stores a made-up analysis for each photo, and marks one in ten as reviewed."""
    store, random = Store.open(home), np.random.default_rng(0)
    photos, results = list_photos(store, PhotoFilter(), limit=None), {}
    for photo in photos:
        analysis = made_up_analysis((0, 0), MONDAYS[0], random)
        results[photo.id] = replace(analysis, photo=replace(analysis.photo, sha256=photo.sha256))
        keep(preview_path(store, photo.sha256), original_path(store, photo.sha256).read_bytes(), durable=False)
    with store.write() as connection:
        save_analyses(connection, results)
    for photo in photos[::10]:
        corrections.confirm(store, photo.id)
    store.close()


def _corner(field: int) -> tuple[float, float]:
    return 5 + field % 25 * 2 * SIDE, 52 + field // 25 * 2 * SIDE


def _crop(field: int) -> tuple[str, str, list[str]]:
    crop = list(CROPS)[field % len(CROPS)]
    return crop, *CROPS[crop]


def _visits(fields: int) -> Iterator[tuple[int, datetime]]:
    for field in range(fields):
        for monday in MONDAYS:
            yield field, monday + timedelta(days=field % 5, hours=6, minutes=field // 5 * 5)


def _boundaries(file: Path, fields: int) -> None:
    features = [
        {
            "type": "Feature",
            "properties": {"name": f"Field {field + 1}", "grower": f"Grower {field % 4 + 1}", "crop": _crop(field)[0]},
            "geometry": shapely.box(x, y, x + SIDE, y + SIDE).segmentize(SIDE / 100).__geo_interface__,
        }
        for field, (x, y) in enumerate(map(_corner, range(fields)))
    ]
    file.write_text(json.dumps({"type": "FeatureCollection", "features": features}))


def _tallies(folder: Path, fields: int, random: np.random.Generator) -> None:
    """The same counts twice: a row for each, and a sheet for each crop with a column for each taxon."""
    rows: list[tuple] = [("date", "field", "station", "stage", "taxon", "count", "unit", "units")]
    book = openpyxl.Workbook(write_only=True)
    sheets = {crop: book.create_sheet(crop) for crop in list(CROPS)[:fields]}
    for crop, sheet in sheets.items():
        sheet.append(["Date", "Field", "Station", "Plants", *CROPS[crop][1]])
    for field, time in _visits(fields):
        crop, stage, taxa = _crop(field)
        for station in range(STATIONS):
            place = (time.date(), f"Field {field + 1}", f"Stop {station + 1}")
            counts = random.negative_binomial(2, 0.2, len(taxa)).tolist()
            rows += [(*place, stage, taxon, count, "plant", 5) for taxon, count in zip(taxa, counts, strict=True)]
            sheets[crop].append([*place, 5, *counts])
    _write_csv(folder / "tallies.csv", rows)
    book.save(folder / "by-taxon.xlsx")


def _photos_and_track(folder: Path, fields: int, random: np.random.Generator) -> None:
    """A photo of each visit, with a time and no position, and ten points of the track around it."""
    points = []
    for number, (field, time) in enumerate(sorted(_visits(fields), key=lambda visit: visit[1])):
        exif = Image.Exif()
        exif.get_ifd(IFD.Exif)[Base.DateTimeOriginal] = f"{time:%Y:%m:%d %H:%M:%S}"
        picture = Image.fromarray(random.integers(0, 256, (3, 4, 3), np.uint8)).resize((512, 384))
        picture.save(folder / "photos" / f"IMG_{number}.jpg", exif=exif.tobytes())
        for second in range(-25, 25, 5):
            x, y = _corner(field) + random.random(2) * SIDE
            when = (time + timedelta(seconds=second)).isoformat()
            points.append(f'<trkpt lat="{y:.6f}" lon="{x:.6f}"><time>{when}Z</time></trkpt>')
    gpx = '<gpx version="1.1" xmlns="http://www.topografix.com/GPX/1/1"><trk><trkseg>{}</trkseg></trk></gpx>'
    (folder / "walk.gpx").write_text(gpx.format("".join(points)))


def _write_csv(file: Path, rows: list[tuple]) -> None:
    with file.open("w", newline="") as opened:
        csv.writer(opened).writerows(rows)
