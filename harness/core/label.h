/* What a block of memory is for, as far as a framework's hooks can tell. */
#ifndef VL_LABEL_H
#define VL_LABEL_H

#include <stdbool.h>
#include <stdint.h>

/* The numbers are part of the capture format. */
typedef enum vl_memory_role {
    VL_ROLE_OUTSIDE, /* taken from CUDA itself, and so no tensor */
    VL_ROLE_WEIGHTS,
    VL_ROLE_GRADIENTS,
    VL_ROLE_OPTIMIZER,
    VL_ROLE_ACTIVATIONS,
    VL_ROLE_TEMPORARIES,
    VL_ROLE_OTHER,
    VL_ROLE_COUNT
} vl_memory_role;

/* A module is known by the number of its name in the capture; 0 is none. */
typedef struct vl_label {
    uint32_t module, birth_module;
    uint32_t node; /* from 1, the number of the autograd node that last saved it; else 0 */
    uint8_t role;
} vl_label;

static inline bool vl_is_model_state(unsigned role) {
    return role >= VL_ROLE_WEIGHTS && role <= VL_ROLE_OPTIMIZER;
}

#endif
