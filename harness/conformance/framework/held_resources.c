#include "held_resources.h"

#include "case.h"
#include "core/gate.h"
#include "core/ledger.h"
#include "core/limit.h"
#include "device.h"
#include "trail.h"

#include <inttypes.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>

static _Atomic uint64_t heap_count, heap_bytes;
static struct {
    uint64_t serial, heap_count, heap_bytes, charged;
} baseline;
static uint64_t disowned[128];
static size_t disowned_count;

/* A copy of the ledger: first the ranges of memory in order, then the rest. */
static vl_resource *resources;
static size_t resource_count, range_count;
static uint64_t version_of_ranges;

static void *allocate_on_heap(void *context, size_t bytes) {
    void *pointer = vl_gate_heap_fails(bytes) ? NULL : malloc(bytes);
    (void)context;
    note_heap_block(pointer, true);
    heap_count += pointer != NULL;
    heap_bytes += malloc_usable_size(pointer);
    return pointer;
}

static void free_on_heap(void *context, void *pointer) {
    (void)context;
    note_heap_block(pointer, false);
    heap_count -= pointer != NULL;
    heap_bytes -= malloc_usable_size(pointer);
    free(pointer);
}

vl_host_allocator watched_heap(void) {
    return (vl_host_allocator){.allocate = allocate_on_heap, .deallocate = free_on_heap};
}

static bool is_pinned(unsigned kind) {
    return kind == VL_KIND_PINNED || kind == VL_KIND_REGISTERED;
}

static bool is_range(const vl_resource *resource) {
    return vl_kind_has_address(resource->kind) && resource->kind != VL_KIND_RESERVATION;
}

static bool is_tested_kind(const vl_resource *resource) {
    return (resource->device < 0) == (tested_kind == VL_MEMORY_PINNED);
}

bool is_tested_memory(const vl_resource *resource) {
    return vl_kind_is_memory(resource->kind) && is_tested_kind(resource);
}

static int by_key(const void *left, const void *right) {
    const vl_resource *a = left, *b = right;

    return (a->key > b->key) - (a->key < b->key);
}

static void *resize(void *array, size_t count, size_t element_bytes) {
    void *resized = realloc(array, count * element_bytes);
    if (!resized) UNEXERCISED("the suite ran out of host memory");
    return resized;
}

static size_t list_ledger(vl_resource **list, size_t *capacity) {
    size_t count = 0;
    while ((count = vl_ledger_list(*list, *capacity)) > *capacity) {
        *capacity = 2 * count;
        *list = resize(*list, *capacity, sizeof **list);
    }
    return count;
}

uint64_t pinned_bytes(void) {
    vl_resource *list = NULL;
    size_t capacity = 0;
    uint64_t bytes = 0;
    for (size_t i = list_ledger(&list, &capacity); i-- > 0;)
        bytes += vl_kind_is_memory(list[i].kind) && list[i].device < 0 ? list[i].bytes : 0;
    free(list);
    return bytes;
}

static void copy_ledger(void) {
    static uint64_t copied_version;
    static size_t capacity;
    uint64_t version = vl_ledger_version(false);
    if (version == copied_version) return;
    copied_version = version;
    version_of_ranges = vl_ledger_version(true);
    resource_count = list_ledger(&resources, &capacity);
    range_count = 0;
    for (size_t i = 0; i < resource_count; i++) {
        const vl_resource next = resources[i];
        if (!is_range(&next)) continue;
        resources[i] = resources[range_count];
        resources[range_count++] = next;
    }
    if (range_count) qsort(resources, range_count, sizeof *resources, by_key);
}

void begin_counting_resources(void) {
    clear_trail();
    copy_ledger();
    for (size_t i = 0; i < resource_count; i++)
        baseline.serial = vl_max(baseline.serial, resources[i].serial);
    baseline.charged = 0;
    baseline.charged = resources_held().charged;
    baseline.heap_count = heap_count;
    baseline.heap_bytes = heap_bytes;
}

void disown(uint64_t key) {
    if (disowned_count == VL_COUNT(disowned)) UNEXERCISED("the suite holds too much itself");
    disowned[disowned_count++] = key;
}

