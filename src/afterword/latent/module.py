"""The trained part: a question and a store of chunk vectors in, a few input vectors for the model out."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from afterword.latent.design import Design

# Adam moves a parameter by about the learning rate a step. Scalars and frames are stored divided by this,
# so that they can travel a useful distance in a short run.
SCALAR_PACE = 10.0


class Stores(NamedTuple):
    """A batch of questions, each with its own store. Vectors have unit length."""

    questions: Tensor
    """batch × width"""
    similarity: Tensor
    """batch × chunks: how near each chunk is to its question, on the scale of a cosine."""
    values: Tensor
    """batch × chunks × width: what is read."""
    present: Tensor
    """batch × chunks: false for a chunk to leave out."""

    def to(self, device: torch.device) -> "Stores":
        """The same stores on another device."""
        return Stores(*(part.to(device) for part in self))


class Readout(NamedTuple):
    """What the module made of each store."""

    vectors: Tensor
    """batch × slots × the model's width"""
    attention: Tensor
    """batch × (chunks + 1), averaged over blocks, heads and slots. The last column is the null chunk."""


class Attention(nn.Module):
    """Multi-head attention that takes a bias on its logits and returns its weights."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query, self.key, self.value, self.out = (nn.Linear(width, width) for _ in range(4))

    def forward(self, slots: Tensor, chunks: Tensor, bias: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Read `chunks` into `slots`. The weights are batch × heads × slots × chunks."""
        query, key, value = (
            part.unflatten(-1, (self.heads, -1)).transpose(1, 2)
            for part in (self.query(slots), self.key(chunks), self.value(chunks))
        )
        # Half precision would round away the small differences in cosine that pick the chunk.
        with torch.autocast(slots.device.type, enabled=False):
            logits = query.float() @ key.float().mT / math.sqrt(query.shape[-1])
            weights = (logits if bias is None else logits + bias).softmax(-1)
            read = weights @ value.float()
        return self.out(read.transpose(1, 2).flatten(2)), weights


class ReadBlock(nn.Module):
    """One look at the store, then a feed-forward layer."""

    def __init__(self, width: int, design: Design) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.attention = Attention(width, design.heads)
        self.dropout = nn.Dropout(design.dropout)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width),
            nn.Linear(width, 4 * width),
            nn.GELU(),
            nn.Dropout(design.dropout),
            nn.Linear(4 * width, width),
            nn.Dropout(design.dropout),
        )

    def forward(self, slots: Tensor, chunks: Tensor, bias: Tensor) -> tuple[Tensor, Tensor]:
        """The slots after the read, and the attention that each chunk had."""
        read, weights = self.attention(self.norm(slots), chunks, bias)
        slots = slots + self.dropout(read)
        return slots + self.feed_forward(slots), weights.mean((1, 2))


