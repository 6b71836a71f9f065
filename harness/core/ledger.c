#include "ledger.h"

#include "base/util.h"
#include "block_list.h"
#include "findings.h"
#include "limit.h"
#include "origin.h"
#include "process.h"
#include "tensors.h"

#include <assert.h>
#include <errno.h>

/* A second free is told from a foreign one for this many frees after the first. */
enum { REMEMBERED_FREES = 16384 };
enum { MOST_CACHED_ENTRIES = 16384 }; /* that the processor's caches can be expected to hold */

static void (*reclaimer)(int device);
static uint64_t free_count, changes, changes_of_ranges;
static struct freed {
    uint64_t key, bytes;
    vl_origin *origin;
    int16_t device;
    uint8_t kind;
    bool is_reused;
} recent_frees[REMEMBERED_FREES];

static void remember_free(const vl_resource *resource) {
    recent_frees[free_count++ % REMEMBERED_FREES] = (struct freed){
        resource->key, resource->bytes, resource->origin, resource->device, resource->kind, false};
}

void vl_ledger_set_reclaimer(void (*reclaim)(int device)) { reclaimer = reclaim; }

static bool shares_a_page(const vl_resource *resource) {
    return resource->bytes && resource->bytes < VL_PAGE_BYTES &&
           (resource->kind <= VL_KIND_MANAGED || resource->kind == VL_KIND_ARRAY);
}

static uint64_t own_charge(const vl_resource *resource) {
    if (resource->device < 0 || shares_a_page(resource)) return 0;
    switch (resource->kind) {
    case VL_KIND_DEVICE:
    case VL_KIND_MANAGED:
    case VL_KIND_ARRAY:
    case VL_KIND_PHYSICAL: return vl_round_up(resource->bytes, VL_PAGE_BYTES);
    case VL_KIND_CONTEXT: return resource->bytes;
    default: return 0;
    }
}

bool vl_ledger_prepare(vl_event *event, vl_resource *resource) {
    resource->charge = own_charge(resource);
    if (!resource->charge || vl_limit_reserve(event, resource->charge)) return true;
    if (reclaimer) reclaimer(resource->device);
    return vl_limit_reserve(event, resource->charge);
}

void vl_ledger_cancel(const vl_resource *resource) {
    if (resource->charge) vl_limit_cancel(resource->device, resource->charge);
}

static void note_change(unsigned kind) {
    changes++;
    changes_of_ranges += vl_kind_has_address(kind);
}

static vl_resource *insert(const vl_resource *resource) {
    vl_resource *entry = vl_table_insert(&vl_self.ledger, resource);
    if (!entry) vl_session_fail(vl_the_session, ENOMEM);
    note_change(resource->kind);
    return entry;
}

static void erase(vl_resource *entry) {
    note_change(entry->kind);
    vl_table_remove(&vl_self.ledger, entry);
}

/* An array's address is hidden, so a device's small arrays are taken to pack into one run of pages.
 */
static uint64_t page_key(const vl_resource *block) {
    uint64_t address = block->kind == VL_KIND_ARRAY ? 0 : block->key;
    return address - address % VL_PAGE_BYTES + (uint64_t)block->device;
}

static uint64_t page_charge(const vl_resource *block, uint64_t page_bytes) {
    uint64_t charge = vl_round_up(page_bytes, VL_PAGE_BYTES);
    return block->kind == VL_KIND_ARRAY ? charge : vl_min(charge, VL_PAGE_BYTES);
}

VL_NOINLINE static bool enter_page(vl_event *event, const vl_resource *block) {
    vl_resource fresh = {.kind = VL_KIND_PAGE, .key = page_key(block), .device = block->device};
    vl_resource *page = vl_table_find(&vl_self.ledger, VL_KIND_PAGE, fresh.key);
    if (!page) page = &fresh;
    assert(page->charge == page_charge(block, page->bytes));
    uint64_t growth = page_charge(block, page->bytes + block->bytes) - page->charge;
    if (growth) {
        if (!vl_limit_reserve(event, growth)) return false;
        event->charged = vl_limit_settle(block->device, growth);
    }
    page->bytes += block->bytes;
    page->charge += growth;
    if (page == &fresh) insert(page);
    return true;
}