void stop_disowning(uint64_t key) {
    for (size_t i = disowned_count; i-- > 0;) {
        if (disowned[i] == key) disowned[i] = disowned[--disowned_count];
    }
}

static bool is_disowned(const vl_resource *resource) {
    for (size_t i = 0; i < disowned_count; i++) {
        if (disowned[i] == resource->key) return true;
    }
    return false;
}

static bool is_subjects(const vl_resource *resource) {
    return resource->serial > baseline.serial && !is_disowned(resource);
}

const vl_resource *next_held(size_t *position) {
    if (!*position) copy_ledger();
    while (*position < resource_count) {
        const vl_resource *next = &resources[(*position)++];
        if (is_subjects(next)) return next;
    }
    return NULL;
}

held_resources resources_held(void) {
    held_resources held = {.heap_count = vl_subtract(heap_count, baseline.heap_count),
                           .heap_bytes = vl_subtract(heap_bytes, baseline.heap_bytes),
                           .charged =
                               vl_subtract(vl_limit_charged(tested_device), baseline.charged)};
    copy_ledger();
    for (const vl_resource *next = resources; next && next < resources + resource_count; next++) {
        if (!is_subjects(next)) {
            if (next->device == tested_device && is_disowned(next))
                held.charged = vl_subtract(held.charged, next->charge);
            continue;
        }
        held.count[next->kind]++;
        held.bytes[next->kind] += next->bytes;
        if (is_tested_memory(next))
            held.memory[next->device >= 0 && next->device != tested_device] += next->bytes;
    }
    return held;
}

void free_what_is_held(void) {
    size_t position = 0;
    for (const vl_resource *held = NULL; (held = next_held(&position));) free_resource(held);
}

uint64_t memory_bytes(const held_resources *held) {
    uint64_t bytes = 0;
    for (unsigned kind = 0; kind < VL_KIND_COUNT; kind++)
        bytes += vl_kind_is_memory(kind) ? held->bytes[kind] : 0;
    return bytes;
}

held_resources handles_of(held_resources held) {
    for (unsigned kind = 0; kind < VL_KIND_COUNT; kind++) {
        /* Pinned memory is not what a device allocator hands out, so it is a tool like the rest. */
        bool is_handed_out = kind <= VL_KIND_POOLED || kind == VL_KIND_MAPPING ||
                             kind == VL_KIND_PHYSICAL || kind == VL_KIND_HANDLE ||
                             (is_pinned(kind) && tested_kind == VL_MEMORY_PINNED);
        if (is_handed_out) held.count[kind] = held.bytes[kind] = 0;
    }
    return held;
}

static const char *add_excess(const char *text, const char *noun, uint64_t count, uint64_t bytes) {
    if (!count && !bytes) return text;
    const char *item = !count   ? text_of("%s more in %ss", size_text(bytes), noun)
                       : !bytes ? text_of("%" PRIu64 " %s%s", count, noun, count == 1 ? "" : "s")
                                : text_of("%" PRIu64 " %s%s (%s)", count, noun,
                                          count == 1 ? "" : "s", size_text(bytes));
    return text ? text_of("%s, %s", text, item) : item;
}

const char *excess_text(const held_resources *held, const held_resources *allowed) {
    static const char *const nouns[VL_KIND_COUNT] = {[VL_KIND_DEVICE] = "device block",
                                                     [VL_KIND_MANAGED] = "managed block",
                                                     [VL_KIND_POOLED] = "pool block",
                                                     [VL_KIND_PINNED] = "pinned block",
                                                     [VL_KIND_REGISTERED] = "registered range",
                                                     [VL_KIND_RESERVATION] = "address range",
                                                     [VL_KIND_MAPPING] = "mapping",
                                                     [VL_KIND_ARRAY] = "array",
                                                     [VL_KIND_PHYSICAL] = "physical allocation",
                                                     [VL_KIND_EVENT] = "event",
                                                     [VL_KIND_STREAM] = "stream",
                                                     [VL_KIND_POOL] = "memory pool"};
    const char *text = NULL;
    for (unsigned kind = 0; kind < VL_KIND_COUNT; kind++) {
        if (nouns[kind])
            text =
                add_excess(text, nouns[kind], vl_subtract(held->count[kind], allowed->count[kind]),
                           vl_subtract(held->bytes[kind], allowed->bytes[kind]));
    }
    /* malloc rounds as it likes, so bytes alone prove growth only when it is large. */
    uint64_t records = vl_subtract(held->heap_count, allowed->heap_count);
    uint64_t bytes = vl_subtract(held->heap_bytes, allowed->heap_bytes);
    return records || bytes > 4 * VL_KIB ? add_excess(text, "host allocation", records, bytes)
                                         : text;
}

