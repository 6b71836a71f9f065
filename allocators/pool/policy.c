/* What to do when no free span fits. The first of these that will do:
 *
 *   1. Take new pages, while that keeps the pool within a little slack of its peak use.
 *   2. Stitch a block at aliases where enough free memory is already mapped side by side.
 *   3. Map free pages again, side by side at new aliases, and take only what they lack.
 *
 * A mapping costs about the same whatever its size, so large pages save time. But a page that is
 * partly in use can only begin or end a block, so small ones save memory. */
#include "state.h"

#include <inttypes.h>

/* Shares of the peak use. */
enum { SLACK_SHARE = 160, SAVING_SHARE = 300, SURPLUS_SHARE = 224, PAGE_SHARE = 32 };
enum { SMALL_PAGES_IN_CEILING = 2048, PAGES_IN_FREE_MEMORY = 128 };
enum { FREE_MAPPINGS = 8, FREES_PER_MAPPING = 1000, FEW_SPANS = 2048 };
#define BYTES_PER_MAPPING (8 * MIB)
#define USUAL_PAGE (56 * MIB)
#define LARGEST_TOLERANCE (128 * MIB) /* for each heap */

typedef struct sizing {
    uint64_t room;           /* what may be taken without first looking for idle memory */
    uint64_t room_by_budget; /* and without making new aliases */
    uint64_t least_saving;   /* that is worth those */
    uint64_t least_growth, peak;
    bool frugal; /* memory has run out once */
} sizing;

/* Mappings have a budget that grows with the program's size and with its calls. Past that, memory
 * is spent instead, up to an eighth of the peak, which mostly ends the need for new aliases. */
static uint64_t slack_for_time(const device *on, uint64_t peak) {
    if (on->pool->pages == PAGES_SMALL) return 0; /* whoever asks for those has chosen memory */
    const uint64_t budget =
        FREE_MAPPINGS + on->frees / FREES_PER_MAPPING + peak / BYTES_PER_MAPPING;
    const uint64_t excess =
        peak / budget * pool_min(less_or_zero(on->mappings_made, budget), budget);
    return pool_min(excess / 3, peak / 8);
}

/* A program that goes on missing, however rarely, is given a little more until it comes to rest. */
static uint64_t slack_for_rest(const device *on) {
    const uint64_t times = pool_min(on->rearrangements, UINT16_MAX);
    return pool_min(256 * times * times, on->heap_count * LARGEST_TOLERANCE);
}

static bool takes_small_pages(const device *on) {
    return on->pool->pages == PAGES_SMALL || (on->pool->pages == PAGES_AUTO && on->limit);
}

/* What is free in a partly used page may be lost to a large block, so pages get smaller as the
 * device fills, whoever fills it. */
static uint64_t largest_page(const device *on, uint64_t bytes, uint64_t peak, uint64_t free,
                             uint64_t total) {
    const uint64_t usual = pool_max(USUAL_PAGE, peak / PAGE_SHARE);
    if (takes_small_pages(on)) return on->limit / SMALL_PAGES_IN_CEILING;
    if (on->pool->pages == PAGES_LARGE) return usual;
    return pool_min(usual, pool_max(less_or_zero(free, bytes) / PAGES_IN_FREE_MEMORY,
                                    total / SMALL_PAGES_IN_CEILING));
}

static sizing size_up(heap *in, uint64_t bytes, bool frugal) {
    device *on = in->device;
    const uint64_t in_use = pool_count_exactly(on, in, false);
    on->recent_peak = pool_max(on->recent_peak, in_use + bytes);
    const uint64_t peak = pool_min(pool_max(on->peak_in_use, in_use + bytes), on->recent_peak);
    const uint64_t allowed = peak + peak / SLACK_SHARE + slack_for_rest(on);
    sizing sizes = {.peak = peak, .frugal = frugal};
    if (frugal) return sizes;
    sizes.room = less_or_zero(allowed, on->reserved);
    sizes.room_by_budget = less_or_zero(allowed + slack_for_time(on, peak), on->reserved);
    sizes.least_saving = peak / SAVING_SHARE;
    if (!takes_small_pages(on) && !in->key.small)
        sizes.least_growth = pool_min(pool_min(GRANULE, sizes.least_saving) + peak / SURPLUS_SHARE,
                                      LARGEST_SURPLUS - GRANULE);
    return sizes;
}

