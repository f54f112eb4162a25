"""A boundary file as named outlines and pins in WGS 84."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

import numpy as np
import shapely
from pyproj import CRS, Transformer
from pyproj.exceptions import ProjError

from pestvision.intake import limits
from pestvision.intake.layers import Layer, read_layers, refuse_outside_files
from pestvision.intake.shapes import Shape, checked, enclosed_by, is_too_wide, polygons_of
from pestvision.records import InputError

# Column names without case or punctuation, the likeliest first.
_NAME_COLUMNS = ("fieldname", "field", "name", "label", "nom", "nombre", "nome", "naam", "navn", "paddock", "parcel")
_NUMBER_COLUMNS = ("plot", "block", "fieldid", "fieldno", "number", "marknr", "id")
_CROP_COLUMNS = ("crop", "cropname", "croptype", "culture", "cultivo", "cultura", "gewas", "kultur", "afgroede")

_GROWER_COLUMNS = ("grower", "growername", "growernam", "client", "clientname", "clientnam", "customer", "farmer")
_FARM_COLUMNS = ("farm", "farmname", "ranch", "ranchname")
_TRACT_COLUMNS = ("tractnbr", "tract", "tractno", "tractnumber", "tractnumb")
_IN_TRACT_COLUMNS = ("clunbr", "clunumber", "clu", "fieldnbr", "fieldno", "fieldnumber", "field")
_STATION_COLUMNS = ("station", "trap", "trapid", "name", "label", "id")
_NAMES_SHOWN = 20

Feature = tuple[Any, dict[str, str]]


@dataclass(frozen=True)
class Boundary:
    name: str
    shape: Shape
    crop: str | None = None
    grower: str | None = None


@dataclass(frozen=True)
class Pin:
    name: str
    point: shapely.Point
    field: str | None = None
    grower: str | None = None


class Boundaries(list[Boundary]):
    """A file's outlines, with its pins, and a note on all that is neither."""

    def __init__(
        self,
        outlines: Iterable[Boundary],
        file: str = "boundaries",
        pins: Iterable[Pin] = (),
        notes: Iterable[str] = (),
    ) -> None:
        super().__init__(outlines)
        self.file, self.pins, self.notes = file, list(pins), list(notes)


def read_boundaries(name: str, data: bytes, name_column: str | None = None, crs: str | None = None) -> Boundaries:
    """The outlines and pins in a GIS file.

    Polygons and closed paths are fields, and points are pins. `crs` serves a file that does not state its own.
    """
    try:
        areas, points, others = _features(data, crs)
        columns = _filled_columns(areas or points)
        if name_column and name_column not in columns:
            raise InputError(f"It has no column '{name_column}'. It has: {', '.join(columns) or 'none'}.")
        outlines = _outlines(areas, name_column, PurePath(name).stem)
        pins = [_pin(point, row, None if areas else name_column, at) for at, (point, row) in enumerate(points, 1)]
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
    return Boundaries(outlines, name, pins, [f"Left out, as neither an outline nor a pin: {others}."] if others else [])


def _outlines(areas: list[Feature], name_column: str | None, unnamed: str) -> list[Boundary]:
    likeliest, named = _likeliest_name(areas), []
    for number, (_, row) in enumerate(areas, 1):
        tract, in_tract = _said(_TRACT_COLUMNS, row), _said(_IN_TRACT_COLUMNS, row)
        # Another layer of the file may keep its names in another column.
        label = row.get(name_column or likeliest or "") or _said(_NAME_COLUMNS, row)
        if tract and in_tract and not name_column and (not label or label.isdecimal()):
            label = f"{tract}-{in_tract}"
        named.append((label or unnamed + (f" {number}" if len(areas) > 1 else ""))[: limits.MAX_NAME_LENGTH])
    owners = [(_said(_GROWER_COLUMNS, row), _said(_FARM_COLUMNS, row)) for _, row in areas]
    farms: dict[tuple, set] = {}
    for label, (grower, farm) in zip(named, owners, strict=True):
        farms.setdefault((grower, label.casefold()), set()).add(farm)
    # A grower with a North on two farms is kept as one grower for each farm.
    by_farm = {grower for (grower, _), found in farms.items() if len(found) > 1}
    outlines = []
    for label, (grower, farm), (shape, row) in zip(named, owners, areas, strict=True):
        owner = ", ".join(filter(None, (grower, farm))) if grower in by_farm else grower or farm
        try:
            outlines.append(Boundary(label, checked(shape), _said(_CROP_COLUMNS, row), owner))
        except InputError as error:
            raise InputError(f"field '{label}': {error}") from error
    return outlines


def _pin(point: shapely.Point, row: dict[str, str], name_column: str | None, number: int) -> Pin:
    name = (row.get(name_column or "") or _said(_STATION_COLUMNS, row) or f"Pin {number}")[: limits.MAX_NAME_LENGTH]
    if abs(point.x) > 180 or abs(point.y) > 90:
        raise InputError(f"The pin '{name}' is not on Earth: its coordinates do not fit its coordinate system.")
    return Pin(name, point, _said(("fieldname", "field"), row), _said(_GROWER_COLUMNS + _FARM_COLUMNS, row))


