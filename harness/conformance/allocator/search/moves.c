/* What each move does, and what must hold after it. The fixture adds its own checks to these. */
#include "sequence.h"

#include "conformance/allocator/interleave.h"
#include "conformance/allocator/pending_reads.h"

#include <cuda.h>
#include <string.h>

#define AMPLE_BYTES (256 * VL_MIB) /* half of what any subject must be able to hold */

enum { SMALLEST_READ = 64, MOST_LIVE = 4096 };

typedef struct slot {
    block *taken;
    uint32_t id;
    uint8_t stream, thread;
    uint8_t recorded, covered; /* a bit for each stream; the second, until the free */
    bool busy;                 /* a call about it is under way */
} slot;

static struct {
    slot slots[MOST_LIVE];
    size_t slot_count;
    stream_hold holds[MOST_MOVES]; /* by block */
    int devices;

    bool was_squeezed;
    unsigned calls_under_way;
} game;

static bool is_ordered(void) { return declares(VL_CAP_STREAMS) || can_record(); }

static void *stream_numbered(uint8_t number) {
    if (number == PER_THREAD) return CU_STREAM_PER_THREAD;
    return number ? stream_at(number - 1U) : NULL;
}

static uint8_t bit_of(uint8_t stream) { return stream == PER_THREAD ? 0 : 1U << stream; }

static slot *slot_of(uint32_t id) {
    for (slot *next = game.slots; next < game.slots + game.slot_count; next++) {
        if (next->id == id) return next;
    }
    return NULL;
}

static uint64_t live_bytes_on(int device) {
    uint64_t bytes = 0;
    for (size_t i = 0; i < fixture.live_count; i++)
        bytes += fixture.live[i]->request.device == device ? fixture.live[i]->request.bytes : 0;
    return bytes;
}

static void expect_true_statistics(void) {
    vl_allocator_stats said = {0};
    uint64_t sum = 0;
    /* Where CUDA refuses to take memory back, it is open whose it is. */
    if (!declares(VL_CAP_STATS) || tested_kind != VL_MEMORY_DEVICE || game.calls_under_way ||
        the_faults.injected & NEEDED_TO_CLEAN_UP || !read_stats(&said))
        return;
    for (size_t i = 0; i < fixture.live_count; i++)
        sum += fixture.live[i]->request.device == fixture.device ? fixture.live[i]->given.bytes : 0;
    EXPECT_AS("statistics", said.in_use_bytes == sum,
              "after %s, the statistics have %s in use, but the live blocks come to %s",
              step_text(&fixture.last), size_text(said.in_use_bytes), size_text(sum));
}

static _Thread_local struct {
    void *context;
    int device;
} on_entry;

/* An error that the subject leaves or inherits is for the alloc.error rules, which bar nothing. */
static void before_step(const step *next) {
    (void)next;
    if (runtime_is_reachable()) clear_last_error();
    on_entry.context = current_context();
    on_entry.device = fixture.device;
    game.calls_under_way++;
}

static void after_step(const step *done) {
    game.calls_under_way--;
    fixture.device = on_entry.device; /* another worker may have changed it */
    EXPECT_AS("wrong_device", current_context() == on_entry.context || restore_was_refused(),
              "%s %s with another device or context current; restore it on every path",
              step_text(done), done->status == VL_OK ? "returned" : "failed");
    use_context(on_entry.context);
    /* CUDA rightly rejects the next step of giving back what it has just refused to take. */
    if (the_faults.injected & GIVE_BACK_POINTS && rejected_free.cause != VL_CAUSE_DOUBLE_FREE)
        rejected_free.result = 0;
    expect_no_rejected_free(done);
    EXPECT_AS("dead_stream", !stale_stream_seen(),
              "in %s, CUDA was given the stream %p after it had been destroyed", step_text(done),
              stale_stream_seen());
    EXPECT_AS("refusal",
              done->status == VL_OK || done->operation == ALLOCATE || the_faults.injected,
              "%s failed with nothing in its way (%s)", step_text(done), status_text(done));
    expect_true_statistics();
}

static void wait_for_all(void) {
    const int device = fixture.device;
    for (size_t i = 0; i < game.slot_count && is_ordered(); i++) {
        const slot *next = &game.slots[i];
        if (next->stream == PER_THREAD || next->taken->request.bytes < SMALLEST_READ ||
            !reads_left())
            continue;
        fixture.device = next->taken->request.device;
        read_now(next->taken, next->taken->request.stream);
    }
    fixture.device = device;
    drain_and_check_reads();
    expect_all_intact();
}

