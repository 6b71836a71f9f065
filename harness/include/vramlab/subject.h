/* What an allocator's library may export beside its ops table or bare functions, to tell
 * `vramlab check` and `vramlab replay` more about itself. */
#ifndef VRAMLAB_SUBJECT_H
#define VRAMLAB_SUBJECT_H

#include <vramlab/status.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Words of --declare, with commas between, that hold whether or not they are given there. */
VL_API const char *vramlab_allocator_declarations(void);

/* The options that create() reads, so that `check` can vary each: "NAME=DEFAULT" for a number or
 * for true or false, and "NAME=A|B" for a choice, with commas between. It is called after an
 * instance has been created. Without it, `check` finds what options it can by trying words. */
VL_API const char *vramlab_allocator_options(void);

/* For a wrapper that opens the real allocator at run time: loads it, and returns dlopen()'s handle
 * of the library whose CUDA runtime it calls, or NULL. The last error is read through that runtime.
 * `options` are those of create(). It is called any number of times, and before any fault. */
VL_API void *vramlab_allocator_library(const char *const *options);

#ifdef __cplusplus
}
#endif

#endif
