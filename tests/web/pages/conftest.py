import pytest

from tests.web.pages.people import athlete_of, coach_of


@pytest.fixture
def token(served, team):
    """A coach's API token for a new team of two, to check through the other door."""
    return served.add_team(team, ["ana", "bo"])


@pytest.fixture
def coach(served, team, token):
    with coach_of(served, team) as person:
        yield person


@pytest.fixture
def ana(coach):
    with athlete_of(coach, "ana") as person:
        yield person


@pytest.fixture
def stored(served, team, token):
    """An athlete's days as the API gives them, by date."""

    def days(athlete):
        return {day["day"]: day for day in served.get(f"{team}/athletes/{athlete}/days", token)}

    return days