VL_NOINLINE static uint64_t leave_page(const vl_resource *block) {
    vl_resource *page = vl_table_find(&vl_self.ledger, VL_KIND_PAGE, page_key(block));
    if (!page) return 0;
    assert(page->bytes >= block->bytes && page->device == block->device);
    page->bytes -= block->bytes;
    uint64_t refund = page->charge - page_charge(block, page->bytes);
    page->charge -= refund;
    assert(page->bytes || !page->charge);
    if (!page->bytes) erase(page);
    return refund;
}

static bool names_physical(const vl_resource *resource) {
    return resource->kind == VL_KIND_HANDLE || resource->kind == VL_KIND_MAPPING;
}

static bool try_commit(vl_event *event, vl_resource *resource) {
    vl_process_lock();
    vl_table_prefetch(&vl_self.ledger, resource->kind, resource->key);
    bool fits = !shares_a_page(resource) || enter_page(event, resource);
    if (fits) {
        resource->serial = ++vl_self.serial;
        resource->origin = vl_kind_is_memory(resource->kind) ? event->origin : NULL;
        resource->for_cache = resource->kind == VL_KIND_RESERVATION && vl_tensor_is_being_served();
        if (resource->kind == VL_KIND_PHYSICAL) resource->key = resource->serial;
        vl_resource *physical =
            names_physical(resource)
                ? vl_table_find(&vl_self.ledger, VL_KIND_PHYSICAL, resource->parent)
                : NULL;
        if (physical) physical->references++;
        insert(resource);
        vl_count_held(resource, 1);
        if (vl_self.lists_blocks) vl_block_list_add(resource, event->stream);
        vl_self.tally->granted += event->ordinal && vl_kind_is_memory(resource->kind);
    }
    vl_process_unlock();
    return fits;
}

bool vl_ledger_commit(vl_event *event, vl_resource *resource) {
    assert(!resource->charge || (resource->device >= 0 && !shares_a_page(resource)));
    if (resource->charge) event->charged = vl_limit_settle(resource->device, resource->charge);
    if (try_commit(event, resource)) return true;
    if (reclaimer) reclaimer(resource->device);
    return try_commit(event, resource);
}

bool vl_ledger_prefetch(vl_kind kind, uint64_t key) {
    vl_process_lock();
    const bool is_large = vl_self.ledger.count > MOST_CACHED_ENTRIES;
    if (is_large) {
        vl_table_prefetch(&vl_self.ledger, kind, key);
        vl_table_prefetch(&vl_self.ledger, VL_KIND_PAGE, key - key % VL_PAGE_BYTES);
    }
    vl_process_unlock();
    return is_large;
}

bool vl_ledger_detach(vl_kind kind, uint64_t key, vl_resource *resource) {
    vl_process_lock();
    const bool is_held = vl_table_take(&vl_self.ledger, kind, key, resource);
    if (is_held) {
        note_change(resource->kind);
        assert(vl_self.tally->held[resource->kind].count > 0);
        assert(vl_self.tally->held[resource->kind].bytes >= resource->bytes);
        vl_count_held(resource, -1);
        remember_free(resource);
    }
    vl_process_unlock();
    return is_held;
}

VL_COLD void vl_ledger_reattach(const vl_resource *resource) {
    vl_process_lock();
    insert(resource);
    vl_count_held(resource, 1);
    vl_process_unlock();
}

/* Physical memory returns when its last handle and its last mapping have both gone. */
VL_COLD static void leave_physical(vl_event *event, uint64_t key) {
    vl_resource *physical = vl_table_find(&vl_self.ledger, VL_KIND_PHYSICAL, key);
    assert(!physical || physical->references > 0);
    if (!physical || --physical->references) return;
    event->charged = vl_limit_refund(physical->device, physical->charge);
    vl_count_held(physical, -1);
    if (vl_self.lists_blocks) vl_block_list_remove(physical);
    erase(physical);
}

