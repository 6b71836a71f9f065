/* Blocks that have gone: to name a freed pointer, and for kernels that were issued before the free
 * but are still waiting. */
#include "launches.h"

enum { REMEMBERED = 1024 };

uint64_t departures;
static block recent[REMEMBERED]; /* without their storage */
static struct {
    block *blocks; /* each id is its number among the departures */
    size_t count;
} kept;

void note_departure(const block *removed) {
    block *entry = &recent[departures++ % REMEMBERED];
    entry->address = removed->address;
    entry->bytes = removed->bytes;
    entry->kind = removed->kind;
    entry->free_stack = kernels && !has_operators ? host->stack_here() : 0;
    if (!has_pending_work() || (removed->storage && storage_is_on_host(removed->storage))) return;
    kept.blocks = model_resize(kept.blocks, kept.count + 1, sizeof(block));
    entry = &kept.blocks[kept.count++];
    *entry = *removed;
    entry->id = departures;
    entry->storage =
        removed->storage ? storage_retain(removed->storage) : storage_sparse(removed->bytes);
}

void forget_departures_up_to(uint64_t last) {
    size_t gone = 0;
    while (gone < kept.count && kept.blocks[gone].id <= last)
        storage_release(kept.blocks[gone++].storage);
    if (gone) memmove(kept.blocks, kept.blocks + gone, (kept.count -= gone) * sizeof(block));
}

const block *block_departed_since(uint64_t last, uint64_t address) {
    for (size_t i = 0; i < kept.count; i++) {
        if (kept.blocks[i].id > last && address - kept.blocks[i].address < kept.blocks[i].bytes)
            return &kept.blocks[i];
    }
    return NULL;
}

const block *block_freed_at(uint64_t address) {
    for (uint64_t i = departures; i-- > vl_subtract(departures, REMEMBERED);) {
        if (address - recent[i % REMEMBERED].address < recent[i % REMEMBERED].bytes)
            return &recent[i % REMEMBERED];
    }
    return NULL;
}
