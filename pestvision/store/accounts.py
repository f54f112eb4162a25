"""The people who may sign in: names and Argon2 hashes in one file that only its owner can read."""

import hashlib
import json
import secrets
from dataclasses import dataclass
from pathlib import Path

from argon2 import PasswordHasher
from argon2.exceptions import InvalidHashError, VerificationError

from pestvision import settings
from pestvision.records import InputError
from pestvision.store.storage.disk import replacing

SHORTEST_PASSWORD = 10

_hasher = PasswordHasher()


@dataclass(frozen=True)
class Account:
    name: str
    password_hash: str

    @property
    def identity(self) -> str:
        """What a session remembers. It changes with the password, so a new password signs out a lost phone."""
        return hashlib.sha256(self.password_hash.encode()).hexdigest()


def everyone() -> list[Account]:
    path = folder() / "accounts.json"
    if not path.exists():
        return []
    try:
        return [Account(name, password_hash) for name, password_hash in json.loads(path.read_bytes()).items()]
    except (ValueError, AttributeError) as error:
        raise InputError(f"{path} is damaged. Delete it and add the users again.") from error


def with_identity(identity: str | None) -> Account | None:
    return next((account for account in everyone() if account.identity == identity), None)


def with_password(name: str, password: str) -> Account | None:
    account = next((account for account in everyone() if account.name == _normal(name)), None)
    if account is None:
        # Take as long as a real check, so that the time does not tell which names exist.
        _hasher.hash(password)
        return None
    try:
        _hasher.verify(account.password_hash, password)
    except (VerificationError, InvalidHashError):
        return None
    return account


def set_password(name: str, password: str) -> None:
    """Add a user, or give one a new password."""
    name = _normal(name)
    if not name:
        raise InputError("A user needs a name.")
    if len(password) < SHORTEST_PASSWORD:
        raise InputError(f"A password needs at least {SHORTEST_PASSWORD} characters.")
    _save([*(account for account in everyone() if account.name != name), Account(name, _hasher.hash(password))])


def remove(name: str) -> None:
    accounts = everyone()
    kept = [account for account in accounts if account.name != _normal(name)]
    if len(kept) == len(accounts):
        raise InputError(f"There is no user called {name!r}.")
    _save(kept)


def session_secret() -> str:
    """The key that signs session cookies. It is kept, so that a restart signs nobody out."""
    path = folder() / "session.key"
    if not path.exists():
        write_private(path, secrets.token_urlsafe(48))
    return path.read_text()


def _normal(name: str) -> str:
    # Phones capitalise the first letter and add a space after a word.
    return name.strip().casefold()


def folder() -> Path:
    return settings.home() / "access"


def _save(accounts: list[Account]) -> None:
    write_private(folder() / "accounts.json", json.dumps({a.name: a.password_hash for a in accounts}, indent=1))


def write_private(path: Path, text: str) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with replacing(path) as draft:
        draft.touch(mode=0o600)
        draft.write_text(text)
