#include "trail.h"

#include "case.h"
#include "core/cuda_errors.h"
#include "core/resource.h"

#include <pthread.h>
#include <stdlib.h>

enum { KEPT_CALLS = 8 };

/* Two of these can have one address: a range, and what is mapped at its start. */
typedef enum key_space { MEMORY_OR_HANDLE, ADDRESS_RANGE, HEAP_BLOCK } key_space;

typedef struct past_call {
    vl_event event;
    const char *operation;
    const call_stack *stack;
} past_call;

typedef struct origin {
    vl_interned entry;
    const call_stack *stack;
    struct origin *older_heap_block;
    uint64_t instance; /* 0 once a heap block is freed */
} origin;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static past_call trail[KEPT_CALLS], first_fault, last_failure, last_acquisition;
static uint64_t call_count, instance = 1;
static vl_intern_set origins;
static origin *newest_heap_block;

static uint64_t key_in(key_space space, uint64_t key) { return vl_mix(vl_mix(key) + space); }

static void enter(key_space space, uint64_t key, const call_stack *stack) {
    origin *known = vl_intern_find(&origins, key_in(space, key));
    if (!known && (known = calloc(1, sizeof *known))) {
        vl_intern_add(&origins, &known->entry, key_in(space, key));
        known->older_heap_block = newest_heap_block;
        if (space == HEAP_BLOCK) newest_heap_block = known;
    }
    if (!known) return;
    known->stack = stack;
    known->instance = stack ? instance : 0;
}

void add_to_trail(const vl_event *event, const char *operation) {
    const vl_point_set making = VL_TAKING_POINTS | VL_ONLY(VMM_RESERVE) | VL_ONLY(VMM_MAP) |
                                VL_ONLY(POOL_CREATE) | VL_ONLY(EVENT_CREATE) |
                                VL_ONLY(STREAM_CREATE);
    /* These are frequent, and change nothing that a reader would look for. */
    if (!event->result && vl_point_in(event->point, VL_ONLY(DEVICE_GET) | VL_ONLY(HEAP))) return;
    const past_call made = {*event, operation, stack_here()};
    pthread_mutex_lock(&lock);
    trail[call_count++ % KEPT_CALLS] = made;
    if (event->result && event->result != VL_CUDA_NOT_READY) last_failure = made;
    if (!event->result && vl_point_in(event->point, VL_TAKING_POINTS)) last_acquisition = made;
    if (!event->result && vl_point_in(event->point, making))
        enter(event->point == VL_POINT_VMM_RESERVE ? ADDRESS_RANGE : MEMORY_OR_HANDLE,
              event->handle, made.stack);
    pthread_mutex_unlock(&lock);
}

void clear_trail(void) {
    pthread_mutex_lock(&lock);
    call_count = 0;
    last_failure.stack = NULL;
    instance++;
    pthread_mutex_unlock(&lock);
}

void note_first_fault(const vl_event *event) {
    first_fault = event ? (past_call){*event, NULL, stack_here()} : (past_call){0};
}

uint64_t fault_identity(void) { return first_fault.stack ? first_fault.stack->identity : 0; }

static const char *name_of(const vl_event *event) {
    const char *name =
        event->point == VL_POINT_HEAP ? "the host allocator" : vl_call_name(event->call);
    return event->bytes ? text_of("%s of %s", name, size_text(event->bytes)) : name;
}

static const char *title_of(const past_call *call) {
    const vl_event *event = &call->event;
    const char *error = vl_driver_error_name(event->result);
    const char *title =
        call->operation ? text_of("%s: %s", call->operation, name_of(event)) : name_of(event);
    if (!event->result) return title;
    return text_of("%s %s %s", title, event->cause == VL_CAUSE_RULE ? "was made to give" : "gave",
                   error ? error : "an error");
}

void write_trail(void) {
    if (first_fault.stack)
        write_stack("fault", text_of("%s was made to fail", name_of(&first_fault.event)),
                    first_fault.stack);
    else if (last_failure.stack)
        write_stack("failure", title_of(&last_failure), last_failure.stack);
    for (uint64_t i = vl_subtract(call_count, KEPT_CALLS); i < call_count; i++)
        write_stack("call", title_of(&trail[i % KEPT_CALLS]), trail[i % KEPT_CALLS].stack);
}

void blame_last_failure(void) { blame("the call that failed", last_failure.stack); }
void blame_last_acquisition(void) { blame("it asked", last_acquisition.stack); }

const call_stack *origin_of(unsigned kind, uint64_t key) {
    const origin *known = vl_intern_find(
        &origins, key_in(kind == VL_KIND_RESERVATION ? ADDRESS_RANGE : MEMORY_OR_HANDLE, key));
    return known ? known->stack : NULL;
}

void note_heap_block(const void *pointer, bool is_live) {
    if (!pointer) return;
    const call_stack *stack = is_live ? stack_here() : NULL;
    pthread_mutex_lock(&lock);
    enter(HEAP_BLOCK, (uintptr_t)pointer, stack);
    pthread_mutex_unlock(&lock);
}

void blame_heap_blocks(void) {
    for (const origin *next = newest_heap_block; next; next = next->older_heap_block) {
        if (next->instance == instance) blame("allocated on the host", next->stack);
    }
}
