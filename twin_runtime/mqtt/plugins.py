"""amqtt's configuration. The gate has checked the token, and names its team as the user."""

from typing import Any

from amqtt.contexts import Action
from amqtt.plugins.base import BaseAuthPlugin, BaseTopicPlugin
from amqtt.session import Session

from twin_runtime.domain.topics import PREFIX


class AdmittedByGate(BaseAuthPlugin):
    """amqtt has no listener of its own, so every session came through a gate."""

    async def authenticate(self, *, session: Session) -> bool:
        return True


class OwnTeamOnly(BaseTopicPlugin):
    """Refuses a filter that can never match for this team, so that the client learns why.

    This is a courtesy. Access is enforced as each message is delivered.
    """

    async def topic_filtering(
        self,
        *,
        session: Session | None = None,
        topic: str | None = None,
        action: Action | None = None,
    ) -> bool:
        if session is None or topic is None or action is not Action.SUBSCRIBE:
            return False
        own = (*PREFIX.split("/"), session.username)
        levels = zip(topic.split("/"), own, strict=False)
        return all(level in (expected, "+", "#") for level, expected in levels)


CONFIG: dict[str, Any] = {
    "listeners": {"default": {"type": "external"}},
    "plugins": {f"{__name__}.AdmittedByGate": {}, f"{__name__}.OwnTeamOnly": {}},
}
