"""An optional low-rank adapter (LoRA) on the model's attention. It leaves the weights as they are."""

from functools import partial

from torch import Tensor, nn
from transformers.pytorch_utils import Conv1D

from afterword.home.errors import InputError
from afterword.latent.reader import Reader


def attach_adapter(reader: Reader, rank: int) -> nn.ModuleList:
    """Add a trainable correction to each attention projection, and return them. Rank zero adds none."""
    corrections = nn.ModuleList()
    if rank == 0:
        return corrections
    for name, layer in reader.model.named_modules():
        if isinstance(layer, nn.Linear | Conv1D) and ("attn" in name or "attention" in name):
            outputs, inputs = layer.weight.shape if isinstance(layer, nn.Linear) else layer.weight.T.shape
            down, up = nn.Linear(inputs, rank, bias=False), nn.Linear(rank, outputs, bias=False)
            nn.init.zeros_(up.weight)
            corrections.append(nn.Sequential(down, up))
            layer.register_forward_hook(partial(_corrected, corrections[-1]))
    if not corrections:
        raise InputError("This model has no attention layers to adapt; train without --lora.")
    reader.adapted = True
    return corrections


def _corrected(correction: nn.Module, layer: nn.Module, inputs: tuple[Tensor], output: Tensor) -> Tensor:
    change: Tensor = correction(inputs[0].float())
    return output + change.to(output.dtype)
