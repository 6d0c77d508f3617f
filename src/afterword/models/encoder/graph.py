"""Building int8 ONNX graphs for BERT and ModernBERT from their weights.

A graph takes one unpadded text as token embeddings, which are looked up outside it: the table is most of
the model, and mapping it from disk keeps the unused rows out of memory.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper

from afterword.models.encoder.checkpoint import Checkpoint
from afterword.models.encoder.embedding import Floats
from afterword.models.encoder.models import MAX_TOKENS

_CONTRIB = "com.microsoft"
_BLOCK = 256
_SKIM_LAYER = 3  # the first token's attention says little before this one
_SKIM_LEAST, _SKIM_SHARE = 16, 0.28  # the tokens that go on: so many, and this share of all


class _Graph:
    """Collects nodes and constants. Each method returns the name of its result."""

    def __init__(self, weights: Checkpoint, config: dict[str, Any]) -> None:
        self.weights, self.config = weights, config
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def constant(self, value: NDArray[Any]) -> str:
        self.constants.append(numpy_helper.from_array(value, f"c{len(self.constants)}"))
        return self.constants[-1].name

    def op(self, kind: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = [given if isinstance(given, str) else self.constant(given) for given in inputs]
        result = f"n{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [result], **attributes))
        return result

    def largest(self, x: str, count: str) -> str:
        """The places of the `count` largest values, best first."""
        results = [f"n{len(self.nodes)}.{part}" for part in ("values", "places")]
        self.nodes.append(helper.make_node("TopK", [x, count], results))
        return results[1]

    def first_token(self, x: str) -> str:
        return self.op("Gather", x, np.array([0]), axis=1)

    def norm(self, x: str, name: str) -> str:
        epsilon = self.config.get("norm_eps") or self.config["layer_norm_eps"]
        scale = self.weights[f"{name}.weight"]
        return self.op("LayerNormalization", x, scale, *self._bias(name), epsilon=epsilon)

    def linear(self, x: str, name: str) -> str:
        return self.linears(x, name, 1)[0]

    def linears(self, x: str, name: str, parts: int) -> list[str]:
        """A layer's output in equal parts, which is quicker than splitting it afterwards.

        One scale for all activations, and 7-bit weights, whose products cannot saturate on AVX2.
        """
        results = []
        for part, weight in enumerate(np.split(self.weights[f"{name}.weight"], parts)):
            scale = _scale(weight, 63)
            levels = np.rint(weight / scale).astype(np.int8).T.copy()
            bias = [given for whole in self._bias(name) for given in ("", np.split(whole, parts)[part])]
            results.append(self.op("DynamicQuantizeMatMul", x, levels, scale.ravel(), *bias, domain=_CONTRIB))
        return results

    def tokenwise_linear(self, x: str, name: str) -> str:
        """A scale for each token: on long texts quicker than `blockwise_linear`, and a little coarser."""
        largest = self.op("ReduceMax", self.op("Abs", x), axes=[-1])
        largest = self.op("Add", largest, np.array(1e-12, np.float32))
        return self.op("Mul", self.linear(self.op("Div", x, largest), name), largest)

    def blockwise_linear(self, x: str, name: str) -> str:
        """A scale for each few activations, where they have outliers that one scale cannot hold."""
        weight = self.weights[f"{name}.weight"]
        outputs, inputs = weight.shape
        block = math.gcd(inputs, _BLOCK)
        blocks = weight.reshape(outputs, -1, block)
        scale = _scale(blocks, 127)
        levels = (np.rint(blocks / scale) + 128).astype(np.uint8)
        shape = {"K": inputs, "N": outputs, "bits": 8, "block_size": block, "accuracy_level": 4}
        y = self.op("MatMulNBits", x, levels, scale.ravel(), domain=_CONTRIB, **shape)
        return self.op("Add", y, *self._bias(name)) if self._bias(name) else y

    def attend(self, query: str, key: str, value: str, bias: str = "") -> str:
        extra = ["", "", bias] if bias else []
        heads = self.config["num_attention_heads"]
        return self.op("MultiHeadAttention", query, key, value, *extra, num_heads=heads, domain=_CONTRIB)

    def activate(self, x: str) -> str:
        kind = self.config.get("hidden_activation") or self.config["hidden_act"]
        if kind in ("silu", "swish"):
            return self.op("QuickGelu", x, alpha=1.0, domain=_CONTRIB)
        if kind == "relu":
            return self.op("Relu", x)
        if kind.startswith("gelu"):
            return self.op("Gelu" if kind == "gelu" else "FastGelu", x, domain=_CONTRIB)
        raise ValueError(f"the activation {kind!r} is not supported")

    def finish(self, result: str) -> ModelProto:
        self.nodes.append(helper.make_node("Identity", [result], ["states"]))
        inputs = [
            helper.make_tensor_value_info(
                "embeddings", TensorProto.FLOAT, [1, "n", self.config["hidden_size"]]
            ),
            helper.make_tensor_value_info("positions", TensorProto.INT64, [1, "n"]),
            helper.make_tensor_value_info("segments", TensorProto.INT64, [1, "n"]),
        ]
        outputs = [helper.make_tensor_value_info("states", TensorProto.FLOAT, None)]
        graph = helper.make_graph(self.nodes, "encoder", inputs, outputs, self.constants)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(_CONTRIB, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=8)

    def _bias(self, name: str) -> list[Floats]:
        return [self.weights[f"{name}.bias"]] if f"{name}.bias" in self.weights else []


def build_graph(weights: Checkpoint, config: dict[str, Any], *, first_token_only: bool) -> ModelProto:
    """The model's last hidden states, or a cross-encoder's score if it has a classifier.

    With `first_token_only`, the last layer works on the one token that is pooled.
    """
    builders = {"bert": _bert, "modernbert": _modernbert}
    if config.get("model_type") not in builders:
        raise ValueError(
            f"it is of type {config.get('model_type')!r}, and only BERT and ModernBERT are built"
        )
    graph = _Graph(weights, config)
    return graph.finish(builders[config["model_type"]](graph, first_token_only))


def build_skimming_graph(weights: Checkpoint, config: dict[str, Any]) -> ModelProto:
    """A ModernBERT's first token at half the cost: early on, it drops the tokens that get least attention."""
    graph = _Graph(weights, config)
    return graph.finish(_modernbert(graph, first_token_only=True, skimming=True))


