#include "fixture.h"

#include "conformance/framework/threads.h"
#include "core/ledger.h"
#include "pending_reads.h"
#include "subjects/boundary.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_LIVE_BLOCKS = 8192 };

/* What a result holds before the call, to show a subject that reports success and sets nothing. */
static const vl_block untouched = {.pointer = (void *)0x5eedbad0, .bytes = 0x5eedbad1};
static block *live[MOST_LIVE_BLOCKS];

allocator_fixture fixture = {.live = live};

bool is_untouched(const vl_block *given) { return given->pointer == untouched.pointer; }

const char *step_text(const step *done) {
    const char *name = operation_name(done->operation);
    if (!(done->operation & (ALLOCATE | FREE | RECORD))) return text_of("%s()", name);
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
                                        .device = fixture.device,
                                        .limit_bytes = fixture.limit_bytes,
                                        .options = subject.options,
                                        .host = watched_heap(),
                                        .source = fixture.source};

    switch (now->operation) {
    case CREATE: return ops->create(&config, &fixture.self, &now->error);
    case ALLOCATE: return ops->allocate(fixture.self, &now->request, &now->block, &now->error);
    case FREE: return ops->deallocate(fixture.self, &now->request, &now->block, &now->error);
    case RELEASE: return ops->release(fixture.self, &now->released_bytes, &now->error);
    case RECORD:
        return ops->record(fixture.self, &now->request, &now->block, now->recorded_stream,
                           &now->error);
    default: ops->destroy(fixture.self); return VL_OK;
    }
}

static void expect_backed(const block *taken, const char *when) {
    const int device = taken->request.device;
    if (!taken->bytes || taken->of_graph) return;
    const char *problem = backing_problem(
        taken->address, taken->bytes, device == 0 || declares(VL_CAP_MULTI_DEVICE) ? device : -1);
    EXPECT_AS("unbacked", !problem, "%s %s, %s %s", when, step_text(&fixture.last),
              block_text(taken), problem);
}

static void expect_all_backed(void) {
    static uint64_t checked_version;
    uint64_t version = vl_ledger_version(true);
    if (version == checked_version || fixture.unchecked) return;
    checked_version = version;
    for (size_t i = 0; i < fixture.live_count; i++)
        expect_backed(live[i], "while it was still live, after");
}

vl_status perform(step now) {
    if (fixture.before_step) fixture.before_step(&now);
    reset_calls();
    set_operation(now.operation);
    note_progress();
    const bool had_turn = give_up_turn();
    const void *outer_frame = vl_native_stack_end_at(__builtin_frame_address(0));
    now.status = call_catching(dispatch, &now, &now.error);
    vl_native_stack_end_at(outer_frame);
    if (had_turn) take_turn();
    set_operation(0);
    note_progress();
    now.error.message[sizeof now.error.message - 1] = '\0';
    fixture.last = now;
    if (now.operation == CREATE) fixture.created = now.status == VL_OK;
    expect_all_backed();
    if (race_seen()) FAIL_AS("race", "in %s, %s", step_text(&now), race_seen());
    return now.status;
}

/* The hook may make calls of its own, and then fixture.last is theirs; so it is put back. */
static bool finish_step(void) {
    if (!fixture.after_step) return fixture.last.status == VL_OK;
    const step done = fixture.last;
    fixture.after_step(&done);
    fixture.last = done;
    return done.status == VL_OK;
}

static void *usual_stream(void) {
    if (!fixture.elsewhere) return NULL;
    fixture.device = tested_device;
    return own_stream(STREAM_COUNT - 2);
}

bool try_create(void) {
    start_cuda();
    usual_stream();
    perform((step){.operation = CREATE});
    return finish_step();
}

vl_request request_for(uint64_t bytes) {
    return (vl_request){.bytes = bytes,
                        .alignment =
                            fixture.alignment ? fixture.alignment : subject.ops.base_alignment,
                        .device = fixture.device,
                        .kind = tested_kind};
}

static vl_status ask(void *stream, uint64_t bytes) {
    step now = {.operation = ALLOCATE, .request = request_for(bytes), .block = untouched};
    now.request.stream = stream;
    return perform(now);
}

vl_status try_impossible(uint64_t bytes) { return ask(usual_stream(), bytes); }

static bool extents_meet(const extent *a, const extent *b) {
    return a->allocation == b->allocation && a->start < b->start + b->bytes &&
           b->start < a->start + a->bytes;
}

bool share_memory(const block *a, const block *b) {
    for (size_t i = 0; i < a->extent_count; i++) {
        for (size_t j = a == b ? i + 1 : 0; j < b->extent_count; j++) {
            if (extents_meet(&a->extents[i], &b->extents[j])) return true;
        }
    }
    return false;
}

static extent *copy_extents(const extent *extents, size_t count) {
    extent *copy = calloc(count + 1, sizeof *copy);
    if (!copy) UNEXERCISED("the suite ran out of host memory");
    return count ? memcpy(copy, extents, count * sizeof *copy) : copy;
}

block copy_of(const block *taken) {
    block copy = *taken;
    copy.extents = copy_extents(taken->extents, taken->extent_count);
    return copy;
}

void forget_copy(block *copy) { free(copy->extents); }

