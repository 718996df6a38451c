"""Commands without the cost of starting Python, for tests that do not kill them."""

from typer.testing import CliRunner

from twin_runtime.cli.app import app


def run(*args, **options):
    """The command's result. Bad input is raised, as the InputError that the user would read."""
    done = CliRunner().invoke(app, list(map(str, args)), catch_exceptions=False, **options)
    assert done.exit_code == 0, done.output
    return done


def exported(site, team):
    return run("export", team, "--data", site.data).stdout.split()[1:]
