/* What the device model exports beside the driver API, for the shim and the simulated runtime. */
#ifndef VL_MODEL_HOST_H
#define VL_MODEL_HOST_H

#include "core/findings.h"
#include "core/session.h"
#include "values.h"

#include <stdlib.h>
#include <string.h>

/* How the model learns what machine it is, and reports what makes a run less than real. */
typedef struct vl_model_host {
    const vl_machine *machine;
    uint32_t (*stack_here)(void);
    void (*finding)(const vl_finding *finding);
    void (*skipped_launch)(void);
    void (*unimplemented)(const char *name);
    void (*unintercepted)(const char *path);
    void (*race)(const char *message);
    void (*read)(vl_read_kind kind, const char *cause); /* of bytes that are not computed */
    void (*break_device)(int error); /* later calls fail with it, as after a sticky rule */
    bool (*was_last_allocation_refused)(void);
    void (*out_of_memory)(void);
    bool (*change_overhead)(int device, vl_overhead before, vl_overhead after);
} vl_model_host;

/* `host` must last. */
VL_API const struct vl_model_controls *vl_model_attach(const vl_model_host *host);

/* Reports `name`, once, and returns CUDA's "not supported". `name` must last. */
VL_API int vl_model_unimplemented(const char *name);

/* The simulator cannot go on without its own records. The run then proves nothing, and says so. */
VL_API _Noreturn void vl_model_out_of_memory(void);

/* cuDeviceGetAttribute, unseen by the shim. */
VL_API int vl_model_attribute(int *value, int attribute, int device);

/* What nvcc's generated code registers. A kernel has no `bytes`, and its key is its CUfunction. The
 * wrapper and the names must last until the binary is unregistered. */
VL_API void *vl_model_register_binary(const void *wrapper);
VL_API void vl_model_unregister_binary(void *binary);
VL_API void vl_model_register(void *binary, const void *key, const char *name, size_t bytes,
                              void **managed_pointer);
VL_API const char *vl_model_registered_name(const void *kernel); /* NULL if it is none */
/* These two use the current context, and return a CUresult. The first sets each managed_pointer. */
VL_API int vl_model_place_managed(void *binary);
VL_API int vl_model_variable(const void *key, uint64_t *address, size_t *bytes);
/* A stand-in's own small variable in the current context, made at first use. Returns a CUresult. */
VL_API int vl_model_library_variable(const void *key, size_t bytes, uint64_t *address);

/* UUIDs and PCI addresses follow a card's place in the machine, whatever CUDA calls it. */
static inline void vl_model_uuid(int card, uint8_t *uuid) {
    static const uint8_t first[VL_UUID_BYTES] = {0x51, 0x00, 0x00, 0x00, 0x76, 0x72,
                                                 0x61, 0x6d, 0x6c, 0x61, 0x62};
    for (int i = 0; i < VL_UUID_BYTES; i++) uuid[i] = first[i];
    uuid[3] = (uint8_t)card;
}

#define VL_MODEL_UUID_FORMAT "GPU-510000%02x-7672-616d-6c61-620000000000"
#define VL_MODEL_PCI_FORMAT "0000:%02x:00.0" /* of the card's number plus one */
enum { VL_MODEL_CUDA_VERSION = 13000 };

/* The card at "domain:bus:device.function" or "bus:device.function"; -1 for none. */
static inline int vl_model_card_at(const char *pci_address) {
    const char *first = strchr(pci_address, ':'), *last = strrchr(pci_address, ':');
    const long bus = first ? strtol(first == last ? pci_address : first + 1, NULL, 16) : 0;
    return bus > 0 && bus <= VL_MAX_DEVICES ? (int)bus - 1 : -1;
}

/* A hint that lets the model fetch its records of a block while the shim fetches its own. */
VL_API void vl_model_expect_free(uint64_t address);

#endif
