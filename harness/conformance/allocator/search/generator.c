/* Making up a sequence. Each has a mix of its own: a few sizes, streams and threads, and only
 * some kinds of move. That reaches states which an even mix of everything would almost never build
 * up. */
#include "sequence.h"

#include "conformance/allocator/pending_reads.h"

#define MOST_LIVE_BYTES (192 * VL_MIB)
#define MEMORY_CALLS                                                                               \
    (memory_points() | VL_ONLY(VMM_RESERVE) | VL_ONLY(VMM_MAP) | VL_ONLY(VMM_ACCESS))
#define DEVICE_CALLS (VL_ONLY(DEVICE_GET) | VL_ONLY(DEVICE_SET))

enum { USUAL_MOVES = 120, MOST_SIZES = 6, MOST_LIVE = 96, RECENT = 8, SHORT_WAIT_MS = 10 };

typedef struct mix {
    unsigned weights[MOVE_RESUME], total_weight;
    uint64_t sizes[MOST_SIZES];
    unsigned size_count, least_bits, size_bits, odd_size_percent, most_live;
    unsigned threads, streams, devices, per_thread_percent, switch_percent, align_percent;
    unsigned fault_percent, pause_percent;
    vl_point_set favourite_faults; /* which half of its faults are at */
    bool spares_clean_up;          /* so that leaks can be judged */
} mix;

static struct {
    uint64_t random;
    mix mix;
    move live[MOST_LIVE]; /* as they were asked for; all are taken to have succeeded */
    size_t live_count;
    uint64_t live_bytes;
    uint32_t next_id, used[RECENT];
    uint8_t thread, current;
    unsigned moves_in_pause, failing_moves, waits_left;
    move paused, failing;
} generator;

static uint64_t below(uint64_t bound) { return vl_random(&generator.random) % vl_max(bound, 1); }
static bool chance(unsigned percent) { return below(100) < percent; }
static unsigned sometimes(unsigned percent, unsigned most) {
    return chance(percent) ? 1 + (unsigned)below(most) : 0;
}

/* Allocators change their ways at round sizes, so most lie on one or beside it. */
static uint64_t any_size(void) {
    const mix *is = &generator.mix;
    const uint64_t power = (uint64_t)1 << (is->least_bits + below(is->size_bits - is->least_bits));
    switch (below(5)) {
    case 0: return power;
    case 1: return power + below(3) - 1;
    case 2: return power + power / 4 * below(4);
    case 3: return vl_round_up(power + below(power), 256);
    default: return chance(10) ? below(64) : power + below(power);
    }
}

static bool waits_long(void) { return subject.ops.oom_wait_ms > SHORT_WAIT_MS; }

static void choose_weights(mix *made) {
    const bool ordered = declares(VL_CAP_STREAMS) || can_record();
    unsigned *weights = made->weights;
    weights[MOVE_ALLOC] = 30;
    weights[MOVE_FREE] = 20 + (unsigned)below(20);
    weights[MOVE_USE] = ordered ? sometimes(85, 30) : 0;
    weights[MOVE_RECORD] = can_record() ? sometimes(40, 8) : 0;
    weights[MOVE_FINISH] = weights[MOVE_USE] ? sometimes(60, 12) : 0;
    weights[MOVE_SYNC] = sometimes(40, 3);
    weights[MOVE_RELEASE] = subject.ops.release ? sometimes(60, 8) : 0;
    weights[MOVE_ROOM] = tested_kind == VL_MEMORY_DEVICE && !waits_long() ? sometimes(30, 4) : 0;
    weights[MOVE_RENEW] = ordered ? sometimes(25, 6) : 0;
    weights[MOVE_RECYCLE] = ordered ? sometimes(25, 10) : 0;
    weights[MOVE_EXIT] = made->threads > 1 ? sometimes(30, 3) : 0;
    for (size_t i = 0; i < VL_COUNT(made->weights); i++) made->total_weight += weights[i];
}

static vl_point_set any_calls(void) {
    const vl_point_set kinds[] = {VL_ALL_POINTS,
                                  VL_ALL_POINTS & ~DEVICE_CALLS,
                                  MEMORY_CALLS,
                                  MEMORY_CALLS,
                                  ORDERING_POINTS & ~VL_ONLY(HEAP),
                                  VL_ONLY(HEAP),
                                  GIVE_BACK_POINTS,
                                  DEVICE_CALLS};
    return kinds[below(VL_COUNT(kinds))];
}

