"""The model page: is it beating "same as usual"?"""

from aiohttp import web
from sqlalchemy import Connection

from twin_runtime.service.coaching import live_skill
from twin_runtime.service.coaching.live_skill import LiveSkill
from twin_runtime.store import runs
from twin_runtime.web.pages.routing import TEAM, Pages
from twin_runtime.web.pages.visits import TeamVisit

pages = Pages()


@pages.get(TEAM + "/model")
async def model(visit: TeamVisit) -> web.Response:
    def judge(db: Connection) -> LiveSkill | None:
        return live_skill.live_skill(db, visit.team, visit.histories(db), visit.now)

    current = visit.runtime.models.of(visit.team)
    return await visit.page(
        "model",
        live=await visit.read(judge),
        needed=(live_skill.FEWEST_SCORES, live_skill.FEWEST_WEEKS),
        still_learning=current.forecaster.still_learning,
        evidence=current.evidence,
        runs=await visit.read(runs.recent, visit.team.id, 8),
    )
