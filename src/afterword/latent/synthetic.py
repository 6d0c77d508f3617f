"""Facts about made-up people and projects. Training and evaluation share no subject or phrasing."""

import tomllib
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from random import Random
from typing import Any

from afterword.latent.facts import Fact, Group, titled

FACTS_PER_SUBJECT = 8
UNSEEN_SHARE = 1 / 3
_ONSETS = "b d f g h j k l m n p r s t v w z br dr gr kl st th sh".split()  # noqa: SIM905
_ENDINGS = ("", "", "n", "r", "l", "s", "k", "x", "m", "th")


@dataclass(frozen=True)
class _Attribute:
    name: str
    values: str
    statements: list[str]
    questions: list[str]


@cache
def _phrases() -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("phrases.toml").read_text(encoding="utf-8"))


@cache
def _attributes(kind: str) -> dict[str, _Attribute]:
    def rotated(phrasings: list[str], by: int) -> list[str]:
        return [phrasings[(place + by) % len(phrasings)] for place in range(len(phrasings))]

    # The last phrasing is held out. Rotating them makes it as hard as the others, on average.
    return {
        name: _Attribute(
            f"{kind}.{name}",
            entry["values"],
            rotated(entry["statements"], number),
            rotated(entry["questions"], number),
        )
        for number, (name, entry) in enumerate(_phrases()[kind].items())
    }


@cache
def _listed(name: str, *, held_out: bool) -> list[str]:
    values = _phrases()["values"][name].split(", ")
    return [value for place, value in enumerate(values) if (place % 5 == 4) == held_out]


def _is_held_out(text: str) -> bool:
    return zlib.crc32(text.encode()) % 5 == 0


class Inventor:
    """Makes facts from one side of the split between training and evaluation."""

    def __init__(self, seed: int, *, held_out: bool) -> None:
        self._random = Random(f"{seed} {held_out}")
        self._held_out = held_out
        self._subjects: set[str] = set()

    def collection(self, size: int) -> list[Fact]:
        """`size` facts about new subjects, so each has rivals with its subject and with its attribute."""
        facts: list[Fact] = []
        while len(facts) < size:
            facts.extend(self._profile())
        return facts[:size]

    def twin(self, fact: Fact, value: str) -> Fact:
        """The same question with another value."""
        text = self._statement(self._attribute(fact), fact.subject, value)
        return replace(fact, text=text, answer=value, key=titled(fact.title, text))

    def rivals(self, fact: Fact, count: int) -> list[str]:
        """Other values that the fact could have had, from its own group where that has enough."""
        source = self._attribute(fact).values
        found = dict.fromkeys([fact.answer])
        attempts = 0
        while len(found) <= count:
            attempts += 1
            found[self._value(source, unseen=fact.group == "unseen" and attempts < 20)[0]] = None
        return list(found)[1:]

    def _attribute(self, fact: Fact) -> _Attribute:
        kind, name = fact.attribute.split(".")
        return _attributes(kind)[name]

    def _profile(self) -> Iterator[Fact]:
        kind = self._random.choice(("person", "project"))
        subject = self._subject(kind)
        for attribute in self._random.sample(list(_attributes(kind).values()), FACTS_PER_SUBJECT):
            unseen = self._held_out and self._random.random() < UNSEEN_SHARE
            value, group = self._value(attribute.values, unseen=unseen)
            text = self._statement(attribute, subject, value)
            yield Fact(
                subject=subject,
                attribute=attribute.name,
                title=subject,
                text=text,
                key=titled(subject, text),
                question=self._pick(attribute.questions).format(s=subject),
                answer=value,
                group=group,
            )

    def _statement(self, attribute: _Attribute, subject: str, value: str) -> str:
        text = self._pick(attribute.statements).format(s=subject, v=value)
        if self._held_out or self._random.random() < 0.5:
            return text
        # Words that say nothing teach the module to find the value in a phrasing that it has not seen.
        frame: str = self._random.choice(_phrases()["frames"])
        return frame.format(text.removesuffix("."))

    def _pick(self, phrasings: list[str]) -> str:
        return phrasings[-1] if self._held_out else self._random.choice(phrasings[:-1])

    def _subject(self, kind: str) -> str:
        while True:
            name = f"{self._word(2)} {self._word(2)}" if kind == "person" else self._word(3)
            if _is_held_out(name) == self._held_out and name not in self._subjects:
                self._subjects.add(name)
                return name

    def _word(self, syllables: int) -> str:
        choice = self._random.choice
        stem = "".join(choice(_ONSETS) + choice("aeiou") for _ in range(syllables))
        return (stem + choice(_ENDINGS)).capitalize()

    def _value(self, source: str, *, unseen: bool) -> tuple[str, Group]:
        def listed(name: str, held_out: bool = unseen) -> str:
            return self._random.choice(_listed(name, held_out=held_out))

        group: Group = "unseen" if unseen else "seen"
        if source in _phrases()["values"]:
            return listed(source), group
        if source == "fix":
            return f"{listed('remedy', False)} the {listed('part')}", group
        if source == "cause":
            return f"the {listed('part')} {listed('trouble', False)}", group
        while _is_held_out(value := self._identifier(source)) != self._held_out:
            pass
        return value, "identifier"

    def _identifier(self, source: str) -> str:
        choice = self._random.choice
        if source == "number":
            return str(self._random.randrange(1024, 10_000))
        if source == "name":
            return self._word(2)
        word = self._word(2).lower()
        if source == "path":
            return (
                f"{choice(('etc', 'conf', 'deploy', 'src'))}/{word}.{choice(('toml', 'yaml', 'json', 'ini'))}"
            )
        return f"{choice(('make', 'npm run', 'just', 'cargo run', 'docker start'))} {word}"
