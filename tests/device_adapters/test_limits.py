import gzip
import os
import struct

import pytest

from device_adapters.faults import LimitError
from tests.device_adapters.made_up import Converted, zipped
from twin_runtime.domain.errors import InputError

TABLE = "day,steps\n2026-05-04,9\n"
NIGHT = '{"dateOfSleep": "2026-05-04", "levels": '


def test_a_zip_in_a_zip_is_read_but_not_a_third(convert):
    twice = zipped({"inner.zip": zipped({"t.csv": TABLE})})
    assert convert(twice, "a.zip").days == {"05-04": {"steps": 9}}
    with pytest.raises(LimitError, match="nested over 2 deep"):
        convert(zipped({"middle.zip": twice}), "a.zip")


@pytest.mark.parametrize("marker", [{}, {"[Content_Types].xml": ""}], ids=["zip", "xlsx"])
def test_a_bomb_is_refused_by_its_directory(convert, marker):
    with pytest.raises(LimitError, match="compression ratio"):
        convert(zipped({"t.csv": b"0" * 20_000_000, **marker}), "upload")


def test_a_member_cannot_outgrow_the_size_that_it_declares(convert):
    archive = bytearray(zipped({"t.csv": TABLE + " " * 20_000_000}))
    struct.pack_into("<I", archive, archive.rindex(b"PK\1\2") + 24, 100)
    with pytest.raises(InputError, match="damaged"):
        convert(bytes(archive), "a.zip")


def test_a_table_or_a_whole_read_past_its_size_is_refused(save):
    path = save(TABLE * 2000)
    os.truncate(path, 33 << 20)
    with pytest.raises(LimitError, match="32 MB"):
        Converted(path)
    os.truncate(path, 21_000 << 20)
    with pytest.raises(LimitError, match="20,000 MB"):
        Converted(path)


@pytest.mark.parametrize("depth", [5000, 9_000_000], ids=["held", "streamed"])
def test_deep_json_is_refused(convert, depth):
    with pytest.raises(LimitError, match="nested too deeply"):
        convert(f"[{NIGHT}{'[' * depth}", "sleep.json")


def test_a_zip_cut_short_a_missing_path_and_an_unknown_file_name_their_cause(convert, tmp_path):
    with pytest.raises(InputError, match="damaged or incomplete"):
        convert(zipped({"t.csv": TABLE})[:-30], "a.zip")
    with pytest.raises(InputError, match="no such file"):
        Converted(tmp_path / "absent")
    with pytest.raises(InputError, match="only ZIP is read"):
        convert(gzip.compress(TABLE.encode()), "takeout.tgz")
    with pytest.raises(InputError, match="not a known format"):
        convert(bytes(range(256)), "photo.jpg")


def test_a_macs_litter_and_a_link_back_to_the_folder_are_passed_over(save):
    folder = save({"t.csv": TABLE, "._t.csv": b"\0\5", "~$t.xlsx": b"\0", "read-me.txt": "Hello"})
    (folder / "again").symlink_to(folder)
    result = Converted(folder)
    assert (result.days, result.problems) == ({"05-04": {"steps": 9}}, [])
