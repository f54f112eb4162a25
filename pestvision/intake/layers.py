"""The features of a GeoJSON, KML, KMZ, GeoPackage or zipped Shapefile, in the file's own coordinates.

GDAL follows links that text formats can hold (a linked CRS, a KML network link, a virtual data source), so it is given
only the two binary formats, each as a copy under a name of ours with nothing else beside it.
"""

import json
import re
import sqlite3
import tempfile
import warnings
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any
from xml.etree.ElementTree import Element

import pyogrio
import shapely
from pyogrio.errors import DataLayerError, DataSourceError

from pestvision.intake import documents, limits
from pestvision.records import InputError

_SHAPEFILE = b"\x00\x00\x27\x0a"
_SQLITE = b"SQLite format 3\x00"
_WGS84 = "EPSG:4326"
_SPATIAL_INDEX = re.compile(r'CREATE VIRTUAL TABLE ("[^"]+"|\w+) USING rtree ?\([\w", ]+\)', re.IGNORECASE)


@dataclass(frozen=True)
class Layer:
    """The features of one layer of a file.

    `crs` is the text that the file gives for its coordinate system, unchecked.
    """

    geometries: list[shapely.Geometry | None]
    attributes: list[dict[str, Any]]
    crs: str | None


def read_layers(data: bytes) -> list[Layer]:
    layers = _any_format(data)
    geometries = [geometry for layer in layers for geometry in layer.geometries]
    _check_features(len(geometries))
    _check_vertices(sum(shapely.get_num_coordinates(geometries)))
    return layers


def _any_format(data: bytes) -> list[Layer]:
    """The file's layers. Its format is told by the content, not by the name."""
    documents.check_size(data)
    if documents.is_zip(data):
        return _zipped(documents.unpack(data))
    if data.startswith(_SQLITE):
        return _geopackage(data)
    if data.startswith(_SHAPEFILE):
        raise InputError("A Shapefile is several files. Zip the .shp with its .shx, .dbf and .prj, and import the zip.")
    first = re.search(rb"[<{]", data[:1000])
    if not first:
        raise InputError("This is not a GeoJSON, KML, KMZ, GeoPackage or zipped Shapefile.")
    return [_kml(data) if first[0] == b"<" else _geojson(data)]


def _zipped(files: dict[str, bytes]) -> list[Layer]:
    files = {name.lower(): data for name, data in files.items() if not PurePosixPath(name).name.startswith("._")}
    layers = []
    for name, data in files.items():
        if name.endswith(".shp"):
            layers += _shapefile(name.removesuffix(".shp"), files)
        elif name.endswith((".kml", ".geojson", ".gpkg")) and not documents.is_zip(data):
            layers += _any_format(data)
    if not layers:
        raise InputError("The zip holds no Shapefile, KML, GeoJSON or GeoPackage.")
    return layers


def _shapefile(stem: str, files: dict[str, bytes]) -> list[Layer]:
    shapes = files[f"{stem}.shp"]
    # GDAL reads a file that was cut short as if its last fields had no outline.
    is_whole = len(shapes) >= 2 * int.from_bytes(shapes[24:28], "big")
    if not (shapes.startswith(_SHAPEFILE) and is_whole and f"{stem}.shx" in files):
        raise InputError(f"{stem}.shp is damaged, or its .shx is not in the zip.")
    crs = files.get(f"{stem}.prj", b"").decode("utf-8-sig", "replace").strip() or None
    with tempfile.TemporaryDirectory() as folder:
        for ending in ("shp", "shx", "dbf", "cpg"):
            if f"{stem}.{ending}" in files:
                Path(folder, f"fields.{ending}").write_bytes(files[f"{stem}.{ending}"])
        if f"{stem}.cpg" not in files and _is_utf8(files.get(f"{stem}.dbf", b"")):
            Path(folder, "fields.cpg").write_text("UTF-8")
        return [Layer(layer.geometries, layer.attributes, crs) for layer in _through_gdal(Path(folder, "fields.shp"))]


def _is_utf8(dbf: bytes) -> bool:
    """Whether a Shapefile's table reads as UTF-8.

    GDAL takes a table that states no encoding for Latin-1, though today's programs write UTF-8.
    """
    records = dbf[int.from_bytes(dbf[8:10], "little") :]
    return "\ufffd" not in records.decode(errors="replace")


def _geopackage(data: bytes) -> list[Layer]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "fields.gpkg")
        path.write_bytes(data)
        try:
            with closing(sqlite3.connect(path, isolation_level=None)) as database:
                _leave_plain_tables(database)
                for (definition,) in database.execute("SELECT definition FROM gpkg_spatial_ref_sys"):
                    refuse_outside_files(str(definition))
        except (sqlite3.Error, UnicodeError) as error:
            raise InputError("The GeoPackage is damaged or incomplete.") from error
        return _through_gdal(path)


def _leave_plain_tables(database: sqlite3.Connection) -> None:
    """Leaves only plain tables in a GeoPackage, or refuses it.

    Views and virtual tables are programs, which GDAL would run.
    """
    database.execute("PRAGMA synchronous = OFF")
    for kind, name, sql in database.execute("SELECT lower(type), name, sql FROM sqlite_master").fetchall():
        if kind == "view":
            database.execute('DROP VIEW "{}"'.format(str(name).replace('"', '""')))
        elif (
            kind == "table" and not re.match("CREATE TABLE ", str(sql), re.I) and not _SPATIAL_INDEX.fullmatch(str(sql))
        ):
            raise InputError("The GeoPackage refers to data outside itself. Export the fields to a new file.")


