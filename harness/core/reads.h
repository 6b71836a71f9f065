/* The program's reads of bytes that the simulator did not compute. */
#ifndef VL_READS_H
#define VL_READS_H

#include <stdint.h>
#include <vramlab/status.h>

/* One for each stack, kind and cause. The capture holds it as it is. */
typedef struct vl_read_tally {
    uint32_t origin_number, kind; /* a vl_read_kind */
    uint64_t count, first_ns, last_ns;
    char cause[];
} vl_read_tally;

/* `cause` must last. The caller holds no lock of the core's. */
void vl_record_read(unsigned kind, const char *cause);
/* With 1, reads are not recorded until a matching -1: they are a framework's checks on its own
 * kernels, which it makes from threads of its own. */
VL_API void vl_excuse_reads(int change);

#endif
