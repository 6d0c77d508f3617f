"""Remote MCP and its OAuth, through the SDK's client and step by step."""

import asyncio
import base64
import hashlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import httpx
import httpx2
import pytest
from mcp import Client
from mcp.client.oauth import BearerAuth, BrowserAuth
from mcp.client.streamable_http import streamable_http_client

from afterword.team.server import accounts, audit, grants, tables
from tests.team.harness import serving

VERIFIER = "v" * 50
CALLBACK = "https://assistant.invalid/callback"  # only ever read from a Location header


def call(url, auth, *calls):
    async def run():
        async with (
            httpx2.AsyncClient(auth=auth, trust_env=False, timeout=60) as http,
            Client(streamable_http_client(f"{url}/mcp", http_client=http)) as client,
        ):
            return [await client.call_tool(name, arguments) for name, arguments in calls]

    return asyncio.run(run())


class SignIn:
    """An assistant and its user's browser."""

    def __init__(self, http, name="Assistant"):
        self.http = http
        asked = {"client_name": name, "redirect_uris": [CALLBACK], "token_endpoint_auth_method": "none"}
        self.client = {"client_id": http.post("/register", json=asked).json()["client_id"]}
        challenge = base64.urlsafe_b64encode(hashlib.sha256(VERIFIER.encode()).digest()).decode().rstrip("=")
        query = {"response_type": "code", "code_challenge": challenge, "code_challenge_method": "S256"}
        location = http.get("/authorize", params={**self.client, **query, "state": "s1"}).headers["location"]
        self.request = httpx.URL(location).params["request"]

    def consent(self, token, **form):
        return self.http.post(
            "/consent", data={"request": self.request, "decision": "allow", "token": token, **form}
        )

    def code(self, token, **form):
        return httpx.URL(self.consent(token, **form).headers["location"]).params["code"]

    def trade(self, code, verifier=VERIFIER):
        form = {"grant_type": "authorization_code", "code": code, "code_verifier": verifier}
        return self.http.post("/token", data={**self.client, **form}).json()

    def refresh(self, tokens):
        form = {"grant_type": "refresh_token", "refresh_token": tokens["refresh_token"]}
        return self.http.post("/token", data={**self.client, **form}).json()

    def works(self, tokens):
        headers = {"Authorization": f"Bearer {tokens['access_token']}"}
        return self.http.post("/mcp", json={}, headers=headers).status_code != 401


@pytest.fixture
def http(url):
    with httpx.Client(base_url=url, trust_env=False) as client:
        yield client


def test_the_sdks_client_signs_in_and_uses_the_memory(team, url):
    team.push("ann", "a", "Deploys freeze on Fridays.")
    team.push("cy", "b", "Deploys of the merger are secret.", "legal")
    visits = []

    async def browse(address):
        async with httpx.AsyncClient(follow_redirects=True, trust_env=False, timeout=60) as browser:
            page = await browser.get(address)
            assert "Let “Test assistant” use" in page.text
            form = {"request": page.url.params["request"], "token": team.tokens["bob"], "write": "yes"}
            await browser.post(f"{url}/consent", data={**form, "decision": "allow"}, headers={"Origin": url})

    async def open_url(address):
        visits.append(asyncio.create_task(browse(address)))

    auth = BrowserAuth(
        "Test assistant", open_url=open_url, http_client_factory=lambda: httpx2.AsyncClient(trust_env=False)
    )
    lesson = {"title": "Rollbacks", "text": "Roll back with make revert.", "audience": "eng"}
    found, saved = call(url, auth, ("search", {"query": "deploys"}), ("remember", lesson))
    assert [hit["title"] for hit in found.structured_content["results"]] == ["Deploys freeze on Fridays"]
    assert saved.structured_content["id"] in [note.key for note in team.visible("ann")]
    assert len(visits) == 1
    assert [(t.user, t.label) for t in team.do(accounts.list_tokens) if t.oauth] == [
        ("bob", "Test assistant")
    ]


def test_a_personal_token_works_under_its_members_rights(team, url):
    team.push("ann", "a", "Deploys freeze on Fridays.")
    team.push("cy", "b", "Privileged.", "legal")
    theirs, hidden = team.visible("ann")[0].key, team.visible("cy")[0].key
    auth, lesson = BearerAuth(team.tokens["bob"]), {"title": "Editor", "text": "Bob uses Helix."}
    read, unread, missing, kept, saved, again, refused = call(
        url,
        auth,
        *(("fetch", {"id": key}) for key in (theirs, hidden, "none")),
        ("forget", {"id": theirs}),
        *[("remember", lesson)] * 2,
        ("remember", {**lesson, "audience": "legal"}),
    )
    assert read.structured_content["metadata"]["author"] == "ann"
    assert unread.is_error and unread.content == missing.content
    assert kept.is_error and refused.is_error and len(team.visible("ann")) == 1
    assert saved.structured_content == again.structured_content and len(team.visible("bob")) == 2
    call(url, auth, ("forget", {"id": saved.structured_content["id"]}))
    assert "Helix" not in team.everything_stored()


def test_a_grant_without_write_cannot_save_or_sync(team, url, http):
    sign_in = SignIn(http)
    access = sign_in.trade(sign_in.code(team.tokens["bob"]))["access_token"]
    (saved,) = call(url, BearerAuth(access), ("remember", {"title": "A", "text": "B"}))
    assert saved.is_error and "read-only" in saved.content[0].text
    assert http.post("/v1/sync", json={}, headers={"Authorization": f"Bearer {access}"}).status_code == 401
    assert SignIn(http).consent(access).status_code == 400


