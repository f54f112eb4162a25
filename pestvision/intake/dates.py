"""Dates as people type them. Each is read by one of the formats below, and nothing is ever filled in."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, timedelta
from functools import lru_cache
from typing import Literal

from pestvision.records import InputError

Order = Literal["day", "month", "year"]
"""What comes first in a date such as 06/05/26."""

FIRST_YEAR = 1950
ANY_YEAR = 2000
"""A leap year, for asking whether a text is a day and a month."""

_MONTHS = (
    "january januar januari janvier enero janeiro gennaio",
    "february februar februari février febrero fevereiro febbraio",
    "march märz mrz maart mrt mars marzo março",
    "april avril abril aprile",
    "may mai mei mayo maio maggio",
    "june juni juin junio junho giugno",
    "july juli juillet julio julho luglio",
    "august augustus août agosto",
    "september septembre septiembre setembro settembre",
    "october oktober octobre octubre outubro ottobre",
    "november novembre noviembre novembro",
    "december dezember décembre diciembre dezembro dicembre",
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_TIME = r"(?:[ t,]+\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]\.?m\.?)?(?: ?(?:z|[a-z]{3,4}))?(?: ?[+-]\d\d:?\d*)?)?"
_DAY, _MONTH, _NAME = r"(?P<d>\d{1,2})(?:st|nd|rd|th)?", r"(?P<m>\d{1,2})", r"(?P<m>[^\W\d_]{3,10})"
_YEAR, _SHORT_YEAR, _GAP = r"(?P<y>\d{4})", r"(?P<y>\d{4}|\d\d)", r"(?:[-/._, ]{0,2}| de | of )"
_MARK, _SAME_MARK = r"(?P<mark>[-/._]) ?", r"(?P=mark) ?"
_FORMATS: tuple[tuple[Order | None, str], ...] = (
    (None, rf"{_YEAR}[-/._年] ?{_MONTH}[-/._月] ?{_DAY}[.日z]?"),
    (None, rf"{_YEAR}(?P<m>\d\d)(?P<d>\d\d)"),
    (None, rf"{_DAY}{_GAP}{_NAME}(?:{_GAP}{_SHORT_YEAR}|\.?)"),
    (None, rf"{_NAME}{_GAP}{_DAY}(?:[-/., ]{{1,2}}{_YEAR}|(?:, |/)(?P<short>\d\d))?"),
    (None, rf"{_YEAR}{_GAP}{_NAME}{_GAP}{_DAY}"),
    ("day", rf"{_DAY}{_MARK}{_MONTH}(?:{_SAME_MARK}{_SHORT_YEAR})?\.?"),
    ("month", rf"{_MONTH}{_MARK}{_DAY}(?:{_SAME_MARK}{_SHORT_YEAR})?"),
    ("year", rf"(?P<y>\d\d){_MARK}{_MONTH}{_SAME_MARK}{_DAY}\.?"),
)
_PATTERNS = [(order, re.compile(_WEEKDAY + pattern + _TIME)) for order, pattern in _FORMATS]
_SERIAL = re.compile(r"([3-7]\d{4})(?:[.,]\d+)?")
_WEEK = re.compile(r"(?:(?P<y>\d{4})[-/ ]?)?(?:(?:w|wk|week|kw)[. ]*)?(?P<w>\d\d?)", re.IGNORECASE)
_EXCEL_EPOCH = date(1899, 12, 30)


def read_month(text: str) -> int | None:
    """From a number, a name, or a name's first three letters or more."""
    text = text.casefold().removesuffix(".")
    if re.fullmatch(r"0?[1-9]|1[0-2]", text):
        return int(text)
    months = [at for at, names in enumerate(_MONTHS, 1) if any(name.startswith(text) for name in names.split())]
    return months[0] if len(months) == 1 and len(text) > 2 else None


def read_year(text: str) -> int:
    if not re.fullmatch(r"\d{4}|\d\d", text):
        raise InputError(f"'{text}' is not a year.")
    return int(text) if len(text) == 4 else FIRST_YEAR + (int(text) - FIRST_YEAR) % 100


