"""What a visit's counts add up to: each life stage, each taxon, and each taxon's group."""

from collections.abc import Callable, Collection
from functools import cache
from typing import NamedTuple

from pestvision import knowledge
from pestvision.knowledge.life_stages import RESTING
from pestvision.records import Taxon
from pestvision.scouting.thresholds import Check, Part, Parts, Rules, Setting
from pestvision.scouting.units import CATCHING

HARMFUL = ("pest", "disease", "damage", "weed")


class Subject(NamedTuple):
    """One row of results: the sum of `parts`, and the checks that any of them takes part in.

    `kinds` names the narrower taxa that were added in. A row that `repeats` only says again what others say.
    With `as_such` it was counted under this very name, with no life stage.
    """

    taxon: str
    life_stage: str
    role: str
    kinds: str
    repeats: bool
    as_such: bool
    why_none: str
    parts: Parts
    checks: tuple[Check, ...]


class Planner:
    """Plans what to add up.

    Gives the subjects for each setting and set of counts. `asked` groups get a row wherever a kind was counted.
    """

    def __init__(self, rules: Rules, asked: Collection[str] = ()) -> None:
        self._rules, self._asked = rules, asked
        self._lineage: Callable[[str, str], tuple[str, ...]] = cache(knowledge.lineage)
        self._taxon: Callable[[str], Taxon] = cache(knowledge.taxon)
        self._why_none = cache(rules.why_none)

    def subjects(self, setting: Setting, parts: Parts) -> list[Subject]:
        checks = self._rules.checks(setting, parts)
        rows = {part: frozenset([part]) for part in parts if part.life_stage} | self._totals(setting, parts, checks)
        shown = _shown(rows, parts, checks)
        found = []
        for row, members in sorted(rows.items()):
            role = self._taxon(row.taxon).role
            kinds = ";".join(sorted({part.taxon for part in members} - {row.taxon}))
            own = tuple(check for check in checks if check.possible & members)
            unchecked = members.difference(*(check.possible for check in own))
            why_none = self._why_none(setting, unchecked) if unchecked and role in HARMFUL else ""
            found.append(
                Subject(*row, role, kinds, row not in shown, Part(row.taxon) in members, why_none, members, own)
            )
        return found

    def _totals(self, setting: Setting, parts: Parts, checks: list[Check]) -> dict[Part, Parts]:
        """The counts that make up each taxon's and group's total.

        Eggs and pupae stay out of a total. What flew into a trap is an adult.
        """
        presumed = "adult" if setting.unit in CATCHING else ""
        groups = {
            part: self._lineage(part.taxon, part.life_stage or presumed)
            for part in parts
            if part.life_stage not in RESTING
        }
        wanted = {*self._asked, *(check.threshold.pest for check in checks)}
        for taxon, *broader in groups.values():
            one = self._taxon(taxon)
            wanted |= {taxon, *(key for key in broader[:1] if self._taxon(key).role == one.role and not one.is_symptom)}
        totals = {Part(taxon): frozenset(part for part in groups if taxon in groups[part]) for taxon in wanted}
        return {row: members for row, members in totals.items() if members}


def _shown(rows: dict[Part, Parts], parts: Parts, checks: list[Check]) -> set[Part]:
    """The narrowest row that holds each check's counts, and then the taxa that those leave out."""
    shown = set()
    for check in checks:
        counts = check.sure or check.possible
        holding = [row for row, members in rows.items() if counts <= members]
        if holding and not check.threshold.together_with:
            by_stage, named = bool(check.threshold.life_stages), {part.taxon for part in counts}
            shown.add(
                min(holding, key=lambda row: (len(rows[row]), row.taxon not in named, bool(row.life_stage) != by_stage))
            )
    staged = {row.taxon for row in shown if row.life_stage}
    for part in parts.difference(*(rows[row] for row in shown)):
        shown.add(part if part.taxon in staged or part.life_stage in RESTING else Part(part.taxon))
    return shown