/* A hopeless request must not fill the card, page by page, before it fails. */
static vl_status check_ceiling(const device *on, uint64_t bytes, uint64_t total, vl_error *error) {
    const bool limited = on->limit && on->limit <= total;
    const uint64_t ceiling = limited ? on->limit : total;
    if (bytes <= less_or_zero(ceiling, on->reserved)) return VL_OK;
    pool_explain(error, "the %s %" PRIu64 " bytes", limited ? "pool's limit is" : "device has",
                 ceiling);
    error->native = CUDA_ERROR_OUT_OF_MEMORY;
    return VL_ERR_OOM;
}

static vl_status create_pages(heap *in, uint64_t bytes, sizing sizes, vl_error *error) {
    device *on = in->device;
    size_t free = 0, total = 0;
    if (bytes == GRANULE || driver.cuMemGetInfo(&free, &total) != CUDA_SUCCESS)
        free = total = SIZE_MAX;
    const uint64_t largest =
        pool_max(GRANULE, largest_page(on, bytes, sizes.peak, free, total) / GRANULE * GRANULE);
    const uint64_t count = round_up(bytes, largest) / largest;
    vl_status status = check_ceiling(on, bytes, total, error);
    if (status == VL_OK && !MAKE_ROOM(on, on->plan, count)) status = pool_host_is_full(error);
    for (on->plan.count = 0; status == VL_OK && bytes; on->plan.count += status == VL_OK) {
        const uint64_t page_bytes = round_up(bytes / (count - on->plan.count), GRANULE);
        status = pool_create_page(in, page_bytes, &on->plan.at[on->plan.count], error);
        bytes -= page_bytes;
    }
    return status;
}

/* The free bytes that new pages would lengthen. */
static uint64_t free_at_frontier(const heap *in, uint64_t bytes) {
    const span *top = in->spans.top;
    const uint64_t frontier = pool_frontier(in, bytes + LARGEST_SURPLUS + GRANULE);
    return top && top->free && top->address + top->bytes == frontier ? top->bytes : 0;
}

static vl_status grow(heap *in, uint64_t lack, sizing sizes, vl_error *error) {
    device *on = in->device;
    const uint64_t bytes = round_up(pool_max(lack, sizes.least_growth), GRANULE);
    uint64_t address = 0;
    vl_status status = create_pages(in, bytes, sizes, error);
    if (status == VL_OK) status = pool_map(in, on->plan.at, on->plan.count, false, &address, error);
    if (status != VL_OK) {
        vl_error ignored;
        for (size_t i = 0; i < on->plan.count; i++) on->plan.at[i]->owner = NULL;
        pool_sweep(on, &ignored);
        return status;
    }
    spans_extend(&in->spans, address, bytes);
    pool_notify(in, HEAP_GREW, &(span){.address = address, .bytes = bytes});
    return VL_OK;
}

/* What the survey offers for a new alias: the largest free end and free start, and idle pages. */
typedef struct stock {
    page *head, *tail;
    uint64_t at_ends, in_all;
} stock;

static stock take_stock(const device *on) {
    stock found = {0};
    uint64_t suffix = 0, prefix = 0;
    for (size_t i = 0; i < on->surveyed.count; i++) {
        page *seen = on->surveyed.at[i];
        if (is_idle(seen))
            found.in_all += seen->bytes;
        else if (bytes_of(seen->suffix) > suffix)
            suffix = (found.head = seen)->suffix->bytes;
    }
    for (size_t i = 0; i < on->surveyed.count; i++) {
        page *seen = on->surveyed.at[i];
        if (!is_idle(seen) && seen != found.head && bytes_of(seen->prefix) > prefix)
            prefix = (found.tail = seen)->prefix->bytes;
    }
    found.at_ends = suffix + prefix;
    found.in_all += found.at_ends;
    return found;
}

/* The pages of the largest free spans, whole, in the order that best fit will use them up. Blocks
 * that come later then eat into the alias from its start, and leave the rest in one run. */
