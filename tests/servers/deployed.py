"""`twin serve` with the settings of a deployment, which its commands get too."""

import re
import urllib.request
from datetime import date, timedelta

from tests.served import Served, eventually
from twin_runtime.domain.readings import Reading
from twin_runtime.store import days, roster
from twin_runtime.store.postgres import parse_url
from twin_runtime.store.record import Record, sqlite_path

FIRST_DAY = date(2021, 1, 1)


def steps(number):
    """A reading that can be told from every other."""
    return [Reading("watch", {"steps": number}, day=FIRST_DAY + timedelta(number))]


class Deployed(Served):
    def __init__(self, data, **settings):
        super().__init__(data, **settings)
        (data / "settings.env").write_text("".join(f"{k}='{v}'\n" for k, v in settings.items()))
        if url := settings.get("TWIN_DATABASE_URL"):
            self.record.close()
            sqlite_path(data).unlink()
            self.record = Record(parse_url(url))

    def admitted(self, token):
        """The token, once the broker has heard of it."""

        def connects():
            client = self.mqtt(token)
            client.close()
            return not client.connack.is_failure

        eventually(connects)
        return token

    def stored(self, team, athlete="ana", metric="steps"):
        with self.record.read() as db:
            everyone = roster.load(db)
            found = days.load(db, everyone.team(team), everyone.athlete(team, athlete))
        return [day.measures[metric].value for day in found.values() if metric in day.measures]

    def readiness(self):
        return self.http("GET", "/readyz")

    def metric(self, name):
        with urllib.request.urlopen(f"{self.http_url}/metrics", timeout=60) as response:
            found = re.search(rf"^{re.escape(name)} (\S+)$", response.read().decode(), re.M)
        return found and float(found[1])
