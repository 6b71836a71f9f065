#include "findings.h"

#include "ledger.h"
#include "process.h"

#include <stdio.h>

enum { MOST_FINDINGS = 1000 };

/* These are under the process's lock. */
static uint64_t finding_count;
static char latest[400];

void vl_count_finding(const char *message) {
    vl_process_lock();
    finding_count++;
    snprintf(latest, sizeof latest, "%s", message);
    vl_process_unlock();
}

uint64_t vl_read_findings(char *message, size_t size) {
    vl_process_lock();
    const uint64_t count = finding_count;
    snprintf(message, size, "%s", latest);
    vl_process_unlock();
    return count;
}

uint32_t vl_stack_here(void) {
    if (!vl_the_session->takes_stacks) return 0;
    vl_process_join();
    const vl_origin *origin = vl_origin_here(&(vl_event){.point = VL_POINT_NONE, .device = -1});
    return origin ? origin->tally->number : 0;
}

void vl_report_finding(const vl_finding *finding) {
    vl_count_finding(finding->message);
    static _Atomic uint64_t count;
    if (count++ >= MOST_FINDINGS) return;
    struct {
        uint32_t stack, block_stack, free_stack;
        char text[2048];
    } record = {.stack = finding->stack ? finding->stack : vl_stack_here(),
                .free_stack = finding->free_stack};
    vl_resource block;
    if (finding->block && vl_ledger_locate(finding->block, &block) && block.origin)
        record.block_stack = block.origin->tally->number;
    const int length = snprintf(record.text, sizeof record.text, "%.64s%c%.1900s", finding->kind, 0,
                                finding->message);
    vl_process_lock();
    vl_capture_append(&vl_self.writer, VL_RECORD_FINDING, &record,
                      3 * sizeof(uint32_t) + (size_t)length);
    vl_process_unlock();
}
