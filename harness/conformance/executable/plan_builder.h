/* Building the plans of the cases. */
#ifndef VL_EXECUTABLE_PLAN_BUILDER_H
#define VL_EXECUTABLE_PLAN_BUILDER_H

#include "conformance/framework/stream_holds.h"

#include <vramlab/executable_ops.h>

#define ROOT ((vl_shape_index){0})
#define AT(...)                                                                                    \
    ((vl_shape_index){sizeof((int32_t[]){__VA_ARGS__}) / sizeof(int32_t), {__VA_ARGS__}})

typedef enum phase { PREPARE = 1, INITIALIZE, EXECUTE } phase;

#define PROBE_FAILURE_TEXT "the probe was told to fail"

/* A custom thunk that notes what it is given. */
typedef struct probe {
    vl_thunk *thunk;
    phase fails_in;    /* with VL_ERR_NOT_FOUND */
    bool holds_stream; /* on its stream; it becomes the fake allocator's guard */
    void (*also)(struct probe *self);

    int number; /* among its plan's probes */
    unsigned runs;
    void *stream, *addresses[24];
    bool found_guard_held;
} probe;

/* Such as "p0 p1 i0 i1 e0 ": each phase of each probe, as it was called. */
extern char phase_log[256];

/* A plan with room to grow. It lasts to the end of the case. */
typedef struct test_plan {
    vl_plan plan;
    vl_allocation allocations[24];
    vl_constant constants[8];
    vl_output outputs[8];
    vl_thunk thunks[16], nested[16];
    vl_slice slices[96];
    probe probes[16];
    unsigned char contents[8][1024];
    size_t nested_count, slice_count, probe_count;
} test_plan;

/* Empty, with no code, and for device 0. */
test_plan *new_test_plan(void);

/* These return the allocation's index. */
int32_t add_allocation(test_plan *to, vl_role role, int64_t bytes);
int32_t add_parameter(test_plan *to, int32_t parameter, int64_t bytes);
/* Its content is `content_bytes` of `value`. With `bytes` 0 it has no allocation. */
int32_t add_constant(test_plan *to, const char *symbol, int64_t bytes, size_t content_bytes,
                     int value);

vl_output *add_output(test_plan *to, vl_shape_index index, int32_t allocation);
vl_output *add_alias(test_plan *to, vl_shape_index index, int32_t allocation, vl_alias_kind kind);

vl_slice whole(const test_plan *of, int32_t allocation);
vl_thunk *add_copy(test_plan *to, uint32_t stream, vl_slice source, vl_slice target);
vl_thunk *add_memset(test_plan *to, uint32_t stream, int32_t allocation, int value);
vl_thunk *add_wait(test_plan *to, uint32_t stream, uint32_t waits_for);
/* A kernel of the module that does what a memset does, to at most 1024 bytes. */
vl_thunk *add_stamp(test_plan *to, uint32_t stream, int32_t allocation, int value);
/* It stores its slice's address in *noted. */
vl_thunk *add_callback(test_plan *to, uint32_t stream, int32_t allocation, void *_Atomic *noted);
probe *add_probe(test_plan *to, uint32_t stream, const vl_slice *slices, size_t count);
/* With a slice for the whole of each allocation so far. */
probe *add_probe_of_all(test_plan *to);
/* Moves the last so many thunks into a sequence. */
vl_thunk *nest(test_plan *in, size_t count);

/* The module, in both forms, has the kernel "stamp" and these variables. */
#define TABLE "table"
#define SPARE "spare"
#define PRESET "preset" /* on a GPU, it starts with PRESET_BYTE */
#define ONLY_IN_TEXT "only_in_text"
#define ONLY_IN_BINARY "only_in_binary"
#define TABLE_BYTES 320
#define SPARE_BYTES 448
#define PRESET_BYTES 4
#define PRESET_BYTE 7

void add_text(test_plan *to);
void add_binary(test_plan *to);

#endif
