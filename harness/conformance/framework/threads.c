#include "threads.h"

#include "base/thread_id.h"
#include "case.h"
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
    NAPS_TO_SEEM_BLOCKED = 3,
    SPIN_NANOSECONDS = 5000000,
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
    sem_t may_end;
} helper;

pthread_t start_thread(void *(*body)(void *), void *argument) {
    pthread_t thread = 0;
    if (pthread_create(&thread, NULL, body, argument)) UNEXERCISED("cannot start a thread");
    return thread;
}

bool is_asleep(pid_t thread) {
    char line[128] = "";
    const int file = open(text_of("/proc/self/task/%d/stat", (int)thread), O_RDONLY | O_CLOEXEC);
    if (file < 0) return false;
    // NOLINTNEXTLINE(clang-analyzer-unix.BlockInCriticalSection): this file never blocks.
    const bool was_read = read(file, line, sizeof line - 1) > 0;
    close(file);
    return was_read && strstr(line, ") S ");
}

void look_at(pthread_t thread, pid_t id, standstill *seen) {
    clockid_t clock = 0;
    struct timespec used = {0};
    if (!pthread_getcpuclockid(thread, &clock)) clock_gettime(clock, &used);
    const uint64_t now = (uint64_t)used.tv_sec * 1000000000 + (uint64_t)used.tv_nsec + 1;
    if (!seen->first_ns) seen->first_ns = now;
    seen->busy_ns = vl_subtract(now, seen->first_ns);
    seen->naps_asleep = is_asleep(id) ? seen->naps_asleep + 1 : 0;
}

bool seems_blocked(const standstill *seen) {
    /* A real driver takes its time, and sleeps in its calls. */
    const uint64_t slowness = is_simulated() ? 1 : 6;
    return seen->naps_asleep >= NAPS_TO_SEEM_BLOCKED * slowness ||
           seen->busy_ns >= SPIN_NANOSECONDS * slowness;
}

static bool others_are_asleep(void) {
    DIR *threads = opendir("/proc/self/task");
    bool asleep = true;
    for (const struct dirent *next = NULL; threads && asleep && (next = readdir(threads));) {
        const pid_t id = (pid_t)strtol(next->d_name, NULL, 10);
        asleep = !id || id == vl_thread_id() || is_asleep(id);
    }
    if (threads) closedir(threads);
    return asleep;
}

void let_threads_rest(void) {
    for (int naps = 0, quiet = 0; naps < NAPS_TO_BE_STUCK && quiet < NAPS_TO_BE_AT_REST; naps++) {
        usleep(NAP_MICROSECONDS);
        quiet += others_are_asleep();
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
    while (sem_wait(&helper.may_end)) continue;
    return unused;
}

void launch_helper(void (*body)(void)) {
    helper.body = body;
    helper.id = 0;
    helper.done = false;
    sem_init(&helper.may_end, 0, 0);
    helper.thread = start_thread(run_helper, NULL);
}

void start_helper(void (*body)(void)) {
    take_turn();
    launch_helper(body);
}

/* Returns whether it ended first. */
static bool watch_helper_until(bool (*gives_up)(const standstill *)) {
    for (standstill seen = {0}; !helper.done && !gives_up(&seen);) {
        usleep(NAP_MICROSECONDS);
        if (helper.id) look_at(helper.thread, helper.id, &seen);
    }
    return helper.done;
}

void wait_until_helper_blocks(void) { watch_helper_until(seems_blocked); }

static bool is_stuck(const standstill *seen) {
    return seen->naps_asleep >= NAPS_TO_BE_STUCK * (uint64_t)(is_simulated() ? 1 : 10) +
                                    (uint64_t)subject.ops.oom_wait_ms * 1000 / NAP_MICROSECONDS;
}

void await_helper(void) {
    give_up_turn();
    EXPECT(watch_helper_until(is_stuck),
           "a call from a second thread never returned, while no other was under way; a lock was "
           "kept");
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
