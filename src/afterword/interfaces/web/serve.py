"""Running the app on a loopback port."""

import socket
import threading
import webbrowser
from pathlib import Path

import uvicorn

from afterword.home import Home
from afterword.home.errors import InputError
from afterword.interfaces.web.app import create_app
from afterword.interfaces.web.gate import Keys
from afterword.recall.opening import open_recaller


class WebServer:
    """Listens from the moment that it is made, so that its URL can be given out before `run`."""

    def __init__(self, home: Home, port: int = 0) -> None:
        try:
            self._socket = socket.create_server(("127.0.0.1", port))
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
