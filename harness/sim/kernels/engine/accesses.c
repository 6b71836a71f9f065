/* Loads and stores. Lanes whose accesses follow on from each other are checked, marked and moved as
 * one run. Each common size has a handler of its own, so that the compiler knows it. */
#include "engine.h"

#define INLINED static inline __attribute__((always_inline))

/* What is constant in each handler. */
typedef struct access {
    bool writes, has_wide_address, is_vector;
    unsigned element_bytes; /* 0 where the registers are not the size that goes with the type */
} access;

/* Memory that the lanes may use with no further check. */
typedef struct region {
    uint64_t start, bytes;
    unsigned char *host;
    size_t lane_pitch; /* of local memory */
    window *window;    /* of global memory */
    bool is_global;
} region;

INLINED uint64_t address_of(const instruction *in, const void *addresses, access how,
                            unsigned lane) {
    if (how.has_wide_address) return ((const uint64_t *)addresses)[lane] + (uint64_t)in->offset;
    return ((const uint32_t *)addresses)[lane] + (uint32_t)in->offset;
}

INLINED region region_near(const warp *on, const instruction *in, access how, uint64_t address) {
    const uint64_t top = in->space == SPACE_GENERIC ? address >> 32 << 32 : 0;
    if (in->space == SPACE_SHARED || top == SHARED_WINDOW) {
        const grid *all = on->worker->grid;
        return (region){top + all->shared_start, all->shared_end - all->shared_start,
                        .host = on->block->shared + all->shared_start};
    }
    if (!how.has_wide_address || in->space == SPACE_LOCAL || top == LOCAL_WINDOW)
        return (region){top, on->local_bytes, on->local, .lane_pitch = on->local_bytes};
    window *last = on->worker->sites[in->target].window;
    if (!last || (how.writes && !last->given.writable)) return (region){.is_global = true};
    return (region){last->given.address, last->given.bytes, last->given.host, 0, last, true};
}

INLINED bool holds(const region *within, uint64_t address, unsigned alignment, unsigned bytes) {
    const uint64_t offset = address - within->start;
    return offset < within->bytes && offset + bytes <= within->bytes &&
           !(address & (alignment - 1));
}

/* Marks `bytes` and gives their place, or NULL if locate() must judge them. */
INLINED unsigned char *take(const region *from, access how, uint64_t address, unsigned alignment,
                            unsigned bytes) {
    const uint64_t offset = address - from->start;
    if (!holds(from, address, alignment, bytes)) return NULL;
    if (!from->window) return from->host + offset;
    const uint32_t at = (uint32_t)offset + from->window->low;
    if (!how.writes && from->window->given.unknown && may_be_unknown(from->window, at, bytes))
        return NULL;
    if (bytes == alignment)
        mark(marks_of(from->window, how.writes), at, bytes);
    else
        mark_run(from->window, how.writes, at, bytes);
    return from->host + offset;
}

/* Whether each of `count` lanes is `step` bytes after the one before it. */
INLINED bool follow_on(const void *addresses, access how, unsigned first, unsigned count,
                       unsigned step) {
    const bool is_wide = how.has_wide_address;
    const int s = (int)step;
    const __m256i *each = (const __m256i *)addresses + first / (is_wide ? 4 : 8);
    const __m256i stride = is_wide ? _mm256_set1_epi64x(4LL * s) : _mm256_set1_epi32(8 * s);
    __m256i apart = _mm256_setzero_si256();
    __m256i expected =
        is_wide
            ? _mm256_add_epi64(_mm256_set1_epi64x(*(const long long *)each),
                               _mm256_setr_epi64x(0, s, 2LL * s, 3LL * s))
            : _mm256_add_epi32(_mm256_set1_epi32(*(const int *)each),
                               _mm256_setr_epi32(0, s, 2 * s, 3 * s, 4 * s, 5 * s, 6 * s, 7 * s));
    const unsigned vectors = count / (is_wide ? 4 : 8);
#pragma GCC unroll 8
    for (unsigned i = 0; i < vectors; i++) {
        apart |= each[i] ^ expected;
        expected =
            is_wide ? _mm256_add_epi64(expected, stride) : _mm256_add_epi32(expected, stride);
    }
    return _mm256_testz_si256(apart, apart);
}

