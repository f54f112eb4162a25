"""The counts that every chart, map, report and export reads: photos and tallies together, zeros included."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import date, timedelta

import pandas as pd
from sqlalchemy import Connection, Select, func, select

from pestvision import knowledge
from pestvision.scouting.cards import WEEK, counted_once, with_new_catch
from pestvision.scouting.pressure import SUMS
from pestvision.scouting.units import CATCHING
from pestvision.store.database import Store
from pestvision.store.queries.samples import Detail, Window, photo_effort, photo_finds, tally_sums, unit_of, within
from pestvision.store.schema.farm import tallies
from pestvision.store.schema.photos import analyses, findings, photos
from pestvision.store.schema.rows import frame

WATCHED = ["field_id", "unit", "taxon"]
Watch = Callable[[pd.DataFrame], pd.DataFrame]
"""Given the `field_id` and `unit` of what was photographed, gives the `WATCHED` columns of what else gets zeros."""

_TYPES = {
    "date": "datetime64[s]",
    "field_id": int,
    "station_id": int,
    "unit": str,
    "targeted": bool,
    "card_set_on": "datetime64[s]",
    "model": str,
    "taxon": str,
    "life_stage": str,
    "scout": str,
} | dict.fromkeys(SUMS, float)


def read_counts(store: Store, windows: Sequence[Window], detail: Detail, watch: Watch) -> pd.DataFrame:
    """A row for each day, place, unit, taxon, life stage, scout and `source`, with `pressure.SUMS` and the new catch.

    A tally speaks only of its own taxon. A photo is a zero for each taxon that its model could have seen; such rows
    are given for what was recorded on that kind of unit in that field, and for what `watch` adds.
    """
    with store.read() as connection:
        _hold_still(connection)
        read = [*windows, *_earlier_readings(connection, windows)]
        effort = _typed(connection, photo_effort(read, detail))
        finds = _typed(connection, photo_finds(read, detail))
        typed = _typed(connection, tally_sums(read, detail))
        watched = pd.concat([finds[WATCHED], typed[WATCHED], watch(effort[WATCHED[:2]].drop_duplicates())])
        photographed = _with_zeros(connection, effort, finds, watched.drop_duplicates())
    stages = {text: knowledge.find_life_stage(text) or text.lower() for text in typed["life_stage"].unique()}
    typed = typed.assign(source="tally", life_stage=typed["life_stage"].map(stages).astype(str))
    counts = pd.concat([photographed.assign(source="photo", life_stage="", scout=""), typed], ignore_index=True)
    counts = counts.reindex(columns=counts.columns.union(SUMS, sort=False)).fillna(dict.fromkeys(SUMS, 0))
    counts = with_new_catch(counted_once(counts))
    return counts[_inside(counts, windows)] if len(read) > len(windows) else counts


def _hold_still(connection: Connection) -> None:
    """Makes this connection's queries see one state of the record.

    The worker may commit between two of the queries, and the finds would then outrun their units.
    """
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("BEGIN")
    else:
        connection.execution_options(isolation_level="REPEATABLE READ")


def _typed(connection: Connection, query: Select) -> pd.DataFrame:
    rows = frame(connection, query)
    return rows.astype({column: kind for column, kind in _TYPES.items() if column in rows})


def _with_zeros(
    connection: Connection, effort: pd.DataFrame, finds: pd.DataFrame, watched: pd.DataFrame
) -> pd.DataFrame:
    keys = [column for column in finds if column not in SUMS]
    rows = effort.merge(watched, on=WATCHED[:2]).merge(finds, on=keys, how="left")
    empty = rows["infested"].isna()
    for model in rows["model"].unique():
        if model:
            by_model = empty & (rows["model"] == model)
            unseen = _cannot_see(connection, model, set(rows.loc[by_model, "taxon"].unique()))
            rows.loc[by_model & rows["taxon"].isin(unseen), "units"] = -1
    rows = rows[rows["units"] >= 0].drop(columns="model")
    counted = rows["units"] - rows["uncounted"].fillna(0)
    return rows.assign(
        counted=counted, samples=counted, infested_samples=rows["units"], infested_squares=rows["infested"]
    )


def _cannot_see(connection: Connection, model: str, taxa: set[str]) -> set[str]:
    """Those of the taxa that a model could not have found.

    A model scores every taxon that it recognises; its detector may name a few more.
    """
    answers = select(analyses.c.scores).where(analyses.c.model == model, analyses.c.not_assessed.is_(None))
    unscored = taxa - set(connection.scalar(answers.limit(1)) or ())
    by_model = select(analyses.c.model).where(analyses.c.photo_id == findings.c.photo_id).scalar_subquery() == model
    named = select(findings.c.photo_id).where(findings.c.score.is_not(None), by_model).limit(1)
    return {taxon for taxon in unscored if connection.scalar(named.where(findings.c.taxon == taxon)) is None}


def _earlier_readings(connection: Connection, windows: Sequence[Window]) -> list[Window]:
    """The windows that hold the cards' previous readings.

    New catch needs the reading before, which may lie outside the windows.
    """
    limited = [window for window in windows if window.first]
    if not limited:
        return []
    spans: dict[int, list[date]] = defaultdict(list)
    for table in (photos, tallies):
        query = select(table.c.field_id, func.min(table.c.card_set_on), func.min(table.c.day), func.max(table.c.day))
        query = query.where(within(table, limited), unit_of(table).in_(CATCHING), table.c.field_id.is_not(None))
        for field_id, set_on, first, last in connection.execute(query.group_by(table.c.field_id)):
            spans[field_id] += [set_on or first, first - timedelta(days=WEEK), last]
    # Whole weeks, so that hundreds of fields share a few windows.
    shared: dict[tuple[date, date], list[int]] = defaultdict(list)
    for field_id, days in spans.items():
        first, last = min(days), max(days)
        shared[first - timedelta(first.weekday()), last + timedelta(6 - last.weekday())].append(field_id)
    return [Window(first, last, tuple(ids), cards_only=True) for (first, last), ids in shared.items()]


def _inside(counts: pd.DataFrame, windows: Sequence[Window]) -> pd.Series:
    inside = pd.Series(False, counts.index)
    for window in windows:
        days = counts["date"].between(pd.Timestamp(window.first or date.min), pd.Timestamp(window.last or date.max))
        inside |= days if window.field_ids is None else days & counts["field_id"].isin(window.field_ids)
    return inside
