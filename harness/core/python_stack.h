/* The calling thread's Python frames, innermost first, for CPython 3.9 to 3.15.
 *
 * Frameworks call CUDA without the GIL, and often holding a lock that a thread with the GIL waits
 * for, so the GIL cannot be taken. A thread's own frames stand still without it, and are read
 * directly. */
#ifndef VL_PYTHON_STACK_H
#define VL_PYTHON_STACK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <vramlab/status.h>

enum { VL_MOST_PYTHON_FRAMES = 128 };

typedef struct vl_python_frame {
    const void *code;
    int offset; /* of the instruction, in bytes */
} vl_python_frame;

/* Looks for an interpreter, until one is found. Returns an address in its code, or 0. */
VL_API uintptr_t vl_python_find(void);
/* Whether one was found whose frames we cannot read. */
bool vl_python_is_unknown(void);

/* Folds the frames, if there are any, into `hash`. */
uint64_t vl_python_stack_hash(uint64_t hash);
VL_API size_t vl_python_stack(vl_python_frame frames[VL_MOST_PYTHON_FRAMES]);

/* The first local of each of this thread's frames that runs `code`, innermost first. */
size_t vl_python_receivers(const void *code, const void *receivers[VL_MOST_PYTHON_FRAMES]);
/* The address in a variable of a frame object, which needs the GIL. Unlike `f_locals`, this leaves
 * no copy of the variables in the frame. */
VL_API const void *vl_python_local(const void *frame_object, int index);

VL_API int vl_python_line(const vl_python_frame *frame);
/* These write UTF-8, cut to fit. */
VL_API void vl_python_file(const vl_python_frame *frame, char *text, size_t capacity);
void vl_python_function(const vl_python_frame *frame, char *text, size_t capacity);

#endif
