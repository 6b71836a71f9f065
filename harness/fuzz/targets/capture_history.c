/* The history that a report draws from a capture's chunks. The first byte chooses how, and a
 * point's role is its number. */
#include "replay/capture_history.h"

#include "core/util.h"
#include "fuzz/target.h"

enum { SPANS = 2 };

static capture_source source;
static bool has_tensors;
static uint64_t last_event, samples;

static void check_sample(const history_sample *sample) {
    HOLDS(sample->event > last_event && ++samples <= (uint64_t)SPANS * 10);
    last_event = sample->event;
}

static void check_moment(int kind, const history_sample *sample, const history_block *blocks,
                         size_t count, uint64_t refusals) {
    uint64_t live = 0;
    for (size_t i = 0; i < count; i++) live += blocks[i].is_segment ? 0 : blocks[i].bytes;
    HOLDS(live == sample->live && (kind != AT_REFUSAL || refusals));
}

static void draw(uint32_t process, int device, uint64_t allocations) {
    const history_reader reader = {SPANS, check_sample, check_moment};
    last_event = samples = 0;
    const row_problem problem =
        vl_history_of_capture(&source, process, device, has_tensors, &reader);
    HOLDS(allocations && problem != ROW_SYSTEM);
}

void fuzz(char *text, size_t size) {
    static uint8_t roles[256];
    const unsigned how = (unsigned char)*text;
    for (size_t point = 0; point < VL_COUNT(roles); point++)
        roles[point] = point % HISTORY_ROLE_COUNT;
    source = (capture_source){.path = as_file(text, size),
                              .first_chunk = 1,
                              .chunk_bytes = how & 1 ? 333 : 4096,
                              .roles = roles};
    has_tensors = how & 2;
    HOLDS(vl_capture_list_sources(&source, draw) == ROW_OK);
}