def refuse_outside_files(crs: str) -> None:
    if re.search(r"PARAMETERFILE|\bMODEL\b|(grids|init|file)\s*=(?!@null[ \"])", crs, re.IGNORECASE):
        raise InputError("Its coordinate system refers to another file. Save the fields in WGS 84.")


def _through_gdal(path: Path) -> list[Layer]:
    layers = []
    features = 0
    try:
        with warnings.catch_warnings(action="ignore"):
            for name, geometry_type in pyogrio.list_layers(path):
                if geometry_type is None:
                    continue
                features += pyogrio.read_info(path, layer=name, force_feature_count=True)["features"]
                _check_features(features)
                about, _, wkb, columns = pyogrio.raw.read(path, layer=name, force_2d=True, datetime_as_string=True)
                rows = [
                    {str(key): column[row] for key, column in zip(about["fields"], columns, strict=True)}
                    for row in range(len(wkb))
                ]
                # A GeoPackage must name a coordinate system, so it has names for having none.
                crs = None if re.match(r'\w+\["Undefined', about["crs"] or "") else about["crs"]
                layers.append(Layer(list(shapely.from_wkb(wkb, on_invalid="fix")), rows, crs))
    except (DataSourceError, DataLayerError, ValueError, LookupError, NotImplementedError) as error:
        raise InputError("The file is damaged or incomplete.") from error
    return layers


def _geojson(data: bytes) -> Layer:
    _check_features(data.count(b'"Feature"'))
    # Each vertex opens a bracket, and each feature a few more.
    _check_vertices(data.count(b"[") + data.count(b"{") - 10 * limits.MAX_FEATURES)
    try:
        document = json.loads(data)
    except json.JSONDecodeError as error:
        raise InputError(f"The GeoJSON breaks off at line {error.lineno}: {error.msg}.") from error
    except (ValueError, RecursionError) as error:
        raise InputError("This is not GeoJSON text. Save it again as UTF-8.") from error
    try:
        features = document["features"] if document["type"] == "FeatureCollection" else [document]
        geometries = [feature["geometry"] if feature["type"] == "Feature" else feature for feature in features]
        return Layer(
            [shapely.geometry.shape(geometry) if geometry else None for geometry in geometries],
            [dict(feature.get("properties") or {}) for feature in features],
            str(document["crs"]["properties"]["name"]) if document.get("crs") else None,
        )
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, shapely.errors.ShapelyError) as error:
        raise InputError("This is not valid GeoJSON: a feature, its geometry or the CRS is malformed.") from error


def _kml(data: bytes) -> Layer:
    _check_features(data.count(b"<Placemark"))
    _check_vertices(data.count(b",") // 2 - 10 * limits.MAX_FEATURES)
    root = documents.parse_xml(data)
    if root.tag not in ("kml", "Document", "Folder", "Placemark"):
        raise InputError("This XML file is not KML.")
    placemarks = root.findall(".//Placemark")
    _check_features(len(placemarks))
    return Layer([_kml_geometry(mark) for mark in placemarks], [_kml_attributes(mark) for mark in placemarks], _WGS84)


def _kml_attributes(placemark: Element) -> dict[str, Any]:
    data = {item.get("name", ""): item.findtext("value") for item in placemark.iterfind("ExtendedData/Data")}
    typed = {item.get("name", ""): item.text for item in placemark.iterfind("ExtendedData/*/SimpleData")}
    name = placemark.findtext("name")
    return data | typed | ({"name": name} if name else {})


def _kml_geometry(placemark: Element) -> shapely.Geometry:
    def corners(part: Element, path: str = "coordinates") -> list[list[tuple[float, float]]]:
        texts = (re.sub(r",\s+", ",", found.text or "") for found in part.iterfind(path))
        return [[_xy(corner.split(",")) for corner in text.split()] for text in texts]

    def parts(tag: str) -> list[Element]:
        return [part for depth in range(4) for part in placemark.iterfind("MultiGeometry/" * depth + tag)]

    try:
        outer, inner = (f"{side}BoundaryIs/LinearRing/coordinates" for side in ("outer", "inner"))
        polygons = [shapely.Polygon(corners(part, outer)[0], corners(part, inner)) for part in parts("Polygon")]
        paths = [path for tag in ("LineString", "LinearRing") for part in parts(tag) for path in corners(part)]
        paths += [[_xy((at.text or "").split()) for at in track.iterfind("coord")] for track in placemark.iter("Track")]
        points = [shapely.Point(path[0]) for part in parts("Point") for path in corners(part) if path]
        return shapely.GeometryCollection(
            [*polygons, *(shapely.LineString(path) for path in paths if path[1:]), *points]
        )
    except (ValueError, IndexError, shapely.errors.ShapelyError) as error:
        raise InputError(f"The coordinates of '{placemark.findtext('name', 'a placemark')}' are damaged.") from error


def _xy(numbers: list[str]) -> tuple[float, float]:
    return float(numbers[0]), float(numbers[1])


def _check_vertices(number: int) -> None:
    if number > limits.MAX_VERTICES:
        raise InputError(
            f"The file has more than {limits.MAX_VERTICES:,} vertices. Simplify the outlines, or split it."
        )


def _check_features(number: int) -> None:
    if number > limits.MAX_FEATURES:
        raise InputError(f"The file has more than {limits.MAX_FEATURES:,} features. Export only the farm's own fields.")
