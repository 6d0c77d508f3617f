"""The server as a script or a monitor sees it."""

from dataclasses import replace

import httpx
import pytest

from afterword.team.protocol import MAX_BATCH, MAX_REQUEST_BYTES
from tests.team.harness import serving


@pytest.fixture
def http(team, url):
    with httpx.Client(base_url=url, headers=bearer(team, "bob"), trust_env=False) as client:
        yield client


def bearer(team, name):
    return {"Authorization": f"Bearer {team.tokens[name]}"}


def test_every_route_needs_a_token_and_refuses_other_sites(http):
    routes = http.get("/openapi.json").json()["paths"]
    guarded = [(next(iter(methods)), path) for path, methods in routes.items() if path.startswith("/v1/")]
    assert len(guarded) == 4
    for method, path in [*guarded, ("post", "/mcp")]:
        for token in ("", "Bearer afw_unknown"):
            assert http.request(method, path, json={}, headers={"Authorization": token}).status_code == 401
        foreign = http.request(method, path, json={}, headers={"Origin": "https://elsewhere.example"})
        assert foreign.status_code == 403 and "access-control-allow-origin" not in foreign.headers


def test_a_hidden_note_and_a_missing_one_look_the_same(team, http):
    team.push("ann", "a", "Open to <b>eng</b>.")
    team.push("cy", "b", "Privileged.", "legal")
    (found,) = http.post("/v1/search", json={"query": "open privileged"}).json()["notes"]
    page = http.get(f"/v1/notes/{found['key']}")
    assert page.headers["content-type"].startswith("text/markdown") and "<b>eng</b>" in page.text
    replies = [http.get(f"/v1/notes/{key}") for key in (team.visible("cy")[0].key, "none", "%00")]
    assert {(reply.status_code, reply.text) for reply in replies} == {(404, replies[0].text)}


def test_bad_requests_get_a_short_reason(http):
    json = {"Content-Type": "application/json"}
    note = b'{"push": [{"id": "%s", "audience": ["eng"], "content": {"title": "t", "body": "b"}}]}'
    for body in (b"{", b"[]", b"\xff\xfe", note % rb"\u0000", note % rb"\ud800", b"[" * 100_000):
        reply = http.post("/v1/sync", content=body, headers=json)
        assert reply.status_code in (400, 422) and len(reply.json()["detail"]) < 400
    assert "at most 200" in http.post("/v1/sync", json={"withdraw": ["a"] * (MAX_BATCH + 1)}).text
    assert http.post("/v1/sync", content=b" " * (MAX_REQUEST_BYTES + 1), headers=json).status_code == 413


def test_broken_text_in_a_note_is_repaired(team, http):
    body = (
        rb'{"push": [{"id": "a", "audience": ["eng"], "content": {"title": "t", "body": "a\ud800b\u0000"}}]}'
    )
    assert (
        http.post("/v1/sync", content=body, headers={"Content-Type": "application/json"}).status_code == 200
    )
    assert team.visible("ann")[0].content.body == "a\ufffdb"


def test_the_rate_limit_is_for_each_token(team):
    team.server.settings = replace(team.server.settings, requests_per_minute=3)
    with serving(team.server) as url, httpx.Client(base_url=url, trust_env=False) as http:
        replies = [http.get("/v1/me", headers=bearer(team, "ann")) for _ in range(4)]
        assert [reply.status_code for reply in replies] == [200, 200, 200, 429]
        assert int(replies[-1].headers["retry-after"]) > 0 and "3 requests a minute" in replies[-1].text
        for _ in range(4):
            guess = http.get("/v1/me", headers={"Authorization": "Bearer afw_guess"})
        assert guess.status_code == 429
        # Behind a proxy, everyone has the address of whoever is guessing.
        assert http.get("/v1/me", headers=bearer(team, "bob")).status_code == 200
        assert http.get("/health").status_code == 200


def test_health_and_metrics(team, http):
    http.get("/v1/me")
    assert http.get("/health").json() == {"status": "ok"}
    assert 'afterword_requests_total{route="/v1/me",status="200"} 1.0' in http.get("/metrics").text
    team.do(lambda db: db.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'"))
    health = http.get("/health")
    assert health.status_code == 503 and "team_" not in health.text
