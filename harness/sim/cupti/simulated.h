/* A CUPTI with no device: the tracing half of its interface, and the controls of
 * <vramlab/simulated_cupti.h>. */
#ifndef VL_SIMULATED_H
#define VL_SIMULATED_H

#include "base/util.h"

#include <cupti_activity.h>
#include <cupti_driver_cbid.h>
#include <cupti_version.h>
#include <stdlib.h>
#include <vramlab/simulated_cupti.h>

/* The newest layouts of CUPTI 13.0, which is the version that it claims. */
typedef union any_record {
    CUpti_Activity head;
    CUpti_ActivityKernel10 kernel;
    CUpti_ActivityMemcpy6 copy;
    CUpti_ActivityMemcpyPtoP4 peer_copy;
    CUpti_ActivityMemset4 fill;
    CUpti_ActivitySynchronization2 wait;
} any_record;

/* subscriber.c */
bool setup_fails(void);
uint64_t clock_now(void);
void tell_of_call(CUpti_CallbackId id, const CUpti_CallbackData *data);

/* activity.c */
bool no_kind_is_enabled(void);

/* feed.c. Does nothing outside the simulator. */
void feed_from_simulator(void);
/* -1 for one that is not the simulator's. */
int device_of_simulated_context(const void *context);

static inline uint32_t id_of_graph(const void *handle) {
    return (uint32_t)((uintptr_t)handle ^ (uintptr_t)handle >> 32);
}

static inline void *must_have(void *allocated) {
    if (!allocated) abort();
    return allocated;
}

#endif
