/* What the stand-in and its helper say to each other, over a socket. A request is a header, the
 * device's properties as JSON, and a graph's descriptors, each after those that it refers to. The
 * reply is a ranking. */
#ifndef VL_CUDNN_PROTOCOL_H
#define VL_CUDNN_PROTOCOL_H

#include <stdint.h>

enum { MOST_ENGINES = 64, MOST_KNOBS = 48, MOST_DESCRIPTORS = 1024 };

typedef struct request_header {
    int32_t heuristic_mode;
    uint32_t device_bytes, descriptor_count;
} request_header;

typedef struct descriptor_header {
    int32_t kind;
    uint32_t attribute_count;
} descriptor_header;

/* Its values follow. A descriptor is sent as its place in the request, in 64 bits. */
typedef struct attribute_header {
    int32_t name, type;
    uint64_t count;
} attribute_header;

typedef struct engine {
    int32_t number;            /* cuDNN's own, or -1 for an estimate */
    uint16_t notes, behaviors; /* a bit for each numerical note, and for each behavior note */
    uint64_t workspace;
    int16_t knobs[MOST_KNOBS]; /* by type; -1 for those that it lacks */
} engine;

typedef struct ranking {
    uint64_t refused_device; /* nonzero if cuDNN could not read the properties */
    uint64_t count;
    engine engines[MOST_ENGINES]; /* the best first */
} ranking;

#endif
