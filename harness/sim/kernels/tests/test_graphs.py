"""Graphs that are built node by node, and the other calls that programs with kernels make."""

import pytest

PTX = r""".version 8.0\n.target sm_90\n.address_size 64\n.global .u32 table[2] = {7, 8};\n
.global .attribute(.managed) .u32 both = 9;
.extern .func cudaGraphSetConditional(.param .b64 handle, .param .b32 value);
.entry add(.param .u64 at, .param .u32 by) { .reg .b64 p; .reg .b32 r; .reg .b32 s;
    ld.param.u64 p, [at]; ld.param.u32 s, [by]; ld.u32 r, [p]; mad.lo.u32 r, r, 10, s;
        st.u32 [p], r; }
.entry below(.param .u64 at, .param .u64 handle) { .reg .b64 p; .reg .b32 r; .param .b64 h;
    .param .b32 v;
    ld.param.u64 p, [at]; ld.u32 r, [p]; set.lt.u32.u32 r, r, 1000; and.b32 r, r, 1;
        st.param.b32 [v], r;
    ld.param.u64 p, [handle]; st.param.b64 [h], p; call cudaGraphSetConditional, (h, v); }
""".replace("\n", " ")

BEFORE = f"""
#define OK(call) do {{ int e = (call); if (e) {{ printf("%s: %d\\n", #call, e); exit(1); \\
    }} }} while (0)
#define SHOW(value) printf("%ld ", (long)(value))
cudaLibrary_t library; cudaKernel_t add, below; cudaStream_t stream; unsigned *cell;
cudaGraph_t graph; cudaGraphExec_t executable;
void start() {{
    OK(cudaLibraryLoadData(&library, "{PTX}", 0, 0, 0, 0, 0, 0));
    OK(cudaLibraryGetKernel(&add, library, "add"));
        OK(cudaLibraryGetKernel(&below, library, "below"));
    OK(cudaStreamCreate(&stream)); OK(cudaMallocManaged((void **)&cell, 4, 1));
        OK(cudaGraphCreate(&graph, 0));
    *cell = 0;
}}
#define ADD(at, by) (&(struct cudaKernelNodeParams){{add, {{1, 1, 1}}, {{1, 1, 1}}, 0, \\
        (void *[]){{&at, &(int){{by}}}}}})
#define LAUNCH(kernel, ...) OK(cudaLaunchKernel(kernel, (dim3){{1, 1, 1}}, (dim3){{1, 1, 1}}, \\
        (void *[]){{__VA_ARGS__}}, 0, stream))
void again() {{ OK(cudaGraphLaunch(executable, stream)); OK(cudaStreamSynchronize(stream));
    SHOW(*cell); *cell = 0; }}
void run(cudaGraph_t from) {{ OK(cudaGraphInstantiate(&executable, from, 0)); again(); }}
void twice(void *at) {{ *(unsigned *)at *= 2; }}
"""


@pytest.fixture
def shown(vramlab, program):
    def run(body):
        done = vramlab.run(
            "", program(f"start(); cudaGraphNode_t n[6]; size_t count = 6; {body}", BEFORE)
        )
        assert done.code == 0, done.stdout + done.stderr
        return [int(word) for word in done.stdout.split()]

    return run


