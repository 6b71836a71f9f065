#include "timeline.h"

#include "conformance/framework/case.h"
#include "conformance/framework/device.h"

#include <cuda.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_MOMENTS = 4096, MOST_LENT = 256, LARGEST_ADAPTER = 1 << 20, HOST_ALIGNMENT = 4096 };

/* Stands behind a pinned block. It is the deleter, and its second member the context. */
typedef struct token {
    void *memory;
    char context;
} token;

script adapters;
_Thread_local void *framework_streams[2];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static moment moments[MOST_MOMENTS];
static _Atomic size_t length;
static void *lent[MOST_LENT];
static size_t lent_count;
static _Atomic int mapped[128];

const char *entry_name(happening entry) {
#define NAME(symbol) #symbol,
    static const char *const names[] = {VL_ADAPTER_ENTRIES(NAME)};
#undef NAME
    return names[entry];
}

static int current_device(void) {
    CUdevice device = -1;
    if (current_context()) EXEMPT(cuCtxGetDevice(&device));
    return device;
}

static void add(moment now) {
    pthread_mutex_lock(&lock);
    if (length < MOST_MOMENTS) {
        moments[length] = now;
        length++;
    }
    pthread_mutex_unlock(&lock);
}

static void note_cuda_call(const vl_event *event) {
    if (event->point == VL_POINT_HEAP) return;
    add((moment){.call.what = CUDA_CALL, .current_device = current_device(), .event = *event});
}

void clear_timeline(void) {
    static const vl_watcher watcher = {.after = note_cuda_call};
    add_watcher(&watcher);
    length = 0;
}

static void *take(const entry_call *call) {
    CUdeviceptr on_device = 0;
    void *on_host = NULL;
    const uint64_t bytes = vl_add(call->bytes, adapters.misaligned);
    if (adapters.refuses || adapters.address) return adapters.address;
    if (call->what == AT_CUDARawAlloc)
        EXEMPT(cuMemAlloc(&on_device, bytes));
    else if (call->what == AT_CUDARawHostAlloc)
        EXEMPT(cuMemHostAlloc(&on_host, bytes, CU_MEMHOSTALLOC_PORTABLE));
    else
        on_host = aligned_alloc(HOST_ALIGNMENT, vl_round_up(bytes, HOST_ALIGNMENT));
    char *block = on_host ? on_host : (char *)on_device;
    return block ? block + adapters.misaligned : NULL;
}

static void remember(void *thing) {
    pthread_mutex_lock(&lock);
    if (lent_count == MOST_LENT) UNEXERCISED("the adapter has lent over %d blocks", MOST_LENT);
    if (thing) lent[lent_count++] = thing;
    pthread_mutex_unlock(&lock);
}

/* So that a wrong free is only logged, for its case to describe, and crashes nothing. */
static bool was_lent(const void *thing) {
    bool found = false;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < lent_count && !found; i++) {
        if ((found = lent[i] == thing)) lent[i] = lent[--lent_count];
    }
    pthread_mutex_unlock(&lock);
    return found;
}

static void take_pinned(entry_call *call) {
    token *made = calloc(1, sizeof *made);
    if (!made) UNEXERCISED("the suite ran out of host memory");
    made->memory = take(call);
    call->pointer = adapters.no_pointer ? NULL : made->memory;
    call->context = adapters.no_context ? NULL : &made->context;
    call->deleter = adapters.no_deleter ? NULL : made;
    remember(made);
}

static void free_pinned(entry_call *call) {
    token *freed = call->deleter = *call->deleter_address;
    *call->deleter_address = NULL;
    if (!was_lent(freed)) return;
    if (!adapters.address) EXEMPT(cuMemFreeHost(freed->memory));
    free(freed);
}

static void free_block(const entry_call *call) {
    if (!was_lent(call->pointer) || adapters.address) return;
    char *block = (char *)call->pointer - adapters.misaligned;
    if (call->what == AT_CPURawDelete)
        free(block);
    else
        EXEMPT(cuMemFree((CUdeviceptr)block));
}

