"""What Claude Code learns, Codex and Gemini CLI are told at their next prompt.

Set AFTERWORD_TEST_FOLDER to a folder of Markdown to run the same loop with those notes indexed too.
"""

import json
import os
import subprocess

import pytest

from afterword.home import Home
from afterword.home.settings.capture import MODEL_CALL_LINE
from afterword.learn.capture.reply import Lesson
from afterword.models.encoder.prepare import prepare_encoder
from afterword.runtime import control, remote
from afterword.store import recall_log
from afterword.store.vault.store import Vault
from tests.e2e.machine import text_of
from tests.rig import wait_for

pytestmark = pytest.mark.hosts

ERROR = "FATAL ERROR: Reached heap limit Allocation failed - JavaScript heap out of memory"
BUILD = f'[ -n "$NODE_OPTIONS" ] || {{ echo "{ERROR}" >&2; exit 134; }}\necho built\n'
FIX = "NODE_OPTIONS=--max-old-space-size=4096 sh build.sh"
REASON = "The bundler keeps every source map in memory, which outgrows Node's default heap."
LESSON = Lesson(
    type="gotcha",
    title="The storefront build runs out of JavaScript heap",
    description="build.sh dies with a heap limit error unless Node is given 4 GB",
    body=f"{REASON} Run `{FIX}`.",
    evidence=[{"turn": 2, "quote": ERROR}],
).model_dump()
IN_OTHER_WORDS = {
    "codex": "Bundling the storefront crashes because node hasn't got enough RAM. What should I do?",
    "gemini": "why does compiling the storefront abort with an OOM from node?",
}


def test_a_lesson_from_claude_reaches_codex_and_gemini(machine):
    prepare_encoder()  # the machine has no network, so setup finds the model in the cache
    home = Home()
    (machine.project / "build.sh").write_text(BUILD)
    machine.afterword("setup", "--yes")
    machine.afterword("config", "set", "capture.headless", "true")
    machine.trust_codex_hooks()
    assert home.config.llm.backend == "claude"
    if folder := os.environ.get("AFTERWORD_TEST_FOLDER"):
        machine.afterword("folders", "add", folder)

    machine.run(
        "claude",
        "The storefront build is broken, please fix it.",
        [
            {"when": MODEL_CALL_LINE, "tool": "StructuredOutput", "input": {"lessons": [LESSON]}},
            {"shell": "sh build.sh"},
            {"shell": FIX},
            {"text": "Node ran out of heap. With a 4 GB limit the build passes."},
        ],
    )
    note = wait_for(lambda: next((note for note in Vault(home).notes() if REASON in note.body), None), 120)
    wait_for(lambda: remote.is_answering(home))
    calls = [text for text in map(text_of, machine.requests()) if MODEL_CALL_LINE in text]
    assert "test of the connection" in calls[0]  # setup's
    assert ERROR in calls[-1] and sum(ERROR in call for call in calls) == 1
    assert (note.origin, note.project) == ("agent", "github.com/acme/shop")
    assert note.sources[0].session.startswith("claude/")
    wait_for(
        lambda: json.loads(machine.afterword("recall", IN_OTHER_WORDS["gemini"], "--json").stdout)["notes"]
    )

    for host, prompt in IN_OTHER_WORDS.items():
        run = machine.run(host, prompt, consent=False)
        (sent,) = (
            text for text in map(text_of, run.requests) if prompt in text and MODEL_CALL_LINE not in text
        )
        after_prompt = sent.partition(prompt)[2]  # the brief, which lists the note too, comes before
        assert str(note.path) in after_prompt and REASON in after_prompt
    assert len(recall_log.entries(home, note_id=note.id, moment="prompt")) == 2

    unrelated = machine.run("codex", "Suggest a name for my sister's new kitten.", consent=False)
    assert not any(REASON in text for text in map(text_of, unrelated.requests) if MODEL_CALL_LINE not in text)
    status = subprocess.run(
        ["git", "status", "--porcelain", "--ignored"], cwd=machine.project, capture_output=True
    )
    assert status.stdout == b"?? build.sh\n"
    machine.afterword("uninstall", "--yes")
    assert control.running(home) == {"service": None, "worker": None}
