#include <vramlab/stream_safe.h>

#include "support/stream_uses.h"

#include <pthread.h>

typedef struct stream_pools {
    vl_base base;
    pthread_mutex_t lock;
    struct pool *pools;
    struct ticket *parked;
} stream_pools;

typedef struct pool {
    struct pool *next;
    stream_pools *instance;
    vl_allocator strategy;
    unsigned long long stream_id; /* since a new stream may get a destroyed one's handle */
    size_t blocks;                /* live or parked */
    /* Its stream's work up to the latest free. It is marked only for a source that would take a
     * chunk back without waiting. */
    vl_use fence;
} pool;

/* What is known of one block. */
typedef struct ticket {
    struct ticket *next; /* among the parked */
    pool *home;
    vl_block block;
    vl_use *uses; /* by other streams */
    vl_use own_use;
} ticket;

static vl_status take_chunk(void *self, const vl_request *request, vl_block *block,
                            vl_error *error) {
    return vl_allocate(vl_metered(&((pool *)self)->instance->base.meter), request, block, error);
}

static vl_status give_chunk(void *self, const vl_request *request, const vl_block *block,
                            vl_error *error) {
    pool *from = self;
    vl_visit visit;
    if (from->fence.state != VL_USE_ENDED) {
        VL_TRY(vl_begin_visit(request->device, &visit, error));
        const bool idle = vl_wait_for_use(&from->fence);
        vl_end_visit(&visit);
        if (!idle) return vl_report(error, VL_ERR_BACKEND, "cannot wait for a chunk's stream");
    }
    return vl_deallocate(vl_metered(&from->instance->base.meter), request, block, error);
}

static void remove_pool(pool **link) {
    pool *removed = *link;
    *link = removed->next;
    vl_allocator_destroy(&removed->strategy);
    vl_drop_event(&removed->fence);
    vl_free_record(removed->instance->base.setup.host, removed);
}

static vl_status id_of(vl_stream_key stream, unsigned long long *id, vl_error *error) {
    const cudaError_t native =
        stream.handle && !stream.thread ? cudaStreamGetId(stream.handle, id) : cudaSuccess;
    return native == cudaSuccess ? VL_OK : vl_report_cuda(error, native, "cudaStreamGetId");
}

static vl_status find_pool(stream_pools *self, vl_stream_key stream, pool **found,
                           vl_error *error) {
#define FENCED VL_TABLE_HEAD, .allocate = take_chunk, .deallocate = give_chunk
    static const vl_allocator_ops aligned = {FENCED}, unaligned = {FENCED, .base_alignment = 1};
    unsigned long long id = 0;
    VL_TRY(id_of(stream, &id, error));
    for (pool **link = &self->pools; (*found = *link);) {
        const bool same_handle = vl_same_stream((*found)->fence.stream, stream);
        if (same_handle && (*found)->stream_id == id) return VL_OK;
        if (same_handle && !(*found)->blocks)
            remove_pool(link); /* its stream is gone, and such pools must not pile up */
        else
            link = &(*found)->next;
    }
    vl_setup setup = vl_inner_setup(&self->base);
    pool *made = vl_new_record(setup.host, sizeof *made, error);
    if (!made) return VL_ERR_OOM;
    *made = (pool){.next = self->pools,
                   .instance = self,
                   .stream_id = id,
                   .fence = {.stream = stream, .state = VL_USE_ENDED}};
    setup.source =
        (vl_allocator){vl_base_alignment(setup.source.ops) < VL_UNIT ? &unaligned : &aligned, made};
    const vl_status status = vl_make_auto_growth(&setup, &made->strategy, error);
    if (status == VL_OK)
        *found = self->pools = made;
    else
        vl_free_record(setup.host, made);
    return status;
}

static vl_status redeem(stream_pools *self, ticket *ended, vl_error *error) {
    const vl_status status =
        vl_deallocate(ended->home->strategy, &(vl_request){0}, &ended->block, error);
    ended->home->blocks--;
    for (vl_use *use = NULL; (use = ended->uses);) {
        ended->uses = use->next;
        vl_drop_event(use);
        if (use != &ended->own_use) vl_free_record(self->base.setup.host, use);
    }
    vl_free_record(self->base.setup.host, ended);
    return status;
}

