#include "fixture.h"

#include "conformance/framework/subject.h"
#include "conformance/framework/threads.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { THREADS = 4, OPENING_MICROSECONDS = 50000, DEVICE_ENTRIES = 0x3fc };

static void expect_no_adapter(const char *when) {
    EXPECT(!ops.is_available(self), "%s, it says that an adapter is available", when);
    EXPECT(!server(), "%s, it still calls an adapter's entry", when);
}

static void *ask_for_instance(void *unused) {
    vl_dispatcher *found = ops.instance();
    EXPECT(found && !ops.is_available(found),
           "the process's dispatcher is null, or is available with no adapter");
    return unused ? unused : found;
}

static void initial(void) {
    pthread_t threads[THREADS];
    create_dispatcher(false);
    EXPECT(!ops.is_available(self), "a new dispatcher says that it is available");
    for (int i = 0; i < THREADS; i++) threads[i] = start_thread(ask_for_instance, NULL);
    for (int i = 0; i < THREADS; i++) {
        void *found = NULL;
        pthread_join(threads[i], &found);
        EXPECT(found == ops.instance(),
               "two threads were given different process-wide dispatchers");
    }
    EXPECT(!cuda_calls(VL_ALL_POINTS), "making a dispatcher and asking it called %s",
           call_text(&cuda_call(VL_ALL_POINTS, 0)->event));
}

static void success(void) {
    begin_with_fallback();
    DO(load, adapter_called('a'));
    expect_entries("nothing", "while it is loaded");
    EXPECT(ops.is_available(self), "after a load, it is not available");
    EXPECT(server() == 'a', "after a load, the adapter is not used");
}

static void empty_path(void) {
    begin_with_fallback();
    TRY(load, NULL);
    expect_no_adapter("after a null path");
    TRY(load, "");
    expect_no_adapter("after an empty path");
}

static const char *const *bad_files(void) {
    static const char *const paths[] = {"/no/such/adapter.so", "/proc/self/status", "/proc/self",
                                        NULL};
    return paths;
}

static void bad_file(void) {
    begin_with_fallback();
    for (const char *const *path = bad_files(); *path; path++) {
        dlopen(*path, RTLD_NOW);
        const char *reason = text_of("%s", dlerror() + strlen(*path) + 2);
        GIVES(VL_ERR_NOT_FOUND, load, *path);
        EXPECT(strstr(said.message, *path) && strstr(said.message, reason),
               "the message should have the path %s and the loader's reason, '%s', but is '%s'",
               *path, reason, said.message);
        expect_no_adapter("after a file that cannot be loaded");
    }
}

static void missing_symbol(void) {
    begin_with_fallback();
    for (happening entry = 0; entry < ENTRY_COUNT; entry++) {
        set_activity("the adapter lacked %s", entry_name(entry));
        GIVES(VL_ERR_NOT_FOUND, load, adapter_without('b', 1U << entry));
        EXPECT(strstr(said.message, entry_name(entry)),
               "the message does not name the symbol: '%s'", said.message);
        expect_no_adapter("after an incomplete adapter");
        EXPECT(!is_mapped('b'), "the incomplete adapter was left open");
    }
}

static void eager(void) {
    begin_with_fallback();
    EXPECT(TRY(load, adapter_with_missing_dependency('b')) != VL_OK,
           "an adapter that calls an undefined function was loaded; open it with RTLD_NOW");
    expect_no_adapter("after an adapter with a missing dependency");
    DO(load, adapter_called('a'));
    EXPECT(!dlsym(RTLD_DEFAULT, "vl_logging_private_symbol"),
           "the adapter's symbols are visible to the whole process; open it with RTLD_LOCAL");
}

static void retry(void) {
    const char *good = adapter_called('a');
    const char *bad[] = {"", bad_files()[0], bad_files()[1],
                         adapter_without('b', 1U << AT_RecordStream),
                         adapter_with_missing_dependency('b')};
    for (size_t i = 0; i < VL_COUNT(bad); i++) {
        begin_with_fallback();
        TRY(load, bad[i]);
        set_activity("it was first given '%s'", bad[i]);
        DO(load, good);
        EXPECT(server() == 'a', "the adapter that was loaded second is not used");
        ops.destroy(self);
    }
}

