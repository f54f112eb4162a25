"""What the words of a heading say. A heading is understood only if every word of it is."""

import re
from dataclasses import dataclass, replace
from functools import cache

from pestvision import knowledge
from pestvision.intake.dates import is_date
from pestvision.records import InputError
from pestvision.scouting.units import CATCHING, find_unit

IGNORE = "ignore"
ADDING = "A taxon that is not listed can be added: pestvision taxa add NAME."
MEASURES = ("count", "total", "mean", "infested", "percent", "severity", "parasitised", "unclear")
"""`count` is a total unless anything says otherwise. `unclear` is known to be no total, and nothing more."""

LABELS = {
    "date": "date, sample date, sampling date, scouting date, date sampled, survey date, date survey, event date, "
    "observed on, observation date, collection date, date collected, collect date, visit date, date of visit, "
    "date time, date checked, check date, date read, end date, date end, datum, fecha, data, 日期",
    "year": "year, yr, jahr, jaar, año, année, ano",
    "month": "month, monat, maand, mes, mois",
    "day": "day, tag, dag, día, dia, jour",
    "day_of_year": "doy, day of year, julian day, julian date, julian, yday",
    "week": "",  # Only on the user's word: "Week 3" is as often the third of a trial.
    "grower": "grower, farmer, client, customer",
    "field": "field, greenhouse, glasshouse, house, paddock, parcel, schlag, feld, perceel, parcelle, parcela, campo",
    "station": "station, location id, stop, plot, point, sample point, sampling point, "
    "transect, quadrat, bay, row, rep, replicate",
    "taxon": "taxon, pest, species, organism, insect, disease, scientific name, common name, vernacular name, "
    "pest species, art, espèce, especie",
    "life_stage": "life stage, instar, pest stage, insect stage",
    "unit": "unit, sample unit, sampling unit, sample size unit",
    "units": "units, n, sample size, no of units, number of units, sample size value",
    "unit_number": "",
    "targeted": "targeted, hotspot",
    "present": "occurrence status",
    "card_set_on": "card set on, card set, set on, date set, set date, start date, date start, date deployed",
    "days_out": "days out, days exposed, exposure days, trap days, trap nights, days deployed",
    "crop": "crop",
    "stage": "stage, crop stage, growth stage, bbch",
    "scout": "scout, observer, counted by, scouted by, recorded by, collector, enumerator",
    "note": "note, notes, comment, comments, remark, remarks, occurrence remarks",
    "latitude": "latitude, lat, decimal latitude, gps latitude, location latitude",
    "longitude": "longitude, lon, long, lng, decimal longitude, gps longitude, location longitude",
    "position": "gps, geopoint, coordinates",
}
"""The columns that say where, when and of what, each with its usual headings."""

HINTS = {
    "place": "site, location, locality, village, block, orchard, vineyard",
    "farm": "farm, ranch",
    "late_date": "today, end, timestamp",
    "id": "id",
    "start": "start",
    "bookkeeping": "uuid, index, key, parent key, parent index, instance id, submission time, submission date, "
    "basis of record, geodetic datum, "
    "device id, version, form version, occurrence id, event id, record id, row number, altitude, accuracy, precision, "
    "gps altitude, gps precision, attachments present, attachments expected, edits, submitter id, week, week number, "
    "time, elevation, source, new catch, uncounted, "
    "not assessed",
}
"""Headings whose meaning depends on the rest of the sheet, or that hold nothing for the record."""

SUMS = (
    r"(?:grand|sub)? ?totals?|totale?s?|totaal|sums?|summe|gesamt|insgesamt|som|somme|suma|soma|итого|всего|"
    r"合计|合計|总计|小计"
)
MEANS = r"means?|averages?|avg|ave|median|mittel(?:wert)?|durchschnitt|gemiddelde?|moyenne|promedio|平均"

