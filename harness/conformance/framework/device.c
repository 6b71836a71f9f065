#include "device.h"

#include "case.h"
#include "core/cuda_errors.h"

#include "core/limit.h"
#include "faults.h"
#include "held_resources.h"
#include "interfaces/control_table.h"
#include "stream_holds.h"
#include "subject.h"

#include <cuda.h>

vl_memory_kind tested_kind;
int tested_device, home_device;
static CUcontext contexts[VL_MAX_DEVICES];
static _Atomic uint64_t pinned_limit;

static struct {
    int (*peek)(void);
    int (*clear)(void);
    int (*allocate)(void **pointer, size_t bytes);
    int (*release)(void *pointer);
} runtime;

int end_exempt(int result) {
    vl_gate_end_exempt();
    return result;
}

void must_work(int result, const char *call) {
    const char *name = vl_driver_error_name(result);
    if (result) UNEXERCISED("the suite's own %s failed with %s", call, name ? name : "an error");
}

vl_point_set memory_points(void) {
    return tested_kind == VL_MEMORY_PINNED ? VL_ONLY(HOST_ALLOC) | VL_ONLY(HOST_REGISTER)
                                           : VL_ALLOC_POINTS;
}

/* The session limits only devices. */
static int limit_pinned_memory(const vl_event *event) {
    return vl_point_in(event->point, memory_points()) &&
                   vl_add(pinned_bytes(), event->bytes) > pinned_limit
               ? VL_CUDA_OUT_OF_MEMORY
               : 0;
}

void test_pinned_memory(void) {
    static const vl_watcher watcher = {.before = limit_pinned_memory};
    tested_kind = VL_MEMORY_PINNED;
    add_watcher(&watcher);
}

bool is_simulated(void) { return vl_shim_session()->simulated; }
vl_machine *simulated_machine(void) { return &vl_shim_session()->machine; }

bool runtime_is_reachable(void) {
    static bool looked;
    if (!looked) {
        runtime.peek = (__typeof__(runtime.peek))subject_runtime_function("cudaPeekAtLastError");
        runtime.clear = (__typeof__(runtime.clear))subject_runtime_function("cudaGetLastError");
        runtime.allocate = (__typeof__(runtime.allocate))subject_runtime_function("cudaMalloc");
        runtime.release = (__typeof__(runtime.release))subject_runtime_function("cudaFree");
        looked = true;
    }
    return runtime.peek && runtime.clear && runtime.allocate && runtime.release;
}

static void start_device(int device) {
    if (!contexts[device]) MUST_WORK(cuDevicePrimaryCtxRetain(&contexts[device], device));
}

void start_cuda(void) {
    const bool first_time = !contexts[home_device];
    if (first_time) {
        int present = 0;
        MUST_WORK(cuInit(0));
        MUST_WORK(cuDeviceGetCount(&present));
        if (tested_device >= present) tested_device = 0;
        if (model_controls()) model_controls()->keep_spare_mappings();
        start_device(home_device);
        start_device(tested_device);
    }
    use_device(home_device);
    load_subject();
    /* A runtime whose own start-up is made to fail stays broken, through no fault of the subject.
     */
    if (first_time && runtime_is_reachable()) MUST_WORK(runtime.release(NULL));
}

int device_count(void) {
    int present = 0;
    start_cuda();
    MUST_WORK(cuDeviceGetCount(&present));
    return present;
}

bool has_context(int device) {
    int active = 0;
    MUST_WORK(cuDevicePrimaryCtxGetState(device, &(unsigned){0}, &active));
    return active;
}

int want_devices(int count) {
    simulated_machine()->device_count = count;
    const int present = device_count();
    for (int device = 0; device < count && device < present; device++) start_device(device);
    return present < count ? present : count;
}

void need_devices(int count) {
    const int present = want_devices(count);
    if (present < count)
        UNSUPPORTED("it needs %d devices and this machine has %d; --backend sim has them", count,
                    present);
}

void *current_context(void) {
    CUcontext context = NULL;
    cuCtxGetCurrent(&context);
    return context;
}

void use_context(void *context) { MUST_WORK(cuCtxSetCurrent(context)); }

void *use_device(int device) {
    void *before = current_context();
    if (before != contexts[device]) use_context(contexts[device]);
    return before;
}

