"""The merge never widens who can read, and never hides what was shared.

Each version of each note carries a marker of its own. A plain model of who may read which marker is
compared, after every step, with all that each member can get from the server.
"""

import json
import re
from collections import Counter
from contextlib import suppress
from itertools import count

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from afterword.home.errors import ChangedError
from afterword.learn.moves.verdict import Verdict
from afterword.models import llm
from afterword.team.protocol import Cursor
from afterword.team.server import accounts, feed, journal, tables
from afterword.team.server.context import Server
from afterword.team.server.database import Database
from tests.team.harness import Team

MEMBERS, GROUPS = ["ann", "bob", "cy"], ["eng", "legal"]
TOPICS = ["Outgoing webhooks retry with backoff after", "The staging database needs certificates from"]
MARKER = re.compile(r"mark\d+z")

members = st.sampled_from(MEMBERS)
audiences = st.sampled_from(["eng", "eng", "everyone", "everyone", "legal", "eng,legal", "me"])
slots = st.sampled_from("abc")
pushes = st.lists(st.tuples(members, slots, audiences, st.sampled_from(TOPICS)), min_size=1, max_size=5)
moves = st.sampled_from(["revise", "extend", "confirm", "conflict", "skip", "add", "verbatim", "down"])


def markers(value):
    return set(MARKER.findall(repr(value)))


class Sharing(RuleBasedStateMachine):
    def __init__(self, server, made):
        super().__init__()
        self.team, self.made = Team(server), made
        self.groups = {}
        self.shared = {}  # (author, id) -> (marker, audience)
        self.mirrors = {name: (Cursor(), {}) for name in MEMBERS}
        self.numbers = count()

    def teardown(self):
        self.team.server.database.close()

    def allowed(self, name):
        open_to = {"everyone", f"me:{name}", *self.groups[name]}
        return {marker for marker, audience in self.shared.values() if open_to & set(audience.split(","))}

    @initialize(groups=st.tuples(*[st.sets(st.sampled_from(GROUPS))] * len(MEMBERS)), first=pushes)
    def found(self, groups, first):
        for name, theirs in zip(MEMBERS, groups, strict=True):
            self.groups[name] = set(theirs)
            self.team.add(name, *theirs)
        self.push(first)

    @rule(batch=pushes)
    def push(self, batch):
        """A new note, an edit, or a change of audience."""
        for name, slot, audience, topic in batch:
            marker = f"mark{next(self.numbers)}z"
            refused = self.team.push(name, slot, f"{topic} {marker}.", audience, description=marker)
            assert not markers(refused)
            assert bool(refused) != (set(audience.split(",")) <= {"me", "everyone", *self.groups[name]})
            audience = f"me:{name}" if audience == "me" else audience
            if not refused:
                self.shared[name, slot] = (marker, audience)
            elif self.shared.get((name, slot), ("", audience))[1] != audience:
                del self.shared[name, slot]  # its author no longer means the old audience

    @rule(name=members, slot=slots)
    def withdraw(self, name, slot):
        self.team.send(name, withdraw=[slot])
        self.shared.pop((name, slot), None)

    @rule(name=members, group=st.sampled_from(GROUPS))
    def change_membership(self, name, group):
        self.team.do(accounts.leave_group if group in self.groups[name] else accounts.join_group, name, group)
        self.groups[name] ^= {group}

    @rule(name=members)
    def revoke_and_readmit(self, name):
        self.team.do(accounts.remove_member, name)
        assert self.team.caller(name) is None
        self.team.add(name)
        self.groups[name] = set()

    @rule(batch=pushes, script=st.lists(moves, min_size=1, max_size=4), pick=st.integers(0, 4))
    def push_and_merge(self, batch, script, pick):
        self.push(batch)
        audience_of = dict(self.shared.values())

        def copy_everything(_system, prompt, _schema):
            assert len({audience_of[marker] for marker in markers(prompt)}) == 1, prompt
            given = json.loads(prompt)
            incoming = MARKER.search(given["incoming"]["body"])[0]
            move = script[int(incoming[4:-1]) % len(script)]
            if move == "down":
                raise llm.UnavailableError("test", "network", "503")
            # The decider refuses a revision with words that no note has, as the prompt's JSON keys are.
            copy = "\n\n".join(f"{n['title']}.\n\n{n['body']}" for n in (*given["notes"], given["incoming"]))
            move, copy = ("revise", prompt) if move == "verbatim" else (move, copy)
            brief = " ".join(sorted(markers(prompt)))[:290]
            target = given["notes"][pick % len(given["notes"])]["id"]
            fields = {"title": brief, "description": brief, "reason": brief, "body": copy, "history": brief}
            return Verdict(move=move, target=target, **fields)

        self.made.update(self.team.merge(ask=copy_everything).moves)

    @rule(pick=st.integers(0, 9))
    def undo(self, pick):
        if entries := [line.entry for line in self.team.do(journal.lines, 99) if line.move != "add"]:
            with suppress(ChangedError):
                self.made["undo"] += self.team.do(journal.undo, str(entries[pick % len(entries)]))

    @invariant()
    def each_member_reads_exactly_what_was_shared_with_them(self):
        live = {row.key for row in self.team.rows(tables.notes) if row.content}
        for name in MEMBERS:
            allowed, notes = self.allowed(name), self.team.visible(name)
            assert markers(notes) == allowed
            assert sum(len(note.parts) for note in notes) == len(allowed)
            by_key = {note.key: note for note in notes}
            assert all(key in by_key for note in notes for key in (*note.related, *note.conflicts_with))
            assert self.caught_up_mirror(name).keys() == by_key.keys()
            assert markers(self.mirrors[name][1]) == allowed
            found = self.team.search(
                name, " ".join(["webhooks staging", *dict(self.shared.values())]), limit=50
            )
            assert markers(found) <= allowed and {note.key for note in found} <= by_key.keys()
            caller = self.team.caller(name)
            for key in sorted(live - by_key.keys()):
                assert markers(feed.fetch(self.team.server.database, caller, key)) <= allowed

    @invariant()
    def withdrawn_text_is_nowhere(self):
        assert markers(self.team.rows(tables.notes)) == set(dict(self.shared.values()))

    def caught_up_mirror(self, name):
        cursor, notes = self.mirrors[name]
        reply = self.team.send(name, cursor=cursor)
        kept = {k: n for k, n in notes.items() if n.audience in reply.positions and k not in reply.gone}
        kept |= {note.key: note for note in reply.notes}
        self.mirrors[name] = (Cursor(epoch=reply.epoch, positions=reply.positions), kept)
        return kept


def test_no_sequence_of_events_widens_or_hides_a_note(server, new_database):
    made = Counter()
    run_state_machine_as_test(
        lambda: Sharing(Server(server.home, server.settings, Database(new_database())), made),
        settings=settings(max_examples=12, stateful_step_count=15),
    )
    assert set(+made) >= {"add", "confirm", "extend", "revise", "conflict", "skip"}, (
        "the run proved too little"
    )
