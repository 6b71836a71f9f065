/* Findings: what the program did wrong, whatever its exit code. One makes `run` exit 1, and fails a
 * sweep's trial. The caller holds no lock of the core's. */
#ifndef VL_FINDINGS_H
#define VL_FINDINGS_H

#include <stddef.h>
#include <stdint.h>
#include <vramlab/status.h>

typedef struct vl_finding {
    const char *kind; /* such as "null-pointer" */
    const char *message;
    uint32_t stack; /* from vl_stack_here(), for work that runs later; 0 for the caller's own */
    uint64_t block; /* an address in a live or freed block, to say where that was made; or 0 */
    uint32_t free_stack; /* of the call that freed the block, or 0 */
} vl_finding;

/* Names the calling thread's stack. It is 0 where no stacks are taken. */
VL_API uint32_t vl_stack_here(void);

/* The texts are copied. A process keeps its first thousand findings. */
VL_API void vl_report_finding(const vl_finding *finding);

/* Tells the process's own tests of a finding that is recorded in another way. */
void vl_count_finding(const char *message);
/* How many findings the process has had, and the latest one's message. */
VL_API uint64_t vl_read_findings(char *message, size_t size);

#endif
