/* Gives tensors their roles and modules, from what a framework's hooks report. A tensor starts with
 * a guess from where it is made, and is given its true role whenever that is learnt. */
#ifndef VL_LABELS_H
#define VL_LABELS_H

#include "resource.h"

#include <stddef.h>
#include <vramlab/status.h>

/* A module is a Python object. It is running while a frame of `code` has it as its first local. */
VL_API void vl_watch_modules(const void *code);
/* Tensors are counted by the name, which two modules may share. Returns its number. */
VL_API uint32_t vl_name_module(const void *module, const char *name);
/* For a weak reference's callback, which passes a further argument. */
VL_API void vl_forget_module(const void *module, const void *unused);

/* Before a request, notes where the calling thread is. It returns the outermost running module if
 * that has no name yet, or may have new weights; label it, and call this again. */
VL_API const void *vl_labels_look(bool records_gradients);
VL_API void vl_labels_note_backward(bool begins);
/* An address that is not a live tensor's is passed over. */
VL_API void vl_labels_note_saved(uint64_t address, uint64_t node);
VL_API void vl_label_tensor(uint64_t address, vl_memory_role role, uint32_t module);
VL_API uint32_t vl_module_of_tensor(uint64_t address);

/* A live tensor, for the hooks that find who keeps it. */
typedef struct vl_listed_tensor {
    uint64_t address, bytes, serial;
    uint32_t origin, birth_module, node;
    int16_t device;
    uint16_t role;
} vl_listed_tensor;

/* True once, each time that memory has been rising for long enough to ask who keeps it. */
VL_API bool vl_trends_want_keepers(void);
/* Returns how many there are, which may be more than `capacity`. */
VL_API size_t vl_list_tensors(vl_listed_tensor *rows, size_t capacity);

/* These need the process's lock. */
void vl_label_at_birth(vl_resource *tensor);
void vl_label_at_death(vl_resource *tensor);

#endif