_SCALE = re.compile(r"(?<![\w.-])([01]) ?(?:[-–]|to) ?(\d{1,3})(?![\w.-])(?: scale)?|scale(?= [01] ?[-–])", re.I)
_WORDS = {
    "total": SUMS,
    "mean": MEANS + "|density",
    "percent": r"%|percent(?:age)?|pct|perc",
    "share": r"incidence|prevalence",
    "infested": r"infested|infestation|infected|affected|damaged|with",
    "severity": r"severity",
    "parasitised": r"parasiti[sz]ed|mummies|mummified",
    "unclear": r"scores?|scale|rating|index|class|grade|level|rank|rate|ratio|proportion|share|fraction|cover|log|ln|"
    r"cumulative|cum|daily|weekly|sd|se|max|min|biomass|weight|presence",
    "count": r"counts?|catch|catches|caught|captures?|captured|found|abundance|individuals?|quantity|qty|anzahl|aantal",
    "number": r"no|nr|num|number|#|n",
    "part": r"males?|females?|winged|wingless|alates?|alatae|apterae|apterous|other|live",
    "checked": r"checked|sampled|inspected|examined|scouted|assessed|counted",
    "filler": r"of|the|in|all|values?|pests|beneficials|enemies|natural|organism|sp|spp|"
    r"pheromone|pitfall|pan|suction|light",
}
_WORD = re.compile("|".join(f"(?P<{name}>{pattern})" for name, pattern in _WORDS.items()))
_WEATHER = ("temperature", "temp", "humidity", "rain", "rainfall", "wind", "windspeed", "weather")
_LONGEST = 14


@dataclass(frozen=True)
class Meaning:
    """What a column holds.

    `role` is one of `LABELS` or `MEASURES`, or `IGNORE`. The rest is what else a heading says of its numbers. A mean is
    of `per` units. `scale` is a score's lowest and highest mark. `which` is as "Plant 3", and `part` as "males".
    With `is_week`, the `date` is as "wk 23".
    """

    role: str
    taxon: str | None = None
    life_stage: str | None = None
    unit: str | None = None
    per: int | None = None
    scale: tuple[int, int] | None = None
    date: str | None = None
    field: str | None = None
    station: str | None = None
    which: str | None = None
    part: str | None = None
    says_total: bool = False
    is_week: bool = False

    @property
    def is_measure(self) -> bool:
        return self.role in MEASURES


def by_heading(vocabulary: dict[str, str]) -> dict[str, str]:
    return {"".join(words(text)): role for role, texts in vocabulary.items() for text in texts.split(", ") if text}


def words(text: str) -> list[str]:
    """The words of a heading in small letters, parted also as in "TrapNum" and "leaf2"."""
    text = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=[a-zA-Z]{2})(?=\d)", " ", text[:200])
    return re.findall(r"[%#/]|[^\W_]+", text.casefold())


_ROLES = by_heading(LABELS | HINTS)


def label_of(heading: str, roles: dict[str, str] = _ROLES) -> str | None:
    """The role of a heading that says where, when or of what.

    Also with a remark in brackets, with "name" or "ID" after it, or inside a form's group, as `visit/date`.
    """
    bare = re.sub(r"[(\[][^()]*[)\]]$", "", heading).strip()
    last = bare if " " in bare else re.split(r"[/:-]", bare)[-1]
    for text in (bare, last):
        said = [word for word in words(text) if word != "/"]
        if role := roles.get("".join(said)):
            return role
        if said[:1] and said[0] in _WEATHER:
            return "bookkeeping"
        if said[1:] and said[-1] in ("name", "id", "no", "nr", "num", "number", "code", "#"):
            role = roles.get("".join(said[:-1]))
            if role in ("grower", "field", "station", "taxon", "scout", "crop", "place", "farm", "product"):
                return role
    return None


def says_per_unit(text: str) -> bool:
    """Whether the text speaks of a mean for one unit. One trap's catch is a total all the same."""
    said = words(re.sub(r"(?i)(/|\bper\b) ?(trap|card)\b(?! ?(/|per|and))", "", text))
    return any(word in ("per", "/") and _unit_at(said, at + 1)[0] for at, word in enumerate(said))


def says_no_total(text: str) -> bool:
    """Whether a title or remark speaks of means, per cents or scores."""
    said = set(words(text))
    kinds = {found.lastgroup for word in said if (found := _WORD.fullmatch(word))}
    return says_per_unit(text) or bool(
        kinds & {"mean", "percent"} or {"score", "scores", "rating", "cumulative"} & said
    )


