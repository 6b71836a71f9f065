/* A block that is freed twice. The subject may refuse that, or end the process. */
#include "conformance/allocator/fault_sweep.h"
#include "conformance/allocator/slabs.h"
#include "conformance/framework/threads.h"

enum { KEEPS_NEIGHBOURS, FREES_ALL, FREES_ONE_BETWEEN, ARRANGEMENTS };

typedef struct misuse {
    uint64_t bytes;
    int arrangement;
    bool when_noticed; /* which of the two rules judges it */
} misuse;

static void use_afterwards(uint64_t bytes) {
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < 5; i++) try_sound_block(bytes);
        expect_all_intact();
        /* A second record of the block may go back to CUDA while the first has it in use. */
        try_release();
        if (!round && !subject.ops.oom_wait_ms) run_out_of_memory();
        expect_all_intact();
    }
}

static void free_twice(const void *argument) {
    const misuse *now = argument;
    create();
    block *three[3];
    for (size_t i = 0; i < VL_COUNT(three); i++) fill_ends(three[i] = allocate_block(now->bytes));
    const step again = {.operation = FREE, .request = three[1]->request, .block = three[1]->given};
    free_block(three[1]);
    if (now->arrangement != KEEPS_NEIGHBOURS) free_block(three[0]);
    if (now->arrangement == FREES_ALL) free_block(three[2]);
    synchronize();
    let_threads_rest(); /* a subject may free on a thread of its own */

    set_activity("a block of %s had been freed twice; if its contract leaves that undefined, use "
                 "--declare excludes=second_free",
                 size_text(now->bytes));
    tolerate(ANY_DEATH);
    fixture.unchecked = true;
    const bool was_refused = perform(again) != VL_OK;
    let_threads_rest();
    const bool was_noticed = was_refused || calls_made(GIVE_BACK_POINTS);
    fixture.unchecked = false;
    if (was_noticed == now->when_noticed) {
        tolerate(DELIBERATE_DEATH);
        use_afterwards(now->bytes);
    }
    subject_is_stalled = true; /* its records may be broken, so its exit handlers are not run */
}

static void free_each_twice(bool when_noticed) {
    static const uint64_t sizes[] = {1000, 300 * VL_KIB, 6 * VL_MIB};
    /* Each takes a process, which a GPU or a framework is slow to start. */
    const bool in_full = is_simulated() && !subject.process_wide;
    for (size_t i = 0; i < VL_COUNT(sizes); i++) {
        for (int arrangement = 0; arrangement < ARRANGEMENTS; arrangement++) {
            if (in_full || arrangement == (int)i)
                run_trial(free_twice, &(misuse){sizes[i], arrangement, when_noticed}, true);
        }
    }
}

static void noticed(void) { free_each_twice(true); }
static void unnoticed(void) { free_each_twice(false); }

const test_case second_free_cases[] = {
    {"alloc.free.twice", MUST, SECOND_FREE | MAIN_KIND_ONLY, noticed,
     "A second free that the allocator refuses, or passes on to CUDA, harms no other block."},
    {"alloc.free.twice_unnoticed", SHOULD, SECOND_FREE | MAIN_KIND_ONLY, unnoticed,
     "A second free is refused, ends the process or does nothing; it never gives a block two "
     "owners."},
    {0}};