void vl_ledger_retire(vl_event *event, const vl_resource *resource) {
    uint64_t refund = resource->charge;
    if (shares_a_page(resource) || names_physical(resource) || vl_self.lists_blocks) {
        vl_process_lock();
        if (vl_self.lists_blocks) vl_block_list_remove(resource);
        if (names_physical(resource))
            leave_physical(event, resource->parent);
        else if (shares_a_page(resource))
            refund = leave_page(resource);
        vl_process_unlock();
    }
    if (refund) event->charged = vl_limit_refund(resource->device, refund);
}

static bool was_freed(uint64_t key) {
    for (uint64_t i = 0; i < vl_min(free_count, REMEMBERED_FREES); i++) {
        if (recent_frees[i].key == key) return true;
    }
    return false;
}

static const vl_resource *find_holder(uint64_t key, uint64_t kinds) {
    const vl_resource *holder = NULL;
    for (const vl_resource *entry = NULL; (entry = vl_table_next(&vl_self.ledger, entry));) {
        if (!(kinds >> entry->kind & 1)) continue;
        if (entry->key == key) return entry;
        if (vl_kind_has_address(entry->kind) && key - entry->key < entry->bytes) holder = entry;
    }
    return holder;
}

VL_COLD void vl_ledger_diagnose_free(vl_event *event, vl_kind kind) {
    const uint64_t internal = 1U << VL_KIND_PAGE | 1U << VL_KIND_PHYSICAL;
    vl_process_lock();
    const vl_resource *holder = find_holder(event->handle, ~internal);
    if (holder && holder->key == event->handle) {
        /* The right call on the right thing can still fail, as with a wrong size. */
        if (holder != vl_table_find(&vl_self.ledger, kind, event->handle))
            event->cause = VL_CAUSE_WRONG_KIND_FREE;
    } else if (was_freed(event->handle)) {
        event->cause = VL_CAUSE_DOUBLE_FREE;
    } else {
        event->cause = holder ? VL_CAUSE_INTERIOR_FREE : VL_CAUSE_FOREIGN_FREE;
    }
    if (holder) {
        event->detail = holder->key;
        event->bytes = holder->bytes;
        event->which = holder->kind;
    }
    vl_process_unlock();
}

/* *last is the record before, which takes in a resource that is like its own. */
static void record_dropped(const vl_resource *resource, uint32_t ending, vl_dropped **last) {
    const vl_dropped row = {.ending = ending,
                            .origin = resource->origin ? resource->origin->tally->number : 0,
                            .kind = resource->kind,
                            .granted = vl_self.tally->granted};
    if (!*last || (*last)->origin != row.origin || (*last)->kind != row.kind)
        *last = vl_capture_append(&vl_self.writer, VL_RECORD_DROPPED, &row, sizeof row);
    if (!*last) return;
    (*last)->count++;
    (*last)->bytes += resource->bytes;
}

void vl_ledger_drop_context(uint64_t context, bool abandoned) {
    const uint32_t ending = abandoned ? 0 : vl_stack_here();
    vl_dropped *last = NULL;
    vl_table *ledger = &vl_self.ledger;
    vl_process_lock();
    /* Pages go in a pass of their own: erasing one could pull the next entry from under us. */
    for (const vl_resource *entry = NULL; (entry = vl_table_next(ledger, entry));) {
        uint64_t refund = entry->context == context && shares_a_page(entry) ? leave_page(entry) : 0;
        if (refund) vl_limit_refund(entry->device, refund);
    }
    for (vl_resource *entry = vl_table_next(ledger, NULL), *next = NULL; entry; entry = next) {
        next = vl_table_next(ledger, entry);
        if (entry->context != context) continue;
        if (entry->charge) vl_limit_refund(entry->device, entry->charge);
        if (!abandoned || entry->kind == VL_KIND_CONTEXT) vl_count_held(entry, -1);
        if (!abandoned && vl_self.lists_blocks) vl_block_list_remove(entry);
        if (!abandoned && entry->kind != VL_KIND_CONTEXT) record_dropped(entry, ending, &last);
        remember_free(entry);
        erase(entry);
    }
    vl_process_unlock();
}

