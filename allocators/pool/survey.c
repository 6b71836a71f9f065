/* Seeing free memory page by page, and carving blocks and pages out of it. */
#include "state.h"

static uint64_t end_of(const mapping *mapped) { return mapped->address + mapped->page->bytes; }

/* Only what touches a page's edge can be joined to another page, so the rest is left out. */
static bool list_pieces(device *on, span *free) {
    const uint64_t end = free->address + free->bytes;
    const mapping *mapped = pool_mapping_at(on, free->address);
    if (free->address > mapped->address && end < end_of(mapped)) return true;
    for (uint64_t address = free->address; address < end; address = end_of(mapped++)) {
        if (!MAKE_ROOM(on, on->pieces, on->pieces.count + 1)) return false;
        on->pieces.at[on->pieces.count++] =
            (piece){.span = free,
                    .page = mapped->page,
                    .offset = address - mapped->address,
                    .bytes = pool_min(end, end_of(mapped)) - address};
    }
    return true;
}

static void file_under_page(device *on, piece *filed) {
    page *in = filed->page;
    if (in->surveyed != on->surveys) {
        in->surveyed = on->surveys;
        in->prefix = in->suffix = NULL;
        on->surveyed.at[on->surveyed.count++] = in;
    }
    if (!filed->offset) in->prefix = filed;
    if (filed->offset + filed->bytes == in->bytes) in->suffix = filed;
}

bool pool_survey(heap *of, uint64_t smallest, uint64_t latest) {
    device *on = of->device;
    on->surveys++;
    on->pieces.count = on->surveyed.count = 0;
    for (span *free = spans_first_free(&of->spans, smallest); free;
         free = spans_next_free(&of->spans, free)) {
        if (free->freed_at <= latest && !list_pieces(on, free)) return false;
    }
    /* Enough to carve out any of the pieces. */
    if (!MAKE_ROOM(on, on->surveyed, on->page_count) ||
        !spans_reserve(&of->spans, on->pieces.count + 8))
        return false;
    for (size_t i = 0; i < on->pieces.count; i++) file_under_page(on, &on->pieces.at[i]);
    return true;
}

typedef struct run {
    uint64_t address, bytes;
} run;

static void keep_tighter(run *best, run offered, uint64_t wanted) {
    if (offered.bytes >= wanted && (!best->bytes || offered.bytes < best->bytes)) *best = offered;
}

/* A run starts with a page's free end, goes on through idle pages, and may end with a free start.
 * It must not meet one page twice. */
uint64_t pool_find_run(device *on, uint64_t bytes) {
    run open = {0}, best = {0};
    for (size_t i = 0; i < on->mappings.count; i++) {
        const mapping *mapped = &on->mappings.at[i];
        page *seen = mapped->page;
        if (mapped->doomed || mapped->retired_at || seen->surveyed != on->surveys) continue;
        const bool continues =
            open.address + open.bytes == mapped->address && seen->last_run != on->runs;
        if (continues) open.bytes += bytes_of(seen->prefix);
        if (!continues || !is_idle(seen)) {
            keep_tighter(&best, open, bytes);
            open = (run){end_of(mapped) - bytes_of(seen->suffix), bytes_of(seen->suffix)};
            on->runs++;
        }
        seen->last_run = on->runs;
    }
    keep_tighter(&best, open, bytes);
    return best.address;
}

/* Makes a detached span of each unbroken stretch that is claimed. It works down each free span,
 * since what lies below a carving keeps the span's record. */
static void carve_claims(heap *in) {
    piece *pieces = in->device->pieces.at;
    uint64_t bytes = 0;
    for (size_t i = in->device->pieces.count; i-- > 0;) {
        piece *here = &pieces[i];
        if (!here->claimed) continue;
        bytes += here->claimed;
        if (i && here[-1].span == here->span && here[-1].claimed == here[-1].bytes) continue;
        here->carved = spans_carve(&in->spans, here->span, here->page->home + here->offset, bytes);
        bytes = 0;
    }
}

static piece *piece_in_run(const mapping *mapped, uint64_t start) {
    return mapped->address < start ? mapped->page->suffix : mapped->page->prefix;
}

span *pool_stitch(heap *in, uint64_t address, uint64_t bytes) {
    const uint64_t end = address + bytes;
    const mapping *first = pool_mapping_at(in->device, address);
    const mapping *last = pool_mapping_at(in->device, end - 1);
    for (const mapping *mapped = first; mapped <= last; mapped++) {
        piece *used = piece_in_run(mapped, address);
        used->claimed = pool_min(used->bytes, end - mapped->address - used->offset);
    }
    carve_claims(in);

    span *stitched = spans_new(&in->spans, (span){.address = address, .bytes = bytes});
    for (const mapping *mapped = first; mapped <= last; mapped++) {
        span *part = piece_in_run(mapped, address)->carved;
        span *before = stitched->parts;
        if (!part) continue;
        /* Neighbours that came to this heap separately meet here, and will merge when freed. */
        if (before && before->address + before->bytes == part->address) {
            before->above = part;
            part->below = before;
        }
        part->next = before;
        stitched->parts = part;
    }
    return stitched;
}

void pool_surrender(heap *from) {
    piece *pieces = from->device->pieces.at;
    const size_t count = from->device->pieces.count;
    for (size_t i = 0; i < count; i++)
        pieces[i].claimed = pieces[i].page->owner == from ? 0 : pieces[i].bytes;
    carve_claims(from);
    for (size_t i = 0; i < count; i++) {
        const heap *taker = pieces[i].page->owner;
        const span range = {.address = pieces[i].page->home, .bytes = pieces[i].bytes};
        if (pieces[i].carved) spans_drop(&from->spans, pieces[i].carved);
        if (taker != from) pool_notify(from, taker ? HEAP_GAVE : HEAP_SHRANK, &range);
        if (taker != from && taker) pool_notify(taker, HEAP_TOOK, &range);
    }
}