def test_nodes_run_in_the_order_of_their_dependencies_and_can_be_changed(shown):
    body = """cudaGraph_t clone; cudaGraphExecUpdateResultInfo info;
        union { struct cudaKernelNodeParams same; char room[128]; } kept; unsigned on;
        for (int i = 0; i < 3;
        i++) OK(cudaGraphAddKernelNode(&n[i], graph, 0, 0, ADD(cell, i + 1)));
        OK(cudaGraphAddDependencies(graph, (cudaGraphNode_t[]){n[2], n[1]},
            (cudaGraphNode_t[]){n[1], n[0]}, 0, 2));
        run(graph);
        OK(cudaGraphExecKernelNodeSetParams(executable, n[1], ADD(cell, 7))); again();
        OK(cudaGraphNodeSetEnabled(executable, n[0], 0)); again();
        OK(cudaGraphNodeGetEnabled(executable, n[0], &on)); SHOW(on);
        OK(cudaGraphClone(&clone, graph)); OK(cudaGraphNodeFindInClone(&n[3], n[2], clone));
        OK(cudaGraphKernelNodeSetParams(n[3], ADD(cell, 9)));
        OK(cudaGraphExecUpdate(executable, clone, &info)); again();
        OK(cuGraphKernelNodeGetParams_v2(n[3], &kept)); SHOW(*(int *)kept.same.kernelParams[1]);
        OK(cudaGraphDestroyNode(n[3])); SHOW(cudaGraphExecUpdate(executable, clone, &info));
        SHOW(info.result);
        OK(cudaGraphAddDependencies(graph, &n[0], &n[2], 0, 1));
        SHOW(cudaGraphInstantiate(&executable, graph, 0));
        OK(cudaGraphRemoveDependencies(graph, &n[0], &n[2], 0, 1));
        OK(cudaGraphGetEdges(graph, 0, 0, 0, &count)); SHOW(count);
        OK(cudaGraphGetRootNodes(graph, n + 3, &count)); SHOW(count == 1 && n[3] == n[2] && !n[4]);
        OK(cudaGraphNodeGetDependencies(n[0], n + 3, 0, &count)); SHOW(n[3] == n[1]);
        OK(cudaGraphNodeGetDependentNodes(n[1], n + 3, 0, &count)); SHOW(n[3] == n[0]);"""
    assert shown(body) == [321, 371, 37, 0, 92, 9, 910, 2, 1, 2, 1, 1, 1]


MEMORY = """struct cudaMemAllocNodeParams made = {.poolProps = {1, .location = {1, 0}},
        .bytesize = 4};
    OK(cudaGraphAddMemAllocNode(&n[0], graph, 0, 0, &made));
    OK(cudaGraphAddMemsetNode(&n[1], graph, n, 1, &(struct cudaMemsetParams){made.dptr, 0, 4,
            4, 1, 1}));
    OK(cudaGraphAddKernelNode(&n[2], graph, n + 1, 1, ADD(made.dptr, 2)));
    OK(cudaGraphAddMemcpyNode1D(&n[3], graph, n + 2, 1, cell, made.dptr, 4, cudaMemcpyDefault));
    OK(cudaGraphAddMemFreeNode(&n[4], graph, n + 3, 1, made.dptr));"""


def test_memory_copy_host_event_and_child_nodes(shown):
    body = """cudaGraph_t child; cudaEvent_t event; struct cudaMemsetParams fill;
        struct cudaHostNodeParams host;
        enum cudaGraphNodeType type; OK(cudaEventCreate(&event)); OK(cudaGraphCreate(&child, 0));
        OK(cudaGraphAddHostNode(&n[5], child, 0, 0, &(struct cudaHostNodeParams){twice, cell}));
        OK(cudaGraphHostNodeGetParams(n[5], &host)); SHOW(host.userData == cell);
        OK(cudaGraphAddChildGraphNode(&n[5], graph, n + 4, 1, child)); OK(cudaGraphDestroy(child));
        OK(cudaGraphChildGraphNodeGetGraph(n[5], &child)); SHOW(cudaGraphDestroy(child));
        OK(cudaGraphAddEventRecordNode(&n[5], graph, n + 5, 1, event));
        OK(cudaGraphAddEventWaitNode(&n[5], graph, n + 5, 1, event));
        OK(cudaGraphAddEmptyNode(&n[5], graph, n + 5, 1)); OK(cudaGraphNodeGetType(n[5], &type));
        SHOW(type);
        run(graph); again(); OK(cudaGraphMemsetNodeGetParams(n[1], &fill)); SHOW(fill.value);
        OK(cudaGraphMemAllocNodeGetParams(n[0], &made));
        OK(cudaGraphMemFreeNodeGetParams(n[4], &a)); SHOW(a == made.dptr);
        OK(cudaGraphExecDestroy(executable)); OK(cudaGraphDestroy(graph));"""
    assert shown(MEMORY + body) == [1, 1, 5, 84, 84, 4, 1]


