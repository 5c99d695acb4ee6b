#!/usr/bin/env python3
"""Ranks sentences by how near their meaning is to a question, with a compiled all-MiniLM-L6-v2."""

import argparse
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

import ingot

SENTENCES = [
    "The night train to Vienna leaves at half past nine.",
    "Knead the dough for ten minutes, then let it rise.",
    "A slow query is often just a missing index.",
    "Our cat sleeps on the radiator all winter.",
    "Interest rates were left unchanged this month.",
]


def embed(texts: list[str], artifact: Path, tokenizer: Path) -> NDArray[np.float64]:
    """One unit vector for each text: the mean of its tokens' vectors."""
    encoder = Tokenizer.from_file(str(tokenizer))
    encoder.enable_padding()
    encoded = encoder.encode_batch(texts)
    mask = np.array([e.attention_mask for e in encoded])
    inputs = {
        "input_ids": np.array([e.ids for e in encoded]),
        "token_type_ids": np.array([e.type_ids for e in encoded]),
        "attention_mask": mask,
    }
    tokens = ingot.load(artifact).run(inputs)["last_hidden_state"]
    sums = (tokens * mask[:, :, None]).sum(axis=1)
    return np.asarray(sums / np.linalg.norm(sums, axis=1, keepdims=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("artifact", type=Path)
    parser.add_argument("tokenizer", type=Path, help="the model's tokenizer.json")
    parser.add_argument("question")
    args = parser.parse_args()
    vectors = embed([args.question, *SENTENCES], args.artifact, args.tokenizer)
    for similarity, sentence in sorted(zip(vectors[1:] @ vectors[0], SENTENCES, strict=True))[::-1]:
        print(f"{similarity:5.2f}  {sentence}")


if __name__ == "__main__":
    main()
