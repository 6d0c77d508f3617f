"""Fuzz one of our own parsers: `python -m scripts.fuzz NAME -max_total_time=180 [CORPUS]`. Needs atheris.

A parser may refuse its input with an `AfterwordError`. Anything else that it raises is a finding.
"""

import io
import json
import os
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing, suppress
from pathlib import Path

import atheris

# A module that is imported before this block, or after it, gives the fuzzer no feedback.
with atheris.instrument_imports(include=["afterword"]):
    from afterword.home import Home, ssh_aliases
    from afterword.home.errors import AfterwordError
    from afterword.home.projects import Project
    from afterword.hosts import json_edit
    from afterword.hosts.file_list import settings_files
    from afterword.hosts.registry import HOSTS
    from afterword.hosts.settings_file import SettingsFile
    from afterword.hosts.transcripts import read_transcript, transcripts_in
    from afterword.hosts.transcripts.turn import Turn, clean
    from afterword.latent.exercises import note_facts
    from afterword.latent.folder import Folder
    from afterword.learn.moves.renames import renames_in
    from afterword.learn.recurrences.kinds import WORDERS, incidents_at
    from afterword.learn.recurrences.stretch import Stretch
    from afterword.manage.evals.question_file import read_questions
    from afterword.manage.transfer.json_stream import objects
    from afterword.models.llm.exchange import find_object
    from afterword.recall.moments.actions.paths import matches
    from afterword.recall.moments.command_words import run_by
    from afterword.recall.moments.sentinel.diagnosis import diagnose
    from afterword.recall.moments.shell import commands
    from afterword.recall.opening import open_recaller
    from afterword.runtime.events import read_event
    from afterword.store.archive.own_words import own_words
    from afterword.store.index.passages import passages
    from afterword.store.repository import reading
    from afterword.store.repository.cleaning import Cleaner
    from afterword.store.repository.rules_block import with_block
    from afterword.store.vault.conflicts import has_markers, sides
    from afterword.store.vault.header import set_fields
    from afterword.store.vault.parse import parse_note
    from afterword.store.vault.triggers import valid_checks, valid_triggers
    from afterword.text.plain import decode
    from afterword.text.secrets import redact
    from afterword.text.terms import terms

    PARSERS = [host.parser for host in HOSTS.values()]

SCRATCH = Path(tempfile.mkdtemp(prefix="afterword-fuzz-"))
os.environ["HOME"] = str(SCRATCH)
SEEDS = Path(__file__).with_name("seeds")
RECORDED = Path(__file__).parents[1] / "tests" / "hosts" / "transcripts" / "recorded"
RECALLER = open_recaller(Home(SCRATCH / "home"), vectors=False)
PROJECT = Project("shop", SCRATCH / "shop", "", SCRATCH / "shop", SCRATCH / "shop/.git", ())
SETTINGS_FILES = [
    file
    for host in HOSTS.values()
    for file in settings_files(RECALLER.home, host, allow_reading=True)
    if isinstance(file, SettingsFile)
]


def note(data: bytes) -> None:
    text = decode(data)
    before = parse_note(text, SCRATCH / "a.md")
    after = parse_note(set_fields(text, {"muted": True}), before.path)
    assert after.muted and after.body == before.body
    for passage in passages(before):
        terms(passage.text)


def shell(data: bytes) -> None:
    command, _, output = decode(data).partition("\n\n")
    commands(command)
    diagnose(RECALLER.home, command, len(data) % 3, output)


def incidents(data: bytes) -> None:
    said, failed, output, retry, *_ = [*clean(decode(data), 16_000).split("\n\n"), "", "", ""]
    turns = [
        Turn(role="user", origin="user", text=said),
        Turn(role="tool", action="shell", command=failed, text=output, failed=True, exit_code=1),
        Turn(role="tool", action="shell", command=retry, text="", exit_code=0, number=2),
    ]
    stretch = Stretch(RECALLER.home, "fuzz", turns, str(SCRATCH), str(SCRATCH))
    for incident in (found for position in range(3) for found in incidents_at(stretch, position)):
        WORDERS[incident.kind]([incident] * 3)


def triggers(data: bytes) -> None:
    line, _, subject = decode(data).partition("\n")
    for valid in (valid_triggers, valid_checks):
        assert valid(valid([line])) == valid([line])
    matches(line, subject)
    run_by(commands(subject), [line])


