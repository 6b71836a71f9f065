/* Memory that graphs allocate. Its address is fixed at capture; the device backs it at launch, from
 * a store that all graphs share and that shrinks only when it is trimmed. */
#include "graphs.h"
#include "memory.h"

#define GROWTH_BYTES (32 * VL_MIB)

/* What one capture has allocated and not freed. Allocations of different graphs share no chunk. */
typedef struct outstanding {
    struct outstanding *next;
    uint64_t capture_id, bytes;
    const device *device;
} outstanding;

static outstanding *graphs_with_blocks;

/* The high-water marks, which a program resets one at a time. */
static struct {
    uint64_t reserved, used;
} marks[VL_MAX_DEVICES];

static uint64_t backed_bytes(const block *of) { return vl_round_up(of->bytes, VL_PAGE_BYTES); }

void retain_graph_block(uint64_t address) { block_at(address)->graph_references++; }

static void remove_if_unused(block *unused) {
    span *addresses = unused->span;
    if (unused->graph_references || unused->launched) return;
    remove_block(unused);
    give_addresses(addresses);
}

void release_graph_block(uint64_t address) {
    block *released = block_at(address);
    released->graph_references--;
    remove_if_unused(released);
}

CUresult place_graph_block(graph *in, device *from, uint64_t bytes, uint64_t *address) {
    span *addresses = bytes <= machine.memory_bytes ? take_addresses(bytes) : NULL;
    REQUIRE(addresses, OUT_OF_MEMORY);
    add_block((block){.address = *address = addresses->start,
                      .bytes = bytes,
                      .kind = BLOCK_GRAPH,
                      .device = from,
                      .capture_id = in->memory_id,
                      .graph_references = 1,
                      .span = addresses});
    return CUDA_SUCCESS;
}

CUresult capture_allocation(stream *on, device *from, uint64_t bytes, CUdeviceptr *address) {
    work allocation = {.kind = WORK_ALLOCATE};
    TRY(place_graph_block(captured_graph(on), from, bytes, &allocation.to.address));
    const CUresult result = capture_work(on, &allocation);
    if (result == CUDA_SUCCESS) *address = allocation.to.address;
    release_graph_block(allocation.to.address);
    return result;
}

CUresult capture_free(stream *on, block *freed) {
    REQUIRE(freed->kind == BLOCK_GRAPH, INVALID_VALUE);
    return capture_work(on, &(work){.kind = WORK_FREE, .to.address = freed->address});
}

static void set_launched(block *changed, bool launched) {
    if (changed->launched == launched) return;
    changed->launched = launched;
    outstanding **link = &graphs_with_blocks;
    while (*link &&
           ((*link)->capture_id != changed->capture_id || (*link)->device != changed->device))
        link = &(*link)->next;
    if (!*link)
        *(*link = NEW(outstanding)) =
            (outstanding){.capture_id = changed->capture_id, .device = changed->device};
    outstanding *own = *link;
    changed->device->graph_used -= vl_round_up(own->bytes, GROWTH_BYTES);
    own->bytes += launched ? backed_bytes(changed) : -backed_bytes(changed);
    changed->device->graph_used += vl_round_up(own->bytes, GROWTH_BYTES);
    if (own->bytes) return;
    *link = own->next;
    free(own);
}

CUresult free_graph_block(block *freed) {
    REQUIRE(freed->launched, INVALID_VALUE);
    set_launched(freed, false);
    remove_if_unused(freed);
    return CUDA_SUCCESS;
}

void run_memory_node(stream *on, const work *node) {
    block *changed = block_at(node->to.address);
    bool allocates = node->kind == WORK_ALLOCATE;
    note_block_change(changed, allocates ? "a graph's allocation" : "a graph's free",
                      mark_stream(on), &on->after);
    set_launched(changed, allocates);
}

bool has_unfreed_allocation(const graph *executable) {
    for (size_t i = 0; i < executable->count; i++) {
        const work *node = &executable->nodes[i]->work;
        if (node->kind == WORK_ALLOCATE && block_at(node->to.address)->launched) return true;
    }
    return false;
}

static uint64_t peak_during(const graph *executable, const device *on) {
    uint64_t used = on->graph_used, peak = used;
    for (size_t i = 0; i < executable->count; i++) {
        const work *node = &executable->nodes[i]->work;
        const block *changed = node->kind >= WORK_ALLOCATE ? block_at(node->to.address) : NULL;
        if (!changed || changed->device != on) continue;
        if (node->kind == WORK_FREE)
            used = vl_subtract(used, backed_bytes(changed));
        else if (!changed->launched)
            used += backed_bytes(changed);
        peak = vl_max(peak, used);
    }
    return peak;
}

CUresult reserve_graph_memory(const graph *executable) {
    for (device *on = devices; on < devices + device_count; on++) {
        uint64_t needed = vl_round_up(peak_during(executable, on), GROWTH_BYTES);
        if (needed <= on->graph_reserved) continue;
        trim_graph_memory(on); /* first, since taking memory may trim it too */
        TRY(take_physical(on, needed - on->graph_reserved));
        on->graph_reserved = needed;
        marks[on->ordinal].reserved = vl_max(marks[on->ordinal].reserved, needed);
        marks[on->ordinal].used = vl_max(marks[on->ordinal].used, needed);
    }
    return CUDA_SUCCESS;
}

void trim_graph_memory(device *on) {
    uint64_t kept = vl_min(on->graph_used, on->graph_reserved);
    on->used -= on->graph_reserved - kept;
    on->graph_reserved = kept;
}

CUresult cuDeviceGraphMemTrim(CUdevice ordinal) {
    ENTER();
    device *on = NULL;
    TRY(find_device(ordinal, &on));
    trim_graph_memory(on);
    return CUDA_SUCCESS;
}

static uint64_t *mark_named(const device *on, CUgraphMem_attribute attribute) {
    return attribute == CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH ? &marks[on->ordinal].reserved
           : attribute == CU_GRAPH_MEM_ATTR_USED_MEM_HIGH   ? &marks[on->ordinal].used
                                                            : NULL;
}

/* Memory counts as used for as long as it is mapped for a graph, which is until it is trimmed. */
CUresult cuDeviceGetGraphMemAttribute(CUdevice ordinal, CUgraphMem_attribute attribute,
                                      void *value) {
    ENTER();
    device *on = NULL;
    TRY(find_device(ordinal, &on));
    REQUIRE(value && (unsigned)attribute <= CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH, INVALID_VALUE);
    const uint64_t *mark = mark_named(on, attribute);
    *(uint64_t *)value = mark ? *mark : on->graph_reserved;
    return CUDA_SUCCESS;
}

CUresult cuDeviceSetGraphMemAttribute(CUdevice ordinal, CUgraphMem_attribute attribute,
                                      void *value) {
    ENTER();
    device *on = NULL;
    TRY(find_device(ordinal, &on));
    uint64_t *mark = mark_named(on, attribute);
    REQUIRE(mark && value && *(const uint64_t *)value == 0, INVALID_VALUE);
    *mark = on->graph_reserved;
    return CUDA_SUCCESS;
}
