"""The runtime's settings. Each can be given as an environment variable, `TWIN_` and its name."""

from pathlib import Path
from typing import Annotated

from pydantic import Field, IPvAnyNetwork, SecretStr, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="TWIN_", frozen=True)

    data: Path = Path("twin-data")
    host: str = "127.0.0.1"
    mqtt_port: int = Field(default=1883, ge=0, le=65535)
    http_port: int = Field(default=8080, ge=0, le=65535)
    public_url: str | None = None
    """The address in links that people get, where it is not http://{host}:{http_port}."""

    max_payload_bytes: int = Field(default=1024 * 1024, ge=1024)
    max_upload_bytes: int = Field(default=2 * 1024**3, ge=1024)
    max_connections: int = Field(default=10_000, ge=1)
    twins_in_memory: int = Field(default=2000, ge=1)

    retrain_quiet_s: float = Field(default=3, ge=0)
    """A run starts once scores have stopped coming for this long, so a burst causes one."""
    retrain_every_s: float = Field(default=24 * 3600, gt=0)

    mail_url: SecretStr | None = None
    """The Apprise URL of a mail account. With it, a plain mail address is a destination."""
    notify_networks: Annotated[tuple[IPvAnyNetwork, ...], NoDecode] = ()
    """The private addresses and networks that notifications may reach."""
    notify_schemes: Annotated[tuple[str, ...], NoDecode] = ()
    """Apprise services to allow besides mail, ntfy, Telegram and webhooks."""

    @field_validator("notify_networks", "notify_schemes", mode="before")
    @classmethod
    def _split_at_commas(cls, listed: object) -> object:
        return listed.lower().replace(",", " ").split() if isinstance(listed, str) else listed
