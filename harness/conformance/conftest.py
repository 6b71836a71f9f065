"""Building allocators, ours and the fixtures, with a defect planted in them."""

import functools
import json
import re
import subprocess
from pathlib import Path

import pytest

_HEADERS = ("cuda", "cuda_runtime_api", "inttypes", "pthread", "stdio", "stdlib", "string")
_LIBRARY = ("support", "strategies", "decorators", "facade")


@pytest.fixture(scope="session")
def compiler(root, cuda_include, tmp_path_factory):
    """Reading CUDA's headers is half the work of compiling a file, so they are precompiled."""
    includes = [
        cuda_include,
        *(root / name for name in ("harness/include", "allocators/include", "allocators")),
    ]
    command = [
        "cc",
        "-w",
        "-pipe",
        "-fPIC",
        "-fexceptions",
        "-D_GNU_SOURCE",
        *(f"-I{path}" for path in includes),
    ]
    header = tmp_path_factory.mktemp("header") / "all.h"
    header.write_text("".join(f"#include <{name}.h>\n" for name in _HEADERS))
    subprocess.run([*command, header], check=True)
    return [*command, "-include", header]


@pytest.fixture(scope="session")
def compiled(compiler, tmp_path_factory):
    """Each unpatched file is compiled once, so that a defect costs one file."""

    @functools.cache
    def object_of(source, *flags):
        output = tmp_path_factory.mktemp("object") / f"{source.stem}.o"
        subprocess.run([*compiler, *flags, "-c", source, "-o", output], check=True)
        return output

    return object_of


@pytest.fixture(scope="session")
def objects_of(root, compiled):
    """Of some folders of allocators/, but for the files with these stems."""

    def objects(folders, *left_out):
        sources = [path for name in folders for path in (root / "allocators" / name).glob("*.c")]
        return [compiled(path) for path in sorted(sources) if path.stem not in left_out]

    return objects


@pytest.fixture(scope="session")
def patched(root):
    def text_of(source, patch):
        text = (root / source).read_text()
        for old, new in (patch or {}).items():
            # Any layout of white space, so that reformatting the source breaks no patch.
            pattern = r"\s+".join(map(re.escape, old.split()))
            text, count = re.subn(pattern, lambda _, new=new: new, text)
            assert count == 1, f"the patch matches {count} times: {old}"
        return text

    return text_of


@pytest.fixture(scope="session")
def planted(root, programs, compiler, patched, tmp_path_factory):
    """Builds a library from patched sources and objects, once for all tests that ask for it."""
    cuda = [
        programs.parent / name for name in ("native/sim/libcudart.so.13", "link_only/libcuda.so.1")
    ]

    @functools.cache
    def library_of(patches, *objects):
        folder, inputs = tmp_path_factory.mktemp("planted"), []
        for source, patch in json.loads(patches).items():
            (folder / Path(source).name).write_text(patched(source, patch))
            inputs += [folder / Path(source).name, f"-I{(root / source).parent}"]
        linked = [*objects, "-Wl,--as-needed,--allow-shlib-undefined", *cuda]
        subprocess.run(
            [*compiler, "-shared", "-o", folder / "subject.so", *inputs, *linked], check=True
        )
        return folder / "subject.so"

    return lambda patches, *objects: library_of(json.dumps(patches), *objects)


@pytest.fixture(scope="session")
def build_allocator(root, planted, compiled, objects_of):
    def entry_of(subject):
        """What makes one of our allocators a subject, as in allocators/CMakeLists.txt."""
        own = root / f"allocators/subjects/{subject}.c"
        if not own.exists():
            return [
                compiled(root / "allocators/subjects/plain.c", f"-DVL_SUBJECT_OPS=vl_{subject}_ops")
            ]
        frame = "preset.c" if "preset.h" in own.read_text() else "decorated.c"
        return [compiled(own), compiled(own.with_name(frame))]

    def build(source, patch=None, subject=None):
        rest = [*objects_of(_LIBRARY, Path(source).stem), *entry_of(subject)] if subject else []
        return str(planted({source: patch}, *rest))

    return build


@pytest.fixture
def expect_caught(sim, objects_of, planted):
    """Checks a subject of this kind that has the defect, which lies in a folder of allocators/."""

    def check(kind, defect, unrelated):
        source = Path(defect.source)
        rest = [*objects_of([source.parent.name], source.stem), *objects_of(_LIBRARY)]
        subject = planted({defect.source: defect.patch}, *rest)
        exactly = [name if "/" in name else f"{name}/" for name in (defect.case, unrelated)]
        run = sim.check(kind, subject, *(f"--case={name}" for name in exactly))
        assert run.code == 1, run.stdout + run.stderr
        assert run.cases[defect.case]["verdict"] in ("fail", "crash")
        assert re.search(defect.reason, run.cases[defect.case]["message"]), run.stdout
        assert run.cases[unrelated]["verdict"] == "pass", run.stdout

    return check
