/* What the parts of the engine share. A worker is a host thread that runs whole blocks. */
#ifndef VL_ENGINE_H
#define VL_ENGINE_H

#include "run.h"

#include <immintrin.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdatomic.h>

#define ALL_LANES UINT32_MAX
#define EACH_LANE(lane, lanes)                                                                     \
    for (uint32_t left_##lane = (lanes), lane = 0;                                                 \
         left_##lane && (lane = (uint32_t)__builtin_ctz(left_##lane), true);                       \
         left_##lane &= left_##lane - 1)

enum { BARRIERS = 16, RECENT_WINDOWS = 256, SECTOR_BYTES = 32, STEPS_BETWEEN_CHECKS = 1 << 13 };
enum { DEFAULT_CONTROL = 0x1f80 }; /* of SSE: round to nearest, keep subnormals, trap nothing */
/* The driver's numbers for them. */
enum {
    ERROR_ADDRESS = 700,
    ERROR_ASSERT = 710,
    ERROR_MISALIGNED = 716,
    ERROR_SPACE = 717,
    ERROR_LAUNCH = 719
};

typedef enum group_state {
    GROUP_READY,
    GROUP_YIELDED,
    GROUP_AT_COLLECTIVE,
    GROUP_AT_BARRIER
} group_state;

/* The lanes of a warp that are at one place. The deepest in calls goes first, and then the one that
 * is furthest behind, so that lanes which took different branches meet again. */
typedef struct lane_group {
    uint32_t lanes, position, depth;
    group_state state;
} lane_group;

typedef struct warp {
    char *banks[2]; /* its registers, and the launch's constants */
    struct worker *worker;
    struct thread_block *block;
    uint32_t index, live, carries, group_count, at_cluster_barrier;
    int barrier;                  /* that it waits at, or -1 */
    bool has_polled, has_written; /* since its last backward branch */
    uint32_t loops, polls;
    uint64_t polled, polled_before; /* sums of addresses, in this pass of a loop and the last */
    uint64_t clock;
    unsigned char *local; /* each lane's local memory, one after the other */
    uint32_t local_bytes;
    LIST(uint64_t) * stacks; /* each lane's calls; NULL until there is one */
    lane_group groups[LANES];
    uint16_t last_errors[LANES]; /* of the runtime */
} warp;

typedef struct barrier {
    uint32_t warps, warps_expected, threads, threads_true;
} barrier;

typedef struct thread_block {
    uint64_t index, steps;
    uint64_t checks,
        touched; /* of a long one: how often it was looked at, and what was seen last */
    uint32_t place[3];
    uint32_t live_warps, barriers_in_use; /* a bit for each */
    bool has_advanced, has_yielded;       /* in this round of its warps */
    barrier barriers[BARRIERS];
    unsigned char *shared;
    warp *warps;
} thread_block;

typedef enum access_mode { ACCESS_READ, ACCESS_WRITE, ACCESS_ATOMIC } access_mode;

typedef struct window {
    vl_window given;
    uint64_t base; /* given.address, rounded down so that no access straddles a byte of marks */
    uint32_t low, high; /* from `base` */
    uint8_t *marks[2];  /* a bit for each byte from `base` that was read, and written */
    bool has_atomics;
    uint64_t *sectors[2]; /* the same for each 32 bytes, where they were used whole */
} window;

typedef struct use {
    size_t window;
    vl_stripes where;
    bool is_written, is_changed; /* they differ for atomics, which count as reads */
} use;

typedef struct texture_use {
    uint64_t handle;
    vl_texture texture;
} texture_use;

/* All that a run used. */
typedef struct footprint {
    LIST(vl_window) windows;
    LIST(use) uses;
    LIST(texture_use) textures;
    bool is_whole; /* it ended soundly, and depended on and changed nothing else */
} footprint;

/* What a worker remembers of one instruction that reaches global memory. */
typedef struct site {
    window *window;
    bool knows_home, has_touched_home;
    uint64_t origin, home, home_bytes; /* the argument behind its addresses, and that allocation */
    uint64_t stray_block;
    vl_misuse stray; /* its first access to another allocation */
} site;

typedef struct grid {
    const vl_launch *launch;
    const program *program;
    uint64_t block_count;
    uint32_t thread_count, warp_count, shared_start, shared_end;
    uint32_t cluster[3], cluster_size; /* a cluster's blocks have indices that follow on */
    footprint *used;
    char *constants;
    _Atomic uint64_t stopped_at; /* the first block that has failed or been given up */
    uint64_t wave_end, batch;
    uint64_t blocks_started; /* more than the wave has, if its blocks waited for later ones */
    /* Workers write these, so they share no cache line with the rest. */
    _Alignas(64) uint32_t workspace[4]; /* cooperative groups keep the grid's barrier there */
    pthread_mutex_t lock;               /* for the services and the footprint */
    _Atomic uint64_t next_block, steps;
} grid;

typedef struct parameter_buffer {
    vl_child child;
    bool is_taken;
    _Alignas(16) unsigned char bytes[VL_CHILD_PARAMETER_BYTES];
} parameter_buffer;

typedef struct worker {
    grid *grid;
    uint64_t steps, unshared_steps; /* not yet added to the block's, and to the grid's */
    uint64_t clock;
    site *sites;
    void *window_tree;
    LIST(window *) windows;
    window *recent[RECENT_WINDOWS];
    LIST(thread_block *) blocks; /* those that are resident, then spare ones */
    thread_block *running;
    const vl_texture *texture; /* the last that was used */
    uint64_t texture_handle;
    uint64_t ending_block, misuse_block, idle_steps;
    bool has_lasting_effects; /* beside stores: atomics, printing and the heap */
    bool has_advanced;        /* in this round of its resident blocks */
    vl_outcome outcome;
    LIST(parameter_buffer *) buffers;
    LIST(char) last_words; /* what an assert has printed, or a printf is printing */
    arena scratch;         /* for one instruction, which may stop at any access */
    jmp_buf stop;
    _Alignas(32) unsigned char nowhere[64]; /* what a stray access touches */
} worker;

static inline void *vector_in(char *const *banks, slot at) {
    return banks[at & SLOT_CONSTANT] + (at & ~(slot)SLOT_FLAGS);
}

static inline void *vector_at(const warp *on, slot at) { return vector_in(on->banks, at); }

static inline uint64_t get(const warp *on, slot at, unsigned lane) {
    const void *values = vector_at(on, at);
    return at & SLOT_WIDE ? ((const uint64_t *)values)[lane] : ((const uint32_t *)values)[lane];
}

static inline void set(const warp *on, slot at, unsigned lane, uint64_t bits) {
    if (at & SLOT_WIDE)
        ((uint64_t *)vector_at(on, at))[lane] = bits;
    else
        ((uint32_t *)vector_at(on, at))[lane] = (uint32_t)bits;
}

static inline void fill(const warp *on, slot narrow, uint32_t bits) {
    __m256i *values = vector_at(on, narrow);
    values[0] = values[1] = values[2] = values[3] = _mm256_set1_epi32((int)bits);
}

/* An operand that is not there reads as zero, and a result that is not there goes nowhere. */
static inline uint64_t input(const warp *on, const instruction *in, unsigned group,
                             unsigned element, unsigned lane) {
    if (element >= group_size(in, group)) return 0;
    return get(on, in->operands[in->group_starts[group] + element], lane);
}

static inline void output(const warp *on, const instruction *in, unsigned element, unsigned lane,
                          uint64_t bits) {
    if (in->has_result && element < group_size(in, 0)) set(on, in->operands[element], lane, bits);
}

static inline uint64_t truth(bool holds) { return holds ? UINT32_MAX : 0; }
static inline void charge(const warp *on, uint64_t steps) { on->worker->steps += steps; }
static inline void charge_lanes(const warp *on, uint32_t lanes, uint64_t each) {
    charge(on, each * (uint64_t)__builtin_popcount(lanes));
}

static inline uint32_t true_lanes(const float *predicate) {
    uint32_t lanes = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < LANES; i += 8)
        lanes |= (uint32_t)_mm256_movemask_ps(_mm256_load_ps(predicate + i)) << i;
    return lanes;
}

