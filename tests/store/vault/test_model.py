"""Random moves, edits by hand, undo and forget, against a plain model of the vault."""

import re
import tempfile
from itertools import count

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from afterword.home import Home
from afterword.home.errors import ChangedError
from afterword.store.vault.changes import Add, Confirm, Conflict, Erase, Extend, Revise, Undo
from afterword.store.vault.note import Draft, Source
from afterword.store.vault.store import Vault

picks = st.integers(0, 100)
has_notes = precondition(lambda self: self.notes)


def facts(text):
    return set(re.findall(r"fact\d+x", text))


class VaultModel(RuleBasedStateMachine):
    """The model holds, for each note, the facts that are current and those in History."""

    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.vault = Vault(Home(self.folder.name))
        self.numbers = count()
        self.notes, self.undoable, self.drafts, self.forgotten = {}, [], {}, set()

    def teardown(self):
        self.folder.cleanup()

    def draft(self):
        number = next(self.numbers)
        return Draft(title="Topic", body=f"fact{number}x", sources=(Source("claude/s", number),))

    def pick(self, number):
        return list(self.notes)[number % len(self.notes)]

    def write(self, move):
        return self.vault.apply(move, actor="test")

    def erase(self, target):
        self.vault.apply(Erase(target), actor="test")

    def take_back(self, entry):
        self.vault.apply(Undo(entry), actor="test")

    def apply(self, change, current=None, past=frozenset()):
        outcome = self.write(change)
        self.drafts.setdefault(outcome.id, change.draft)
        before = self.notes.get(outcome.id)
        self.notes[outcome.id] = before if current is None else (current, past)
        self.undoable.append((outcome.entry, outcome.id, before, self.notes[outcome.id]))

    @rule()
    def add(self):
        draft = self.draft()
        self.apply(Add(draft), {draft.body})

    @has_notes
    @rule(number=picks)
    def confirm(self, number):
        self.apply(Confirm(self.pick(number), self.draft()))

    @has_notes
    @rule(number=picks)
    def extend(self, number):
        target, draft = self.pick(number), self.draft()
        current, past = self.notes[target]
        self.apply(Extend(target, draft), current | {draft.body}, past)

    @has_notes
    @rule(number=picks)
    def revise(self, number):
        target, draft = self.pick(number), self.draft()
        current, past = self.notes[target]
        self.apply(Revise(target, draft, self.vault.get(target).revision), {draft.body}, past | current)

    @has_notes
    @rule(number=picks)
    def conflict(self, number):
        rival = self.write(Conflict(self.pick(number), self.draft()))
        assert self.vault.get(rival.id).status == "proposed"

    @has_notes
    @rule(number=picks, reconcile=st.booleans())
    def edit_by_hand(self, number, reconcile):
        target, fact = self.pick(number), self.draft().body
        path = self.vault.get(target).path
        path.write_text(path.read_text().replace("# Topic\n", f"# Topic\n{fact}\n", 1))
        self.notes[target] = (self.notes[target][0] | {fact}, self.notes[target][1])
        if reconcile:
            self.vault.reconcile()

    @has_notes
    @rule(number=picks)
    def delete_by_hand(self, number):
        target = self.pick(number)
        self.vault.get(target).path.unlink()
        self.vault.reconcile()
        self.drop(target)

    @has_notes
    @rule(number=picks)
    def forget(self, number):
        target = self.pick(number)
        self.forgotten.update(*self.notes[target])
        self.erase(target)
        self.drop(target)

    def drop(self, target):
        del self.notes[target]
        self.undoable = [step for step in self.undoable if step[1] != target]
        assert self.write(Add(self.drafts[target])).move == "skip"

    @precondition(lambda self: self.undoable)
    @rule(number=picks)
    def undo(self, number):
        entry, target, before, after = self.undoable.pop(-1 - number % len(self.undoable))
        now = self.notes[target]
        try:
            self.take_back(entry)
        except ChangedError:
            return  # refused, and the invariant shows that nothing changed
        if before is None:
            assert now == after
            self.drop(target)
        else:
            self.notes[target] = tuple(
                (n - (a - b)) | (b - a) for b, a, n in zip(before, after, now, strict=True)
            )

    @invariant()
    def the_files_match_the_model(self):
        active = [note for note in self.vault.notes() if note.status == "active" and note.type != "page"]
        assert {note.id: (facts(note.body), facts(note.history)) for note in active} == self.notes

    @invariant()
    def nothing_forgotten_is_left(self):
        files = [path for path in self.vault.home.root.rglob("*") if self.forgotten and path.is_file()]
        assert not self.forgotten & facts("".join(path.read_text("latin-1") for path in files))


TestVaultModel = VaultModel.TestCase
TestVaultModel.settings = settings(max_examples=30, stateful_step_count=25)
