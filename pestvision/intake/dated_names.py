"""A photo's day. The date in its name is all that a forwarded photo or a screenshot has left of it."""

import re
from contextlib import suppress
from datetime import date, datetime, timedelta
from pathlib import PureWindowsPath

# The time may follow without a break: IMG20260615093012.jpg.
_YEAR_FIRST = re.compile(r"(?<!\d)(20\d\d)([-_. ]?)(\d\d)\2(\d\d)(?:\d{4}|\d{6}|\d{9})?(?!\d)")
_YEAR_LAST = re.compile(r"(?<!\d)(\d\d?)([-_.])(\d\d?)\2(20\d\d)(?!\d)")


def latest_day() -> date:
    """Tomorrow, which has begun in another time zone."""
    return date.today() + timedelta(days=1)


def day_of_photo(name: str, taken_at: datetime | None) -> date | None:
    """None where the file does not say. A camera's clock that is set to the future says nothing."""
    return taken_at.date() if taken_at and taken_at.date() <= latest_day() else day_in_name(name)


def day_in_name(name: str) -> date | None:
    """The date in a file's name.

    None where it is no real day, is yet to come, or can be read both day first and month first.
    """
    name = PureWindowsPath(name).name
    readings = [(year, month, day) for year, _, month, day in _YEAR_FIRST.findall(name)][:1]
    for first, mark, second, year in [] if readings else _YEAR_LAST.findall(name)[:1]:
        # Those who write a date with points put the day first.
        readings = [(year, second, first)] + [(year, first, second)] * (mark != ".")
    days = set()
    for parts in readings:
        with suppress(ValueError):
            days.add(date(*map(int, parts)))
    return days.pop() if len(days) == 1 and max(days) <= latest_day() else None
