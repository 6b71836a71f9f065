"""Whatever a subject does costs one verdict, and never gives a green one."""

import re
import shlex
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from vramlab.workflows.check.certificate.document import count_cases

TEMPLATE = """
#include <cuda_runtime_api.h>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fcntl.h>
#include <new>
#include <unistd.h>
extern "C" void *take(size_t bytes, int, cudaStream_t) {
    void *block = nullptr;
    %s;
    if (cudaMalloc(&block, bytes) == cudaSuccess) return block;
    cudaGetLastError();
    throw std::bad_alloc();
}
extern "C" void give(void *block, size_t, int, cudaStream_t) {
    if (cudaFree(block)) cudaGetLastError();
}
"""


@pytest.fixture
def check_with(sim, compile_source):
    def check(statement, *flags):
        library = compile_source("a subject's.so", TEMPLATE % statement, language="cpp")
        return sim.check("allocator", f"{library}:take,give", "--junit", "report.xml", *flags)

    return check


def test_an_exception_is_a_failure_status(check_with):
    assert check_with("").code == 0


@pytest.mark.parametrize(
    ("statement", "verdict", "message", "code"),
    [
        ("abort()", "crash", "signal 6", 1),
        ("exit(0)", "crash", "exited with code 0", 1),
        ("if (fork()) _exit(0)", "crash", "exited with code 0", 1),
        ("if (fork()) usleep(50000), abort()", "crash", "signal 6", 1),
        ("kill(0, SIGKILL)", "crash", "signal 9", 1),
        ("pause()", "timeout", "had not ended after 1 s", 1),
        ('for (;;) puts("\\033[2J<flood>")', "timeout", "had not ended", 1),
        ("return malloc(bytes)", "fail", "not in any device memory", 1),
        ("return nullptr", "fail", "failed with nothing in its way", 1),
        (
            "cudaGraphicsUnregisterResource(0)",
            "unexercised",
            "does not implement cudaGraphicsUnregisterResource",
            3,
        ),
    ],
)
def test_a_misbehaving_subject_costs_one_verdict(
    sim, check_with, statement, verdict, message, code
):
    cases = ("--case", "alloc.basic.usable", "--case", "alloc.exit.live_blocks")
    run = check_with(f"if (bytes == 1) {{ {statement}; }}", *cases, "--timeout", "1", "-j1")
    case = run.cases["alloc.basic.usable"]
    assert (run.code, case["verdict"]) == (code, verdict)
    assert run.cases["alloc.exit.live_blocks"]["verdict"] == "pass"
    assert message in case["message"]
    assert sim.shell(case["repro"]).returncode == code
    reported = ElementTree.parse(sim.folder / "report.xml").find(
        ".//testcase/" + ("error" if code == 3 else "failure")
    )
    assert message in reported.text
    assert "\x1b" not in run.stdout


WITH_A_SHORT_DEFAULT_DEADLINE = """
import runpy
from vramlab.workflows.check.case_runner import CheckSettings
CheckSettings.case_seconds = property(lambda settings: settings.timeout or 3)
runpy.run_module("vramlab", run_name="__main__")"""


@pytest.fixture
def check_with_short_deadline(sim, compile_source):
    def check(statement, *flags):
        library = compile_source("slow.so", TEMPLATE % statement, language="cpp")
        words = "check", "allocator", f"{library}:take,give", *flags, "--backend=sim"
        command = sys.executable, "-c", WITH_A_SHORT_DEFAULT_DEADLINE, *words
        return sim.shell(shlex.join(command)).stdout

    return check


@pytest.mark.parametrize(
    ("statement", "flags", "verdict"),
    [
        ("static int once = usleep(200000)", [], "pass"),
        ("static int once = usleep(200000)", ["--timeout=3"], "timeout"),
        ("for (;;) usleep(1000), cudaFree(0), cudaGetLastError()", [], "timeout"),
    ],
)
def test_the_default_deadline_is_for_each_trial(
    check_with_short_deadline, statement, flags, verdict
):
    """Each trial of a bare subject starts CUDA, which is slow on a GPU that others use."""
    said = check_with_short_deadline(statement, "--case=alloc.error.no_stale/", *flags)
    assert f": 1 {verdict}" in said or f", 1 {verdict}" in said, said


@pytest.mark.parametrize(
    ("microseconds", "case"), [(2000, "alloc.overlap.none"), (30000, "alloc.thread.cross_free")]
)
def test_a_slow_subject_has_not_hung(check_with_short_deadline, microseconds, case):
    flags = f"--case={case}/", "--declare=threads"
    said = check_with_short_deadline(f"usleep({microseconds})", *flags)
    assert ": 1 pass" in said, said


