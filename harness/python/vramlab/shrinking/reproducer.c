/* The frame of a reproducer. reproducer.py puts a failure's own story and settings in place of
 * these, and leaves out each `#if` that the failure has no need of. It includes nothing of
 * vramlab's or of NVIDIA's, so that it compiles wherever it is sent. */
#define SUBJECT "subject.so"
#define OPTIONS NULL
#define ALLOC_NAME "allocate"
#define FREE_NAME "deallocate"
#define RELEASE_NAME "release"
#define ALIGNMENT 256
#define MEMORY_KIND 0
#define DEVICES 1
#define STREAMS 1
#define THREADS 1
#define BLOCKS 2
#define HANDLES_COUNT true
#define STEPS {.op = ALLOC, .id = 1, .bytes = 1024},
#define ALIGNS 1
#define BARE 0
#define CURRENT_DEVICE 1
#define GATES 1
#define HOOKS 1
#define LEAKS 1
#define PLACEMENT 1
#define RECORDS 1
#define REFUSALS 1
#define RENEWS 1
#define SEEN_BY_VRAMLAB 0
#define SQUEEZES 1
#define STATISTICS 1
#define THREADED 1
/* The frame begins. */

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum op {
    CREATE,
    ALLOC,
    FREE,
    USE,
    RECORD,
    FINISH,
    SYNC,
    RELEASE,
    ROOM,
    RENEW,
    RECYCLE,
    EXIT,
    RESUME
};
enum { PER_THREAD = -1 };

typedef struct step {
    enum op op;
    int id, stream, thread, device, current; /* stream 0 is the default one */
    size_t bytes, alignment;
    bool recorded; /* a use's stream has been already */
#if HOOKS
    const char *fail, *then, *pause; /* kinds of CUDA call, as in vramlab's fault rules */
    int fail_nth, error, pause_nth;
    bool pause_after;
#endif
} step;

static const step steps[] = {STEPS};

#define END(code, ...) (fprintf(stderr, __VA_ARGS__), fputc('\n', stderr), _exit(code))
#define EXPECT(condition, ...) ((condition) ? (void)0 : END(1, "FAILED: " __VA_ARGS__))
#define NEED(condition, ...) ((condition) ? (void)0 : END(3, "cannot run: " __VA_ARGS__))

static void *driver, *library, *contexts[DEVICES], *streams[DEVICES][STREAMS];
static _Atomic int step_number;
static _Thread_local const step *in_subject;
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER; /* held outside the subject */

static void *symbol(void *in, const char *name) {
    void *found = dlsym(in, name);
    NEED(found, "%s is missing%s", name,
         strncmp(name, "vl_", 3) ? "" : "; start this with `vramlab run`");
    return found;
}

/* Each of the driver's functions that is used here takes at most four words. */
static int cuda(const char *name, uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d) {
    return ((int (*)(uintptr_t, uintptr_t, uintptr_t, uintptr_t))symbol(driver, name))(a, b, c, d);
}
#define WORDS(name, a, b, c, d, ...)                                                               \
    cuda(name, (uintptr_t)(a), (uintptr_t)(b), (uintptr_t)(c), (uintptr_t)(d))
#define TRY(...) WORDS(__VA_ARGS__, 0, 0, 0, 0, 0)
#define CUDA(...) NEED(!TRY(__VA_ARGS__), "%s failed", #__VA_ARGS__)

static void use_device(int device) { CUDA("cuCtxSetCurrent", contexts[device]); }

static void *stream_of(int device, int number) {
    return number == PER_THREAD ? (void *)2 : streams[device][number];
}

typedef struct request {
    size_t bytes, alignment;
    void *stream;
    int device, kind;
} request;

typedef struct block {
    struct given {
        char *pointer;
        size_t bytes;
        uintptr_t cookie;
    } given;
    request asked;
    const step *made_by;
    bool live;
} block;

static block blocks[BLOCKS];

