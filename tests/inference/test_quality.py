import numpy as np
import pytest
from PIL import Image, ImageEnhance, ImageFilter

from pestvision.inference import quality
from pestvision.inference.detection import Scene
from pestvision.inference.loading import overview, working_side
from pestvision.inference.overlay import overlay
from pestvision.records import Detections, Photo
from tests.inference.drawn import card

SPOTS = [(100 + 90 * i, 120 + 61 * i) for i in range(12)]


def shaken(image):
    steps = [np.roll(np.array(image), shift, 1) for shift in range(14)]
    return Image.fromarray(np.mean(steps, 0).astype(np.uint8))


@pytest.mark.parametrize(
    ("spoil", "fault"),
    [
        (lambda image: image, None),
        (lambda image: ImageEnhance.Brightness(image).enhance(0.5), None),
        (lambda image: ImageEnhance.Brightness(image).enhance(0.12), quality.TOO_DARK),
        (lambda image: image.filter(ImageFilter.GaussianBlur(4)), quality.TOO_BLURRED),
        (shaken, quality.TOO_BLURRED),
    ],
)
def test_faults_of_the_picture(spoil, fault):
    image = spoil(card(SPOTS))
    assert quality.Optics.of(image, overview(image)).fault(shows_subject=False) == fault


def boxes(number, side):
    return Detections(np.tile(np.float32([0, 0, side, side]), (number, 1)), ("insect",) * number, np.ones(number))


@pytest.mark.parametrize(
    ("number", "card_cells", "glare_cells", "fault"),
    [
        (40, 11, 0, None),
        (40, 11, 2, None),
        (0, 5, 0, quality.TOO_FAR),
        (900, 11, 0, quality.TOO_FULL),
        (9, 11, 4, quality.GLARE),
    ],
)
def test_faults_of_a_card(number, card_cells, glare_cells, fault):
    surfaces = {
        name: np.pad(np.ones((n, n)), (0, 14 - n)) for name, n in (("card", card_cells), ("glare", glare_cells))
    }
    photo, yellow = Photo("card", "", 1024, 1024), Image.new("RGB", (64, 64), "yellow")
    assert quality.fault_of_card(Scene(surfaces, {}, 1), boxes(number, 20), photo, yellow) == fault


def test_specks_of_a_few_pixels_are_too_far_away():
    assert [quality.fault_of_boxes(boxes(40, side)) for side in (3, 8)] == [quality.TOO_FAR, None]


def test_the_working_size_has_no_step_and_is_the_same_for_all_but_thumbnails():
    sides = np.array([working_side(longest) for longest in range(300, 6000)])
    assert (np.diff(sides) >= 0).all() and np.diff(sides).max() <= 3 and working_side(640) == sides[-1]


def test_an_overlay_is_lightest_where_the_heat_is():
    photo, heat = Image.new("RGB", (80, 40), (60, 120, 50)), np.uint8([[0, 0, 0, 255]])
    shown = overlay(photo, heat, 0.6).convert("L")
    assert shown.getpixel((78, 20)) > photo.convert("L").getpixel((0, 0)) > shown.getpixel((2, 20))
    assert overlay(photo, heat, 0).tobytes() == photo.tobytes()
