"""Writes a tracing wrapper for each intercepted driver call that CUPTI has a callback id for.

Usage: generate_wrappers.py COMPILER CUDA_INCLUDE CUPTI_INCLUDE CALLS_DEF OUTPUT
"""

import re
import subprocess
import sys
from pathlib import Path

TWINS = {"": [""], "_PTSZ": ["", "_ptsz"], "_PTDS": ["", "_ptds"]}


def wrapper(number: int, name: str, parameters: str) -> str:
    """CUPTI's struct of a call's parameters has them in order, so one is declared on the spot."""
    fields = [] if parameters.strip() == "void" else parameters.split(",")
    arguments = ", ".join(re.findall(r"(\w+)\s*$", field)[0] for field in fields)
    members = "".join(f"{field}; " for field in fields) or "char none;"
    return f"""
static CUresult (*beneath{number})({parameters});
static CUresult traced{number}({parameters}) {{
    struct {{ {members} }} vl_given = {{{arguments or 0}}};
    traced_call vl_call;
    enter_call(&vl_call, CUPTI_DRIVER_TRACE_CBID_{name}, "{name}", &vl_given);
    return leave_call(&vl_call, beneath{number}({arguments}));
}}
"""


def main(compiler: str, cuda: str, cupti: str, calls: str, output: str) -> None:
    command = [compiler, "-E", "-P", "-x", "c", "-D__CUDA_API_VERSION_INTERNAL", f"{cuda}/cuda.h"]
    header = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    functions = dict(re.findall(r"\bCUresult\s+(\w+)\s*\(([^;{]*)\)\s*;", header))
    ids = set(re.findall(r"CBID_(cu\w+)", Path(cupti, "cupti_driver_cbid.h").read_text()))
    rows = re.findall(r"^VL_CALL(\w*)\((\w+),", Path(calls).read_text(), re.MULTILINE)
    names = [name + twin for kind, name in rows for twin in TWINS[kind]]
    names = [name for name in names if name in ids and name in functions]
    text = "".join(wrapper(number, name, functions[name]) for number, name in enumerate(names))
    text += "\nstatic void interpose_all(interposer interpose) {\n"
    for number, name in enumerate(names):
        text += f'    interpose("{name}", (void *)traced{number}, (void **)&beneath{number});\n'
    Path(output).write_text(text + "}\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
