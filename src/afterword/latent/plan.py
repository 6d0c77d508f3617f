"""What a training run is asked to do. Its checkpoint keeps this, so that the run can go on."""

from dataclasses import dataclass, field
from typing import Literal

from afterword.latent.design import Design

Pooling = Literal["cls", "mean", "last"]


@dataclass(frozen=True, kw_only=True)
class Plan:
    """The defaults are the CPU preset."""

    model: str = "HuggingFaceTB/SmolLM2-135M-Instruct"
    encoder: str | None = None
    """A model for `transformers` to run. None: the encoder that Afterword searches with."""
    pooling: Pooling = "mean"
    design: Design = field(default_factory=lambda: Design(dropout=0.0))
    minutes: float = 20
    steps: int | None = None
    """Stop after this many steps and ignore the clock, which makes a seeded run repeat exactly."""
    seed: int = 0
    notes: bool = False
    """Train on the user's notes as well as on synthetic facts."""
    align: bool = True
    batch: int = 16
    """Examples that go through the language model in a step, in each process."""
    learning_rate: float = 1.5e-3
    facts_per_minute: int = 200

    @property
    def facts(self) -> int:
        """How many synthetic facts to make. Embedding them takes about a sixth of the time."""
        wanted = self.steps or int(self.minutes * self.facts_per_minute)
        return min(max(wanted, 64), 50_000)


PRESETS = {
    "cpu": Plan(),
    "gpu": Plan(
        model="Qwen/Qwen3-8B",
        encoder="Qwen/Qwen3-Embedding-4B",
        pooling="last",
        design=Design(),
        minutes=240,
        batch=32,
        learning_rate=3e-4,
        facts_per_minute=1000,
    ),
}
