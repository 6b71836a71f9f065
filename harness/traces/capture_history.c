/* A capture's events as the steps of a history. */
#include "from_capture.h"
#include "history.h"
#include "key_map.h"

/* More roles, as python/vramlab/analysis/memory/of_capture.py numbers them. */
enum { GRANTS = ROLE_COUNT, RETURNS, TRIMS };

typedef struct chosen_part {
    const capture_source *source;
    uint32_t process;
    int device;
    bool has_tensors; /* what CUDA gives is then a segment */
} chosen_part;

typedef struct reading {
    history *to;
    const chosen_part *part;
    uint64_t events;
    key_map origins; /* of this device's physical allocations, by handle */
} reading;

static row_problem note_physical(reading *now, unsigned role, const vl_event *event) {
    if (key_map_find(&now->origins, event->handle)) key_map_remove(&now->origins, event->handle);
    if (role == RELEASES || event->device != now->part->device) return ROW_OK;
    return key_map_add(&now->origins, event->handle, event->origin_number) ? ROW_OK : ROW_SYSTEM;
}

static uint64_t action_of(unsigned role, bool has_tensors) {
    switch (role) {
    case ALLOCATES:
    case MAPS: return has_tensors ? TAKE_SEGMENT : TAKE_BLOCK;
    case FREES:
    case UNMAPS: return has_tensors ? GIVE_SEGMENT : GIVE_BLOCK;
    case GRANTS: return TAKE_BLOCK;
    case RETURNS: return GIVE_BLOCK;
    case RESETS: return GIVE_ALL;
    default: return NOTE_HELD;
    }
}

/* False if the event is none of this history's. */
static bool translate(const reading *now, unsigned role, const vl_event *event,
                      history_step *step) {
    const bool is_here = event->device == now->part->device;
    step->action = action_of(role, now->part->has_tensors);
    if (!is_here) step->held = 0;
    if (event->result) {
        const bool asks = role == ALLOCATES || role == CREATES || role == GRANTS;
        const bool ran_out = event->cause == VL_CAUSE_LIMIT || event->cause == VL_CAUSE_DEVICE;
        step->action = REFUSE;
        return is_here && vl_is_refusal(event->cause) && (asks || ran_out);
    }
    if (role == MAPS) { /* the current device need not be the memory's */
        const uint64_t *origin = key_map_find(&now->origins, event->detail);
        step->origin = origin ? *origin : 0;
        step->is_mapping = true;
        return origin != NULL;
    }
    if (role == FREES || role == RETURNS) step->bytes = 0;
    return role == UNMAPS || (is_here && (role != IGNORED || event->charged));
}

static row_problem read_event(void *state, uint32_t process, unsigned role, const vl_event *event) {
    reading *now = state;
    const uint64_t stop_at_ns = now->part->source->stop_at_ns;
    history_step step = {.time_ns = event->time_ns,
                         .address = event->handle,
                         .bytes = event->bytes,
                         .origin = event->origin_number,
                         .held = event->charged};
    if (process != now->part->process || (stop_at_ns && event->time_ns > stop_at_ns)) return ROW_OK;
    if (!event->result && (role == CREATES || role == RELEASES) &&
        note_physical(now, role, event) != ROW_OK)
        return ROW_SYSTEM;
    if (!translate(now, role, event, &step)) return ROW_OK;
    step.event = ++now->events;
    return history_add(now->to, &step);
}

static row_problem feed_capture(history *to, const void *part) {
    reading now = {.to = to, .part = part};
    const row_problem problem = walk_capture(now.part->source, read_event, &now);
    key_map_destroy(&now.origins);
    return problem;
}

row_problem vl_history_of_capture(const capture_source *source, uint32_t process, int device,
                                  bool has_tensors, const history_reader *reader) {
    return history_read(feed_capture, &(chosen_part){source, process, device, has_tensors}, reader);
}

static row_problem note_success(void *latest_ns, uint32_t process, unsigned role,
                                const vl_event *event) {
    (void)process;
    (void)role;
    if (!event->result && event->time_ns > *(uint64_t *)latest_ns)
        *(uint64_t *)latest_ns = event->time_ns;
    return ROW_OK;
}

VL_API row_problem vl_capture_last_success(const capture_source *source, uint64_t *time_ns) {
    *time_ns = 0;
    return walk_capture(source, note_success, time_ns);
}
