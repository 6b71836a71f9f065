#include "base/slab.h"
#include "memory.h"
#include "page_index.h"

#include <assert.h>
#include <search.h>
#include <sys/mman.h>

/* Host address space is reserved this much at a time, or less where the host limits it. */
#define ARENA_BYTES (256 * VL_GIB)
#define MAPPING_STEP_BYTES (32 * VL_MIB)

vl_placement placement;

/* One block, or a page of small ones. */
typedef struct region {
    uint64_t address, bytes;
    page_index *small_blocks;
    block *whole;
} region;

typedef struct shared_page {
    region region;
    page_index index;
} shared_page;

static void *regions, *arenas;
static vl_slab block_slab, page_slab;
static region *pages[1 << 12]; /* those of small blocks, by page number, to spare the search */
static region *recent;
static heap address_space, mapped;

int compare_ranges(const void *left, const void *right) {
    const uint64_t *a = left, *b = right;
    return a[0] >= b[0] ? a[0] - b[0] >= b[1] : -(b[0] - a[0] >= a[1]);
}

static void *find_range(void *const *tree, uint64_t address, uint64_t bytes) {
    const uint64_t range[] = {address, bytes};
    void *const *node = (void *const *)tfind(range, tree, compare_ranges);
    return node ? *node : NULL;
}

static bool shares_its_page(const block *one) {
    return one->span && one->span->bytes < VL_PAGE_BYTES && one->kind != BLOCK_POOLED;
}

static region **place_of_page(uint64_t address) {
    return &pages[address / VL_PAGE_BYTES % VL_COUNT(pages)];
}

static region *known_page(uint64_t address) {
    region *page = *place_of_page(address);
    return page && address - page->address < VL_PAGE_BYTES ? page : NULL;
}

static void *take_from(vl_slab *slab, size_t bytes) {
    void *taken = vl_slab_take(slab, bytes);
    if (!taken) vl_model_out_of_memory();
    return taken;
}

/* A free looks one address up several times. */
static region *find_region(uint64_t address, uint64_t bytes) {
    if (recent && address - recent->address < recent->bytes) return recent;
    region *page = known_page(address);
    return recent = page ? page : find_range(&regions, address, bytes);
}

static region *add_region(void **tree, region made) {
    region *added = NEW(region);
    *added = made;
    if (!tsearch(added, tree, compare_ranges)) vl_model_out_of_memory();
    return added;
}

static region *add_page(uint64_t address) {
    shared_page *page = take_from(&page_slab, sizeof *page);
    page->region = (region){address, VL_PAGE_BYTES, &page->index, NULL};
    index_clear(&page->index);
    if (!tsearch(page, &regions, compare_ranges)) vl_model_out_of_memory();
    return *place_of_page(address) = &page->region;
}

static void remove_region(region *removed) {
    tdelete(removed, &regions, compare_ranges);
    recent = NULL;
    if (removed->whole) {
        free(removed);
        return;
    }
    if (known_page(removed->address)) *place_of_page(removed->address) = NULL;
    vl_slab_give(&page_slab, removed, sizeof(shared_page));
}

block *add_block(block made) {
    static uint64_t ids;
    assert(!block_overlapping(made.address, made.bytes));
    block *added = take_from(&block_slab, sizeof *added);
    *added = made;
    added->id = ++ids;
    if (!shares_its_page(added)) {
        add_region(&regions,
                   (region){.address = made.address, .bytes = made.bytes, .whole = added});
        return added;
    }
    const uint64_t offset = made.address % VL_PAGE_BYTES;
    region *page = find_region(made.address, 1);
    if (!page) page = add_page(made.address - offset);
    index_add(page->small_blocks, offset, added, added->span);
    return added;
}

void remove_block(block *removed) {
    note_departure(removed);
    region *holder = find_region(removed->address, 1);
    if (!holder->whole) index_remove(holder->small_blocks, removed->address - holder->address);
    if (holder->whole || !holder->small_blocks->groups_in_use) remove_region(holder);
    storage_release(removed->storage);
    vl_slab_give(&block_slab, removed, sizeof *removed);
}

void vl_model_expect_free(uint64_t address) {
    model_lock();
    const region *page = known_page(address);
    if (page) index_prefetch(&((const shared_page *)page)->index, address - page->address);
    model_unlock(NULL);
}

