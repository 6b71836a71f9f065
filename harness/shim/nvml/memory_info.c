/* A libnvidia-ml.so.1 that stands before the real one or the simulated one, so that NVML shows the
 * same card as CUDA does. */
#include "beneath.h"

#include "core/facts.h"
#include "core/limit.h"

/* Returns whether the figures changed. */
static bool apply_limit(nvml_device device, uint64_t *free_bytes, uint64_t *total) {
    uint8_t uuid[VL_UUID_BYTES];
    uint64_t free_before = *free_bytes, total_before = *total;
    nvml_read_uuid(device, uuid);
    vl_facts_note_nvml(uuid);
    vl_limit_apply_by_uuid(uuid, free_bytes, total);
    return *free_bytes != free_before || *total != total_before;
}

VL_API nvml_result nvmlDeviceGetMemoryInfo(nvml_device device, nvml_memory *memory) {
    __typeof__(&nvmlDeviceGetMemoryInfo) get = (__typeof__(get))nvml_beneath(__func__);
    nvml_result result = get ? get(device, memory) : NVML_ERROR_FUNCTION_NOT_FOUND;
    if (result == NVML_SUCCESS && apply_limit(device, &memory->free, &memory->total))
        memory->used = memory->total - memory->free;
    return result;
}

VL_API nvml_result nvmlDeviceGetMemoryInfo_v2(nvml_device device, nvml_memory_v2 *memory) {
    __typeof__(&nvmlDeviceGetMemoryInfo_v2) get = (__typeof__(get))nvml_beneath(__func__);
    nvml_result result = get ? get(device, memory) : NVML_ERROR_FUNCTION_NOT_FOUND;
    if (result != NVML_SUCCESS) return result;
    const uint64_t whole = memory->total;
    if (!apply_limit(device, &memory->free, &memory->total)) return result;
    if (memory->total != whole) memory->reserved = 0; /* none of it is within a limit */
    memory->used = memory->total - memory->reserved - memory->free;
    return result;
}
