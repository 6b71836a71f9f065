#include "chunks.h"

#include <vramlab/aligned.h>

typedef struct chunk {
    LIST_ENTRY(chunk) link;
    vl_request request;
    vl_block block;
    size_t bytes; /* that blocks are cut from */
    bool uncached;
} chunk;

static uint64_t start_of(const chunk *of) { return (uintptr_t)of->block.pointer; }

vl_status vl_chunks_create(const vl_setup *setup, vl_chunks **made, vl_error *error) {
    vl_chunks *self = vl_new_instance(setup, sizeof *self, error);
    if (!self) return VL_ERR_OOM;
    self->unit = VL_UNIT;
    self->largest_cached = SIZE_MAX;
    self->spans.host = setup->host;
    self->source = vl_metered(&self->base.meter);
    if (vl_base_alignment(setup->source.ops) < VL_UNIT) {
        const vl_allocator_config config = {.host = setup->host, .source = self->source};
        const vl_status status = vl_aligned_create(&config, VL_UNIT, &self->aligner, error);
        if (status != VL_OK) {
            vl_free_record(setup->host, self);
            return status;
        }
        self->source = self->aligner;
    }
    pthread_mutex_init(&self->lock, NULL);
    *made = self;
    return VL_OK;
}

/* Whatever the source says, the memory is no longer ours to hand out. */
static vl_status return_chunk(vl_chunks *self, chunk *returned, vl_error *error) {
    const vl_status status =
        vl_deallocate(self->source, &returned->request, &returned->block, error);
    LIST_REMOVE(returned, link);
    vl_free_record(self->base.setup.host, returned);
    return status;
}

static vl_status return_if_idle(vl_chunks *self, chunk *candidate, vl_error *error) {
    vl_span *span = vl_spans_at(&self->spans, start_of(candidate));
    if (self->base.setup.keeps_chunks || span->used ||
        span->start + span->bytes < start_of(candidate) + candidate->bytes)
        return VL_OK;
    VL_TRY(vl_spans_take(&self->spans, span, start_of(candidate), candidate->bytes, error));
    vl_spans_remove(&self->spans, span);
    return return_chunk(self, candidate, error);
}

/* It carries on past a failure, and reports the last. */
static vl_status return_idle_chunks(vl_chunks *self, vl_error *error) {
    vl_status result = VL_OK;
    for (chunk *next = LIST_FIRST(&self->chunks), *after = NULL; next; next = after) {
        after = LIST_NEXT(next, link);
        const vl_status status = return_if_idle(self, next, error);
        if (status != VL_OK) result = status;
    }
    return result;
}

static vl_status ask_for(vl_chunks *self, chunk *made, size_t bytes, vl_error *error) {
    made->request = (vl_request){
        .bytes = bytes, .device = self->base.setup.device, .kind = self->base.setup.kind};
    return vl_allocate(self->source, &made->request, &made->block, error);
}

static vl_status ask_until_it_fits(vl_chunks *self, chunk *made, size_t wanted, size_t needed,
                                   vl_error *error) {
    if (self->frees_before_growing) return_idle_chunks(self, vl_ignored_error());
    vl_status status = ask_for(self, made, wanted, error);
    if (status == VL_ERR_OOM && !self->frees_before_growing) {
        return_idle_chunks(self, vl_ignored_error());
        status = ask_for(self, made, wanted, error);
    }
    if (status == VL_ERR_OOM && wanted > needed) status = ask_for(self, made, needed, error);
    return status;
}

