/* The driver's life: starting, forking, shutting down, and which cards it shows. */
#include "model.h"

#include "core/cuda_errors.h"
#include "sim/error_text.h"
#include "visible_cards.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const vl_model_host *host;
vl_machine machine;
device devices[VL_MAX_DEVICES];
int device_count;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static _Atomic CUresult state = CUDA_ERROR_NOT_INITIALIZED;
static bool forked_after_start;

CUresult driver_state_now(void) { return state; }

CUresult model_lock(void) {
    pthread_mutex_lock(&lock);
    return state;
}

void model_unlock(const CUresult *unused) {
    (void)unused;
    pthread_mutex_unlock(&lock);
}

void model_wait(void) { pthread_cond_wait(&changed, &lock); }
void model_wake(void) { pthread_cond_broadcast(&changed); }

void vl_model_out_of_memory(void) {
    fputs("vramlab: the host has no memory left for the simulator\n", stderr);
    if (host) host->out_of_memory();
    abort();
}

void note_lack_of_addresses(uint64_t bytes) {
    if (bytes / 3 <= machine.memory_bytes) host->out_of_memory(); /* a pool takes twice the card */
}

void *model_resize(void *array, size_t count, size_t element_bytes) {
    void *resized = reallocarray(array, count ? count : 1, element_bytes);
    if (!resized) vl_model_out_of_memory();
    return resized;
}

void *model_allocate(size_t bytes) { return memset(model_resize(NULL, 1, bytes), 0, bytes); }

static void before_fork(void) { pthread_mutex_lock(&lock); }
static void in_parent(void) { pthread_mutex_unlock(&lock); }

static void in_child(void) {
    forked_after_start |= state == CUDA_SUCCESS;
    state = CUDA_ERROR_NOT_INITIALIZED;
    pthread_mutex_unlock(&lock);
}

const struct vl_model_controls *vl_model_attach(const vl_model_host *new_host) {
    host = new_host;
    pthread_atfork(before_fork, in_parent, in_child);
    return &model_controls;
}

__attribute__((destructor)) static void shut_down(void) {
    model_lock();
    state = CUDA_ERROR_DEINITIALIZED;
    model_unlock(NULL);
}

/* The names that reach here are string constants, so their addresses tell them apart. */
static bool is_first_mention(const void *name) {
    static const void *_Atomic seen[512];
    for (size_t i = 0; i < VL_COUNT(seen); i++) {
        const void *entry = NULL;
        if (atomic_compare_exchange_strong(&seen[i], &entry, name)) return true;
        if (entry == name) return false;
    }
    return false;
}

int vl_model_unimplemented(const char *name) {
    /* Called directly, this may be the first that the process has had to do with CUDA. */
    if (!host) ((__typeof__(&vl_shim_session))dlsym(RTLD_DEFAULT, "vl_shim_session"))();
    if (host && is_first_mention(name)) host->unimplemented(name);
    return CUDA_ERROR_NOT_SUPPORTED;
}

/* Only NVIDIA's own code asks for these undocumented tables, which means that a real runtime is
 * running: one that could not be redirected. The compilers ask too, and do well without. */
CUresult cuGetExportTable(const void **table, const CUuuid *id) {
    Dl_info caller = {.dli_fname = "an unknown file"};
    (void)id;
    dladdr(__builtin_return_address(0), &caller);
    if (table) *table = NULL;
    if (host && !strstr(caller.dli_fname, "libnvrtc") &&
        !strstr(caller.dli_fname, "libnvJitLink") && is_first_mention(caller.dli_fname))
        host->unintercepted(caller.dli_fname);
    return CUDA_ERROR_NOT_SUPPORTED;
}

static CUresult find_cards(void) {
    int cards[VL_MAX_DEVICES];
    const int count = visible_cards(getenv("CUDA_VISIBLE_DEVICES"), machine.device_count, cards);
    for (device_count = 0; device_count < count; device_count++)
        devices[device_count] = (device){.ordinal = device_count, .card = cards[device_count]};
    REQUIRE(count >= 0, INVALID_DEVICE);
    return count ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult cuInit(unsigned flags) {
    __attribute__((cleanup(model_unlock))) CUresult before = model_lock();
    REQUIRE(flags == 0, INVALID_VALUE);
    if (before != CUDA_ERROR_NOT_INITIALIZED || forked_after_start || !host) return before;
    const int chosen_capability = machine.compute_capability; /* by a test, before CUDA started */
    machine = *host->machine;
    if (chosen_capability) machine.compute_capability = chosen_capability;
    TRY(find_cards());
    state = CUDA_SUCCESS;
    return CUDA_SUCCESS;
}

CUresult find_device(int ordinal, device **found) {
    REQUIRE(ordinal >= 0 && ordinal < device_count, INVALID_DEVICE);
    *found = &devices[ordinal];
    return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *version) {
    REQUIRE(version, INVALID_VALUE);
    *version = VL_MODEL_CUDA_VERSION;
    return CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult error, const char **name) {
    REQUIRE(name, INVALID_VALUE);
    *name = vl_driver_error_name((int)error);
    return *name ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorString(CUresult error, const char **text) {
    TRY(cuGetErrorName(error, text));
    *text = vl_error_text((int)error, *text);
    return CUDA_SUCCESS;
}

/* With no profiler attached, these do nothing on hardware either. */
CUresult cuProfilerStart(void) { return CUDA_SUCCESS; }
CUresult cuProfilerStop(void) { return CUDA_SUCCESS; }
