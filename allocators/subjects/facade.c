#include "preset.h"

#include <vramlab/facade.h>
#include <vramlab/subject.h>

const preset the_preset = {vl_facade_ops, {"gpu_allocator_retry_time=1"}, 256, 1};

/* Those that bear on a device under the other defaults. */
const char *vramlab_allocator_options(void) {
    return "allocator_strategy=naive_best_fit|thread_local, use_system_allocator=false, "
           "use_stream_safe_cuda_allocator=true, use_virtual_memory_auto_growth=false, "
           "gpu_allocator_retry_time=1, gpu_memory_limit_mb=0, chunk_size=0, "
           "free_idle_chunk=false, free_when_no_cache_hit=false";
}
