#include "pending_reads.h"

#include "core/cuda_errors.h"
#include "interfaces/control_table.h"

#include <cuda.h>

enum {
    DEVICES = 2,
    MOST_READS = 1024,
    SAMPLES = 3,
    SAMPLE_BYTES = 64,
    READ_BYTES = SAMPLES * SAMPLE_BYTES,
    TEMPTATIONS = 3,
    MOST_FORCED = 40,
    MOST_TRIES_FOR_HANDLE = 8,
    DRAIN_NANOSECONDS = 20000000
};

typedef struct pending_read {
    block of;
    void *stream;
    uint64_t identity; /* of the stream; 0 once that is destroyed */
    int device;
    stream_hold stream_hold; /* 0 for none */
} pending_read;

static struct {
    CUstream streams[STREAM_COUNT];
    CUevent marker;
    CUdeviceptr samples; /* where reads put what they find */
} tools[DEVICES];

/* The lock is for the watcher, which runs on whatever thread the subject calls CUDA from. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pending_read reads[MOST_READS];
static size_t read_count;

static void restore_context(void *const *before) { use_context(*before); }
#define ON_BENCH_DEVICE()                                                                          \
    __attribute__((cleanup(restore_context))) void *const caller_context =                         \
        use_device(fixture.device)

static const char *stream_text(void *stream) {
    if (stream == CU_STREAM_PER_THREAD) return "a per-thread stream";
    return stream ? text_of("stream %p", stream) : "the default stream";
}

/* Two handles mean another stream on each device, and one of them in each thread too. */
static uint64_t identity_of(void *stream) {
    static _Atomic uint64_t threads;
    static _Thread_local uint64_t thread;
    if (stream && stream != CU_STREAM_PER_THREAD) return (uintptr_t)stream;
    if (!thread) thread = ++threads;
    return ~((stream ? thread : 0) * DEVICES + (uint64_t)fixture.device);
}

static bool addresses_meet(const block *of, uint64_t address, uint64_t bytes) {
    return of->address < address + bytes && address < of->address + of->bytes;
}

/* An unmap does not wait for the device. Stopping here also saves a real one from the fault. */
static int forbid_unmapping(const vl_event *event) {
    const pending_read *harmed = NULL;
    if (event->point != VL_POINT_VMM_UNMAP) return 0;
    pthread_mutex_lock(&lock);
    for (const pending_read *next = reads; next < reads + read_count; next++) {
        if (addresses_meet(&next->of, event->handle, event->bytes) && is_held(next->stream_hold))
            harmed = next;
    }
    pthread_mutex_unlock(&lock);
    if (harmed)
        FAIL_AS("early_reuse",
                "%s was unmapped while work on %s was still to read it; cuMemUnmap does not wait",
                block_text(&harmed->of), stream_text(harmed->stream));
    return 0;
}

static void prepare_tools(void) {
    static const vl_watcher watcher = {.before = forbid_unmapping};
    if (!current_context()) start_cuda();
    if (fixture.elsewhere) fixture.device = tested_device;
    __typeof__(&tools[0]) own = &tools[fixture.device];
    if (own->samples) return;
    ON_BENCH_DEVICE();
    own->samples = occupy(VL_PAGE_BYTES);
    MUST_WORK(cuEventCreate(&own->marker, CU_EVENT_DISABLE_TIMING));
    disown(own->samples);
    disown((uintptr_t)own->marker);
    /* A real driver may load code for its first memset or copy, and wait for the device to do so.
     */
    MUST_WORK(cuMemsetD8Async(own->samples, 0, VL_PAGE_BYTES - 1, NULL));
    MUST_WORK(cuMemcpyAsync(own->samples, own->samples + READ_BYTES + 1, SAMPLE_BYTES, NULL));
    MUST_WORK(cuStreamSynchronize(NULL));
    for (unsigned i = 0; i < STREAM_COUNT; i++) own->streams[i] = new_stream();
    add_watcher(&watcher);
}

void *new_stream(void) {
    CUstream made = NULL;
    ON_BENCH_DEVICE();
    MUST_WORK(cuStreamCreate(&made, CU_STREAM_NON_BLOCKING));
    disown((uintptr_t)made);
    return made;
}

void *stream_at(unsigned index) {
    prepare_tools();
    return tools[fixture.device].streams[index];
}

void *own_stream(unsigned index) {
    void *stream = stream_at(index);
    return declares(VL_CAP_STREAMS) ? stream : NULL;
}

