"""Who may write and read what. MQTT and HTTP both ask here."""

from dataclasses import dataclass
from enum import StrEnum

from twin_runtime.domain.topics import Topic


class Role(StrEnum):
    COACH = "coach"
    GATEWAY = "gateway"
    ATHLETE = "athlete"


@dataclass(frozen=True, slots=True)
class Principal:
    """Someone who has proved who they are."""

    id: str
    """Recorded as the sender of readings and the author of scores."""
    team: str
    role: Role
    athlete: str | None = None
    """The one athlete that they are confined to, if any."""

    def covers(self, team: str, athlete: str) -> bool:
        return team == self.team and self.athlete in (None, athlete)

    def may_write(self, topic: Topic) -> bool:
        return (
            self.covers(topic.team, topic.athlete)
            and topic.direction == "in"
            and (topic.kind != "score" or self.role is Role.COACH)
        )

    def may_read(self, topic: Topic) -> bool:
        if not self.covers(topic.team, topic.athlete):
            return False
        if self.role is Role.COACH or (topic.direction, topic.kind) == ("out", "receipt"):
            return True
        return self.role is Role.ATHLETE and (
            self.may_write(topic) or (topic.direction, topic.kind) == ("out", "plan")
        )
