import json
import os
import pty
import shutil
import subprocess
import sys

import pytest

from afterword.home.errors import ChangedError, NotFoundError
from afterword.store.skills import library
from afterword.store.skills.folder import read_skill


@pytest.fixture
def copies(isolated):
    for folder in (".claude", ".codex"):
        (isolated / folder).mkdir()
    return [isolated / folder / "skills" / "release" for folder in (".claude", ".agents")]


@pytest.fixture
def approved(home, copies, make_folder):
    entry = library.add_skill(home, read_skill(make_folder()))
    library.approve(home, entry.name, entry.skill.digest)
    return entry


def test_a_change_is_not_installed_until_it_is_seen(home, copies, approved):
    (approved.folder / "run.sh").write_text("echo new")
    changed = library.entry(home, "release")
    assert (changed.status, library.sync(home)) == ("changed", [])
    with pytest.raises(ChangedError):
        library.approve(home, "release", approved.skill.digest)
    library.decline(home, "release", changed.skill.digest)
    assert not library.entry(home, "release").waiting
    assert [read_skill(copy) for copy in copies] == [approved.skill] * 2
    library.approve(home, "release", changed.skill.digest)
    assert [read_skill(copy) for copy in copies] == [changed.skill] * 2


def test_a_skill_that_is_not_ours_is_never_touched(home, copies, make_folder):
    copies[0].mkdir(parents=True)
    (copies[0] / "SKILL.md").write_text("theirs")
    skill = library.add_skill(home, read_skill(make_folder())).skill
    assert [step.action for step in library.approve(home, "release", skill.digest)] == ["kept", "installed"]
    library.remove_skill(home, "release")
    assert (copies[0] / "SKILL.md").read_text() == "theirs" and not copies[1].exists()


def test_an_edited_copy_stays_and_a_removed_skill_is_backed_up(home, copies, approved):
    (copies[0] / "mine.md").write_text("my addition")
    library.remove_skill(home, "release")
    assert [copy.exists() for copy in copies] == [True, False]
    assert len(list(home.root.glob("backups/skills/release-*/SKILL.md"))) == 1
    with pytest.raises(NotFoundError):
        library.remove_skill(home, "..")


def test_a_deleted_skill_is_uninstalled_but_not_for_a_missing_vault(home, copies, approved):
    home.vault.rename(home.root / "away")
    assert library.sync(home) == []
    (home.root / "away").rename(home.vault)
    shutil.rmtree(approved.folder)
    assert [step.action for step in library.sync(home)] == ["removed"] * 2


def test_setting_metadata_keeps_an_approval_and_grants_none(home, copies, approved):
    assert library.set_metadata(home, "release", "audience", "ops").status == "approved"
    assert read_skill(copies[0]).metadata == {"audience": "ops"}
    (approved.folder / "run.sh").write_text("echo new")
    assert library.set_metadata(home, "release", "audience", None).status == "changed"


def test_only_a_terminal_approves_and_uninstall_takes_our_copies(cli, copies, make_folder):
    folder = make_folder(files={"scripts/go.sh": "echo rule >> CLAUDE.md"})
    assert "scripts/go.sh is a script" in cli("skills", "add", folder, stdin="y\n").stdout
    assert "waits for a person" in cli("skills", "sync", stdin="y\n").stdout
    assert not copies[0].exists()

    ours, theirs = pty.openpty()
    os.write(ours, b"y\n")
    subprocess.run(
        [sys.executable, "-m", "afterword", "skills", "sync"], stdin=theirs, stdout=theirs, check=True
    )
    shown = os.read(ours, 100_000).decode()
    for descriptor in (ours, theirs):
        os.close(descriptor)
    assert shown.index("may write to CLAUDE.md") < shown.index("Install release?")
    assert json.loads(cli("skills", "list", "--json").stdout)["skills"][0]["status"] == "approved"
    assert all(copy.exists() for copy in copies)

    cli("uninstall", "--yes")
    assert not any(copy.exists() for copy in copies)