ADDS = "OK(cudaGraphAddKernelNode(&n[{}], {}, 0, 0, ADD(a, 1)));"
# Each puts, as n[1], a branch that uses the cell, and that n[0] is not yet ordered with.
BRANCHES = {
    "child": f"""cudaGraph_t child; OK(cudaGraphCreate(&child, 0)); {ADDS.format(2, "child")}
        OK(cudaGraphAddChildGraphNode(&n[1], graph, 0, 0, child));""",
    "beside_an_event": f"""cudaEvent_t event; OK(cudaEventCreate(&event)); {ADDS.format(1, "graph")}
        OK(cudaGraphAddEventRecordNode(&n[2], graph, n, 1, event));""",
    "conditional": f"""cudaGraphConditionalHandle handle;
        OK(cudaGraphConditionalHandleCreate(&handle, graph, 1, cudaGraphCondAssignDefault));
        struct cudaGraphNodeParams choice = {{cudaGraphNodeTypeConditional, .conditional =
            {{handle, cudaGraphCondTypeIf, 1}}}};
        OK(cudaGraphAddNode(&n[1], graph, 0, 0, 0, &choice));
        {ADDS.format(2, "choice.conditional.phGraph_out[0]")}""",
}


@pytest.mark.parametrize("branch", BRANCHES)
@pytest.mark.parametrize("is_ordered", [False, True])
def test_a_missing_edge_is_a_race_whatever_nodes_the_graph_has(sim, program, branch, is_ordered):
    edge = "OK(cudaGraphAddDependencies(graph, n, n + 1, 0, 1));" * is_ordered
    body = f"""start(); cudaGraphNode_t n[4]; OK(cudaMalloc(&a, 4)); OK(cudaMemset(a, 0, 4));
        {ADDS.format(0, "graph")} {BRANCHES[branch]} {edge}
        OK(cudaGraphAddEmptyNode(&n[3], graph, 0, 0)); run(graph); again();
        OK(cudaStreamDestroy(stream));"""
    run = sim.run("", program(body, BEFORE))
    kinds = {finding["kind"] for finding in run.result["findings"]}
    assert (run.code, kinds) == ((0, set()) if is_ordered else (1, {"race"})), run.stderr


@pytest.mark.parametrize(("after", "code"), [("n", 0), ("n + 1", 1)])
def test_an_event_node_orders_only_what_it_depends_on(sim, program, after, code):
    body = f"""start(); cudaGraphNode_t n[3]; cudaEvent_t event; cudaStream_t other;
        OK(cudaEventCreate(&event)); OK(cudaStreamCreate(&other));
        OK(cudaMalloc(&a, 4)); OK(cudaMemset(a, 0, 4)); {ADDS.format(0, "graph")}
        OK(cudaGraphAddEmptyNode(&n[1], graph, 0, 0));
        OK(cudaGraphAddEventRecordNode(&n[2], graph, {after}, 1, event));
        OK(cudaGraphInstantiate(&executable, graph, 0)); OK(cudaGraphLaunch(executable, stream));
        OK(cudaStreamWaitEvent(other, event, 0)); OK(cudaMemsetAsync(a, 0, 4, other));
        OK(cudaDeviceSynchronize());"""
    run = sim.run("", program(body, BEFORE))
    assert run.code == code, run.stderr


def test_a_kernel_after_its_graphs_free_is_a_finding(sim, program):
    late = "OK(cudaGraphAddKernelNode(&n[5], graph, n + 4, 1, ADD(made.dptr, 1))); run(graph);"
    run = sim.run("", program(f"start(); cudaGraphNode_t n[6]; {MEMORY} {late}", BEFORE))
    assert (run.code, run.result["findings"][0]["kind"]) == (1, "freed-pointer")


