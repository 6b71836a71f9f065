/* Reading a finished profile. */
#include "profile.h"

#include <inttypes.h>
#include <stdio.h>

static bool is_exported(const vl_profile *self, const vl_profile_event *event) {
    return event->type != VL_PROFILE_UNSUPPORTED &&
           !(self->facts.records_only && event->source == VL_SOURCE_CALLBACK);
}

static vl_line_kind line_of(const vl_profile_event *event) {
    if (event->source == VL_SOURCE_CALLBACK || event->type == VL_PROFILE_MARKER_RANGE)
        return VL_LINE_THREAD;
    if (event->type == VL_PROFILE_ENVIRONMENT) return VL_LINE_COUNTER;
    if (event->stream != VL_UNKNOWN_64) return VL_LINE_STREAM;
    return event->thread != VL_UNKNOWN_64 ? VL_LINE_THREAD : VL_LINE_DEVICE;
}

const char *range_label(const vl_profile_event *range, char *label, size_t bytes) {
    snprintf(label, bytes, "NVTX:%s%s%s", range->nvtx_range, *range->nvtx_range ? ":" : "",
             range->name);
    return label;
}

static void export_event(const vl_profile *self, const vl_profile_event *event,
                         vl_profile_visitor visit, void *context) {
    if (!is_exported(self, event)) return;
    char label[4096];
    vl_profile_entry entry = {.event = event,
                              .label = event->name,
                              .line = line_of(event),
                              .offset_ns = event->start_ns - self->facts.start_ns};
    if (entry.line == VL_LINE_THREAD) entry.line_id = event->thread;
    if (entry.line == VL_LINE_STREAM) entry.line_id = event->stream;
    if (event->type == VL_PROFILE_MARKER_RANGE)
        entry.label = range_label(event, label, sizeof label);
    visit(context, &entry);
}

void vl_profile_export(const vl_profile *self, vl_profile_visitor visit, void *context) {
    EACH_EVENT(call, &self->calls) export_event(self, call, visit, context);
    EACH_EVENT(record, &self->records) export_event(self, record, visit, context);
}

static void write_warning(vl_profile_summary *summary) {
    size_t length = 0;
    for (uint32_t reason = 0; reason < VL_DROP_REASONS; reason++) {
        if (!summary->dropped[reason]) continue;
        length += (size_t)snprintf(summary->warning + length, sizeof summary->warning - length,
                                   "%s %" PRIu64 " (%s)",
                                   length ? "," : "events were dropped:", summary->dropped[reason],
                                   vl_drop_reason_name(reason));
    }
}

void vl_profile_summarize(const vl_profile *self, vl_profile_summary *summary) {
    *summary = (vl_profile_summary){.start_ns = self->facts.start_ns,
                                    .end_ns = self->end_ns,
                                    .monotonic_start_ns = self->facts.monotonic_start_ns,
                                    .process = self->facts.process,
                                    .cupti_version = self->facts.cupti_version,
                                    .simulated = self->facts.simulated,
                                    .cut_short = self->cut_short};
    EACH_EVENT(call, &self->calls) summary->calls += is_exported(self, call);
    EACH_EVENT(record, &self->records) summary->records += is_exported(self, record);
    memcpy(summary->dropped, self->dropped, sizeof self->dropped);
    write_warning(summary);
}

int64_t vl_profile_scope_parent(const vl_profile *self, int64_t scope) {
    return (int64_t)map_get(&self->scope_parents, (uint64_t)scope);
}
