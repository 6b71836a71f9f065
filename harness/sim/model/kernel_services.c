/* The device's memory, as a running kernel sees it. */
#include "launches.h"

#include <stdio.h>

/* Past these, scattered accesses are left out of the search for races, and scattered writes leave
 * uncomputed bytes so. Either would take time that grows as the square of their number. */
enum { MOST_STRIPES_IN_A_WINDOW = 32, MOST_STATES_SET = 1 << 14 };

static struct {
    char *text;
    size_t bytes;
    FILE *stream;
} printed;

const block *block_for(const occasion *now, uint64_t address) {
    const block *departed = now->is_late ? block_departed_since(now->departures, address) : NULL;
    if (departed) return departed;
    block *found = block_at(address);
    if (found && found->kind == BLOCK_GRAPH && !found->launched && !now->is_late) return NULL;
    if (found) storage_of(found);
    return found;
}

static bool may_use(const context *user, const block *used, bool writes) {
    const uint32_t own = 1U << user->device->ordinal;
    if (used->kind == BLOCK_MAPPING) return (writes ? used->writers : used->readers) & own;
    if (used->kind != BLOCK_DEVICE || used->device == user->device) return true;
    return user->peers & 1U << used->device->ordinal;
}

/* Hardware maps whole pages, and a pool keeps what it has been given back. */
static bool is_mapped(const occasion *now, uint64_t address) {
    const block *freed = block_freed_at(address);
    if (is_in_heap(now->context, address) ||
        (freed && (freed->kind == BLOCK_POOLED || freed->kind == BLOCK_GRAPH)))
        return true;
    const block *neighbour = block_overlapping(address - address % VL_PAGE_BYTES, VL_PAGE_BYTES);
    return neighbour && neighbour->kind != BLOCK_REGISTERED;
}

static uint8_t *find_unknown_bytes(const storage *of, uint64_t offset, const vl_window *window) {
    const uint64_t lead = window->address % 64;
    uint8_t *marks = NULL;
    for (uint64_t done = 0; of->states && done < window->bytes;) {
        const vl_value_run run = value_map_get(of->states, offset + done, window->bytes - done);
        uint64_t at = lead + done;
        const uint64_t end = lead + (done += run.bytes);
        if (run.state != VL_UNCOMPUTED) continue;
        if (!marks) marks = model_allocate((lead + window->bytes) / 8 + 8);
        for (; at < end && at % 8; at++) marks[at / 8] |= (uint8_t)(1U << at % 8);
        memset(marks + at / 8, 0xff, (end - at) / 8);
        for (at += (end - at) / 8 * 8; at < end; at++) marks[at / 8] |= (uint8_t)(1U << at % 8);
    }
    return marks;
}

static vl_lookup open_window(void *state, uint64_t address, vl_window *window) {
    kernel_run *run = state;
    const occasion *now = run->occasion;
    const block *holder = block_for(now, address);
    block in_heap;
    uint64_t origin = holder ? holder->address : 0; /* of its storage */
    if (!holder && find_in_heap(now->context, address, &in_heap)) {
        if (address - in_heap.address >= in_heap.bytes) {
            if (!run->overrun.address) run->overrun = in_heap;
            return VL_LOOKUP_STRAY;
        }
        holder = &in_heap;
        origin = in_heap.span->start;
    }
    if (!holder) return is_mapped(now, address) ? VL_LOOKUP_STRAY : VL_LOOKUP_FAULT;
    if (!may_use(now->context, holder, false)) return VL_LOOKUP_FAULT;
    const uint64_t aligned = address - address % VL_WINDOW_BYTES,
                   start = vl_max(aligned, holder->address);
    const uint64_t bytes =
        vl_min(aligned + VL_WINDOW_BYTES, holder->address + holder->bytes) - start;
    *window = (vl_window){start,
                          bytes,
                          storage_bytes(holder->storage, start - origin, bytes),
                          holder->kind == BLOCK_MAPPING ? 0 : holder->address,
                          may_use(now->context, holder, true),
                          !holder->storage->sparse,
                          .token = holder->storage,
                          .token_offset = start - origin};
    window->unknown = find_unknown_bytes(holder->storage, start - origin, window);
    return VL_LOOKUP_FOUND;
}

