#include "streams.h"

#include "overheads.h"

enum { HIGHEST_PRIORITY = -5 };

bool recycles_stream_handles;

static VL_THREAD_LOCAL int per_thread_depth;
static VL_THREAD_LOCAL uint64_t thread_number;

/* Called around a function by its _ptsz or _ptds twin. */
void vl_use_per_thread_stream(int change) { per_thread_depth += change; }

static stream *new_stream(context *owner, CUstream handle, unsigned flags, int priority) {
    static uint64_t ids;
    stream *made = NEW(stream);
    *made = (stream){.next = owner->streams,
                     .context = owner,
                     .flags = flags,
                     .priority = priority,
                     .id = ++ids};
    made->handle = handle ? handle : open_handle(HANDLE_STREAM, made);
    made->lane = open_lane(made->handle);
    if (made->next) made->next->previous = made;
    return owner->streams = made;
}

// NOLINTNEXTLINE(misc-no-recursion): branches nest only as deeply as the program's graphs do.
static void forget_order(stream *freed) {
    for (unsigned i = 0; freed->branches && i < MOST_BRANCHES; i++) {
        if (freed->branches[i].lane) forget_order(&freed->branches[i]);
    }
    free(freed->branches);
    close_lane(freed->lane);
    clock_clear(&freed->after);
}

static void free_stream(stream *freed) {
    *(freed->previous ? &freed->previous->next : &freed->context->streams) = freed->next;
    if (freed->next) freed->next->previous = freed->previous;
    forget_order(freed);
    free(freed);
}

stream *branch_of(stream *trunk, unsigned index) {
    if (!trunk->branches) trunk->branches = model_allocate(MOST_BRANCHES * sizeof(stream));
    stream *branch = &trunk->branches[index];
    if (!branch->lane)
        *branch = (stream){.handle = trunk->handle,
                           .context = trunk->context,
                           .lane = open_lane(BRANCH_OF_A_GRAPH),
                           .flags = CU_STREAM_NON_BLOCKING,
                           .id = trunk->id,
                           .thread = trunk->thread};
    return branch;
}

static stream *per_thread_stream(context *owner) {
    static uint64_t threads;
    if (!thread_number) thread_number = ++threads;
    stream *found = owner->streams;
    while (found && found->thread != thread_number) found = found->next;
    if (!found) found = new_stream(owner, CU_STREAM_PER_THREAD, 0, 0);
    found->thread = thread_number;
    return found;
}

CUresult find_stream(CUstream handle, stream **found) {
    context *current = NULL;
    if (!handle) handle = per_thread_depth ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
    if (handle != CU_STREAM_LEGACY && handle != CU_STREAM_PER_THREAD) {
        *found = object_of(HANDLE_STREAM, handle);
        if (!*found && watcher) watcher->stale_stream(handle);
        return *found ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
    }
    TRY(current_context(&current));
    if (!current->legacy_stream)
        current->legacy_stream = new_stream(current, CU_STREAM_LEGACY, 0, 0);
    *found = handle == CU_STREAM_LEGACY ? current->legacy_stream : per_thread_stream(current);
    return CUDA_SUCCESS;
}

/* The default stream waits for every blocking stream of its context, and they for it. */
static void follow_default_stream_rules(stream *on) {
    const stream *legacy = on->context->legacy_stream;
    if (!legacy || on->flags & CU_STREAM_NON_BLOCKING) return;
    if (on != legacy) clock_join(&on->after, &legacy->after);
    for (const stream *other = on->context->streams; on == legacy && other; other = other->next) {
        if (other != on && !(other->flags & CU_STREAM_NON_BLOCKING))
            clock_join(&on->after, &other->after);
    }
}

moment advance_stream(stream *on) {
    follow_default_stream_rules(on);
    return (moment){on->lane, ++on->lane->issued};
}

static bool watcher_lets_go(void) {
    const vl_model_watcher *told = watcher;
    model_unlock(NULL);
    const bool let_go = told->blocked();
    model_lock();
    return let_go;
}

void wait_for(const clock_set *after) {
    if (clock_is_done(after)) {
        clock_observe(after);
        flush_device_output();
        return;
    }
    clock_set copy = {0}; /* its owner may change or go while we wait */
    clock_join(&copy, after);
    while (watcher && is_held(&copy) && watcher_lets_go()) continue;
    while (!clock_is_done(&copy)) model_wait();
    clock_observe(&copy);
    flush_device_output();
    clock_clear(&copy);
}

/* Also frees destroyed streams that have nothing left to be waited for. */
static void collect_work(context *all_of, clock_set *work_so_far) {
    for (stream *next = all_of->streams, *after = NULL; next; next = after) {
        after = next->next;
        clock_join(work_so_far, &next->after);
        if (!next->handle && clock_is_observed(&next->after)) free_stream(next);
    }
}

void synchronize_context(context *all_of) {
    clock_set work_so_far = {0};
    collect_work(all_of, &work_so_far);
    wait_for(&work_so_far);
    clock_clear(&work_so_far);
}

