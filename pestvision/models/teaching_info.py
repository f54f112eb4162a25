"""What a taught model's description says about its teaching. Each photo was judged by a model taught without it."""

from pydantic import BaseModel

from pestvision.intake.credits import Credit


class Learnt(BaseModel):
    """A taxon that was added or sharpened."""

    taxon: str
    new: bool
    photos: int
    found_before: int
    found: int
    missed: list[str]
    other_photos: int
    # How many photos of each other taxon would be given this name too. The key of plain plants is "".
    false_alarms: dict[str, int]


class Unlearnt(BaseModel):
    """A name that the model gave wrongly to the teaching photos, and now holds back from photos like them."""

    taxon: str
    wrong_before: int
    wrong: int
    right_photos: int
    right_lost: int


class Change(BaseModel):
    """What the probes do to one of the user's photos that they were not taught from."""

    sha256: str
    gains: list[str]
    loses: list[str]


class Teaching(BaseModel):
    parent: str
    photos: int
    learnt: list[Learnt]
    unlearnt: list[Unlearnt]
    # Taxa that were left out, with the number of their photos.
    too_few: dict[str, int] = {}
    tried_on: int = 0
    changes: list[Change] = []
    # Photos of the model built on that have since been removed, and are no longer taught from.
    forgotten: int = 0
    credits: list[Credit] = []
