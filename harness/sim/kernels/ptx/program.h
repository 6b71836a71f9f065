/* A kernel and all the functions that it may call, as one array of instructions. */
#ifndef VL_PTX_PROGRAM_H
#define VL_PTX_PROGRAM_H

#include "instruction.h"

#include "sim/kernels/images/image.h"

/* Shared memory starts with this much that the system keeps, as from compute capability 8.0 on. */
enum { RESERVED_SHARED_BYTES = 1024, MOST_LOCAL_BYTES = 512 << 10 };

typedef enum __attribute__((packed)) value_kind {
    VALUE_REGISTER,
    VALUE_IMMEDIATE,
    VALUE_ARGUMENT, /* `number` is its offset among the kernel's parameters */
    VALUE_VARIABLE, /* the address of the one with this index */
    VALUE_SPECIAL
} value_kind;

/* Special registers that are the same for all of a launch's warps. */
typedef enum special {
    SPECIAL_BLOCK_SIZE,                         /* x, y and z */
    SPECIAL_GRID_SIZE = SPECIAL_BLOCK_SIZE + 3, /* the same */
    SPECIAL_CLUSTER_SIZE = SPECIAL_GRID_SIZE + 3,
    SPECIAL_CLUSTERS = SPECIAL_CLUSTER_SIZE + 3,
    SPECIAL_LANE = SPECIAL_CLUSTERS + 3,
    SPECIAL_LANE_EQ,
    SPECIAL_LANE_LE,
    SPECIAL_LANE_LT,
    SPECIAL_LANE_GE,
    SPECIAL_LANE_GT,
    SPECIAL_MULTIPROCESSORS,
    SPECIAL_DYNAMIC_START,
    SPECIAL_DYNAMIC_BYTES,
    SPECIAL_SHARED_BYTES,
    SPECIAL_WORKSPACE_HIGH, /* of a cooperative launch */
    SPECIAL_WORKSPACE_LOW,
    SPECIAL_RANKS,
    SPECIAL_HAS_CLUSTERS
} special;

/* Every program's first values. The engine fills the registers among them. */
enum {
    FIXED_ZERO,
    FIXED_SINK, /* for results that nothing wants */
    FIXED_NARROW_SINK,
    FIXED_FRAME, /* where the function's local variables start */
    FIXED_THREAD,
    FIXED_WARP = FIXED_THREAD + 3,
    FIXED_BLOCK, /* this and those below are the same for all of a block's threads */
    FIXED_CLUSTER = FIXED_BLOCK + 3,
    FIXED_IN_CLUSTER = FIXED_CLUSTER + 3,
    FIXED_RANK = FIXED_IN_CLUSTER + 3,
    FIXED_MULTIPROCESSOR,
    FIXED_COUNT
};

typedef struct value {
    value_kind kind;
    bool is_wide;
    data_type type; /* of an argument, or a declared register */
    uint64_t number;
} value;

/* Part of a function's frame, in local memory. */
typedef struct frame_part {
    uint32_t offset, bytes;
} frame_part;

typedef struct function {
    const symbol *symbol;
    uint32_t entry, end, frame_bytes;
    frame_part result;
    LIST(frame_part) parameters;
    LIST(slot) registers; /* which a recursive call saves */
} function;

enum { CALLEE_IS_COMPUTED = UINT32_MAX };

typedef struct call {
    uint32_t caller, callee;
    frame_part result;
    LIST(frame_part) arguments;
} call;

typedef struct constant {
    value value;
    slot slot;
} constant;

typedef struct program {
    vl_code code; /* first, so that one converts to the other */
    LIST(instruction) instructions;
    LIST(slot) operands;
    LIST(value) values;
    LIST(function) functions; /* the kernel is the first */
    LIST(call) calls;
    LIST(uint32_t) jump_tables; /* each is a count, then its targets */
    LIST(const vl_symbol *) variables;
    uint32_t dynamic_shared_start;
    bool uses_reserved_shared, is_malformed;
    char problem[VL_KERNEL_TEXT_BYTES];
    arena memory;

    /* From finish_program(). */
    LIST(instruction) hoisted;
    LIST(constant) constants;
    LIST(uint64_t) store_origins;
    slot fixed[FIXED_COUNT];
    uint32_t fixed_in_use; /* a bit for each */
    uint32_t register_bytes, constant_bytes, site_count;
    bool needs_order; /* its blocks affect each other, so they run one at a time */
} program;

/* functions.c. It never fails, but the program may have an obstacle. */
program *build_program(vl_image *image, const symbol *kernel);
void free_program(program *freed);

/* statements.c. One spelling for each meaning, such as "mul.wide.s32"; it leaves out ".rn". */
void spell(const instruction *in, char *spelling, size_t size);

/* contraction.c */
void contract_products(program *code);

/* origins.c */
void trace_origins(program *traced);
/* The group that is the address which the instruction reads or writes in global memory, or -1. */
int address_group(const instruction *in);

#endif
