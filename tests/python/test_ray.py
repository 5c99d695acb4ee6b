import os
import subprocess
import sys

import numpy as np
import pytest
from conftest import DIGITS

pytest.importorskip("ray")


def test_the_example_scores_on_a_local_instance(tmp_path):
    example = DIGITS.with_name("ray_batches") / "batch_inference.py"
    files = [DIGITS / "model.onnx", DIGITS / "inputs" / "pixels.npy", tmp_path / "digits.npy"]
    # The last of these keeps Ray on the loopback address.
    local = {
        "RAY_ADDRESS": "local",
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    }
    subprocess.run(
        [sys.executable, example, *files], env=os.environ | local, check=True, timeout=300
    )
    assert (np.load(files[-1]) == np.load(DIGITS / "labels.npy")).sum() == 444
