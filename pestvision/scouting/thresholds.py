"""Which thresholds hold for a visit's counts, and why none does."""

import calendar
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

from pestvision import knowledge
from pestvision.knowledge import Fit, Threshold
from pestvision.scouting.amounts import threshold_words
from pestvision.scouting.units import PHOTO, plural


@dataclass(frozen=True)
class OwnThreshold(Threshold):
    """One that the user typed."""

    id: int = 0


class Part(NamedTuple):
    """What one count is of. An empty `life_stage` was not stated."""

    taxon: str
    life_stage: str = ""


Parts = frozenset[Part]


class Setting(NamedTuple):
    """What a threshold's conditions ask about a visit. `month` is that of the same season north of the equator."""

    crop: str
    stage: str
    under_glass: bool
    month: int
    unit: str


@dataclass(frozen=True)
class Check:
    """A threshold, the counts that are `sure` to be of its pest, and `possible` ones, which include those.

    `doubt` says why it cannot vouch for this field. Such a threshold can raise an alarm, and never gives a green.
    With `stage_unknown` it is for some growth stages, and nobody has noted the crop's.
    """

    threshold: Threshold
    sure: Parts
    possible: Parts
    doubt: str
    stage_unknown: bool


def cited(advice: Any) -> str:
    """The source of a threshold or rule, marked if nobody has read it there."""
    return advice.source if advice.checked else f"{advice.source} (not checked)"


def month_words(months: Iterable[int]) -> str:
    return ", ".join(calendar.month_name[month] for month in sorted(set(months)))


class Rules:
    """The thresholds in use. It remembers its answers, since hundreds of fields ask the same few questions."""

    def __init__(self, thresholds: Sequence[Threshold]) -> None:
        self.thresholds = thresholds
        self.for_crop: Callable[[str], list[Threshold]] = cache(self._for_crop)
        self._holding = cache(self._all_holding)
        self._fits: dict[tuple[int, Part], Fit] = {}

    def checks(self, setting: Setting, parts: Parts) -> list[Check]:
        """The thresholds that hold for these counts.

        The user's own come before the published ones, and those before any that is unchecked or out of place.
        """
        found = []
        for threshold in self._holding(setting):
            if possible := frozenset(part for part in parts if self._fit(threshold, part) != "no"):
                sure = frozenset(part for part in possible if self._fit(threshold, part) == "yes")
                stage_unknown = bool(threshold.stages) and not setting.stage
                found.append(Check(threshold, sure, possible, _doubt(threshold, setting), stage_unknown))
        return [check for check in found if not any(_overrules(other, check) for other in found)]

    def in_order(self, crop: str, under_glass: bool) -> list[Threshold]:
        """The crop's thresholds, each before those that it would overrule."""

        def precedence(one: Threshold) -> tuple:
            doubt = _doubt(one, Setting(crop, "noted", under_glass, 0, one.unit))
            return (
                _standing(Check(one, frozenset(), frozenset(), doubt, False)),
                not one.together_with,
                _narrowness(one),
            )

        return sorted(self.for_crop(crop), key=precedence, reverse=True)

    def why_none(self, setting: Setting, parts: Parts) -> str:
        """The first condition that rules out every threshold for these counts."""
        crop, stage, _, month, unit = setting
        fitting = [one for one in self.for_crop(crop) if any(self._fit(one, part) != "no" for part in parts)]
        on_unit = [one for one in fitting if one.holds_for_unit(unit)]
        at_stage = [one for one in on_unit if not stage or one.holds_at_stage(crop, stage)]
        if out_of_season := [one for one in at_stage if one.months and month not in one.months]:
            months = month_words(month for one in out_of_season for month in one.months)
            later = ", and tells about next year's crop" * all(one.next_crop for one in out_of_season)
            return f"No call: the threshold is for {months} in the northern hemisphere{later}."
        if on_unit and not at_stage:
            stages = ", ".join(dict.fromkeys(stage for one in on_unit for stage in one.stages))
            return f"The threshold holds at: {stages}. The crop is at {stage}."
        if fitting and not on_unit:
            if unit == PHOTO:
                return f"The threshold is per {fitting[0].unit}. If each photo shows one, set that as the photos' unit."
            return f"The threshold is per {fitting[0].unit}, and {plural(unit)} were sampled."
        return f"No threshold is known for it on {crop}." if crop else "Set the field's crop to get a threshold."

    def _for_crop(self, crop: str) -> list[Threshold]:
        named = {one.crop: one for one in self.thresholds}
        holding = {name for name, one in named.items() if one.holds_for_crop(crop)}
        return [one for one in self.thresholds if one.crop in holding]

    def _all_holding(self, setting: Setting) -> list[Threshold]:
        return [
            one
            for one in self.for_crop(setting.crop)
            if one.holds_for_unit(setting.unit)
            and (not setting.stage or one.holds_at_stage(setting.crop, setting.stage))
            and (not one.months or setting.month in one.months)
        ]

    def _fit(self, threshold: Threshold, part: Part) -> Fit:
        if (key := (id(threshold), part)) not in self._fits:
            self._fits[key] = threshold.fit(*part)
        return self._fits[key]


def _doubt(threshold: Threshold, setting: Setting) -> str:
    figure = f"The published figure, {threshold_words(threshold.value, setting.unit, threshold.measure)},"
    if threshold.stages and not setting.stage:
        return f"The threshold holds at: {', '.join(threshold.stages)}. Note the growth stage on the visit."
    if threshold.place == "outdoors" and setting.under_glass:
        return f"{figure} is for outdoor crops."
    if threshold.place == "under_glass" and not setting.under_glass:
        return f"{figure} is for crops under glass, and this field is not marked as one."
    return "" if threshold.checked else f"{figure} could not be checked in its source."


def _overrules(one: Check, other: Check) -> bool:
    """Whether one check replaces the other.

    Of the user's thresholds for one pest, the one for the narrower kind, stage or crop holds.
    """
    if _standing(one) != _standing(other):
        overlap = one.possible if other.doubt else one.sure
        return _standing(one) > _standing(other) and bool(overlap & other.possible)
    if not isinstance(one.threshold, OwnThreshold) or one.threshold.measure != other.threshold.measure:
        return False
    return one.sure == other.possible and _narrowness(one.threshold) > _narrowness(other.threshold)


def _standing(check: Check) -> int:
    return 0 if check.doubt else 2 if isinstance(check.threshold, OwnThreshold) else 1


def _narrowness(threshold: Threshold) -> tuple[int, ...]:
    kind = len(knowledge.lineage(threshold.pest))
    return kind, bool(threshold.life_stages), bool(threshold.stages), bool(threshold.crop)
