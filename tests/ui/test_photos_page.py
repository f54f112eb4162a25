from dataclasses import replace
from datetime import date, datetime

import pytest

from pestvision import knowledge
from pestvision.models import catalog
from pestvision.models.info import ModelInfo
from pestvision.store.corrections import add_box, remove_box, set_label
from pestvision.store.fields import add_field
from pestvision.store.files import original_path
from pestvision.store.gallery import count_photos, list_photos, photo_detail
from pestvision.store.photos import delete_photos
from pestvision.store.selection import PhotoFilter
from pestvision.ui.photos import browsing
from tests.store.builders import add_analysed, add_queued, analyse
from tests.ui.pages import button, component_data, labelled, open_page, page_text, tiles

PAGE = "pages/2_Photos.py"


def open_photo(photo_id):
    return open_page(PAGE, {"photo": str(photo_id)})


def test_an_empty_gallery_says_what_to_do():
    assert "No photos yet. Upload" in page_text(open_page(PAGE))


@pytest.mark.parametrize("asked", ["99", "-1", "²", "9" * 5000, "1 OR 1"])
def test_an_address_that_names_no_photo(store, asked):
    add_analysed(store)
    assert "no such photo" in page_text(open_photo(asked))


def test_zero_not_assessed_and_waiting_stay_apart(store):
    add_queued(store)
    blurred = add_analysed(store, {"aphid": 2}, not_assessed="Too blurred")
    empty = add_analysed(store)
    gallery = open_page(PAGE)
    assert tiles(gallery) == [["Nothing recognised"], ["Not assessed"], ["Waiting for analysis"]]
    assert "does not mean pest-free" in page_text(gallery)
    assert "does not mean pest-free" in page_text(open_photo(empty))

    app = open_photo(blurred)
    assert "Too blurred. It is left out of every figure, and is not a zero." in page_text(app)
    button(app, "I can judge it").click().run()
    assert photo_detail(store, blurred).photo.not_assessed is None


def test_filters_and_selections(store):
    field = add_field(store, "North")
    add_analysed(store, {"aphid": 1}, field_id=field, taken_at=datetime(2026, 6, 1))
    add_analysed(store, {"aphid": 2, "ladybird": 1}, taken_at=datetime(2026, 6, 2))
    card = add_analysed(store, {"whitefly": 3}, kind="card", taken_at=datetime(2026, 6, 3))
    app = open_page(PAGE)
    assert tiles(app.multiselect[0].set_value(["aphid"]).run()) == [["Aphids, 2", "Ladybirds, 1"], ["Aphids, 1"]]
    assert tiles(labelled(app.selectbox, "Field").set_value(field).run()) == [["Aphids, 1"]]
    assert "No photo matches" in page_text(labelled(app.selectbox, "Show").set_value("Sticky cards").run())

    app = open_page(PAGE, photo_selection=PhotoFilter(ids=(card,)))
    assert tiles(app) == [["Whiteflies, 3"]]
    assert len(tiles(app.switch_page("pages/1_Upload.py").run().switch_page(PAGE).run())) == 3


def test_deleting_reaches_every_page_of_the_filter_and_can_be_undone(store, monkeypatch):
    monkeypatch.setattr(browsing, "PAGE_SIZE", 2)
    for found in ({"aphid": 1}, {"aphid": 2}, {"aphid": 3}, {"thrips": 1}):
        add_analysed(store, found)
    app = open_page(PAGE).multiselect[0].set_value(["aphid"]).run()
    assert len(tiles(app)) == 2
    button(app, "Delete all 3").click().run()
    assert [photo.labels for photo in list_photos(store, PhotoFilter())] == [("thrips",)]
    button(app, "Undo").click().run()
    assert count_photos(store, PhotoFilter()) == 4


def test_deleted_photos_can_be_restored_on_a_later_visit(store):
    photo = add_analysed(store, {"aphid": 1})
    button(open_photo(photo), "Delete").click().run()
    assert count_photos(store, PhotoFilter()) == 0
    app = labelled(open_page(PAGE).selectbox, "Show").set_value("Deleted").run()
    button(app, "Restore 1").click().run()
    assert count_photos(store, PhotoFilter()) == 1


def test_erasing_needs_agreement_to_exactly_these_photos(store):
    first, second, kept = (add_analysed(store) for _ in range(3))
    delete_photos(store, [first])
    app = labelled(open_page(PAGE).selectbox, "Show").set_value("Deleted").run()
    assert button(app, "Erase 1 photo").disabled
    app.checkbox[0].check().run()
    delete_photos(store, [second])
    button(app, "Erase 1 photo").click().run()
    assert count_photos(store, PhotoFilter(deleted=True)) == 2
    app.checkbox[0].check().run()
    button(app, "Erase 2 photos").click().run()
    assert "2 photos erased" in page_text(app)
    assert [photo for photo in (first, second, kept) if photo_detail(store, photo)] == [kept]


def test_labels_can_be_rejected_put_back_and_added(store):
    photo = add_queued(store)
    analyse(store, photo, {"aphid": None}, scores={"aphid": 0.87, "ladybird": 0.3, "thrips": 0.01})
    app = open_photo(photo)
    assert "**Aphids**, likely" in page_text(app)
    assert "0.87" not in page_text(app)
    button(app, "Not there").click().run()
    assert photo_detail(store, photo).photo.labels == ()
    button(app, "Put back").click().run()
    assert [b.label for b in app.button if b.label.endswith("?")] == ["Ladybirds?"]
    button(app, "Ladybirds?").click().run()
    assert "**Ladybirds** attack **Aphids**" in page_text(app)

    labelled(app.selectbox, "What is there?").set_value("aphid")
    app.number_input[0].set_value(40)
    button(app, "Save").click().run()
    assert {f.taxon: f.count for f in photo_detail(store, photo).photo.findings} == {"aphid": 40, "ladybird": None}


