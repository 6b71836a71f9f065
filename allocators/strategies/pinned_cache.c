#include <vramlab/pinned_cache.h>

#include "support/stream_uses.h"

#include <pthread.h>

/* What is known of one block. */
typedef struct ticket {
    struct ticket *next; /* among the parked, or the spare */
    vl_block block;
    vl_use *uses;
    bool is_live;
} ticket;

typedef struct pinned_cache {
    vl_base base;
    vl_allocator arena;
    pthread_mutex_t lock;
    /* A ticket is kept for reuse, so that a block that is freed twice still leads to one. */
    ticket *parked, *spare;
} pinned_cache;

static vl_status redeem(pinned_cache *self, ticket *ended, vl_error *error) {
    for (vl_use *use = NULL; (use = ended->uses);) {
        ended->uses = use->next;
        vl_drop_event(use);
        vl_free_record(self->base.setup.host, use);
    }
    ended->next = self->spare;
    self->spare = ended;
    return vl_deallocate(self->arena, &(vl_request){0}, &ended->block, error);
}

/* `has_ended` may wait. */
static void reclaim(pinned_cache *self, bool (*has_ended)(vl_use *use)) {
    vl_visit visit;
    if (!self->parked || vl_begin_visit(-1, &visit, vl_ignored_error()) != VL_OK) return;
    for (ticket **link = &self->parked; *link;) {
        ticket *next = *link;
        vl_use *use = next->uses;
        while (use && has_ended(use)) use = use->next;
        if (use) {
            link = &next->next;
        } else {
            *link = next->next;
            redeem(self, next, vl_ignored_error());
        }
    }
    vl_end_visit(&visit);
}

static vl_status take(pinned_cache *self, const vl_request *request, vl_block *block,
                      vl_error *error) {
    reclaim(self, vl_use_has_ended);
    if (!self->spare &&
        !(self->spare = vl_new_record(self->base.setup.host, sizeof(ticket), error)))
        return VL_ERR_OOM;
    vl_block taken;
    vl_status status = vl_allocate(self->arena, request, &taken, error);
    if (status == VL_ERR_OOM && self->parked) {
        reclaim(self, vl_wait_for_use);
        status = vl_allocate(self->arena, request, &taken, error);
    }
    if (status != VL_OK) return status;
    ticket *made = self->spare;
    self->spare = made->next;
    *made = (ticket){.block = taken, .is_live = true};
    vl_gauge_add(&self->base.usage.in_use, taken.bytes);
    *block = (vl_block){taken.pointer, taken.bytes, (uintptr_t)made};
    return VL_OK;
}

static vl_status allocate(void *instance, const vl_request *request, vl_block *block,
                          vl_error *error) {
    pinned_cache *self = instance;
    VL_TRY(vl_admit(&self->base, request, error));
    if (!request->bytes) return *block = (vl_block){0}, VL_OK;
    pthread_mutex_lock(&self->lock);
    const vl_status status = take(self, request, block, error);
    pthread_mutex_unlock(&self->lock);
    return status;
}

static vl_status give(pinned_cache *self, const vl_block *block, vl_error *error) {
    ticket *freed = (ticket *)block->cookie;
    if (!freed->is_live || freed->block.pointer != block->pointer)
        return vl_report(error, VL_ERR_INVALID, "%p has been freed already", block->pointer);
    freed->is_live = false;
    self->base.usage.in_use.now -= freed->block.bytes;
    if (!freed->uses) return redeem(self, freed, error);
    freed->next = self->parked;
    self->parked = freed;
    return VL_OK;
}

static vl_status deallocate(void *instance, const vl_request *request, const vl_block *block,
                            vl_error *error) {
    pinned_cache *self = instance;
    (void)request;
    if (!block->pointer) return VL_OK;
    pthread_mutex_lock(&self->lock);
    const vl_status status = give(self, block, error);
    pthread_mutex_unlock(&self->lock);
    return status;
}

