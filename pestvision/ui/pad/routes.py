"""The pad's addresses. The example farm has a pad of its own, so that neither record can get the other's entries."""

import hashlib
import json
import mimetypes
from collections.abc import Awaitable, Callable
from functools import cache
from pathlib import Path
from typing import Annotated, Any

from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import MovingWindowRateLimiter
from pydantic import Field, TypeAdapter, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.routing import BaseRoute, Route

from pestvision import wording
from pestvision.figures.style import CALL_COLOURS, CALL_WORDS, STATUS_COLOURS
from pestvision.intake.limits import MAX_PHOTO_BYTES, MEGABYTE
from pestvision.records import InputError
from pestvision.reports import season
from pestvision.scouting.tally import LONGEST_TEXT
from pestvision.store.database import Store
from pestvision.store.storage.engines import StoreError
from pestvision.ui.example import working_in_example
from pestvision.ui.pad.catalogue import catalogue
from pestvision.ui.pad.entries import Entry, OfVisit, answer, in_words

OWN_PAD, EXAMPLE_PAD = "/pad/", "/example-pad/"
MOST_ENTRIES = 100
MOST_ENTRY_BYTES = MEGABYTE
REQUESTS_A_MINUTE = 600

_PAGE = Path(__file__).with_name("page")
_WORKER = "worker.js"
# Windows may have other types for these in its registry, and a browser runs no module of another type.
_TYPES = {".js": "text/javascript", ".css": "text/css"}
_POLICY = "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'"
_ENTRIES = TypeAdapter(Annotated[list[Entry], Field(max_length=MOST_ENTRIES)])

Work = Callable[[Store, Request, bytes], object]
Endpoint = Callable[[Request], Awaitable[Response]]


def pad_routes(own_store: Callable[[], Store], user_of: Callable[[Request], str | None]) -> list[BaseRoute]:
    limiter, rate = MovingWindowRateLimiter(MemoryStorage()), RateLimitItemPerMinute(REQUESTS_A_MINUTE)

    def endpoint(work: Work, example: bool) -> Endpoint:
        def in_record(request: Request, body: bytes) -> object:
            working_in_example.set(example)  # For this call alone: each has its own context.
            return work(_example_store() if example else own_store(), request, body)

        async def respond(request: Request) -> Response:
            if not limiter.hit(rate, user_of(request) or ""):
                return _refusal(429, f"More than {REQUESTS_A_MINUTE} requests in a minute. The pad goes on shortly.")
            try:
                result = await run_in_threadpool(in_record, request, await request.body())
            except ClientDisconnect:
                return _refusal(400, "The request broke off.")
            except ValidationError as error:
                return _refusal(400, in_words(error))
            except (json.JSONDecodeError, UnicodeDecodeError, RecursionError):
                return _refusal(400, "The request is not JSON.")
            except InputError as error:
                return _refusal(503 if isinstance(error, StoreError) else 400, str(error))
            return JSONResponse(result, headers={"Cache-Control": "no-store"})

        return respond

    def routes(base: str, example: bool) -> list[BaseRoute]:
        def describe(store: Store, request: Request, _: bytes) -> object:
            limits = {"entries": MOST_ENTRIES, "photo_bytes": MAX_PHOTO_BYTES, "text": LONGEST_TEXT}
            return catalogue(store, user_of(request)) | {"example": example, "limits": limits}

        return [
            Route(f"{base}catalogue", endpoint(describe, example), max_body_size=0),
            Route(f"{base}calls", endpoint(_calls, example), max_body_size=0),
            Route(f"{base}entries", endpoint(_entries, example), methods=["PUT"], max_body_size=MOST_ENTRY_BYTES),
            Route(f"{base}photo", endpoint(_photo, example), methods=["PUT"], max_body_size=MAX_PHOTO_BYTES),
            # The phone does not keep this address, so it reaches the sign-in, and then comes back.
            Route(f"{base}sign-in", RedirectResponse(base)),
            Route(base.rstrip("/"), RedirectResponse(base)),
            *(Route(base + name, _file) for name in _files()),
        ]

    return [*routes(OWN_PAD, example=False), *routes(EXAMPLE_PAD, example=True)]


def _refusal(status: int, why: str) -> Response:
    return JSONResponse({"why": why}, status)


def _example_store() -> Store:
    from pestvision.example.farm import example_store

    if store := example_store():
        return store
    raise InputError("The example farm has been removed. Open it again on the dashboard.")


def _entries(store: Store, _: Request, body: bytes) -> object:
    return [answer(store, entry) for entry in _ENTRIES.validate_python(json.loads(body))]


def _photo(store: Store, request: Request, body: bytes) -> object:
    return [answer(store, Entry.model_validate_json(request.query_params.get("entry", "")), body)]


def _calls(store: Store, request: Request, _: bytes) -> object:
    visit = OfVisit.model_validate_json(request.query_params.get("visit", ""))
    field_id = visit.site(store).id
    looks = {colour: status for status, colour in STATUS_COLOURS.items()}

    def call(row: dict[Any, Any]) -> dict[str, str]:
        against = f"Threshold {wording.threshold(row)}" if row["threshold"] >= 0 else ""
        return {
            "look": looks[CALL_COLOURS[row["call"]]],
            "words": CALL_WORDS[row["call"]],
            "figure": wording.taxon_level(row),
            "reason": wording.sentences(row["reason"], wording.trend(row)),
            "certainty": wording.sentences(
                against, wording.certainty(row), wording.why_wide(row), wording.left_out(row)
            ),
        }

    return [call(row) for row in season.visit_calls(store, field_id, visit.day).to_dict("records")] if field_id else []


@cache
def _files() -> dict[str, bytes]:
    files = {path.name: path.read_bytes() for path in sorted(_PAGE.iterdir()) if path.is_file()}
    files[""] = files.pop("index.html")
    edition = hashlib.sha256(b"".join(files.values())).hexdigest()[:16]
    kept = [name for name in files if name != _WORKER]
    head = f"const PAGE_FILES = {json.dumps(kept)};\nconst PAGE_EDITION = '{edition}';\n"
    files[_WORKER] = head.encode() + files[_WORKER]
    return files


async def _file(request: Request) -> Response:
    name = request.scope["path"].rpartition("/")[2]
    content = _files()[name]
    headers = {"Cache-Control": "no-cache", "ETag": f'"{hashlib.sha256(content).hexdigest()[:16]}"'}
    if request.headers.get("If-None-Match") == headers["ETag"]:
        return Response(status_code=304, headers=headers)
    kind = _TYPES.get(Path(name).suffix) or mimetypes.guess_type(name or "index.html")[0]
    return Response(content, media_type=kind, headers=headers | {"Content-Security-Policy": _POLICY})
