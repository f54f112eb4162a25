"""Figures as text. Every page, report and reason writes them here, so that one figure reads the same everywhere."""

import math

from pestvision.scouting.units import CATCHING, plural


def amount(value: float, measure: str = "count", digits: int = 3) -> str:
    """Three digits, two below 1, or a whole number: '17.5%', '0.04', '1,310'. All but a count is a share."""
    if math.isnan(value):
        return "–"
    if measure != "count":
        return f"{amount(100 * value, digits=digits)}%"
    digits -= int(digits > 2 and abs(value) < 1)
    decimals = max(digits - 1 - math.floor(math.log10(abs(value))), 0) if value else 0
    text = f"{value:,.{decimals}f}"
    return text.rstrip("0").rstrip(".") if decimals else text


def scale_words(unit: str, measure: str) -> str:
    if measure == "count":
        return f"per {unit} and week" if unit in CATCHING else f"per {unit}"
    return "severity" if measure == "severity" else f"of {plural(unit)} infested"


def level_words(value: float, unit: str, measure: str, digits: int = 3) -> str:
    """'310 per plant', '35% of plants infested'."""
    return f"{amount(value, measure, digits)} {scale_words(unit, measure)}"


def threshold_words(value: float, unit: str, measure: str) -> str:
    """A threshold in words, with all the digits that were typed."""
    return level_words(value, unit, measure, digits=6) if value else "any find"


def counted(number: float, noun: str, plural: str | None = None) -> str:
    """'1 photo', '1,200 photos'."""
    return f"{number:,.0f} {noun if number == 1 else plural or noun + 's'}"


def effort(n: float, unit: str) -> str:
    return counted(n, unit, plural(unit))
