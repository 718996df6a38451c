"""What a coach may type as a destination, and the Apprise URL that it stands for.

Apprise can also write to the desktop and to system logs, and some of its options read local
files. So both services and options are refused unless they are listed here.
"""

import logging
import re
import socket
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

from apprise import Apprise
from apprise.plugins import url_to_dict

from twin_runtime.domain.errors import InputError
from twin_runtime.service.notifications.network import Network, is_public, is_within, parse_address
from twin_runtime.settings import Settings

# Its messages can quote a URL.
logging.getLogger("apprise").disabled = True

MAX_LENGTH = 2000
OWN_NETWORK = (
    "that address is on the server's own network; "
    "the operator can allow it with TWIN_NOTIFY_NETWORKS"
)

_WEBHOOKS = ("json", "jsons", "form", "forms")
_SERVICES = {
    **dict.fromkeys(("mailto", "mailtos"), "mail"),
    **dict.fromkeys(("ntfy", "ntfys"), "ntfy"),
    "tgram": "Telegram",
    **dict.fromkeys(_WEBHOOKS, "webhook"),
}
_OPTIONS = {"to", "cc", "bcc", "from", "name", "reply", "smtp", "mode", "user", "pass", "password"}
_OPTIONS |= {"token", "auth", "priority", "silent", "topic", "thread", "method", "verify"}
_MAIL_ADDRESS = re.compile(r"[A-Za-z0-9._+'-]{1,64}@(?:[A-Za-z0-9-]+\.)+[A-Za-z0-9-]+")


@dataclass(frozen=True, slots=True)
class Route:
    """How a destination is reached."""

    url: str = field(repr=False)
    shown_as: str
    """Enough to tell it from others, and no secret."""
    networks: tuple[Network, ...] | None
    """The private networks that it may reach. None is the operator's own server: no limit."""


def route_to(address: str, settings: Settings) -> Route:
    """Check an address. This happens when it is saved, and again before every message."""
    if len(address) > MAX_LENGTH or not address.isprintable() or not address:
        raise InputError(f"an address is one line of at most {MAX_LENGTH} characters")
    if _MAIL_ADDRESS.fullmatch(address):
        return _by_operators_mail(address, settings)
    url = _as_apprise_url(address)
    scheme = url.partition("://")[0].lower()
    if scheme not in (*_SERVICES, *settings.notify_schemes):
        raise InputError(
            "give a mail address, a webhook (https://…), or a URL that starts with "
            "mailtos://, ntfy:// or tgram://; the operator can allow other services"
        )
    service = _SERVICES.get(scheme, scheme)
    malformed = InputError(f"that is not a complete {service} address")
    try:
        parts = url_to_dict(url)  # type: ignore[no-untyped-call]
    except Exception:  # Apprise's parsers fail in many ways on a mistyped URL
        raise malformed from None
    # Without a chat, Apprise would write to whoever first spoke to the bot.
    if not parts or (service in ("ntfy", "Telegram") and not _has_target(service, parts)):
        raise malformed
    for option in parts.get("qsd", ()):
        # A webhook's "+name", "-name" and ":name" are a header, a query and a payload field.
        if option not in _OPTIONS and not (scheme in _WEBHOOKS and option[:1] in "+-:"):
            raise InputError(f"the option {option[:16]!r} is not allowed in an address")
    if not Apprise.instantiate(url):
        raise malformed
    # Elsewhere the place of the host is taken by a token or a topic, which is the secret.
    names_host = service in ("mail", "webhook") or (service == "ntfy" and parts.get("fullpath"))
    if names_host:
        _refuse_private_literal(parts.get("smtp_host") or parts["host"], settings)
    shows_host = service in ("mail", "webhook")
    shown_as = f"{service} at {_site(parts['host'])}" if shows_host else service
    return Route(url, shown_as, tuple(settings.notify_networks))


def _as_apprise_url(address: str) -> str:
    """A plain web address is a webhook, or else a topic copied from ntfy's own page."""
    scheme, _, rest = address.partition("://")
    if scheme.lower() not in ("http", "https"):
        return address
    place, _, query = rest.partition("#")[0].partition("?")
    if place.lower().startswith("ntfy.sh/"):
        return f"ntfy://{place.partition('/')[2]}"
    passed_on = [(f"-{name}", value) for name, value in parse_qsl(query, keep_blank_values=True)]
    url = f"{'jsons' if scheme.lower() == 'https' else 'json'}://{place}"
    return f"{url}?{urlencode(passed_on, quote_via=quote)}" if passed_on else url


def _has_target(service: str, parts: dict[str, Any]) -> bool:
    return bool(parts.get("targets") or (service == "ntfy" and parts.get("host")))


def _by_operators_mail(address: str, settings: Settings) -> Route:
    if settings.mail_url is None:
        raise InputError(
            "this server cannot send mail yet: the operator can set TWIN_MAIL_URL, or you can "
            "use your own account, as mailtos://USER:PASSWORD@PROVIDER"
        )
    server = settings.mail_url.get_secret_value()
    url = f"{server}{'&' if urlsplit(server).query else '?'}to={quote(address)}"
    return Route(url, f"mail to {address[0]}…@{address.partition('@')[2]}", None)


def _refuse_private_literal(host: str, settings: Settings) -> None:
    """An early answer for the obvious cases. A name is judged when it is connected to."""
    host = host.strip("[]").rstrip(".").lower()
    if host.rpartition(".")[2] == "localhost":
        host = "127.0.0.1"
    with suppress(OSError, ValueError):
        host = socket.inet_ntoa(socket.inet_aton(host))  # 2130706433, 0x7f.1 and the like
    try:
        address = parse_address(host)
    except ValueError:
        return
    if not is_public(address) and not is_within(address, settings.notify_networks):
        raise InputError(OWN_NETWORK)


def _site(host: str) -> str:
    """Without the first label of a long name, which some webhook services make the secret."""
    labels = host.split(".")
    return host if len(labels) < 3 or labels[-1].isdigit() else "…" + ".".join(labels[1:])
