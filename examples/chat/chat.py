#!/usr/bin/env python3
"""Streams the answers of SmolLM2-135M-Instruct. The first run exports and compiles it."""

import argparse
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer
from tokenizers.decoders import DecodeStream

import ingot

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
START, END = "<|im_start|>", "<|im_end|>"


def build(artifact: Path) -> None:
    from optimum.exporters.onnx import main_export

    with tempfile.TemporaryDirectory() as folder:
        main_export(MODEL, folder, task="text-generation-with-past", do_validation=False)
        model = Path(folder, "model.onnx")
        ingot.compile(model, artifact, state="auto", last={"logits": 1}, quantize="int8")


class Conversation:
    """The session's cache holds all that was said, so each turn runs only its own tokens."""

    def __init__(self, model: ingot.Model, tokenizer: Tokenizer) -> None:
        self._session, self._tokenizer = model.session(), tokenizer
        self._names = [info.name for info in model.inputs]
        self._unread = self._encode(f"{START}system\nYou are a helpful assistant.{END}")

    def answer(self, question: str, most_tokens: int) -> Iterator[str]:
        self._unread += self._encode(f"\n{START}user\n{question}{END}\n{START}assistant\n")
        stream, end = DecodeStream(), self._encode(END)[0]
        for _ in range(most_tokens):
            token = self._next_token(self._unread)
            self._unread = [token]
            if token == end:
                return
            yield stream.step(self._tokenizer, token) or ""
        self._unread.append(end)

    def _encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text).ids)

    def _next_token(self, ids: list[int]) -> int:
        past = self._session.length
        inputs = {
            "input_ids": np.array([ids]),
            "attention_mask": np.ones((1, past + len(ids)), np.int64),
            "position_ids": past + np.arange(len(ids))[None],
        }
        logits = self._session.run({name: inputs[name] for name in self._names})["logits"]
        return int(logits[0, -1].argmax())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("questions", nargs="*", help="by default the lines of standard input")
    parser.add_argument("--artifact", type=Path, default=Path("out/chat"))
    parser.add_argument("--tokens", type=int, default=256, help="the most in one answer")
    args = parser.parse_args()
    if not (args.artifact / "manifest.json").exists():
        build(args.artifact)
    conversation = Conversation(ingot.load(args.artifact), Tokenizer.from_pretrained(MODEL))
    for question in args.questions or sys.stdin:
        start, count = time.perf_counter(), 0
        for piece in conversation.answer(question.strip(), args.tokens):
            print(piece, end="", flush=True)
            count += 1
        print(flush=True)
        print(f"[{count} tokens in {time.perf_counter() - start:.2f} s]", file=sys.stderr)


if __name__ == "__main__":
    main()
