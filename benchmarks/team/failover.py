"""Many clients sync through two replicas behind a balancer, and one replica is killed."""

import os
import socket
import socketserver
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from itertools import cycle
from select import select

import sqlalchemy as sa

from afterword.team.client import Client
from afterword.team.protocol import Cursor, Identity, Push, SyncRequest
from afterword.team.server import audiences
from afterword.team.server.database import get_fact
from afterword.team.server.intake import key_of
from afterword.team.server.tables import notes
from benchmarks.team.company import Writer, groups_of

_NOTES_A_REQUEST = 4


@contextmanager
def replica(server):
    """`afterword server run` in a process of its own, and its port."""
    command = [sys.executable, "-m", "afterword", "server", "run", "--port", "0"]
    environment = {**os.environ, "AFTERWORD_HOME": str(server.home.root)}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, int(process.stdout.readline().rpartition(":")[2])
        finally:
            process.kill()


@contextmanager
def _balancer(ports):
    """Passes each connection to the next replica that accepts it."""
    orders = cycle([ports, ports[::-1]])

    class Forward(socketserver.BaseRequestHandler):
        def handle(self):
            for port in next(orders):
                with suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", port)) as back:
                    return _pipe(self.request, back)
            return None

    class Listener(socketserver.ThreadingTCPServer):
        request_queue_size, daemon_threads = 128, True

    with Listener(("127.0.0.1", 0), Forward) as listener:
        threading.Thread(target=listener.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{listener.server_address[1]}"
        finally:
            listener.shutdown()


def _pipe(front, back):
    with suppress(ConnectionError):
        while True:
            source = select([front, back], [], [])[0][0]
            if not (data := source.recv(65536)):
                return
            (back if source is front else front).sendall(data)


class _Member:
    """A laptop's side of the protocol. Its mirror is up to date at the start, and holds keys alone."""

    def __init__(self, server, name, client, seed):
        self.name, self.client, self._writer = name, client, Writer(seed)
        self.audiences = ["everyone", *groups_of(name)[:2]]
        self.acknowledged, self.mirror, self.calls = {}, set(), 0
        with server.database.read() as db:
            readable = audiences.readable(db, Identity(user=name, groups=groups_of(name), read_only=False))
            self._cursor = Cursor(
                epoch=get_fact(db, "epoch"), positions={a.name: a.position for a in readable}
            )

    def push(self, number):
        batch = [
            Push(id=f"new{number}-{n}", audience=[self.audiences[n % 3]], content=self._writer.note())
            for n in range(_NOTES_A_REQUEST)
        ]
        refused = self._exchange(push=batch).refused
        taken = [(push.id, push.audience[0]) for push in batch if push.id not in refused]
        self.acknowledged |= {key_of(self.name, note, audience): audience for note, audience in taken}

    def pull(self):
        while True:
            reply = self._exchange(cursor=self._cursor)
            self.mirror.update(note.key for note in reply.notes)
            self._cursor = Cursor(epoch=reply.epoch, positions=reply.positions)
            if not reply.remaining:
                return

    def _exchange(self, **request):
        self.calls += 1
        return self.client.exchange(SyncRequest(**request))


def fail_over(server, tokens, clients, rounds):
    """Kill a replica a third of the way through, then count what was acknowledged and is missing."""
    with ExitStack() as stack, ThreadPoolExecutor(clients) as pool:
        (doomed, one), (_, other) = (stack.enter_context(replica(server)) for _ in range(2))
        url = stack.enter_context(_balancer([one, other]))
        members = [
            _Member(server, name, stack.enter_context(Client(url, tokens[name])), seed)
            for seed, name in enumerate(list(tokens)[:clients], 100)
        ]

        def work(member):
            for number in range(rounds):
                member.push(number)
                if sum(len(m.acknowledged) for m in members) >= clients * rounds * _NOTES_A_REQUEST / 3:
                    doomed.kill()
                member.pull()

        started = time.perf_counter()
        list(pool.map(work, members))
        list(pool.map(_Member.pull, members))
        seconds = time.perf_counter() - started
    acknowledged = {key: audience for member in members for key, audience in member.acknowledged.items()}
    with server.database.read() as db:
        stored = set(db.scalars(sa.select(notes.c.key).where(notes.c.key.in_(acknowledged))))
    return {
        "acknowledged": len(acknowledged),
        "lost": len(acknowledged.keys() - stored),
        "missing from a mirror": sum(
            audience in m.audiences and key not in m.mirror
            for m in members
            for key, audience in acknowledged.items()
        ),
        "requests repeated": sum(member.client.requests - member.calls for member in members),
        "seconds": round(seconds, 1),
    }
