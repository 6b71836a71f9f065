/* What only pinned host memory must do. The other rules have a variant for it. */
#include "conformance/allocator/fault_sweep.h"
#include "conformance/allocator/pending_reads.h"

#include <cuda.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static const uint64_t sizes[] = {1000, VL_MIB, 6 * VL_MIB};

static void write_from_host(block *taken) {
    static unsigned char value;
    taken->written = ++value;
    memset(taken->given.pointer, taken->written, taken->bytes);
}

static void kind(void) {
    void *stream = stream_at(0);
    create();
    const uint64_t charged = resources_held().charged;
    for (size_t i = 0; i < VL_COUNT(sizes); i++) {
        CUmemorytype type = 0;
        block *taken = allocate_block(sizes[i]);
        EXEMPT(cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, taken->address));
        EXPECT(type == CU_MEMORYTYPE_HOST, "CUDA does not know %s as host memory",
               block_text(taken));
        synchronize();
        write_from_host(taken);
        read_now(taken, stream);
    }
    drain_and_check_reads();
    EXPECT(resources_held().charged <= charged, "pinned blocks took %s of the device's memory",
           size_text(resources_held().charged - charged));
}

static int expect_still_mapped(const vl_event *event) {
    const uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
    EXPECT(event->point != VL_POINT_HOST_UNREGISTER ||
               !msync((void *)(event->handle / page * page), page, MS_ASYNC),
           "the memory at %#" PRIx64 " was freed before it was unregistered", event->handle);
    return 0;
}

static void free_call(void) {
    static const vl_watcher watcher = {.before = expect_still_mapped};
    add_watcher(&watcher);
    fixture.after_step = expect_no_rejected_free;
    create();
    churn(200, 23, NULL);
    allocate_block(40 * VL_MIB); /* too large for malloc to keep mapped */
    free_all_blocks();
    run_out_of_memory();
    destroy();
    const uint64_t left = resources_held().memory[0];
    if (left && is_process_wide() && !subject.ops.release)
        UNSUPPORTED("the subject keeps freed memory and has no RELEASE function to give it back");
    EXPECT(!left, "%s stayed page-locked: it never reached cudaFreeHost or cudaHostUnregister",
           size_text(left));
}

static void no_fallback(void) {
    create();
    for (int warm = 0; warm <= 1; warm++) {
        fail_all(memory_points(), 0);
        for (uint64_t bytes = 1000; bytes < CARD_BYTES; bytes *= 16)
            EXPECT(try_allocate_block(bytes) || fixture.last.status == VL_ERR_OOM || subject.bare,
                   "when pinning fails, %s should be OOM, but gave %s", step_text(&fixture.last),
                   status_text(&fixture.last));
        disarm();
        free_block(allocate_block(1000));
    }
}

/* The host cannot be made to wait by an event, so here any reuse is too early. */
static void allocate_and_scribble(uint64_t bytes, const block *uploaded, stream_hold in_front) {
    block *taken = try_allocate_block_on(own_stream(0), bytes);
    if (!taken) return;
    EXPECT_AS("early_reuse", !share_memory(taken, uploaded) || !is_held(in_front),
              "%s was handed out while an upload was still to read it", block_text(taken));
    if (!is_held(in_front)) synchronize();
    write_from_host(taken);
}

static void in_flight(void) {
    create();
    for (size_t i = 0; i < VL_COUNT(sizes); i++) {
        block *taken = allocate_block_on(own_stream(0), sizes[i]);
        block was = copy_of(taken);
        write_from_host(taken);
        const stream_hold in_front = read_later(taken, stream_at(1));
        record(taken, stream_at(1));
        free_block(taken);
        for (int again = 0; again < 8; again++) {
            if (again == 4) fill_card();
            allocate_and_scribble(sizes[i], &was, in_front);
        }
        set_card_bytes(CARD_BYTES);
        drain_and_check_reads();
        free_all_blocks();
        forget_copy(&was);
    }
}

const test_case pinned_cases[] = {
    {"alloc.pinned.kind", MUST, VL_CAP_PINNED | PINNED_ONLY, kind,
     "Blocks are page-locked, usable by the host and by asynchronous copies, and take no device "
     "memory."},
    {"alloc.pinned.free_call", MUST, VL_CAP_PINNED | PINNED_ONLY, free_call,
     "Pinned memory goes back through cudaFreeHost, or is unregistered by its base before it is "
     "freed."},
    {"alloc.pinned.no_fallback", MUST, VL_CAP_PINNED | PINNED_ONLY, no_fallback,
     "If pinning fails the result is OOM, never pageable memory."},
    {"alloc.pinned.in_flight", MUST, VL_CAP_PINNED | VL_CAP_RECORD | PINNED_ONLY, in_flight,
     "A block recorded on a stream is not handed out again until its copy has ended."},
    {0}};
