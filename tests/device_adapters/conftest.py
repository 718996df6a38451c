import itertools

import pytest

from tests.device_adapters.made_up import Converted, write


@pytest.fixture
def save(tmp_path):
    """Write one file, or {path: content}, into a new folder. Returns the file or the folder."""
    folders = (tmp_path / f"d{number}" for number in itertools.count())

    def save(content, name="data.csv"):
        if isinstance(content, dict) and name == "data.csv":
            return write(next(folders), content)
        return write(next(folders), {name: content}) / name

    return save


@pytest.fixture
def convert(save):
    return lambda content, name="data.csv", **choices: Converted(save(content, name), **choices)
