/* How cards are joined: each by PCI Express 4 with 16 lanes, over which most reach every other. */
#include "interfaces/model_host.h"
#include "interfaces/nvml_abi.h"

nvml_result nvmlDeviceGetIndex(nvml_device device, unsigned *card);
int vl_nvml_unimplemented(const char *name);

static nvml_result answer(nvml_device device, unsigned *output, unsigned value) {
    const nvml_result result = nvmlDeviceGetIndex(device, output);
    if (result == NVML_SUCCESS) *output = value;
    return result;
}

nvml_result nvmlDeviceGetCurrPcieLinkGeneration(nvml_device device, unsigned *generation) {
    return answer(device, generation, 4);
}

nvml_result nvmlDeviceGetMaxPcieLinkGeneration(nvml_device device, unsigned *generation) {
    return nvmlDeviceGetCurrPcieLinkGeneration(device, generation);
}

nvml_result nvmlDeviceGetCurrPcieLinkWidth(nvml_device device, unsigned *lanes) {
    return answer(device, lanes, 16);
}

nvml_result nvmlDeviceGetMaxPcieLinkWidth(nvml_device device, unsigned *lanes) {
    return nvmlDeviceGetCurrPcieLinkWidth(device, lanes);
}

/* Zero is NVML_P2P_STATUS_OK. */
nvml_result nvmlDeviceGetP2PStatus(nvml_device device, nvml_device peer, int capability,
                                   unsigned *status) {
    enum { NVLINK = 2, STATUS_NOT_SUPPORTED = 5 };
    const nvml_result result = answer(peer, status, 0);
    if (result != NVML_SUCCESS) return result;
    const bool works = capability != NVLINK && !vl_shim_session()->machine.lacks_peer_access;
    return answer(device, status, works ? 0 : STATUS_NOT_SUPPORTED);
}

/* What a card with no NVLink answers. */
nvml_result nvmlDeviceGetNvLinkState(nvml_device device, unsigned link, unsigned *is_active) {
    (void)link;
    const nvml_result result = answer(device, is_active, 0);
    return result ? result : NVML_ERROR_NOT_SUPPORTED;
}

typedef struct field {
    unsigned id, scope;
    int64_t timestamp, latency;
    int type;
    nvml_result result;
    uint64_t value;
} field;

nvml_result nvmlDeviceGetFieldValues(nvml_device device, int count, field *fields) {
    enum { NVLINKS = 91, NVSWITCH_LINKS = 147, UNSIGNED_INT = 1 };
    const nvml_result result = answer(device, &(unsigned){0}, 0);
    if (result != NVML_SUCCESS || !fields) return result ? result : NVML_ERROR_INVALID_ARGUMENT;
    for (field *each = fields; each < fields + count; each++) {
        *each = (field){.id = each->id, .scope = each->scope, .type = UNSIGNED_INT};
        if (each->id != NVLINKS && each->id != NVSWITCH_LINKS)
            each->result = vl_nvml_unimplemented("this field of nvmlDeviceGetFieldValues");
    }
    return NVML_SUCCESS;
}
