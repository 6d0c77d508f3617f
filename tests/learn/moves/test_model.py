"""The vault's random sequences again, through the decider, the index, dreams, `undo` and `forget`."""

from hypothesis import settings
from hypothesis.stateful import invariant, rule

from afterword.learn.moves.proposal import Proposal
from afterword.learn.moves.settle import settle, settle_proposed
from afterword.learn.moves.undo import undo
from afterword.manage.forget import forget_note
from afterword.store.vault.changes import Add
from tests.desk import Desk
from tests.store.vault.test_model import VaultModel, facts


class MemoryModel(VaultModel):
    def __init__(self):
        super().__init__()
        self.desk = Desk(self.vault.home)

    def write(self, move):
        if isinstance(move, Add):
            return settle(self.desk.recaller, move.draft, actor="test")
        proposal, shown = Proposal(type(move).__name__.lower(), move.target), [self.vault.get(move.target)]
        return settle_proposed(self.desk.recaller, move.draft, proposal, shown, actor="test")

    def erase(self, target):
        forget_note(self.desk.store, target)

    def take_back(self, entry):
        undo(self.desk.store, str(entry), actor="test")

    @rule()
    def dream(self):
        self.desk.dream()

    @invariant()
    def the_index_matches_the_model(self):
        self.desk.recaller.index.refresh()
        indexed = {n.id: facts(n.body) for n in self.desk.recaller.index.notes() if n.type != "page"}
        assert indexed == {note_id: current for note_id, (current, _) in self.notes.items()}


TestMemoryModel = MemoryModel.TestCase
TestMemoryModel.settings = settings(phases=["generate"], max_examples=8, stateful_step_count=25)