static bool has_ended(ticket *parked) {
    bool ended = true;
    for (vl_use *use = parked->uses; use; use = use->next) {
        if (use->state == VL_USE_OPEN && !vl_may_be_capturing(use->stream)) vl_mark_use(use);
        ended &= vl_use_has_ended(use);
    }
    return ended;
}

static void poll_parked(stream_pools *self) {
    vl_visit visit;
    if (!self->parked ||
        vl_begin_visit(self->base.setup.device, &visit, vl_ignored_error()) != VL_OK)
        return;
    for (ticket **link = &self->parked; *link;) {
        ticket *next = *link;
        if (has_ended(next)) {
            *link = next->next;
            redeem(self, next, vl_ignored_error());
        } else {
            link = &next->next;
        }
    }
    vl_end_visit(&visit);
}

/* A pool with no blocks goes too, since its stream may be gone. */
static vl_status release_pools(stream_pools *self, vl_error *error) {
    vl_status result = VL_OK;
    poll_parked(self);
    for (pool **link = &self->pools; *link;) {
        const vl_status status = vl_release((*link)->strategy, NULL, error);
        if (status != VL_OK) result = status;
        if ((*link)->blocks)
            link = &(*link)->next;
        else
            remove_pool(link);
    }
    return result;
}

static vl_status take(stream_pools *self, const vl_request *request, ticket *made,
                      vl_error *error) {
    VL_TRY(find_pool(self, vl_key_of(request->stream), &made->home, error));
    VL_TRY(vl_allocate(made->home->strategy, request, &made->block, error));
    made->home->blocks++;
    vl_gauge_add(&self->base.usage.in_use, made->block.bytes);
    return VL_OK;
}

static vl_status allocate(void *instance, const vl_request *request, vl_block *block,
                          vl_error *error) {
    stream_pools *self = instance;
    uint64_t capture = 0;
    VL_TRY(vl_admit(&self->base, request, error));
    if (!request->bytes) return *block = (vl_block){0}, VL_OK;
    VL_TRY(vl_capture_of(request->stream, &capture, error));
    if (capture)
        return vl_report(error, VL_ERR_STATE, "the stream is capturing; use a facade's graph pool");
    ticket *made = vl_new_record(self->base.setup.host, sizeof *made, error);
    if (!made) return VL_ERR_OOM;
    pthread_mutex_lock(&self->lock);
    poll_parked(self);
    vl_status status = take(self, request, made, error);
    if (status == VL_ERR_OOM) {
        release_pools(self, vl_ignored_error());
        status = take(self, request, made, error);
    }
    pthread_mutex_unlock(&self->lock);
    if (status == VL_OK)
        *block = (vl_block){made->block.pointer, made->block.bytes, (uintptr_t)made};
    else
        vl_free_record(self->base.setup.host, made);
    return status;
}

/* During a capture the streams are only noted, and poll_parked() marks them after it. */
static void mark_uses(stream_pools *self, ticket *freed) {
    const bool needs_fence = !self->base.setup.source_waits;
    vl_use *fence = &freed->home->fence;
    vl_visit visit;
    if (!freed->uses && !needs_fence) return;
    bool put_off = vl_may_be_capturing(fence->stream);
    for (const vl_use *use = freed->uses; use; use = use->next)
        put_off |= vl_may_be_capturing(use->stream);
    if (!put_off && vl_begin_visit(self->base.setup.device, &visit, vl_ignored_error()) == VL_OK) {
        for (vl_use *use = freed->uses; use; use = use->next) vl_mark_use(use);
        if (needs_fence) vl_mark_use(fence);
        vl_end_visit(&visit);
        return;
    }
    if (needs_fence) {
        freed->own_use = (vl_use){.next = freed->uses, .stream = fence->stream};
        freed->uses = &freed->own_use;
    }
    for (vl_use *use = freed->uses; use && !put_off; use = use->next) vl_end_use_from_afar(use);
}

