"""What a file cannot say about itself."""

import json
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from twin_runtime.domain.errors import InputError, explain
from twin_runtime.domain.profile import DEFAULT_PROFILE, Profile

DateOrder = Literal["dmy", "mdy", "ymd"]
DecimalMark = Literal["point", "comma"]
DistanceUnit = Literal["km", "mi", "m"]

EVERYONE = "*"
"""The key of `FileMapping.moods` that serves every athlete."""


class Scale(BaseModel):
    """A club's rating scale, by its two ends."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    worst: float
    best: float

    @model_validator(mode="after")
    def _ends_differ(self) -> Self:
        if self.worst == self.best:
            raise ValueError("worst and best must differ")
        return self


class FileMapping(BaseModel):
    """How one club writes its files. Plain data, to be stated once and saved."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    date_order: DateOrder | None = None
    decimal: DecimalMark | None = None
    distance_unit: DistanceUnit | None = None
    columns: dict[str, str] = Field(default_factory=dict)
    """Header → a metric, `athlete`, `day`, `time`, `score` or `ignore`."""
    scales: dict[str, Scale] = Field(default_factory=dict)
    """Metric → the scale on which the table gives it."""
    moods: dict[str, dict[str, Annotated[float, Field(ge=0, le=5)]]] = Field(default_factory=dict)
    """Athlete, or `*` → a diary's label → mood from 0 to 5."""

    @classmethod
    def parse(cls, fields: Mapping[str, Any]) -> Self:
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            raise InputError(explain(error)) from None

    @classmethod
    def from_toml(cls, text: str) -> Self:
        try:
            return cls.parse(tomllib.loads(text))
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"not valid TOML: {error}") from None

    def to_toml(self) -> str:
        return "".join(_toml_lines(self.model_dump(exclude_defaults=True), ()))

    def of_the_club(self) -> "FileMapping":
        """What holds for all of a club's files. Dates, marks and units differ from app to app."""
        return FileMapping(columns=self.columns, scales=self.scales, moods=self.moods)

    def updated(self, newer: "FileMapping") -> "FileMapping":
        """This mapping, with whatever the newer one states laid over it."""
        moods = {who: self.moods.get(who, {}) | own for who, own in newer.moods.items()}
        return FileMapping(
            date_order=newer.date_order or self.date_order,
            decimal=newer.decimal or self.decimal,
            distance_unit=newer.distance_unit or self.distance_unit,
            columns=self.columns | newer.columns,
            scales=self.scales | newer.scales,
            moods=self.moods | moods,
        )


def _toml_lines(table: dict[str, Any], path: tuple[str, ...]) -> list[str]:
    def written(value: object) -> str:
        # JSON's strings and numbers are TOML's too, but for one character.
        return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")

    inner = {key: value for key, value in table.items() if isinstance(value, dict)}
    lines = [f"{written(key)} = {written(table[key])}\n" for key in table if key not in inner]
    if lines and path:
        lines.insert(0, f"\n[{'.'.join(map(written, path))}]\n")
    return lines + [line for key in inner for line in _toml_lines(inner[key], (*path, key))]


@dataclass(frozen=True)
class FileOptions:
    """How to read a set of files."""

    zone: ZoneInfo | None = None
    athlete: str | None = None
    """Whose files they are. Where the files name several people, the one to read."""
    profile: Profile = DEFAULT_PROFILE
    own_zones: Mapping[str, ZoneInfo] = field(default_factory=dict)
    names: Mapping[str, str] = field(default_factory=dict)
    """Athlete id → display name, so that a table may use either."""
    mapping: FileMapping = field(default_factory=FileMapping)
    athlete_folders: bool = False
    """Whether each folder or ZIP directly inside a path is named after its athlete."""
    folder_owner: str | None = None
    """The athlete's name, where the path itself is such a folder."""
    standalone: bool = False
    """With no team: ids stay as written, and a table's other columns are metrics too."""

    def zone_of(self, athlete: str) -> ZoneInfo | None:
        return self.own_zones.get(athlete, self.zone)
