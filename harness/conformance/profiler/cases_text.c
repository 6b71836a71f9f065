/* Events, their names and their statistics. */
#include "fixture.h"

#include <locale.h>

static void defaults(void) {
    vl_profile_event event;
    NEED(init_event);
    memset(&event, 0x5a, sizeof event);
    ops.init_event(&event);
    SAME(event.type, VL_PROFILE_UNSUPPORTED);
    SAME(event.source, VL_SOURCE_INVALID);
    SAME(event.correlation_id, UINT32_MAX);
    SAME(event.channel_id, UINT32_MAX);
    SAME(event.thread, UINT64_MAX);
    SAME(event.context, UINT64_MAX);
    SAME(event.stream, UINT64_MAX);
    EXPECT(!(event.start_ns | event.end_ns | event.device | event.graph_id | event.channel_type |
             event.failed | event.graph_node_id | (uint64_t)event.scope_id),
           "a new event's times, device, graph, channel type and scope should all be 0");
    SAME_TEXT(event.name, "");
    SAME_TEXT(event.annotation, "");
    SAME_TEXT(event.nvtx_range, "");
    for (size_t i = 0; i < sizeof event.details; i++)
        EXPECT(!((unsigned char *)&event.details)[i], "byte %zu of a new event's details is not 0",
               i);
}

static void type_names(void) {
    static const char *const names[] = {"",
                                        "Compute",
                                        "MemcpyH2D",
                                        "MemcpyD2H",
                                        "MemcpyD2D",
                                        "MemcpyP2P",
                                        "MemcpyOther",
                                        "MemoryAlloc",
                                        "Overhead",
                                        "UnifiedMemory",
                                        "MemoryFree",
                                        "Memset",
                                        "MemoryResidency",
                                        "HostRegister",
                                        "HostUnregister",
                                        "CudaGraph",
                                        "ThreadMarkerRange",
                                        "ThreadMarkerStart",
                                        "ThreadMarkerEnd",
                                        "CudaGraphNodeMap",
                                        "MarkerData",
                                        "Environment",
                                        ""};
    NEED(type_name);
    for (uint32_t code = 0; code < VL_COUNT(names); code++)
        SAME_TEXT(ops.type_name(code), names[code]);
    SAME_TEXT(ops.type_name(100), "Generic");
    SAME_TEXT(ops.type_name(99), "");
    SAME_TEXT(ops.type_name(UINT32_MAX), "");
}

static void memory_kinds(void) {
    static const char *const names[] = {"unknown",        "unknown", "pageable", "pinned",
                                        "device",         "array",   "managed",  "device_static",
                                        "managed_static", "unknown"};
    NEED(memory_kind_name);
    for (int kind = -1; kind <= 8; kind++) SAME_TEXT(ops.memory_kind_name(kind), names[kind + 1]);
}

static void owns_strings(void) {
    char symbol[] = "called", scope[] = "step", name[] = "recorded";
    begin_trace();
    if (ops.push_scope) ops.push_scope(profiler, scope);
    vl_cupti_call call = launch_call(1, 1);
    call.symbol = symbol;
    make(call);
    memset(symbol, '#', sizeof symbol - 1);
    if (ops.push_scope) ops.pop_scope(profiler);
    memset(scope, '#', sizeof scope - 1);

    const vl_cupti_buffer lent = borrow_buffer();
    CUpti_ActivityKernel10 outside = kernel_record(1, 1), inside = kernel_record(2, 1);
    outside.name = name;
    inside.name = memcpy(lent.data + lent.bytes - 16, "in the buffer", 14);
    vl_cupti_return_buffer(lent, put_record(lent, put_record(lent, 0, &outside), &inside));
    end_trace();
    memset(name, '#', sizeof name - 1);
    if (heap_block_bytes(lent.data)) memset(lent.data, '#', lent.bytes - 1);
    read_export();
    SAME_TEXT(call_event(1)->name, "called");
    SAME_TEXT(record_event(1)->name, "recorded");
    SAME_TEXT(record_event(2)->name, "in the buffer");
    SAME_TEXT(call_event(1)->annotation, ops.push_scope ? "step" : "");
    SAME_TEXT(record_event(1)->annotation, ops.push_scope ? "step" : "");
}

static vl_profile_event event_of(uint32_t type) {
    return (vl_profile_event){
        .type = type, .source = VL_SOURCE_ACTIVITY, .name = "", .annotation = "", .nvtx_range = ""};
}

