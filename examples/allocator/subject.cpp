#include "block_cache.h"

#include <vramlab/wrap.h>

VRAMLAB_SUBJECT("cache, release, zero=null, excludes=second_free", [](vramlab::options &options) {
    return std::make_unique<block_cache>(options.size("largest_kept", 64 << 20));
})
