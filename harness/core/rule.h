/* A fault rule: POINT[:KEY=VALUE,...]. Plain data, so that processes can share it. */
#ifndef VL_RULE_H
#define VL_RULE_H

#include "base/size.h"
#include "points.h"

typedef struct vl_rule {
    /* Which calls match. */
    vl_point_set points;
    vl_size min, max;
    int device;        /* -1 for any */
    char process[256]; /* a glob on the command line, or a rank; empty for any */
    char stack[256];   /* a glob on a frame; likewise */
    char call[512];    /* an extended glob on the driver function's name; likewise */
    uint64_t at;       /* the address of one stack; 0 for any */
    /* Which of the matching calls fail; 0 means not given. */
    uint64_t nth, from, every, count;
    uint64_t chance; /* out of VL_CERTAIN */
    /* How they fail. */
    int error; /* 0 for the point's own */
    bool sticky;
    /* What fails after a fault, whatever its `at`: every call, or the retries that are made beneath
     * the frame at this depth of its stack. */
    bool onward;
    uint64_t within;
} vl_rule;

#define VL_CERTAIN ((uint64_t)1000000000000000000U)

VL_API vl_status vl_rule_parse(const char *text, vl_rule *rule, vl_error *error);

/* A rule that says which calls match and how they fail, and leaves it to a sweep to choose them. */
VL_API vl_status vl_selector_parse(const char *text, vl_rule *rule, vl_error *error);

/* Whether the `ordinal`-th matching call, from 1, is chosen; `count` is the caller's to apply.
 * The answer depends on the arguments alone, so that a seed always picks the same calls. */
bool vl_rule_chooses(const vl_rule *rule, uint64_t ordinal, uint64_t seed);

#endif
