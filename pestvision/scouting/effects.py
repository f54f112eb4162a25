"""What a treatment's target and its enemies did between the visits on each side of it.

This is an observation: no untreated plot says what they would have done anyway.
"""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from pestvision import knowledge
from pestvision.intake.names import name_key
from pestvision.scouting import intervals
from pestvision.scouting.evidence import Enemies
from pestvision.scouting.survey import RECENT, SERIES
from pestvision.scouting.units import PHOTO

CAVEAT = (
    "These are observations, with no untreated control: weather, enemies and the crop's age change a pest's numbers "
    "too. They forecast nothing."
)
_NAMES = ["pest", "life_stage", "unit", "measure"]
_FIGURES = [name.format(side) for side in ("before", "after") for name in ("{}", "{}_low", "{}_high", "enemies_{}")]
_UNKNOWN = dict.fromkeys([*_FIGURES, "before_on", "after_on"]) | dict.fromkeys(_NAMES, "") | {"with_others": False}
_MEAN = {"count": "per_unit", "share": "share", "severity": "severity"}


def with_effects(treatments: pd.DataFrame, visits: pd.DataFrame, enemies: Enemies) -> pd.DataFrame:
    """Adds the target (`pest`), its mean `before` and `after`, the `change` with its interval, and its enemies'.

    A count on the day of the treatment is before it. `with_others` marks another treatment between the two visits.
    """
    series: dict[int, dict[tuple, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for visit in visits[visits["n"] > 0].sort_values("date").itertuples():
        series[visit.field_id][tuple(getattr(visit, key) for key in SERIES[1:])].append(visit)
    done = treatments.assign(date=pd.to_datetime(treatments["date"])).fillna({"taxon": "", "target": ""})
    days = {field_id: list(dates) for field_id, dates in done.groupby("field_id")["date"]}
    found = [_effect(one, series[one.field_id], days[one.field_id], enemies) for one in done.itertuples()]
    rows = pd.DataFrame([_UNKNOWN | one for one in found], treatments.index, list(_UNKNOWN))
    rows = rows.astype(dict.fromkeys(_FIGURES, float) | dict.fromkeys(_NAMES, str) | {"with_others": bool})
    limits = (rows[[side, f"{side}_low", f"{side}_high"]].to_numpy().T for side in ("after", "before"))
    low, high = intervals.ratio_interval(*limits)
    known = rows["before"] > 0
    return treatments.join(rows).assign(
        change=(rows["after"] / rows["before"] - 1).where(known),
        change_low=pd.Series(low - 1, rows.index).where(known),
        change_high=pd.Series(high - 1, rows.index).where(known),
        enemy_change=rows["enemies_after"] / rows["enemies_before"].where(rows["enemies_before"] > 0) - 1,
    )


def by_product(effects: pd.DataFrame) -> pd.DataFrame:
    """For each product or species released, and each target: how often, and the middle and the ends of its changes."""
    released = effects["taxon"].map(lambda taxon: knowledge.taxon(taxon).name, na_action="ignore")
    product = effects["product"].mask((effects["kind"] == "release") & effects["taxon"].notna(), released)
    rows = effects.assign(product=product, key=product.map(name_key), fell=effects["change"] < 0)
    table = rows.groupby(["kind", "key", "pest"], as_index=False).agg(
        product=("product", "first"),
        times=("kind", "size"),
        measured=("change", "count"),
        fell=("fell", "sum"),
        with_others=("with_others", "sum"),
        change=("change", "median"),
        best=("change", "min"),
        worst=("change", "max"),
        enemy_change=("enemy_change", "median"),
    )
    return table.drop(columns="key")


def _effect(treatment: Any, series: dict[tuple, list[Any]], days: list[Any], enemies: Enemies) -> dict[str, Any]:
    """One treatment's target, before and after.

    Of the target's series, one that has both visits, and then one with a threshold, is the one that tells.
    """
    named = treatment.taxon if treatment.kind == "spray" else treatment.target
    sides = [
        _sides(visits, treatment.date)
        for (taxon, _, _), visits in series.items()
        if (named in knowledge.lineage(taxon) if named else _is_prey(taxon, treatment))
    ]
    sides = [(before, after) for before, after in sides if before or after]
    if not sides:
        return {"pest": named}

    def worth(side: tuple[Any, Any]) -> tuple:
        one = side[0] or side[1]
        has_threshold, is_total = not np.isnan(one.threshold), not one.life_stage
        return all(side), one.taxon == named, is_total, one.unit != PHOTO, has_threshold, not one.repeats, one.total

    before, after = max(sides, key=worth)
    one = before or after
    found = {"pest": one.taxon, "life_stage": one.life_stage, "unit": one.unit, "measure": one.measure}
    for side, visit in (("before", before), ("after", after)):
        if visit:
            same = visit.measure == one.measure
            found |= {f"{side}_on": visit.date.date(), side: getattr(visit, _MEAN[one.measure])}
            found |= {f"{side}_low": visit.low, f"{side}_high": visit.high} if same else {}
    if before and after:
        hunters = enemies.on_both(one.field_id, before.date.date(), after.date.date(), one.taxon, one.unit)
        found |= dict(zip(("enemies_before", "enemies_after"), hunters, strict=True))
        found["with_others"] = sum(before.date <= day < after.date for day in days) > 1
    return found


def _is_prey(taxon: str, treatment: Any) -> bool:
    return treatment.kind == "release" and any(link.enemy == treatment.taxon for link in knowledge.enemies_of(taxon))


def _sides(visits: list[Any], day: pd.Timestamp) -> tuple[Any, Any]:
    before = next((visit for visit in reversed(visits) if day - RECENT <= visit.date <= day), None)
    after = next((visit for visit in visits if day < visit.date <= day + RECENT), None)
    return before, None if before and after and before.season_id != after.season_id else after
