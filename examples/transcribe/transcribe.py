#!/usr/bin/env python3
"""Prints what is said in a sound file, with Whisper's compiled encoder and merged decoder."""

import argparse
import json
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer
from transformers import WhisperFeatureExtractor

import ingot

RATE, WINDOW_SECONDS = 16000, 30


def read_sound(path: Path) -> NDArray[np.float32]:
    command = ["ffmpeg", "-v", "error", "-i", f"file:{path}", "-ac", "1", "-ar", str(RATE)]
    done = subprocess.run([*command, "-f", "f32le", "-"], stdout=subprocess.PIPE, check=False)
    if done.returncode != 0:
        raise SystemExit(f"ffmpeg cannot read {path}")
    return np.frombuffer(done.stdout, np.float32)


def decode(
    decoder: ingot.Model, heard: NDArray[np.float32], prompt: list[int], rules: dict[str, Any]
) -> Iterator[int]:
    """The first run computes the keys of what was heard, and the session keeps them."""
    session, ids = decoder.session(), prompt
    while session.length + len(ids) <= rules["max_length"]:
        is_first = session.length == 0
        inputs = {
            "input_ids": np.array([ids]),
            "encoder_hidden_states": heard,
            "use_cache_branch": np.array([not is_first]),
        }
        logits = session.run(inputs)["logits"][0, -1]
        logits[rules["suppress_tokens"]] = -np.inf
        ids = [int(logits[: rules["eos_token_id"] + 1].argmax())]  # The rest are no text.
        if ids[0] == rules["eos_token_id"]:
            return
        yield ids[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("export", type=Path, help="Optimum's folder")
    parser.add_argument("encoder", type=Path)
    parser.add_argument("decoder", type=Path)
    parser.add_argument("sound", type=Path)
    parser.add_argument("--language", default="en")
    args = parser.parse_args()
    tokenizer = Tokenizer.from_file(str(args.export / "tokenizer.json"))
    rules = json.loads((args.export / "generation_config.json").read_bytes())
    features = WhisperFeatureExtractor.from_pretrained(args.export)
    words = ("startoftranscript", args.language, "transcribe", "notimestamps")
    vocabulary = tokenizer.get_vocab()
    if f"<|{args.language}|>" not in vocabulary:
        parser.error(f"the model knows no language {args.language!r}")
    prompt = [vocabulary[f"<|{word}|>"] for word in words]

    encoder, decoder = ingot.load(args.encoder), ingot.load(args.decoder)
    sound = read_sound(args.sound)
    for start in range(0, len(sound), RATE * WINDOW_SECONDS):
        mel = features(sound[start:][: RATE * WINDOW_SECONDS], sampling_rate=RATE).input_features
        heard = encoder.run({"input_features": np.asarray(mel)})["last_hidden_state"]
        print(tokenizer.decode(list(decode(decoder, heard, prompt, rules))).strip(), flush=True)


if __name__ == "__main__":
    main()
