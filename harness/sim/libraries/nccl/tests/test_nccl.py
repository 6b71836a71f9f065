"""Ranks on the simulator trade data, wait for each other and fail as they do with NCCL."""

import os

import pytest

MIB = 1 << 20

PRELUDE = r"""
#include <math.h>
#include <stdint.h>
#include <sys/resource.h>
#include <sys/wait.h>
#define OK(call) do { int s = (call); if (s) { printf("%s: %d\n", #call, s); exit(1); } } while (0)
typedef struct { char bytes[128]; } id;
typedef struct { size_t size; unsigned magic, version; int blocking; } config;
typedef void *P;
enum { SUM, PROD, MAX, MIN, AVG, INT8 = 0, INT = 2, HALF = 6, FLOAT = 7, BF16 = 9 };
int ncclCommInitRank(P, int, id, int), ncclCommInitRankConfig(P, int, id, int, P),
    ncclAllReduce(P, P, size_t, int, int, P, P), ncclReduceScatter(P, P, size_t, int, int, P, P),
    ncclReduce(P, P, size_t, int, int, int, P, P), ncclBroadcast(P, P, size_t, int, int, P, P),
    ncclAllGather(P, P, size_t, int, P, P), ncclAlltoAll(P, P, size_t, int, P, P),
    ncclGather(P, P, size_t, int, int, P, P), ncclScatter(P, P, size_t, int, int, P, P),
    ncclSend(P, size_t, int, int, P, P), ncclRecv(P, size_t, int, int, P, P);
static id name;
static int rank, *in, *out;
static P comm;

/* Forks, and returns in each rank. Its `in` holds 10 * rank + 1, 2 and 3. */
static void start(int ranks) {
    OK(ncclGetUniqueId(&name));
    for (rank = 0; rank < ranks && fork(); rank++) continue;
    if (rank == ranks) {
        int status, worst = 0;
        while (wait(&status) > 0) worst |= status;
        exit(worst != 0);
    }
    OK(cudaSetDevice(rank) || cudaMalloc((P)&in, 64) || cudaMalloc((P)&out, 64));
    int values[] = {10 * rank + 1, 10 * rank + 2, 10 * rank + 3};
    OK(cudaMemcpy(in, values, sizeof values, cudaMemcpyDefault) || cudaMemset(out, 0, 64));
}
static void join(int ranks) { start(ranks); OK(ncclCommInitRank(&comm, ranks, name, rank)); }
static void show(void) {
    int seen[3];
    OK(cudaDeviceSynchronize() || cudaMemcpy(seen, out, sizeof seen, cudaMemcpyDefault));
    OK(cudaMemset(out, 0, 64));
    printf("%d,%d,%d ", seen[0], seen[1], seen[2]);
}
"""


@pytest.fixture
def ranks(sim, program):
    """Runs a main() on three devices, and gives each rank's line in the order of the ranks."""

    def run(body, flags=""):
        library = f"{os.environ['VRAMLAB_NATIVE']}/sim/libnccl.so.2"
        built = program(f'{body}\nprintf("#%d\\n", rank);', PRELUDE, library)
        done = sim.run(f"--devices 3 --timeout 100 {flags}", built)
        lines = sorted(done.lines, key=lambda line: line[-1])
        return done, [line.partition("#")[0].strip() for line in lines]

    return run


def test_each_collective_moves_the_right_parts(ranks):
    body = """join(3);
        OK(ncclAllReduce(in, out, 3, INT, SUM, comm, 0)); show();
        OK(ncclReduce(in, out, 2, INT, PROD, 1, comm, 0)); show();
        OK(ncclReduceScatter(in, out, 1, INT, AVG, comm, 0)); show();
        OK(ncclBroadcast(in, out, 3, INT, 2, comm, 0)); show();
        OK(ncclAllGather(in, out, 1, INT, comm, 0)); show();
        OK(ncclAlltoAll(in, out, 1, INT, comm, 0)); show();
        OK(ncclGather(in, out, 1, INT, 2, comm, 0)); show();
        OK(ncclScatter(in, out, 1, INT, 1, comm, 0)); show();
        ncclGroupStart();
        OK(ncclSend(in, 2, INT, (rank + 1) % 3, comm, 0));
        OK(ncclRecv(out, 2, INT, (rank + 2) % 3, comm, 0));
        OK(ncclGroupEnd()); show();
        OK(ncclCommDestroy(comm) || cudaFree(in) || cudaFree(out));"""
    run, lines = ranks(body, "--fail-on leak")
    assert lines == [
        "33,36,39 0,0,0 11,0,0 21,22,23 1,11,21 1,11,21 0,0,0 11,0,0 21,22,0",
        "33,36,39 231,528,0 12,0,0 21,22,23 1,11,21 2,12,22 0,0,0 12,0,0 1,2,0",
        "33,36,39 0,0,0 13,0,0 21,22,23 1,11,21 3,13,23 1,11,21 13,0,0 11,12,0",
    ]
    assert run.code == 0, run.stderr


