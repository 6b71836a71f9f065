/* What the executable's cases work with: calls into the subject, and judgements of what it did. */
#ifndef VL_EXECUTABLE_FIXTURE_H
#define VL_EXECUTABLE_FIXTURE_H

#include "conformance/framework/case.h"
#include "conformance/framework/device.h"
#include "conformance/framework/faults.h"
#include "conformance/framework/stream_holds.h"
#include "fake_allocator.h"
#include "plan_builder.h"

#include <string.h>

extern vl_executable_ops ops;

/* Those of the next run: device 0's main stream, the fake allocator as a blocking allocator, and
 * the lender.
 */
extern vl_run_options options;
extern int devices_in_use;

void start_fixture(void);
/* With a second device, if there is one. A case that starts so ends with need_both_devices(). */
void start_fixture_on_two(void);
void need_both_devices(void);
/* Whether the allocator of later runs frees in stream order. */
void order_frees(bool ordered);

typedef struct answer {
    vl_status status;
    vl_error error;
    vl_executable *executable;
    vl_result *result;
    const vl_resolved_constant *map;
    size_t map_count;
} answer;

/* A list and its length, for the functions that take arguments. */
#define ARGUMENTS(...)                                                                             \
    (const vl_argument[]){__VA_ARGS__}, sizeof((vl_argument[]){__VA_ARGS__}) / sizeof(vl_argument)
#define EACH_OF(array) array, VL_COUNT(array)
#define NO_ARGUMENTS NULL, 0

answer try_create_from(const test_plan *from);
answer try_resolve(vl_executable *executable, void *stream);
answer try_run(vl_executable *executable, const vl_argument *arguments, size_t count);
answer try_run_borrowing(vl_executable *executable, const vl_argument *arguments, size_t count);

/* These fail the case unless the call succeeds. */
vl_executable *create_from(const test_plan *from);
answer resolve(vl_executable *executable);
vl_result *run(vl_executable *executable, const vl_argument *arguments, size_t count);
void drop(vl_result *result);
void dispose_of(vl_executable *executable);

vl_output_buffer output_at(const vl_result *result, vl_shape_index index);
/* Fails the case if the map lacks it. */
void *constant_at(const answer *resolved, int32_t allocation);

/* `what` is the subject of a sentence, such as "a run with a null parameter". */
void expect_status(const answer *got, vl_status wanted, const char *what);
void expect_in_message(const answer *got, bool is_there, const char *missing);
/* Where `text` has that number in decimal, and not as part of a longer one; else NULL. */
const char *find_number(const char *text, int64_t number);

/* Releases the holds and waits, and then reads the memory. */
void expect_bytes(const void *pointer, size_t bytes, int value, const char *what);
/* Gives a GPU time to do the work that is behind no hold, as the simulator has already. */
void let_loose_work_end(void);
/* Only the simulator can tell. */
void expect_no_race(void);

/* What the subject has asked of CUDA, from the start of the case. */
typedef struct copy_seen {
    uint64_t to, bytes;
} copy_seen;

typedef struct observed_calls {
    _Atomic unsigned loads, unloads, copy_count;
    copy_seen copies[256]; /* the first so many */
} observed_calls;

extern observed_calls seen;
unsigned copies_of_size(uint64_t bytes);
/* The device memory that it has from CUDA itself. */
uint64_t bytes_held(void);

/* Calls `trial` again and again. Between its begin_faults() and end_faults(), the first, second...
 * call to those points, or to the fake allocator, the lender or a probe, fails: once, and then for
 * good. */
void sweep_faults(vl_point_set points, void (*trial)(void));
void begin_faults(void);
/* Returns whether any call failed. */
bool end_faults(void);
/* For the suite's own callbacks: whether this call is to fail. */
bool fault_is_due(const char *call);

/* All but the calls without which nothing can be given back. */
#define SWEPT_POINTS                                                                               \
    (VL_ALL_POINTS & ~(NEEDED_TO_CLEAN_UP | VL_ONLY(MODULE_UNLOAD) | VL_ONLY(DEVICE_INIT)))
#define WAIT_POINTS (VL_ONLY(STREAM_SYNC) | VL_ONLY(EVENT_SYNC) | VL_ONLY(DEVICE_SYNC))

enum { RACERS = 8 };

/* Runs `body` on that many threads at once. Each has a stream of its own, on each device in turn.
 */
void race(void (*body)(int racer, const vl_run_options *own));

#endif