/* A use that has ended is marked anew. One that has not is kept, since a new stream may have been
 * given the handle of its own. */
static vl_status add_use(const pinned_cache *self, ticket *used, void *stream, vl_error *error) {
    vl_use *use = used->uses;
    while (use && !vl_use_has_ended(use)) use = use->next;
    if (!use) {
        if (!(use = vl_new_record(self->base.setup.host, sizeof *use, error))) return VL_ERR_OOM;
        use->next = used->uses;
        used->uses = use;
    }
    use->stream = vl_key_of(stream);
    vl_mark_use(use);
    return VL_OK;
}

static vl_status record(void *instance, const vl_request *request, const vl_block *block,
                        void *stream, vl_error *error) {
    pinned_cache *self = instance;
    uint64_t capture = 0;
    vl_visit visit;
    (void)request;
    if (!block->pointer) return VL_OK;
    VL_TRY(vl_capture_of(stream, &capture, error));
    if (capture) return vl_report(error, VL_ERR_STATE, "the stream is capturing; keep the block");
    VL_TRY(vl_begin_visit(-1, &visit, error));
    pthread_mutex_lock(&self->lock);
    const vl_status status = add_use(self, (ticket *)block->cookie, stream, error);
    pthread_mutex_unlock(&self->lock);
    vl_end_visit(&visit);
    return status;
}

static vl_status release(void *instance, uint64_t *released_bytes, vl_error *error) {
    pinned_cache *self = instance;
    pthread_mutex_lock(&self->lock);
    const uint64_t before = self->base.usage.reserved.now;
    reclaim(self, vl_use_has_ended);
    const vl_status status = vl_release(self->arena, NULL, error);
    *released_bytes = before - self->base.usage.reserved.now;
    pthread_mutex_unlock(&self->lock);
    return status;
}

static void destroy(void *instance) {
    pinned_cache *self = instance;
    reclaim(self, vl_wait_for_use);
    for (ticket *first = NULL; (first = self->parked);) {
        self->parked = first->next;
        redeem(self, first, vl_ignored_error());
    }
    for (ticket *first = NULL; (first = self->spare);) {
        self->spare = first->next;
        vl_free_record(self->base.setup.host, first);
    }
    vl_allocator_destroy(&self->arena);
    pthread_mutex_destroy(&self->lock);
    vl_free_record(self->base.setup.host, self);
}

static vl_status make(const vl_setup *setup, vl_allocator *made, vl_error *error) {
    pinned_cache *self = vl_new_instance(setup, sizeof *self, error);
    if (!self) return VL_ERR_OOM;
    const vl_setup inner = vl_inner_setup(&self->base);
    const vl_status status = vl_make_arena(&inner, &self->arena, error);
    if (status != VL_OK) {
        vl_free_record(setup->host, self);
        return status;
    }
    pthread_mutex_init(&self->lock, NULL);
    *made = (vl_allocator){vl_pinned_cache_ops(), self};
    return VL_OK;
}

static vl_status create(const vl_allocator_config *config, void **self, vl_error *error) {
    return vl_create_with(make, VL_MEMORY_PINNED, VL_OF_PINNED_ARENA, config, self, error);
}

const vl_allocator_ops *vl_pinned_cache_ops(void) {
    static const vl_allocator_ops ops = {
        VL_TABLE_HEAD,
        .name = "pinned_cache",
        .create = create,
        .destroy = destroy,
        .allocate = allocate,
        .deallocate = deallocate,
        .capabilities = VL_CAP_CACHE | VL_CAP_RELEASE | VL_CAP_STATS | VL_CAP_LIMIT |
                        VL_CAP_RECORD | VL_CAP_THREADS | VL_CAP_PINNED,
        .growth_step = VL_HOST_STEP,
        .release = release,
        .record = record,
        .stats = vl_base_stats,
        .reset_peaks = vl_base_reset_peaks};
    return &ops;
}
