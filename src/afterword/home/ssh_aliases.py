"""The hosts behind the aliases in `~/.ssh/config`. The file is read directly: `ssh -G` may run commands."""

import glob
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase

from afterword.text.patterns import lazy_pattern

_LINE = lazy_pattern(r"^[ \t]*(host|hostname|match|include)[ \t=]+([^#\r\n]*)", re.IGNORECASE | re.MULTILINE)
_ON_PORT_443 = {
    "ssh.github.com": "github.com",
    "altssh.gitlab.com": "gitlab.com",
    "altssh.bitbucket.org": "bitbucket.org",
}
_DEEPEST_INCLUDE = 3
Entry = tuple[list[str], str]
"""The patterns of a `Host` line, and its `HostName`."""


def read_entries() -> list[Entry]:
    """The user's entries, in the order in which ssh tries them."""
    return list(_entries(os.path.expanduser("~/.ssh/config"), ["*"], 0))


def real_host(alias: str, entries: list[Entry]) -> str:
    """The name under which others know the host. A real name that is only routed elsewhere stays."""
    target = next((name for patterns, name in entries if _applies(alias, patterns)), alias)
    target = target.replace("%h", alias)
    target = _ON_PORT_443.get(target, target)
    is_domain = re.fullmatch(r"[\w.-]+\.[a-z]+", alias)
    is_variant = re.fullmatch(r"[a-z][\w-]*\.[\w.-]+", target) and target.partition(".")[0] in alias
    return target if is_variant or not is_domain else alias


def aliases_of(host: str, entries: list[Entry]) -> set[str]:
    """The aliases that are spelt out for a host."""
    named = (entry for entry in entries if _ON_PORT_443.get(entry[1], entry[1]) == host)
    return {name for patterns, _ in named for name in patterns if real_host(name, entries) == host}


def _applies(alias: str, patterns: list[str]) -> bool:
    matched = [pattern for pattern in patterns if fnmatchcase(alias, pattern.removeprefix("!"))]
    return bool(matched) and not any(pattern.startswith("!") for pattern in matched)


def _entries(path: str, patterns: list[str], depth: int) -> Iterator[Entry]:
    text = ""
    with suppress(OSError), open(path, encoding="utf-8-sig", errors="replace") as file:
        text = file.read(1_000_000)
    for keyword, rest in _LINE.findall(text):
        words = [quoted or bare for quoted, bare in re.findall(r'"([^"]*)"|(\S+)', rest)]
        match keyword.lower():
            case "host":
                patterns = [word.lower() for word in words]
            case "match":
                by_name = len(words) == 2 and words[0].lower() in ("host", "originalhost")
                patterns = words[1].lower().split(",") if by_name else []
            case "hostname" if words:
                yield patterns, words[0].lower()
            case "include" if depth < _DEEPEST_INCLUDE:
                for word in words:
                    where = os.path.join(glob.escape(os.path.expanduser("~/.ssh")), word)
                    if word.startswith("~/"):
                        where = glob.escape(os.path.expanduser("~")) + word[1:]
                    for included in sorted(glob.glob(where)):
                        yield from _entries(included, patterns, depth + 1)
