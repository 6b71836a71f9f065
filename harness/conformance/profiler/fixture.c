#include "fixture.h"

#include "conformance/framework/subject.h"

#include <ctype.h>
#include <dlfcn.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

vl_profiler_config config;
vl_profiler *profiler;
seen_event *seen;
size_t seen_count;
vl_profile_summary summary;

__attribute__((constructor)) static void set_up_config(void) {
    static vl_profile_device devices[DEVICES];
    for (size_t i = 0; i < DEVICES; i++)
        devices[i] = (vl_profile_device){2048, 32, 65536, 228 << 10, 1024};
    Dl_info cupti = {0};
    dladdr((void *)vl_cupti_make_call, &cupti);
    config = vl_profiler_defaults();
    config.kinds = VL_RECORD_EVERY_KIND;
    config.cupti_library = cupti.dli_fname;
    config.host = test_heap;
    config.devices = devices;
    config.device_count = DEVICES;
}

void load_profiler(void) {
    if (!subject.library) load_subject();
}

static void expect_ok(vl_status status, const char *operation, const vl_error *error) {
    EXPECT(status == VL_OK, "%s gave %s: %s", operation, vl_status_name(status), error->message);
}

void create_profiler(void) {
    vl_error error = {0};
    load_profiler();
    expect_ok(ops.create(&config, &profiler, &error), "create", &error);
}

void begin_trace(void) {
    vl_error error = {0};
    if (!profiler) create_profiler();
    vl_cupti_set_clock(BEGIN);
    expect_ok(ops.start(profiler, &error), "start", &error);
    vl_cupti_set_clock(MIDDLE);
}

static void keep(void *unused, const vl_profile_entry *entry) {
    const vl_profile_event *event = entry->event;
    (void)unused;
    EXPECT(entry->label && event->name && event->annotation && event->nvtx_range,
           "an exported event has a null string");
    if (!(seen_count & (seen_count - 1)))
        seen = reallocarray(seen, 2 * seen_count + 1, sizeof *seen);
    if (!seen) UNEXERCISED("the suite ran out of memory");
    seen[seen_count] = (seen_event){*event, *entry};
    seen[seen_count++].entry.label = strdup(entry->label);
}

void read_export(void) {
    while (seen_count) free((void *)seen[--seen_count].entry.label);
    ops.export_events(profiler, keep, NULL);
    memset(&summary, 0x5a, sizeof summary);
    ops.summarize(profiler, &summary);
}

void end_trace(void) {
    vl_error error = {0};
    vl_cupti_set_clock(END);
    expect_ok(ops.stop(profiler, &error), "stop", &error);
    read_export();
}

void destroy_profiler(void) {
    ops.destroy(profiler);
    profiler = NULL;
    const heap_counts left = heap_now();
    EXPECT(!left.live, "%" PRIu64 " host allocations (%s) outlived the profiler", left.live,
           size_text(left.live_bytes));
}

/* Such as "grid[0]" for "event->details.kernel.grid[0]". */
static const char *last_name(const char *expression) {
    if (expression[strlen(expression) - 1] == ')') return expression;
    const char *start = expression + strlen(expression);
    while (start > expression && (isalnum((unsigned char)start[-1]) || strchr("_[]", start[-1])))
        start--;
    return start;
}

void expect_same(uint64_t actual, uint64_t expected, const char *expression) {
    EXPECT(actual == expected, "%s is %" PRIu64 ", and should be %" PRIu64, last_name(expression),
           actual, expected);
}

void expect_same_text(const char *actual, const char *expected, const char *expression) {
    EXPECT(actual && !strcmp(actual, expected), "%s is '%.200s', and should be '%s'",
           last_name(expression), actual ? actual : "(null)", expected);
}

void expect_exported(size_t count) {
    EXPECT(seen_count == count, "%zu events were exported, and %zu should be", seen_count, count);
}

uint64_t all_dropped(void) {
    uint64_t sum = 0;
    for (size_t i = 0; i < VL_DROP_REASONS; i++) sum += summary.dropped[i];
    return sum;
}

#define RETURN_THE_ONLY(condition, ...)                                                            \
    const vl_profile_event *found = NULL;                                                          \
    size_t count = 0;                                                                              \
    for (size_t i = 0; i < seen_count; i++) {                                                      \
        const vl_profile_event *event = &seen[i].event;                                            \
        if (condition) found = event, count++;                                                     \
    }                                                                                              \
    EXPECT(count == 1, "%zu events were exported for %s, and not one", count,                      \
           text_of(__VA_ARGS__));                                                                  \
    return found

const vl_profile_event *call_event(uint32_t correlation_id) {
    RETURN_THE_ONLY(event->source == VL_SOURCE_CALLBACK && event->correlation_id == correlation_id,
                    "call %u", correlation_id);
}

const vl_profile_event *record_event(uint32_t correlation_id) {
    RETURN_THE_ONLY(event->source == VL_SOURCE_ACTIVITY && event->correlation_id == correlation_id,
                    "the record of call %u", correlation_id);
}

const vl_profile_event *event_named(const char *name) {
    RETURN_THE_ONLY(!strcmp(event->name, name), "the name '%s'", name);
}

const vl_profile_event *event_at(uint64_t start_ns) {
    RETURN_THE_ONLY(event->start_ns == start_ns, "the record that starts at %" PRIu64, start_ns);
}

const vl_profile_entry *entry_of(const vl_profile_event *exported) {
    return &((const seen_event *)exported)->entry;
}

size_t count_from(vl_profile_source source) {
    size_t count = 0;
    for (size_t i = 0; i < seen_count; i++) count += seen[i].event.source == source;
    return count;
}

const char *statistics_of(const vl_profile_event *event) {
    char text[256];
    NEED(describe);
    memset(text, '?', sizeof text);
    ops.describe(event, text, sizeof text);
    return text_of("%.255s", text);
}

static pthread_barrier_t all_ready;
static void (*thread_body)(size_t number);

static void *run_thread(void *number) {
    pthread_barrier_wait(&all_ready);
    thread_body((uintptr_t)number);
    return NULL;
}

void on_threads(size_t count, void (*body)(size_t number)) {
    pthread_t threads[16];
    thread_body = body;
    pthread_barrier_init(&all_ready, NULL, (unsigned)count);
    for (uintptr_t i = 0; i < count; i++) {
        if (pthread_create(&threads[i], NULL, run_thread, (void *)i) != 0)
            UNEXERCISED("the suite could not start a thread");
    }
    for (size_t i = 0; i < count; i++) pthread_join(threads[i], NULL);
    pthread_barrier_destroy(&all_ready);
}

uint64_t thread_here(void) { return (uint64_t)syscall(SYS_gettid); }
