"""How each recogniser is trained."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from torch import Tensor

from pestvision.inference.views import PHOTO_SIDE
from pestvision.training.augmentation import mixing
from pestvision.training.augmentation.weather import bad_weather
from pestvision.training.fitting.loop import Schedule
from pestvision.training.photo_sets import PhotoSet

Transform = Callable[[Tensor, Tensor], tuple[Tensor, Tensor]]

# Named before any training. They are never pasted together and are kept out of the prior.
UNSEEN_PAIRS = (
    ("ladybird", "whitefly"),
    ("ladybird", "mealybug"),
    ("lacewing", "thrips"),
    ("lacewing", "spider_mite"),
    ("orius", "aphid"),
    ("spider", "planthopper"),
    ("spider", "stink_bug"),
    ("parasitoid_wasp", "corn_borer"),
)
# Left out altogether, to be taught afterwards from a few photos.
UNSEEN_TAXA = ("colorado_potato_beetle", "dragonfly", "earwig", "fruit_fly", "rice_bug")
# Left out to measure the recipe on other people's photos.
UNSEEN_SOURCES = ("plantdoc", "appleleaf9", "farm-insects", "na-beetles", "ip102-rice", "deepweeds")


@dataclass(frozen=True)
class Recipe:
    description: str
    architecture: str
    schedule: Schedule
    arguments: Mapping[str, Any] = field(default_factory=dict)
    batch_size: int = 64
    size: int = 224
    # Paste photos together, so that the network meets several taxa at once.
    montages: bool = False
    transforms: tuple[Transform, ...] = ()
    pair_weight: float = 0.0
    unseen_pairs: tuple[tuple[str, str], ...] = ()
    unseen_taxa: tuple[str, ...] = ()
    unseen_sources: tuple[str, ...] = ()

    def seen(self, photos: PhotoSet) -> PhotoSet:
        """Without the taxa and the sources that it must not see."""
        return PhotoSet.of(
            photo
            for photo in photos.photos
            if photo.labels.isdisjoint(self.unseen_taxa) and photo.source not in self.unseen_sources
        )

    def scheduled(self, **changes: Any) -> "Recipe":
        """With these fields of its schedule changed, where they are given."""
        given = {name: value for name, value in changes.items() if value is not None}
        return replace(self, schedule=replace(self.schedule, **given))


DEFAULT = Recipe(
    "Names pests, natural enemies, diseases and damage in photos of plants",
    "frozen-hybrid",
    Schedule(
        steps=3200, learning_rate=2e-3, weight_decay=0.2, rate_factors={"patch": 0.7, "embedding": 0.7}, validations=6
    ),
    size=PHOTO_SIDE,
    pair_weight=0.4,
)
LEFT_OUT = replace(DEFAULT, description="The default without six sources", unseen_sources=UNSEEN_SOURCES)

# The papers' systems. Their rates suit pretrained backbones and runs of minutes, so they are not the papers' own.
PAPER_1 = Recipe(
    "Paper 1 as published: a CNN, a spatial Transformer and label co-attention",
    "hybrid",
    Schedule(steps=12_000, accumulate=2, validations=100, patience=10),
    {"backbone": "resnet18", "depth": 2, "direct_evidence": False},
    batch_size=32,
    montages=True,
    transforms=(partial(mixing.pyramid, chance=0.2), mixing.cutmix, mixing.gridmask),
    pair_weight=0.4,
)
HCFORMER = Recipe(
    "Paper 2's HCFormer: a multi-scale CNN and a ViT side by side",
    "hcformer",
    Schedule(steps=3000, learning_rate=1e-3, rate_factors={"backbone": 0.4}),
)
INCEPTION = Recipe(
    "Paper 3's InceptionV3 with channel attention",
    "inception",
    Schedule(
        steps=3000, learning_rate=2e-3, rate_factors={"backbone": 0.12, "head.squeeze": 0.25, "head.excite": 0.25}
    ),
    transforms=(mixing.saturation_and_value, mixing.mixup),
)


def _variant(recipe: Recipe, description: str, **arguments: Any) -> Recipe:
    return replace(recipe, description=description, arguments={**recipe.arguments, **arguments})


def _baseline(description: str, architecture: str, backbone_rate: float) -> Recipe:
    schedule = replace(PAPER_1.schedule, learning_rate=2e-3, rate_factors={"backbone": backbone_rate / 2e-3})
    return replace(
        PAPER_1, description=description, architecture=architecture, arguments={}, schedule=schedule, pair_weight=0.0
    )


RECIPES = {
    "default": DEFAULT,
    "left-out": LEFT_OUT,
    "left-out-no-pair-loss": replace(LEFT_OUT, pair_weight=0.0),
    "held-out": replace(
        DEFAULT,
        description="The default without eight pairs and five taxa, to measure unseen pairs and teaching",
        unseen_pairs=UNSEEN_PAIRS,
        unseen_taxa=UNSEEN_TAXA,
    ),
    "paper-1": PAPER_1,
    "paper-1-no-attention": _variant(PAPER_1, "Paper 1 with a plain average for its co-attention", attention="none"),
    "paper-1-self-attention": _variant(PAPER_1, "Paper 1 with self-attention", attention="self-attention"),
    "paper-1-channel-wise": _variant(PAPER_1, "Paper 1 with channel-wise fusion", attention="channel-wise"),
    "paper-1-no-pair-loss": replace(PAPER_1, description="Paper 1 without its pairwise loss", pair_weight=0.0),
    "paper-1-weather": replace(
        PAPER_1,
        description="Paper 1, also trained on rain, haze, glare, shadow and blur",
        transforms=(*PAPER_1.transforms, bad_weather),
    ),
    "resnet50": _baseline("ResNet-50, trained on the same pictures as paper 1", "resnet50", 6e-4),
    "vit": _baseline("ViT-S/16, trained on the same pictures as paper 1", "vit", 1e-4),
    "hcformer": HCFORMER,
    "hcformer-plain-attention": _variant(HCFORMER, "HCFormer with a ViT's own attention", improved_attention=False),
    "hcformer-vit-only": _variant(
        HCFORMER, "HCFormer with a ViT's own attention and no multi-scale CNN", improved_attention=False, kernels=[]
    ),
    "inception": INCEPTION,
    "inception-no-attention": _variant(INCEPTION, "InceptionV3 alone", attention=False),
}