/* stops.c */
_Noreturn void stop(worker *self, vl_ending ending, int error, const char *cause);
_Noreturn void stop_for_lack(const warp *on, const char *what);
vl_misuse misuse_at(const warp *on, const instruction *in, unsigned lane, vl_misuse_kind kind);
/* Returns only if `error` is 0, as it is where hardware would not notice. */
void note_misuse(const warp *on, vl_misuse misuse, int error);
/* Adds up the steps, and stops if there are too many. */
void settle_steps(worker *self);
void share_steps(worker *self);

/* grid.c */
void run_grid(const vl_launch *launch, vl_outcome *outcome, footprint *used);
void free_footprint(footprint *freed);

/* hoisting.c */
void hoist_invariants(program *code);

/* clusters.c. NULL unless that block is running. */
thread_block *block_of_rank(const warp *on, uint32_t rank);
void run_cluster_barrier(warp *on, const instruction *in, lane_group here);

/* accesses.c. Sets the handler of a load or a store, its address in `a` and its value in `d`. */
void choose_access(instruction *in);

/* blocks.c. Runs the blocks up to `end`. It returns early only through stop(). */
void run_blocks(worker *self, uint64_t first, uint64_t end);
void free_blocks(worker *self);

/* warps.c */
void park(warp *on, lane_group parked);
void run_warp(warp *on);