class Headings:
    """Reads headings and names. The user's own taxa can change, so what it has looked up lasts for one file."""

    def __init__(self, crop: str | None = None) -> None:
        """A sheet's one `crop` tells which "rust" or "scab" is meant."""
        self._taxon = cache(lambda text: knowledge.find_taxon(text, crop))
        self.describe = cache(self._describe)

    def _describe(self, *parts: str) -> tuple[Meaning, bool]:
        """What a heading says of a column of numbers, and whether that explains all of it."""
        day = next((part for part in parts if is_date(part)), None)
        text = " ".join(part for part in parts if part != day)
        # "Harmonia axyridis (Pallas, 1773)"
        text = re.sub(r"(?<=[a-z.]) \(?[A-Z][^()\d]*,? (17|18|19|20)\d\d\)?$", "", text[:200])
        if whole := self._taxon(text):
            stages = [knowledge.find_life_stage(word) for word in words(text)[1:] if word not in words(whole.name)]
            if not any(stages) or (self._span(words(text))[1:] == (0, len(words(text))) and whole.name == text):
                return Meaning("count", whole.id, date=day), True
        scale = next((found for found in _SCALE.finditer(text) if found[1]), None)
        said = words(_SCALE.sub(" ", text))
        meaning, understood = self._from_words(said[:_LONGEST], bool(day))
        if scale:
            role = "severity" if meaning.role == "severity" else "unclear"
            meaning = replace(meaning, role=role, scale=(int(scale[1]), int(scale[2])))
        if not understood and " " not in text and (last := re.split(r"[/:-]", text)[-1]) != text:
            # Of a form's `group/question`, the question alone may do.
            inner, understood = self.describe(last)
            understood = understood and bool(inner.taxon or inner.unit) and meaning.role in ("count", inner.role)
            understood = understood and meaning.taxon in (None, inner.taxon)
            meaning = inner if understood else meaning
        return replace(meaning, date=day), understood and len(said) <= _LONGEST

    def _span(self, said: list[str]) -> tuple[str | None, int, int]:
        """The longest run of words that names a taxon, and where it starts and ends."""
        for length in range(min(len(said), 6), 0, -1):
            for start in range(len(said) - length + 1):
                run = said[start : start + length]
                if "/" in (run[0], run[-1]):  # Names are found without their marks, and this one may mean "per".
                    continue
                if run[0] in ("adult", "adults") or run[-1].rstrip("se") in ("adult", "nymph", "larva"):
                    continue
                if (run == ["scale"] and len(said) > 1) or (length == 1 and _WORD.fullmatch(run[0]) and len(said) > 1):
                    continue
                if found := self._taxon(" ".join(run)):
                    return found.id, start, start + length
        return None, 0, 0

    def _from_words(self, said: list[str], dated: bool) -> tuple[Meaning, bool]:
        taxon, start, end = self._span(said)
        rest = [*said[:start], *(["<taxon>"] if taxon else []), *said[end:]]
        kinds: list[str] = []
        found: dict = {}
        at = 0
        while at < len(rest):
            word, step = rest[at], 1
            unit, number, length = _unit_at(rest, at + (word in ("per", "/", "on")))
            if word == "<taxon>":
                kinds.append("taxon")
            elif unit and word in ("per", "/", "on"):
                found |= {"unit": unit, "per": number or (None if word == "on" else 1)}
                kinds.append("per" if found["per"] else "filler")
                step = length + 1
            elif word in ("per", "/") and rest[at + 1 : at + 2] in (["day"], ["night"], ["week"], ["ha"], ["acre"]):
                kinds.append("unclear")
                step = 2
            elif word in ("per", "/"):
                kinds.append("unclear" if word == "per" else "unknown")
            elif unit and number:
                found |= {"unit": unit, "per": number}
                kinds.append("per")
                step = length
            elif unit:
                found["unit"] = unit
                is_plural = rest[at + length - 1] != unit.split()[-1].replace(
                    "metre", rest[at + length - 1].rstrip("s")
                )
                kinds.append("units" if is_plural else "unit")
                step = length
                if rest[at + step :][:1] and rest[at + step].isdecimal() and not is_plural:
                    found["which"] = " ".join(rest[at : at + step + 1]).capitalize()
                    kinds[-1], step = "which", step + 1
            elif stage := knowledge.find_life_stage(" ".join(rest[at : at + 2])) if rest[at + 1 :] else None:
                found["life_stage"], step = stage, 2
                kinds.append("stage")
            elif stage := knowledge.find_life_stage(word):
                kinds.append("unknown" if found.setdefault("life_stage", stage) != stage else "stage")
            elif named := _WORD.fullmatch(word):
                kinds.append(named.lastgroup or "")
                found |= {"part": word} if named.lastgroup == "part" else {}
            else:
                kinds.append("id" if word in ("id", "name", "code") else "unknown")
            at += step
        role, understood = _role(kinds, found.get("unit"), dated)
        meaning = Meaning(role, taxon, says_total="total" in kinds or "all" in said, **found)
        return meaning, understood and "unknown" not in kinds

    def name(self, text: str) -> Meaning | None:
        """The taxon and life stage that a cell names, if it says nothing else."""
        meaning, understood = self.describe(text)
        return meaning if understood and meaning.taxon and meaning.role == "count" and not meaning.unit else None

    def given(self, text: str, parts: tuple[str, ...]) -> Meaning:
        """The meaning that the user gives to a heading. Where they are silent, the heading still counts."""
        role = "_".join(text.casefold().replace("_", " ").split())
        heading, is_plain = self.describe(*parts)
        if role in ("units", "unit_number"):
            return Meaning(role, unit=heading.unit)
        if role == "station":
            return Meaning(role, unit=heading.unit if heading.unit in CATCHING else None)
        if role in (*LABELS, IGNORE):
            return Meaning(role)
        heading = heading if heading.is_measure else Meaning("count")
        if not is_plain:
            # "Aphid predators" are no aphids, and a "tree cricket" is on no tree.
            heading = replace(heading, taxon=None, which=None, unit=heading.unit if heading.per else None)
        if role in ("station_count", "field_count"):
            return replace(heading, taxon=None, which=None, **{role.removesuffix("_count"): " ".join(parts)})  # type: ignore[arg-type]
        if role == "week_count":
            week = parts[-1] if parts else ""
            return replace(self.given("count", parts[:-1]) if parts[1:] else Meaning("count"), date=week, is_week=True)
        said, understood = self.describe(text)
        if said.role == "units" and understood:
            return said
        if not (understood and said.is_measure):
            raise InputError(
                f"'{text}' is not a meaning or a known taxon. Give a taxon's name, 'ignore', or one of: "
                f"{', '.join((*LABELS, *MEASURES[:-1]))}. {ADDING}"
            )
        stated = "total" if said.says_total else said.role
        stated = "percent" if "percent" in words(text) and stated == "unclear" else stated
        if (
            stated == "count"
            or (stated == "infested" and "%" in " ".join(parts))
            or stated == "infested" == heading.role
        ):
            stated = "percent" if stated == "infested" != heading.role else heading.role
        return replace(
            heading,
            role=stated,
            taxon=said.taxon or heading.taxon,
            life_stage=said.life_stage or (None if said.taxon else heading.life_stage),
            unit=said.unit or heading.unit,
            per=said.per or (heading.per if stated != "total" or heading.per != 1 else None),
            scale=said.scale or heading.scale,
            date=said.date or heading.date,
        )


