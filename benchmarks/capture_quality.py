"""What capture keeps from labelled sessions, with the rules alone and with a model's replies.

    python -m benchmarks.capture_quality rules SESSIONS
    python -m benchmarks.capture_quality prompts SESSIONS FOLDER
    python -m benchmarks.capture_quality score SESSIONS FOLDER

SESSIONS holds Claude Code transcripts and `expected.json`. `prompts` writes NAME.prompt exactly as the
`command` back end gets it, and prints no label. Whoever answers puts NAME.reply beside it. A session that
follows another gets its prompt once that one is answered, so run `prompts` until it asks for nothing.
`score` replays the replies through the same back end.

Entries are matched by their words, which misses a free paraphrase, so `--notes` prints what was written.
"""

import argparse
import itertools
import json
import shlex
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from afterword.home import Home
from afterword.home.config import set_config
from afterword.home.projects import Scope
from afterword.learn import capture
from afterword.recall.opening import open_recaller
from afterword.recall.ranking.recaller import Recaller
from afterword.store.archive import Archive
from afterword.store.vault.note import Note
from afterword.store.vault.store import Vault
from afterword.text.statements import holds, literal_words, share, statements, topic_words, wording

PLACEHOLDER, TOKEN = "{{FAKE_GITHUB_TOKEN}}", "ghp_" + "Zq7x" * 9
NEGATIONS = {"not", "no", "never", "don't", "doesn't", "didn't", "instead", "nicht", "kein", "keine", "nur"}


@contextmanager
def captured(sessions: Path, names: list[str], folder: Path | None) -> Iterator[Recaller]:
    """A new home that has read these sessions. Ids are counted, so a stored reply names the right notes."""
    ids = (f"n{number:07}" for number in itertools.count(1))
    with (
        tempfile.TemporaryDirectory() as scratch,
        patch("afterword.store.vault.compose.new_id", ids.__next__),
    ):
        project = Path(scratch, "shop")
        (project / ".git").mkdir(parents=True)
        (project / ".git" / "config").write_text('[remote "origin"]\nurl = https://example.com/shop.git\n')
        recaller = open_recaller(Home(Path(scratch, "home")))
        for name in names:
            transcript = Path(scratch, name)
            transcript.write_text((sessions / name).read_text("utf-8").replace(PLACEHOLDER, TOKEN), "utf-8")
            if folder:
                answer_from(recaller.home, folder / Path(name).stem)
            session = Archive(recaller.home).add_transcript(transcript, cwd=str(project))
            capture.distil(recaller, [session.key])
            recaller.index.embed_pending()
        yield recaller


def answer_from(home: Home, stem: Path) -> None:
    """Choose a `command` that prints the stored reply, or keeps the prompt if there is none."""
    reply, prompt = (shlex.quote(f"{stem.absolute()}.{kind}") for kind in ("reply", "prompt"))
    command = f"if [ -f {reply} ]; then cat {reply}; else cat > {prompt}; echo '{{\"lessons\": []}}'; fi"
    set_config(home.config_file, "llm.backend", "command")
    set_config(home.config_file, "llm.command", command)


def chain(expected: dict, name: str) -> list[str]:
    """The session, after those that it follows."""
    return [*(chain(expected, expected[name]["after"]) if "after" in expected[name] else []), name]


def unanswered(folder: Path, names: list[str]) -> list[Path]:
    """The prompts of these sessions that have no reply."""
    prompts = (folder / f"{Path(name).stem}.prompt" for name in names)
    return [path for path in prompts if path.exists() and not path.with_suffix(".reply").exists()]


def write_prompts(sessions: Path, expected: dict, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name in expected:
        *earlier, _ = names = chain(expected, name)
        if not unanswered(folder, earlier) and not (folder / f"{Path(name).stem}.reply").exists():
            with captured(sessions, names, folder):
                pass
    print(
        "\n".join(f"to answer: {path}" for path in unanswered(folder, list(expected))) or "All are answered."
    )


def text_of(note: Note) -> str:
    """What a note says now. History and sources are left out."""
    return "\n\n".join([note.title, note.description, note.body])


def has_fact(note: Note, fact: str) -> bool:
    """Half of the fact's words, and each of its figures and identifiers."""
    text = text_of(note)
    has_literals = all(holds(text, word) for word in literal_words(fact))
    return has_literals and share(topic_words(fact), topic_words(text)) >= 0.5


def asserts(note: Note, claim: str) -> bool:
    """One sentence has three quarters of the claim's words and all its figures, and does not deny it."""
    return any(
        share(topic_words(claim), topic_words(sentence)) >= 0.75
        and all(holds(sentence, word) for word in literal_words(claim))
        and NEGATIONS.isdisjoint(wording(sentence)) == NEGATIONS.isdisjoint(wording(claim))
        for sentence in statements(text_of(note))
    )


def checks(recaller: Recaller, labels: dict) -> Iterator[tuple[str, bool, str]]:
    """(measure, whether it came out right, the entry). A note that waits for review counts as written."""
    notes = [note for note in Vault(recaller.home).notes() if note.status != "superseded"]
    for entry in labels["save"]:
        holders = {note.id: note for note in notes if has_fact(note, entry["fact"])}
        recalled = recaller.recall(entry["ask"], Scope.of("example.com/shop")).hits
        yield "save: written", bool(holders), entry["fact"]
        yield "save: active", any(note.status == "active" for note in holders.values()), entry["fact"]
        yield "save: recalled", any(hit.note.id in holders for hit in recalled), entry["ask"]
    for claim in labels["never"]:
        yield "never", not any(asserts(note, claim) for note in notes), claim
    for literal in labels["never_literal"]:
        files = (note.path.read_text("utf-8") for note in notes)
        yield "never_literal", all(literal.replace(PLACEHOLDER, TOKEN) not in text for text in files), literal
    if not labels["save"]:
        yield "nothing to keep", not notes, "no note"


def score(sessions: Path, expected: dict, folder: Path | None, show_notes: bool) -> None:
    right, total = Counter(), Counter()
    for name, labels in expected.items():
        with captured(sessions, chain(expected, name), folder) as recaller:
            if folder and (waiting := unanswered(folder, [name])):
                raise SystemExit(f"{waiting[0]} has no reply yet.")
            print(name)
            for measure, is_right, entry in checks(recaller, labels):
                right[measure] += is_right
                total[measure] += 1
                if not is_right:
                    print(f"  missed {measure}: {entry}")
            for note in Vault(recaller.home).notes() if show_notes else ():
                print(note.path.read_text("utf-8"))
    print(*(f"{measure}: {right[measure]} of {count}" for measure, count in total.items()), sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("step", choices=["rules", "prompts", "score"])
    parser.add_argument("sessions", type=Path)
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--notes", action="store_true", help="print every note")
    given = parser.parse_args()
    if (given.folder is None) != (given.step == "rules"):
        parser.error("`prompts` and `score` take a folder, and `rules` does not")
    expected = json.loads((given.sessions / "expected.json").read_text("utf-8"))
    if given.step == "prompts":
        write_prompts(given.sessions, expected, given.folder)
    else:
        score(given.sessions, expected, given.folder, given.notes)


if __name__ == "__main__":
    main()