/* barriers.c */
/* For a warp whose live lanes are all at barriers. */
void arrive_at_barrier(warp *on);
void open_barrier_if_complete(thread_block *in, unsigned number);

/* A warp goes no further while its `barrier` is set. */
static inline void join_barrier(warp *on, unsigned number, uint32_t warps_expected) {
    barrier *reached = &on->block->barriers[number];
    reached->warps++;
    reached->warps_expected = warps_expected;
    on->barrier = (int)number;
    on->block->barriers_in_use |= 1U << number;
    on->block->has_advanced = true;
}
void note_warp_exit(thread_block *in);

/* collectives.c */
/* Runs it if all its members are among `lanes`. */
bool try_collective(warp *on, const instruction *in, uint32_t lanes);
/* Runs those that the waiting groups complete between them. */
bool release_collectives(warp *on);

/* calls.c. These park the lanes wherever they go next. */
void run_call(warp *on, const instruction *in, lane_group callers);
void run_return(warp *on, lane_group returning);
void reserve_local(warp *on, uint64_t bytes);

/* tensor_copies.c. Returns the bytes of the box. */
uint32_t copy_tensor(warp *on, const instruction *in, unsigned lane);

/* system_calls.c */
void run_system_call(warp *on, const instruction *in, const char *name, uint32_t lanes);

/* device_runtime.c. NULL unless the address is in one that has been given out. */
unsigned char *parameter_buffer_at(const worker *self, uint64_t address);

/* windows.c */
/* Checks and notes an access, and gives the host's address for it. */
unsigned char *locate(warp *on, const instruction *in, unsigned lane, space within,
                      uint64_t address, unsigned bytes, access_mode mode);
/* Gives the instruction's site the window that holds the address, if there is one. */
vl_lookup aim_site(warp *on, const instruction *in, unsigned lane, uint64_t address, unsigned bytes,
                   access_mode mode);
void forget_window_at(worker *self, uint64_t address);
/* Moves `other`'s marks into `self`'s windows. */
void merge_windows(worker *self, worker *other);
void report_windows(worker *self);
void free_windows(worker *self);

/* marks.c. Offsets are from the window's base. */
uint8_t *new_marks(window *used, bool written);
void mark_bytes(window *used, bool written, uint32_t offset, uint32_t bytes);
/* Whether a byte near those is both uncomputed and still unwritten. */
bool may_be_unknown(window *in, uint32_t offset, uint32_t bytes);
void add_marks(window *to, const window *from);
void report_marks(grid *all, window *of, bool written);
uint64_t count_marked_bytes(const window *of);
void free_marks(window *of);

static inline uint8_t *marks_of(window *used, bool written) {
    return used->marks[written] ? used->marks[written] : new_marks(used, written);
}

/* Up to 64 of them. */
static inline void set_bits(uint64_t *words, uint32_t first, uint32_t count) {
    const uint64_t ones = low_bits(UINT64_MAX, count);
    words[first / 64] |= ones << first % 64;
    if (first % 64 + count > 64) words[first / 64 + 1] |= ones >> (64 - first % 64);
}

static inline void mark_run(window *used, bool written, uint32_t offset, uint32_t bytes) {
    if (used->sectors[written] && (offset | bytes) % SECTOR_BYTES == 0)
        set_bits(used->sectors[written], offset / SECTOR_BYTES, bytes / SECTOR_BYTES);
    else
        mark_bytes(used, written, offset, bytes);
}

/* For bytes that are aligned to their number, which is a power of two up to 32. */
static inline void mark(uint8_t *marks, uint32_t offset, unsigned bytes) {
    if (bytes <= 8)
        marks[offset / 8] |= (uint8_t)(((1U << bytes) - 1) << offset % 8);
    else if (bytes == 16)
        memset(marks + offset / 8, 0xff, 2);
    else
        memset(marks + offset / 8, 0xff, 4);
}

/* Of the operand in brackets that is the instruction's first. */
static inline uint64_t address_in(const warp *on, const instruction *in, unsigned group,
                                  unsigned lane) {
    return input(on, in, group, 0, lane) + (uint64_t)in->offset;
}

/* vector_forms.c. NULL if it has none. `widths` gets a bit for each operand that has 64 bits. A
 * conversion may take its input from the low part of a wide register. */
vector_form *find_vector_form(const instruction *in, bool is_in_wide_register, unsigned *widths);

handler run_scalar, run_cluster_query, run_atomic, run_copy, run_mbarrier, run_texture,
    run_texture_query, run_surface, run_matrix_instruction;

#endif
