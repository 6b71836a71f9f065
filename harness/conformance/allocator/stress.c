/* Races that no call to CUDA lies in the middle of. The threads only log what they are given, so
 * that the suite does not slow or order them, and the log is judged afterwards. */
#include "base/thread_id.h"
#include "fault_sweep.h"
#include "interleave.h"
#include "pending_reads.h"
#include "subjects/boundary.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    THREADS = 8,
    SLOTS = 6,
    BRIEF_LIVES = 5,
    BRIEF_STEPS = 20,
    LONG_STEPS = 12000,
    PREEMPT_NANOSECONDS = 100000
};

typedef struct held_block {
    vl_request request;
    vl_block given;
} held_block;

/* Made after an allocation returns and before a free begins, so the order of two is the true one.
 */
typedef struct entry {
    uint64_t address, bytes;
    bool freed;
} entry;

typedef struct worker {
    pthread_t thread;
    uint64_t random;
    void *stream;
    held_block *slots[SLOTS];
    const char *call;
} worker;

static struct {
    unsigned steps, milliseconds;
    pthread_barrier_t start;
    void *other_stream;
    held_block *_Atomic in_transit;
    _Atomic size_t entry_count;
    entry entries[THREADS * (LONG_STEPS + SLOTS) + 1];
} run;

static void note(const held_block *block, bool freed) {
    const size_t index = atomic_fetch_add_explicit(&run.entry_count, 1, memory_order_relaxed);
    run.entries[index] = (entry){(uintptr_t)block->given.pointer, block->request.bytes, freed};
}

static vl_status allocate(worker *self, held_block **slot, vl_error *error) {
    static const uint64_t sizes[] = {300, 300, 300, 4096, 4096, 70000, 70000, VL_MIB + 1};
    held_block made = {request_for(sizes[vl_random(&self->random) % VL_COUNT(sizes)]), {0}};
    /* No two of these fit, so any race for the last of a limit shows. */
    if (fixture.limit_bytes && vl_random(&self->random) % 2)
        made.request.bytes += fixture.limit_bytes / 2;
    made.request.stream = self->stream;
    self->call = "allocate";
    vl_status status = subject.ops.allocate(fixture.self, &made.request, &made.given, error);
    if (status == VL_ERR_OOM && (calls.card_was_full || fixture.limit_bytes)) return VL_OK;
    if (status != VL_OK) return status;
    note(&made, false);
    *slot = malloc(sizeof made);
    if (!*slot) UNEXERCISED("the suite ran out of host memory");
    **slot = made;
    return VL_OK;
}

static vl_status deallocate(held_block **slot, vl_error *error) {
    if (!*slot) return VL_OK;
    const held_block freed = **slot;
    free(*slot);
    *slot = NULL;
    note(&freed, true);
    return subject.ops.deallocate(fixture.self, &freed.request, &freed.given, error);
}

static vl_status one_step(worker *self, vl_error *error) {
    const vl_allocator_ops *ops = &subject.ops;
    const uint64_t choice = vl_random(&self->random) % 512;
    held_block **slot = &self->slots[vl_random(&self->random) % SLOTS];
    if (!*slot) return allocate(self, slot, error);
    if (choice == 0 && ops->release) {
        self->call = "release";
        return ops->release(fixture.self, &(uint64_t){0}, error);
    }
    if (choice < 8 && ops->stats) {
        self->call = "stats";
        return ops->stats(fixture.self, fixture.device, &(vl_allocator_stats){0});
    }
    if (choice < 32 && can_record()) {
        self->call = "record";
        return ops->record(fixture.self, &(*slot)->request, &(*slot)->given, run.other_stream,
                           error);
    }
    if (choice < 128) *slot = atomic_exchange(&run.in_transit, *slot);
    self->call = "free";
    return deallocate(slot, error);
}

static _Thread_local timer_t preemption;
static _Thread_local uint64_t preempt_until_ns; /* or a deadlock would not be seen as one */

// NOLINTBEGIN(bugprone-signal-handler): these are bare system calls.
static bool preempt_after(uint64_t nanoseconds) {
    const struct itimerspec once = {.it_value = {0, (long)vl_min(nanoseconds, 999999999)}};
    return !timer_settime(preemption, 0, &once, NULL);
}

/* The timer starts again only now, and runs for longer where a core is hard to get back. Otherwise
 * a thread on a busy machine would do nothing but step aside. */
static void step_aside(int signal_number) {
    const uint64_t start = vl_now_ns();
    const int saved = errno;
    (void)signal_number;
    sched_yield();
    if (start < preempt_until_ns)
        preempt_after(vl_max(PREEMPT_NANOSECONDS, (vl_now_ns() - start) / 8));
    errno = saved;
}
// NOLINTEND(bugprone-signal-handler)

