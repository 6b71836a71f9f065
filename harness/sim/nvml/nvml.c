/* The simulated NVML: which cards there are, and their memory. Cards read as empty here; the NVML
 * shim in front takes off what the run's processes hold, and lists them. */
#include "base/util.h"
#include "interfaces/model_host.h"
#include "interfaces/nvml_abi.h"

#include <stdio.h>

#define REQUIRE(condition, error)                                                                  \
    do {                                                                                           \
        if (!(condition)) return NVML_ERROR_##error;                                               \
    } while (0)
#define REQUIRE_CARD(device, output)                                                               \
    REQUIRE(users > 0, UNINITIALIZED);                                                             \
    REQUIRE((output) && card_of(device) >= 0 && card_of(device) < machine()->device_count,         \
            INVALID_ARGUMENT)

static _Atomic int users;

static const vl_machine *machine(void) { return &vl_shim_session()->machine; }
static intptr_t card_of(nvml_device device) { return (intptr_t)device - 1; }

int vl_nvml_unimplemented(const char *name) {
    vl_model_unimplemented(name);
    return NVML_ERROR_NOT_SUPPORTED;
}

nvml_result nvmlInit_v2(void) {
    REQUIRE(vl_shim_session(), UNINITIALIZED);
    users++;
    return NVML_SUCCESS;
}

nvml_result nvmlInit(void) { return nvmlInit_v2(); }

nvml_result nvmlInitWithFlags(unsigned flags) {
    (void)flags;
    return nvmlInit_v2();
}

nvml_result nvmlShutdown(void) {
    REQUIRE(users > 0, UNINITIALIZED);
    users--;
    return NVML_SUCCESS;
}

const char *nvmlErrorString(nvml_result result) {
    switch (result) {
    case NVML_SUCCESS: return "Success";
    case NVML_ERROR_UNINITIALIZED: return "Uninitialized";
    case NVML_ERROR_INVALID_ARGUMENT: return "Invalid Argument";
    case NVML_ERROR_NOT_SUPPORTED: return "Not Supported";
    case NVML_ERROR_NOT_FOUND: return "Not Found";
    case NVML_ERROR_INSUFFICIENT_SIZE: return "Insufficient Size";
    default: return "Unknown Error";
    }
}

static nvml_result copy_text(char *to, unsigned size, const char *text) {
    REQUIRE(to, INVALID_ARGUMENT);
    return snprintf(to, size, "%s", text) < (int)size ? NVML_SUCCESS : NVML_ERROR_INSUFFICIENT_SIZE;
}

nvml_result nvmlSystemGetDriverVersion(char *text, unsigned size) {
    return copy_text(text, size, "580.0.0");
}

nvml_result nvmlSystemGetCudaDriverVersion_v2(int *version) {
    REQUIRE(version, INVALID_ARGUMENT);
    *version = VL_MODEL_CUDA_VERSION;
    return NVML_SUCCESS;
}

nvml_result nvmlSystemGetCudaDriverVersion(int *version) {
    return nvmlSystemGetCudaDriverVersion_v2(version);
}

nvml_result nvmlDeviceGetCount_v2(unsigned *count) {
    REQUIRE(users > 0, UNINITIALIZED);
    REQUIRE(count, INVALID_ARGUMENT);
    *count = (unsigned)machine()->device_count;
    return NVML_SUCCESS;
}

nvml_result nvmlDeviceGetHandleByIndex_v2(unsigned card, nvml_device *device) {
    nvml_device handle = (nvml_device)((uintptr_t)card + 1);
    REQUIRE_CARD(handle, device);
    *device = handle;
    return NVML_SUCCESS;
}

nvml_result nvmlDeviceGetHandleByPciBusId_v2(const char *address, nvml_device *device) {
    REQUIRE(address && device, INVALID_ARGUMENT);
    nvml_result result = nvmlDeviceGetHandleByIndex_v2((unsigned)vl_model_card_at(address), device);
    return result == NVML_ERROR_INVALID_ARGUMENT ? NVML_ERROR_NOT_FOUND : result;
}

