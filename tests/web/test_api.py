import re

import pytest

from twin_runtime.domain.access import Role
from twin_runtime.web.server import all_endpoints

STEPS = {"source": "fitbit", "day": "2026-05-04", "values": {"steps": 9120}}


@pytest.fixture
def coach(served, team):
    return served.add_team(team, ["ana", "bo"])


def test_a_post_answers_with_the_receipt(served, team, coach):
    mixed = {**STEPS, "values": {"steps": 9120, "mood": 8}}
    status, receipt = served.http("POST", f"{team}/athletes/ana/in/readings/r1", coach, mixed)
    assert (status, receipt["request"], receipt["stored"]) == (200, "r1", 1)
    assert [one["metric"] for one in receipt["rejected"]] == ["mood"]


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("ana/in/readings", b"{", 400, "JSON"),
        ("ana/in/garmin", b"{}", 400, "unknown format"),
        ("nobody/in/readings", STEPS, 404, "unknown athlete"),
        ("ana/in/readings", b" " * 1_100_000, 413, "too large"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_message_refused_whole_is_a_problem_and_a_receipt(
    served, team, coach, path, body, status, cause
):
    answered, problem = served.http("POST", f"{team}/athletes/{path}", coach, body)
    assert (answered, problem["status"], problem["stored"]) == (status, status, 0)
    assert cause in problem["detail"] == problem["rejected"][0]["reason"]


def test_only_a_coach_gives_or_sees_scores(served, team, coach):
    ana, score = served.token(team, "athlete", "ana"), {"day": "2026-05-04", "score": 1}
    for token in (ana, served.token(team, "gateway")):
        for suffix in ("score", "score/r", "score%2Fr", "readings%2F..%2Fscore"):
            assert served.http("POST", f"{team}/athletes/ana/in/{suffix}", token, score)[0] == 403
    served.http("POST", f"{team}/athletes/ana/in/score", coach, score)
    served.http("POST", f"{team}/athletes/ana/in/readings", ana, STEPS)
    path = f"{team}/athletes/ana/days?day=2026-05-04"
    assert [served.get(path, token)[0]["score"] for token in (coach, ana)] == ["poor", None]
    assert served.get(path, ana)[0]["values"] == {"steps": 9120}


def test_every_endpoint_is_closed_to_outsiders(served, team, coach):
    outsiders = {
        None: 401,
        coach[:-1]: 401,
        served.add_team(f"{team}-other", ["ana"]): 403,
    }
    confined = {served.token(team, role, "bo"): 403 for role in ("athlete", "gateway")}
    for endpoint in all_endpoints():
        path = re.sub(
            r"{\w+}", "1", endpoint.path.replace("{team}", team).replace("{athlete}", "ana")
        )
        refused = outsiders | (confined if "{athlete}" in endpoint.path else {})
        for role in set(Role) - set(endpoint.roles):
            refused[served.token(team, role, None if role is Role.COACH else "ana")] = 403
        for token, status in refused.items():
            assert served.http(endpoint.method, path, token)[0] == status, endpoint.path


def test_errors_are_problem_documents(served, team, coach):
    for path, status in [("/api/v1/nothing", 404), (f"{team}/athletes/ana/days?day=soon", 400)]:
        answered, problem = served.http("GET", path, coach)
        assert (answered, problem["status"]) == (status, status)
        assert {"type", "title", "detail"} <= problem.keys()


def test_health_and_the_openapi_document_need_no_token(served):
    assert served.http("GET", "/healthz")[0] == served.http("GET", "/readyz")[0] == 200
    _, document = served.http("GET", "/openapi.json")
    assert "get" in document["paths"]["/api/v1/teams/{team}/athletes/{athlete}/forecast"]
    referenced = set(re.findall(r"#/components/schemas/([\w-]+)", str(document)))
    assert {"Forecast", "Receipt"} <= referenced <= document["components"]["schemas"].keys()
