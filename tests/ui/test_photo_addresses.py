import io

import pytest
from PIL import Image
from starlette.applications import Starlette
from starlette.testclient import TestClient

from pestvision.store.files import original_path, preview
from pestvision.store.gallery import photo_detail
from pestvision.ui.photos.addresses import photo_address, photo_route
from tests.store.builders import add_analysed, add_queued


@pytest.fixture
def fetch(store):
    client = TestClient(Starlette(routes=[photo_route(lambda: store)]))
    return lambda address: client.get(address.removeprefix("."))


def test_a_photo_is_served_in_both_sizes_and_the_original_without_its_position(store, fetch):
    photo = photo_detail(store, add_analysed(store, position=(52, 5), size=(800, 600))).photo
    assert fetch(photo_address(store, photo, "preview")).content == preview(store, photo.sha256)
    original = Image.open(io.BytesIO(fetch(photo_address(store, photo, "original")).content))
    assert (original.size, dict(original.getexif())) == ((800, 600), {})


def test_what_is_not_there_is_not_found(store, fetch):
    photo = photo_detail(store, add_queued(store)).photo
    assert photo_address(store, photo, "preview") is None
    original_path(store, photo.sha256).write_bytes(b"rot")
    whole = photo_detail(store, add_analysed(store)).photo
    for address in (
        f"own/{photo.id}/{photo.sha256}/preview",
        f"own/{photo.id}/{photo.sha256}/original",
        f"own/{whole.id}/{photo.sha256}/preview",
        f"own/{10**30}/{whole.sha256}/preview",
        f"example/{whole.id}/{whole.sha256}/preview",
    ):
        assert fetch(f"/pictures/{address}.jpg").status_code == 404
