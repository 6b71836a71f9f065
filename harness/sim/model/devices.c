/* What a card says about itself. */
#include "model.h"

#include <stdio.h>

#define ENTER_DEVICE(output, ordinal)                                                              \
    ENTER();                                                                                       \
    device *found = NULL;                                                                          \
    REQUIRE(output, INVALID_VALUE);                                                                \
    TRY(find_device(ordinal, &found))

/* By CUdevice_attribute, as an H200 reports them, less the features that the model lacks. The
 * machine says where its card differs. */
static int attributes[CU_DEVICE_ATTRIBUTE_MAX] = {
#include "h200_attributes.inc"
};

void set_attribute(int attribute, int value) {
    model_lock();
    attributes[attribute] = value;
    model_unlock(NULL);
}

int device_attribute(CUdevice_attribute attribute) {
    for (int i = 0; i < machine.attribute_count; i++) {
        if (machine.attributes[i].number == (int)attribute) return machine.attributes[i].value;
    }
    return attributes[attribute];
}

/* The attributes that CUDA gained after 13.0. The model is one locality domain, and has none of the
 * features. */
enum {
    FIRST_NEWER_ATTRIBUTE = 148,
    LOCALITY_DOMAINS = 149,
    OVERSIZED_SHARED_BYTES = 150,
    MULTIPROCESSORS_IN_DOMAIN = 157,
    LARGE_TENSOR_BYTES = 160,
    LAST_NEWER_ATTRIBUTE = 161
};

static int newer_attribute(int attribute) {
    switch (attribute) {
    case LOCALITY_DOMAINS: return 1;
    case OVERSIZED_SHARED_BYTES:
        return device_attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
    case MULTIPROCESSORS_IN_DOMAIN:
        return device_attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    case LARGE_TENSOR_BYTES: return INT32_MAX;
    default: return 0;
    }
}

int attribute_of(const device *card, CUdevice_attribute attribute) {
    switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_INTEGRATED: return machine.integrated;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return machine.compute_capability / 10;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return machine.compute_capability % 10;
    case CU_DEVICE_ATTRIBUTE_PCI_BUS_ID: return card->card + 1;
    case CU_DEVICE_ATTRIBUTE_MULTI_GPU_BOARD_GROUP_ID: return card->card;
    default: return device_attribute(attribute);
    }
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice ordinal) {
    ENTER_DEVICE(value, ordinal);
    REQUIRE(attribute > 0 && (int)attribute <= LAST_NEWER_ATTRIBUTE, INVALID_VALUE);
    *value = (int)attribute < FIRST_NEWER_ATTRIBUTE ? attribute_of(found, attribute)
                                                    : newer_attribute((int)attribute);
    return CUDA_SUCCESS;
}

int vl_model_attribute(int *value, int attribute, int ordinal) {
    return (int)cuDeviceGetAttribute(value, (CUdevice_attribute)attribute, ordinal);
}

CUresult cuDeviceGetCount(int *count) {
    ENTER();
    REQUIRE(count, INVALID_VALUE);
    *count = device_count;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *handle, int ordinal) {
    ENTER_DEVICE(handle, ordinal);
    *handle = ordinal;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int size, CUdevice ordinal) {
    ENTER_DEVICE(name && size > 0, ordinal);
    snprintf(name, (size_t)size, "%s", machine.card_name);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice ordinal) {
    ENTER_DEVICE(uuid, ordinal);
    vl_model_uuid(found->card, (uint8_t *)uuid->bytes);
    return CUDA_SUCCESS;
}
ALSO_NAMED(cuDeviceGetUuid, cuDeviceGetUuid_v2);

CUresult cuDeviceGetPCIBusId(char *text, int size, CUdevice ordinal) {
    ENTER_DEVICE(text && size > 0, ordinal);
    snprintf(text, (size_t)size, VL_MODEL_PCI_FORMAT, (unsigned)found->card + 1);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetByPCIBusId(CUdevice *handle, const char *text) {
    ENTER();
    REQUIRE(handle && text, INVALID_VALUE);
    for (*handle = 0; *handle < device_count; ++*handle) {
        if (vl_model_card_at(text) == devices[*handle].card) return CUDA_SUCCESS;
    }
    return CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceTotalMem_v2(size_t *bytes, CUdevice ordinal) {
    ENTER_DEVICE(bytes, ordinal);
    *bytes = machine.memory_bytes;
    return CUDA_SUCCESS;
}

CUresult cuDeviceComputeCapability(int *major, int *minor, CUdevice ordinal) {
    ENTER_DEVICE(major && minor, ordinal);
    *major = attribute_of(found, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
    *minor = attribute_of(found, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    return CUDA_SUCCESS;
}

CUresult cuDeviceCanAccessPeer(int *can, CUdevice ordinal, CUdevice peer) {
    ENTER_DEVICE(can, ordinal);
    TRY(find_device(peer, &found));
    *can = ordinal != peer && !machine.lacks_peer_access;
    return CUDA_SUCCESS;
}

CUresult cuMemGetInfo_v2(size_t *free_bytes, size_t *total) {
    ENTER_CONTEXT();
    if (free_bytes) *free_bytes = machine.memory_bytes - context->device->used;
    if (total) *total = machine.memory_bytes;
    return CUDA_SUCCESS;
}
