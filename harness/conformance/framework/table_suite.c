#include "table_suite.h"

#include "base/text.h"
#include "faults.h"
#include "subject.h"

#include <dlfcn.h>
#include <string.h>

vl_status open_table(subject_spec given, vl_error *error) {
    const ops_table *wanted = &the_table;
    subject.library = dlopen(given.library, RTLD_NOW | RTLD_LOCAL);
    if (!subject.library) return vl_invalid(error, "cannot load the subject: %s", dlerror());
    const uint32_t *(*entry)(void) = (__typeof__(entry))dlsym(subject.library, wanted->symbol);
    if (!entry)
        return vl_invalid(error, "it exports no '%s'; is it another kind of subject?",
                          wanted->symbol);
    const uint32_t *head = entry();
    if (!head) return vl_invalid(error, "%s returned NULL", wanted->symbol);
    if (head[1] != wanted->abi_version)
        return vl_invalid(error, "the ops table has abi_version %u; set it to %u", head[1],
                          wanted->abi_version);
    memcpy(wanted->table, head, vl_min(head[0], wanted->table_bytes));
    for (const table_entry *next = wanted->required; next->name; next++) {
        if (!*(void **)((char *)wanted->table + next->offset))
            return vl_invalid(error, "the ops table lacks the required '%s'; is struct_size set?",
                              next->name);
    }
    return VL_OK;
}

void describe_table_cases(FILE *file) {
    fputs("wait_ms\t0\n", file);
    for (const test_case *const *group = the_table.groups; *group; group++) {
        for (const test_case *next = *group; next->id; next++)
            fprintf(file, "case\t%s\t%s\t%s\t\t\n", next->id,
                    next->level == MUST ? "must" : "should", next->rule);
    }
}

void run_table_case(const char *id) {
    for (const test_case *const *group = the_table.groups; *group; group++) {
        for (const test_case *next = *group; next->id; next++) {
            if (strcmp(id, next->id) != 0) continue;
            watch_calls();
            next->run();
            return;
        }
    }
    conclude("error", "there is no case '%s' for this subject", id);
}
