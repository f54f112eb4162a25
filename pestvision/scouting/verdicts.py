"""One visit's mean against the thresholds that hold for it, as their sources use them."""

import math
from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple

from pestvision import knowledge
from pestvision.knowledge import Threshold
from pestvision.scouting.amounts import amount, effort, level_words
from pestvision.scouting.subjects import Subject
from pestvision.scouting.thresholds import Check, Parts
from pestvision.scouting.units import CATCHING, plural

STATUS_OF = {
    "act": "above",  # Any find is the threshold, and there was one.
    "above": "above",
    "unsure": "no_threshold",  # It is above if the pest or the crop's stage is what it might be.
    "resample": "resample",
    "rising": "no_threshold",
    "close": "below",
    "next_crop": "above",
    "no_threshold": "no_threshold",
    "not_assessed": "not_assessed",
    "not_sampled": "not_sampled",
    "below": "below",
    "nothing_found": "nothing_found",
}
"""Every call with its status, beginning with the one that most needs a person."""
RANK = {call: rank for rank, call in enumerate(STATUS_OF)}
NEEDS_ATTENTION = tuple(call for call in RANK if RANK[call] < RANK["no_threshold"])

FEWEST_UNITS = 5
"""One crowded leaf says little about a field. Traps and cards are few by design, and one is enough."""
FAR_ABOVE = 2
"""At this many times its threshold a pest is above it, although its numbers are falling."""
LOOK_AGAIN = "Look again in three days."


class Sample(NamedTuple):
    """What was found of some taxa at one visit. `unnamed` is the count and share of insects that photos leave open."""

    count_mean: float
    share: float
    severity: float
    units: float
    counted: float
    uncounted: float
    photographed: float
    found: float
    confirmed: float
    falling: bool
    top: float
    top_station: str
    unnamed_count: float
    unnamed_share: float

    def mean(self, measure: str) -> float:
        return self.count_mean if measure == "count" else getattr(self, measure)


class Verdict(NamedTuple):
    """The call on one subject at one visit.

    `compared` is the figure that was held against the threshold, and `parts` what it is the sum of.
    """

    call: str
    reason: str
    threshold: Threshold | None = None
    compared: float = math.nan
    parts: Parts = frozenset()
    more_units: float = math.nan


class Judge:
    def __init__(self) -> None:
        self._name: Callable[[str], str] = cache(lambda taxon: knowledge.taxon(taxon).name)
        self._has_all = cache(_has_every_pest)

    def verdict(self, subject: Subject, unit: str, samples: Callable[[Parts], Sample]) -> Verdict:
        """The most urgent of the subject's checks. It is `below` only if they leave none of its counts out."""
        found = [(check, self._check(check, unit, samples)) for check in self._binding(subject, samples)]
        judged = [(check, verdict) for check, verdict in found if verdict.threshold]
        if not judged:
            return found[0][1] if found else Verdict("no_threshold", subject.why_none)
        verdicts = [verdict for _, verdict in judged]
        if all(
            not check.sure and not check.stage_unknown and _reached(verdict) and verdict.call == "unsure"
            for check, verdict in judged
        ):
            check, highest = min(judged, key=lambda pair: _times_over(pair[1]))
            return highest._replace(call="above", reason=f"Above the threshold, whichever kind it is. {check.doubt}")
        best = min(
            verdicts, key=lambda one: (RANK[one.call], _reached(one) and one.parts != subject.parts, -_times_over(one))
        )
        if best.call == "below" and not subject.parts <= frozenset().union(*(check.possible for check, _ in judged)):
            return Verdict("no_threshold", subject.why_none or "The threshold is for only part of this count.")
        if best.parts != subject.parts and best.threshold and best.threshold.measure != "any":
            figure = level_words(best.compared, unit, best.threshold.measure)
            return best._replace(reason=f"{self._names(best.parts)}: {figure}. {best.reason}")
        return best

    def _binding(self, subject: Subject, samples: Callable[[Parts], Sample]) -> Iterable[Check]:
        """The subject's checks that hold at this visit.

        A threshold for several pests together holds only where each of them was found.
        """
        for check in subject.checks:
            if not check.threshold.together_with or self._has_all(
                check.threshold, frozenset(part for part in check.sure if samples(frozenset([part])).found)
            ):
                yield check

    def _check(self, check: Check, unit: str, samples: Callable[[Parts], Sample]) -> Verdict:
        verdict = (_any_find if check.threshold.measure == "any" else _level)(check, unit, samples)
        if verdict.call == "unsure" and not verdict.reason:
            vague = self._names(check.possible - check.sure)
            verdict = verdict._replace(reason=f"It depends on what these are: {vague}. Name the kind or life stage.")
        if not check.doubt or not verdict.threshold:
            return verdict
        if verdict.call in ("below", "close", "resample"):
            unsaid = "The threshold depends on the crop's stage. Note the growth stage on the visit."
            return Verdict("no_threshold", unsaid if check.stage_unknown else f"No threshold fits. {check.doubt}")
        if check.stage_unknown:
            return verdict._replace(call="unsure", reason=f"It may be above. {check.doubt}")
        return verdict._replace(reason=f"{verdict.reason} {check.doubt}")

    def _names(self, parts: Parts) -> str:
        names = [self._name(taxon) + f" ({stage})" * bool(stage) for taxon, stage in sorted(parts)]
        return " and ".join(names) + " together" * (len(names) > 1)


