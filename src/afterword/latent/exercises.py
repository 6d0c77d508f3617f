"""Questions made from the user's notes by rule, with no model: fields, blanks and restatements."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from random import Random

from afterword.home.errors import InputError
from afterword.latent.chunks import Chunk, split_note
from afterword.latent.facts import Fact, Group, titled
from afterword.store.vault.note import Note

_FIELD = re.compile(r"\**([\w -]{2,40}?)\**:\** (.{1,60}?)\.?")
_SPAN = re.compile(r"`[^`]{2,40}`|\b\d[\w.:/-]*\b|(?<=\w )[A-Z]\w+(?: [A-Z]\w+)*|\b\w{9,}\b")
_MAX_RESTATED_WORDS = 18
_CHUNKS_PER_NOTE = 16


def note_facts(notes: Sequence[Note], seed: int, limit: int, *, sentences: bool) -> list[Fact]:
    """Up to `limit` questions, with twins where a value can be swapped. Subjects are the notes' ids."""
    random = Random(seed)
    facts = list(islice(_exercises(notes, random, sentences), limit))
    if not facts:
        raise InputError(
            "No note that applies here has text to train on; add notes, or train without --notes."
        )
    answers: dict[tuple[str, bool], list[str]] = defaultdict(list)
    for fact in facts:
        answers[_sort_of(fact)].append(fact.answer)
    twins = [
        _swapped(fact, random.choice(answers[_sort_of(fact)])) for fact in facts if fact.group != "restate"
    ]
    return facts + twins


def _exercises(notes: Sequence[Note], random: Random, sentences: bool) -> Iterator[Fact]:
    for note in random.sample(sorted(notes, key=lambda note: note.id), len(notes)):
        chunks = split_note(note, sentences=sentences)
        for number, chunk in enumerate(random.sample(chunks, min(len(chunks), _CHUNKS_PER_NOTE))):
            if exercise := _exercise(chunk, random):
                group, question, answer = exercise
                yield Fact(
                    subject=note.id,
                    attribute=str(number),
                    title=chunk.title,
                    text=chunk.text,
                    key=chunk.excerpt,
                    question=question,
                    answer=answer,
                    group=group,
                )


def _exercise(chunk: Chunk, random: Random) -> tuple[Group, str, str] | None:
    text, words = chunk.text, chunk.text.split()
    if field := _FIELD.fullmatch(text):
        return "field", f"What is the {field[1].lower()} of {chunk.title}?", field[2]
    if len(words) < 4:
        return None
    spans = _SPAN.findall(text)
    if spans and (len(words) > _MAX_RESTATED_WORDS or random.random() < 0.75):
        span = random.choice(spans)
        # Dropping words keeps the question from being a copy of the chunk.
        kept = [word for word in text.replace(span, "___").split() if "___" in word or random.random() > 0.3]
        return "cloze", f"Fill in the blank: {' '.join(kept)}", span
    if len(words) > _MAX_RESTATED_WORDS:
        return None
    topic = " and ".join(word.strip(".,;:") for word in sorted(words, key=len)[-2:])
    return "restate", f"What did I note about {topic}?", text


def _sort_of(fact: Fact) -> tuple[str, bool]:
    return fact.group, fact.answer[0].isdigit()


def _swapped(fact: Fact, value: str) -> Fact:
    text = fact.text.replace(fact.answer, value)
    return replace(fact, text=text, answer=value, key=titled(fact.title, text))
