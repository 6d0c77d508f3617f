"""Questions made from notes by rule: a span is taken out of a chunk, and the rest asks for it."""

from collections.abc import Iterator, Sequence
from itertools import islice
from random import Random

from afterword.home.errors import InputError
from afterword.latent.chunks import Chunk, split_note
from afterword.latent.facts import Fact, group_of
from afterword.latent.spans import SMALL_WORDS, Span, plain_words, spans
from afterword.store.vault.note import Note

_SPANS_PER_NOTE = 12
_ROUNDS = 8  # a few notes are gone through again, for other spans and other wordings
_WORDS_EACH_SIDE = 8
_LINKS = ("", "", "", "do I use to", "should I", "do I need for", "does", "is", "did we", "lets me", "has")


def note_facts(notes: Sequence[Note], seed: int, limit: int, *, sentences: bool) -> list[Fact]:
    """Up to `limit` questions. Subjects are the notes' ids."""
    facts = list(islice(_exercises(notes, Random(seed), sentences), limit))
    if not facts:
        raise InputError(
            "No note has a name, value or phrase to ask about; train on other notes, or on none."
        )
    return facts


def _exercises(notes: Sequence[Note], random: Random, sentences: bool) -> Iterator[Fact]:
    for note in random.sample(list(notes), len(notes)) * _ROUNDS:
        chunks = split_note(note, sentences=sentences)
        found = [(number, span) for number, chunk in enumerate(chunks) for span in spans(chunk.text)]
        # Sorting by these keys draws without replacement, in proportion to weight.
        found.sort(key=lambda each: random.expovariate(each[1].weight))
        for number, span in found[: min(_SPANS_PER_NOTE, (len(found) + 1) // 2)]:
            chunk = chunks[number]
            answer = chunk.text[span.start : span.end]
            if question := _question(chunk, span, random):
                yield Fact(
                    subject=note.id,
                    attribute=str(number),
                    title=chunk.title,
                    before=chunk.before,
                    text=chunk.text,
                    key=chunk.key,
                    question=question,
                    answer=answer,
                    group=group_of(answer),
                )


def _question(chunk: Chunk, span: Span, random: Random) -> str | None:
    """People ask in their own words, so words are dropped, moved, and borrowed from around the chunk."""
    left = plain_words(chunk.text[: span.start])[-_WORDS_EACH_SIDE:]
    right = plain_words(chunk.text[span.end :])[:_WORDS_EACH_SIDE]
    opening = random.choice([*span.openings, "What"])
    if noun := _noun_beside(left, right, random):
        opening = f"{'How many' if opening == 'How many' else random.choice(('Which', 'What'))} {noun}"
    parts = [left, right]
    if random.random() < (0.9 if len(left + right) < 6 else 0.2):
        parts.append(_some_run(plain_words(chunk.before), 8, random))
    random.shuffle(parts)
    if random.random() < 0.7 and (topic := _some_run(plain_words(chunk.title), 4, random)):
        parts.insert(random.choice((0, len(parts))), [random.choice(("in", "for", "the", "when")), *topic])
    answer, dropped = plain_words(chunk.text[span.start : span.end].lower()), random.uniform(0.1, 0.5)
    words = [w for part in parts for w in part if w.lower() not in answer and random.random() > dropped]
    if len({word.lower() for word in words} - SMALL_WORDS) < 3:
        return None
    return " ".join([opening, *random.choice(_LINKS).split(), *words[:16]]) + "?"


def _noun_beside(left: list[str], right: list[str], random: Random) -> str | None:
    """Takes out the word that may say what the span is, as in "the `x` option" or "the file `x`"."""
    after_article = bool(left) and left[-1].lower() in ("the", "a", "an")
    if right and right[0].lower() not in SMALL_WORDS and random.random() < (0.7 if after_article else 0.15):
        return right.pop(0)
    if left and left[-1].lower() not in SMALL_WORDS and random.random() < 0.25:
        return left.pop()
    return None


def _some_run(words: list[str], length: int, random: Random) -> list[str]:
    start = random.randint(0, max(0, len(words) - length))
    return words[start : start + length]