static void once(void) {
    begin_with_adapter();
    const vl_status status = TRY(load, adapter_called('b'));
    EXPECT(server() == 'a', "a second load replaced the first adapter");
    expect_status(VL_ERR_STATE, status, "a second load");
}

static void host_only(void) {
    vl_tensor_block block = {0}, on_device = {.pointer = &block, .bytes = 1};
    void *pointer = NULL;
    bool pinned = false;
    setenv("CUDA_VISIBLE_DEVICES", "", 1);
    create_dispatcher(true);
    DO(load, adapter_without('a', DEVICE_ENTRIES));
    GIVES(VL_ERR_UNSUPPORTED, allocate, 0, 100, 64, &block);
    GIVES(VL_ERR_UNSUPPORTED, allocate_workspace, 0, 100, &pointer);
    GIVES(VL_ERR_UNSUPPORTED, current_stream, 0, &pointer);
    GIVES(VL_ERR_UNSUPPORTED, allocate_pinned, 100, &block);
    GIVES(VL_ERR_UNSUPPORTED, empty_pinned_cache);
    GIVES(VL_ERR_UNSUPPORTED, record_stream, &on_device, NULL);
    GIVES(VL_ERR_UNSUPPORTED, pin, &block, sizeof block, &pinned);
    block = allocated(HOST, 100);
    GIVES(VL_ERR_UNSUPPORTED, copy, &block, 0, &on_device, 0, 1);
    EXPECT(!ops.is_pinned(self, block.pointer), "host memory is said to be pinned");
    DO(deallocate, &block);
    EXPECT(!cuda_calls(VL_ALL_POINTS), "it called %s",
           call_text(&cuda_call(VL_ALL_POINTS, 0)->event));
    expect_entries("CPURawAlloc CPURawDelete", "for one host block");
}

static void name(void) {
    static const char *const versions[] = {"2.1.0+cu121", "2.1.0", "2.1.0+a+b"};
    static const char expected[] =
        "/my lib/tensoradapter/pytorch/libtensoradapter_pytorch_2.1.0.so";
    char path[sizeof expected + 1] = "";
    load_subject();
    for (size_t i = 0; i < VL_COUNT(versions); i++) {
        expect_status(
            VL_OK,
            ops.adapter_path("/my lib", "pytorch", versions[i], path, sizeof expected, &said),
            "adapter_path()");
        EXPECT(!strcmp(path, expected), "the version %s gave %s, not %s", versions[i], path,
               expected);
    }
    expect_status(VL_ERR_INVALID,
                  ops.adapter_path("/my lib", "pytorch", "2.1.0", path, sizeof expected - 1, &said),
                  "a path that does not fit");
}

static struct {
    pthread_barrier_t start;
    _Atomic int winners, loaders_left;
    _Atomic char winner;
    const char *paths[THREADS];
} race_state;

/* Long enough for every other loader to get as far as it can. A short wait could only miss. */
static void open_slowly(void) { usleep(OPENING_MICROSECONDS); }

static void *load_in_race(void *index) {
    pthread_barrier_wait(&race_state.start);
    const vl_status status = TRY(load, race_state.paths[(size_t)index]);
    EXPECT(status == VL_OK || status == VL_ERR_STATE, "a load that lost gave %s",
           vl_status_name(status));
    if (status == VL_OK) race_state.winner = (char)('a' + (size_t)index);
    race_state.winners += status == VL_OK;
    race_state.loaders_left--;
    return NULL;
}

static void *allocate_in_race(void *unused) {
    use_device(0);
    pthread_barrier_wait(&race_state.start);
    do {
        const bool available = ops.is_available(self);
        vl_tensor_block block = allocated(HOST, 100);
        DO(deallocate, &block);
        if (available) DO(empty_pinned_cache); /* the last entry to be bound */
        usleep(100);
    } while (race_state.loaders_left);
    return unused;
}

