/* Makes one of our allocators a subject for `vramlab check`, the way that anyone's is made one.
 * Built once for each, with VL_SUBJECT_OPS naming its table. */
#include <vramlab/allocator.h>

const vl_allocator_ops *VL_SUBJECT_OPS(void);

const vl_allocator_ops *vramlab_allocator_ops(void) { return VL_SUBJECT_OPS(); }
