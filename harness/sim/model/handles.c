#include "model.h"

/* A handle is a tag, a slot's generation and the slot, spaced like an aligned pointer. */
#define TAG ((uintptr_t)1 << 46)
enum { SLOT_SHIFT = 4, SLOT_BITS = 24, GENERATION_BITS = 18 };

typedef struct slot {
    void *object;
    uint32_t generation, next_free;
    handle_type type; /* 0 when free */
} slot;

static slot *slots;
static uint32_t slot_count = 1, capacity, first_free; /* slot 0 is never used */

static void *handle_at(uint32_t index) {
    uintptr_t generation = slots[index].generation & ((1U << GENERATION_BITS) - 1);
    return (void *)(TAG | (generation << SLOT_BITS | index) << SLOT_SHIFT);
}

static uint32_t index_of(const void *handle) {
    return (uint32_t)((uintptr_t)handle >> SLOT_SHIFT) & ((1U << SLOT_BITS) - 1);
}

void *open_handle(handle_type type, void *object) {
    uint32_t index = first_free;
    if (index) {
        first_free = slots[index].next_free;
    } else {
        if (slot_count >= capacity)
            slots = model_resize(slots, capacity = 2 * slot_count, sizeof *slots);
        index = slot_count++;
        slots[index].generation = 0;
    }
    slots[index].object = object;
    slots[index].type = type;
    return handle_at(index);
}

void *object_of(handle_type type, const void *handle) {
    uint32_t index = index_of(handle);
    bool valid =
        index && index < slot_count && slots[index].type == type && handle_at(index) == handle;
    return valid ? slots[index].object : NULL;
}

void close_handle(const void *handle, bool recycle) {
    uint32_t index = index_of(handle);
    slots[index] =
        (slot){.generation = slots[index].generation + !recycle, .next_free = first_free};
    first_free = index;
}

void *next_object(handle_type type, size_t *position) {
    while (++*position < slot_count) {
        if (slots[*position].type == type) return slots[*position].object;
    }
    return NULL;
}
