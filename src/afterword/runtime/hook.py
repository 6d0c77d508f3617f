"""The hook: `python -I -S hook.py HOME HOST`. It hands stdin to the service and prints the reply.

It runs before every prompt and around every command, so it stands alone and imports only modules that
are built into the interpreter: `os`, `socket` and `json` would triple its time. Whatever goes wrong, it
exits 0 within the deadline, with valid output or none.
"""

import _signal  # type: ignore[import-not-found]
import _socket
import _thread
import gc
import posix
import sys
import time

DEADLINE = 1.5
SERVICE_DEADLINE = 0.9
"""What is left after this is enough to answer from keywords alone."""
MAX_PAYLOAD = 64_000_000
SOCKET = "service.sock"


def main(home: str, host: str) -> None:
    """Answer the event on stdin, and exit."""
    try:
        # The signal interrupts code that holds the interpreter; the thread outlasts a blocked call.
        _signal.signal(_signal.SIGALRM, _leave)
        _signal.setitimer(_signal.ITIMER_REAL, DEADLINE - 0.1)
        payload = sys.stdin.buffer.read(MAX_PAYLOAD)
        reply = _ask_service(home, host, payload)
        if reply is None:
            _thread.start_new_thread(_leave_after, (_signal.getitimer(_signal.ITIMER_REAL)[0],))
            reply = _answer_alone(home, host, payload)
        _signal.signal(_signal.SIGALRM, _signal.SIG_IGN)  # half a reply would be injected as text
        sys.stdout.buffer.write(reply)
        sys.stdout.buffer.flush()
    finally:
        _leave()


def _leave(*_: object) -> None:
    posix._exit(0)


def _leave_after(seconds: float) -> None:
    time.sleep(seconds)
    _leave()


def _ask_service(home: str, host: str, payload: bytes) -> bytes | None:
    try:
        posix.chdir(f"{home}/run")  # a socket's path is limited to about 100 bytes, and a home's is not
        connection = _socket.socket(_socket.AF_UNIX)
        connection.settimeout(SERVICE_DEADLINE)
        connection.connect(SOCKET)
        connection.sendall(b"hook %s\n%s" % (host.encode(), payload))
        connection.shutdown(_socket.SHUT_WR)
        reply = b""
        while chunk := connection.recv(65536):
            reply += chunk
    except OSError:
        return None
    return reply[:-1] if reply.endswith(b"\0") else None  # the last byte shows that nothing was cut off


def _answer_alone(home: str, host: str, payload: bytes) -> bytes:
    import site

    gc.disable()  # this process lives for a moment, and collecting would slow its imports
    if sys.flags.no_site:
        site.main()
    sys.path.append(__file__.rsplit("/", 3)[0])  # -I hides a `pip install --user`
    from afterword.runtime.fallback import answer

    return answer(home, host, payload)


if __name__ == "__main__" and len(sys.argv) > 2:
    main(sys.argv[1], sys.argv[2])
