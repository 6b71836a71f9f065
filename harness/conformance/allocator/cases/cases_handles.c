/* Where a stream's handle does not tell its order: one handle for several streams, and an order
 * that a stream only inherits. */
#include "conformance/allocator/fault_sweep.h"
#include "conformance/allocator/pending_reads.h"
#include "conformance/framework/threads.h"

#include <cuda.h>

#define WAY_OUT "if its contract leaves that out, use --declare excludes="

static const uint64_t sizes[] = {1000, 300 * VL_KIB, 6 * VL_MIB, 40 * VL_MIB};
static uint64_t bytes;

static void free_behind_hold_on(void *stream, uint64_t size) {
    block *taken = allocate_and_write(stream, size);
    read_later(taken, stream);
    free_block(taken);
}

static void end_round(void) {
    drain_and_check_reads();
    free_all_blocks();
    synchronize();
    release();
}

static void free_on_own_stream(void) { free_behind_hold_on(CU_STREAM_PER_THREAD, bytes); }

/* They are freed here, since no other thread can name their stream. */
static void allocate_on_own_stream(void) {
    allocate_to_provoke_reuse(CU_STREAM_PER_THREAD, bytes);
    free_all_blocks();
}

static void per_thread(void) {
    create();
    free_block(allocate_block_on(stream_at(0), sizes[VL_COUNT(sizes) - 1]));
    if (!may_use_per_thread_streams())
        UNSUPPORTED(
            "it uses CUDA's own pool, with which a real driver hangs here; use --backend sim");
    end_round();
    for (size_t i = 0; i < VL_COUNT(sizes); i++) {
        bytes = sizes[i];
        set_activity("cudaStreamPerThread is another stream in each thread; " WAY_OUT
                     "per_thread_stream");
        free_on_own_stream();
        on_another_thread(allocate_on_own_stream);
        end_round();
        /* The second thread may well get the first one's id, and its thread-local addresses. */
        set_activity("a thread had ended with work pending on its cudaStreamPerThread; " WAY_OUT
                     "per_thread_stream");
        on_another_thread(free_on_own_stream);
        on_another_thread(allocate_on_own_stream);
        allocate_on_own_stream();
        end_round();
    }
}

static void recycled(void) {
    unsigned recycles = 0;
    stream_at(0);
    create();
    set_activity("a stream was destroyed with work pending, and a new one got its handle; " WAY_OUT
                 "recycled_stream");
    for (size_t i = 0; i < 2 * VL_COUNT(sizes); i++) {
        if (i % 2)
            free_block(
                allocate_and_write(stream_at(0), sizes[i / 2])); /* it knows the handle well */
        free_behind_hold_on(stream_at(0), sizes[i / 2]);
        recycles += replace_stream(0, true);
        allocate_to_provoke_reuse(stream_at(0), sizes[i / 2]);
        end_round();
    }
    if (!recycles) UNSUPPORTED("this driver gave no handle out again; --backend sim does");
}

/* The second stream is rightly made to wait for the first. What it then holds, unused or freed,
 * must bring that wait to a third. */
static void pass_through(void *const *streams, uint64_t size, unsigned variant) {
    const bool second_is_known = variant & 1, frees = variant & 2, card_is_full = variant & 4;
    create();
    if (second_is_known) free_block(allocate_and_write(streams[1], 256));
    block *pair[] = {allocate_and_write(streams[0], size), allocate_and_write(streams[0], size)};
    const stream_hold in_front = read_later(pair[0], streams[0]);
    read_behind(in_front, pair[1], streams[0]);
    free_block(pair[0]);
    free_block(pair[1]);
    if (card_is_full) fill_card();
    /* A miss, too, may make it take over all that the first stream has. */
    const uint64_t asked[] = {size / 3, size,
                              vl_min(resources_held().memory[0], 64 * VL_MIB) + size};
    block *passing = try_allocate_block_on(streams[1], asked[variant / 8]);
    if (passing && frees) free_block(passing);
    allocate_to_provoke_reuse(streams[2], size);
    set_card_bytes(CARD_BYTES);
    end_round();
    destroy();
}

static void third_stream(void) {
    void *const streams[] = {stream_at(0), stream_at(1), stream_at(2),
                             NULL,         stream_at(0), stream_at(1)};
    set_activity("memory freed on one stream had been offered to a second before this one");
    for (unsigned i = 0; i < 24 * (VL_COUNT(sizes) - 1); i++)
        pass_through(&streams[(i + i / 24 + i / 4) % 4], sizes[i / 24], i % 24);
}

const test_case handle_cases[] = {
    {"alloc.stream.third", MUST, VL_CAP_STREAMS, third_stream,
     "Memory that passes from one stream through a second is still ordered after the first when a "
     "third gets it."},
    {"alloc.stream.per_thread", MUST, VL_CAP_STREAMS | VL_CAP_THREADS | PER_THREAD_STREAM,
     per_thread, "cudaStreamPerThread in two threads is two streams."},
    {"alloc.stream.recycled", MUST, VL_CAP_STREAMS | RECYCLED_STREAM | DESTROYED_STREAM, recycled,
     "A new stream that gets a destroyed one's handle is not taken for it."},
    {0}};
