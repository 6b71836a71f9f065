#include "window.h"

#include "base/util.h"
#include "process.h"
#include "session_socket.h"

#include <errno.h>
#include <stdlib.h>

typedef struct row {
    const vl_origin *origin;
    uint64_t held, most;
    /* `at_peak` holds if this is the window's count of peaks. Otherwise `held` has not changed
     * since the peak. */
    uint64_t peaks, at_peak;
} row;

/* All of these are under the process's lock. */
static row *rows;
static size_t row_count, row_capacity;
static vl_table places; /* by origin; `parent` is the index of its row */
static uint64_t first_serial, held, peak, peaks;
static bool is_open, lacks_stacks, has_frameworks_blocks;

static row *row_of(const vl_origin *origin) {
    vl_resource place = {.key = origin->tally->number, .parent = row_count};
    const vl_resource *known = vl_table_find(&places, place.kind, place.key);
    if (known) return &rows[known->parent];
    if (row_count == row_capacity) {
        const size_t capacity = vl_max(256, 2 * row_capacity);
        row *grown = reallocarray(rows, capacity, sizeof *rows);
        if (!grown) return NULL;
        rows = grown;
        row_capacity = capacity;
    }
    if (!vl_table_insert(&places, &place)) return NULL;
    rows[row_count] = (row){.origin = origin};
    return &rows[row_count++];
}

VL_NOINLINE static void count_in_window(const vl_resource *resource, int direction) {
    const vl_origin *origin = resource->origin;
    const bool is_tensor = resource->kind == VL_KIND_TENSOR;
    if (resource->serial < first_serial || resource->device < 0) return;
    if (!is_tensor && !vl_kind_is_memory(resource->kind)) return;
    lacks_stacks |= !origin;
    if (!origin || origin->tally->for_cache) return;
    if (!is_tensor && origin->in_framework) {
        if (vl_self.tally->tensors) return; /* a library's handle */
        has_frameworks_blocks = true;
    }
    row *own = row_of(origin);
    if (!own) {
        vl_session_fail(vl_the_session, ENOMEM);
        return;
    }
    if (own->peaks != peaks) own->at_peak = own->held;
    own->peaks = peaks;
    own->held += (uint64_t)direction * resource->bytes;
    own->most = vl_max(own->most, own->held);
    held += (uint64_t)direction * resource->bytes;
    peaks += held > peak;
    peak = vl_max(peak, held);
}

void vl_window_count(const vl_resource *resource, int direction) {
    if (is_open) count_in_window(resource, direction);
}

void vl_window_open(void) {
    vl_process_lock();
    vl_table_destroy(&places);
    row_count = held = peak = peaks = 0;
    first_serial = vl_self.serial + 1;
    is_open = true;
    vl_process_unlock();
}

uint64_t vl_window_peak(void) {
    vl_process_lock();
    const uint64_t bytes = peak;
    vl_process_unlock();
    return bytes;
}

bool vl_window_is_blind(void) {
    vl_process_lock();
    const bool answer = lacks_stacks || (has_frameworks_blocks && !vl_self.tally->tensors);
    vl_process_unlock();
    return answer;
}

bool vl_window_row(size_t index, uint64_t figures[3]) {
    vl_process_lock();
    const bool exists = index < row_count;
    if (exists) {
        figures[0] = rows[index].origin->tally->number;
        figures[1] = rows[index].peaks == peaks ? rows[index].at_peak : rows[index].held;
        figures[2] = rows[index].most;
    }
    vl_process_unlock();
    return exists;
}

void vl_window_site(size_t index, char *site, size_t capacity) {
    vl_process_lock();
    const vl_origin *origin = index < row_count ? rows[index].origin : NULL;
    vl_process_unlock();
    vl_ask_for_site(origin, site, capacity);
}