def _any_find(check: Check, unit: str, samples: Callable[[Parts], Sample]) -> Verdict:
    def said(call: str, reason: str, more_units: float = math.nan) -> Verdict:
        return Verdict(call, reason, check.threshold, math.nan, check.possible, more_units)

    possible, sure = samples(check.possible), samples(check.sure) if check.sure else None
    if sure and sure.confirmed:
        return said("act", "One find is the threshold.")
    if sure and sure.found:
        return said("unsure", "The model sees it in a photo, and one find is the threshold. Confirm it today.")
    if possible.found:
        return said("unsure", "")
    if (lacking := _fewest(check.threshold, unit) - (possible.units - possible.photographed)) > 0:
        return said("resample", f"None found. Look at {effort(lacking, unit)} more by hand to call it clean.", lacking)
    return said("below", f"None found on {effort(possible.units, unit)}.")


def _level(check: Check, unit: str, samples: Callable[[Parts], Sample]) -> Verdict:
    threshold, measure = check.threshold, check.threshold.measure
    is_sure = bool(check.sure) and _reaches(_figure(threshold, samples(check.sure)), threshold.value)
    parts = check.sure if is_sure else check.possible
    sample = samples(parts)
    figure = _figure(threshold, sample)

    def said(call: str, reason: str, more_units: float = math.nan) -> Verdict:
        return Verdict(call, reason, threshold, figure, parts, more_units)

    if not sample.units:
        return said("resample", "")
    if math.isnan(figure):
        return Verdict("no_threshold", _NEEDS[measure].format(units=plural(unit)))
    n = sample.counted + sample.uncounted if measure == "count" else sample.units
    if (lacking := math.ceil(_fewest(threshold, unit) - n)) > 0:
        return said("resample", f"Too few to tell. Sample at least {effort(lacking, unit)} more.", lacking)
    if is_sure:
        return said(*_over(threshold, unit, sample))
    if _reaches(figure, threshold.value):
        return said("unsure", "")
    if measure == "count" and sample.uncounted:
        uncounted = effort(sample.uncounted, unit)
        return said("resample", f"Present but not counted on {uncounted}, so the mean is a minimum. Count by hand.")
    unnamed = {"count": sample.unnamed_count, "share": sample.unnamed_share}.get(measure, 0)
    if unnamed and _reaches(sample.mean(measure) + unnamed, threshold.value):
        return said("unsure", "The photos show unnamed insects that might be this pest. Name them, or count by hand.")
    if unit in CATCHING and measure == "count" and _reaches(sample.top, threshold.value):
        return said("close", f"The mean is below the threshold. {_top_words(unit, sample)} {LOOK_AGAIN}")
    usual = threshold.least_units or 0
    return said("below", "Below the threshold." + f" Its source samples {effort(usual, unit)}." * (n < usual))


_NEEDS = {
    "count": "The threshold is a count. Record how many are on the {units}.",
    "share": "The threshold is a share. Record how many {units} are infested.",
    "severity": "The threshold is a severity. Record what per cent of the {units} is affected.",
}


def _over(threshold: Threshold, unit: str, sample: Sample) -> tuple[str, str]:
    """The call where the figure reaches the threshold. A condition that nobody recorded does not hold it back."""
    if threshold.next_crop:
        return "next_crop", "Above the threshold for next year's crop. It is no call to treat this one."
    share = threshold.least_share
    if share and sample.share < share - 1e-9:
        shares = f"{amount(share, 'share')} of {plural(unit)} infested, and {amount(sample.share, 'share')} are"
        return "close", f"The count is reached, but the source also asks for {shares}. {LOOK_AGAIN}"
    if threshold.rising and sample.falling and sample.mean(threshold.measure) < FAR_ABOVE * threshold.value:
        return "close", f"The count is reached, but the source acts on rising numbers, and these fell. {LOOK_AGAIN}"
    reason = "At or above the threshold."
    if unit in CATCHING and threshold.measure == "count" and sample.counted > 1:
        reason += f" {_top_words(unit, sample)}"
    if share and math.isnan(sample.share):
        reason += f" The source also asks for {amount(share, 'share')} of {plural(unit)} infested: check that."
    return "above", reason


def _top_words(unit: str, sample: Sample) -> str:
    if not sample.top_station:
        return f"The fullest {unit} caught at least {amount(sample.top)} a week."
    return f"The fullest {unit} is {sample.top_station}, with {amount(sample.top)} a week."


def _figure(threshold: Threshold, sample: Sample) -> float:
    mean = sample.mean(threshold.measure)
    return max(mean, sample.top) if threshold.each_trap and threshold.measure == "count" else mean


def _fewest(threshold: Threshold, unit: str) -> int:
    return 1 if unit in CATCHING else min(FEWEST_UNITS, threshold.least_units or FEWEST_UNITS)


def _reaches(figure: float, threshold: float) -> bool:
    """Whether a figure is at or over a threshold. Fifteen on fifty leaves is 0.3, whatever the rounding."""
    return figure >= threshold * (1 - 1e-9)


def _reached(verdict: Verdict) -> bool:
    return verdict.threshold is not None and _reaches(verdict.compared, verdict.threshold.value)


def _times_over(verdict: Verdict) -> float:
    return verdict.compared / verdict.threshold.value if verdict.threshold and verdict.compared > 0 else 0


def _has_every_pest(threshold: Threshold, found: Parts) -> bool:
    groups = {group for part in found for group in knowledge.lineage(*part)}
    return groups >= {threshold.pest, *threshold.together_with}
