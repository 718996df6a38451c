"""Watching a folder: which of its entries are new or changed, and no longer being written."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

_UNFINISHED = (".part", ".partial", ".crdownload", ".download", ".tmp")


class WatchedFolder:
    """An entry is a file, or a folder with all that is in it, since an archive is read whole."""

    def __init__(self, path: Path) -> None:
        self._path = path.resolve()
        self._last_seen: dict[Path, str] = {}

    def ready(self, taken: Mapping[str, str]) -> list[tuple[Path, str]]:
        """The entries, oldest first, that are as at the last call, but not as they were taken."""
        before, self._last_seen = self._last_seen, {}
        changed_at = {}
        for entry in filter(_is_wanted, self._path.iterdir()):
            if files := sorted(_files(entry)):
                self._last_seen[entry] = hashlib.sha256(repr(files).encode()).hexdigest()
                changed_at[entry] = max(modified for _, _, modified in files)
        return [
            (entry, state)
            for entry, state in sorted(self._last_seen.items(), key=lambda e: changed_at[e[0]])
            if before.get(entry) == state != taken.get(str(entry))
        ]


def _is_wanted(path: Path) -> bool:
    return not path.name.startswith((".", "~$")) and not path.name.endswith(_UNFINISHED)


def _files(entry: Path) -> Iterator[tuple[str, int, int]]:
    below = (Path(folder, name) for folder, _, names in os.walk(entry) for name in names)
    for path in filter(_is_wanted, below if entry.is_dir() else [entry]):
        with suppress(FileNotFoundError):  # it was moved while we looked
            status = path.stat()
            yield str(path), status.st_size, status.st_mtime_ns