static void examine(block *taken) {
    EXPECT(!is_untouched(&taken->given), "%s reported success without setting the block",
           step_text(&fixture.last));
    EXPECT(taken->address || !taken->request.bytes, "%s reported success with a null block",
           step_text(&fixture.last));
    taken->of_graph = fixture.capturing && the_outcome->calls[VL_POINT_ALLOC_ASYNC].made &&
                      !holder_of(taken->address);
    expect_backed(taken, "as returned by");
    taken->extent_count = 1;
    taken->extents = taken->of_graph
                         ? copy_extents(&(extent){0, taken->address, taken->bytes}, 1)
                         : extents_of(taken->address, taken->bytes, &taken->extent_count);
    EXPECT_AS("overlap", !share_memory(taken, taken),
              "%s overlaps itself: it maps the same memory twice", block_text(taken));
    for (size_t i = 0; i < fixture.live_count; i++) {
        bool apart = taken->address >= live[i]->address + live[i]->bytes ||
                     live[i]->address >= taken->address + taken->bytes;
        EXPECT_AS("overlap", !share_memory(taken, live[i]), "%s overlaps %s, which is still live%s",
                  block_text(taken), block_text(live[i]),
                  apart ? ": both map the same physical memory" : "");
    }
}

block *try_allocate_block(uint64_t bytes) { return try_allocate_block_on(usual_stream(), bytes); }

block *try_allocate_block_on(void *stream, uint64_t bytes) {
    block *taken = NULL;
    if (ask(stream, bytes) == VL_OK) {
        taken = fixture.live_count < MOST_LIVE_BLOCKS ? calloc(1, sizeof *taken) : NULL;
        if (!taken) UNEXERCISED("the suite cannot keep track of more live blocks");
        taken->request = fixture.last.request;
        taken->given = fixture.last.block;
        taken->address = (uintptr_t)taken->given.pointer;
        taken->bytes =
            fixture.uses_reported_sizes && bytes ? vl_max(taken->given.bytes, bytes) : bytes;
        live[fixture.live_count] = taken;
        if (!fixture.unchecked) examine(taken);
        fixture.live_count++;
    }
    finish_step();
    return taken;
}

void forget(block *taken) {
    size_t index = 0;
    while (live[index] != taken) index++;
    memmove((void *)&live[index], (void *)&live[index + 1],
            (--fixture.live_count - index) * sizeof(block *));
    free(taken->extents);
    free(taken);
}

bool try_free_block(block *taken) {
    const step now = {.operation = FREE, .request = taken->request, .block = taken->given};
    forget(taken);
    perform(now);
    return finish_step();
}

bool try_record(const block *taken, void *stream) {
    perform((step){.operation = RECORD,
                   .request = taken->request,
                   .block = taken->given,
                   .recorded_stream = stream});
    return finish_step();
}

void record(const block *taken, void *stream) {
    if (!try_record(taken, stream))
        FAIL("%s of a live block failed (%s)", step_text(&fixture.last),
             status_text(&fixture.last));
}

bool try_release(void) {
    if (!subject.ops.release) return true;
    perform((step){.operation = RELEASE});
    return finish_step();
}

void create(void) {
    if (!try_create())
        FAIL_AS("refusal", "create() failed with nothing in its way (%s)",
                status_text(&fixture.last));
}

block *allocate_block(uint64_t bytes) { return allocate_block_on(usual_stream(), bytes); }

block *allocate_block_on(void *stream, uint64_t bytes) {
    block *taken = try_allocate_block_on(stream, bytes);
    if (taken) return taken;
    /* A subject with a small fixed capacity is not wrong, but it cannot be tested either. */
    if (fixture.last.status == VL_ERR_OOM && fixture.live_count)
        UNEXERCISED("%s failed (%s) with %zu blocks live; the suite needs room for 512 MiB",
                    step_text(&fixture.last), status_text(&fixture.last), fixture.live_count);
    FAIL_AS("refusal", "%s failed with nothing in its way (%s)", step_text(&fixture.last),
            status_text(&fixture.last));
}

void free_block(block *taken) {
    if (!try_free_block(taken))
        FAIL("%s of a live block failed (%s)", step_text(&fixture.last),
             status_text(&fixture.last));
}

void free_all_blocks(void) {
    while (fixture.live_count) free_block(live[fixture.live_count - 1]);
}

void release(void) {
    if (!try_release())
        FAIL_AS("refusal", "release() failed with nothing in its way (%s)",
                status_text(&fixture.last));
}

void destroy(void) {
    while (fixture.live_count) try_free_block(live[fixture.live_count - 1]);
    if (!fixture.created) return;
    fixture.created = false;
    /* A bare subject's release stands for destroy, and need not wait for pending frees. */
    if (is_process_wide() && !fixture.unchecked) synchronize();
    perform((step){.operation = DESTROY});
    finish_step();
}

bool read_stats(vl_allocator_stats *stats) {
    return fixture.created && subject.ops.stats &&
           subject.ops.stats(fixture.self, fixture.device, stats) == VL_OK;
}

void expect_no_rejected_free(const step *done) {
    static const char *const why[VL_CAUSE_CAPACITY] = {
        [VL_CAUSE_DOUBLE_FREE] = ": it had been freed already",
        [VL_CAUSE_FOREIGN_FREE] = ": CUDA never gave it out",
        [VL_CAUSE_INTERIOR_FREE] = ": it is inside an allocation, not its base address",
        [VL_CAUSE_WRONG_KIND_FREE] = ": that is the wrong call for its kind of memory"};
    if (!rejected_free.result) return;
    blame("the free", rejected_free_stack);
    FAIL_AS("bad_free", "in %s, CUDA rejected %s of %#" PRIx64 "%s", step_text(done),
            call_text(&rejected_free), rejected_free.handle,
            why[rejected_free.cause] ? why[rejected_free.cause] : "");
}
