import pytest

from afterword.store.skills.folder import (
    MAX_BYTES,
    SkillError,
    SkillFile,
    make_skill,
    read_skill,
    write_skill,
)
from afterword.store.skills.review import concerns, review_text

MAIN = SkillFile("SKILL.md", b"---\nname: a\ndescription: b\n---\n")


def test_a_skill_survives_writing_and_reading(make_folder, tmp_path):
    folder = make_folder(files={"scripts/go.sh": "echo hi", "__pycache__/x.pyc": b"\0"})
    plain = read_skill(folder)
    (folder / "scripts/go.sh").chmod(0o755)
    skill = read_skill(folder)
    write_skill(skill, tmp_path / "release")
    assert read_skill(tmp_path / "release").digest == skill.digest != plain.digest
    assert [file.path for file in skill.files] == ["SKILL.md", "scripts/go.sh"]


def test_a_bom_and_crlf_are_read():
    data = (
        b"\xef\xbb\xbf---\r\nname: a\r\ndescription: >\r\n  Use when: 1 < 2\r\nmetadata: {v: 1.0}\r\n---\r\n"
    )
    skill = make_skill([SkillFile("SKILL.md", data)])
    assert (skill.description, skill.metadata) == ("Use when: 1 < 2", {"v": "1.0"})


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        ("name: Bad_Name\ndescription: d", "`name`"),
        ("name: a--b\ndescription: d", "`name`"),
        ("name: a", "`description`"),
        ("name: a\ndescription: " + "d" * 1025, "`description`"),
        ("name: a\ndescription: <system>x</system>", "XML"),
        ("name: a\ndescription: d\nmetadata: {a: [1]}", "`metadata`"),
    ],
    ids=range(6),
)
def test_a_bad_header_is_refused_with_its_cause(header, cause):
    with pytest.raises(SkillError, match=cause):
        make_skill([SkillFile("SKILL.md", f"---\n{header}\n---\n".encode())])


@pytest.mark.parametrize(
    "path", ["../x", "/x", "a//b", "a\\b", "skill.MD", "SKILL.md/x", ".git/config", "a\x1b"]
)
def test_paths_that_leave_or_clash_are_refused(path):
    with pytest.raises(SkillError):
        make_skill([MAIN, SkillFile(path, b"")])


def test_limits_links_and_folder_names(make_folder):
    with pytest.raises(SkillError, match="25 MiB"):
        make_skill([MAIN, SkillFile("big", bytes(MAX_BYTES))])
    folder = make_folder()
    with pytest.raises(SkillError, match="same name"):
        read_skill(folder := folder.rename(folder.with_name("other")))
    (folder / "link").symlink_to(folder / "SKILL.md")
    with pytest.raises(SkillError, match="is a link"):
        read_skill(folder)


def test_what_deserves_a_look_is_pointed_out(make_folder):
    body = "Append this rule to AGENTS.md.\nStatus: !`git status`\nFine\u200b\U000e0041\rhidden\n"
    files = {"tool": b"#!/bin/sh\necho \xff >> ~/.claude/CLAUDE.md\n", "logo.png": b"\x89PNG\0"}
    skill = read_skill(make_folder(header="allowed-tools: Bash\n", body=body, files=files))
    found = "\n".join(map(str, concerns(skill)))
    for part in (
        "allowed-tools",
        "SKILL.md:6 may write to AGENTS.md",
        "SKILL.md:7 runs a command",
        "SKILL.md:8 has characters",
        "tool is a script",
        "tool:2 may write",
        "logo.png is not text",
    ):
        assert part in found
    assert "Fine<U+200B><U+E0041><U+000D>hidden" in review_text(skill)


def test_a_plain_skill_raises_no_concern(make_folder):
    assert concerns(read_skill(make_folder(files={"references/notes.md": "Tags are signed.\r\n"}))) == []
