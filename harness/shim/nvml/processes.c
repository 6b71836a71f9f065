/* NVML's list of a card's processes, from the run's own charges. On a GPU with no limit, the real
 * list stands, as the real figures of memory do. */
#include "beneath.h"

#include "core/limit.h"

#include <string.h>

typedef nvml_result list_function(nvml_device device, unsigned *count, void *rows);

static nvml_result list(const char *name, size_t row_bytes, nvml_device device, unsigned *count,
                        void *rows) {
    list_function *real = (list_function *)nvml_beneath(name);
    if (!real) return NVML_ERROR_FUNCTION_NOT_FOUND;
    const unsigned room = count ? *count : 0;
    const nvml_result result = real(device, count, rows);
    if (!count || (result != NVML_SUCCESS && result != NVML_ERROR_INSUFFICIENT_SIZE)) return result;

    uint8_t uuid[VL_UUID_BYTES];
    vl_card_user users[VL_MAX_SHARES];
    size_t found = 0;
    nvml_read_uuid(device, uuid);
    if (!vl_limit_list_users(uuid, users, &found)) return result;
    *count = (unsigned)found;
    if (found > room) return NVML_ERROR_INSUFFICIENT_SIZE;
    if (found && !rows) return NVML_ERROR_INVALID_ARGUMENT;
    for (size_t i = 0; i < found; i++) {
        const nvml_process row = {(unsigned)users[i].pid, users[i].bytes, UINT32_MAX, UINT32_MAX};
        memcpy((char *)rows + i * row_bytes, &row, row_bytes);
    }
    return NVML_SUCCESS;
}

VL_API nvml_result nvmlDeviceGetComputeRunningProcesses(nvml_device device, unsigned *count,
                                                        void *rows) {
    return list(__func__, offsetof(nvml_process, gpu_instance), device, count, rows);
}

VL_API nvml_result nvmlDeviceGetComputeRunningProcesses_v2(nvml_device device, unsigned *count,
                                                           void *rows) {
    return list(__func__, sizeof(nvml_process), device, count, rows);
}

VL_API nvml_result nvmlDeviceGetComputeRunningProcesses_v3(nvml_device device, unsigned *count,
                                                           void *rows) {
    return list(__func__, sizeof(nvml_process), device, count, rows);
}
