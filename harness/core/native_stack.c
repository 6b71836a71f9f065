/* The compiler's unwinder is exact but slow, so what it finds is remembered: given the stack
 * pointer and the return addresses so far, where the next one lies. A stack that has been seen
 * before is then read straight from those slots, and any other falls off the known paths. */
#include "native_stack.h"

#include "base/util.h"
#include "intern.h"
#include "process.h"

#include <stdlib.h>
#include <unwind.h>

enum { MOST_STEPS = 1 << 18 }; /* past these 16 MiB, new stacks are unwound every time */

typedef struct step {
    vl_interned entry;
    _Atomic uintptr_t next_slot;    /* less the walk's ceiling; 0 at the end of the stack */
    struct step *_Atomic last_next; /* spares the look-up while the same path is taken */
    const struct step *previous;
    uintptr_t address;
    uint64_t hash; /* of the addresses up to this one */
} step;

typedef struct walk {
    const uintptr_t *floor, *slots[VL_MOST_NATIVE_FRAMES];
    uintptr_t ceiling;
    size_t count;
} walk;

_Atomic uint64_t vl_unload_count;
static vl_intern_set steps;
static VL_THREAD_LOCAL const step *last_end; /* of the stack that was last hashed, if it is kept */
static VL_THREAD_LOCAL bool crosses_signals;
static VL_THREAD_LOCAL const void *outermost_frame;

void vl_native_stack_cross_signals(void) {
    crosses_signals = true;
    outermost_frame = NULL;
}

const void *vl_native_stack_end_at(const void *frame) {
    const void *earlier = outermost_frame;
    outermost_frame = frame;
    return earlier;
}

/* 0 for none, as when the thread has moved to another stack that lies higher. */
static uintptr_t ceiling_over(const uintptr_t *floor) {
    return (uintptr_t)floor < (uintptr_t)outermost_frame ? (uintptr_t)outermost_frame : 0;
}

static _Unwind_Reason_Code note_slot(struct _Unwind_Context *context, void *argument) {
    walk *found = argument;
    const uintptr_t *slot = (const uintptr_t *)_Unwind_GetCFA(context) - 1;
    int interrupted = 0;
    const uintptr_t address = _Unwind_GetIPInfo(context, &interrupted);
    if (!found->count && slot < found->floor) return _URC_NO_REASON;
    if (found->ceiling && (uintptr_t)slot >= found->ceiling) return _URC_END_OF_STACK;
    if (interrupted && crosses_signals) {
        static VL_THREAD_LOCAL uintptr_t stand_in;
        stand_in = address + 1; /* as a return address would be */
        found->slots[found->count++] = &stand_in;
        return found->count < VL_MOST_NATIVE_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
    }
    /* Beyond a signal handler the address is not in a slot, and may be on another stack. */
    if (!address || interrupted || *slot != address) return _URC_END_OF_STACK;
    found->slots[found->count++] = slot;
    return found->count < VL_MOST_NATIVE_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static const step *remember(uint64_t key, const step *previous, uintptr_t address, uint64_t hash,
                            uintptr_t next_slot) {
    step *known = vl_intern_find(&steps, key);
    if (known) {
        known->next_slot = next_slot; /* a frame whose size varies has moved it */
    } else if ((previous || !address) && steps.count < MOST_STEPS &&
               (known = malloc(sizeof *known))) {
        *known =
            (step){.next_slot = next_slot, .previous = previous, .address = address, .hash = hash};
        vl_intern_add(&steps, &known->entry, key);
    }
    return known;
}

__attribute__((noinline)) static uint64_t learn(const uintptr_t *floor, uint64_t key,
                                                uint64_t hash) {
    walk found = {.floor = floor, .ceiling = ceiling_over(floor)};
    const step *at = NULL;
    uintptr_t address = 0;
    _Unwind_Backtrace(note_slot, &found);
    vl_process_lock();
    for (size_t i = 0; i < found.count; i++) {
        at = remember(key, at, address, hash, (uintptr_t)found.slots[i] - found.ceiling);
        address = *found.slots[i];
        key = vl_hash_step(key, address);
        hash = vl_hash_step(hash, address);
    }
    last_end = remember(key, at, address, hash, 0);
    vl_process_unlock();
    return hash;
}

/* A slot that a frame of varying size has moved from may now be anything on the stack. */
__attribute__((noinline, no_sanitize("address"))) uint64_t vl_native_stack_hash(void) {
    const uintptr_t *floor = __builtin_frame_address(0);
    uint64_t hash = vl_hash_step(1, vl_unload_count);
    const uintptr_t ceiling = ceiling_over(floor);
    const uint64_t key = vl_hash_step(hash, (uintptr_t)floor - ceiling);
    for (step *known = vl_intern_find(&steps, key), *next = NULL; known; known = next) {
        const uintptr_t offset = known->next_slot, *slot = (const uintptr_t *)(ceiling + offset);
        if (!offset) return (last_end = known)->hash;
        next = known->last_next;
        if (next && next->address == *slot) continue;
        next = vl_intern_find(&steps, vl_hash_step(known->entry.key, *slot));
        atomic_store_explicit(&known->last_next, next, memory_order_release);
    }
    hash = learn(floor, key, hash);
    __asm__ volatile(""); /* no tail call, or `floor` would not be a live frame */
    return hash;
}

size_t vl_native_stack(uintptr_t addresses[VL_MOST_NATIVE_FRAMES]) {
    if (last_end) {
        size_t count = 0;
        for (const step *at = last_end; at->previous; at = at->previous) count++;
        uintptr_t *place = addresses + count;
        for (const step *at = last_end; at->previous; at = at->previous) *--place = at->address;
        return count;
    }
    walk found = {.floor = __builtin_frame_address(0)};
    found.ceiling = ceiling_over(found.floor);
    _Unwind_Backtrace(note_slot, &found);
    for (size_t i = 0; i < found.count; i++) addresses[i] = *found.slots[i];
    return found.count;
}
