/* The arenas, and the one that each thread gets. */
#include "conformance/framework/threads.h"
#include "parts.h"

#include <vramlab/arena.h>
#include <vramlab/thread_local.h>

#define SMALL_CHUNKS "initial_gpu_memory_in_mb=1", "reallocate_gpu_memory_in_mb=2"

static const vl_allocator_ops *arena_of(vl_memory_kind kind) {
    return kind == VL_MEMORY_DEVICE   ? LIBRARY(vl_arena_ops)()
           : kind == VL_MEMORY_PINNED ? LIBRARY(vl_pinned_arena_ops)()
                                      : LIBRARY(vl_host_arena_ops)();
}

static void start(vl_memory_kind kind, const char *const *options) {
    use_counting_source();
    tested_kind = kind;
    start_part(arena_of(kind), options);
}

static void unit(void) {
    static const uint64_t units[] = {
        [VL_MEMORY_DEVICE] = 256, [VL_MEMORY_PINNED] = 64 * VL_KIB, [VL_MEMORY_HOST] = 4 * VL_KIB};
    for (vl_memory_kind kind = 0; kind < VL_COUNT(units); kind++) {
        start(kind, kind == VL_MEMORY_DEVICE ? NULL : OPTIONS(SMALL_HOST));
        expect_bytes(allocate_block(1)->address - SOURCE_BASE, 0, "the offset of the first block");
        expect_bytes(allocate_block(units[kind])->address - SOURCE_BASE, units[kind],
                     "the stride after 1 byte");
        expect_bytes(allocate_block(units[kind] + 1)->address - SOURCE_BASE, 2 * units[kind],
                     "the offset after a whole unit");
        expect_bytes(fixture.last.block.bytes, 2 * units[kind],
                     "the size reported for a unit and a byte");
    }
}

static void expect_chunk(uint64_t request, uint64_t expected, const char *of_what) {
    allocate_block(request);
    expect_bytes(source.last_bytes, expected, of_what);
}

static void device_chunks(void) {
    leave_room(1000 * VL_MIB);
    start(VL_MEMORY_DEVICE, NULL);
    allocate_block(1);
    EXPECT(source.last_bytes == 874 * VL_MIB || source.last_bytes == 874 * VL_MIB - 256,
           "with 1000 MiB free, the first chunk should be 874 MiB, but is %s",
           size_text(source.last_bytes));
    start(VL_MEMORY_DEVICE, OPTIONS("fraction_of_gpu_memory_to_use=0.333"));
    expect_chunk(1, 950 * VL_MIB * 333 / 1000 / 256 * 256, "a chunk of 0.333 of what is usable");
    start(VL_MEMORY_DEVICE,
          OPTIONS("initial_gpu_memory_in_mb=3", "fraction_of_gpu_memory_to_use=0.5"));
    expect_chunk(3 * VL_MIB, 3 * VL_MIB, "the first chunk");
    leave_room(800 * VL_MIB);
    expect_chunk(1, 380 * VL_MIB, "with 800 MiB free by now, a later chunk");
    start(VL_MEMORY_DEVICE, OPTIONS("initial_gpu_memory_in_mb=1", "reallocate_gpu_memory_in_mb=8"));
    expect_chunk(4 * VL_MIB, 4 * VL_MIB, "a first chunk smaller than its request");
    expect_chunk(1, 8 * VL_MIB, "a later chunk");
}

static void oversized_option(void) {
    static const char *const names[] = {"initial_gpu_memory_in_mb", "reallocate_gpu_memory_in_mb"};
    leave_room(1000 * VL_MIB);
    for (size_t i = 0; i < VL_COUNT(names); i++) {
        start(VL_MEMORY_DEVICE, OPTIONS(text_of("%s=951", names[i])));
        expect_status(try_impossible(1), VL_ERR_OOM,
                      text_of("with 950 MiB usable and %s=951, a request", names[i]));
        expect_mention(&fixture.last.error, names[i]);
        start(VL_MEMORY_DEVICE, OPTIONS(text_of("%s=950", names[i])));
        allocate_block(1);
    }
}

