#include "facts.h"

#include "base/util.h"
#include "findings.h"
#include "process.h"
#include "shortfall.h"
#include "trends.h"

#include <string.h>

enum { NOT_INITIALIZED = 3, CAPTURE_UNSUPPORTED = 900, CAPTURE_IMPLICIT = 906 };
enum { CAPTURED_EVENT = 907, MOST_CALLS_IN_CAPTURES = 16 };

#define WORK_POINTS (VL_ONLY(LAUNCH) | VL_ONLY(COPY) | VL_ONLY(MEMSET) | VL_ONLY(GRAPH_LAUNCH))

/* A forked child still maps its parent's record, so it can tell without joining the session. */
static vl_fact *_Atomic start, *_Atomic parents_start;
static _Atomic unsigned calls_in_captures;

/* NVML is often asked before CUDA starts, and a process that only asks it must not join. */
static vl_lock asked_lock;
static uint8_t asked[VL_MAX_DEVICES][VL_UUID_BYTES];
static size_t asked_count, recorded_count;

void vl_facts_note_fork(void) {
    if (start) parents_start = start;
    vl_lock_release(&asked_lock);
    recorded_count = 0;
}

VL_COLD static vl_fact *record(vl_fact_kind kind, unsigned call, int device, uint32_t origin,
                               const uint8_t *uuid) {
    const vl_device *card = device >= 0 && device < VL_MAX_DEVICES ? vl_self.devices[device] : NULL;
    vl_fact fact = {.kind = (uint16_t)kind,
                    .call = (uint16_t)call,
                    .device = (int16_t)device,
                    .card = (int16_t)(card ? card - vl_the_session->devices : -1),
                    .origin = origin};
    if (uuid || card) memcpy(fact.uuid, uuid ? uuid : card->uuid, VL_UUID_BYTES);
    vl_process_lock();
    vl_fact *saved = vl_capture_append(&vl_self.writer, VL_RECORD_FACT, &fact, sizeof fact);
    vl_process_unlock();
    return saved;
}

static void record_asked(uint32_t origin) {
    vl_lock_acquire(&asked_lock);
    while (recorded_count < asked_count)
        record(VL_FACT_NVML, 0, -1, origin, asked[recorded_count++]);
    vl_lock_release(&asked_lock);
}

void vl_facts_note_nvml(const uint8_t *uuid) {
    if (!vl_the_session || !vl_the_session->explains) return;
    if (vl_self.joined) record_asked(0);
    vl_lock_acquire(&asked_lock);
    size_t place = 0;
    while (place < asked_count && memcmp(asked[place], uuid, VL_UUID_BYTES) != 0) place++;
    const bool is_new = place == asked_count && place < VL_MAX_DEVICES;
    if (is_new) memcpy(asked[asked_count++], uuid, VL_UUID_BYTES);
    vl_lock_release(&asked_lock);
    if (is_new && vl_self.joined) record_asked(vl_stack_here());
}

void vl_facts_note_context(int device) {
    if (!vl_the_session->explains) return;
    record_asked(0);
    record(VL_FACT_CONTEXT, 0, device, vl_stack_here(), NULL);
}

void vl_facts_note_use_after_fork(void) {
    if (parents_start) parents_start->child_wanted_cuda = true;
}

void vl_facts_note_exit(int status) {
    if (parents_start && status & 0xff) parents_start->child_failed = true;
}

/* A child's destructors free things too, and that is no use of CUDA. */
static bool wants_cuda(const vl_event *event) {
    return vl_point_in(event->point, VL_ONLY(DEVICE_INIT) | VL_ONLY(LAUNCH) | VL_ONLY(COPY)) ||
           event->call == VL_CALL_cuMemAlloc_v2;
}

VL_COLD static void note_error(const vl_event *event, int result) {
    if (result == NOT_INITIALIZED && wants_cuda(event)) vl_facts_note_use_after_fork();
    if (result == VL_CUDA_NOT_READY) vl_shortfall_note_pending();
    if ((result == CAPTURE_UNSUPPORTED || result == CAPTURE_IMPLICIT || result == CAPTURED_EVENT) &&
        calls_in_captures++ < MOST_CALLS_IN_CAPTURES)
        record(VL_FACT_IN_CAPTURE, event->call, -1, vl_stack_here(), NULL);
}

void vl_facts_note_call(const vl_event *event, int result) {
    if (result)
        note_error(event, result);
    else if (vl_point_in(event->point, WORK_POINTS))
        vl_trends_note_work();
    else if (event->call == VL_CALL_cuInit && !start)
        start = record(VL_FACT_START, event->call, -1, vl_stack_here(), NULL);
}
