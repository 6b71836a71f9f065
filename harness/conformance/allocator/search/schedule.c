/* Which thread runs when. A scheduler hands each move to its worker and waits for the end of it, so
 * a sequence runs the same way every time. Two workers are in the subject at once only while one is
 * paused, or when the other has blocked on it and it is let go. */
#include "sequence.h"

#include "base/thread_id.h"
#include "conformance/allocator/fixture.h"
#include "conformance/framework/crashes.h"
#include "conformance/framework/threads.h"

#include <semaphore.h>
#include <unistd.h>

enum { QUICK_NAP_MICROSECONDS = 100, NAP_MILLISECONDS = 10 };

typedef enum state { IDLE, BUSY, PAUSED } state;
typedef enum task { BEGIN, PLAY, FREE_OWN, END, LEAVE } task;

typedef struct worker {
    pthread_t thread;
    _Atomic pid_t id; /* 0 until it has started */
    _Atomic state state;
    bool exists;
    task task;
    move *first, *end; /* the moves that it is to play */
    sem_t go;
} worker;

static worker workers[WORKERS];
static _Thread_local worker *self;
static worker *paused; /* the scheduler's own */
static sem_t news;

static void await(sem_t *signal) {
    while (sem_wait(signal)) continue;
}

static void report(state now) {
    self->state = now;
    sem_post(&news);
}

void pause_worker(void) {
    report(PAUSED);
    await(&self->go);
}

static void carry_out(void) {
    if (self->task == BEGIN) begin_sequence(self->first);
    if (self->task == FREE_OWN) free_own_blocks((unsigned)(self - workers));
    if (self->task == END) end_sequence();
    for (move *next = self->first; self->task == PLAY && next < self->end; next++) {
        the_search->reached = (uint64_t)(next - the_search->moves) + 1;
        the_search->moves_played++;
        play_move(next);
    }
}

static void *serve(void *as) {
    self = as;
    self->id = vl_thread_id();
    for (await(&self->go); self->task != LEAVE; await(&self->go)) {
        take_turn();
        if (!current_context()) start_cuda();
        carry_out();
        give_up_turn();
        report(IDLE);
    }
    note_progress(); /* the subject's destructors for this thread may wait for a hold */
    return NULL;
}

/* Time is counted in naps and in the worker's own use of a core, which load does not stretch. */
static void await_worker(const worker *awaited) {
    uint64_t reached = the_search->reached;
    for (standstill seen = {0};
         nap_on(&news, NAP_MILLISECONDS * (uint64_t)1000), awaited->state == BUSY;) {
        if (reached != the_search->reached) seen = (standstill){0};
        reached = the_search->reached;
        if (awaited->id) look_at(awaited->thread, awaited->id, &seen);
        const uint64_t waits = 4 * (uint64_t)subject.ops.oom_wait_ms;
        const bool stuck = seen.naps_asleep * NAP_MILLISECONDS > the_search->stuck_ms + waits;
        if (!stuck && seen.busy_ns / 1000000 <= the_search->deadline_ms + waits) continue;
        if (stuck)
            conclude_stalled("fail", "deadlock",
                             "a call never returned, and its thread sleeps; a lock was kept");
        conclude_stalled("timeout", "hang", "a call never returned, and its thread spins");
    }
}

static bool ends_before_it_blocks(const worker *awaited) {
    for (standstill seen = {0}; nap_on(&news, QUICK_NAP_MICROSECONDS), awaited->state == BUSY;) {
        if (awaited->id && seems_blocked(awaited->thread, awaited->id, &seen)) return false;
    }
    return true;
}

static void wake(worker *asleep) {
    while (!sem_trywait(&news))
        continue; /* stale news would cut naps short, and they are counted */
    asleep->state = BUSY;
    sem_post(&asleep->go);
}

static void resume(void) {
    if (!paused) return;
    wake(paused);
    await_worker(paused);
    paused = NULL;
    subject_is_stalled = false;
}

static void ask(worker *asked, task what, move *first, move *end) {
    asked->task = what;
    asked->first = first;
    asked->end = end;
    if (!asked->exists) asked->thread = start_thread(serve, asked);
    asked->exists = true;
    wake(asked);
    if (paused && !ends_before_it_blocks(asked)) resume();
    if (asked->state == BUSY) await_worker(asked);
    if (asked->state != PAUSED) return;
    paused = asked;
    subject_is_stalled = true;
}

static void dismiss(worker *leaving) {
    leaving->task = LEAVE;
    sem_post(&leaving->go);
    if (leaving == workers) return;
    pthread_join(leaving->thread, NULL);
    leaving->exists = false;
    leaving->id = 0;
}

static bool needs_quiet(const move *next) {
    return next->kind == MOVE_RENEW || next->kind == MOVE_RECYCLE || next->kind == MOVE_EXIT ||
           next->kind == MOVE_RESUME;
}

/* Waking a thread costs more than most moves do, so it is given all that follow for it. */
static move *end_of_run(move *first, const move *end) {
    move *next = first + 1;
    while (!paused && !first->pause_points && !needs_quiet(first) && next < end &&
           next->thread == first->thread && !next->pause_points && !needs_quiet(next))
        next++;
    return next;
}

static void *schedule_moves(void *unused) {
    move *next = the_search->moves, *end = next + the_search->count;
    move *creation = next < end && next->kind == MOVE_CREATE ? next++ : NULL;
    the_search->reached = creation != NULL;
    ask(workers, BEGIN, creation, NULL);
    for (move *after = NULL; next < end; next = after) {
        worker *asked = &workers[next->thread];
        if (next->kind == MOVE_RESUME && !paused) next->kind = SKIPPED;
        if (asked == paused || needs_quiet(next)) resume();
        if (paused) next->pause_points = 0;
        after = end_of_run(next, end);
        if (next->kind != MOVE_RESUME) ask(asked, PLAY, next, after);
        if (next->kind == MOVE_EXIT && asked != workers) dismiss(asked);
    }
    the_search->reached = the_search->count;
    resume();
    for (worker *one = workers + WORKERS; one-- > workers;) {
        if (one->exists) ask(one, FREE_OWN, NULL, NULL);
        if (one->exists && one != workers) dismiss(one);
    }
    ask(workers, END, NULL, NULL);
    dismiss(workers);
    return unused;
}

void play_sequence(void) {
    for (size_t i = 0; i < the_search->count && !declares(VL_CAP_THREADS); i++)
        the_search->moves[i].thread = 0;
    prepare_sequence();
    sem_init(&news, 0, 0);
    for (worker *one = workers; one < workers + WORKERS; one++) sem_init(&one->go, 0, 0);
    workers->thread = pthread_self();
    workers->exists = true;
    const pthread_t scheduler = start_thread(schedule_moves, NULL);
    serve(workers);
    pthread_join(scheduler, NULL);
}
