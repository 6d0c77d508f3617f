"""Tastes that a long history shows and never states: vectors against text that had the same training.

python -m benchmarks.latent_preferences [--steps 150] [--questions 96] [--notes 64]

A question has four choices, and an arm picks the one that the model finds likeliest. Both arms learn 16 input
vectors through the frozen model, from the same people and questions. The text arm's do not depend on the
history; it gets notes in its prompt instead. People and topics of the test are held out.
"""

import argparse
import json
import math
import tomllib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from typing import Any

import torch

from afterword.home import Home
from afterword.latent.design import Design
from afterword.latent.evaluation import interval
from afterword.latent.facts import Fact
from afterword.latent.library import Asked, Library
from afterword.latent.plan import Plan
from afterword.latent.reader import Prompt
from afterword.latent.system import LatentMemory

PHRASES = tomllib.loads((Path(__file__).with_name("cases") / "latent-preferences.toml").read_text("utf-8"))
ASPECTS = ("priority", "company")
HELD_OUT_TOPICS, HELD_OUT_SIGNS = 10, 2
SIGN_SHARE, TRUE_TO_TASTE = 0.4, 0.7  # the other signs are of any taste
FEW = 6
# No one note has the answer, so there is nothing to copy, and nearness to the question would only mislead.
DESIGN = Design(dropout=0, similarity=False, null=False, keys=False, balance=False)


@dataclass(frozen=True)
class Person:
    """A history, and one question whose answer it shows."""

    history: list[str]
    signs: list[str]
    """The notes of the history that show some taste."""
    question: str
    choices: list[str]
    """The right one is first."""
    new_wording: bool


def invent(random: Random, notes: int, *, held_out: bool, new_wording: bool = False) -> Person:
    """A new person. Signs fall on any topic, the question's included."""
    topics = PHRASES["topics"][-HELD_OUT_TOPICS:] if held_out else PHRASES["topics"][:-HELD_OUT_TOPICS]
    tastes = {aspect: random.sample(list(PHRASES[aspect]["tastes"]), 4) for aspect in ASPECTS}
    signs = []
    for number in range(max(2, round(notes * SIGN_SHARE))):
        aspect = ASPECTS[number % len(ASPECTS)]
        taste = tastes[aspect][0] if random.random() < TRUE_TO_TASTE else random.choice(tastes[aspect])
        wordings = PHRASES[aspect]["tastes"][taste]
        wordings = wordings[-HELD_OUT_SIGNS:] if new_wording else wordings[:-HELD_OUT_SIGNS]
        signs.append(random.choice(wordings).format(t=random.choice(topics)))
    chatter = [random.choice(PHRASES["chatter"]).format(t=random.choice(topics)) for _ in range(notes)]
    asked = random.choice(ASPECTS)
    return Person(
        history=random.sample([*signs, *chatter][:notes], notes),
        signs=random.sample(signs, len(signs)),
        question=PHRASES[asked]["question"].format(t=random.choice(topics)),
        choices=tastes[asked],
        new_wording=new_wording,
    )


class Arms:
    """The memory module, and the text arm's learned prompt. Both start from the same frame."""

    def __init__(self, memory: LatentMemory, people: Sequence[Person]) -> None:
        self.memory, self.reader = memory, memory.reader
        frame = self.reader.framed("", DESIGN.slots)
        stores = self._asked(people).stores.to(memory.device)
        unused = stores.present.new_zeros(0)
        memory.module.calibrate(stores.values.flatten(0, 1), stores, unused, self.reader.token_norm)
        memory.module.start_frames(frame, 0.3)
        self.text_frame = torch.nn.Parameter(frame / 10)  # stored as the module's is, to learn as fast

    def vectors(self, people: Sequence[Person]) -> list[Prompt]:
        """Each whole history as vectors."""
        vectors = self.memory.read(self._asked(people)).vectors
        return [Prompt(person.question, rows) for person, rows in zip(people, vectors, strict=True)]

    def text(self, people: Sequence[Person], notes: Sequence[Sequence[str]]) -> list[Prompt]:
        """These notes as text, before the learned prompt."""
        return [Prompt(p.question, 10 * self.text_frame, own) for p, own in zip(people, notes, strict=True)]

    def retrieved(self, people: Sequence[Person]) -> list[Prompt]:
        """The nearest notes, until they have at least as many tokens as there are vectors."""
        asked, found = self._asked(people), []
        for row in range(len(people)):
            nearest, notes = asked.excerpts(row, DESIGN.slots), list[str]()
            while nearest and len(self.reader.template.encode("\n".join(notes))) < DESIGN.slots:
                notes.append(nearest.pop(0))
            found.append(notes)
        return self.text(people, found)

    def signs(self, people: Sequence[Person]) -> list[Prompt]:
        """A few notes that do show a taste, as a search that knew what to look for would give."""
        return self.text(people, [person.signs[:FEW] for person in people])

    def _asked(self, people: Sequence[Person]) -> Asked:
        blank = Fact(
            subject="", attribute="", title="", text="", question="", answer="", group="words", key=""
        )
        notes = [replace(blank, text=note) for person in people for note in person.history]
        size, questions = len(people[0].history), [person.question for person in people]
        members = [range(start, start + size) for start in range(0, len(notes), size)]
        embedder = self.memory.embedder
        return Library(notes, embedder, DESIGN).ask(questions, embedder.embed(questions, query=True), members)