void synchronize_device(const device *all_of) {
    clock_set work_so_far = {0};
    for (context *next = all_of->contexts; next; next = next->next)
        collect_work(next, &work_so_far);
    wait_for(&work_so_far);
    clock_clear(&work_so_far);
}

void destroy_streams_of(context *owner) {
    for (stream *next = owner->streams, *after = NULL; next; next = after) {
        after = next->next;
        abandon_capture(next);
        if (object_of(HANDLE_STREAM, next->handle)) close_handle(next->handle, false);
        free_stream(next);
    }
    owner->legacy_stream = NULL;
}

CUresult cuStreamCreateWithPriority(CUstream *handle, unsigned flags, int priority) {
    ENTER_CONTEXT();
    REQUIRE(handle && flags <= CU_STREAM_NON_BLOCKING, INVALID_VALUE);
    priority = priority > 0 ? 0 : priority < HIGHEST_PRIORITY ? HIGHEST_PRIORITY : priority;
    TRY(charge_streams(context, 1));
    *handle = new_stream(context, NULL, flags, priority)->handle;
    return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream *handle, unsigned flags) {
    return cuStreamCreateWithPriority(handle, flags, 0);
}

CUresult cuStreamDestroy_v2(CUstream handle) {
    ENTER();
    stream *destroyed = object_of(HANDLE_STREAM, handle);
    REQUIRE(destroyed, INVALID_HANDLE);
    abandon_capture(destroyed);
    charge_streams(destroyed->context, -1);
    close_handle(handle, recycles_stream_handles);
    destroyed->handle = NULL;
    if (clock_is_observed(&destroyed->after)) free_stream(destroyed);
    return CUDA_SUCCESS;
}
ALSO_NAMED(cuStreamDestroy, cuStreamDestroy_v2);

CUresult cuStreamSynchronize(CUstream handle) {
    ENTER_STREAM(handle);
    TRY(forbid_if_capturing(stream));
    follow_default_stream_rules(stream);
    wait_for(&stream->after);
    release_pool_memory();
    return CUDA_SUCCESS;
}

CUresult cuStreamQuery(CUstream handle) {
    ENTER_STREAM(handle);
    TRY(forbid_if_capturing(stream));
    if (stream == stream->context->legacy_stream) follow_default_stream_rules(stream);
    REQUIRE(clock_is_done(&stream->after), NOT_READY);
    clock_observe(&stream->after);
    return CUDA_SUCCESS;
}

CUresult cuLaunchHostFunc(CUstream handle, CUhostFn callback, void *argument) {
    ENTER_STREAM(handle);
    REQUIRE(callback, INVALID_VALUE);
    return submit(
        stream, &(work){.kind = WORK_CALLBACK, .callback = callback, .argument = argument}, false);
}

typedef struct stream_callback {
    CUstreamCallback callback;
    CUstream handle;
    void *argument;
} stream_callback;

static void call_with_stream(void *argument) {
    const stream_callback asked = *(stream_callback *)argument;
    free(argument);
    asked.callback(asked.handle, CUDA_SUCCESS, asked.argument);
}

CUresult cuStreamAddCallback(CUstream handle, CUstreamCallback callback, void *argument,
                             unsigned flags) {
    ENTER_STREAM(handle);
    REQUIRE(callback && !flags, INVALID_VALUE);
    TRY(forbid_if_capturing(stream));
    stream_callback *asked = NEW(stream_callback);
    *asked = (stream_callback){callback, handle, argument};
    return submit(stream,
                  &(work){.kind = WORK_CALLBACK, .callback = call_with_stream, .argument = asked},
                  false);
}

CUresult cuCtxGetStreamPriorityRange(int *least, int *greatest) {
    ENTER_CONTEXT();
    if (least) *least = 0;
    if (greatest) *greatest = HIGHEST_PRIORITY;
    return CUDA_SUCCESS;
}

#define GETTER(name, type, value)                                                                  \
    CUresult name(CUstream handle, __typeof__(type) *answer) {                                     \
        ENTER_STREAM(handle);                                                                      \
        REQUIRE(answer, INVALID_VALUE);                                                            \
        *answer = (value);                                                                         \
        return CUDA_SUCCESS;                                                                       \
    }

GETTER(cuStreamGetFlags, unsigned, stream->flags)
GETTER(cuStreamGetPriority, int, stream->priority)

GETTER(cuStreamGetCtx, CUcontext, stream->context->handle)
GETTER(cuStreamGetDevice, CUdevice, stream->context->device->ordinal)

CUresult cuStreamGetId(CUstream handle, unsigned long long *id) {
    ENTER_STREAM(handle);
    REQUIRE(id, INVALID_VALUE);
    if (stream->capture) return forbid_if_capturing(stream);
    *id = stream->id;
    return CUDA_SUCCESS;
}

CUresult cuStreamGetCtx_v2(CUstream handle, CUcontext *owner, CUgreenCtx *green) {
    if (green) *green = NULL;
    return cuStreamGetCtx(handle, owner);
}
