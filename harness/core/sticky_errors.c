#include "sticky_errors.h"

#include "base/util.h"
#include "cuda_errors.h"
#include "findings.h"
#include "process.h"

#include <stdio.h>
#include <unistd.h>

static _Atomic pid_t broken_process; /* a forked child has not met its parent's error */
static vl_event first;
static _Atomic bool has_met_failure; /* an injected one, or a refusal */

enum { ASSERT = 710 };

static bool breaks_the_context(int result) {
    enum { CONTAINED = 226, ILLEGAL_ADDRESS = 700, TIMEOUT = 702 };
    enum { HARDWARE_STACK = 714, LAUNCH_FAILED = 719, TENSOR_MEMORY_LEAK = 721 };
    return result == CONTAINED || result == ILLEGAL_ADDRESS || result == TIMEOUT ||
           result == ASSERT || (result >= HARDWARE_STACK && result <= LAUNCH_FAILED) ||
           result == TENSOR_MEMORY_LEAK;
}

VL_COLD void vl_sticky_note(const vl_event *event) {
    const bool is_sticky =
        event->cause ? event->result == vl_self.sticky_error : breaks_the_context(event->result);
    if (event->cause && event->cause != VL_CAUSE_STICKY) has_met_failure = true;
    /* A program may fail an assert on purpose, to see that it does. It is printed either way. */
    if (event->result == ASSERT && !has_met_failure) return;
    if (!is_sticky || atomic_exchange(&broken_process, getpid()) == getpid()) return;
    first = *event;
    first.origin_number = vl_stack_here();
}

void vl_sticky_judge_exit(int status) {
    char message[256];
    if (status & 0xff || !broken_process || broken_process != getpid()) return;
    broken_process = 0;
    const char *name = vl_driver_error_name(first.result);
    snprintf(message, sizeof message,
             "%s failed with %s, after which CUDA does no more work for a process, yet the "
             "process exited 0",
             vl_call_name(first.call), name ? name : "an error");
    vl_report_finding(
        &(vl_finding){.kind = "sticky-error", .message = message, .stack = first.origin_number});
}

void vl_sticky_forget(void) {
    vl_self.sticky_error = 0;
    broken_process = 0;
}