def test_reductions_follow_their_type(ranks):
    _, lines = ranks("""join(2);
        void both(int type, int op, unsigned first, unsigned second) {
            OK(cudaMemcpy(in, rank ? &second : &first, 4, cudaMemcpyDefault));
            OK(cudaMemset(out, 0, 4) || ncclAllReduce(in, out, 1, type, op, comm, 0));
            OK(cudaMemcpy(&first, out, 4, cudaMemcpyDefault));
            printf("%x ", first);
        }
        int scaled;
        OK(ncclRedOpCreatePreMulSum(&scaled, &(float){rank + 2}, FLOAT, 1, comm));
        both(INT8, MIN, 0xff, 1); both(1, MIN, 0xff, 1); both(INT8, AVG, 0xfb, 0);
        both(HALF, SUM, 0x3c00, 0x4000); both(HALF, SUM, 0x7bff, 0x7bff); both(HALF, SUM, 1, 0x3ff);
        both(HALF, AVG, 0x7bff, 0x7bff); both(BF16, SUM, 0x3f81, 0x3b80);
        both(FLOAT, MAX, 0xbf800000, 0x3f000000); both(FLOAT, scaled, 0x3f800000, 0x3f800000);""")
    assert lines == ["ff 1 fe 4200 7c00 400 7bff 3f82 3f000000 40a00000"] * 2


def test_one_thread_drives_every_device_also_in_a_graph(ranks):
    run, lines = ranks("""P comms[2], data[2]; cudaStream_t streams[2]; cudaGraphExec_t graphs[2];
        OK(ncclCommInitAll(comms, 2, NULL));
        for (int i = 0; i < 2; i++) {
            OK(cudaSetDevice(i) || cudaMalloc(&data[i], 64) || cudaMemset(data[i], 0, 64));
            OK(cudaMemset(data[i], i + 1, 1) || cudaStreamCreate(&streams[i]));
        }
        ncclGroupStart();
        for (int i = 0; i < 2; i++)
            OK(ncclAllReduce(data[i], data[i], 1, INT, SUM, comms[i], streams[i]));
        OK(ncclGroupEnd());
        for (int i = 0; i < 2; i++) {
            cudaGraph_t graph;
            OK(cudaSetDevice(i) || cudaStreamBeginCapture(streams[i], 0));
            OK(ncclAllReduce(data[i], data[i], 1, INT, SUM, comms[i], streams[i]));
            OK(cudaStreamEndCapture(streams[i], &graph));
            OK(cudaGraphInstantiate(&graphs[i], graph, 0) || cudaGraphDestroy(graph));
        }
        for (int i = 0; i < 6; i++) OK(cudaGraphLaunch(graphs[i % 2], streams[i % 2]));
        out = data[1]; show();""")
    assert (run.code, lines) == (0, ["24,0,0"]), run.stderr


def test_a_split_orders_ranks_by_key_and_need_not_block(ranks):
    _, lines = ranks("""join(3); P part; int status, place;
        config polled = {sizeof polled, 0xcafebeef, 22809, 0};
        printf("%d ", ncclCommSplit(comm, rank == 1 ? -1 : 5, -rank, &part, &polled));
        if (part) {
            do OK(ncclCommGetAsyncError(part, &status)); while (status == 7);
            OK(status || ncclCommUserRank(part, &place) || ncclAllGather(in, out, 1, INT, part, 0));
            printf("%d ", place); show();
        }""")
    assert lines == ["7 1 21,1,0", "0", "7 0 21,1,0"]


