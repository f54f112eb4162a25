import base64
import html
import re
import shutil
import subprocess
from datetime import date, datetime

import pytest
import shapely
from typer.testing import CliRunner

from pestvision import knowledge
from pestvision.cli import app
from pestvision.example.farm import load_example
from pestvision.records import InputError
from pestvision.reports.farm import Farm
from pestvision.reports.weekly import grower_report, report_file_name, weekly_report
from pestvision.reports.weekly.content import gather
from pestvision.reports.weekly.pictures import MOST_PHOTOS
from pestvision.scouting.tally import Tally
from pestvision.scouting.visit import Treatment, Visit
from pestvision.store import corrections
from pestvision.store.farm.preferences import set_preferences
from pestvision.store.farm.stations import save_station
from pestvision.store.farm.tallies import add_tallies
from pestvision.store.farm.thresholds import save_threshold
from pestvision.store.farm.visits import save_visit
from pestvision.store.fields import add_field, find_field
from tests.store.builders import add_analysed, add_queued
from tests.store.farm_builders import add_treatments

DAY, WEEK = date(2026, 6, 30), "2026-W27"
IN_FIELD = {"taken_at": datetime(2026, 6, 30, 10), "position": (51.9855, 5.6635)}
HOSTILE = ["{{7*7}}", "<img src=x onerror=alert(1)>", '#read("main.typ") $x$ *b* ]', "![](http://a.invalid/x)"]


def onions(store, name="Onions"):
    field_id = add_field(store, name, "onion", shapely.box(5.663, 51.985, 5.665, 51.986))
    for stop in range(4):
        save_station(store, field_id, f"Stop {stop}", 51.9855, 5.6632 + stop * 0.0005)
    counted = {"thrips": 40, "orius": 2}
    add_tallies(
        store,
        [Tally(DAY, name, f"Stop {stop}", taxon, n, "leaf", 10) for stop in range(4) for taxon, n in counted.items()],
    )
    return field_id


def html_text(data):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", data.decode())).split())


def pdf_text(data):
    if not shutil.which("pdftotext"):
        pytest.skip("needs pdftotext, from Poppler")
    return " ".join(subprocess.check_output(["pdftotext", "-raw", "-", "-"], input=data).decode().split())


TEXT_OF = {"html": html_text, "pdf": pdf_text}


@pytest.mark.parametrize("ending", TEXT_OF)
def test_both_formats_give_the_decision_its_source_the_map_the_log_and_the_photos(store, ending):
    field_id = onions(store)
    add_treatments(store, [Treatment(DAY, "Onions", "release", "Sachets", "orius", "2 per m2", target="thrips")])
    add_analysed(store, {"thrips": 3}, name="IMG_7.jpg", **IN_FIELD)
    add_queued(store, **IN_FIELD)
    text = TEXT_OF[ending](weekly_report(store, field_id, None, ending))
    for words in (
        "Week 27, 29 Jun to 5 Jul 2026",
        "Above threshold: Thrips, ",
        "4 per leaf",
        "from 40 leaves",
        "Ontario",
        "Minute pirate bugs · 0.2 per leaf",
        "Against the threshold, 25 m cells",
        "Minute pirate bugs, Sachets,",
        "no untreated control",
        "Thrips (3)",
        "IMG_7.jpg",
        "leave out 1 photo still waiting",
    ):
        assert words in text
    assert "made up" not in text


@pytest.mark.parametrize("ending", TEXT_OF)
def test_a_growers_report_opens_with_the_advice_and_has_the_figures_of_the_screen(store, ending):
    set_preferences(store, adviser="Example adviser", area="acres")
    add_field(store, "Unvisited", grower="Miller")
    add_field(store, "House", "cucumber", shapely.box(5.663, 51.985, 5.665, 51.986), "Miller")
    save_threshold(store, "thrips", "cucumber", None, "card", "count", 12.5)
    card = [Tally(DAY, "House", None, "thrips", 23, "card", 1)]
    save_visit(store, Visit(DAY, "House", "Miller", advice="Release mites.", recheck_on=date(2026, 7, 3), tallies=card))
    save_visit(store, Visit(DAY, "House", "Jones", advice="Not for Miller."))
    text = TEXT_OF[ending](grower_report(store, "miller", None, ending))
    in_order = [
        "from Example adviser",
        "Release mites.",
        "Recheck on Friday 3 Jul",
        "Unvisited",
        "3.78 acres",
        "12.5 per card",
    ]
    places = [text.index(words) for words in in_order]
    assert places == sorted(places) and "Not for Miller" not in text
    [decision] = gather(store, find_field(store, "House", "Miller")).fields[0].decisions
    assert decision.interval == "–" and "too few for an interval" in text


def test_a_sheets_scout_signs_the_advice_and_the_summary_gives_the_figure(store):
    field_id = add_field(store, "Mill", "cotton")
    add_tallies(store, [Tally(DAY, "Mill", None, "aphid", 1200, "leaf", 20, scout="Example scout")])
    save_visit(store, Visit(DAY, "Mill", advice="Spray."))
    report = gather(store, field_id)
    assert report.advice_title == "Recommendations from Example scout"
    assert report.advice[0].summary == "Above threshold: Aphids, 60 per leaf."