def secrets(data: bytes) -> None:
    token = "ghp_" + "aB3" * 12
    assert token not in redact(f"{decode(data)} {token}")


def prompt(data: bytes) -> None:
    text = decode(data)
    own_words(RECALLER.home, text)
    for rename, _ in renames_in(text):
        rename.applied(text)


def transcript(data: bytes) -> None:
    for host in HOSTS:
        read_event(host, data)
        list(read_transcript(_saved(data), host))


def opencode(data: bytes) -> None:
    """The first line is every message of a recorded database, and the others are its parts in turn."""
    message, *parts = decode(data).split("\n")
    (file := SCRATCH / "opencode.db").unlink(missing_ok=True)
    with closing(sqlite3.connect(file)) as db:
        db.executescript(f"PRAGMA synchronous = OFF; {(RECORDED / 'opencode.sql').read_text()}")
        db.execute("UPDATE message SET data = ?", (message,))
        db.executemany("UPDATE part SET data = ?2 WHERE rowid = ?1", enumerate(parts, 1))
        db.commit()
    for session in transcripts_in(file):
        list(read_transcript(session))


def settings(data: bytes) -> None:
    """Our entries go into any file that a host could read, once, and come out again."""
    for file in SETTINGS_FILES:
        with suppress(AfterwordError):
            wired = file.with_ours(data)
            assert file.with_ours(wired) == wired
            assert not file.has_ours(file.without_ours(RECALLER.home, wired))
    try:
        value = json_edit.loads(text := decode(data), comments=True, last_commas=True)
    except (ValueError, RecursionError):
        return
    if isinstance(value, dict) and "NaN" not in text:
        wanted = {**value, "hooks": {"Stop": [1]}}
        assert json_edit.loads(json_edit.rewrite(text, wanted), comments=True, last_commas=True) == wanted


def ssh(data: bytes) -> None:
    (SCRATCH / ".ssh").mkdir(exist_ok=True)
    (SCRATCH / ".ssh" / "config").write_bytes(data.replace(b"/", b"").replace(b"..", b""))  # stay in there
    entries = ssh_aliases.read_entries()
    ssh_aliases.aliases_of(ssh_aliases.real_host("work", entries), entries)


def streams(data: bytes) -> None:
    json.dumps(find_object(decode(data)))
    list(objects(io.BytesIO(data), lambda _: None))
    read_questions(RECALLER, _saved(data))


def latent(data: bytes) -> None:
    (SCRATCH / "asked").mkdir(exist_ok=True)
    (SCRATCH / "asked" / "a.md").write_bytes(data)
    folder = Folder(RECALLER.home, SCRATCH / "asked")
    with suppress(AfterwordError):
        assert all(fact.answer in fact.text for fact in note_facts([*folder.notes(0)], 0, 20, sentences=True))
    folder.questions(_saved(data))


def repository(data: bytes) -> None:
    text = decode(data)
    if has_markers(text):
        sides(text)
    copy = Cleaner(RECALLER.home, PROJECT, reading.parse(text, SCRATCH / "a.md")).file()
    assert not reading.parse(copy, SCRATCH / "a.md").sources
    with suppress(ValueError):  # its markers are amiss
        written = with_block(data, [text[:200], "Use tabs."])
        assert with_block(written, [text[:200], "Use tabs."]) == written


def _saved(data: bytes) -> Path:
    (SCRATCH / "input.jsonl").write_bytes(data)
    return SCRATCH / "input.jsonl"


def main() -> None:
    targets = {
        target.__name__: target
        for target in (
            note,
            shell,
            incidents,
            triggers,
            secrets,
            prompt,
            transcript,
            opencode,
            settings,
            ssh,
            streams,
            latent,
            repository,
        )
    }
    if len(sys.argv) < 2 or sys.argv[1] not in targets:
        sys.exit(f"Name one of {', '.join(targets)}.")
    target = targets[sys.argv.pop(1)]
    if (seeds := SEEDS / target.__name__).is_dir():  # random bytes are almost never a settings file
        sys.argv.append(str(shutil.copytree(seeds, SCRATCH / "corpus")))

    def attempt(data: bytes) -> None:
        with suppress(AfterwordError):
            target(data)

    atheris.Setup(sys.argv, attempt)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
