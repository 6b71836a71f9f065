/* cuRAND's sequences, in its default ordering. A generator has thousands of lanes, each with a
 * subsequence of its own, and each value or pair of values comes from the next lane in turn. */
#ifndef VL_CURAND_SEQUENCES_H
#define VL_CURAND_SEQUENCES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum engine { XORWOW, MRG32K3A, PHILOX, OTHER_ENGINE } engine;
typedef enum distribution { BITS, UNIFORM, NORMAL, LOG_NORMAL } distribution;

enum { NEW_SEED = 1, NEW_OFFSET = 2, NEW_DIMENSIONS = 4 };

typedef struct request {
    engine engine;
    uint64_t seed, offset;
    uint64_t first_lane;
    size_t length;
    distribution distribution;
    bool is_double;
    double mean, deviation;
    void *real;                   /* the real library's generator, for OTHER_ENGINE */
    unsigned dimensions, changes; /* the second says what was set since the last draw */
} request;

/* The size of the state, which is what the real library allocates. */
size_t state_bytes(engine kind);
uint64_t lane_count(engine kind);
uint64_t lanes_used(const request *r);

/* Each is a vl_library_call's `compute`. The memory is the state, and then the output. */
void seed_lanes(void *const *memory, const void *parameters);
void draw_values(void *const *memory, const void *parameters);

#endif
