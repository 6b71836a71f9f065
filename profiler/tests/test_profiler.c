/* What the conformance suite cannot see: the map, journals, versions and NVTX. */
#include "core/tests/testing.h"

#include "../journal.h"
#include "../tracks.h"
#include "base/util.h"

#include <cupti.h>
#include <dlfcn.h>
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <vramlab/simulated_cupti.h>

static const vl_host_allocator libc;
static char path[] = "/tmp/vramlab-journal-XXXXXX";

/* How NVTX finds a tool that is linked in. */
int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table);

static void a_map_agrees_with_an_array(void **unused) {
    enum { KEYS = 300 };
    uint64_t expected[KEYS] = {0}, seed = 1;
    map tested = {0};
    (void)unused;
    for (uint64_t step = 1; step <= 100000; step++) {
        const uint64_t index = vl_random(&seed) % KEYS, key = index << (index % 2 ? 32 : 0);
        if (vl_random(&seed) % 2) {
            assert_true(map_add(&tested, &libc, key, step));
            if (!expected[index]) expected[index] = step;
        } else {
            assert_int_equal(map_get(&tested, key), expected[index]);
            map_remove(&tested, key);
            expected[index] = 0;
        }
    }
    map_clear(&tested, &libc);
}

static vl_profiler *new_profiler(void) {
    Dl_info cupti = {0};
    dladdr((void *)vl_cupti_make_call, &cupti);
    vl_profiler_config config = vl_profiler_defaults();
    config.cupti_library = cupti.dli_fname;
    config.devices = &(vl_profile_device){0};
    config.device_count = 1;
    config.max_calls = 0;
    vl_profiler *made = NULL;
    vl_cupti_set_clock(1000);
    assert_int_equal(vl_profiler_create(&config, &made, NULL), VL_OK);
    return made;
}

static void launch(uint32_t id, const char *name) {
    vl_cupti_make_call(&(vl_cupti_call){.callback_id = CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel,
                                        .function = "cuLaunchKernel",
                                        .symbol = name,
                                        .parameters = &(cuLaunchKernel_params){0},
                                        .correlation_id = id});
    vl_cupti_add_record(&(CUpti_ActivityKernel10){.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                                  .name = "kernel",
                                                  .correlationId = id,
                                                  .start = 1000,
                                                  .end = 1000});
}

static void expect_own_names(void *count, const vl_profile_entry *entry) {
    char name[32];
    snprintf(name, sizeof name, "name %u", entry->event->correlation_id);
    assert_string_equal(entry->label, entry->event->source == VL_SOURCE_CALLBACK ? name : "kernel");
    ++*(size_t *)count;
}

/* Returns the inner scope. */
static int64_t write_journal(uint32_t launches, uint32_t flush_every) {
    vl_profiler *profiler = new_profiler();
    assert_int_equal(vl_profiler_use_journal(profiler, path, NULL), VL_OK);
    assert_int_equal(vl_profiler_start(profiler, NULL), VL_OK);
    assert_int_equal(vl_profiler_use_journal(profiler, NULL, NULL), VL_ERR_STATE);
    vl_profiler_push(profiler, "outer");
    const int64_t inner = vl_profiler_push(profiler, "inner");
    for (uint32_t id = 1; id <= launches; id++) {
        char name[32];
        snprintf(name, sizeof name, "name %u", id);
        launch(id, name);
        if (id % flush_every == 0) assert_int_equal(vl_profiler_flush(profiler, NULL), VL_OK);
    }
    vl_cupti_report_dropped(3);
    assert_int_equal(vl_profiler_stop(profiler, NULL), VL_OK);
    assert_null(vl_profiler_profile(profiler));
    vl_profiler_destroy(profiler);
    return inner;
}

static void a_journal_keeps_more_strings_than_it_remembers(void **unused) {
    vl_profile *profile = NULL;
    vl_profile_summary summary;
    size_t count = 0;
    (void)unused;
    const int64_t inner = write_journal(20000, 7000);
    assert_int_equal(vl_profile_load(path, &profile, NULL), VL_OK);
    vl_profile_export(profile, expect_own_names, &count);
    vl_profile_summarize(profile, &summary);
    assert_int_equal(count, 40000);
    assert_int_equal(summary.dropped[VL_DROP_DRIVER], 3);
    assert_false(summary.cut_short);
    assert_int_equal(vl_profile_scope_parent(profile, inner), inner - 1);
    vl_profile_destroy(profile);
}

static void a_journal_opens_wherever_it_is_cut(void **unused) {
    struct stat file;
    size_t last_count = 6;
    (void)unused;
    write_journal(3, 2);
    assert_int_equal(stat(path, &file), 0);
    for (off_t length = file.st_size - 1; length >= (off_t)sizeof(journal_header) - 1;
         length -= 3) {
        vl_profile *profile = NULL;
        vl_profile_summary summary;
        size_t count = 0;
        assert_int_equal(truncate(path, length), 0);
        const bool has_header = length >= (off_t)sizeof(journal_header);
        assert_int_equal(vl_profile_load(path, &profile, NULL),
                         has_header ? VL_OK : VL_ERR_INVALID);
        if (!has_header) break;
        vl_profile_export(profile, expect_own_names, &count);
        vl_profile_summarize(profile, &summary);
        assert_true(summary.cut_short && count <= last_count && count + 1 >= last_count);
        last_count = count;
        vl_profile_destroy(profile);
    }
    assert_int_equal(last_count, 0);
}

