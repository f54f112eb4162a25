"""Each sign-in, as a file on the server. A cookie only names one, so signing out ends it for every copy and tab."""

import hashlib
import os
import secrets
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from starlette_login.mixins import UserMixin

from pestvision.store import accounts
from pestvision.store.accounts import Account

IDLE_SECONDS = 14 * 86_400


@dataclass(frozen=True)
class Session(UserMixin):
    token: str
    account: Account

    @property
    def display_name(self) -> str:
        return self.account.name

    @property
    def identity(self) -> str:
        return self.token


def begin(account: Account) -> Session:
    session = Session(secrets.token_urlsafe(32), account)
    for file in accounts.folder().glob("session-*"):
        with suppress(FileNotFoundError):
            if _expired(file):
                file.unlink()
    accounts.write_private(_file(session.token), account.identity)
    return session


def find(token: str | None) -> Session | None:
    """The session that has this token.

    None once it was ended or left unused, or its user was removed or given a new password.
    """
    file = _file(token or "")
    try:
        account = None if _expired(file) else accounts.with_identity(file.read_text())
    except FileNotFoundError:
        return None
    return Session(token, account) if token and account else None


def renew(session: Session) -> None:
    with suppress(OSError):
        os.utime(_file(session.token))


def end(session: Session) -> None:
    _file(session.token).unlink(missing_ok=True)


def _expired(file: Path) -> bool:
    return time.time() - file.stat().st_mtime > IDLE_SECONDS


def _file(token: str) -> Path:
    return accounts.folder() / f"session-{hashlib.sha256(token.encode()).hexdigest()}"
