/* The bytes of one storage that are not computed, as sorted runs. NULL is an empty map. */
#ifndef VL_VALUE_MAP_H
#define VL_VALUE_MAP_H

#include "interfaces/values.h"

typedef struct value_map value_map;

/* A map that several processes use lies in a file of theirs, so it cannot grow. */
enum { SHARED_MAP_BYTES = 1 << 20 };

void value_map_set(value_map **map, uint64_t offset, vl_value_run run);
/* The run that begins at `offset`, cut to `bytes`. */
vl_value_run value_map_get(value_map *map, uint64_t offset, uint64_t bytes);
/* Moves a map into SHARED_MAP_BYTES of zeroed, shared memory. */
value_map *value_map_share(value_map *map, void *memory);

#endif