def name_columns(name: str, data: bytes, crs: str | None = None) -> list[str]:
    """The columns that could name the fields, beginning with the one used by default."""
    try:
        areas, points, _ = _features(data, crs)
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
    features = areas or points
    likeliest = _likeliest_name(features)
    return sorted(_filled_columns(features), key=lambda column: column != likeliest)


def _features(data: bytes, crs: str | None) -> tuple[list[Feature], list[Feature], str]:
    """The areas, the points, and the names of the rest."""
    areas: list[Feature] = []
    points: list[Feature] = []
    others = []
    features = (feature for layer in read_layers(data) for feature in _in_degrees(layer, layer.crs or crs))
    for number, (geometry, row) in enumerate(features, 1):
        parts = shapely.get_parts(shapely.get_parts(geometry))
        if area := polygons_of(geometry) or enclosed_by(geometry):
            areas.append((area, row))
        elif len(parts) and all(isinstance(part, shapely.Point) and not part.is_empty for part in parts):
            points += [(part, row) for part in parts]
        else:
            label = _said(_NAME_COLUMNS + _NUMBER_COLUMNS, row)
            named = f"'{label[:80]}'" if label else f"feature {number}"
            others.append(f"{named} ({'an open path' if len(parts) else 'no shape'})")
    left_out = ", ".join(others[:_NAMES_SHOWN]) + f" and {len(others) - _NAMES_SHOWN:,} more" * (
        len(others) > _NAMES_SHOWN
    )
    if not areas and not points:
        raise InputError(f"It holds no polygon, closed path or pin{f', only {left_out}' if others else ''}.")
    return areas, points, left_out


def _in_degrees(layer: Layer, crs: str | None) -> list[Feature]:
    shapes = shapely.force_2d(np.array(layer.geometries, dtype=object))
    if not len(shapely.get_coordinates(shapes)):
        return [(None, _texts(row)) for row in layer.attributes]
    if not np.isfinite(shapely.get_coordinates(shapes)).all():
        raise InputError("Some of its coordinates are not numbers.")
    if crs:
        shapes = shapely.transform(shapes, _to_wgs84(crs).transform, interleaved=False)
    elif (np.abs(shapely.get_coordinates(shapes)) > (180, 90)).any():
        if (np.abs(shapely.get_coordinates(shapes)) <= (90, 180)).all() and not any(
            map(is_too_wide, shapes[~shapely.is_missing(shapes)])
        ):
            raise InputError("Its latitudes and longitudes seem to be swapped. Save it with the longitude first.")
        raise InputError(
            "Its coordinates are not longitude and latitude, and it does not say what they are. "
            "Add the .prj file to the zip, or give the coordinate system (--crs EPSG:25832)."
        )
    return [(shape, _texts(row)) for shape, row in zip(shapes, layer.attributes, strict=True)]


def _to_wgs84(crs: str) -> Transformer:
    """The transformation from this coordinate system to WGS 84.

    Only a code or a description in full is taken: PROJ's other spellings can name files.
    """
    refuse_outside_files(crs)
    code = re.fullmatch(r"(?:.*[:/])?(EPSG|ESRI|IGNF|OGC)[:/](?:[\d.]*[:/])?(\w+)", crs.strip(), re.IGNORECASE)
    try:
        source = CRS.from_authority(code[1].upper(), code[2]) if code else CRS.from_wkt(crs)
        return Transformer.from_crs(source, "EPSG:4326", always_xy=True)
    except (ProjError, ValueError) as error:
        raise InputError(f"Its coordinate system is not known: {crs[:60]}") from error


def _texts(row: dict[str, Any]) -> dict[str, str]:
    """The attributes that have a value, as they would be shown: 12.0 is 12."""
    texts = {}
    for column, value in row.items():
        if isinstance(value, float | np.floating):
            value = f"{value:.15g}" if np.isfinite(value) else ""
        if isinstance(value, str | int | np.integer) and (text := " ".join(str(value).split())):
            texts[column] = text
    return texts


def _filled_columns(features: list[Feature]) -> list[str]:
    return list(dict.fromkeys(column for _, row in features for column in row))


def _likeliest_name(features: list[Feature]) -> str | None:
    """A column that says the same of every field names none of them."""
    values: dict[str, set[str]] = {}
    for _, row in features:
        for column, text in row.items():
            values.setdefault(column, set()).add(text)
    telling = [column for column in values if len(values[column]) > 1 or len(features) == 1]
    return (
        _first_of(_NAME_COLUMNS, telling) or _first_of(_NUMBER_COLUMNS, telling) or _first_of(_NAME_COLUMNS, [*values])
    )


def _said(wanted: tuple[str, ...], row: dict[str, str]) -> str | None:
    return row.get(_first_of(wanted, list(row)) or "")


def _first_of(wanted: tuple[str, ...], columns: list[str]) -> str | None:
    by_key = {re.sub(r"[\W_]", "", column.casefold()): column for column in columns}
    return next((by_key[key] for key in wanted if key in by_key), None)
