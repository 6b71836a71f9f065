#include "journal.h"

#include <errno.h>
#include <stdio.h>

typedef struct reader {
    vl_profile *profile;
    const char **strings; /* by number, less one */
    size_t string_count, string_capacity;
    _Alignas(8) char payload[LONGEST_JOURNAL_STRING + 1];
} reader;

static vl_status read_string(reader *self) {
    vl_profile *profile = self->profile;
    const char **grown =
        (const char **)host_grow(&profile->host, (void *)self->strings, &self->string_capacity,
                                 self->string_count + 1, sizeof *grown);
    if (!grown) return VL_ERR_OOM;
    self->strings = grown;
    grown[self->string_count] = string_intern(&profile->strings, &profile->host, self->payload, 0);
    return grown[self->string_count++] ? VL_OK : VL_ERR_OOM;
}

static bool resolve(const reader *self, const char **text) {
    const uintptr_t number = (uintptr_t)*text;
    if (number > self->string_count) return false;
    *text = number ? self->strings[number - 1] : "";
    return true;
}

static vl_status read_event(reader *self, event_list *list) {
    vl_profile_event event;
    memcpy(&event, self->payload, sizeof event);
    if (!resolve(self, &event.name) || !resolve(self, &event.annotation) ||
        !resolve(self, &event.nvtx_range) ||
        (is_marker(event.type) && !resolve(self, &event.details.marker.payload)))
        return VL_ERR_INVALID;
    self->profile->has_markers |= list == &self->profile->records && is_marker(event.type);
    return event_list_add_in_bulk(list, &self->profile->host, &event) ? VL_OK : VL_ERR_OOM;
}

static vl_status read_entry(reader *self, journal_entry entry) {
    vl_profile *profile = self->profile;
    map_slot link;
    if (entry.kind == JOURNAL_STRING) return read_string(self);
    if (entry.kind == JOURNAL_CALL && entry.bytes == sizeof(vl_profile_event))
        return read_event(self, &profile->calls);
    if (entry.kind == JOURNAL_RECORD && entry.bytes == sizeof(vl_profile_event))
        return read_event(self, &profile->records);
    if (entry.kind == JOURNAL_SCOPE && entry.bytes == sizeof link) {
        memcpy(&link, self->payload, sizeof link);
        if (!link.value) return VL_ERR_INVALID;
        return map_add(&profile->scope_parents, &profile->host, link.key, link.value) ? VL_OK
                                                                                      : VL_ERR_OOM;
    }
    if (entry.kind == JOURNAL_DROPPED && entry.bytes == sizeof profile->dropped) {
        memcpy(profile->dropped, self->payload, entry.bytes);
        return VL_OK;
    }
    if (entry.kind != JOURNAL_END || entry.bytes != sizeof profile->end_ns) return VL_ERR_INVALID;
    memcpy(&profile->end_ns, self->payload, entry.bytes);
    profile->cut_short = false;
    return VL_OK;
}

static vl_status read_entries(vl_profile *profile, FILE *file) {
    reader *self = calloc(1, sizeof *self);
    if (!self) return VL_ERR_OOM;
    self->profile = profile;
    vl_status status = VL_OK;
    journal_entry entry;
    while (status == VL_OK && fread(&entry, sizeof entry, 1, file) == 1) {
        if (entry.bytes > LONGEST_JOURNAL_STRING) {
            status = VL_ERR_INVALID;
        } else if (fread(self->payload, 1, entry.bytes, file) == entry.bytes) {
            self->payload[entry.bytes] = '\0';
            status = read_entry(self, entry);
        } else {
            break;
        }
    }
    free((void *)self->strings);
    free(self);
    return ferror(file) ? VL_ERR_INVALID : status;
}

static vl_status read_journal(vl_profile *profile, FILE *file, const char *path, vl_error *error) {
    journal_header header;
    if (fread(&header, sizeof header, 1, file) != 1 ||
        memcmp(header.magic, JOURNAL_MAGIC, sizeof header.magic) != 0)
        return FAILURE(VL_ERR_INVALID, error, "%.300s is not a profiler's journal", path);
    if (header.version != JOURNAL_VERSION)
        return FAILURE(VL_ERR_UNSUPPORTED, error,
                       "%.300s is a journal of a later version; upgrade vramlab to read it", path);
    *profile = (vl_profile){.facts = header.facts, .end_ns = UINT64_MAX, .cut_short = true};
    const vl_status status =
        header.facts.device_count > MOST_DEVICES ? VL_ERR_INVALID : read_entries(profile, file);
    if (status == VL_ERR_OOM) return NO_MEMORY(error);
    if (status != VL_OK) return FAILURE(status, error, "%.300s is damaged; record it again", path);
    profile_finish(profile);
    return VL_OK;
}

vl_status vl_profile_load(const char *path, vl_profile **loaded, vl_error *error) {
    FILE *file = fopen(path, "re");
    if (!file)
        return FAILURE(VL_ERR_NOT_FOUND, error, "cannot read %.300s: %s", path, strerror(errno));
    vl_profile *profile = calloc(1, sizeof *profile);
    const vl_status status = profile ? read_journal(profile, file, path, error) : NO_MEMORY(error);
    fclose(file);
    if (status == VL_OK)
        *loaded = profile;
    else
        vl_profile_destroy(profile);
    return status;
}

void vl_profile_destroy(vl_profile *self) {
    if (self) profile_clear(self);
    free(self);
}
