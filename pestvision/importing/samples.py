"""From a sheet's entries to its tallies: rows of one sample are added, unlisted zeros and days out are written in."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from copy import copy
from dataclasses import replace
from datetime import date, timedelta
from functools import cache
from itertools import islice, pairwise
from statistics import median_low

from pestvision import knowledge
from pestvision.importing.account import Account, BadRow
from pestvision.importing.answers import SINCE_LAST, Answers, listed
from pestvision.importing.counts import BLANKS_OPTION, NOTHING, Entry
from pestvision.importing.headings import IGNORE, label_of
from pestvision.importing.tables import Column
from pestvision.intake import limits
from pestvision.intake.names import name_key
from pestvision.records import InputError
from pestvision.scouting.amounts import counted
from pestvision.scouting.tally import LONGEST_CARD_DAYS, Tally
from pestvision.scouting.units import CATCHING

_PAIRS_COMPARED = 300
_SEXES = re.compile(r"[mfu♂♀?]?|males?|females?|unknown|unsexed|na", re.IGNORECASE)
_WEEKLY = range(6, 10)
_WINTER_DAYS = 90


class Samples:
    def __init__(self, entries: list[Entry], answers: Answers, account: Account) -> None:
        self.answers, self.account = answers, account
        key = cache(lambda name: name_key(name or ""))
        # A visit is a field on a day, looked at by one kind of unit. A sample is one place in it.
        self.visits: dict[tuple, dict[tuple, dict[tuple, list[Entry]]]] = defaultdict(lambda: defaultdict(dict))
        for entry in entries:
            tally = entry.tally
            visit = self.visits[tally.date, key(tally.grower), key(tally.field), tally.unit]
            sample = visit[key(tally.station), entry.which, key(tally.scout), tally.targeted, tally.card_set_on]
            sample.setdefault((tally.taxon, tally.life_stage), []).append(entry)
        self.entries = entries

    def tallies(self) -> list[Tally]:
        """In the sheet's order, with the unlisted zeros last."""
        groups = [
            group
            for visit in self.visits.values()
            for sample in visit.values()
            for (taxon, _), group in sample.items()
            if len(group) > 1 and taxon != NOTHING
        ]
        add_all = self._repeats_are_parts(groups)
        merged: dict[Entry, Tally | None] = {}
        for parts in (parts for group in groups for parts in ([group] if add_all else _by_turn(group))):
            merged |= dict.fromkeys(parts) | {parts[0]: self._added(parts)}
        for entry in self.entries:
            if entry.tally.taxon == NOTHING:
                merged[entry] = None
                entry.leave("since the row names no taxon")
        kept = (merged.get(entry, entry.tally) for entry in self.entries)
        tallies = [*filter(None, kept), *self._unlisted()]
        self._write_days_out([tally for tally in tallies if tally.unit in CATCHING and not tally.card_set_on])
        return tallies

    def _repeats_are_parts(self, groups: list[list[Entry]]) -> bool:
        """Two rows for one taxon at one place: further units, or two parts of what was on the same units?"""
        if self.answers.repeats or self.answers.count:
            return self.answers.repeats != "separate"
        pairs = list(islice((pair for group in groups for pair in _repeated(group)), _PAIRS_COMPARED))
        differing = {column: None for one, other in pairs for column in _differences(one, other)}
        if differing and all(all(map(_SEXES.fullmatch, column.values)) for column in differing):
            return True
        for one, other in pairs:
            is_one_unit = one.source.one_unit and (one.which or (one.tally.station and one.tally.unit in CATCHING))
            tables = one.source.counts.table, other.source.counts.table
            if differing or is_one_unit or tables[0].sheet != tables[1].sheet:
                apart = f" Such rows differ in {listed(column.heading for column in differing)}." if differing else ""
                self.account.ask(
                    "repeats",
                    f"{knowledge.taxon(one.tally.taxon).name} are counted twice at one place on {one.tally.date}, in "
                    f"{tables[0].row_name(one.at)} and {tables[1].row_name(other.at)}.{apart}",
                    "Say --map 'HEADING=station' (or field) for a column that tells places apart, --repeats separate "
                    "if each row is of further units, or --repeats add if they are of the same units.",
                )
                break
        return False

    def _added(self, parts: list[Entry]) -> Tally | None:
        """Units that are infested with either of two parts cannot be told from the two numbers."""
        tallies = [part.tally for part in parts]
        with_count = [tally for tally in tallies if tally.count is not None]
        changes: dict = {"count": sum(tally.count or 0 for tally in with_count) if with_count else None}
        changes["note"] = "; ".join(dict.fromkeys(filter(None, (tally.note for tally in tallies))))[:1000]
        if any(tally.parasitised is not None for tally in tallies):
            changes["parasitised"] = sum(tally.parasitised or 0 for tally in tallies)
        try:
            if len({tally.units for tally in tallies}) > 1:
                raise InputError("These counts are to be added up, but are of different numbers of units.")
            for name in ("infested", "severity"):
                said = [tally for tally in tallies if getattr(tally, name) or (name == "infested" and tally.count)]
                of_all = [tally for tally in said if tally.count is None]
                values = [getattr(tally, name) for tally in (of_all if len(of_all) == 1 else said or tallies)]
                if len(values) > 1 and any(values):
                    raise InputError(f"These counts are to be added up, but what is {name} cannot be.")
                changes[name] = next((value for value in values if value is not None), None)
            return replace(tallies[0], **changes)
        except InputError as error:
            for part in parts:
                self.account.bad_rows.append(BadRow(part.source.counts.table.row_name(part.at), str(error)))
                part.leave("since these rows cannot be read")
            return None

    def _unlisted(self) -> list[Tally]:
        """The zeros that a list of finds implies.

        A list of finds leaves out its zeros, and its means would be those of the infested stations alone.
        """
        listed_entries = [entry for entry in self.entries if entry.source.counts.is_list]
        has_zero = {entry.tally.taxon for entry in listed_entries if not (entry.tally.count or entry.tally.infested)}
        has_zero = set() if self.answers.blanks == "zero" else has_zero
        finds_only = {entry.tally.taxon for entry in listed_entries} - has_zero - {NOTHING}
        if not finds_only or self.answers.blanks == "skip" or _each_trap_has_its_pest(listed_entries):
            return []
        unknown = set().union(
            *{id(one): one.unknown for one in (entry.source.counts for entry in listed_entries)}.values()
        )
        groups = {taxon: set(knowledge.lineage(taxon)[:2]) for taxon in has_zero | finds_only}
        zeros: list[Tally] = []
        doubted: dict[str, None] = {}
        for (day, *_), visit in self.visits.items():
            samples = [
                sample
                for (station, which, _, targeted, _), sample in visit.items()
                if (station or which) and not targeted
            ]
            wanted = {kind: group[0] for sample in samples for kind, group in sample.items() if kind[0] in finds_only}
            for sample in samples:
                here = next(iter(sample.values()))[0].tally
                for (taxon, life_stage), example in wanted.items():
                    if (taxon, life_stage) in sample or unknown & {(day, taxon), (day, None), (None, taxon)}:
                        continue
                    # Whoever named one aphid in a trap would have named another.
                    if not self.answers.blanks and not any(
                        groups[taxon] & groups.get(other, set()) for other, _ in sample
                    ):
                        doubted[knowledge.taxon(taxon).name] = None
                        continue
                    zeros.append(_zero(here, example.tally))
                if len(zeros) > limits.MAX_TALLIES:
                    raise InputError(f"With its zeros it has more than {limits.MAX_TALLIES:,} counts. Split it.")
        if doubted:
            text = f"These have no row at some stations, and never a zero: {listed(doubted)}."
            self.account.ask("blanks", f"{text} Was none found there, or were they not looked for?", BLANKS_OPTION)
        if zeros:
            self.account.remarks.append(f"Zeros written in where a station lists other finds only: {len(zeros):,}.")
        return zeros

    def _write_days_out(self, readings: list[Tally]) -> None:
        """Gives cards the day on which they were set.

        With no date on which it was set, a card counts as out since its station's last reading, a week at most.
        """
        days: dict[Hashable, set[date]] = defaultdict(set)
        for tally in readings:
            days[tally.grower, tally.field, tally.station].add(tally.date)
        gaps = {(place, day): (day - before).days for place in days for before, day in pairwise(sorted(days[place]))}
        gaps = {reading: gap for reading, gap in gaps.items() if gap <= _WINTER_DAYS}
        usual, days_out = median_low(gaps.values()) if gaps else None, self.answers.days_out
        if days_out is None:
            if usual and usual not in _WEEKLY and (usual > _WEEKLY[-1] or not all(tally.station for tally in readings)):
                self.account.ask(
                    "days_out",
                    f"The {readings[0].unit}s were read {counted(usual, 'day')} apart. How long was each one out?",
                    "Say --days-out N, or --days-out since-last if they were out from one reading to the next.",
                )
            return
        if not SINCE_LAST <= days_out <= LONGEST_CARD_DAYS:
            raise InputError(f"A card or trap is out from 1 to {LONGEST_CARD_DAYS} days, not {days_out}.")
        for tally in readings:
            if out := days_out or gaps.get(((tally.grower, tally.field, tally.station), tally.date), usual):
                tally.card_set_on = tally.date - timedelta(out)


