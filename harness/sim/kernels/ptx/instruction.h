/* An instruction, as the decoder makes it and the engine runs it. */
#ifndef VL_PTX_INSTRUCTION_H
#define VL_PTX_INSTRUCTION_H

#include "types.h"

enum { LANES = 32, MOST_GROUPS = 8, MOST_OPERANDS = 200 };

typedef enum __attribute__((packed)) opcode {
#define OPCODE(name, ...) OP_##name,
#include "opcodes.def"
#undef OPCODE
    /* The decoder makes these. */
    OP_PACK,
    OP_UNPACK,
    OP_CLOCK,
    OP_SYNC_WARP,
    OP_CLUSTER_BARRIER,
    OP_NOTHING,
    OP_UNSUPPORTED
} opcode;

// clang-format off
#define MODIFIERS(X) \
    X(rn) X(rz) X(rm) X(rp) X(rna) X(rni) X(rzi) X(rmi) X(rpi) X(approx) X(full) X(ftz) X(sat) \
    X(satfinite) X(relu) X(NaN) X(xorsign) X(abs) X(cc) X(wide) X(pack) \
    X(eq) X(ne) X(lt) X(le) X(gt) X(ge) X(lo) X(ls) X(hi) X(hs) \
    X(equ) X(neu) X(ltu) X(leu) X(gtu) X(geu) X(num) X(nan) X(and) X(or) X(xor) \
    X(add) X(min) X(max) X(inc) X(dec) X(exch) X(cas) X(noftz) X(popc) \
    X(global) X(shared) X(local) X(const) X(param) X(to) X(volatile) X(cluster) X(v2) X(v4) X(v8) \
    X(up) X(down) X(bfly) X(idx) X(all) X(any) X(uni) X(ballot) X(arrive) X(red) X(warp) \
    X(l) X(r) X(clamp) X(wrap) X(shiftamt) X(f4e) X(b4e) X(rc8) X(ecl) X(ecr) X(rc16) \
    X(finite) X(infinite) X(number) X(notanumber) X(normal) X(subnormal) \
    X(x1) X(x2) X(x4) X(trans) X(row) X(col) X(a) X(b) X(c) X(d) X(g) X(load) X(store) X(mma) \
    X(mma_async) X(fence) X(1d) X(2d) X(3d) X(a1d) X(a2d) X(cube) X(acube) X(level) X(grad) \
    X(base) X(trap) X(zero) X(width) X(height) X(depth) \
    X(async) X(commit_group) X(wait_group) X(wait_all) X(bulk) X(bulk_group) X(tensor) X(tile) X(4d) X(5d) X(prefetch) X(read) X(mbarrier) X(noinc) \
    X(init) X(inval) X(arrive_drop) X(noComplete) X(expect_tx) X(complete_tx) X(test_wait) \
    X(try_wait) X(wait) X(parity) X(pending_count)
// clang-format on

#define AS_MODIFIER(name) MOD_##name,
typedef enum __attribute__((packed)) modifier { MODIFIERS(AS_MODIFIER) MODIFIER_COUNT } modifier;

typedef enum __attribute__((packed)) space {
    SPACE_GENERIC,
    SPACE_GLOBAL, /* constant memory too */
    SPACE_SHARED,
    SPACE_LOCAL /* and the parameters of calls */
} space;

/* Where the other spaces lie among generic addresses: above all that a process can map. */
#define SHARED_WINDOW ((uint64_t)0xf1 << 40)
#define LOCAL_WINDOW ((uint64_t)0xf2 << 40)
#define ARGUMENT_WINDOW ((uint64_t)0xf3 << 40)
#define PARAMETER_WINDOW ((uint64_t)0xf5 << 40) /* of kernels that a kernel launches */
/* From this bit, an address in another block's shared memory holds that block's rank, plus 1. */
enum { RANK_SHIFT = 24 };

/* The decoder writes the index of a value. finish_program() turns that into the offset of a vector
 * with an element for each lane, and these bits. A predicate is all ones or all zeros. */
typedef uint32_t slot;
enum { SLOT_CONSTANT = 1, SLOT_WIDE = 2, SLOT_FLAGS = 3 };

struct warp;
struct instruction;
/* Computes every lane. `d` may be one of the inputs. */
typedef void vector_form(void *d, const void *a, const void *b, const void *c);
typedef void handler(struct warp *on, const struct instruction *in, uint32_t lanes);

typedef enum __attribute__((packed)) step_kind {
    STEP_VECTOR,
    STEP_HANDLER,
    STEP_BRANCH,
    STEP_COLLECTIVE,
    STEP_BARRIER, /* one that all of the block waits at, and that gives no result */
    STEP_CONTROL
} step_kind;

typedef struct instruction {
    step_kind step;
    bool is_guarded, guard_is_negated;
    /* A vector form with no guard may write every lane: 1 if all the live lanes are at it, or 2
     * always, since no other lane needs what its register holds. */
    uint8_t plainness;
    opcode op;
    slot guard, d, a, b, c; /* the last four repeat operands, for the quick paths */
    union {
        vector_form *form;
        handler *handle;
    };
    int64_t offset;  /* added to the first operand in brackets */
    uint32_t target; /* of a branch, an instruction; of a call, its record; otherwise, its site */
    data_type types[4];
    space space;
    modifier comparison;
    uint8_t variant; /* which of several results; or a bit for each transposed or negated input */
    bool has_result, is_label;
    bool polls; /* it may be waiting for another thread's write */
    /* Operands come in groups: a register, a vector in braces, a pair or an address. */
    uint8_t group_count, group_starts[MOST_GROUPS + 1];
    uint16_t shape[3]; /* m, n and k; or the bits of each part that is packed or unpacked */
    uint32_t first_operand, wide_constants; /* the second has a bit for each operand */
    const slot *operands;
    uint64_t modifiers[(MODIFIER_COUNT + 63) / 64];
    uint64_t origin; /* of its address, as VL_FROM_ANYWHERE and the like */
    const char *file, *problem;
    uint32_t line;
} instruction;

static inline bool has_modifier(const instruction *in, modifier which) {
    return in->modifiers[which / 64] >> which % 64 & 1;
}
#define HAS(in, name) has_modifier(in, MOD_##name)

static inline unsigned group_size(const instruction *in, unsigned group) {
    if (group >= in->group_count) return 0;
    return (unsigned)(in->group_starts[group + 1] - in->group_starts[group]);
}

static inline unsigned operand_count(const instruction *in) {
    return in->group_starts[in->group_count];
}

static inline unsigned result_count(const instruction *in) {
    return in->has_result ? group_size(in, 0) : 0;
}

#endif
