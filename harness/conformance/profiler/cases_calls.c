/* Events from the driver's calls. */
#include "fixture.h"

#include <cupti.h>

#define MAKE(name, correlation, ...)                                                               \
    make(new_call(CUPTI_DRIVER_TRACE_CBID_##name, #name, correlation,                              \
                  &(name##_params){__VA_ARGS__}))
#define HANDLE(type, value) ((type)(uintptr_t)(value))

static CUdeviceptr address = 0x7f1200000000;

/* Their correlation ids count from 1. */
static const struct {
    uint32_t type;
    const char *name;
} classes[] = {{VL_PROFILE_KERNEL, "scale"},
               {VL_PROFILE_MEMCPY_H2D, "MemcpyH2D"},
               {VL_PROFILE_MEMSET, "Memset"},
               {VL_PROFILE_MEMORY_ALLOC, "cuMemAlloc_v2"},
               {VL_PROFILE_MEMORY_FREE, "cuMemFree_v2"},
               {VL_PROFILE_HOST_REGISTER, "cuMemHostRegister_v2"},
               {VL_PROFILE_HOST_UNREGISTER, "cuMemHostUnregister"},
               {VL_PROFILE_GRAPH, "cuGraphLaunch"},
               {VL_PROFILE_GENERIC, "cuStreamSynchronize"}};

static void make_one_of_each_class(void) {
    make(launch_call(1, 1));
    MAKE(cuMemcpyHtoD_v2, 2, .ByteCount = 5);
    MAKE(cuMemsetD8_v2, 3, .N = 6);
    MAKE(cuMemAlloc_v2, 4, &address, 0x100000007);
    MAKE(cuMemFree_v2, 5, address);
    MAKE(cuMemHostRegister_v2, 6, HANDLE(void *, 0x5500000000), 0x200000008, 3);
    MAKE(cuMemHostUnregister, 7, HANDLE(void *, 0x5500000000));
    MAKE(cuGraphLaunch, 8, HANDLE(CUgraphExec, 7), NULL);
    MAKE(cuStreamSynchronize, 9, NULL);
}

static void common(void) {
    NEED(push_scope);
    begin_trace();
    ops.push_scope(profiler, "outer");
    const int64_t scope = ops.push_scope(profiler, "inner");
    make_one_of_each_class();
    make(launch_call(10, 3));
    end_trace();
    expect_exported(VL_COUNT(classes) + 1);
    for (uint32_t id = 1; id <= VL_COUNT(classes); id++) {
        const vl_profile_event *event = call_event(id);
        set_activity("the event of %s", classes[id - 1].name);
        SAME(event->type, classes[id - 1].type);
        SAME(event->start_ns, MIDDLE + 10 * id);
        SAME(event->end_ns, MIDDLE + 10 * id + 7);
        SAME(event->thread, thread_here());
        SAME(event->device, 1);
        SAME(event->context, 21);
        SAME(event->scope_id, scope);
        SAME_TEXT(event->annotation, "outer::inner");
    }
    set_activity("a launch on another device");
    SAME(call_event(10)->device, 3);
}

static void names(void) {
    begin_trace();
    make_one_of_each_class();
    vl_cupti_call nameless = launch_call(10, 1);
    nameless.symbol = NULL;
    make(nameless);
    end_trace();
    for (uint32_t id = 1; id <= VL_COUNT(classes); id++)
        SAME_TEXT(call_event(id)->name, classes[id - 1].name);
    SAME_TEXT(call_event(10)->name, "cuLaunchKernel");
    SAME(call_event(9)->type, VL_PROFILE_GENERIC);
    SAME(call_event(9)->details.callback_id, CUPTI_DRIVER_TRACE_CBID_cuStreamSynchronize);
}

static void expect_copy(uint32_t id, uint32_t type, uint64_t bytes, bool async) {
    const vl_profile_event *event = call_event(id);
    const bool is_fill = type == VL_PROFILE_MEMSET;
    const vl_copy_details *copy = &event->details.copy;
    set_activity("call %u, of type %s", id, event->name);
    SAME(event->type, type);
    expect_same(is_fill ? event->details.memory.bytes : copy->bytes, bytes, "bytes");
    expect_same(is_fill ? event->details.memory.async : copy->async, async, "async");
    EXPECT(is_fill ? !event->details.memory.kind
                   : !(copy->copy_kind | copy->source_kind | copy->destination_kind),
           "a call's kinds of copy and memory should be 0");
}

static void copies(void) {
    const CUDA_MEMCPY2D plane = {.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                                 .srcPitch = 512,
                                 .dstMemoryType = CU_MEMORYTYPE_HOST,
                                 .WidthInBytes = 300,
                                 .Height = 7};
    const CUDA_MEMCPY3D box = {.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                               .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                               .WidthInBytes = 300,
                               .Height = 7,
                               .Depth = 5};
    begin_trace();
    MAKE(cuMemcpyHtoD_v2, 1, .ByteCount = 0x100000007);
    MAKE(cuMemcpyDtoHAsync_v2, 2, .ByteCount = 11);
    MAKE(cuMemcpyDtoDAsync_v2_ptsz, 3, .ByteCount = 12);
    MAKE(cuMemcpy2D_v2, 4, &plane);
    MAKE(cuMemcpy3DAsync_v2, 5, &box, NULL);
    MAKE(cuMemsetD32_v2, 6, .N = 13);
    MAKE(cuMemsetD2D16Async, 7, .dstPitch = 512, .Width = 14, .Height = 3);
    MAKE(cuMemcpyPeerAsync, 8, .srcContext = vl_cupti_context(2), .dstContext = vl_cupti_context(3),
         .ByteCount = 15);
    end_trace();
    expect_copy(1, VL_PROFILE_MEMCPY_H2D, 0x100000007, false);
    expect_copy(2, VL_PROFILE_MEMCPY_D2H, 11, true);
    expect_copy(3, VL_PROFILE_MEMCPY_D2D, 12, true);
    expect_copy(4, VL_PROFILE_MEMCPY_D2H, 2100, false);
    expect_copy(5, VL_PROFILE_MEMCPY_D2D, 10500, true);
    expect_copy(6, VL_PROFILE_MEMSET, 52, false);
    expect_copy(7, VL_PROFILE_MEMSET, 84, true);
    expect_copy(8, VL_PROFILE_MEMCPY_P2P, 15, true);
    SAME(call_event(8)->device, 2);
    SAME(call_event(8)->details.copy.destination, 3);
}

static void expect_memory(uint32_t id, uint64_t expected_address, uint64_t bytes) {
    const vl_profile_event *event = call_event(id);
    set_activity("call %u, %s%s", id, event->name, id > 20 ? ", which failed" : "");
    SAME(event->details.memory.address, expected_address);
    SAME(event->details.memory.bytes, bytes);
}

static void memory(void) {
    size_t pitch = 512;
    void *pinned = HANDLE(void *, 0x5600000000);
    begin_trace();
    make_one_of_each_class();
    MAKE(cuMemAllocPitch_v2, 11, &address, &pitch, 300, 7, 4);
    MAKE(cuMemAllocManaged, 12, &address, 21, 1);
    MAKE(cuMemHostAlloc, 13, &pinned, 22, 0);
    MAKE(cuMemAllocAsync, 14, &address, 23, NULL);
    MAKE(cuMemFreeHost, 15, pinned);
    const vl_cupti_call refused[] = {
        CALL(cuMemAlloc_v2, 21, (&(cuMemAlloc_v2_params){&address, 24})),
        CALL(cuMemHostAlloc, 22, (&(cuMemHostAlloc_params){&pinned, 24, 0})),
        CALL(cuMemAllocAsync, 23, (&(cuMemAllocAsync_params){&address, 24, NULL}))};
    for (size_t i = 0; i < VL_COUNT(refused); i++) {
        vl_cupti_call call = refused[i];
        call.result = CUDA_ERROR_OUT_OF_MEMORY;
        make(call);
    }
    end_trace();
    expect_memory(4, address, 0x100000007);
    expect_memory(5, address, 0);
    expect_memory(6, 0x5500000000, 0x200000008);
    SAME(call_event(6)->details.memory.flags, 3);
    expect_memory(7, 0x5500000000, 0);
    expect_memory(11, address, 3584);
    expect_memory(12, address, 21);
    expect_memory(13, 0x5600000000, 22);
    expect_memory(14, address, 23);
    expect_memory(15, 0x5600000000, 0);
    for (uint32_t id = 21; id <= 23; id++) expect_memory(id, 0, 24);
}

static void clone_three_nodes(void *graphs) {
    const uint32_t *ids = graphs;
    for (uint64_t i = 1; i <= 3; i++)
        vl_cupti_make_node(ids[0], 100ULL * ids[0] + i, ids[1], 100ULL * ids[1] + i);
}

static void add_node(void *node) { vl_cupti_make_node(5, (uintptr_t)node, 0, 0); }

static void expect_graph(uint32_t id, uint32_t callback_id, uint32_t graph, uint32_t original) {
    const vl_profile_event *event = call_event(id);
    set_activity("the event of %s", event->name);
    SAME(event->type, VL_PROFILE_GRAPH);
    SAME(event->graph_id, graph);
    SAME(event->details.graph.original_graph_id, original);
    SAME(event->details.graph.callback_id, callback_id);
}

static void graphs(void) {
    CUgraph made = HANDLE(CUgraph, 5), clone = HANDLE(CUgraph, 6);
    CUgraphExec executable = HANDLE(CUgraphExec, 7);
    NEED(push_scope);
    begin_trace();
    MAKE(cuGraphCreate, 1, &made, 0);
    for (uint32_t i = 1; i <= 3; i++) {
        const cuGraphAddKernelNode_v2_params given = {.hGraph = made};
        vl_cupti_call call = CALL(cuGraphAddKernelNode_v2, 10 + i, &given);
        call.during = add_node, call.context = HANDLE(void *, 500 + i);
        ops.push_scope(profiler, text_of("node %u", i));
        make(call);
        ops.pop_scope(profiler);
    }
    vl_cupti_call call = CALL(cuGraphClone, 2, (&(cuGraphClone_params){&clone, made}));
    call.during = clone_three_nodes, call.context = (uint32_t[]){6, 5};
    make(call);
    call = CALL(cuGraphInstantiateWithFlags, 3,
                (&(cuGraphInstantiateWithFlags_params){&executable, clone, 0}));
    call.during = clone_three_nodes, call.context = (uint32_t[]){7, 6};
    make(call);
    MAKE(cuGraphLaunch, 4, executable, NULL);
    for (uint32_t i = 1; i <= 3; i++) {
        CUpti_ActivityKernel10 record = kernel_record(4, 1);
        record.graphNodeId = 700 + i, record.start = MIDDLE + 1000 + i, record.end = MIDDLE + 2000;
        DELIVER(record);
    }
    end_trace();
    expect_graph(1, CUPTI_DRIVER_TRACE_CBID_cuGraphCreate, 5, 0);
    expect_graph(2, CUPTI_DRIVER_TRACE_CBID_cuGraphClone, 6, 5);
    expect_graph(3, CUPTI_DRIVER_TRACE_CBID_cuGraphInstantiateWithFlags, 7, 6);
    expect_graph(4, CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch, 7, 0);
    set_activity("three nodes were cloned, and instantiated from the clone");
    expect_exported(10);
    for (uint32_t i = 1; i <= 3; i++)
        SAME_TEXT(event_at(MIDDLE + 1000 + i)->annotation, text_of("node %u", i));
}

const test_case call_cases[] = {
    {"prof.callback.common", MUST, ALWAYS, common,
     "A traced call gives one event, with its times, thread, device, context, correlation id, "
     "annotation and scope."},
    {"prof.callback.names", MUST, ALWAYS, names,
     "A launch is named by its kernel, a copy or memset by its type, and any other call by its "
     "function."},
    {"prof.callback.copy", MUST, ALWAYS, copies,
     "A copy or memset has its total bytes and whether it is asynchronous; a peer copy's device is "
     "its source."},
    {"prof.callback.memory", MUST, ALWAYS, memory,
     "Allocations, frees and registrations have their addresses and sizes, and a failed allocation "
     "has address 0."},
    {"prof.callback.graph", MUST, ALWAYS, graphs,
     "Graph calls have their graph's id and its original's; cloned nodes are mapped, and the map "
     "is not exported."},
    {0}};
