#include "ordering.h"

#include <inttypes.h>
#include <stdio.h>

enum { MOST_RACES_REPORTED = 100 };

/* One lane's accesses to one storage, oldest first. */
typedef struct history {
    struct history *next;
    lane *lane;
    memory_use *accesses;
    size_t count, capacity;
    uint64_t low, high; /* bounds of them all, to pass over a lane that works elsewhere */
} history;

static lane *unused_lanes;

/* Counts carry on in a reused lane, so old moments in it stay observed. */
lane *open_lane(CUstream name) {
    lane *opened = unused_lanes;
    if (opened && opened->observed == opened->issued)
        unused_lanes = opened->next_unused;
    else
        opened = NEW(lane);
    opened->name = name;
    return opened;
}

void close_lane(lane *unused) {
    unused->next_unused = unused_lanes;
    unused_lanes = unused;
}

void clock_add(clock_set *to, moment later) {
    if (later.position <= later.lane->observed) return;
    moment *place = NULL;
    for (moment *entry = to->moments; entry && entry < to->moments + to->count; entry++) {
        if (entry->lane == later.lane) {
            entry->position = vl_max(entry->position, later.position);
            return;
        }
        if (entry->position <= entry->lane->observed) place = entry;
    }
    if (!place && (!to->moments || to->count == to->capacity))
        to->moments = model_resize(to->moments, to->capacity = 2 * to->count + 2, sizeof(moment));
    *(place ? place : &to->moments[to->count++]) = later;
}

void clock_join(clock_set *to, const clock_set *other) {
    for (unsigned i = 0; i < other->count; i++) clock_add(to, other->moments[i]);
}

void clock_clear(clock_set *cleared) {
    free(cleared->moments);
    *cleared = (clock_set){0};
}

bool clock_is_done(const clock_set *after) {
    for (unsigned i = 0; i < after->count; i++) {
        if (after->moments[i].position > after->moments[i].lane->done) return false;
    }
    return true;
}

bool clock_is_observed(const clock_set *after) {
    for (unsigned i = 0; i < after->count; i++) {
        if (after->moments[i].position > after->moments[i].lane->observed) return false;
    }
    return true;
}

void clock_observe(const clock_set *seen) {
    for (unsigned i = 0; i < seen->count; i++) {
        lane *observed = seen->moments[i].lane;
        observed->observed = vl_max(observed->observed, seen->moments[i].position);
    }
}

uint64_t ordered_up_to(const clock_set *after, const lane *other) {
    for (unsigned i = 0; i < after->count; i++) {
        if (after->moments[i].lane == other)
            return vl_max(after->moments[i].position, other->observed);
    }
    return other->observed;
}

static uint64_t end_of(const footprint *area) {
    return area->start + (area->rows - 1) * area->pitch + area->bytes;
}

static bool footprints_meet(const footprint *a, const footprint *b) {
    if (a->start >= end_of(b) || b->start >= end_of(a)) return false;
    const footprint *few = a->rows < b->rows ? a : b, *many = few == a ? b : a;
    for (uint64_t row = 0, start = few->start; row < few->rows; row++, start += few->pitch) {
        /* The first of the other's rows that ends after this one starts. */
        uint64_t first_end = many->start + many->bytes;
        uint64_t other = start < first_end ? 0 : (start - first_end) / vl_max(many->pitch, 1) + 1;
        if (other < many->rows && many->start + other * many->pitch < start + few->bytes)
            return true;
    }
    return false;
}

static void describe(const memory_use *one, char *text, size_t size) {
    CUstream stream = one->when.lane ? one->when.lane->name : NULL;
    int length = snprintf(text, size, "%s (%" PRIu64 " bytes at %#" PRIx64 ") on ", one->what,
                          one->where.bytes * one->where.rows, one->address);
    snprintf(text + length, size - (size_t)length,
             !stream                          ? "the host"
             : stream == CU_STREAM_LEGACY     ? "the default stream"
             : stream == BRANCH_OF_A_GRAPH    ? "a branch of a graph"
             : stream == CU_STREAM_PER_THREAD ? "a per-thread stream"
                                              : "stream %p",
             (void *)stream);
}

