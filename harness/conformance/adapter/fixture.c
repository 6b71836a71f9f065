#include "fixture.h"

#include "base/text.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

enum { HOST_ENTRIES = 2 };

/* A pinned block's cookie. */
typedef struct tokens {
    void *context, *deleter;
} tokens;

struct adapter_entries adapter;

/* As a dispatcher would. If the adapter has switched device itself, that is left to be seen. */
typedef struct visit {
    void *before, *during;
} visit;

static void end_visit(const visit *made) {
    if (made->before != made->during && current_context() == made->during)
        use_context(made->before);
}

static visit begin_visit(int device) {
    void *before = device ? use_device(device) : current_context();
    return (visit){before, current_context()};
}

#define ON_DEVICE(device)                                                                          \
    __attribute__((cleanup(end_visit))) const visit visiting = begin_visit(device)

static vl_status create_nothing(const vl_allocator_config *config, void **self, vl_error *error) {
    (void)config, (void)error;
    *self = NULL;
    return VL_OK;
}

static void destroy_cache(void *self) {
    (void)self;
    if (tested_kind == VL_MEMORY_PINNED) adapter.CUDAHostAllocatorEmptyCache();
}

static vl_status release_cache(void *self, uint64_t *released_bytes, vl_error *error) {
    (void)error;
    destroy_cache(self);
    *released_bytes = 0;
    return VL_OK;
}

static vl_status allocate(void *self, const vl_request *request, vl_block *block, vl_error *error) {
    ON_DEVICE(request->device);
    tokens given = {0};
    void *pointer = tested_kind == VL_MEMORY_PINNED
                        ? adapter.CUDARawHostAlloc(request->bytes, &given.context, &given.deleter)
                        : adapter.CUDARawAlloc(request->bytes, request->stream);
    (void)self;
    if (!pointer && request->bytes) return vl_report(error, VL_ERR_OOM, "it returned NULL");
    tokens *kept = given.deleter ? malloc(sizeof *kept) : NULL;
    if (kept) *kept = given;
    EXPECT(tested_kind != VL_MEMORY_PINNED || !request->bytes || (kept && given.context),
           "a pinned block came with no context or no deleter");
    *block = (vl_block){pointer, request->bytes, (uintptr_t)kept};
    return VL_OK;
}

static vl_status deallocate(void *self, const vl_request *request, const vl_block *block,
                            vl_error *error) {
    ON_DEVICE(request->device);
    tokens *kept = (tokens *)block->cookie;
    (void)self, (void)error;
    if (tested_kind == VL_MEMORY_PINNED)
        adapter.CUDARawHostDelete(kept ? &kept->deleter : &(void *){NULL});
    else
        adapter.CUDARawDelete(block->pointer);
    free(kept);
    return VL_OK;
}

static vl_status record_use(void *self, const vl_request *request, const vl_block *block,
                            void *stream, vl_error *error) {
    const tokens *kept = (const tokens *)block->cookie;
    (void)self, (void)error;
    if (tested_kind != VL_MEMORY_PINNED)
        adapter.RecordStream(block->pointer, stream, request->device);
    else if (kept)
        adapter.CUDARecordHostAlloc(block->pointer, kept->context, stream, request->device);
    return VL_OK;
}

static void dress(bool has_devices) {
    const bool pinned = tested_kind == VL_MEMORY_PINNED;
    const unsigned capabilities = pinned ? VL_CAP_PINNED | VL_CAP_RELEASE : VL_CAP_STREAMS;
    subject.bare = true;
    subject.ops = (vl_allocator_ops){.create = create_nothing,
                                     .destroy = destroy_cache,
                                     .allocate = allocate,
                                     .deallocate = deallocate,
                                     .record = record_use,
                                     .release = pinned ? release_cache : NULL,
                                     .zero_result = VL_ZERO_EITHER,
                                     .capabilities = has_devices ? capabilities | VL_CAP_RECORD : 0,
                                     .base_alignment = 256,
                                     .max_alignment = 256};
}

void test_pinned_entries(void) {
    test_pinned_memory();
    dress(true);
}

vl_status load_framework(const char *const *paths, vl_error *error) {
    for (; *paths; paths++) {
        if (!dlopen(*paths, RTLD_LAZY | RTLD_GLOBAL))
            return vl_invalid(error, "cannot load the adapter's framework: %s", dlerror());
    }
    return VL_OK;
}

static vl_status bind_entries(vl_error *error) {
#define NAME(symbol) #symbol,
    static const char *const names[] = {VL_ADAPTER_ENTRIES(NAME)};
#undef NAME
    void *found[VL_COUNT(names)];
    size_t count = 0;
    for (size_t i = 0; i < VL_COUNT(names); i++)
        count += (found[i] = dlsym(subject.library, names[i])) != NULL;
    for (size_t i = 0; i < (count > HOST_ENTRIES ? VL_COUNT(names) : HOST_ENTRIES); i++) {
        if (!found[i])
            return vl_invalid(error,
                              "it exports no '%s'; an adapter has all ten of DGL's symbols, or the "
                              "two for the host, with C linkage",
                              names[i]);
    }
    memcpy(&adapter, (const void *)found, sizeof adapter);
    dress(count > HOST_ENTRIES);
    return VL_OK;
}

vl_status open_adapter(subject_spec given, vl_error *error) {
    subject.options = given.options;
    if (load_framework(given.options, error) != VL_OK) return VL_ERR_INVALID;
    subject.library = dlopen(given.library, RTLD_NOW | RTLD_LOCAL);
    if (subject.library) return bind_entries(error);
    return vl_invalid(
        error, "cannot load the subject: %s; put its framework's libraries on LD_LIBRARY_PATH",
        dlerror());
}
