"""Loading the pretrained models."""

import hashlib
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
import transformers
from numpy.typing import NDArray
from torch.nn.functional import normalize

from afterword.home import Home
from afterword.home.errors import InputError
from afterword.latent.plan import Plan, Pooling
from afterword.latent.pointer import Pointer
from afterword.latent.reader import Reader
from afterword.latent.vectors import TextEncoder
from afterword.models.encoder.encoder import load_encoder
from afterword.models.encoder.prepare import prepare_encoder


def fast_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware multiplies it natively. Emulated, it is slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()
    return torch.bfloat16 if native else torch.float32


def load_reader(name: str, device: torch.device, *, training: bool = False) -> Reader:
    """A causal model from the Hugging Face hub or a folder."""
    return Reader(*_load(transformers.AutoModelForCausalLM, name, device, training=training))


def load_pointer(name: str, device: torch.device) -> Pointer:
    """An untrained pointer on a cross-encoder. It is to be trained, so its weights have full precision."""
    kind = transformers.AutoModelForSequenceClassification
    model, tokenizer = _load(kind, name, device, training=True, dtype=torch.float32)
    if tokenizer.pad_token is None:
        raise InputError(f"The model {name} cannot pad a batch; give --pointer a cross-encoder.")
    return Pointer(model, tokenizer)


def load_text_encoder(home: Home, plan: Plan, device: torch.device) -> TextEncoder:
    """The encoder that the plan names, or else the home's own."""
    if plan.encoder:
        return PooledEncoder(plan.encoder, plan.pooling, device)
    prepare_encoder(home.config.encoder)
    return load_encoder(home.config.encoder)


def weights_fingerprint(model: torch.nn.Module) -> str:
    """A hash of a sample of every weight: the same wherever the model is kept, in either precision."""
    digest = hashlib.sha256()
    for weight in model.parameters():
        sample = weight.detach().flatten()[:: max(1, weight.numel() // 64)]
        digest.update(sample.bfloat16().float().cpu().numpy().tobytes())
    return digest.hexdigest()[:16]


class PooledEncoder:
    """An embedding model that is too large for ONNX Runtime on a CPU, run by `transformers`."""

    def __init__(self, name: str, pooling: Pooling, device: torch.device) -> None:
        self._model, self._tokenizer = _load(transformers.AutoModel, name, device)
        self._pooling = pooling
        self.id = f"{name}@{weights_fingerprint(self._model)}/{pooling}"
        self.dimensions: int = self._model.config.hidden_size

    @torch.no_grad()
    def encode(self, texts: Sequence[str], *, query: bool = False) -> NDArray[np.float32]:
        """One unit vector for each text. Questions and chunks are read alike, with no instruction."""
        inputs = self._tokenizer(
            list(texts),
            padding=True,
            padding_side="right",
            truncation=True,
            max_length=256,
            return_tensors="pt",
        ).to(self._model.device)
        states, mask = self._model(**inputs).last_hidden_state.float(), inputs["attention_mask"]
        if self._pooling == "mean":
            pooled = (states * mask[..., None]).sum(1)
        else:
            pooled = states[torch.arange(len(states)), mask.sum(1) - 1 if self._pooling == "last" else 0]
        return normalize(pooled, dim=-1).cpu().numpy()


def _load(
    kind: Any, name: str, device: torch.device, *, training: bool = False, dtype: torch.dtype | None = None
) -> tuple[Any, Any]:
    # On a CPU, the fused attention's backward pass is the slower one for short sequences.
    options = {"attn_implementation": "eager"} if training and device.type == "cpu" else {}
    transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        model = kind.from_pretrained(
            name, dtype=dtype or fast_dtype(device), trust_remote_code=False, **options
        )
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0].rstrip(".:")[:200]
        raise InputError(
            f"The model {name} could not be loaded ({cause}); give a Hugging Face name or a model's folder."
        ) from error
    return model.to(device).eval(), tokenizer
