/* Blocks that real kernels write and read, beside any work that the subject queues on them itself,
 * such as a kernel that clears or poisons a block. */
#include "conformance/allocator/pending_reads.h"
#include "core/cuda_errors.h"

#include <cuda.h>
#include <unistd.h>

enum { SAMPLES = 32, MOST_READS = 64, GPU_MICROSECONDS = 3000 };

/* Each thread takes one word of the block. It writes `value` there, or else with `seen`, it says
 * there whether that word differs. */
static const char source[] =
    ".version 7.0\n.target sm_50\n.address_size 64\n"
    ".visible .entry touch_block(.param .u64 block, .param .u64 stride, .param .u32 value, .param "
    ".u64 seen) {\n"
    ".reg .pred %p; .reg .b32 %r<3>; .reg .b64 %rd<5>;\n"
    "ld.param.u64 %rd0, [block]; ld.param.u64 %rd1, [stride];\n"
    "ld.param.u32 %r0, [value]; ld.param.u64 %rd2, [seen];\n"
    "mov.u32 %r1, %tid.x; cvt.u64.u32 %rd3, %r1; mad.lo.u64 %rd4, %rd3, %rd1, %rd0;\n"
    "setp.ne.u64 %p, %rd2, 0; @%p bra READ;\n"
    "st.global.u32 [%rd4], %r0; ret;\n"
    "READ: ld.global.u32 %r2, [%rd4]; xor.b32 %r2, %r2, %r0;\n"
    "mad.lo.u64 %rd4, %rd3, 4, %rd2; st.global.u32 [%rd4], %r2; ret;\n}\n";

static CUfunction kernel;
static CUdeviceptr results;
static struct {
    block of;
    const char *when;
} reads[MOST_READS];
static size_t read_count;

static void launch(const block *taken, CUdeviceptr seen) {
    uint64_t address = taken->address, stride = (taken->bytes - 4) / (SAMPLES - 1) / 4 * 4;
    uint32_t value = 0x5eed0000U + taken->written;
    void *arguments[] = {&address, &stride, &value, &seen};
    const int result = EXEMPT(
        cuLaunchKernel(kernel, 1, 1, 1, SAMPLES, 1, 1, 0, taken->request.stream, arguments, NULL));
    EXPECT(!result, "a kernel cannot use %s: its launch gave %s", block_text(taken),
           vl_driver_error_name(result));
}

static block *allocate_for_kernel(void *stream, uint64_t bytes) {
    static unsigned char writes;
    block *taken = allocate_block_on(stream, bytes);
    taken->written = ++writes;
    launch(taken, 0);
    return taken;
}

static void queue_kernel_read(const block *taken, const char *when) {
    launch(taken, results + read_count * SAMPLES * sizeof(uint32_t));
    reads[read_count++] = (__typeof__(*reads)){*taken, when};
}

static void judge_kernel_reads(void) {
    uint32_t differences[MOST_READS][SAMPLES];
    const int result = copy_from_device(differences, results, read_count * sizeof *differences);
    EXPECT(!result, "kernels that used its blocks ended with %s", vl_driver_error_name(result));
    for (size_t i = 0; i < read_count * SAMPLES; i++)
        EXPECT_AS("early_reuse", !differences[i / SAMPLES][i % SAMPLES],
                  "a kernel that read %s %s found other data than its owner's kernel had written",
                  block_text(&reads[i / SAMPLES].of), reads[i / SAMPLES].when);
    EXPECT_AS("race", !race_seen(), "%s", race_seen());
    read_count = 0;
}

/* The subject's own work then runs as late as it may. */
static int hold_back_subjects_work(const vl_event *event) {
    if (!(operation_here() & (ALLOCATE | FREE)) ||
        !vl_point_in(event->point, VL_ONLY(LAUNCH) | VL_ONLY(MEMSET) | VL_ONLY(COPY)))
        return 0;
    vl_gate_begin_exempt();
    hold_stream((void *)event->stream);
    vl_gate_end_exempt();
    return 0;
}

static void hand_over(uint64_t bytes, bool with_read_pending) {
    block *first = allocate_for_kernel(own_stream(0), bytes);
    if (with_read_pending) hold_stream(own_stream(0));
    queue_kernel_read(first, "before it was freed");
    free_written(first);
    for (unsigned i = 0; i < 4; i++) allocate_for_kernel(own_stream(1 - i / 2), bytes);
    if (!is_simulated()) usleep(GPU_MICROSECONDS); /* for the kernels that nothing holds back */
    synchronize();
    for (size_t i = 0; i < fixture.live_count; i++)
        queue_kernel_read(fixture.live[i], "once all work had ended");
    judge_kernel_reads();
    free_all_blocks();
    synchronize();
}

static void load_kernel(void) {
    CUmodule module = NULL;
    MUST_WORK(cuModuleLoadData(&module, source));
    MUST_WORK(cuModuleGetFunction(&kernel, module, "touch_block"));
    disown(results = occupy(VL_PAGE_BYTES));
    /* A real driver loads the code at its first launch, and waits for the device to do so. */
    launch(&(block){.address = results, .bytes = VL_KIB}, 0);
    synchronize();
}

static void through_kernels(void) {
    static const uint64_t sizes[] = {1000, 300 * VL_KIB, 6 * VL_MIB};
    static const vl_watcher watcher = {.before = hold_back_subjects_work};
    own_stream(0);
    load_kernel();
    watch_order();
    be_hasty();
    create();
    free_block(allocate_block(sizes[0])); /* which loads the subject's own kernels */
    synchronize();
    for (int holds_subject = 0; holds_subject <= 1; holds_subject++) {
        if (holds_subject) add_watcher(&watcher);
        for (size_t i = 0; i < VL_COUNT(sizes); i++)
            hand_over(sizes[i], !holds_subject && declares(VL_CAP_STREAMS));
    }
}

const test_case kernel_cases[] = {{"alloc.kernel.data", MUST, DEVICE_ONLY, through_kernels,
                                   "A kernel on a block's stream finds what the last one wrote, "
                                   "whatever work the allocator queues on that memory itself."},
                                  {0}};