#if HOOKS
static _Thread_local struct {
    int failing, pausing;
    bool failed, paused;
} seen;
static void *_Atomic dead_stream;
static void pause_here(void);
static void synchronize(void);

static int on_call(const char *point, bool after, void *stream) {
    const step *now = in_subject;
    if (!now) return 0;
    EXPECT(!stream || stream != dead_stream, "step %d gave %s a destroyed stream", step_number,
           point);
    const bool may_pause = now->pause && !strcmp(point, now->pause) && !seen.paused;
    if (may_pause && (seen.pausing += !after) == now->pause_nth && after == now->pause_after) {
        seen.paused = true;
        pause_here();
    }
    if (after || !now->fail) return 0;
    if (seen.failed ? !now->then || !strstr(now->then, point)
                    : strcmp(point, now->fail) != 0 || ++seen.failing != now->fail_nth)
        return 0;
    seen.failed = true;
    in_subject = NULL;
    if (strstr(point, ".sync")) synchronize(); /* no work outlives a wait that fails */
    in_subject = now;
    const bool takes = strstr(point, "alloc") || strstr(point, "create") ||
                       strstr("heap host.register vmm.reserve vmm.map vmm.access", point);
    return now->error ? now->error : takes ? 2 /* out of memory */ : 999 /* unknown */;
}
#endif

#if BARE
static int call_subject(const step *now, block *of) {
    if (now->op == ALLOC) {
        void *(*allocate)(size_t, int, void *) = symbol(library, ALLOC_NAME);
        of->given =
            (struct given){allocate(now->bytes, of->asked.device, of->asked.stream), now->bytes, 0};
        return !of->given.pointer && now->bytes;
    }
    if (now->op == FREE) {
        void (*deallocate)(void *, size_t, int, void *) = symbol(library, FREE_NAME);
        deallocate(of->given.pointer, of->asked.bytes, of->asked.device, of->asked.stream);
    } else if (now->op != CREATE && RELEASE_NAME[0]) {
        ((void (*)(void))symbol(library, RELEASE_NAME))();
    }
    return 0;
}
#else
typedef struct error {
    int native;
    char message[508];
} error;

/* vl_allocator_config and vl_allocator_ops of <vramlab/allocator.h>. */
typedef struct config {
    uint32_t struct_size;
    int device;
    uint64_t limit_bytes;
    const char *const *options;
    void *(*host_allocate)(void *, size_t);
    void (*host_deallocate)(void *, void *);
    void *host_context, *source[2];
} config;

static const struct ops {
    uint32_t struct_size, abi_version;
    const char *name;
    int (*create)(const config *, void **, error *);
    void (*destroy)(void *);
    int (*allocate)(void *, const request *, struct given *, error *);
    int (*deallocate)(void *, const request *, const struct given *, error *);
    uint64_t promises[6];
    int (*release)(void *, uint64_t *, error *);
    int (*record)(void *, const request *, const struct given *, void *, error *);
    int (*stats)(void *, int, uint64_t *);
} *ops;
static void *instance;
static _Atomic long host_blocks;

static void *host_allocate(void *context, size_t bytes) {
    (void)context;
#if HOOKS
    const int refused = on_call("heap", false, NULL);
    on_call("heap", true, NULL);
    if (refused) return NULL;
#endif
    host_blocks++;
    return malloc(bytes);
}

static void host_deallocate(void *context, void *pointer) {
    (void)context;
    host_blocks -= pointer != NULL;
    free(pointer);
}

static int call_subject(const step *now, block *of) {
    static const char *const options[] = {OPTIONS};
    const config settings = {sizeof settings, 0,    now->bytes, options, host_allocate,
                             host_deallocate, NULL, {NULL}};
    error said = {0};
    if (!ops) ops = ((const struct ops *(*)(void))symbol(library, "vramlab_allocator_ops"))();
    switch (now->op) {
    case CREATE: return ops->create(&settings, &instance, &said);
    case ALLOC: return ops->allocate(instance, &of->asked, &of->given, &said);
    case FREE: return ops->deallocate(instance, &of->asked, &of->given, &said);
    case RELEASE: return ops->release(instance, &(uint64_t){0}, &said);
    case EXIT: ops->destroy(instance); return 0;
    default:
        return ops->record(instance, &of->asked, &of->given,
                           stream_of(of->asked.device, now->stream), &said);
    }
}
#endif