static void choose_mix(unsigned extras, bool is_limited) {
    static const unsigned size_bits[] = {10, 14, 18, 21, 22, 23, 25, 26};
    mix *made = &generator.mix;
    /* Only large blocks reach a limit or a full card, and only new memory meets most faults. */
    const bool grows = is_limited || chance(extras & WITH_FAULTS ? 40 : 15);
    made->size_bits = grows ? 26 : size_bits[below(VL_COUNT(size_bits))];
    made->least_bits = grows ? 20 : 6;
    if (tested_kind != VL_MEMORY_DEVICE) made->size_bits = (unsigned)vl_min(made->size_bits, 23);
    made->size_count = 1 + (unsigned)below(MOST_SIZES);
    for (size_t i = 0; i < made->size_count; i++)
        made->sizes[i] = i && chance(30) ? made->sizes[0] / 2 * (1 + below(4)) : any_size();
    made->odd_size_percent = chance(25) ? 100 : sometimes(50, 30);
    made->most_live = 2 + (unsigned)below(chance(70) ? 10 : MOST_LIVE - 2);
    const unsigned fewest_threads = extras & WITH_PAUSES ? 2 : 1;
    made->threads = declares(VL_CAP_THREADS)
                        ? fewest_threads + (unsigned)below(WORKERS + 1 - fewest_threads)
                        : 1;
    made->switch_percent = 5 + (unsigned)below(30);
    made->streams = declares(VL_CAP_STREAMS) ? 1 + sometimes(90, CREATED_STREAMS) : 1;
    made->per_thread_percent = declares(VL_CAP_STREAMS) ? sometimes(25, 80) : 0;
    made->devices =
        declares(VL_CAP_MULTI_DEVICE) && tested_kind == VL_MEMORY_DEVICE ? 1 + chance(40) : 1;
    made->align_percent = declares(VL_CAP_ALIGN) && !subject.bare ? sometimes(40, 60) : 0;
    made->fault_percent = extras & WITH_FAULTS ? 5 + (unsigned)below(55) : 0;
    made->pause_percent = extras & WITH_PAUSES ? 10 + (unsigned)below(30) : 0;
    made->favourite_faults = any_calls();
    made->spares_clean_up = made->favourite_faults & ~NEEDED_TO_CLEAN_UP && chance(75);
    choose_weights(made);
}

static void add_fault(move *to) {
    vl_point_set allowed = generator.mix.spares_clean_up ? ~NEEDED_TO_CLEAN_UP : VL_ALL_POINTS;
    if (waits_long() && !generator.waits_left) allowed &= ~(MEMORY_CALLS | VL_ONLY(HEAP));
    if (generator.waits_left) generator.waits_left--;
    to->fail_points = (chance(50) ? generator.mix.favourite_faults : any_calls()) & allowed;
    to->fail_nth = (uint16_t)(1 + sometimes(55, chance(70) ? 3 : 10));
    to->then_points = chance(40) ? (chance(70) ? to->fail_points : VL_ALL_POINTS & allowed) : 0;
    to->error = chance(15) ? VL_CUDA_UNKNOWN : 0;
    if (!to->then_points || waits_long() || !chance(20)) return;
    generator.failing = *to; /* it goes on into the next few moves */
    generator.failing_moves = 1 + (unsigned)below(4);
}

static void add_injection(move *to) {
    if (generator.failing_moves) {
        generator.failing_moves--;
        to->fail_points = to->then_points = generator.failing.then_points;
        to->fail_nth = 1;
        to->error = generator.failing.error;
    } else if (chance(generator.mix.fault_percent)) {
        add_fault(to);
    }
    if (generator.moves_in_pause || !chance(generator.mix.pause_percent)) return;
    const vl_point_set kinds[] = {VL_ALL_POINTS, VL_ALL_POINTS & ~DEVICE_CALLS, ORDERING_POINTS,
                                  MEMORY_CALLS | GIVE_BACK_POINTS};
    to->pause_points = kinds[below(VL_COUNT(kinds))];
    to->pause_nth = (uint16_t)(1 + sometimes(50, 4));
    to->pause_after = chance(40);
    generator.moves_in_pause = 2 + (unsigned)below(4);
}

static void choose_request(move *to) {
    const mix *is = &generator.mix;
    to->id = generator.next_id++;
    to->bytes = chance(is->odd_size_percent) ? any_size() : is->sizes[below(is->size_count)];
    to->stream = chance(is->per_thread_percent) ? PER_THREAD : (uint8_t)below(is->streams);
    if (generator.moves_in_pause && generator.paused.bytes &&
        chance(60)) { /* it wants what that one has */
        to->bytes = generator.paused.bytes;
        to->device = generator.paused.device;
    }
    while (generator.live_bytes + to->bytes > MOST_LIVE_BYTES) to->bytes /= 2;
    if (chance(is->align_percent))
        to->alignment = (uint32_t)vl_min((uint64_t)1 << below(22), subject.ops.max_alignment);
    generator.live[generator.live_count++] = *to;
    generator.live_bytes += to->bytes;
}

