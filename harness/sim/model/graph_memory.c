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
    TRY(claim_free(captured_graph(on), freed->address));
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

CUresult claim_free(const graph *in, uint64_t address) {
    block *freed = block_starting_at(address, BLOCK_GRAPH);
    REQUIRE(freed && !freed->is_freed_by_its_graph, INVALID_VALUE);
    freed->is_freed_by_its_graph = freed->capture_id == in->memory_id;
    return CUDA_SUCCESS;
}

bool can_run_memory_nodes(const graph *executable) {
    const bool frees_first = executable->flags & CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH;
    for (size_t i = 0; i < executable->count; i++) {
        const work *node = &executable->nodes[i]->work;
        const block *changed = node->kind >= WORK_ALLOCATE ? block_at(node->to.address) : NULL;
        if (changed &&
            (node->kind == WORK_ALLOCATE ? changed->launched && !frees_first
                                         : !changed->launched && !changed->is_freed_by_its_graph))
            return false;
    }
    return true;
}

/* Allocations that follow each other, and so can use the same memory in turn. */
typedef struct series {
    size_t last;         /* its latest memory node */
    uint64_t used, held; /* the second is in whole chunks */
} series;

/* Sets, for each node from `first` to `last`, whether `last` comes after it. */
static void find_ancestors(const graph *executable, size_t first, size_t last, bool *is_ancestor) {
    memset(is_ancestor + first, 0, last - first);
    is_ancestor[last] = true;
    for (size_t i = last; i > first; i--) {
        const node *each = executable->nodes[i];
        for (size_t edge = 0; is_ancestor[i] && edge < each->after_count; edge++)
            is_ancestor[each->after[edge]->index] = true;
    }
}

/* The first series that the node comes after, or `count`. */
static size_t series_before(const graph *executable, size_t index, const series *all, size_t count,
                            bool *is_ancestor) {
    size_t first = index, found = 0;
    for (size_t i = 0; i < count; i++) first = vl_min(first, all[i].last);
    find_ancestors(executable, first, index, is_ancestor);
    while (found < count && !is_ancestor[all[found].last]) found++;
    return found;
}

/* A series that grows first takes the chunks of idle ones that it comes after. */
static void grow(series *own, series *all, size_t count, const bool *is_ancestor) {
    const uint64_t needed = vl_round_up(own->used, GROWTH_BYTES);
    for (series *other = all; other < all + count && own->held < needed; other++) {
        if (other->used || !is_ancestor[other->last]) continue;
        const uint64_t taken = vl_min(other->held, needed - own->held);
        other->held -= taken;
        own->held += taken;
    }
    own->held = vl_max(own->held, needed);
}

/* Series that nothing orders get chunks of their own. The first also has what is allocated now. */
static uint64_t needed_during(const graph *executable, const device *on) {
    series *all = model_allocate((executable->count + 1) * sizeof *all);
    bool *is_ancestor = model_allocate(executable->count + 1);
    size_t count = 0;
    all->used = on->graph_used;
    all->held = vl_round_up(all->used, GROWTH_BYTES);
    for (size_t i = 0; i < executable->count; i++) {
        const work *node = &executable->nodes[i]->work;
        block *changed = node->kind >= WORK_ALLOCATE ? block_at(node->to.address) : NULL;
        if (!changed || changed->device != on) continue;
        if (node->kind == WORK_ALLOCATE)
            changed->series = (uint16_t)series_before(executable, i, all, count, is_ancestor);
        const bool is_own = node->kind == WORK_ALLOCATE || changed->is_freed_by_its_graph;
        series *own = &all[is_own ? vl_min(changed->series, count) : 0];
        count = vl_max(count, (size_t)(own - all) + 1);
        own->last = i;
        if (node->kind == WORK_FREE)
            own->used = vl_subtract(own->used, backed_bytes(changed));
        else if (!changed->launched)
            own->used += backed_bytes(changed);
        grow(own, all, count, is_ancestor);
    }
    uint64_t needed = 0;
    for (size_t i = 0; i < vl_max(count, 1); i++) needed += all[i].held;
    free(all);
    free(is_ancestor);
    return needed;
}

CUresult reserve_graph_memory(const graph *executable) {
    for (device *on = devices; on < devices + device_count; on++) {
        uint64_t needed = needed_during(executable, on);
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
