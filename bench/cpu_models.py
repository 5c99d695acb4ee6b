#!/usr/bin/env python3
"""Times whole models on the CPU against ONNX Runtime and OpenVINO, and checks all their answers.

    cpu_models.py --threads 2                         every case of every model of zoo.py
    cpu_models.py minilm:b1_s16,b1_s128 resnet50:b1   chosen cases
    cpu_models.py FOLDER --artifact out --seconds 5   any model folder, compiled already

All three are called through their C interfaces from one native loop, on the same input arrays and
with their outputs bound, so no figure includes Python.
"""

import argparse
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing
from importlib.metadata import version
from pathlib import Path

import onnx

from artifact import DEFAULT_INGOT, Artifact, compile_model
from cpu_peers import OnnxRuntime, OpenVino
from model_folders import ZOO, case_title, choose_cases, read_tensors
from timing import check_answer, markdown_row, markdown_table, median_microseconds, microseconds

Peer = OnnxRuntime | OpenVino
PEERS: dict[str, type[Peer]] = {"onnxruntime": OnnxRuntime, "openvino": OpenVino}


def with_fixed_shapes(model: Path, case: Path, copy: Path) -> Path:
    proto = onnx.load(model)
    del proto.graph.value_info[:]
    for side, infos in (("inputs", proto.graph.input), ("expected", proto.graph.output)):
        tensors = read_tensors(case / side, [info.name for info in infos])
        for info in infos:
            dims = info.type.tensor_type.shape.dim
            for dim, size in zip(dims, tensors[info.name].shape, strict=True):
                dim.dim_value = size
    onnx.save(proto, copy)
    return copy


def median_times(
    case: Path, artifacts: Mapping[str, Artifact], peers: Mapping[str, Peer], seconds: float | None
) -> dict[str, float]:
    inputs = read_tensors(case / "inputs", next(iter(artifacts.values())).input_names)
    bound = {who: artifact.bind(inputs) for who, artifact in artifacts.items()}
    outputs = next(iter(bound.values()))[1]
    bound |= {who: (peer.bind(inputs, outputs), outputs) for who, peer in peers.items()}
    limit_file = case.parent / "l2_limit.txt"
    l2_limit = float(limit_file.read_text()) if limit_file.exists() else None
    for who, (run, results) in bound.items():
        for result in results.values():
            result.fill(-1)
        run()
        for name, want in read_tensors(case / "expected", results).items():
            check_answer(f"{who} on {case}", results[name], want, l2_limit)

    return median_microseconds({who: run for who, (run, _) in bound.items()}, seconds)


def time_case(
    case: Path, artifacts: Mapping[str, Artifact], peers: Mapping[str, Peer], seconds: float | None
) -> list[str]:
    times = median_times(case, artifacts, peers, seconds)
    cells = [microseconds(time) for time in times.values()]
    if peers:
        fastest = min(times[who] for who in peers)
        cells.append(", ".join(f"{fastest / times[who]:.2f}x" for who in artifacts))
    return cells


def time_cases(model: Path, cases: list[Path], options: argparse.Namespace) -> Iterator[list[str]]:
    with ExitStack() as stack:
        libraries = {str(folder): next(folder.glob("lib*.so")) for folder in options.artifact}
        if not libraries:
            # A new path each time, since a process loads a path only once.
            scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            libraries["ingot"] = compile_model(options.ingot, model, scratch / "artifact")
        artifacts = {
            who: stack.enter_context(Artifact(library, options.threads))
            for who, library in libraries.items()
        }
        peers = {
            who: stack.enter_context(closing(PEERS[who](model, options.threads)))
            for who in options.peers
        }
        for case in cases:
            yield time_case(case, artifacts, peers, options.seconds)


def time_model(choice: str, options: argparse.Namespace, scratch: Path) -> Iterator[list[str]]:
    name, cases = choose_cases(choice, options.exporter, options.models or scratch)
    for group in [[case] for case in cases] if options.fixed_shapes else [cases]:
        model = group[0].parent / "model.onnx"
        if options.fixed_shapes:
            model = with_fixed_shapes(model, group[0], scratch / "fixed.onnx")
        for case, cells in zip(group, time_cases(model, group, options), strict=True):
            yield [case_title(name, case), *cells]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("choices", nargs="*", default=ZOO, metavar="MODEL[:CASE,...]", help="a name or a folder")
    add("--ingot", type=Path, default=DEFAULT_INGOT)
    add("--threads", type=int, default=1)
    add("--seconds", type=float, help="time each case for this long, instead of 21 rounds")
    add("--peers", nargs="*", choices=PEERS, default=list(PEERS), help="none: ingot alone")
    add("--artifact", type=Path, action="append", default=[], help="repeat it to compare several")
    add("--exporter", choices=["dynamo", "legacy"], default="dynamo")
    add("--models", type=Path, help="find and keep the exports here, as NAME-EXPORTER")
    add("--fixed-shapes", action="store_true", help="give all three static shapes")
    options = parser.parse_args()
    if options.artifact and len(options.choices) > 1:
        parser.error("--artifact goes with one model")
    for folder in options.artifact:
        if not any(folder.glob("lib*.so")):
            parser.error(f"{folder} is not an artifact")
    return options


def main() -> None:
    options = parse_options()
    print(f"Microseconds per call in f32 on {options.threads} thread(s).\n")
    header = ["Model (batch, seq)", *map(str, options.artifact or ["ingot"])]
    header += [f"{peer} {version(peer)}" for peer in options.peers]
    print(markdown_table([*header, "Against the faster"] if options.peers else header, []))
    with tempfile.TemporaryDirectory() as scratch:
        for choice in options.choices:
            for row in time_model(choice, options, Path(scratch)):
                print(markdown_row(row), flush=True)


if __name__ == "__main__":
    main()
