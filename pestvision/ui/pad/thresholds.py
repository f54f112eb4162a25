"""The thresholds as plain lists of what each holds for, so that a pad finds the one to show by looking it up."""

from collections.abc import Collection
from typing import Any

from pestvision import knowledge, wording
from pestvision.knowledge import Threshold
from pestvision.scouting.amounts import threshold_words
from pestvision.scouting.thresholds import OwnThreshold, Rules


def threshold_tables(rules: Rules, grown: Collection[tuple[str, str]]) -> dict[str, Any]:
    """`thresholds`, and `crops` that refer to them by place. `grown` has the fields' crops and stages as written."""
    names: dict[object, list[str]] = {crop: [crop.name, crop.id, *crop.synonyms] for crop in knowledge.crops().values()}
    for text in ["", *sorted(crop for crop, _ in grown), *(one.crop for one in rules.thresholds)]:
        names.setdefault(knowledge.find_crop(text) or text, []).append(text)
    lineages = {taxon: knowledge.lineage(taxon) for taxon in knowledge.taxa()}
    return {
        "thresholds": [_described(one, lineages) for one in rules.thresholds],
        "crops": [_crop(list(dict.fromkeys(spellings)), rules, grown) for spellings in names.values()],
    }


def _crop(names: list[str], rules: Rules, grown: Collection[tuple[str, str]]) -> dict[str, Any]:
    """A crop's stages and thresholds, for the pad.

    `stages` are offered to the scout. `noted` are other spellings that fields have, such as V4.
    """
    crop, known = names[0], knowledge.find_crop(names[0])
    own = [stage for one in rules.for_crop(crop) if isinstance(one, OwnThreshold) for stage in one.stages]
    stages = list(dict.fromkeys([*(known.stages if known else ()), *own]))
    noted = sorted({stage for grew, stage in grown if grew in names and stage} - set(stages))
    places = {id(one): place for place, one in enumerate(rules.thresholds)}

    def limits(under_glass: bool) -> list[tuple[int, list[str] | None]]:
        return [
            (
                places[id(one)],
                [stage for stage in stages + noted if one.holds_at_stage(crop, stage)] if one.stages else None,
            )
            for one in rules.in_order(crop, under_glass)
        ]

    return {"names": names, "stages": stages, "noted": noted, "limits": {"open": limits(False), "glass": limits(True)}}


def _described(one: Threshold, lineages: dict[str, tuple[str, ...]]) -> dict[str, Any]:
    pests = {one.pest, *one.together_with}
    lives = [life for life in ("", *knowledge.LIFE_STAGES) if one.fit(one.pest, life) != "no"]
    broader = {group for pest in pests for group in lineages.get(pest, ())}
    related = [taxon for taxon, groups in lineages.items() if taxon in broader or not pests.isdisjoint(groups)]
    return {
        "pest": one.pest,
        "taxa": [taxon for taxon in related if one.fit(taxon, lives[0]) != "no"],
        "lives": lives,
        "apart": () if one.presumes_life_stage else one.life_stages,
        "units": (one.unit, *one.same_units),
        "months": one.months,
        "measure": one.measure,
        "value": one.value if one.measure == "count" else 100 * one.value,
        "words": threshold_words(one.value, one.unit, one.measure) + ", not checked" * (not one.checked),
        "conditions": wording.conditions(one),
        "asksShare": bool(one.least_share),
        "sampled": one.least_units,
    }
