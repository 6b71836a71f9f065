/* Chrome's trace format. Each device is shown as a process, and each track as a thread. */
#include "demangle.h"
#include "output.h"
#include "tracks.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

/* Linux's process and thread ids lie below this, so ours above it are free. */
enum { FIRST_FREE_ID = 1 << 22 };

typedef struct writer {
    const vl_profile *profile;
    uint64_t shift_ns; /* from an event's time to the trace's, with wrapping */
    layout laid;
    demangler names;
    uint64_t arrows;
    output out;
} writer;

typedef struct place {
    uint64_t process, thread;
} place;

static place place_of(const writer *self, uint32_t index) {
    const track *on = &self->laid.tracks[index];
    const uint64_t process = self->profile->facts.process, own_id = FIRST_FREE_ID + index;
    if (on->line != VL_LINE_THREAD)
        return (place){process + (uint64_t)FIRST_FREE_ID * (on->device + 1), own_id};
    return (place){process, on->lane || on->line_id >= FIRST_FREE_ID ? own_id : on->line_id};
}

static void write_number(writer *self, const char *before, uint64_t number) {
    output_text(&self->out, before);
    output_number(&self->out, number);
}

static void write_string(writer *self, const char *before, const char *text) {
    output_text(&self->out, before);
    output_json_string(&self->out, text);
}

static void write_microseconds(writer *self, const char *before, uint64_t ns) {
    const char fraction[] = {'.', (char)('0' + ns / 100 % 10), (char)('0' + ns / 10 % 10),
                             (char)('0' + ns % 10)};
    write_number(self, before, ns / 1000);
    output_bytes(&self->out, fraction, sizeof fraction);
}

static void begin_event(writer *self, const char *phase, const char *name, place at) {
    write_string(self, ",\n{\"ph\":", phase);
    write_string(self, ",\"name\":", name);
    write_number(self, ",\"pid\":", at.process);
    write_number(self, ",\"tid\":", at.thread);
}

static void write_label(writer *self, const char *of, place at, const char *label) {
    begin_event(self, "M", of, at);
    write_string(self, ",\"args\":{\"name\":", label);
    output_text(&self->out, "}}");
}

static void name_tracks(writer *self) {
    const trace_facts *facts = &self->profile->facts;
    for (uint32_t i = 0; i < self->laid.track_count; i++) {
        const track *named = &self->laid.tracks[i];
        char label[96] = "other";
        if (named->line == VL_LINE_THREAD || named->line == VL_LINE_STREAM)
            snprintf(label, sizeof label, "%s %" PRIu64 "%s",
                     named->line == VL_LINE_THREAD ? "thread" : "stream", named->line_id,
                     named->lane ? " (overlapping)" : "");
        if (named->line != VL_LINE_COUNTER)
            write_label(self, "thread_name", place_of(self, i), label);
        snprintf(label, sizeof label, "GPU %u of process %u%s", named->device, facts->process,
                 facts->simulated ? " (simulated times)" : "");
        if (named->line != VL_LINE_THREAD)
            write_label(self, "process_name", place_of(self, i), label);
    }
}

static const char *category_of(const vl_profile_event *event) {
    if (event->type == VL_PROFILE_MARKER_RANGE) return "nvtx";
    if (event->source == VL_SOURCE_CALLBACK) return "call";
    if (event->type == VL_PROFILE_KERNEL) return "kernel";
    return is_copy(event->type) ? "copy" : event->type == VL_PROFILE_MEMSET ? "memset" : "other";
}

static void write_arguments(writer *self, const vl_profile_event *event) {
    char statistics[256];
    vl_profile_describe(event, statistics, sizeof statistics);
    write_string(self, ",\"args\":{\"type\":", vl_profile_type_name(event->type));
    if (event->correlation_id != VL_UNKNOWN_32)
        write_number(self, ",\"correlation\":", event->correlation_id);
    if (*statistics) write_string(self, ",\"details\":", statistics);
    if (*event->annotation) write_string(self, ",\"annotation\":", event->annotation);
    if (*event->nvtx_range) write_string(self, ",\"nvtx\":", event->nvtx_range);
    if (event->graph_id) write_number(self, ",\"graph\":", event->graph_id);
    if (event->failed) write_number(self, ",\"error\":", event->failed);
    if (is_marker(event->type) && *event->details.marker.payload)
        write_string(self, ",\"payload\":", event->details.marker.payload);
    output_text(&self->out, "}}");
}

