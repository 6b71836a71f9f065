#include "faults.h"

#include "case.h"
#include "core/cuda_errors.h"

#include "device.h"
#include "subjects/loading.h"
#include "trail.h"
#include "trials.h"

enum { FEW_REFUSALS = 50, MANY_REFUSALS = 100000, SHORT_MS = 300, LONG_MS = 5000 };

call_log calls;
vl_event first_fault, rejected_free;
bool first_fault_was_in_background;
const call_stack *rejected_free_stack;

/* A subject may call CUDA from threads of its own. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static fault_plan plan;
static uint64_t counted;
static vl_point_set points_called; /* those that `calls` has, which is slow to clear whole */
static _Atomic uint64_t fired;
static unsigned current_operation;
static bool has_started; /* until then, the subject may be loading a framework */
static void *context_on_entry;
static _Thread_local unsigned thread_operation;
static _Thread_local uint64_t refusals, first_refusal_ns; /* in that operation */
static const vl_watcher *_Atomic watchers[16];

const char *operation_name(operation which) {
    static const char *const names[] = {"create",  "allocate", "free",
                                        "release", "destroy",  "record"};
    return names[__builtin_ctz(which)];
}

const char *call_text(const vl_event *event) {
    if (event->point == VL_POINT_HEAP) return "the host allocator";
    return text_of("%s (%s)", vl_call_name(event->call), vl_point_name(event->point));
}

static void announce_first_fault(const vl_event *event, int error) {
    first_fault = *event;
    first_fault_was_in_background = !thread_operation;
    note_first_fault(event);
    mark_trial();
    set_activity("call %llu, %s, was made to fail during %s with %s%s", (unsigned long long)counted,
                 call_text(event), operation_name((operation)current_operation),
                 event->point == VL_POINT_HEAP ? "NULL" : vl_driver_error_name(error),
                 plan.then_points ? ", and so were later calls" : "");
}

static int decide(const vl_event *event) {
    if (!(plan.during & current_operation)) return 0;
    bool fails = fired ? vl_point_in(event->point, plan.then_points)
                       : vl_point_in(event->point, plan.points) && ++counted == plan.nth;
    if (!fails) return 0;
    int error = plan.error ? plan.error : vl_point_error(event->point);
    if (!fired++) announce_first_fault(event, error);
    calls.injected[event->point]++;
    points_called |= (vl_point_set)1 << event->point;
    the_outcome->calls[event->point].failed++;
    if (vl_point_in(event->point, VL_ONLY(DEVICE_GET) | VL_ONLY(DEVICE_SET)))
        calls.restore_refused |= current_context() != context_on_entry;
    return error;
}

static int before_call(const vl_event *event) {
    int refusal = 0;
    for (size_t i = 0; watchers[i] && !refusal; i++)
        refusal = watchers[i]->before ? watchers[i]->before(event) : 0;
    pthread_mutex_lock(&lock);
    int error = decide(event);
    calls.card_was_full |= !error && refusal == VL_CUDA_OUT_OF_MEMORY;
    pthread_mutex_unlock(&lock);
    if (!error) error = refusal;
    return error;
}

/* A loop that backs off may try many times, and one that sleeps may take a while. */
static void expect_to_give_up(const vl_event *event) {
    if (!refusals++) first_refusal_ns = vl_now_ns();
    if (refusals < FEW_REFUSALS) return;
    const uint64_t late_ms = vl_subtract((vl_now_ns() - first_refusal_ns) / 1000000,
                                         2 * (uint64_t)subject.ops.oom_wait_ms);
    const uint64_t allowed_ms = refusals < MANY_REFUSALS ? LONG_MS : SHORT_MS;
    if (late_ms < allowed_ms * (is_simulated() ? 1 : 5)) return;
    the_outcome->stalls++;
    subject_is_stalled = true;
    blame_last_failure();
    FAIL_AS("retry", "%s() never gives up: it went on calling %s, which had failed %llu times",
            operation_name((operation)thread_operation), call_text(event),
            (unsigned long long)refusals);
}

