/* Where the device's time went, and whether calls and records agree. */
#include "demangle.h"
#include "profile.h"

typedef struct tally {
    const vl_profile *profile;
    map places; /* from a group's key to its total's index, plus one */
    map recorded_calls;
    vl_profile_total *totals;
    size_t capacity;
} tally;

/* Records' names are stored once, so a kernel's address names its group. */
static uint64_t group_of(const vl_profile_event *record, vl_profile_total *empty) {
    const vl_copy_details *copy = &record->details.copy;
    *empty = (vl_profile_total){.type = record->type, .name = record->name, .from = "", .to = ""};
    if (record->type == VL_PROFILE_MEMSET) {
        empty->name = vl_profile_type_name(record->type);
        empty->to = vl_profile_memory_kind_name(record->details.memory.kind);
        return 1ULL << 63 | record->type << 16 | record->details.memory.kind;
    }
    if (!is_copy(record->type)) return (uintptr_t)record->name;
    empty->from = vl_profile_memory_kind_name(copy->source_kind);
    empty->to = vl_profile_memory_kind_name(copy->destination_kind);
    return 1ULL << 63 | record->type << 16 | (uint32_t)copy->source_kind << 8 |
           copy->destination_kind;
}

static bool add_record(tally *self, const vl_profile_event *record) {
    const vl_host_allocator *host = &self->profile->host;
    vl_profile_total empty;
    const uint64_t key = group_of(record, &empty);
    uint64_t place = map_get(&self->places, key);
    if (!place || !self->totals) {
        place = self->places.count + 1;
        void *grown = host_grow(host, self->totals, &self->capacity, place, sizeof empty);
        if (!grown) return false;
        self->totals = grown;
        self->totals[place - 1] = empty;
        if (!map_add(&self->places, host, key, place)) return false;
    }
    vl_profile_total *total = &self->totals[place - 1];
    total->count++;
    total->total_ns += record->end_ns - record->start_ns;
    total->longest_ns = profiler_max(total->longest_ns, record->end_ns - record->start_ns);
    if (is_copy(record->type)) total->bytes += record->details.copy.bytes;
    if (record->type == VL_PROFILE_MEMSET) total->bytes += record->details.memory.bytes;
    return map_add(&self->recorded_calls, host, record->correlation_id, 1);
}

static bool lacks_its_record(const tally *self, const vl_profile_event *call) {
    return call->type == VL_PROFILE_KERNEL && self->profile->facts.kinds & VL_RECORD_KERNELS &&
           !call->failed && !call->graph_node_id &&
           !map_get(&self->recorded_calls, call->correlation_id);
}

vl_status vl_profile_totals(const vl_profile *self,
                            void (*visit)(void *context, const vl_profile_total *total),
                            void *context, vl_profile_gaps *gaps, vl_error *error) {
    tally found = {.profile = self};
    demangler names = {0};
    bool whole = true;
    *gaps = (vl_profile_gaps){0};
    EACH_EVENT(record, &self->records) {
        if (!is_work(record->type)) continue;
        whole = whole && add_record(&found, record);
        gaps->records_without_call += !vl_profile_call_of(self, record);
    }
    EACH_EVENT(call, &self->calls) gaps->calls_without_record += lacks_its_record(&found, call);
    for (size_t i = 0; whole && i < found.places.count; i++) {
        found.totals[i].name = demangled(&names, &self->host, found.totals[i].name);
        visit(context, &found.totals[i]);
    }
    demangler_clear(&names, &self->host);
    map_clear(&found.places, &self->host);
    map_clear(&found.recorded_calls, &self->host);
    host_free(&self->host, found.totals);
    return whole ? VL_OK : NO_MEMORY(error);
}
