"""The real server on a port of its own, with a client that has used the launch link."""

import threading
from contextlib import contextmanager
from html.parser import HTMLParser

import httpx
import pytest

from afterword.interfaces.web.serve import WebServer
from afterword.recall.opening import open_recaller
from tests.interfaces.map.samples import use_no_encoder
from tests.interfaces.web.lived_in import live_in


@pytest.fixture
def recaller(home):
    use_no_encoder(home)
    return open_recaller(home)


@pytest.fixture
def story(recaller):
    return live_in(recaller)


@contextmanager
def running(home):
    server = WebServer(home)
    thread = threading.Thread(target=server.run)
    thread.start()
    try:
        yield server
    finally:
        server.stop()
        thread.join()


@pytest.fixture
def server(home, recaller):
    with running(home) as server:
        yield server


@pytest.fixture
def stranger(server):
    address = f"http://127.0.0.1:{server.keys.port}"
    with httpx.Client(base_url=address, trust_env=False, verify=False, timeout=120) as client:
        yield client


@pytest.fixture
def client(server, stranger):
    stranger.get(server.keys.url())
    stranger.headers["Origin"] = str(stranger.base_url)
    stranger.follow_redirects = True
    return stranger


@pytest.fixture
def submit(client):
    """Send the form with this action as a browser would, with its hidden fields."""

    def send(page, action, **fields):
        forms = _Forms()
        forms.feed(page.text)
        return client.post(action, data=forms.hidden[action] | fields)

    return send


class _Forms(HTMLParser):
    def __init__(self):
        super().__init__()
        self.hidden, self._current = {}, {}

    def handle_starttag(self, tag, attributes):
        values = dict(attributes)
        if tag == "form":
            self._current = {}
            self.hidden.setdefault(values.get("action"), self._current)
        elif values.get("type") == "hidden":
            self._current[values["name"]] = values["value"]
