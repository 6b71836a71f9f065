/* An auto-growth pool for each stream, with the options of <vramlab/auto_growth.h>.
 *
 * A freed block is reused at once on its own stream, and never on another. If it was recorded on
 * other streams, it is parked until all the work queued on them before the free has ended; each
 * request and release looks at the parked blocks, without waiting. When memory runs out, every
 * pool's idle chunks go back first.
 *
 * A stream must outlive the blocks that were asked for or recorded on it; it need not be drained
 * before it is destroyed. Blocks may be recorded and freed during a graph capture; their recorded
 * streams must then also outlive the first request or release after it. A request on a capturing
 * stream is STATE: the graph pools of <vramlab/facade.h> are for that. */
#ifndef VRAMLAB_STREAM_SAFE_H
#define VRAMLAB_STREAM_SAFE_H

#include <vramlab/stack.h>

#ifdef __cplusplus
extern "C" {
#endif

/* An instance serves one device, from any thread. */
VL_API const vl_allocator_ops *vl_stream_safe_ops(void);

#ifdef __cplusplus
}
#endif

#endif
