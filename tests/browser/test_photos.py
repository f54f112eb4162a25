import html
import io
import re

import pytest
from PIL import Image, ImageDraw
from playwright.sync_api import expect

from pestvision.store.gallery import photo_detail
from pestvision.ui.photos.viewer import HEATMAP_SIDE
from tests.browser.served import choose, click_photo, go_to, press, serve, settle, visit
from tests.conftest import SHARED
from tests.store.builders import add_analysed, add_queued, analyse, jpeg


def field_photo():
    """A GPS-tagged JPEG, and whether it really shows a ladybird among aphids."""
    real = SHARED / "corpus" / "photos/composite/c22e2fa970.webp"
    if real.exists():
        picture = Image.open(real).convert("RGB")
    else:
        picture = Image.effect_noise((800, 600), 60).convert("RGB")
        ImageDraw.Draw(picture).ellipse((150, 150, 650, 450), "green", "darkgreen", 6)
    file = io.BytesIO()
    picture.save(file, "JPEG", quality=95, exif=Image.open(io.BytesIO(jpeg(position=(51.985, 5.663)))).info["exif"])
    return {"name": "beans.jpg", "mimeType": "image/jpeg", "buffer": file.getvalue()}, real.exists()


def test_a_newcomers_photo_reaches_the_map_its_heatmap_and_the_pair_graph(page, home):
    photo, real = field_photo()
    with serve(home) as dashboard:
        # From the empty dashboard to the map in three clicks.
        visit(page, dashboard.url)
        go_to(page, "Upload")
        with page.expect_file_chooser() as picker:
            page.get_by_test_id("stFileUploaderDropzone").locator("button").click()
        picker.value.set_files(photo)
        # A first run downloads the backbone and prepares it for this processor.
        problem = page.get_by_test_id("stAlert")
        expect(page.locator(".gallery li").or_(problem)).to_be_visible(timeout=600_000)
        assert problem.all_inner_texts() == []
        settle(page, polls_too=True)
        press(page, "See the map")
        cells = page.frame_locator("iframe").locator(".leaflet-overlay-pane :is(path, canvas)")
        expect(cells.first).to_be_visible()

        go_to(page, "Photos")
        page.locator(".gallery .open").click()
        expect(page.get_by_text("51.98500, 5.66300, from the photo")).to_be_visible()
        if not real:
            return
        settle(page)
        page.get_by_test_id("stButtonGroup").get_by_text("Ladybirds").click()
        settle(page)
        expect(page.locator(".stage img")).to_have_count(3)
        expect(page.locator(".stage img.heatmap")).to_have_js_property("naturalWidth", HEATMAP_SIDE)
        page.get_by_role("link", name="Pair graph").click()
        expect(page.locator(".js-plotly-plot")).to_contain_text(re.compile("Ladybirds.*Aphids|Aphids.*Ladybirds"))
        go_to(page, "Map")
        expect(page.get_by_text("Aphids in 1 of 1 photo")).to_be_visible()


def test_boxes_are_added_renamed_resized_and_removed_by_clicking(page, dashboard, record):
    boxes = [((100, 100, 140, 140), "whitefly"), ((600, 300, 640, 340), "whitefly")]
    photo = add_analysed(record, boxes=boxes, kind="card", size=(800, 600))
    visit(page, f"{dashboard.url}/Photos?photo={photo}")
    expect(page.get_by_role("button", name="Crop: Whiteflies")).to_have_count(2)

    click_photo(page, 120 / 800, 120 / 600)
    page.get_by_label("Name of the box").select_option("macrolophus")
    handle = page.locator(".handle").last
    expect(page.get_by_text("Natural enemy · 1 counted")).to_be_visible()
    settle(page)
    handle.hover()
    page.mouse.down()
    picture = page.locator(".stage img").first.bounding_box()
    page.mouse.move(picture["x"] + picture["width"] * 150 / 800, picture["y"] + picture["height"] * 150 / 600, steps=4)
    page.mouse.up()

    page.get_by_role("button", name="Crop: Whiteflies").click()
    expect(page.get_by_role("button", name="Crop: Whiteflies", pressed=True)).to_be_visible()
    zoomed = page.locator(".stage img").first.bounding_box()["width"]
    assert zoomed > 2 * picture["width"]
    page.keyboard.press("Delete")
    expect(page.get_by_text("Pest · ")).to_have_count(0)
    assert page.locator(".stage img").first.bounding_box()["width"] == zoomed

    page.get_by_role("button", name="Whole photo").click()
    page.get_by_role("button", name="Add boxes").click()
    page.get_by_label("Name of the box").select_option("thrips")
    for x in (0.3, 0.4, 0.5, 0.6, 0.7):
        click_photo(page, x, 0.8)
    expect(page.get_by_text("Pest · 5 counted")).to_be_visible()

    renamed, *added = photo_detail(record, photo).boxes
    assert (renamed.taxon, renamed.xyxy) == ("macrolophus", pytest.approx((100, 100, 150, 150), abs=3))
    assert {box.taxon for box in added} == {"thrips"}
    assert [(box.xyxy[0] + box.xyxy[2]) / 2 for box in added] == pytest.approx([240, 320, 400, 480, 560], abs=3)
    assert [(box.xyxy[1] + box.xyxy[3]) / 2 for box in added] == pytest.approx([480] * 5, abs=3)


