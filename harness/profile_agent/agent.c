#include "agent.h"

#include "core/gate.h"
#include "core/session.h"
#include "settings.h"

#include <cuda.h>
#include <errno.h>
#include <fcntl.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <vramlab/profiler.h>

enum {
    FLUSH_MS = 250,  /* the most that `kill -9` can take with it */
    WORK_MS = 2000,  /* for the device to finish, at an orderly end */
    CRASH_MS = 3000, /* a crashed thread may hold a lock that saving needs */
    SAVE_MS = 60000,
    START_MS = 20000
};

static vl_profiler *profiler;
static char error_path[PATH_MAX + 32];
static _Atomic pid_t traced_process;
static _Atomic bool ends_in_order;
static sem_t ending, saved, idle;

static struct timespec in_milliseconds(long milliseconds) {
    struct timespec when;
    clock_gettime(CLOCK_REALTIME, &when);
    const long ns = when.tv_nsec + milliseconds % 1000 * 1000000;
    return (struct timespec){when.tv_sec + milliseconds / 1000 + ns / 1000000000, ns % 1000000000};
}

static bool wait_for(sem_t *signal, long milliseconds) {
    const struct timespec deadline = in_milliseconds(milliseconds);
    int result = 0;
    while ((result = sem_timedwait(signal, &deadline)) != 0 && errno == EINTR) continue;
    return result == 0;
}

static void report(const vl_error *error) {
    const int file = open(error_path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (file < 0 || write(file, error->message, strlen(error->message)) < 0)
        vl_session_fail(vl_shim_session(), errno);
    if (file >= 0) close(file);
}

static bool start_thread(void *(*body)(void *)) {
    pthread_t thread;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before); /* the program's signals are not for our threads */
    const bool started = pthread_create(&thread, NULL, body, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (started) pthread_detach(thread);
    return started;
}

/* So that our threads' calls are never failed, and break no graph capture of the program's. */
static void stand_aside(void) {
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    vl_gate_begin_exempt();
    cuThreadExchangeStreamCaptureMode(&mode);
}

/* A kernel that has not ended has no times yet. */
static void *wait_for_devices(void *unused) {
    int count = 0;
    stand_aside();
    vl_profiler_ignore_this_thread();
    cuDeviceGetCount(&count);
    for (int device = 0; device < count; device++) {
        unsigned flags = 0;
        int active = 0;
        CUcontext context = NULL;
        if (cuDevicePrimaryCtxGetState(device, &flags, &active) != CUDA_SUCCESS || !active)
            continue;
        if (cuDevicePrimaryCtxRetain(&context, device) != CUDA_SUCCESS) continue;
        if (cuCtxSetCurrent(context) == CUDA_SUCCESS) cuCtxSynchronize();
        cuDevicePrimaryCtxRelease(device);
    }
    sem_post(&idle);
    return unused;
}

static void *keep_saving(void *unused) {
    vl_error error;
    stand_aside();
    vl_status status = VL_OK;
    while (status == VL_OK && !wait_for(&ending, FLUSH_MS))
        status = vl_profiler_flush(profiler, &error);
    if (ends_in_order && start_thread(wait_for_devices)) wait_for(&idle, WORK_MS);
    const vl_status stopped = vl_profiler_stop(profiler, status == VL_OK ? &error : NULL);
    if (status != VL_OK || stopped != VL_OK) report(&error);
    sem_post(&saved);
    return unused;
}

void end_trace(bool is_orderly) {
    if (traced_process != getpid()) return; /* a forked child has no saving thread */
    ends_in_order = is_orderly;
    sem_post(&ending);
    if (wait_for(&saved, is_orderly ? SAVE_MS : CRASH_MS))
        sem_post(&saved); /* for whoever else is ending the process */
    else
        traced_process = 0;
}

static vl_status read_settings(const char *directory, profile_settings *settings, vl_error *error) {
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%s/profile", directory);
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    const bool whole = file >= 0 && read(file, settings, sizeof *settings) == sizeof *settings;
    if (file >= 0) close(file);
    if (!whole) snprintf(error->message, sizeof error->message, "its settings cannot be read");
    return whole ? VL_OK : VL_ERR_STATE;
}

static vl_status start_with(const profile_settings *settings, const char *cupti,
                            const char *journal, vl_error *error) {
    vl_profiler_config config = vl_profiler_defaults();
    config.kinds = (uint32_t)settings->kinds;
    config.cupti_library = *cupti ? cupti : NULL;
    config.max_calls = settings->max_calls;
    config.max_records = settings->max_records;
    config.buffer_bytes = settings->buffer_bytes;
    vl_profiler_destroy(profiler);
    profiler = NULL;
    vl_status status = vl_profiler_create(&config, &profiler, error);
    if (status == VL_OK) status = vl_profiler_use_journal(profiler, journal, error);
    return status == VL_OK ? vl_profiler_start(profiler, error) : status;
}

static void start(const char *directory, unsigned process) {
    static profile_settings settings;
    char journal[PATH_MAX + 32];
    vl_error error = {.message = "its thread cannot be started"};
    snprintf(journal, sizeof journal, "%s/journal-%u", directory, process);
    snprintf(error_path, sizeof error_path, "%s/profile-error-%u", directory, process);
    sem_init(&ending, 0, 0);
    sem_init(&saved, 0, 0);
    sem_init(&idle, 0, 0);
    vl_status status = read_settings(directory, &settings, &error);
    if (status == VL_OK) status = start_with(&settings, settings.cupti, journal, &error);
    if (status == VL_ERR_NOT_FOUND && *settings.spare_cupti)
        status = start_with(&settings, settings.spare_cupti, journal, &error);
    if (status != VL_OK || !start_thread(keep_saving)) {
        report(&error);
        return;
    }
    traced_process = getpid();
    watch_for_ending();
}

void vl_agent_start(const char *directory, unsigned process) {
    static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP; /* CUPTI calls cuInit */
    static bool has_tried;
    /* Other threads wait, so that none of their work is missed; CUPTI's own cannot wait for ever.
     */
    const struct timespec deadline = in_milliseconds(START_MS);
    if (pthread_mutex_timedlock(&lock, &deadline) != 0) return;
    if (!has_tried) {
        has_tried = true;
        vl_gate_begin_exempt();
        start(directory, process);
        vl_gate_end_exempt();
    }
    pthread_mutex_unlock(&lock);
}
