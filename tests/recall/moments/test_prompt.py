import sqlite3
import time

import pytest

from afterword.home import notices
from afterword.home.config import set_config
from afterword.home.errors import NotFoundError
from afterword.hosts.events import Reply
from afterword.manage.forget import forget_note
from afterword.recall.moments.answer import Moments
from afterword.store import recall_log
from tests.rig import write_transcript

PROMPT = "why does the invoice export drop umlauts in the csv file?"
BODY = "The invoice export drops umlauts when the csv file is written as ASCII. Pass encoding=utf-8."


@pytest.fixture
def note(agent):
    return agent.note("Invoice export drops umlauts", BODY, type="gotcha")


def test_a_note_is_given_once_and_the_person_sees_its_title(agent, note):
    reply = agent.ask(PROMPT)
    assert BODY in reply.context and str(note.path) in reply.context
    assert reply.message == "Afterword recalled: Invoice export drops umlauts"
    assert agent.ask(PROMPT) == Reply()
    assert BODY in agent.ask(PROMPT, session="claude/two").context


@pytest.mark.parametrize(("source", "again"), [("compact", True), ("clear", True), ("resume", False)])
def test_a_note_returns_once_the_host_has_dropped_it(agent, note, source, again):
    agent.ask(PROMPT)
    agent.start(source)
    assert (BODY in agent.ask(PROMPT).context) is again


def test_a_rewritten_note_is_news_again(agent, note):
    agent.ask(PROMPT)
    note.path.write_text(note.path.read_text().replace("utf-8", "utf-8-sig"))
    agent.recaller.index.refresh()
    assert "utf-8-sig" in agent.ask(PROMPT).context


def test_nothing_close_is_said_once_and_assent_gets_nothing(agent, note):
    assert agent.ask("yes, go on") == agent.ask("") == Reply()
    assert "No saved note is close" in agent.ask("Suggest a name for a kitten").context
    assert agent.ask("Plan three days in Lisbon") == Reply()
    assert len(recall_log.entries(agent.home)) == 2


def test_a_follow_up_is_offered_the_last_prompt_with_a_subject(agent, note, monkeypatch):
    offered, recall = [], agent.recaller.recall
    monkeypatch.setattr(
        agent.recaller,
        "recall",
        lambda *args, **more: offered.append(more["previous"]) or recall(*args, **more),
    )
    for prompt in (PROMPT, "ok", "and for staging?"):
        agent.ask(prompt)
    agent.ask("and for staging?", session="claude/two")
    assert offered == ["", PROMPT, PROMPT, ""]


def test_titles_can_be_hidden(agent, note):
    set_config(agent.home.config_file, "moments.show_titles", "false")
    reply = agent.ask(PROMPT)
    assert BODY in reply.context and not reply.message


def test_a_reply_that_comes_too_late_is_not_recorded_as_said(agent, note):
    notices.announce(agent.home, "news", "Two notes wait for review.")
    patient, agent.moments = agent.moments, Moments(agent.recaller, patience=-1)
    agent.start()
    agent.ask(PROMPT)
    agent.moments = patient
    assert "wait for review" in agent.start().message
    assert BODY in agent.ask(PROMPT).context


def test_a_locked_database_does_not_cost_the_reply(agent, note):
    agent.start()
    other = sqlite3.connect(agent.home.state_file)
    other.execute("BEGIN IMMEDIATE")
    assert BODY in agent.ask(PROMPT).context
    other.close()


def test_a_fault_is_told_once_and_only_to_the_person(agent):
    notices.report_fault(agent.home, "capture", "Claude Code is not logged in.")
    assert agent.start(session="claude/afterword-doctor") == Reply()
    assert agent.start() == Reply(message="Afterword: Claude Code is not logged in.")
    assert agent.start(session="claude/two") == Reply()


def test_a_flood_of_notices_is_cut_short_and_faults_come_first(agent):
    for number in range(300):
        notices.announce(agent.home, f"outside/{number}", f"Note {number} was edited.")
    notices.report_fault(agent.home, "capture", "The disk is full.")
    message = agent.start().message
    assert message.startswith("Afterword: The disk is full.") and "293 more" in message
    assert len(message) < 300


