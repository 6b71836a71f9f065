#include "threads.h"

#include "base/thread_id.h"
#include "case.h"
#include "crashes.h"
#include "device.h"
#include "stream_holds.h"
#include "subject.h"

#include <dirent.h>
#include <fcntl.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Time is counted in our own naps, which a busy machine stretches as it does the helper's work. */
enum {
    NAP_MICROSECONDS = 100,
    LONG_NAP_MICROSECONDS = 10000,
    SIGNS_OF_WAITING = 2,
    SPIN_NANOSECONDS = 2000000,
    NAPS_TO_BE_AT_REST = 20,
    NAPS_TO_BE_STUCK = 10000
};

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local bool has_turn;

static struct {
    pthread_t thread;
    void (*body)(void);
    _Atomic pid_t id;
    _Atomic bool done;
    sem_t has_ended, may_end;
} helper;

pthread_t start_thread(void *(*body)(void *), void *argument) {
    pthread_t thread = 0;
    if (pthread_create(&thread, NULL, body, argument)) UNEXERCISED("cannot start a thread");
    return thread;
}

typedef struct thread_state {
    bool is_asleep;
    uint64_t sleeps; /* so far */
} thread_state;

static thread_state state_of(pid_t thread) {
    static const char counter[] = "\nvoluntary_ctxt_switches:";
    char text[4096];
    const int file = open(text_of("/proc/self/task/%d/status", (int)thread), O_RDONLY | O_CLOEXEC);
    if (file < 0) return (thread_state){0};
    // NOLINTNEXTLINE(clang-analyzer-unix.BlockInCriticalSection): this file never blocks.
    const ssize_t length = read(file, text, sizeof text - 1);
    close(file);
    text[length > 0 ? length : 0] = '\0';
    const char *sleeps = strstr(text, counter);
    return (thread_state){strstr(text, "\nState:\tS") != NULL,
                          sleeps ? strtoull(sleeps + sizeof counter - 1, NULL, 10) : 0};
}

bool is_asleep(pid_t thread) { return state_of(thread).is_asleep; }

void look_at(pthread_t thread, pid_t id, standstill *seen) {
    clockid_t clock = 0;
    struct timespec used = {0};
    if (!pthread_getcpuclockid(thread, &clock)) clock_gettime(clock, &used);
    const uint64_t now = (uint64_t)used.tv_sec * 1000000000 + (uint64_t)used.tv_nsec + 1;
    const thread_state state = state_of(id);
    if (!seen->first_ns) seen->first_ns = now, seen->first_sleeps = state.sleeps;
    seen->busy_ns = vl_subtract(now, seen->first_ns);
    seen->sleeps = vl_subtract(state.sleeps, seen->first_sleeps);
    seen->naps_asleep = state.is_asleep ? seen->naps_asleep + 1 : 0;
}

void nap_on(sem_t *news, uint64_t microseconds) {
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    const uint64_t nanoseconds = microseconds * 1000 + (uint64_t)until.tv_nsec;
    until = (struct timespec){until.tv_sec + (time_t)(nanoseconds / 1000000000),
                              (long)(nanoseconds % 1000000000)};
    sem_timedwait(news, &until);
}

bool seems_blocked(pthread_t thread, pid_t id, standstill *seen) {
    /* A real driver takes its time, and sleeps in its calls. */
    const uint64_t slowness = is_simulated() ? 1 : 10;
    const uint64_t progress = the_outcome->progress;
    /* A lock that spins may call CUDA as it does, so the time starts again only so often. */
    if (progress != seen->progress && seen->fresh_starts < 16)
        *seen = (standstill){.fresh_starts = seen->fresh_starts + 1};

    look_at(thread, id, seen);
    seen->progress = progress;

    return vl_max(seen->naps_asleep, seen->sleeps) >= SIGNS_OF_WAITING * slowness ||
           seen->busy_ns >= SPIN_NANOSECONDS * slowness;
}

/* How many of the other threads there are, but for the watchdog; or -1 if one is awake. */
static int count_sleepers(void) {
    DIR *threads = opendir("/proc/self/task");
    int count = 0;
    for (const struct dirent *next = NULL; threads && count >= 0 && (next = readdir(threads));) {
        const pid_t id = (pid_t)strtol(next->d_name, NULL, 10);
        if (id && id != vl_thread_id() && (uint64_t)id != the_outcome->watchdog)
            count = is_asleep(id) ? count + 1 : -1;
    }
    if (threads) closedir(threads);
    return count;
}

void let_threads_rest(void) {
    for (int naps = 0, quiet = 0; naps < NAPS_TO_BE_STUCK && quiet < NAPS_TO_BE_AT_REST; naps++) {
        const int sleepers = count_sleepers();
        if (!sleepers) return;
        quiet += sleepers > 0;
        usleep(NAP_MICROSECONDS);
    }
}

held_resources resources_held_within(const held_resources *allowed) {
    const held_resources held = resources_held();
    if (!excess_text(&held, allowed)) return held;
    let_threads_rest();
    return resources_held();
}

void take_turn(void) {
    if (!has_turn) pthread_mutex_lock(&turn);
    has_turn = true;
}

bool give_up_turn(void) {
    if (!has_turn) return false;
    has_turn = false;
    pthread_mutex_unlock(&turn);
    return true;
}

static void *run_helper(void *unused) {
    take_turn();
    start_cuda();
    helper.id = vl_thread_id();
    helper.body();
    give_up_turn();
    helper.done = true;
    sem_post(&helper.has_ended);
    while (sem_wait(&helper.may_end)) continue;
    return unused;
}

void launch_helper(void (*body)(void)) {
    helper.body = body;
    helper.id = 0;
    helper.done = false;
    sem_init(&helper.has_ended, 0, 0);
    sem_init(&helper.may_end, 0, 0);
    helper.thread = start_thread(run_helper, NULL);
}

void start_helper(void (*body)(void)) {
    take_turn();
    launch_helper(body);
}

void wait_until_helper_blocks(void) {
    for (standstill seen = {0}; nap_on(&helper.has_ended, NAP_MICROSECONDS), !helper.done;) {
        if (helper.id && seems_blocked(helper.thread, helper.id, &seen)) return;
    }
}

void await_helper(void) {
    const uint64_t patience_ms = (is_simulated() ? 1000 : 10000) + subject.ops.oom_wait_ms;
    uint64_t returns = the_outcome->returns;
    give_up_turn();
    for (standstill seen = {0}; !helper.done;) {
        nap_on(&helper.has_ended, LONG_NAP_MICROSECONDS);
        if (returns != the_outcome->returns) seen = (standstill){0};
        returns = the_outcome->returns;
        if (helper.id && !helper.done) look_at(helper.thread, helper.id, &seen);
        if (seen.naps_asleep * LONG_NAP_MICROSECONDS / 1000 > patience_ms)
            conclude_stalled("fail", "deadlock",
                             "a call from a second thread never returned, while no other was "
                             "under way; a lock was kept");
    }
    take_turn();
    note_progress();
}

void end_helper(void) {
    sem_post(&helper.may_end);
    pthread_join(helper.thread, NULL);
}

void on_another_thread(void (*body)(void)) {
    start_helper(body);
    await_helper();
    end_helper();
}
