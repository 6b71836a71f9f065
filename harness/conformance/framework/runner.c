/* vramlab-case: runs one conformance case, or describes a subject, inside a session.
 *
 *     vramlab-case CASE|describe LIBRARY ALLOC FREE RELEASE DECLARATIONS [OPTION]...
 *
 * An argument that does not apply is empty. The answer goes to a file in the session's directory,
 * since the subject may write what it likes to the standard streams. */
#include "case.h"
#include "crashes.h"
#include "device.h"
#include "findings.h"
#include "queues.h"
#include "subject.h"
#include "suite.h"
#include "trials.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static void describe(void) {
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
    set_card_bytes(CARD_BYTES);
    share_one_queue();
    subject_spec spec = {.library = arguments[2],
                         .alloc = or_null(arguments[3]),
                         .free = arguments[4],
                         .release = or_null(arguments[5]),
                         .declarations = arguments[6],
                         .options = (const char *const *)&arguments[7]};
    inspect_subject(spec);
    if (strcmp(arguments[1], "describe") != 0) supervise(the_suite.run, arguments[1]);
    describe();
    conclude("pass", "%s", "");
}
