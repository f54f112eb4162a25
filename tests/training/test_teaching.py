import shutil
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

from pestvision import knowledge
from pestvision.cli import app
from pestvision.inference.analyser import Analyser
from pestvision.intake.credits import Credit, add_credit
from pestvision.models import catalog
from pestvision.models.info import ModelInfo
from pestvision.records import InputError, Request
from pestvision.store import corrections
from pestvision.store.files import preview_path
from pestvision.store.gallery import list_photos
from pestvision.store.photos import add_photos, delete_photos
from pestvision.store.queries.corrected import count_corrected
from pestvision.store.selection import PhotoFilter
from pestvision.store.storage.disk import keep
from pestvision.training.collection import library, sources
from pestvision.training.teaching import teach
from pestvision.training.teaching.run import run_teaching
from tests.inference.drawn import request
from tests.store.builders import analyse
from tests.training.pupil import KNOWN, drawn, png, save_pupil, write_photos


@pytest.fixture(scope="module")
def pupil(tmp_path_factory):
    return save_pupil(tmp_path_factory.mktemp("models") / "pupil")


@pytest.fixture
def photos(tmp_path):
    write_photos(tmp_path / "photos" / "Blue bug", "blue_bug", 6)
    return tmp_path / "photos"


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def read(model, *images):
    return Analyser(model, "cpu").analyse([replace(request(image), kind="plant") for image in images])


def test_a_taught_taxon_is_found_in_new_photos_and_the_others_keep_their_scores(pupil, photos, tmp_path):
    parent = shutil.copytree(pupil, tmp_path / "parent")
    unseen = [drawn(taxon, 500) for taxon in ("blue_bug", *KNOWN, None)]
    before = read(parent, *unseen)

    result = run("teach", photos, "--name", "mine", "--model", parent)
    shutil.rmtree(parent)
    after = read("mine", *unseen)

    assert result.exit_code == 0 and "Blue bug: new. Found in 6 of your 6 photos" in result.stdout
    assert [one.labels for one in after] == [("blue_bug",), (), (), (), ()]
    assert [[one.scores[taxon] for taxon in KNOWN] for one in after] == [
        [one.scores[taxon] for taxon in KNOWN] for one in before
    ]
    assert knowledge.taxa()["blue_bug"].role == "other"
    assert catalog.active_model() == catalog.DEFAULT
    assert ModelInfo.read(catalog.model_folder("mine")).known_from_few_photos("blue_bug")


def test_a_taught_label_has_a_heatmap_on_the_animal(pupil, photos):
    teach(sources.from_folder(photos), "mine", pytest.fail, pupil)
    left, right = read("mine", drawn("blue_bug", 1, left=True), drawn("blue_bug", 1, left=False))
    peaks = [np.argmax(one.heatmaps["blue_bug"].max(0)) for one in (left, right)]
    assert peaks[0] < 3 <= peaks[1]


def test_a_taught_model_is_taught_again_without_its_photos(pupil, photos, tmp_path):
    credit = Credit("0.png", "(c) an observer", "cc-by", "https://example.org/1")
    add_credit(photos / "Blue bug", credit)
    run("teach", photos, "--name", "first", "--model", pupil, "--pest", "blue_bug", "--adopt")
    shutil.rmtree(photos)
    write_photos(photos / "white_wasp", "white_wasp", 5)

    run("teach", photos, "--name", "second", "--enemy", "white_wasp:blue_bug,Aphids")

    answers = read("second", drawn("blue_bug", 500), drawn("white_wasp", 500))
    assert [one.labels for one in answers] == [("blue_bug",), ("white_wasp",)]
    assert {link.pest for link in knowledge.links() if link.enemy == "white_wasp"} == {"blue_bug", "aphid"}
    teaching = ModelInfo.read(catalog.model_folder("second")).teaching
    assert (teaching.parent, teaching.photos, teaching.credits) == ("first", 11, [credit])
    assert "* first: 4 taxa. Taught from 6 photos: Blue bug" in run("models").stdout
    assert "* second" in run("models", "--use", "second").stdout


