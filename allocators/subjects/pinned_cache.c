#include "preset.h"

#include <vramlab/pinned_cache.h>

const preset the_preset = {
    vl_pinned_cache_ops, {"host_memory_bytes=4294967296"}, (size_t)8 << 20, 0};
