/* Asks the program's own cuDNN, which can rank engines for a device that is only described to it.
 * The real library runs in a helper process, where it sees neither the simulator nor a GPU. */
#include "engines.h"

#include "interfaces/model_host.h"
#include "sim/libraries/common/hidden_library.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <gnu/lib-names.h>
#include <limits.h>
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { FIRST_MINOR_WITHOUT_DEVICE = 8, MOST_STARTS = 4, CHANNEL = 3 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int channel = -1, starts;
static pid_t channel_owner;

static bool find_helper(char path[PATH_MAX + 32]) {
    Dl_info self;
    if (!dladdr(&lock, &self) || !realpath(self.dli_fname, path)) return false;
    snprintf(strrchr(path, '/'), 32, "/cudnn/heuristics");
    return true;
}

/* cuDNN needs NVRTC. Its wheels for CUDA 12 rely on the framework to have loaded that. */
static char *search_path(const char *library) {
    const char *inherited = getenv("LD_LIBRARY_PATH");
    char *setting = NULL;
    if (asprintf(&setting, "LD_LIBRARY_PATH=%.*s/../../cuda_nvrtc/lib%s%s",
                 (int)(strrchr(library, '/') - library), library,
                 inherited && *inherited ? ":" : "", inherited ? inherited : "") < 0)
        vl_model_out_of_memory();
    return setting;
}

/* The shim's posix_spawn() would put the helper under interception, so this finds glibc's own. */
static __typeof__(&posix_spawn) plain_spawn(void) {
    void *libc = dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD);
    return libc ? (__typeof__(&posix_spawn))dlsym(libc, "posix_spawn") : posix_spawn;
}

/* The helper forks at once, so the program never has a child that it did not make. */
static int start_helper(void) {
    char helper[PATH_MAX + 32];
    const char *library = vl_library_hidden_path();
    int ends[2];
    if (!find_helper(helper) || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return -1;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], CHANNEL);
    for (int standard = 0; standard < CHANNEL; standard++)
        posix_spawn_file_actions_addopen(&actions, standard, "/dev/null", O_RDWR, 0);
    char *const arguments[] = {helper, (char *)library, NULL};
    char *const environment[] = {search_path(library), NULL};
    pid_t child = 0;
    const bool started = !plain_spawn()(&child, helper, &actions, NULL, arguments, environment);
    posix_spawn_file_actions_destroy(&actions);
    free(environment[0]);
    close(ends[1]);
    while (started && waitpid(child, NULL, 0) < 0 && errno == EINTR) continue;
    if (!started) close(ends[0]);
    return started ? ends[0] : -1;
}

static void describe_device(FILE *out, CUdevice device) {
#define VALUE(name) device_attribute(device, CU_DEVICE_ATTRIBUTE_##name)
    const struct {
        const char *name;
        int value;
    } rows[] = {
        {"deviceVer", 100 * VALUE(COMPUTE_CAPABILITY_MAJOR) + 10 * VALUE(COMPUTE_CAPABILITY_MINOR)},
        {"driverVer", VL_MODEL_CUDA_VERSION},
        {"multiProcessorCount", VALUE(MULTIPROCESSOR_COUNT)},
        {"warpSize", VALUE(WARP_SIZE)},
        {"regsPerBlock", VALUE(MAX_REGISTERS_PER_BLOCK)},
        {"maxRegistersPerSM", VALUE(MAX_REGISTERS_PER_MULTIPROCESSOR)},
        {"maxSharedMemoryPerBlock", VALUE(MAX_SHARED_MEMORY_PER_BLOCK)},
        {"maxSharedMemoryPerBlockOptin", VALUE(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)},
        {"reservedSharedMemoryPerBlock", VALUE(RESERVED_SHARED_MEMORY_PER_BLOCK)},
        {"maxCtasPerSM", VALUE(MAX_BLOCKS_PER_MULTIPROCESSOR)},
        {"maxThreadsPerBlock", VALUE(MAX_THREADS_PER_BLOCK)},
        {"maxThreadsPerSM", VALUE(MAX_THREADS_PER_MULTIPROCESSOR)},
        {"supportCoopLaunch", VALUE(COOPERATIVE_LAUNCH)},
        {"smClockRateKHz", VALUE(CLOCK_RATE)},
        {"memClockRateKHz", VALUE(MEMORY_CLOCK_RATE)},
        {"l2CacheSize", VALUE(L2_CACHE_SIZE)},
        {"memoryBusWidth", VALUE(GLOBAL_MEMORY_BUS_WIDTH)},
        {"smCountOrigin", 0},
        {"oversizedSharedMemoryPerBlock", 0},
        {"pciDeviceId", 0},
        {"cudaDeviceId", 0},
        {"isTccDriver", 0},
    };
    size_t memory = 0;
    cuDeviceTotalMem(&memory, device);
    fprintf(out, "{\"deviceName\":\"simulated\",\"totalGlobalMem\":%zu", memory);
    for (size_t i = 0; i < VL_COUNT(rows); i++)
        fprintf(out, ",\"%s\":%d", rows[i].name, rows[i].value);
    fprintf(out, ",\"maxGridSize\":[%d,%d,%d],\"maxBlockSize\":[%d,%d,%d]}%c",
            VALUE(MAX_GRID_DIM_X), VALUE(MAX_GRID_DIM_Y), VALUE(MAX_GRID_DIM_Z),
            VALUE(MAX_BLOCK_DIM_X), VALUE(MAX_BLOCK_DIM_Y), VALUE(MAX_BLOCK_DIM_Z), '\0');
}

