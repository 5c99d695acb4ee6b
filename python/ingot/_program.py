"""Starts the command-line compiler, which a wheel carries."""

import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import NoReturn

from ingot._error import Error

StrPath = str | os.PathLike[str]
BUNDLED_PROGRAM = Path(__file__).with_name("bin") / "ingot"


def program() -> Path:
    found = BUNDLED_PROGRAM if BUNDLED_PROGRAM.exists() else shutil.which("ingot")
    if found is None:
        raise Error("cannot start the compiler: the program ingot is not on PATH")
    return Path(found)


def _environment() -> dict[str, str]:
    """With the extra `toolchain`, its compiler is the last that the program finds."""
    zig = find_spec("ziglang")
    folders = [*os.get_exec_path(), *((zig and zig.submodule_search_locations) or ())]
    return {**os.environ, "PATH": os.pathsep.join(folders)}


def run(name: str, *arguments: StrPath) -> str:
    """Returns what the command prints. On a terminal, a long compile shows its progress there."""
    command: list[StrPath] = [program(), name, "--quiet", *arguments]
    environment = _environment()
    terminals = [os.dup(2)] if os.isatty(2) else []
    if terminals:
        environment["INGOT_PROGRESS_FD"] = str(terminals[0])
    try:
        done = subprocess.run(
            command,
            capture_output=True,
            text=True,
            errors="replace",
            env=environment,
            pass_fds=terminals,
        )
    except OSError as error:
        raise Error(f"cannot start the compiler: {error}") from error
    finally:
        for terminal in terminals:
            os.close(terminal)
    if done.returncode != 0:
        message = done.stderr.strip().removeprefix("error: ")
        raise Error(message or f"the compiler ended with status {done.returncode}")
    sys.stderr.write(done.stderr)
    return done.stdout


def main() -> NoReturn:
    """The `ingot` command."""
    os.execve(BUNDLED_PROGRAM, ["ingot", *sys.argv[1:]], _environment())