/* Often the one whose use is pending, since that is where order can be lost. */
static move *choose_block(bool prefers_used) {
    const uint32_t wanted = generator.used[0];
    for (size_t i = 0; prefers_used && i < generator.live_count; i++) {
        if (generator.live[i].id == wanted) return &generator.live[i];
    }
    return &generator.live[chance(30) ? generator.live_count - 1 : below(generator.live_count)];
}

/* Returns the block as it was asked for. */
static move aim_at_block(move *to) {
    move *chosen = choose_block(chance(to->kind == MOVE_FREE ? 60 : 35));
    const move was = *chosen;
    to->id = was.id;
    to->device = was.device;
    if (was.stream == PER_THREAD) to->thread = was.thread;
    if (to->kind == MOVE_FREE) {
        generator.live_bytes -= was.bytes;
        *chosen = generator.live[--generator.live_count];
        return was;
    }
    const bool elsewhere =
        can_record() && (to->kind == MOVE_RECORD || was.stream == 0 || chance(50));
    to->stream = elsewhere ? (uint8_t)below(CREATED_STREAMS + 1) : was.stream;
    for (size_t i = RECENT; to->kind == MOVE_USE && i-- > 0;)
        generator.used[i] = i ? generator.used[i - 1] : was.id;
    return was;
}

static move_kind choose_kind(void) {
    unsigned kind = 0;
    for (uint64_t pick = below(generator.mix.total_weight); pick >= generator.mix.weights[kind];)
        pick -= generator.mix.weights[kind++];
    if (kind == MOVE_ALLOC && generator.live_count >= generator.mix.most_live) return MOVE_FREE;
    const bool needs_block = kind == MOVE_FREE || kind == MOVE_USE || kind == MOVE_RECORD;
    return needs_block && !generator.live_count ? MOVE_ALLOC : (move_kind)kind;
}

static move next_move(void) {
    const mix *is = &generator.mix;
    if (generator.moves_in_pause) {
        generator.moves_in_pause--;
        if (!generator.moves_in_pause) return (move){.kind = MOVE_RESUME};
    }
    if (chance(is->switch_percent)) generator.thread = (uint8_t)below(is->threads);
    if (generator.moves_in_pause && generator.thread == generator.paused.thread)
        generator.thread = (uint8_t)((generator.thread + 1 + below(is->threads - 1)) % is->threads);
    if (chance(20)) generator.current = (uint8_t)below(is->devices);
    move made = {.kind = (uint8_t)choose_kind(),
                 .thread = generator.thread,
                 .device = (uint8_t)below(is->devices),
                 .current = generator.current};
    move about = {0};
    switch (made.kind) {
    case MOVE_ALLOC: choose_request(&made), about = made; break;
    case MOVE_FREE:
    case MOVE_USE:
    case MOVE_RECORD: about = aim_at_block(&made); break;
    case MOVE_RELEASE: break;
    case MOVE_FINISH: made.id = generator.used[below(RECENT)]; return made;
    case MOVE_ROOM:
        made.bytes = chance(30) ? CARD_BYTES : 2 * VL_MIB * sometimes(60, 32);
        return made;
    case MOVE_RENEW:
    case MOVE_RECYCLE: made.stream = (uint8_t)(1 + below(is->streams - 1)); return made;
    default: return made;
    }
    add_injection(&made);
    if (made.pause_points) {
        generator.paused = about;
        generator.paused.thread = made.thread;
    }
    return made;
}

/* A few are long, for what takes time to build up. Each length gets about as much of a search. */
static size_t length_of(uint64_t index) {
    const uint64_t ordinal = index + 1;
    if (ordinal % 32) return USUAL_MOVES;
    if (ordinal % 256) return (size_t)16 * USUAL_MOVES;
    return ordinal % 2048 ? (size_t)128 * USUAL_MOVES : MOST_MOVES / 2;
}

void generate_sequence(uint64_t seed, uint64_t index, unsigned extras) {
    generator = (__typeof__(generator)){
        .random = vl_mix(vl_mix(vl_mix(seed + 1) + index) + extras), .next_id = 1, .waits_left = 1};
    const bool is_limited =
        declares(VL_CAP_LIMIT) && tested_kind == VL_MEMORY_DEVICE && !waits_long() && chance(20);
    choose_mix(extras, is_limited);
    move *creation = &the_search->moves[0];
    *creation = (move){.kind = MOVE_CREATE};
    if (is_limited)
        creation->bytes =
            (32 + below(64)) * VL_MIB + 2 * vl_min(subject.ops.growth_step, 256 * VL_MIB);
    /* Some subjects call nothing once they have been created. */
    if (extras & WITH_FAULTS && (!index || chance(20))) {
        creation->fail_points = VL_ALL_POINTS & ~NEEDED_TO_CLEAN_UP;
        creation->fail_nth = (uint16_t)(index ? 1 + below(6) : 1);
    }
    the_search->count = length_of(index);
    for (size_t i = 1; i < the_search->count; i++) the_search->moves[i] = next_move();
}