static void host_chunks(void) {
    const char *ram = "host_memory_bytes=68719476736";
    start(VL_MEMORY_HOST, OPTIONS(ram));
    expect_chunk(1, 500 * VL_MIB, "with 64 GiB of RAM, a host chunk");
    start(VL_MEMORY_HOST, OPTIONS(ram, "fraction_of_cpu_memory_to_use=0.125"));
    expect_chunk(1, 256 * VL_MIB, "with an eighth of 64 GiB, a host chunk");
    start(VL_MEMORY_HOST, OPTIONS(ram, "initial_cpu_memory_in_mb=7"));
    expect_chunk(1, 7 * VL_MIB, "with initial_cpu_memory_in_mb=7, a host chunk");
    start(VL_MEMORY_PINNED, OPTIONS(ram));
    expect_chunk(1, 128 * VL_MIB, "with 64 GiB of RAM, a pinned chunk");
    start(VL_MEMORY_PINNED, OPTIONS(ram, "fraction_of_cuda_pinned_memory_to_use=0.25"));
    expect_chunk(1, 64 * VL_MIB, "with a quarter of 64 GiB, a pinned chunk");
}

static void fit(void) {
    static const uint64_t sizes[] = {1024, 256, 512, 256, 512, 256};
    uint64_t offset = 0;
    start(VL_MEMORY_DEVICE, OPTIONS(SMALL_CHUNKS));
    for (size_t i = 0; i < VL_COUNT(sizes); offset += sizes[i++])
        expect_bytes(allocate_block(sizes[i])->address - SOURCE_BASE, offset,
                     "the offset of the next block in a new chunk");
    for (size_t i = 0; i < 3; i++) free_block(fixture.live[i]);
    expect_bytes(allocate_block(300)->address - SOURCE_BASE, 1280,
                 "among holes of 1024, 512 and 512, the offset of 300 bytes");
    while (fixture.live_count) free_block(fixture.live[fixture.live_count / 2]);
    allocate_block(VL_MIB);
    expect_source_calls("+1048576", "freeing every block and asking for the whole chunk");
}

static void huge(void) {
    vl_allocator_stats stats = {0};
    start(VL_MEMORY_DEVICE, OPTIONS(SMALL_CHUNKS));
    block *over = allocate_block(2 * VL_MIB + 1);
    read_stats(&stats);
    expect_bytes(stats.in_use_bytes, 2 * VL_MIB + 256, "with one huge block, the count in use");
    expect_bytes(stats.reserved_bytes, 2 * VL_MIB + 256, "with one huge block, the count reserved");
    free_block(over);
    expect_source_calls("+2097408 -2097408",
                        "a request one unit above the chunk size, and its free");
    free_block(allocate_block(2 * VL_MIB));
    expect_source_calls("+2097152", "a request of the chunk size, and its free");
}

static void oom(void) {
    start(VL_MEMORY_DEVICE, OPTIONS(SMALL_CHUNKS));
    source.capacity = 3 * VL_MIB;
    free_block(allocate_block(1));
    free_block(allocate_block(3 * VL_MIB));
    expect_source_calls("+1048576 !3145728 -1048576 +3145728 -3145728",
                        "a huge request beside an idle chunk");
    source.capacity = 1024;
    allocate_block(1000);
    expect_source_calls("!2097152 !2097152 +1024", "a refill that does not fit");
    expect_status(try_impossible(1), VL_ERR_OOM, "a request to a full source");
}

static void fills(void) {
    enum { BYTES = 3001 };
    unsigned char found[BYTES];
    for (vl_memory_kind kind = VL_MEMORY_DEVICE; kind <= VL_MEMORY_HOST; kind++) {
        destroy();
        tested_kind = kind;
        fixture.unchecked = true;
        start_part(arena_of(kind),
                   OPTIONS("init_allocated_mem=true",
                           kind == VL_MEMORY_DEVICE ? "initial_gpu_memory_in_mb=2" : SMALL_HOST));
        for (int reused = 0; reused <= 1; reused++) {
            block *taken = allocate_block(BYTES);
            must_work(copy_from_device(found, taken->address, BYTES), "copy");
            for (size_t i = 0; i < BYTES; i++)
                EXPECT(found[i] == 0xEF, "byte %zu of a %s block is %#x, not 0xef", i,
                       reused ? "reused" : "new", found[i]);
            fill(taken);
            free_block(taken);
        }
    }
}