static void write_arrow_end(writer *self, const char *phase, place at, uint64_t ns) {
    begin_event(self, phase, "launch", at);
    write_microseconds(self, ",\"cat\":\"launch\",\"bp\":\"e\",\"ts\":", ns + self->shift_ns);
    /* Unique among processes, and exact as a double. */
    write_number(self, ",\"id\":", self->arrows * FIRST_FREE_ID + self->profile->facts.process);
    output_text(&self->out, "}");
}

static void write_slice(writer *self, const slice *written, const map *call_tracks) {
    const vl_profile_event *event = written->event;
    const place at = place_of(self, written->track);
    const char *name = demangled(&self->names, &self->profile->host, event->name);
    char label[4096];
    if (event->type == VL_PROFILE_MARKER_RANGE) name = range_label(event, label, sizeof label);
    begin_event(self, written->line == VL_LINE_COUNTER ? "C" : "X", name, at);
    write_microseconds(self, ",\"ts\":", event->start_ns + self->shift_ns);
    if (written->line == VL_LINE_COUNTER) {
        write_number(self, ",\"args\":{\"value\":", event->details.metric);
        output_text(&self->out, "}}");
        return;
    }
    write_microseconds(self, ",\"dur\":", event->end_ns - event->start_ns);
    write_string(self, ",\"cat\":", category_of(event));
    write_arguments(self, event);

    const vl_profile_event *call = vl_profile_call_of(self->profile, event);
    const uint64_t call_track = call ? map_get(call_tracks, (uintptr_t)call) : 0;
    if (!call_track) return;
    self->arrows++;
    write_arrow_end(self, "s", place_of(self, (uint32_t)(call_track - 1)), call->start_ns);
    /* The device's clock is only estimated, and a viewer drops an arrow that ends first. */
    write_arrow_end(self, "f", at,
                    profiler_min(profiler_max(event->start_ns, call->start_ns), event->end_ns));
}

static bool write_events(writer *self) {
    const vl_host_allocator *host = &self->profile->host;
    map call_tracks = {0};
    bool whole = lay_out(&self->laid, self->profile);
    if (whole) name_tracks(self);
    for (size_t i = 0; whole && i < self->laid.slice_count; i++) { /* threads come first */
        const slice *next = &self->laid.slices[i];
        if (next->event->source == VL_SOURCE_CALLBACK && is_work(next->event->type))
            whole = map_add(&call_tracks, host, (uintptr_t)next->event, next->track + 1);
        write_slice(self, next, &call_tracks);
    }
    map_clear(&call_tracks, host);
    demangler_clear(&self->names, host);
    layout_clear(&self->laid);
    return whole;
}

static vl_status write_between(const vl_profile *profile, int file, uint64_t origin_ns,
                               const char *before, const char *after, vl_error *error) {
    writer *self = host_zeroed(&profile->host, 1, sizeof *self);
    if (!self) return NO_MEMORY(error);
    self->profile = profile;
    self->shift_ns = profile->facts.monotonic_start_ns - origin_ns - profile->facts.start_ns;
    self->out.file = file;
    output_text(&self->out, before);
    const bool whole = write_events(self);
    output_text(&self->out, after);
    output_flush(&self->out);
    const int failure = self->out.failure;
    host_free(&profile->host, self);
    if (failure)
        return FAILURE(VL_ERR_STATE, error, "cannot write the trace: %s", strerror(failure));
    return whole ? VL_OK : NO_MEMORY(error);
}

vl_status vl_profile_append_trace(const vl_profile *self, int file, uint64_t origin_ns,
                                  vl_error *error) {
    if (origin_ns > self->facts.monotonic_start_ns)
        return FAILURE(VL_ERR_INVALID, error, "the origin must not be after the trace's start");
    return write_between(self, file, origin_ns, "", "", error);
}

vl_status vl_profile_write_trace(const vl_profile *self, const char *path, vl_error *error) {
    char partial[PATH_MAX + 32], before[160];
    snprintf(partial, sizeof partial, "%s.%d.part", path, (int)getpid());
    snprintf(before, sizeof before,
             "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n{\"ph\":\"M\",\"name\":"
             "\"process_name\",\"pid\":%u,\"args\":{\"name\":\"host\"}}",
             self->facts.process);
    const int file = open(partial, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0)
        return FAILURE(VL_ERR_STATE, error, "cannot write %.300s: %s", path, strerror(errno));
    vl_status status =
        write_between(self, file, self->facts.monotonic_start_ns, before, "\n]}\n", error);
    const bool closed = close(file) == 0;
    if (status == VL_OK && (!closed || rename(partial, path) != 0))
        status = FAILURE(VL_ERR_STATE, error, "cannot write %.300s: %s", path, strerror(errno));
    if (status != VL_OK) unlink(partial);
    return status;
}
