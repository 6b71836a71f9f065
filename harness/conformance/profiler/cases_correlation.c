/* Scopes, and tying records to calls. */
#include "fixture.h"

#include <cupti.h>

enum { EACH = 40 };

static int64_t scopes[2][EACH];

static void expect_annotation(const vl_profile_event *event, const char *annotation,
                              int64_t scope) {
    SAME_TEXT(event->annotation, annotation);
    SAME(event->scope_id, scope);
}

static void issue_work(size_t thread) {
    for (uint32_t i = 0; i < EACH; i++) {
        char name[] = {(char)('a' + thread), (char)('0' + i), '\0'};
        const uint32_t id = 100 * (uint32_t)thread + i;
        const vl_cupti_call calls[] = {launch_call(id, 1),
                                       CALL(cuMemcpyHtoD_v2, id, &(cuMemcpyHtoD_v2_params){0}),
                                       CALL(cuMemsetD8_v2, id, &(cuMemsetD8_v2_params){0}),
                                       CALL(cuGraphLaunch, id, &(cuGraphLaunch_params){0})};
        scopes[thread][i] = ops.push_scope(profiler, name);
        make(calls[i % 4]);
        ops.pop_scope(profiler);
        if (i % 4 == 0) DELIVER(kernel_record(id, 1));
        if (i % 4 == 1) DELIVER(copy_record(id, CUPTI_ACTIVITY_MEMCPY_KIND_HTOD));
        if (i % 4 == 2) DELIVER(memset_record(id));
        if (i % 4 == 3) DELIVER(graph_record(id));
    }
}

static void join(void) {
    NEED(push_scope);
    vl_cupti_set_delivery(&(vl_cupti_delivery){.late = true, .shuffle = 1, .on_own_thread = true});
    begin_trace();
    on_threads(2, issue_work);
    DELIVER(kernel_record(900, 1));
    launch_under("on another device", 901, 2);
    DELIVER(kernel_record(901, 1));
    end_trace();
    for (uint32_t thread = 0; thread < 2; thread++) {
        for (uint32_t i = 0; i < EACH; i++) {
            const vl_profile_event *event = record_event(100 * thread + i);
            set_activity("the record '%s'", event->name);
            expect_annotation(event, text_of("%c%c", 'a' + thread, '0' + i), scopes[thread][i]);
        }
    }
    set_activity("records that have no call on their device");
    expect_annotation(record_event(900), "", 0);
    expect_annotation(record_event(901), "", 0);
}

static void deliver_early(void *unused) {
    (void)unused;
    send_buffer_of(1, 1);
    if (ops.flush) ops.flush(profiler, NULL);
}

static void end_at(const char *scope, uint64_t end_ns) {
    vl_cupti_call call = launch_call(end_ns % 2 ? 2 : 3, 1);
    call.end_ns = end_ns;
    ops.push_scope(profiler, scope);
    make(call);
    ops.pop_scope(profiler);
}

/* Each of two ids is used on two threads, so that no order of threads gives the right answer. */
static void end_first_and_last(size_t thread) {
    end_at("earlier", MIDDLE + 100 + thread);
    end_at("later", MIDDLE + 201 - thread);
}

static void order(void) {
    NEED(push_scope);
    begin_trace();
    vl_cupti_call call = launch_call(1, 1);
    call.during = deliver_early;
    const int64_t scope = ops.push_scope(profiler, "step");
    make(call);
    on_threads(2, end_first_and_last);
    deliver_kernels(2, 2);
    end_trace();
    set_activity("a record that came before its call had returned");
    expect_annotation(record_event(1), "step", scope);
    set_activity("two calls with one correlation id");
    SAME_TEXT(record_event(2)->annotation, "earlier");
    SAME_TEXT(record_event(3)->annotation, "earlier");
}

static void multi_device(void) {
    CUDA_LAUNCH_PARAMS launches[2] = {0};
    NEED(push_scope);
    begin_trace();
    const int64_t scope = ops.push_scope(profiler, "everywhere");
    make(CALL(cuLaunchCooperativeKernelMultiDevice, 1,
              (&(cuLaunchCooperativeKernelMultiDevice_params){launches, 2, 0})));
    for (uint32_t device = 0; device < DEVICES; device++) DELIVER(kernel_record(1, device));
    end_trace();
    expect_exported(DEVICES + 1);
    for (size_t i = 0; i < seen_count; i++) {
        set_activity("on device %u", seen[i].event.device);
        expect_annotation(&seen[i].event, "everywhere", scope);
    }
}

static void create_node(void *node) { vl_cupti_make_node(5, (uintptr_t)node, 0, 0); }

static void instantiate_nodes(void *unused) {
    (void)unused;
    for (uint64_t i = 1; i <= 2; i++) vl_cupti_make_node(7, 700 + i, 5, 500 + i);
}