static vl_status grow(vl_chunks *self, size_t needed, vl_span **room, vl_error *error) {
    const bool joins = self->base.setup.granule != 0;
    size_t wanted = 0;
    VL_TRY(self->chunk_size(self, &wanted, error));
    chunk *made = vl_new_record(self->base.setup.host, sizeof *made, error);
    if (!made) return VL_ERR_OOM;
    made->uncached = needed > self->largest_cached;
    vl_status status = ask_until_it_fits(
        self, made, made->uncached ? needed : vl_max(wanted, needed), needed, error);
    if (status != VL_OK) {
        vl_free_record(self->base.setup.host, made);
        return status;
    }
    LIST_INSERT_HEAD(&self->chunks, made, link);
    made->bytes = joins ? made->block.bytes : made->request.bytes;
    status = vl_spans_add(&self->spans, start_of(made), made->bytes, joins ? NULL : made, error);
    if (status != VL_OK) {
        return_chunk(self, made, vl_ignored_error());
        return status;
    }
    self->has_grown |= !made->uncached;
    *room = vl_spans_at(&self->spans, start_of(made));
    return VL_OK;
}

static vl_status take(vl_chunks *self, size_t bytes, vl_block *block, vl_error *error) {
    vl_span *span = bytes <= self->largest_cached ? vl_spans_best_fit(&self->spans, bytes) : NULL;
    if (!span) VL_TRY(grow(self, bytes, &span, error));
    const uint64_t start =
        self->cuts_from_high_end ? span->start + span->bytes - bytes : span->start;
    VL_TRY(vl_spans_take(&self->spans, span, start, bytes, error));
    vl_gauge_add(&self->base.usage.in_use, bytes);
    *block = (vl_block){.pointer = (void *)start, .bytes = bytes};
    return VL_OK;
}

vl_status vl_chunks_allocate(void *self, const vl_request *request, vl_block *block,
                             vl_error *error) {
    vl_chunks *pool = self;
    VL_TRY(vl_admit(&pool->base, request, error));
    if (!request->bytes) return *block = (vl_block){0}, VL_OK;
    pthread_mutex_lock(&pool->lock);
    const vl_status status = take(pool, vl_rounded(request->bytes, pool->unit), block, error);
    pthread_mutex_unlock(&pool->lock);
    return status;
}

static vl_status give(vl_chunks *self, void *pointer, vl_error *error) {
    vl_span *span = vl_spans_at(&self->spans, (uintptr_t)pointer);
    if (!span || !span->used || span->start != (uintptr_t)pointer)
        return vl_report(error, VL_ERR_INVALID, "%p is not a live block of this allocator",
                         pointer);
    chunk *home = span->group;
    self->base.usage.in_use.now -= span->bytes;
    vl_spans_give(&self->spans, span);
    if (!self->frees_when_idle && !(home && home->uncached)) return VL_OK;
    return home ? return_if_idle(self, home, error) : return_idle_chunks(self, error);
}

vl_status vl_chunks_deallocate(void *self, const vl_request *request, const vl_block *block,
                               vl_error *error) {
    vl_chunks *pool = self;
    (void)request;
    if (!block->pointer) return VL_OK;
    pthread_mutex_lock(&pool->lock);
    const vl_status status = give(pool, block->pointer, error);
    pthread_mutex_unlock(&pool->lock);
    return status;
}

vl_status vl_chunks_release(void *self, uint64_t *released_bytes, vl_error *error) {
    vl_chunks *pool = self;
    pthread_mutex_lock(&pool->lock);
    const uint64_t before = pool->base.usage.reserved.now;
    const vl_status status = return_idle_chunks(pool, error);
    *released_bytes = before - pool->base.usage.reserved.now;
    pthread_mutex_unlock(&pool->lock);
    return status;
}

void vl_chunks_destroy(void *self) {
    vl_chunks *pool = self;
    for (chunk *next = LIST_FIRST(&pool->chunks), *after = NULL; next; next = after) {
        after = LIST_NEXT(next, link);
        return_chunk(pool, next, vl_ignored_error());
    }
    vl_spans_clear(&pool->spans);
    vl_allocator_destroy(&pool->aligner);
    pthread_mutex_destroy(&pool->lock);
    vl_free_record(pool->base.setup.host, pool);
}