INLINED void move_element(void *values, bool is_wide, unsigned lane, unsigned char *memory,
                          unsigned bytes, bool has_sign, bool writes) {
    void *own = (char *)values + (size_t)lane * (is_wide ? 8 : 4);
    const unsigned width = is_wide ? 8 : 4, unused = 64 - 8 * bytes;
    uint64_t bits = 0;
    memcpy(&bits, writes ? own : memory, writes ? width : bytes);
    if (has_sign && !writes) bits = (uint64_t)((int64_t)(bits << unused) >> unused);
    memcpy(writes ? memory : own, &bits, writes ? bytes : width);
}

INLINED void copy_vectors(void *to, const void *from, size_t bytes) {
#pragma GCC unroll 8
    for (size_t i = 0; i < bytes / sizeof(__m256i); i++)
        ((__m256i_u *)to)[i] = ((const __m256i_u *)from)[i];
}

INLINED void repeat_word(float *to, const float *from, size_t count) {
    const __m256 repeated = _mm256_broadcast_ss(from);
    for (size_t i = 0; i < count; i += 8) _mm256_store_ps(to + i, repeated);
}

/* For `count` lanes whose places are `step` bytes apart. */
INLINED void move_lanes(const warp *on, const instruction *in, access how, unsigned first,
                        unsigned count, unsigned char *memory, size_t step) {
    const size_t bytes = how.element_bytes ? how.element_bytes : bytes_of(in->types[0]);
    const bool has_sign = how.element_bytes < 4 && is_signed(in->types[0]);
    const unsigned elements = how.is_vector ? group_size(in, how.writes) : 1;
    for (unsigned i = 0; i < elements; i++) {
        const slot of = how.is_vector ? in->operands[in->group_starts[how.writes] + i] : in->d;
        const bool is_wide = how.element_bytes ? bytes == 8 : of & SLOT_WIDE;
        unsigned char *values = vector_at(on, of);
        if (count >= 8 && !how.is_vector && bytes >= 4 && step) {
            unsigned char *own = values + first * bytes;
            copy_vectors(how.writes ? memory : own, how.writes ? own : memory, count * bytes);
        } else if (count >= 8 && how.element_bytes == 4 && !step) {
            repeat_word((float *)values + first, (const float *)memory + i, count);
        } else {
            for (unsigned lane = 0; lane < count; lane++)
                move_element(values, is_wide, first + lane, memory + lane * step + i * bytes,
                             (unsigned)bytes, has_sign, how.writes);
        }
    }
}

/* The distance between the lanes' places: `bytes` for a run, 0 if all read one place, or -1. */
INLINED int step_between(const void *addresses, access how, unsigned first, unsigned count,
                         unsigned bytes) {
    if (follow_on(addresses, how, first, count, bytes)) return (int)bytes;
    return !how.writes && follow_on(addresses, how, first, count, 0) ? 0 : -1;
}

/* Returns whether the eight lanes from `first` could be moved as one. */
INLINED bool move_eight(warp *on, const instruction *in, access how, region *within, unsigned bytes,
                        unsigned first) {
    const void *addresses = vector_at(on, in->a);
    const uint64_t address = address_of(in, addresses, how, first);
    const int step = within->lane_pitch ? -1 : step_between(addresses, how, first, 8, bytes);
    if (step < 0) return false;
    if (within->is_global && address - within->start >= within->bytes) {
        aim_site(on, in, first, address, bytes, how.writes ? ACCESS_WRITE : ACCESS_READ);
        *within = region_near(on, in, how, address);
    }
    unsigned char *memory = take(within, how, address, bytes, step ? 8 * bytes : bytes);
    if (memory && step) move_lanes(on, in, how, first, 8, memory, bytes);
    if (memory && !step) move_lanes(on, in, how, first, 8, memory, 0);
    return memory;
}

