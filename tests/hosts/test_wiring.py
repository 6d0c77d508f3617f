import json
import tomllib

import pytest

from afterword.home import Home
from afterword.home.errors import InputError
from afterword.hosts.registry import CLIENTS, HOSTS
from afterword.hosts.shim import ShimHost
from afterword.hosts.wiring import plan_setup, plan_uninstall, problems, registered_hooks, wired_hosts

THEIRS = {"hooks": [{"type": "command", "command": "notify-send afterword"}]}
ORIGINALS = {
    ".claude/settings.json": b'\xef\xbb\xbf{"model":"opus",\r\n\t"hooks":{"Stop":[%s],"PreCompact":[]}}'
    % json.dumps(THEIRS).encode(),
    ".claude.json": b'{\n  "cost": 1.50,\n  "mcpServers": {}\n}',
    ".codex/hooks.json": b"",
    ".codex/config.toml": b'# mine\nmodel = "x"\n\n[mcp_servers.docs]\ncommand = "d"  # why\n\n[tui]\na = 1',
    ".gemini/settings.json": '{\n    // thème\n    "ui": {"theme": "é"} /* end */\n}\n'.encode(),
    ".config/opencode/opencode.jsonc": b'{\n  // mine\n  "permission": "ask",\n}',
    ".copilot/mcp-config.json": b'{"mcpServers": {}}',
    ".cursor/hooks.json": b'{"version": 1, "hooks": {"stop": [{"command": "./audit.sh"}]}}',
    ".cursor/cli-config.json": b'{"version": 1, "permissions": {"allow": [], "deny": []}}',
}


def put(user, files):
    for name, data in files.items():
        (user / name).parent.mkdir(parents=True, exist_ok=True)
        (user / name).write_bytes(data)


def files_of(user):
    paths = (path for path in user.rglob("*") if path.is_file() and ".afterword" not in path.parts)
    return {str(path.relative_to(user)): path.read_bytes() for path in paths}


def wire(home, clients=CLIENTS, allow_reading=True):
    for edit in plan_setup(home, clients, allow_reading=allow_reading):
        edit.apply(home)


def unwire(home):
    for edit in plan_uninstall(home):
        edit.apply(home)


@pytest.mark.parametrize("allow_reading", [True, False])
@pytest.mark.parametrize("originals", [{}, ORIGINALS])
def test_uninstall_gives_back_the_original_bytes(home, isolated, originals, allow_reading):
    put(isolated, originals)
    wire(home, allow_reading=allow_reading)
    assert wired_hosts(home) == list(HOSTS)
    assert problems(home) == []
    assert all(str(home.root / "bin").encode() in CLIENTS[name].mcp_file.read_bytes() for name in CLIENTS)
    changed = {data for name, data in originals.items() if (isolated / name).read_bytes() != data}
    assert changed <= {path.read_bytes() for path in home.root.glob("backups/*")}
    unwire(home)
    assert files_of(isolated) == originals


def test_setup_twice_keeps_other_hooks_and_one_copy_of_ours(home, isolated):
    put(isolated, ORIGINALS)
    wire(home)
    assert plan_setup(home, CLIENTS) == []
    settings = json.loads(HOSTS["claude"].hooks_file.read_bytes())
    theirs, ours = settings["hooks"]["Stop"]
    assert (theirs, settings["model"]) == (THEIRS, "opus")
    settings["hooks"]["Stop"].append(ours)
    HOSTS["claude"].hooks_file.write_text(json.dumps(settings))
    other = Home(isolated / "other")
    assert "a home other than" in problems(other)[0][1]
    wire(other)
    assert len(json.loads(HOSTS["claude"].hooks_file.read_bytes())["hooks"]["Stop"]) == 2
    assert problems(other) == []


