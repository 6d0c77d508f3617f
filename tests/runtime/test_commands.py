"""The commands inside an agent, and the line on what was learned."""

import re

import pytest

from afterword.home.config import set_config
from afterword.home.notices import UNATTENDED, announce, messages, report_fault, take_untold
from afterword.hosts.commands import COMMANDS
from afterword.hosts.events import HookEvent
from afterword.learn.capture.run import capture_transcripts
from afterword.learn.moves.undo import undo
from afterword.recall.opening import open_recaller
from afterword.runtime.answers import Answers
from afterword.store.vault.store import Vault
from tests.hosts.transcripts.test_hosts import jsonl

FACT = "Invoices are numbered per tenant, just for the auditors.\nNever reuse a number."


class Chat:
    """A session of Claude Code: prompts go to the hook, and `capture` reads its transcript."""

    def __init__(self, home, folder):
        set_config(home.config_file, "encoder.model", "none")
        self.home, self.folder, self.recaller = home, folder, open_recaller(home, vectors=False)

    def type(self, prompt, host="claude", session="s1", **fields):
        place = {"host": host, "session": f"{host}/{session}", "cwd": str(self.folder)}
        event = HookEvent(moment="prompt", name="UserPromptSubmit", prompt=prompt, **place, **fields)
        return Answers(self.recaller).answer(event)

    def capture(self, *said, entrypoint="cli", session="s1"):
        common = {"type": "user", "sessionId": session, "cwd": str(self.folder), "entrypoint": entrypoint}
        records = [common | {"message": {"content": self._recorded(text)}} for text in said]
        capture_transcripts(self.recaller, [jsonl(self.folder.parent / f"{session}.jsonl", *records)])

    def notes(self):
        return [note for note in Vault(self.home).notes() if note.status == "active"]

    def undo_as_told(self, reply):
        undo(self.recaller.store, re.search(r"afterword undo (\d+)", reply.message)[1], actor="cli")

    @staticmethod
    def _recorded(text):
        name, _, words = text.partition(" ")
        command = f"<command-name>{name}</command-name>\n<command-args>{words}</command-args>"
        return command if text.startswith("/") else text


@pytest.fixture
def chat(home, make_repository):
    return Chat(home, make_repository())


@pytest.mark.parametrize(("entrypoint", "origin"), [("cli", "user"), ("sdk-cli", "agent")])
def test_remember_saves_at_once_and_is_the_word_of_whoever_typed_it(chat, entrypoint, origin):
    reply = chat.type(f"/remember {FACT}")
    assert [(note.body.strip(), note.project) for note in chat.notes()] == [(FACT, "github.com/acme/shop")]
    assert "Invoices are numbered" in reply.message and reply.message in reply.context
    chat.capture(f"/remember {FACT}", entrypoint=entrypoint)
    assert [note.origin for note in chat.notes()] == [origin]
    assert "learned" not in chat.type("And now?").message
    chat.undo_as_told(reply)
    assert chat.notes() == []


def test_where_the_host_knows_of_a_person_it_is_their_word_at_once(chat):
    chat.type("/remember never run `make wipe` here", host="pi", attended=True)
    assert [(note.origin, note.type, note.guard) for note in chat.notes()] == [
        ("user", "feedback", ("make wipe",))
    ]


def test_capture_saves_what_a_dead_hook_missed_and_not_what_was_taken_back(chat):
    chat.undo_as_told(chat.type(f"/remember {FACT}"))
    chat.capture(
        f"/remember {FACT}", "/remember The kiln takes nine hours.", "/forget Always use tabs for indenting."
    )
    assert [note.title for note in chat.notes()] == ["The kiln takes nine hours"]


@pytest.mark.parametrize("words", ["", "this", "what we just did", "x " * 10_001])
def test_words_that_make_no_note_save_nothing_and_say_so(chat, words):
    assert "saved nothing" in chat.type(f"/remember {words}").message and chat.notes() == []


def test_a_secret_is_not_kept(chat):
    token = "ghp_" + "aB3" * 12
    reply = chat.type(f"/remember the deploy bot signs in with {token} every night")
    assert token not in chat.notes()[0].path.read_text() + reply.context


