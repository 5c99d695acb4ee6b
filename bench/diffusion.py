"""Stable Diffusion 1.5's UNet and VAE decoder, with seeded random weights in float16."""

import zlib
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

import zoo

BATCHES = {"unet": 2, "vae": 1}


class Unet(nn.Module):
    def __init__(self) -> None:
        from diffusers import UNet2DConditionModel

        super().__init__()
        self.net = UNet2DConditionModel(cross_attention_dim=768)

    def forward(self, latents: Tensor, step: Tensor, text: Tensor) -> Tensor:
        return self.net(latents, step, text).sample


def vae() -> nn.Module:
    from diffusers import AutoencoderKL

    return AutoencoderKL(
        down_block_types=("DownEncoderBlock2D",) * 4,
        up_block_types=("UpDecoderBlock2D",) * 4,
        block_out_channels=(128, 256, 512, 512),
        layers_per_block=2,
    ).decoder


@torch.no_grad()
def build(name: str, device: str) -> nn.Module:
    """Each parameter is a stretch of one list of numbers: drawing them all takes a long time."""
    with torch.device("meta"):
        model = (Unet() if name == "unet" else vae()).half()
    model.to_empty(device=device).eval()
    longest = max(p.numel() for p in model.parameters())
    noise = torch.from_numpy(np.random.default_rng(0).standard_normal(longest + 2**20, np.float32))
    noise = noise.to(device)
    for path, p in model.named_parameters():
        own = noise[zlib.crc32(path.encode()) % 2**20 :][: p.numel()].view(p.shape)
        if p.ndim > 1:
            p.copy_(own * p[0].numel() ** -0.5)
        else:
            p.copy_(own * 0.1 + (0 if path.endswith("bias") else 1))
    return model


def inputs(name: str) -> zoo.Inputs:
    batch, g = BATCHES[name], zoo.rng(0)
    tensors = {"latents": torch.randn(batch, 4, 64, 64, generator=g).half()}
    if name == "unet":
        tensors["step"] = torch.full((batch,), 500)
        tensors["text"] = torch.randn(batch, 77, 768, generator=g).half()
    return tensors


def write(name: str, folder: Path, device: str) -> None:
    """Exports the model for the sizes of `inputs`."""
    model = build(name, device)
    example = {key: x.to(device) for key, x in inputs(name).items()}
    folder.mkdir(parents=True, exist_ok=True)
    torch.onnx.export(
        model,
        tuple(example.values()),
        str(folder / "model.onnx"),
        input_names=list(example),
        dynamo=True,
        verbose=False,
    )
