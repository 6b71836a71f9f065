"""ci/check_includes.py, on this checkout and on planted faults."""

import runpy
import subprocess
import sys

import pytest


def check(root, tree):
    command = [sys.executable, root / "ci/check_includes.py", tree]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_this_checkout_keeps_the_directions(root):
    assert check(root, root).stderr == ""


def test_the_manual_has_a_row_for_each_folder(root):
    page = (root / "docs/internals/architecture.md").read_text()
    folders = runpy.run_path(root / "ci/check_includes.py")["MAY_INCLUDE"]
    assert [name for name in folders if f"`{name.removeprefix('harness/')}/`" not in page] == []


@pytest.mark.parametrize(
    ("file", "text", "said"),
    [
        ("harness/base/a.c", '#include "core/gate.h"', "base/ may not include harness/core/gate.h"),
        ("harness/sim/model/a.c", '#include "core/gate.h"', "a.c:1: harness/sim/ may not"),
        ("harness/sim/libraries/x/a.c", '#include "../../model/model.h"', "libraries/ may not"),
        ("harness/sim/kernels/a.c", '#include "sim/model/model.h"', "kernels/ may not"),
        ("allocators/pool/a.c", '#include "core/gate.h"', "allocators/ may not"),
        ("harness/new/a.c", "", "has no row"),
        ("fixtures/x/CMakeLists.txt", "vramlab_ship(a lib)", "nothing in fixtures/"),
    ],
)
def test_a_planted_fault_is_named(root, tmp_path, file, text, said):
    files = {"harness/core/gate.h": "", "harness/sim/model/model.h": "", file: text}
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    done = check(root, tmp_path)
    assert (done.returncode, said in done.stderr) == (1, True), done.stderr