@pytest.mark.parametrize(
    ("kind", "bodies", "expected"),
    [("If", 2, [11, 10002]), ("While", 1, [1111, 1000]), ("Switch", 2, [12, 10001])],
)
def test_conditional_nodes_follow_their_kernels(shown, kind, bodies, expected):
    body = f"""cudaGraphConditionalHandle handle; const cudaGraphNode_t *after;
        enum cudaStreamCaptureStatus status;
        OK(cudaGraphConditionalHandleCreate(&handle, graph, 0, cudaGraphCondAssignDefault));
        OK(cudaStreamBeginCaptureToGraph(stream, graph, 0, 0, 0, 0)); LAUNCH(below, &cell, &handle);
        OK(cudaStreamGetCaptureInfo(stream, &status, 0, 0, &after, 0, &count));
        struct cudaGraphNodeParams choice = {{cudaGraphNodeTypeConditional, .conditional =
            {{handle, cudaGraphCondType{kind}, {bodies}}}}};
        OK(cudaGraphAddNode(n, graph, after, 0, count, &choice));
        OK(cudaStreamUpdateCaptureDependencies(stream, n, 0, 1, 1));
        OK(cudaStreamEndCapture(stream, &graph));
        for (int i = 0; i < {bodies}; i++) {{
            OK(cudaStreamBeginCaptureToGraph(stream, choice.conditional.phGraph_out[i], 0, 0,
                0, 0));
            LAUNCH(add, &cell, &(int){{i + 1}}); LAUNCH(below, &cell, &handle);
            OK(cudaStreamEndCapture(stream, &(cudaGraph_t){{0}}));
        }}
        *cell = 1; run(graph); *cell = 1000; again();"""
    assert shown(body) == expected


@pytest.mark.parametrize("vramlab", ["sim"], indirect=True)  # nvcc registers no plain PTX
def test_registered_variables_have_their_initial_values(shown):
    body = f"""void **__cudaRegisterFatBinary(const void *); static int table[2], *both, unknown;
        int seen[2];
        void __cudaRegisterVar(void **, void *, void *, const char *, int, size_t),
            __cudaUnregisterFatBinary(void **);
        void __cudaRegisterManagedVar(void **, void *, void *, const char *, int, size_t);
        char __cudaInitModule(void **);
        void **binary = __cudaRegisterFatBinary("{PTX}");
        __cudaRegisterVar(binary, table, 0, "table", 0, 8);
        __cudaRegisterVar(binary, &unknown, 0, "unknown", 0, 4);
        __cudaRegisterManagedVar(binary, &both, 0, "both", 0, 4); __cudaInitModule(binary);
        LAUNCH(add, &both, &(int){{1}}); OK(cudaDeviceSynchronize()); SHOW(*both);
        OK(cudaMemcpyFromSymbol(seen, both, 4, 0, cudaMemcpyDefault)); SHOW(*seen);
        OK(cudaMemcpyToSymbol(&unknown, seen, 4, 0, cudaMemcpyDefault));
        OK(cudaGraphAddMemcpyNodeFromSymbol(n, graph, 0, 0, cell, table, 4, 4,
            cudaMemcpyDefault)); run(graph);
        __cudaUnregisterFatBinary(binary); SHOW(cudaGetSymbolAddress(&a, table));"""
    assert shown(body) == [91, 91, 8, 13]