/* Pinned ranges that the program registered side by side are as one to it. */
static bool allocation_of(void *state, uint64_t address, uint64_t *start, uint64_t *bytes) {
    const block *holder = block_for(((const kernel_run *)state)->occasion, address);
    if (!holder || holder->kind == BLOCK_MAPPING || holder->kind == BLOCK_REGISTERED) return false;
    *start = holder->address;
    *bytes = holder->bytes;
    return true;
}

static void note_race_of(kernel_run *run, const vl_window *window, const vl_stripes *where,
                         bool written) {
    const occasion *now = run->occasion;
    entity *kernel = run->launch->kernel;
    run->stripes = run->window == window ? run->stripes + 1 : 0;
    run->window = window;
    if (run->stripes >= MOST_STRIPES_IN_A_WINDOW || is_in_heap(now->context, where->address))
        return;
    if (!kernel->uses[written])
        kernel->uses[written] =
            lasting_text("a %s by the kernel %s", written ? "write" : "read", title_of(kernel));
    const memory_use use = {{window->token_offset + (where->address - window->address),
                             where->bytes, where->pitch, where->rows},
                            where->address,
                            now->when,
                            kernel->uses[written],
                            written,
                            .moves_data = true,
                            .is_late = now->is_late};
    note_access(&((storage *)window->token)->history, &use, now->after);
}

/* The reads come first. What the kernel wrote is then as doubtful as the worst of them. */
static void touched(void *state, const vl_window *window, const vl_stripes *where, bool written) {
    kernel_run *run = state;
    storage *of = window->token;
    const uint64_t offset = window->token_offset + (where->address - window->address);
    const bool has_ended = run->outcome->ending == VL_KERNEL_ENDED;
    /* What it waited for has ordered it, in a way that we cannot follow. */
    if (has_ended && !run->occasion->tries) note_race_of(run, window, where, written);
    if (written && (!has_ended || (!of->states && run->inputs.state == VL_COMPUTED))) return;
    for (uint64_t row = 0; (written || of->states) && row < where->rows; row++) {
        const uint64_t start = offset + row * where->pitch;
        if (!written) {
            const vl_value_run read = worst_run(of, start, where->bytes);
            if (read.state > run->inputs.state && read.state != VL_UNCOMPUTED) run->inputs = read;
        } else if (++run->states_set < MOST_STATES_SET || where->bytes >= VL_KIB) {
            set_state(of, start,
                      (vl_value_run){where->bytes, run->inputs.state ? VL_GUESSED : VL_COMPUTED,
                                     run->inputs.cause});
        } else {
            if (run->inputs.state)
                set_state(of, window->token_offset,
                          (vl_value_run){window->bytes, VL_UNCOMPUTED, run->inputs.cause});
            break;
        }
    }
}

static const vl_texture *find_texture(void *state, uint64_t handle) {
    (void)state;
    return texture_of(handle, &(bool){false});
}

static uint64_t allocate(void *state, uint64_t bytes) {
    return heap_allocate(((kernel_run *)state)->occasion->context, bytes);
}
static bool release(void *state, uint64_t address) {
    return heap_release(((kernel_run *)state)->occasion->context, address);
}

/* As on hardware, what a kernel prints appears at the next synchronisation. */
static void print(void *state, const char *text, size_t bytes, bool is_error) {
    if (is_error && ((kernel_run *)state)->inputs.state != VL_COMPUTED) return;
    if (!is_error && !printed.stream &&
        !(printed.stream = open_memstream(&printed.text, &printed.bytes)))
        vl_model_out_of_memory();
    fwrite(text, 1, bytes, is_error ? stderr : printed.stream);
}

void flush_device_output(void) {
    if (!printed.stream) return;
    fclose(printed.stream);
    printed.stream = NULL;
    fwrite(printed.text, 1, printed.bytes, stdout);
    free(printed.text);
}

/* The runtime's attributes have the driver's numbers. */
static int get_attribute(int *value, int which, int ordinal) {
    device *card = NULL;
    TRY(find_device(ordinal, &card));
    REQUIRE(which > 0 && which < CU_DEVICE_ATTRIBUTE_MAX, INVALID_VALUE);
    *value = attribute_of(card, (CUdevice_attribute)which);
    return CUDA_SUCCESS;
}

const vl_device_services device_services = {open_window, allocation_of, touched, find_texture,
                                            allocate,    release,       print,   set_condition,
                                            queue_child, get_attribute};
