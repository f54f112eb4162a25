"""What the models know and how well, read from their descriptions."""

from pathlib import Path

import pandas as pd
from pydantic import BaseModel

from pestvision import knowledge
from pestvision.models import catalog
from pestvision.models.info import ModelInfo, TaxonQuality
from pestvision.records import InputError

COMPARISON = catalog.SHIPPED / "comparison.json"
GRADES = {"Reliable": 0.9, "Usually right": 0.75, "Check its answers": 0.0}
"""The least F1 for each grade."""
TAUGHT, NOT_MEASURED = "Taught here", "Not measured"
FEWEST_TO_PRAISE = 10


class Table(BaseModel):
    title: str
    note: str
    columns: list[str]
    rows: list[list[str | int | float | None]]


class _Comparison(BaseModel):
    tables: list[Table]


def readable_models() -> tuple[dict[str, ModelInfo], list[str]]:
    """Each model's description by name, and what is wrong with those that cannot be read."""
    models, problems = {}, []
    for name, folder in catalog.models().items():
        try:
            models[name] = ModelInfo.read(folder)
        except InputError as error:
            problems.append(str(error))
    return models, problems


def one_line(info: ModelInfo) -> str:
    if not info.teaching:
        return f"{len(info.taxa)} taxa. {info.description}".strip()
    about = dict.fromkeys(one.taxon for one in info.teaching.learnt or info.teaching.unlearnt)
    names = ", ".join(knowledge.taxon(taxon).name for taxon in about)
    return f"{len(info.taxa)} taxa. Taught from {info.teaching.photos} photos: {names}"


def taxon_quality(info: ModelInfo) -> pd.DataFrame:
    """A row for each taxon, the best first. The figures are NaN where it was not measured."""
    measured = info.quality.taxa if info.quality else {}
    taught = {one.taxon for one in info.teaching.learnt if one.new} if info.teaching else set()
    rows = [
        {
            "taxon": taxon.id,
            "name": taxon.name,
            "role": taxon.role,
            "training_photos": info.training_photos.get(taxon.id),
            "few_photos": info.known_from_few_photos(taxon.id),
            "grade": TAUGHT if taxon.id in taught else NOT_MEASURED,
        }
        | dict.fromkeys(("photos", "precision", "recall", "f1", "average_precision"), float("nan"))
        for taxon in map(knowledge.taxon, info.taxa)
    ]
    for row in rows:
        if quality := measured.get(str(row["taxon"])):
            row |= quality.model_dump() | {"grade": _grade(quality, bool(row["few_photos"]))}
    return pd.DataFrame(rows).sort_values(["f1", "name"], ascending=[False, True])


def _grade(quality: TaxonQuality, few_photos: bool) -> str:
    """How well a taxon is known, in words.

    Three right answers out of three are no ground for trust, and a few training photos none for the best grade.
    """
    f1 = quality.f1 if quality.photos >= FEWEST_TO_PRAISE else 0
    f1 = min(f1, GRADES["Usually right"]) if few_photos else f1
    return next(word for word, least in GRADES.items() if f1 >= least)


def megabytes(folder: Path) -> float:
    return sum(file.stat().st_size for file in folder.rglob("*.safetensors")) / 1e6


def comparison() -> list[Table]:
    """The published systems, as measured for this release."""
    return _Comparison.model_validate_json(COMPARISON.read_bytes()).tables if COMPARISON.exists() else []
