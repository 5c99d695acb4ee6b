"""A program that compiles PyTorch modules, given a folder. Never change it."""

import sys
import warnings

import torch

import ingot

warnings.filterwarnings("error", "ingot leaves")
module = torch.nn.Sequential(torch.nn.Linear(6, 8), torch.nn.ReLU()).eval()
x = torch.linspace(-2, 2, 30).reshape(5, 6)
with torch.no_grad():
    want = module(x)
    fast = torch.compile(module, backend="ingot", options={"winograd": False}, mode=None)
    torch.testing.assert_close(fast(x), want)

folder = ingot.compile(
    module, sys.argv[1], example_inputs=(x[:2],), dynamic_shapes={"input": {0: "batch"}}
)
torch.testing.assert_close(ingot.load(folder).run({"input": x})["output"], want)
