"""The three ways in which input goes wrong: one record, one file, or the whole read."""

from dataclasses import dataclass

from twin_runtime.domain.errors import InputError


@dataclass(frozen=True, slots=True)
class Problem:
    """Something that was left out, and why. It never holds a measured value."""

    place: str
    reason: str

    def __str__(self) -> str:
        return f"{self.place}: {self.reason}"


class UnreadableError(InputError):
    """A record or a file that cannot be read. It becomes a problem, and the rest is kept."""


class UnsettledError(InputError):
    """Input that could mean two things. The read stops until `option` settles it."""

    def __init__(self, message: str, option: str = "") -> None:
        super().__init__(message)
        self.option = option


class LimitError(InputError):
    """Input past a limit of size, nesting or compression. The read stops at once."""


def quoted(text: object) -> str:
    """A label from a file, made short and harmless enough for a message."""
    return repr(str(text)[:40])
