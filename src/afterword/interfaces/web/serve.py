"""Running the app on a loopback port."""

import socket
import sqlite3
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path

import uvicorn

from afterword.home import Home
from afterword.home.errors import AfterwordError, InputError
from afterword.home.marks import get_mark, set_mark
from afterword.interfaces.web.app import create_app
from afterword.interfaces.web.gate import Keys
from afterword.recall.opening import open_recaller

_LAST_PORT = "web.port"
_BROKEN_HOME = (AfterwordError, OSError, sqlite3.DatabaseError)  # the app must start, to say what is broken


def _listen_as_before(home: Home) -> socket.socket:
    """On the last run's port if it is free, so that a page which is still open reaches this run."""
    with suppress(*_BROKEN_HOME):
        if port := get_mark(home, _LAST_PORT):
            return socket.create_server(("127.0.0.1", port))
    listener = socket.create_server(("127.0.0.1", 0))
    with suppress(*_BROKEN_HOME):
        set_mark(home, _LAST_PORT, listener.getsockname()[1])
    return listener


class WebServer:
    """Listens from the moment that it is made, so that its URL can be given out before `run`."""

    def __init__(self, home: Home, port: int = 0) -> None:
        try:
            self._socket = socket.create_server(("127.0.0.1", port)) if port else _listen_as_before(home)
        except OSError as error:
            raise InputError(
                f"Cannot listen on port {port} ({error.strerror}); choose another with --port."
            ) from error
        self.keys = Keys(self._socket.getsockname()[1])
        app = create_app(open_recaller(home), self.keys, Path.cwd())
        # No access log: the first request's URL holds the token, and later ones hold searches.
        config = uvicorn.Config(
            app,
            log_level="warning",
            access_log=False,
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=2,
        )
        self._server = uvicorn.Server(config)

    def run(self) -> None:
        """Answer requests until `stop`, Ctrl-C or SIGTERM."""
        with self._socket:
            self._server.run([self._socket])

    def stop(self) -> None:
        """Make `run` return, from another thread."""
        self._server.should_exit = True

    def open_browser(self) -> None:
        """Show the app in the user's browser."""
        # In a thread: a text-mode browser does not return until it is closed.
        threading.Thread(target=webbrowser.open, args=(self.keys.url(single_use=True),), daemon=True).start()
