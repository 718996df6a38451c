"""Every test of the store runs on both databases."""

import pytest
from sqlalchemy import URL

from tests.servers.fixtures import postgres  # noqa: F401
from tests.store.club import Club
from twin_runtime.store.postgres import parse_url
from twin_runtime.store.record import Record


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.servers)])
def new_url(request, tmp_path_factory):
    """Makes the URL of an empty database."""
    if request.param == "sqlite":
        return lambda: URL.create("sqlite", database=str(tmp_path_factory.mktemp("db") / "record"))
    server = request.getfixturevalue("postgres")
    return lambda: parse_url(server.new_database())


@pytest.fixture
def record(new_url):
    with Record(new_url()) as record:
        yield record


@pytest.fixture
def club(record):
    return Club(record).found()
