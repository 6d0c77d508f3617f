"""A user's machine in miniature: a scratch HOME, the real CLIs, and a mock in place of every model.

Where the system allows, everything runs in one network namespace that holds only the mock. The service
and the worker descend from a hook, so they are in it too and reach the mock at the same address.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import psutil

TOOLS = Path(os.environ.get("AFTERWORD_TOOLS") or Path(__file__).parents[2] / ".tools").absolute()
CLIS = TOOLS / "hosts" / "node_modules" / ".bin"
MORE_CLIS = TOOLS / "hosts" / "more" / "node_modules" / ".bin"
HOSTS = ("claude", "codex", "gemini")
MORE_HOSTS = ("copilot", "opencode", "pi")
DUMMY_KEY = "dummy-key-for-the-mock"
MODEL = "claude-sonnet-4-5"

HEADLESS = {
    "claude": ["-p"],
    "codex": ["exec"],
    "gemini": ["-m", "gemini-2.5-flash"],
    "copilot": [],
    "opencode": ["run"],
    "pi": ["--model", f"mock/{MODEL}", "-p"],
}
# What a person would have agreed to: the shell tool where a host asks, and our hooks for Codex.
CONSENT = {
    "claude": ["--permission-mode", "manual", "--allowedTools", "Bash"],
    "codex": ["--dangerously-bypass-hook-trust"],
    "gemini": ["--allowed-tools", "run_shell_command"],
    "copilot": ["--allow-tool=shell", "--allow-tool=write"],
    "opencode": [],
    "pi": [],
}
CODEX_CONFIG = """\
model_provider = "mock"
check_for_update_on_startup = false

[analytics]
enabled = false

