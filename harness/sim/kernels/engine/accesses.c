/* Loads and stores. Where all the lanes fall in one stretch of memory, one check does for them all,
 * and eight lanes that are side by side, or at one address, are one move of the host's. */
#include "engine.h"

#define INLINED static inline __attribute__((always_inline))

/* Where a warp's accesses lie. */
typedef struct spread {
    _Alignas(32) uint32_t offsets[LANES];
    uintptr_t host;   /* of offset 0 */
    uint8_t *marks;   /* NULL on the chip */
    uint32_t running; /* a bit for each lane that follows on from the first of its eight */
    uint32_t alike;   /* the same, for those at its address */
} spread;

static uint32_t lanes_where(__m256i holds, unsigned first) {
    return (uint32_t)_mm256_movemask_ps(_mm256_castsi256_ps(holds)) << first;
}

/* Eight addresses less `base`: the low halves, and in `high` the rest. */
INLINED __m256i eight_offsets(const void *addresses, bool is_wide, unsigned first, uint64_t added,
                              __m256i *high) {
    *high = _mm256_setzero_si256();
    if (!is_wide)
        return _mm256_add_epi32(_mm256_load_si256((const __m256i *)addresses + first / 8),
                                _mm256_set1_epi32((int)added));
    const __m256i *from = (const __m256i *)addresses + first / 4,
                  step = _mm256_set1_epi64x((long long)added);
    const __m256 a = _mm256_castsi256_ps(_mm256_add_epi64(from[0], step));
    const __m256 b = _mm256_castsi256_ps(_mm256_add_epi64(from[1], step));
    *high = _mm256_permute4x64_epi64(_mm256_castps_si256(_mm256_shuffle_ps(a, b, 0xdd)), 0xd8);
    return _mm256_permute4x64_epi64(_mm256_castps_si256(_mm256_shuffle_ps(a, b, 0x88)), 0xd8);
}

/* Whether each lane's access is aligned, and lies from `low` to `high` after `base`. */
INLINED bool fit(const warp *on, const instruction *in, slot address, uint32_t lanes,
                 unsigned bytes, uint64_t base, uint32_t low, uint32_t high, spread *found) {
    const __m256i steps = _mm256_mullo_epi32(_mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7),
                                             _mm256_set1_epi32((int)bytes));
    const __m256i last = _mm256_set1_epi32((int)(high - low - bytes));
    uint32_t sound = 0, running = 0, alike = 0;
    if (high < low + bytes) return false;
#pragma GCC unroll 4
    for (unsigned first = 0; first < LANES; first += 8) {
        __m256i wrong;
        const __m256i offsets = eight_offsets(vector_at(on, address), address & SLOT_WIDE, first,
                                              (uint64_t)in->offset - base, &wrong);
        const __m256i inside = _mm256_sub_epi32(offsets, _mm256_set1_epi32((int)low));
        const __m256i apart =
            _mm256_sub_epi32(offsets, _mm256_broadcastd_epi32(_mm256_castsi256_si128(offsets)));
        wrong |=
            (offsets & _mm256_set1_epi32((int)bytes - 1)) | (_mm256_max_epu32(inside, last) ^ last);
        sound |= lanes_where(_mm256_cmpeq_epi32(wrong, _mm256_setzero_si256()), first);
        running |= lanes_where(_mm256_cmpeq_epi32(apart, steps), first);
        alike |= lanes_where(_mm256_cmpeq_epi32(apart, _mm256_setzero_si256()), first);
        _mm256_store_si256((__m256i *)(found->offsets + first), offsets);
    }
    found->running = running & lanes;
    found->alike = alike & lanes;
    return !(lanes & ~sound);
}

INLINED bool is_whole(uint32_t lanes, unsigned first) { return (uint8_t)(lanes >> first) == 0xff; }

/* Whether none of the bytes is both uncomputed and still unwritten, judging by whole bytes of
 * marks. */
