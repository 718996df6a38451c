"""The runtime's settings. Each can be given as an environment variable, `TWIN_` and its name."""

from pathlib import Path

from pydantic import Field
from pydantic_settings import BaseSettings, SettingsConfigDict


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="TWIN_", frozen=True)

    data: Path = Path("twin-data")
    host: str = "127.0.0.1"
    mqtt_port: int = Field(default=1883, ge=0, le=65535)
    http_port: int = Field(default=8080, ge=0, le=65535)
    public_url: str | None = None
    """The address in links that people get, where it is not http://{host}:{http_port}."""

    max_payload_bytes: int = Field(default=1024 * 1024, ge=1024)
    max_connections: int = Field(default=10_000, ge=1)
    twins_in_memory: int = Field(default=2000, ge=1)

    retrain_quiet_s: float = Field(default=3, ge=0)
    """A run starts once scores have stopped coming for this long, so a burst causes one."""
    retrain_every_s: float = Field(default=24 * 3600, gt=0)
