"""A team server and its members' laptops, all in the test's own process."""

import json
import socket
import threading
from contextlib import contextmanager

import pytest
import sqlalchemy as sa
import uvicorn

from afterword import Memory
from afterword.home import Home
from afterword.home.config import set_config
from afterword.learn.moves.verdict import Verdict
from afterword.recall.opening import open_recaller
from afterword.team import joining, sharing
from afterword.team.protocol import Content, Cursor, Push, SyncRequest
from afterword.team.server import accounts, tables
from afterword.team.server.api import synchronise
from afterword.team.server.app import create_app
from afterword.team.server.merge import merge
from afterword.team.server.search import search
from afterword.team.sync import sync

only_postgres = pytest.mark.parametrize(
    "new_database", [pytest.param("postgres", marks=pytest.mark.postgres)], indirect=True
)


class Team:
    """The server, driven as its routes drive it."""

    def __init__(self, server):
        self.server = server
        self.tokens = {}

    def do(self, action, *arguments, **named):
        """Call a function that takes a transaction."""
        with self.server.database.write() as db:
            return action(db, *arguments, **named)

    def add(self, name, *groups, read_only=False):
        self.do(accounts.add_member, name, groups)
        self.tokens[name] = self.do(accounts.issue_token, name, read_only=read_only)[1]

    def caller(self, name):
        return self.do(accounts.authenticate, self.tokens[name])

    def send(self, name, **request):
        return synchronise(self.server, self.caller(name), SyncRequest(**request))

    def push(self, name, note, body, audience="eng", title=None, **fields):
        content = Content(title=title or body.partition(".")[0][:60], body=body, **fields)
        return self.send(name, push=[Push(id=note, audience=audience.split(","), content=content)]).refused

    def visible(self, name):
        """All that a new mirror of this member's would get."""
        cursor, notes = Cursor(), []
        while True:
            reply = self.send(name, cursor=cursor)
            notes += reply.notes
            cursor = Cursor(epoch=reply.epoch, positions=reply.positions)
            if not reply.remaining:
                return notes

    def search(self, name, query, **options):
        return search(self.server, self.caller(name), query, **options)

    def merge(self, **options):
        return merge(self.server, **options)

    def rows(self, table):
        with self.server.database.read() as db:
            return db.execute(sa.select(table)).all()

    def everything_stored(self):
        return repr([[tuple(row) for row in self.rows(table)] for table in tables.metadata.sorted_tables])


def answering(move, **fields):
    """A model that makes one move, on the first stored note that it is shown."""
    return lambda system, prompt, schema: Verdict(
        move=move, target=json.loads(prompt)["notes"][0]["id"], **fields
    )


@contextmanager
def serving(server):
    """One replica on a loopback port."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        app = create_app(server, server.settings.public_url or url)
        replica = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none"))
        thread = threading.Thread(target=replica.run, args=([listener],))
        thread.start()
        try:
            yield url
        finally:
            replica.should_exit = True
            thread.join()


class Laptop:
    """One home that has joined the team."""

    def __init__(self, root, url, token, *, vectors=False):
        self.home = Home(root)
        if not vectors:
            set_config(self.home.config_file, "encoder.model", "none")
        self.recaller = open_recaller(self.home)
        self.memory = Memory(root)
        self.asked = []
        joining.join(self.home, url, token)

    def remember(self, text, *audience, **fields):
        return self.memory.remember(text, audience=audience, **fields)

    def share(self, note, *groups):
        sharing.share(self.recaller.store, note.id, groups, actor="cli")

    def sync(self, answer=True):
        def confirm(items):
            self.asked = [item.push.id for item in items]
            return answer

        return sync(self.recaller.store, confirm)

    def found(self, query):
        return [hit.note for hit in self.memory.search(query)]

    def files_holding(self, text):
        files = (path for path in self.home.root.rglob("*") if path.is_file())
        return [path for path in files if text.lower().encode() in path.read_bytes().lower()]
