/* The simulated machine. A process reads it when it starts CUDA. */
#ifndef VL_MACHINE_H
#define VL_MACHINE_H

#include <stdbool.h>
#include <stdint.h>
#include <vramlab/status.h>

enum { VL_MOST_CARD_ATTRIBUTES = 24 };

typedef struct vl_machine {
    char card_name[64];
    uint64_t memory_bytes;   /* the total that CUDA reports */
    uint64_t reserved_bytes; /* the driver's own, which only NVML counts */
    /* A new context takes the first, and the second for each thread that the card can hold. */
    uint64_t context_bytes, context_thread_bytes;
    bool has_overheads;      /* contexts, code and streams take part of the card */
    uint64_t compute_budget; /* steps of work on the CPU, for each process; 0 for the default */
    int device_count;
    int compute_capability; /* 90 for 9.0 */
    bool integrated;
    bool lacks_peer_access; /* no card can use another's memory */
    /* Where the card differs from the model's own; `number` is a CUdevice_attribute. */
    struct {
        int number, value;
    } attributes[VL_MOST_CARD_ATTRIBUTES];
    int attribute_count;
} vl_machine;

/* Names: card-name; card-peers, 0 or 1; compute-budget; card-attribute, as NUMBER=VALUE; and, in
 * bytes, card-memory, card-reserved, card-context and card-context-thread. The last two also turn
 * the overheads on. */
vl_status vl_machine_set(vl_machine *machine, const char *name, const char *value, vl_error *error);

#endif
