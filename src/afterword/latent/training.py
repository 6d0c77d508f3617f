"""The training loop: the same code for a CPU, a GPU, or several under `accelerate launch`."""

import math
import time
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from random import Random

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from safetensors.torch import load_file
from torch import Tensor

from afterword.home import Home
from afterword.home.errors import AfterwordError, BusyError
from afterword.latent.batches import Sampler
from afterword.latent.checkpoint import Record, writing_lock
from afterword.latent.exercises import note_facts
from afterword.latent.objective import Objective
from afterword.latent.plan import FEWEST_FACTS, Plan
from afterword.latent.synthetic import Inventor
from afterword.latent.system import OPTIMISER, LatentMemory
from afterword.latent.vectors import Progress, no_progress
from afterword.store.vault.note import Note

SAVE_EVERY = 60  # seconds
POINTING_SHARE_OF_TIME, POINTING_SHARE_OF_STEPS = 0.68, 0.8
POINTER_RATE = 1e-4
ANSWER_RATE = 0.3  # of the plan's learning rate
SYNTHETIC_SHARE = 0.1  # of the questions, where there are notes


def train(
    home: Home, path: Path, plan: Plan | None, notes: Sequence[Note] = (), progress: Progress = no_progress
) -> Record:
    """Train by `plan` into the checkpoint at `path`. With no plan, go on from that checkpoint."""
    with writing_lock(path) if Accelerator().is_main_process else nullcontext(True) as alone:
        if not alone:
            raise BusyError(f"Another run is writing {path}; wait for it, or give another --checkpoint.")
        return Training(home, path, plan, notes, progress).run()


class Training:
    """A run that starts from a plan, or goes on from the checkpoint at `path` when there is no plan."""

    def __init__(
        self,
        home: Home,
        path: Path,
        plan: Plan | None,
        notes: Sequence[Note] = (),
        progress: Progress = no_progress,
    ) -> None:
        self._clock = (time.monotonic(), time.process_time())
        self._path, self._progress = path, progress
        # Each phase leaves the other's weights without a gradient.
        self.accelerator = Accelerator(
            kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True)]
        )
        with self.accelerator.main_process_first():  # it fills the caches that the others then read
            if plan is None:
                self.memory = LatentMemory.load(home, path, progress, training=True)
            else:
                self.memory = LatentMemory(home, plan, progress, training=True)
            self._record = self.memory.record
            self._plan = self._record.plan
            self._record.processes = self.accelerator.num_processes
            self._objective = Objective(self.memory, self._sampler(notes))
        self._pointing_share = self._plan.design.copy * (
            POINTING_SHARE_OF_STEPS if self._plan.steps else POINTING_SHARE_OF_TIME
        )
        groups = [{"params": list(part.parameters())} for part in self.memory.weights.values()]
        self._optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
        if plan is None:
            self._restore_optimiser()
            if self._answering:  # it may have been stopped just as pointing ended
                self._objective.calibrate_pointer()
        else:
            self._objective.calibrate()
        self._forward = self.accelerator.prepare(self._objective)

    def run(self) -> Record:
        """Train to the end. The checkpoint is written every minute, and on Ctrl-C."""
        record = self._record
        self._tick()
        budget = 60 * self._plan.minutes
        # If loading and embedding used up the budget, overrunning it is better than not training.
        pace = (1 - record.progress) / max(budget - record.seconds, (1 - record.progress) * budget / 4, 1e-9)
        saved = record.seconds
        self.memory.weights.train()
        try:
            while not record.finished:
                self._progress(
                    "Answering" if self._answering else "Pointing", int(1000 * record.progress), 1000
                )
                self._step()
                self._advance(pace)
                if record.seconds - saved > SAVE_EVERY:
                    self._save()
                    saved = record.seconds
        except KeyboardInterrupt:
            self._save()
            raise
        self.memory.weights.eval()
        self._save()
        self.accelerator.end_training()
        return record

    @property
    def _answering(self) -> bool:
        return self._record.progress >= self._pointing_share

    def _sampler(self, notes: Sequence[Note]) -> Sampler:
        plan = self._plan
        facts, most = [], plan.facts
        if plan.notes or plan.folder:
            wanted = round(plan.facts * (1 - SYNTHETIC_SHARE))
            facts = note_facts(notes, plan.seed, wanted, sentences=plan.design.sentences)
            self._record.note_ids = sorted({*self._record.note_ids, *(fact.subject for fact in facts)})
            most = min(most, max(2 * len(facts), FEWEST_FACTS))  # or few notes would be drowned out
        facts += Inventor(plan.seed, held_out=False).collection(most - len(facts))
        return Sampler(facts, self.memory.embedder, plan.design)

    def _step(self) -> None:
        # Seeding each step afresh is what lets a resumed run match one that was never stopped.
        random = Random(f"{self._plan.seed} {self._record.step} {self.accelerator.process_index}")
        torch.manual_seed(random.getrandbits(63))
        for group in self._optimiser.param_groups:
            group["lr"] = self._learning_rate()
        self.accelerator.backward(self._forward(random, self._answering))
        norm = self.accelerator.clip_grad_norm_(self._objective.parameters(), 1.0)
        if not norm.isfinite():
            raise AfterwordError("Training diverged; start again with --replace and another --seed.")
        self._optimiser.step()
        self._optimiser.zero_grad()

    def _learning_rate(self) -> float:
        """In each phase, a short warm-up and then a cosine down to a tenth."""
        progress, share = self._record.progress, self._pointing_share
        if self._answering:
            done, peak = (progress - share) / (1 - share), self._plan.learning_rate * ANSWER_RATE
        else:
            done, peak = progress / share, POINTER_RATE
        return peak * min(0.05 + done / 0.05, 0.55 + 0.45 * math.cos(math.pi * done))

    def _advance(self, pace: float) -> None:
        record, was_answering = self._record, self._answering
        # Every process must agree on the time, or they would change phase and stop at different steps.
        seconds = float(
            self.accelerator.reduce(torch.tensor(self._tick(), device=self.memory.device), "mean")
        )
        record.step += 1
        steps = self._plan.steps
        record.progress = min(1, record.step / steps if steps else record.progress + seconds * pace)
        if self._answering and not was_answering:
            self._objective.calibrate_pointer()

    def _tick(self) -> float:
        """Add the time since the last tick to the record, and return it."""
        (wall, cpu), self._clock = self._clock, (time.monotonic(), time.process_time())
        self._record.seconds += self._clock[0] - wall
        self._record.cpu_seconds += self._clock[1] - cpu
        return self._clock[0] - wall

    def _save(self) -> None:
        if not self.accelerator.is_main_process:
            return
        state = {} if self._record.finished else self._optimiser.state_dict()["state"]
        self.memory.save(
            self._path,
            {
                f"{OPTIMISER}{number}.{name}": value
                for number, entry in state.items()
                for name, value in entry.items()
            },
        )

    def _restore_optimiser(self) -> None:
        state: dict[int, dict[str, Tensor]] = {}
        for key, value in load_file(self._path).items():
            if key.startswith(OPTIMISER):
                _, number, name = key.split(".")
                state.setdefault(int(number), {})[name] = value
        self._optimiser.load_state_dict({**self._optimiser.state_dict(), "state": state})