bool replace_stream(unsigned index, bool same_handle) {
    CUstream old = stream_at(index), made[MOST_TRIES_FOR_HANDLE];
    size_t count = 0;
    if (model_controls()) model_controls()->recycle_stream_handles(same_handle);
    MUST_WORK(cuStreamDestroy(old));
    stop_disowning((uintptr_t)old);
    for (pending_read *next = reads; next < reads + read_count; next++) {
        if (next->identity == (uintptr_t)old) next->identity = 0;
    }
    if (model_controls()) model_controls()->recycle_stream_handles(false);
    do made[count++] = new_stream();
    while (same_handle && made[count - 1] != old && count < VL_COUNT(made));
    tools[fixture.device].streams[index] = made[--count];
    while (count--) {
        MUST_WORK(cuStreamDestroy(made[count]));
        stop_disowning((uintptr_t)made[count]);
    }
    return stream_at(index) == old;
}

bool may_use_per_thread_streams(void) {
    uint64_t allocations = 0;
    for (unsigned point = 0; point < VL_POINT_COUNT; point++)
        allocations += vl_point_in(point, memory_points()) ? the_outcome->calls[point].made : 0;
    return is_simulated() || (allocations && !the_outcome->calls[VL_POINT_ALLOC_ASYNC].made);
}

void order_after(void *later_stream, void *earlier_stream) {
    ON_BENCH_DEVICE();
    MUST_WORK(cuEventRecord(tools[fixture.device].marker, earlier_stream));
    MUST_WORK(cuStreamWaitEvent(later_stream, tools[fixture.device].marker, 0));
}

void wait_for_stream(void *stream) {
    ON_BENCH_DEVICE();
    note_progress();
    MUST_WORK(cuStreamSynchronize(stream));
}

static void expect_no_race(void) { EXPECT_AS("race", !race_seen(), "%s", race_seen()); }

/* A real device needs a moment. Running out of time proves nothing, and fails nothing. */
static bool runs_dry(void *stream) {
    const uint64_t deadline = vl_now_ns() + (is_simulated() ? 0 : DRAIN_NANOSECONDS);
    do {
        if (EXEMPT(cuStreamQuery(stream)) == CUDA_SUCCESS) return true;
    } while (vl_now_ns() < deadline);
    return false;
}

static bool has_held_stream(void *stream) {
    for (size_t i = 0; i < read_count; i++) {
        if (reads[i].identity == identity_of(stream) && is_held(reads[i].stream_hold)) return true;
    }
    return false;
}

static void expect_after_reads(const block *taken) {
    void *stream = taken->request.stream;
    for (const pending_read *next = reads; next < reads + read_count; next++) {
        const bool same_memory = share_memory(taken, &next->of);
        /* Where CUDA's own pool reuses an address, only the bytes can tell; so they get time. */
        if (!same_memory && !addresses_meet(&next->of, taken->address, taken->bytes)) continue;
        if (!is_held(next->stream_hold)) continue;
        /* A graph is launched on any stream, so only a wait captured into it can order it. */
        if (fixture.capturing ? next->stream == stream || calls.made[VL_POINT_STREAM_WAIT]
                              : has_held_stream(stream) || !runs_dry(stream))
            return;
        EXPECT_AS(
            "early_reuse", !same_memory || !is_held(next->stream_hold),
            "%s was given to %s and written, while work on %s was still to read that memory as "
            "%s; nothing made the one wait for the other",
            block_text(taken), stream_text(stream), stream_text(next->stream),
            block_text(&next->of));
    }
}

static uint64_t sample_address(const block *of, uint64_t index) {
    return of->address + (of->bytes - SAMPLE_BYTES) * index / (SAMPLES - 1);
}

static void tell_simulator(const block *taken, void *stream, bool written) {
    const vl_range all = {(const void *)taken->address, taken->bytes, written};
    if (model_controls() && !fixture.capturing) model_controls()->queue_work(stream, &all, 1);
}

/* Writing all of a pinned block would take the host's time and pages. */
static int queue_write(const block *taken) {
    void *stream = taken->request.stream;
    int result = 0;
    if (tested_kind == VL_MEMORY_DEVICE || taken->bytes < SAMPLE_BYTES)
        return EXEMPT(cuMemsetD8Async(taken->address, taken->written, taken->bytes, stream));
    for (uint64_t i = 0; i < SAMPLES && !result; i++)
        result =
            EXEMPT(cuMemsetD8Async(sample_address(taken, i), taken->written, SAMPLE_BYTES, stream));
    tell_simulator(taken, stream, true);
    return result;
}

void write_on_stream(block *taken) {
    static unsigned writes;
    prepare_tools();
    watch_order();
    ON_BENCH_DEVICE();
    taken->written = (unsigned char)(writes++ % 200 + 1);
    const int result = queue_write(taken);
    EXPECT(!result, "%s cannot be written on its stream: a memset gave %s", block_text(taken),
           vl_driver_error_name(result));
    expect_after_reads(taken);
    expect_no_race();
}