def test_attributes_and_occupancy(shown):
    body = """struct cudaFuncAttributes has; int blocks, threads; size_t bytes, offset;
        const char *name; unsigned kernels;
        OK(cudaFuncSetAttribute(add, cudaFuncAttributeMaxDynamicSharedMemorySize, 100000));
        SHOW(cudaFuncSetAttribute(add, cudaFuncAttributeMaxDynamicSharedMemorySize, 300000));
        OK(cudaFuncGetAttributes(&has, add)); SHOW(has.maxDynamicSharedSizeBytes);
        SHOW(has.ptxVersion);
        OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, add, 256, 100000)); SHOW(blocks);
        OK(cudaOccupancyAvailableDynamicSMemPerBlock(&bytes, add, 4, 256)); SHOW(bytes);
        OK(cuOccupancyMaxPotentialBlockSize(&blocks, &threads, add, 0L, 0L, 0)); SHOW(blocks);
        SHOW(threads);
        OK(cudaFuncGetParamInfo(add, 1, &offset, &bytes)); SHOW(offset); SHOW(bytes);
        OK(cudaFuncGetName(&name, add)); SHOW(strcmp(name, "add"));
        OK(cudaLibraryGetKernelCount(&kernels, library)); SHOW(kernels);"""
    assert shown(body) == [1, 100000, 90, 2, 58368, 264, 1024, 8, 4, 0, 2]


def test_the_runtimes_textures_and_old_copies_to_arrays(shown):
    body = """cudaArray_t array; cudaTextureObject_t texture; cudaSurfaceObject_t surface;
        char in[20] = "abcdefghijklmnopqrs", out[9];
        struct cudaChannelFormatDesc bytes = {8, 0, 0, 0, cudaChannelFormatKindUnsigned};
        struct cudaResourceDesc kept;
        OK(cudaMallocArray(&array, &bytes, 4, 8, cudaArraySurfaceLoadStore));
        OK(cudaMemcpyToArray(array, 1, 1, in, 20, cudaMemcpyHostToDevice));
        OK(cudaMemcpyFromArray(out, array, 3, 2, 9, cudaMemcpyDeviceToHost));
        SHOW(memcmp(out, in + 6, 9));
        OK(cudaCreateSurfaceObject(&surface, &(struct cudaResourceDesc){.res.array.array = array}));
        OK(cudaMalloc(&a, 512));
        OK(cudaCreateTextureObject(&texture,
            &(struct cudaResourceDesc){cudaResourceTypePitch2D, .res.pitch2D = {a, bytes, 5, 2,
            32}}, &(struct cudaTextureDesc){0}, 0));
        OK(cudaGetTextureObjectResourceDesc(&kept, texture)); SHOW(kept.res.pitch2D.width);
        SHOW(kept.res.pitch2D.desc.x);
        OK(cudaDestroyTextureObject(texture)); OK(cudaDestroySurfaceObject(surface));
        SHOW(cudaDestroyTextureObject(texture));"""
    assert shown(body) == [0, 5, 8, 0]


def test_another_process_uses_a_block_of_an_exported_pool(sim, program):
    body = """int ends[2], file, seen; cudaMemPool_t pool; struct cudaMemPoolPtrExportData ticket;
        char path[64];
        pipe(ends);
        if (!fork()) {
            read(ends[0], &file, sizeof file); read(ends[0], &ticket, sizeof ticket); start();
            sprintf(path, "/proc/%d/fd/%d", getppid(), file);
            OK(cudaMemPoolImportFromShareableHandle(&pool, (void *)(long)open(path, O_RDONLY),
                1, 0));
            OK(cudaMemPoolImportPointer(&a, pool, &ticket)); LAUNCH(add, &a, &(int){3});
            OK(cudaFreeAsync(a, stream)); OK(cudaDeviceSynchronize()); return 0;
        }
        start(); OK(cudaMemPoolCreate(&pool, &(struct cudaMemPoolProps){1, 1, {1, 0}}));
        OK(cudaMallocFromPoolAsync(&a, 4, pool, 0));
        OK(cudaMemcpy(a, &(int){5}, 4, cudaMemcpyDefault));
        OK(cudaMemPoolExportToShareableHandle(&file, pool, 1, 0));
        OK(cudaMemPoolExportPointer(&ticket, a));
        write(ends[1], &file, sizeof file); write(ends[1], &ticket, sizeof ticket); wait(0);
        OK(cudaMemcpy(&seen, a, 4, cudaMemcpyDefault)); SHOW(seen);"""
    assert sim.run("", program(body, BEFORE))[:2] == (0, "53 ")
