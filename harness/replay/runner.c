/* vramlab-replay: runs an event file through one allocator, inside a session.
 *
 *     vramlab-replay EVENTS SLOTS STREAMS THREADS CAREFUL LIBRARY ALLOC FREE RELEASE [OPTION]...
 *
 * An argument that does not apply is empty. Each of the trace's threads is a thread here, and they
 * take turns in the trace's order. If CAREFUL is 1, a turn is one event, and CUDA is asked about
 * each block. */
#include "base/util.h"
#include "core/gate.h"
#include "core/limit.h"
#include "core/session.h"
#include "soundness.h"
#include "subjects/boundary.h"
#include "subjects/loading.h"
#include "traces/events.h"

#include <cuda.h>
#include <errno.h>
#include <fcntl.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BATCH_EVENTS = 32768, SPANS = 256 };
enum { RUNNING, COMPLETED, EVENT_FAILED, CREATE_FAILED, NOT_LOADED, NOT_STARTED, UNSOUND };

/* A mapped file, so that it outlasts a crash. machine/layouts.py mirrors it. */
static struct outcome {
    uint64_t state, events_done, live_bytes, nanoseconds, card_bytes, status;
    _Atomic uint64_t last_refusal; /* one more than the event in which CUDA last ran out */
    _Atomic uint64_t calls[VL_POINT_CAPACITY]; /* by point */
    vl_error error;
    uint64_t span_events; /* the trace is cut into equal spans, and these are the peaks in each */
    uint64_t live_peaks[SPANS];
    _Atomic uint64_t reserved_peaks[SPANS];
} *outcome;

typedef struct held_block {
    vl_block block;
    uint16_t stream;
    live_range judged; /* lags behind `block` during a turn */
} held_block;

static struct {
    FILE *file;
    replay_event batch[BATCH_EVENTS];
    uint64_t given[BATCH_EVENTS]; /* the address that each of those got */
    const replay_event *next, *end;
    held_block *blocks;
    CUstream streams[MOST_STREAMS];
    CUcontext context;
    void *self;
    unsigned thread_count;
    bool careful;
    sem_t turns[MOST_THREADS];
} replay;

/* Skips exit handlers: what a subject does with the blocks that are left is no part of a replay. */
static _Noreturn void finish(uint64_t state) {
    outcome->state = state;
    outcome->error.message[sizeof outcome->error.message - 1] = '\0';
    fflush(NULL);
    _exit(0);
}

static void require(bool done, const char *what) {
    if (done) return;
    snprintf(outcome->error.message, sizeof outcome->error.message, "cannot %s", what);
    finish(NOT_STARTED);
}

static int allow_call(const vl_event *event) {
    (void)event;
    return 0;
}

static size_t current_span(void) {
    return vl_min(outcome->events_done / outcome->span_events, SPANS - 1);
}

static void note_reserved(uint64_t bytes) {
    _Atomic uint64_t *peak = &outcome->reserved_peaks[current_span()];
    if (bytes > *peak) *peak = bytes;
}

static void count_call(const vl_event *event) {
    if (event->charged) note_reserved(event->charged);
    outcome->calls[event->point]++;
    if (event->result == CUDA_ERROR_OUT_OF_MEMORY) outcome->last_refusal = outcome->events_done + 1;
}

static vl_status perform(const replay_event *event) {
    const vl_allocator_ops *ops = &subject.ops;
    held_block *held = &replay.blocks[event->slot];
    if (!event->is_free) held->stream = event->stream;
    const vl_request request = {.bytes = event->bytes,
                                .alignment = ops->base_alignment,
                                .stream = replay.streams[held->stream]};
    if (!event->is_free) {
        held->block = (vl_block){0};
        const vl_status status =
            ops->allocate(replay.self, &request, &held->block, &outcome->error);
        replay.given[event - replay.batch] = (uintptr_t)held->block.pointer;
        if (status != VL_OK || held->block.pointer || !event->bytes) return status;
        snprintf(outcome->error.message, sizeof outcome->error.message,
                 "it reported success with a null block");
        return VL_ERR_BACKEND;
    }
    /* A block goes back with the request that made it, so that is how another stream is told of. */
    if (event->stream != held->stream && ops->capabilities & VL_CAP_RECORD && ops->record) {
        const vl_status status = ops->record(replay.self, &request, &held->block,
                                             replay.streams[event->stream], &outcome->error);
        if (status != VL_OK) return status;
    }
    return ops->deallocate(replay.self, &request, &held->block, &outcome->error);
}

