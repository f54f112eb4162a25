"""Arguments and options that several commands share."""

import glob
import os
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

DEVICE_VARIABLE = "PESTVISION_DEVICE"


class KindName(StrEnum):
    plant = "plant"
    card = "card"


class DeviceName(StrEnum):
    auto = "auto"
    cpu = "cpu"
    cuda = "cuda"
    mps = "mps"


def _with_wildcards(paths: list[str]) -> list[str]:
    """The paths, with `*` and `?` expanded.

    Windows' shells leave `*.jpg` to the program. A file that is called `leaf[1].jpg` is no pattern.
    """
    found = []
    for path in paths:
        matches = [] if os.path.lexists(path) else glob.glob(path.replace("[", "[[]"))  # noqa: PTH207
        found += sorted(matches) or [path]
    return found


File = Annotated[Path, typer.Argument(metavar="FILE", show_default=False)]
PhotoPaths = Annotated[
    list[str], typer.Argument(metavar="PATH...", callback=_with_wildcards, help="Photos, folders of photos, and zips.")
]
KindOption = Annotated[KindName | None, typer.Option(help="What all the photos show. Otherwise decided for each.")]
DeviceOption = Annotated[DeviceName, typer.Option(envvar=DEVICE_VARIABLE, help="Where the model runs.")]


def checked_week(week: str | None) -> str | None:
    """The week, or a usage error. A week that is written wrongly is a wrong call, not failed input."""
    from pestvision.records import InputError
    from pestvision.scouting.weeks import monday, week_of

    try:
        return None if week is None else week_of(monday(week))
    except InputError as error:
        raise typer.BadParameter(str(error)) from error


def read_document(file: Path) -> bytes:
    """The file's bytes, but no more than it takes for the reader to refuse a file that is too large."""
    from pestvision.intake.limits import MAX_DOCUMENT_BYTES

    with file.open("rb") as opened:
        return opened.read(MAX_DOCUMENT_BYTES + 1)
