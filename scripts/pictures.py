"""Make the pictures in docs/images from made-up data: `python -m scripts.pictures`. It needs Chromium.

The sessions below and the notes of the map's tests are model-written. They go through the product's own
hooks and capture, with no model.
"""

import json
import os
import sys
import tempfile
import threading
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from afterword import memory
from afterword.home import Home
from afterword.home.projects import scope_at
from afterword.interfaces.web.serve import WebServer
from afterword.store.vault.changes import Add
from benchmarks.chromium import chromium
from benchmarks.replay import RECORDED_ROOT, Replay
from tests.interfaces.map.samples import DRAFTS

IMAGES = Path(__file__).parents[1] / "docs" / "images"
TASKS = (
    "Add a coupon field to the basket",
    "CREATE INDEX on the orders table locks writes for minutes",
    "Rename the invoice mailer",
    "The checkout pod exits with code 137 in Kubernetes",
    "Show a delivery date",
    "Why does this React effect run twice in development?",
    "Translate the footer into Dutch",
    "Roll back the last deployment with Helm",
    "Sort wishlists by price",
    "The Postgres replica lags after a bulk update",
    "Let guests leave reviews",
    "Our pods did not restart when the ConfigMap changed",
    "Crop product photos to squares",
    "Dates cause a hydration error in React",
    "Export stock levels as CSV",
    "Which address decides the tax on an invoice?",
    "Hide sold-out sizes",
    "Read this slow query with EXPLAIN ANALYZE",
    "Send a welcome email",
    "Drain the node before we upgrade the cluster",
    "Limit login attempts",
    "Are invoice amounts stored in cents?",
    "Remove the old banner",
    "Vacuum cannot keep up because of a long transaction",
    "Paginate search results",
    "A liveness probe keeps restarting healthy containers",
    "Add gift wrapping",
    "Why is staging asleep at night?",
)
# A step is something that the person says, or a command with its output and whether it failed.
Step = str | tuple[str, str, bool]
HABITS: dict[str, list[Step]] = {
    "xx.x.................x......": [
        ("ruff check .", "shop/cart.py:41:9: E722 Do not use bare except", True),
        ("ruff check .", "All checks passed!", False),
    ],
    "..x..x.x....................": ["Please update the changelog"],
    "......x..x..................": [
        ("npm run build", "FATAL ERROR: JavaScript heap out of memory", True),
        ("NODE_OPTIONS=--max-old-space-size=6144 npm run build", "Compiled 214 pages", False),
    ],
    "..........x......x.......x..": [("make seed", "Seeded 120 rows", False)],
}
"""In which sessions each happens."""


def records(number: int, start: datetime) -> Iterator[dict[str, Any]]:
    """One session, as Claude Code records it."""
    steps = [step for marks, each in HABITS.items() if marks[number] == "x" for step in each]
    edit = {"file_path": f"{RECORDED_ROOT}/shop/cart.py", "old_string": "a", "new_string": "b"}
    turns: list[tuple[str, Any]] = [
        ("user", TASKS[number]),
        *_call("Edit", edit, "Done", False, 0),
    ]
    for at, step in enumerate(steps, 1):
        said = [("assistant", "That is done."), ("user", step), *_call("Edit", edit, "Done", False, at)]
        turns += said if isinstance(step, str) else _call("Bash", {"command": step[0]}, step[1], step[2], at)
    for at, (role, content) in enumerate([*turns, ("assistant", "That is done.")]):
        stamp = (start + timedelta(minutes=at)).isoformat()
        about = {
            "sessionId": f"sample-{number}",
            "entrypoint": "cli",
            "cwd": RECORDED_ROOT,
            "timestamp": stamp,
        }
        yield {"type": role, **about, "message": {"role": role, "content": content}}


def _call(tool: str, given: dict[str, str], output: str, failed: bool, number: int) -> list[tuple[str, Any]]:
    result = {"tool_use_id": str(number), "content": "Exit code 1\n" * failed + output, "is_error": failed}
    return [
        ("assistant", [{"type": "tool_use", "id": str(number), "name": tool, "input": given}]),
        ("user", [{"type": "tool_result", **result}]),
    ]


def fill(home: Home, project: Path) -> None:
    """Give a home the sample notes, and play the sample sessions."""
    (project / ".git").mkdir(parents=True)
    (project / ".git" / "config").write_text('[remote "origin"]\nurl = https://example.com/acme/shop.git\n')
    run = Replay(home, project)
    with run.recaller.store.batch():
        for draft in DRAFTS:
            run.recaller.store.write(Add(draft), actor="cli")
    warning = "make seed wipes the shared staging database. Use make seed-local."
    memory.remember(
        run.recaller, warning, scope_at(home, project), channel="cli", origin="user", guard=["make seed"]
    )
    run.recaller.index.embed_pending()
    for number in range(len(TASKS)):
        start = datetime.now(UTC) - timedelta(hours=5 * (len(TASKS) - number))
        run.play(str(number), "".join(json.dumps(record) + "\n" for record in records(number, start)))


def photograph(home: Home) -> None:
    """The report and the map, at the same size."""
    server = WebServer(home)
    threading.Thread(target=server.run, daemon=True).start()
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1100, "height": 820})
        page.goto(server.keys.url())
        page.screenshot(path=IMAGES / "report.png")
        page.get_by_role("link", name="Map", exact=True).click()
        page.wait_for_selector(".labels[aria-description]")
        page.mouse.move(0, 0)
        page.screenshot(path=IMAGES / "map.png")
    server.stop()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(sys.argv[1] if sys.argv[1:] else scratch)  # name one to keep the home
        os.environ.setdefault("XDG_CACHE_HOME", str(Path.home() / ".cache"))
        os.environ["HOME"] = str(folder)
        fill(Home(folder / "home"), folder / "shop")
        os.chdir(folder / "shop")
        photograph(Home(folder / "home"))
