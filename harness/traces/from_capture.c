#include "from_capture.h"

#include "base/util.h"
#include "core/capture.h"
#include "key_map.h"

#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { STACK_BITS = 24 };

#define PHYSICAL ((uint64_t)1 << 63) /* in a key: a serial number, not an address */

static row_problem walk_chunk(const capture_source *source, const unsigned char *chunk, size_t size,
                              visitor visit, void *state) {
    uint32_t header[2], record[2]; /* process and bytes used; type and length */
    row_problem problem = ROW_OK;
    vl_event event = {0};
    memcpy(header, chunk, sizeof header);
    const size_t end = vl_min(sizeof header + header[1], size);
    for (size_t at = sizeof header; !problem && at + sizeof record <= end;
         at += vl_round_up(record[1], 8)) {
        memcpy(record, chunk + at, sizeof record);
        at += sizeof record;
        if (record[0] != VL_RECORD_EVENT || record[1] < VL_EVENT_RECORD_BYTES ||
            at + record[1] > end)
            continue;
        memcpy(&event, chunk + at, VL_EVENT_RECORD_BYTES);
        problem = visit(state, header[0], source->roles[event.point], &event);
    }
    return problem;
}

row_problem walk_capture(const capture_source *source, visitor visit, void *state) {
    FILE *file = fopen(source->path, "rbe");
    unsigned char *chunk = malloc(source->chunk_bytes);
    row_problem problem = ROW_SYSTEM;
    if (file && chunk && fseek(file, (long)source->first_chunk, SEEK_SET) == 0) problem = ROW_OK;
    while (!problem && !feof(file)) {
        const size_t size = fread(chunk, 1, source->chunk_bytes, file);
        if (ferror(file))
            problem = ROW_SYSTEM;
        else if (size >= 2 * sizeof(uint32_t))
            problem = walk_chunk(source, chunk, size, visit, state);
    }
    free(chunk);
    if (file) fclose(file);
    return problem;
}

static row_problem count_allocation(void *counts, uint32_t process, unsigned role,
                                    const vl_event *event) {
    const uint64_t key = (uint64_t)process << 16 | (uint16_t)event->device;
    if ((role != ALLOCATES && role != CREATES) || event->result || !event->handle) return ROW_OK;
    uint64_t *count = key_map_find(counts, key);
    if (count) ++*count;
    return count || key_map_add(counts, key, 1) ? ROW_OK : ROW_SYSTEM;
}

row_problem vl_capture_list_sources(const capture_source *source,
                                    void (*report)(uint32_t process, int device,
                                                   uint64_t allocations)) {
    key_map counts = {0};
    uint64_t key = 0;
    const row_problem problem = walk_capture(source, count_allocation, &counts);
    for (size_t i = 0; i < counts.capacity; i++) {
        if (key_map_key_at(&counts, i, &key))
            report((uint32_t)(key >> 16), (int16_t)key, *key_map_find(&counts, key));
    }
    key_map_destroy(&counts);
    return problem;
}

typedef struct reading {
    builder *to;
    const capture_source *source;
    bool has_stopped;
    uint32_t process;
    int device;
    uint64_t calls, serials;
    /* Physical memory lasts until it is both released and unmapped. */
    key_map handles, mappings; /* to its serial */
    key_map references;        /* by its serial */
    /* A free is recorded after its call, by when another thread may have been given the address. */
    key_map live; /* to the frees still to come for earlier blocks at that address */
} reading;

static row_problem drop_name(reading *now, key_map *names, uint64_t name, row freed) {
    const uint64_t *serial = key_map_find(names, name);
    if (!serial) return ROW_OK;
    freed.key = *serial;
    key_map_remove(names, name);
    if (--*key_map_find(&now->references, freed.key)) return ROW_OK;
    key_map_remove(&now->references, freed.key);
    return builder_add(now->to, freed);
}

static row_problem add_name(reading *now, key_map *names, uint64_t name, uint64_t serial,
                            row freed) {
    ++*key_map_find(&now->references, serial);
    const row_problem problem = drop_name(now, names, name, freed);
    return problem || key_map_add(names, name, serial) ? problem : ROW_SYSTEM;
}

