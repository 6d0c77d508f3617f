"""What a command line says about how to read its exit status and its output."""

from dataclasses import dataclass

from afterword.moments.shell import Command, Words, commands

# They show stored text, which may mention any error.
_READERS = frozenset(
    """cat bat tac head tail less more nl zcat zgrep zless grep egrep fgrep rg ag ack sed awk cut sort uniq tr wc
    jq yq column xxd strings diff cmp comm ls tree find fd stat file du df ps echo printf printenv env history
    man journalctl dmesg which type pwd cd pushd popd export set source . sleep true false : test [ [[ tee date
    for case esac read exit""".split()
)
_READING_VERBS = {
    "git": {"log", "show", "diff", "grep", "blame", "status", "branch", "reflog", "ls-files", "commit"},
    "gh": {"view", "list", "diff", "search"},
    "docker": {"logs", "inspect", "ps"},
    "podman": {"logs", "inspect", "ps"},
    "docker-compose": {"logs", "ps"},
    "kubectl": {"logs", "describe", "get", "events"},
    "systemctl": {"status"},
    "afterword": {
        "search",
        "recall",
        "show",
        "list",
        "log",
        "why",
        "brief",
        "handover",
        "sentinel",
        "scratch",
    },
}
# For these, exit status 1 is the answer "no".
_QUESTIONS = frozenset(
    "grep egrep fgrep zgrep rg ag ack diff cmp test [ [[ which type command pgrep pidof lsof false printenv".split()
)
_QUESTION_WORDS = {
    "git": {"grep", "diff", "diff-index", "check-ignore", "--is-ancestor", "--get", "--quiet", "--exit-code"},
    "jq": {"-e", "--exit-status"},
    "kubectl": {"diff"},
    "npm": {"outdated"},
    "systemctl": {"is-active", "is-enabled", "is-failed", "status"},
}
# They exit 0 whatever the server answers.
_WEB_CLIENTS = frozenset({"curl", "http", "https", "xh"})


@dataclass(frozen=True)
class CommandLine:
    """The commands of one line, less those whose output the shell captures."""

    parts: tuple[Command, ...]

    @classmethod
    def parse(cls, line: str) -> "CommandLine":
        """Read a line as typed."""
        return cls(tuple(command for command in commands(line) if not command.captured))

    @property
    def programs(self) -> set[str]:
        """The names of the programs that it runs."""
        return {part.core[0] for part in self.parts}

    @property
    def workers(self) -> list[Words]:
        """The commands that do more than show stored text."""
        return [part.core for part in self.parts if not _reads(part.core)]

    @property
    def only_reads(self) -> bool:
        """Whether all of the output is stored text, apart from the programs' own complaints."""
        return bool(self.parts) and not self.workers

    @property
    def hides_status(self) -> bool:
        """Whether a failure can end in exit status 0, as in `make | tail`."""
        return (
            bool(self.programs & _WEB_CLIENTS)
            or any(part.then != "&&" and not _reads(part.core) for part in self.parts[:-1])
            or any(part.then in ("||", ";", "\n") for part in self.parts[:-1])
        )

    def answers_no(self, exit_code: int | None) -> bool:
        """Whether the exit status may be an answer, as when `grep` finds nothing."""
        deciding = self.parts[-1:]
        for part in reversed(self.parts[:-1]):  # `a && b` ends with the status of either
            if part.then != "&&":
                break
            deciding += (part,)
        return any(_asks(part.core, exit_code) for part in deciding)


def _reads(words: Words) -> bool:
    return (
        words[0] in _READERS or "--help" in words or bool(_READING_VERBS.get(words[0], set()) & {*words[1:5]})
    )


def _asks(words: Words, exit_code: int | None) -> bool:
    if exit_code != 1 and not (words[0] == "systemctl" and exit_code == 3):
        return False
    return words[0] in _QUESTIONS or bool(_QUESTION_WORDS.get(words[0], set()) & {*words[1:]})
