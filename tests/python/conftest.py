import textwrap
from pathlib import Path

import pytest

import ingot

DIGITS = Path(__file__).parents[2] / "examples" / "digits"


@pytest.fixture(scope="session")
def compiled(tmp_path_factory):
    """Compiles the text of a YAML graph, less its version."""

    def compile_text(text, **options):
        folder = tmp_path_factory.mktemp("it's é")
        (folder / "model.yaml").write_text("version: 1\n" + textwrap.dedent(text))
        return ingot.compile(folder / "model.yaml", folder / "out", **options)

    return compile_text


@pytest.fixture(scope="session")
def digits(tmp_path_factory):
    return ingot.compile(
        DIGITS / "model.onnx", tmp_path_factory.mktemp("digits"), weights="external"
    )
