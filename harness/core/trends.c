#include "trends.h"

#include "base/util.h"
#include "labels.h"
#include "process.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { RISES_WORTH_A_LOOK = 6 };

typedef struct known_trend {
    vl_interned entry;
    vl_trend *record;
} known_trend;

static vl_intern_set trends; /* keys include the process's number, for a forked child's sake */
static vl_progress *_Atomic progress;
static uint64_t next_look;
static _Atomic bool wants_keepers;

void vl_trends_forget_all(void) {
    progress = NULL;
    next_look = 0;
}

static bool has_progress(void) {
    if (!progress)
        progress = vl_capture_append(&vl_self.writer, VL_RECORD_PROGRESS, &(vl_progress){0},
                                     sizeof(vl_progress));
    return progress;
}

void vl_trends_note_work(void) {
    if (progress && !vl_self.tally->tensors) progress->clock++;
}

void vl_trends_note_backward(void) {
    if (has_progress()) progress->backward_passes++;
}

bool vl_trends_want_keepers(void) {
    return wants_keepers && atomic_exchange(&wants_keepers, false);
}

static vl_trend *trend_of(const vl_resource *resource) {
    const uint32_t origin = resource->origin ? resource->origin->tally->number : 0;
    const uint64_t key = vl_hash_step(vl_mix((uint64_t)origin << 32 | resource->label.birth_module),
                                      vl_self.writer.process);
    known_trend *known = vl_intern_find(&trends, key);
    if (known) return known->record;
    if (!(known = malloc(sizeof *known))) {
        vl_session_fail(vl_the_session, ENOMEM);
        return NULL;
    }
    const vl_trend first = {.origin = origin,
                            .module = resource->label.birth_module,
                            .device = resource->device,
                            .role = resource->label.role};
    known->record = vl_capture_append(&vl_self.writer, VL_RECORD_TREND, &first, sizeof first);
    vl_intern_add(&trends, &known->entry, key);
    return known->record;
}

/* Drops the rise whose neighbours are closest in time. */
static void make_room(vl_rise *rises, uint64_t clock) {
    size_t least = VL_MOST_RISES - 1;
    uint64_t least_gap = clock - rises[least - 1].clock;
    for (size_t i = 1; i + 1 < VL_MOST_RISES; i++) {
        const uint64_t gap = rises[i + 1].clock - rises[i - 1].clock;
        if (gap >= least_gap) continue;
        least = i;
        least_gap = gap;
    }
    memmove(&rises[least], &rises[least + 1], (VL_MOST_RISES - 1 - least) * sizeof *rises);
}

static void note_request(vl_trend *trend, uint64_t device_bytes) {
    const uint64_t clock = trend->last_clock = ++progress->clock;
    if (!trend->requests++) trend->first_clock = clock;
    size_t kept = 0;
    while (kept < VL_MOST_RISES && trend->rises[kept].number) kept++;
    const vl_rise latest = kept ? trend->rises[kept - 1] : (vl_rise){.clock = clock};
    if (trend->bytes <= latest.bytes) return;

    trend->longest_pause = vl_max(trend->longest_pause, clock - latest.clock);
    if (kept == VL_MOST_RISES) make_room(trend->rises, clock);
    trend->rises[vl_min(kept, VL_MOST_RISES - 1)] =
        (vl_rise){latest.number + 1, clock,        trend->count,
                  trend->bytes,      device_bytes, progress->backward_passes};
    if (latest.number >= RISES_WORTH_A_LOOK && clock >= next_look) {
        next_look = clock + clock / 2;
        wants_keepers = true;
    }
}

VL_NOINLINE void vl_trends_count(const vl_resource *resource, int direction,
                                 uint64_t device_bytes) {
    vl_trend *trend = has_progress() ? trend_of(resource) : NULL;
    if (!trend) return;
    if (direction > 0) note_request(trend, device_bytes);
    trend->count += (uint64_t)direction;
    trend->bytes += (uint64_t)direction * resource->bytes;
}

void vl_trends_note_model_state(const vl_resource *tensor) {
    vl_trend *trend = trend_of(tensor);
    if (trend) trend->model_bytes += tensor->bytes;
}