def _zero(here: Tally, example: Tally) -> Tally:
    zero = copy(here)
    zero.taxon, zero.life_stage, zero.note = example.taxon, example.life_stage, None
    for name in ("count", "infested", "severity", "parasitised"):
        setattr(zero, name, None if getattr(example, name) is None else 0)
    return zero


def _each_trap_has_its_pest(entries: list[Entry]) -> bool:
    """Whether every station is a trap that lists one taxon only. Pheromone traps say nothing of each other's pests."""
    taxa = defaultdict(set)
    for tally in (entry.tally for entry in entries if entry.tally.taxon != NOTHING):
        taxa[tally.grower, tally.field, tally.station, tally.unit].add(tally.taxon)
    only_finds = all(entry.tally.taxon != NOTHING for entry in entries)
    return only_finds and all(unit in CATCHING and len(found) == 1 for (*_, unit), found in taxa.items())


def _by_turn(group: list[Entry]) -> Iterator[list[Entry]]:
    """The first entry of each name goes with the first of the others, the second with the second, and so on."""
    seen: Counter[Hashable] = Counter()
    turns = defaultdict(list)
    for entry in group:
        turns[seen[entry.name, entry.source]].append(entry)
        seen[entry.name, entry.source] += 1
    for parts in turns.values():
        # The same heading on another sheet is no other part.
        if len({part.source.counts for part in parts}) > 1 and len({part.name for part in parts}) == 1:
            continue
        if len(parts) > 1:
            yield parts


def _repeated(group: list[Entry]) -> Iterator[tuple[Entry, Entry]]:
    first: dict[str, Entry] = {}
    for entry in group[:20]:
        earlier = first.setdefault(entry.name, entry)
        if earlier.at != entry.at or earlier.source.counts is not entry.source.counts:
            yield earlier, entry


def _differences(one: Entry, other: Entry) -> list[Column]:
    """The columns that are not read, and that tell two rows of one table apart."""
    columns = one.source.counts.columns
    if other.source.counts is not one.source.counts:
        return []
    unread = [*columns.undecided, *columns.having(IGNORE)]
    differing = (column for column in unread if column.cells[one.at] != column.cells[other.at])
    return [column for column in differing if label_of(column.heading) not in ("bookkeeping", "id", "note")]
