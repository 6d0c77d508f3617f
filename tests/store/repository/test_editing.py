"""Notes on their way into a repository, changes that are offered to them, and the block of rules."""

import json
import os
import pty
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from afterword.home.errors import ChangedError, InputError
from afterword.home.notices import take_untold
from afterword.home.projects import scope_at
from afterword.learn.moves.proposal import Proposal
from afterword.learn.moves.review import inbox, resolve
from afterword.learn.moves.settle import settle, settle_proposed
from afterword.manage.forget import forget_note
from afterword.store.repository import editing, files, rules_block
from afterword.store.repository.suggestions import worth_adding
from afterword.store.vault.changes import Confirm, Extend
from afterword.store.vault.note import Draft, Source
from tests.git import commit, git, push
from tests.manage.forget.traces import tables_holding
from tests.store.repository.people import RULE

CACHE = "The quillfeather cache is cleared at 12:00 by the nightly job."
SESSION = "5f2c91aa-7b1e-4c0d-9e55-0123456789ab"


def answer(person, word):
    (item,) = inbox(person.store)
    resolve(person.store, item.note.id, word, revision=item.revision, actor="review")
    return item


def test_a_copy_has_no_session_quote_local_path_or_secret(ann, isolated):
    quote = "ugh, Dave broke the seeds again"
    body = (
        f"Run `{ann.folder}/bin/seed` in {ann.folder} first; see {isolated}/clients/marlowe/plan.txt, "
        f"/Users/ann/work/notes.txt, C:\\Users\\ann\\x\\y.txt, /tmp/claude-501/out.log, "
        "/home/ann/.npmrc, /etc/hosts "
        f"and /api/home/v1.\n\n> {quote}\n\n"
        f"Seen in claude/{SESSION} and {SESSION[:8]}. See also [[marlowe-deal]]."
    )
    sources = (Source(f"claude/{SESSION}", 3, quote),)
    note = ann.learn(
        "Seeds", body, sources=sources, triggers=(f"edit {ann.folder}/db/*.sql",), audience=("eng",)
    )
    token = "ghp_" + "a1B2" * 9
    note.path.write_text(
        note.path.read_text() + f"\nUse {token}.\n\n## History\n- 2026-01-01: Marlowe did it.\n"
    )
    path = ann.publish(note)
    text = path.read_text()
    private = (SESSION[:8], "Dave", "arlowe", "ann", "Zoë", "501", "pytest", token, "sources", "audience")
    assert [word for word in private if word in text] == []
    kept = ("`bin/seed` in . first", "edit db/*.sql", "~/.npmrc", "/etc/hosts", "/api/home/v1", "…/plan.txt")
    assert [words for words in kept if words not in text] == []
    assert git(ann.folder, "status", "--porcelain", "-uall") == f"?? {path.relative_to(ann.folder)}\n"


@pytest.mark.parametrize(
    "fields", [{"type": "user"}, {"origin": "external"}, {"project": "example.test/a/b"}]
)
def test_what_may_not_go_into_a_repository(ann, fields):
    with pytest.raises(InputError):
        ann.publish(ann.vault.get(ann.add("Cache", CACHE, **fields)))
    assert not (ann.folder / ".agents").exists()


def test_a_note_and_its_copy_take_one_place(ann, bob):
    note = ann.learn("Cache", CACHE, origin="user", type="feedback", guard=("make clean",))
    name = ann.publish(note).name
    push(ann.folder)
    assert [found.id for found in ann.found("quillfeather")] == [note.id] and ann.store.index.count() == 1
    git(bob.folder, "pull")
    bob.write(name, (bob.folder / ".agents/memory" / name).read_text().replace("12:00", "14:00"))
    push(bob.folder)
    git(ann.folder, "pull")
    assert ["14:00" in found.body for found in ann.found("quillfeather")] == [True]
    assert ann.is_stopped("make clean")  # by the original, while the repository is not trusted
    ann.trust()
    brief = ann.start().context
    assert "14:00" in brief and "12:00" not in brief
    with pytest.raises(ChangedError):
        ann.publish(note)
    editing.remove(ann.store, ann.project, editing.find(ann.store, ann.project, note.id))
    assert [found.id for found in ann.found("quillfeather")] == [note.id] and "12:00" in ann.start().context


@pytest.mark.parametrize("by_person", [True, False])
def test_an_agents_own_note_gains_no_standing_until_someone_vouches(ann, by_person):
    ann.trust()
    ann.publish(ann.learn("Force pushes", "They lose work.", type="feedback", rule=RULE), by_person=by_person)
    assert (RULE in ann.start().context) == by_person
    push(ann.folder)
    assert ann.start().context.count(RULE) == 1