/* Returns the subject's status. EXIT destroys it. */
static int call(const step *now, block *of) {
    int (*clear_last_error)(void) = dlsym(library, "cudaGetLastError");
    void *before = NULL, *after = NULL;
    bool faulted = false;
    if (clear_last_error) clear_last_error();
#if CURRENT_DEVICE
    use_device(of->asked.device);
#else
    use_device(now->stream == PER_THREAD ? of->asked.device : now->current);
#endif
    CUDA("cuCtxGetCurrent", &before);
#if HOOKS
    memset(&seen, 0, sizeof seen);
#endif
    pthread_mutex_unlock(&turn);
    in_subject = now;
    const int status = call_subject(now, of);
    in_subject = NULL;
    pthread_mutex_lock(&turn);
#if HOOKS
    faulted = seen.failed;
#endif
#if PLACEMENT
    CUDA("cuCtxGetCurrent", &after);
    EXPECT(after == before, "step %d left another device current", step_number);
#endif
#if REFUSALS
    EXPECT(!status || faulted, "step %d gave a failure (status %d)", step_number, status);
#endif
    (void)after, (void)faulted;
    use_device(of->asked.device);
    return status;
}

static unsigned char byte_of(const block *one) { return (unsigned char)((one - blocks) % 250 + 1); }

/* A block's first, middle and last bytes stand for it. */
static char *sample_of(const block *one, int index) {
    return one->given.pointer + (one->asked.bytes - 1) * (size_t)index / 2;
}

#if GATES
enum { MOST_USES = sizeof steps / sizeof *steps };
static struct use {
    const block *of;
    _Atomic bool may_run;
} uses[MOST_USES];
static int use_count;
static unsigned char *found[DEVICES]; /* three bytes for each use, on the device */

/* Stands for a long kernel. It ends when told to, or once the subject seems to be waiting for it.
 */
static void keep_busy(void *use) {
    for (int naps = 0, since = step_number; !((struct use *)use)->may_run && naps < 1000; naps++) {
        if (since != step_number) naps = 0, since = step_number;
        usleep(1000);
    }
}

static void read_later(const block *of, void *stream) {
    void *written = NULL;
    CUDA("cuEventCreate", &written, 2);
    CUDA("cuEventRecord", written, of->asked.stream);
    CUDA("cuStreamWaitEvent", stream, written, 0);
    CUDA("cuEventDestroy_v2", written);
    uses[use_count].of = of;
    CUDA("cuLaunchHostFunc", stream, keep_busy, &uses[use_count]);
    for (int i = 0; i < 3; i++)
        CUDA("cuMemcpyAsync", &found[of->asked.device][3 * use_count + i], sample_of(of, i), 1,
             stream);
    use_count++;
}

/* A block's latest, or all. */
static void finish_reads(const block *of) {
    usleep(50000); /* lets all that is not behind them run first */
    for (int i = use_count; i-- > 0;) {
        uses[i].may_run |= !of || uses[i].of == of;
        if (uses[i].of == of) break;
    }
    usleep(50000);
}
#endif

static void synchronize(void) {
    void *before = NULL;
    CUDA("cuCtxGetCurrent", &before);
#if GATES
    finish_reads(NULL);
#endif
    for (int device = 0; device < DEVICES; device++) {
        use_device(device);
        EXPECT(!TRY("cuCtxSynchronize"), "work on a block faulted");
    }
    CUDA("cuCtxSetCurrent", before);
}

