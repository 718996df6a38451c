import os
import stat

import numpy as np

from twin_runtime.studies.cache import DiskCache


def test_results_outlive_the_process_and_only_their_owner_can_read_them(tmp_path):
    DiskCache(tmp_path / "cache")["abc"] = np.array([1.5, 2])
    assert DiskCache(tmp_path / "cache").get("abc").tolist() == [1.5, 2]
    modes = [stat.S_IMODE(path.stat().st_mode) for path in sorted(tmp_path.rglob("*"))]
    assert modes == [0o700, 0o600]


def test_a_damaged_result_is_a_miss(tmp_path):
    cache = DiskCache(tmp_path)
    cache["abc"] = np.zeros(100)
    (path,) = tmp_path.iterdir()
    for size in (200, 20, 0):
        os.truncate(path, size)
        assert cache.get("abc") is None


def test_old_results_are_deleted_and_other_files_are_not(tmp_path):
    DiskCache(tmp_path)["abc"] = np.zeros(1)
    (tmp_path / "mine.npy").touch()
    for path in tmp_path.iterdir():
        os.utime(path, (0, 0))
    DiskCache(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["mine.npy"]
