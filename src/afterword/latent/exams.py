"""What an evaluation asks: synthetic or real questions, each with a right store and a wrong one."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from random import Random

from afterword.home.errors import InputError
from afterword.latent.chunks import Passage, split_note
from afterword.latent.facts import Group, group_of
from afterword.latent.folder import Question
from afterword.latent.synthetic import Inventor
from afterword.store.vault.note import Note

_QUESTIONS_PER_STORE = 80
_RIVALS = 3


@dataclass(frozen=True, kw_only=True)
class Case:
    """A question. Ranges are places among the exam's passages."""

    question: str
    answer: str
    group: Group
    rivals: list[str]
    """Wrong answers of the same sort."""
    gold: range
    """The note that has the answer."""
    twin: range
    """That note with the first rival in place of the answer."""
    others: list[range]
    """The rest of the right store."""
    wrong: list[range]


@dataclass
class Exam:
    """Cases, and all that their stores hold."""

    chunks: int
    """The size of store that was asked for."""
    passages: list[Passage] = field(default_factory=list)
    cases: list[Case] = field(default_factory=list)

    def add(self, passages: Sequence[Passage]) -> range:
        """Keep these passages, and return their places."""
        self.passages += passages
        return range(len(self.passages) - len(passages), len(self.passages))


def synthetic_exam(questions: int, chunks: int, seed: int) -> Exam:
    """Held-out subjects and phrasings. Each fact is a note of its own."""
    exam, inventor, random = Exam(chunks), Inventor(seed, held_out=True), Random(seed)
    each = min(chunks, _QUESTIONS_PER_STORE)
    collections = [inventor.collection(chunks) for _ in range(max(2, math.ceil(questions / each)))]
    stores = [exam.add(facts) for facts in collections]
    for number, (facts, store) in enumerate(zip(collections, stores, strict=True)):
        for place in random.sample(range(chunks), min(each, questions - len(exam.cases))):
            fact, rivals = facts[place], inventor.rivals(facts[place], _RIVALS)
            case = Case(
                question=fact.question,
                answer=fact.answer,
                group=fact.group,
                rivals=rivals,
                gold=store[place : place + 1],
                twin=exam.add([inventor.twin(fact, rivals[0])]),
                others=[store[:place], store[place + 1 :]],
                wrong=[stores[number - 1]],
            )
            exam.cases.append(case)
    return exam


def folder_exam(
    questions: Sequence[Question], more: Iterable[Note], chunks: int, seed: int, *, sentences: bool
) -> Exam:
    """A store is the question's whole note, filled up with other questions' notes, or with `more`."""
    exam, random = Exam(chunks), Random(seed)
    notes = {question.note.path: question.note for question in questions}
    places = {path: exam.add(split_note(note, sentences=sentences)) for path, note in notes.items()}
    enough = 3 * max(chunks, *map(len, places.values()))
    for note in more:
        if len(exam.passages) >= enough:
            break
        if note.path not in places:
            places[note.path] = exam.add(split_note(note, sentences=sentences))
    if len(places) < 2:
        raise InputError("The folder has only one note, so there is no wrong store; add others.")
    answers = sorted({question.answer for question in questions})
    spare = [fact.answer for fact in Inventor(seed, held_out=True).collection(32)]
    for question in questions:
        gold = places[question.note.path]
        drawn = random.sample(list(places.values()), min(len(places), enough))
        drawn = [note for note in drawn if note != gold]
        rivals = _rivals(question.answer, [*random.sample(answers, min(len(answers), 32)), *spare])
        others = _filled(drawn, chunks - len(gold))
        case = Case(
            question=question.text,
            answer=question.answer,
            group=group_of(question.answer),
            rivals=rivals,
            gold=gold,
            twin=exam.add(split_note(_swapped(question, rivals[0]), sentences=sentences)),
            others=others,
            wrong=_filled(drawn[::-1], len(gold) + sum(map(len, others))),
        )
        exam.cases.append(case)
    return exam


def states(answer: str, value: str) -> bool:
    """Whether the answer contains the value as whole words, whatever the case and punctuation."""
    return f" {words(value)} " in f" {words(answer)} " if re.search(r"\w", value) else value in answer


def words(text: str) -> str:
    """A text without case and punctuation, unless punctuation is all that it has."""
    return " ".join(re.findall(r"\w+", text.casefold())) or text.strip("` .")


def _filled(notes: Sequence[range], room: int) -> list[range]:
    """The first notes that fill the room. The last may be cut short."""
    taken = []
    for note in notes:
        if room <= 0:
            break
        taken.append(note[:room])
        room -= len(note)
    return taken


def _rivals(answer: str, pool: Sequence[str]) -> list[str]:
    different = [
        each for each in dict.fromkeys(pool) if not states(each, answer) and not states(answer, each)
    ]
    return sorted(different, key=lambda each: group_of(each) != group_of(answer))[:_RIVALS]


def _swapped(question: Question, value: str) -> Note:
    answer = re.compile(r"(?<!\w)" + r"\s+".join(map(re.escape, question.answer.split())) + r"(?!\w)", re.I)

    def swap(text: str) -> str:
        return answer.sub(lambda _: value, text)

    note = question.note
    return replace(note, title=swap(note.title), description=swap(note.description), body=swap(note.body))
