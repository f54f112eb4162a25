"""A detector's description, which detector is in use, and how results name the two models. None of this needs torch."""

import hashlib
import json
from pathlib import Path

from pydantic import BaseModel, ValidationError

from pestvision.models import catalog
from pestvision.models.info import ModelInfo
from pestvision.records import UNNAMED, InputError, Kind

SHIPPED = catalog.SHIPPED / "detector"
INFO = "detector.json"
FORMAT = 2


class Rescoring(BaseModel):
    """A box's logit is gain × its own + output · tanh(hidden × features + hidden_bias) + bias."""

    gain: float
    bias: float
    hidden: list[list[float]]
    hidden_bias: list[float]
    output: list[float]


class DetectorInfo(BaseModel):
    format: int = 1
    name: str
    backbones: list[str]
    # The unnamed insect comes first.
    taxa: list[str]
    # For each kind of photo that it learnt from, the taxa that it counts there and the score from which it does.
    thresholds: dict[Kind, dict[str, float]]
    # Fitted where there were enough validation boxes.
    rescoring: Rescoring | None = None
    # On a plant, boxes that no label backs count only if one has this score; in a photo less like the locator's own
    # than this, only if several have.
    unbacked_above: float = 0.0
    familiar_above: float = -1.0
    sources: dict[str, str] = {}
    budget: str = ""
    limits: list[str] = []
    # Each set's figures.
    validation: dict[str, dict[str, float]] = {}
    test: dict[str, dict[str, float]] = {}

    def write(self, folder: Path) -> None:
        (folder / INFO).write_text(self.model_dump_json(indent=1) + "\n", encoding="utf-8")


def read_info(folder: Path) -> DetectorInfo:
    try:
        info = DetectorInfo.model_validate_json((folder / INFO).read_bytes())
    except (OSError, ValidationError) as error:
        raise InputError(f"{folder} is not a PestVision detector: its {INFO} is missing or damaged.") from error
    if info.format > FORMAT:
        raise InputError(f"The detector in {folder} was made by a newer PestVision. Upgrade to use it.")
    # Format 1 may have chosen this threshold for a second network's scores, which run higher than the scanner's.
    if info.format == 1 and UNNAMED in json.loads((folder / INFO).read_bytes()).get("checked", {}).get("card", []):
        info.thresholds["card"][UNNAMED] = 0.5
    return info


def detector_folder(model: str | Path | None = None) -> Path:
    """The detector in the folder `model`, or else the user's own in models/detector, or else the shipped one."""
    own = [*([Path(model)] if model else []), catalog.users_folder() / "detector"]
    return next((folder for folder in own if (folder / INFO).is_file()), SHIPPED)


def joint_name(recogniser: ModelInfo, detector: Path) -> str:
    return recogniser.name + ("" if detector == SHIPPED else f" + {read_info(detector).name}")


def fingerprint(recogniser: Path, detector: Path) -> str:
    """Twelve hex digits that change with anything in the models' folders that can change an answer."""
    described = {"name", "description", "sources", "budget", "limits", "quality", "left_out", "validation", "test"}
    digest = hashlib.sha256()
    for info in ModelInfo.read(recogniser), read_info(detector), read_info(SHIPPED):
        digest.update(info.model_dump_json(exclude=described).encode())
    for folder in recogniser, detector:
        for file in sorted(folder.rglob("*.safetensors")):
            digest.update(file.read_bytes())
    return digest.hexdigest()[:12]