def token_table(weights: Checkpoint) -> Floats:
    """The embedding of each token."""
    name = "embeddings.tok_embeddings.weight"
    return weights[name if name in weights else "embeddings.word_embeddings.weight"]


def _scale(weight: Floats, levels: int) -> Floats:
    scale: Floats = np.maximum(np.abs(weight).max(axis=-1, keepdims=True), 1e-12) / np.float32(levels)
    return scale


def _bert(g: _Graph, first_token_only: bool) -> str:
    x = g.op(
        "Add", "embeddings", g.op("Gather", g.weights["embeddings.position_embeddings.weight"], "positions")
    )
    x = g.op("Add", x, g.op("Gather", g.weights["embeddings.token_type_embeddings.weight"], "segments"))
    x = g.norm(x, "embeddings.LayerNorm")
    layers = g.config["num_hidden_layers"]
    for number in range(layers):
        name = f"encoder.layer.{number}"
        mixed = g.attend(
            *(g.blockwise_linear(x, f"{name}.attention.self.{part}") for part in ("query", "key", "value"))
        )
        if first_token_only and number == layers - 1:
            x, mixed = g.first_token(x), g.first_token(mixed)
        x = g.op("Add", x, g.linear(mixed, f"{name}.attention.output.dense"))
        x = g.norm(x, f"{name}.attention.output.LayerNorm")
        inner = g.activate(g.blockwise_linear(x, f"{name}.intermediate.dense"))
        x = g.op("Add", x, g.blockwise_linear(inner, f"{name}.output.dense"))
        x = g.norm(x, f"{name}.output.LayerNorm")
    if "classifier.weight" in g.weights:
        return g.linear(g.op("Tanh", g.linear(g.first_token(x), "pooler.dense")), "classifier")
    return x