static unsigned thread_of(const replay_event *event) {
    return replay.thread_count > 1 ? event->thread : 0;
}

static vl_status take_turn(void *unused) {
    const unsigned thread = thread_of(replay.next);
    const replay_event *end = replay.careful ? replay.next + 1 : replay.end;
    (void)unused;
    for (; replay.next < end && thread_of(replay.next) == thread; replay.next++) {
        const vl_status status = perform(replay.next);
        if (status != VL_OK) return status;
        outcome->live_bytes += replay.next->is_free ? -replay.next->bytes : replay.next->bytes;
        outcome->events_done++;
    }
    return VL_OK;
}

static bool is_sound(const replay_event *event) {
    live_range *range = &replay.blocks[event->slot].judged;
    if (event->is_free) return remove_range(range), true;
    *range = (live_range){replay.given[event - replay.batch], event->bytes};
    return add_range(range, &outcome->error) &&
           (!replay.careful || is_usable(range, subject.ops.base_alignment, &outcome->error));
}

static void judge_turn(const replay_event *first) {
    while (first < replay.next && is_sound(first)) first++;
    if (first == replay.next) return;
    for (const replay_event *later = first; later < replay.next; later++) {
        outcome->live_bytes -= later->is_free ? -later->bytes : later->bytes;
        outcome->events_done--;
    }
    finish(UNSOUND);
}

static void note_live_in_batch(void) {
    uint64_t live = outcome->live_bytes, *peak = &outcome->live_peaks[current_span()];
    for (const replay_event *event = replay.next; event < replay.end; event++) {
        live += event->is_free ? -event->bytes : event->bytes;
        *peak = vl_max(*peak, live);
    }
}

/* A batch lies within one span. */
static void read_on(void) {
    if (replay.next < replay.end) return;
    const uint64_t left_in_span =
        outcome->span_events - outcome->events_done % outcome->span_events;
    replay.next = replay.batch;
    replay.end = replay.batch + fread(replay.batch, sizeof *replay.batch,
                                      vl_min(BATCH_EVENTS, left_in_span), replay.file);
    require(!ferror(replay.file), "read the events");
    if (replay.next == replay.end) finish(COMPLETED);
    note_live_in_batch();
    note_reserved(vl_limit_charged(0));
}

/* Only the turns are timed, so reading the file, judging and waking threads are not. */
static void *serve_turns(void *own_turn) {
    vl_gate_begin_exempt();
    require(cuCtxSetCurrent(replay.context) == CUDA_SUCCESS, "make the context current");
    vl_gate_end_exempt();
    for (;;) {
        while (sem_wait(own_turn) != 0) continue;
        const replay_event *first = replay.next;
        if (replay.careful && first->is_free &&
            !is_usable(&replay.blocks[first->slot].judged, 1, &outcome->error))
            finish(UNSOUND);
        const uint64_t start = vl_now_ns();
        outcome->status = call_catching(take_turn, NULL, &outcome->error);
        outcome->nanoseconds += vl_now_ns() - start;
        judge_turn(first);
        if (outcome->status != VL_OK) finish(EVENT_FAILED);
        read_on();
        sem_post(&replay.turns[thread_of(replay.next)]);
    }
}