static void a_journal_that_cannot_be_written_is_an_error(void **unused) {
    vl_profiler *profiler = new_profiler();
    vl_error error;
    (void)unused;
    assert_int_equal(vl_profiler_use_journal(profiler, "/dev/full", NULL), VL_OK);
    assert_int_equal(vl_profiler_start(profiler, &error), VL_ERR_STATE);
    assert_non_null(strstr(error.message, "No space left"));
    assert_true(vl_cupti_is_idle());
    vl_profiler_destroy(profiler);
}

static void an_unknown_version_is_refused_by_name(void **unused) {
    static const struct {
        uint32_t version;
        const char *named;
    } rows[] = {{17, "version 17"},     {18, NULL},     {28, NULL},
                {29, "version 29"},     {130501, NULL}, {130600, "CUPTI 13.6"},
                {140001, "CUPTI 14.0"}, {130001, NULL}};
    (void)unused;
    for (size_t i = 0; i < COUNT(rows); i++) {
        vl_profiler *profiler = new_profiler();
        vl_error error;
        vl_cupti_set_version(rows[i].version);
        assert_int_equal(vl_profiler_start(profiler, &error),
                         rows[i].named ? VL_ERR_UNSUPPORTED : VL_OK);
        if (rows[i].named) assert_non_null(strstr(error.message, rows[i].named));
        vl_profiler_destroy(profiler);
    }
}

static void add_label(void *labels, const vl_profile_entry *entry) {
    const bool is_range = entry->event->type == VL_PROFILE_MARKER_RANGE;
    stpcpy(stpcpy(strchr(labels, '\0'), is_range ? entry->label : entry->event->nvtx_range), "|");
}

static void nvtx_ranges_nest_by_domain(void **unused) {
    vl_profiler *profiler = new_profiler();
    char labels[512] = "";
    (void)unused;
    InitializeInjectionNvtx2_fnptr = InitializeInjectionNvtx2;
    nvtxDomainHandle_t domain = nvtxDomainCreateW(L"\u00e9\u4e16\U0001f600");
    const nvtxEventAttributes_t registered = {.messageType = NVTX_MESSAGE_TYPE_REGISTERED,
                                              .message.registered =
                                                  nvtxDomainRegisterStringA(domain, "kept")};
    assert_int_equal(nvtxRangePushA("before"), 0);
    assert_int_equal(vl_profiler_start(profiler, NULL), VL_OK);
    assert_int_equal(nvtxDomainRangePushEx(domain, &registered), 0);
    assert_int_equal(nvtxRangePushW(L"wide"), 1);
    const nvtxRangeId_t loose = nvtxDomainRangeStartEx(domain, &registered);
    assert_int_equal(nvtxDomainRangePop(domain), 0);
    launch(1, "kernel");
    assert_int_equal(nvtxRangePop(), 1);
    assert_int_equal(nvtxRangePop(), 0);
    assert_true(nvtxRangePop() < 0);
    nvtxDomainRangeEnd(domain, loose);
    nvtxRangeEnd(loose);
    assert_int_equal(vl_profiler_stop(profiler, NULL), VL_OK);
    vl_profile_export(vl_profiler_profile(profiler), add_label, labels);
    assert_string_equal(labels, "NVTX:\u00e9\u4e16\U0001f600:kept|wide|NVTX:wide|NVTX:before|"
                                "NVTX:\u00e9\u4e16\U0001f600:kept|wide|");
    assert_int_equal(vl_profile_write_trace(vl_profiler_profile(profiler), path, NULL), VL_OK);
    assert_int_equal(vl_profile_write_trace(vl_profiler_profile(profiler), "/nowhere/trace", NULL),
                     VL_ERR_STATE);
    vl_profiler_destroy(profiler);
}

static void slices_never_cross_on_a_track(void **unused) {
    vl_profile profile = {0};
    layout laid;
    uint64_t seed = 2;
    (void)unused;
    for (int i = 0; i < 1500; i++) {
        vl_profile_event event;
        vl_profile_event_init(&event);
        event.type = VL_PROFILE_KERNEL;
        event.source = i % 2 ? VL_SOURCE_CALLBACK : VL_SOURCE_ACTIVITY;
        event.thread = event.stream = vl_random(&seed) % 2;
        event.start_ns = vl_random(&seed) % 1000;
        event.end_ns = event.start_ns + vl_random(&seed) % 600;
        profile_add_record(&profile, &event);
    }
    assert_true(lay_out(&laid, &profile));
    assert_int_equal(laid.slice_count, 1500);
    for (const slice *b = laid.slices; b < laid.slices + laid.slice_count; b++) {
        for (const slice *a = laid.slices; a < b; a++) {
            if (a->track != b->track || a->event->end_ns <= b->start_ns) continue;
            assert_true(a->line == VL_LINE_THREAD && b->event->end_ns <= a->event->end_ns);
        }
    }
    layout_clear(&laid);
    profile_clear(&profile);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_map_agrees_with_an_array),
        cmocka_unit_test(a_journal_keeps_more_strings_than_it_remembers),
        cmocka_unit_test(a_journal_opens_wherever_it_is_cut),
        cmocka_unit_test(a_journal_that_cannot_be_written_is_an_error),
        cmocka_unit_test(an_unknown_version_is_refused_by_name),
        cmocka_unit_test(nvtx_ranges_nest_by_domain),
        cmocka_unit_test(slices_never_cross_on_a_track)};
    close(mkstemp(path));
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    unlink(path);
    return failed;
}
