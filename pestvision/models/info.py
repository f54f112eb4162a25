"""A recogniser's description: all that is known about a set of weights. Reading one needs no torch."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from pestvision.models.teaching_info import Teaching
from pestvision.records import InputError

INFO = "card.json"
FEW_PHOTOS = 50


class TaxonQuality(BaseModel):
    photos: int
    precision: float
    recall: float
    f1: float
    average_precision: float


class Confusion(BaseModel):
    truth: str
    said: str
    photos: int


class CalibrationBin(BaseModel):
    score: float
    share_right: float
    labels: int


class Quality(BaseModel):
    """Measured on one split. Shares run from 0 to 1."""

    split: str
    photos: int
    figures: dict[str, float]
    taxa: dict[str, TaxonQuality]
    confusions: list[Confusion]
    calibration: list[CalibrationBin]
    milliseconds_a_photo: float | None = None
    device: str | None = None


class Routes(BaseModel):
    """How each route gives a taxon's log-odds. Fitting starts from these values, and a model without a fit keeps them.

    In a view: gain × the recogniser's log-odds + bias - distance × how much nearer another kind of remembered photo is
    + rivalry × (its share of the view's odds - 1/2).
    By a crop: crop_gain × its log-odds there + crop_backing × those in the whole photo + crop_bias.
    By specks: specks_gain × ln(their number) + specks_backing × the best view's log-odds + specks_bias.
    """

    gain: float = 1.0
    bias: float = 0.0
    distance: float = 3.0
    rivalry: float = 2.0
    crop_gain: float = 0.6
    crop_backing: float = 0.4
    crop_bias: float = 0.0
    specks_gain: float = 1.0
    specks_backing: float = 0.8
    specks_bias: float = 0.0


class ModelInfo(BaseModel):
    format: int = 1
    name: str
    description: str = ""
    architecture: str
    arguments: dict[str, Any] = {}
    taxa: list[str]
    # A photo is squashed to a square of this side.
    size: int = 224
    # score = sigmoid(scale × logit + offset)
    scale: float = 1.0
    offset: float = 0.0
    thresholds: dict[str, float] = {}
    # The least cosine similarity to a remembered training photo, below which nothing is reported.
    familiar_above: float = -1.0
    # The same for the photos of one taxon, below which a broader name is given in its place.
    alike_above: dict[str, float] = {}
    # Symptoms known only from picked leaves on a plain ground, and so named only there.
    picked_only: list[str] = []
    routes: Routes = Routes()
    parameters: int = 0
    training_photos: dict[str, int] = {}
    sources: dict[str, str] = {}
    budget: str = ""
    limits: list[str] = []
    quality: Quality | None = None
    # The figures of the same recipe on sources that it was trained without.
    left_out: dict[str, float] = {}
    teaching: Teaching | None = None

    def known_from_few_photos(self, taxon: str) -> bool:
        return self.training_photos.get(taxon, FEW_PHOTOS) < FEW_PHOTOS

    def write(self, folder: Path) -> None:
        partial = folder / f"{INFO}.partial"
        partial.write_text(self.model_dump_json(indent=1) + "\n", encoding="utf-8")
        partial.replace(folder / INFO)

    @classmethod
    def read(cls, folder: Path) -> "ModelInfo":
        try:
            info = cls.model_validate_json((folder / INFO).read_bytes())
        except (OSError, ValidationError) as error:
            raise InputError(f"{folder} is not a PestVision model: its {INFO} is missing or damaged.") from error
        if info.format > cls.model_fields["format"].default:
            raise InputError(f"The model in {folder} was made by a newer PestVision. Upgrade to use it.")
        return info
