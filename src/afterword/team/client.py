"""Calling the team server. Every call may be repeated, so a failed one is."""

import time
from typing import Self

import httpx
from pydantic import ValidationError

from afterword.home.errors import AfterwordError
from afterword.team.connection import is_loopback
from afterword.team.protocol import UNKNOWN_TOKEN, SyncReply, SyncRequest
from afterword.text.plain import one_line, visible

PAUSES = (0.2, 1.0, 3.0)
"""Seconds before each further try."""
_LONGEST_WAIT = 60


class TeamError(AfterwordError):
    """The team server could not be used."""


class UnreachableError(TeamError):
    """The server is down, busy or out of reach for now."""


class RevokedError(TeamError):
    """The server does not accept the token."""


class Client:
    """A connection to one server. Use it in a `with` block."""

    def __init__(self, url: str, token: str) -> None:
        self.url = url
        self.requests = 0
        self._http = httpx.Client(
            base_url=url,
            headers={"Authorization": f"Bearer {token}", "Content-Type": "application/json"},
            timeout=httpx.Timeout(120, connect=10),
            trust_env=not is_loopback(httpx.URL(url).host),  # no proxy can reach this machine's loopback
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def exchange(self, request: SyncRequest) -> SyncReply:
        """One round of sync."""
        response = self._post(request.model_dump_json())
        if response.status_code == 401 and _detail(response) == UNKNOWN_TOKEN:
            raise RevokedError(
                f"{self.url} does not accept the token; ask its operator for a new one, "
                "and give that to `afterword team join`."
            )
        try:
            return SyncReply.model_validate_json(response.content)
        except ValidationError:
            raise TeamError(
                f"{self.url} did not answer as an Afterword server does ({_status(response)}); "
                "check the address, and that both sides are up to date."
            ) from None

    def _post(self, body: str) -> httpx.Response:
        for pause in (*PAUSES, None):
            asked = 0
            try:
                self.requests += 1
                response = self._http.post("/v1/sync", content=body)
                if response.status_code != 429 and response.status_code < 500:
                    return response
                cause, retry_after = _status(response), response.headers.get("retry-after", "")
                asked = int(retry_after[:4]) if retry_after.isdecimal() else 0
            except httpx.RequestError as error:
                cause = one_line(str(error)) or type(error).__name__
            if pause is not None:
                time.sleep(max(pause, min(asked, _LONGEST_WAIT)))
        raise UnreachableError(f"Cannot reach {self.url} ({cause}); nothing is lost, so try again later.")


def _detail(response: httpx.Response) -> str:
    try:
        return one_line(visible(str(response.json()["detail"])))
    except (ValueError, KeyError, TypeError):
        return ""


def _status(response: httpx.Response) -> str:
    return f"{response.status_code} {_detail(response) or response.reason_phrase}"
