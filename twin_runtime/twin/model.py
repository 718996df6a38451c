"""What a team's twins share."""

from dataclasses import dataclass

from twin_runtime.advice.evidence import NO_EVIDENCE, Evidence
from twin_runtime.domain.forecaster import Forecaster
from twin_runtime.domain.team import Team
from twin_runtime.learning.training import untrained


@dataclass(frozen=True)
class TeamModel:
    """The forecaster, the evidence that advice may rest on, and the run that made them."""

    forecaster: Forecaster
    evidence: Evidence = NO_EVIDENCE
    run: int | None = None

    @classmethod
    def untrained(cls, team: Team) -> "TeamModel":
        return cls(untrained(team))
