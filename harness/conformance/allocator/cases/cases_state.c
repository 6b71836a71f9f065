/* The caller's CUDA state: its last error and its current device. */
#include "conformance/allocator/fault_sweep.h"

#include "conformance/framework/trail.h"
#include "core/cuda_errors.h"

static void start_with_no_error(const step *next) {
    (void)next;
    clear_last_error();
}

/* After a call that succeeded, no caller has a reason to look for an error; so that is worse. */
static void expect_no_error_left(const step *done) {
    const int error = peek_last_error();
    const char *name = vl_runtime_error_name(error);
    /* A free that returns nothing cannot say that it failed. */
    const bool succeeded = done->status == VL_OK && done->operation & (CREATE | ALLOCATE);
    if (!error) return;
    blame_last_failure();
    report_as(succeeded ? "error_after_success" : "error_left",
              "%s %sleft %s as the thread's last error, where the caller's next kernel check "
              "will find it; call cudaGetLastError() after a failure",
              step_text(done), succeeded ? "succeeded, yet " : "", name ? name : "an error");
}

/* A retry that finds room needs memory to give back, which the usual scenario may not have. */
static void run_out_with_idle_memory(void) {
    mixed_scenario();
    while (fixture.live_count) try_free_block(fixture.live[0]);
    if (fixture.created) run_out_of_memory();
}

static void no_stale(void) {
    sweep_some(&(sweep){.during = ANY_OPERATION & ~DESTROY,
                        .scenario = run_out_with_idle_memory,
                        .before_step = start_with_no_error,
                        .after_step = expect_no_error_left});
}

static void start_with_error(const step *next) {
    (void)next;
    provoke_last_error();
}

static void run_with_pending_error(void (*judge)(const step *)) {
    fixture.before_step = start_with_error;
    fixture.after_step = judge;
    mixed_scenario();
    destroy();
}

static void expect_success(const step *done) {
    EXPECT(done->status == VL_OK || calls.card_was_full || may_have_been_too_large(done),
           "%s failed (%s) because of an error that the caller had left "
           "unread; check each call's own result, not cudaGetLastError()",
           step_text(done), status_text(done));
}

static void not_inherited(void) { run_with_pending_error(expect_success); }

static void expect_error_kept(const step *done) {
    EXPECT(calls.failures || peek_last_error() == VL_CUDA_OUT_OF_MEMORY,
           "%s cleared the caller's last error, though none of its own calls failed",
           step_text(done));
}

static void not_swallowed(void) { run_with_pending_error(expect_error_kept); }

static void *context_before;

static bool *refuses_second_device;

static void use_second_device(void) {
    need_devices(2);
    fixture.device = !*refuses_second_device;
}

static void remember_context(const step *next) {
    (void)next;
    context_before = current_context();
}

static void expect_same_context(const step *done) {
    if (current_context() == context_before) return;
    CHECK_AS("wrong_device", calls.restore_refused,
             "%s on device %d was called with device 0 current, and %s with "
             "another device or context current; restore it on every path",
             step_text(done), fixture.device, done->status == VL_OK ? "returned" : "failed");
    start_cuda();
}

/* One that does not claim several devices may refuse the second, and is then swept on the first. */
static void try_second_device(const void *unused) {
    (void)unused;
    use_second_device();
    fixture.before_step = remember_context;
    fixture.after_step = expect_same_context;
    *refuses_second_device = !try_create() || !try_allocate_block(1000);
    destroy();
    fixture.before_step = fixture.after_step = NULL;
}

static void device_preserved(void) {
    refuses_second_device = shared_with_children(sizeof(bool));
    if (!declares(VL_CAP_MULTI_DEVICE)) run_afresh(try_second_device, NULL);
    const sweep any_call = {.during = ANY_OPERATION,
                            .prepare = use_second_device,
                            .before_step = remember_context,
                            .after_step = expect_same_context};
    /* Plainly running out goes first, as it is the failure that users will meet. */
    sweep running_out = any_call;
    running_out.points = memory_points();
    running_out.persistent_only = true;
    run_sweep(&running_out);
    sweep_some(&any_call);
}

const test_case state_cases[] = {
    {"alloc.error.no_stale", SHOULD, ALSO_ELSEWHERE, no_stale,
     "An error that the allocator provoked is not left as the thread's last error."},
    {"alloc.error.not_inherited", SHOULD, ALWAYS, not_inherited,
     "An error left by the caller does not fail a call."},
    {"alloc.error.not_swallowed", SHOULD, ALSO_ELSEWHERE, not_swallowed,
     "A call in which nothing fails leaves the caller's last error as it was."},
    {"alloc.device.preserved", MUST, ALWAYS, device_preserved,
     "Every call returns with the current device as it found it, on failure too."},
    {0}};