void synchronize(void) {
    void *before = current_context();
    release_holds();
    for (int device = 0; device < VL_MAX_DEVICES; device++) {
        if (!contexts[device]) continue;
        use_device(device);
        MUST_WORK(cuCtxSynchronize());
    }
    use_context(before);
}

void set_card_bytes(uint64_t bytes) {
    vl_error error;
    pinned_limit = bytes;
    if (tested_kind != VL_MEMORY_PINNED)
        vl_session_set(vl_shim_session(), "limit", text_of("%llu", (unsigned long long)bytes),
                       &error);
}

static uint64_t used_bytes(void) {
    return tested_kind == VL_MEMORY_PINNED ? pinned_bytes() : vl_limit_charged(tested_device);
}

void fill_card(void) { set_card_bytes(used_bytes()); }

void squeeze_card(int device, uint64_t bytes) {
    const uint64_t size = vl_min(vl_add(vl_limit_charged(device), bytes), CARD_BYTES);
    vl_error error;
    vl_session_set(vl_shim_session(), "device-limit",
                   text_of("%d=%llu", device, (unsigned long long)size), &error);
}

void leave_room(uint64_t bytes) {
    start_cuda();
    synchronize();
    set_card_bytes(used_bytes() + bytes);
    if (free_bytes() < bytes) UNEXERCISED("the GPU has less than %s free", size_text(bytes));
}

uint64_t free_bytes(void) {
    size_t free_now = 0, total = 0;
    void *before = use_device(tested_device);
    MUST_WORK(cuMemGetInfo(&free_now, &total));
    use_context(before);
    return free_now;
}

uint64_t total_bytes(void) {
    size_t total = 0;
    MUST_WORK(cuDeviceTotalMem(&total, tested_device));
    return total;
}

bool device_is_integrated(void) {
    int integrated = 0;
    MUST_WORK(cuDeviceGetAttribute(&integrated, CU_DEVICE_ATTRIBUTE_INTEGRATED, 0));
    return integrated;
}

uint64_t occupy(uint64_t bytes) {
    CUdeviceptr address = 0;
    MUST_WORK(cuMemAlloc(&address, bytes));
    return address;
}

void vacate(uint64_t address) { MUST_WORK(cuMemFree(address)); }

void free_resource(const vl_resource *held) {
    /* Its pool may be gone. With driver 580, sweeps that freed such blocks crashed. */
    const bool may_be_orphan = the_outcome->calls[VL_POINT_POOL_DESTROY].made;
    if (held->kind == VL_KIND_POOLED && may_be_orphan && !is_simulated()) return;
    if (held->kind <= VL_KIND_POOLED) EXEMPT(cuMemFree(held->key));
    if (held->kind == VL_KIND_PINNED) EXEMPT(cuMemFreeHost((void *)held->key));
    if (held->kind == VL_KIND_REGISTERED) EXEMPT(cuMemHostUnregister((void *)held->key));
    if (held->kind == VL_KIND_MAPPING) EXEMPT(cuMemUnmap(held->key, held->bytes));
    if (held->kind == VL_KIND_HANDLE) EXEMPT(cuMemRelease(held->key));
}

int copy_to_device(uint64_t address, const void *from, size_t bytes) {
    /* The subject may have made the block ready on a stream of its own. */
    release_holds();
    int result = EXEMPT(cuCtxSynchronize());
    if (!result) result = EXEMPT(cuMemcpy(address, (uintptr_t)from, bytes));
    return result ? result : EXEMPT(cuCtxSynchronize());
}

int copy_from_device(void *to, uint64_t address, size_t bytes) {
    release_holds();
    int result = EXEMPT(cuCtxSynchronize());
    return result ? result : EXEMPT(cuMemcpy((uintptr_t)to, address, bytes));
}

static void need_runtime(void) {
    if (!runtime_is_reachable())
        UNSUPPORTED("the subject uses no CUDA runtime, or a static one with its symbols stripped, "
                    "so there is no last error to read");
}

int peek_last_error(void) {
    need_runtime();
    return EXEMPT(runtime.peek());
}

void clear_last_error(void) {
    need_runtime();
    EXEMPT(runtime.clear());
}

void provoke_last_error(void) {
    void *pointer = NULL;
    need_runtime();
    EXEMPT(runtime.allocate(&pointer, 2 * CARD_BYTES));
    if (peek_last_error() != VL_CUDA_OUT_OF_MEMORY)
        UNEXERCISED("a failed cudaMalloc set no last error");
}
