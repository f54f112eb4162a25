import csv
import io
import json
import subprocess
import sys
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import pestvision
from pestvision import api, cli
from pestvision.records import Analysis, Failure, Pair, Photo
from pestvision.reports.heatmaps import HeatmapFolder
from pestvision.store import corrections
from pestvision.store.fields import add_field, find_field
from pestvision.store.gallery import list_photos, photo_detail
from pestvision.store.selection import PhotoFilter
from tests.inference.drawn import card
from tests.store.builders import add_analysed, analyse, detections, jpeg
from tests.worker.helpers import work


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)

    def command(*arguments):
        monkeypatch.setattr(sys, "argv", ["pestvision", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            cli.main()
        return ended.value.code, *capsys.readouterr()

    return command


@pytest.mark.parametrize(
    ("command", "needless"),
    [
        ("--help", "numpy pandas PIL pydantic rich sqlalchemy streamlit torch"),
        ("users list", "pandas streamlit torch"),
        ("report --field None --out none.html", "folium streamlit torch"),
    ],
)
def test_a_command_imports_nothing_heavy_that_it_has_no_use_for(command, needless):
    timed = [sys.executable, "-X", "importtime", "-m", "pestvision"]
    said = subprocess.run([*timed, *command.split()], capture_output=True)
    imported = {line.rpartition("|")[2].strip() for line in said.stderr.decode().splitlines()}
    assert "typer" in imported
    assert not imported & set(needless.split())


def test_version(run):
    assert run("--version")[:2] == (0, f"{pestvision.__version__}\n")


def test_output_is_utf_8_whatever_the_code_page(monkeypatch, store):
    add_field(store, "Łąka 田")
    monkeypatch.setattr(sys, "argv", ["pestvision", "fields", "list"])
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252"))
    with pytest.raises(SystemExit):
        cli.main()
    assert "Łąka 田" in sys.stdout.buffer.getvalue().decode()


def test_a_child_process_writes_utf_8_too(monkeypatch, capfdbinary):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    child = [sys.executable, "-c", "raise SystemExit('Jos\\u00e9 \\u7530')"]
    monkeypatch.setattr(cli, "app", lambda *_, **__: subprocess.run(child))
    cli.main()
    assert capfdbinary.readouterr().err.decode().strip() == "José 田"


def test_wildcards_that_a_shell_has_left_are_expanded_in_paths_only(run, store, tmp_path):
    for number, name in enumerate(["a1.jpg", "a[1].jpg", "b1.jpg", "b2.jpg"]):
        (tmp_path / name).write_bytes(jpeg(number))
    status, _, err = run("import", "a[1].jpg", "b*.jpg", "c*.jpg", "--field", "*")
    assert (status, "c*.jpg cannot be read" in err) == (1, True)
    stored = list_photos(store, PhotoFilter(field_id=find_field(store, "*")))
    assert {photo.name for photo in stored} == {"a[1].jpg", "b1.jpg", "b2.jpg"}


@pytest.mark.skipif(sys.platform != "win32", reason="other systems can replace an open file")
def test_an_export_that_is_still_open_in_excel_is_named_and_kept(run, store, tmp_path):
    (tmp_path / "week.csv").write_bytes(b"last week")
    with (tmp_path / "week.csv").open("rb"):
        assert "week.csv is open in another program" in run("export", "counts", "--out", "week.csv")[0]
    assert (tmp_path / "week.csv").read_bytes() == b"last week"


def test_import_names_the_bad_file_stores_the_rest_and_adds_nothing_twice(run, store, tmp_path):
    (tmp_path / "good.JPG").write_bytes(jpeg(1))
    (tmp_path / "[red]empty.jpg").touch()
    status, out, err = run("import", "good.JPG", "[red]empty.jpg", "--field", "North", "--kind", "card")
    assert (status, out) == (1, "1 added, 0 already in the record.\n")
    assert "[red]empty.jpg is empty" in err
    status, out, err = run("import", "good.JPG")
    assert (status, out) == (0, "0 added, 1 already in the record.\n") and err.startswith("Photos with no day")
    [photo] = list_photos(store, PhotoFilter())
    assert (photo.field_id, photo.kind, photo.status) == (find_field(store, "North"), "card", "queued")
    assert "Waiting: 1" in run("status")[1]
    work(store)
    assert run("reanalyze", "--failed")[:2] == (0, "0 queued.\n")
    assert run("reanalyze", "--field", "north")[:2] == (0, "1 queued.\n")


def test_import_names_a_photo_that_is_in_another_field_and_moves_it_only_when_told(run, store, tmp_path):
    (tmp_path / "a.jpg").write_bytes(jpeg(1))
    run("import", "a.jpg", "--field", "North")
    for options, field in (([], "North"), (["--move"], "South")):
        status, _, err = run("import", "a.jpg", "--field", "South", *options)
        assert (status, "a.jpg is already in another field" in err) == (0, not options)
        assert list_photos(store, PhotoFilter())[0].field_id == find_field(store, field)


def test_photos_with_no_day_are_named_and_take_the_one_given(run, store):
    Path("scan.jpg").write_bytes(jpeg())
    Path("own.jpg").write_bytes(jpeg(taken_at=datetime(2026, 6, 1)))
    assert "no field's figures yet: 1" in run("import", "scan.jpg", "own.jpg")[2]
    assert "With no day" in run("status")[1]
    assert "no day" not in run("import", "scan.jpg", "own.jpg", "--date", "2026-06-03")[2]
    assert [str(photo.day) for photo in list_photos(store, PhotoFilter())] == ["2026-06-03", "2026-06-01"]


def test_real_files_import_with_their_size_position_and_time(run, store, formats):
    assert run("import", formats / "photos")[0] == 0
    stored = {Path(photo.name).name: photo for photo in list_photos(store, PhotoFilter(), limit=None)}
    for expected in csv.DictReader((formats / "expected.csv").open(encoding="utf-8")):
        photo = stored[expected["file"]]
        assert f"{photo.width} {photo.height}" == f"{expected['width']} {expected['height']}"
        assert (photo.taken_at.isoformat() if photo.taken_at else "") == expected["taken_at"]
        assert (photo.latitude or 0) == pytest.approx(float(expected["latitude"] or 0), abs=1e-6)


@pytest.mark.parametrize("call", [["analyze"], ["import", "a", "--kind", "leaf"], ["worker", "--device", "tpu"]])
def test_a_wrong_call_ends_with_status_2(run, call):
    assert run(*call)[0] == 2


def test_backup_and_restore(run, store, monkeypatch, tmp_path):
    add_analysed(store, {"aphid": 2})
    assert run("backup", "farm.zip")[0] == 0
    assert "Add --replace" in run("restore", "farm.zip")[0]
    assert run("restore", "gone.zip")[0] == "gone.zip does not exist."
    monkeypatch.setenv("PESTVISION_HOME", str(tmp_path / "new"))
    assert "no record" in run("backup", "farm.zip")[0]
    assert run("restore", "farm.zip")[0] == 0
    assert [photo.labels for photo in list_photos(pestvision.Store.open(), PhotoFilter())] == [("aphid",)]


def test_corrected_boxes_come_out_as_upright_coco(run, store, tmp_path):
    (tmp_path / "turned.jpg").write_bytes(jpeg(1, orientation=6, position=(52, 5)))
    [added] = pestvision.import_photos("turned.jpg")
    analyse(store, added.id, boxes=[((0, 0, 9, 9), "whitefly"), ((20, 50, 30, 62), "whitefly")])
    corrections.remove_box(store, added.id, (0, 0, 9, 9))
    corrections.rename_box(store, added.id, (20, 50, 30, 62), "thrips")
    corrections.confirm(store, add_analysed(store, {"aphid": None}, name="colony.jpg"))
    status, _, err = run("export-boxes", "--out", "set")
    assert status == 0 and "colony.jpg is left out" in err
    splits = [json.loads((tmp_path / "set" / f"{split}.json").read_text()) for split in ("train", "val")]
    [coco] = [split for split in splits if split["images"]]
    assert [(note["bbox"], note["category_id"]) for note in coco["annotations"]] == [([20, 50, 10, 12], 1)]
    assert coco["categories"] == [{"id": 1, "name": "thrips"}]
    image = Image.open(tmp_path / "set" / "images" / coco["images"][0]["file_name"])
    assert (image.size, dict(image.getexif())) == ((48, 64), {})
    assert "not empty" in run("export-boxes", "--out", "set")[0]


def analysis(name, taxon="aphid"):
    return Analysis(
        Photo(name, "", 64, 48, datetime.fromisoformat("2026-06-01T10:15:00+02:00"), 51.9, 5.6),
        "default",
        labels=(taxon, "ladybird"),
        scores={taxon: np.float32(0.75), "ladybird": 0.123456789},
        pairs=(Pair("ladybird", taxon, 0.5),),
        detections=detections([((1, 2, 3, 4), taxon)]),
        heatmaps={taxon: np.zeros((4, 4), np.uint8)},
        preview=jpeg(),
    )


def test_a_json_line_has_the_same_keys_for_a_result_and_a_failure():
    good, bad = (json.loads(json.dumps(api.as_json(result))) for result in (analysis("a"), Failure("b", "b is empty")))
    assert list(good) == list(bad)
    assert good["taken_at"] == "2026-06-01T10:15:00+02:00"
    assert (good["counts"], good["scores"]) == ({"aphid": 1}, {"aphid": 0.75, "ladybird": 0.123456789})
    assert good["boxes"] == [{"xyxy": [1, 2, 3, 4], "taxon": "aphid", "score": pytest.approx(0.9)}]
    assert (bad["boxes"], bad["width"], bad["error"]) == ([], None, "b is empty")


def test_heatmap_files_neither_collide_nor_leave_their_folder(tmp_path):
    folder = HeatmapFolder(tmp_path / "maps")
    for result in (analysis("a/IMG_1.JPG"), analysis("b/img_1.png"), analysis("../../x.jpg", "../../y")):
        folder.write(result)
    written = {path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*.jpg")}
    assert written == {"maps/IMG_1.aphid.jpg", "maps/img_1-2.aphid.jpg", "maps/x..._.._y.jpg"}


def test_analyze_stores_nothing_and_the_queue_stores_the_same_answer(run, home, tmp_path):
    card([(150, 200), (420, 320), (700, 90)], size=(800, 600)).save(tmp_path / "card.jpg", quality=92)
    (tmp_path / "empty.jpg").touch()
    status, out, _ = run("analyze", "./card.jpg", "empty.jpg", "--json", "--kind", "card")
    good, bad = map(json.loads, out.splitlines())
    assert (status, good["file"], good["kind"], good["error"]) == (1, "./card.jpg", "card", None)
    assert "empty.jpg is empty" in bad["error"]
    assert not home.exists()
    [added] = pestvision.import_photos("card.jpg", kind="card")
    assert pestvision.work() == []
    stored = photo_detail(pestvision.Store.open(), added.id)
    assert (stored.model, stored.photo.not_assessed) == (f"default #{good['weights']}", good["not_assessed"])
    assert [list(box.xyxy) for box in stored.boxes] == [box["xyxy"] for box in good["boxes"]]
    assert stored.scores == pytest.approx(good["scores"], abs=1e-4)
