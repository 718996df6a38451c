"""What can be checked of deploy/ without a container engine."""

import re
import shutil
import stat
import subprocess

import yaml

from tests.servers.processes import DEPLOY
from twin_runtime.cli.data_folder import read_settings
from twin_runtime.gateway.broker_url import BrokerUrl
from twin_runtime.settings import Settings
from twin_runtime.store.postgres import parse_url

SERVICES = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]


def test_no_secret_has_a_default():
    secrets = [
        value
        for service in SERVICES.values()
        for name, value in service.get("environment", {}).items()
        if re.search("PASSWORD|TOKEN|SECRET|DATABASE_URL", name)
    ]
    assert secrets
    assert all(re.search(r"\$\{\w+:\?", value) for value in secrets)


def test_only_the_doors_with_tls_are_open_to_the_network():
    published = [port for service in SERVICES.values() for port in service.get("ports", ())]
    assert {port for port in published if "127.0.0.1" not in port} == {"443:8080", "8883:8883"}


def test_the_script_makes_every_variable_and_the_runtime_takes_its_settings(tmp_path):
    script = shutil.copy(DEPLOY / "make-env.sh", tmp_path)
    subprocess.run([script, "twin.example.org"], check=True, capture_output=True)
    made = dict(line.split("=") for line in (tmp_path / ".env").read_text().splitlines())
    assert stat.S_IMODE((tmp_path / ".env").stat().st_mode) == 0o600
    assert made.keys() == set(re.findall(r"\$\{(\w+):\?", (DEPLOY / "compose.yaml").read_text()))
    assert subprocess.run([script, "again"], capture_output=True).returncode == 1

    lines = "".join(f"{name}={value}\n" for name, value in SERVICES["twin"]["environment"].items())
    filled = re.sub(r"\$\{(\w+):[^}]*\}", lambda found: made.get(found[1], ""), lines)
    (tmp_path / "settings.env").write_text(filled)
    settings = read_settings(tmp_path)
    assert BrokerUrl.parse(settings.broker.get_secret_value()).address.startswith("mqtts://twin.")
    assert parse_url(settings.database_url.get_secret_value()).password == made["POSTGRES_PASSWORD"]


def test_the_manual_lists_every_setting():
    page = (DEPLOY.parent / "docs" / "settings.md").read_text()
    assert set(re.findall(r"^\| `TWIN_(\w+)`", page, re.M)) == set(
        map(str.upper, Settings.model_fields)
    )
