/* vramlab-case: runs one conformance case, or describes a subject, inside a session.
 *
 *     vramlab-case CASE|describe LIBRARY ALLOC FREE RELEASE DECLARATIONS [OPTION]...
 *
 * An argument that does not apply is empty. The answer goes to a file in the session's directory,
 * since the subject may write what it likes to the standard streams. */
#include "workbench.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

static const struct {
    bool of_checked_contract; /* the rest bind every allocator */
    const test_case *cases;
} families[] = {{false, basic_cases},         {false, size_cases},
                {false, failure_cases},       {false, oom_cases},
                {false, state_cases},         {false, exit_cases},
                {true, checked_device_cases}, {true, checked_settings_cases},
                {true, checked_host_cases}};

static const char *in_session(const char *name) {
    static char path[PATH_MAX + 16];
    snprintf(path, sizeof path, "%s/%s", vl_shim_session()->directory, name);
    return path;
}

/* Walks the cases that bind the subject; NULL past the last. */
static const test_case *case_at(size_t index) {
    for (size_t i = 0; i < VL_COUNT(families); i++) {
        if (families[i].of_checked_contract && !subject.keeps_checked_contract) continue;
        for (const test_case *next = families[i].cases; next->id; next++) {
            if (index-- == 0) return next;
        }
    }
    return NULL;
}

/* Lines of tab-separated fields. */
static void describe(void) {
    FILE *file = fopen(in_session("description"), "we");
    if (!file) conclude("error", "cannot write to the session's directory");
    for (unsigned bit = 0; capability_name(bit); bit++) {
        if (subject.ops.capabilities >> bit & 1)
            fprintf(file, "capability\t%s\n", capability_name(bit));
    }
    for (size_t i = 0; case_at(i); i++) {
        const test_case *next = case_at(i);
        fprintf(file, "case\t%s\t%s\t%s\n", next->id, next->level == MUST ? "must" : "should",
                next->rule);
    }
    if (fclose(file) != 0) conclude("error", "cannot write to the session's directory");
}

static void run_case(const char *id) {
    size_t index = 0;
    while (case_at(index) && strcmp(case_at(index)->id, id) != 0) index++;
    if (!case_at(index)) conclude("error", "there is no case '%s' for this subject", id);
    watch_calls();
    case_at(index)->run();
}

static const char *or_null(const char *argument) { return *argument ? argument : NULL; }

int main(int count, char **arguments) {
    if (count < 7 || !vl_shim_session()) {
        fputs("vramlab-case is run by `vramlab check`\n", stderr);
        return 2;
    }
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}); /* crashes are expected here */
    unsetenv("C2H_DEVICE_MEMORY_LIMIT");
    unsetenv("C2H_DEBUG_CHECKED_ALLOC_FAILURES");
    open_outcome(in_session("outcome"));
    set_card_bytes(CARD_BYTES);
    subject_spec spec = {.library = arguments[2],
                         .alloc = or_null(arguments[3]),
                         .free = arguments[4],
                         .release = or_null(arguments[5]),
                         .declarations = arguments[6],
                         .options = (const char *const *)&arguments[7]};
    inspect_subject(spec);
    if (!strcmp(arguments[1], "describe"))
        describe();
    else
        run_case(arguments[1]);
    conclude("pass", "%s", "");
}
