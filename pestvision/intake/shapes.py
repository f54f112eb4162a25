"""One field's outline: checked, in WGS 84, and measured."""

from typing import TypeAlias

import numpy as np
import shapely
from pyproj import Geod

from pestvision.intake import limits
from pestvision.records import InputError

Shape: TypeAlias = shapely.Polygon | shapely.MultiPolygon

_EDGES_AT_ONCE = 20
_STEPS_DEGREES = 0.0003  # About 30 m.


def polygons_of(geometry: shapely.Geometry | None) -> Shape | None:
    """The flat areas of a geometry, without its points and lines."""
    parts = shapely.get_parts(shapely.get_parts(shapely.force_2d(geometry)))
    polygons = [part for part in parts if isinstance(part, shapely.Polygon) and not part.is_empty]
    if not polygons:
        return None
    return polygons[0] if len(polygons) == 1 else shapely.MultiPolygon(polygons)


def enclosed_by(geometry: shapely.Geometry | None) -> Shape | None:
    """The ground within paths, in degrees, that end a few steps from their start at most, as a walked outline does."""
    outlines = []
    for part in shapely.get_parts(shapely.get_parts(shapely.force_2d(geometry))):
        if isinstance(part, shapely.LineString) and len(part.coords) > 3:
            gap = shapely.distance(*shapely.get_point(part, [0, -1]))
            if (
                gap <= min(_STEPS_DEGREES, part.length / 10)
                and shapely.Polygon(part.coords).area > part.length**2 / 1000
            ):
                outlines.append(shapely.Polygon(part.coords))
    return polygons_of(shapely.MultiPolygon(outlines))


def checked(shape: Shape) -> Shape:
    """The shape with the small loops that a GPS or a mouse leaves in an outline undone."""
    corners = shapely.get_coordinates(shape)
    if len(corners) > limits.MAX_OUTLINE_VERTICES:
        raise InputError(f"The outline has {len(corners):,} vertices; the limit is {limits.MAX_OUTLINE_VERTICES:,}.")
    if not (np.abs(corners) <= (180, 90)).all():
        raise InputError("The outline is not on Earth: its coordinates do not fit its coordinate system.")
    if is_too_wide(shape):
        raise InputError(
            f"The outline is over {limits.MAX_OUTLINE_DEGREES}° across, which no field is. "
            "Check its coordinate system, or split it at longitude 180°."
        )
    if shape.is_valid:
        return shape
    if _is_tangled(shape):
        raise InputError(f"The outline crosses itself more than {limits.MAX_OUTLINE_CROSSINGS} times.")
    mended = polygons_of(shapely.make_valid(shape, method="structure"))
    if mended is None:
        raise InputError("The outline encloses no ground.")
    return mended


def is_too_wide(shape: Shape) -> bool:
    """Whether the shape spans more than a field can.

    Metres taken for degrees, or a stray corner at 0, 0, would claim every photo for this field.
    """
    bounds = shapely.bounds(shapely.get_parts(shape))
    return bool((bounds[:, 2:] - bounds[:, :2] > limits.MAX_OUTLINE_DEGREES).any())


def hectares(shape: Shape) -> float:
    area, _ = Geod(ellps="WGS84").geometry_area_perimeter(shapely.orient_polygons(shape))
    return float(area) / 10_000


def _is_tangled(shape: Shape) -> bool:
    """Whether an outline crosses itself too often to be mended.

    Mending costs more with each crossing, and a scribble has millions, so counting stops early.
    """
    corners, ring = shapely.get_coordinates(shapely.get_rings(shapely.get_parts(shape)), return_index=True)
    edges = shapely.linestrings(np.stack([corners[:-1], corners[1:]], axis=1)[ring[:-1] == ring[1:]])
    tree = shapely.STRtree(edges)
    crossings = 0
    for start in range(0, len(edges), _EDGES_AT_ONCE):
        crossings += tree.query(edges[start : start + _EDGES_AT_ONCE], "crosses").shape[1]
        if crossings > 2 * limits.MAX_OUTLINE_CROSSINGS:
            return True
    return False