/* A refusal needs a reason: a fault, a full card, a limit, or work that was still pending. */
static block *allocate_or_explain(const move *next) {
    const uint64_t faults_before = the_faults.count, bytes = next->bytes;
    void *stream = stream_numbered(next->stream);
    fixture.alignment = declares(VL_CAP_ALIGN) ? next->alignment : 0;
    block *taken = try_allocate_block_on(stream, bytes);
    end_injection();
    EXPECT(taken || !fixture.last.block.pointer || is_untouched(&fixture.last.block),
           "%s failed, yet handed out the block %p", step_text(&fixture.last),
           fixture.last.block.pointer);
    if (taken || !bytes || the_faults.count != faults_before) return taken;
    const bool ran_out = fixture.last.status == VL_ERR_OOM || subject.bare;
    if (ran_out && (fixture.limit_bytes || game.was_squeezed ||
                    live_bytes_on(fixture.device) + bytes > AMPLE_BYTES))
        return NULL;
    const bool may_be_early = ran_out && (is_ordered() || declares(VL_CAP_THREADS));
    if (may_be_early || (the_faults.injected && !runtime_is_reachable())) {
        drain_and_check_reads();
        fixture.alignment = fixture.last.request.alignment;
        if ((taken = try_allocate_block_on(stream, bytes)) || the_faults.count != faults_before)
            return taken;
    }
    FAIL_AS("refusal", "%s failed with nothing in its way (%s)", step_text(&fixture.last),
            status_text(&fixture.last));
}

static void allocate(const move *next) {
    const size_t alignment =
        vl_max(declares(VL_CAP_ALIGN) ? next->alignment : 0, subject.ops.base_alignment);
    block *taken = allocate_or_explain(next);
    if (!taken) return;
    game.slots[game.slot_count++] =
        (slot){.taken = taken, .id = next->id, .stream = next->stream, .thread = next->thread};
    if (!next->bytes) return;
    EXPECT_AS("misaligned", taken->address % alignment == 0, "%s is not aligned to %zu bytes",
              block_text(taken), alignment);
    EXPECT(taken->given.bytes >= next->bytes, "%s was reported to have only %s", block_text(taken),
           size_text(taken->given.bytes));
    EXPECT_AS("over_limit",
              !fixture.limit_bytes || live_bytes_on(fixture.device) <= fixture.limit_bytes,
              "%s were live at once, past the limit of %s",
              size_text(live_bytes_on(fixture.device)), size_text(fixture.limit_bytes));
    (is_ordered() ? write_on_stream : fill_ends)(taken);
}

static void deallocate(slot *of) {
    block *taken = of->taken;
    memmove(of, of + 1, (size_t)(game.slots + --game.slot_count - of) * sizeof *of);
    fixture.device = taken->request.device;
    expect_intact(taken);
    if (can_record() && !declares(VL_CAP_STREAMS)) wait_for_stream(NULL);
    if (taken->address)
        try_free_block(taken);
    else
        forget(taken); /* alloc.free.null has that */
}

/* Returns whether the subject took note. */
static bool record_on(slot *of, uint8_t stream) {
    const uint32_t id = of->id;
    of->recorded |= bit_of(stream);
    of->busy = true;
    const bool noted = try_record(of->taken, stream_numbered(stream));
    of = slot_of(id); /* another worker may have moved it */
    of->busy = false;
    if (noted && declares(VL_CAP_RECORD_LATE)) of->covered |= bit_of(stream);
    return noted;
}

static bool use(slot *of, uint8_t stream) {
    const bool own = stream == of->stream;
    if (of->taken->request.bytes < SMALLEST_READ ||
        !(own ? declares(VL_CAP_STREAMS) : can_record() && stream != PER_THREAD))
        return false;
    if (!reads_left()) drain_and_check_reads();
    const stream_hold in_front = game.holds[of->id] =
        read_later(of->taken, stream_numbered(stream));
    /* A caller who is told that the stream could not be noted has to wait for it. */
    if (!own && !(of->covered & bit_of(stream)) && !record_on(of, stream))
        wait_for_read(in_front, stream_numbered(stream));
    return true;
}

static bool replace(const move *next) {
    const bool recycles = next->kind == MOVE_RECYCLE;
    if (!is_ordered() || !next->stream || next->stream == PER_THREAD ||
        excludes(DESTROYED_STREAM | (recycles ? RECYCLED_STREAM : 0)))
        return false;
    for (const slot *live = game.slots; live < game.slots + game.slot_count; live++) {
        if (live->taken->request.device == fixture.device &&
            (live->stream == next->stream || live->recorded & bit_of(next->stream)))
            return false;
    }
    if (!recycles) wait_for_stream(stream_numbered(next->stream));
    replace_stream(next->stream - 1U, recycles);
    return true;
}