def test_a_box_takes_a_name_that_is_not_listed(page, dashboard, record):
    photo = add_analysed(record, boxes=[((100, 100, 140, 140), "whitefly")], kind="card", size=(800, 600))
    visit(page, f"{dashboard.url}/Photos?photo={photo}")
    page.get_by_role("button", name="Crop: Whiteflies").click()
    page.get_by_label("Name of the box").select_option("")
    box = page.get_by_role("dialog").get_by_role("combobox")
    box.fill("Glass midge")
    page.get_by_role("option", name="Add: Glass midge").click()
    page.get_by_role("button", name="Use this name").click()
    expect(page.get_by_role("button", name="Crop: Glass midge")).to_be_visible()
    settle(page)
    assert [box.taxon for box in photo_detail(record, photo).boxes] == ["glass_midge"]


def press_key(page, key, button):
    """A button takes its key from the moment when it is drawn."""
    expect(page.get_by_role("button", name=button).last).to_be_enabled()
    settle(page)
    page.keyboard.press(key)


def test_on_a_phone_a_photo_opens_at_its_top_and_stays_in_sight_above_its_crops(page, dashboard, record):
    for number in range(7):
        add_analysed(record, {"moth": 20, "bee": 20, "ant": 20}, name=f"moths {number}.jpg")
    page.set_viewport_size({"width": 390, "height": 700})
    visit(page, f"{dashboard.url}/Photos")
    page.get_by_role("button", name="moths 0.jpg").click()
    expect(page.get_by_role("button", name="Gallery")).to_be_in_viewport()
    settle(page)
    page.get_by_role("button", name="Crop: Bees").last.click()
    expect(page.get_by_role("button", name="Gallery")).not_to_be_in_viewport()
    expect(page.get_by_role("button", name="Remove box")).to_be_in_viewport()


def test_a_run_of_photos_is_ticked_described_and_stepped_through(page, dashboard, record):
    name = "<img src=x> ![a](b) :smile: www.farm.example {{7*7}} -> $x$"
    photos = [add_analysed(record, {"earwig": 1}, name=f"{name} {number}") for number in range(4)]
    visit(page, f"{dashboard.url}/Photos")
    choose(page, "With", "Earwigs")
    page.keyboard.press("Escape")
    expect(page.locator(".gallery li")).to_have_count(4)
    page.locator(".gallery input").nth(0).click()
    page.locator(".gallery input").nth(2).click(modifiers=["Shift"])
    press(page, "Where and how, for 3")
    dialog = page.get_by_role("dialog")
    choose(dialog, "Field", "Earwig orchard")
    choose(dialog, "Each photo shows one", "shoot")
    press(dialog, "Save")
    expect(page.get_by_text("Saved for 3 photos: Earwig orchard, one shoot a photo.")).to_be_visible()
    assert [photo_detail(record, photo).photo.unit for photo in photos] == [None, "shoot", "shoot", "shoot"]

    page.locator(".gallery .open").first.click()
    expect(page.get_by_text("Earwig orchard")).to_be_visible()
    press_key(page, "ArrowRight", "Next")
    expect(page).to_have_url(re.compile(f"photo={photos[2]}$"))
    heading = page.locator("strong", has_text="{{7*7}}")
    expect(heading).to_have_text(re.compile("2$"))
    assert heading.inner_html().replace("\u2060", "") == html.escape(f"{name} 2")
    press(page, "Gallery")
    expect(page.locator(".gallery li")).to_have_count(4)


def test_a_file_that_breaks_off_on_its_way_stays_in_sight(page, dashboard):
    def drop(name):
        page.locator("input[type=file]").set_input_files({"name": name, "mimeType": "image/jpeg", "buffer": jpeg()})

    visit(page, f"{dashboard.url}/Upload")
    page.route("**/upload_file/**", lambda route: route.abort(), times=1)
    drop("lost.jpg")
    expect(page.locator("[data-testid=stFileChip][aria-invalid]")).to_be_visible()
    for name, added in [("a.jpg", "1 photo added"), ("b.jpg", "2 photos added")]:
        drop(name)
        expect(page.get_by_text(added, exact=True)).to_be_visible()
        settle(page)
    expect(page.get_by_text("already here")).to_have_count(0)
    expect(page.locator("[data-testid=stFileChipName]:visible")).to_have_text(["lost.jpg"])


def test_review_by_keyboard(page, dashboard, record):
    # Nothing is more doubtful than even odds, and the newest comes first among equals.
    second, first = (add_queued(record, name) for name in ("second.jpg", "first.jpg"))
    for photo in (second, first):
        analyse(record, photo, {"slug": None, "snail": None}, scores={"slug": 0.5, "snail": 0.5})
    visit(page, f"{dashboard.url}/Review")
    for shown, key, button in [
        ("first.jpg", "2", "Not there"),
        ("marked as not there", "y", "Looks right"),
        ("second.jpg", "u", "Not fit to judge"),
        ("Not assessed", "b", "Back"),
    ]:
        expect(page.get_by_text(shown)).to_be_visible()
        press_key(page, key, button)
    expect(page.get_by_text("first.jpg")).to_be_visible()
    reviewed, unfit = (photo_detail(record, photo).photo for photo in (first, second))
    assert (reviewed.labels, reviewed.reviewed) == (("slug",), True)
    assert unfit.not_assessed
