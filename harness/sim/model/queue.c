/* Work between its submission and its end. */
#include "tracing.h"
#include "values.h"

#include <signal.h>

typedef struct job {
    struct job *next;   /* in `waiting` */
    struct job *behind; /* of the same lane, and not in `waiting` until this one has ended */
    uint64_t serial;
    work work;
    view to, from;
    occasion occasion;
    moment when;
    clock_set after;
    bool running; /* a callback, on its own thread */
} job;

/* The first job of each lane, so that a long backlog is not searched each time that a job ends.
 * They are in the order of submission, so whatever a job comes after is ahead of it. */
static job *waiting, **waiting_end = &waiting;
static job **callback_for_this_thread; /* set while a thread that has run one could take another */

uint64_t skipped_launches;

bool has_pending_work(void) { return waiting; }

void retain_payload(payload *kept) {
    if (kept) kept->references++;
}

void release_payload(payload *dropped) {
    if (!dropped || --dropped->references) return;
    dropped->destroy(dropped);
    free(dropped);
}

static void finish(job *ended) {
    release_payload(ended->work.payload);
    ended->when.lane->done = ended->when.position;
    close_view(&ended->to);
    close_view(&ended->from);
    clock_clear(&ended->after);
}

/* As on hardware, a callback runs off the caller's thread: it may wait for that thread. */
static void *run_callback(void *argument) {
    for (job *running = argument; running; model_unlock(NULL)) {
        running->work.callback(running->work.argument);
        model_lock();
        running->work.kind = WORK_NOTHING;
        running->running = false;
        running = NULL;
        callback_for_this_thread = &running;
        run_ready_work();
        callback_for_this_thread = NULL;
    }
    return NULL;
}

pthread_t start_model_thread(void *(*body)(void *), void *argument) {
    pthread_t thread = 0;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before); /* the program's signals are not for our thread */
    if (pthread_create(&thread, NULL, body, argument) != 0) vl_model_out_of_memory();
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return thread;
}

static void start_callback(job *ready) {
    clock_observe(&ready->after); /* it may tell the host, by means that we cannot see */
    if (callback_for_this_thread && !*callback_for_this_thread)
        *callback_for_this_thread = ready;
    else
        pthread_detach(start_model_thread(run_callback, ready));
    ready->running = true;
}

/* Returns whether it has ended. */
static bool run_kernel(job *ready) {
    enum { MOST_TRIES = 3000 };
    payload *kept = ready->work.payload;
    bool waits = false;
    occasion now = ready->occasion;
    now.waits = ready->occasion.tries++ < MOST_TRIES ? &waits : NULL;
    if (kept && !ready->work.in_operator && kept->run(kept, &now)) return !waits;
    if (!kept && !ready->work.in_operator)
        mark_device_uncomputed(
            now.context->device,
            "a kernel that the simulator skipped, since it found none of its code");
    skipped_launches++;
    host->skipped_launch();
    return true;
}

static void *try_again_soon(void *argument) {
    job *polling = argument;
    for (bool has_ended = false; !has_ended; model_unlock(NULL)) {
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
        if (model_lock() != CUDA_SUCCESS) has_ended = true; /* the process is ending */
        if (has_ended || !(has_ended = run_kernel(polling))) continue;
        polling->work.kind = WORK_NOTHING;
        polling->running = false;
        run_ready_work();
    }
    return NULL;
}

static void keep_trying(job *polling) {
    polling->occasion.is_late = polling->running = true;
    pthread_detach(start_model_thread(try_again_soon, polling));
}

/* Returns whether the job has ended. */
static bool try_to_run(job *ready) {
    if (ready->running || !clock_is_done(&ready->after)) return false;
    if (ready->work.kind == WORK_HOLD && !*(bool *)ready->work.argument) return false;
    if (ready->work.kind == WORK_CALLBACK) {
        start_callback(ready);
        return false;
    }
    if (ready->work.kind == WORK_HOLD) free(ready->work.argument);
    if (ready->work.kind == WORK_COPY && !ready->work.skips_bytes)
        copy_views(&ready->to, &ready->from, &ready->work);
    if (ready->work.kind == WORK_FILL) fill_view(&ready->to, &ready->work);
    if (ready->work.kind == WORK_KERNEL && !run_kernel(ready)) {
        if (ready->occasion.is_late) keep_trying(ready);
        return false;
    }
    finish(ready);
    return true;
}

static void insert_in_order(job **link, job *added) {
    while (*link && (*link)->serial < added->serial) link = &(*link)->next;
    added->next = *link;
    *link = added;
}

void run_ready_work(void) {
    for (waiting_end = &waiting; *waiting_end;) {
        job *next = *waiting_end;
        if (try_to_run(next)) {
            *waiting_end = next->next;
            if (next->behind) insert_in_order(waiting_end, next->behind);
            if (next->when.lane->last_waiting == next) next->when.lane->last_waiting = NULL;
            free(next);
        } else {
            waiting_end = &next->next;
        }
    }
    forget_departures_up_to(waiting ? waiting->occasion.departures : departures);
    run_due_destructors(false);
    model_wake();
}

bool is_held(const clock_set *after) {
    for (const job *first = waiting; first; first = first->next) {
        const uint64_t last = ordered_up_to(after, first->when.lane);
        for (const job *next = first; next && next->when.position <= last; next = next->behind) {
            if (next->work.kind == WORK_HOLD && !*(bool *)next->work.argument) return true;
        }
    }
    return false;
}

