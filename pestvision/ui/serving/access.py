"""Who may see a page: anyone at this computer, and on a network only those who have signed in."""

import ipaddress
import sys
import threading
from dataclasses import dataclass, field
from pathlib import Path

import streamlit as st

from pestvision.store import accounts
from pestvision.ui.pad.routes import OWN_PAD
from pestvision.ui.serving.sign_in import IDENTITY_HEADER
from pestvision.ui.text import plain

NO_SIGN_IN = "PestVision shows nothing on a network without sign-in. Start it with `pestvision serve --network`."
ONE_PAGE = "This is one page of PestVision. Start the whole of it with `pestvision serve`."

sign_in_enforced = threading.Event()
"""Set by the server once every request has to pass its sign-in."""


@dataclass
class Reach:
    """Where the server can be opened. `left_out` addresses are not in its own certificate, which may be `new`."""

    origins: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    fingerprint: str | None = None
    new: bool = False


reach = Reach()
"""Set by the server as it starts."""


def is_loopback(address: str | None) -> bool:
    try:
        return address == "localhost" or ipaddress.ip_address(address or "").is_loopback
    except ValueError:
        return False


def admit() -> accounts.Account | None:
    """Stop the page for anyone who may not see it. Returns who has signed in, where there is a sign-in."""
    if sign_in_enforced.is_set():
        if account := accounts.with_identity(st.context.headers.get(IDENTITY_HEADER)):
            return account
        refusal = "You have been signed out. Reload the page to sign in again."
    elif not is_loopback(st.get_option("server.address")):
        refusal = NO_SIGN_IN
    elif Path(sys.argv[0]).resolve().parent.name == "pages":  # Streamlit puts the script that it runs there.
        refusal = ONE_PAGE  # That goes round our server.
    else:
        return None
    st.error(refusal, icon=":material/lock:")
    st.stop()


def sign_out_link(account: accounts.Account) -> None:
    st.caption(f"Signed in as {plain(account.name)}")
    # By way of the pad, which warns of what it has not sent, and clears what it holds.
    st.html(f'<a href="{OWN_PAD}#sign-out" class="sign-out">Sign out</a>')