def test_only_our_own_commands_are_carried_out(chat, isolated):
    (isolated / ".claude/commands").mkdir(parents=True)
    (isolated / ".claude/commands/remember.md").write_text("My own command")
    for prompt in ("/remember the kiln is hot", "$remember the kiln is hot", "/remembering the kiln is hot"):
        chat.type(prompt)
    assert chat.notes() == []
    chat.type("/afterword-remember the kiln is hot")
    chat.type("$remember invoices are numbered per tenant", host="codex")
    assert len(chat.notes()) == 2


def test_recall_memory_and_forget(chat):
    chat.type(f"/remember {FACT}", host="pi", attended=True)
    (note,) = chat.notes()
    assert "Never reuse a number" in chat.type("/recall invoices").context
    overview = chat.type("/afterword-memory").message
    assert "1 note" in overview and note.id in overview and "afterword undo" in overview
    assert note.id in chat.type("/forget invoices").message and chat.notes() == [note]
    for words in (note.id, note.title):
        forgotten = chat.type(f"/forget {words}")
        assert chat.notes() == [] and "no note" in chat.type("/recall invoices").message
        assert "retired" in take_untold(chat.home)[0], "nothing showed that a person asked"
        chat.undo_as_told(forgotten)
        assert len(chat.notes()) == 1


def test_what_capture_learned_is_told_once_with_its_undo(chat):
    chat.capture("Remember that the kiln takes nine hours.")
    reply = chat.type("ok", session="s2")
    assert reply.message.startswith("Afterword learned: “The kiln takes nine hours”") and not reply.context
    assert chat.type("ok", session="s3").message == ""
    chat.undo_as_told(reply)
    assert chat.notes() == []


@pytest.mark.parametrize("person", [{"session": "s1"}, {"host": "pi", "attended": True}])
@pytest.mark.parametrize(("entrypoint", "is_repeated"), [("sdk-cli", True), ("cli", False)])
def test_a_headless_run_does_not_use_the_line_up(chat, entrypoint, is_repeated, person):
    chat.capture("Remember that the kiln takes nine hours.")
    assert "nine hours" in chat.type("ok", session="s2").message
    chat.capture("ok", session="s2", entrypoint=entrypoint)
    assert chat.type("ok", session="s3").message == "", "this may be another script"
    assert ("nine hours" in chat.type("ok", **person).message) == is_repeated
    chat.capture("ok", "go on", session="s2", entrypoint=entrypoint)
    assert chat.type("ok", **person).message == ""


def start(chat, session):
    place = {"host": "claude", "session": f"claude/{session}", "cwd": str(chat.folder)}
    return Answers(chat.recaller).answer(HookEvent(moment="start", name="SessionStart", **place)).message


def test_a_headless_run_uses_up_no_notice(chat):
    report_fault(chat.home, "llm", "The login has expired.")
    announce(chat.home, "news", "A guard was muted.")
    for script in ("s1", "s2"):
        assert "expired. A guard was muted" in start(chat, script)
        chat.capture("ok", session=script, entrypoint="sdk-cli")
    assert "expired. A guard was muted" in start(chat, "s3")
    chat.capture("ok", "go on", session="s2", entrypoint="sdk-cli")
    assert start(chat, "s4") == ""
    chat.capture("ok", session="s3")
    assert start(chat, "s5") == "" and list(messages(chat.home)) == ["llm"]


def test_other_news_does_not_crowd_out_what_a_program_did(chat):
    for number in range(20):
        announce(chat.home, f"news/{number}", "A note was changed.")
    announce(chat.home, f"{UNATTENDED}shared", "A program shared a note.")
    assert "A program shared" in start(chat, "s1")


def test_a_command_s_text_names_the_block_that_answers_it(chat):
    tag = re.match(r"<([\w-]+)>", chat.type("/recall kiln").context)[1]
    assert f"`{tag}` block" in COMMANDS["recall"].text()


def test_cursor_shows_no_line_so_its_agent_is_asked_to(chat):
    chat.capture(
        "Remember that the kiln takes nine hours.", "Remember that invoices are numbered per tenant."
    )
    context = chat.type("ok", host="cursor").context
    assert "to the user" in context and "kiln" in context and "nvoices" in context
