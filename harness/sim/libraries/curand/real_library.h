/* The Mersenne Twisters and Sobol's sequences rest on large tables. The library that this one hides
 * has them, and its host generators give the device's values with no GPU. */
#ifndef VL_CURAND_REAL_LIBRARY_H
#define VL_CURAND_REAL_LIBRARY_H

#include "sequences.h"

/* NULL if the machine has no such library. */
void *create_real_generator(int type);
void destroy_real_generator(void *generator);
/* A vl_library_call's `compute`, as draw_values() is. */
void draw_real_values(void *const *memory, const void *parameters);

#endif