/* By pages or by mappings, whichever are fewer: the range of a damaged record can be vast. */
static row_problem unmap(reading *now, uint64_t start, uint64_t bytes, row freed) {
    key_map *mappings = &now->mappings;
    row_problem problem = ROW_OK;
    const bool by_pages = bytes / VL_PAGE_BYTES <= mappings->capacity;
    for (uint64_t at = 0; by_pages && !problem && at < bytes; at += VL_PAGE_BYTES)
        problem = drop_name(now, mappings, start + at, freed);
    for (uint64_t i = 0, address = 0; !by_pages && i < mappings->capacity; i++) {
        while (!problem && key_map_key_at(mappings, i, &address) && address - start < bytes)
            problem = drop_name(now, mappings, address, freed);
    }
    return problem;
}

static row_problem read_virtual(reading *now, unsigned role, const vl_event *event, row freed) {
    if (role == RELEASES) return drop_name(now, &now->handles, event->handle, freed);
    if (role == MAPS) {
        const uint64_t *serial = key_map_find(&now->handles, event->detail);
        return serial ? add_name(now, &now->mappings, event->handle, *serial, freed) : ROW_OK;
    }
    if (role == UNMAPS) return unmap(now, event->handle, event->bytes, freed);
    row made = freed;
    made.action = ROW_ALLOCATE;
    made.key = PHYSICAL | ++now->serials;
    made.bytes = event->bytes;
    if (!key_map_add(&now->references, made.key, 0)) return ROW_SYSTEM;
    const row_problem problem = add_name(now, &now->handles, event->handle, made.key, freed);
    return problem ? problem : builder_add(now->to, made);
}

static row_problem read_plain(reading *now, unsigned role, const vl_event *event, row next) {
    uint64_t *late_frees = key_map_find(&now->live, event->handle);
    next.key = event->handle;
    if (role == ALLOCATES) {
        next.action = ROW_ALLOCATE;
        next.bytes = event->bytes;
        if (late_frees) ++*late_frees;
        if (!late_frees && !key_map_add(&now->live, next.key, 0)) return ROW_SYSTEM;
        return builder_add(now->to, next);
    }
    if (!late_frees) return ROW_OK;
    if (*late_frees) {
        --*late_frees;
        return ROW_OK;
    }
    key_map_remove(&now->live, next.key);
    return builder_add(now->to, next);
}

static row_problem read_event(void *state, uint32_t process, unsigned role, const vl_event *event) {
    reading *now = state;
    const capture_source *source = now->source;
    if (process != now->process || now->has_stopped) return ROW_OK;
    row next = {.action = ROW_FREE, .thread = event->thread, .place = ++now->calls};
    next.stream = event->stream == (uintptr_t)CU_STREAM_LEGACY       ? 0
                  : event->stream == (uintptr_t)CU_STREAM_PER_THREAD ? ~(uint64_t)event->thread
                                                                     : event->stream;
    if (source->by_stack) next.place = next.place << STACK_BITS | event->origin_number;
    if (event->result && source->stop_at_ns && event->time_ns == source->stop_at_ns) {
        now->has_stopped = true;
        next.action = ROW_ALLOCATE;
        next.key = PHYSICAL; /* which no serial has */
        next.bytes = vl_min(event->bytes, source->largest_request);
        return source->largest_request ? builder_add(now->to, next) : ROW_OK;
    }
    const bool asks = role == ALLOCATES || role == CREATES;
    if (role == IGNORED || ((asks || role == RESETS) && event->device != now->device))
        return ROW_OK;
    if (event->result) return asks ? builder_add(now->to, (row){.action = ROW_REFUSED}) : ROW_OK;
    if (role == RESETS) {
        key_map_destroy(&now->live);
        now->live = (key_map){0};
        return builder_free_all(now->to, PHYSICAL, next);
    }
    if (!event->handle) return ROW_OK;
    return role <= FREES ? read_plain(now, role, event, next)
                         : read_virtual(now, role, event, next);
}

row_problem vl_builder_add_capture(builder *to, const capture_source *source, uint32_t process,
                                   int device) {
    reading now = {.to = to, .source = source, .process = process, .device = device};
    const row_problem problem = walk_capture(source, read_event, &now);
    key_map_destroy(&now.handles);
    key_map_destroy(&now.mappings);
    key_map_destroy(&now.references);
    key_map_destroy(&now.live);
    return problem;
}
