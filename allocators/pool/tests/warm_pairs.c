/* Prints the nanoseconds that a free and an allocation take in a warm allocator, over all threads.
 *
 *     warm_pairs THREADS default|own PAIRS LIBRARY [OPTION]...
 *
 * Each thread keeps 256 blocks of 256 bytes to 4 MiB, and replaces a random one with a block of a
 * random size. It works on the default stream, or on one of its own. */
#include "base/util.h"

#include <cuda.h>
#include <dlfcn.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vramlab/allocator.h>

enum { LIVE = 256, DRAWS = 1 << 16, MOST_THREADS = 64 };

static const vl_allocator_ops *ops;
static void *self;
static CUcontext context;
static pthread_barrier_t together;
static long pairs;
static int own_streams;

typedef struct worker {
    pthread_t thread;
    uint64_t seed;
    uint32_t sizes[DRAWS];
    uint8_t slots[DRAWS];
    vl_request requests[LIVE];
    vl_block blocks[LIVE];
    vl_error error;
} worker;

static void require(int succeeded, const char *what) {
    if (succeeded) return;
    fprintf(stderr, "warm_pairs: %s\n", what);
    exit(1);
}

static void replace_blocks(worker *own) {
    for (long i = 0; i < pairs; i++) {
        vl_request *request = &own->requests[own->slots[i % DRAWS]];
        vl_block *block = &own->blocks[own->slots[i % DRAWS]];
        if (block->pointer)
            require(!ops->deallocate(self, request, block, &own->error), own->error.message);
        request->bytes = own->sizes[(i + i / DRAWS) % DRAWS];
        require(!ops->allocate(self, request, block, &own->error), own->error.message);
    }
}

static void *work(void *argument) {
    worker *own = argument;
    CUstream stream = NULL;
    require(!cuCtxSetCurrent(context), "no context");
    require(!own_streams || !cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING), "no stream");
    for (int i = 0; i < LIVE; i++)
        own->requests[i] = (vl_request){.alignment = 256, .stream = stream};
    for (int i = 0; i < DRAWS; i++) {
        own->sizes[i] = (uint32_t)exp2(8 + (double)(vl_random(&own->seed) % 14001) / 1000);
        own->slots[i] = (uint8_t)vl_random(&own->seed);
    }
    for (int round = 0; round < 2; round++) { /* the first warms it */
        pthread_barrier_wait(&together);
        replace_blocks(own);
    }
    return NULL;
}

static void *allocate_on_host(void *unused, size_t bytes) { return (void)unused, malloc(bytes); }
static void free_on_host(void *unused, void *pointer) { (void)unused, free(pointer); }

int main(int count, char **arguments) {
    static worker workers[MOST_THREADS];
    require(count >= 5, "usage: warm_pairs THREADS default|own PAIRS LIBRARY [OPTION]...");
    const unsigned threads = (unsigned)vl_min(strtoul(arguments[1], NULL, 10), MOST_THREADS);
    own_streams = !strcmp(arguments[2], "own");
    pairs = strtol(arguments[3], NULL, 10);
    require(!cuInit(0) && !cuDevicePrimaryCtxRetain(&context, 0) && !cuCtxSetCurrent(context),
            "CUDA did not start");
    void *library = dlopen(arguments[4], RTLD_NOW);
    void *entry = library ? dlsym(library, "vramlab_allocator_ops") : NULL;
    require(entry != NULL, dlerror());
    ops = ((const vl_allocator_ops *(*)(void))entry)();
    const vl_allocator_config config = {.struct_size = sizeof config,
                                        .options = (const char *const *)&arguments[5],
                                        .host = {allocate_on_host, free_on_host, NULL}};
    require(!ops->create(&config, &self, &workers->error), workers->error.message);

    pthread_barrier_init(&together, NULL, threads + 1);
    for (unsigned i = 0; i < threads; i++) {
        workers[i].seed = vl_mix(i + 1);
        require(!pthread_create(&workers[i].thread, NULL, work, &workers[i]), "no thread");
    }
    pthread_barrier_wait(&together);
    pthread_barrier_wait(&together);
    const uint64_t start = vl_now_ns();
    for (unsigned i = 0; i < threads; i++) pthread_join(workers[i].thread, NULL);
    printf("%.2f\n", (double)(vl_now_ns() - start) / (double)(pairs * threads));
    return 0;
}
