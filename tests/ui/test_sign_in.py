import os
import stat

import pytest
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.responses import PlainTextResponse
from starlette.routing import Route, WebSocketRoute
from starlette.testclient import TestClient
from starlette.websockets import WebSocketDisconnect

from pestvision.records import InputError
from pestvision.store import accounts
from pestvision.ui.serving import sign_in
from pestvision.ui.serving.server import SameOrigin

PASSWORD = "aphids on the beans"
FORM = {"name": "scout", "password": PASSWORD}


async def private(request):
    return PlainTextResponse(f"private {request.headers[sign_in.IDENTITY_HEADER]}")


async def stream(socket):
    await socket.accept()
    await socket.send_text("private")
    async for click in socket.iter_text():
        await socket.send_text(f"did {click}")
    await socket.close()


def start_server():
    routes = [WebSocketRoute("/stream", stream), Route("/{path:path}", private, methods=["GET", "PUT"])]
    return TestClient(Starlette(routes=routes, middleware=[Middleware(SameOrigin), Middleware(sign_in.SignIn)]))


@pytest.fixture
def client(monkeypatch):
    monkeypatch.setattr(sign_in, "PAUSE_AFTER_REFUSAL_S", 0)
    accounts.set_password("Scout", PASSWORD)
    with start_server() as client:
        yield client


def test_nothing_is_served_before_sign_in(client):
    for method, path in [("GET", "/"), ("GET", "/Photos?photo=1"), ("GET", "/pictures/a.jpg"), ("PUT", "/upload")]:
        response = client.request(method, path)
        assert response.status_code == 401
        assert "private" not in response.text
    with pytest.raises(WebSocketDisconnect), client.websocket_connect("/stream"):
        pass


@pytest.mark.parametrize("form", [{**FORM, "password": "wrong"}, {**FORM, "name": "nobody"}, {}])
def test_a_wrong_name_or_password_is_refused(client, form):
    assert "do not match" in client.post("/", data=form).text
    assert client.get("/").status_code == 401


def test_signing_in_leads_to_the_page_asked_for_until_signing_out(client):
    response = client.post("/Photos?photo=7", data={**FORM, "name": " Scout "})
    assert (response.url.path, response.url.query) == ("/Photos", b"photo=7")
    assert response.text == f"private {accounts.everyone()[0].identity}"
    with client.websocket_connect("/stream") as socket:
        assert socket.receive_text() == "private"
    assert client.get("/sign-out").status_code == 401


def test_signing_in_never_leads_to_another_site(client):
    response = client.post("http://testserver//elsewhere/page", data=FORM, follow_redirects=False)
    assert response.headers["location"] == "/elsewhere/page"


@pytest.mark.parametrize("change", ["removal", "new password", "signing out"])
def test_an_ended_session_ends_in_every_tab_and_for_every_copy_of_its_cookie(client, change):
    assert client.post("/", data=FORM).status_code == 200
    cookies = dict(client.cookies)
    with client.websocket_connect("/stream") as socket:
        socket.send_text("look")
        assert [socket.receive_text(), socket.receive_text()] == ["private", "did look"]
        {
            "removal": lambda: accounts.remove("scout"),
            "new password": lambda: accounts.set_password("scout", PASSWORD),
            "signing out": lambda: client.get("/sign-out"),
        }[change]()
        socket.send_text("delete")
        with pytest.raises(WebSocketDisconnect):
            socket.receive_text()
    client.cookies = cookies
    assert client.get("/").status_code == 401


def test_signing_out_leaves_the_users_other_devices_alone(client):
    client.post("/", data=FORM)
    with start_server() as phone:
        phone.post("/", data=FORM)
        phone.get("/sign-out")
    assert client.get("/").status_code == 200


def test_a_restart_keeps_the_session(client):
    client.post("/", data=FORM)
    with start_server() as restarted:
        restarted.cookies = client.cookies
        assert restarted.get("/").status_code == 200


def test_another_sites_page_is_refused_even_when_signed_in(client):
    assert client.post("/", data=FORM, headers={"Origin": "http://testserver"}).status_code == 200
    assert client.get("/", headers={"Origin": "http://testserver:81"}).status_code == 403
    with pytest.raises(WebSocketDisconnect), client.websocket_connect("/stream", headers={"Origin": "null"}):
        pass


def test_passwords_are_kept_hashed_and_private(home):
    with pytest.raises(InputError, match="at least 10"):
        accounts.set_password("scout", "short")
    accounts.set_password("scout", PASSWORD)
    file = home / "access" / "accounts.json"
    assert "$argon2id$" in file.read_text()
    assert PASSWORD not in file.read_text()
    if os.name == "posix":  # On Windows the user's profile is private as a whole.
        assert stat.S_IMODE(file.stat().st_mode) == 0o600
