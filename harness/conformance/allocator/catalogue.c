#include "catalogue.h"

#include "conformance/framework/queues.h"
#include "fixture.h"

#include <string.h>

#define PINNED_SUFFIX "/pinned"
#define ELSEWHERE_SUFFIX "/elsewhere"

static const struct {
    const char *contract; /* NULL for rules that bind any allocator */
    const test_case *cases;
} families[] = {
    {NULL, basic_cases},
    {NULL, size_cases},
    {NULL, placement_cases},
    {NULL, footprint_cases},
    {NULL, request_cases},
    {NULL, failure_cases},
    {NULL, oom_cases},
    {NULL, state_cases},
    {NULL, stream_cases},
    {NULL, handle_cases},
    {NULL, record_cases},
    {NULL, capture_cases},
    {NULL, thread_cases},
    {NULL, release_cases},
    {NULL, stats_cases},
    {NULL, pinned_cases},
    {NULL, exit_cases},
    {NULL, other_thread_cases},
    {NULL, option_cases},
    {NULL, threshold_cases},
    {NULL, second_free_cases},
    {NULL, room_cases},
    {NULL, kernel_cases},
    {NULL, search_cases},
    {"checked", checked_device_cases},
    {"checked", checked_settings_cases},
    {"checked", checked_host_cases},
    {"facade", facade_cases},
    {"facade", facade_graph_cases},
    {"direct", direct_cases},
    {"growth", growth_cases},
    {"arena", arena_cases},
    {"tls", thread_local_cases},
    {"vmm", mapping_cases},
    {"aligned", aligned_cases},
    {"retry", retry_cases},
    {"safe", stream_safe_cases},
};

static bool binds(size_t family) {
    return !families[family].contract || !strcmp(families[family].contract, subject.contract);
}

static void expect_known_contract(void) {
    const char *known = NULL, *latest = "";
    for (size_t i = 0; i < VL_COUNT(families); i++) {
        const char *name = families[i].contract;
        if (!name || !strcmp(name, latest)) continue;
        if (binds(i)) return;
        known = known ? text_of("%s, %s", known, name) : name;
        latest = name;
    }
    if (subject.contract[0])
        conclude("error", "the ops table names the unknown contract '%s'; the known ones are %s",
                 subject.contract, known);
}

static const char *capabilities_text(unsigned bits) {
    const char *text = "";
    for (unsigned bit = 0; capability_name(bit); bit++) {
        if (bits >> bit & 1) text = text_of("%s%s%s", text, *text ? "," : "", capability_name(bit));
    }
    return text;
}

/* Why the subject cannot be put through a case with these needs; empty if it can. */
static const char *obstacle(unsigned needs) {
    const unsigned needs_table =
        VL_CAP_ALIGN | VL_CAP_STATS | VL_CAP_LIMIT | VL_CAP_RECORD | VL_CAP_RECORD_LATE;
    const char *undeclared = capabilities_text(needs & ~subject.ops.capabilities);
    if (*undeclared) return text_of("not declared: %s", undeclared);
    for (unsigned i = 0; exclusion_name(i); i++) {
        if (excludes(needs & (unsigned)FIRST_EXCLUSION << i))
            return text_of("excluded: it declares excludes=%s", exclusion_name(i));
    }
    if (subject.bare && needs & needs_table)
        return text_of("bare functions cannot show '%s'; that takes an ops table",
                       capabilities_text(needs & needs_table));
    if (needs & (VL_CAP_RECORD | VL_CAP_RECORD_LATE) && !subject.ops.record)
        return "the ops table has no record()";
    return needs & VL_CAP_STATS && !subject.ops.stats ? "the ops table has no stats()" : "";
}

static void probe_device_memory(const void *serves) {
    fixture.unchecked = true;
    create();
    const vl_status status = try_impossible(1000);
    const vl_resource *holder =
        status == VL_OK ? holder_of((uintptr_t)fixture.last.block.pointer) : NULL;
    *(bool *)serves =
        holder ? holder->device >= 0 : status != VL_ERR_UNSUPPORTED && status != VL_ERR_INVALID;
}