nvml_result nvmlDeviceGetUUID(nvml_device device, char *text, unsigned size) {
    char uuid[64];
    REQUIRE_CARD(device, text);
    snprintf(uuid, sizeof uuid, VL_MODEL_UUID_FORMAT, (unsigned)card_of(device));
    return copy_text(text, size, uuid);
}

nvml_result nvmlDeviceGetHandleByUUID(const char *wanted, nvml_device *device) {
    char uuid[64];
    REQUIRE(users > 0, UNINITIALIZED);
    REQUIRE(wanted && device, INVALID_ARGUMENT);
    for (unsigned card = 0; nvmlDeviceGetHandleByIndex_v2(card, device) == NVML_SUCCESS; card++) {
        if (nvmlDeviceGetUUID(*device, uuid, sizeof uuid) == NVML_SUCCESS && !strcmp(uuid, wanted))
            return NVML_SUCCESS;
    }
    return NVML_ERROR_NOT_FOUND;
}

nvml_result nvmlDeviceGetName(nvml_device device, char *text, unsigned size) {
    REQUIRE_CARD(device, text);
    return copy_text(text, size, machine()->card_name);
}

nvml_result nvmlDeviceGetIndex(nvml_device device, unsigned *card) {
    REQUIRE_CARD(device, card);
    *card = (unsigned)card_of(device);
    return NVML_SUCCESS;
}

nvml_result nvmlDeviceGetCudaComputeCapability(nvml_device device, int *major, int *minor) {
    REQUIRE_CARD(device, major && minor);
    *major = machine()->compute_capability / 10;
    *minor = machine()->compute_capability % 10;
    return NVML_SUCCESS;
}

/* A simulated card is never divided. */
nvml_result nvmlDeviceGetMigMode(nvml_device device, unsigned *current, unsigned *pending) {
    REQUIRE_CARD(device, current && pending);
    *current = *pending = 0;
    return NVML_SUCCESS;
}

nvml_result nvmlDeviceGetMemoryInfo(nvml_device device, nvml_memory *memory) {
    REQUIRE_CARD(device, memory);
    *memory = (nvml_memory){.total = machine()->memory_bytes + machine()->reserved_bytes,
                            .free = machine()->memory_bytes,
                            .used = machine()->reserved_bytes};
    return NVML_SUCCESS;
}

nvml_result nvmlDeviceGetMemoryInfo_v2(nvml_device device, nvml_memory_v2 *memory) {
    REQUIRE_CARD(device, memory);
    REQUIRE(memory->version == NVML_MEMORY_V2, ARGUMENT_VERSION_MISMATCH);
    *memory = (nvml_memory_v2){.version = NVML_MEMORY_V2,
                               .total = machine()->memory_bytes + machine()->reserved_bytes,
                               .reserved = machine()->reserved_bytes,
                               .free = machine()->memory_bytes};
    return NVML_SUCCESS;
}

nvml_result nvmlDeviceGetComputeRunningProcesses(nvml_device device, unsigned *count,
                                                 void *processes) {
    (void)processes;
    REQUIRE_CARD(device, count);
    *count = 0;
    return NVML_SUCCESS;
}

#define ALSO_NAMED(name, target) extern __typeof__(target) name __attribute__((alias(#target)))
ALSO_NAMED(nvmlDeviceGetCount, nvmlDeviceGetCount_v2);
ALSO_NAMED(nvmlDeviceGetHandleByIndex, nvmlDeviceGetHandleByIndex_v2);
ALSO_NAMED(nvmlDeviceGetHandleByPciBusId, nvmlDeviceGetHandleByPciBusId_v2);
ALSO_NAMED(nvmlDeviceGetComputeRunningProcesses_v2, nvmlDeviceGetComputeRunningProcesses);
ALSO_NAMED(nvmlDeviceGetComputeRunningProcesses_v3, nvmlDeviceGetComputeRunningProcesses);