[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
wire_api = "responses"
experimental_bearer_token = "{key}"
"""
GEMINI_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
}
OFFLINE = {
    "COPILOT_OFFLINE": "true",
    "COPILOT_AUTO_UPDATE": "false",
    "OPENCODE_DISABLE_AUTOUPDATE": "1",
    "OPENCODE_DISABLE_MODELS_FETCH": "1",
    "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
    "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
    "npm_config_offline": "true",  # OpenCode installs the types for plugins as it starts
    "PI_OFFLINE": "1",
    "PI_TELEMETRY": "0",
}


@dataclass(frozen=True)
class Run:
    """A finished host run, with the bodies of the model requests made meanwhile."""

    status: int
    stdout: str
    stderr: str
    requests: list[dict]

    @property
    def sent(self) -> str:
        """Every string in the last request, which holds the whole conversation."""
        return text_of(self.requests[-1])


def text_of(value) -> str:
    """Every string inside a JSON value, unescaped, one a line."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return "\n".join(filter(None, map(text_of, value)))
    return value if isinstance(value, str) else ""


@cache
def _unshare() -> list[str]:
    command = ["unshare", "-n" if os.geteuid() == 0 else "-rn"]
    ip = shutil.which("ip", path=f"{os.environ['PATH']}:/usr/sbin:/sbin")
    command += ["sh", "-c", f'{ip} link set lo up && exec "$@"', "sh"]
    usable = ip and shutil.which("unshare") and shutil.which("nsenter")
    return (
        command if usable and subprocess.run([*command, "true"], capture_output=True).returncode == 0 else []
    )


class Machine:
    """Use as a context manager. `user` is the scratch HOME and `project` the default working folder."""

    def __init__(self, user: Path, project: Path) -> None:
        assert CLIS.is_dir(), f"The host CLIs are not in {TOOLS}; run .ci/hosts."
        self.user = user
        self.project = project
        self._log = user.parent / "model-requests.jsonl"
        self._log.touch()
        self._mock = subprocess.Popen(
            [*_unshare(), sys.executable, Path(__file__).with_name("mock_model.py"), self._log],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.url = self._mock.stdout.readline().strip()
        self.env = {
            "HOME": str(user),
            "PATH": f"{CLIS}:{TOOLS / 'node' / 'bin'}:/usr/bin:/bin",
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
        } | {name: os.environ[name] for name in ("XDG_CACHE_HOME", "HF_HOME") if name in os.environ}
        self._point_hosts_at_the_mock()

    def __enter__(self) -> "Machine":
        return self

    def __exit__(self, *_) -> None:
        self._mock.communicate()
        # Only processes that descend from this machine have its HOME.
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.pid != os.getpid() and self._is_ours(process):
                    process.kill()

    def _is_ours(self, process: psutil.Process) -> bool:
        environment = process.environ()
        return environment.get("HOME") == str(self.user) and str(CLIS) in environment.get("PATH", "")

    def _point_hosts_at_the_mock(self) -> None:
        # In files, not variables: the worker starts with an allow-listed environment, as a login would.
        claude = {
            "ANTHROPIC_BASE_URL": self.url,
            "ANTHROPIC_API_KEY": DUMMY_KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_TELEMETRY": "1",
            "DISABLE_AUTOUPDATER": "1",
        }
        self.env |= OFFLINE | {
            "COPILOT_CACHE_HOME": str(TOOLS / "hosts" / "more" / "unpacked"),
            "COPILOT_PROVIDER_TYPE": "anthropic",
            "COPILOT_PROVIDER_BASE_URL": self.url,
            "COPILOT_PROVIDER_API_KEY": DUMMY_KEY,
            "COPILOT_MODEL": MODEL,
        }
        opencode = {
            "$schema": "https://opencode.ai/config.json",
            "model": f"anthropic/{MODEL}",
            "share": "disabled",
            "provider": {"anthropic": {"options": {"baseURL": f"{self.url}/v1", "apiKey": DUMMY_KEY}}},
        }
        pi = {
            "baseUrl": self.url,
            "api": "anthropic-messages",
            "apiKey": DUMMY_KEY,
            "models": [{"id": MODEL}],
        }
        files = {
            ".config/opencode/opencode.json": json.dumps(opencode, indent=2),
            ".pi/agent/models.json": json.dumps({"providers": {"mock": pi}}),
            ".claude/settings.json": json.dumps({"env": claude}, indent=2),
            ".codex/config.toml": CODEX_CONFIG.format(url=self.url, key=DUMMY_KEY),
            ".gemini/settings.json": json.dumps(GEMINI_SETTINGS, indent=2),
            ".gemini/.env": f"GOOGLE_GEMINI_BASE_URL={self.url}\nGEMINI_API_KEY={DUMMY_KEY}\n",
        }
        for name, text in files.items():
            (self.user / name).parent.mkdir(parents=True, exist_ok=True)
            (self.user / name).write_text(text)

    def script(self, steps: list[dict]) -> None:
        """Replace what the mock will answer. `mock_model.py` lists the steps."""
        print(json.dumps(steps), file=self._mock.stdin, flush=True)
        self._mock.stdout.readline()

    def requests(self) -> list[dict]:
        """The body of every model request so far, whoever made it."""
        lines = self._log.read_text(encoding="utf-8").split("\n")[:-1]
        entries = map(json.loads, lines)
        return [entry["body"] for entry in entries if entry["body"] and "ount" not in entry["path"]]

    def command(self, *command) -> list[str]:
        """`command`, made to run where it can reach the mock."""
        enter = ["nsenter", f"--target={self._mock.pid}", "--net"] if _unshare() else []
        if enter and os.geteuid() != 0:
            enter += ["--user", "--preserve-credentials"]
        return [*enter, *map(str, command)]

    def execute(self, *command, stdin="", cwd=None, timeout=180) -> subprocess.CompletedProcess:
        """Run any program on this machine."""
        with subprocess.Popen(
            self.command(*command),
            cwd=cwd or self.project,
            env=self.env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            start_new_session=True,
        ) as process:
            try:
                stdout, stderr = process.communicate(stdin, timeout)
            finally:
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)
        return subprocess.CompletedProcess(command, process.returncode, stdout, stderr)

    def afterword(self, *arguments, stdin="", cwd=None, status=0, timeout=180) -> subprocess.CompletedProcess:
        """Run `afterword`, and assert its exit status."""
        done = self.execute(
            sys.executable, "-m", "afterword", *arguments, stdin=stdin, cwd=cwd, timeout=timeout
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done

    def run(self, host, prompt, script=(), *, arguments=(), consent=True, cwd=None) -> Run:
        """One headless session. With `consent` off, the host's own permission and trust rules apply."""
        self.script(list(script))
        before = len(self.requests())
        options = [*HEADLESS[host], *(CONSENT[host] if consent else ()), *arguments]
        done = self.execute((CLIS if host in HOSTS else MORE_CLIS) / host, *options, stdin=prompt, cwd=cwd)
        requests = self.requests()[before:]
        assert requests, done.stdout + done.stderr
        return Run(done.returncode, done.stdout, done.stderr, requests)

    def python(self, module: str, expression: str):
        """The JSON value of an expression in one of our modules, evaluated on this machine."""
        code = f"import json; from afterword.{module} import *; print(json.dumps({expression}))"
        done = self.execute(sys.executable, "-c", code)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def trust_codex_hooks(self) -> None:
        """Record what Codex records when a person trusts each hook in its dialog."""
        with (self.user / ".codex" / "config.toml").open("a", encoding="utf-8") as config:
            for hook in self.python("hosts.codex.trust", "list_hooks()"):
                key = json.dumps(hook["key"], ensure_ascii=False)
                config.write(f'\n[hooks.state.{key}]\ntrusted_hash = "{hook["currentHash"]}"\n')
