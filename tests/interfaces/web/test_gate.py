import json
import signal
import subprocess
import sys

import httpx
import psutil
import pytest

from afterword.interfaces.web.gate import REQUEST_LIMIT


@pytest.mark.parametrize("path", ["/", "/notes", "/api/map", "/static/app.js", "/?token=wrong", "/?token=é"])
def test_nothing_is_served_without_the_token(stranger, path):
    answer = stranger.get(path)
    assert answer.status_code == 401 and "afterword ui" in answer.text


def test_the_token_becomes_a_cookie_and_leaves_the_address(server, stranger):
    answer = stranger.get("/notes", params={"token": server.keys.token, "q": "a b"})
    assert answer.headers["location"] == "/notes?q=a+b"
    assert "HttpOnly" in answer.headers["set-cookie"]
    assert stranger.get("/notes").status_code == 200


def test_the_link_given_to_a_browser_works_once(server, stranger):
    link = server.keys.url(single_use=True)
    assert stranger.get(link).status_code == 303
    stranger.cookies.clear()
    assert stranger.get(link).status_code == 401


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "notes.example"},
        {"Origin": "https://notes.example"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "script"},
    ],
)
def test_a_foreign_host_or_origin_is_refused_even_with_the_token(client, headers):
    assert client.get("/api/map").status_code == 200
    for method, path in (("GET", "/api/map"), ("POST", "/redraw")):
        answer = client.request(method, path, headers=headers)
        assert answer.status_code == 403
        assert "access-control-allow-origin" not in answer.headers


def test_a_change_needs_an_origin(client):
    del client.headers["Origin"]
    assert client.post("/redraw").status_code == 403


def test_an_oversized_request_is_refused_with_the_limit(client):
    answer = client.post("/api/recall", content=b"x" * (REQUEST_LIMIT + 1))
    assert answer.status_code == 413 and f"{REQUEST_LIMIT:,}" in answer.text


@pytest.mark.parametrize("path", ["/", "/missing", "/api/map"])
def test_every_answer_carries_the_policy(client, path):
    headers = client.get(path).headers
    assert "default-src 'none'" in headers["content-security-policy"]
    assert "unsafe" not in headers["content-security-policy"]
    assert headers["cache-control"] == "no-store"


def test_the_command_listens_on_loopback_only_and_stops_on_ctrl_c(recaller):
    command = [sys.executable, "-m", "afterword", "ui", "--no-open", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = json.loads(process.stdout.readline())["url"]
            page = httpx.get(url, follow_redirects=True, trust_env=False, timeout=120)
            addresses = {connection.laddr.ip for connection in psutil.Process(process.pid).net_connections()}
        finally:
            process.send_signal(signal.SIGINT)
        assert (process.wait(60), process.stderr.read()) == (0, "")
    assert "Nothing remembered yet" in page.text
    assert addresses == {"127.0.0.1"}


def test_a_taken_port_is_named(server, cli):
    assert f"port {server.keys.port}" in cli("ui", "--no-open", "--port", server.keys.port, status=1).stderr