static void check_block(const block *one) {
    unsigned char byte = 0;
    for (int i = 0; i < 3 && one->live && one->asked.bytes; i++) {
        use_device(one->asked.device);
        EXPECT(!TRY("cuMemcpy", &byte, sample_of(one, i), 1), "block %td lost its memory",
               one - blocks);
        EXPECT(byte == byte_of(one), "block %td was changed while it was live", one - blocks);
    }
}

static void check_bytes(void) {
    synchronize();
    for (const block *one = blocks; one < blocks + BLOCKS; one++) check_block(one);
#if GATES
    for (int i = 0; i < 3 * use_count; i++) {
        unsigned char byte = 0;
        const block *of = uses[i / 3].of;
        CUDA("cuMemcpy", &byte, &found[of->asked.device][i], 1);
        EXPECT(byte == byte_of(of), "work that was queued to read block %td found it overwritten",
               of - blocks);
    }
#endif
}

static void allocate(const step *now, block *made) {
    made->made_by = now;
    made->asked = (request){now->bytes, now->alignment ? now->alignment : ALIGNMENT,
                            stream_of(now->device, now->stream), now->device, MEMORY_KIND};
    if (call(now, made)) {
        EXPECT(!made->given.pointer, "the call for block %d failed, yet handed one out", now->id);
        return;
    }
    char *start = made->given.pointer;
    EXPECT(start || !now->bytes, "block %d is null, yet the call succeeded", now->id);
#if ALIGNS
    const size_t alignment = now->alignment > ALIGNMENT ? now->alignment : ALIGNMENT;
    EXPECT((uintptr_t)start % alignment == 0, "block %d is at %p, not aligned to %zu", now->id,
           start, alignment);
#endif
    EXPECT(made->given.bytes >= now->bytes, "block %d is said to have only %zu bytes", now->id,
           made->given.bytes);
    size_t live_bytes = now->bytes;
    for (const block *other = blocks; other < blocks + BLOCKS && now->bytes; other++) {
        if (!other->live || !other->asked.bytes) continue;
        EXPECT(start >= other->given.pointer + other->given.bytes ||
                   other->given.pointer >= start + made->given.bytes,
               "block %d at %p overlaps block %td at %p", now->id, start, other - blocks,
               other->given.pointer);
        live_bytes += other->asked.device == now->device ? other->asked.bytes : 0;
    }
    EXPECT(steps->op != CREATE || !steps->bytes || live_bytes <= steps->bytes,
           "%zu bytes are live, past the limit", live_bytes);
    made->live = start != NULL;
    if (!now->bytes) return;
#if PLACEMENT
    int device = now->device;
    TRY("cuPointerGetAttribute", &device, 9 /* its ordinal */, start);
    EXPECT(device == now->device, "block %d is on device %d", now->id, device);
#endif
    EXPECT(!TRY("cuMemsetD8Async", start, byte_of(made), made->given.bytes, made->asked.stream),
           "block %d is not wholly in memory that CUDA has allocated", now->id);
#if !GATES
    CUDA("cuStreamSynchronize", made->asked.stream);
#endif
}

static void deallocate(const step *now, block *freed) {
#if RECORDS
    step recording = *now;
    recording.op = RECORD;
    if (stream_of(freed->asked.device, now->stream) != freed->asked.stream) call(&recording, freed);
#endif
#if !GATES
    check_block(freed);
#endif
    freed->live = false;
    call(now, freed);
}

/* No other thread can name the stream of these. */
static void free_per_thread_blocks(int thread) {
    for (block *own = blocks + BLOCKS; own-- > blocks;) {
        if (!own->live || own->made_by->stream != PER_THREAD || own->made_by->thread != thread)
            continue;
        use_device(own->asked.device);
        deallocate(&(step){.op = FREE, .stream = PER_THREAD, .thread = thread}, own);
    }
}

