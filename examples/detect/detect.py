#!/usr/bin/env python3
"""Draws on a picture the boxes that a compiled DETR finds in it."""

import argparse
import json
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageOps

import ingot


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("artifact", type=Path)
    parser.add_argument("labels", type=Path, help="the labels.json that export.py wrote")
    parser.add_argument("picture", type=Path)
    parser.add_argument("output", type=Path)
    args = parser.parse_args()
    names = json.loads(args.labels.read_bytes())
    picture = ImageOps.exif_transpose(Image.open(args.picture)).convert("RGB")

    # About the size that the model was trained on.
    scaled = ImageOps.contain(picture, (1024, 1024))
    found = ingot.load(args.artifact).run({"picture": np.array(scaled)})

    pen = ImageDraw.Draw(picture)
    for box, score, label in zip(found["boxes"], found["scores"], found["labels"], strict=True):
        corners = (box * np.tile(picture.size, 2)).round().astype(int).tolist()
        caption = f"{names[str(label)]} {score:.2f}"
        pen.rectangle(corners, outline="lime", width=3)
        pen.text((corners[0] + 6, corners[1] + 4), caption, fill="lime", font_size=16)
        print(caption, *corners)
    picture.save(args.output)


if __name__ == "__main__":
    main()
