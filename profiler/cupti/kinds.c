#include "kinds.h"

static const struct {
    vl_record_kinds ours;
    CUpti_ActivityKind kind;
} rows[] = {{VL_RECORD_KERNELS, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL},
            {VL_RECORD_COPIES, CUPTI_ACTIVITY_KIND_MEMCPY},
            {VL_RECORD_COPIES, CUPTI_ACTIVITY_KIND_MEMCPY2},
            {VL_RECORD_MEMSETS, CUPTI_ACTIVITY_KIND_MEMSET},
            {VL_RECORD_LIFETIMES, CUPTI_ACTIVITY_KIND_MEMORY},
            {VL_RECORD_WAITS, CUPTI_ACTIVITY_KIND_SYNCHRONIZATION},
            {VL_RECORD_OVERHEAD, CUPTI_ACTIVITY_KIND_OVERHEAD},
            {VL_RECORD_UNIFIED, CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER},
            {VL_RECORD_ENVIRONMENT, CUPTI_ACTIVITY_KIND_ENVIRONMENT},
            {VL_RECORD_MARKERS, CUPTI_ACTIVITY_KIND_MARKER},
            {VL_RECORD_MARKERS, CUPTI_ACTIVITY_KIND_MARKER_DATA},
            {VL_RECORD_WHOLE_GRAPHS, CUPTI_ACTIVITY_KIND_GRAPH_TRACE}};

static vl_status configure_unified(const cupti_library *cupti, vl_error *error) {
    static const CUpti_ActivityUnifiedMemoryCounterKind counted[] = {
        CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD,
        CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH,
        CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_CPU_PAGE_FAULT_COUNT,
        CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_GPU_PAGE_FAULT};
    CUpti_ActivityUnifiedMemoryCounterConfig settings[COUNT(counted)];
    for (size_t i = 0; i < COUNT(counted); i++)
        settings[i] = (CUpti_ActivityUnifiedMemoryCounterConfig){
            .scope = CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_ALL_DEVICES,
            .kind = counted[i],
            .enable = 1};
    return CUPTI_CALL(cupti, error, cuptiActivityConfigureUnifiedMemoryCounter, settings,
                      COUNT(settings));
}

vl_status enable_kinds(const cupti_library *cupti, uint32_t kinds, vl_error *error) {
    /* So that records name threads as calls do. It may cost each call a system call, and an earlier
     * client may have settled it. */
    if (kinds & (VL_RECORD_OVERHEAD | VL_RECORD_MARKERS))
        cupti->cuptiSetThreadIdType(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM);
    if (kinds & VL_RECORD_UNIFIED) TRY(configure_unified(cupti, error));
    for (size_t i = 0; i < COUNT(rows); i++) {
        if (kinds & rows[i].ours) TRY(CUPTI_CALL(cupti, error, cuptiActivityEnable, rows[i].kind));
    }
    return VL_OK;
}

void disable_kinds(const cupti_library *cupti, uint32_t kinds) {
    for (size_t i = 0; i < COUNT(rows); i++) {
        if (kinds & rows[i].ours) cupti->cuptiActivityDisable(rows[i].kind);
    }
}
