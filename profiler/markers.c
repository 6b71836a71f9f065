/* Makes each marker's start into a range, once its end has come. */
#include "profile.h"

static void take_marker(vl_profile *self, map *open, vl_profile_event *marker) {
    const uint64_t id = marker->details.marker.id;
    vl_profile_event *start = map_pointer(open, id);
    const bool is_start = marker->type == VL_PROFILE_MARKER_START;
    if (is_start == (start != NULL)) {
        profile_drop(self, marker, VL_DROP_STRAY_MARKER);
    } else if (!start) {
        if (!map_add(open, &self->host, id, (uintptr_t)marker))
            profile_drop(self, marker, VL_DROP_NO_MEMORY);
    } else if (marker->type == VL_PROFILE_MARKER_END) {
        start->type = VL_PROFILE_MARKER_RANGE;
        start->end_ns = marker->end_ns;
        map_remove(open, id);
        marker->type = VL_PROFILE_UNSUPPORTED;
    } else {
        const char *payload = marker->details.marker.payload;
        if (*payload) start->details.marker.payload = payload;
        marker->type = VL_PROFILE_UNSUPPORTED;
    }
}

void pair_markers(vl_profile *self) {
    map open = {0};
    EACH_EVENT(record, &self->records) {
        if (is_marker(record->type) && record->type != VL_PROFILE_MARKER_RANGE)
            take_marker(self, &open, record);
    }
    for (size_t i = 0; i < open.capacity; i++) {
        vl_profile_event *unclosed = (vl_profile_event *)(uintptr_t)open.slots[i].value;
        if (unclosed) profile_drop(self, unclosed, VL_DROP_STRAY_MARKER);
    }
    map_clear(&open, &self->host);
}