block *block_overlapping(uint64_t address, uint64_t bytes) {
    const region *holder = find_region(address, bytes);
    if (!holder || holder->whole) return holder ? holder->whole : NULL;
    uint64_t last_offset = vl_min(vl_add(address, bytes - 1) - holder->address, VL_PAGE_BYTES - 1);
    block *found = index_floor(holder->small_blocks, last_offset);
    return found && compare_ranges((const uint64_t[]){address, bytes}, found) == 0 ? found : NULL;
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
    void (*visit)(block *visited, void *argument);
    void *argument;
} visitor; /* twalk() passes no argument on */

static void visit_region(const void *node, VISIT order, int depth) {
    const region *holder = *(region *const *)node;
    (void)depth;
    if (order != postorder && order != leaf) return;
    if (holder->whole) visitor.visit(holder->whole, visitor.argument);
    for (uint64_t end = holder->whole ? 0 : VL_PAGE_BYTES; end >= VL_SMALL_STRIDE;) {
        block *small = index_floor(holder->small_blocks, end - VL_SMALL_STRIDE);
        if (small) visitor.visit(small, visitor.argument);
        end = small ? small->span->start - holder->address : 0;
    }
}

void visit_blocks(void (*visit)(block *visited, void *argument), void *argument) {
    visitor.visit = visit;
    visitor.argument = argument;
    twalk(regions, visit_region);
    visitor.argument = NULL;
}

typedef struct owned_blocks {
    const context *owner;
    block **blocks;
    size_t count, capacity;
} owned_blocks;

static void collect(block *candidate, void *argument) {
    owned_blocks *found = argument;
    if (candidate->context != found->owner) return;
    if (found->count == found->capacity)
        found->blocks = (block **)model_resize(
            (void *)found->blocks, found->capacity = 2 * found->count + 1, sizeof(block *));
    found->blocks[found->count++] = candidate;
}

void destroy_blocks_of(context *owner) {
    owned_blocks found = {.owner = owner};
    visit_blocks(collect, &found);
    while (found.count) free_block(found.blocks[--found.count]);
    free((void *)found.blocks);
    free(owner->small_blocks);
    owner->small_blocks = NULL;
}

static bool add_arena(uint64_t least) {
    for (uint64_t bytes = vl_max(ARENA_BYTES, least); bytes >= vl_max(least, VL_PAGE_BYTES);
         bytes /= 2) {
        bytes -= bytes % VL_PAGE_BYTES;
        void *start = mmap(NULL, vl_add(bytes, VL_PAGE_BYTES), PROT_NONE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (start == MAP_FAILED) continue;
        add_region(&arenas, (region){.address = (uintptr_t)start, .bytes = bytes + VL_PAGE_BYTES});
        heap_add(&address_space, vl_round_up((uintptr_t)start, VL_PAGE_BYTES), bytes, NULL);
        return true;
    }
    return false;
}

span *take_addresses(uint64_t bytes) {
    if (bytes > (uint64_t)1 << 46) return NULL;
    bytes = vl_round_up(bytes, VL_PAGE_BYTES);
    span *taken = heap_take(&address_space, bytes);
    if (!taken && add_arena(bytes)) taken = heap_take(&address_space, bytes);
    if (!taken) note_lack_of_addresses(bytes);
    return taken;
}

/* The driver maps addresses from the system in steps of 32 MiB, each below the last, and fills them
 * from their low ends. PyTorch prefers the lower of two equal blocks, so its peak follows this. */
span *take_mapped_addresses(uint64_t bytes) {
    if (bytes > (uint64_t)1 << 46) return NULL;
    bytes = vl_round_up(bytes, VL_PAGE_BYTES);
    span *taken = heap_take(&mapped, bytes);
    if (taken) return taken;
    const uint64_t steps = vl_round_up(bytes, MAPPING_STEP_BYTES);
    span *mapping = heap_take_high(&address_space, steps);
    if (!mapping && add_arena(steps)) mapping = heap_take_high(&address_space, steps);
    if (!mapping) return take_addresses(bytes);
    heap_add(&mapped, mapping->start, steps, mapping);
    return heap_take(&mapped, bytes);
}

void give_addresses(span *used) {
    span *mapping = used->range;
    if (!mapping || heap_give(&mapped, used)) heap_give(&address_space, mapping ? mapping : used);
}

bool is_device_address(uint64_t address) { return find_range(&arenas, address, 1) != NULL; }
