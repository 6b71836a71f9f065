#include "fault_sweep.h"

#include "pending_reads.h"

enum { MOST_TRIALS = 3000 };

typedef struct trial {
    const sweep *sweep;
    uint64_t nth; /* 0 for the clean run */
    bool persistent;
} trial;

static held_resources *left_by_clean;

/* Before the first fork, so that it outlasts a trial that ends its process. */
__attribute__((constructor)) static void share_clean_run(void) {
    left_by_clean = shared_with_children(sizeof *left_by_clean);
}

const held_resources *left_by_clean_run(void) { return left_by_clean; }

static block *try_allocate_filled(uint64_t bytes) {
    block *taken = try_allocate_block(bytes);
    if (taken && fixture.device == tested_device) fill_ends(taken);
    if (!taken && !faults_fired()) allocate_block(bytes); /* says why the case cannot go on */
    return taken;
}

static void use_streams(void) {
    if (fixture.device != 0 && !declares(VL_CAP_MULTI_DEVICE)) return;
    if (!declares(VL_CAP_STREAMS) && !can_record()) return;
    block *shared_block = try_allocate_block_on(own_stream(0), 5000);
    if (shared_block && can_record()) try_record(shared_block, stream_at(1));
    if (shared_block) try_free_block(shared_block);
    try_allocate_block_on(own_stream(1), 5000);
}

void mixed_scenario(void) {
    if (!try_create() && !faults_fired()) create();
    if (!fixture.created) return;
    block *small = try_allocate_filled(1000);
    try_allocate_filled(300 * VL_KIB);
    block *large = try_allocate_filled(3 * VL_MIB);
    if (small) try_free_block(small);
    if (large) try_free_block(large);
    try_allocate_filled(1000);
    use_streams();
    block *growth =
        try_allocate_block(33 * VL_MIB + subject.ops.growth_step); /* may well not fit */
    if (growth) try_free_block(growth);
    try_release();
    try_allocate_filled(3 * VL_MIB);
}

bool may_have_been_too_large(const step *failed) {
    return failed->operation == ALLOCATE && failed->request.bytes > 512 * VL_MIB &&
           (subject.bare || failed->status == VL_ERR_OOM);
}

/* Failing a runtime's own start-up leaves it broken for good, which is not the subject's doing. A
 * real runtime that we cannot start beforehand makes its device calls as part of that. */
vl_point_set sweepable_points(void) {
    vl_point_set start_up = VL_ONLY(DEVICE_INIT) | VL_ONLY(MODULE_LOAD);
    if (!is_simulated() && !runtime_is_reachable())
        start_up |= VL_ONLY(DEVICE_GET) | VL_ONLY(DEVICE_SET) | VL_ONLY(DEVICE_QUERY);
    return VL_ALL_POINTS & ~start_up;
}

static void sweep_once(const void *argument) {
    const trial *now = argument;
    const sweep *plan = now->sweep;
    vl_point_set points = sweepable_points() & (plan->points ? plan->points : VL_ALL_POINTS);
    if (plan->prepare) plan->prepare();
    start_cuda();
    begin_counting_resources();
    fixture.before_step = plan->before_step;
    fixture.after_step = plan->after_step;
    arm((fault_plan){.during = now->nth ? plan->during : 0,
                     .points = points,
                     .nth = now->nth,
                     .then_points = now->persistent ? points & ~plan->spared : 0,
                     .error = plan->error});
    (plan->scenario ? plan->scenario : mixed_scenario)();
    if (!(plan->during & DESTROY)) disarm();
    if (plan->before_teardown) plan->before_teardown();
    destroy();
    disarm();
    if (!now->nth) *left_by_clean = resources_held();
    if (plan->after_teardown) plan->after_teardown();
    /* Memory that CUDA refused to take back must not starve the next trial. */
    if (faults_fired() && !is_process_wide()) free_what_is_held();
    fixture.before_step = fixture.after_step = NULL;
}

/* A process-wide subject starts afresh only in a new process. Others are just created again, which
 * on a GPU saves starting CUDA for each trial. */
void run_afresh(void (*body)(const void *argument), const void *argument) {
    if (is_process_wide())
        run_isolated(body, argument);
    else
        body(argument);
}

bool try_afresh(void (*body)(const void *argument), const void *argument) {
    return run_trial(body, argument, is_process_wide());
}

static bool fault_fired_in(trial now) { return try_afresh(sweep_once, &now); }

uint64_t run_sweep(const sweep *plan) {
    uint64_t trials = 0;

    fault_fired_in((trial){plan, 0, false});
    for (int persistent = plan->persistent_only; persistent <= 1; persistent++) {
        for (uint64_t nth = 1; fault_fired_in((trial){plan, nth, persistent}); nth++, trials++) {
            if (nth == MOST_TRIALS)
                UNEXERCISED("the subject makes over %d calls in one short scenario", MOST_TRIALS);
        }
    }
    return trials;
}

void sweep_some(const sweep *plan) {
    if (!run_sweep(plan)) UNEXERCISED("the subject made no call that could be failed");
}