@pytest.mark.parametrize("press", ["Not there", "Discard all corrections to this photo"])
def test_boxes_drawn_by_hand_come_back_with_undo(store, press):
    photo = add_analysed(store, {"aphid": 1})
    add_box(store, photo, (20, 20, 30, 30), "aphid")
    before = photo_detail(store, photo).boxes
    app = button(open_photo(photo), press).click().run()
    assert len(photo_detail(store, photo).boxes) < 2
    button(app, "Undo").click().run()
    assert photo_detail(store, photo).boxes == before


def test_describing_photos_that_differ_changes_only_what_was_chosen(store):
    north, south = add_field(store, "North"), add_field(store, "South")
    add_analysed(store, field_id=north, unit="leaf", targeted=True, unit_key="one", card_set_on=date(2026, 6, 1))
    add_analysed(store, field_id=south, unit="plant", taken_at=datetime(2026, 6, 2))
    before = list_photos(store, PhotoFilter())
    app = button(open_page(PAGE), "Where and how, for all 2").click().run()
    labelled(app.selectbox, "Each photo shows one").set_value("hill")
    button(app, "Save").click().run()
    assert list_photos(store, PhotoFilter()) == [replace(photo, unit="hill") for photo in before]


def test_the_model_is_named_with_its_limits(store):
    folder = catalog.new_model_folder("June")
    folder.mkdir(parents=True)
    trained_on = {"aphid": 500, "orius": 8}
    ModelInfo(name="June", architecture="hybrid", taxa=list(trained_on), training_photos=trained_on).write(folder)
    photo = add_queued(store)
    scores = dict.fromkeys(["aphid", "orius", "bean_rust", "late_blight", "disease"], 0.1)
    analyse(store, photo, {"aphid": None, "orius": None}, model="June", weights="3fa9", scores=scores)
    app = open_photo(photo)
    (marked,) = [line.value for line in app.markdown if "few photos" in line.value]
    assert "pirate bugs" in marked
    assert "the model “June #3fa9”. Of diseases and damage it knows only 2 kinds" in page_text(app)


def test_each_label_has_a_heatmap_with_an_opacity(store):
    app = open_photo(add_analysed(store, {"aphid": None}))
    assert component_data(app)["heatmap"]
    assert component_data(app.slider[0].set_value(80).run())["opacity"] == 0.8


def test_overruling_plant_or_card_has_the_photo_analysed_again(store):
    photo = add_analysed(store)
    labelled(open_photo(photo).get("button_group"), "Plant or sticky card").set_value("card").run()
    detail = photo_detail(store, photo)
    assert (detail.photo.kind, detail.queued) == ("card", True)


def test_a_missing_original_leaves_the_findings_readable(store):
    photo = add_analysed(store, {"aphid": 1})
    original_path(store, photo_detail(store, photo).photo.sha256).unlink()
    app = open_photo(photo)
    assert app.error
    assert "**Aphids**" in page_text(app)


def test_a_typed_count_and_its_boxes_are_told_apart(store):
    photo = add_analysed(store, {"aphid": 3})
    set_label(store, photo, "aphid", True, 20)
    remove_box(store, photo, photo_detail(store, photo).boxes[0].xyxy)
    app = open_photo(photo)
    assert "20 typed, in place of 2 boxes" in page_text(app)
    assert component_data(app)["typed"] == {"aphid": 20}
    assert "2 counted" in page_text(button(app, "Count the 2 boxes instead").click().run())


def test_a_symptom_of_unsure_kind_is_named_with_one_click(store):
    symptoms = [taxon for taxon in knowledge.taxa().values() if taxon.is_symptom and taxon.id != "disease"][:5]
    scores = {taxon.id: score for taxon, score in zip(symptoms, (0.1, 0.3, 0.05, 0.25, 0), strict=True)}
    (folder := catalog.new_model_folder("June")).mkdir(parents=True)
    ModelInfo(name="June", architecture="hybrid", taxa=list(scores), picked_only=[symptoms[3].id]).write(folder)
    photo = add_queued(store, "spots.jpg")
    analyse(store, photo, {"disease": None}, model="June", scores=scores | {"disease": 0.9, "aphid": 0.4})
    app = open_photo(photo)
    offered = [one for one in app.button if (one.key or "").startswith("symptom_")]
    assert [one.key for one in offered] == [f"symptom_{photo}_{symptoms[i].id}" for i in (1, 3, 0)]
    assert "pick one leaf, lay it on paper and photograph it again" in page_text(app)
    offered[1].click().run()
    assert photo_detail(store, photo).photo.labels == (symptoms[3].id,)
    assert f"Saved for spots.jpg: {symptoms[3].name}." in page_text(app) and "Which is it" not in page_text(app)
    button(app, "Undo").click().run()
    assert photo_detail(store, photo).photo.labels == ("disease",)


def test_the_page_says_which_photo_which_year_and_which_hidden_filter(store):
    photo = add_analysed(store, name="gate.jpg", taken_at=datetime(2024, 6, 1))
    add_analysed(store)
    app = labelled(open_page(PAGE).text_input, "Part of the file's name").set_value("gate").run()
    assert [tile["caption"] for tile in component_data(app)["tiles"]] == ["1 Jun 2024 · gate.jpg"]
    assert "Only photos with “gate” in the name." in page_text(app)
    assert len(tiles(button(app, "Clear").click().run())) == 2
    assert "Deleted gate.jpg." in page_text(button(open_photo(photo), "Delete").click().run())
