/* The walk that finds allocations and frees among a capture's chunks, for a replay and for a
 * picture. The first byte chooses how, and a point's role is its number. */
#include "base/util.h"
#include "fuzz/target.h"
#include "traces/history.h"

static capture_source source;
static uint8_t roles[256], roles_in_pictures[256];

static void take_sample(const history_sample *sample) { HOLDS(sample->live <= INT64_MAX); }

static void take_moment(int kind, const history_sample *sample, const history_block *blocks,
                        size_t count, uint64_t refusals) {
    uint64_t live = 0;
    for (size_t i = 0; i < count; i++) live += blocks[i].is_segment ? 0 : blocks[i].bytes;
    HOLDS(live == sample->live && (kind != AT_REFUSAL || refusals));
}

static void build(uint32_t process, int device, uint64_t allocations) {
    trace_totals totals;
    builder *events = vl_builder_open("/dev/null", SUPPLY_MISSING_FREES);
    const row_problem problem = vl_builder_add_capture(events, &source, process, device);
    HOLDS(vl_builder_close(events, &totals) && allocations && problem != ROW_SYSTEM);
    HOLDS(totals.live_bytes <= totals.peak_live_bytes && totals.allocations <= allocations + 1);
    const history_reader reader = {3, take_sample, take_moment};
    capture_source drawn = source;
    drawn.roles = roles_in_pictures;
    HOLDS(vl_history_of_capture(&drawn, process, device, source.by_stack, &reader) != ROW_SYSTEM);
}

void fuzz(char *text, size_t size) {
    const unsigned how = (unsigned char)*text;
    for (size_t point = 0; point < VL_COUNT(roles); point++) {
        roles[point] = point % ROLE_COUNT;
        roles_in_pictures[point] = point % 16;
    }
    source = (capture_source){.path = as_file(text, size),
                              .first_chunk = 1,
                              .chunk_bytes = how & 1 ? 333 : 4096,
                              .roles = roles,
                              .stop_at_ns = how >> 1 & 1,
                              .largest_request = how & 4 ? VL_GIB : 0,
                              .by_stack = how & 8};
    HOLDS(vl_capture_list_sources(&source, build) == ROW_OK);
}
