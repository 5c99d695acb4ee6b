#!/usr/bin/env python3
"""Exports a DETR from the hub as one ONNX file, from a picture's bytes to the boxes found in it."""

import argparse
import json
from pathlib import Path

import torch
from transformers import AutoImageProcessor, AutoModelForObjectDetection


class Detector(torch.nn.Module):
    def __init__(self, repository: str) -> None:
        super().__init__()
        self.network = AutoModelForObjectDetection.from_pretrained(repository)
        processor = AutoImageProcessor.from_pretrained(repository)
        self.mean = torch.tensor(processor.image_mean) * 255
        self.deviation = torch.tensor(processor.image_std) * 255

    def forward(self, picture: torch.Tensor) -> tuple[torch.Tensor, ...]:
        pixels = (picture.float() - self.mean) / self.deviation
        found = self.network(pixels.permute(2, 0, 1)[None])
        scores, labels = found.logits[0].softmax(-1)[:, :-1].max(-1)  # The last is "nothing".
        centres, sizes = found.pred_boxes[0].split(2, -1)
        boxes = torch.cat([centres - sizes / 2, centres + sizes / 2], -1)
        sure = scores > 0.7
        return boxes[sure], scores[sure], labels[sure]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="gets model.onnx and labels.json")
    parser.add_argument("--repository", default="facebook/detr-resnet-50")
    args = parser.parse_args()
    detector = Detector(args.repository).eval()
    args.folder.mkdir(parents=True, exist_ok=True)
    torch.onnx.export(
        detector,
        (torch.zeros(480, 640, 3, dtype=torch.uint8),),
        str(args.folder / "model.onnx"),
        input_names=["picture"],
        output_names=["boxes", "scores", "labels"],
        dynamic_axes={"picture": {0: "height", 1: "width"}},
        dynamo=False,
    )
    (args.folder / "labels.json").write_text(json.dumps(detector.network.config.id2label))


if __name__ == "__main__":
    main()
