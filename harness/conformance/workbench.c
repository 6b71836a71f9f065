#include "workbench.h"

#include "boundary.h"
#include "core/ledger.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_LIVE_BLOCKS = 8192, CHURN_LIVE_BLOCKS = 96 };

/* What a result holds before the call, to show a subject that reports success and sets nothing. */
static const vl_block untouched = {.pointer = (void *)0x5eedbad0, .bytes = 0x5eedbad1};
static block *live[MOST_LIVE_BLOCKS];

workbench bench = {.live = live};

bool is_untouched(const vl_block *given) { return given->pointer == untouched.pointer; }

const char *step_text(const step *done) {
    const char *name = operation_name(done->operation);
    if (!(done->operation & (ALLOCATE | FREE))) return text_of("%s()", name);
    return text_of("%s(%s)", name, size_text(done->request.bytes));
}

const char *status_text(const step *done) {
    const char *name = vl_status_name(done->status);
    if (subject.bare && done->status != VL_OK) return done->error.message;
    return done->error.message[0] ? text_of("%s: %.400s", name, done->error.message) : name;
}

const char *block_text(const block *taken) {
    return text_of("the block of %s at %#" PRIx64, size_text(taken->bytes), taken->address);
}

static vl_status dispatch(void *argument) {
    step *now = argument;
    const vl_allocator_ops *ops = &subject.ops;
    const vl_allocator_config config = {.struct_size = sizeof config,
                                        .device = bench.device,
                                        .options = subject.options,
                                        .host = watched_heap()};
    uint64_t released = 0;
    switch (now->operation) {
    case CREATE: return ops->create(&config, &bench.self, &now->error);
    case ALLOCATE: return ops->allocate(bench.self, &now->request, &now->block, &now->error);
    case FREE: return ops->deallocate(bench.self, &now->request, &now->block, &now->error);
    case RELEASE: return ops->release(bench.self, &released, &now->error);
    default: ops->destroy(bench.self); return VL_OK;
    }
}

static void expect_backed(const block *taken, const char *when) {
    bool device_is_known = bench.device == 0 || (subject.ops.capabilities & VL_CAP_MULTI_DEVICE);
    const char *problem = taken->bytes ? backing_problem(taken->address, taken->bytes,
                                                         device_is_known ? bench.device : -1)
                                       : NULL;
    EXPECT(!problem, "%s %s, %s %s", when, step_text(&bench.last), block_text(taken), problem);
}

static void expect_all_backed(void) {
    static uint64_t checked_version;
    uint64_t version = vl_ledger_version();
    if (version == checked_version || bench.unchecked) return;
    checked_version = version;
    for (size_t i = 0; i < bench.live_count; i++)
        expect_backed(live[i], "while it was still live, after");
}

static vl_status perform(step now) {
    if (bench.before_step) bench.before_step(&now);
    reset_calls();
    set_operation(now.operation);
    now.status = call_catching(dispatch, &now, &now.error);
    set_operation(0);
    now.error.message[sizeof now.error.message - 1] = '\0';
    bench.last = now;
    if (now.operation == CREATE) bench.created = now.status == VL_OK;
    expect_all_backed();
    return now.status;
}

/* The hook may make calls of its own, and then bench.last is theirs; so it is put back. */
static bool finish_step(void) {
    const step done = bench.last;
    if (bench.after_step) bench.after_step(&done);
    bench.last = done;
    return done.status == VL_OK;
}

bool try_create(void) {
    start_cuda();
    perform((step){.operation = CREATE});
    return finish_step();
}

vl_status try_impossible(uint64_t bytes) {
    vl_request request = {
        .bytes = bytes, .alignment = subject.ops.base_alignment, .device = bench.device};
    return perform((step){.operation = ALLOCATE, .request = request, .block = untouched});
}

static bool extents_meet(const extent *a, const extent *b) {
    return a->physical == b->physical && a->start < b->start + b->bytes &&
           b->start < a->start + a->bytes;
}

static bool share_memory(const block *a, const block *b) {
    for (size_t i = 0; i < a->extent_count; i++) {
        for (size_t j = a == b ? i + 1 : 0; j < b->extent_count; j++) {
            if (extents_meet(&a->extents[i], &b->extents[j])) return true;
        }
    }
    return false;
}

