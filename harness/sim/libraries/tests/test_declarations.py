"""The stand-ins declare NVIDIA's functions and constants for themselves. Where the real headers are
installed, these tests hold the one to the other."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

LIBRARIES = Path(__file__).parents[1]
sys.path.append(str(LIBRARIES))

from generate_entries import entries  # noqa: E402
from list_names import read_names  # noqa: E402

HEADERS = {
    "cublas": ["cublas_v2.h"],
    "cublaslt": ["cublasLt.h"],
    "cudnn": ["cudnn.h"],
    "cufft": ["cufftXt.h"],
    "curand": ["curand.h"],
    "cusolver": ["cusolverDn.h"],
    "cusparse": ["cusparse.h"],
    "nccl": ["nccl.h"],
}
CONSTANT = r"\b(?:CUBLAS|CUDNN|CUFFT|CURAND|CUSOLVER|CUSPARSE|nccl(?=[A-Z]))\w+"


@pytest.fixture(params=HEADERS)
def folder(request, cuda_include):
    if not (cuda_include / HEADERS[request.param][0]).exists():
        pytest.skip("needs a toolkit with this library's header")
    return LIBRARIES / request.param


@pytest.fixture
def compiler(root, cuda_include):
    def run(text, *flags):
        command = ["cc", "-w", "-xc", "-", "-D_GNU_SOURCE", "-Dkiss_fft_scalar=double", *flags]
        includes = [
            cuda_include,
            root / "harness",
            root / "harness/include",
            root / "third_party/kissfft",
        ]
        command += [f"-I{path}" for path in includes]
        done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def real_headers(folder):
    return "".join(f"#include <{name}>\n" for name in HEADERS[folder.name])


def test_constants_have_nvidias_numbers(folder, compiler):
    text = "".join(path.read_text() for path in folder.glob("*.[ch]"))
    known = set(re.findall(CONSTANT, compiler(real_headers(folder), "-E", "-P")))
    ours = [
        pair for pair in re.findall(rf"({CONSTANT}) = (-?\w+)\s*[,}}]", text) if pair[0] in known
    ]
    assert ours
    checks = (f'_Static_assert({name} == {number}, "{name}");\n' for name, number in ours)
    compiler(real_headers(folder) + "".join(checks), "-fsyntax-only")


def width_of(parameter, typedefs):
    """Where an argument is passed: "32" or "64" bits of an integer register, or a real number."""
    words = parameter.replace("const", "").split()
    if re.search(r"[*\[]|\blong\b", parameter):
        return "64"
    name = words[0]
    if name in typedefs:
        return width_of(typedefs[name], typedefs)
    return name if name in ("float", "double") else "32"


def signatures(code, names):
    code = re.sub(r'(?m)^#.*|"(\\.|[^"\\\n])*"', "", code)
    code = re.sub(r"__attribute__ *\(\(([^()]|\([^()]*\))*\)\)", "", code)
    for _ in range(12):  # a function's body ends its declaration, and a structure's does not
        code = re.sub(r"(\)\s*)?\{[^{}]*\}", lambda found: ");" if found[1] else " ", code)
    statements = [" ".join(statement.split()) for statement in code.split(";")]
    aliases = (re.fullmatch(r"typedef ([^()]*[ *])(\w+)", each) for each in statements)
    typedefs = {
        found[2]: found[1] for found in aliases if found and found[2] not in found[1].split()[:1]
    }
    functions = (re.fullmatch(r"[\w *]*[ *](\w+) ?\((.*)\)", each) for each in statements)
    return {
        found[1]: [width_of(x, typedefs) for x in found[2].split(",") if x not in ("", "void")]
        for found in functions
        if found and found[1] in names
    }


def without_reals(widths):
    return [width for width in widths if width.isdigit()]


@pytest.mark.slow
def test_functions_take_nvidias_parameters(folder, compiler):
    """A stand-in may leave out the last ones, and real numbers, which have their own registers."""
    sources, names = [*folder.glob("*.c")], set(read_names(folder / "names.txt"))
    texts = [entries(str(folder / "names.txt"), "0", *map(str, sources))]
    texts += [f'#include "{path}"\n' for path in sources]
    ours = {}
    for text in texts:
        ours |= signatures(compiler(text, "-E", "-P"), names)
    real = signatures(compiler(real_headers(folder), "-E", "-P"), names)
    assert len(ours.keys() & real.keys()) > 15
    for name in ours.keys() & real.keys():
        for kept in (without_reals, lambda widths: [width for width in widths if width.isalpha()]):
            assert kept(ours[name]) == kept(real[name])[: len(kept(ours[name]))], name
