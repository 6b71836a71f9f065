#include "annotations.h"

#include "string_table.h"

typedef struct device_strings {
    string_table annotations, ranges;
} device_strings;

struct vl_annotations {
    vl_host_allocator host;
    uint64_t limit;
    map places; /* from a key to its entry's index, plus one */
    vl_annotation *entries;
    size_t capacity;
    uint32_t device_count;
    device_strings devices[];
};

static uint64_t key_of(uint32_t device, uint32_t correlation_id) {
    return (uint64_t)device << 32 | correlation_id;
}

vl_annotations *annotations_create(const vl_host_allocator *host, uint32_t devices,
                                   uint64_t limit) {
    vl_annotations *self = host_zeroed(host, 1, sizeof *self + devices * sizeof(device_strings));
    if (self) *self = (vl_annotations){.host = *host, .limit = limit, .device_count = devices};
    return self;
}

void annotations_destroy(vl_annotations *self) {
    if (!self) return;
    const vl_host_allocator host = self->host;
    for (uint32_t i = 0; i < self->device_count; i++) {
        string_table_clear(&self->devices[i].annotations, &host);
        string_table_clear(&self->devices[i].ranges, &host);
    }
    map_clear(&self->places, &host);
    host_free(&host, self->entries);
    host_free(&host, self);
}

const char *annotations_add(vl_annotations *self, uint32_t device, uint32_t correlation_id,
                            const vl_annotation *added) {
    if (device >= self->device_count) return "";
    if (!*added->annotation && !*added->nvtx_range) return "";
    const uint64_t key = key_of(device, correlation_id), place = map_get(&self->places, key);
    if (place) return self->entries[place - 1].annotation;

    device_strings *own = &self->devices[device];
    const vl_annotation stored = {
        string_intern_or_empty(&own->annotations, &self->host, added->annotation, self->limit),
        string_intern_or_empty(&own->ranges, &self->host, added->nvtx_range, self->limit),
        added->scope_id};
    if (!*stored.annotation != !*added->annotation || !*stored.nvtx_range != !*added->nvtx_range)
        return "";
    const size_t count = self->places.count;
    vl_annotation *entries =
        host_grow(&self->host, self->entries, &self->capacity, count + 1, sizeof *entries);
    if (!entries) return "";
    self->entries = entries;
    entries[count] = stored;
    return map_add(&self->places, &self->host, key, count + 1) ? stored.annotation : "";
}

vl_annotation annotations_find(const vl_annotations *self, uint32_t device,
                               uint32_t correlation_id) {
    const uint64_t place = map_get(&self->places, key_of(device, correlation_id));
    return place ? self->entries[place - 1] : (vl_annotation){"", "", 0};
}
