#include "builder.h"

#include "base/util.h"
#include "events.h"
#include "key_map.h"

#include <stdio.h>
#include <stdlib.h>

struct builder {
    FILE *file;
    unsigned forgiven;
    trace_totals totals;
    key_map live, streams, threads; /* to a slot, and to numbers in order of appearance */
    /* For a slot in use, its block's size; for another, one more than the next such slot. */
    uint64_t *slots;
    uint64_t slot_capacity, first_spare;
    uint8_t last_thread;
};

builder *vl_builder_open(const char *path, unsigned forgiven) {
    builder *made = calloc(1, sizeof *made);
    if (made && (made->file = fopen(path, "wbe"))) {
        made->forgiven = forgiven;
        return made;
    }
    free(made);
    return NULL;
}

bool vl_builder_close(builder *closed, trace_totals *totals) {
    *totals = closed->totals;
    const bool written = fclose(closed->file) == 0;
    key_map_destroy(&closed->live);
    key_map_destroy(&closed->streams);
    key_map_destroy(&closed->threads);
    free(closed->slots);
    free(closed);
    return written;
}

static bool number_of(key_map *known, uint64_t key, uint64_t *number) {
    const uint64_t *found = key_map_find(known, key);
    *number = found ? *found : known->count;
    return found || key_map_add(known, key, *number);
}

static row_problem write_event(builder *to, const row *from, bool is_free, uint64_t slot,
                               uint64_t bytes) {
    uint64_t stream = 0, thread = 0;
    if ((from->stream && !number_of(&to->streams, from->stream, &stream)) ||
        !number_of(&to->threads, from->thread, &thread))
        return ROW_SYSTEM;
    const replay_event event = {.bytes = bytes,
                                .place = from->place,
                                .slot = (uint32_t)slot,
                                .stream = from->stream ? 1 + stream % (MOST_STREAMS - 1) : 0,
                                .thread = thread % MOST_THREADS,
                                .is_free = is_free};
    trace_totals *totals = &to->totals;
    totals->events++;
    totals->streams = to->streams.count;
    totals->threads = to->threads.count;
    totals->thread_switches += event.thread != to->last_thread;
    to->last_thread = event.thread;
    return fwrite_unlocked(&event, sizeof event, 1, to->file) ? ROW_OK : ROW_SYSTEM;
}

static bool take_slot(builder *from, uint64_t *slot) {
    if (from->first_spare) {
        *slot = from->first_spare - 1;
        from->first_spare = from->slots[*slot];
        return true;
    }
    if (from->totals.slots == from->slot_capacity) {
        const uint64_t capacity = vl_max(1024, 2 * from->slot_capacity);
        uint64_t *grown = realloc(from->slots, capacity * sizeof *grown);
        if (!grown) return false;
        from->slots = grown;
        from->slot_capacity = capacity;
    }
    *slot = from->totals.slots++;
    return true;
}

static row_problem free_slot(builder *in, uint64_t slot, const row *cause) {
    const uint64_t bytes = in->slots[slot];
    in->slots[slot] = in->first_spare;
    in->first_spare = slot + 1;
    in->totals.live_bytes -= bytes;
    return write_event(in, cause, true, slot, bytes);
}

static row_problem add_allocation(builder *to, const row *added) {
    trace_totals *totals = &to->totals;
    uint64_t slot = 0;
    if (added->bytes == NO_SIZE) return ROW_NO_SIZE;
    if (added->bytes > INT64_MAX - totals->live_bytes) return ROW_TOO_LARGE;
    if (!take_slot(to, &slot) || !key_map_add(&to->live, added->key, slot)) return ROW_SYSTEM;
    to->slots[slot] = added->bytes;
    totals->allocations++;
    totals->live_bytes += added->bytes;
    totals->peak_live_bytes = vl_max(totals->peak_live_bytes, totals->live_bytes);
    return write_event(to, added, false, slot, added->bytes);
}

row_problem builder_add(builder *to, row added) {
    to->totals.refusals += added.action == ROW_REFUSED;
    if (added.action == ROW_REFUSED || (to->forgiven & SKIP_NULL && (!added.key || !added.bytes)))
        return ROW_OK;
    const bool is_free = added.action == ROW_FREE;
    const uint64_t *found = key_map_find(&to->live, added.key);
    if (found) {
        const uint64_t slot = *found;
        if (!is_free && !(to->forgiven & SUPPLY_MISSING_FREES)) return ROW_ALREADY_LIVE;
        const bool has_size = added.bytes && added.bytes != NO_SIZE;
        if (is_free && !to->forgiven && has_size && added.bytes != to->slots[slot])
            return ROW_OTHER_SIZE;
        key_map_remove(&to->live, added.key);
        const row_problem problem = free_slot(to, slot, &added);
        if (is_free || problem) return problem;
    } else if (is_free) {
        to->totals.unknown_frees++;
        return to->forgiven & SKIP_UNKNOWN_FREES ? ROW_OK : ROW_NOT_LIVE;
    }
    return add_allocation(to, &added);
}

row_problem builder_free_all(builder *of, uint64_t spared, row cause) {
    row_problem problem = ROW_OK;
    cause.action = ROW_FREE;
    /* A removal may move a later entry into this one's place. */
    for (size_t i = 0; i < of->live.capacity && !problem; i++) {
        while (!problem && key_map_key_at(&of->live, i, &cause.key) && !(cause.key & spared))
            problem = builder_add(of, cause);
    }
    return problem;
}

row_problem vl_builder_add_rows(builder *to, size_t count, const uint64_t *const columns[6],
                                size_t *stopped_at) {
    for (size_t i = 0; i < count; i++) {
        const row_problem problem =
            builder_add(to, (row){(row_action)columns[0][i], columns[1][i], columns[2][i],
                                  columns[3][i], columns[4][i], columns[5][i]});
        *stopped_at = i;
        if (problem) return problem;
    }
    return ROW_OK;
}

typedef struct edge {
    int64_t step;
    uint32_t is_start, index;
} edge;

static int in_order_of_time(const void *left, const void *right) {
    const edge *a = left, *b = right;
    if (a->step != b->step) return a->step < b->step ? -1 : 1;
    if (a->is_start != b->is_start) return a->is_start ? 1 : -1;
    return (a->index > b->index) - (a->index < b->index);
}

row_problem vl_builder_add_lifetimes(builder *to, size_t count, const int64_t *const columns[4],
                                     size_t *stopped_at, int shift) {
    edge *edges = malloc((2 * count + 1) * sizeof *edges);
    row_problem problem = edges ? ROW_OK : ROW_SYSTEM;
    size_t used = 0;
    for (uint32_t i = 0; i < count && !problem; i++) {
        int64_t gone = 0;
        *stopped_at = i;
        if (__builtin_add_overflow(columns[1][i], shift, &gone) || gone < columns[0][i])
            problem = ROW_BACKWARDS;
        if (gone == columns[0][i]) continue; /* never live */
        edges[used++] = (edge){columns[0][i], true, i};
        edges[used++] = (edge){gone, false, i};
    }
    if (!problem) qsort(edges, used, sizeof *edges, in_order_of_time);
    for (size_t i = 0; i < used && !problem; i++) {
        const size_t index = *stopped_at = edges[i].index;
        problem = builder_add(to, (row){.action = edges[i].is_start ? ROW_ALLOCATE : ROW_FREE,
                                        .key = index,
                                        .bytes = (uint64_t)columns[2][index],
                                        .place = (uint64_t)columns[3][index]});
    }
    free(edges);
    return problem;
}
