"""Settings of the encoder and of recall."""

from dataclasses import dataclass, field

DEFAULT_ENCODER = "ibm-granite/granite-embedding-97m-multilingual-r2"


@dataclass(frozen=True)
class EncoderSettings:
    """`[encoder]`"""

    model: str = DEFAULT_ENCODER
    """A BERT or ModernBERT model on the Hugging Face Hub or in a folder; "none" for keywords alone."""
    onnx_file: str = ""
    """A ready ONNX file within the model, to run instead of a graph built from its weights."""
    pooling: str = field(default="auto", metadata={"choices": ("auto", "cls", "mean")})
    """How token states become one vector. "auto" follows the model's own pooling file."""
    query_prefix: str = ""
    """Put before each prompt, for models that were trained with one, such as "query: "."""
    passage_prefix: str = ""
    """Put before each passage, such as "passage: "."""


@dataclass(frozen=True)
class RecallSettings:
    """`[recall]`"""

    max_notes: int = 4
    """The most notes injected at one prompt."""
    strictness: float = 1.0
    """Multiplies the odds that a note needs to be injected: 2 is quieter, 0.5 more talkative."""
    muted: tuple[str, ...] = ()
    """Paths of notes that are found by search and never injected, for files that we may not edit."""
    reranker: str = ""
    """A cross-encoder that reorders the best candidates, such as cross-encoder/ms-marco-MiniLM-L6-v2."""
    reranker_seconds: float = 0.6
    """How long the cross-encoder may take before the order stands without it."""
    skim_above: int = 10_000
    """In an index of more passages, long notes in folders are skimmed, which embeds faster. 0: never."""
