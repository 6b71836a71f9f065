/* The rules that only an adapter has. */
#include "fixture.h"

#include "conformance/allocator/pending_reads.h"
#include "subjects/boundary.h"

typedef struct attempt {
    vl_memory_kind kind;
    size_t bytes;
    void *block;
} attempt;

static vl_status call_entry(void *argument) {
    attempt *asked = argument;
    void *context = NULL, *deleter = NULL;
    asked->block = asked->kind == VL_MEMORY_HOST ? adapter.CPURawAlloc(asked->bytes)
                   : asked->kind == VL_MEMORY_DEVICE
                       ? adapter.CUDARawAlloc(asked->bytes, NULL)
                       : adapter.CUDARawHostAlloc(asked->bytes, &context, &deleter);
    return VL_OK;
}

static void expect_null(vl_memory_kind kind, size_t bytes) {
    static const char *const names[] = {"CUDARawAlloc", "CUDARawHostAlloc", "CPURawAlloc"};
    attempt asked = {kind, bytes, NULL};
    vl_error error;
    set_operation(ALLOCATE);
    const vl_status status = call_catching(call_entry, &asked, &error);
    set_operation(0);
    EXPECT(status == VL_OK, "%s(%s) should give null, but %.200s", names[kind], size_text(bytes),
           error.message);
    EXPECT(!asked.block, "%s(%s) gave a block that no memory can be behind", names[kind],
           size_text(bytes));
}

static void no_unwind(void) {
    load_subject();
    expect_null(VL_MEMORY_HOST, (size_t)1 << 59);
    if (!serves_devices()) return;
    start_cuda();
    expect_null(VL_MEMORY_DEVICE, 2 * CARD_BYTES);
    /* The host is never really asked to lock more than it has. */
    fail_all(VL_ALLOC_POINTS | VL_ONLY(HOST_ALLOC) | VL_ONLY(HOST_REGISTER), 0);
    expect_null(VL_MEMORY_DEVICE, VL_GIB);
    expect_null(VL_MEMORY_PINNED, VL_GIB);
}

static void deleter_cleared(void) {
    void *context = NULL, *deleter = NULL;
    start_cuda();
    EXPECT(adapter.CUDARawHostAlloc(1000, &context, &deleter) && deleter,
           "no pinned block could be had");
    adapter.CUDARawHostDelete(&deleter);
    EXPECT(!deleter, "CUDARawHostDelete did not set the deleter to null");
    create();
    block *next = allocate_block(1000);
    fill(next);
    set_activity("CUDARawHostDelete was given a null deleter");
    adapter.CUDARawHostDelete(&deleter);
    fill(allocate_block(1000));
    expect_all_intact();
}

/* Freed, with a copy out of it waiting behind a hold on each of these streams. */
static void free_in_flight(uint64_t bytes, unsigned streams, stream_hold *holds) {
    block *upload = allocate_and_write(NULL, bytes);
    wait_for_stream(NULL);
    for (unsigned i = 0; i < streams; i++) {
        holds[i] = read_later(upload, stream_at(i));
        record(upload, stream_at(i));
    }
    free_block(upload);
}

static void pinned_in_flight(void) {
    stream_hold holds[2];
    create();
    for (unsigned first_to_end = 0; first_to_end < 2; first_to_end++) {
        free_in_flight(64 * VL_KIB, 2, holds);
        allocate_to_provoke_reuse(NULL, 64 * VL_KIB);
        wait_for_read(holds[first_to_end], stream_at(first_to_end));
        allocate_to_provoke_reuse(NULL, 64 * VL_KIB);
        drain_and_check_reads();
        free_all_blocks();
    }
}

static uint64_t allocation_of(uint64_t address) {
    const vl_resource *holder = holder_of(address);
    return holder ? holder->serial : 0;
}

/* One that shares CUDA's allocation with no block taken so far. */
static block *allocate_apart(void) {
    for (uint64_t bytes = VL_MIB; bytes < CARD_BYTES / 4; bytes *= 2) {
        block *taken = allocate_block(bytes);
        bool shares = false;
        for (size_t i = 0; i + 1 < fixture.live_count; i++)
            shares |= allocation_of(fixture.live[i]->address) == allocation_of(taken->address);
        if (!shares) return taken;
        free_block(taken);
    }
    UNEXERCISED("no pinned block could be had apart from the others");
}

static void empty_cache(void) {
    create();
    fill(allocate_block(1000));
    block *idle = allocate_apart(), *upload = allocate_apart();
    const uint64_t idle_address = idle->address, upload_address = upload->address;
    const uint64_t of_idle = allocation_of(idle_address), of_upload = allocation_of(upload_address);
    free_block(idle);
    release();
    EXPECT(allocation_of(idle_address) != of_idle, "an idle pinned block was kept");

    overwrite(upload);
    wait_for_stream(NULL);
    const stream_hold in_front = read_later(upload, stream_at(0));
    record(upload, stream_at(0));
    free_block(upload);
    release();
    EXPECT(!is_held(in_front) || allocation_of(upload_address) == of_upload,
           "a pinned block was returned while its copy was pending");
    drain_and_check_reads();
    expect_all_intact();
    free_all_blocks();
    release();
    const held_resources held = resources_held();
    EXPECT(!held.memory[0], "with every block freed and every copy ended, %s stayed pinned",
           size_text(held.memory[0]));
}

const test_case adapter_only_cases[] = {
    {"adapter.no_unwind", MUST, ALWAYS, no_unwind,
     "Failure is a null result; no exception crosses the C boundary."},
    {"adapter.deleter_cleared", MUST, VL_CAP_PINNED, deleter_cleared,
     "CUDARawHostDelete sets the deleter to null, and a null one does nothing."},
    {"adapter.pinned_in_flight", MUST, VL_CAP_PINNED, pinned_in_flight,
     "A freed pinned block is not reused until every recorded stream has passed its record."},
    {"adapter.empty_cache", MUST, VL_CAP_PINNED, empty_cache,
     "Emptying the cache returns idle pinned blocks, and spares live and in-flight ones."},
    {0}};
