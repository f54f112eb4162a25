"""The certificate that `serve --network` makes for itself, and the authority that phones install to trust it.

The authority is constrained to this computer's names, and its key is never written down. So it can vouch for nothing
but this one certificate, even to a phone that ignores the constraints or after the computer is stolen.
"""

import re
import socket
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address, ip_network
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from pestvision.records import InputError
from pestvision.store import accounts
from pestvision.ui.serving.access import is_loopback

LASTS = timedelta(days=820)
"""Apple's devices refuse a server's certificate that lasts more than 825 days."""
RENEWED_BEFORE = timedelta(days=7)

_PEM = serialization.Encoding.PEM
_USES = (
    *("digital_signature", "content_commitment", "key_encipherment", "data_encipherment", "key_agreement"),
    *("key_cert_sign", "crl_sign", "encipher_only", "decipher_only"),
)


@dataclass(frozen=True)
class OwnCertificate:
    """The certificate that the server has made for itself.

    `file` holds the server's certificate, the authority's, and the server's key. `is_new` if it was just made.
    """

    file: Path
    server: x509.Certificate
    authority: x509.Certificate
    is_new: bool = False

    @property
    def fingerprint(self) -> str:
        """The authority's, as a phone shows it."""
        return self.authority.fingerprint(hashes.SHA256()).hex(" ").upper()

    @property
    def download(self) -> bytes:
        return self.authority.public_bytes(serialization.Encoding.DER)

    def covers(self, host: str) -> bool:
        names = self.server.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
        return _general_name(host) in names


def certificate_for(needed: Sequence[str], others: Sequence[str] = ()) -> OwnCertificate:
    """The stored one that covers most of the `needed` addresses, or a new one for these and the `others`.

    A new one has to be installed on every phone. So none is made because a VPN has added an address, and the one for
    the farm's Wi-Fi is still there after a day on another network.
    """
    outward = [host for host in needed if not is_loopback(host)] or needed
    stored = map(_read, sorted(accounts.folder().glob("certificate-*.pem")))
    valid = [one for one in stored if one.server.not_valid_after_utc > datetime.now(UTC) + RENEWED_BEFORE]
    best = max(valid, key=lambda one: sum(map(one.covers, outward)), default=None)
    return best if best and any(map(best.covers, outward)) else _make([*needed, *others])


def own_names() -> list[str]:
    """With the one by which phones find this computer on a local network."""
    name = socket.gethostname().lower()
    usable = re.fullmatch(r"[a-z][a-z0-9.-]*", name) and name != "localhost"
    return [f"{name.partition('.')[0]}.local"] if usable else []


def _read(file: Path) -> OwnCertificate:
    try:
        server, authority = x509.load_pem_x509_certificates(file.read_bytes())
    except ValueError as error:
        raise InputError(f"{file} is damaged. Delete it, and install the new certificate on the phones.") from error
    return OwnCertificate(file, server, authority)


def _general_name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ip_address(host))
    except ValueError:
        return x509.DNSName(host.lower())


def _make(hosts: Sequence[str]) -> OwnCertificate:
    names = list(dict.fromkeys(map(_general_name, [*hosts, *own_names(), "localhost", "127.0.0.1"])))
    allowed = [x509.IPAddress(ip_network(name.value)) if isinstance(name, x509.IPAddress) else name for name in names]
    authority_key, key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    now = datetime.now(UTC)
    # A phone lists its certificates by name, and may hold those of several computers.
    issuer = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, f"PestVision {hosts[0][:30]} {now:%Y-%m-%d %H%M%S}")])

    def signed(
        subject: x509.Name, own: ec.EllipticCurvePrivateKey, use: str, *more: tuple[x509.ExtensionType, bool]
    ) -> x509.Certificate:
        start = now - timedelta(days=1)  # For a phone whose clock is behind.
        builder = x509.CertificateBuilder(
            issuer, subject, own.public_key(), x509.random_serial_number(), start, start + LASTS
        )
        for extension, critical in (
            (x509.KeyUsage(**{name: name == use for name in _USES}), True),
            (x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), False),
            (x509.SubjectKeyIdentifier.from_public_key(own.public_key()), False),
            (x509.AuthorityKeyIdentifier.from_issuer_public_key(authority_key.public_key()), False),
            *more,
        ):
            builder = builder.add_extension(extension, critical)
        return builder.sign(authority_key, hashes.SHA256())

    limits = (x509.BasicConstraints(ca=True, path_length=0), True), (x509.NameConstraints(allowed, None), True)
    authority = signed(issuer, authority_key, "key_cert_sign", *limits)
    subject = x509.Name([x509.NameAttribute(NameOID.ORGANIZATION_NAME, "PestVision")])
    named = (x509.BasicConstraints(ca=False, path_length=None), True), (x509.SubjectAlternativeName(names), False)
    server = signed(subject, key, "digital_signature", *named)
    secret = key.private_bytes(_PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    file = accounts.folder() / f"certificate-{now:%Y%m%dT%H%M%S%f}.pem"
    accounts.write_private(file, (server.public_bytes(_PEM) + authority.public_bytes(_PEM) + secret).decode())
    return OwnCertificate(file, server, authority, is_new=True)