static void race(void) {
    pthread_t threads[THREADS + 2];
    begin_with_fallback();
    adapters.while_opening = open_slowly;
    race_state.loaders_left = THREADS;
    pthread_barrier_init(&race_state.start, NULL, VL_COUNT(threads));
    for (size_t i = 0; i < THREADS; i++) race_state.paths[i] = adapter_called((char)('a' + i));
    for (size_t i = 0; i < VL_COUNT(threads); i++)
        threads[i] = start_thread(i < THREADS ? load_in_race : allocate_in_race, (void *)i);
    for (size_t i = 0; i < VL_COUNT(threads); i++) pthread_join(threads[i], NULL);
    EXPECT(race_state.winners == 1, "%d of %d loads at once succeeded", race_state.winners,
           THREADS);
    EXPECT(server() == race_state.winner, "the adapter in use is not the one whose load succeeded");
}

static vl_tensor_block freed_at_exit;

static void free_at_exit(void) {
    EXPECT(is_mapped('p'),
           "the process's dispatcher unloaded its adapter at exit, under a live block");
    clear_timeline();
    DO(deallocate, &freed_at_exit);
    expect_entries("CPURawDelete", "for a free in an exit handler");
}

static void hold_block_until_exit(const void *unused) {
    (void)unused;
    atexit(free_at_exit); /* first, so that it runs after any of the subject's */
    load_subject();
    self = ops.instance();
    DO(load, adapter_called('p'));
    freed_at_exit = allocated(HOST, 100);
}

static void unload(void) {
    const int ending = run_in_child(hold_block_until_exit, NULL);
    if (ending)
        conclude("crash", "with a free in an exit handler, the process %s", ending_text(ending));
    begin_with_fallback();
    ops.destroy(self);

    begin_with_adapter();
    vl_tensor_block blocks[] = {allocated(HOST, 100), allocated(0, 100), allocated_pinned(100)};
    void *scratch = workspace(0, 100);
    ops.destroy(self);
    clear_timeline();
    for (size_t i = 0; i <= VL_COUNT(blocks); i++) {
        EXPECT(is_mapped('a'), "destroy unloaded the adapter while its blocks were live");
        if (i < 2) DO(deallocate, &blocks[i]);
        if (i == 2) DO(free_pinned, &blocks[i]);
        if (i == 3) DO(free_workspace, 0, scratch);
    }
    expect_entries("CPURawDelete CUDARawDelete CUDARawHostDelete CUDARawDelete",
                   "for frees after destroy");
}

const test_case loading_cases[] = {
    {"dispatch.load.initial", MUST, ALWAYS, initial,
     "A new dispatcher is unavailable and says so with no CUDA call; the process's own is one "
     "object."},
    {"dispatch.load.success", MUST, ALWAYS, success,
     "Loading a complete adapter makes it available, and calls none of its entries."},
    {"dispatch.load.empty_path", MUST, ALWAYS, empty_path,
     "A null or empty path loads nothing, least of all the main program."},
    {"dispatch.load.bad_file", MUST, ALWAYS, bad_file,
     "A file that cannot be loaded is NOT_FOUND, with its path and the loader's reason."},
    {"dispatch.load.missing_symbol", MUST, ALWAYS, missing_symbol,
     "A missing symbol is NOT_FOUND and is named; the library is closed and no entry kept."},
    {"dispatch.load.eager", MUST, ALWAYS, eager,
     "An unresolved dependency fails the load, and an adapter's symbols stay private."},
    {"dispatch.load.retry", MUST, ALWAYS, retry, "After any failed load, another may succeed."},
    {"dispatch.load.once", MUST, ALWAYS, once,
     "A load after a successful one is STATE, and the first adapter stays in use."},
    {"dispatch.load.host_only", MUST, ALWAYS, host_only,
     "A host-only dispatcher takes a two-symbol adapter, and device operations are UNSUPPORTED."},
    {"dispatch.load.name", MUST, ALWAYS, name,
     "An adapter's path is DGL's, with the version cut at its first plus sign."},
    {"dispatch.load.race", MUST, ALWAYS, race,
     "Of loads at once exactly one wins, and callers see no adapter or all of one."},
    {"dispatch.unload", MUST, ALWAYS, unload,
     "An adapter stays loaded while a block of it lives, and the process's own for ever."},
    {0}};
