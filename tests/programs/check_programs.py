#!/usr/bin/env python3
"""Runs published programs as they are, and again with ingot in the place of `onnxruntime`.

Each gives words, which must be the same, and numbers, which must be close.
"""

import argparse
import importlib
import multiprocessing
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

ROOT = Path(__file__).parents[2]
VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
Work = Callable[[], tuple[Any, Any]]


def rapidocr() -> Work:
    from rapidocr import RapidOCR

    engine = RapidOCR(params={"Global.log_level": "error"})

    def read() -> tuple[Any, Any]:
        page = engine(ROOT / "docs" / "images" / "report.png")
        return page.txts, page.scores

    return read


def magika() -> Work:
    from magika import Magika

    engine, files = Magika(), sorted(f for f in (ROOT / "examples").rglob("*") if f.is_file())

    def identify() -> tuple[Any, Any]:
        results = engine.identify_paths(files)
        return [str(r.output.label) for r in results], [r.score for r in results]

    return identify


def piper() -> Work:
    from huggingface_hub import hf_hub_download
    from piper import PiperVoice, SynthesisConfig

    model, config = (hf_hub_download("rhasspy/piper-voices", VOICE + end) for end in ("", ".json"))
    voice, steady = PiperVoice.load(model, config), SynthesisConfig(noise_scale=0, noise_w_scale=0)

    def speak() -> tuple[Any, Any]:
        chunks = voice.synthesize("The night train leaves at nine. Do not be late.", steady)
        sentences = [chunk.audio_float_array for chunk in chunks]
        return list(map(len, sentences)), np.concatenate(sentences)

    return speak


def silero_vad() -> Work:
    import torch
    from silero_vad import get_speech_timestamps, load_silero_vad

    speech = np.pad(piper()()[1], 20_000)
    times = np.arange(0, 3 * len(speech), 22_050 / 16_000)
    sound = torch.tensor(np.interp(times, np.arange(3 * len(speech)), np.tile(speech, 3))).float()
    model = load_silero_vad(onnx=True)
    return lambda: (get_speech_timestamps(sound, model), model.audio_forward(sound, 16_000).numpy())


PROGRAMS = {program.__name__: program for program in (rapidocr, magika, piper, silero_vad)}


def run(name: str, runtime: str) -> tuple[Any, Any, float]:
    """In a process of its own. Also returns the seconds of a later call."""
    sys.modules["onnxruntime"] = importlib.import_module(runtime)
    work = PROGRAMS[name]()
    words, numbers = work()
    seconds = []
    for _ in range(3):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return words, np.asarray(numbers), sorted(seconds)[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=PROGRAMS, metavar="PROGRAM")
    failed = False
    for name in parser.parse_args().names:
        results = []
        for runtime in ("onnxruntime", "ingot"):
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                results.append(pool.apply(run, (name, runtime)))
        (want, wanted_numbers, peers), (got, numbers, own) = results
        error = np.abs(numbers - wanted_numbers).max() if got == want and len(want) else np.inf
        failed |= not error < 2e-3
        print(
            f"{'ok  ' if error < 2e-3 else 'FAIL'} {name}: {len(got)} results, off by {error:.2g}; "
            f"{1e3 * own:.0f} ms, and {1e3 * peers:.0f} on ONNX Runtime"
        )
    sys.exit(failed)


if __name__ == "__main__":
    main()
