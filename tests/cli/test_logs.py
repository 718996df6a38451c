import subprocess
import sys

import pytest

FAILING = """
import logging, sys
from twin_runtime.cli.logs import start_logging
start_logging(as_json=sys.argv[1] == "json")
try:
    raise ValueError(6 * 7 * 101)
except ValueError:
    logging.getLogger("twin_runtime").exception("it failed")
"""


@pytest.mark.parametrize("form", ["text", "json"])
def test_the_log_names_an_error_but_not_the_value_that_it_quotes(form):
    log = subprocess.run(
        [sys.executable, "-c", FAILING, form], capture_output=True, text=True
    ).stderr
    assert "ValueError" in log
    assert "4242" not in log