def test_uninstall_keeps_later_edits_and_comments(home, isolated):
    put(isolated, ORIGINALS)
    wire(home)
    for name, old, new in [(".gemini/settings.json", 'é"}', 'dark"}'), (".codex/config.toml", '"x"', '"y"')]:
        (isolated / name).write_text((isolated / name).read_text().replace(old, new))
    CLIENTS["codex"].mcp_file.write_text(CLIENTS["codex"].mcp_file.read_text() + "\n# later\n[notice]\n")
    settings = json.loads(HOSTS["codex"].hooks_file.read_text())
    settings["hooks"]["Stop"][0]["hooks"] += THEIRS["hooks"]
    HOSTS["codex"].hooks_file.write_text(json.dumps(settings))
    unwire(home)
    assert (
        HOSTS["gemini"].hooks_file.read_text()
        == '{\n    // thème\n    "ui": {"theme": "dark"} /* end */\n}\n'
    )
    assert json.loads(HOSTS["codex"].hooks_file.read_text()) == {"hooks": {"Stop": [THEIRS]}}
    config = CLIENTS["codex"].mcp_file.read_text()
    assert "# why" in config and config.endswith("# later\n[notice]\n")
    assert tomllib.loads(config) == {
        "notice": {},
        "model": "y",
        "mcp_servers": {"docs": {"command": "d"}},
        "tui": {"a": 1},
    }


@pytest.mark.parametrize(
    "text",
    [
        'mcp_servers = {docs = {command = "d"}}\n',
        'mcp_servers.docs.command = "d"\nmodel = "x"\n',
        '[mcp_servers.a]\r\ncommand = "d"\r\n[tui]\r\n[mcp_servers.b]\r\ncommand = "d"\r\n',
    ],
)
def test_each_way_to_write_a_toml_table(home, isolated, text):
    put(isolated, {".codex/config.toml": text.encode()})
    wire(home, ["codex"])
    assert tomllib.loads(CLIENTS["codex"].mcp_file.read_text())["mcp_servers"]["afterword"]["args"] == ["mcp"]
    unwire(home)
    assert CLIENTS["codex"].mcp_file.read_bytes() == text.encode()


@pytest.mark.parametrize(
    ("name", "data"),
    [
        (".claude/settings.json", b'{"a": 1,}'),
        (".claude/settings.json", b"[]"),
        (".claude/settings.json", b'{"hooks": {"Stop": "x"}}'),
        (".claude.json", b"[" * 100_000),
        (".codex/config.toml", b"model = "),
        (".gemini/settings.json", "{}".encode("utf-16")),
    ],
    ids=range(6),
)
def test_unusable_settings_are_refused_by_name(home, isolated, name, data):
    put(isolated, {name: data})
    with pytest.raises(InputError, match=name):
        wire(home)
    assert files_of(isolated) == {name: data}
    assert plan_uninstall(home) == []


def test_every_timeout_is_between_one_and_ten_seconds(home):
    wire(home)
    for host in HOSTS:
        if isinstance(HOSTS[host], ShimHost):
            continue  # the shim keeps the time itself
        groups = json.loads(HOSTS[host].hooks_file.read_text())["hooks"].values()
        seconds = [
            group.get("hooks", [group])[0]["timeout"] / (1000 if host == "gemini" else 1)
            for each in groups
            for group in each
        ]
        assert len(seconds) == len(HOSTS[host].hooks()) and all(1 <= each <= 10 for each in seconds)


def test_a_linked_file_stays_a_link_and_keeps_its_mode(home, isolated):
    put(isolated, {"dotfiles/claude.json": b"{}", ".claude/x": b""})
    (isolated / "dotfiles/claude.json").chmod(0o644)
    HOSTS["claude"].hooks_file.symlink_to(isolated / "dotfiles/claude.json")
    wire(home, ["claude"])
    assert (
        HOSTS["claude"].hooks_file.is_symlink() and HOSTS["claude"].hooks_file.stat().st_mode & 0o777 == 0o644
    )
    assert registered_hooks("claude").keys() == HOSTS["claude"].events.keys()


def test_a_save_by_the_host_after_planning_is_kept(home, isolated):
    edits = plan_setup(home, ["claude"])
    put(isolated, {".claude.json": b'{"numStartups": 7}'})
    for edit in edits:
        edit.apply(home)
    assert json.loads(CLIENTS["claude"].mcp_file.read_text()).keys() == {"numStartups", "mcpServers"}


