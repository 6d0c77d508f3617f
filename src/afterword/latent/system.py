"""The encoder, the module and the language model, put together and saved as one checkpoint."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import torch
from accelerate import PartialState
from safetensors.torch import load_file, save
from torch import Tensor, nn

from afterword.home import Home
from afterword.home.errors import InputError
from afterword.home.files import write_atomic
from afterword.latent.adapter import attach_adapter
from afterword.latent.checkpoint import (
    RECORD_KEY,
    Identity,
    MismatchError,
    Record,
    damaged,
    read_record,
    read_usable_record,
    writing_lock,
)
from afterword.latent.facts import ABSENT
from afterword.latent.library import Asked
from afterword.latent.models import (
    fast_dtype,
    load_pointer,
    load_reader,
    load_text_encoder,
    weights_fingerprint,
)
from afterword.latent.module import MemoryModule
from afterword.latent.plan import Plan
from afterword.latent.vectors import Embedder, Progress, cache_file, no_progress

OPTIMISER = "optimiser."
_PROBE = "The nightly build of the billing service fails when the cache in Lisbon is full."
_SAME_ENCODER = 0.99  # quantising an encoder leaves 0.998


class Reading(NamedTuple):
    """The module's `Readout`, with the words that were copied into each store's vectors, if any."""

    vectors: Tensor
    attention: Tensor
    copied: list[str] | None


class LatentMemory:
    """Untrained when made from a plan; `load` gives a trained one."""

    def __init__(
        self, home: Home, plan: Plan, progress: Progress = no_progress, *, training: bool = False
    ) -> None:
        self.device: torch.device = PartialState().device
        self.embedder = Embedder(load_text_encoder(home, plan, self.device), cache_file(home), progress)
        self.reader = load_reader(plan.model, self.device, training=training)
        self.reader.vectors_last = plan.design.frame
        width = self.embedder.encoder.dimensions
        if width % plan.design.heads:
            raise InputError(
                f"The encoder's width of {width} does not divide into {plan.design.heads} heads; "
                "choose another encoder."
            )
        torch.manual_seed(plan.seed)
        self.module = MemoryModule(width, self.reader.width, plan.design)
        self.weights = nn.ModuleDict(
            {"module": self.module, "adapter": attach_adapter(self.reader, plan.design.lora)}
        )
        self.pointer = load_pointer(plan.pointer, self.device) if plan.design.copy else None
        if self.pointer:
            self.weights["pointer"] = self.pointer
        self.weights.to(self.device).eval()
        self.record = Record(plan=plan, identity=self._identity())

    @classmethod
    def load(
        cls,
        home: Home,
        path: Path,
        progress: Progress = no_progress,
        *,
        model: str | None = None,
        training: bool = False,
    ) -> LatentMemory:
        """Open a checkpoint. `model` says where its language model is now, if that has moved."""
        record = read_usable_record(home, path)
        memory = cls(
            home, replace(record.plan, model=model or record.plan.model), progress, training=training
        )
        _require_same(record, memory.record, path)
        tensors = {name: value for name, value in load_file(path).items() if not name.startswith(OPTIMISER)}
        try:
            memory.weights.load_state_dict(tensors)
        except RuntimeError as error:
            raise damaged(path) from error
        memory.record = record
        return memory

    def save(self, path: Path, extra: Mapping[str, Tensor] | None = None) -> None:
        """Write the weights, the record and any `extra` tensors. A crash leaves the old file or the new."""
        tensors = {**self.weights.state_dict(), **(extra or {})}
        tensors = {name: value.detach().cpu().contiguous() for name, value in tensors.items()}
        write_atomic(path, save(tensors, {RECORD_KEY: self.record.model_dump_json()}))

    def save_verdict(self, path: Path) -> bool:
        """Put the verdict into the checkpoint that this was loaded from, if that is still the same."""
        with suppress(OSError), writing_lock(path) as alone:
            if alone and read_record(path).seconds == self.record.seconds:
                self.save(path, load_file(path))
                return True
        return False

    def read(self, asked: Asked, *, hybrid: bool = False) -> Reading:
        """Run the module. With `copy`, the pointer adds its words to the slots, and gives the attention."""
        with self.fast():
            vectors, attention = self.module(asked.stores.to(self.device), hybrid=hybrid)
            if self.pointer is None:
                return Reading(vectors, attention, None)
            attention, words = torch.zeros_like(attention), []
            for row, question in enumerate(asked.questions):
                places = asked.candidates(row)
                pointed = self.pointer.point(question, [asked.passages[row][place] for place in places])
                attention[row, [*places, -1]] = pointed.shares
                words.append(pointed.words or ABSENT)
        copied = torch.stack([self.reader.framed(each, vectors.shape[1]) for each in words])
        return Reading(vectors + copied, attention, words)

    def fast(self) -> torch.autocast:
        """A block in which the trained parts run in the device's fastest precision."""
        return torch.autocast(self.device.type, torch.bfloat16, fast_dtype(self.device) == torch.bfloat16)

    def _identity(self) -> Identity:
        return Identity(
            encoder=self.embedder.encoder.id,
            encoder_probe=[round(value, 5) for value in self.embedder.question(_PROBE)[0].tolist()],
            model_fingerprint=weights_fingerprint(self.reader.model),
            template=self.reader.template.text,
        )


def _require_same(saved: Record, loaded: Record, path: Path) -> None:
    then, now = saved.identity, loaded.identity
    before, after = torch.tensor(then.encoder_probe), torch.tensor(now.encoder_probe)
    if before.shape != after.shape or before @ after < _SAME_ENCODER:
        difference = f"the encoder {then.encoder}, not {now.encoder}"
    elif then.model_fingerprint != now.model_fingerprint:
        difference = f"the model {saved.plan.model}, whose weights are not those now at {loaded.plan.model}"
    elif then.template != now.template:
        difference = f"a chat template that {loaded.plan.model} no longer has"
    else:
        return
    raise MismatchError(
        f"{path} was trained with {difference}; go back to that, or run `afterword latent train --replace`."
    )