static void report_race(const memory_use *earlier, const memory_use *now) {
    static unsigned reported;
    char first[320], second[320], message[768];
    if (reported++ >= MOST_RACES_REPORTED) return;
    describe(earlier, first, sizeof first);
    describe(now, second, sizeof second);
    snprintf(message, sizeof message, "%s races with %s: no event or synchronisation orders them",
             second, first);
    note_race(message);
}

static const memory_use *find_conflict(const history *other, const memory_use *now,
                                       const clock_set *after) {
    if (now->where.start >= other->high || other->low >= end_of(&now->where)) return NULL;
    uint64_t ordered = ordered_up_to(after, other->lane);
    for (size_t i = other->count; i-- > 0;) {
        const memory_use *earlier = &other->accesses[i];
        if (earlier->when.position <= ordered) break;
        if (now->is_late && earlier->when.position > other->lane->done) continue;
        if ((earlier->writes || now->writes) && footprints_meet(&earlier->where, &now->where))
            return earlier;
    }
    return NULL;
}

static bool is_all_observed(const history *past) {
    return !past->count || past->accesses[past->count - 1].when.position <= past->lane->observed;
}

static void remember(history *own, const memory_use *now) {
    if (is_all_observed(own)) {
        own->lane = now->when.lane;
        own->count = own->high = 0;
        own->low = UINT64_MAX;
    }
    /* A later access of the same kind to the same place stands for the earlier, which keeps the
     * history of a loop short. */
    for (size_t i = own->count; i-- > vl_subtract(own->count, 8);) {
        const memory_use *recent = &own->accesses[i];
        if (recent->address != now->address ||
            memcmp(&recent->where, &now->where, sizeof now->where) != 0 ||
            recent->writes > now->writes || recent->when.position > now->when.position)
            continue;
        memmove(&own->accesses[i], &own->accesses[i + 1], (--own->count - i) * sizeof *now);
        break;
    }
    if (own->count == own->capacity)
        own->accesses =
            model_resize(own->accesses, own->capacity = 2 * own->count + 1, sizeof *now);
    size_t place = own->count++;
    for (; place && own->accesses[place - 1].when.position > now->when.position; place--)
        own->accesses[place] = own->accesses[place - 1];
    own->accesses[place] = *now;
    own->low = vl_min(own->low, now->where.start);
    own->high = vl_max(own->high, end_of(&now->where));
}

void note_access(history **histories, const memory_use *now, const clock_set *after) {
    history *own = NULL, *spare = NULL;
    const memory_use *conflict = NULL;
    for (history *past = *histories; past; past = past->next) {
        if (past->lane == now->when.lane)
            own = past;
        else if (is_all_observed(past))
            spare = past;
        else if (!conflict)
            conflict = find_conflict(past, now, after);
    }
    if (conflict) report_race(conflict, now);
    if (!own) own = spare;
    if (!own) {
        own = NEW(history);
        own->next = *histories;
        *histories = own;
    }
    remember(own, now);
}

void clock_add_history(clock_set *to, const history *histories) {
    for (const history *past = histories; past; past = past->next) {
        if (past->count) clock_add(to, past->accesses[past->count - 1].when);
    }
}

void forget_history(history *histories) {
    for (history *next = NULL; histories; histories = next) {
        next = histories->next;
        free(histories->accesses);
        free(histories);
    }
}

void note_removal(const history *histories, const char *what, uint64_t address, uint64_t bytes) {
    const memory_use removal = {
        .where = {.bytes = bytes, .rows = 1}, .address = address, .what = what};
    for (const history *past = histories; past; past = past->next) {
        for (size_t i = past->count; i-- > 0;) {
            if (past->accesses[i].when.position <= past->lane->observed) break;
            if (!past->accesses[i].moves_data || past->accesses[i].address - address >= bytes)
                continue;
            report_race(&past->accesses[i], &removal);
            return;
        }
    }
}
