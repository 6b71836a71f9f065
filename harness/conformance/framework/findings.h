/* What a case has found, and the stacks that lead from there to the subject's source.
 *
 * Both go to a file in the session's directory, which workflows/check/findings.py reads. Stacks are
 * written first and belong to the next finding, so a process that is about to die can leave its own
 * for its parent to report. */
#ifndef VL_FINDINGS_H
#define VL_FINDINGS_H

#include "core/intern.h"
#include "core/native_stack.h"

#include <stdbool.h>

/* Return addresses, innermost first, without the suite's own. */
typedef struct call_stack {
    vl_interned entry;
    uint64_t identity; /* equal wherever in the suite the subject was called from */
    size_t count;
    uintptr_t addresses[VL_MOST_NATIVE_FRAMES];
} call_stack;

/* Quick for a stack that has been seen. It lasts for the life of the process. */
const call_stack *stack_here(void);
/* For a signal's handler: the stack that was interrupted. */
void take_interrupted_stack(call_stack *stack);

void open_findings(const char *path);
/* This process and its children write no more of them. */
void mute_findings(void);

/* The roles are "crash", "thread", "site", "fault", "failure" and "call". A NULL stack is left out.
 */
void write_stack(const char *role, const char *title, const call_stack *stack);
/* Takes back those that were written since the last finding. */
void discard_stacks(void);
/* Names a site of this thread's next finding. `title` must last until then. */
void blame(const char *title, const call_stack *stack);
void forget_blame(void);
/* `check` tells it from findings of other checks. A repeat of an earlier one is left out. */
void write_finding(const char *verdict, const char *kind, const char *check, const char *message);

#endif
