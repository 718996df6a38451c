"""Handing a link to someone: its QR code, and whether their phone can follow it."""

from ipaddress import ip_address
from urllib.parse import urlsplit

import segno
from markupsafe import Markup


def qr_code(link: str) -> Markup:
    code = segno.make(link, error="m", micro=False)
    return Markup(code.svg_inline(omitsize=True, svgclass="qr", light="#fff", title="QR code"))


def is_local_only(public_url: str) -> bool:
    """Whether the address means "this computer" wherever it is opened."""
    host = urlsplit(public_url).hostname or ""
    try:
        address = ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified


def reachable_broker(broker_url: str, public_url: str) -> str:
    """A broker that listens on every network is reached under the name that the pages have."""
    broker, host = urlsplit(broker_url), urlsplit(public_url).hostname or ""
    if broker.hostname not in ("0.0.0.0", "::"):
        return broker_url
    return f"{broker.scheme}://{f'[{host}]' if ':' in host else host}:{broker.port}"