/* No capability says so. Bare functions cannot be told which kind is wanted, and a table is asked.
 */
static bool serves_device_memory(void) {
    if (!declares(VL_CAP_PINNED)) return true;
    bool *serves = shared_with_children(sizeof *serves);
    *serves = !subject.bare;
    if (*serves) probe_subject(probe_device_memory, serves);
    return *serves;
}

static void describe_case(FILE *file, const test_case *one, const char *suffix,
                          const char *in_the_way) {
    const unsigned needs = one->needs | (strcmp(suffix, PINNED_SUFFIX) ? 0 : VL_CAP_PINNED);
    fprintf(file, "case\t%s%s\t%s\t%s\t%s\t%s\n", one->id, suffix,
            one->level == MUST ? "must" : "should", one->rule, capabilities_text(needs),
            in_the_way ? in_the_way : obstacle(needs));
}

static void describe_variants(FILE *file, const test_case *one, bool of_device) {
    if (of_device || one->needs & PINNED_ONLY) describe_case(file, one, "", NULL);
    if (of_device && one->needs & ALSO_ELSEWHERE && !*obstacle(one->needs) &&
        subject.ops.capabilities & (VL_CAP_STREAMS | VL_CAP_MULTI_DEVICE))
        describe_case(file, one, ELSEWHERE_SUFFIX, NULL);
    if (!declares(VL_CAP_PINNED) || one->needs & PINNED_ONLY) return;
    if (one->needs & DEVICE_ONLY) {
        if (!of_device) describe_case(file, one, "", "the subject serves only pinned memory");
    } else if (!of_device || !(one->needs & MAIN_KIND_ONLY || *obstacle(one->needs))) {
        describe_case(file, one, PINNED_SUFFIX, NULL);
    }
}

void describe_allocator_cases(FILE *file) {
    expect_known_contract();
    const bool of_device = serves_device_memory();
    for (unsigned bit = 0; capability_name(bit); bit++) {
        if (declares(1U << bit)) fprintf(file, "capability\t%s\n", capability_name(bit));
    }
    fprintf(file, "wait_ms\t%u\n", subject.ops.oom_wait_ms);
    for (size_t i = 0; i < VL_COUNT(families); i++) {
        for (const test_case *next = families[i].cases; binds(i) && next->id; next++) {
            if (families[i].contract)
                describe_case(file, next, "", NULL);
            else
                describe_variants(file, next, of_device);
        }
    }
}

void describe_promises(FILE *file) {
    const vl_allocator_ops *ops = &subject.ops;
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

static void go_elsewhere(void) {
    fixture.elsewhere = true;
    if (declares(VL_CAP_MULTI_DEVICE)) {
        simulated_machine()->device_count = 2;
        tested_device = 1;
    }
}

static void expect_supported(unsigned needs) {
    if (needs & GIVEN_ORDINAL && subject.current_device)
        UNSUPPORTED("excluded: it serves the current device, so it is never told an ordinal");
    if (needs & COUNTED_RELEASE && subject.uncounted_release)
        UNSUPPORTED("not declared: a count of what its release gives back");
    if (*obstacle(needs)) UNSUPPORTED("%s", obstacle(needs));
}

void run_allocator_case(const char *id) {
    for (size_t i = 0; i < VL_COUNT(families); i++) {
        for (const test_case *next = families[i].cases; binds(i) && next->id; next++) {
            const bool pinned = !strcmp(id, text_of("%s" PINNED_SUFFIX, next->id));
            const bool elsewhere = !strcmp(id, text_of("%s" ELSEWHERE_SUFFIX, next->id));
            if (!pinned && !elsewhere && strcmp(id, next->id) != 0) continue;
            expect_supported(next->needs);
            watch_calls();
            /* These would only be started twice. */
            if (next->needs & (VL_CAP_STREAMS | VL_CAP_RECORD)) keep_queues_apart();
            if (pinned || next->needs & PINNED_ONLY) test_pinned_memory();
            if (elsewhere) go_elsewhere();
            next->run();
            return;
        }
    }
    conclude("error", "there is no case '%s' for this subject", id);
}
