#include "values.h"

static uint64_t extent_of(const operand *of, const work *shape) {
    uint64_t rows = vl_add(vl_multiply(shape->depth - 1, of->slice_pitch),
                           vl_multiply(shape->height - 1, of->pitch));
    return vl_add(rows, shape->width);
}

static void add_piece(view *to, storage *kept, uint64_t offset, uint64_t bytes) {
    to->pieces = model_resize(to->pieces, to->count + 1, sizeof(piece));
    to->pieces[to->count++] = (piece){kept, offset, bytes};
}

/* The device that owns a mapping does the copy if the stream's own has no access to it. */
static bool allows(const block *holder, const device *by, bool writes) {
    uint32_t either = 1U << by->ordinal | 1U << holder->device->ordinal;
    return holder->kind != BLOCK_MAPPING || ((writes ? holder->writers : holder->readers) & either);
}

CUresult open_view(view *opened, const operand *of, const work *shape, const device *by,
                   bool writes) {
    uint64_t address = of->address, left = extent_of(of, shape);
    block *holder = block_at(address);
    *opened = (view){.operand = *of};
    REQUIRE(address && left <= UINT64_MAX - address, INVALID_VALUE);
    if (!holder) {
        REQUIRE(of->side != SIDE_DEVICE && !is_device_address(address), INVALID_VALUE);
        opened->on_host = opened->pageable = true;
        add_piece(opened, storage_borrow((void *)(uintptr_t)address, left), 0, left);
        return CUDA_SUCCESS;
    }
    opened->on_host = holder->kind == BLOCK_PINNED || holder->kind == BLOCK_REGISTERED ||
                      holder->kind == BLOCK_MANAGED;
    opened->device = opened->on_host ? NULL : holder->device;
    for (;;) {
        uint64_t offset = address - holder->address, bytes = vl_min(left, holder->bytes - offset);
        REQUIRE(allows(holder, by, writes), INVALID_VALUE);
        add_piece(opened, storage_retain(storage_of(holder)), offset, bytes);
        address += bytes;
        left -= bytes;
        if (!left) return CUDA_SUCCESS;
        holder = holder->kind == BLOCK_MAPPING ? block_starting_at(address, BLOCK_MAPPING) : NULL;
        REQUIRE(holder, INVALID_VALUE);
    }
}

void close_view(view *closed) {
    for (size_t i = 0; i < closed->count; i++) storage_release(closed->pieces[i].storage);
    free(closed->pieces);
    *closed = (view){0};
}

void stage_view(view *staged) {
    piece *only = &staged->pieces[0];
    storage *copy = storage_sparse(only->bytes);
    storage_copy(copy, 0, only->storage, 0, only->bytes);
    storage_release(only->storage);
    only->storage = copy;
}

/* The part of `bytes` at `offset` that lies in one piece. */
static piece part_at(const view *of, uint64_t offset, uint64_t bytes) {
    const piece *holder = of->pieces;
    for (; offset >= holder->bytes; holder++) offset -= holder->bytes;
    return (piece){holder->storage, holder->offset + offset, vl_min(bytes, holder->bytes - offset)};
}

static uint64_t row_offset(const view *of, const work *shape, uint64_t row) {
    return row / shape->height * of->operand.slice_pitch + row % shape->height * of->operand.pitch;
}

void note_view_access(const view *used, const work *shape, memory_use how, const clock_set *after) {
    /* In one piece, a whole slice is one footprint. */
    const uint64_t rows = used->count == 1 ? shape->height : 1;
    if (used->pageable) return;
    for (uint64_t row = 0; row < shape->height * shape->depth; row += rows) {
        for (uint64_t done = 0; done < shape->width; done += how.where.bytes) {
            uint64_t offset = row_offset(used, shape, row) + done;
            piece part = part_at(used, offset, shape->width - done);
            how.where =
                (footprint){part.offset, part.bytes, rows > 1 ? used->operand.pitch : 0, rows};
            how.address = used->operand.address + offset;
            note_access(&part.storage->history, &how, after);
        }
    }
}

void copy_views(const view *to, const view *from, const work *shape) {
    for (uint64_t row = 0; row < shape->height * shape->depth; row++) {
        for (uint64_t done = 0; done < shape->width;) {
            piece target = part_at(to, row_offset(to, shape, row) + done, shape->width - done);
            piece source = part_at(from, row_offset(from, shape, row) + done, target.bytes);
            storage_copy(target.storage, target.offset, source.storage, source.offset,
                         source.bytes);
            if (!shape->in_operator) copy_states(target, source);
            done += source.bytes;
        }
    }
}

void fill_view(const view *to, const work *shape) {
    for (uint64_t row = 0; row < shape->height * shape->depth; row++) {
        for (uint64_t done = 0; done < shape->width;) {
            piece target = part_at(to, row_offset(to, shape, row) + done, shape->width - done);
            storage_fill(target.storage, target.offset, target.bytes, shape->value,
                         shape->element_bytes);
            set_state(target.storage, target.offset, (vl_value_run){.bytes = target.bytes});
            done += target.bytes;
        }
    }
}