/* Of a kind that it may keep some of, the likeliest to have leaked is the newest. */
static bool blame_resources(unsigned kind, bool only_newest) {
    const char *title =
        vl_kind_has_address(kind) || kind == VL_KIND_HANDLE ? "allocated" : "created";
    const vl_resource *newest = NULL;
    size_t position = 0;
    for (const vl_resource *next = NULL; (next = next_held(&position));) {
        if (next->kind != kind || !origin_of(kind, next->key)) continue;
        if (!only_newest) blame(title, origin_of(kind, next->key));
        if (!newest || next->serial > newest->serial) newest = next;
    }
    if (newest) blame(title, origin_of(kind, newest->key));
    return newest;
}

void blame_excess(const held_resources *held, const held_resources *allowed) {
    bool any = false;
    for (unsigned kind = 0; kind < VL_KIND_COUNT; kind++) {
        if (held->count[kind] > allowed->count[kind] || held->bytes[kind] > allowed->bytes[kind])
            any |= blame_resources(kind, allowed->count[kind]);
    }
    if (!any && held->heap_bytes > allowed->heap_bytes) blame_heap_blocks();
}

void blame_resource(const vl_resource *held) {
    blame("allocated", origin_of(held->kind, held->key));
}

const vl_resource *holder_of(uint64_t address) {
    if (vl_ledger_version(true) != version_of_ranges) copy_ledger();
    size_t low = 0, high = range_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (resources[middle].key <= address)
            low = middle + 1;
        else
            high = middle;
    }
    const vl_resource *below = low ? &resources[low - 1] : NULL;
    return below && address - below->key < below->bytes ? below : NULL;
}

const char *backing_problem(uint64_t address, uint64_t bytes, int device) {
    const vl_resource *holder = holder_of(address);
    const bool pinned = tested_kind == VL_MEMORY_PINNED;
    if (!holder)
        return pinned ? "is not in any page-locked memory"
                      : "is not in any device memory that is allocated";
    for (;;) {
        if (!is_tested_kind(holder))
            return pinned ? "is device memory, not pinned"
                          : "is pinned host memory, not the device's";
        if (!pinned && device >= 0 && holder->device != device)
            return text_of("is on device %d, not device %d", holder->device, device);
        if (holder->kind == VL_KIND_MAPPING && !holder->writable)
            return "is mapped, but cuMemSetAccess has not made it writable";
        uint64_t end = holder->key + holder->bytes;
        if (bytes <= end - address) return NULL;
        /* Mappings join up. Separate allocations do not, even where they happen to be adjacent. */
        const vl_resource *next = holder->kind == VL_KIND_MAPPING ? holder_of(end) : NULL;
        if (!next || next->kind != VL_KIND_MAPPING)
            return text_of(
                "runs %s past the end of the CUDA allocation that it starts in (%s at %#" PRIx64
                ")",
                size_text(bytes - (end - address)), size_text(holder->bytes), holder->key);
        holder = next;
    }
}

extent *extents_of(uint64_t address, uint64_t bytes, size_t *count) {
    extent *extents = NULL;
    for (*count = 0; bytes; ++*count) {
        const vl_resource *holder = holder_of(address);
        if (!holder)
            FAIL_AS("unbacked", "memory was given back to CUDA while a block in it was live");
        uint64_t offset = address - holder->key, length = vl_min(bytes, holder->bytes - offset);
        extents = resize(extents, *count + 1, sizeof *extents);
        extents[*count] = (extent){
            holder->kind == VL_KIND_MAPPING ? holder->parent : holder->serial, offset, length};
        address += length;
        bytes -= length;
    }
    return extents;
}
