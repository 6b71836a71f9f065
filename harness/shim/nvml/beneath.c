#include "beneath.h"

#include "core/session.h"

#include <ctype.h>
#include <dlfcn.h>
#include <string.h>

void *nvml_beneath(const char *name) {
    void *library = dlopen("libvramlab_nvml_driver.so", RTLD_NOW | RTLD_NOLOAD);
    return library ? dlsym(library, name) : NULL;
}

/* NVML spells a UUID as "GPU-" or "MIG-" and hexadecimal digits with dashes. */
void nvml_read_uuid(nvml_device device, uint8_t *uuid) {
    nvml_result (*get)(nvml_device, char *, unsigned) =
        (__typeof__(get))nvml_beneath("nvmlDeviceGetUUID");
    char text[96] = "";
    memset(uuid, 0, VL_UUID_BYTES);
    if (!get || get(device, text, sizeof text) != NVML_SUCCESS) return;
    unsigned digits = 0;
    for (const char *letter = text + 4; *letter && digits < 2 * VL_UUID_BYTES; letter++) {
        if (!isxdigit((unsigned char)*letter)) continue;
        int value = isdigit((unsigned char)*letter) ? *letter - '0' : (*letter | 0x20) - 'a' + 10;
        uuid[digits / 2] = (uint8_t)(uuid[digits / 2] << 4 | value);
        digits++;
    }
}
