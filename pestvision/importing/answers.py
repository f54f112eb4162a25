"""What a sheet leaves open, and what the user says of it."""

import dataclasses
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from pestvision.intake.dates import Order
from pestvision.records import InputError
from pestvision.scouting.overlap import Choice

THE_REST = "*"
"""In `Answers.meanings`, every column that would otherwise be asked about."""
SINCE_LAST = 0
"""As `Answers.days_out`: since the reading before."""
NAMES_SHOWN = 12


@dataclass(frozen=True)
class Answers:
    """What the user says of a sheet.

    Each is an option of `pestvision tallies import`, and docs/files.md explains them. `meanings` is by heading,
    or by a name in the taxon column. `mends` is by cell, as `B7` or `June!B7`.
    """

    meanings: Mapping[str, str] = dataclasses.field(default_factory=dict)
    taxon: str | None = None
    field: str | None = None
    grower: str | None = None
    date: str | None = None
    year: int | None = None
    unit: str | None = None
    units: int | None = None
    count: int | None = None
    kind: str | None = None
    blanks: Literal["zero", "skip"] | None = None
    missing: Sequence[str] = ()
    days_out: int | None = None
    order: Order | None = None
    decimal: str | None = None
    fill_down: bool | None = None
    numbers: Literal["totals", "means"] | None = None
    sums: Literal["skip", "keep"] | None = None
    repeats: Literal["add", "separate"] | None = None
    skip_sheets: Sequence[str] = ()
    mends: Mapping[str, str] = dataclasses.field(default_factory=dict)
    skip_bad_rows: bool = False
    overlap: Choice | None = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InputError("The decimal mark must be a point or a comma.")

    def given(self) -> dict[str, Any]:
        unsaid = vars(Answers())
        return {name: value for name, value in vars(self).items() if value not in (unsaid[name], [])}

    def to_remember(self) -> str:
        """The answers as JSON, without what is true of this one file only."""
        once = ("date", "year", "sums", "mends", "skip_bad_rows", "overlap")
        return json.dumps({name: value for name, value in self.given().items() if name not in once})

    @classmethod
    def remembered(cls, text: str) -> "Answers":
        return cls(**json.loads(text))


@dataclass(frozen=True)
class Question:
    """Something that a sheet leaves open.

    `about` is the attribute of `Answers` that settles it, and `option` says so for the command line. `names` are the
    headings, names or sheets that it is about.
    """

    about: str
    text: str
    option: str
    names: tuple[str, ...] = ()


class Unanswered(InputError):
    """Nothing was stored, since these questions are open."""

    def __init__(self, file: str, questions: Sequence[Question]) -> None:
        lines = [f"- {question.text}\n  {question.option}" for question in questions]
        super().__init__("\n".join([f"{file}: nothing was imported.", *lines]))
        self.questions = tuple(questions)


def listed(names: Iterable[object], quote: str = "'") -> str:
    """Texts as a list for a message: each once, and no more than a line or two holds."""
    each = [f"{quote}{str(name)[:80]}{quote}" for name in dict.fromkeys(names)]
    more = f" and {len(each) - NAMES_SHOWN:,} more" if len(each) > NAMES_SHOWN else ""
    return ", ".join(each[:NAMES_SHOWN]) + more
