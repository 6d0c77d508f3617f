import json

from afterword.hosts.claude.memory import slug
from afterword.hosts.host import MemoryFolder
from afterword.hosts.registry import HOSTS


def memory_of(user, folder):
    memory = user / ".claude" / "projects" / slug(str(folder)) / "memory"
    memory.mkdir(parents=True, exist_ok=True)
    (memory / "MEMORY.md").write_text("".join(f"- line {number}.\n" for number in range(1, 300)))
    return memory


def test_slug_counts_utf16_units():
    assert slug("/home/zoë/a_b 😀") == "-home-zo--a-b---"


def test_each_memory_folder_gets_its_project(isolated, tmp_path, make_repository):
    dashed = memory_of(isolated, make_repository("my-app.v2", "git@github.com:acme/app.git"))
    long = memory_of(isolated, make_repository("x" * 210, "git@github.com:acme/long.git"))
    gone = memory_of(isolated, tmp_path / "deleted")
    placed, unplaced = HOSTS["claude"].memory_folders()
    assert set(placed) == {
        MemoryFolder(dashed, "github.com/acme/app"),
        MemoryFolder(long, "github.com/acme/long"),
    }
    assert unplaced == [gone]


def test_two_repositories_with_one_slug_are_told_apart_by_a_transcript(isolated, make_repository):
    first, second = make_repository("a-b", "git@h:o/first"), make_repository("a_b", "git@h:o/second")
    memory = memory_of(isolated, first)
    assert HOSTS["claude"].memory_folders() == ([], [memory])
    (memory.parent / "s.jsonl").write_text(json.dumps({"type": "user", "cwd": str(second)}))
    assert HOSTS["claude"].memory_folders() == ([MemoryFolder(memory, "h/o/second")], [])


def test_only_the_part_of_the_index_that_claude_loads_counts(isolated, make_repository):
    repository = make_repository()
    memory = memory_of(isolated, repository)
    assert HOSTS["claude"].memory_folder(str(repository / "src")) == memory
    text = HOSTS["claude"].loaded_text(str(repository))
    assert "line 200." in text and "line 201." not in text
    (isolated / ".claude" / "settings.json").write_text('{"autoMemoryEnabled": false}')
    assert HOSTS["claude"].loaded_text(str(repository)) == ""


def test_odd_folders_do_not_raise():
    for host in ("claude", "codex", "gemini"):
        assert [HOSTS[host].loaded_text(cwd) for cwd in ("", "/a\0b", "/" + "x" * 5000)] == ["", "", ""]
