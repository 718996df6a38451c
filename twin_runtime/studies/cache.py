"""Finished tasks on disk, so that an interrupted study resumes."""

import hashlib
import os
import tempfile
import time
from importlib.metadata import version
from pathlib import Path

import numpy as np

from twin_runtime.domain.history import Floats
from twin_runtime.learning import flms

KEPT_DAYS = 7
_SUFFIX = ".study-result"


def default_folder() -> Path:
    root = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(root) / "twin-runtime" / "studies"


class DiskCache:
    """Arrays of predictions, with no names or dates, in files that only their owner can read.

    They are derived from health data, so opening the cache deletes those older than a week.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._code = _code_digest()
        for path in folder.glob(f"*{_SUFFIX}"):
            try:
                if path.stat().st_mtime < time.time() - KEPT_DAYS * 86_400:
                    path.unlink()
            except FileNotFoundError:
                continue  # another study renamed or deleted it

    def get(self, digest: str) -> Floats | None:
        try:
            with self._path(digest).open("rb") as file:
                return np.lib.format.read_array(file, allow_pickle=False)
        except (FileNotFoundError, ValueError):
            return None  # a damaged result is computed again

    def __setitem__(self, digest: str, result: Floats) -> None:
        descriptor, name = tempfile.mkstemp(_SUFFIX, dir=self.folder)
        with os.fdopen(descriptor, "wb") as file:
            np.save(file, result)
        Path(name).replace(self._path(digest))

    def _path(self, digest: str) -> Path:
        return self.folder / f"{self._code}-{digest}{_SUFFIX}"


def _code_digest() -> str:
    """Changes with the code that computes results, so that none outlives an upgrade."""
    digest = hashlib.sha256()
    for source in sorted(Path(flms.__file__).parent.glob("*.py")):
        digest.update(source.read_bytes())
    for library in ("numba", "numpy", "scikit-learn"):
        digest.update(version(library).encode())
    return digest.hexdigest()[:12]