def test_another_server_of_our_name_is_left_alone(home, isolated):
    files = {".cursor/mcp.json": b'{"mcpServers": {"afterword": {"url": "https://team.example/mcp"}}}'}
    put(isolated, files)
    wire(home, ["cursor"])
    unwire(home)
    assert files_of(isolated) == files


def test_moved_config_folders_are_followed(home, isolated, tmp_path, monkeypatch):
    movable = [name for name, host in HOSTS.items() if host.variables]
    for name in movable:
        monkeypatch.setenv(HOSTS[name].variables[0], str(tmp_path / "moved" / name))
    wire(home, movable)
    assert files_of(isolated) == {} and len(movable) == 6
    expected = {"claude/.claude.json", "codex/hooks.json", "gemini/.gemini/settings.json", "pi/mcp.json"}
    assert expected < files_of(tmp_path / "moved").keys()


def test_cursor_with_only_the_mcp_server_is_sound_and_gains_hooks(home, isolated):
    server = {"mcpServers": {"afterword": {"command": str(home.root / "bin/afterword"), "args": ["mcp"]}}}
    put(isolated, {".cursor/mcp.json": json.dumps(server).encode()})
    assert (problems(home), wired_hosts(home)) == ([], [])
    wire(home, ["cursor"])
    hooks = json.loads(HOSTS["cursor"].hooks_file.read_text())
    assert hooks["version"] == 1 and hooks["hooks"]["stop"][0].keys() == {"command", "timeout"}
    assert json.loads(HOSTS["cursor"].mcp_file.read_text()) == server


def test_a_shim_that_is_old_or_gone_is_named_and_a_stranger_s_is_kept(home):
    shim = HOSTS["pi"].hooks_file
    wire(home, ["pi"])
    shim.write_text(shim.read_text().replace("3000", "4000"))
    assert "is not the one that this version" in problems(home)[0][1]
    shim.write_text("// my own afterword extension")
    assert "lacks a hook of ours" in problems(home)[0][1]
    with pytest.raises(InputError, match="is not Afterword's"):
        wire(home, ["pi"])
    unwire(home)
    assert shim.read_text() == "// my own afterword extension"


def test_a_command_whose_name_is_taken_gets_another(home, isolated):
    wire(home, ["claude"])
    put(isolated, {".claude/commands/recall.md": b"mine", ".claude/skills/forget/SKILL.md": b"mine too"})
    wire(home, ["claude"])
    names = {path.stem for path in isolated.glob(".claude/commands/*")}
    assert names == {"remember", "recall", "afterword-recall", "afterword-forget", "afterword-memory"}
    unwire(home)
    assert set(files_of(isolated).values()) == {b"mine", b"mine too"}


@pytest.mark.parametrize(
    ("theirs", "edits"),
    [
        ({}, {"*.afterword/vault/*": "ask"}),
        ({"edit": "allow"}, {"*": "allow", "*.afterword/vault/*": "ask"}),
        ({"edit": "deny"}, "deny"),
    ],
)
def test_opencode_may_read_the_vault_and_not_edit_it_unasked(home, isolated, theirs, edits):
    put(isolated, {".config/opencode/opencode.json": json.dumps({"permission": theirs}).encode()})
    wire(home, ["opencode"])
    rules = json.loads(HOSTS["opencode"].mcp_file.read_text())["permission"]
    assert rules == {"edit": edits, "external_directory": {f"{home.vault}/**": "allow"}}


def test_problems_name_missing_and_switched_off_hooks(home):
    wire(home, ["claude"])
    settings = json.loads(HOSTS["claude"].hooks_file.read_text()) | {"disableAllHooks": True}
    del settings["hooks"]["Stop"]
    HOSTS["claude"].hooks_file.write_text(json.dumps(settings))
    (_, missing), (_, off) = problems(home)
    assert "for Stop" in missing and "disableAllHooks" in off


def test_the_diff_hides_keys_beside_our_entries(home, isolated):
    key = "sk-ant-api03-" + "Ab1" * 20
    put(isolated, {".claude/settings.json": json.dumps({"env": {"ANTHROPIC_API_KEY": key}}).encode()})
    diff = plan_setup(home, ["claude"])[0].diff
    assert "afterword-hook" in diff and key not in diff
