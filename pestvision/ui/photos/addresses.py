"""The addresses at which the server hands out photos. `st.image` cannot, as it shrinks them to the page's width."""

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from typing import Literal

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from pestvision.records import InputError
from pestvision.store.database import Store
from pestvision.store.files import original_path, preview
from pestvision.store.gallery import StoredPhoto, photo_detail
from pestvision.ui.example import showing_example
from pestvision.worker.viewing import viewing_copy

Size = Literal["preview", "original"]

_viewing_copy = lru_cache(maxsize=6)(viewing_copy)


def photo_address(store: Store, photo: StoredPhoto, size: Size) -> str | None:
    """The address of a photo in this size, or None while it has no preview.

    An original that cannot be shown raises here, where the page can say why. The address holds the content's hash, so
    a browser may keep the picture, and another site cannot guess it.
    """
    record = "example" if showing_example() else "own"
    return f"./pictures/{record}/{photo.id}/{photo.sha256}/{size}.jpg" if _jpeg(store, photo, size) else None


def photo_route(own_store: Callable[[], Store]) -> Route:
    return Route("/pictures/{record}/{id:int}/{sha256}/{size}.jpg", partial(_respond, own_store))


def _respond(own_store: Callable[[], Store], request: Request) -> Response:
    from pestvision.example.farm import example_store

    asked = request.path_params
    store = example_store() if asked["record"] == "example" else own_store()
    if store and (detail := photo_detail(store, asked["id"])) and detail.photo.sha256 == asked["sha256"]:
        with suppress(InputError):
            if jpeg := _jpeg(store, detail.photo, asked["size"]):
                return Response(jpeg, media_type="image/jpeg", headers={"Cache-Control": "private, max-age=3600"})
    return Response(status_code=404)


def _jpeg(store: Store, photo: StoredPhoto, size: Size) -> bytes | None:
    if size == "preview":
        return preview(store, photo.sha256)
    return _viewing_copy(photo.name, original_path(store, photo.sha256), photo.width * photo.height)