bool vl_ledger_find(vl_kind kind, uint64_t key, vl_resource *resource) {
    vl_process_lock();
    const vl_resource *entry = vl_table_find(&vl_self.ledger, kind, key);
    if (entry) *resource = *entry;
    vl_process_unlock();
    return entry != NULL;
}

static struct freed *find_freed(uint64_t address, uint64_t depth) {
    for (uint64_t age = 1; age <= vl_min(free_count, depth); age++) {
        struct freed *block = &recent_frees[(free_count - age) % REMEMBERED_FREES];
        if (address - block->key < block->bytes && vl_kind_has_address(block->kind)) return block;
    }
    return NULL;
}

vl_block_state vl_ledger_locate(uint64_t address, vl_resource *block) {
    const uint64_t kinds = ((1U << (VL_KIND_MAPPING + 1)) - 1) & ~(1U << VL_KIND_RESERVATION);
    vl_process_lock();
    const vl_resource *live = find_holder(address, kinds);
    const struct freed *freed = live ? NULL : find_freed(address, REMEMBERED_FREES);
    if (live) *block = *live;
    if (freed)
        *block = (vl_resource){
            .key = freed->key, .bytes = freed->bytes, .origin = freed->origin, .kind = freed->kind};
    vl_process_unlock();
    return live ? VL_BLOCK_LIVE : freed ? VL_BLOCK_FREED : VL_BLOCK_UNKNOWN;
}

static bool is_still_mapped(const struct freed *freed) {
    const vl_resource block = {
        .key = freed->key, .bytes = freed->bytes, .device = freed->device, .kind = freed->kind};
    return block.kind == VL_KIND_POOLED ||
           (shares_a_page(&block) &&
            vl_table_find(&vl_self.ledger, VL_KIND_PAGE, page_key(&block)));
}

bool vl_ledger_is_freed_but_mapped(uint64_t address) {
    enum { DEPTH = 64 }; /* every copy pays for these */
    vl_process_lock();
    struct freed *freed = find_freed(address, DEPTH);
    bool found = freed && !freed->is_reused && is_still_mapped(freed);
    if (found) {
        const vl_resource *live = vl_table_find(&vl_self.ledger, VL_KIND_DEVICE, freed->key);
        freed->is_reused = (live && address - live->key < live->bytes) ||
                           find_holder(address, (1U << VL_KIND_RESERVATION) - 1);
        found = !freed->is_reused;
    }
    vl_process_unlock();
    return found;
}

bool vl_ledger_find_mapping(uint64_t address, vl_resource *resource) {
    if (vl_ledger_find(VL_KIND_MAPPING, address, resource)) return true;
    vl_process_lock();
    const vl_resource *entry = find_holder(address, 1U << VL_KIND_MAPPING);
    if (entry) *resource = *entry;
    vl_process_unlock();
    return entry != NULL;
}

void vl_ledger_set_writable(uint64_t mapping, bool writable) {
    vl_process_lock();
    vl_resource *entry = vl_table_find(&vl_self.ledger, VL_KIND_MAPPING, mapping);
    if (entry) entry->writable = writable;
    note_change(VL_KIND_MAPPING);
    vl_process_unlock();
}

size_t vl_ledger_list(vl_resource *resources, size_t capacity) {
    const uint32_t kinds = ~(1U << VL_KIND_PAGE | 1U << VL_KIND_CONTEXT);
    vl_process_lock();
    const size_t count = vl_table_list(&vl_self.ledger, kinds, resources, capacity);
    vl_process_unlock();
    return count;
}

uint64_t vl_ledger_version(bool of_ranges) {
    vl_process_lock();
    uint64_t current = of_ranges ? changes_of_ranges : changes;
    vl_process_unlock();
    return current;
}
