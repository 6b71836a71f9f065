"""The manual's examples build and run against the library."""

import re

STACK = """#include <cuda_runtime_api.h>
#include <vramlab/aligned.h>
#include <vramlab/facade.h>
#include <vramlab/stream_safe.h>
int main(void) {
    cudaStream_t stream, other_stream;
    cudaGraph_t graph;
    vl_facade *facade;
    vl_error error = {0};
    cudaStreamCreate(&stream), cudaStreamCreate(&other_stream), vl_facade_instance(&facade, &error);
    %s
    %s
    return error.message[0] || !block.pointer || !graph;
}"""


def test_the_examples_run(vramlab, root, programs, compile_source):
    first, *fragments = re.findall(
        r"```c\n(.*?)```", (root / "docs/reference/allocators.md").read_text(), re.S
    )
    folder = programs.parent / "native/lib"
    flags = [f"-L{folder}", "-lvramlab_allocators", f"-Wl,-rpath,{folder}"]
    run = vramlab.run("", compile_source("first", first, *flags))
    assert (run.code, run.stdout.split()[:2]) == (0, ["1024", "bytes"]), run.stderr
    run = vramlab.run("", compile_source("rest", STACK % tuple(fragments), *flags))
    assert (run.code, run.result["leaked_bytes"]) == (0, 0), run.stderr
