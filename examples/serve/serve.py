#!/usr/bin/env python3
"""Serves sentence embeddings on Ray Serve. A POST of a text gives its unit vector, as JSON."""

import argparse
import asyncio
import logging
from pathlib import Path
from typing import Any

import numpy as np
import ray
from numpy.typing import NDArray
from ray import serve
from starlette.requests import Request
from starlette.responses import JSONResponse
from tokenizers import Tokenizer

import ingot

MOST_TOKENS, LARGEST_BATCH = 256, 16
log = logging.getLogger("ray.serve")


class Encoder:
    """Takes up the artifact's weights again when `ingot weights` has replaced them."""

    def __init__(self, artifact: Path) -> None:
        self.artifact = artifact
        self.stamp = self.current_stamp()
        self.model = ingot.load(artifact, threads=1)

    def current_stamp(self) -> tuple[int, int]:
        status = (self.artifact / "model.weights").stat()
        return status.st_ino, status.st_mtime_ns

    def __call__(self, inputs: dict[str, NDArray[np.int64]]) -> Any:
        try:
            if (stamp := self.current_stamp()) != self.stamp:
                self.model, self.stamp = ingot.load(self.artifact, threads=1), stamp
        except (OSError, ingot.Error) as error:
            log.warning("the old weights stay: %s", error)
        return self.model.run(inputs)["last_hidden_state"]


class Embedder:
    def __init__(self, encoder: type, model: Path, tokenizer: Path) -> None:
        self.encode = encoder(model)
        self.tokenizer = Tokenizer.from_file(str(tokenizer))
        self.tokenizer.enable_padding()
        self.tokenizer.enable_truncation(MOST_TOKENS)

    def embed(self, texts: list[str]) -> Any:
        encoded = self.tokenizer.encode_batch(texts)
        mask = np.array([e.attention_mask for e in encoded])
        inputs = {
            "input_ids": np.array([e.ids for e in encoded]),
            "token_type_ids": np.array([e.type_ids for e in encoded]),
            "attention_mask": mask,
        }
        sums = np.einsum("btc,bt->bc", self.encode(inputs), mask.astype(np.float32))
        return (sums / np.linalg.norm(sums, axis=1, keepdims=True)).tolist()

    @serve.batch(max_batch_size=LARGEST_BATCH, batch_wait_timeout_s=0.002)
    async def embed_together(self, texts: list[str]) -> Any:
        # A run releases the GIL, so the replica gathers its next batch meanwhile.
        return await asyncio.to_thread(self.embed, texts)

    async def __call__(self, request: Request) -> JSONResponse:
        try:
            text = (await request.body()).decode()
        except UnicodeDecodeError:
            return JSONResponse({"error": "the text is not UTF-8"}, status_code=400)
        return JSONResponse(await self.embed_together(text))


def start(encoder: type, model: Path, tokenizer: Path, replicas: int, port: int) -> None:
    if not ray.is_initialized():
        ray.init(include_dashboard=False)
    serve.start(http_options={"host": "127.0.0.1", "port": port})
    deployment = serve.deployment(
        num_replicas=replicas,
        max_ongoing_requests=2 * LARGEST_BATCH,
        logging_config={"enable_access_log": False},
    )(Embedder)
    serve.run(deployment.bind(encoder, model.absolute(), tokenizer.absolute()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("artifact", type=Path, help="compiled with --replaceable")
    parser.add_argument("tokenizer", type=Path, help="the model's tokenizer.json")
    parser.add_argument("--replicas", type=int, default=2, help="each takes one core")
    parser.add_argument("--port", type=int, default=8000)
    args = parser.parse_args()
    if not (args.artifact / "model.weights").exists():
        parser.error(f"{args.artifact} is no artifact that was compiled with --replaceable")
    start(Encoder, args.artifact, args.tokenizer, args.replicas, args.port)
    print(f"Serving on http://127.0.0.1:{args.port}; Ctrl-C ends it.", flush=True)
    asyncio.run(asyncio.Event().wait())


if __name__ == "__main__":
    main()
