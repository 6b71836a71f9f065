/* For the rules of our own strategies, decorators and facade. Each binds a subject that names its
 * contract, and reaches the part through the functions of its public header, which the subject's
 * library must export. */
#ifndef VL_PARTS_H
#define VL_PARTS_H

#include "conformance/allocator/fixture.h"

#include <vramlab/facade.h>

#define OPTIONS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* From any call into the library that is given &part_error. */
extern vl_error part_error;
void expect_status(vl_status found, vl_status expected, const char *of_what);
#define EXPECT_OK(call) expect_status(call, VL_OK, #call)
void expect_mention(const vl_error *error, const char *text);
void expect_bytes(uint64_t found, uint64_t expected, const char *of_what);

/* Each puts something on the fixture in place of the subject. The first destroys what was there.
 */
void start_part(const vl_allocator_ops *ops, const char *const *options);
void use_instance(vl_allocator instance);

/* A source of known addresses with no memory behind them. Safe from any thread. */
typedef struct counting_source {
    vl_allocator_ops ops;
    uint64_t next_address; /* blocks follow one another with no gap */
    _Atomic uint64_t capacity, held, refusals;
    vl_status refusal;
    void (*_Atomic after_refusal)(void);
    uint64_t last_bytes;
} counting_source;

extern counting_source source;
#define SOURCE_BASE ((uint64_t)1 << 40)

/* Starts it afresh, and has the fixture create on it and check nothing against the ledger. */
vl_allocator use_counting_source(void);
/* Compares its calls since the last time with a list such as "+512 !1024 -512": granted, refused
 * and given back. */
void expect_source_calls(const char *expected, const char *of_what);

/* The same for the subject's calls at these points, as "alloc.vmm vmm.map". */
void trace_cuda_calls(vl_point_set points);
void expect_cuda_calls(const char *expected, const char *of_what);

#define DEVICE_0 ((vl_place){VL_MEMORY_DEVICE, 0})
#define PINNED ((vl_place){VL_MEMORY_PINNED, 0})
#define HOST ((vl_place){VL_MEMORY_HOST, 0})
/* Host and pinned chunks of 32 MiB and 2 MiB. */
#define SMALL_HOST "host_memory_bytes=1073741824"

extern vl_facade *facade;
/* Destroys the one before. Its calls are counted, and can be failed, from here on. */
vl_status try_start_facade(vl_facade_config config);
void start_facade(const char *const *options);
vl_status try_allocate(vl_place place, size_t bytes, void *stream, vl_allocation **made);
vl_allocation *allocate_at(vl_place place, size_t bytes, void *stream);
void free_allocation(vl_allocation *freed);
uint64_t release_place(vl_place place);
uint64_t reserved_at(vl_place place);

#endif
