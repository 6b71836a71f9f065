/* A program built for a newer CUDA may import a function that the simulator has never heard of. The
 * loader would end it with "undefined symbol", as if the program were at fault. Such an import is
 * bound to a stub instead, which reports itself if it is ever called. */
#ifndef VL_UNKNOWN_CALLS_H
#define VL_UNKNOWN_CALLS_H

#include "base/elf_file.h"

#include <link.h>

/* As cuMemAlloc or cudaMalloc are, though a program's own functions may be too. */
bool is_named_like_a_call(const char *name);

/* The address of a function that gives `name` to `report`, which is vl_model_unimplemented(). It is
 * 0 if there is no memory for one. */
uint64_t make_reporting_stub(const char *name, uint64_t report);

/* For each object, once it is mapped and before it is relocated. `elf` has its dynamic symbols. */
void bind_unknown_imports(const vl_elf *elf, const struct link_map *map,
                          bool (*is_simulated)(const char *name),
                          uint64_t (*stub_for)(const char *name));

#endif