def test_a_shrunk_communicator_numbers_its_ranks_again(ranks):
    _, lines = ranks("""start(3); P rest; int about[16] = {64, 0, 0xcafebeef, [8] = -1};
        OK(ncclCommInitRankScalable(&comm, 3, rank, 1, &name, NULL));
        if (rank) {
            OK(ncclCommShrink(comm, (int[]){0}, 1, &rest, NULL, 0));
            OK(ncclCommQueryProperties(rest, about) || ncclMemAlloc(&a, 12L));
            OK(ncclCommRegister(rest, a, 12L, &b) || ncclAllReduce(in, a, 3, INT, MAX, rest, 0));
            OK(ncclCommFinalize(rest) || ncclCommDeregister(rest, b));
            printf("%d of %d on %d, %d: ", about[4], about[5], about[7], about[8]);
            out = a; show(); OK(ncclMemFree(a));
        }""")
    assert lines == ["", "0 of 2 on 1, 0: 21,22,23", "1 of 2 on 2, 0: 21,22,23"]


@pytest.mark.parametrize(
    ("call", "is_explained"),
    [
        ("ncclAllReduce(in, out, 1 + rank, INT, SUM, comm, 0)", True),
        ("ncclBroadcast(in, out, 1, INT, rank, comm, 0)", True),
        ("ncclSend(in, 1, INT, !rank, comm, 0)", False),
    ],
)
def test_ranks_that_disagree_hang_until_they_abort(ranks, call, is_explained):
    run, lines = ranks(f"""join(2); OK({call}); usleep(500000);
        printf("%d", cudaStreamQuery(0)); OK(ncclCommAbort(comm) || cudaDeviceSynchronize());""")
    assert lines == ["600", "600"]
    assert ("does not match rank" in run.stderr) == is_explained


def test_a_large_collective_takes_no_host_memory_and_is_known_to_be_uncomputed(ranks):
    body = """join(2); struct rusage used;
        OK(cudaMalloc(&a, 4096 * MIB) || cudaMemset(a, 1, 4096 * MIB));
        OK(ncclAllReduce(a, a, 1024 * MIB, INT, SUM, comm, 0) || cudaDeviceSynchronize());
        OK(ncclBroadcast(rank ? a : in, out, 3, INT, READ, comm, 0)); show();
        getrusage(RUSAGE_SELF, &used); printf("%d", used.ru_maxrss < 200 << 10);"""
    run, lines = ranks(body.replace("READ", "0"))
    assert (run.code, lines) == (0, ["1,2,3 1"] * 2)
    run, _ = ranks(body.replace("READ", "1"))
    assert run.code == 3
    assert "more than 32 MiB" in run.stderr


def test_invalid_calls_get_the_statuses_that_an_h200_gave(ranks):
    _, lines = ranks("""start(1); P two[2];
        #define SEE(call) printf("%d", call)
        SEE(ncclCommInitRank(&comm, 1, name, 1)); SEE(ncclGroupEnd());
        SEE(ncclCommInitRank(&comm, 1, name, 0));
        SEE(ncclAllReduce(in, in, 1, FLOAT, SUM, comm, 0));
        SEE(ncclAllReduce(in, in, 1, FLOAT, SUM, 0, 0));
        SEE(ncclAllReduce(in, in, 1, 99, SUM, comm, 0));
        SEE(ncclAllReduce(in, in, 1, FLOAT, 99, comm, 0));
        SEE(ncclBroadcast(in, in, 1, FLOAT, 1, comm, 0));
        SEE(ncclSend(in, 1, FLOAT, 1, comm, 0)); SEE(ncclSend(in, 1, FLOAT, 0, comm, 0));
        SEE(ncclCommDestroy(NULL)); SEE(ncclCommAbort(comm));
        SEE(ncclCommInitAll(two, 2, (int[]){0, 0}));""")
    assert lines == ["4500444445005"]


def test_a_communicator_meets_the_limit(ranks):
    body = 'start(1); printf("%d", ncclCommInitRank(&comm, 1, name, 0));'
    run, lines = ranks(body, "--limit 390M")
    assert (lines, run.result["peak_bytes"]) == (["0"], 390 * MIB)
    run, lines = ranks(body, "--limit 388M")
    assert (lines, run.result["refusals"][0]["reason"]) == (["1"], "limit")
