#include "threads.h"

#include <sys/syscall.h>
#include <unistd.h>

typedef struct thread_state {
    struct thread_state *older;
    vl_event_queue queue;
    /* The rest is the thread's alone. */
    char *annotation; /* the scopes' names, joined */
    int64_t *scopes;
    size_t *lengths; /* of the annotation, before each push */
    size_t length, depth;
    size_t annotation_capacity, scopes_capacity, lengths_capacity;
    size_t failed_pushes; /* the innermost ones */
} thread_state;

static _Atomic uint64_t serials;
static _Atomic int64_t scope_ids;
static _Thread_local struct {
    uint64_t id;
    uint64_t serial; /* ids are used again */
    uint64_t owner;
    thread_state *state; /* in that owner */
} here;

static void forget_thread_id(void) { here.id = 0; }
__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(NULL, NULL, forget_thread_id);
}

uint64_t this_thread_id(void) {
    if (!here.id) here.id = (uint64_t)syscall(SYS_gettid);
    return here.id;
}

void threads_init(threads *self, const vl_profiler_config *config) {
    *self = (threads){.lock = PTHREAD_MUTEX_INITIALIZER,
                      .host = config->host,
                      .serial = ++serials,
                      .call_limit = or_unlimited(config->max_calls),
                      .string_limit = config->max_annotations};
}

void threads_destroy(threads *self) {
    for (thread_state *state = self->newest, *older = NULL; state; state = older) {
        older = state->older;
        queue_clear(&state->queue);
        host_free(&self->host, state->annotation);
        host_free(&self->host, state->scopes);
        host_free(&self->host, state->lengths);
        host_free(&self->host, state);
    }
    map_clear(&self->by_serial, &self->host);
}

static thread_state *add_state(threads *self) {
    thread_state *state = host_zeroed(&self->host, 1, sizeof *state);
    if (!state || !map_add(&self->by_serial, &self->host, here.serial, (uintptr_t)state)) {
        host_free(&self->host, state);
        return NULL;
    }
    queue_init(&state->queue, &self->host, self->string_limit);
    state->older = self->newest;
    return self->newest = state;
}

static thread_state *own_state(threads *self, bool may_add) {
    if (here.owner == self->serial) return here.state;
    if (!here.serial) here.serial = ++serials;
    pthread_mutex_lock(&self->lock);
    thread_state *state = map_pointer(&self->by_serial, here.serial);
    if (!state && may_add) state = add_state(self);
    pthread_mutex_unlock(&self->lock);
    here.owner = state ? self->serial : 0;
    return here.state = state;
}

static bool make_room(const vl_host_allocator *host, thread_state *state, size_t text_bytes) {
    const size_t depth = state->depth + 1;
    void *grown = host_grow(host, state->annotation, &state->annotation_capacity, text_bytes, 1);
    if (!grown) return false;
    state->annotation = grown;
    grown = host_grow(host, state->scopes, &state->scopes_capacity, depth, sizeof(int64_t));
    if (!grown) return false;
    state->scopes = grown;
    grown = host_grow(host, state->lengths, &state->lengths_capacity, depth, sizeof(size_t));
    if (grown) state->lengths = grown;
    return grown;
}

int64_t threads_push(threads *self, const char *name) {
    thread_state *state = own_state(self, true);
    if (!state) return 0;
    const char *separator = state->depth ? "::" : "";
    const size_t length = state->length + strlen(separator) + strlen(name);
    if (state->failed_pushes || !make_room(&self->host, state, length + 1)) {
        state->failed_pushes++;
        return 0;
    }
    stpcpy(stpcpy(state->annotation + state->length, separator), name);
    state->lengths[state->depth] = state->length;
    state->length = length;
    return state->scopes[state->depth++] = ++scope_ids;
}

void threads_pop(threads *self) {
    thread_state *state = own_state(self, false);
    if (state && state->failed_pushes) {
        state->failed_pushes--;
    } else if (state && state->depth) {
        state->length = state->lengths[--state->depth];
        state->annotation[state->length] = '\0';
    }
}

void threads_record(threads *self, vl_profile_event *event) {
    /* One call may map any number of nodes, so those have a count of their own. */
    _Atomic uint64_t *offered =
        event->type == VL_PROFILE_GRAPH_NODE_MAP ? &self->node_maps : &self->calls;
    const bool fits = atomic_fetch_add(offered, 1) < self->call_limit;
    thread_state *state = own_state(self, fits);
    if (!state) {
        atomic_fetch_add(fits ? &self->no_memory : &self->over_limit, 1);
    } else if (!fits) {
        queue_count_drop(&state->queue);
    } else {
        if (state->depth) {
            event->annotation = state->annotation;
            event->scope_id = state->scopes[state->depth - 1];
        }
        queue_append(&state->queue, event, state->scopes, state->depth);
    }
}

void threads_drain(threads *self, void (*take)(void *context, queue_contents *contents),
                   void *context) {
    pthread_mutex_lock(&self->lock);
    thread_state *newest = self->newest;
    pthread_mutex_unlock(&self->lock);
    for (thread_state *state = newest; state; state = state->older) {
        queue_contents taken = queue_take(&state->queue);
        take(context, &taken);
        queue_give_back(&state->queue, &taken);
    }
    take(context, &(queue_contents){.over_limit = atomic_exchange(&self->over_limit, 0),
                                    .no_memory = atomic_exchange(&self->no_memory, 0)});
}

void threads_begin_trace(threads *self) {
    self->calls = 0;
    self->node_maps = 0;
}