static void add_to_waiting(job *added) {
    static uint64_t serial;
    lane *own = added->when.lane;
    job *last = own->last_waiting;
    added->serial = ++serial;
    own->last_waiting = added;
    if (last && last->when.position <= ordered_up_to(&added->after, own)) {
        last->behind = added;
    } else {
        *waiting_end = added;
        waiting_end = &added->next;
    }
}

static void enqueue(stream *on, job *new_job) {
    retain_payload(new_job->work.payload);
    bool must_wait = new_job->work.kind == WORK_CALLBACK || new_job->work.kind == WORK_HOLD ||
                     !clock_is_done(&on->after);
    new_job->occasion =
        (occasion){on->context, new_job->when, &on->after, must_wait, .departures = departures};
    if (must_wait || !try_to_run(new_job)) {
        job *kept = NEW(job);
        *kept = *new_job;
        clock_join(&kept->after, &on->after);
        kept->occasion.after = &kept->after;
        if (kept->from.pageable && !kept->work.skips_bytes) stage_view(&kept->from);
        add_to_waiting(kept);
        if (kept->work.kind == WORK_CALLBACK) try_to_run(kept);
        if (!must_wait) keep_trying(kept);
    }
    clock_add(&on->after, new_job->when);
}

moment mark_stream(stream *on) {
    job mark = {.when = advance_stream(on)};
    enqueue(on, &mark);
    return mark.when;
}

static CUresult open_views(job *new_job, const device *by) {
    const work *asked = &new_job->work;
    if (asked->kind == WORK_COPY) TRY(open_view(&new_job->from, &asked->from, asked, by, false));
    if (asked->kind == WORK_COPY || asked->kind == WORK_FILL)
        TRY(open_view(&new_job->to, &asked->to, asked, by, true));
    return CUDA_SUCCESS;
}

/* On the caller's thread, a graph of thousands of operators costs no thread for each. */
static void run_deferred_step(const work *step) {
    const work kept = *step;
    retain_payload(kept.payload);
    model_unlock(NULL);
    kept.callback(kept.argument);
    model_lock();
    release_payload(kept.payload);
}

/* Hands the job's values over to the operator, where it can answer for them. */
static void note_in_operator(job *new_job, const stream *on) {
    work *asked = &new_job->work;
    const bool is_line = asked->kind == WORK_COPY && asked->height * asked->depth == 1;
    if (is_line && new_job->from.on_host && new_job->to.device && current_operator->skips_uploads)
        asked->skips_bytes = true;
    if (asked->kind == WORK_KERNEL || asked->skips_bytes) current_operator->launches++;
    asked->in_operator |=
        asked->kind == WORK_KERNEL || (is_line && new_job->to.on_host && new_job->from.device &&
                                       !on->capture && clock_is_done(&on->after));
}

CUresult submit(stream *on, const work *asked, bool blocking) {
    if (asked->kind == WORK_CALLBACK && asked->in_operator && make_ready(on)) {
        run_deferred_step(asked);
        return CUDA_SUCCESS;
    }
    job new_job = {.work = *asked};
    CUresult result = open_views(&new_job, on->context->device);
    if (result == CUDA_SUCCESS) result = check_implicit_capture(on);
    if (result == CUDA_SUCCESS && current_operator) note_in_operator(&new_job, on);
    if (result != CUDA_SUCCESS || on->capture) {
        close_view(&new_job.to);
        close_view(&new_job.from);
        if (result != CUDA_SUCCESS) return result;
        return blocking && asked->kind == WORK_COPY ? forbid_if_capturing(on)
                                                    : capture_work(on, &new_job.work);
    }
    /* On the default stream, a copy between two devices is ordered against all the work of both. */
    const bool joins_devices = new_job.to.device && new_job.from.device &&
                               new_job.to.device != new_job.from.device &&
                               (blocking || on == on->context->legacy_stream);
    if (joins_devices) {
        synchronize_device(new_job.to.device);
        synchronize_device(new_job.from.device);
    }
    new_job.when = advance_stream(on);
    memory_use how = {.when = new_job.when, .what = "a copy's read", .moves_data = true};
    if (new_job.from.count) note_view_access(&new_job.from, asked, how, &on->after);
    how.what = asked->kind == WORK_COPY ? "a copy's write" : "a memset";
    how.writes = true;
    if (new_job.to.count) note_view_access(&new_job.to, asked, how, &on->after);
    trace_work(on, asked, &new_job.to, &new_job.from, blocking);

    /* Even an asynchronous copy into pageable memory returns only once it has ended. */
    bool waits = joins_devices || new_job.to.pageable ||
                 (blocking && (new_job.to.on_host || new_job.from.on_host));
    enqueue(on, &new_job);
    const bool is_operator_read = asked->kind == WORK_COPY && new_job.work.in_operator;
    if (waits || (is_operator_read && !clock_is_done(&on->after))) wait_for(&on->after);
    if (is_operator_read) {
        model_unlock(NULL);
        current_operator->on_read(current_operator, (void *)(uintptr_t)asked->to.address,
                                  asked->from.address, asked->width);
        model_lock();
    }
    return CUDA_SUCCESS;
}
