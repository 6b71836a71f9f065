/* Taking memory out of heaps: for another heap, or for the driver. */
#include "state.h"

enum { MAPPINGS_PER_PAGE = 4, SPARE_MAPPINGS = 4096, MOST_ADOPTED_OVER_NEED = 128 };
#define LARGEST_PAGE_FOR_SMALL (8 * MIB)

/* Of the pages just adopted, since they were retired by another heap's clock. */
static void revive_aliases(const heap *taker) {
    const device *on = taker->device;
    for (size_t i = 0; i < on->mappings.count; i++) {
        mapping *mapped = &on->mappings.at[i];
        if (mapped->page->surveyed == on->surveys && mapped->page->owner == taker)
            mapped->retired_at = 0;
    }
}

static uint64_t adopt_from(heap *giver, heap *taker, uint64_t bytes) {
    device *on = taker->device;
    /* One stream's order protects its own later work, in whichever heap. */
    const bool same_order = !giver->graph && same_stream(giver->key.on, taker->key.on);
    if (giver->spans.free_bytes < GRANULE && !giver->withheld && !giver->spans.has_parked) return 0;
    if (same_order)
        pool_collect(giver, true);
    else
        pool_settle(giver);
    if (!pool_survey(giver, 0, same_order ? UINT64_MAX : giver->settled) ||
        !spans_reserve(&taker->spans, on->surveyed.count))
        return 0;

    const uint64_t freed_at = same_order ? ++taker->clock : 0;
    uint64_t adopted = 0;
    /* First the tightest span that is enough, and those above it; then the largest of the rest. Far
     * more goes than is needed, since each heap would make new aliases of its part. */
    const uint64_t wanted =
        taker->key.small || giver->key.small ? bytes : MOST_ADOPTED_OVER_NEED * bytes;
    const size_t count = on->pieces.count;
    size_t first = 0;
    while (first < count && on->pieces.at[first].span->bytes < bytes) first++;
    for (size_t i = 0; i < count; i++) {
        const piece *next = &on->pieces.at[first + i < count ? first + i : count - 1 - i];
        page *seen = next->page;
        if (adopted >= wanted) break;
        if (!is_idle(seen) || (taker->key.small && seen->bytes > LARGEST_PAGE_FOR_SMALL)) continue;
        const span model = {.address = seen->home, .bytes = seen->bytes, .freed_at = freed_at};
        spans_give(&taker->spans, spans_new(&taker->spans, model));
        seen->owner = taker;
        adopted += seen->bytes;
    }
    if (!adopted) return 0;
    pool_surrender(giver);
    revive_aliases(taker);
    return adopted;
}

void pool_adopt(heap *taker, uint64_t bytes) {
    const device *on = taker->device;
    uint64_t adopted = 0;
    for (unsigned i = 0; i < on->heap_count && adopted < bytes; i++) {
        heap *giver = on->heaps[i];
        if (giver == taker) continue;
        spin_acquire(&giver->lock);
        adopted += adopt_from(giver, taker, bytes - adopted);
        spin_release(&giver->lock);
    }
}

static void mark_occupied(const device *on, const span *blocks) {
    for (const span *next = blocks; next; next = next->next) {
        if (!next->parts) continue;
        const mapping *last = pool_mapping_at(on, next->address + next->bytes - 1);
        for (mapping *used = pool_mapping_at(on, next->address); used <= last; used++)
            used->occupied = true;
    }
}

/* Queued work may still use an alias, so it is first retired, and unmapped once that has ended. */
static void doom_unused_aliases(heap *of) {
    const device *on = of->device;
    if (of->closing) return; /* such a block is in none of the lists */
    pool_settle(of);
    mark_occupied(on, of->withheld);
    for (size_t i = 0; i < of->spans.bucket_count; i++) mark_occupied(on, of->spans.buckets[i]);
    for (size_t i = 0; i < on->mappings.count; i++) {
        mapping *mapped = &on->mappings.at[i];
        if (mapped->page->owner != of || !mapped->region->of_aliases) continue;
        if (!mapped->occupied && !mapped->retired_at) mapped->retired_at = of->clock + 1;
        mapped->doomed |= mapped->retired_at && mapped->retired_at - 1 <= of->settled;
        mapped->occupied = false;
    }
}

void pool_prune_if_due(heap *locked) {
    device *on = locked->device;
    vl_error ignored;
    on->mappings_after_pruning = pool_min(on->mappings_after_pruning, on->mappings.count);
    if (on->mappings.count <
        pool_max(MAPPINGS_PER_PAGE * on->page_count, on->mappings_after_pruning) + SPARE_MAPPINGS)
        return;
    for (unsigned i = 0; i < on->heap_count; i++) {
        heap *next = on->heaps[i];
        if (next != locked) spin_acquire(&next->lock);
        doom_unused_aliases(next);
        if (next != locked) spin_release(&next->lock);
    }
    pool_sweep(on, &ignored);
    on->mappings_after_pruning = on->mappings.count;
}

static bool would_gain_by_waiting(heap *asked) {
    const device *on = asked->device;
    for (const span *held = asked->withheld; held; held = held->next) {
        if (held->uses ? !held->uses->graph : held->needs_device_sync) return true;
    }
    if (asked->graph || asked->settled == asked->clock || !pool_survey(asked, 0, UINT64_MAX))
        return false;
    for (size_t i = 0; i < on->surveyed.count; i++) {
        if (is_idle(on->surveyed.at[i])) return true;
    }
    return false;
}

static vl_status release_settled(device *on, uint64_t *released, bool *more, vl_error *error) {
    bool surveyed = true;
    pthread_mutex_lock(&on->lock);
    for (unsigned i = 0; i < on->heap_count; i++) {
        heap *next = on->heaps[i];
        spin_acquire(&next->lock);
        pool_settle(next);
        if (pool_survey(next, 0, next->settled)) {
            for (size_t j = 0; j < on->surveyed.count; j++) {
                if (is_idle(on->surveyed.at[j])) on->surveyed.at[j]->owner = NULL;
            }
            pool_surrender(next);
        } else {
            surveyed = false;
        }
        *more |= would_gain_by_waiting(next);
        next->clock_at_sync = next->clock;
        spin_release(&next->lock);
    }
    pool_tidy_graphs(on);
    const uint64_t before = on->reserved;
    const vl_status status = pool_sweep(on, error);
    *released += before - on->reserved;
    pthread_mutex_unlock(&on->lock);
    return status == VL_OK && !surveyed ? pool_host_is_full(error) : status;
}

static void note_device_sync(device *on) {
    for (unsigned i = 0; i < on->heap_count; i++) {
        heap *next = on->heaps[i];
        spin_acquire(&next->lock);
        if (!next->graph) next->settled = pool_max(next->settled, next->clock_at_sync);
        for (span *held = next->withheld; held; held = held->next)
            held->needs_device_sync &= held->freed_at > next->clock_at_sync;
        spin_release(&next->lock);
    }
}

vl_status pool_release(device *on, uint64_t *released, vl_error *error) {
    bool more = false;
    visit inside;
    vl_status status = pool_enter(on->context, &inside, error);
    if (status != VL_OK) return status;
    pthread_mutex_lock(&on->sync_lock);
    status = release_settled(on, released, &more, error);
    if (status == VL_OK && more) status = pool_wait_for_device(error);
    if (status == VL_OK && more) {
        note_device_sync(on);
        status = release_settled(on, released, &more, error);
    }
    pthread_mutex_unlock(&on->sync_lock);
    pool_leave(&inside);
    return status;
}
