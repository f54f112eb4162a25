"""Storing a boundary file: its outlines as fields, and its pins as stations."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePath

import shapely
from sqlalchemy import Row, select

from pestvision.intake.boundaries import Boundaries, Boundary, Pin
from pestvision.intake.names import clean_name, name_key, optional_name
from pestvision.intake.shapes import Shape
from pestvision.store.database import Store
from pestvision.store.farm.places import Places, free_name, numbered, on_plan, outline_columns
from pestvision.store.farm.seasons import change_crop, read_seasons
from pestvision.store.imports.changes import Values, count_changes, noting_changes
from pestvision.store.imports.crops import note_crops
from pestvision.store.imports.history import Imported, forget_import, open_import
from pestvision.store.placing import settle_fields, settle_station
from pestvision.store.schema.farm import fields, stations
from pestvision.store.schema.imports import imports
from pestvision.store.schema.rows import live

_HEDGE_DEGREES = 0.0005
"""About 50 m: traps hang at a field's edge, and often just outside its line."""


def save_boundaries(store: Store, found: Sequence[Boundary], grower: str | None, field: str | None) -> Imported:
    found = found if isinstance(found, Boundaries) else Boundaries(found)
    grower, field = optional_name(grower, "grower"), optional_name(field, "field")
    with store.write() as connection:
        import_id = open_import(connection, "fields", found.file, added=0, removed=0)
        places, notes = Places(connection, import_id), list(found.notes)
        with noting_changes(connection, import_id) as said:
            added, updated = _save_fields(places, import_id, found, grower, said, notes)
            pinned = _save_pins(places, found, grower, field, said, notes) if found.pins else 0
        settle_fields(connection, added + updated)
        changed = len(added) + len(updated) + pinned or count_changes(connection, import_id)
        if changed:
            connection.execute(imports.update().where(imports.c.id == import_id).values(added=changed))
        else:
            forget_import(connection, import_id)
    same = len(found) - len(added) - len(updated)
    return Imported(len(added), len(updated), same, tuple(notes), import_id=import_id if changed else None)


def _save_fields(
    places: Places, import_id: int, boundaries: Sequence[Boundary], grower: str | None, said: Values, notes: list[str]
) -> tuple[list[int], list[int]]:
    """A boundary goes to the field of its name, unless that one lies elsewhere: every farm has a "North"."""
    connection, outlines = places.connection, [outline_columns(boundary.shape) for boundary in boundaries]
    known = {field.id: field for field in connection.execute(select(fields).where(live(fields)))}
    same = {field.boundary: field.id for field in known.values()}
    stored = [known.get(same.get(outline["boundary"], 0)) for outline in outlines]
    notes += _other_names(boundaries, [field.name if field else None for field in stored])
    free = {key: known[key] for key in known.keys() - {field.id for field in stored if field}}
    cropped = read_seasons(connection)
    spellings: dict[tuple, Iterator[str]] = {}
    added, updated, owned, renamed, twins, crops = [], [], [], [], [], []
    for boundary, outline, field in zip(boundaries, outlines, stored, strict=True):
        owner = places.grower(optional_name(boundary.grower, "grower") or grower)
        wanted, crop = clean_name(boundary.name, "field's name"), optional_name(boundary.crop, "crop")
        if field is None and outline["boundary"] in same:
            twins.append(f"'{boundary.name}'")
            continue
        if is_redrawn := field is None:
            names = spellings.setdefault((owner, name_key(wanted)), numbered(wanted))
            name, field = _field_or_free_name(places, names, owner, boundary.shape, free)
        if field is None:
            added.append(field_id := places.add_field(name, owner, **outline))
            renamed += [name] if name != wanted else []
        else:
            field_id, owners = field.id, places.namesakes(field.name)
            if owner and owners.get(None) == field_id and owner not in owners:
                owned.append(places.give(field.name, owner))
            if is_redrawn:
                connection.execute(fields.update().where(fields.c.id == field_id).values(outline))
                updated.append(field_id)
        if crop and is_redrawn and not cropped[field_id]:
            change_crop(connection, field_id, crop, import_id)
        crops += [(field_id, None, crop)] if crop else []
        said["outline", field_id], said["grower", field_id] = outline["boundary"].hex(), owner
        free.pop(field_id, None)
        same[outline["boundary"]] = field_id
    note_crops(connection, import_id, crops)
    if renamed:
        notes.append(f"Fields that share a name were numbered, as in '{renamed[0]}': {len(renamed)}.")
    if owned:
        notes.append(f"Fields that had no grower, and now have the file's: {len(owned)}.")
    if twins:
        notes.append(f"Left out, since the file has the same outline twice: {', '.join(twins)}.")
    return added, list(dict.fromkeys(updated + owned))


