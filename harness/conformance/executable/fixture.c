#include "fixture.h"

#include "conformance/framework/held_resources.h"
#include "conformance/framework/threads.h"

#include <ctype.h>
#include <unistd.h>

vl_run_options options;
int devices_in_use;
observed_calls seen;

static void note_call(const vl_event *event) {
    if (event->result) return;
    seen.loads += event->point == VL_POINT_MODULE_LOAD;
    seen.unloads += event->point == VL_POINT_MODULE_UNLOAD;
    if (event->point != VL_POINT_COPY) return;
    const unsigned position = seen.copy_count++;
    if (position < VL_COUNT(seen.copies))
        seen.copies[position] = (copy_seen){event->handle, event->bytes};
}

unsigned copies_of_size(uint64_t bytes) {
    unsigned count = 0;
    for (size_t i = 0; i < vl_min(seen.copy_count, VL_COUNT(seen.copies)); i++)
        count += seen.copies[i].bytes == bytes;
    return count;
}

uint64_t bytes_held(void) {
    const held_resources held = resources_held();
    return held.memory[0] + held.memory[1];
}

static void set_up(int devices) {
    static const vl_watcher watcher = {.after = note_call};
    start_cuda();
    if (devices > 1) need_devices(devices);
    devices_in_use = devices;
    for (int device = devices; device-- > 0;) {
        use_device(device);
        open_fake_allocator(device);
    }
    options = (vl_run_options){
        .struct_size = sizeof options, .stream = main_stream(0), .lender = the_lender()};
    order_frees(false);
    begin_counting_resources();
    watch_order();
    add_watcher(&watcher);
    reset_calls();
}

void start_fixture(void) { set_up(1); }

void start_fixture_on_two(void) {
    simulated_machine()->device_count = 2;
    set_up(device_count() > 1 ? 2 : 1);
}

void need_both_devices(void) {
    if (devices_in_use < 2)
        UNSUPPORTED("it holds on this machine's one device, but the rest of the case needs two; "
                    "--backend sim has them");
}

void order_frees(bool ordered) { options.allocator = fake_allocator(ordered); }

static void enter(operation which) {
    note_progress();
    set_operation(which);
}

static answer leave(answer *got, vl_status status) {
    set_operation(0);
    note_progress();
    got->status = status;
    got->error.message[sizeof got->error.message - 1] = '\0';
    return *got;
}

answer try_create_from(const test_plan *from) {
    const vl_host_allocator heap = watched_heap();
    answer got = {0};
    enter(CREATE);
    return leave(&got, ops.create(&from->plan, &heap, &got.executable, &got.error));
}

answer try_resolve(vl_executable *executable, void *stream) {
    answer got = {0};
    enter(ALLOCATE);
    return leave(&got, ops.resolve(executable, stream, &got.map, &got.map_count, &got.error));
}

static answer run_through(__typeof__(ops.run) form, vl_executable *executable,
                          const vl_argument *arguments, size_t count) {
    answer got = {0};
    begin_request_log();
    enter(ALLOCATE);
    return leave(&got, form(executable, &options, arguments, count, &got.result, &got.error));
}

answer try_run(vl_executable *executable, const vl_argument *arguments, size_t count) {
    return run_through(ops.run, executable, arguments, count);
}

answer try_run_borrowing(vl_executable *executable, const vl_argument *arguments, size_t count) {
    return run_through(ops.run_borrowing, executable, arguments, count);
}

void expect_status(const answer *got, vl_status wanted, const char *what) {
    EXPECT(got->status == wanted, "%s gave %s, not %s%s%s", what, vl_status_name(got->status),
           vl_status_name(wanted), got->status ? ": " : "", got->status ? got->error.message : "");
}

static answer succeeded(answer got, const char *what) {
    expect_status(&got, VL_OK, what);
    return got;
}

vl_executable *create_from(const test_plan *from) {
    return succeeded(try_create_from(from), "creation from a sound plan").executable;
}

answer resolve(vl_executable *executable) {
    return succeeded(try_resolve(executable, options.stream), "a sound plan's resolution");
}

vl_result *run(vl_executable *executable, const vl_argument *arguments, size_t count) {
    return succeeded(try_run(executable, arguments, count), "a sound run").result;
}

void drop(vl_result *result) {
    answer got = {0};
    enter(FREE);
    succeeded(leave(&got, ops.destroy_result(result, &got.error)), "dropping a result");
}

void dispose_of(vl_executable *executable) {
    answer got = {0};
    enter(DESTROY);
    succeeded(leave(&got, ops.destroy(executable, &got.error)), "destroying an executable");
}

vl_output_buffer output_at(const vl_result *result, vl_shape_index index) {
    return ops.output(result, &index);
}

void *constant_at(const answer *resolved, int32_t allocation) {
    for (size_t i = 0; i < resolved->map_count; i++) {
        if (resolved->map[i].allocation == allocation) return resolved->map[i].pointer;
    }
    FAIL("the resolved map lacks the constant of allocation %d", allocation);
}

void expect_in_message(const answer *got, bool is_there, const char *missing) {
    EXPECT(is_there, "the message does not name %s: \"%s\"", missing, got->error.message);
}

const char *find_number(const char *text, int64_t number) {
    const char *digits = text_of("%lld", (long long)number);
    for (const char *at = text; (at = strstr(at, digits)); at++) {
        if ((at == text || !isdigit((unsigned char)at[-1])) &&
            !isdigit((unsigned char)at[strlen(digits)]))
            return at;
    }
    return NULL;
}

void expect_bytes(const void *pointer, size_t bytes, int value, const char *what) {
    unsigned char content[BLOCK];
    synchronize();
    EXPECT(bytes <= sizeof content && !copy_from_device(content, (uintptr_t)pointer, bytes),
           "%s cannot be read at %p", what, pointer);
    for (size_t i = 0; i < bytes; i++)
        EXPECT(content[i] == value, "%s holds %#x at byte %zu, not %#x%s", what, content[i], i,
               value, content[i] == FREED_BYTE ? ": that is what freed memory is filled with" : "");
}

void let_loose_work_end(void) {
    if (!is_simulated()) usleep(20000);
}

void expect_no_race(void) {
    EXPECT(!race_seen(),
           "work was left unordered (the suite's allocator does a memset at each free): %s",
           race_seen());
}

typedef struct racer {
    int number;
    vl_run_options options;
    void (*body)(int racer, const vl_run_options *own);
    pthread_barrier_t *start;
} racer;

static void *run_racer(void *argument) {
    const racer *self = argument;
    use_device(0);
    pthread_barrier_wait(self->start);
    self->body(self->number, &self->options);
    return NULL;
}

void race(void (*body)(int racer, const vl_run_options *own)) {
    racer racers[RACERS];
    pthread_t threads[RACERS];
    pthread_barrier_t start;
    pthread_barrier_init(&start, NULL, RACERS);
    for (int i = 0; i < RACERS; i++) {
        racers[i] = (racer){i, options, body, &start};
        racers[i].options.stream = make_stream_on(i % devices_in_use);
        threads[i] = start_thread(run_racer, &racers[i]);
    }
    for (int i = 0; i < RACERS; i++) pthread_join(threads[i], NULL);
    pthread_barrier_destroy(&start);
}
