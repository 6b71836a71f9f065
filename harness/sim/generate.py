"""Derives from NVIDIA's headers, at build time, the tables that must match them name for name.

Usage: generate.py COMPILER INCLUDE_DIRECTORY NVML_INCLUDE_DIRECTORY OUTPUT_DIRECTORY
"""

import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

PER_THREAD = re.compile(r"_pt(sz|ds)$")

# In libcudart.so.12 and gone from the CUDA 13 headers.
ONLY_IN_RUNTIME_12 = """
    cudaGetDeviceProperties_v2 cudaEventElapsedTime_v2 cudaMemAdvise_v2 cudaMemPrefetchAsync_v2
    cudaMemPrefetchAsync_v2_ptsz cudaStreamGetCaptureInfo_v2 cudaStreamGetCaptureInfo_v2_ptsz
    cudaStreamGetCaptureInfo_v3 cudaStreamGetCaptureInfo_v3_ptsz cudaGraphAddNode_v2
    cudaGraphAddDependencies_v2 cudaGraphRemoveDependencies_v2 cudaGraphGetEdges_v2
    cudaGraphNodeGetDependencies_v2 cudaGraphNodeGetDependentNodes_v2
    cudaStreamUpdateCaptureDependencies_v2 cudaStreamUpdateCaptureDependencies_v2_ptsz
    cudaSignalExternalSemaphoresAsync_v2 cudaSignalExternalSemaphoresAsync_v2_ptsz
    cudaWaitExternalSemaphoresAsync_v2 cudaWaitExternalSemaphoresAsync_v2_ptsz
    cudaLaunchCooperativeKernelMultiDevice cudaSetDoubleForDevice
    cudaSetDoubleForHost cudaThreadExit cudaThreadSynchronize
    cudaThreadGetCacheConfig cudaThreadSetCacheConfig cudaThreadGetLimit cudaThreadSetLimit
"""
# Declared in headers that need a window system's, or that the runtime's package leaves out.
GRAPHICS_AND_PROFILER = """
    ProfilerStart ProfilerStop GLGetDevices GraphicsGLRegisterBuffer GraphicsGLRegisterImage
    GraphicsEGLRegisterImage GraphicsResourceGetMappedEglFrame EventCreateFromEGLSync
    EGLStreamConsumerConnect EGLStreamConsumerConnectWithFlags EGLStreamConsumerDisconnect
    EGLStreamConsumerAcquireFrame EGLStreamConsumerReleaseFrame EGLStreamProducerConnect
    EGLStreamProducerDisconnect EGLStreamProducerPresentFrame EGLStreamProducerReturnFrame
    VDPAUGetDevice GraphicsVDPAURegisterVideoSurface GraphicsVDPAURegisterOutputSurface
    VDPAUSetVDPAUDevice GLMapBufferObject GLMapBufferObjectAsync GLRegisterBufferObject
    GLSetBufferObjectMapFlags GLSetGLDevice GLUnmapBufferObject GLUnmapBufferObjectAsync
    GLUnregisterBufferObject ProfilerInitialize
"""


class Headers:
    def __init__(self, compiler: str, directory: Path) -> None:
        self.compiler = compiler
        self.directory = directory

    def text(self, name: str) -> str:
        """The header with every version and stream variant of each function declared."""
        command = [self.compiler, "-E", "-P", "-x", "c"]
        command += ["-D__CUDA_API_VERSION_INTERNAL", "-D__NVML_API_VERSION_INTERNAL"]
        command += ["-I", str(self.directory), str(self.directory / name)]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout

    def functions(self, name: str, result: str) -> dict[str, str]:
        """Maps each function's name to its parameter list."""
        return dict(re.findall(rf"\b{result}\s+(\w+)\s*\(([^;{{]*)\)\s*;", self.text(name)))


def error_names(headers: Headers) -> str:
    driver = re.findall(r"\b(CUDA_(?:SUCCESS|ERROR_\w+))\s*=\s*(\d+)", headers.text("cuda.h"))
    runtime = re.findall(
        r"\b(cuda(?:Success|Error\w+))\s*=\s*(\d+)", headers.text("driver_types.h")
    )
    rows = [f'{{true, {code}, "{name}"}},\n' for name, code in driver]
    return "".join(rows + [f'{{false, {code}, "{name}"}},\n' for name, code in runtime])


def stubs(names: list[str], report: str = "vl_model_unimplemented") -> str:
    """Weak, so that a function that is implemented takes the place of its stub."""
    lines = [f"int {report}(const char *name);\n"]
    for name in sorted(set(names)):
        lines.append(f'__attribute__((weak)) int {name}(void) {{ return {report}("{name}"); }}\n')
    return "".join(lines)