/* Returns an error number. */
static int open_outcome(void) {
    char path[PATH_MAX + 16];
    snprintf(path, sizeof path, "%s/outcome", vl_shim_session()->directory);
    const int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    const int problem = file < 0 ? errno : posix_fallocate(file, 0, sizeof *outcome);
    if (problem) return problem;
    outcome = mmap(NULL, sizeof *outcome, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    return outcome == MAP_FAILED ? errno : 0;
}

static void start_cuda(unsigned stream_count) {
    size_t total = 0;
    require(cuInit(0) == CUDA_SUCCESS && cuDevicePrimaryCtxRetain(&replay.context, 0) == 0 &&
                cuCtxSetCurrent(replay.context) == 0 && cuDeviceTotalMem(&total, 0) == 0,
            "start CUDA");
    outcome->card_bytes = total;
    for (unsigned i = 1; i <= stream_count && i < MOST_STREAMS; i++)
        require(cuStreamCreate(&replay.streams[i], CU_STREAM_NON_BLOCKING) == 0, "make a stream");
}

static void *allocate_on_host(void *context, size_t bytes) {
    void *made = malloc(bytes);
    (void)context;
    if (!made) vl_session_fail(vl_shim_session(), ENOMEM); /* and the subject is not to blame */
    return made;
}

static void free_on_host(void *context, void *pointer) {
    (void)context;
    free(pointer);
}

static vl_status create_subject(void *unused) {
    const bool told = vl_shim_session()->has_limit[0] && subject.ops.capabilities & VL_CAP_LIMIT;
    const vl_allocator_config config = {.struct_size = sizeof config,
                                        .limit_bytes = told ? outcome->card_bytes : 0,
                                        .options = subject.options,
                                        .host = {allocate_on_host, free_on_host, NULL}};
    (void)unused;
    return subject.ops.create(&config, &replay.self, &outcome->error);
}

static const char *or_null(const char *argument) { return *argument ? argument : NULL; }

int main(int count, char **arguments) {
    static const vl_watcher counter = {allow_call, count_call};
    if (count < 10 || !vl_shim_session()) {
        fputs("vramlab-replay is run by `vramlab replay`\n", stderr);
        return 2;
    }
    const int problem = open_outcome();
    if (problem) {
        vl_session_fail(vl_shim_session(), problem);
        return 2;
    }
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}); /* a subject's crash is a result */
    replay.file = fopen(arguments[1], "rbe");
    replay.blocks = calloc(strtoull(arguments[2], NULL, 10) + 1, sizeof *replay.blocks);
    replay.thread_count = (unsigned)vl_min(strtoull(arguments[4], NULL, 10), MOST_THREADS);
    replay.careful = *arguments[5] == '1';
    struct stat about = {0};
    require(replay.blocks, "get host memory for the live blocks");
    require(replay.file && fstat(fileno(replay.file), &about) == 0, "load the events");
    outcome->span_events = (uint64_t)about.st_size / sizeof(replay_event) / SPANS + 1;
    start_cuda((unsigned)vl_min(strtoull(arguments[3], NULL, 10), MOST_STREAMS));

    const subject_spec spec = {.library = arguments[6],
                               .alloc = or_null(arguments[7]),
                               .free = arguments[8],
                               .release = or_null(arguments[9]),
                               .declarations = "",
                               .options = (const char *const *)&arguments[10]};
    if (open_subject(spec, &outcome->error) != VL_OK) finish(NOT_LOADED);
    vl_gate_watch(&counter);
    outcome->status = call_catching(create_subject, NULL, &outcome->error);
    if (outcome->status != VL_OK) finish(CREATE_FAILED);

    read_on();
    for (unsigned i = 0; i < MOST_THREADS; i++)
        sem_init(&replay.turns[i], 0, i == thread_of(replay.next));
    for (unsigned i = 1; i < replay.thread_count; i++) {
        pthread_t thread = 0;
        require(pthread_create(&thread, NULL, serve_turns, &replay.turns[i]) == 0,
                "start a thread");
    }
    serve_turns(&replay.turns[0]);
}
