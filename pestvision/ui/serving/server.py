"""Runs the pages on this computer alone, or on a network behind sign-in."""

import socket
import ssl
import sys
import webbrowser
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from ipaddress import ip_address
from pathlib import Path
from threading import Thread
from typing import Any
from urllib.parse import urlsplit

import psutil
import streamlit as st
from starlette.datastructures import Headers
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from pestvision.records import InputError
from pestvision.store import accounts
from pestvision.ui.pad.routes import pad_routes
from pestvision.ui.photos.addresses import photo_route
from pestvision.ui.problems import show_uncaught
from pestvision.ui.serving import access
from pestvision.ui.serving.access import Reach
from pestvision.ui.serving.certificates import OwnCertificate, certificate_for
from pestvision.ui.serving.record import own_store
from pestvision.ui.serving.sign_in import IDENTITY_HEADER, SignIn


@dataclass(frozen=True)
class Network:
    """Where to listen for other devices. With `https` and no certificate, the server makes its own."""

    address: str
    certificate: Path | None = None
    key: Path | None = None
    https: bool = True


class SameOrigin:
    """Refuses what another site's page sends. Streamlit would look up this machine's outside address to judge it."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(raw=scope.get("headers", []))
        if "origin" not in headers or urlsplit(headers["origin"]).netloc == headers.get("host"):
            await self._app(scope, receive, send)
        else:
            await _refusal(scope, "Requests from other sites are refused.")(scope, receive, send)


class ThisComputerOnly:
    """Refuses requests from the network.

    Goes by the address that a request came in on, since another ASGI server can run `app.py` on any.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        address, _ = scope.get("server") or (None, None)
        # Another site can point its own name at this computer, and its page would then pass as one of ours.
        named = urlsplit(f"//{Headers(raw=scope.get('headers', [])).get('host', '')}").hostname
        admitted = scope["type"] == "lifespan" or (access.is_loopback(address) and access.is_loopback(named))
        await (self._app if admitted else _refusal(scope, access.NO_SIGN_IN))(scope, receive, send)


def _refusal(scope: Scope, reason: str) -> ASGIApp:
    return WebSocketClose() if scope["type"] == "websocket" else PlainTextResponse(reason, 403)


def serve(port: int | None, network: Network | None, on_ready: Callable[[Reach], None]) -> None:
    """Serve until interrupted. `on_ready` is told where the dashboard can be opened."""
    options: dict[str, object] = {
        "server.address": "127.0.0.1",
        "server.headless": True,
        "logger.hideWelcomeMessage": True,
    }
    if port is not None:
        options["server.port"] = port
    own = None
    if network:
        _check(network)
        if network.https and not network.certificate:
            own = certificate_for(_hosts(network), _own_addresses())
            network = replace(network, certificate=own.file, key=own.file)
        options |= {"server.address": network.address, "server.allowedHosts": ["*"]}
        if network.certificate:
            options |= {"server.sslCertFile": str(network.certificate), "server.sslKeyFile": str(network.key)}
    script = _main_script()
    # Streamlit reads .streamlit/config.toml beside the program that it believes it was started as.
    sys.argv = [str(script)]
    app = st.App(script, **_app_arguments(network, on_ready, own))
    try:
        app.run(config=options)
    except OSError as error:
        raise InputError(f"Cannot listen on {options['server.address']}: {error.strerror}.") from error


def for_streamlit_run() -> dict[str, Any]:
    """The same server as `serve` gives on this computer. It has no sign-in, so on any other address it ends."""

    def on_ready(reach: Reach) -> None:
        if not st.get_option("server.headless"):
            open_browser(reach.origins[0])

    if not access.is_loopback(st.get_option("server.address")):
        sys.exit(access.NO_SIGN_IN)
    try:
        return _app_arguments(None, on_ready)
    except InputError as error:
        sys.exit(str(error))


def open_browser(address: str) -> None:
    """Opens the address in a browser. It takes a thread, because a text browser would not return."""
    Thread(target=webbrowser.open, args=[address], daemon=True).start()


def _app_arguments(
    network: Network | None, on_ready: Callable[[Reach], None], own: OwnCertificate | None = None
) -> dict[str, Any]:
    middleware = [Middleware(SameOrigin)]
    if network:
        middleware.append(
            Middleware(SignIn, https=network.certificate is not None, certificate=own.download if own else None)
        )
        access.sign_in_enforced.set()
    else:
        middleware.append(Middleware(ThisComputerOnly))

    @asynccontextmanager
    async def announce(_: st.App) -> AsyncIterator[None]:
        scheme = "https" if network and network.certificate else "http"
        hosts = _hosts(network)
        covered = [host for host in hosts if not own or own.covers(host)]
        port = st.get_option("server.port")
        origins = [f"{scheme}://{f'[{host}]' if ':' in host else host}:{port}" for host in covered]
        left_out = [host for host in hosts if host not in covered]
        access.reach = Reach(origins, left_out, own.fingerprint, own.is_new) if own else Reach(origins)
        on_ready(access.reach)
        yield

    # Now, so that a record that cannot be opened is reported here, and photos left waiting need no visitor.
    own_store()
    routes = [photo_route(own_store), *pad_routes(own_store, _user_of if network else lambda _: None)]
    return {"routes": routes, "middleware": middleware, "lifespan": announce, "on_script_error": show_uncaught}


def _user_of(request: Request) -> str | None:
    account = accounts.with_identity(request.headers.get(IDENTITY_HEADER))
    return account.name if account else None


def _check(network: Network) -> None:
    if not accounts.everyone():
        raise InputError("A network needs sign-in, and there is no user yet. Run `pestvision users add NAME`.")
    if network.certificate:
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(network.certificate, network.key, password="")
        except OSError as error:
            files = f"{network.certificate} and {network.key}"
            raise InputError(f"{files} are not a PEM certificate and its key without a password.") from error


def _main_script() -> Path:
    package = Path(__file__).resolve().parents[2]
    installed = package / "_app" / "app.py"
    return installed if installed.exists() else package.parent / "app.py"


def _hosts(network: Network | None) -> list[str]:
    if network is None:
        return ["localhost"]
    return _own_addresses() if network.address in ("0.0.0.0", "::") else [network.address]


def _own_addresses() -> list[str]:
    """Those that a farm's router gives out come first."""
    cards = psutil.net_if_addrs().values()
    found = [entry.address for card in cards for entry in card if entry.family == socket.AF_INET]
    found = [address for address in found if not ip_address(address).is_link_local]
    return sorted(found, key=lambda address: (access.is_loopback(address), not address.startswith("192.168.")))
