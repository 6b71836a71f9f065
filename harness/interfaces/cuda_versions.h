/* vramlab builds against the headers of any CUDA 13, and knows the calls of later ones by name. */
#ifndef VL_CUDA_VERSIONS_H
#define VL_CUDA_VERSIONS_H

/* The release whose calls sim/newer_calls.txt and core/calls.def cover. */
#define VL_NEWEST_KNOWN_CUDA 13050

#endif