def _modernbert(g: _Graph, first_token_only: bool, skimming: bool = False) -> str:
    rotations = {kind: _rotation(g, kind) for kind in ("global", "local")}
    x, positions, window = g.norm("embeddings", "embeddings.norm"), "positions", _window(g, "positions")
    layers = g.config["num_hidden_layers"]
    for number in range(layers):
        name = f"layers.{number}"
        kind = "local" if number % g.config.get("global_attn_every_n_layers", 3) else "global"
        normed = g.norm(x, f"{name}.attn_norm") if number else x
        query, key, value = g.linears(normed, f"{name}.attn.Wqkv", 3)
        query, key = (
            g.op("RotaryEmbedding", part, positions, *rotations[kind], domain=_CONTRIB)
            for part in (query, key)
        )
        if first_token_only and number == layers - 1:
            x, query = g.first_token(x), g.first_token(query)
            window = g.op("Gather", window, np.array([0]), axis=2)
        elif skimming and number == _SKIM_LAYER:
            kept = _most_attended(g, query, key)
            x, query, positions = (g.op("Gather", each, kept, axis=1) for each in (x, query, positions))
            window = _window(g, positions)
        mixed = g.attend(query, key, value, window if kind == "local" else "")
        x = g.op("Add", x, g.linear(mixed, f"{name}.attn.Wo"))
        inner, gate = g.linears(g.norm(x, f"{name}.mlp_norm"), f"{name}.mlp.Wi", 2)
        narrow = g.tokenwise_linear if skimming else g.blockwise_linear
        x = g.op("Add", x, narrow(g.op("Mul", g.activate(inner), gate), f"{name}.mlp.Wo"))
    return g.norm(x, "final_norm")


def _most_attended(g: _Graph, query: str, key: str) -> str:
    """The places of the first token, and then of those that it attends to most."""
    heads = g.config["num_attention_heads"]
    width = g.config["hidden_size"] // heads
    products = g.op("Reshape", g.op("Mul", key, g.first_token(query)), np.array([-1, heads, width]))
    logits = g.op("ReduceSum", products, np.array([2]), keepdims=0)
    attention = g.op("Softmax", g.op("Mul", logits, np.array(width**-0.5, np.float32)), axis=0)
    total = g.op("ReduceSum", attention, np.array([1]), keepdims=0)
    is_first = g.op("Equal", g.op("Squeeze", "positions", np.array([0])), np.array(0))
    length = g.op("Shape", total)
    share = g.op("Mul", g.op("Cast", length, to=TensorProto.FLOAT), np.array(_SKIM_SHARE, np.float32))
    count = g.op("Add", g.op("Cast", share, to=TensorProto.INT64), np.array(_SKIM_LEAST))
    return g.largest(g.op("Where", is_first, np.array(np.inf, np.float32), total), g.op("Min", count, length))


def _rotation(g: _Graph, kind: str) -> tuple[str, str]:
    # transformers 5 moved these settings into `rope_parameters`.
    layer_type = "full_attention" if kind == "global" else "sliding_attention"
    theta = g.config.get(f"{kind}_rope_theta") or g.config["rope_parameters"][layer_type]["rope_theta"]
    width = g.config["hidden_size"] // g.config["num_attention_heads"]
    angles = np.outer(np.arange(MAX_TOKENS), theta ** (-np.arange(0, width, 2) / width))
    return g.constant(np.cos(angles).astype(np.float32)), g.constant(np.sin(angles).astype(np.float32))


def _window(g: _Graph, positions: str) -> str:
    """The attention bias that hides distant tokens from the local layers."""
    rows, columns = (g.op("Unsqueeze", positions, np.array(axes)) for axes in ([1, 3], [1, 2]))
    distance = g.op("Abs", g.op("Sub", rows, columns))
    far = g.op("Greater", distance, np.array(g.config["local_attention"] // 2))
    return g.op("Where", far, np.array(-1e4, np.float32), np.array(0, np.float32))
