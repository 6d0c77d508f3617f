"""Write a small home that every later release must open: `python -m scripts.store_home NAME`.

Paths are stored in it, so run this with a HOME that is empty and has a neutral name.
"""

import shutil
import subprocess
import sys
from pathlib import Path

from afterword.home import Home
from afterword.runtime import control
from tests.hosts.transcripts.writing import Transcript
from tests.rig import Rig, write_transcript

STORED = Path(__file__).parents[1] / "tests" / "compatibility"


def run(*arguments: object) -> None:
    subprocess.run([sys.executable, "-m", "afterword", *map(str, arguments)], cwd=Path.home(), check=True)


def main(name: str) -> None:
    user, home = Path.home(), Home()
    run("config", "set", "encoder.model", "none")
    run("config", "set", "llm.daily_calls", 7)
    run("remember", "make seed wipes the staging database.", "--title", "Seeding", "--guard", "make seed")
    run("remember", "make seed wipes the staging database. Use make seed-local.", "--title", "Seeding")
    run("remember", "The office plant is called Gustav.", "--title", "Plant")
    run("forget", "plant", "--yes")
    run("capture", write_transcript(user / "monday.jsonl", "Remember that refunds need a second approver."))
    shop = user / "shop"
    subprocess.run(["git", "init", "-q", shop], check=True)
    subprocess.run(["git", "-C", shop, "remote", "add", "origin", "https://example.com/shop.git"], check=True)
    for day in ("wednesday", "thursday"):
        session = Transcript(user, day, shop).user("open a draft PR")
        run("capture", session.shell("gh pr create --draft --fill", "opened").path)
    (user / "questions.csv").write_text("prompt,note\nwhat does make seed wipe?,seeding.md\n")
    run("eval", "make", "questions.csv")
    run("eval", "run")
    rig = Rig(home)
    rig.start_service()
    rig.ask("does make seed wipe the staging database?", session_id="tuesday")
    control.stop(home)
    run("server", "init")
    run("server", "user", "add", "member", "--group", "engineering")
    run("export", user / "export.zip")
    home.db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    home.db.close()
    for cache in ("bin", "run", "logs", "spool"):
        shutil.rmtree(home.root / cache, ignore_errors=True)
    shutil.move(user / "export.zip", home.root)
    shutil.make_archive(str(STORED / f"home-{name}"), "xztar", home.root)


if __name__ == "__main__":
    main(sys.argv[1])
