"""A password login in front of the whole server: pages, their socket, photos, uploads and downloads alike."""

import asyncio
from functools import partial
from pathlib import Path

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.middleware import Middleware
from starlette.middleware.sessions import SessionMiddleware
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.templating import Jinja2Templates
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose
from starlette_login.backends import SessionAuthBackend
from starlette_login.login_manager import LoginManager
from starlette_login.middleware import AuthenticationMiddleware
from starlette_login.utils import login_user, logout_user

from pestvision.store import accounts
from pestvision.ui.serving import sessions

IDENTITY_HEADER = "x-pestvision-identity"
SIGN_OUT = "/sign-out"
PAUSE_AFTER_REFUSAL_S = 1.0
RECHECK_S = 2.0

_templates = Jinja2Templates(Path(__file__).parent)


class SignIn:
    """Middleware that shows the form at whatever address was asked for, so a deep link survives signing in.

    Only the guide for a new phone and the `certificate` to install are open, since they come before the password.
    """

    def __init__(self, app: ASGIApp, https: bool = False, certificate: bytes | None = None) -> None:
        self._https, self._certificate = https, certificate
        self._dashboard = app
        self._one_attempt_at_a_time = asyncio.Lock()
        secret = accounts.session_secret()
        manager = LoginManager("/", secret)
        manager.set_user_loader(lambda _, token: sessions.find(token))
        self._front = Starlette(
            routes=[
                Route(SIGN_OUT, self._sign_out),
                Route("/phone", self._phone_guide),
                *([Route("/phone/pestvision.crt", self._download)] if certificate else []),
                Mount("/", self._admit),
            ],
            middleware=[
                Middleware(SessionMiddleware, secret, session_cookie="pestvision", https_only=https),
                Middleware(AuthenticationMiddleware, SessionAuthBackend(manager), manager),
            ],
        )
        self._front.state.login_manager = manager

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (self._dashboard if scope["type"] == "lifespan" else self._front)(scope, receive, send)

    async def _admit(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["user"].is_authenticated:
            # A copy, because Streamlit puts a session of its own in the scope.
            inner = dict(scope)
            MutableHeaders(scope=inner)[IDENTITY_HEADER] = scope["user"].account.identity
            sessions.renew(scope["user"])
            if scope["type"] == "websocket":
                receive = partial(_receive_while_signed_in, scope["user"].token, receive)
            await self._dashboard(inner, receive, send)
        elif scope["type"] == "websocket":
            await WebSocketClose()(scope, receive, send)
        else:
            response = await self._form(Request(scope, receive))
            await response(scope, receive, send)

    async def _form(self, request: Request) -> Response:
        submitted = request.method == "POST"
        if submitted and (account := await self._account_named_in(request)):
            await login_user(request, sessions.begin(account))
            # One leading slash only: with two, a browser reads the path as another site.
            path = "/" + request.scope["path"].lstrip("/\\")
            query = request.scope["query_string"].decode("latin-1")
            return RedirectResponse(f"{path}?{query}" if query else path, status_code=303)
        shown = {"refused": submitted, "certificate": bool(self._certificate)}
        return _templates.TemplateResponse(
            request, "sign_in.html", shown, status_code=401, headers={"Cache-Control": "no-store"}
        )

    async def _account_named_in(self, request: Request) -> accounts.Account | None:
        form = await request.form(max_files=0, max_fields=2, max_part_size=1024)
        async with self._one_attempt_at_a_time:
            name, password = str(form.get("name", "")), str(form.get("password", ""))
            account = await run_in_threadpool(accounts.with_password, name, password)
            if account is None:
                await asyncio.sleep(PAUSE_AFTER_REFUSAL_S)
        return account

    async def _phone_guide(self, request: Request) -> Response:
        shown = {"certificate": bool(self._certificate), "https": self._https}
        return _templates.TemplateResponse(request, "phone.html", shown)

    async def _download(self, request: Request) -> Response:
        # An iPhone offers to install this type. Chrome would hand it to Android, which refuses it outside Settings.
        is_android = "Android" in request.headers.get("user-agent", "")
        kind = "application/octet-stream" if is_android else "application/x-x509-ca-cert"
        return Response(self._certificate, media_type=kind)

    @staticmethod
    async def _sign_out(request: Request) -> Response:
        if request.user.is_authenticated:
            sessions.end(request.user)
        await logout_user(request)
        return RedirectResponse("/", status_code=303)


async def _receive_while_signed_in(token: str, receive: Receive) -> Message:
    """The socket's next message, or its end once the user has signed out.

    A page's socket stays open for hours. Once its session has ended it is cut off, and no further click acts.
    """
    coming = asyncio.ensure_future(receive())
    try:
        while True:
            await asyncio.wait([coming], timeout=RECHECK_S)
            if not sessions.find(token):
                return {"type": "websocket.disconnect", "code": 1008}
            if coming.done():
                return coming.result()
    finally:
        coming.cancel()
