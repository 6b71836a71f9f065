#include "profile.h"

void profile_add_record(vl_profile *self, const vl_profile_event *event) {
    const vl_host_allocator *host = &self->host;
    const char *name = string_intern_hinted(&self->strings, host, event->name, &self->hints);
    vl_profile_event *stored = name ? event_list_add_in_bulk(&self->records, host, event) : NULL;
    if (!stored) {
        self->dropped[VL_DROP_NO_MEMORY]++;
        return;
    }
    stored->name = name;
    if (!is_marker(event->type)) return; /* no other record comes with more strings */
    self->has_markers = true;
    stored->nvtx_range = string_intern_or_empty(&self->strings, host, event->nvtx_range, 0);
    stored->details.marker.payload =
        string_intern_or_empty(&self->strings, host, event->details.marker.payload, 0);
}

void profile_adopt(vl_profile *self, queue_contents *contents) {
    event_list_adopt(&self->calls, &contents->events);
    string_table_adopt(&self->strings, &self->host, &contents->names);
    string_table_adopt(&self->strings, &self->host, &contents->annotations);
    string_table_adopt(&self->strings, &self->host, &contents->ranges);
    for (size_t i = 0; i < contents->scope_parents.capacity; i++) {
        const map_slot *link = &contents->scope_parents.slots[i];
        if (link->value) map_add(&self->scope_parents, &self->host, link->key, link->value);
    }
}

static void keep_to_window(vl_profile *self, vl_profile_event *event) {
    if (event->type == VL_PROFILE_UNSUPPORTED) return;
    if (event->device >= self->facts.device_count)
        profile_drop(self, event, VL_DROP_BAD_DEVICE);
    else if (event->start_ns < self->facts.start_ns || event->end_ns > self->end_ns ||
             event->end_ns < event->start_ns)
        profile_drop(self, event, VL_DROP_BAD_TIME);
}

void profile_finish(vl_profile *self) {
    if (self->has_markers) pair_markers(self);
    if (self->calls.count) correlate(self);
    EACH_EVENT(call, &self->calls) {
        if (call->type == VL_PROFILE_GRAPH_NODE_MAP) call->type = VL_PROFILE_UNSUPPORTED;
        keep_to_window(self, call);
    }
    EACH_EVENT(record, &self->records) {
        keep_to_window(self, record);
        vl_kernel_details *kernel = &record->details.kernel;
        if (record->type == VL_PROFILE_KERNEL)
            kernel->occupancy = kernel_occupancy(kernel, &self->facts.devices[record->device]);
    }
}

void profile_clear(vl_profile *self) {
    const vl_host_allocator host = self->host;
    event_list_clear(&self->calls, &host);
    event_list_clear(&self->records, &host);
    string_table_clear(&self->strings, &host);
    map_clear(&self->scope_parents, &host);
    map_clear(&self->calls_by_correlation, &host);
    *self = (vl_profile){.host = host};
}
