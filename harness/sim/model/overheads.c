#include "overheads.h"

#include "values.h"

/* Measured on an H200 with driver 580.178, by fixtures/hardware/overheads. */
enum {
    DEFAULT_STACK_BYTES = 1024, /* part of machine.context_thread_bytes */
    STACK_ALIGNMENT = 16,
    PRINTF_THREAD_BYTES = 240,
    ASSERT_THREAD_BYTES = 349,
    HEAP_THREAD_BYTES = 535,
    STREAM_BYTES = 560 << 10,
    GRAPH_NODE_BYTES = 2240,
    OPERATOR_CODE_BYTES = 4 << 20,
    FREE_CODE_BYTES = 64 << 10 /* fits in what a new context has */
};

static uint64_t in_pages(uint64_t bytes) { return vl_round_up(bytes, VL_PAGE_BYTES); }
static uint64_t nearest_page(uint64_t bytes) { return in_pages(vl_subtract(bytes, VL_MIB)); }

/* The driver keeps room for the deepest of its services, for each thread that the card can hold. */
static uint64_t service_bytes(unsigned services) {
    return services & NEEDS_HEAP     ? HEAP_THREAD_BYTES
           : services & NEEDS_ASSERT ? ASSERT_THREAD_BYTES
           : services & NEEDS_PRINTF ? PRINTF_THREAD_BYTES
                                     : 0;
}

static vl_overhead cost_of(const overhead_causes *causes) {
    const uint64_t threads =
        (uint64_t)device_attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT) *
        (uint64_t)device_attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
    const uint64_t per_thread = vl_subtract(machine.context_thread_bytes + causes->stack_bytes +
                                                service_bytes(causes->services),
                                            DEFAULT_STACK_BYTES);
    const uint64_t at_start = machine.context_thread_bytes * threads, now = per_thread * threads;
    /* A new context ends in the middle of a page, and then changes by whole ones. */
    uint64_t bytes =
        vl_subtract(machine.context_bytes + at_start + nearest_page(vl_subtract(now, at_start)),
                    nearest_page(vl_subtract(at_start, now)));
    bytes += in_pages(vl_subtract(causes->code_bytes, FREE_CODE_BYTES));
    bytes += in_pages(vl_subtract(causes->most_streams, 1) * STREAM_BYTES);
    bytes += in_pages(causes->most_graph_nodes * GRAPH_NODE_BYTES);
    bytes += causes->heap_bytes + causes->variable_bytes;
    return (vl_overhead){.bytes = bytes, .thread_bytes = per_thread};
}

static CUresult settle(context *owner, const overhead_causes *causes, vl_overhead cost) {
    if (machine.has_overheads && cost.bytes != owner->overhead.bytes) {
        REQUIRE(host->change_overhead(owner->device->ordinal, owner->overhead, cost),
                OUT_OF_MEMORY);
        owner->overhead = cost;
    }
    owner->overhead_causes = *causes;
    owner->limits[CU_LIMIT_STACK_SIZE] = causes->stack_bytes;
    return CUDA_SUCCESS;
}

static CUresult change(context *owner, const overhead_causes *causes) {
    return settle(owner, causes, cost_of(causes));
}

CUresult charge_context(context *started) {
    return change(started, &(overhead_causes){.stack_bytes = DEFAULT_STACK_BYTES});
}

void refund_context(context *ended) { settle(ended, &(overhead_causes){0}, (vl_overhead){0}); }

CUresult charge_module(context *owner, unsigned services) {
    overhead_causes causes = owner->overhead_causes;
    causes.services |= services;
    /* The kernels of a framework's operators are not read one by one. Jobs took 2 to 6 MiB. */
    if (current_operator) causes.code_bytes = vl_max(causes.code_bytes, OPERATOR_CODE_BYTES);
    return change(owner, &causes);
}

CUresult charge_kernel(context *owner, uint64_t code_bytes, uint64_t stack_bytes,
                       unsigned services) {
    overhead_causes causes = owner->overhead_causes;
    causes.services |= services;
    causes.code_bytes += vl_min(code_bytes, UINT32_MAX);
    causes.stack_bytes =
        vl_max(causes.stack_bytes, vl_round_up(vl_min(stack_bytes, UINT32_MAX), STACK_ALIGNMENT));
    if (services & NEEDS_HEAP && !causes.heap_bytes)
        causes.heap_bytes =
            in_pages(vl_min(owner->limits[CU_LIMIT_MALLOC_HEAP_SIZE], machine.memory_bytes) + 1);
    return change(owner, &causes);
}

CUresult charge_stack(context *owner, uint64_t thread_bytes) {
    overhead_causes causes = owner->overhead_causes;
    REQUIRE(thread_bytes <= 512 * VL_KIB, INVALID_VALUE);
    causes.stack_bytes = vl_round_up(thread_bytes, STACK_ALIGNMENT);
    return change(owner, &causes);
}

/* The driver keeps what a destroyed stream took, for the next one. */
CUresult charge_streams(context *owner, int change_in_count) {
    overhead_causes causes = owner->overhead_causes;
    causes.streams += (uint64_t)change_in_count;
    causes.most_streams = vl_max(causes.most_streams, causes.streams);
    return change(owner, &causes);
}

CUresult charge_graph_nodes(context *owner, int64_t change_in_count) {
    overhead_causes causes = owner->overhead_causes;
    /* A graph may outlive a reset of its context. */
    causes.graph_nodes = change_in_count < 0
                             ? vl_subtract(causes.graph_nodes, (uint64_t)-change_in_count)
                             : causes.graph_nodes + (uint64_t)change_in_count;
    causes.most_graph_nodes = vl_max(causes.most_graph_nodes, causes.graph_nodes);
    return change(owner, &causes);
}

CUresult charge_variables(context *owner, int64_t bytes) {
    overhead_causes causes = owner->overhead_causes;
    causes.variable_bytes += (uint64_t)bytes;
    return change(owner, &causes);
}
