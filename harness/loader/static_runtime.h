/* A runtime that was linked statically cannot work on the simulated driver, since it relies on
 * undocumented tables. Each of its functions is overwritten with a jump to the simulated one. */
#ifndef VL_STATIC_RUNTIME_H
#define VL_STATIC_RUNTIME_H

#include <link.h>

/* Turns redirection on. The simulated runtimes will be preloaded from `directory`, which must last.
 */
void expect_simulated_runtimes(const char *directory);

/* For each object as it is mapped, which is before its constructors run. */
void redirect_static_runtime(const struct link_map *map);

#endif