static bool are_known(window *in, const spread *used, uint32_t lanes, unsigned bytes) {
    const uint8_t *written = marks_of(in, true);
    unsigned doubt = 0;
    EACH_LANE(lane, lanes) {
        for (uint32_t at = used->offsets[lane] / 8; at * 8 < used->offsets[lane] + bytes; at++)
            doubt |= in->given.unknown[at] & ~written[at];
    }
    return !doubt;
}

/* False where the lanes must go one by one. */
INLINED bool find_spread(warp *on, const instruction *in, slot address, uint32_t lanes,
                         unsigned bytes, bool writes, spread *found) {
    const grid *all = on->worker->grid;
    const unsigned first = (unsigned)__builtin_ctz(lanes);
    const uint64_t top = in->space == SPACE_GENERIC
                             ? (get(on, address, first) + (uint64_t)in->offset) >> 32 << 32
                             : 0;
    const bool is_local = in->space == SPACE_LOCAL || top == LOCAL_WINDOW;
    const bool is_shared = in->space == SPACE_SHARED || top == SHARED_WINDOW;
    window *inside = on->worker->sites[in->target].window;
    uint64_t base = top;
    uint32_t low = is_shared ? all->shared_start : 0,
             high = is_shared ? all->shared_end : on->local_bytes;
    found->marks = NULL;
    found->host = (uintptr_t)(is_shared ? on->block->shared : on->local);
    if (!is_local && !is_shared) {
        if (!inside || (writes && !inside->given.writable)) return false;
        base = inside->base;
        low = inside->low;
        high = inside->high;
        found->host = (uintptr_t)inside->given.host - low;
        found->marks = inside->marks[writes] ? inside->marks[writes] : marks_of(inside, writes);
    }
    if (!fit(on, in, address, lanes, bytes, base, low, high, found)) return false;
    if (!is_local)
        return is_shared || writes || !inside->given.unknown ||
               are_known(inside, found, lanes, bytes);
    for (uint32_t lane = 0; lane < LANES; lane++) found->offsets[lane] += lane * on->local_bytes;
    found->running = found->alike = 0;
    return true;
}

INLINED void mark_spread(const spread *used, uint32_t lanes, unsigned bytes) {
    for (unsigned first = 0; first < LANES; first += 8) {
        const uint32_t offset = used->offsets[first];
        if (is_whole(used->running, first) && offset % 8 == 0)
            memset(used->marks + offset / 8, 0xff, bytes);
        else if (is_whole(used->alike, first))
            mark(used->marks, offset, bytes);
        else
            EACH_LANE(lane, lanes & 0xffU << first) mark(used->marks, used->offsets[lane], bytes);
    }
}

/* Of one element, which is as wide as its register. */
INLINED void move_whole(const spread *used, uint32_t lanes, char *values, size_t bytes, bool writes,
                        bool is_alone) {
#pragma GCC unroll 4
    for (unsigned first = 0; first < LANES; first += 8) {
        char *memory = (char *)(used->host + used->offsets[first]), *eight = values + first * bytes;
        if (is_alone && is_whole(used->running, first)) {
            for (size_t i = 0; i < bytes / 4; i++)
                _mm256_storeu_si256(
                    (__m256i *)(writes ? memory : eight) + i,
                    _mm256_loadu_si256((const __m256i *)(writes ? eight : memory) + i));
        } else if (!writes && bytes == 4 && is_whole(used->alike, first)) {
            _mm256_store_ps((float *)eight, _mm256_broadcast_ss((const float *)memory));
        } else if (!writes && bytes == 4 && is_whole(lanes, first)) {
#pragma GCC unroll 8
            for (size_t i = 0; i < 8; i++)
                memcpy(eight + 4 * i, (char *)(used->host + used->offsets[first + i]), 4);
        } else {
            EACH_LANE(lane, lanes & 0xffU << first) {
                char *place = (char *)(used->host + used->offsets[lane]);
                memcpy(writes ? place : values + lane * bytes,
                       writes ? values + lane * bytes : place, bytes);
            }
        }
    }
}