Maker = Callable[[Sequence[Person]], list[Prompt]]


def train(arms: Arms, weights: Any, makers: Sequence[Maker], batches: Sequence[Sequence[Person]]) -> None:
    """One step for each batch, with prompts from each of the `makers` in turn."""
    weights = list(weights)
    optimiser = torch.optim.AdamW(weights, betas=(0.9, 0.98))
    for step, people in enumerate(batches):
        done = step / len(batches)
        optimiser.param_groups[0]["lr"] = 5e-4 * min(
            0.05 + done / 0.05, 0.55 + 0.45 * math.cos(math.pi * done)
        )
        prompts = makers[step % len(makers)](people)
        arms.reader.loss(prompts, [person.choices[0] for person in people]).mean().backward()
        torch.nn.utils.clip_grad_norm_(weights, 1.0)
        optimiser.step()
        optimiser.zero_grad()


@torch.no_grad()
def examine(arms: Arms, make: Maker, people: Sequence[Person]) -> tuple[list[bool], float]:
    """Whether each person's choice is the likeliest, and the mean length of a prompt."""
    right, tokens = [], 0
    for start in range(0, len(people), 8):
        some = people[start : start + 8]
        prompts = make(some)
        losses = arms.reader.respond(prompts, 1, [person.choices for person in some])[1]
        right += (losses[:, 0] < losses[:, 1:].amin(1)).tolist()
        tokens += sum(map(arms.reader.count_tokens, prompts))
    return right, tokens / len(people)


def measure(home: Home, plan: Plan, steps: int, questions: int, notes: int) -> dict[str, Any]:
    """Train both arms, and give each arm's accuracy and the vectors' lead over it, with intervals."""
    random = Random(plan.seed)
    batches = [[invent(random, notes, held_out=False) for _ in range(plan.batch)] for _ in range(steps)]
    people = [invent(random, notes, held_out=True, new_wording=n % 2 == 1) for n in range(questions)]
    memory = LatentMemory(home, replace(plan, design=DESIGN))
    arms = Arms(memory, [person for batch in batches[:8] for person in batch])
    train(arms, memory.module.parameters(), [arms.vectors], batches)
    train(arms, [arms.text_frame], [arms.retrieved, arms.signs], batches)

    def another(person: Person) -> Person:
        stranger = invent(random, notes, held_out=True, new_wording=person.new_wording)
        return replace(person, history=stranger.history)

    makers: dict[str, Maker] = {
        "vectors": arms.vectors,
        "wrong_vectors": lambda some: arms.vectors(list(map(another, some))),
        "retrieved_text": arms.retrieved,
        "signs_as_text": arms.signs,
        "full_context": lambda some: arms.text(some, [person.history for person in some]),
    }
    found = {name: examine(arms, make, people) for name, make in makers.items()}
    return {
        name: {
            "accuracy": interval(right).model_dump(),
            "trained_wording": interval(right[::2]).mean,
            "new_wording": interval(right[1::2]).mean,
            "vectors_lead": interval(
                [a - b for a, b in zip(found["vectors"][0], right, strict=True)]
            ).model_dump(),
            "prompt_tokens": round(tokens),
        }
        for name, (right, tokens) in found.items()
    }


def main() -> None:
    """Print the figures as JSON."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    for name, default in {"steps": 150, "questions": 96, "notes": 64, "seed": 0}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--model", default=Plan().model)
    options = parser.parse_args()
    if min(options.steps, options.questions - 1, options.notes - 1) < 1:
        parser.error("give at least one step, two questions and two notes")
    plan = Plan(model=options.model, seed=options.seed)
    print(json.dumps(measure(Home(), plan, options.steps, options.questions, options.notes), indent=2))


if __name__ == "__main__":
    main()
