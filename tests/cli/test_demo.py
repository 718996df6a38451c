"""The demo, from a wheel that is unpacked outside the checkout."""

import re
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

from tests.served import eventually


def test_the_demo_of_a_built_wheel_forecasts_advises_and_retrains(tmp_path):
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path]
    subprocess.run([*build, Path(__file__).parents[2]], check=True, capture_output=True)
    [wheel] = tmp_path.glob("*.whl")
    zipfile.ZipFile(wheel).extractall(tmp_path / "site")

    # The working directory comes first on the path, before the checkout's editable install.
    command = [sys.executable, "-u", "-m", "twin_runtime", "demo"]
    log = tmp_path / "log"
    with log.open("w") as out:
        demo = subprocess.Popen(command, cwd=tmp_path / "site", stdout=out, stderr=out)
    try:
        eventually(lambda: demo.poll() is not None or "Ctrl-C" in log.read_text(), 200)
        demo.send_signal(signal.SIGINT)
        assert demo.wait(60) == 0, log.read_text()
    finally:
        demo.kill()
    first, second = log.read_text().split("Retrained")
    for board in (first, second):
        assert len(re.findall(r"a\d\d +(poor|medium|good) +[<>]?\d+%", board)) == 11
        assert "usually" in board
    assert "Traceback" not in first + second