INLINED void move_element(const warp *on, slot of, unsigned lane, unsigned char *memory,
                          data_type type, bool writes) {
    uint64_t bits = writes ? get(on, of, lane) : 0;
    void *to = writes ? (void *)memory : &bits, *from = writes ? (void *)&bits : memory;
    switch (bytes_of(type)) {
    case 1: memcpy(to, from, 1); break;
    case 2: memcpy(to, from, 2); break;
    case 4: memcpy(to, from, 4); break;
    default: memcpy(to, from, 8); break;
    }
    if (!writes) set(on, of, lane, extended(bits, type));
}

static void move_lane_by_lane(warp *on, const instruction *in, uint32_t lanes, bool writes) {
    const unsigned count = group_size(in, writes), bytes = bytes_of(in->types[0]);
    EACH_LANE(lane, lanes) {
        unsigned char *memory = locate(on, in, lane, in->space, address_in(on, in, !writes, lane),
                                       count * bytes, writes ? ACCESS_WRITE : ACCESS_READ);
        for (size_t i = 0; i < count; i++)
            move_element(on, in->operands[in->group_starts[writes] + i], lane, memory + i * bytes,
                         in->types[0], writes);
    }
}

static void move_any(warp *on, const instruction *in, uint32_t lanes, bool writes) {
    const unsigned count = group_size(in, writes), bytes = bytes_of(in->types[0]);
    const slot *values = in->operands + in->group_starts[writes];
    const data_type type = in->types[0];
    spread used;
    charge(on, (uint64_t)count * (2 + (unsigned)__builtin_popcount(lanes) / 4));
    if (!find_spread(on, in, in->operands[in->group_starts[!writes]], lanes, count * bytes, writes,
                     &used)) {
        move_lane_by_lane(on, in, lanes, writes);
        return;
    }
    if (used.marks) mark_spread(&used, lanes, count * bytes);
    for (unsigned i = 0; i < count; i++, used.host += bytes) {
        if (bytes == 4 && !(values[i] & SLOT_WIDE))
            move_whole(&used, lanes, vector_at(on, values[i]), 4, writes, false);
        else if (bytes == 8 && values[i] & SLOT_WIDE)
            move_whole(&used, lanes, vector_at(on, values[i]), 8, writes, count == 1);
        else
            EACH_LANE(lane, lanes)
        move_element(on, values[i], lane, (unsigned char *)(used.host + used.offsets[lane]), type,
                     writes);
    }
}

/* The charge must not depend on what this worker happens to have looked up before. */
INLINED void move(warp *on, const instruction *in, uint32_t lanes, bool writes) {
    const slot address = writes ? in->d : in->a, values = writes ? in->a : in->d;
    spread used;
    if (in->group_starts[2] != 2 || bits_of(in->types[0]) != 32 || values & SLOT_WIDE) {
        move_any(on, in, lanes, writes);
        return;
    }
    charge(on, in->space == SPACE_SHARED ? 2 : 6);
    if (lanes == ALL_LANES && in->space == SPACE_SHARED &&
        !(address & SLOT_WIDE)) { /* the commonest, so it has its own copy */
        const grid *all = on->worker->grid;
        used.host = (uintptr_t)on->block->shared;
        if (fit(on, in, address & ~(slot)SLOT_WIDE, ALL_LANES, 4, 0, all->shared_start,
                all->shared_end, &used)) {
            move_whole(&used, ALL_LANES, vector_at(on, values), 4, writes, true);
            return;
        }
    }
    if (!find_spread(on, in, address, lanes, 4, writes, &used)) {
        move_lane_by_lane(on, in, lanes, writes);
        return;
    }
    if (used.marks) mark_spread(&used, lanes, 4);
    move_whole(&used, lanes, vector_at(on, values), 4, writes, true);
}

void run_load(warp *on, const instruction *in, uint32_t lanes) { move(on, in, lanes, false); }

void run_store(warp *on, const instruction *in, uint32_t lanes) {
    move(on, in, lanes, true);
    on->has_written |= in->space != SPACE_LOCAL;
}