def test_two_peoples_notes_of_one_title_merge(ann, bob):
    for person, branch in ((ann, "one"), (bob, "two")):
        git(person.folder, "checkout", "-b", branch)
        person.publish(person.learn("Cache", f"{CACHE} So says {branch}."))
        push(person.folder)
    git(ann.folder, "pull", "--no-edit", "origin", "two")
    assert len(editing.notes_in(ann.store, ann.project)) == 2


@pytest.mark.parametrize("move", ["extend", "revise", None])
def test_what_a_session_learns_is_offered_and_never_written(ann, move):
    path = ann.write("cache.md", f"# Cache\n\n{CACHE}\n")
    push(ann.folder)
    (target,) = ann.found("quillfeather")
    text = "Clearing takes ten minutes." if move == "extend" else CACHE.replace("12:00", "14:00")
    draft = Draft(
        title="Cache", body=text, origin="user", project=ann.project.name, sources=(Source("claude/a", 1),)
    )
    if move:
        settle_proposed(ann.recaller, draft, Proposal(move, target.id), [target], actor="capture")
    else:
        settle(ann.recaller, draft, actor="capture", scope=scope_at(ann.home, ann.folder))
    assert git(ann.folder, "status", "--porcelain") == ""
    assert answer(ann, "update").other.path == path
    written = path.read_text()
    assert text in written and ("12:00" in written) == (move == "extend") and "claude/a" not in written
    assert [note.path for note in ann.found("quillfeather cache")] == [path] and inbox(ann.store) == []


def test_a_copy_is_offered_what_its_original_learns(ann):
    note = ann.learn("Cache", CACHE)
    path = ann.publish(note)
    ann.apply(Confirm(note.id, Draft(title="", body=CACHE, sources=(Source("claude/a", 1),))))
    assert inbox(ann.store) == []
    for news, word in (("It takes ten minutes.", "keep_private"), ("It logs to syslog.", "update")):
        ann.apply(Extend(note.id, Draft(title="", body=news)))
        answer(ann, word)
        assert (news in path.read_text()) == (word == "update") and inbox(ann.store) == []


def test_proven_notes_are_suggested_until_they_are_added(ann):
    twice = ann.learn("Cache", CACHE, type="gotcha", sources=(Source("claude/a", 1), Source("claude/b", 1)))
    ann.learn("Once", "Seen once.", type="gotcha", sources=(Source("claude/a", 2),))
    ann.add("Everywhere", "I like tabs.", type="feedback", origin="user")
    scope = scope_at(ann.home, ann.folder)
    assert [note.id for note in worth_adding(ann.store, scope)] == [twice.id]
    ann.publish(twice)
    assert worth_adding(ann.store, scope) == []


def test_the_commands_from_adding_to_forgetting(ann, cli):
    def run(*arguments, status=0):
        return cli("repo", *arguments, "--json", cwd=ann.folder, status=status)

    note = ann.learn(
        "Force pushes", "A force push once lost a week of work.", type="feedback", rule=RULE, origin="user"
    )
    path = json.loads(run("add", note.id).stdout)["path"]
    assert "terminal" in run("trust", "--yes", status=1).stderr
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "afterword", "repo", "trust", "--yes"]
    subprocess.run(command, cwd=ann.folder, stdin=theirs, stdout=theirs, stderr=theirs, check=True)
    assert RULE in os.read(ours, 9999).decode()
    for end in (ours, theirs):
        os.close(end)
    listed = json.loads(run("list").stdout)
    assert listed["trusted"] and [(each["path"], each["applies"]) for each in listed["notes"]] == [
        (path, True)
    ]
    assert any("no terminal put" in notice for notice in take_untold(ann.home))
    (ann.folder / "CLAUDE.md").write_text("Be brief.\n")
    assert RULE in ann.start().context and json.loads(run("rules").stdout)["rules"] == [RULE]
    assert RULE not in ann.start().context and not (ann.folder / "AGENTS.md").exists()
    (ann.folder / "CLAUDE.md").rename(ann.folder / "AGENTS.md")
    assert RULE in ann.start().context  # this host does not read that file, unless it is imported
    (ann.folder / "CLAUDE.md").write_text("@AGENTS.md\n")
    assert RULE not in ann.start().context
    (ann.folder / "AGENTS.md").replace(ann.folder / "CLAUDE.md")
    commit(ann.folder)
    unreached = " ".join(forget_note(ann.store, note.id).unreached)
    assert all(
        words in unreached for words in (path, "repo remove", "CLAUDE.md", "repo rules", "filter-repo")
    )
    run("remove", path)
    run("rules")
    assert (ann.folder / "CLAUDE.md").read_text() == "Be brief.\n" and ann.found("force push") == []


