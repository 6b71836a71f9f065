#ifndef VL_LOADER_COMPILERS_H
#define VL_LOADER_COMPILERS_H

#include <link.h>

/* If the object is NVRTC or nvJitLink, makes it keep PTX in the cubins that it gives. */
void keep_ptx_in_cubins(const struct link_map *map);

#endif
