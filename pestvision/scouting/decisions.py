"""A call for each visit and pest, its trend, and the visit that decides."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
import pandas as pd

from pestvision import knowledge
from pestvision.records import SYMPTOM_ROLES, UNNAMED
from pestvision.scouting.amounts import effort
from pestvision.scouting.pressure import MEASURES, of_measure, with_estimate
from pestvision.scouting.subjects import HARMFUL
from pestvision.scouting.survey import SERIES, Survey, records
from pestvision.scouting.thresholds import Part, Parts, cited
from pestvision.scouting.units import CATCHING, plural
from pestvision.scouting.verdicts import (
    FEWEST_UNITS,
    LOOK_AGAIN,
    NEEDS_ATTENTION,
    RANK,
    STATUS_OF,
    Judge,
    Sample,
    Verdict,
)

CHANGE = 1.25
"""A mean this many times the earlier one is rising, and the other way round falling."""
DOUBLING_DAYS = 10
"""A pest that doubles within this time is rising fast, if it is up by half and enough were found to tell."""
FEWEST_FOUND = 10


def decide(found: Survey, stations: Mapping[int, str], measure: str | None = None) -> pd.DataFrame:
    """The survey's rows with their estimate, trend, threshold and call. `stations` names the traps.

    A row's measure is its threshold's where the samples give that, unless `measure` forces one.
    """
    verdicts = _verdicts(found, stations)
    thresholds = [verdict.threshold for verdict in verdicts]

    def column(values: Sequence[object], kind: type) -> pd.Series:
        return pd.Series(values, found.rows.index, kind)

    rows = found.rows.assign(
        call=column([verdict.call for verdict in verdicts], str),
        reason=column([verdict.reason.strip() for verdict in verdicts], str),
        compared=column([verdict.compared for verdict in verdicts], float),
        more_units=column([verdict.more_units for verdict in verdicts], float),
        threshold=column([one.value if one else np.nan for one in thresholds], float),
        threshold_measure=column([one.measure if one else "" for one in thresholds], str),
        threshold_source=column([cited(one) if one else "" for one in thresholds], str),
        threshold_note=column([one.note if one else "" for one in thresholds], str),
        direct=column(
            [one.parts == subject.parts for one, subject in zip(verdicts, found.subjects, strict=True)], bool
        ),
    )
    rows = _with_warnings(with_trend(with_estimate(rows.assign(measure=measure or _measures(rows)))))
    rows = rows.assign(direct=rows["direct"] & (rows["measure"] == rows["threshold_measure"]))
    return rows.assign(status=rows["call"].map(STATUS_OF).astype(str), reason=_with_left_out(rows))


def with_trend(rows: pd.DataFrame) -> pd.DataFrame:
    """Adds `previous_mean`, the `change` as a share of it, and the `trend` in words."""
    now, before = rows["mean"], pd.Series(of_measure(rows, "previous_"), rows.index)
    doublings = np.maximum((rows["date"] - rows["previous_date"]).dt.days / DOUBLING_DAYS, np.log2(1.5))
    enough = rows["total"].where(rows["measure"] == "count", rows["infested"]) >= FEWEST_FOUND
    enough &= _is_enough(rows, "previous_units")
    trend = np.where(enough & (now >= before * 2**doublings), "rising fast", trend_of(now, before))
    return rows.assign(previous_mean=before, change=now / before.where(before > 0) - 1, trend=trend)


def trend_of(now: pd.Series, before: pd.Series) -> np.ndarray:
    unknown = now.isna() | before.isna()
    return np.select([unknown, now > CHANGE * before, before > CHANGE * now], ["", "rising", "falling"], "steady")


def latest(rows: pd.DataFrame, within: Sequence[str] = ()) -> pd.DataFrame:
    """The visit that decides for each field, subject and unit: the latest one that could be judged.

    A later look at too few units does not call off an alarm.
    """
    series = [*SERIES, *within]
    rows = rows.sort_values("date", kind="stable")
    weak = rows["call"] == "resample"
    alarm = (rows["status"] == "above").where(~weak).groupby([rows[key] for key in series]).ffill().fillna(False)
    telling = ((rows["n"] > 0) | (rows["call"] == "act")) & ~(weak & alarm.astype(bool))
    return rows.loc[telling.sort_values(kind="stable").index].drop_duplicates(series, keep="last")


def superseded(rows: pd.DataFrame) -> pd.Series:
    """Whether a later visit counted the row's taxon whole, or its group. Monday's greenbugs are Saturday's aphids."""
    groups = {taxon: knowledge.lineage(taxon) for taxon in rows["taxon"].unique()}
    kinds = [taxon for taxon, lineage in groups.items() if len(lineage) > 1]
    parts = rows[(rows["life_stage"] != "") | rows["taxon"].isin(kinds)]
    whole = rows[rows["as_such"] & rows["field_id"].isin(parts["field_id"]) & ~rows["role"].isin(SYMPTOM_ROLES)]
    whole = whole[(whole["n"] > 0) & _is_enough(whole, "n") & (whole["call"] != "resample")].sort_values("date")
    keys = ["field_id", "unit", "taxon"]
    last = dict(zip(records(whole, *keys), whole["date"].to_numpy(int).tolist(), strict=True))
    later = [
        any(last.get((field_id, unit, group), day) > day for group in groups[taxon])
        for (field_id, unit, taxon), day in zip(
            records(parts, *keys), parts["date"].to_numpy(int).tolist(), strict=True
        )
    ]
    return pd.Series(later, parts.index, bool).reindex(rows.index, fill_value=False)


