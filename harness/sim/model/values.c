/* The states of bytes, by address. */
#include "values.h"

#include <search.h>
#include <stdarg.h>
#include <stdio.h>

static void (*narrow_to_tensor)(uint64_t address, uint64_t *start, uint64_t *end);

void vl_model_narrow_with(void (*narrow)(uint64_t address, uint64_t *start, uint64_t *end)) {
    model_lock();
    narrow_to_tensor = narrow;
    model_unlock(NULL);
}

static int by_text(const void *left, const void *right) { return strcmp(left, right); }

const char *lasting_text(const char *format, ...) {
    static void *texts;
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    char **kept = length < 0 ? NULL : (char **)tsearch(text, &texts, by_text);
    if (!kept) vl_model_out_of_memory();
    if (*kept != text) free(text);
    return *kept;
}

void vl_model_report_read(vl_read_kind kind, const char *cause) { host->read(kind, cause); }

void set_state(storage *of, uint64_t offset, vl_value_run run) {
    if (!storage_is_on_host(of))
        value_map_set(&of->states, offset, run);
    else if (run.state != VL_COMPUTED)
        host->read(run.state == VL_UNCOMPUTED ? VL_READ_UNCOMPUTED : VL_READ_CHOICE, run.cause);
}

vl_value_run worst_run(const storage *of, uint64_t offset, uint64_t bytes) {
    vl_value_run worst = {.bytes = bytes, .state = VL_COMPUTED};
    for (uint64_t done = 0; done < bytes && worst.state != VL_UNCOMPUTED;) {
        const vl_value_run run = value_map_get(of->states, offset + done, bytes - done);
        if (run.state > worst.state) worst = run;
        done += run.bytes;
    }
    return worst;
}

void copy_states(piece to, piece from) {
    for (uint64_t done = 0; done < from.bytes;) {
        const vl_value_run run =
            value_map_get(from.storage->states, from.offset + done, from.bytes - done);
        set_state(to.storage, to.offset + done, run);
        done += run.bytes;
    }
}

/* The part of a range that lies in its first block. It has no storage if CUDA does not know it. */
static piece piece_at(uint64_t address, uint64_t bytes) {
    block *holder = block_at(address);
    if (!holder) return (piece){.bytes = bytes};
    const uint64_t offset = address - holder->address;
    return (piece){storage_of(holder), offset, vl_min(bytes, holder->bytes - offset)};
}

static bool is_mapping(const block *found) { return found && found->kind == BLOCK_MAPPING; }

bool find_allocation(uint64_t address, uint64_t *start, uint64_t *end) {
    const block *holder = block_at(address), *next = NULL;
    if (!holder) return false;
    const bool may_go_on = is_mapping(holder);
    *start = may_go_on ? 0 : holder->address;
    *end = may_go_on ? UINT64_MAX : holder->address + holder->bytes;
    if (narrow_to_tensor) narrow_to_tensor(address, start, end);
    if (!may_go_on) return true;
    uint64_t low = holder->address, high = low + holder->bytes;
    while (low > *start && is_mapping(next = block_at(low - 1))) low = next->address;
    while (high < *end && is_mapping(next = block_at(high))) high += next->bytes;
    *start = vl_max(*start, low);
    *end = vl_min(*end, high);
    return true;
}

void mark_range(uint64_t address, uint64_t bytes, vl_value_run like) {
    for (piece part = {0}; bytes; address += part.bytes, bytes -= part.bytes) {
        part = piece_at(address, bytes);
        like.bytes = part.bytes;
        if (part.storage) set_state(part.storage, part.offset, like);
    }
}

typedef struct device_marking {
    const device *device;
    const char *cause;
} device_marking;

/* Pinned and registered memory too, since a kernel can write those. */
static void mark_if_on_device(block *visited, void *argument) {
    const device_marking *marking = argument;
    if (visited->device == marking->device)
        set_state(storage_of(visited), 0,
                  (vl_value_run){visited->bytes, VL_UNCOMPUTED, marking->cause});
}

void mark_device_uncomputed(const device *all_of, const char *cause) {
    visit_blocks(mark_if_on_device, &(device_marking){all_of, cause});
}

