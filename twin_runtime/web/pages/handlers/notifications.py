"""Where a coach, or an athlete, gets messages. Each person sees and changes only their own."""

from aiohttp import web

from twin_runtime.domain.errors import InputError
from twin_runtime.store import notifications
from twin_runtime.store.notifications import Destination, Wishes
from twin_runtime.web.pages import browser
from twin_runtime.web.pages.routing import TEAM, Pages
from twin_runtime.web.pages.visits import NOT_FOUND, AthleteVisit, Refused, TeamVisit

pages = Pages()

Person = TeamVisit | AthleteVisit


async def _own(visit: Person) -> list[Destination]:
    everyones = await visit.read(notifications.load, visit.team.id)
    if isinstance(visit, AthleteVisit):
        return [one for one in everyones if one.athlete == visit.athlete.key]
    return [one for one in everyones if one.athlete is None and one.owner == visit.coach.id]


async def _show(visit: Person) -> web.Response:
    # Anyone who knows a topic can read it. It stays the same while they are in the other app.
    topic = "twin-" + browser.derived(visit.secret, f"ntfy {visit.team.id}")[:24]
    return await visit.page(
        "notifications",
        destinations=await _own(visit),
        is_coach=isinstance(visit, TeamVisit),
        topic=topic,
    )


async def _act(visit: Person) -> web.Response:
    form, notifier = visit.form, visit.runtime.notifier
    if form["action"] == "add":
        athlete = visit.athlete if isinstance(visit, AthleteVisit) else None
        await notifier.add(visit.team, athlete, visit.principal.id, form["address"], Wishes())
        return visit.redirect("/notifications", "Added. Send a test to see that it arrives.")

    chosen = [one for one in await _own(visit) if one.id == form.whole("destination")]
    if not chosen:
        raise Refused(404, NOT_FOUND)
    [destination] = chosen
    if form["action"] == "test":
        if fault := await notifier.send_test(destination):
            raise InputError(f"the test was not sent: {fault}")
        return visit.redirect("/notifications", "A test message is on its way.")
    if form["action"] == "remove":
        await visit.write(notifications.remove, destination)
        return visit.redirect("/notifications", "Removed.")
    typed = {name: form[name] for name in Wishes.model_fields if form[name]}
    wishes = Wishes.model_validate(dict(destination.wishes) | typed | {"daily": "daily" in form})
    await visit.write(notifications.set_wishes, destination, wishes)
    return visit.redirect("/notifications", "Saved.")


@pages.get(TEAM + "/notifications")
async def coachs_destinations(visit: TeamVisit) -> web.Response:
    return await _show(visit)


@pages.post(TEAM + "/notifications", again=_show)
async def change_coachs(visit: TeamVisit) -> web.Response:
    return await _act(visit)


@pages.get("/me/notifications")
async def athletes_destinations(visit: AthleteVisit) -> web.Response:
    return await _show(visit)


@pages.post("/me/notifications", again=_show)
async def change_athletes(visit: AthleteVisit) -> web.Response:
    return await _act(visit)
