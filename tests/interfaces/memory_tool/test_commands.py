"""The six commands and their replies."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest
from anthropic.lib.tools import ToolError
from anthropic.types.beta import BetaMemoryTool20250818CreateCommand

from afterword import AsyncMemoryTool, MemoryFiles, MemoryTool

LISTING = (
    "Here're the files and directories up to 2 levels deep in {}, excluding hidden items and node_modules:"
)
FILE = "/memories/plan.txt"


def content(tool, path=FILE):
    return [line.partition("\t")[2] for line in tool("view", path=path).split("\n")[1:]]


def test_an_empty_root_is_not_an_error_and_viewing_writes_nothing(tool, home):
    assert tool("view", path="/memories") == LISTING.format("/memories") + "\n0B\t/memories"
    assert not home.vault.exists()


def test_a_directory_is_listed_two_levels_deep_with_sizes(tool):
    for path in ("a.md", "x/b.xml", "x/y/z/deep.md", ".hidden.md", "node_modules/m.md"):
        tool("create", path=f"/memories/{path}", file_text="." * 512)
    assert tool("view", path="/memories/").split("\n") == [
        LISTING.format("/memories/"),
        "1.5K\t/memories",
        "512B\t/memories/a.md",
        "1.0K\t/memories/x/",
        "512B\t/memories/x/b.xml",
        "512B\t/memories/x/y/",
    ]


def test_a_file_is_viewed_with_numbers_and_by_range(tool, refusal):
    assert tool("create", path=FILE, file_text="one\ntwo\nthree\n") == f"File created successfully at: {FILE}"
    heading = f"Here's the content of {FILE} with line numbers:\n"
    assert tool("view", path=FILE) == heading + "     1\tone\n     2\ttwo\n     3\tthree"
    assert tool("view", path=FILE, view_range=[2, 2]) == heading + "     2\ttwo"
    assert tool("view", path=FILE, view_range=[2, -1]) == tool("view", path=FILE, view_range=[2, 99])
    for bad in ([0, 1], [3, 2], [4, -1], [1], "1-2"):
        assert "Invalid `view_range`" in refusal("view", path=FILE, view_range=bad)


def test_a_long_view_is_cut_and_says_how_to_go_on(tool):
    tool("create", path=FILE, file_text="".join(f"{number:092}\n" for number in range(400)))
    assert tool("view", path=FILE).endswith("159\n[Cut here. See the rest with view_range [161, 400].]")


def test_str_replace(tool, refusal):
    tool("create", path=FILE, file_text="a\nb\nc\nd\ne\nf\nb\n")
    assert tool("str_replace", path=FILE, old_str="d", new_str="D") == (
        "The memory file has been edited.\n     2\tb\n     3\tc\n     4\tD\n     5\te\n     6\tf"
    )
    assert refusal("str_replace", path=FILE, old_str="z", new_str="") == (
        f"No replacement was performed, old_str `z` did not appear verbatim in {FILE}."
    )
    assert refusal("str_replace", path=FILE, old_str="b", new_str="") == (
        "No replacement was performed. Multiple occurrences of old_str `b` in lines: 2, 7. "
        "Please ensure it is unique"
    )
    tool("str_replace", path=FILE, old_str="c\nD\n")
    assert content(tool) == list("abefb")


def test_insert(tool, refusal):
    tool("create", path=FILE, file_text="b")
    assert tool("insert", path=FILE, insert_line=0, insert_text="a\n") == f"The file {FILE} has been edited."
    tool("insert", path=FILE, insert_line=2, insert_text="c")
    assert content(tool) == list("abc")
    assert refusal("insert", path=FILE, insert_line=4, insert_text="x") == (
        "Error: Invalid `insert_line` parameter: 4. "
        "It should be within the range of lines of the file: [0, 3]"
    )


def test_delete_and_rename_take_whole_directories(tool, refusal):
    for path in ("/memories/d/a.md", "/memories/d/e/b.txt", FILE):
        tool("create", path=path, file_text=path)
    assert (
        refusal("rename", old_path="/memories/d", new_path=FILE)
        == f"Error: The destination {FILE} already exists"
    )
    assert "into itself" in refusal("rename", old_path="/memories/d", new_path="/memories/d/f")
    assert "is a file" in refusal("rename", old_path="/memories/d", new_path=f"{FILE}/d")
    renamed = tool("rename", old_path="/memories/d", new_path="/memories/n")
    assert renamed == "Successfully renamed /memories/d to /memories/n"
    assert content(tool, "/memories/n/e/b.txt") == ["/memories/d/e/b.txt"]
    assert tool("delete", path="/memories/n") == "Successfully deleted /memories/n"
    assert content(tool, "/memories") == ["/memories", FILE]


@pytest.mark.parametrize("path", ["/memories/none.md", "/memories/d"])
def test_editing_what_is_missing_or_a_directory(tool, refusal, path):
    tool("create", path="/memories/d/a.md", file_text="a")
    missing = f"Error: The path {path} does not exist"
    assert refusal("str_replace", path=path, old_str="a") == f"{missing}. Please provide a valid path."
    assert refusal("insert", path=path, insert_line=0, insert_text="a") == missing


def test_what_cannot_be_done_is_refused(tool, refusal):
    tool("create", path="/memories/d/a.md", file_text="a")
    assert refusal("delete", path=FILE) == f"Error: The path {FILE} does not exist"
    assert (
        refusal("rename", old_path=FILE, new_path="/memories/b") == f"Error: The path {FILE} does not exist"
    )
    assert "cannot be deleted" in refusal("delete", path="/memories/")
    assert "cannot be renamed" in refusal("rename", old_path="/memories", new_path=FILE)
    assert "is a directory" in refusal("create", path="/memories/d", file_text="")
    assert "at most 100,000 bytes" in refusal("create", path=FILE, file_text="é" * 50_001)
    assert "`file_text` is required" in refusal("create", path=FILE)
    assert "`insert_line` is required" in refusal("insert", path=FILE, insert_line="1", insert_text="")
    assert "Unknown command" in refusal("format", path=FILE)


def test_names_that_differ_only_in_their_ending_are_different_files(tool):
    paths = [f"/memories/{name}" for name in ("a", "a.md", "a.file.md", "a.txt", "a.txt.md", "MEMORY.md")]
    for path in paths:
        tool("create", path=path, file_text=path)
    assert [content(tool, path) for path in paths] == [[path] for path in paths]
    assert sorted(content(tool, "/memories")[1:]) == sorted(paths)


def test_parallel_edits_are_all_kept(tool):
    tool("create", path=FILE, file_text="")
    command = {"command": "insert", "path": FILE, "insert_line": 0}
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: MemoryFiles().run({**command, "insert_text": str(number)}), range(8)))
    assert sorted(content(tool)) == list("01234567")


def test_the_sdk_classes_dispatch_and_raise_the_sdks_error():
    create = BetaMemoryTool20250818CreateCommand(command="create", path=FILE, file_text="keep drop")
    assert MemoryTool().execute(create) == f"File created successfully at: {FILE}"
    edit = {"command": "str_replace", "path": FILE, "old_str": " drop"}
    assert asyncio.run(AsyncMemoryTool().call(edit)).endswith("     1\tkeep")
    with pytest.raises(ToolError, match="did not appear verbatim"):
        MemoryTool().call(edit)
    assert MemoryTool().to_dict() == MemoryFiles.definition
