/* An adapter's own rules, and as variants of adapter.allocators, the rules of any allocator. */
#include "conformance/allocator/catalogue.h"

#include "conformance/framework/suite.h"
#include "fixture.h"

#include <string.h>

typedef enum entries { OWN, HOST, DEVICE, PINNED } entries;

static const struct {
    entries of;
    const test_case *cases;
} groups[] = {{HOST, host_cases},      {DEVICE, basic_cases},    {DEVICE, size_cases},
              {DEVICE, failure_cases}, {DEVICE, oom_cases},      {DEVICE, state_cases},
              {DEVICE, stream_cases},  {DEVICE, record_cases},   {DEVICE, exit_cases},
              {PINNED, basic_cases},   {PINNED, size_cases},     {PINNED, failure_cases},
              {PINNED, oom_cases},     {PINNED, state_cases},    {PINNED, exit_cases},
              {PINNED, pinned_cases},  {OWN, adapter_only_cases}};

static bool binds(entries of, const test_case *one) {
    const unsigned met = of == DEVICE   ? VL_CAP_STREAMS | VL_CAP_RECORD | DEVICE_ONLY
                         : of == PINNED ? VL_CAP_PINNED | PINNED_ONLY
                                        : ~0U;
    return !(one->needs & ~(met | EXCLUDABLE | ALSO_ELSEWHERE));
}

static const char *id_of(entries of, const test_case *one) {
    static const char *const names[] = {NULL, "host", "device", "pinned"};
    return of == OWN ? one->id : text_of("adapter.allocators/%s/%s", names[of], one->id);
}

static void describe(FILE *file) {
    fputs("wait_ms\t0\n", file);
    for (size_t i = 0; i < VL_COUNT(groups); i++) {
        const entries of = groups[i].of;
        for (const test_case *next = groups[i].cases; next->id; next++) {
            const bool can_run = serves_devices() || of == HOST || (of == OWN && !next->needs);
            if (binds(of, next))
                fprintf(file, "case\t%s\t%s\t%s\t\t%s\n", id_of(of, next),
                        next->level == MUST ? "must" : "should", next->rule,
                        can_run ? "" : "the adapter is for the host alone");
        }
    }
    describe_promises(file);
}

static void run(const char *id) {
    vl_error error;
    if (load_framework(subject.options, &error) != VL_OK) conclude("error", "%s", error.message);
    for (size_t i = 0; i < VL_COUNT(groups); i++) {
        const entries of = groups[i].of;
        for (const test_case *next = groups[i].cases; next->id; next++) {
            if (!binds(of, next) || strcmp(id, id_of(of, next)) != 0) continue;
            watch_calls();
            if (of == PINNED || (of == OWN && next->needs)) test_pinned_entries();
            next->run();
            return;
        }
    }
    conclude("error", "there is no case '%s' for this subject", id);
}

const suite the_suite = {open_adapter, describe, run};