def test_a_daemon_that_a_subject_starts_does_not_outlive_the_check(sim, check_with):
    daemon = (
        'static int once = fork() || (setsid(), symlink(realpath("/proc/self", 0), "daemon"), '
        "pause()); usleep(20000)"
    )
    assert check_with(daemon, "--case", "alloc.basic.usable").code == 0
    state = Path(sim.folder / "daemon/stat")
    assert not state.exists() or ") Z" in state.read_text()


ONE_AFTER_ANOTHER = "-j1", "--case=alloc.basic.usable", "--case=alloc.basic.size"


def test_cases_share_a_runner_and_each_has_its_own_findings_and_output(check_with):
    statement = 'printf("from %d of %d\\n", getpid(), getppid()); return malloc(bytes)'
    cases = check_with(statement, *ONE_AFTER_ANOTHER).result["cases"]
    said = [{*re.findall(r"from (\d+) of (\d+)", case["output"])} for case in cases]
    [(first, runner)], [(second, next_runner)] = said
    assert (first != second, runner) == (True, next_runner)
    assert [[one["kind"] for one in case["findings"]] for case in cases] == [["unbacked"]] * 2


@pytest.mark.parametrize(
    "left_behind",
    [
        'if (!fork()) { while (access("second", F_OK)) usleep(999); _exit(creat("alive", 0600)); }',
        "return malloc(bytes)",  # which leaves a finding
        "cudaGraphicsUnregisterResource(0)",  # which leaves a note in the capture
    ],
)
def test_what_one_case_leaves_does_not_reach_the_next(sim, check_with, left_behind):
    statement = f"""
        static bool is_first = access("first", F_OK);
        if (!is_first) creat("second", 0600), usleep(10000);
        if (is_first && access("first", F_OK)) {{ creat("first", 0600); {left_behind}; }}"""
    second = check_with(statement, *ONE_AFTER_ANOTHER).result["cases"][1]
    assert (second["verdict"], (sim.folder / "alive").exists()) == ("pass", False)


def test_the_machine_that_one_case_sets_up_is_not_the_next_ones(sim, check_with):
    statement = """
        int count = 0;
        cudaGetDeviceCount(&count);
        dprintf(creat("devices", 0600), "%d", count)"""

    def devices_at_last(*cases):
        check_with(statement, "-j1", "--declare=multi_device", *(f"--case={one}" for one in cases))
        return (sim.folder / "devices").read_text()

    assert devices_at_last("alloc.device.placed") == "2"
    assert devices_at_last("alloc.device.placed", "alloc.exit.live_blocks/") == "1"


def test_a_runner_that_is_killed_does_not_repeat_its_last_verdict(check_with):
    statement = """
        static int once = access("first", F_OK) ? creat("first", 0600) : kill(0, SIGKILL)"""
    cases = check_with(statement, *ONE_AFTER_ANOTHER).result["cases"]
    assert [case["verdict"] for case in cases] == ["pass", "crash"]


def test_a_copy_that_a_subject_forks_reaches_no_verdict(check_with):
    run = check_with("if (bytes == 1 && fork()) usleep(50000)", "--case", "alloc.basic.usable")
    assert run.code == 0, run.stdout


def test_a_crash_while_options_are_tried_is_left_to_the_cases(sim, compile_source):
    text = """
        #include <stdlib.h>
        #include <string.h>
        #include <vramlab/allocator.h>
        static vl_status create(const vl_allocator_config *config, void **self, vl_error *error) {
            if (!strcmp(config->options[0], "a=crash")) abort();
            return strcpy(error->message, "no such option"), VL_ERR_INVALID;
        }
        const vl_allocator_ops *vramlab_allocator_ops(void) {
            static vl_allocator_ops ops = {sizeof ops, 1, "", create, abort, abort, abort,
                                           VL_CAP_PINNED};
            return &ops;
        }"""
    words = ("allocator", compile_source("s.so", text), "--case", "alloc.free.null/", "--option")
    assert sim.check(*words, "a=crash").cases["alloc.free.null"]["verdict"] == "crash"
    refused = sim.check(*words, "b=1")
    assert (refused.code, "no such option" in refused.stderr) == (2, True)


def test_nothing_but_unsupported_cases_is_not_a_pass(check_with):
    run = check_with("", "--case", "alloc.fail.kind")
    assert (run.code, run.cases["alloc.fail.kind"]["verdict"]) == (3, "unsupported")


def test_a_declaration_changes_what_is_required(check_with):
    assert check_with("", "--case", "alloc.align.base", "--declare", "alignment=4K").code == 1
    assert check_with("", "--case", "alloc.zero.succeeds", "--declare", "zero=distinct").code == 1
    slow = "if (bytes == 1) usleep(400000)"
    assert check_with(slow, "--case", "alloc.oom.bounded", "--declare", "wait_ms=500").code == 0


