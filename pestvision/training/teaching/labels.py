"""What a set of examples teaches: which labels to add, which to hold back, and how well that works."""

from collections import Counter
from dataclasses import dataclass

import torch
from scipy.special import logit
from torch import Tensor
from torch.nn import functional

from pestvision import knowledge
from pestvision.inference.kinship import kinship
from pestvision.models.files import Memory
from pestvision.models.info import ModelInfo
from pestvision.models.taught import Probes, contested
from pestvision.models.teaching_info import Learnt, Unlearnt
from pestvision.records import InputError
from pestvision.training.collection.sources import FEWEST_PHOTOS
from pestvision.training.teaching.examples import Example
from pestvision.training.teaching.probes import choose_threshold, fit_probes

# Photos of other things for each photo of a taught taxon, and right uses of a name for each wrong one.
RARITY = 30
RARITY_OF_MISTAKES = 20
# A name given to this share of a taxon's photos is taken for a mistake, not for a second animal.
USUAL_MISTAKE = 0.3


@dataclass(frozen=True)
class Learning:
    taxa: list[str]
    probes: Probes
    memory: Memory
    learnt: list[Learnt]
    unlearnt: list[Unlearnt]


def learn(info: ModelInfo, memory: Memory, examples: list[Example]) -> Learning:
    """`info` and `memory` are the trained model's. Its remembered photos stand for everything else that it knows."""
    counts = Counter(taxon for example in examples for taxon in example.present)
    enough = sorted(taxon for taxon, count in counts.items() if count >= FEWEST_PHOTOS)
    taxa = info.taxa + [taxon for taxon in enough if taxon not in info.taxa]
    rows = _Rows(taxa, memory, examples)
    to_add = [label for label in map(taxa.index, enough) if (rows.own(label) & ~rows.found[:, label]).any()]
    mistakes = rows.mistakes([taxa.index(taxon) for taxon in enough])
    to_hold_back = [label for label in range(len(taxa)) if mistakes[:, label].sum() >= FEWEST_PHOTOS]
    if not to_add + to_hold_back:
        raise InputError(_nothing_to_learn(bool(enough)))

    labels = to_add + to_hold_back
    adds = torch.arange(len(labels)) < len(to_add)
    plain = ~rows.present.any(1, keepdim=True)
    targets = torch.cat([rows.present[:, to_add], mistakes[:, to_hold_back], rows.present, plain], dim=1)
    rivals = functional.pad(functional.pad(~rows.kin[labels], (0, 1), value=True), (len(labels), 0)) & adds[:, None]
    fit = fit_probes(rows.embeddings, targets, remembered=len(memory.labels))
    adding, holding_back = contested(fit.held_out, rivals).T.split([len(to_add), len(to_hold_back)])
    added = [_add(rows, *probe, new=probe[0] >= len(info.taxa)) for probe in zip(to_add, adding, strict=True)]
    held = [_hold_back(rows, *probe, mistakes[:, probe[0]]) for probe in zip(to_hold_back, holding_back, strict=True)]

    thresholds = logit([info.thresholds.get(taxa[label], 0.5) for label in labels])
    probes = Probes(
        fit.centre,
        fit.anchors,
        fit.weights,
        rivals,
        torch.tensor([level for level, _ in (*added, *held)]),
        torch.tensor(labels),
        adds,
        torch.tensor((thresholds - info.offset) / info.scale, dtype=torch.float32),
    )
    return Learning(taxa, probes, Memory(rows.embeddings, rows.present), [r for _, r in added], [r for _, r in held])


class _Rows:
    """The remembered photos, then the examples, as tables [N, T]."""

    def __init__(self, taxa: list[str], memory: Memory, examples: list[Example]) -> None:
        def table(sets: list[frozenset[str]]) -> Tensor:
            marked = torch.tensor([[taxon in chosen for taxon in taxa] for chosen in sets])
            return torch.cat([torch.zeros(remembered, len(taxa), dtype=torch.bool), marked])

        remembered, trained_taxa = memory.labels.shape
        self.taxa = taxa
        self.names = [""] * remembered + [example.name for example in examples]
        self.embeddings = torch.cat([memory.embeddings, torch.stack([example.embedding for example in examples])])
        self.is_example = torch.arange(len(self.names)) >= remembered
        self.present = table([example.present for example in examples])
        self.present[:remembered, :trained_taxa] = memory.labels
        self.absent = table([example.absent for example in examples])
        self.said = table([example.said for example in examples])
        narrower = torch.from_numpy(kinship(taxa))
        # "Ladybird" is a right answer for a beetle.
        self.found = self.said | (self.said.float() @ narrower.float()).bool()
        self.kin = narrower | narrower.T | torch.eye(len(taxa), dtype=torch.bool)

    def own(self, label: int) -> Tensor:
        return self.present[:, label] & self.is_example

    def others(self, label: int) -> Tensor:
        """Photos known not to show the taxon. One labelled only with a broader or narrower name may show it."""
        return ~self.present[:, self.kin[label]].any(1)

    def mistakes(self, taught: list[int]) -> Tensor:
        """Where a name is wrong: a person rejected it, or the network usually gives it to a taught taxon."""
        wrong = self.absent & self.said
        linked = {frozenset((link.enemy, link.pest)) for link in knowledge.links()}
        for label in taught:
            own = self.own(label)
            usual = (self.said & ~self.present)[own].float().mean(0) >= USUAL_MISTAKE
            # An enemy is often photographed on its prey, which is then really there.
            may_be_there = torch.tensor([{self.taxa[label], other} in linked for other in self.taxa])
            wrong |= own[:, None] & ~self.present & usual & ~self.kin[label] & ~may_be_there
        return wrong


def _add(rows: _Rows, label: int, responses: Tensor, new: bool) -> tuple[float, Learnt]:
    own, others, before = rows.own(label), rows.others(label), rows.found[:, label]
    level = choose_threshold(responses[own], before[own], responses[others], RARITY)
    fires = responses > level
    missed = own & ~before & ~fires
    alarms = [[rows.taxa[i] for i in row.nonzero()[:, 0]] or [""] for row in rows.present[others & fires]]
    return level, Learnt(
        taxon=rows.taxa[label],
        new=new,
        photos=int(own.sum()),
        found_before=int((own & before).sum()),
        found=int(own.sum() - missed.sum()),
        missed=[rows.names[row] for row in missed.nonzero()[:, 0]],
        other_photos=int(others.sum()),
        false_alarms=dict(Counter(names[0] for names in alarms).most_common()),
    )


def _hold_back(rows: _Rows, label: int, responses: Tensor, mistaken: Tensor) -> tuple[float, Unlearnt]:
    said, right = rows.said[:, label], rows.present[:, label]
    level = choose_threshold(
        responses[mistaken], torch.zeros(int(mistaken.sum())), responses[right], RARITY_OF_MISTAKES
    )
    fires = responses > level
    return level, Unlearnt(
        taxon=rows.taxa[label],
        wrong_before=int((mistaken & said).sum()),
        wrong=int((mistaken & said & ~fires).sum()),
        right_photos=int(right.sum()),
        right_lost=int((right & fires).sum()),
    )


def _nothing_to_learn(enough_photos: bool) -> str:
    if enough_photos:
        return (
            "There is nothing to learn: the model already names all of these photos. Teach it with ones that it misses."
        )
    return f"There is nothing to learn yet: it takes {FEWEST_PHOTOS} different photos of a taxon, or of one mistake."
