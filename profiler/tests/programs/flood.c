/* flood CALLS RECORDS LIMIT: feeds the profiler from the simulated CUPTI, and prints as JSON what
 * it kept, its peak of host memory, and the processor time from a buffer's return to its events. */
#include <cupti.h>
#include <dlfcn.h>
#include <inttypes.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <vramlab/profiler.h>
#include <vramlab/simulated_cupti.h>

enum { NAMES = 64, NAME_BYTES = 200, NOW = 1000 };

static size_t live_bytes, peak_bytes;
static double profiler_seconds, walk_seconds;

static void *allocate(void *unused, size_t bytes) {
    void *made = malloc(bytes);
    (void)unused;
    live_bytes += malloc_usable_size(made);
    if (live_bytes > peak_bytes) peak_bytes = live_bytes;
    return made;
}

static void deallocate(void *unused, void *pointer) {
    (void)unused;
    live_bytes -= malloc_usable_size(pointer);
    free(pointer);
}

static double seconds_used(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

#define TIMED(total, statement)                                                                    \
    do {                                                                                           \
        const double before = seconds_used();                                                      \
        statement;                                                                                 \
        (total) += seconds_used() - before;                                                        \
    } while (0)

/* Nine in ten are kernels, with names as long as a framework's. */
static size_t write_record(uint8_t *at, uint32_t id) {
    static char names[NAMES][NAME_BYTES];
    char *name = names[id % NAMES];
    if (!*name) snprintf(name, NAME_BYTES, "%0*u", NAME_BYTES - 1, id % NAMES);
    if (id % 10)
        *(CUpti_ActivityKernel10 *)at =
            (CUpti_ActivityKernel10){.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                     .name = name,
                                     .correlationId = id,
                                     .start = NOW,
                                     .end = NOW,
                                     .blockX = 128,
                                     .blockY = 1,
                                     .blockZ = 1,
                                     .registersPerThread = 32};
    else
        *(CUpti_ActivityMemcpy6 *)at = (CUpti_ActivityMemcpy6){
            .kind = CUPTI_ACTIVITY_KIND_MEMCPY, .correlationId = id, .start = NOW, .end = NOW};
    return vl_cupti_record_bytes(((CUpti_Activity *)at)->kind);
}

static void walk(vl_cupti_buffer filled, size_t valid_bytes) {
    CUpti_Activity *record = NULL;
    while (cuptiActivityGetNextRecord(filled.data, valid_bytes, &record) == CUPTI_SUCCESS) continue;
}

static void send_records(vl_profiler *profiler, uint32_t count) {
    for (uint32_t id = 0, buffers = 0; id < count;) {
        const vl_cupti_buffer lent = vl_cupti_request_buffer();
        size_t used = 0;
        if (!lent.data) exit(1);
        while (id < count && used + sizeof(CUpti_ActivityKernel10) <= lent.bytes)
            used += write_record(lent.data + used, id++);
        TIMED(walk_seconds, walk(lent, used));
        TIMED(profiler_seconds, vl_cupti_return_buffer(lent, used));
        if (++buffers % 256 == 0) TIMED(profiler_seconds, vl_profiler_flush(profiler, NULL));
    }
}

static void make_calls(vl_profiler *profiler, uint32_t count) {
    const cuLaunchKernel_params given = {0};
    vl_profiler_push(profiler, "flood");
    for (uint32_t id = 0; id < count; id++)
        vl_cupti_make_call(&(vl_cupti_call){.callback_id = CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel,
                                            .function = "cuLaunchKernel",
                                            .parameters = &given,
                                            .correlation_id = id});
}

int main(int count, char **arguments) {
    if (count != 4) return 2;
    Dl_info cupti = {0};
    dladdr((void *)vl_cupti_make_call, &cupti);
    vl_profiler_config config = vl_profiler_defaults();
    config.cupti_library = cupti.dli_fname;
    config.host = (vl_host_allocator){allocate, deallocate, NULL};
    config.devices = &(vl_profile_device){2048, 32, 65536, 228 << 10, 1024};
    config.device_count = 1;
    config.max_calls = config.max_records = strtoull(arguments[3], NULL, 10);
    vl_profiler *profiler = NULL;
    vl_cupti_set_clock(NOW);
    if (vl_profiler_create(&config, &profiler, NULL) || vl_profiler_start(profiler, NULL)) return 1;
    make_calls(profiler, (uint32_t)strtoul(arguments[1], NULL, 10));
    send_records(profiler, (uint32_t)strtoul(arguments[2], NULL, 10));
    TIMED(profiler_seconds, vl_profiler_stop(profiler, NULL));

    vl_profile_summary summary;
    uint64_t dropped = 0;
    vl_profile_summarize(vl_profiler_profile(profiler), &summary);
    for (size_t i = 0; i < VL_DROP_REASONS; i++) dropped += summary.dropped[i];
    vl_profiler_destroy(profiler);
    printf("{\"calls\": %" PRIu64 ", \"records\": %" PRIu64 ", \"dropped\": %" PRIu64
           ", \"peak_bytes\": %zu, \"left_bytes\": %zu, \"seconds\": %g, \"walk_seconds\": %g}\n",
           summary.calls, summary.records, dropped, peak_bytes, live_bytes, profiler_seconds,
           walk_seconds);
    return 0;
}