def has_twin(name: str, functions: dict[str, str]) -> bool:
    return bool(PER_THREAD.search(name)) and PER_THREAD.sub("", name) in functions


def per_thread_twins(header: str, result: str, functions: dict[str, str]) -> str:
    """Each calls the plain function while stream 0 stands for the per-thread stream."""
    lines = [
        f"#define __CUDA_API_VERSION_INTERNAL\n#include <{header}>\n",
        "void vl_use_per_thread_stream(int change);\n",
    ]
    for number, (name, parameters) in enumerate(functions.items()):
        if not has_twin(name, functions):
            continue
        arguments = ", ".join(re.findall(r"(\w+)\s*(?:,|$)", parameters.strip()))
        lines.append(
            f'{result} plain{number}({parameters}) __asm__("{PER_THREAD.sub("", name)}");\n'
            f'__attribute__((weak)) {result} twin{number}({parameters}) __asm__("{name}");\n'
            f"{result} twin{number}({parameters}) {{\n"
            f"    vl_use_per_thread_stream(1);\n"
            f"    {result} result = plain{number}({arguments});\n"
            f"    vl_use_per_thread_stream(-1);\n"
            f"    return result;\n}}\n"
        )
    return "".join(lines)


def entry_points(headers: Headers, functions: dict[str, str]) -> str:
    """Rows for cuGetProcAddress. The typedefs give the CUDA version of each of a name's forms."""
    versions = defaultdict(set)
    typedef = r"PFN_(cu[A-Za-z0-9]+)_v(\d+)(_ptsz|_ptds)?\)"
    for name, version, suffix in re.findall(typedef, headers.text("cudaTypedefs.h")):
        versions[name, suffix].add(int(version))
    rows = []
    for (name, suffix), since in versions.items():
        forms = [f"{name}{form}{suffix}" for form in ["", *(f"_v{n}" for n in range(2, 10))]]
        symbols = [form for form in forms if form in functions]
        # Old forms drop out of the headers, so the lists are matched from the newest.
        for version, symbol in zip(sorted(since, reverse=True), reversed(symbols), strict=False):
            rows.append(f'{{"{name}", {version}, {str(bool(suffix)).lower()}, "{symbol}"}},\n')
    return "".join(rows)


def newer_calls(prefix: str, known: dict[str, str]) -> dict[str, str]:
    """Maps each function that these headers lack to its first version, where that is given."""
    text = Path(__file__).with_name("newer_calls.txt").read_text()
    rows = re.findall(rf"^({prefix}[A-Z]\w+) ?(\d*)$", text, re.MULTILINE)
    return {name: version for name, version in rows if name not in known}


def newer_entry_points(calls: dict[str, str]) -> str:
    rows = []
    for symbol, version in calls.items():
        name = re.sub(r"_v\d+$", "", PER_THREAD.sub("", symbol))
        per_thread = str(bool(PER_THREAD.search(symbol))).lower()
        rows += [f'{{"{name}", {version}, {per_thread}, "{symbol}"}},\n'] if version else []
    return "".join(rows)


def main(compiler: str, include_directory: str, nvml_directory: str, output_directory: str) -> None:
    headers = Headers(compiler, Path(include_directory))
    driver = headers.functions("cuda.h", "CUresult")
    runtime = headers.functions("cuda_runtime_api.h", "cudaError_t")
    nvml = Headers(compiler, Path(nvml_directory)).functions("nvml.h", "nvmlReturn_t")

    def plain(functions: dict[str, str], prefix: str) -> list[str]:
        names = [name for name in functions if not has_twin(name, functions)]
        names += [prefix + name for name in GRAPHICS_AND_PROFILER.split()]
        return [*names, *newer_calls(prefix, functions)]

    files = {
        "cuda_error_names.inc": error_names(headers),
        "driver_entry_points.inc": entry_points(headers, driver)
        + newer_entry_points(newer_calls("cu", driver)),
        "driver_stubs.c": stubs(plain(driver, "cu")),
        "driver_names.c": "".join(f"void {name}(void) {{}}\n" for name in driver),
        "driver_twins.c": per_thread_twins("cuda.h", "CUresult", driver),
        "runtime_stubs.c": stubs(plain(runtime, "cuda"), "vl_runtime_unimplemented"),
        "runtime_12_stubs.c": stubs(ONLY_IN_RUNTIME_12.split(), "vl_runtime_unimplemented"),
        "runtime_twins.c": per_thread_twins("cuda_runtime_api.h", "cudaError_t", runtime),
        "nvml_stubs.c": stubs([*nvml, *newer_calls("nvml", nvml)], "vl_nvml_unimplemented"),
    }
    Path(output_directory).mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (Path(output_directory) / name).write_text(content)


if __name__ == "__main__":
    main(*sys.argv[1:])
