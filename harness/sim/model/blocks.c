#include "memory.h"

#include <search.h>
#include <sys/mman.h>

/* Host address space is reserved this much at a time, or less where the host limits it. */
#define ARENA_BYTES (256 * VL_GIB)

vl_placement placement;

/* A small block lies in one page, so each page's small blocks have a tree of their own. That keeps
 * every search short, however many blocks there are. */
typedef struct region {
    uint64_t address, bytes;
    void *small_blocks; /* a tree; NULL in a region that stands for one block */
    block *whole;
} region;

static void *regions, *arenas;
static heap address_space;

int compare_ranges(const void *left, const void *right) {
    const uint64_t *a = left, *b = right;
    return a[0] >= b[0] ? a[0] - b[0] >= b[1] : -(b[0] - a[0] >= a[1]);
}

static void *find_range(void *const *tree, uint64_t address, uint64_t bytes) {
    const uint64_t range[] = {address, bytes};
    void *const *node = (void *const *)tfind(range, tree, compare_ranges);
    return node ? *node : NULL;
}

static void insert_range(void **tree, void *range) {
    if (!tsearch(range, tree, compare_ranges)) model_out_of_memory();
}

static bool shares_its_page(const block *one) {
    return one->span && one->span->bytes < VL_PAGE_BYTES && one->kind != BLOCK_POOLED;
}

block *add_block(block made) {
    static uint64_t ids;
    block *added = NEW(block);
    *added = made;
    added->id = ++ids;
    region *holder = shares_its_page(added) ? find_range(&regions, made.address, 1) : NULL;
    if (!holder) {
        holder = NEW(region);
        *holder = shares_its_page(added)
                      ? (region){.address = made.address - made.address % VL_PAGE_BYTES, .bytes = VL_PAGE_BYTES}
                      : (region){.address = made.address, .bytes = made.bytes, .whole = added};
        insert_range(&regions, holder);
    }
    if (!holder->whole) insert_range(&holder->small_blocks, added);
    return added;
}

void remove_block(block *removed) {
    region *holder = find_range(&regions, removed->address, 1);
    if (!holder->whole) tdelete(removed, &holder->small_blocks, compare_ranges);
    if (!holder->small_blocks) {
        tdelete(holder, &regions, compare_ranges);
        free(holder);
    }
    storage_release(removed->storage);
    free(removed);
}

block *block_overlapping(uint64_t address, uint64_t bytes) {
    region *holder = find_range(&regions, address, bytes);
    return !holder ? NULL : holder->whole ? holder->whole : find_range(&holder->small_blocks, address, bytes);
}

block *block_at(uint64_t address) { return block_overlapping(address, 1); }

block *block_starting_at(uint64_t address, block_kind kind) {
    block *found = block_at(address);
    return found && found->address == address && found->kind == kind ? found : NULL;
}

storage *storage_of(block *used) {
    if (!used->storage) used->storage = storage_sparse(used->bytes);
    return used->storage;
}

static struct {
    const context *owner;
    block **blocks;
    size_t count, capacity;
} doomed;

static void collect(block *candidate) {
    if (candidate->context != doomed.owner) return;
    if (doomed.count == doomed.capacity)
        doomed.blocks = (block **)model_resize((void *)doomed.blocks, doomed.capacity = 2 * doomed.count + 1, sizeof(block *));
    doomed.blocks[doomed.count++] = candidate;
}

static void visit_small_block(const void *node, VISIT order, int depth) {
    (void)depth;
    if (order == postorder || order == leaf) collect(*(block *const *)node);
}

static void visit_region(const void *node, VISIT order, int depth) {
    const region *holder = *(region *const *)node;
    (void)depth;
    if (order != postorder && order != leaf) return;
    if (holder->whole) collect(holder->whole);
    else twalk(holder->small_blocks, visit_small_block);
}

void destroy_blocks_of(context *owner) {
    doomed.owner = owner;
    twalk(regions, visit_region);
    while (doomed.count) free_block(doomed.blocks[--doomed.count]);
    free(owner->small_blocks);
    owner->small_blocks = NULL;
}

static bool add_arena(uint64_t least) {
    for (uint64_t bytes = vl_max(ARENA_BYTES, least); bytes >= least; bytes /= 2) {
        bytes -= bytes % VL_PAGE_BYTES;
        void *start = mmap(NULL, bytes + VL_PAGE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (start == MAP_FAILED) continue;
        region *arena = NEW(region);
        *arena = (region){.address = (uintptr_t)start, .bytes = bytes + VL_PAGE_BYTES};
        insert_range(&arenas, arena);
        heap_add(&address_space, vl_round_up((uintptr_t)start, VL_PAGE_BYTES), bytes, NULL);
        return true;
    }
    return false;
}

span *take_addresses(uint64_t bytes) {
    if (bytes > (uint64_t)1 << 46) return NULL;
    bytes = vl_round_up(bytes, VL_PAGE_BYTES);
    span *taken = heap_take(&address_space, bytes);
    return taken || !add_arena(bytes) ? taken : heap_take(&address_space, bytes);
}

void give_addresses(span *used) { heap_give(&address_space, used); }

bool is_device_address(uint64_t address) { return find_range(&arenas, address, 1) != NULL; }