static vl_value_run worst_run_at(uint64_t address, uint64_t bytes) {
    vl_value_run worst = {.bytes = bytes, .state = VL_COMPUTED};
    for (piece part = {0}; bytes; address += part.bytes, bytes -= part.bytes) {
        part = piece_at(address, bytes);
        const vl_value_run run =
            part.storage ? worst_run(part.storage, part.offset, part.bytes) : worst;
        if (run.state > worst.state) worst = run;
    }
    return worst;
}

vl_value_run vl_model_worst_run(uint64_t address, uint64_t bytes) {
    model_lock();
    const vl_value_run worst = worst_run_at(address, bytes);
    model_unlock(NULL);
    return worst;
}

vl_value_run vl_model_first_run(uint64_t address, uint64_t bytes) {
    model_lock();
    const piece part = piece_at(address, bytes);
    const vl_value_run run =
        value_map_get(part.storage ? part.storage->states : NULL, part.offset, part.bytes);
    model_unlock(NULL);
    return run;
}

/* A pending job may name a block that has since been freed. */
static bool is_host_memory(piece part, uint64_t address) {
    return !part.storage && !is_device_address(address);
}

vl_value_state vl_model_peek(uint64_t address, uint64_t bytes, void *data) {
    model_lock();
    const vl_value_state state = worst_run_at(address, bytes).state;
    for (uint64_t done = 0; data && done < bytes;) {
        const piece part = piece_at(address + done, bytes - done);
        if (part.storage) storage_read(part.storage, part.offset, (char *)data + done, part.bytes);
        if (is_host_memory(part, address + done))
            memcpy((char *)data + done, (void *)(uintptr_t)(address + done), part.bytes);
        done += part.bytes;
    }
    model_unlock(NULL);
    return state;
}

void vl_model_poke(uint64_t address, uint64_t bytes, const void *data, vl_value_state state,
                   const char *cause) {
    model_lock();
    for (uint64_t done = 0; data && done < bytes;) {
        const piece part = piece_at(address + done, bytes - done);
        const char *source = (const char *)data + done;
        if (part.storage) storage_write(part.storage, part.offset, source, part.bytes);
        if (is_host_memory(part, address + done))
            memcpy((void *)(uintptr_t)(address + done), source, part.bytes);
        done += part.bytes;
    }
    mark_range(address, bytes, (vl_value_run){.state = state, .cause = cause});
    model_unlock(NULL);
}

void vl_model_discard(uint64_t address, uint64_t bytes, vl_value_state state, const char *cause) {
    model_lock();
    for (piece part = {0}; bytes; address += part.bytes, bytes -= part.bytes) {
        part = piece_at(address, bytes);
        if (!part.storage) break;
        storage_discard(part.storage, part.offset, part.bytes);
        set_state(part.storage, part.offset, (vl_value_run){part.bytes, state, cause});
    }
    model_unlock(NULL);
}

bool vl_model_is_uniform(uint64_t address, uint64_t bytes) {
    bool is_uniform = true;
    uint8_t byte = 0;
    vl_model_peek(address, 1, &byte);
    model_lock();
    for (piece part = {0}; bytes && is_uniform; address += part.bytes, bytes -= part.bytes) {
        part = piece_at(address, bytes);
        is_uniform =
            part.storage && storage_holds_only(part.storage, part.offset, part.bytes, byte);
    }
    model_unlock(NULL);
    return is_uniform;
}

void vl_model_fill(uint64_t address, uint64_t bytes, uint8_t byte, vl_value_state state,
                   const char *cause) {
    model_lock();
    for (piece part = {0}; bytes; address += part.bytes, bytes -= part.bytes) {
        part = piece_at(address, bytes);
        if (!part.storage) break;
        storage_fill(part.storage, part.offset, part.bytes, byte, 1);
        set_state(part.storage, part.offset, (vl_value_run){part.bytes, state, cause});
    }
    model_unlock(NULL);
}

uint64_t vl_model_resident_bytes(void) {
    model_lock();
    const uint64_t bytes = resident_bytes;
    model_unlock(NULL);
    return bytes;
}
