#include "stream_holds.h"

#include "base/thread_id.h"
#include "case.h"
#include "device.h"
#include "faults.h"
#include "interfaces/control_table.h"
#include "queues.h"
#include "threads.h"

#include <cuda.h>
#include <stdio.h>
#include <unistd.h>

enum {
    MOST_HOLDS = 512,
    /* One call that is told "not ready" so often, beyond a few times for each hold, is spinning. */
    MOST_POLLS = 200,
    /* The watchdog counts its own ticks, so that a busy machine does not look like a wait. */
    TICK_MICROSECONDS = 1000,
    PATIENCE = 1000,
    WEIGHT_OF_WAITING = 10
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static vl_hold *holds[MOST_HOLDS]; /* a ring */
static stream_hold oldest = 1, next_hold = 1;

static _Atomic bool waited, has_race;
static _Atomic unsigned stalled, patience = PATIENCE;
static _Atomic pid_t active_thread;
static _Thread_local size_t polls;
static char race[512];
static void *_Atomic stale_stream;

const struct vl_model_controls *model_controls(void) { return vl_shim_controls()->model; }

static bool is_held_locked(stream_hold which) {
    return which >= oldest && holds[which % MOST_HOLDS];
}

static void release_locked(stream_hold which) {
    if (!is_held_locked(which)) return;
    vl_shim_controls()->release_hold(holds[which % MOST_HOLDS]);
    holds[which % MOST_HOLDS] = NULL;
    the_outcome->holds--;
    the_outcome->progress++;
    while (oldest < next_hold && !holds[oldest % MOST_HOLDS]) oldest++;
}

bool is_held(stream_hold which) {
    pthread_mutex_lock(&lock);
    const bool held = is_held_locked(which);
    pthread_mutex_unlock(&lock);
    return held;
}

void release_hold(stream_hold which) {
    pthread_mutex_lock(&lock);
    release_locked(which);
    pthread_mutex_unlock(&lock);
}

void release_holds(void) {
    pthread_mutex_lock(&lock);
    while (oldest < next_hold) release_locked(oldest);
    pthread_mutex_unlock(&lock);
}

static size_t most_that_are_held(void) {
    pthread_mutex_lock(&lock);
    const size_t count = next_hold - oldest;
    pthread_mutex_unlock(&lock);
    return count;
}

/* One at a time, so that a subject that waits for too little is still seen to. */
static bool give_way(void) {
    pthread_mutex_lock(&lock);
    const bool any = oldest < next_hold;
    if (any) waited = true;
    if (any) release_locked(oldest);
    pthread_mutex_unlock(&lock);
    return any;
}

void note_progress(void) {
    static _Thread_local pid_t self;
    if (!self) self = vl_thread_id();
    atomic_store_explicit(&active_thread, self, memory_order_relaxed);
    atomic_store_explicit(&stalled, 0, memory_order_relaxed);
    polls = 0;
}

bool subject_waited(void) { return atomic_exchange(&waited, false); }
void be_patient(void) { patience = 5 * PATIENCE; }
void be_hasty(void) { patience = is_simulated() ? PATIENCE / 5 : PATIENCE / 30; }

static void *watchdog(void *unused) {
    the_outcome->watchdog = (uint64_t)vl_thread_id();
    for (;;) {
        usleep(TICK_MICROSECONDS);
        if (!most_that_are_held()) continue;
        /* A real driver spins while it waits. */
        stalled += !is_simulated() || is_asleep(active_thread) ? WEIGHT_OF_WAITING : 1;
        if (stalled >= patience && give_way()) stalled = patience - patience / 10;
    }
    return unused;
}

static void after_call(const vl_event *event) {
    /* A long run of slow calls is not a wait. */
    if (!event->result && vl_point_in(event->point, memory_points() | GIVE_BACK_POINTS))
        stalled = 0;
    if (operation_here() && event->result == CUDA_ERROR_NOT_READY &&
        ++polls > MOST_POLLS + 4 * most_that_are_held() && give_way())
        polls = 0;
}

/* A thread of the subject's own may wait for as long as it likes. */
static bool on_blocked(void) {
    return (operation_here() || vl_thread_id() == active_thread) && give_way();
}

static void on_race(const char *message) {
    if (has_race) return;
    snprintf(race, sizeof race, "%s", message);
    has_race = true;
}

static void on_stale_stream(void *handle) { stale_stream = handle; }

const char *race_seen(void) { return has_race ? race : NULL; }
void *stale_stream_seen(void) { return stale_stream; }

static void start_watching(void) {
    static const vl_model_watcher of_model = {on_blocked, on_race, on_stale_stream};
    static const vl_watcher of_calls = {.after = after_call};
    if (model_controls()) model_controls()->watch(&of_model);
    add_watcher(&of_calls);
    pthread_detach(start_thread(watchdog, NULL));
}

void watch_order(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_watching);
}

stream_hold hold_stream(void *stream) {
    vl_hold *hold = NULL;
    vl_error error;
    need_queues_apart();
    watch_order();
    note_progress();
    if (vl_shim_controls()->hold_stream(stream, &hold, &error) != VL_OK)
        UNEXERCISED("%s", error.message);
    pthread_mutex_lock(&lock);
    if (next_hold - oldest == MOST_HOLDS) release_locked(oldest);
    const stream_hold made = next_hold++;
    holds[made % MOST_HOLDS] = hold;
    the_outcome->holds++;
    pthread_mutex_unlock(&lock);
    return made;
}