INLINED void move_apart(warp *on, const instruction *in, access how, region *within, unsigned bytes,
                        uint32_t lanes) {
    const void *addresses = vector_at(on, in->a);
    charge(on, ((unsigned)__builtin_popcount(lanes) + 1) / 2);
    EACH_LANE(lane, lanes) {
        const uint64_t address = address_of(in, addresses, how, lane);
        unsigned char *memory = take(within, how, address, bytes, bytes);
        if (__builtin_expect(memory != NULL, true)) {
            memory += lane * within->lane_pitch;
        } else {
            memory = locate(on, in, lane, in->space, address, bytes,
                            how.writes ? ACCESS_WRITE : ACCESS_READ);
            *within = region_near(on, in, how, address);
        }
        move_lanes(on, in, how, lane, 1, memory, 0);
    }
}

INLINED unsigned bytes_for_a_lane(const instruction *in, access how) {
    return (how.is_vector ? group_size(in, how.writes) : 1) *
           (how.element_bytes ? how.element_bytes : bytes_of(in->types[0]));
}

INLINED void move_by_eights(warp *on, const instruction *in, uint32_t lanes, access how) {
    const unsigned bytes = bytes_for_a_lane(in, how);
    region within = region_near(
        on, in, how, address_of(in, vector_at(on, in->a), how, (unsigned)__builtin_ctz(lanes)));
    for (unsigned first = 0; first < LANES && lanes >> first; first += 8) {
        const uint32_t eight = 0xffU << first;
        if ((lanes & eight) != eight || !move_eight(on, in, how, &within, bytes, first))
            move_apart(on, in, how, &within, bytes, lanes & eight);
    }
}

/* The commonest case. It calls nothing, so it leaves to the rest whatever needs a call. */
INLINED bool move_whole_warp(const warp *on, const instruction *in, access how) {
    const void *addresses = vector_at(on, in->a);
    const unsigned bytes = bytes_for_a_lane(in, how);
    const int step = step_between(addresses, how, 0, LANES, bytes);
    if (step < 0) return false;
    const uint64_t address = address_of(in, addresses, how, 0);
    const region within = region_near(on, in, how, address);
    const window *global = within.window;
    if (within.lane_pitch || !holds(&within, address, bytes, step ? LANES * bytes : bytes))
        return false;
    if (global) {
        const uint32_t at = (uint32_t)(address - global->base);
        if (global->given.unknown ||
            (step ? !global->sectors[how.writes] || at % SECTOR_BYTES : !global->marks[false]))
            return false;
        if (step)
            set_bits(global->sectors[how.writes], at / SECTOR_BYTES, LANES * bytes / SECTOR_BYTES);
        else
            mark(global->marks[false], at, bytes);
    }
    unsigned char *memory = within.host + (address - within.start);
    if (step)
        move_lanes(on, in, how, 0, LANES, memory, bytes);
    else
        move_lanes(on, in, how, 0, LANES, memory, 0);
    return true;
}

/* The charge must not depend on what this worker happens to have looked up before. */
INLINED void move(warp *on, const instruction *in, uint32_t lanes, access how, handler *rest) {
    charge(on, how.is_vector ? 8 * group_size(in, how.writes) : 1U + 2 * how.has_wide_address);
    if (how.writes) on->has_written |= in->space != SPACE_LOCAL;
    if (lanes != ALL_LANES || !how.element_bytes || !move_whole_warp(on, in, how))
        rest(on, in, lanes);
}

// clang-format off
#define SIZES(X, writes, wide) \
    X(writes, wide, 1, 0) X(writes, wide, 0, 1) X(writes, wide, 0, 2) X(writes, wide, 0, 4) \
    X(writes, wide, 0, 8) X(writes, wide, 1, 4)
