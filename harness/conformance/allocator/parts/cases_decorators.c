/* The aligned and retry decorators, over a source of known addresses. */
#include "base/thread_id.h"
#include "conformance/framework/threads.h"
#include "parts.h"

#include <unistd.h>
#include <vramlab/aligned.h>
#include <vramlab/auto_growth.h>
#include <vramlab/retry.h>

static vl_allocator made;

static vl_status try_aligned(vl_allocator below, size_t alignment) {
    const vl_allocator_config config = {.struct_size = sizeof config, .source = below};
    const vl_status status = LIBRARY(vl_aligned_create)(&config, alignment, &made, &part_error);
    if (status == VL_OK) use_instance(made);
    return status;
}

static void aligned_create(void) {
    expect_status(try_aligned(use_counting_source(), 0), VL_ERR_INVALID, "an alignment of 0");
    expect_status(try_aligned(use_counting_source(), 48), VL_ERR_INVALID, "an alignment of 48");
    expect_status(try_aligned((vl_allocator){0}, 64), VL_ERR_INVALID, "a null source");
    for (int threads = 0; threads <= 1; threads++) {
        const vl_allocator below = use_counting_source();
        source.ops.capabilities = threads ? VL_CAP_THREADS : 0;
        expect_status(try_aligned(below, 64), VL_OK, "an alignment of 64");
        EXPECT(declares(VL_CAP_THREADS) == threads,
               "it should declare threads exactly when its source does");
    }
}

static void aligned_pad(void) {
    enum { ALIGNMENT = 512 };
    expect_status(try_aligned(use_counting_source(), ALIGNMENT), VL_OK, "an alignment of 512");
    for (uint64_t offset = 0; offset < ALIGNMENT; offset++) {
        const uint64_t skipped = (ALIGNMENT - offset) % ALIGNMENT;
        source.next_address = SOURCE_BASE + offset;
        set_activity("the source's block was %llu bytes past a boundary",
                     (unsigned long long)offset);
        block *taken = allocate_block(100);
        expect_bytes(taken->address - SOURCE_BASE - offset, skipped,
                     "the padding before the block");
        expect_bytes(taken->given.bytes, 100 + ALIGNMENT - skipped, "the size reported");
        free_block(taken);
        expect_source_calls("+612 -612", "a request for 100 bytes, and its free");
    }
    the_outcome->activity[0] = '\0';
    expect_status(try_impossible(SIZE_MAX - ALIGNMENT + 1), VL_ERR_OOM,
                  "a request whose padding overflows");
    expect_source_calls("", "a request whose padding overflows");
}

static void aligned_when(void) {
    static const size_t alignments[] = {1, 64, 256, 4096};
    start_part(LIBRARY(vl_auto_growth_ops)(), NULL);
    allocate_block(1024);
    expect_bytes(resources_held().memory[0], 1024, "a chunk of 1024 bytes from CUDA");
    for (size_t i = 0; i < VL_COUNT(alignments); i++) {
        use_counting_source();
        source.ops.base_alignment = alignments[i];
        source.next_address += alignments[i];
        start_part(LIBRARY(vl_auto_growth_ops)(), NULL);
        set_activity("over a source aligned to %zu", alignments[i]);
        EXPECT(allocate_block(1024)->address % 256 == 0, "a block is not aligned to 256 bytes");
        expect_source_calls(alignments[i] < 256 ? "+1280" : "+1024", "a chunk of 1024 bytes");
    }
}

const test_case aligned_cases[] = {
    {"aligned.create", MUST, ALWAYS, aligned_create,
     "It needs a power of two and a source, and is thread-safe exactly when that is."},
    {"aligned.pad", MUST, ALWAYS, aligned_pad,
     "It asks for the size plus the alignment, gives the first aligned address and frees the "
     "original."},
    {"aligned.when", MUST, ALWAYS, aligned_when,
     "Auto-growth pads its chunks only for a source aligned to less than 256 bytes."},
    {0}};

/* Long enough that only a request that waits it out takes so long, however busy the machine. */
enum { LONG_WAIT_MS = 2500, SHORT_WAIT_MS = 100, NAP_MICROSECONDS = 2000 };

static const vl_request small = {.bytes = 1024, .alignment = 256};
static vl_block held;

static void start_retry(uint32_t wait_ms, uint64_t limit) {
    const vl_allocator_config config = {
        .struct_size = sizeof config, .source = use_counting_source(), .limit_bytes = limit};
    start_cuda();
    expect_status(LIBRARY(vl_retry_create)(&config, wait_ms, &made, &part_error), VL_OK,
                  "creating it");
    use_instance(made);
    source.capacity = small.bytes;
    expect_status(made.ops->allocate(made.self, &small, &held, &part_error), VL_OK,
                  "a request that fits");
    expect_source_calls("+1024", "a request that fits");
}

