"""What a map shows, whether folium draws it for a page or matplotlib for the report."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import shapely

Bounds = tuple[float, float, float, float]
"""West, south, east and north, in degrees."""


@dataclass(frozen=True)
class Shape:
    """One thing on a map. Its `tip` is shown on hover, the first line in bold; a click gives back its `key`."""

    geometry: shapely.Geometry
    style: dict[str, Any] = field(default_factory=dict)
    tip: Sequence[str] = ()
    label: str = ""
    key: str = ""