#if SQUEEZES
static void leave_room(int device, size_t bytes) {
    static void *taken[DEVICES];
    size_t free_bytes = 0, total = 0;
    use_device(device);
    if (taken[device]) CUDA("cuMemFree_v2", taken[device]);
    taken[device] = NULL;
    CUDA("cuMemGetInfo_v2", &free_bytes, &total);
    for (size_t rest = free_bytes >> 21 << 21;
         rest > bytes && TRY("cuMemAlloc_v2", &taken[device], rest - bytes);)
        rest -= 2 << 20;
}
#endif

#if RENEWS
static void replace_stream(const step *now) {
    void **stream = &streams[now->device][now->stream], *old = *stream;
    if (now->op == RENEW) CUDA("cuStreamSynchronize", old);
    ((void (*)(bool))symbol(driver, "vl_aid_recycle_streams"))(now->op == RECYCLE);
    CUDA("cuStreamDestroy_v2", old);
    CUDA("cuStreamCreate", stream, 1);
    dead_stream = *stream == old ? NULL : old;
}
#endif

static void play(const step *now) {
    block *of = &blocks[now->id];
    use_device(of->live ? of->asked.device : now->device);
    if (now->op == ALLOC) allocate(now, of);
    if (now->op == FREE && of->live) deallocate(now, of);
    if (now->op == RELEASE || (now->op == RECORD && of->live)) call(now, of);
    if (now->op == SYNC) check_bytes();
    if (now->op == EXIT) free_per_thread_blocks(now->thread);
#if GATES
    if (now->op == FINISH) finish_reads(of);
    if (now->op == USE && of->live) {
        void *stream = stream_of(of->asked.device, now->stream);
        read_later(of, stream);
        if (stream != of->asked.stream && !now->recorded && call(now, of))
            CUDA("cuStreamSynchronize", stream);
    }
#endif
#if SQUEEZES
    if (now->op == ROOM) leave_room(now->device, now->bytes);
#endif
#if RENEWS
    if (now->op == RENEW || now->op == RECYCLE) replace_stream(now);
#endif
}

#if THREADED
static struct player {
    pthread_t thread;
    const step *_Atomic task; /* NULL when it is idle */
    _Atomic bool paused;
} players[THREADS];

static void *serve(void *as) {
    struct player *self = as;
    for (bool ends = false; !ends; self->task = NULL) {
        while (!self->task) usleep(100);
        ends = self->task->op == EXIT && self != players; /* the first one stands for main() */
        pthread_mutex_lock(&turn);
        play(self->task);
        pthread_mutex_unlock(&turn);
    }
    return NULL;
}

static void resume(void) {
    for (struct player *one = players; one < players + THREADS; one++) {
        if (!one->paused) continue;
        one->paused = false;
        while (one->task) usleep(100);
    }
}

static void hand_over(const step *next) {
    struct player *to = &players[next->thread];
    pthread_mutex_unlock(&turn);
    if (to->paused || next->op >= RENEW) resume();
    if (!to->thread) pthread_create(&to->thread, NULL, serve, to);
    to->task = next;
    for (int naps = 0; to->task && !to->paused; naps++) {
        if (naps == 3000) resume(); /* it is blocked behind the paused thread */
        usleep(100);
    }
    if (next->op == EXIT && to != players) pthread_join(to->thread, NULL), to->thread = 0;
    pthread_mutex_lock(&turn);
}
#endif

#if HOOKS
static void pause_here(void) {
#if THREADED
    _Atomic bool *paused = &players[in_subject->thread].paused;
    for (*paused = true; *paused;) usleep(100);
#endif
}
#endif

#if STATISTICS
static void check_statistics(void) {
#if THREADED
    for (int i = 0; i < THREADS; i++) {
        if (players[i].paused) return;
    }
#endif
    for (int device = 0; device < DEVICES; device++) {
        uint64_t said[4] = {0}, sum = 0;
        for (const block *one = blocks; one < blocks + BLOCKS; one++)
            sum += one->live && one->asked.device == device ? one->given.bytes : 0;
        EXPECT(ops->stats(instance, device, said) || said[0] == sum,
               "the statistics have %zu bytes in use, and not %zu", (size_t)said[0], (size_t)sum);
    }
}
#endif

