/* CUPTI, opened at run time. */
#ifndef VL_PROFILER_LIBRARY_H
#define VL_PROFILER_LIBRARY_H

#include "../profile.h"

#include <cupti_activity.h>
#include <cupti_version.h>

// clang-format off
#define CUPTI_FUNCTIONS(X) \
    X(cuptiGetVersion) X(cuptiGetResultString) X(cuptiGetTimestamp) \
    X(cuptiSubscribe) X(cuptiUnsubscribe) X(cuptiEnableCallback) \
    X(cuptiGetDeviceId) X(cuptiGetGraphId) X(cuptiGetGraphNodeId) X(cuptiSetThreadIdType) \
    X(cuptiActivityRegisterCallbacks) X(cuptiActivityEnable) X(cuptiActivityDisable) \
    X(cuptiActivityConfigureUnifiedMemoryCounter) X(cuptiActivityFlushAll) \
    X(cuptiActivityGetNextRecord) X(cuptiActivityGetNumDroppedRecords)
// clang-format on

typedef struct cupti_library {
#define FIELD(name) __typeof__(name) *(name);
    CUPTI_FUNCTIONS(FIELD)
    FIELD(cuptiGetGraphExecId) /* NULL before 12.3 */
#undef FIELD
    uint32_t version;
    bool simulated;
} cupti_library;

/* It is never unloaded. With no path, one that the program has loaded comes first. */
vl_status open_cupti(const char *path, cupti_library *opened, vl_error *error);
vl_status cupti_status(const cupti_library *cupti, CUptiResult result, const char *call,
                       vl_error *error);
#define CUPTI_CALL(cupti, error, name, ...)                                                        \
    cupti_status(cupti, (cupti)->name(__VA_ARGS__), #name, error)

static inline uint64_t cupti_now(const cupti_library *cupti) {
    uint64_t now = 0;
    cupti->cuptiGetTimestamp(&now);
    return now;
}

/* search.c. NULL if there is none. */
void *search_for_cupti(void);

/* devices.c */
int driver_major_version(void); /* 0 if there is no driver */
vl_status ask_for_devices(trace_facts *facts, vl_error *error);

#endif