class MemoryModule(nn.Module):
    """Memorilla's module. With every addition in `design` off, it is the published one."""

    centre: Tensor
    whitening: Tensor

    def __init__(self, encoder_width: int, model_width: int, design: Design) -> None:
        super().__init__()
        width = encoder_width
        self.design = design
        self.slots = nn.Parameter(nn.init.xavier_uniform_(torch.empty(design.slots, width)))
        self.condition = Attention(width, design.heads)
        self.condition_norm, self.chunk_norm, self.out_norm = (nn.LayerNorm(width) for _ in range(3))
        self.blocks = nn.ModuleList(ReadBlock(width, design) for _ in range(design.blocks))
        self.project = nn.Linear(width, model_width)
        nn.init.xavier_uniform_(self.project.weight)
        if design.similarity:
            self.log_sharpness = nn.Parameter(torch.zeros(design.blocks, design.heads))
        if design.null:
            self.null_chunk = nn.Parameter(torch.randn(width))
        if design.null and design.similarity:
            self.null_cosine = nn.Parameter(torch.zeros(()))
        if design.gain:
            self.log_gain = nn.Parameter(torch.zeros(()))
        if design.frame:
            # One set for prompts without excerpts, and one for prompts with them.
            self.frames = nn.Parameter(torch.zeros(2, design.slots, model_width))
            self.gates = nn.Parameter(torch.zeros(2, design.slots, 1))
        if design.whiten:
            self.register_buffer("centre", torch.zeros(width))
            self.register_buffer("whitening", torch.eye(width))

    def forward(self, stores: Stores, *, hybrid: bool = False) -> Readout:
        """Read each store for its question. `hybrid` says that the prompt will hold excerpts too."""
        vectors, attention = self._read(stores)
        if self.design.frame:
            vectors = SCALAR_PACE * (self.frames[int(hybrid)] + self.gates[int(hybrid)] * vectors)
        return Readout(vectors, attention)

    def _read(self, stores: Stores) -> Readout:
        questions, chunks = self._whitened(stores.questions), self._whitened(stores.values)
        slots = self.slots.expand(len(questions), -1, -1)
        # With one key, attention gives every slot the same vector, so one slot is enough to ask.
        slots = self.condition_norm(slots + self.condition(slots[:, :1], questions[:, None])[0])
        if self.design.null:
            chunks = torch.cat([chunks, self.null_chunk.expand(len(chunks), 1, -1)], 1)
        chunks = self.chunk_norm(chunks)
        attention = []
        for block, bias in zip(self.blocks, self._biases(stores), strict=True):
            slots, weights = block(slots, chunks, bias)
            attention.append(weights)
        vectors = self.project(self.out_norm(slots)).float()
        if self.design.gain:
            vectors = vectors * (SCALAR_PACE * self.log_gain).exp()
        mass = torch.stack(attention).mean(0)
        return Readout(vectors, mass if self.design.null else nn.functional.pad(mass, (0, 1)))

    def _whitened(self, vectors: Tensor) -> Tensor:
        if not self.design.whiten:
            return vectors
        return normalize((vectors - self.centre) @ self.whitening, dim=-1).float()

    def _biases(self, stores: Stores) -> Tensor:
        """What each block adds to its attention logits: blocks × batch × heads × 1 × chunks."""
        design = self.design
        present = nn.functional.pad(stores.present, (0, int(design.null)), value=True)
        bias = torch.zeros(design.blocks, len(present), 1, 1, present.shape[1], device=present.device)
        if design.similarity:
            cosines = stores.similarity
            if design.null:
                cosines = torch.cat([cosines, self.null_cosine.expand(len(cosines), 1)], 1)
            sharpness = (SCALAR_PACE * self.log_sharpness).exp()
            bias = sharpness[:, None, :, None, None] * cosines[None, :, None, None, :]
        return bias.masked_fill(~present[None, :, None, None, :], -1e9)

    @torch.no_grad()
    def calibrate(self, sample: Tensor, stores: Stores, gold: Tensor, token_norm: float) -> None:
        """Set the additions' starting values from training data.

        `sample` holds chunk vectors, and `gold` is the place of the right chunk in each store.
        """
        if self.design.whiten:
            self.centre.copy_(sample.mean(0))
            variances, axes = torch.linalg.eigh(sample.T.cov().cpu())
            # The floor keeps directions that the training text never uses from being blown up.
            scales = (variances + 0.3 * variances.mean()).rsqrt()
            self.whitening.copy_(axes * scales @ axes.T)
        if self.design.similarity:
            cosines = stores.similarity.masked_fill(~stores.present, -1)
            choices = torch.logspace(0, 2.7, 40).tolist()
            best = min(choices, key=lambda scale: float(nn.functional.cross_entropy(scale * cosines, gold)))
            self.log_sharpness.fill_(math.log(best) / SCALAR_PACE)
            if self.design.null:
                self.null_cosine.copy_(cosines.gather(1, gold[:, None]).quantile(0.05))
        if self.design.gain:
            self.log_gain.zero_()
            length = self._read(stores).vectors.norm(dim=-1).mean()
            self.log_gain.copy_((token_norm / length).log() / SCALAR_PACE)

    @torch.no_grad()
    def start_frames(self, rows: Tensor, share: float) -> None:
        """Start from these token vectors, with this share of what the slots read added to them."""
        self.gates.fill_(share / SCALAR_PACE)
        self.frames.copy_(rows / SCALAR_PACE)
