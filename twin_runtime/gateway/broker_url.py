"""A broker's address."""

from dataclasses import dataclass
from typing import Self
from urllib.parse import urlsplit

from twin_runtime.domain.errors import InputError

_PORTS = {"mqtt": 1883, "tcp": 1883, "mqtts": 8883}


@dataclass(frozen=True, slots=True)
class BrokerUrl:
    host: str
    port: int
    tls: bool

    @classmethod
    def parse(cls, url: str) -> Self:
        try:
            parts = urlsplit(url if "://" in url else f"mqtt://{url}")
            if parts.hostname and parts.scheme in _PORTS:
                port = parts.port or _PORTS[parts.scheme]
                return cls(parts.hostname, port, parts.scheme == "mqtts")
        except ValueError:
            pass
        raise InputError("a broker's URL looks like mqtt://127.0.0.1:1883 or mqtts://host:8883")

    def __str__(self) -> str:
        return f"the broker at {self.host}:{self.port}"