/* A block of a per-thread stream can be named only by its own thread, on its own device. */
static bool play_on_block(move *next) {
    slot *of = slot_of(next->id);
    if (!of || of->busy || (of->stream == PER_THREAD && of->thread != next->thread)) return false;
    fixture.device = of->taken->request.device;
    if (of->stream == PER_THREAD) use_device(fixture.device);
    next->device = (uint8_t)fixture.device;
    if (next->kind == MOVE_FREE) next->stream = of->stream;
    if (next->kind == MOVE_USE) return use(of, next->stream);
    if (next->kind == MOVE_FREE)
        deallocate(of);
    else if (can_record() && next->stream != PER_THREAD)
        record_on(of, next->stream);
    else
        return false;
    return true;
}

static bool may_ask_on_its_stream(const move *next) {
    if (next->stream != PER_THREAD) return !next->stream || declares(VL_CAP_STREAMS);
    return declares(VL_CAP_STREAMS) && !excludes(PER_THREAD_STREAM) &&
           (!next->thread || may_use_per_thread_streams());
}

static bool make(move *next) {
    switch (next->kind) {
    case MOVE_CREATE: return false;
    case MOVE_ALLOC:
        if (slot_of(next->id) || game.slot_count + WORKERS > MOST_LIVE ||
            !may_ask_on_its_stream(next))
            return false;
        if (next->stream == PER_THREAD) use_device(fixture.device);
        allocate(next);
        return true;
    case MOVE_FINISH: release_hold(game.holds[next->id]); return true;
    case MOVE_SYNC: wait_for_all(); return true;
    case MOVE_RELEASE: try_release(); return subject.ops.release != NULL;
    case MOVE_ROOM:
        if (tested_kind != VL_MEMORY_DEVICE) return false;
        game.was_squeezed = true;
        squeeze_card(fixture.device, next->bytes);
        return true;
    case MOVE_RENEW:
    case MOVE_RECYCLE: return replace(next);
    case MOVE_EXIT: free_own_blocks(next->thread); return true;
    case MOVE_FREE:
    case MOVE_USE:
    case MOVE_RECORD: return play_on_block(next);
    default: return false;
    }
}

void play_move(move *next) {
    if (game.devices == 1) next->device = next->current = 0;
    fixture.device = next->device;
    use_device(next->current);
    inject_as_in(next);
    if (!make(next)) next->kind = SKIPPED;
    end_injection();
}

void free_own_blocks(unsigned thread) {
    for (size_t i = game.slot_count; i-- > 0;) {
        if (game.slots[i].stream != PER_THREAD || game.slots[i].thread != thread) continue;
        use_device(game.slots[i].taken->request.device);
        deallocate(&game.slots[i]);
    }
}

static bool uses_second_device(void) {
    for (const move *next = the_search->moves; next < the_search->moves + the_search->count;
         next++) {
        if (next->device || next->current) return true;
    }
    return false;
}

void prepare_sequence(void) {
    const bool may_have_two = declares(VL_CAP_MULTI_DEVICE) && tested_kind == VL_MEMORY_DEVICE;
    if (may_have_two) simulated_machine()->device_count = 2;
    game.devices = may_have_two && uses_second_device() ? want_devices(2) : 1;
    game.was_squeezed = false;
    start_cuda();
    for (fixture.device = game.devices; is_ordered() && fixture.device-- > 0;) stream_at(0);
    fixture.device = 0;
    if (is_ordered()) watch_order();
    be_hasty();
    begin_counting_resources();
    begin_injection();
    fixture.uses_reported_sizes = true;
    fixture.before_step = before_step;
    fixture.after_step = after_step;
}

void begin_sequence(move *creation) {
    fixture.limit_bytes = creation && declares(VL_CAP_LIMIT) && !subject.bare ? creation->bytes : 0;
    if (creation) {
        creation->pause_points = 0;
        inject_as_in(creation);
        try_create();
        end_injection();
    }
    if (!fixture.created) create();
}

void end_sequence(void) {
    use_device(0);
    set_card_bytes(CARD_BYTES);
    wait_for_all();
    while (game.slot_count) deallocate(&game.slots[game.slot_count - 1]);
    fixture.device = 0;
    destroy();
    /* No subject can give back what CUDA refuses to take, and that must not starve the next. */
    if (!(the_faults.injected & NEEDED_TO_CLEAN_UP))
        expect_all_given_back();
    else if (!is_process_wide())
        free_what_is_held();
}
