"""A made-up farm with two seasons of visits. It is a record of its own, so it can never mix with the user's."""

import shutil
from collections.abc import Iterator
from datetime import date, timedelta
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from filelock import FileLock

from pestvision import knowledge, settings
from pestvision.example.cards import add_drawn_cards
from pestvision.example.fields import FIELDS, ExampleField
from pestvision.scouting.tally import Tally
from pestvision.scouting.visit import Treatment, Visit
from pestvision.store.database import Store
from pestvision.store.farm.places import Places
from pestvision.store.farm.preferences import set_preferences
from pestvision.store.farm.seasons import start_season
from pestvision.store.farm.visits import write_visits
from pestvision.store.fields import add_field

FIRST_DAY = date(2026, 6, 2)
_ORIGIN = (-93.905, 42.105)
_CLUMPING = 2.0
_CARD_WEEKS = 3


def load_example() -> Store:
    """The example farm, made if it is not there yet."""
    with _lock():
        if not _done().exists():
            _discard()
            _fill(_open(_folder()))
            add_drawn_cards(_open(_folder()))
            _done().touch()
        return _open(_folder())


def example_store() -> Store | None:
    return _open(_folder()) if _done().exists() else None


def remove_example() -> None:
    with _lock():
        _discard()


def _folder() -> Path:
    return settings.example_folder()


def _done() -> Path:
    """The file that marks the example as complete. Written last, so a half-made example is made again."""
    return _folder() / "complete"


def _lock() -> FileLock:
    (settings.home() / "run").mkdir(mode=0o700, parents=True, exist_ok=True)
    return FileLock(settings.home() / "run" / "example.lock")


_open = cache(Store.open)


def _discard() -> None:
    if _folder().exists():
        _done().unlink(missing_ok=True)
        _open(_folder()).close()
        shutil.rmtree(_folder())
    _open.cache_clear()


def _fill(store: Store) -> None:
    with store.as_one():
        set_preferences(store, adviser="Example adviser")
        for number, field in enumerate(FIELDS):
            _fill_field(store, field, np.random.default_rng(number))


def _fill_field(store: Store, field: ExampleField, random: np.random.Generator) -> None:
    shape = shapely.Polygon(np.array(field.corners) / 1000 + _ORIGIN) if field.corners else None
    field_id = add_field(store, field.name, None, shape, field.grower)
    start_season(store, field_id, field.crop, FIRST_DAY - timedelta(weeks=4))
    visits = _season(field, shape, field.means, FIRST_DAY, random)
    for week, kind, product, taxon, rate, target in field.treatments:
        day = visits[week].date + timedelta(days=1)
        visits[week].treatments = [Treatment(day, field.name, kind, product, taxon, rate, target=target)]
    if field.advice:
        visits[-1].advice, visits[-1].recheck_on = field.advice[0], visits[-1].date + timedelta(field.advice[1])
    visits[-1].note = field.note
    if field.last_year:
        (crop, means), first = field.last_year, FIRST_DAY - timedelta(weeks=52)
        start_season(store, field_id, crop, first - timedelta(weeks=4), first + timedelta(weeks=20))
        visits += _season(field, shape, means, first, random)
    with store.write() as connection:
        write_visits(Places(connection), visits)


def _season(
    field: ExampleField,
    shape: shapely.Polygon | None,
    means: dict[str, tuple[float, ...]],
    first: date,
    random: np.random.Generator,
) -> list[Visit]:
    days = [first + timedelta(weeks=week) for week in range(len(next(iter(means.values()))))]
    tallies = [
        tally
        for stop in range(field.stops)
        for counted, season in means.items()
        for tally in _at_stop(field, stop, shape, counted, dict(zip(days, season, strict=True)), random)
    ]
    stages = field.stages if first == FIRST_DAY or means.keys() <= field.means.keys() else {}
    return [
        Visit(
            day,
            field.name,
            field.grower,
            "Example scout",
            stage=stages.get(week),
            tallies=[one for one in tallies if one.date == day],
        )
        for week, day in enumerate(days)
    ]


def _at_stop(
    field: ExampleField,
    stop: int,
    shape: shapely.Polygon | None,
    counted: str,
    means: dict[date, float],
    random: np.random.Generator,
) -> Iterator[Tally]:
    """The tallies of one stop over the season. Pests come in from the western edge."""
    (down, across), (taxon, _, life_stage) = divmod(stop, 4), counted.partition("/")
    station, place = f"Bay {across + 1}, row {down + 1}", {}
    if shape:
        west, south, east, north = shape.bounds
        station = f"{'Trap' if field.unit == 'trap' else 'Stop'} {stop + 1}"
        place = {
            "latitude": south + (north - south) * (down + 1) / 4,
            "longitude": west + (east - west) * (across + 1) / 5,
        }
    on_card = 0
    for week, (day, mean) in enumerate(means.items()):
        found = random.negative_binomial(_CLUMPING, _CLUMPING / (_CLUMPING + mean * (1.45 - 0.3 * across)), field.units)
        count, infested = int(found.sum()), int((found > 0).sum())
        said: dict[str, Any] = {"count": count, "infested": infested, "life_stage": life_stage}
        if field.unit == "card":
            on_card = count + (on_card if week % _CARD_WEEKS else 0)
            said = {"count": on_card, "card_set_on": day - timedelta(weeks=week % _CARD_WEEKS + 1)}
        elif knowledge.taxon(taxon).is_symptom:
            said = {"count": None, "infested": infested, "severity": round(10 * infested / field.units, 1)}
        elif taxon == "aphid" and field.parasitism:
            said["parasitised"] = int(random.poisson(count * field.parasitism[week] / (1 - field.parasitism[week])))
        yield Tally(day, field.name, station, taxon, unit=field.unit, units=field.units, **said, **place)
