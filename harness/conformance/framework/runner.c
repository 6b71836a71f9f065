/* vramlab-case: runs one conformance case, or describes a subject, inside a session.
 *
 *     vramlab-case CASE|describe LIBRARY ALLOC FREE RELEASE DECLARATIONS [OPTION]...
 *
 * An argument that does not apply is empty. The answer goes to a file in the session's directory,
 * since the subject may write what it likes to the standard streams. */
#include "conformance/allocator/catalogue.h"
#include "conformance/allocator/fixture.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* As words of --declare, so that a certificate shows what the subject was held to. */
static void describe_promises(FILE *file, const vl_allocator_ops *ops) {
    fprintf(file, "promise\talignment=%zu\npromise\tgrowth=%zu\npromise\twait_ms=%u\n",
            ops->base_alignment, ops->growth_step, ops->oom_wait_ms);
    if (ops->zero_result != VL_ZERO_EITHER)
        fprintf(file, "promise\tzero=%s\n", ops->zero_result == VL_ZERO_NULL ? "null" : "distinct");
    if (subject.process_wide) fputs("promise\tprocess_wide\n", file);
    if (subject.uncounted_release) fputs("promise\tuncounted_release\n", file);
    if (subject.current_device) fputs("promise\tcurrent_device\n", file);
    if (subject.held_percent) fprintf(file, "promise\theld_percent=%u\n", subject.held_percent);
    for (unsigned i = 0; exclusion_name(i); i++) {
        if (excludes(FIRST_EXCLUSION << i))
            fprintf(file, "exclusion\texcludes=%s\n", exclusion_name(i));
    }
}

static void try_to_create(const void *shared) {
    bench.unchecked = true;
    try_create();
    *(step *)shared = bench.last;
}

/* A subject that refuses its options is bad usage, and has broken no rule. */
static void expect_options_taken(void) {
    const step *tried = shared_with_children(sizeof *tried);
    probe_subject(try_to_create, tried);
    if (tried->status == VL_ERR_INVALID) conclude("error", "%s", tried->error.message);
    if (tried->status == VL_ERR_UNSUPPORTED) UNEXERCISED("%s", tried->error.message);
}

static void describe(void) {
    if (subject.ops.create && !subject.bare && subject.options[0]) expect_options_taken();
    FILE *file = fopen(in_session("description"), "we");
    if (!file) cannot_write_in_session();
    describe_cases(file);
    if (subject.ops.allocate) describe_promises(file, &subject.ops);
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
    else if (subject.current_device && strstr(arguments[1], "alloc.device.invalid"))
        UNSUPPORTED("excluded: it serves the current device, so it is never told an ordinal");
    else if (subject.uncounted_release && strstr(arguments[1], "alloc.release.count"))
        UNSUPPORTED("its release gives no count");
    else
        run_case(arguments[1]);
    conclude("pass", "%s", "");
}
