/* Turns the driver's calls into events. */
#ifndef VL_PROFILER_CALLS_H
#define VL_PROFILER_CALLS_H

#include "library.h"

typedef struct ended_call {
    const cupti_library *cupti;
    CUpti_CallbackId id;
    const CUpti_CallbackData *data;
    vl_profile_event *event; /* with what all calls have */
} ended_call;

/* Start with 0, which also comes after the last. */
CUpti_CallbackId next_traced_call(CUpti_CallbackId after);

/* Adds the event's type, name and details. */
void describe_call(const ended_call *call);
/* 0 if there is no context. */
uint32_t device_of(const cupti_library *cupti, CUcontext context);

#endif