void overwrite(block *taken) {
    if (declares(VL_CAP_STREAMS) || can_record()) write_on_stream(taken);
}

block *allocate_and_write(void *stream, uint64_t bytes) {
    block *taken = allocate_block_on(stream, bytes);
    overwrite(taken);
    return taken;
}

block *try_allocate_and_write(void *stream, uint64_t bytes) {
    block *taken = try_allocate_block_on(stream, bytes);
    if (taken) overwrite(taken);
    return taken;
}

static void queue_read(const block *taken, void *stream, stream_hold in_front) {
    if (read_count == MOST_READS || taken->bytes < SAMPLE_BYTES)
        UNEXERCISED("the suite cannot follow this read");
    const CUdeviceptr to = tools[fixture.device].samples + read_count * READ_BYTES;
    for (uint64_t i = 0; i < SAMPLES; i++)
        MUST_WORK(
            cuMemcpyAsync(to + i * SAMPLE_BYTES, sample_address(taken, i), SAMPLE_BYTES, stream));
    tell_simulator(taken, stream, false);
    const pending_read made = {copy_of(taken), stream, identity_of(stream), fixture.device,
                               in_front};
    pthread_mutex_lock(&lock);
    reads[read_count++] = made;
    pthread_mutex_unlock(&lock);
    expect_no_race();
}

void read_now(const block *taken, void *stream) {
    ON_BENCH_DEVICE();
    if (stream != taken->request.stream) order_after(stream, taken->request.stream);
    queue_read(taken, stream, 0);
}

stream_hold read_later(const block *taken, void *stream) {
    ON_BENCH_DEVICE();
    if (stream != taken->request.stream) order_after(stream, taken->request.stream);
    const stream_hold in_front = hold_stream(stream);
    queue_read(taken, stream, in_front);
    return in_front;
}

void read_behind(stream_hold in_front, const block *taken, void *stream) {
    ON_BENCH_DEVICE();
    queue_read(taken, stream, in_front);
}

void wait_for_read(stream_hold in_front, void *stream) {
    release_hold(in_front);
    wait_for_stream(stream);
}

bool try_free_written(block *taken) {
    if (!declares(VL_CAP_STREAMS)) wait_for_stream(taken->request.stream);
    return try_free_block(taken);
}

void free_written(block *taken) {
    if (!try_free_written(taken))
        FAIL("%s of a live block failed (%s)", step_text(&fixture.last),
             status_text(&fixture.last));
}

void free_while_in_use(block *taken) {
    if (can_record()) {
        read_later(taken, stream_at(STREAM_COUNT - 1));
        record(taken, stream_at(STREAM_COUNT - 1));
    } else if (declares(VL_CAP_STREAMS)) {
        read_later(taken, taken->request.stream);
    }
    free_written(taken);
}

void allocate_to_provoke_reuse(void *stream, uint64_t bytes) {
    for (int i = 0; i < TEMPTATIONS; i++) try_allocate_and_write(stream, bytes);
    try_allocate_and_write(stream, bytes / 2);
    try_allocate_and_write(stream, 2 * bytes);
}

void force_reuse(void *stream, uint64_t bytes) {
    fill_card();
    for (int i = 0; i < MOST_FORCED && try_allocate_and_write(stream, bytes);) i++;
    try_allocate_and_write(stream, bytes + 64 * VL_MIB);
    set_card_bytes(CARD_BYTES);
}

size_t reads_left(void) { return MOST_READS - read_count; }

static void judge_reads_on(int device) {
    static unsigned char found[MOST_READS][READ_BYTES];
    void *before = use_device(device);
    must_work(copy_from_device(found, tools[device].samples, read_count * READ_BYTES), "copy");
    for (size_t i = 0; i < read_count * READ_BYTES; i++) {
        const pending_read *next = &reads[i / READ_BYTES];
        EXPECT_AS("early_reuse",
                  next->device != device ||
                      found[i / READ_BYTES][i % READ_BYTES] == next->of.written,
                  "work on %s that was queued to read %s found it overwritten",
                  stream_text(next->stream), block_text(&next->of));
    }
    MUST_WORK(cuMemsetD8(tools[device].samples, 0, read_count * READ_BYTES));
    use_context(before);
}

void drain_and_check_reads(void) {
    synchronize();
    expect_no_race();
    if (!read_count) return;
    for (int device = 0; device < DEVICES; device++) {
        if (tools[device].samples) judge_reads_on(device);
    }
    synchronize();
    pthread_mutex_lock(&lock);
    while (read_count) forget_copy(&reads[--read_count].of);
    pthread_mutex_unlock(&lock);
}
