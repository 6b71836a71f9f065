"""Finding what the machine has: NVIDIA's libraries, compilers and other people's packages."""

import os
import sys
from pathlib import Path

import pytest

from vramlab import adapters
from vramlab.errors import VramlabError
from vramlab.frameworks import building
from vramlab.machine import backend, native
from vramlab.subjects.adapters import framework_libraries

ELF_64, ELF_32 = b"\x7fELF\x02", b"\x7fELF\x01"


def put(path, content=b""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def test_stubs_stand_ins_and_32_bit_libraries_are_passed_over(tmp_path, monkeypatch):
    folders = {"stubs": ELF_64, "vramlab-0a/": ELF_64, "i386": ELF_32, "real": ELF_64}
    paths = [put(tmp_path / name / "libodd.so.1", start) for name, start in folders.items()]
    monkeypatch.setenv("LD_LIBRARY_PATH", ":".join(["/nowhere", *(str(p.parent) for p in paths)]))
    assert backend.find_library("libodd.so.1") == paths[-1]
    assert backend.find_library("libabsent.so.1") is None
    assert backend.find_library("libc.so.6").exists()


def test_a_runtime_is_taken_from_the_loaders_path_and_then_from_a_package(tmp_path, monkeypatch):
    given = put(tmp_path / "given/libcudart.so.13", ELF_64)
    monkeypatch.setenv("LD_LIBRARY_PATH", str(given.parent))
    assert backend.find_runtime() == given
    monkeypatch.setattr(backend, "find_library", lambda _: None)
    packaged = put(tmp_path / "nvidia/cu13/lib/libcudart.so.13")
    monkeypatch.syspath_prepend(tmp_path)
    assert backend.find_runtime() == packaged


def test_a_contexts_cost_and_the_free_memory_are_measured(sim):
    def probe(question):
        flags = "--context-cost 300M --limit 1G"
        return int(
            sim.run(flags, sys.executable, "-m", "vramlab.machine.context_cost", question).stdout
        )

    assert (probe("context"), probe("free")) == (300 << 20, 1 << 30)


def test_a_wrapper_is_built_once_for_each_version_and_a_failure_leaves_nothing(
    tmp_path, monkeypatch, capsys
):
    put(tmp_path / "native/sources/tiny.cpp", b"int answer = ANSWER;")
    monkeypatch.setenv("VRAMLAB_NATIVE", str(tmp_path / "native"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    built = [building.build("it", "tiny.cpp", ["-DANSWER=1"], version) for version in (1, 1, 2)]
    assert (built[0] == built[1], built[1] == built[2]) == (True, False)
    assert capsys.readouterr().err.count("building it") == 2
    with pytest.raises(VramlabError, match=r"(?s)it does not build.*ANSWER"):
        building.build("it", "tiny.cpp", [], 1)
    monkeypatch.setenv("CXX", "no-such-compiler")
    with pytest.raises(VramlabError, match="no-such-compiler was not found; install g"):
        building.build("it", "tiny.cpp", [], 1)
    assert {path for path in tmp_path.glob("cache/vramlab/**/*") if path.is_file()} == {*built}


@pytest.fixture
def torch_of(tmp_path, monkeypatch):
    """Makes the Pythons that vramlab asks find a PyTorch that has only a version."""

    def install(version, cuda):
        text = f"""from types import SimpleNamespace as Names
__version__, version = {version!r}, Names(cuda={cuda!r})
_C = Names(_GLIBCXX_USE_CXX11_ABI=True)"""
        monkeypatch.setenv("PYTHONPATH", str(tmp_path))
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        put(tmp_path / "nvidia/cu13/include/crt/host_defines.h")
        return put(tmp_path / "torch/__init__.py", text.encode()).parent

    return install


@pytest.mark.parametrize(
    ("version", "cuda", "message"),
    [("2.9.0", None, "no PyTorch with CUDA"), ("2.7.1", "12.8", "2.8 or later, not 2.7.1")],
)
def test_a_pytorch_that_the_adapter_cannot_use_is_named(torch_of, version, cuda, message):
    torch_of(version, cuda)
    with pytest.raises(VramlabError, match=message):
        adapters.path("pytorch")


def test_the_adapter_is_built_against_the_pytorch_that_was_found(torch_of, tmp_path, monkeypatch):
    torch = torch_of("2.10.0", "13.0")
    compiler = put(tmp_path / "compiler", b'#!/bin/sh\necho "$@" > "$5"')
    compiler.chmod(0o755)
    monkeypatch.setenv("CXX", str(compiler))
    flags = adapters.path("pytorch").read_text().split()
    assert {f"-isystem{torch}/include", f"-L{torch}/lib", "-D_GLIBCXX_USE_CXX11_ABI=1"} < {*flags}
    needed = put(torch / "lib/libc10.so")
    assert framework_libraries(put(tmp_path / "a.so", b"libc10.so\0")) == [str(needed)]


def test_dgl_is_shown_a_folder_with_our_adapter_in_the_place_of_its_own(tmp_path, monkeypatch):
    for name in ("__init__.py", "libdgl.so", "tensoradapter/pytorch/its_own.so"):
        put(tmp_path / "dgl" / name)
    put(tmp_path / "torch-2.9.0.dist-info/METADATA", b"Name: torch\nVersion: 2.9.0+cu130\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("DGL_LIBRARY_PATH", "")
    assert adapters.use_in_dgl() == native.directory() / "subjects/adapter/facade_adapter.so"
    folder = Path(os.environ["DGL_LIBRARY_PATH"])
    assert (folder / "libdgl.so").resolve() == tmp_path / "dgl/libdgl.so"
    (link,) = folder.glob("tensoradapter/pytorch/*")
    assert (link.name, link.resolve().name) == (
        "libtensoradapter_pytorch_2.9.0.so",
        "facade_adapter.so",
    )