def test_the_log_says_what_was_given_and_holds_no_secret(agent, note):
    token = "ghp_" + "aB3" * 12
    agent.ask(f"{PROMPT} {token}")
    (entry,) = recall_log.entries(agent.home, note_id=note.id)
    assert (entry.moment, entry.project, entry.notes[0].injected) == ("prompt", "github.com/acme/shop", True)
    assert PROMPT in entry.query and token not in entry.query
    assert recall_log.use_counts(agent.home)[note.id].injected == 1


@pytest.mark.parametrize("key", ["moments.log_days", "capture.exclude"])
def test_nothing_is_logged_when_the_log_is_off_or_the_folder_excluded(agent, note, key):
    set_config(agent.home.config_file, key, "0" if key == "moments.log_days" else f'["{agent.project}"]')
    assert BODY in agent.ask(PROMPT).context
    assert recall_log.entries(agent.home) == []


def test_only_marked_entries_outlive_the_log(agent, note, monkeypatch):
    agent.ask(PROMPT)
    agent.ask(PROMPT, session="claude/two")
    unmarked, marked = recall_log.entries(agent.home)
    recall_log.set_mark(agent.home, marked.id, note.id, "helpful")
    later = time.time() + 91 * 86_400
    monkeypatch.setattr(time, "time", lambda: later)
    recall_log.prune(agent.home)
    assert [entry.notes[0].mark for entry in recall_log.entries(agent.home)] == ["helpful"]
    with pytest.raises(NotFoundError, match="expired"):
        recall_log.set_mark(agent.home, unmarked.id, note.id, "wrong")


def test_erasing_a_note_takes_the_prompts_that_called_it_up(agent, note):
    agent.start()
    agent.ask(PROMPT)
    forget_note(agent.recaller.store, note.id)
    assert not [line for line in agent.home.db.iterdump() if "recall" in line and "umlauts" in line]


def test_a_note_that_the_brief_stated_comes_again_only_once_it_is_rewritten(agent):
    body = f"{BODY} The accountant's program shows a question mark for each one. " * 3
    note = agent.note(
        "Write the invoice export as UTF-8, or umlauts drop", body, type="feedback", origin="user"
    )
    brief = agent.start().context
    assert note.title in brief and BODY not in brief
    assert agent.ask(PROMPT) == Reply()
    assert "in the brief" in recall_log.entries(agent.home)[0].notes[0].reason
    note.path.write_text(note.path.read_text().replace("utf-8", "utf-8-sig"))
    agent.recaller.index.refresh()
    assert "utf-8-sig" in agent.ask(PROMPT).context


def test_the_log_says_what_matched(agent, note):
    agent.ask(PROMPT)
    agent.ask("Suggest a name for an invoice kitten", session="claude/two")
    (missed,), (given,) = (entry.notes for entry in recall_log.entries(agent.home))
    assert "“umlauts”" in given.reason
    assert missed.reason.startswith("Not close enough") and missed.reason.endswith("It shares “invoice”.")


@pytest.mark.parametrize(
    ("said", "prompt", "given"),
    [
        ("All green. Would you like me to redeploy the demo environments?", "yes please", True),
        ("All green. Would you like me to redeploy the demo environments?", "no, leave it", False),
        ("What is left is to redeploy the demo environments.", "do it", True),
        ("I had to redeploy the demo environments.", "ok", False),
        ("Shall I redeploy the demo environments?", "rename the basket class", False),
    ],
)
def test_a_terse_prompt_leans_on_what_the_agent_said_last(agent, tmp_path, said, prompt, given):
    agent.note("Leave demo-a alone by day", "Sales uses it.", asked_as=("Redeploy the demo environments",))
    transcript = write_transcript(tmp_path / "one.jsonl", *["Earlier work. " * 200] * 20)
    transcript.write_text(said.join(transcript.read_text().rsplit("Noted.", 1)))
    assert ("Sales uses it" in agent.ask(prompt, transcript=str(transcript)).context) is given


def test_editor_context_around_a_prompt_calls_up_no_note(agent, note):
    assert BODY not in agent.ask(f"<editor_context>{BODY}</editor_context>\nSuggest a kitten's name").context
