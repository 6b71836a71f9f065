/* The benchmark's peer, for CUDA_INJECTION64_PATH: CUPTI with the profiler's usual kinds of record,
 * which it throws away. BARE_CUPTI names the library, and BARE_BUFFER_BYTES gives a buffer's size.
 * BARE_CALLS may ask for the driver's calls too: "callbacks", which it ignores, or "records". */
#include <cupti.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static size_t buffer_bytes;

static void CUPTIAPI lend(uint8_t **data, size_t *bytes, size_t *most_records) {
    *data = malloc(buffer_bytes);
    *bytes = buffer_bytes;
    *most_records = 0;
}

static void CUPTIAPI discard(CUcontext context, uint32_t stream, uint8_t *data, size_t bytes,
                             size_t valid_bytes) {
    (void)context, (void)stream, (void)bytes, (void)valid_bytes;
    free(data);
}

static void CUPTIAPI ignore(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                            const void *data) {
    (void)unused, (void)domain, (void)id, (void)data;
}

static void must_work(CUptiResult result, const char *name) {
    if (result == CUPTI_SUCCESS) return;
    fprintf(stderr, "%s gave %d\n", name, (int)result);
    abort();
}

#define CALL(name, ...) must_work(((__typeof__(&(name)))dlsym(cupti, #name))(__VA_ARGS__), #name)

int InitializeInjection(void) {
    const char *calls = getenv("BARE_CALLS");
    void *cupti = dlopen(getenv("BARE_CUPTI"), RTLD_NOW);
    const char *size = getenv("BARE_BUFFER_BYTES");
    if (!cupti || !size) abort();
    buffer_bytes = strtoull(size, NULL, 10);
    CALL(cuptiActivityRegisterCallbacks, lend, discard);
    CALL(cuptiActivityEnable, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
    CALL(cuptiActivityEnable, CUPTI_ACTIVITY_KIND_MEMCPY);
    CALL(cuptiActivityEnable, CUPTI_ACTIVITY_KIND_MEMCPY2);
    CALL(cuptiActivityEnable, CUPTI_ACTIVITY_KIND_MEMSET);
    if (calls && !strcmp(calls, "records")) CALL(cuptiActivityEnable, CUPTI_ACTIVITY_KIND_DRIVER);
    if (calls && !strcmp(calls, "callbacks")) {
        CUpti_SubscriberHandle subscriber = NULL;
        CALL(cuptiSubscribe, &subscriber, ignore, NULL);
        CALL(cuptiEnableCallback, 1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API,
             CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel);
    }
    return 1;
}
