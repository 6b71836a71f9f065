/* A simulated machine has no NVLink fabric to other machines, and says so as such hardware does. */
#include "interfaces/nvml_abi.h"

#include <string.h>

/* What every version of nvmlGpuFabricInfo_t starts with, and the size of the shortest. */
enum { VERSION_BYTES = sizeof(unsigned), SHORTEST_BYTES = 36, SIZE_MASK = 0xffffff };

nvml_result nvmlDeviceGetIndex(nvml_device device, unsigned *card);

/* All zeros reads as NVML_GPU_FABRIC_STATE_NOT_SUPPORTED. A version holds its structure's size. */
nvml_result nvmlDeviceGetGpuFabricInfoV(nvml_device device, unsigned *info) {
    unsigned card = 0;
    const nvml_result result = nvmlDeviceGetIndex(device, &card);
    if (result != NVML_SUCCESS) return result;
    if (!info) return NVML_ERROR_INVALID_ARGUMENT;
    const unsigned bytes = *info & SIZE_MASK;
    if (*info >> 24 < 2 || bytes < SHORTEST_BYTES) return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
    memset(info + 1, 0, bytes - VERSION_BYTES);
    return NVML_SUCCESS;
}
