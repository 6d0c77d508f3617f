"""The whole loop on two sample sessions, in a temporary home and with no account.

The samples and the reply in `samples/` are model-written. All that happens to them is the product's own code.
"""

import shlex
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from afterword.home import Home
from afterword.home.config import set_config
from afterword.home.errors import AfterwordError
from afterword.hosts.events import HookEvent, Moment
from afterword.learn import capture
from afterword.recall.moments.answer import Moments
from afterword.recall.opening import open_recaller
from afterword.recall.ranking.recaller import Recaller
from afterword.store.store import Store
from afterword.text.plain import one_line

_SAMPLES = Path(__file__).with_name("samples")
_RELATED = "The storefront build dies with JavaScript heap out of memory. What can I do?"
_UNRELATED = "Suggest a name for a sailing boat."
_COMMAND = "make seed && npm test"


@dataclass(frozen=True)
class Scene:
    """One step of the demonstration."""

    heading: str
    lines: list[str]


def run_demo() -> Iterator[Scene]:
    """Capture the samples, and then show what a later agent is told. Raises if it is told nothing."""
    with tempfile.TemporaryDirectory(prefix="afterword-demo-") as folder:
        project = Path(folder, "shop")
        (project / ".git").mkdir(parents=True)
        (project / ".git" / "config").write_text('[remote "origin"]\nurl = https://example.com/shop.git\n')
        recaller = open_recaller(Home(Path(folder, "home")))
        yield from _learn(recaller, project)
        yield from _recall(Moments(recaller), project)


def _learn(recaller: Recaller, project: Path) -> Iterator[Scene]:
    yield Scene("1. On Monday, in Claude Code:", _archived(recaller.store, project, "monday"))
    report = capture.distil(recaller, ["claude/demo-monday"])
    yield Scene("2. Rules alone, with no model, saved these notes:", _files(report))

    yield Scene("3. On Tuesday, in Codex:", _archived(recaller.store, project, "tuesday"))
    config = recaller.home.config_file
    set_config(config, "llm.backend", "command")
    set_config(config, "llm.command", shlex.join(["cat", str(_SAMPLES / "tuesday-reply.json")]))
    report = capture.distil(recaller, ["codex/demo-tuesday"])
    heading = (
        "4. That takes a model. A stored reply stands in for yours; its quote was checked, and it became:"
    )
    yield Scene(heading, _files(report, whole=True))


def _recall(moments: Moments, project: Path) -> Iterator[Scene]:
    def told(moment: Moment, prompt: str = "", command: str = "") -> list[str]:
        event = HookEvent(
            host="gemini",
            moment=moment,
            name=moment,
            session="gemini/demo-wednesday",
            cwd=str(project),
            prompt=prompt,
            command=command,
        )
        reply = moments.answer(event)
        return reply.context.splitlines()

    yield Scene(
        f'5. On Wednesday, Gemini CLI is asked "{_RELATED}" It is told:', _some(told("prompt", _RELATED))
    )
    yield Scene(f'6. It is asked "{_UNRELATED}" It is told:', told("prompt", _UNRELATED))
    yield Scene(f"7. It tries `{_COMMAND}`, and is stopped:", _some(told("before_command", command=_COMMAND)))
    yield Scene("8. Every new session starts with:", _some(told("start")))


def _archived(store: Store, project: Path, day: str) -> list[str]:
    archive = store.archive
    session = archive.add_transcript(_SAMPLES / f"{day}.jsonl", cwd=str(project))
    return [
        f"$ {turn.command}  ->  {one_line(turn.text, 60)}"
        if turn.role == "tool"
        else f"{turn.role}: {turn.text}"
        for turn in (archive.turns(session.key) if session else ())
    ]


def _files(report: capture.Report, *, whole: bool = False) -> list[str]:
    paths = [outcome.path for outcome in report.outcomes if outcome.path]
    texts = (
        path.read_text(encoding="utf-8").splitlines() if whole else [f"vault/{path.name}"] for path in paths
    )
    return _some([line for text in texts for line in text])


def _some(lines: list[str]) -> list[str]:
    if not lines:
        raise AfterwordError(
            "A step of the demo gave nothing, so this install is broken; run `afterword doctor`."
        )
    return lines
