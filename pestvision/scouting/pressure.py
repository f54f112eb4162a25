"""Counts added up by visit, and the means and intervals that follow from the sums."""

import numpy as np
import pandas as pd

from pestvision.scouting import intervals
from pestvision.scouting.cards import WEEK

# What a row of counts holds, beside its date, place, unit and taxon. All of these add up.
SUMS = (
    "units",  # units that could be judged
    "not_assessed",  # units that could not
    "count",  # animals counted
    "counted",  # units on which they were counted
    "samples",  # tally rows and photographed units behind `count`
    "squares",  # sum of count² / units over those samples
    "uncounted",  # photographed units with the taxon present but no number
    "infested",  # units known to have the taxon
    "infested_samples",
    "infested_squares",
    "unsplit",  # units of tallies that do not say how many were infested
    "presence_only",  # units of tallies that give how many were infested but no count
    "presence_infested",  # those of them that were infested
    "rated",  # units with a severity
    "severities",  # sum of their severities, each from 0 to 1
    "parasitised",
    "hosts",  # those, and the healthy animals counted with them
    "confirmed",  # finds that a person made or checked
)
MEASURES = ("count", "share", "severity")

_SAME_UNITS = ["units", "exposure", "samples", "infested_samples", "not_assessed", "targeted", "fell", "photographed"]
_PER_UNIT = ["total", "uncounted", "presence_infested", "infested", "severities"]
_ROOTS = ["squares", "infested_squares"]
_FINDS = ["parasitised", "hosts", "found", "confirmed"]


def usable(counts: pd.DataFrame) -> pd.DataFrame:
    """What each row of counts adds to its visit. Targeted units and fallen card totals are only numbered."""
    used = (~counts["targeted"] & ~counts["fell"]).astype(float)
    weeks_out = (counts["days"] / WEEK).fillna(1)
    sums = counts[list(SUMS)].mul(used, axis=0).drop(columns="count")
    fell = counts["units"].where(counts["fell"] & ~counts["targeted"], 0)
    found = (counts["count"] + counts["infested"] + counts["severities"] > 0).astype(float)
    photographed = counts["source"] == "photo"
    return sums.assign(
        total=counts["new"] * used,
        exposure=(sums["counted"] + sums["uncounted"]) * weeks_out,
        squares=sums["squares"] * (counts["new"] / counts["count"]).fillna(0) ** 2 / weeks_out,
        targeted=(counts["units"] + counts["not_assessed"]).where(counts["targeted"], 0),
        fell=fell,
        not_assessed=sums["not_assessed"] + fell,
        # A hotspot gives no mean, but what was found there was found.
        found=found,
        confirmed=counts["confirmed"].where(photographed, found),
        photographed=sums["units"].where(photographed, 0),
    )


def with_presence(sums: pd.DataFrame, has_counts: pd.Series) -> pd.DataFrame:
    """Adds the units that were only marked as infested or clean to the counted ones.

    Beside counts, units only marked as infested are uncounted ones: scouts give up on the worst leaves.
    """
    units, infested = sums["presence_only"] * has_counts, sums["presence_infested"] * has_counts
    return sums.assign(
        counted=sums["counted"] + units - infested,
        samples=sums["samples"] + units - infested,
        uncounted=sums["uncounted"] + infested,
        exposure=sums["exposure"] + units,
        presence_only=sums["presence_only"] - units,
        presence_infested=sums["presence_infested"] - infested,
    )


