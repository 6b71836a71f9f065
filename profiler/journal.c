#include "journal.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { MOST_RECENT_STRINGS = 1 << 14 };

journal *journal_create(const vl_host_allocator *host, const char *path) {
    journal *self = host_zeroed(host, 1, sizeof *self);
    if (!self) return NULL;
    self->host = *host;
    self->path = host_copy_text(host, path);
    if (self->path) return self;
    journal_destroy(self);
    return NULL;
}

void journal_destroy(journal *self) {
    if (!self) return;
    const vl_host_allocator host = self->host;
    string_table_clear(&self->recent, &host);
    host_free(&host, self->path);
    host_free(&host, self);
}

static void forget_strings(journal *self) {
    self->earlier_strings += self->recent.count;
    string_table_clear(&self->recent, &self->host);
    self->hints = (string_hints){0};
}

static void open_with(journal *self, int flags) {
    self->out.file = open(self->path, O_WRONLY | O_CLOEXEC | flags, 0600);
    if (self->out.file < 0 && !self->out.failure) self->out.failure = errno;
}

void journal_open(journal *self) { open_with(self, O_APPEND); }

vl_status journal_close(journal *self, vl_error *error) {
    output_flush(&self->out);
    if (self->out.file >= 0 && close(self->out.file) != 0 && !self->out.failure)
        self->out.failure = errno;
    if (!self->out.failure) return VL_OK;
    return FAILURE(VL_ERR_STATE, error, "cannot write the trace to %.300s: %s", self->path,
                   strerror(self->out.failure));
}

vl_status journal_begin(journal *self, const trace_facts *facts, vl_error *error) {
    journal_header header = {.version = JOURNAL_VERSION, .facts = *facts};
    memcpy(header.magic, JOURNAL_MAGIC, sizeof header.magic);
    forget_strings(self);
    self->earlier_strings = 0;
    self->out.failure = 0;
    open_with(self, O_CREAT | O_TRUNC);
    output_bytes(&self->out, &header, sizeof header);
    return journal_close(self, error);
}

void journal_add(journal *self, journal_kind kind, const void *payload, size_t bytes) {
    const journal_entry entry = {kind, (uint32_t)bytes};
    output_bytes(&self->out, &entry, sizeof entry);
    output_bytes(&self->out, payload, bytes);
}

/* Replaces the pointer with the string's number. */
static bool number_string(journal *self, const char **text) {
    const uint64_t known = self->recent.count;
    const char *stored = string_intern_hinted(&self->recent, &self->host, *text, &self->hints);
    if (!stored) return false;
    if (self->recent.count > known)
        journal_add(self, JOURNAL_STRING, stored, strnlen(stored, LONGEST_JOURNAL_STRING));
    *text = (const char *)(uintptr_t)(*stored ? self->earlier_strings + string_number(stored) : 0);
    return true;
}

bool journal_add_event(journal *self, journal_kind kind, const vl_profile_event *event) {
    if (self->recent.count >= MOST_RECENT_STRINGS) forget_strings(self);
    vl_profile_event saved = *event;
    if (!number_string(self, &saved.name) || !number_string(self, &saved.annotation) ||
        !number_string(self, &saved.nvtx_range) ||
        (is_marker(saved.type) && !number_string(self, &saved.details.marker.payload)))
        return false;
    journal_add(self, kind, &saved, sizeof saved);
    return true;
}
