"""Very small models with random weights."""

from functools import cache
from importlib.resources import files

import torch
import transformers
from tokenizers import ByteLevelBPETokenizer

CHAT = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
MARKS = ["<|im_start|>", "<|im_end|>"]
SIZES = {"vocab_size": 900, "hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
LAYERS = {"intermediate_size": 64, "num_key_value_heads": 2, "max_position_embeddings": 512}


@cache
def pieces():
    trained = ByteLevelBPETokenizer()
    phrases = files("afterword.latent").joinpath("phrases.toml").read_text(encoding="utf-8")
    trained.train_from_iterator([phrases], SIZES["vocab_size"], show_progress=False, special_tokens=MARKS)
    return trained


def save_model(folder, kind="llama", *, seed=0, chat=CHAT):
    folder.mkdir(exist_ok=True)
    pieces().save(str(folder / "tokenizer.json"))
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_file=str(folder / "tokenizer.json"), eos_token=MARKS[1], pad_token=MARKS[1]
    )
    tokenizer.chat_template = chat
    tokenizer.save_pretrained(folder)
    config = transformers.AutoConfig.for_model(kind, **SIZES, **LAYERS, bos_token_id=0, eos_token_id=1)
    torch.manual_seed(seed)
    builder = transformers.AutoModel if kind == "bert" else transformers.AutoModelForCausalLM
    builder.from_config(config).save_pretrained(folder)
    return str(folder)