def test_the_html_is_whole_by_itself_and_gives_no_position_away(store):
    field_id = onions(store)
    add_analysed(store, {"thrips": 3}, **IN_FIELD)
    page = weekly_report(store, field_id, WEEK, "html").decode()
    addresses = re.findall(r'(?:src|href)="([^"]*)"', page)
    assert all(address.startswith("data:") for address in addresses)
    assert "<script" not in page
    drawings = [base64.b64decode(address.split(",")[1]).decode() for address in addresses if "image/svg" in address]
    assert len(drawings) == 2
    assert not re.search(r"51\.985|5\.663", page + "".join(re.findall(r">([^<]+)</text>", "".join(drawings))))


@pytest.mark.parametrize("ending", TEXT_OF)
def test_names_stay_text(store, ending):
    name = " ".join(HOSTILE[:2])
    field_id = onions(store, name)
    knowledge.add_taxon("odd", "$\\x$ <b>& 斑潜蛾 \x07", "pest")
    add_tallies(store, [Tally(DAY, name, "Stop 0", "odd", 5, "leaf", 5)])
    sprays = [Treatment(DAY, name, "spray", what) for what in HOSTILE[:2]]
    save_visit(store, Visit(DAY, name, advice="\n".join(HOSTILE), note=HOSTILE[2], treatments=sprays))
    data = weekly_report(store, field_id, WEEK, ending)
    text = TEXT_OF[ending](data)
    assert all(words in text for words in (name, *HOSTILE, "$\\x$ <b>&"))
    assert b"<img src=x" not in data or ending == "pdf"


def test_names_in_any_script_make_a_pdf(store):
    field_id = onions(store, "Поле Ελιές حقل 北の畑 खेत 🌱")
    assert "Поле Ελιές" in pdf_text(weekly_report(store, field_id, WEEK, "pdf"))


def test_not_sampled_not_assessed_and_nothing_found_are_told_apart(store):
    field_id = add_field(store, "Bare", "kale", shapely.box(5.663, 51.985, 5.665, 51.986))
    with pytest.raises(InputError, match="Nothing has been counted in 'Bare'"):
        gather(store, field_id)
    assert "not sampled" in gather(store, field_id, WEEK).advice[0].summary
    add_analysed(store, not_assessed="Too dark.", **IN_FIELD)
    assert "could be assessed" in gather(store, field_id, WEEK).advice[0].summary
    add_analysed(store, **IN_FIELD)
    assert "No pest or disease was found" in gather(store, field_id, WEEK).advice[0].summary
    assert weekly_report(store, field_id, WEEK, "pdf").startswith(b"%PDF")


def test_an_unchecked_threshold_says_so(store):
    field_id = add_field(store, "Tunnel", "tomato")
    add_tallies(store, [Tally(DAY, "Tunnel", None, "whitefly", 300, "leaf", 30)])
    [decision] = gather(store, field_id).fields[0].decisions
    assert "(not checked)" in dict(decision.facts)["Threshold"]


def test_a_rare_taxon_gets_a_photo_and_corrections_apply(store):
    field_id = add_field(store, "Kale", "kale", shapely.box(5.663, 51.985, 5.665, 51.986))
    rare = add_analysed(store, {"spider": 1}, **IN_FIELD)
    corrections.set_label(store, rare, "spider", present=False)
    corrections.set_label(store, rare, "ladybird", present=True)
    for count in range(1, MOST_PHOTOS + 2):
        add_analysed(store, {"whitefly": count}, **IN_FIELD)
    first, second, *others = gather(store, field_id).fields[0].photos
    assert (first.found, second.found, len(others)) == ("Whiteflies (13)", "Ladybirds", MOST_PHOTOS - 2)
    assert "corrected" in second.caption


def test_the_example_is_marked_and_its_greenhouse_gets_a_plan():
    example = load_example()
    report = gather(example, find_field(example, "Greenhouse"))
    assert "made up" in report.cautions[0]
    assert "Against the threshold, by station" in [one.map.title for one in report.fields[0].decisions]


def test_a_file_name_holds_no_path():
    assert report_file_name('../../北 "x"\r\n', WEEK, "pdf") == "北-x-2026-W27.pdf"


def test_the_command(store, tmp_path):
    def run(field="ONIONS", out="week.PDF", week="2026-w27"):
        return CliRunner().invoke(app, ["report", "--field", field, "--week", week, "--out", str(tmp_path / out)])

    onions(store)
    assert run(out="week.docx").exit_code == 2
    assert "no field called 'Leeks'" in str(run(field="Leeks").exception)
    assert "not a week" in run(week="July").output
    assert not list(tmp_path.glob("week.*"))
    assert run().exit_code == 0
    assert (tmp_path / "week.PDF").read_bytes().startswith(b"%PDF")


def test_a_pdf_says_when_it_has_no_font_for_a_name(store, caplog):
    assert "no font" not in pdf_text(weekly_report(store, onions(store, "Поле"), WEEK, "pdf"))
    # Nüshu, which few machines have a font for.
    pdf = weekly_report(store, onions(store, "Field \U0001b170"), WEEK, "pdf")
    assert "has no font for 1 letter" in pdf_text(pdf) and "nushu" in caplog.text


def test_a_growers_report_reads_the_counts_no_more_often_for_more_fields(store, monkeypatch):
    readings, counts = [], Farm.counts
    monkeypatch.setattr(Farm, "counts", lambda *arguments: readings.append(1) or counts(*arguments))

    def readings_with(*names):
        for name in names:
            add_tallies(store, [Tally(DAY, name, None, "thrips", 40, "leaf", 10, grower="Ash")])
        readings.clear()
        assert all(part.decisions[0].trend for part in gather(store, None, WEEK, "Ash").fields)
        return len(readings)

    assert readings_with("North") == readings_with("South", "East")