def on_the_same_units(parts: pd.DataFrame, stop: list[str]) -> pd.DataFrame:
    """One row for each `stop`, from rows that are of different taxa or life stages there.

    Adults and nymphs on ten leaves are still ten leaves, so their means add. Nobody noted which leaves had both: the
    stages of one taxon are taken to share their leaves, and different taxa not to.
    """
    by_stop = parts.groupby(stop)
    scale = (by_stop["units"].transform("max") / parts["units"]).where(parts["units"] > 0, 0)
    parts = parts.assign(**{name: parts[name] * scale for name in (*_PER_UNIT, *_ROOTS, "exposure")})
    lesser = parts.sort_values("infested", ascending=False).duplicated([*stop, "taxon"])
    parts.loc[lesser.reindex(parts.index), ["infested", "infested_squares", "presence_infested"]] = 0
    # Clumps are taken to coincide, which can only widen the interval.
    parts[_ROOTS] = np.sqrt(parts[_ROOTS])
    parts["unrated"] = parts["units"] - parts["rated"]
    by_stop = parts.groupby(stop)
    sums = by_stop[_SAME_UNITS].max().join(by_stop[[*_PER_UNIT, *_ROOTS, *_FINDS, "unsplit", "unrated"]].sum())
    units, has_counts = sums["units"], sums["exposure"] > 0
    uncounted = np.minimum(sums["uncounted"] + sums["presence_infested"], units)
    return sums.assign(
        squares=sums["squares"] ** 2,
        infested=np.minimum(sums["infested"], units),
        infested_squares=np.minimum(sums["infested_squares"] ** 2, units),
        unsplit=units.where(sums["unsplit"] > 0, 0),
        rated=units.where(sums["unrated"] == 0, 0),
        counted=(units - uncounted) * has_counts,
        uncounted=uncounted * has_counts,
        presence_only=units.where(~has_counts & (sums["unsplit"] == 0), 0),
        presence_infested=uncounted * ~has_counts,
    ).drop(columns="unrated")


def with_means(sums: pd.DataFrame) -> pd.DataFrame:
    """Adds a mean for each of `MEASURES`, NaN where the samples do not give it, and `parasitism`."""
    units = sums["units"].where(sums["units"] > 0)
    return sums.assign(
        # A unit with too many to count has at least one, so that it never drops out and leaves only the clean ones.
        count=(sums["total"] + sums["uncounted"]) / sums["exposure"].where(sums["exposure"] > 0),
        # Without the tallies that do not say, only the clean ones would be left, so there is no share at all.
        share=sums["infested"] / units.where(sums["unsplit"] == 0),
        severity=sums["severities"] / units.where(sums["rated"] >= units),
        parasitism=sums["parasitised"] / sums["hosts"].where(sums["hosts"] > 0),
    )


def of_measure(rows: pd.DataFrame, prefix: str = "") -> np.ndarray:
    """Each row's mean in its `measure`."""
    measure = rows["measure"].to_numpy(object)
    return np.select([measure == name for name in MEASURES], [rows[prefix + name] for name in MEASURES], np.nan)


def with_estimate(rows: pd.DataFrame) -> pd.DataFrame:
    """Adds `n`, `mean`, `low` and `high` in each row's `measure`. One unit, or a severity, has no 95% interval."""
    mean = of_measure(rows)
    is_count, is_share = ((rows["measure"] == name).to_numpy() for name in ("count", "share"))
    n = np.where(np.isnan(mean), 0, np.where(is_count, rows["counted"] + rows["uncounted"], rows["units"])).round()
    low, high = np.full((2, len(rows)), np.nan)
    for which, limits in ((is_count & (n > 1), _count_limits), (is_share & (n > 1), _share_limits)):
        low[which], high[which] = limits({name: rows[name].to_numpy(float)[which] for name in _NEEDED})
    high[is_count & (rows["uncounted"] > 0).to_numpy()] = np.nan
    return rows.assign(n=n.astype(int), mean=mean, low=low, high=high)


_NEEDED = ("total", "counted", "uncounted", "exposure", "samples", "units", "infested", "infested_samples", *_ROOTS)


def _count_limits(sums: dict[str, intervals.Numbers]) -> tuple[intervals.Numbers, intervals.Numbers]:
    animals, n, samples, squares = (sums[key] + sums["uncounted"] for key in ("total", "counted", "samples", "squares"))
    low, high = intervals.count_interval(animals, n, intervals.clumping(animals, sums["exposure"], samples, squares))
    return low * n / sums["exposure"], high * n / sums["exposure"]


def _share_limits(sums: dict[str, intervals.Numbers]) -> tuple[intervals.Numbers, intervals.Numbers]:
    infested, units = sums["infested"], sums["units"]
    effect = intervals.design_effect(infested, units, sums["infested_samples"], sums["infested_squares"])
    return intervals.share_interval(infested / effect, units / effect)


def photo_share(cells: pd.DataFrame) -> pd.DataFrame:
    """Adds the share of `n` photos that `total` is, and its interval."""
    n, total = cells["n"].to_numpy(float), cells["total"].to_numpy(float)
    low, high = intervals.share_interval(total, n)
    return cells.assign(mean=cells["total"] / cells["n"].where(n > 0), low=low, high=high)