def test_capabilities_whose_cases_did_not_run_are_named_as_not_checked(check_with):
    run = check_with("", "--case", "alloc.free.null", "--declare", "streams,threads")
    assert "not checked  the rules of its capabilities: streams threads" in run.stdout
    assert run.result["subjects"][0]["unchecked_capabilities"] == ["streams", "threads"]


def test_a_rule_is_unsupported_unless_it_is_declared_and_can_be_shown(check_with):
    run = check_with(
        "", "--case", "alloc.st[ar]*", "--case", "*.cross_free", "--declare", "threads,stats"
    )
    assert run.cases["alloc.thread.cross_free"]["verdict"] == "pass"
    for name, why in (
        ("alloc.stream.ordered", "not declared: streams"),
        ("alloc.stats.peak", "an ops table"),
    ):
        assert (run.cases[name]["verdict"], why in run.cases[name]["message"]) == (
            "unsupported",
            True,
        )
    assert run.result["subjects"][0]["unchecked_capabilities"] == ["stats"]


def test_junit_counts_agree_with_the_result(sim):
    cases = [f"--case=alloc.{name}.*/" for name in ("error", "free", "align")]
    run = sim.check(
        "allocator", "cub", *cases, "--case=alloc.fail.no_leak", "--junit", "report.xml"
    )
    suite = ElementTree.parse(sim.folder / "report.xml").find("testsuite")
    failed = [
        case["id"]
        for case in run.result["cases"]
        if case["verdict"] == "fail" and case["level"] == "must"
    ]
    assert [case.get("name") for case in suite.findall("testcase[failure]")] == failed
    assert (suite.get("tests"), suite.get("failures"), suite.get("skipped")) == (
        str(len(run.cases)),
        str(len(failed)),
        str(sum(case["verdict"] == "unsupported" for case in run.cases.values()) + 3),
    )


def test_shards_share_out_the_cases_of_one_check(sim):
    def check(*flags):
        return sim.check("allocator", "direct", "--case", "alloc.free.*", *flags)

    whole, first, second = check(), check("--shard", "1/2"), check("--shard", "2/2")
    assert sorted([*first.cases, *second.cases]) == sorted(whole.cases)
    assert (first.code, second.code, second.result["shard"]) == (0, 0, {"index": 2, "count": 2})
    assert (
        first.result["identity"]
        == second.result["identity"]
        != check("--seed", "1").result["identity"]
    )


def test_excluding_what_every_allocator_needs_makes_a_certificate_partial(check_with):
    flags = "--case", "alloc.zero.succeeds", "--case", "alloc.free.null"
    words = "excludes=null_free,excludes=zero_when_full"
    run = check_with("bytes += !bytes", *flags, "--declare", words)
    assert count_cases(run.result["cases"])["not_shown"] == len(run.cases) == 2
    # The rest of the rule still binds it.
    run = check_with("if (!bytes) abort()", *flags, "--declare", words)
    assert run.cases["alloc.zero.succeeds"]["verdict"] == "crash"


MAPS_EACH_BLOCK = """
#include <cuda.h>
#include <cuda_runtime_api.h>
static CUdeviceptr spare;
static const size_t range = 1ul << 30, page = 2 << 20;
void *take(size_t bytes, int device, cudaStream_t stream) {
    CUmemAllocationProp kind = {CU_MEM_ALLOCATION_TYPE_PINNED, 0, {CU_MEM_LOCATION_TYPE_DEVICE}};
    CUmemAccessDesc access = {kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUmemGenericAllocationHandle memory;
    CUdeviceptr at = spare;
    bytes += -bytes % page, spare = 0;
    if (!at && cuMemAddressReserve(&at, range, 0, 0, 0)) return 0;
    if (!cuMemCreate(&memory, bytes, &kind, 0)) {
        const int mapped = !cuMemMap(at, bytes, 0, memory, 0);
        cuMemRelease(memory);
        if (mapped && !cuMemSetAccess(at, bytes, &access, 1)) return (void *)at;
        if (mapped) cuMemUnmap(at, bytes);
    }
    if (KEEPS) spare = at;
    return 0;
}
void give(void *at, size_t bytes, int device, cudaStream_t stream) {
    if (at) cuMemUnmap((CUdeviceptr)at, bytes + -bytes % page);
    if (at) cuMemAddressFree((CUdeviceptr)at, range);
}
"""


@pytest.mark.slow
@pytest.mark.parametrize(("keeps", "verdict"), [(1, "pass"), (0, "fail")])
def test_an_address_range_that_is_kept_for_reuse_is_no_leak(sim, compile_source, keeps, verdict):
    library = compile_source("maps.so", MAPS_EACH_BLOCK, f"-DKEEPS={keeps}")
    cases = "--case", "alloc.fail.no_leak/", "--case", "alloc.fail.create"
    run = sim.check("allocator", f"{library}:take,give", *cases)
    assert [case["verdict"] for case in run.result["cases"]] == [verdict] * 2, run.stdout
