/* Blocks that can be used, stay put and go back properly. */
#include "conformance/allocator/fixture.h"
#include "conformance/framework/crashes.h"
#include "conformance/framework/threads.h"

#include <inttypes.h>
#include <signal.h>

static const uint64_t edge_sizes[] = {
    1,          255,           256, 257, 513, VL_MIB - 1, VL_MIB, VL_MIB + 1, 2 * VL_MIB - 1,
    2 * VL_MIB, 2 * VL_MIB + 1};

static void usable(void) {
    create();
    for (size_t i = 0; i < VL_COUNT(edge_sizes); i++) {
        block *taken = allocate_block(edge_sizes[i]);
        fill(taken);
        expect_intact(taken);
        free_block(taken);
    }
}

static void backed(void) {
    create();
    churn(1200, 23, NULL);
    /* Free neighbours must not merge across the edge of an allocation. */
    for (uint64_t bytes = VL_MIB; bytes <= 32 * VL_MIB; bytes *= 2) {
        free_all_blocks();
        for (int i = 0; i < 4; i++) allocate_block(bytes);
    }
}

static void expect_full_size(block *taken) {
    EXPECT(taken->given.bytes >= taken->request.bytes, "%s reported a size of only %s",
           step_text(&fixture.last), size_text(taken->given.bytes));
    fill(taken);
}

static void size(void) {
    fixture.uses_reported_sizes = true;
    create();
    for (size_t i = 0; i < VL_COUNT(edge_sizes); i++)
        expect_full_size(allocate_block(edge_sizes[i]));
    churn(200, 18, expect_full_size);
    expect_all_intact();
}

static void stable(void) {
    create();
    for (int round = 0; round < 4; round++) {
        churn(250, 18, fill);
        fill(allocate_block(2 * VL_MIB + 1));
        expect_all_intact();
    }
}

static void on_bad_access(int signal_number, siginfo_t *fault, void *context) {
    const vl_resource *holder = holder_of((uintptr_t)fault->si_addr);
    (void)context;
    write_crash_stack();
    if (holder)
        FAIL_AS("crash",
                "the host touched device memory at %p, byte %" PRIu64 " of a CUDA allocation; keep "
                "bookkeeping in host memory",
                fault->si_addr, (uintptr_t)fault->si_addr - holder->key);
    raise(signal_number);
}

static void no_host_touch(void) {
    struct sigaction action = {.sa_sigaction = on_bad_access,
                               .sa_flags = SA_SIGINFO | SA_RESETHAND};
    sigaction(SIGSEGV, &action, NULL);
    sigaction(SIGBUS, &action, NULL);
    create();
    if (holder_of(allocate_block(1000)->address)->kind == VL_KIND_MANAGED)
        UNSUPPORTED("the subject hands out managed memory, which the host may touch");
    churn(600, 22, NULL);
    destroy();
}

static held_resources after_rounds(const uint64_t *sizes, size_t count, int rounds) {
    for (int round = 0; round < rounds; round++) {
        for (size_t i = 0; i < count; i++) allocate_block(sizes[i]);
        free_block(fixture.live[fixture.live_count - 3]);
        while (fixture.live_count > 1) free_block(fixture.live[1]);
        synchronize();
    }
    let_threads_rest();
    return resources_held();
}

static void repeat_pattern(const uint64_t *sizes, size_t count, int rounds) {
    const held_resources early = after_rounds(sizes, count, 100);
    const held_resources late = after_rounds(sizes, count, rounds - 100);
    held_resources later = late;
    if (!excess_text(&late, &early)) return;
    /* A ring that fills grows once. A leak goes on, even in a pool that doubles. */
    for (int round = 0; round < 3 * rounds && !excess_text(&later, &late); round += 100)
        later = after_rounds(sizes, count, 100);
    if (!excess_text(&later, &late)) return;
    CHECK_NO_EXCESS(&late, &early,
                    "repeating one pattern of allocations and frees, the subject gained %s between "
                    "round 100 and round %d, and went on growing",
                    excess, rounds);
}

