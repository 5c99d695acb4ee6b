#!/usr/bin/env python3
"""Decoders with seeded weights, exported with their caches as Optimum names them.

    decoders.py FOLDER [NAME...]

Writes the small ones as model folders, each through both exporters.
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from torch import Tensor, nn

SMALL = {
    "vocab_size": 320,
    "hidden_size": 256,
    "intermediate_size": 384,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "num_hidden_layers": 2,
    "initializer_range": 0.08,
    "pad_token_id": 0,
}
RELATIVES: dict[str, tuple[str, dict[str, Any]]] = {
    "llama": ("LlamaForCausalLM", SMALL),
    "qwen2": ("Qwen2ForCausalLM", SMALL),
    "qwen3": ("Qwen3ForCausalLM", SMALL | {"head_dim": 128}),
    "mistral": ("MistralForCausalLM", SMALL | {"sliding_window": 16, "num_key_value_heads": 1}),
    "phi": ("PhiForCausalLM", SMALL),
    "gpt2": ("GPT2LMHeadModel", {"vocab_size": 321, "n_embd": 256, "n_head": 4, "n_layer": 2}),
}


def llama_of(vocabulary: int, hidden: int, inner: int, heads: int, kv: int, layers: int) -> Any:
    sizes = {
        "vocab_size": vocabulary,
        "hidden_size": hidden,
        "intermediate_size": inner,
        "num_attention_heads": heads,
        "num_key_value_heads": kv,
        "num_hidden_layers": layers,
    }
    return "LlamaForCausalLM", sizes | {
        "tie_word_embeddings": True,
        "max_position_embeddings": 8192,
    }


MODELS = RELATIVES | {
    "llama-1b": llama_of(128256, 2048, 8192, 32, 8, 16),
    "smollm-135m": llama_of(49152, 576, 1536, 9, 3, 30),
}


class WithCache(nn.Module):
    def __init__(self, net: Any) -> None:
        super().__init__()
        self.net = net

    def forward(
        self, ids: Tensor, mask: Tensor, positions: Tensor, past: list[Tensor]
    ) -> list[Tensor]:
        cache = transformers.DynamicCache()
        for layer in range(len(past) // 2):
            cache.update(past[2 * layer], past[2 * layer + 1], layer)
        logits = self.net(
            input_ids=ids, attention_mask=mask, position_ids=positions, past_key_values=cache
        ).logits
        return [logits, *(x for layer in cache.layers for x in (layer.keys, layer.values))]

    def cache_names(self, stem: str) -> list[str]:
        layers = range(self.net.config.num_hidden_layers)
        return [f"{stem}.{layer}.{part}" for layer in layers for part in ("key", "value")]

    def input_names(self) -> list[str]:
        return ["input_ids", "attention_mask", "position_ids", *self.cache_names("past_key_values")]

    def output_names(self) -> list[str]:
        return ["logits", *self.cache_names("present")]

    def inputs(self, batch: int, new: int, cached: int, padding: int = 0) -> tuple[Any, ...]:
        """The last sequence is padded on the left."""
        config, device = self.net.config, self.net.device
        heads = getattr(config, "num_key_value_heads", config.num_attention_heads)
        depth = (
            getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
        )
        mask = torch.ones(batch, cached + new, dtype=torch.int64, device=device)
        mask[-1, :padding] = 0
        past = [
            torch.randn(batch, heads, cached, depth, dtype=self.net.dtype, device=device)
            for _ in self.cache_names("")
        ]
        ids = torch.randint(1, config.vocab_size, (batch, new), device=device)
        return ids, mask, (mask.cumsum(1) - 1).clamp(min=0)[:, cached:].contiguous(), past


def build(name: str, dtype: torch.dtype = torch.float32, device: str = "cpu") -> WithCache:
    torch.manual_seed(0)
    kind, config = MODELS[name]
    model = getattr(transformers, kind)
    with torch.device(device):
        net = model(model.config_class(**config))
    for parameter in net.parameters():
        if parameter.dim() == 1:  # Or the norms' scales and the biases would not count.
            parameter.data += 0.1 * torch.randn_like(parameter)
    return WithCache(net.to(dtype)).eval().requires_grad_(False)


def export(model: WithCache, path: Path, exporter: str = "dynamo") -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    new, cached = {0: "batch", 1: "seq"}, {0: "batch", 2: "past"}
    axes = [new, {0: "batch", 1: "total"}, new]
    all_cached = [cached] * len(model.cache_names(""))
    options: dict[str, Any] = {"dynamic_shapes": (*axes, all_cached), "verbose": False}
    if exporter == "legacy":
        options = {"dynamic_axes": dict(zip(model.input_names(), axes + all_cached, strict=True))}
    torch.onnx.export(
        model,
        model.inputs(2, 3, 5),
        str(path),
        input_names=model.input_names(),
        output_names=model.output_names(),
        dynamo=exporter == "dynamo",
        **options,
    )


def write_cases(model: WithCache, folder: Path) -> None:
    cases = {
        "prompt": (1, 45, 0),
        "token": (1, 1, 300),
        "padded": (3, 1, 70, 37),
        "more": (2, 9, 40, 5),
    }
    for name, sizes in cases.items():
        ids, mask, positions, past = model.inputs(*sizes)
        sides = {
            "inputs": zip(model.input_names(), [ids, mask, positions, *past], strict=True),
            "expected": zip(model.output_names(), model(ids, mask, positions, past), strict=True),
        }
        for side, tensors in sides.items():
            (folder / f"case_{name}" / side).mkdir(parents=True, exist_ok=True)
            for port, tensor in tensors:
                np.save(folder / f"case_{name}" / side / f"{port}.npy", tensor.numpy())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", default=list(RELATIVES))
    args = parser.parse_args()
    for name in args.names:
        for exporter in ("dynamo", "legacy"):
            model, folder = build(name), args.folder / f"{name}-{exporter}"
            export(model, folder / "model.onnx", exporter)
            write_cases(model, folder)


if __name__ == "__main__":
    main()
