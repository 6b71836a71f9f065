"""How a program gets the stand-ins, and what verdicts its use of them gets."""

import os
import subprocess
from pathlib import Path

import pytest

from vramlab.machine.stand_ins import stand_ins

# No header of the libraries' need be installed.
PRELUDE = """
int cublasCreate_v2(void **), cublasSetStream_v2(void *, void *), cublasDestroy_v2(void *);
int cublasSscal_v2(void *, int, float *, void *, int);
int cublasSnrm2_v2(void *, int, void *, int, float *);
#define PRODUCT void *, int, int, int, int, int, float *, void *, int, void *, int, float *, void *
int cublasSgemmBatched(PRODUCT, int, int), cublasSgemm_v2(PRODUCT, int);
void *blas; float two = 2, norm, four[] = {1, 1, 1, 1}; cudaStream_t streams[2];
void *start(void) {
    void *x;
    cublasCreate_v2(&blas);
    for (int i = 0; i < 2; i++) cudaStreamCreateWithFlags(&streams[i], cudaStreamNonBlocking);
    cudaMalloc(&x, sizeof four);
    cudaMemcpy(x, four, sizeof four, cudaMemcpyHostToDevice);
    cudaDeviceSynchronize();
    return x;
}
"""


@pytest.fixture
def stand_in_folder():
    return Path(os.environ["VRAMLAB_NATIVE"], "sim")


@pytest.fixture
def blas_program(program, stand_in_folder):
    return lambda body: program(
        f"a = start(); {body}", PRELUDE, "-Wl,--no-as-needed", stand_in_folder / "libcublas.so.13"
    )


def test_every_row_has_its_file_with_its_name(stand_in_folder):
    for row in stand_ins():
        if not row.on_gpu:
            listing = subprocess.check_output(
                ["readelf", "-dV", stand_in_folder / row.file], text=True
            )
            assert f"soname: [{row.file}]" in listing
            assert (f"Name: {row.file}" in listing) != row.file.startswith("libnccl")


def test_a_function_that_we_lack_names_itself(sim, program, stand_in_folder):
    built = program(
        'printf("%d", cublasXtCreate(&a));',
        "int cublasXtCreate(void **);",
        stand_in_folder / "libcublas.so.12",
    )
    run = sim.run("", built)
    assert (run.code, run.stdout) == (3, "15")
    assert "does not implement cublasXtCreate" in run.stderr


def test_a_part_of_cudnn_forwards_to_the_whole(sim, program, stand_in_folder):
    built = program(
        'printf("%zu", cudnnGetVersion() / 10000);',
        "size_t cudnnGetVersion(void);",
        stand_in_folder / "libcudnn_graph.so.9",
    )
    assert sim.run("", built).stdout == "9"


VERSIONS = """
    int version = 0;
    void *library = dlopen(getenv("LIBRARY"), RTLD_NOW);
    ((int (*)(int *))dlsym(library, "cufftGetVersion"))(&version);
    printf("%d", version);
"""


@pytest.mark.parametrize("way", ["by path", "by search", "by file name", "absent"])
def test_the_version_is_that_of_the_hidden_package(sim, program, way):
    package = sim.folder / "package"
    (package / "include").mkdir(parents=True)
    (package / "lib").mkdir()
    parts = {"MAJOR": 11, "MINOR": 7, "PATCH": 3}
    (package / "include/cufft.h").write_text(
        "".join(f" #define CUFFT_VER_{part} {n}\n" for part, n in parts.items())
    )
    library = package / "lib/libcufft.so.11"
    if way == "by file name":
        library.symlink_to(library.with_suffix(".11.8.4.50"))
    if way != "absent":
        library.resolve().touch()
    built = program(
        VERSIONS, "#include <dlfcn.h>", f"-Wl,-rpath,{library.parent}" if way != "by path" else "-w"
    )
    run = sim.run("", built, env={"LIBRARY": str(library) if way == "by path" else library.name})
    has_toolkit = Path("/usr/local/cuda/lib64/libcufft.so.11").exists()
    assert (
        run.stdout == {"by file name": "11804", "absent": "11401"}.get(way, "11703") or has_toolkit
    )


def test_a_handle_counts_against_the_limit(sim, blas_program):
    built = blas_program('printf("%d", blas ? cublasCreate_v2(&b) : -1);')
    assert sim.run("--limit 100M", built).stdout == "3"
    assert sim.run("--limit 100M --card T4", built).stdout == "0"


