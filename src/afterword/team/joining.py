"""Joining a team, and leaving it."""

import re

import httpx

from afterword.home import Home
from afterword.home.errors import InputError
from afterword.home.marks import clear_marks, get_mark, set_mark
from afterword.home.notices import clear_fault
from afterword.store.index.index import Index
from afterword.team import connection
from afterword.team.client import Client
from afterword.team.connection import (
    Membership,
    is_loopback,
    membership,
    membership_file,
    require_membership,
    save_membership,
)
from afterword.team.mirror import Mirror
from afterword.team.protocol import SyncReply, SyncRequest
from afterword.text.plain import one_line

_LEFT = "team.left"


def join(home: Home, url: str, token: str, *, allow_http: bool = False) -> Membership:
    """Check a token with its server, and keep it. No note is sent."""
    url, token = _checked_url(url, allow_http), token.strip().strip("\"'")
    if not re.fullmatch(r"afw_\w{1,200}", token, re.ASCII):
        raise InputError("That is not an Afterword token, which starts with afw_; ask the server's operator.")
    with Client(url, token) as client:
        reply = client.exchange(SyncRequest())
    with home.lock("team"):
        old = membership(home)
        if old and (old.user != reply.identity.user or (old.url != url and old.epoch != reply.epoch)):
            raise InputError(f"This machine is {old.user} at {old.url}; run `afterword team leave` first.")
        if not old:
            _reset_sync_state(home, url, reply)
        # The old epoch stays until a sync has seen it change, and has sent everything again.
        joined = Membership(
            url, token, **reply.identity.model_dump(), epoch=old.epoch if old else reply.epoch
        )
        save_membership(home, joined)
        set_mark(home, connection.RETRY_AT, 0)
        clear_fault(home, connection.STAGE)
    return joined


def leave(home: Home) -> None:
    """Delete the token and the mirror. What was shared stays with the team."""
    with home.lock("team"):
        joined = require_membership(home)
        Mirror(home, Index(home), "").clear()
        with home.transaction():
            clear_marks(home, "team.")
            home.db.execute("DELETE FROM team_copies")  # no withdrawal can reach them any more
            set_mark(home, _LEFT, [joined.url, joined.epoch, joined.user])
        membership_file(home).unlink(missing_ok=True)
        clear_fault(home, connection.STAGE)


def _reset_sync_state(home: Home, url: str, reply: SyncReply) -> None:
    """Clear the records of earlier syncs. In the same team, keep what was sent, so it can be withdrawn."""
    old_url, epoch, user = get_mark(home, _LEFT, ["", "", ""])
    is_return = user == reply.identity.user and (old_url == url or epoch == reply.epoch)
    home.db.execute("UPDATE team_sent SET digest = ''" if is_return else "DELETE FROM team_sent")


def _checked_url(text: str, allow_http: bool) -> str:
    text = text.strip().rstrip("/").removesuffix("/mcp")
    try:
        url = httpx.URL(text if "://" in text else f"https://{text}")
        url.host.encode("idna")
    except (httpx.InvalidURL, UnicodeError):
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host or url.userinfo or url.query or url.fragment:
        raise InputError(
            f"{one_line(text)!r} is not a server's address; give one like https://memory.example.com."
        )
    if "://" not in text and is_loopback(url.host):
        url = url.copy_with(scheme="http")
    if url.scheme == "http" and not (allow_http or is_loopback(url.host)):
        raise InputError(
            f"{url} would carry the token and your notes unencrypted; use https://, "
            "or pass --allow-http if the network itself is encrypted."
        )
    return str(url).rstrip("/")
