/* The calling thread's return addresses. Safe from any thread that holds no lock of ours. */
#ifndef VL_NATIVE_STACK_H
#define VL_NATIVE_STACK_H

#include <stddef.h>
#include <stdint.h>
#include <vramlab/status.h>

enum { VL_MOST_NATIVE_FRAMES = 128 };

/* Raised by the loader's auditor whenever a library is unloaded, since its addresses may then come
 * to mean other code. */
VL_API extern _Atomic uint64_t vl_unload_count;

/* Equal for equal stacks. It costs a few nanoseconds a frame once a stack has been seen. */
VL_API uint64_t vl_native_stack_hash(void);

/* The stack that this thread has just hashed, innermost first; returns how many. */
VL_API size_t vl_native_stack(uintptr_t addresses[VL_MOST_NATIVE_FRAMES]);

/* From now on the thread's stacks leave out the callers of the live function that has this frame,
 * or nothing if it is NULL. What is learnt then holds at any depth. Returns the earlier frame. */
VL_API const void *vl_native_stack_end_at(const void *frame);

/* From now on the thread's stacks go on past a signal's handler. For one that will never return. */
void vl_native_stack_cross_signals(void);

#endif
