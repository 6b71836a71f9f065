#include "block_list.h"

#include "base/util.h"
#include "process.h"

#include <string.h>

enum { ROWS_PER_RECORD = 100 };

static vl_table rows;              /* by the block's serial; `parent` is the row's address */
static vl_listed_block *empty_row; /* whose `address` is that of the next empty one */

void vl_block_list_forget_all(void) {
    vl_table_destroy(&rows);
    empty_row = NULL;
}

static void make_empty(vl_listed_block *row) {
    row->serial = 0;
    row->address = (uintptr_t)empty_row;
    empty_row = row;
}

static void add_rows(void) {
    static const vl_listed_block blank[ROWS_PER_RECORD];
    if (vl_capture_is_crowded(vl_the_session)) return;
    vl_listed_block *added =
        vl_capture_append(&vl_self.writer, VL_RECORD_LIVE_BLOCKS, blank, sizeof blank);
    for (size_t i = 0; added && i < ROWS_PER_RECORD; i++) make_empty(&added[i]);
}

VL_NOINLINE void vl_block_list_add(const vl_resource *block, uint64_t stream) {
    if (block->device < 0 || !(vl_kind_is_memory(block->kind) || block->kind == VL_KIND_TENSOR))
        return;
    if (!empty_row) add_rows();
    vl_listed_block *row = empty_row;
    if (!row ||
        !vl_table_insert(&rows, &(vl_resource){.key = block->serial, .parent = (uintptr_t)row})) {
        vl_self.tally->unlisted_blocks++;
        return;
    }
    empty_row = (vl_listed_block *)(uintptr_t)row->address;
    row->address = block->kind == VL_KIND_PHYSICAL ? 0 : block->key;
    row->bytes = block->bytes;
    row->stream = stream;
    row->origin = block->origin ? block->origin->tally->number : 0;
    row->device = block->device;
    row->kind = block->kind;
    atomic_store_explicit(&row->serial, block->serial, memory_order_release);
}

VL_NOINLINE void vl_block_list_remove(const vl_resource *block) {
    vl_resource *entry = vl_table_find(&rows, VL_KIND_DEVICE, block->serial);
    if (!entry) return;
    vl_listed_block *row = (vl_listed_block *)(uintptr_t)entry->parent;
    struct {
        vl_listed_block block;
        uint64_t serial;
    } ended = {.serial = ++vl_self.serial};
    memcpy(&ended.block, row, sizeof *row);
    vl_capture_append(&vl_self.event_writer, VL_RECORD_ENDED_BLOCK, &ended, sizeof ended);
    make_empty(row);
    vl_table_remove(&rows, entry);
}
