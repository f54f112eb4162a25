"""Teaching a recogniser from a handful of photos. The result is a model of its own, used only once it is adopted."""

import shutil
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from filelock import FileLock
from safetensors.torch import save_file

from pestvision import knowledge, settings
from pestvision.inference.device_check import checked_analyser
from pestvision.intake.credits import Credit
from pestvision.models import catalog, files
from pestvision.models.info import INFO, ModelInfo
from pestvision.models.taught import PROBES, TRAINED, Probes
from pestvision.models.teaching_info import Change, Teaching
from pestvision.records import Failure, InputError, Request
from pestvision.training.collection.sources import FEWEST_PHOTOS, MOST_PHOTOS, Shown, Withdrawn
from pestvision.training.teaching.examples import Example, load_examples, save_examples, study
from pestvision.training.teaching.labels import Learning, learn


def teach(
    shown: Iterable[Shown | Failure],
    name: str,
    report: Callable[[Failure], None],
    parent: str | Path | None = None,
    try_on: Iterable[Request] = (),
    credits: Sequence[Credit] = (),
    device: str = "auto",
    withdrawn: Withdrawn | None = None,
) -> Teaching:
    """Makes the model `name` from `parent` (by default the one in use), which keeps what that was taught before.

    Only its `withdrawn` photos are forgotten. Photos that cannot be used go to `report`. The result says what would
    change, against `parent`, in `try_on`: previews of stored photos, each named by its photo's hash.
    """
    folder, parent_folder = catalog.new_model_folder(name), catalog.model_folder(parent)
    parent_info = ModelInfo.read(parent_folder)
    before = parent_info.teaching
    analyser = checked_analyser(parent_folder / TRAINED if before else parent_folder, device)
    recognition = analyser.recognition
    given = _merged(study(analyser, _limited(shown), report))
    earlier = load_examples(parent_folder) if before else []
    kept = [one for one in earlier if not (withdrawn and withdrawn.holds(one.sha256, one.from_record))]
    examples = {one.sha256: one for one in kept} | given
    if not given:
        raise InputError("There are no photos to teach from.")

    counts = Counter(taxon for example in examples.values() for taxon in example.present)
    learning = learn(recognition.info, files.load_memory(recognition.folder), list(examples.values()))
    untaught = [Shown(photo, frozenset()) for photo in try_on]
    tried = [one for one in study(analyser, untaught, report) if one.name not in examples]
    parent_probes = Probes(**files.read_tensors(parent_folder / PROBES)) if before else None
    said = [
        (one, _says(parent_probes, parent_info.taxa, one), _says(learning.probes, learning.taxa, one)) for one in tried
    ]
    teaching = Teaching(
        parent=parent_folder.name,
        photos=len(examples),
        learnt=learning.learnt,
        unlearnt=learning.unlearnt,
        too_few={taxon: count for taxon, count in sorted(counts.items()) if count < FEWEST_PHOTOS},
        tried_on=len(tried),
        changes=[
            Change(sha256=one.name, gains=sorted(now - was), loses=sorted(was - now))
            for one, was, now in said
            if now != was
        ],
        forgotten=sum(one.sha256 not in examples for one in earlier),
        credits=list(dict.fromkeys([*(before.credits if before else []), *credits])),
    )
    photos = recognition.info.training_photos
    info = recognition.info.model_copy(
        update={
            "name": name,
            "taxa": learning.taxa,
            "training_photos": photos | {taxon: counts[taxon] for taxon in learning.taxa[len(recognition.info.taxa) :]},
            "teaching": teaching,
        }
    )
    for taxon in set(info.taxa) - set(knowledge.taxa()):
        knowledge.add_taxon(taxon)
    _save(folder, recognition.folder, info, learning, list(examples.values()))
    return teaching


def _limited(shown: Iterable[Shown | Failure]) -> Iterator[Shown | Failure]:
    for count, item in enumerate(shown):
        if count == MOST_PHOTOS:
            raise InputError(f"Teaching takes at most {MOST_PHOTOS:,} photos. Use `pestvision train` for more.")
        yield item


def _merged(examples: Iterable[Example]) -> dict[str, Example]:
    """A photo counts once. Given for two taxa, it shows both."""
    merged: dict[str, Example] = {}
    for example in examples:
        first = merged.get(example.sha256, example)
        present = first.present | example.present
        merged[example.sha256] = replace(first, present=present, absent=(first.absent | example.absent) - present)
    return merged


def _says(probes: Probes | None, taxa: list[str], photo: Example) -> frozenset[str]:
    """The labels that the trained network gives the photo under these probes, or under none."""
    if probes is None:
        return photo.said
    fires = probes.respond(photo.embedding[None])[0] > 1
    added = {taxa[label] for label in probes.labels[fires & probes.adds]}
    held_back = {taxa[label] for label in probes.labels[fires & ~probes.adds]}
    return photo.said - held_back | added


def _save(folder: Path, trained: Path, info: ModelInfo, learning: Learning, examples: list[Example]) -> None:
    """Built under a hidden name, so that a crash leaves no half of a model."""
    with _drafting(folder.parent) as draft:
        (draft / TRAINED).mkdir(parents=True)
        for file in (INFO, files.WEIGHTS, files.MEMORY):
            shutil.copyfile(trained / file, draft / TRAINED / file)
        save_file({name: value.contiguous() for name, value in learning.probes._asdict().items()}, draft / PROBES)
        files.save_memory(draft, learning.memory)
        save_examples(draft, examples)
        info.write(draft)
        draft.rename(folder)


@contextmanager
def _drafting(models: Path) -> Iterator[Path]:
    """Room for one draft at a time, so any other was left by a run that was killed."""

    def clear() -> None:
        for draft in models.glob(".teaching*"):
            shutil.rmtree(draft)

    with FileLock(settings.home() / "run" / "teaching.lock"):
        clear()
        try:
            yield models / ".teaching"
        finally:
            clear()