def needs_attention(rows: pd.DataFrame) -> pd.Series:
    """Which rows call for action or for a visit.

    Too few units on which nothing was found are no reason to drive out.
    """
    return rows["call"].isin(NEEDS_ATTENTION) & ((rows["call"] != "resample") | (rows["found"] > 0))


def by_urgency(rows: pd.DataFrame) -> pd.DataFrame:
    """By call, then by how far the figure is over its threshold, then by how much was found."""
    order = pd.DataFrame(
        {
            "call": rows["call"].map(RANK),
            "over": -rows["compared"] / rows["threshold"],
            "found": -(rows["total"] + rows["infested"]),
            "field": rows["field"],
        }
    )
    return rows.loc[order.sort_values(list(order), kind="stable").index].reset_index(drop=True)


def _is_enough(rows: pd.DataFrame, units: str) -> pd.Series:
    return (rows[units] >= FEWEST_UNITS) | rows["unit"].isin(CATCHING)


def _verdicts(found: Survey, stations: Mapping[int, str]) -> list[Verdict]:
    rows, judge = found.rows, Judge()
    samples = _samples(found, stations)

    def sample_of(number: int, parts: Parts) -> Sample:
        return Sample._make(samples[number, found.sets[parts]])

    return [
        judge.verdict(subject, unit, partial(sample_of, number))
        if subject.checks
        else Verdict("no_threshold", subject.why_none)
        for subject, number, unit in zip(found.subjects, rows["sample"].tolist(), rows["unit"].tolist(), strict=True)
    ]


def _samples(found: Survey, stations: Mapping[int, str]) -> dict[tuple[int, int], tuple]:
    """The values of a `Sample`, by sample and set, for the sets that a threshold is about."""
    checks = {id(check): check for subject in found.subjects for check in subject.checks}.values()
    used = {one for check in checks for one in (check.sure, check.possible) if one}
    used |= {frozenset([part]) for check in checks if check.threshold.together_with for part in check.sure}
    sums = found.sums[found.sums.index.get_level_values("set").isin([found.sets[one] for one in used])]
    rows = found.rows
    fell = rows.loc[
        (rows["previous_count"] > CHANGE * rows["count"]) & _is_enough(rows, "previous_units"), ["sample", "set"]
    ]
    vague = found.parts[found.parts["set"] == found.sets.get(frozenset([Part(UNNAMED)]), -1)].set_index("sample")
    vague = vague[["total", "uncounted", "infested"]].reindex(sums.index.get_level_values("sample")).fillna(0)
    # A count that was only typed is not doubted for what a photo of the same card shows.
    vague = vague.set_axis(sums.index).mul(sums["photographed"] > 0, axis=0)
    sums = sums.assign(
        count_mean=sums["count"],
        falling=sums.index.isin(list(zip(fell["sample"], fell["set"], strict=True))),
        top_station=[stations.get(key, "") for key in sums["top_station"].tolist()],
        unnamed_count=((vague["total"] + vague["uncounted"]) / sums["exposure"]).fillna(0),
        unnamed_share=(vague["infested"] / sums["units"]).fillna(0),
    )
    return dict(zip(sums.index.tolist(), records(sums, *Sample._fields), strict=True))


def _measures(rows: pd.DataFrame) -> np.ndarray:
    """The measure in which each row is shown.

    Without a threshold, a symptom and a colony too dense to count are a share.
    """
    has_count, has_share, has_severity = (rows[name].notna() for name in MEASURES)
    dense = (rows["uncounted"] > 0) & ~rows["unit"].isin(CATCHING)
    only_seen = rows["role"].isin(("disease", "damage")) | dense
    return np.select(
        [
            rows["threshold_measure"].isin(MEASURES),
            has_share & (only_seen | ~has_count),
            has_severity & ~has_count & ~has_share,
        ],
        [rows["threshold_measure"].to_numpy(object), "share", "severity"],
        "count",
    )


def _with_warnings(rows: pd.DataFrame) -> pd.DataFrame:
    """Adds the warnings that a pest is close to its threshold or rising.

    The mean has decided. The interval and the trend only say where to look again soon.
    """
    call, threshold, compared = rows["call"], rows["threshold"], rows["compared"]
    by_interval = rows["direct"] & rows["high"].notna() & ~rows["unit"].isin(CATCHING)
    reach = rows["high"].where(by_interval, compared * CHANGE)
    near = (call == "below") & (compared >= threshold / 2)
    fast = (rows["trend"] == "rising fast") & rows["role"].isin(HARMFUL)
    close = near & ((reach >= threshold) | fast)
    barely = (call == "above") & by_interval & (rows["low"] < threshold)
    reason = rows["reason"].mask(close, rows["reason"] + f" It is close. {LOOK_AGAIN}")
    return rows.assign(
        call=call.mask(close, "close").mask(fast & (call == "no_threshold"), "rising"),
        reason=reason.mask(barely, reason + " The interval reaches below it."),
    )


def _with_left_out(rows: pd.DataFrame) -> pd.Series:
    reasons = rows["reason"].copy()
    empty = (rows["n"] == 0) & ~rows["call"].isin(("act", "unsure"))
    cases = rows.loc[empty | (rows["fell"] > 0), ["unit", "targeted", "not_assessed", "fell"]]
    for key, case in cases.to_dict("index").items():
        if empty[key]:
            aimed = case["targeted"] and not case["not_assessed"]
            units = plural(case["unit"])
            reasons[key] = f"Only {units} aimed at a hotspot, which give no field mean." if aimed else "Not assessed."
        if case["fell"]:
            reasons[key] += (
                f" Left out: {effort(case['fell'], case['unit'])} whose total fell."
                " If it was changed, give the day on which the new one was put out."
            )
    return reasons