def _field_or_free_name(
    places: Places, names: Iterator[str], owner: str | None, shape: Shape, free: Mapping[int, Row]
) -> tuple[str, Row | None]:
    """The first of the names that belongs to a `free` field on this ground, or that the grower does not use yet."""
    while True:
        namesakes = places.namesakes(name := next(names))
        for of, key in sorted(namesakes.items(), key=lambda item: item[0] != owner):
            if key in free and _is_same_field(free[key].boundary, shape, of, owner, len(namesakes)):
                return name, free[key]
        if owner not in namesakes:
            return name, None


def _is_same_field(stored: bytes | None, shape: Shape, of: str | None, owner: str | None, namesakes: int) -> bool:
    if of and owner and of != owner:
        return False
    if stored is None:
        return of == owner or namesakes == 1
    old = shapely.from_wkb(stored)
    return bool(old.intersection(shape).area > min(old.area, shape.area) / 2)


def _other_names(boundaries: Sequence[Boundary], stored: Sequence[str | None]) -> list[str]:
    """A field keeps its name, which someone may have corrected by hand, so a file that differs is pointed out."""
    differing = [
        f"'{name}' is '{boundary.name}' in the file"
        for boundary, name in zip(boundaries, stored, strict=True)
        if name and name_key(boundary.name) not in (name_key(name), name_key(re.sub(r" \(\d+\)$", "", name)))
    ]
    advice = "To take the file's names, rename those fields, or delete them and import again."
    return [f"Fields that keep another name: {len(differing)}; {differing[0]}. {advice}"] if differing else []


def _save_pins(
    places: Places, found: Boundaries, grower: str | None, field: str | None, said: Values, notes: list[str]
) -> int:
    """How many stations were made or moved."""
    connection, homes = places.connection, _homes(places, found.pins)
    if not field and not found and not any(homes) and not any(pin.field for pin in found.pins):
        field = clean_name(PurePath(found.file).stem[:100], "field's name")
        notes.append(f"The pins lie in no field, so they are stations of a field called '{field}'. Rename it at will.")
    done: Counter[str] = Counter()
    names: dict[int, set[str]] = {}
    astray = []
    for pin, home in zip(found.pins, homes, strict=True):
        named, owner = optional_name(pin.field, "field") or field, optional_name(pin.grower, "grower") or grower
        if not (field_id := home or (named and places.field(named, owner))):
            astray.append(f"'{pin.name}'")
            continue
        name = free_name(clean_name(pin.name, "station's name"), names.setdefault(field_id, set()))
        names[field_id].add(name_key(name))
        is_new = name_key(name) not in places.stations_of(field_id)
        station = stations.c.id == (station_id := places.station(field_id, name, pin.point.y, pin.point.x))
        east, north = connection.execute(select(*stations.c["longitude", "latitude"]).where(station)).one()
        if is_moved := (east, north) != (pin.point.x, pin.point.y):
            connection.execute(stations.update().where(station).values(longitude=pin.point.x, latitude=pin.point.y))
            settle_station(connection, station_id)
        said["position", station_id] = [pin.point.y, pin.point.x]
        if on_plan(name):
            said["under_glass", field_id] = True
        done["added" if is_new else "moved" if is_moved else "same"] += 1
    notes.append(f"Stations: {done['added']} added, {done['moved']} moved, {done['same']} already there.")
    if astray:
        notes.append(f"Pins that lie in no field were left out (--field gives them one): {', '.join(astray)}.")
    return done["added"] + done["moved"]


def _homes(places: Places, pins: Sequence[Pin]) -> list[int | None]:
    """The field that each pin lies in or beside."""
    outlined = select(*fields.c["id", "boundary"]).where(live(fields), fields.c.boundary.is_not(None))
    known = places.connection.execute(outlined.order_by(fields.c.hectares.desc())).all()
    tree = shapely.STRtree([shapely.from_wkb(field.boundary) for field in known])
    # Of fields that lie within each other, the smallest comes last, and wins.
    nearest = sorted(zip(*tree.query_nearest([pin.point for pin in pins], _HEDGE_DEGREES), strict=True))
    homes = {at: known[field].id for at, field in nearest}
    return [homes.get(at) for at in range(len(pins))]
