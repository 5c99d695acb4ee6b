#!/usr/bin/env python3
"""Speaks a text into a WAV file, with a compiled Piper voice."""

import argparse
import json
import subprocess
import unicodedata
import wave
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import ingot


def clauses(text: str, language: str) -> list[str]:
    """In the phonetic spelling of eSpeak NG, on which the voices were trained."""
    command = ["espeak-ng", "-q", "--ipa", "-v", language, "--stdin"]
    spelt = subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True)
    return [line.strip() for line in spelt.stdout.splitlines() if line.strip()]


def spoken(clause: str, model: ingot.Model, voice: dict[str, Any]) -> NDArray[np.float32]:
    table, style = voice["phoneme_id_map"], voice["inference"]
    phonemes = [symbol for symbol in unicodedata.normalize("NFD", clause) if symbol in table]
    ids = [table[symbol][0] for symbol in "_".join(["^", *phonemes, ".", "$"])]
    scales = [style["noise_scale"], style["length_scale"], style["noise_w"]]
    inputs = {
        "input": np.array([ids]),
        "input_lengths": np.array([len(ids)]),
        "scales": np.array(scales, np.float32),
    }
    return np.ravel(model.run(inputs)["output"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("artifact", type=Path)
    parser.add_argument("voice", type=Path, help="the voice's .onnx.json")
    parser.add_argument("text")
    parser.add_argument("output", type=Path)
    args = parser.parse_args()
    voice, model = json.loads(args.voice.read_bytes()), ingot.load(args.artifact)
    parts = [
        spoken(clause, model, voice) for clause in clauses(args.text, voice["espeak"]["voice"])
    ]
    if not parts:
        parser.error("the text has nothing to speak")
    samples, rate = np.concatenate(parts), voice["audio"]["sample_rate"]
    with wave.open(str(args.output), "wb") as sound:
        sound.setnchannels(1)
        sound.setsampwidth(2)
        sound.setframerate(rate)
        sound.writeframes((samples.clip(-1, 1) * 32767).astype(np.int16).tobytes())
    print(f"{len(samples) / rate:.1f} s of speech")


if __name__ == "__main__":
    main()
