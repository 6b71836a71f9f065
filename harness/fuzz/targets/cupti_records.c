/* A buffer of CUPTI's activity records, which here lie at a fixed distance from each other. */
#include "fuzz/profile_use.h"
#include "profiler/cupti/records.h"

enum { STRIDE = 256 };

static CUptiResult step(uint8_t *data, size_t valid_bytes, CUpti_Activity **record) {
    const size_t offset = *record ? (size_t)((uint8_t *)*record - data) + STRIDE : 0;
    if (offset >= valid_bytes) return CUPTI_ERROR_MAX_LIMIT_REACHED;
    *record = (CUpti_Activity *)(data + offset);
    return CUPTI_SUCCESS;
}

/* CUPTI's pointers have to be trusted, so each becomes one of these. */
static void mend(const char **text) {
    static const char *const texts[] = {NULL, "", "_Z3addPf", "a\"\\\n\xff"};
    *text = texts[(uintptr_t)*text % COUNT(texts)];
}

static void take(void *profile, const vl_profile_event *event) {
    profile_add_record(profile, event);
}

void fuzz(char *text, size_t size) {
    const cupti_library cupti = {.cuptiActivityGetNextRecord = step};
    vl_profile profile = {.facts = {.device_count = 2}, .end_ns = UINT64_MAX};
    record_walk walk = {.data = (uint8_t *)text, .valid_bytes = size};
    while (next_record(&cupti, &walk)) {
        const uint32_t kind = walk.record->kind;
        if (kind == CUPTI_ACTIVITY_KIND_KERNEL || kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
            mend(&((CUpti_ActivityKernel9 *)walk.record)->name);
        if (kind == CUPTI_ACTIVITY_KIND_MARKER) {
            mend(&((CUpti_ActivityMarker2 *)walk.record)->name);
            mend(&((CUpti_ActivityMarker2 *)walk.record)->domain);
        }
        decode_record(walk.record, &(event_sink){take, &profile});
    }
    profile_finish(&profile);
    use_profile(&profile);
    profile_clear(&profile);
}