static void expect_one_attempt(uint64_t bytes, vl_status expected, const char *of_what) {
    expect_status(try_impossible(bytes), expected, of_what);
    expect_source_calls(text_of("!%zu", (size_t)bytes), of_what);
}

static void only_oom(void) {
    start_retry(SHORT_WAIT_MS, 0);
    expect_one_attempt(SIZE_MAX, VL_ERR_OOM, "a request that overflows");
    expect_one_attempt(total_bytes() + 1, VL_ERR_OOM, "a request above the device's total");
    source.refusal = VL_ERR_BACKEND;
    expect_one_attempt(256, VL_ERR_BACKEND, "an error other than out-of-memory");
    start_retry(SHORT_WAIT_MS, VL_MIB);
    expect_one_attempt(VL_MIB + 1, VL_ERR_OOM, "a request above the limit");
}

static uint64_t milliseconds_since(uint64_t start) { return (vl_now_ns() - start) / 1000000; }

static void free_held(void) {
    source.after_refusal = NULL;
    made.ops->deallocate(made.self, &small, &held, &(vl_error){0});
}

static void *wait_for_half(void *id) {
    const vl_request half = {.bytes = small.bytes / 2, .alignment = 256};
    vl_error error;
    use_device(0);
    *(_Atomic pid_t *)id = vl_thread_id();
    const uint64_t start = vl_now_ns();
    const vl_status status = made.ops->allocate(made.self, &half, &(vl_block){0}, &error);
    EXPECT(status == VL_OK && milliseconds_since(start) < LONG_WAIT_MS,
           "a waiter slept through a free that made room for it");
    return NULL;
}

static void wakes(void) {
    _Atomic pid_t ids[2] = {0};
    start_retry(LONG_WAIT_MS, 0);
    set_activity("the free came between its failure and its wait");
    source.after_refusal = free_held;
    wait_for_half((void *)&ids[0]);

    start_retry(LONG_WAIT_MS, 0);
    set_activity("two threads were waiting");
    const pthread_t threads[] = {start_thread(wait_for_half, (void *)&ids[0]),
                                 start_thread(wait_for_half, (void *)&ids[1])};
    while (source.refusals < 2 || !is_asleep(ids[0]) || !is_asleep(ids[1]))
        usleep(NAP_MICROSECONDS);
    free_held();
    for (size_t i = 0; i < VL_COUNT(threads); i++) pthread_join(threads[i], NULL);
}

static _Atomic bool may_stop;

static void *free_uselessly(void *unused) {
    const uint64_t start = vl_now_ns();
    const vl_request nothing = {.alignment = 256};
    while (!may_stop) {
        EXPECT(milliseconds_since(start) < LONG_WAIT_MS,
               "frees that made no room kept a wait of 100 ms going");
        made.ops->deallocate(made.self, &nothing, &(vl_block){.cookie = UINTPTR_MAX},
                             &(vl_error){0});
        usleep(NAP_MICROSECONDS);
    }
    return unused;
}

static void make_room_elsewhere(void) { source.capacity = VL_MIB; }

static void deadline(void) {
    start_retry(SHORT_WAIT_MS, 0);
    const pthread_t thread = start_thread(free_uselessly, NULL);
    const uint64_t start = vl_now_ns();
    const vl_status status = try_impossible(256);
    const uint64_t waited = milliseconds_since(start);
    may_stop = true;
    pthread_join(thread, NULL);
    expect_status(status, VL_ERR_OOM, "a request that never finds room");
    EXPECT(waited >= SHORT_WAIT_MS, "it gave up after %llu ms of its 100",
           (unsigned long long)waited);

    start_retry(SHORT_WAIT_MS, 0);
    source.after_refusal = make_room_elsewhere;
    try_impossible(256);
    expect_source_calls("!256 +256", "a wait during which memory is freed elsewhere");
    expect_status(fixture.last.status, VL_OK, "the last attempt");
}

const test_case retry_cases[] = {
    {"retry.only_oom", MUST, ALWAYS, only_oom,
     "Success, other errors and requests that can never fit return at once."},
    {"retry.wakes", MUST, ALWAYS, wakes,
     "Every free wakes every waiter, even one that comes just before the wait."},
    {"retry.deadline", MUST, ALWAYS, deadline,
     "There is one deadline, which wake-ups do not extend, and then one last attempt."},
    {0}};