static void on_exit_of_subject(void) { END(1, "FAILED: the subject ended the process"); }

static void on_alarm(int signal_number) {
    static const char message[] = "FAILED: a call never returned\n";
    _exit(write(2, message, sizeof message - 1) < signal_number ? 2 : 1);
}

static void start(const char *subject) {
    NEED(driver = dlopen("libcuda.so.1", RTLD_NOW),
         "there is no CUDA driver; start this with `vramlab run`");
    CUDA("cuInit", 0);
    for (int device = DEVICES; device-- > 0;) {
        CUDA("cuDevicePrimaryCtxRetain", &contexts[device], device);
        use_device(device);
        for (int i = 1; i < STREAMS; i++)
            CUDA("cuStreamCreate", &streams[device][i], 1 /* non-blocking */);
#if GATES
        /* The driver may wait for the device in its first memset and copy. */
        CUDA("cuMemAlloc_v2", &found[device], 2 << 20);
        CUDA("cuMemsetD8Async", found[device], 0, (2 << 20) - 1, NULL);
        CUDA("cuMemcpyAsync", found[device], found[device] + 7, 1, NULL);
        CUDA("cuCtxSynchronize");
#endif
    }
    NEED(library = dlopen(subject, RTLD_NOW), "%s", dlerror());
#if HOOKS
    ((void (*)(int (*)(const char *, bool, void *)))symbol(driver, "vl_aid_hook_calls"))(on_call);
#endif
    signal(SIGALRM, on_alarm);
    alarm(10);
    atexit(on_exit_of_subject);
    pthread_mutex_lock(&turn);
}

int main(int count, char **arguments) {
    const step *next = steps, *end = steps + sizeof steps / sizeof *steps;
    const step creation = {.op = CREATE, .bytes = steps->op == CREATE ? steps->bytes : 0};
    start(count > 1 ? arguments[1] : SUBJECT);
#if LEAKS
    uint64_t (*count_held)(bool) = symbol(driver, "vl_aid_count_held");
    const uint64_t held_before = count_held(HANDLES_COUNT);
#endif
    if (steps->op != CREATE || call(next++, blocks))
        EXPECT(!call(&creation, blocks), "it cannot be created");
    for (; next < end; next++) {
        step_number = (int)(next - steps) + 1;
        alarm(10);
#if THREADED
        hand_over(next);
#else
        play(next);
#endif
#if STATISTICS
        check_statistics();
#endif
    }
#if THREADED
    hand_over(&(step){.op = RESUME});
    for (int thread = THREADS; thread-- > 0;) hand_over(&(step){.op = EXIT, .thread = thread});
#endif
#if STATISTICS
    check_statistics();
#endif
    check_bytes();
#if SQUEEZES
    for (int device = 0; device < DEVICES; device++) leave_room(device, SIZE_MAX);
#endif
    for (block *left = blocks + BLOCKS; left-- > blocks;) {
        if (!left->live) continue;
        check_block(left);
        left->live = false;
        call(&(step){.op = FREE}, left);
#if STATISTICS
        check_statistics();
#endif
    }
    synchronize();
    call(&(step){.op = EXIT}, blocks);
#if LEAKS
    const uint64_t left = count_held(HANDLES_COUNT) - held_before;
    EXPECT(!left, "with every block freed, it left behind %zu of CUDA's blocks or handles",
           (size_t)left);
#if !BARE
    EXPECT(!host_blocks, "with every block freed, it left behind %ld host allocations",
           (long)host_blocks);
#endif
#endif
#if SEEN_BY_VRAMLAB
    END(0, "It has ended. The failure is a race or a misuse, which `vramlab run` reports.");
#else
    END(0, "The failure did not show.");
#endif
}