typedef struct request {
    FILE *out;
    const descriptor *written[MOST_DESCRIPTORS];
    uint32_t count;
} request;

static uint64_t place_of(const request *r, const descriptor *d) {
    uint64_t place = 0;
    while (place < r->count && r->written[place] != d) place++;
    return place;
}

static bool is_sent(const attribute *a) {
    return a->name >= 0 && a->type != CUDNN_TYPE_HANDLE &&
           a->name != CUDNN_ATTR_OPERATIONGRAPH_ENGINE_GLOBAL_COUNT;
}

/* False if the graph has too many descriptors. */
static bool write_descriptor(request *r, const descriptor *d) { // NOLINT(misc-no-recursion)
    if (place_of(r, d) < r->count) return true;
    descriptor_header header = {.kind = d->kind};
    for (const attribute *a = d->attributes; a; a = a->next) {
        header.attribute_count += is_sent(a);
        for (size_t i = 0; i < child_count(a); i++) {
            if (!write_descriptor(r, child_at(a, i))) return false;
        }
    }
    if (r->count == MOST_DESCRIPTORS) return false;
    r->written[r->count++] = d;
    fwrite(&header, sizeof header, 1, r->out);
    for (const attribute *a = d->attributes; a; a = a->next) {
        if (!is_sent(a)) continue;
        fwrite(&(attribute_header){a->name, a->type, a->count}, sizeof(attribute_header), 1,
               r->out);
        for (size_t i = 0; i < child_count(a); i++)
            fwrite(&(uint64_t){place_of(r, child_at(a, i))}, sizeof(uint64_t), 1, r->out);
        if (!child_count(a)) fwrite(a->values, element_bytes(a->type), a->count, r->out);
    }
    return true;
}

// NOLINTBEGIN(clang-analyzer-unix.BlockInCriticalSection): threads take turns at the helper.
static bool transfer(void *data, size_t bytes, bool sending) {
    for (char *next = data; bytes;) {
        const ssize_t moved =
            sending ? send(channel, next, bytes, MSG_NOSIGNAL) : recv(channel, next, bytes, 0);
        if (moved < 0 && errno == EINTR) continue;
        if (moved <= 0) return false;
        next += moved, bytes -= (size_t)moved;
    }
    return true;
}
// NOLINTEND(clang-analyzer-unix.BlockInCriticalSection)

static bool exchange(request_header *header, void *body, size_t bytes, ranking *reply) {
    pthread_mutex_lock(&lock);
    if (channel_owner != getpid()) channel = -1, starts = 0; /* a forked child needs its own */
    channel_owner = getpid();
    if (channel < 0 && starts < MOST_STARTS) starts++, channel = start_helper();
    const bool answered = channel >= 0 && transfer(header, sizeof *header, true) &&
                          transfer(body, bytes, true) && transfer(reply, sizeof *reply, false);
    if (!answered && channel >= 0) close(channel), channel = -1;
    pthread_mutex_unlock(&lock);
    return answered && !reply->refused_device && reply->count <= MOST_ENGINES;
}

bool ask_real_library(const descriptor *graph, CUdevice device, bool fallback, ranking *ranked) {
    if (!vl_library_hidden_path() || dnn_version().minor < FIRST_MINOR_WITHOUT_DEVICE) return false;
    char *body = NULL;
    size_t bytes = 0;
    request r = {.out = open_memstream(&body, &bytes)};
    if (!r.out) vl_model_out_of_memory();
    describe_device(r.out, device);
    request_header header = {.heuristic_mode =
                                 fallback ? CUDNN_HEUR_MODE_FALLBACK : CUDNN_HEUR_MODE_INSTANT,
                             .device_bytes = (uint32_t)ftell(r.out)};
    const bool fits = write_descriptor(&r, graph);
    header.descriptor_count = r.count;
    if (fclose(r.out) != 0) vl_model_out_of_memory();
    const bool answered = fits && exchange(&header, body, bytes, ranked);
    free(body);
    /* Estimates must not quietly replace the answers that the documentation promises. */
    if (!answered)
        vl_library_lacks("this cuDNN's choice of engines, which it did not give without a GPU");
    return answered;
}