@lru_cache(maxsize=8192)
def readings(text: str, year: int | None = None) -> dict[Order | None, date]:
    """The date that the text is in each order, or under None where its format leaves no doubt.

    `year` serves a text that has none.
    """
    if serial := _SERIAL.fullmatch(text):
        return {None: _EXCEL_EPOCH + timedelta(days=int(serial[1]))}
    found = {}
    for order, pattern in _PATTERNS if len(text) <= 60 else ():
        if parts := pattern.fullmatch(text.casefold()):
            written = parts["y"] or parts.groupdict().get("short")
            with suppress(ValueError):
                found[order] = date(
                    read_year(written) if written else year or 0, read_month(parts["m"]) or 0, int(parts["d"])
                )
    return found


def is_date(text: str) -> bool:
    """Whether the text is a date.

    Also without its year. A plain number is a number, though a spreadsheet may mean a day by it.
    """
    return bool(readings(text, ANY_YEAR)) and not re.fullmatch(r"\d{1,7}([.,]\d+)?", text)


def possible_orders(texts: Iterable[str]) -> list[Order]:
    """The orders that a sheet's dates leave open. With one or none, they can be read without asking."""
    by_order = []
    for text in texts:
        found = readings(text, ANY_YEAR)
        # No country writes the month first with points.
        if "day" in found and re.match(r"\d+\.", text):
            found = {order: day for order, day in found.items() if order != "month"}
        if found and None not in found:
            by_order.append(found)
    orders: list[Order] = ["day", "month", "year"]
    fitting = [order for order in orders if all(order in found for found in by_order)]
    if all(len({found[order] for order in fitting}) == 1 for found in by_order):
        return fitting[:1]
    return fitting or [order for order in orders if any(order in found for found in by_order)]


def half_converted(texts: Iterable[str]) -> set[str]:
    """The dates whose day and month a spreadsheet program has swapped.

    A program set to the other order makes 03/06 the 6th of March, and leaves 15/06 as text. These are its dates.
    """
    found = {text: readings(text) for text in texts}
    made = {text: days[None] for text, days in found.items() if None in days and text == days[None].isoformat()}
    left = [day for days in found.values() if None not in days for day in days.values()]
    is_split = all(day.day <= 12 for day in made.values()) and all(day.day > 12 for day in left)
    # A swapped date has the other dates' month as its day, and lies in a month of its own.
    swapped = {
        text for text, day in made.items() if day.day != day.month and day.day in {other.month for other in left}
    }
    return (
        swapped
        if is_split and all(day.month not in {other.month for other in left} for day in map(made.__getitem__, swapped))
        else set()
    )


def read_date(text: str, order: Order | None, year: int | None = None) -> date:
    found = readings(text, year)
    day = found.get(None) or found.get(order)
    if day is None:
        if found:
            raise InputError(f"'{text}' is not a date with the {order} first. Write it as 2026-06-30.")
        raise InputError(f"'{text}' is not one date with a day, month and year. Write it as 2026-06-30.")
    return checked_date(day, text)


def week_has_year(text: str) -> bool:
    return bool((parts := _WEEK.fullmatch(text)) and parts["y"])


def read_week(text: str, year: int | None) -> date:
    """The Monday of an ISO week, from 23, wk 23 or 2026-W23."""
    if parts := _WEEK.fullmatch(text):
        with suppress(ValueError):
            year = int(parts["y"] or year or 0)
            monday = date.fromisocalendar(year, int(parts["w"]), 1)
            return checked_date(monday, text)
    raise InputError(f"'{text}' is not a week of the year. Write it as 2026-W27.")


def checked_date(day: date, text: str) -> date:
    if day.year < FIRST_YEAR:
        raise InputError(f"'{text}' is in the year {day.year}. Write it as 2026-06-30.")
    if day > date.today():
        raise InputError(f"'{text}' is in the future: {day.day} {day:%B %Y}.")
    return day