static void graph(void) {
    CUgraphExec executable = (CUgraphExec)7;
    NEED(push_scope);
    begin_trace();
    vl_cupti_call captured = launch_call(1, 1);
    captured.during = create_node, captured.context = (void *)501;
    const int64_t built = ops.push_scope(profiler, "build");
    make(captured);
    ops.pop_scope(profiler);
    captured.correlation_id = 2, captured.context = (void *)502;
    make(captured);

    const int64_t replayed = ops.push_scope(profiler, "replay");
    vl_cupti_call call = CALL(cuGraphInstantiateWithFlags, 3,
                              (&(cuGraphInstantiateWithFlags_params){&executable, (CUgraph)5, 0}));
    call.during = instantiate_nodes;
    make(call);
    make(CALL(cuGraphLaunch, 4, (&(cuGraphLaunch_params){executable, NULL})));
    for (uint32_t i = 1; i <= 3; i++) {
        CUpti_ActivityKernel10 record = kernel_record(4, 1);
        record.graphId = 7, record.graphNodeId = 700 + i;
        record.start = record.end = MIDDLE + 1000 + i;
        DELIVER(record);
    }
    end_trace();
    set_activity("a node that was made under an annotation");
    expect_annotation(event_at(MIDDLE + 1001), "build", built);
    set_activity("nodes that were made under none, or before the trace");
    expect_annotation(event_at(MIDDLE + 1002), "replay", replayed);
    expect_annotation(event_at(MIDDLE + 1003), "replay", replayed);
}

static void nest(size_t thread) {
    const uint32_t id = 10 * (uint32_t)thread;
    scopes[thread][0] = ops.push_scope(profiler, thread ? "b" : "a");
    scopes[thread][1] = launch_under("x", id + 1, 1);
    make(launch_call(id + 2, 1));
    scopes[thread][2] = launch_under("x", id + 3, 1);
    ops.pop_scope(profiler);
    make(launch_call(id + 4, 1));
    ops.pop_scope(profiler); /* one too many */
    scopes[thread][3] = launch_under("y", id + 5, 1);
}

static void stack(void) {
    NEED(push_scope);
    begin_trace();
    ops.push_scope(profiler, "main");
    on_threads(2, nest);
    end_trace();
    for (uint32_t thread = 0; thread < 2; thread++) {
        const int64_t *own = scopes[thread];
        expect_annotation(call_event(10 * thread + 1), thread ? "b::x" : "a::x", own[1]);
        expect_annotation(call_event(10 * thread + 2), thread ? "b" : "a", own[0]);
        expect_annotation(call_event(10 * thread + 3), thread ? "b::x" : "a::x", own[2]);
        expect_annotation(call_event(10 * thread + 4), "", 0);
        expect_annotation(call_event(10 * thread + 5), "y", own[3]);
    }
    for (size_t i = 0; i < 8; i++) {
        EXPECT(scopes[i / 4][i % 4], "a scope's id is 0");
        for (size_t other = 0; other < i; other++)
            EXPECT(scopes[i / 4][i % 4] != scopes[other / 4][other % 4], "two scopes have one id");
    }
}

static void branch(size_t thread) {
    int64_t *own = scopes[thread];
    own[1] = ops.push_scope(profiler, "1");
    own[2] = ops.push_scope(profiler, "2");
    own[3] = launch_under("3", 10 * (uint32_t)thread, 1);
    ops.pop_scope(profiler);
    own[4] = launch_under("4", 10 * (uint32_t)thread + 1, 1);
}

static void expect_first_link_to_win(void) {
    const vl_profile_event event = {.name = "", .annotation = "", .nvtx_range = ""};
    vl_event_queue *queue = ops.queue_create(&test_heap, 0);
    ops.queue_append(queue, &event, (const int64_t[]){1, 2}, 2);
    ops.queue_append(queue, &event, (const int64_t[]){5, 2}, 2);
    SAME(ops.queue_scope_parent(queue, 2), 1);
}

static void tree(void) {
    NEED(push_scope);
    NEED(scope_parent);
    begin_trace();
    on_threads(2, branch);
    end_trace();
    for (size_t thread = 0; thread < 2; thread++) {
        const int64_t *own = scopes[thread], parents[] = {0, 0, own[1], own[2], own[1]};
        for (size_t i = 1; i <= 4; i++)
            EXPECT(ops.scope_parent(profiler, own[i]) == parents[i],
                   "with the chains 1,2,3 and 1,4, scope %zu has the wrong parent", i);
    }
    if (ops.queue_create) expect_first_link_to_win();
}

const test_case correlation_cases[] = {
    {"prof.corr.join", MUST, ALWAYS, join,
     "A record takes the annotation of the call with its device and correlation id, and is kept "
     "even with none."},
    {"prof.corr.order", MUST, ALWAYS, order,
     "All calls are merged, by their ends, before any record is annotated."},
    {"prof.corr.multi_device", MUST, ALWAYS, multi_device,
     "A multi-device launch annotates its kernels on every device."},
    {"prof.corr.graph", MUST, ALWAYS, graph,
     "A graph's node takes the annotation that it was made under, or else its launch's."},
    {"prof.scope.stack", MUST, ALWAYS, stack,
     "Each thread has its own stack of scopes, joined with ::, and each push gets a fresh id."},
    {"prof.scope.tree", MUST, ALWAYS, tree,
     "Every thread's scopes are linked to their parents, and a scope's first link stays."},
    {0}};