def test_a_bad_file_is_named_and_a_copy_counts_once(pupil, photos):
    (photos / "Blue bug" / "broken.jpg").write_bytes(b"not a photo")
    shutil.copy(photos / "Blue bug" / "0.png", photos / "Blue bug" / "copy.png")
    write_photos(photos / "white_wasp", "white_wasp", 4)
    write_photos(photos / "None", None, 2)

    result = run("teach", photos, "--name", "mine", "--model", pupil)

    assert result.exit_code == 1 and "broken.jpg is damaged" in result.stderr
    assert "of your 6 photos" in result.stdout and "too few photos: White wasp (4)" in result.stdout
    assert ModelInfo.read(catalog.model_folder("mine")).taxa == [*KNOWN, "blue_bug"]


def test_four_photos_leave_no_model(pupil, tmp_path):
    write_photos(tmp_path / "few" / "blue_bug", "blue_bug", 4)
    with pytest.raises(InputError, match="takes 5 different photos"):
        teach(sources.from_folder(tmp_path / "few"), "mine", pytest.fail, pupil)
    assert list(catalog.models()) == [catalog.DEFAULT] and "blue_bug" not in knowledge.taxa()


def test_learns_from_corrections_and_says_which_other_photos_would_change(pupil, store):
    shown = [*["ladybird"] * 6, None]
    added = list(add_photos(store, [Request(f"{i}.png", png(taxon, i)) for i, taxon in enumerate(shown)]))
    for photo in added:
        analyse(store, photo.id)
    stored = list_photos(store, PhotoFilter(), "oldest")
    for photo, taxon in zip(stored, shown, strict=True):
        keep(preview_path(store, photo.sha256), png(taxon, photo.id + 100))
    for photo in stored[:5]:
        corrections.set_label(store, photo.id, "ladybird", present=True)

    taught = teach(sources.from_corrections(store), "mine", pytest.fail, pupil, sources.latest_photos(store))

    (learnt,) = taught.learnt
    assert (learnt.new, learnt.found_before, learnt.found, count_corrected(store, "plant")) == (False, 0, 5, 5)
    assert taught.tried_on == 2
    assert [(change.sha256, change.gains) for change in taught.changes] == [(stored[5].sha256, ["ladybird"])]

    # Built on that model, the same photos change nothing more. And what has been removed since is forgotten.
    library.add_photos("blue_bug", [Request("a.png", png("blue_bug", seed)) for seed in range(6)])
    again = run_teaching(store, "again", "mine", library.library(), False, pytest.fail)
    assert (again.photos, again.tried_on, again.changes) == (11, 2, [])
    library.remove_photo(library.photos_by_taxon()["blue_bug"][0])
    delete_photos(store, [stored[0].id])
    (killed := catalog.users_folder() / ".teaching_killed" / "model").mkdir(parents=True)
    last = run_teaching(store, "last", "again", library.library(), False, pytest.fail)
    assert (last.photos, last.forgotten, [learnt.taxon for learnt in last.learnt]) == (9, 2, ["blue_bug"])
    assert not killed.parent.exists()


@pytest.mark.parametrize(
    ("name", "taxon"),
    [
        ("Aphids", "aphid"),
        ("APHID", "aphid"),
        ("spider mites", "spider_mite"),
        ("Whiteflies", "whitefly"),
        ("Aphis gossypii", "cotton_aphid"),
        ("Aphis nerii", "aphis_nerii"),
        ("../../Leaf miner", "leaf_miner"),
        ("褐飞虱", "褐飞虱"),
    ],
)
def test_a_name_gives_a_known_taxon_or_a_safe_new_id(name, taxon):
    assert sources.taxon_id(name) == taxon


def test_a_folder_of_loose_photos_says_what_to_do(tmp_path):
    write_photos(tmp_path / "loose", "blue_bug", 5)
    with pytest.raises(InputError, match="subfolder named after it"):
        run("teach", tmp_path / "loose", "--name", "mine")


def test_a_role_can_be_changed_and_its_links_go_with_it():
    sources.describe("Zygogramma", "enemy", ["aphid"])
    sources.describe("zygogramma", "pest", ["ladybird"])
    assert knowledge.taxa()["zygogramma"].name == "Zygogramma"
    assert [(link.enemy, link.pest) for link in knowledge.links() if link.own] == [("ladybird", "zygogramma")]


def test_a_species_of_a_known_taxon_is_a_kind_of_it():
    assert knowledge.taxon(sources.describe("Aphis nerii", "pest")).broader == ("aphid",)
