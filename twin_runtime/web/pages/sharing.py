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
