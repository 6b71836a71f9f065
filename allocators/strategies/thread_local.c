#include <vramlab/thread_local.h>

#include "support/instance.h"

#include <pthread.h>
#include <sys/queue.h>

typedef struct thread_arenas {
    vl_base base;
    pthread_key_t key;
} thread_arenas;

typedef struct home {
    LIST_ENTRY(home) link;
    thread_arenas *instance;
    pthread_t thread;
    vl_allocator arena;
    _Atomic uint64_t references; /* its thread, and each live block */
} home;

/* One list for all instances, so that a thread may end while its instance is being destroyed. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, home) homes;

static void remove_home(home *removed) {
    LIST_REMOVE(removed, link);
    vl_allocator_destroy(&removed->arena);
    vl_free_record(removed->instance->base.setup.host, removed);
}

static void end_of_thread(void *value) {
    pthread_mutex_lock(&lock);
    home *own = LIST_FIRST(&homes);
    while (own && own != value) own = LIST_NEXT(own, link);
    if (own && pthread_equal(own->thread, pthread_self()) && --own->references == 0)
        remove_home(own);
    pthread_mutex_unlock(&lock);
}

static vl_status find_home(thread_arenas *self, home **found, vl_error *error) {
    if ((*found = pthread_getspecific(self->key))) return VL_OK;
    const vl_setup setup = vl_inner_setup(&self->base);
    home *made = vl_new_record(setup.host, sizeof *made, error);
    if (!made) return VL_ERR_OOM;
    *made = (home){.instance = self, .thread = pthread_self(), .references = 1};
    vl_status status = vl_make_arena(&setup, &made->arena, error);
    if (status == VL_OK && pthread_setspecific(self->key, made))
        status = vl_report(error, VL_ERR_OOM, "the host has no memory for a thread's value");
    if (status != VL_OK) {
        vl_allocator_destroy(&made->arena);
        vl_free_record(setup.host, made);
        return status;
    }
    pthread_mutex_lock(&lock);
    LIST_INSERT_HEAD(&homes, made, link);
    pthread_mutex_unlock(&lock);
    *found = made;
    return VL_OK;
}

static void release_every_arena(const thread_arenas *self) {
    pthread_mutex_lock(&lock);
    for (home *next = LIST_FIRST(&homes); next; next = LIST_NEXT(next, link)) {
        if (next->instance == self) vl_release(next->arena, NULL, NULL);
    }
    pthread_mutex_unlock(&lock);
}

static vl_status allocate(void *instance, const vl_request *request, vl_block *block,
                          vl_error *error) {
    thread_arenas *self = instance;
    home *own = NULL;
    VL_TRY(vl_admit(&self->base, request, error));
    if (!request->bytes) return *block = (vl_block){0}, VL_OK;
    VL_TRY(find_home(self, &own, error));
    vl_status status = vl_allocate(own->arena, request, block, error);
    if (status == VL_ERR_OOM) {
        release_every_arena(self);
        status = vl_allocate(own->arena, request, block, error);
    }
    if (status != VL_OK) return status;
    own->references++;
    block->cookie = (uintptr_t)own;
    vl_gauge_add(&self->base.usage.in_use, block->bytes);
    return VL_OK;
}

static vl_status deallocate(void *instance, const vl_request *request, const vl_block *block,
                            vl_error *error) {
    thread_arenas *self = instance;
    home *origin = (home *)block->cookie;
    if (!block->pointer) return VL_OK;
    self->base.usage.in_use.now -= block->bytes;
    const vl_status status = vl_deallocate(origin->arena, request, block, error);
    if (status == VL_ERR_INVALID) { /* it was not live, and so held no reference */
        self->base.usage.in_use.now += block->bytes;
        return status;
    }
    if (--origin->references) return status;
    pthread_mutex_lock(&lock);
    remove_home(origin);
    pthread_mutex_unlock(&lock);
    return status;
}

static vl_status release(void *instance, uint64_t *released_bytes, vl_error *error) {
    const home *own = pthread_getspecific(((thread_arenas *)instance)->key);
    *released_bytes = 0;
    return own ? vl_release(own->arena, released_bytes, error) : VL_OK;
}

static void destroy(void *instance) {
    thread_arenas *self = instance;
    pthread_mutex_lock(&lock);
    pthread_key_delete(self->key);
    for (home *next = LIST_FIRST(&homes), *after = NULL; next; next = after) {
        after = LIST_NEXT(next, link);
        if (next->instance == self) remove_home(next);
    }
    pthread_mutex_unlock(&lock);
    vl_free_record(self->base.setup.host, self);
}

vl_status vl_make_thread_local(const vl_setup *setup, vl_allocator *made, vl_error *error) {
    if (!(setup->source.ops->capabilities & VL_CAP_THREADS))
        return vl_report(error, VL_ERR_INVALID,
                         "every thread uses the source, so it must declare threads");
    thread_arenas *self = vl_new_instance(setup, sizeof *self, error);
    if (!self) return VL_ERR_OOM;
    if (pthread_key_create(&self->key, end_of_thread)) {
        vl_free_record(setup->host, self);
        return vl_report(error, VL_ERR_OOM, "the process has used up its thread-specific keys");
    }
    *made = (vl_allocator){vl_thread_local_ops(), self};
    return VL_OK;
}

static vl_status create(const vl_allocator_config *config, void **self, vl_error *error) {
    return vl_create_with(vl_make_thread_local, VL_MEMORY_DEVICE, VL_OF_DEVICE_ARENA, config, self,
                          error);
}

const vl_allocator_ops *vl_thread_local_ops(void) {
    static const vl_allocator_ops ops = {VL_TABLE_HEAD,
                                         .name = "thread_local",
                                         .create = create,
                                         .destroy = destroy,
                                         .allocate = allocate,
                                         .deallocate = deallocate,
                                         .capabilities = VL_CAP_CACHE | VL_CAP_RELEASE |
                                                         VL_CAP_STATS | VL_CAP_LIMIT |
                                                         VL_CAP_THREADS,
                                         .growth_step = VL_ARENA_STEP,
                                         .contract = "tls",
                                         .release = release,
                                         .stats = vl_base_stats,
                                         .reset_peaks = vl_base_reset_peaks};
    return &ops;
}