def test_a_code_needs_its_verifier_and_works_once(team, http):
    sign_in = SignIn(http)
    code = sign_in.code(team.tokens["bob"])
    assert sign_in.trade(code, "w" * 50)["error"] == "invalid_grant"
    tokens = sign_in.trade(code)
    assert sign_in.works(tokens)
    assert not any(secret in team.everything_stored() for secret in (code, tokens["access_token"]))
    assert sign_in.trade(code)["error"] == "invalid_grant"
    assert not sign_in.works(tokens)


def test_refresh_tokens_rotate_and_a_reused_one_ends_the_grant(team, http, monkeypatch):
    sign_in = SignIn(http)
    with monkeypatch.context() as patch:
        patch.setitem(grants.LIFETIMES, "access", 0)
        first = sign_in.trade(sign_in.code(team.tokens["bob"]))
    assert not sign_in.works(first)
    monkeypatch.setattr(grants, "REFRESH_GRACE_SECONDS", 1e-6)
    second = sign_in.refresh(first)
    assert sign_in.works(second)
    assert sign_in.refresh(first)["error"] == "invalid_grant"
    assert not sign_in.works(second)


def test_revoking_a_personal_token_ends_its_assistants(team, http):
    sign_in = SignIn(http)
    tokens = sign_in.trade(sign_in.code(team.tokens["bob"]))
    team.do(accounts.revoke_token, team.caller("bob").token_id)
    assert not sign_in.works(tokens) and "error" in sign_in.refresh(tokens)


def test_the_consent_page_names_the_destination_and_can_be_denied(team, http):
    sign_in = SignIn(http, "<script>alert(1)</script>")
    page = http.get("/consent", params={"request": sign_in.request})
    assert "<script>" not in page.text and "<strong>assistant.invalid</strong>" in page.text
    assert "frame-ancestors 'none'" in page.headers["content-security-policy"]
    assert "not known here" in sign_in.consent("afw_wrong").text
    denied = httpx.URL(sign_in.consent("", decision="deny").headers["location"]).params
    assert (denied["error"], denied["state"]) == ("access_denied", "s1")
    assert "already answered" in sign_in.consent(team.tokens["bob"]).text


def test_an_unsafe_redirect_cannot_be_registered(http):
    for target in ("http://assistant.invalid/callback", "javascript:alert(1)"):
        assert http.post("/register", json={"redirect_uris": [target]}).status_code == 400


def test_each_step_may_reach_another_replica(team):
    team.server.settings = replace(team.server.settings, public_url="https://memory.invalid")
    with (
        serving(team.server) as one,
        serving(team.server) as other,
        httpx.Client(base_url=one, trust_env=False) as http,
    ):
        assert (
            http.get("/.well-known/oauth-authorization-server").json()["issuer"] == "https://memory.invalid"
        )
        sign_in = SignIn(http)
        http.base_url = other
        code = sign_in.code(team.tokens["bob"])
        http.base_url = one
        assert sign_in.works(sign_in.trade(code))


def test_sessions_that_refresh_together_all_keep_the_grant(team, http):
    sign_in = SignIn(http)
    first = sign_in.trade(sign_in.code(team.tokens["bob"]))
    with ThreadPoolExecutor(4) as pool:
        renewed = list(pool.map(sign_in.refresh, [first] * 4))
    assert all(sign_in.works(sign_in.refresh(tokens)) for tokens in renewed)


def test_a_mistyped_token_leaves_write_access_as_it_was_set(http):
    sign_in = SignIn(http)
    assert " checked" not in sign_in.consent("afw_wrong").text
    assert " checked" in sign_in.consent("afw_wrong", write="yes").text


def test_a_double_click_on_allow_still_signs_in(team, http):
    sign_in = SignIn(http)
    sign_in.code(team.tokens["bob"])
    assert sign_in.consent("afw_wrong").status_code == 400
    assert sign_in.works(sign_in.trade(sign_in.code(team.tokens["bob"])))


def test_every_answer_names_the_issuer_and_a_loopback_port_is_free(url, http):
    metadata = http.get("/.well-known/oauth-authorization-server").json()
    assert metadata["authorization_response_iss_parameter_supported"] and metadata["issuer"] == url
    client = http.post("/register", json={"redirect_uris": ["http://127.0.0.1:4000/cb", CALLBACK]}).json()

    def sent_to(redirect, **more):
        query = {"client_id": client["client_id"], "response_type": "code", "code_challenge": "c" * 43}
        reply = http.get("/authorize", params={**query, "redirect_uri": redirect, **more})
        return httpx.URL(reply.headers.get("location", ""))

    assert sent_to("http://127.0.0.1:5123/cb").path == "/consent"
    for other in ("http://127.0.0.1:5123/other", "https://assistant.invalid:8443/callback"):
        assert sent_to(other) == ""
    error = sent_to(CALLBACK, scope="unknown").params
    assert (error["error"], error["iss"]) == ("invalid_scope", url)


def test_the_front_page_says_how_to_join(url, http):
    assert f"afterword team join {url}" in http.get("/").text


def test_the_merge_prunes_the_audit_log(team):
    team.do(lambda db: db.execute(tables.audit.update().values(time=1.0)))
    team.push("ann", "a", "Deploys freeze on Fridays.")
    team.merge()
    assert [event.action for event in team.do(audit.events, 100)] == ["push", "merge"]