static void bounded(void) {
    static const uint64_t few[] = {700, 70 * VL_KIB, 3 * VL_MIB, 5000};
    uint64_t one_per_octave[15];
    for (size_t i = 0; i < VL_COUNT(one_per_octave); i++) one_per_octave[i] = (421U << i) + 3;
    create();
    allocate_block(1); /* keeps a page, which makes small requests quick on a GPU */
    repeat_pattern(few, VL_COUNT(few), 1000);
    repeat_pattern(one_per_octave, VL_COUNT(one_per_octave), 200);
}

static void expect_null_free_is_harmless(void) {
    vl_allocator_stats before = {0}, after = {0};
    const vl_request request = request_for(0);
    vl_error error = {0};
    let_threads_rest();
    held_resources held = resources_held();
    read_stats(&before);
    vl_status status = subject.ops.deallocate(fixture.self, &request, &(vl_block){0}, &error);
    EXPECT(status == VL_OK, "freeing null gave %s: %.400s", vl_status_name(status), error.message);
    read_stats(&after);
    held_resources now = resources_held();
    EXPECT(!excess_text(&now, &held) && !excess_text(&held, &now),
           "freeing null changed what the subject holds");
    EXPECT(before.in_use_bytes == after.in_use_bytes &&
               before.reserved_bytes == after.reserved_bytes,
           "freeing null changed the statistics");
    expect_all_intact();
}

static void free_null(void) {
    if (excludes(NULL_FREE)) UNSUPPORTED("every allocator needs this, and it excludes null_free");
    create();
    fill(allocate_block(1000));
    free_block(allocate_block(2000));
    free_block(allocate_block(3 * VL_MIB));
    synchronize();
    for (int i = 0; i < 3; i++) expect_null_free_is_harmless();
    allocate_block(1); /* a null that went into a cache comes out here */
    allocate_block(2000);
}

static void any_order(void) {
    enum { BLOCKS = 24 };
    static const char *const orders[] = {"first to last", "last to first", "every other one first",
                                         "shuffled"};
    create();
    for (size_t order = 0; order < VL_COUNT(orders); order++) {
        set_activity("freeing %d blocks %s", BLOCKS, orders[order]);
        for (int i = 0; i < BLOCKS; i++)
            fill_ends(allocate_block(i % 3 ? 4 * VL_KIB : random_size(21)));
        for (size_t freed = 0; fixture.live_count; freed++) {
            const size_t index[] = {0, fixture.live_count - 1, freed < BLOCKS / 2 ? freed : 0,
                                    random_below(fixture.live_count)};
            free_block(fixture.live[index[order]]);
            expect_all_intact();
        }
    }
}

static void matched(void) {
    uint64_t frees = 0;
    fixture.after_step = expect_no_rejected_free;
    create();
    churn(600, 23, NULL);
    free_all_blocks();
    run_out_of_memory();
    destroy();
    for (unsigned point = 0; point < VL_POINT_COUNT; point++)
        frees += vl_point_in(point, GIVE_BACK_POINTS) ? the_outcome->calls[point].made : 0;
    if (!frees) UNSUPPORTED("the subject gave nothing back to CUDA; name a RELEASE function");
}

const test_case basic_cases[] = {
    {"alloc.basic.usable", MUST, ALWAYS, usable,
     "Every byte of a block can be written and read back."},
    {"alloc.basic.backed", MUST, ALWAYS, backed,
     "A live block lies wholly in device memory that is still allocated, on the device asked for."},
    {"alloc.basic.size", MUST, ALWAYS, size,
     "A reported size is at least the request, and all of it is usable."},
    {"alloc.basic.stable", MUST, ALWAYS, stable,
     "A live block never moves, and only its owner changes its bytes."},
    {"alloc.basic.no_host_touch", MUST, DEVICE_ONLY, no_host_touch,
     "The host never reads or writes device memory."},
    {"alloc.basic.bounded", MUST, ALSO_ELSEWHERE, bounded,
     "Repeating one pattern of allocations and frees reaches a steady footprint."},
    {"alloc.free.null", MUST, ALWAYS, free_null, "Freeing null succeeds and changes nothing."},
    {"alloc.free.any_order", MUST, ALWAYS, any_order, "Blocks may be freed in any order."},
    {"alloc.free.matched", MUST, ALSO_ELSEWHERE, matched,
     "Memory goes back to CUDA once, by its base address, through a call that suits its kind."},
    {0}};
