/* A libnvidia-ml.so.1 that stands before the real one or the simulated one, so that NVML shows the
 * same card as CUDA does. */
#include "interfaces/nvml_abi.h"

#include "core/limit.h"

#include <ctype.h>
#include <dlfcn.h>

static void *real(const char *name) {
    void *library = dlopen("libvramlab_nvml_driver.so", RTLD_NOW | RTLD_NOLOAD);
    return library ? dlsym(library, name) : NULL;
}

/* NVML spells a UUID as "GPU-" or "MIG-" and hexadecimal digits with dashes. */
static void read_uuid(nvml_device device, uint8_t *uuid) {
    nvml_result (*get)(nvml_device, char *, unsigned) = (__typeof__(get))real("nvmlDeviceGetUUID");
    char text[96] = "";
    if (!get || get(device, text, sizeof text) != NVML_SUCCESS) return;
    unsigned digits = 0;
    for (const char *letter = text + 4; *letter && digits < 2 * VL_UUID_BYTES; letter++) {
        if (!isxdigit((unsigned char)*letter)) continue;
        int value = isdigit((unsigned char)*letter) ? *letter - '0' : (*letter | 0x20) - 'a' + 10;
        uuid[digits / 2] = (uint8_t)(uuid[digits / 2] << 4 | value);
        digits++;
    }
}

/* Returns whether the figures changed. */
static bool apply_limit(nvml_device device, uint64_t *free_bytes, uint64_t *total) {
    uint8_t uuid[VL_UUID_BYTES] = {0};
    uint64_t free_before = *free_bytes, total_before = *total;
    read_uuid(device, uuid);
    vl_limit_apply_by_uuid(uuid, free_bytes, total);
    return *free_bytes != free_before || *total != total_before;
}

VL_API nvml_result nvmlDeviceGetMemoryInfo(nvml_device device, nvml_memory *memory) {
    __typeof__(&nvmlDeviceGetMemoryInfo) get = (__typeof__(get))real(__func__);
    nvml_result result = get ? get(device, memory) : NVML_ERROR_FUNCTION_NOT_FOUND;
    if (result == NVML_SUCCESS && apply_limit(device, &memory->free, &memory->total))
        memory->used = memory->total - memory->free;
    return result;
}

VL_API nvml_result nvmlDeviceGetMemoryInfo_v2(nvml_device device, nvml_memory_v2 *memory) {
    __typeof__(&nvmlDeviceGetMemoryInfo_v2) get = (__typeof__(get))real(__func__);
    nvml_result result = get ? get(device, memory) : NVML_ERROR_FUNCTION_NOT_FOUND;
    if (result == NVML_SUCCESS && apply_limit(device, &memory->free, &memory->total)) {
        memory->reserved = 0;
        memory->used = memory->total - memory->free;
    }
    return result;
}
