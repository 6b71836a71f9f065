/* Finds the session and the driver. Both lie in the directory that this library was loaded from, so
 * no environment variable has to reach the program beside those that load us. */
#include "shim.h"

#include "base/util.h"
#include "core/fork_point.h"
#include "core/limit.h"
#include "core/process.h"
#include "core/reads.h"
#include "interfaces/model_host.h"
#include "interfaces/profile_agent.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

shim_driver driver;
_Atomic bool shim_started;

static pthread_mutex_t devices_lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic bool devices_known;

static void lock_devices(void) { pthread_mutex_lock(&devices_lock); }
static void unlock_devices(void) { pthread_mutex_unlock(&devices_lock); }

static void in_forked_child(void) {
    devices_known = false;
    shim_forget_pools();
    shim_forget_graph_memory();
    unlock_devices();
}

static void count_skipped_launch(void) {
    vl_process_join();
    vl_self.tally->launches++;
}

static void note_unimplemented(const char *name) { vl_record_text(VL_RECORD_UNIMPLEMENTED, name); }
static void note_unintercepted(const char *path) { vl_record_text(VL_RECORD_UNINTERCEPTED, path); }
static void note_race(const char *message) {
    vl_record_text(VL_RECORD_RACE, message);
    vl_count_finding(message);
}
static void note_out_of_memory(void) { vl_session_fail(vl_the_session, ENOMEM); }

static void break_device(int error) { vl_self.sticky_error = error; }

static void attach_model(void *library) {
    static vl_model_host host = {.stack_here = vl_stack_here,
                                 .finding = vl_report_finding,
                                 .skipped_launch = count_skipped_launch,
                                 .unimplemented = note_unimplemented,
                                 .unintercepted = note_unintercepted,
                                 .race = note_race,
                                 .change_overhead = vl_limit_change_overhead,
                                 .read = vl_record_read,
                                 .break_device = break_device,
                                 .was_last_allocation_refused = vl_gate_was_last_allocation_refused,
                                 .out_of_memory = note_out_of_memory};
    __typeof__(&vl_model_attach) attach = (__typeof__(attach))dlsym(library, "vl_model_attach");
    host.machine = &vl_the_session->machine;
    shim_start_controls(attach ? attach(&host) : NULL);
}

static void start_once(void) {
    char directory[PATH_MAX] = "";
    vl_error error = {.message = "the driver is not loaded"};
    Dl_info self;
    if (dladdr(&driver, &self)) snprintf(directory, sizeof directory, "%s", self.dli_fname);
    char *last_slash = strrchr(directory, '/');
    if (last_slash) *last_slash = '\0';

    void *library = dlopen("libvramlab_driver.so", RTLD_NOW | RTLD_NOLOAD);
    if (!library || vl_process_attach(directory, &error) != VL_OK) {
        fprintf(stderr, "vramlab: CUDA is off for this process, which is outside a run: %s\n",
                error.message);
        return;
    }
#define VL_SYMBOL(symbol, ...) driver.symbol = (__typeof__(driver.symbol))dlsym(library, #symbol);
#include "core/calls.def"
    SHIM_HELPERS(VL_SYMBOL)
#undef VL_SYMBOL
    driver.expect_free = (__typeof__(&vl_model_expect_free))dlsym(library, "vl_model_expect_free");
    dlerror(); /* a symbol that this driver lacks is not the program's error to find */
    attach_model(library);
    vl_ledger_set_reclaimer(shim_trim_pools);
    pthread_atfork(lock_devices, unlock_devices, in_forked_child);
    shim_watch_endings();
    shim_started = true;
}

VL_COLD bool shim_start(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_once);
    return shim_started;
}

/* Other libraries' constructors may run, and call CUDA, before this does; so wrappers check too. */
__attribute__((constructor)) static void start_on_load(void) { shim_start(); }

VL_API vl_session *vl_shim_session(void) { return shim_start() ? vl_the_session : NULL; }

VL_COLD static void list_devices(void) {
    int count = 0;
    lock_devices();
    if (!devices_known && driver.cuDeviceGetCount(&count) == CUDA_SUCCESS) {
        for (int device = 0; device < count; device++) {
            CUuuid uuid = {{(char)device}};
            size_t total = 0;
            if (driver.cuDeviceGetUuid_v2) driver.cuDeviceGetUuid_v2(&uuid, device);
            driver.cuDeviceTotalMem_v2(&total, device);
            vl_limit_add_device(device, (const uint8_t *)uuid.bytes, total);
        }
        devices_known = true;
    }
    unlock_devices();
}

void shim_learn_devices(void) {
    if (!devices_known) list_devices();
}

static void start_profiler(void) {
    __typeof__(&vl_agent_start) start = (__typeof__(start))dlsym(RTLD_DEFAULT, "vl_agent_start");
    if (start) start(vl_the_session->directory, vl_self.writer.process);
}

CUresult shim_init(vl_event *event, REAL(cuInit), unsigned flags) {
    vl_stop_for_trials(VL_STOP_AT_START);
    CUresult result = (CUresult)vl_gate_enter(event);
    if (result == CUDA_SUCCESS) result = real(flags);
    if (result == CUDA_SUCCESS) shim_learn_devices();
    if (result == CUDA_SUCCESS && vl_the_session->profiles) start_profiler();
    return result;
}