static void plan_idle_pages(device *on, uint64_t lack) {
    const piece *pieces = on->pieces.at;
    size_t first = on->pieces.count;
    for (const span *last_needed = NULL; first > 0; first--) {
        const piece *next = &pieces[first - 1];
        if (!lack && next->span != last_needed) break;
        last_needed = next->span;
        if (is_idle(next->page)) lack = less_or_zero(lack, next->bytes);
    }
    for (size_t i = first; i < on->pieces.count; i++) {
        if (is_idle(pieces[i].page)) on->plan.at[on->plan.count++] = pieces[i].page;
    }
}

/* The ends come first, as nothing else can use them. */
static vl_status stitch_anew(heap *in, uint64_t bytes, span **made, vl_error *error) {
    device *on = in->device;
    const stock found = take_stock(on);
    uint64_t address = 0;
    if (!MAKE_ROOM(on, on->plan, on->surveyed.count)) return pool_host_is_full(error);
    on->plan.count = 0;
    if (found.head) on->plan.at[on->plan.count++] = found.head;
    plan_idle_pages(on, less_or_zero(bytes, found.at_ends));
    if (found.tail) on->plan.at[on->plan.count++] = found.tail;
    const vl_status status = pool_map(in, on->plan.at, on->plan.count, true, &address, error);
    if (status != VL_OK) return status;
    *made = pool_stitch(in, address + (found.head ? found.head->suffix->offset : 0), bytes);
    return VL_OK;
}

/* Slower than spans_fit(), but it overlooks less. */
static span *search_bins(const heap *in, uint64_t bytes, bool thorough) {
    span *found = spans_first_free(&in->spans, bytes);
    for (size_t tries = 0; found && found->bytes < bytes; tries++)
        found = thorough || tries < FEW_SPANS ? spans_next_free(&in->spans, found) : NULL;
    return found;
}

/* Leaves *made null, and a survey standing, if nothing that is mapped will do. */
static vl_status reuse(heap *in, uint64_t bytes, bool thorough, span **made, vl_error *error) {
    thorough |= in->spans.free_count <= FEW_SPANS;
    if ((*made = search_bins(in, bytes, thorough))) return VL_OK;
    if (!pool_survey(in, thorough ? 0 : bytes / 2, UINT64_MAX)) return pool_host_is_full(error);
    const uint64_t address = in->spans.free_bytes < bytes ? 0 : pool_find_run(in->device, bytes);
    if (address) *made = pool_stitch(in, address, bytes);
    return VL_OK;
}

/* Either makes the span, or lowers *lack to what must be taken before it can be stitched. */
static vl_status rearrange(heap *in, uint64_t bytes, sizing sizes, uint64_t *lack, span **made,
                           vl_error *error) {
    device *on = in->device;
    vl_status status = reuse(in, bytes, sizes.frugal, made, error);
    if (status == VL_OK && !*made && take_stock(on).in_all < bytes && on->heap_count > 1) {
        pool_adopt(in, bytes);
        status = reuse(in, bytes, sizes.frugal, made, error);
    }
    if (status != VL_OK) return status;
    const uint64_t still_lacking = *made ? 0 : less_or_zero(bytes, take_stock(on).in_all);
    if (*made || (*lack > sizes.room_by_budget && still_lacking + sizes.least_saving < *lack)) {
        *lack = still_lacking;
        on->rearrangements++;
    }
    return VL_OK;
}

void pool_forget_the_past(device *on) {
    pthread_mutex_lock(&on->lock);
    on->recent_peak = on->rearrangements = on->mappings_made = 0;
    pthread_mutex_unlock(&on->lock);
}

vl_status pool_refill(heap *in, uint64_t bytes, bool frugal, span **made, vl_error *error) {
    pool_collect(in, true);
    pool_prune_if_due(in);
    if ((*made = search_bins(in, bytes, frugal))) return VL_OK;

    const sizing sizes = size_up(in, bytes, frugal);
    uint64_t lack = bytes - pool_min(free_at_frontier(in, bytes), bytes - 1);
    vl_status status = lack > sizes.room ? rearrange(in, bytes, sizes, &lack, made, error) : VL_OK;
    while (status == VL_OK && lack && !*made) {
        status = grow(in, lack, sizes, error);
        if (status == VL_OK) status = reuse(in, bytes, true, made, error);
        if (status == VL_OK && !*made) lack = less_or_zero(bytes, take_stock(in->device).in_all);
    }
    return status != VL_OK || *made ? status : stitch_anew(in, bytes, made, error);
}
