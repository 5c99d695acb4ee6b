"""YOLOv8n and a ResNet-18 UNet for segmentation, with seeded random weights in float16."""

from pathlib import Path

import torch
from torch import nn

import zoo

BATCHES = {"yolo": 1, "segmenter": 1}
SIDES = {"yolo": 640, "segmenter": 256}


@torch.no_grad()
def yolo() -> nn.Module:
    """The batch norms take the input's statistics: otherwise the signal dies out."""
    from ultralytics.nn.tasks import DetectionModel

    model = DetectionModel("yolov8n.yaml", verbose=False)
    model.model[-1].export, model.model[-1].format = True, "onnx"
    for layer in model.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.momentum = 1.0
            layer.weight.fill_(0.25)  # At 1, so many random layers magnify rounding errors.
    model.train()(inputs("yolo")["images"].float())
    return model


def segmenter() -> nn.Module:
    from segmentation_models_pytorch import Unet

    return Unet("resnet18", encoder_weights=None, classes=2)


def build(name: str, device: str) -> nn.Module:
    torch.manual_seed(0)
    return (yolo() if name == "yolo" else segmenter()).eval().half().to(device)


def inputs(name: str) -> zoo.Inputs:
    shape = BATCHES[name], 3, SIDES[name], SIDES[name]
    return {"images": torch.rand(*shape, generator=zoo.rng(0)).half()}


def write(name: str, folder: Path, device: str) -> None:
    """Exports the model for the sizes of `inputs`."""
    folder.mkdir(parents=True, exist_ok=True)
    example = (inputs(name)["images"].to(device),)
    torch.onnx.export(build(name, device), example, str(folder / "model.onnx"), dynamo=False)