static void examine(block *taken) {
    EXPECT(!is_untouched(&taken->given), "%s reported success without setting the block",
           step_text(&bench.last));
    EXPECT(taken->address || !taken->request.bytes, "%s reported success with a null block",
           step_text(&bench.last));
    expect_backed(taken, "as returned by");
    taken->extents = extents_of(taken->address, taken->bytes, &taken->extent_count);
    EXPECT(!share_memory(taken, taken), "%s overlaps itself: it maps the same memory twice",
           block_text(taken));
    for (size_t i = 0; i < bench.live_count; i++) {
        bool apart = taken->address >= live[i]->address + live[i]->bytes ||
                     live[i]->address >= taken->address + taken->bytes;
        EXPECT(!share_memory(taken, live[i]), "%s overlaps %s, which is still live%s",
               block_text(taken), block_text(live[i]),
               apart ? ": both map the same physical memory" : "");
    }
}

block *try_take(uint64_t bytes) {
    block *taken = NULL;
    if (try_impossible(bytes) == VL_OK) {
        taken = bench.live_count < MOST_LIVE_BLOCKS ? calloc(1, sizeof *taken) : NULL;
        if (!taken) UNEXERCISED("the suite cannot keep track of more live blocks");
        taken->request = bench.last.request;
        taken->given = bench.last.block;
        taken->address = (uintptr_t)taken->given.pointer;
        taken->bytes =
            bench.uses_reported_sizes && bytes ? vl_max(taken->given.bytes, bytes) : bytes;
        live[bench.live_count] = taken;
        if (!bench.unchecked) examine(taken);
        bench.live_count++;
    }
    finish_step();
    return taken;
}

bool try_give(block *taken) {
    size_t index = 0;
    while (live[index] != taken) index++;
    memmove((void *)&live[index], (void *)&live[index + 1],
            (--bench.live_count - index) * sizeof(block *));
    step now = {.operation = FREE, .request = taken->request, .block = taken->given};
    free(taken->extents);
    free(taken);
    perform(now);
    return finish_step();
}

bool try_release(void) {
    if (!subject.ops.release) return true;
    perform((step){.operation = RELEASE});
    return finish_step();
}

void create(void) {
    if (!try_create())
        FAIL("create() failed with nothing in its way (%s)", status_text(&bench.last));
}

block *take(uint64_t bytes) {
    block *taken = try_take(bytes);
    if (taken) return taken;
    /* A subject with a small fixed capacity is not wrong, but it cannot be tested either. */
    if (bench.last.status == VL_ERR_OOM && bench.live_count)
        UNEXERCISED("%s failed (%s) with %zu blocks live; the suite needs room for 512 MiB",
                    step_text(&bench.last), status_text(&bench.last), bench.live_count);
    FAIL("%s failed with nothing in its way (%s)", step_text(&bench.last),
         status_text(&bench.last));
}

void give(block *taken) {
    if (!try_give(taken))
        FAIL("%s of a live block failed (%s)", step_text(&bench.last), status_text(&bench.last));
}

void give_all(void) {
    while (bench.live_count) give(live[bench.live_count - 1]);
}

void release(void) {
    if (!try_release())
        FAIL("release() failed with nothing in its way (%s)", status_text(&bench.last));
}

void destroy(void) {
    while (bench.live_count) try_give(live[bench.live_count - 1]);
    if (!bench.created) return;
    bench.created = false;
    /* A bare subject's release stands for destroy, and need not wait for pending frees. */
    if (subject.bare && !bench.unchecked) synchronize();
    perform((step){.operation = DESTROY});
    finish_step();
}

bool read_stats(vl_allocator_stats *stats) {
    return bench.created && subject.ops.stats &&
           subject.ops.stats(bench.self, bench.device, stats) == VL_OK;
}

uint64_t random_below(uint64_t bound) {
    static uint64_t state;
    if (!state) state = vl_mix(vl_shim_session()->seed) + 1;
    return vl_random(&state) % bound;
}

uint64_t random_size(unsigned bits) { return 1 + random_below((uint64_t)2 << random_below(bits)); }

void churn(unsigned steps, unsigned size_bits, void (*on_take)(block *)) {
    for (unsigned i = 1; i <= steps; i++) {
        /* The live set swells and shrinks, so that blocks are split, merged and reused. */
        unsigned take_percent = i / 150 % 2 ? 35 : 65;
        if (!bench.live_count ||
            (bench.live_count < CHURN_LIVE_BLOCKS && random_below(100) < take_percent)) {
            block *taken = take(random_size(size_bits));
            if (on_take) on_take(taken);
        } else {
            block *chosen = live[random_below(bench.live_count)];
            expect_intact(chosen);
            give(chosen);
        }
        if (i % 211 == 0) release();
    }
}

void run_out_of_memory(void) {
    size_t live_before = bench.live_count;
    leave_room(0);
    for (uint64_t bytes = 8 * VL_MIB; try_take(bytes);) bytes *= 2;
    set_card_bytes(CARD_BYTES);
    while (bench.live_count > live_before) try_give(live[bench.live_count - 1]);
}
