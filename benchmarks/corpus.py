"""The data sets of the recall benchmarks, as indexed scratch homes with labelled prompts."""

import json
import lzma
import re
import tarfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from afterword.home import Home
from afterword.models.encoder.prepare import prepare_encoder
from afterword.store.index.index import Index
from afterword.store.vault.folders import add_folder

CASES = Path(__file__).with_name("cases")


@dataclass(frozen=True)
class Question:
    """A prompt, and the paths within the notes folder that answer it."""

    prompt: str
    answers: frozenset[str]
    kind: str = ""


class Corpus:
    """A folder of notes with a home that indexes it. Kept between runs, since embedding takes minutes."""

    def __init__(
        self, root: Path, notes: dict[str, str] | Path, vectors_from: "Corpus | None" = None
    ) -> None:
        self.root, self.home = root, Home(root / "home/.afterword")
        self.folder = notes.resolve() if isinstance(notes, Path) else root / "notes"
        if isinstance(notes, dict) and not self.home.config_file.exists():
            for name, text in notes.items():
                (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
                (self.folder / name).write_bytes(text.encode())
        self.home.require_writable()
        add_folder(self.home, self.folder, "")
        prepare_encoder()
        self.index = Index(self.home)
        self.index.refresh()
        if vectors_from and self.index.pending():
            offers = (
                vectors_from.index.export_vectors(vectors_from.id_of(self.name_of(line.path)))
                for line in self.index.listing()
            )
            self.index.accept_vectors(*filter(None, offers))
        self.index.embed_pending()

    def id_of(self, name: str) -> str:
        note = self.index.at(self.folder / name)
        return note.id if note else ""

    def name_of(self, path: Path | str) -> str:
        return str(Path(path).relative_to(self.folder))

    def subset(self, root: Path, names: list[str]) -> "Corpus":
        return Corpus(root, {name: (self.folder / name).read_bytes().decode() for name in names}, self)


def rows(path: Path) -> list[dict]:
    data = lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()
    return [json.loads(line) for line in data.split(b"\n") if line.strip()]


def notes_in(path: Path) -> dict[str, str] | Path:
    """A folder as it is, or the notes in a JSON Lines file of `id` and `text`."""
    return path if path.is_dir() else {row["id"]: row["text"] for row in rows(path)}


def questions_in(path: Path) -> list[Question]:
    """JSON Lines of `prompt`, with `note` unless no note should answer it."""
    return [
        Question(
            row["prompt"],
            frozenset([row["note"]] if "note" in row else []),
            row.get("kind", row.get("source", "")),
        )
        for row in rows(path)
    ]


def duplicates(archive: Path, work: Path) -> tuple[Corpus, list[Question]]:
    """A data set in BEIR's layout, packed as a tar file."""
    with tarfile.open(archive) as tar:
        files = {Path(m.name).name: tar.extractfile(m).read().decode() for m in tar if m.isfile()}
    documents, queries = (
        [json.loads(line) for line in files[name].split("\n") if line]
        for name in ("corpus.jsonl", "queries.jsonl")
    )
    answers = defaultdict(set)
    for line in files["qrels.tsv"].splitlines()[1:]:
        query, document, _ = line.split()
        answers[query].add(f"{document}.md")
    notes = {f"{row['_id']}.md": f"# {row['title']}\n\n{row['text']}\n" for row in documents}
    return Corpus(work / "duplicates", notes), [
        Question(q["text"], frozenset(answers[q["_id"]])) for q in queries
    ]


def locomo(file: Path, work: Path) -> Iterator[tuple[Corpus, list[Question]]]:
    """Each LoCoMo conversation, with a note for each session."""
    for number, sample in enumerate(json.loads(lzma.decompress(file.read_bytes()))):
        talk = sample["conversation"]
        notes = {
            f"{key}.md": f"# {talk[key + '_date_time']}\n\n"
            + "\n\n".join(
                f"{turn['speaker']}: {turn['text']} {turn.get('blip_caption', '')}" for turn in turns
            )
            for key, turns in talk.items()
            if re.fullmatch(r"session_\d+", key)
        }
        asked = [
            Question(qa["question"], frozenset(f"session_{n}.md" for n in sessions))
            for qa in sample["qa"]
            if (sessions := re.findall(r"D(\d+):", " ".join(qa.get("evidence", []))))
        ]
        yield Corpus(work / f"locomo-{number}", notes), asked
