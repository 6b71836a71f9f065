import subprocess
import sys

import pytest


@pytest.fixture
def script(sim, root, tmp_path):
    """Runs Python on the simulator, with CUDA started and the helpers of fixtures/kernels."""

    def run(body, flags=""):
        lines = [f"import sys; sys.path.insert(0, {str(root / 'fixtures/kernels')!r})"]
        lines += [
            "import ctypes, struct, time",
            "from driver import *",
            "from misuse import *",
            "start()",
        ]
        indent = min(len(line) - len(line.lstrip()) for line in body.splitlines() if line.strip())
        lines += [line[indent:] for line in body.splitlines()]
        (tmp_path / "script.py").write_text("\n".join(lines))
        return sim.run(flags, sys.executable, tmp_path / "script.py")

    return run


@pytest.fixture
def nvcc(tmp_path):
    def build(text, *flags):
        (tmp_path / "program.cu").write_text(text)
        subprocess.run(
            ["nvcc", "-w", *flags, "program.cu", "-o", "program"], cwd=tmp_path, check=True
        )
        return tmp_path / "program"

    return build
