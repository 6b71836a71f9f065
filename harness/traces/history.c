#include "history.h"

#include "base/util.h"
#include "key_map.h"

#include <stdlib.h>

enum { LEAST_LIVE, MOST_LIVE, LEAST_HELD, MOST_HELD, LAST, KEPT_OF_A_PIECE };

typedef struct numbered_sample {
    uint64_t step;
    history_sample sample;
} numbered_sample;

/* What the first reading finds out for the second. */
typedef struct outline {
    uint64_t first_event, last_event, first_ns, last_ns, peak, peak_step, refusals;
} outline;

struct history {
    const history_reader *reader; /* NULL in the first reading */
    outline whole;
    uint64_t steps;
    history_sample now;
    history_block *blocks;
    size_t count, capacity;
    key_map places[2]; /* in `blocks`, by address: of blocks, and of segments */
    uint64_t piece;
    numbered_sample kept[KEPT_OF_A_PIECE];
};

static void forget(history *in, size_t place) {
    const history_block gone = in->blocks[place], moved = in->blocks[--in->count];
    in->blocks[place] = moved;
    *key_map_find(&in->places[moved.is_segment], moved.address) = place;
    key_map_remove(&in->places[gone.is_segment], gone.address);
    if (!gone.is_segment) in->now.live -= gone.bytes;
}

static history_block *find(const history *in, uint64_t address, bool is_segment) {
    const uint64_t *place = key_map_find(&in->places[is_segment], address);
    return place && in->blocks ? &in->blocks[*place] : NULL;
}

static row_problem take(history *in, const history_step *step, bool is_segment) {
    history_block block = {step->address, step->bytes,      step->origin,
                           is_segment,    step->is_mapping, 0};
    const history_block *earlier = find(in, step->address, is_segment);
    if (earlier) {
        block.late_frees = earlier->late_frees + 1;
        forget(in, (size_t)(earlier - in->blocks));
    }
    if (!in->blocks || in->count == in->capacity) {
        const size_t capacity = vl_max(1024, 2 * in->capacity);
        history_block *grown = realloc(in->blocks, capacity * sizeof *grown);
        if (!grown) return ROW_SYSTEM;
        in->blocks = grown;
        in->capacity = capacity;
    }
    if (!is_segment && step->bytes > INT64_MAX - in->now.live) return ROW_TOO_LARGE;
    if (!key_map_add(&in->places[is_segment], step->address, in->count)) return ROW_SYSTEM;
    in->blocks[in->count++] = block;
    if (!is_segment) in->now.live += step->bytes;
    return ROW_OK;
}

static void give(history *in, const history_step *step, bool is_segment) {
    uint64_t covered = 0;
    do {
        history_block *block = find(in, step->address + covered, is_segment);
        if (!block) return;
        covered += block->bytes;
        if (block->late_frees) {
            block->late_frees--;
            return;
        }
        forget(in, (size_t)(block - in->blocks));
    } while (covered < step->bytes);
}

/* A mapping outlives a reset of its device. */
static void give_all(history *in) {
    for (size_t place = in->count; place--;) {
        if (!in->blocks[place].is_mapping) forget(in, place);
    }
}

static void end_piece(history *in) {
    for (uint64_t after = 0;;) {
        const numbered_sample *next = NULL;
        for (const numbered_sample *one = in->kept; one < in->kept + KEPT_OF_A_PIECE; one++) {
            if (one->step > after && (!next || one->step < next->step)) next = one;
        }
        if (!next) return;
        in->reader->sample(&next->sample);
        after = next->step;
    }
}

static uint64_t span_of(uint64_t value, uint64_t first, uint64_t last, uint64_t spans) {
    return vl_subtract(value, first) / (vl_subtract(last, first) / spans + 1);
}

static void keep_sample(history *in) {
    const outline *whole = &in->whole;
    const history_sample *now = &in->now;
    const numbered_sample latest = {in->steps, *now};
    const uint64_t spans = in->reader->spans;
    const uint64_t piece =
        !now->event ? 0
                    : 1 + span_of(now->event, whole->first_event, whole->last_event, spans) +
                          span_of(now->time_ns, whole->first_ns, whole->last_ns, spans);
    const bool is_new = piece != in->piece;
    if (is_new) end_piece(in);
    in->piece = piece;
    /* The order in which the earlier blocks came is not known, so only their sum is kept. */
    const bool replaces = is_new || !piece;
    numbered_sample *kept = in->kept;
    if (replaces || now->live < kept[LEAST_LIVE].sample.live) kept[LEAST_LIVE] = latest;
    if (replaces || now->live > kept[MOST_LIVE].sample.live) kept[MOST_LIVE] = latest;
    if (replaces || now->held < kept[LEAST_HELD].sample.held) kept[LEAST_HELD] = latest;
    if (replaces || now->held > kept[MOST_HELD].sample.held) kept[MOST_HELD] = latest;
    kept[LAST] = latest;
}

static void report_moment(const history *of, int kind) {
    of->reader->moment(kind, &of->now, of->blocks, of->count, of->whole.refusals);
}

static void extend_outline(history *in, const history_step *step) {
    outline *whole = &in->whole;
    if (!whole->first_event) whole->first_event = in->now.event;
    if (!whole->first_ns) whole->first_ns = in->now.time_ns;
    whole->last_event = in->now.event;
    whole->last_ns = in->now.time_ns;
    whole->refusals += step->action == REFUSE;
    if (in->now.live > whole->peak) {
        whole->peak = in->now.live;
        whole->peak_step = in->steps;
    }
}

row_problem history_add(history *to, const history_step *step) {
    row_problem problem = ROW_OK;
    if (step->action == TAKE_BLOCK || step->action == TAKE_SEGMENT)
        problem = take(to, step, step->action == TAKE_SEGMENT);
    else if (step->action == GIVE_BLOCK || step->action == GIVE_SEGMENT)
        give(to, step, step->action == GIVE_SEGMENT);
    else if (step->action == GIVE_ALL)
        give_all(to);
    to->steps++;
    to->now.event = vl_max(to->now.event, step->event);
    to->now.time_ns = vl_max(to->now.time_ns, step->time_ns);
    if (step->held || !to->count) to->now.held = step->held;
    if (!to->reader) {
        extend_outline(to, step);
        return problem;
    }
    keep_sample(to);
    if (to->steps == to->whole.peak_step) report_moment(to, AT_PEAK);
    if (step->action == REFUSE) report_moment(to, AT_REFUSAL);
    return problem;
}

static void destroy(history *of) {
    free(of->blocks);
    key_map_destroy(&of->places[0]);
    key_map_destroy(&of->places[1]);
}

row_problem history_read(row_problem (*feed)(history *to, const void *source), const void *source,
                         const history_reader *reader) {
    history first = {0};
    row_problem problem = feed(&first, source);
    history second = {.reader = reader, .whole = first.whole};
    destroy(&first);
    if (!problem) problem = feed(&second, source);
    if (!problem) {
        end_piece(&second);
        report_moment(&second, AT_END);
    }
    destroy(&second);
    return problem;
}

typedef struct step_list {
    const history_step *steps;
    size_t count;
} step_list;

static row_problem feed_list(history *to, const void *source) {
    const step_list *list = source;
    row_problem problem = ROW_OK;
    for (size_t i = 0; i < list->count && !problem; i++) problem = history_add(to, &list->steps[i]);
    return problem;
}

row_problem vl_history_of_steps(const history_step *steps, size_t count,
                                const history_reader *reader) {
    return history_read(feed_list, &(step_list){steps, count}, reader);
}