#define ACCESSES(X) SIZES(X, 0, 0) SIZES(X, 0, 1) SIZES(X, 1, 0) SIZES(X, 1, 1)
// clang-format on

#define AS_HANDLER(writes, wide, vector, bytes)                                                    \
    __attribute__((noinline)) static void rest_##writes##wide##vector##bytes(                      \
        warp *on, const instruction *in, uint32_t lanes) {                                         \
        move_by_eights(on, in, lanes, (access){writes, wide, vector, bytes});                      \
    }                                                                                              \
    static void move_##writes##wide##vector##bytes(warp *on, const instruction *in,                \
                                                   uint32_t lanes) {                               \
        move(on, in, lanes, (access){writes, wide, vector, bytes},                                 \
             rest_##writes##wide##vector##bytes);                                                  \
    }
ACCESSES(AS_HANDLER)

/* Tiled kernels do little else. Eight lanes that read within 32 bytes are one load and a shuffle,
 * which may read a little past the end of shared memory. */
static void load_shared_words(warp *on, const instruction *in, uint32_t lanes) {
    const grid *all = on->worker->grid;
    const uint32_t *addresses = vector_at(on, in->a), added = (uint32_t)in->offset;
    const __m256i last = _mm256_set1_epi32((int)(all->shared_end - all->shared_start - 4));
    __m256i apart[4], highest = last, any = _mm256_setzero_si256(), any_apart = any;
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++) {
        const __m256i own = ((const __m256i *)addresses)[i];
        const __m256i offsets =
            _mm256_add_epi32(own, _mm256_set1_epi32((int)(added - all->shared_start)));
        highest = _mm256_max_epu32(highest, offsets);
        any |= offsets;
        any_apart |= apart[i] = _mm256_sub_epi32(own, _mm256_set1_epi32((int)addresses[8 * i]));
    }
    any = (any & _mm256_set1_epi32(3)) | (highest ^ last);
    if (lanes != ALL_LANES || all->shared_end - all->shared_start < 4 ||
        !_mm256_testz_si256(any, any)) {
        move_0004(on, in, lanes);
        return;
    }
    const unsigned char *memory = on->block->shared;
    uint32_t *values = vector_at(on, in->d);
    if (_mm256_testz_si256(any_apart, _mm256_set1_epi32(~31))) {
#pragma GCC unroll 4
        for (size_t i = 0; i < 4; i++)
            ((__m256i *)values)[i] = _mm256_permutevar8x32_epi32(
                *(const __m256i_u *)(memory + (addresses[8 * i] + added)),
                _mm256_srli_epi32(apart[i], 2));
        charge(on, 1);
    } else {
#pragma GCC unroll 32
        for (size_t lane = 0; lane < LANES; lane++)
            memcpy(values + lane, memory + (addresses[lane] + added), 4);
        charge(on, 4);
    }
}

void choose_access(instruction *in) {
#define AS_ENTRY(writes, wide, vector, bytes)                                                      \
    [writes][wide][vector][bytes] = move_##writes##wide##vector##bytes,
    static handler *const handlers[2][2][2][9] = {ACCESSES(AS_ENTRY)};
    const bool writes = in->op == OP_ST;
    const slot *values = in->operands + in->group_starts[writes];
    const unsigned count = group_size(in, writes), bytes = bytes_of(in->types[0]);
    in->a = in->operands[in->group_starts[!writes]];
    in->d = values[0];
    handler *const(*by_size)[9] = handlers[writes][(in->a & SLOT_WIDE) != 0];
    in->handle = by_size[count > 1][bytes];
    for (unsigned i = 0; i < count; i++) {
        if (!in->handle || !(values[i] & SLOT_WIDE) == (bytes == 8)) in->handle = by_size[true][0];
    }
    if (in->handle == move_0004 && in->space == SPACE_SHARED) in->handle = load_shared_words;
}
