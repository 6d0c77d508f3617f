"""What a training run is asked to do. Its checkpoint keeps this, so that the run can go on."""

import os
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from afterword.home.errors import InputError
from afterword.latent.design import ADDITIONS, RETIRED, Design

Pooling = Literal["cls", "mean", "last"]
MAX_MINUTES = 43_200
FEWEST_FACTS = 64


@dataclass(frozen=True, kw_only=True)
class Plan:
    """The defaults are the CPU preset."""

    model: str = "HuggingFaceTB/SmolLM2-135M-Instruct"
    encoder: str | None = None
    """A model for `transformers` to run. None: the encoder that Afterword searches with."""
    pooling: Pooling = "mean"
    pointer: str = "cross-encoder/ms-marco-MiniLM-L6-v2"
    """The cross-encoder from which the `copy` addition's pointer starts."""
    design: Design = field(default_factory=lambda: Design(dropout=0.0, copy=True))
    minutes: float = 20
    steps: int | None = None
    """Stop after this many steps and ignore the clock, which makes a seeded run repeat exactly."""
    seed: int = 0
    notes: bool = False
    """Train on the user's notes as well as on synthetic facts."""
    folder: str | None = None
    """Train on the Markdown files in this folder as well."""
    batch: int = 8
    """Examples that go through the language model in a step, in each process."""
    learning_rate: float = 1.5e-3
    facts_per_minute: int = 250

    @property
    def facts(self) -> int:
        """How many questions to train on. Embedding them takes about a fifth of the time."""
        wanted = 4 * self.steps if self.steps else int(self.minutes * self.facts_per_minute)
        return min(max(wanted, FEWEST_FACTS), 50_000)


PRESETS = {
    "cpu": Plan(),
    "gpu": Plan(
        model="Qwen/Qwen3-8B",
        encoder="Qwen/Qwen3-Embedding-4B",
        pooling="last",
        design=Design(copy=True),
        minutes=240,
        batch=32,
        learning_rate=3e-4,
        facts_per_minute=1000,
    ),
}


@dataclass(frozen=True, kw_only=True)
class Choices:
    """The options that a person gave. None leaves a value as it is."""

    preset: str | None = None
    minutes: float | None = None
    steps: int | None = None
    seed: int | None = None
    notes: bool | None = None
    folder: str | None = None
    model: str | None = None
    pointer: str | None = None
    encoder: str | None = None
    pooling: Pooling | None = None
    without: tuple[str, ...] = ()
    lora: int | None = None

    def __post_init__(self) -> None:
        if self.minutes is not None and not 0 < self.minutes <= MAX_MINUTES:
            raise InputError(f"--minutes is {self.minutes:g}; give more than 0 and at most {MAX_MINUTES:,}.")
        if self.minutes is not None and self.steps is not None:
            raise InputError("--minutes and --steps both set the length of a run; give one of them.")
        if unknown := set(self.without) - {*ADDITIONS, *RETIRED, "all"}:
            raise InputError(
                f"There is no addition named {min(unknown)!r}; choose from {', '.join(ADDITIONS)}."
            )

    def applied_to(self, plan: Plan) -> Plan:
        """`plan`, or the chosen preset, with these choices made."""
        plan = PRESETS[self.preset] if self.preset else plan
        switches: dict[str, Any] = {name: False for name in ADDITIONS if {name, "all"} & set(self.without)}
        if self.lora is not None:
            switches["lora"] = self.lora
        values: dict[str, Any] = {
            "minutes": self.minutes,
            "steps": self.steps,
            "seed": self.seed,
            "notes": self.notes,
            "folder": self.folder and os.path.abspath(os.path.expanduser(self.folder)),
            "pointer": _from_anywhere(self.pointer),
            "model": _from_anywhere(self.model),
            "encoder": _from_anywhere(self.encoder),
            "pooling": self.pooling,
            "design": replace(plan.design, **switches),
        }
        plan = replace(plan, **{name: value for name, value in values.items() if value is not None})
        if self.pooling and not plan.encoder:
            raise InputError("--pooling describes the model given as --encoder; give that too.")
        return plan


def _from_anywhere(model: str | None) -> str | None:
    """A model's name, or its folder as a path that later commands can follow from elsewhere."""
    if model is not None and os.path.isdir(folder := os.path.expanduser(model)):
        return os.path.abspath(folder)
    return model