/* Takes the core away at arbitrary instructions, as a machine with few cores seldom would. A real
 * driver's system calls are better left uninterrupted. */
static bool start_preempting(void) {
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGURG};
    event._sigev_un._tid = vl_thread_id();
    preempt_until_ns = vl_now_ns() + 2 * (uint64_t)run.milliseconds * 1000000;
    return is_simulated() && !timer_create(CLOCK_MONOTONIC, &event, &preemption) &&
           preempt_after(PREEMPT_NANOSECONDS);
}

static vl_status work(void *argument) {
    worker *self = argument;
    const uint64_t deadline = vl_now_ns() + run.milliseconds * (uint64_t)1000000;
    vl_error error = {0};
    for (unsigned i = 0; i < run.steps && (i < BRIEF_STEPS || vl_now_ns() < deadline); i++) {
        const vl_status status = one_step(self, &error);
        EXPECT(status == VL_OK, "%s failed with nothing in its way (%s: %.400s)", self->call,
               vl_status_name(status), error.message);
    }
    return VL_OK;
}

static void *run_worker(void *self) {

    vl_error error;
    use_device(0);
    pthread_barrier_wait(&run.start);
    const bool preempted = start_preempting();
    if (call_catching(work, self, &error) != VL_OK) FAIL("%s", error.message);
    if (preempted) timer_delete(preemption);
    return NULL;
}

static void judge_log(void) {
    entry live[THREADS * (SLOTS + 1) + 1];
    size_t count = 0;
    uint64_t live_bytes = 0;
    for (const entry *next = run.entries; next < run.entries + run.entry_count; next++) {
        size_t i = 0;
        while (i < count && (next->address >= live[i].address + live[i].bytes ||
                             live[i].address >= next->address + next->bytes))
            i++;
        live_bytes += next->freed ? -next->bytes : next->bytes;
        if (next->freed) {
            if (i < count) live[i] = live[--count];
            continue;
        }
        EXPECT(next->address, "allocate reported success with a null block");
        EXPECT_AS("overlap", i == count,
                  "the block of %s at %#" PRIx64 " overlaps one that was still live",
                  size_text(next->bytes), next->address);
        EXPECT_AS("over_limit", !fixture.limit_bytes || live_bytes <= fixture.limit_bytes,
                  "%s were live at once, past the limit of %s", size_text(live_bytes),
                  size_text(fixture.limit_bytes));
        live[count++] = *next;
    }
}

static void free_leftover(held_block *left) {
    vl_error error = {0};
    const char *problem =
        left ? backing_problem((uintptr_t)left->given.pointer, left->request.bytes, fixture.device)
             : NULL;
    EXPECT_AS("unbacked", !problem, "a live block of %s %s", size_text(left->request.bytes),
              problem);
    EXPECT(deallocate(&left, &error) == VL_OK, "freeing a live block failed: %.400s",
           error.message);
}

static void one_life(const void *steps) {
    worker workers[THREADS];
    start_cuda();
    begin_counting_resources();
    create();
    run.steps = *(const unsigned *)steps;
    run.entry_count = 0;
    run.other_stream = stream_at(THREADS / 2);
    pthread_barrier_init(&run.start, NULL, THREADS);
    for (unsigned i = 0; i < THREADS; i++)
        workers[i] = (worker){.random = random_below(UINT64_MAX), .stream = own_stream(i / 2)};
    for (unsigned i = 0; i < THREADS; i++)
        workers[i].thread = start_thread(run_worker, &workers[i]);
    for (unsigned i = 0; i < THREADS; i++) pthread_join(workers[i].thread, NULL);
    judge_log();
    run.entry_count = 0;
    for (unsigned i = 0; i < THREADS * SLOTS; i++)
        free_leftover(workers[i / SLOTS].slots[i % SLOTS]);
    free_leftover(atomic_exchange(&run.in_transit, NULL));
    expect_clean_end();
}

void stress(unsigned milliseconds) {
    run.milliseconds = milliseconds;
    sigaction(SIGURG, &(struct sigaction){.sa_handler = step_aside, .sa_flags = SA_RESTART}, NULL);
    set_activity("%d threads were using the subject at once", THREADS);
    for (int life = 0; life < BRIEF_LIVES; life++) try_afresh(one_life, &(unsigned){BRIEF_STEPS});
    try_afresh(one_life, &(unsigned){LONG_STEPS});
    the_outcome->activity[0] = '\0';
}