@given(
    st.lists(st.sampled_from(["# Tïtle", "", "text <!-- a -->", "\ufeff", "€"])),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.lists(st.sampled_from(["Use tabs – always", f"\n{rules_block.END}\n", "日本語"]), min_size=1),
)
def test_the_block_touches_no_other_byte(lines, newline, encoding, rules):
    text = "".join(f"{line}{newline}" for line in ["Ïntro", *lines])
    data = text.encode(encoding, "replace")
    tail = f"Mine{newline}".encode("utf-16-le" if encoding == "utf-16" else "ascii")
    written = rules_block.with_block(data, rules)
    assert written.startswith(data) and written.decode(encoding).count(rules_block.END) == 1
    assert rules_block.with_block(written, rules) == written and rules_block.with_block(written, []) == data
    assert rules_block.with_block(written + tail, ["Other"]) == rules_block.with_block(data, ["Other"]) + tail


def test_the_block_refuses_a_link_that_leads_out_and_a_lone_marker(ann, tmp_path):
    path, outside = ann.folder / "AGENTS.md", tmp_path / "outside.md"
    for target in (outside, ann.folder / ".git" / "config"):
        path.symlink_to(target)
        with pytest.raises(InputError):
            rules_block.write(ann.folder, path, [RULE])
        path.unlink()
    path.write_text(f"{rules_block.START}\nMine\n")
    with pytest.raises(InputError, match="marker"):
        rules_block.write(ann.folder, path, [RULE])
    assert not outside.exists() and path.read_text().endswith("Mine\n")


@pytest.mark.parametrize(
    "title",
    [
        "Use `--draft`, as the user keeps asking: “ugh, a draft please”",
        "The user keeps having to say: “Use `--draft`”",
    ],
)
def test_a_lesson_goes_without_the_words_that_taught_it(ann, title):
    note = ann.learn(title, "Said again: “I told you, Dave”")
    assert ann.publish(note).read_text().endswith("---\n# Use `--draft`\n")


def test_a_strangers_note_stays_out_of_the_block(ann, cli):
    ann.write()
    ann.publish(ann.learn("Cache", CACHE, type="decision"), by_person=False)
    written = json.loads(cli("repo", "rules", "--json", cwd=ann.folder).stdout)
    assert (len(written["rules"]), len(written["left_out"])) == (1, 1)
    assert CACHE in (text := (ann.folder / "AGENTS.md").read_text()) and RULE not in text


def test_damage_inside_the_block_does_not_decide_the_files_encoding():
    clean = rules_block.with_block(b"Mine\n", ["Größe"])
    assert rules_block.with_block(clean.replace("ö".encode(), b"\xf6"), ["Größe"]) == clean


@pytest.mark.parametrize("is_forgotten_first", [False, True])
def test_a_copy_that_was_removed_leaves_no_name_behind(ann, is_forgotten_first):
    note = ann.learn("Quillfeather cache", CACHE)
    ann.publish(note)
    ann.apply(Extend(note.id, Draft(title="", body="It takes ten minutes.")))
    name = ann.publish(note).name
    if is_forgotten_first:
        forget_note(ann.store, note.id)
    editing.remove(ann.store, ann.project, editing.find(ann.store, ann.project, name))
    if not is_forgotten_first:
        forget_note(ann.store, note.id)
    assert tables_holding(ann.home, "quillfeather") == set()


def test_a_correction_holds_in_every_worktree_and_outlasts_its_own(ann, tmp_path):
    path = ann.write("cache.md", f"# Cache\n\n{CACHE}\n")
    push(ann.folder)
    git(ann.folder, "worktree", "add", task := tmp_path / "task")
    (target,) = ann.found("quillfeather", task)
    text = CACHE.replace("12:00", "14:00")
    draft = Draft(title="Cache", body=text, origin="user", project=ann.project.name)
    settle_proposed(ann.recaller, draft, Proposal("revise", target.id), [target], actor="capture")
    for folder in (task, ann.folder):
        assert [note.body for note in ann.found("quillfeather", folder)] == [text]
    assert [note.body for note in ann.store.index.notes()] == [text]
    git(ann.folder, "worktree", "remove", task)
    ann.store.refresh()
    answer(ann, "update")
    assert text in path.read_text() and [note.path for note in ann.found("quillfeather")] == [path]


def test_a_large_folder_is_scanned_after_it_changes_or_a_while(ann, monkeypatch):
    paths = [ann.write(f"{number}.md", CACHE) for number in range(101)]
    monkeypatch.setattr(files.time, "monotonic", lambda: 0)
    first = files.state(paths[0].parent)
    paths[0].write_text("Edited in place.")
    assert files.state(paths[0].parent) == first
    monkeypatch.setattr(files.time, "monotonic", lambda: 10)
    edited = files.state(paths[0].parent)
    monkeypatch.setattr(files.time, "monotonic", lambda: 11)
    paths[1].unlink()
    assert len({first, edited, files.state(paths[0].parent)}) == 3
