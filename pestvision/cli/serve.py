"""`pestvision serve`, and the users who may sign in to it."""

import os
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from pestvision.cli.options import DEVICE_VARIABLE, DeviceName, DeviceOption

users = typer.Typer(help="Who may sign in when the dashboard serves a network.", no_args_is_help=True)


def serve(
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="By default the first free from 8501.")] = None,
    network: Annotated[bool, typer.Option("--network", help="Let other devices in, behind sign-in.")] = False,
    address: Annotated[str | None, typer.Option(help="With --network: listen on this address only.")] = None,
    certificate: Annotated[Path | None, typer.Option(exists=True, help="With --network: your own (PEM).")] = None,
    key: Annotated[Path | None, typer.Option(exists=True, help="The certificate's private key (PEM).")] = None,
    https: Annotated[bool | None, typer.Option(help="With --network: on, unless the address is loopback.")] = None,
    browser: Annotated[bool, typer.Option(help="Open the dashboard in a browser.")] = True,
    worker: Annotated[bool, typer.Option(help="Keep a worker running for the dashboard.")] = True,
    device: DeviceOption = DeviceName.auto,
) -> None:
    """Start the dashboard and a worker."""
    if not network and (address or certificate or https):
        raise typer.BadParameter("--address, --certificate and --https need --network.")
    if certificate and https is False:
        raise typer.BadParameter("--certificate needs HTTPS.")
    if (certificate is None) != (key is None):
        raise typer.BadParameter("--certificate and --key go together.")
    os.environ[DEVICE_VARIABLE] = device.value  # The worker inherits it.
    if not worker:
        os.environ["PESTVISION_NO_WORKER"] = "1"
    elif not network:  # A network's server may yet refuse to start.
        from pestvision.store.database import Store
        from pestvision.worker.supervisor import ensure_worker

        ensure_worker(Store.open())  # Now, so that it loads the model while Streamlit is being imported.

    from pestvision.ui.serving import access, server

    # On loopback there is a proxy in front, which has the certificate.
    encrypted = bool(certificate) or (not access.is_loopback(address) if https is None else https)

    def announce(reach: access.Reach) -> None:
        say = partial(typer.echo, err=True)
        say(f"PestVision is at {' and '.join(reach.origins)}. Ctrl+C stops it.")
        if network:
            say(f"The visit pad is at {reach.origins[0]}/pad/, and its QR code is on the Tallies page.")
        if reach.fingerprint:
            say(f"{'A new certificate was made. ' * reach.new}Set up each phone once, at {reach.origins[0]}/phone.")
            say(f"The certificate's SHA-256 is {reach.fingerprint}.")
        for host in reach.left_out:
            say(f"The certificate is not for {host}. If the phones are there, start once with --address {host}.")
        if network and not encrypted:
            say("The connection is not encrypted: put a proxy with HTTPS in front, or use a network that you trust.")
        if browser and not network:
            server.open_browser(reach.origins[0])

    listening = server.Network(address or "0.0.0.0", certificate, key, encrypted) if network else None
    server.serve(port, listening, announce)


@users.command("add")
def add_user(name: str) -> None:
    """Add a user, or set a new password for one, which signs out their devices."""
    from pestvision.store import accounts

    accounts.set_password(name, typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True))
    typer.echo(f"{name} can sign in.", err=True)


@users.command("remove")
def remove_user(name: str) -> None:
    """Remove a user, at once and on every device."""
    from pestvision.store import accounts

    accounts.remove(name)
    typer.echo(f"{name} can no longer sign in.", err=True)


@users.command("list")
def list_users() -> None:
    """Print the users' names."""
    from pestvision.store import accounts

    for account in accounts.everyone():
        typer.echo(account.name)