@pytest.mark.parametrize(
    ("body", "finding"),
    [
        ("cublasSscal_v2(blas, 4, &two, a, 1);", None),
        ("cublasSscal_v2(blas, 4, &two, NULL, 1);", "null-pointer: cublasSscal_v2 was given"),
        (
            "cudaFree(a); cublasSscal_v2(blas, 4, &two, a, 1);",
            "freed-pointer: cublasSscal_v2 was given",
        ),
        (
            "cublasSscal_v2(blas, 5, &two, a, 1);",
            "cublasSscal_v2 writes up to offset 20 of an allocation of 16",
        ),
        # The variable that a result passes through may lie where a freed block was.
        ("cudaMalloc(&b, 512); cudaFree(b); cublasSnrm2_v2(blas, 4, a, 1, &norm);", None),
    ],
)
def test_bad_pointers_are_findings(sim, blas_program, body, finding):
    run = sim.run("", blas_program(body))
    assert run.code == bool(finding), run.stderr
    assert (finding or "passed") in run.stderr


@pytest.mark.parametrize(("second", "races"), [("a", True), ("(float *)a + 1", False)])
def test_calls_on_two_streams_race_only_for_the_same_elements(sim, blas_program, second, races):
    calls = (
        f"cublasSetStream_v2(blas, streams[{i}]); cublasSscal_v2(blas, 2, &two, {x}, 2);"
        for i, x in enumerate(["a", second])
    )
    run = sim.run("", blas_program("".join(calls)))
    assert (run.code, "a write by cublasSscal_v2" in run.stderr) == (races, races), run.stderr


def test_a_captured_call_runs_at_each_launch_with_its_own_scalars(sim, blas_program):
    run = sim.run(
        "",
        blas_program("""
        cudaGraph_t graph; cudaGraphExec_t ready;
        cublasSetStream_v2(blas, streams[0]);
        cudaStreamBeginCapture(streams[0], cudaStreamCaptureModeGlobal);
        cublasSscal_v2(blas, 4, &two, a, 1);
        two = 100;
        cudaStreamEndCapture(streams[0], &graph);
        cudaGraphInstantiate(&ready, graph, 0);
        for (int i = 0; i < 3; i++) cudaGraphLaunch(ready, streams[0]);
        cublasSnrm2_v2(blas, 4, a, 1, &norm);
        printf("%g", norm);"""),
    )
    assert (run.code, run.stdout) == (0, "16")


def test_a_result_of_skipped_work_is_no_pass(sim, blas_program):
    product = """cudaMalloc(&b, 2048 * MIB); float *x = b; int n = 16384;
        cublasSgemm_v2(blas, 0, 0, n, n, n, &two, x, n, x, n, &two, x + 256 * MIB, n);"""
    assert sim.run("", blas_program(product + "cublasSnrm2_v2(blas, 4, x, 1, &norm);")).code == 0
    run = sim.run("", blas_program(product + "cublasSnrm2_v2(blas, 4, x + 256 * MIB, 1, &norm);"))
    assert run.code == 3
    assert "come from cublasSgemm_v2" in run.stderr


def test_a_batch_whose_pointers_are_not_known_is_no_pass(sim, blas_program):
    product = "cublasSgemmBatched(blas, 0, 0, 1, 1, 1, &two, a, 1, a, 1, &two, a, 1, 1);"
    run = sim.run("", blas_program("cudaMemset(a, 0, 8);" + product))
    assert run.code == 3
    assert "cublasSgemmBatched with an array of pointers" in run.stderr


@pytest.mark.parametrize(("work", "code"), [("a", 0), ("NULL", 3)])
def test_a_null_workspace_is_no_pass(sim, program, stand_in_folder, work, code):
    declared = """int cusolverDnCreate(void **);
        int cusolverDnSpotrf(void *, int, int, void *, int, void *, int, void *);"""
    body = f"""cusolverDnCreate(&b); cudaMalloc(&a, 4096);
        cusolverDnSpotrf(b, 0, 1, (char *)a + 2048, 1, {work}, 64, (char *)a + 3072);"""
    run = sim.run("", program(body, declared, stand_in_folder / "libcusolver.so.12"))
    assert (run.code, "with a null workspace" in run.stderr) == (code, bool(code))
