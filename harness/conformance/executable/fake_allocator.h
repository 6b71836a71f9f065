/* The allocator and the streams that the suite gives a run.
 *
 * The allocator logs all that it is asked, and never gives an address out twice. It fills a block
 * when it is freed, as soon as its kind of allocator could reuse it, so that work which comes later
 * is a race on the simulator and wrong data on a GPU. Any bad free fails the case at once. */
#ifndef VL_EXECUTABLE_FAKE_ALLOCATOR_H
#define VL_EXECUTABLE_FAKE_ALLOCATOR_H

#include "conformance/framework/stream_holds.h"

#include <vramlab/executable_ops.h>

enum { BLOCK = 1024, FREED_BYTE = 0xDD };

#define REFUSAL_TEXT "the suite's allocator was told to refuse"
#define FREE_FAILURE_TEXT "the suite's allocator was told to fail this free"

typedef struct fake_block {
    vl_request request;
    char *pointer;
    bool is_borrowed, is_freed;
} fake_block;

/* Requests count from 1 in each run. */
typedef struct fault_settings {
    size_t refused;
    vl_status refusal;
    size_t skewed, skew;   /* that request's block lies so much further on, up to 256 bytes */
    unsigned failed_frees; /* so many more fail: the first as STATE, and the rest as BACKEND */
    stream_hold guard;     /* while it is held, work is pending that a blocking free would harm */
} fault_settings;

extern fault_settings fake_faults;

/* The device must be current. */
void open_fake_allocator(int device);
vl_allocator fake_allocator(bool frees_in_stream_order);

/* Each run begins one. */
void begin_request_log(void);
size_t requests_made(void);
/* What the run was given, from 0. */
const fake_block *block_of_run(size_t position);
size_t blocks_still_held(void);
bool is_freed(const void *pointer);
/* Makes later runs get the addresses that they would have got at the last mark. */
void mark_addresses(void);
void rewind_addresses(void);

/* The caller's own, on device 0, and filled with `value`. */
vl_argument borrowed(int32_t parameter, size_t bytes, int value);
vl_argument donated(int32_t parameter, size_t bytes, int value);
vl_argument donated_from(void *stream, int32_t parameter, size_t bytes, int value);
/* Frees a donated one that is still the caller's. */
void take_back(const vl_argument *argument);

void *main_stream(int device);
void *make_stream_on(int device);

typedef struct loans {
    unsigned made, out;
} loans;

extern loans lent;
vl_stream_lender the_lender(void);
bool is_lenders(const void *stream);

#endif