const test_case arena_cases[] = {
    {"arena.unit", MUST, ALWAYS, unit,
     "Requests round up to 256 bytes on a device, 4 KiB on the host and 64 KiB pinned, with no "
     "header."},
    {"arena.device_chunks", MUST, ALWAYS, device_chunks,
     "A device chunk is as its option says, or a fraction of 95% of the memory that is free."},
    {"arena.oversized_option", MUST, ALWAYS, oversized_option,
     "A chunk size above what is usable makes the first request OOM, and is named."},
    {"arena.host_chunks", MUST, ALWAYS, host_chunks,
     "Host and pinned chunks follow the machine's RAM and their options."},
    {"arena.fit", MUST, ALWAYS, fit,
     "Best fit, the lowest on a tie, is cut from the low end; frees merge both ways."},
    {"arena.huge", MUST, ALWAYS, huge,
     "A request above the chunk size goes straight to the source and back, and is counted."},
    {"arena.oom", MUST, ALWAYS, oom,
     "When the source is full, idle chunks go back and it is asked again, last for the request "
     "alone."},
    {"arena.fill", MUST, ALWAYS, fills,
     "With init_allocated_mem, every block reads 0xEF, reused ones too."},
    {0}};

static uint64_t other_chunk;

static uint64_t chunk_of(const block *taken) { return holder_of(taken->address)->key; }
static void allocate_two(void) {
    allocate_block(1000), other_chunk = chunk_of(allocate_block(1000));
}
static void cache_a_chunk(void) { allocate_two(), free_all_blocks(); }

static void private_arenas(void) {
    start_part(LIBRARY(vl_thread_local_ops)(), OPTIONS(SMALL_CHUNKS));
    expect_bytes(resources_held().memory[0], 0, "before any request, the memory held");
    start_helper(cache_a_chunk);
    await_helper();
    EXPECT(chunk_of(allocate_block(1000)) != other_chunk,
           "one thread's cached memory served another");
    free_all_blocks();
    release();
    EXPECT(holder_of(other_chunk), "release emptied another thread's arena");
    expect_bytes(resources_held().memory[0], VL_MIB,
                 "after one of two threads has released, the memory held");
    end_helper();
}

static void owner(void) {
    start_part(LIBRARY(vl_thread_local_ops)(), OPTIONS(SMALL_CHUNKS));
    on_another_thread(allocate_two);
    EXPECT(holder_of(other_chunk), "an arena went with its thread, while it held live blocks");
    free_block(fixture.live[0]);
    fill(fixture.live[0]);
    free_all_blocks();
    expect_bytes(resources_held().memory[0], 0,
                 "with its thread ended and its last block freed, the memory held");
    start_helper(allocate_two);
    await_helper();
    free_all_blocks();
    EXPECT(chunk_of(allocate_block(1000)) != other_chunk,
           "a block went to the arena of the thread that freed it");
    end_helper();
    EXPECT(!holder_of(other_chunk), "an idle arena outlived its thread");
}

static void exhaustion(void) {
    leave_room(256 * VL_MIB);
    start_part(LIBRARY(vl_thread_local_ops)(), NULL);
    start_helper(cache_a_chunk);
    await_helper();
    EXPECT(try_allocate_block(200 * VL_MIB),
           "memory that another thread had cached was refused (%s)", status_text(&fixture.last));
    EXPECT(try_impossible(200 * VL_MIB) == VL_ERR_OOM, "a full device should be OOM, but gave %s",
           status_text(&fixture.last));
    end_helper();
}

const test_case thread_local_cases[] = {
    {"tls.private", MUST, ALWAYS, private_arenas,
     "Each thread has an arena of its own, made at first use, and release acts on the caller's."},
    {"tls.owner", MUST, ALWAYS, owner,
     "A block returns to its own arena, which goes once its thread has ended and its last block is "
     "freed."},
    {"tls.oom", MUST, ALWAYS, exhaustion,
     "Exhaustion is OOM, and only after every thread's idle chunks have gone back."},
    {0}};
