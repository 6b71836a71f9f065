/* vramlab-case: runs conformance cases, or describes a subject, inside a session.
 *
 *     vramlab-case CASE|describe LIBRARY ALLOC FREE RELEASE DECLARATIONS [OPTION]...
 *
 * An argument that does not apply is empty. The answer goes to a file in the session's directory,
 * since the subject may write what it likes to the standard streams. Each task runs in a child, and
 * this process loads neither the subject nor CUDA, so it then asks the session for another. */
#include "case.h"
#include "core/session_socket.h"
#include "crashes.h"
#include "device.h"
#include "findings.h"
#include "queues.h"
#include "subject.h"
#include "suite.h"
#include "trials.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static void describe(const char *task) {
    (void)task;
    FILE *file = fopen(in_session("description"), "we");
    if (!file) cannot_write_in_session();
    the_suite.describe(file);
    if (fclose(file) != 0) cannot_write_in_session();
}

/* The contracts' own cases set these variables as they need them. */
static void forget_settings(void) {
    for (size_t i = 0; environ[i];) {
        if (strncmp(environ[i], "C2H_", 4) != 0 && strncmp(environ[i], "FLAGS_", 6) != 0)
            i++;
        else if (!strchr(environ[i], '=') ||
                 unsetenv(text_of("%.*s", (int)strcspn(environ[i], "="), environ[i])))
            return;
    }
}

static const char *or_null(const char *argument) { return *argument ? argument : NULL; }

/* NULL if there is none, or if a process of the last one lives on and could disturb it. */
static const char *next_task(void) {
    static char task[256];
    pid_t ended = 0;
    while ((ended = waitpid(-1, NULL, WNOHANG | __WALL)) > 0) continue;
    const int line = ended < 0 && clear_shared_memory() ? vl_question_open() : -1;
    if (line < 0) return NULL;
    const ssize_t length = send(line, "F", 2, MSG_NOSIGNAL) == 2
                               ? TEMP_FAILURE_RETRY(recv(line, task, sizeof task - 1, MSG_WAITALL))
                               : 0;
    close(line);
    if (length <= 0) return NULL;
    task[length] = '\0';
    return task;
}

static void begin_task(void) {
    set_card_bytes(CARD_BYTES);
    share_one_queue();
}

int main(int count, char **arguments) {
    if (count < 7 || !vl_shim_session()) {
        fputs("vramlab-case is run by `vramlab check`\n", stderr);
        return 2;
    }
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}); /* crashes are expected here */
    forget_settings();
    open_outcome(in_session("outcome"));
    open_findings(in_session("findings"));
    watch_for_crashes();
    const bool sees_orphans = !prctl(PR_SET_CHILD_SUBREAPER, 1UL, 0UL, 0UL, 0UL);
    begin_task();
    subject_spec spec = {.library = arguments[2],
                         .alloc = or_null(arguments[3]),
                         .free = arguments[4],
                         .release = or_null(arguments[5]),
                         .declarations = arguments[6],
                         .options = (const char *const *)&arguments[7]};
    inspect_subject(spec);
    for (const char *task = arguments[1]; task; task = sees_orphans ? next_task() : NULL) {
        begin_task();
        supervise(strcmp(task, "describe") ? the_suite.run : describe, task);
    }
    return 0;
}
