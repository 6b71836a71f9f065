import importlib.util
import sys

import pytest


@pytest.fixture
def script(root):
    """The command for one of fixtures/frameworks. `like_cupy` needs nothing installed."""

    def command(name, framework, *words):
        folder = root / "fixtures/frameworks"
        if framework == "like_cupy":
            # While lines are counted, the hooks' bytecode imports our package.
            path = f"{folder / framework}:{root / 'harness/python'}"
            start = ["env", f"PYTHONPATH={path}", sys.executable]
            return [*start, folder / f"{name}.py", "cupy", *words]
        if not importlib.util.find_spec(framework):
            pytest.skip(f"needs {framework}")
        return [sys.executable, folder / f"{name}.py", framework, *words]

    return command