void vl_logging_hook(entry_call *call) {
    const int device = call->what < ENTRY_COUNT ? current_device() : -1;
    switch (call->what) {
    case AT_CPURawAlloc:
    case AT_CUDARawAlloc: remember(call->pointer = take(call)); break;
    case AT_CPURawDelete:
    case AT_CUDARawDelete: free_block(call); break;
    case AT_CUDACurrentStream: call->stream = framework_streams[device == 1]; break;
    case AT_CUDARawHostAlloc: take_pinned(call); break;
    case AT_CUDARawHostDelete: free_pinned(call); break;
    case OPENED:
        mapped[(int)call->adapter]++;
        if (adapters.while_opening) adapters.while_opening();
        return;
    case CLOSED: mapped[(int)call->adapter]--; return;
    default: break;
    }
    add((moment){.call = *call, .current_device = device});
}

void vl_logging_dependency(void) {}
bool is_mapped(char letter) { return mapped[(int)letter] > 0; }

/* Changes the byte at `offset` from each place where the file has `text`. */
static void alter(char *file, size_t bytes, const char *text, size_t text_bytes, size_t offset,
                  char to) {
    for (char *at = file; (at = memmem(at, bytes - (size_t)(at - file), text, text_bytes)); at++)
        at[offset] = to;
}

/* Each is a file in memory, since a temporary directory may forbid running code. */
static const char *make_adapter(char letter, unsigned without, bool lacks_dependency) {
    static char file[LARGEST_ADAPTER], paths[32][32];
    static size_t count;
    char path[PATH_MAX] = "";
    if (readlink("/proc/self/exe", path, sizeof path - 64) > 0)
        snprintf(strrchr(path, '/'), 64, "/../lib/libvramlab_logging_adapter.so");
    const int original = open(path, O_RDONLY | O_CLOEXEC),
              copy = memfd_create("adapter", MFD_CLOEXEC);
    const ssize_t bytes = original < 0 ? -1 : read(original, file, sizeof file);
    if (bytes <= 0 || copy < 0) UNEXERCISED("cannot copy the logging adapter, %s", path);
    close(original);

    alter(file, (size_t)bytes, NAME_TAG, strlen(NAME_TAG), strlen(NAME_TAG), letter);
    if (lacks_dependency) alter(file, (size_t)bytes, DEPENDENCY, sizeof DEPENDENCY, 0, 'X');
    for (happening entry = 0; entry < ENTRY_COUNT; entry++) {
        if (without >> entry & 1)
            alter(file, (size_t)bytes, entry_name(entry), strlen(entry_name(entry)) + 1, 0, 'X');
    }
    if (write(copy, file, (size_t)bytes) != bytes || count == VL_COUNT(paths))
        UNEXERCISED("cannot copy the logging adapter");
    snprintf(paths[count], sizeof *paths, "/proc/self/fd/%d", copy);
    return paths[count++];
}

const char *adapter_called(char letter) { return make_adapter(letter, 0, false); }
const char *adapter_without(char letter, unsigned entries) {
    return make_adapter(letter, entries, false);
}
const char *adapter_with_missing_dependency(char letter) { return make_adapter(letter, 0, true); }

size_t timeline_length(void) { return length; }
const moment *moment_at(size_t index) { return &moments[index]; }

const char *entries_called(void) {
    const char *text = "";
    for (const moment *next = moments; next < moments + length; next++) {
        if (next->call.what < ENTRY_COUNT)
            text = text_of("%s%s%s", text, *text ? " " : "", entry_name(next->call.what));
    }
    return *text ? text : "nothing";
}

static const moment *find(happening what, vl_point_set points, size_t index) {
    for (const moment *next = moments; next < moments + length; next++) {
        const bool fits = next->call.what == what &&
                          (what != CUDA_CALL || vl_point_in(next->event.point, points));
        if (fits && !index--) return next;
    }
    return NULL;
}

static size_t count(happening what, vl_point_set points) {
    size_t found = 0;
    while (find(what, points, found)) found++;
    return found;
}

size_t times_called(happening entry) { return count(entry, 0); }
const moment *call_to(happening entry) { return find(entry, 0, 0); }
size_t cuda_calls(vl_point_set points) { return count(CUDA_CALL, points); }
const moment *cuda_call(vl_point_set points, size_t index) {
    return find(CUDA_CALL, points, index);
}