def _unit_at(said: list[str], at: int) -> tuple[str | None, int | None, int]:
    """For "100 sweeps" or "sticky card" at this place: the unit, its number, and how many words they take."""
    numbered = at < len(said) and said[at].isdecimal() and 0 < len(said[at].lstrip("0")) < 7
    for length in (2, 1):
        run = said[at + numbered : at + numbered + length]
        if len(run) == length and run[0] != "per" and (unit := find_unit(" ".join(run))) and unit != "photo":
            return unit, int(said[at]) if numbered else None, length + numbered
    return None, None, 0


def _role(kinds: list[str], unit: str | None, dated: bool) -> tuple[str, bool]:
    """The role that words of these kinds give, and whether they leave no doubt of it."""
    has = set(kinds)
    if "severity" in has:
        return "severity" if "unclear" not in has else "unclear", True
    if "unclear" in has or ("percent" in has and not has & {"infested", "share"}) or {"mean", "infested"} <= has:
        return "unclear", True
    if has & {"percent", "share"}:
        return "percent" if "percent" in has else "unclear", True
    if has & {"infested", "parasitised"}:
        return "infested" if "infested" in has else "parasitised", not has & {"per", "mean"}
    if has & {"mean", "per"}:
        return "mean", not has & {"unit", "units"}  # "Leaves per plant" counts no animals.
    counts = dated or has & {"taxon", "stage", "part", "which"}
    if has & {"unit", "units"} and not counts:
        if has <= {"unit", "number", "id", "filler"} and next(kind for kind in kinds if kind != "filler") == "unit":
            return "unit_number", True
        # "Plant count" is how many plants; "Trap count" may be how many traps, or their catch.
        return "units", not (unit in CATCHING and has & {"count", "total"} and "units" not in has)
    # "Sweeps aphids" are aphids. "Aphid plants" may be the plants that had any, and a "tree cricket" is on no tree.
    trails = (kinds[-1:] == ["units"] or "unit" in has) and unit not in (*CATCHING, "sweep")
    # R makes "Lygus.sweep" of "Lygus/sweep".
    trails = trails or (kinds[-1:] == ["unit"] and unit == "sweep")
    return "count", bool(counts or has & {"count", "total"}) and not trails and "id" not in has
