"""`twin train`."""

import typer

from twin_runtime.cli.console import messages
from twin_runtime.cli.data_folder import DEFAULT_DATA, Data, TeamId, now, open_record
from twin_runtime.domain.errors import InputError

commands = typer.Typer()


@commands.command(rich_help_panel="Run")
def train(team: TeamId, data: Data = DEFAULT_DATA) -> None:
    """Retrain a team's model now. A running `twin serve` takes it up."""
    from twin_runtime.service import training

    with open_record(data) as record, messages.status(f"Training {team}"):
        job = training.gather(record.url, team, now())
        try:
            fitted = training.fit(job, "command")
        except Exception as error:
            fitted = training.failure("command", error)
        with record.write() as db:
            run = training.commit(db, job, fitted, now())
    if run is None:
        raise InputError("an erasure or a change of settings overtook the run; train again")
    print(f"Run {run.id} ({run.model}): {run.report.describe()}")
    if run.report.outcome == "failed":
        raise typer.Exit(1)
