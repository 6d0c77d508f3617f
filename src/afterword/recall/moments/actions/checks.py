"""Checks in a running session: stop a call, or send the agent back, once."""

from dataclasses import replace
from typing import Literal, cast

from afterword.home import Home, notices
from afterword.hosts.events import Reply
from afterword.recall.moments import log
from afterword.recall.moments.actions.call import Call
from afterword.recall.moments.actions.checking import Step, is_unfinished, step_after, verdict
from afterword.recall.moments.actions.table import Table
from afterword.recall.moments.fitting import clipped, titles
from afterword.recall.moments.lines import summary
from afterword.recall.moments.session import Session
from afterword.recall.ranking.render import hit_of, wrap
from afterword.store import check_records, recall_log
from afterword.store.vault.note import Note
from afterword.store.vault.triggers import Check
from afterword.text.plain import digest

MOST_OVERRIDES = 2
_MOST_AT_ONCE = 3
_STOP = "Afterword stopped this call once. If the note does not apply, or the user asked for this, repeat it."
_SEND_BACK = "Afterword sends you back once. If the note does not apply here, say why and finish."


def why_off(home: Home, note_id: str, check: Check) -> str:
    """Why a check does not act, or "" if it is on."""
    record = check_records.find(home, note_id, check)
    if record is None:
        return "it has not been tried on past sessions yet"
    if recall_log.wrong_reasons(home, note_id).get(_reason(check), 0) > record.since:
        return "you marked it wrong"
    if record.overrides >= MOST_OVERRIDES:
        return f"agents overrode it in {record.overrides} sessions running"
    return "" if record.trial.passed else "it failed its trial on past sessions"


class Checks:
    """The checks of one place, in one session. Subagents share their parent's record."""

    def __init__(self, table: Table, session: Session) -> None:
        self._table = table
        self._session = session
        self._checks = table.checks if session.home.config.moments.checks else []
        self._kept = session.shared() if self._checks else {}

    def before(self, call: Call) -> Reply:
        """Stop a call that lacks a flag or an earlier step."""
        broken = [
            entry for entry in self._checks if verdict(entry[0], self._step(entry[0]), call) == "broken"
        ]
        if reply := self._intervene(broken, call.command[:8000] or call.tool, "deny"):
            return reply
        self._follow(call)  # a host reports no end of a command that runs in the background
        return Reply()

    def after(self, call: Call) -> None:
        """Take in a finished call, and with it what the agent made of a stop."""
        for check, note_id in self._awaiting():
            if found := verdict(check, self._step(check), call):
                self._settle(check, note_id, obeyed=found == "kept")
        self._follow(call)

    def at_turn_end(self) -> Reply:
        """Send the agent back for a step that it owes. Never twice running, whoever sent it back before."""
        event = self._session.event
        for check, note_id in self._awaiting():
            if check.when.kind == "finish":
                self._settle(check, note_id, obeyed=bool(self._kept.get(_key("ran", check, note_id))))
        owed = [
            entry for entry in self._checks if is_unfinished(entry[0], self._step(entry[0]), event.last_words)
        ]
        return (not event.sent_back and self._intervene(owed, event.last_words, "send_back")) or Reply()

    def _step(self, check: Check) -> Step:
        return cast("Step", self._kept.get(_key("step", check), ""))

    def _follow(self, call: Call) -> None:
        values = {
            _key("step", check): step_after(check, self._step(check), call) for check, _ in self._checks
        }
        ran = [entry for entry in self._awaiting() if values[_key("step", entry[0])] == "done"]
        changes = {**values, **{_key("ran", *entry): "yes" for entry in ran}}
        self._session.share(
            {key: value for key, value in changes.items() if self._kept.get(key, "") != value}
        )

    def _awaiting(self) -> list[tuple[Check, str]]:
        return [entry for entry in self._checks if self._kept.get(_key("stop", *entry)) == "open"]

    def _intervene(
        self, entries: list[tuple[Check, str]], query: str, decision: Literal["deny", "send_back"]
    ) -> Reply | None:
        session = self._session
        unused = [(check, id_) for check, id_ in entries if _key("stop", check, id_) not in self._kept]
        if any(check_records.find(session.home, id_, check) is None for check, id_ in unused):
            self._try_if_quick()
        on = self._table.with_notes(
            entry for entry in unused if not why_off(session.home, entry[1], entry[0])
        )
        on = on[:_MOST_AT_ONCE]
        # With no record of the stop, every retry would be stopped too.
        if not on or not session.share({_key("stop", check, note.id): "open" for check, note in on}):
            return None
        notes = [note for _, note in on]
        session.add_told(notes)
        did = "stopped a call" if decision == "deny" else "sent the agent back"
        hits = [replace(hit_of(note), reason=_reason(check)) for check, note in on]
        log.record(session, query, f"A check {did}.", hits)
        lines = [_STOP if decision == "deny" else _SEND_BACK, *(_demand(check, note) for check, note in on)]
        return Reply(
            decision=decision, context=wrap("\n".join(lines)), message=f"Afterword {did}: {titles(notes)}"
        )

    def _try_if_quick(self) -> None:
        """A trial is the worker's job, but on an empty archive it need not be waited for."""
        from afterword.recall.moments.actions.trial import try_checks  # the archive is slow to import
        from afterword.store.archive import Archive

        if not Archive(self._session.home).count():
            self._session.write(lambda _: try_checks(self._table.index))

    def _settle(self, check: Check, note_id: str, *, obeyed: bool) -> None:
        session, key = self._session, _key("stop", check, note_id)
        record = check_records.find(session.home, note_id, check)
        if not session.share({key: "settled"}) or record is None:
            return
        count = 0 if obeyed else record.overrides + 1
        session.write(lambda db: check_records.set_overrides(db, note_id, check, count))
        if count == MOST_OVERRIDES:
            message = (
                f"Agents overrode the check “{check}” in {count} sessions running, so it is off. "
                f"`afterword triggers --retry {note_id}` gives it another chance."
            )
            session.write(lambda _: notices.announce(session.home, f"check/{note_id}", message))


def _key(what: str, check: Check, note_id: str = "") -> str:
    return f"{what} {digest(str(check))}:{note_id}"


def _reason(check: Check) -> str:
    return f"Its check is `{check}`."


def _demand(check: Check, note: Note) -> str:
    needs = [f"`{word}`" for word in check.words] + [
        f"a run of `{step}` after the last edit" for step in check.steps
    ]
    what = "Finishing" if check.when.kind == "finish" else f"`{check.when.target}`"
    return f"{what} needs {clipped(' or '.join(needs), 500)}.\n{summary(note)}"
