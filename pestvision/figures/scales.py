"""The colour steps of maps and plans. They are fixed, so that a colour means the same in every week and field."""

import math
from bisect import bisect_right
from dataclasses import dataclass

from pestvision.figures import style
from pestvision.scouting import decisions
from pestvision.wording import Row

# Another hue than the threshold's, so that a dark cell is never read as "over the threshold" where there is none.
_UNJUDGED_COLOURS = ("#F6F4FA", "#DADAEB", "#ABA7D0", "#756BB1", "#3F007D")
_UNCOUNTED_COLOUR = _UNJUDGED_COLOURS[2]
_ANY = math.ulp(0)


@dataclass(frozen=True)
class Scale:
    """The colour steps of a map.

    A value takes the colour of the last step that it reaches. The first colour is for values under all steps.
    """

    title: str
    steps: tuple[float, ...]
    words: tuple[str, ...]
    colours: tuple[str, ...]

    def colour(self, value: float) -> str | None:
        """The colour of a value's step. None where nothing could be assessed."""
        return None if math.isnan(value) else self.colours[bisect_right(self.steps, value)]


AGAINST_THRESHOLD = Scale(
    "Against the threshold",
    (_ANY, 0.5, 1, 2),
    ("None found", "Under half", "Half or more", "At or over", "Twice or more", "Present, not counted"),
    (*style.PRESSURE_COLOURS, _UNCOUNTED_COLOUR),
)
_SHARE_STEPS = (_ANY, 0.1, 0.25, 0.5)
_SHARE_WORDS = ("None found", "Under 10%", "10–25%", "25–50%", "50% or more")
SHARE_OF_PHOTOS = Scale("Share of photos", _SHARE_STEPS, _SHARE_WORDS, style.PRESSURE_COLOURS)
WITHOUT_THRESHOLD = {
    "count": Scale(
        "Per unit, no threshold",
        (_ANY, 1, 10, 100),
        ("None found", "Under 1", "1–10", "10–100", "100 or more"),
        _UNJUDGED_COLOURS,
    ),
    "share": Scale("Units infested, no threshold", _SHARE_STEPS, _SHARE_WORDS, _UNJUDGED_COLOURS),
    "severity": Scale("Severity, no threshold", _SHARE_STEPS, _SHARE_WORDS, _UNJUDGED_COLOURS),
}
CHANGE = Scale(
    "Since the last visit",
    (math.nextafter(0.5, 1), 1 / decisions.CHANGE, math.nextafter(decisions.CHANGE, 2), 2),
    ("Halved or less", "Lower", "About the same", "Higher", "Doubled or more"),
    ("#01665E", "#80CDC1", "#F5F5F0", *style.PRESSURE_COLOURS[2:5:2]),
)


def pressure_colour(row: Row) -> tuple[Scale, str | None]:
    if math.isnan(row["threshold"]):
        scale = WITHOUT_THRESHOLD[row["measure"]]
        return scale, scale.colour(row["mean"])
    # A colony too dense to count stands for one animal, and must not pass for a light infestation.
    if row["measure"] == "count" and row["uncounted"] and row["mean"] < row["threshold"]:
        return AGAINST_THRESHOLD, _UNCOUNTED_COLOUR
    figure = row.get("compared", row["mean"]) if row["threshold"] else row["mean"]
    return AGAINST_THRESHOLD, AGAINST_THRESHOLD.colour(_times(figure, row["threshold"], both_zero=0))


def change_colour(row: Row) -> tuple[Scale, str | None]:
    return CHANGE, CHANGE.colour(_times(row["mean"], row["previous_mean"], both_zero=1))


def _times(value: float, reference: float, both_zero: float) -> float:
    if reference != 0:
        return value / reference
    return both_zero if value == 0 else value * math.inf