static vl_status deallocate(void *instance, const vl_request *request, const vl_block *block,
                            vl_error *error) {
    stream_pools *self = instance;
    ticket *freed = (ticket *)block->cookie;
    vl_status status = VL_OK;
    (void)request;
    if (!block->pointer) return VL_OK;
    pthread_mutex_lock(&self->lock);
    self->base.usage.in_use.now -= freed->block.bytes;
    mark_uses(self, freed);
    if (freed->uses) {
        freed->next = self->parked;
        self->parked = freed;
    } else {
        status = redeem(self, freed, error);
    }
    pthread_mutex_unlock(&self->lock);
    return status;
}

static vl_status add_use(const stream_pools *self, ticket *used, vl_stream_key stream,
                         vl_error *error) {
    for (const vl_use *use = used->uses; use; use = use->next) {
        if (vl_same_stream(use->stream, stream)) return VL_OK;
    }
    vl_use *made = vl_new_record(self->base.setup.host, sizeof *made, error);
    if (!made) return VL_ERR_OOM;
    *made = (vl_use){.next = used->uses, .stream = stream};
    used->uses = made;
    return VL_OK;
}

static vl_status record(void *instance, const vl_request *request, const vl_block *block,
                        void *stream, vl_error *error) {
    stream_pools *self = instance;
    ticket *used = (ticket *)block->cookie;
    const vl_stream_key key = vl_key_of(stream);
    (void)request;
    if (!block->pointer || vl_same_stream(key, used->home->fence.stream)) return VL_OK;
    pthread_mutex_lock(&self->lock);
    const vl_status status = add_use(self, used, key, error);
    pthread_mutex_unlock(&self->lock);
    return status;
}

static vl_status release(void *instance, uint64_t *released_bytes, vl_error *error) {
    stream_pools *self = instance;
    pthread_mutex_lock(&self->lock);
    const uint64_t before = self->base.usage.reserved.now;
    const vl_status status = release_pools(self, error);
    *released_bytes = before - self->base.usage.reserved.now;
    pthread_mutex_unlock(&self->lock);
    return status;
}

static void destroy(void *instance) {
    stream_pools *self = instance;
    vl_visit visit;
    if (self->parked &&
        vl_begin_visit(self->base.setup.device, &visit, vl_ignored_error()) == VL_OK) {
        for (const ticket *next = self->parked; next; next = next->next) {
            for (vl_use *use = next->uses; use; use = use->next) vl_wait_for_use(use);
        }
        vl_end_visit(&visit);
    }
    for (ticket *first = NULL; (first = self->parked);) {
        self->parked = first->next;
        redeem(self, first, vl_ignored_error());
    }
    while (self->pools) remove_pool(&self->pools);
    pthread_mutex_destroy(&self->lock);
    vl_free_record(self->base.setup.host, self);
}

vl_status vl_make_stream_safe(const vl_setup *setup, vl_allocator *made, vl_error *error) {
    stream_pools *self = vl_new_instance(setup, sizeof *self, error);
    if (!self) return VL_ERR_OOM;
    pthread_mutex_init(&self->lock, NULL);
    *made = (vl_allocator){vl_stream_safe_ops(), self};
    return VL_OK;
}

static vl_status create(const vl_allocator_config *config, void **self, vl_error *error) {
    return vl_create_with(vl_make_stream_safe, VL_MEMORY_DEVICE, VL_OF_GROWTH, config, self, error);
}

const vl_allocator_ops *vl_stream_safe_ops(void) {
    static const vl_allocator_ops ops = {VL_TABLE_HEAD,
                                         .name = "stream_safe",
                                         .create = create,
                                         .destroy = destroy,
                                         .allocate = allocate,
                                         .deallocate = deallocate,
                                         .capabilities = VL_STREAM_SAFE_CAPABILITIES,
                                         .growth_step = VL_UNIT,
                                         .contract = "safe",
                                         .release = release,
                                         .record = record,
                                         .stats = vl_base_stats,
                                         .reset_peaks = vl_base_reset_peaks};
    return &ops;
}