static void after_call(const vl_event *event) {
    if (event->point == VL_POINT_NONE) return;
    add_to_trail(event, thread_operation ? operation_name((operation)thread_operation) : NULL);
    if (thread_operation && event->result && event->result != VL_CUDA_NOT_READY)
        expect_to_give_up(event);
    pthread_mutex_lock(&lock);
    the_outcome->progress++;
    has_started |= thread_operation == ALLOCATE && vl_point_in(event->point, memory_points());
    if (has_started && thread_operation & ~CREATE) the_outcome->operation = thread_operation;
    calls.made[event->point]++;
    calls.last[event->point] = *event;
    points_called |= (vl_point_set)1 << event->point;
    calls.failures += event->result != 0;
    if (!event->result && vl_point_in(event->point, memory_points()))
        calls.acquired_bytes += event->bytes;
    calls.card_was_full |= event->cause == VL_CAUSE_LIMIT || event->cause == VL_CAUSE_DEVICE;
    the_outcome->calls[event->point].made++;
    if (event->result && event->cause != VL_CAUSE_RULE && !rejected_free.result &&
        vl_point_in(event->point, GIVE_BACK_POINTS)) {
        rejected_free = *event;
        rejected_free_stack = stack_here();
    }
    pthread_mutex_unlock(&lock);
    for (size_t i = 0; watchers[i]; i++) {
        if (watchers[i]->after) watchers[i]->after(event);
    }
}

void add_watcher(const vl_watcher *watcher) {
    size_t index = 0;
    while (watchers[index] && watchers[index] != watcher) index++;
    watchers[index] = watcher;
}

void watch_calls(void) {
    static const vl_watcher watcher = {.before = before_call, .after = after_call};
    vl_gate_watch(&watcher);
}

void reset_calls(void) {
    pthread_mutex_lock(&lock);
    for (; points_called; points_called &= points_called - 1) {
        const int point = __builtin_ctzll(points_called);
        calls.made[point] = calls.injected[point] = 0;
        calls.last[point] = (vl_event){0};
    }
    calls.acquired_bytes = calls.failures = 0;
    calls.card_was_full = calls.restore_refused = false;
    pthread_mutex_unlock(&lock);
}

static uint64_t sum_over(const uint64_t *counts, vl_point_set points) {
    uint64_t sum = 0;
    for (unsigned point = 0; point < VL_POINT_COUNT; point++)
        sum += vl_point_in(point, points) ? counts[point] : 0;
    return sum;
}

uint64_t calls_made(vl_point_set points) { return sum_over(calls.made, points); }
uint64_t calls_injected(vl_point_set points) { return sum_over(calls.injected, points); }

void arm(fault_plan new_plan) {
    pthread_mutex_lock(&lock);
    plan = new_plan;
    counted = fired = 0;
    note_first_fault(NULL);
    the_outcome->activity[0] = '\0';
    pthread_mutex_unlock(&lock);
}

void fail_all(vl_point_set points, int error) {
    arm((fault_plan){.during = ANY_OPERATION,
                     .points = points,
                     .nth = 1,
                     .then_points = points,
                     .error = error});
}

void disarm(void) {
    pthread_mutex_lock(&lock);
    plan.during = 0;
    pthread_mutex_unlock(&lock);
}

uint64_t faults_fired(void) { return fired; }
unsigned operation_here(void) { return thread_operation; }

void set_operation(unsigned current) {
    void *context = current ? current_context() : NULL;
    pthread_mutex_lock(&lock);
    has_started |= !current && current_operation & ~CREATE;
    current_operation = thread_operation = current;
    refusals = 0;
    the_outcome->operation = has_started && current != CREATE ? current : 0;
    the_outcome->progress++;
    if (!current) the_outcome->returns++;
    context_on_entry = context;
    pthread_mutex_unlock(&lock);
}