static void kernel_statistics(void) {
    static const struct {
        double value;
        const char *text;
    } shares[] = {{37.5, "37.5"}, {100, "100"}, {100.0 / 3, "33.3333"}, {0, "0"}};
    static const char *const with_commas[] = {"de_DE.UTF-8", "fr_FR.UTF-8", "de_DE", "fr_FR"};
    for (size_t i = 0; i < VL_COUNT(with_commas) && !setlocale(LC_NUMERIC, with_commas[i]);) i++;
    vl_profile_event event = event_of(VL_PROFILE_KERNEL);
    for (size_t i = 0; i < VL_COUNT(shares); i++) {
        event.details.kernel =
            (vl_kernel_details){32, 0, 1024, {128, 1, 1}, {4, 2, 1}, 0, shares[i].value};
        SAME_TEXT(statistics_of(&event),
                  text_of("regs:32 static_shared:0 dynamic_shared:1024 grid:4,2,1 block:128,1,1 "
                          "occ_pct:%s",
                          shares[i].text));
    }
    memset(&event.details.kernel, 0xff, offsetof(vl_kernel_details, on_all_devices));
    SAME_TEXT(statistics_of(&event),
              "regs:4294967295 static_shared:4294967295 dynamic_shared:4294967295 "
              "grid:4294967295,4294967295,4294967295 block:4294967295,4294967295,4294967295 "
              "occ_pct:0");
}

static void expect_occupancy(double actual, double expected) {
    EXPECT(actual == expected, "the occupancy is %g, and should be %g", actual, expected);
}

static void occupancy(void) {
    /* What limits each: shared memory, registers, threads, and the number of blocks. */
    static const struct {
        int threads, registers, shared_bytes;
        double percent;
    } shapes[] = {{256, 16, 50 << 10, 50}, {256, 128, 0, 25}, {768, 16, 0, 75}, {32, 16, 0, 50}};
    NEED(occupancy);
    expect_occupancy(ops.occupancy(4, 256, 2048), 50);
    expect_occupancy(ops.occupancy(3, 256, 2048), 37.5);
    expect_occupancy(ops.occupancy(4, 256, 0), 0);
    ((vl_profile_device *)config.devices)[2] = (vl_profile_device){0};
    begin_trace();
    make(launch_call(0, 1));
    for (uint32_t i = 0; i < VL_COUNT(shapes); i++) {
        CUpti_ActivityKernel10 record = kernel_record(i, 1);
        record.blockX = shapes[i].threads, record.blockY = record.blockZ = 1;
        record.registersPerThread = (uint16_t)shapes[i].registers;
        record.staticSharedMemory = 0, record.dynamicSharedMemory = shapes[i].shared_bytes;
        DELIVER(record);
    }
    DELIVER(kernel_record(9, 2));
    end_trace();
    for (uint32_t i = 0; i < VL_COUNT(shapes); i++)
        expect_occupancy(record_event(i)->details.kernel.occupancy, shapes[i].percent);
    expect_occupancy(record_event(9)->details.kernel.occupancy, 0);
    EXPECT(strstr(statistics_of(record_event(0)), " occ_pct:50"),
           "a kernel's string lacks its occupancy");
    SAME_TEXT(statistics_of(call_event(0)), "");
}

static void memory_statistics(void) {
    vl_profile_event event = event_of(VL_PROFILE_MEMCPY_H2D);
    event.details.copy =
        (vl_copy_details){0x100000007, 3, 1, 1, VL_PROFILE_PINNED, VL_PROFILE_DEVICE};
    SAME_TEXT(statistics_of(&event),
              "kind_src:pinned kind_dst:device size:4294967303 dest:3 async:1");
    event.details.copy.async = 0;
    SAME_TEXT(statistics_of(&event),
              "kind_src:pinned kind_dst:device size:4294967303 dest:3 async:0");
    event.details.memory = (vl_memory_details){0x100000007, 0x7f00beef, 0, VL_PROFILE_MANAGED, 1};
    event.type = VL_PROFILE_MEMORY_ALLOC;
    SAME_TEXT(statistics_of(&event), "kind:managed num_bytes:4294967303");
    event.type = VL_PROFILE_MEMORY_FREE;
    SAME_TEXT(statistics_of(&event), "kind:managed num_bytes:4294967303");
    event.type = VL_PROFILE_MEMSET;
    SAME_TEXT(statistics_of(&event), "kind:managed num_bytes:4294967303 async:1");
    event.type = VL_PROFILE_MEMORY_RESIDENCY;
    SAME_TEXT(statistics_of(&event), "kind:managed num_bytes:4294967303 addr:0x000000007f00beef");
}

const test_case text_cases[] = {
    {"prof.event.defaults", MUST, ALWAYS, defaults,
     "A new event has unknown ids, and is otherwise zero or empty, its details included."},
    {"prof.event.type_names", MUST, ALWAYS, type_names,
     "Each type has its fixed code and name, and an unknown code has an empty name."},
    {"prof.event.memory_kinds", MUST, ALWAYS, memory_kinds,
     "Memory kinds 0 to 7 have their names, and any other is unknown."},
    {"prof.event.owns_strings", MUST, ALWAYS, owns_strings,
     "An event's strings outlast the caller's, and the buffer that its record came in."},
    {"prof.stat.kernel", MUST, ALWAYS, kernel_statistics,
     "A kernel's statistics have their exact form, in any locale."},
    {"prof.stat.occupancy", MUST, ALWAYS, occupancy,
     "Occupancy is the share of a multiprocessor's threads that resident blocks fill, or 0 if "
     "unknown; only records show it."},
    {"prof.stat.memory", MUST, ALWAYS, memory_statistics,
     "The statistics of copies, allocations, memsets and lifetimes have their exact forms."},
    {0}};
