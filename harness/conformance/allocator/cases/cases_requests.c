/* What a caller may put in a request, rightly or wrongly: alignments, devices and pointers. */
#include "conformance/framework/threads.h"
#include "interfaces/control_table.h"
#include "conformance/allocator/pending_reads.h"

#include <limits.h>

static void take_aligned(uint64_t bytes) {
    block *taken = take(bytes);
    EXPECT(taken->address % vl_max(bench.alignment, subject.ops.base_alignment) == 0,
           "%s is not aligned to the %zu bytes asked for", block_text(taken), bench.alignment);
    fill_ends(taken);
}

static void aligned_on_request(void) {
    const size_t most = vl_min(subject.ops.max_alignment, 64 * VL_MIB);
    bench.uses_reported_sizes = true;
    start_cuda();
    if (model_controls() && subject.ops.base_alignment <= 256)
        model_controls()->set_placement(VL_PLACE_BARELY_ALIGNED);
    create();
    for (bench.alignment = 1; bench.alignment <= most; bench.alignment *= 2) {
        /* The same sizes each time, so that blocks cached under a weaker alignment are on offer. */
        const uint64_t sizes[] = {
            1, 700, 700, 5000, 3 * VL_MIB + 1, bench.alignment, bench.alignment + 1};
        for (size_t i = 0; i < VL_COUNT(sizes); i++) take_aligned(sizes[i]);
        give(bench.live[1]);
        take_aligned(700);
        expect_all_intact();
        while (bench.live_count > 1) give(bench.live[bench.live_count - 1]);
        EXPECT(try_impossible(SIZE_MAX - bench.alignment + 1) == VL_ERR_OOM &&
                   try_impossible(SIZE_MAX - bench.alignment - 255) == VL_ERR_OOM,
               "%s with an alignment of %zu should be OOM, but gave %s", step_text(&bench.last),
               bench.alignment, status_text(&bench.last));
    }
}

static void expect_alignment_refused(size_t alignment, vl_status expected) {
    step asked = {.operation = ALLOCATE, .request = request_for(1000)};
    asked.request.alignment = alignment;
    EXPECT(perform(asked) == expected, "an alignment of %zu should be %s, but gave %s", alignment,
           vl_status_name(expected), status_text(&bench.last));
    EXPECT(!calls_made(VL_ALL_POINTS & ~(VL_ONLY(HEAP) | VL_ONLY(DEVICE_GET))),
           "a request with an alignment of %zu reached CUDA", alignment);
}

static void bad_alignment(void) {
    create();
    for (int warm = 0; warm <= 1; warm++) {
        expect_alignment_refused(0, VL_ERR_INVALID);
        expect_alignment_refused(3, VL_ERR_INVALID);
        if (subject.ops.max_alignment > 384) expect_alignment_refused(384, VL_ERR_INVALID);
        expect_alignment_refused(192, VL_ERR_INVALID);
        if (subject.ops.max_alignment <= SIZE_MAX / 2)
            expect_alignment_refused(2 * subject.ops.max_alignment, VL_ERR_UNSUPPORTED);
        give(take(1000));
    }
}

static void expect_free_refused(vl_request request, vl_block given, const char *what) {
    vl_allocator_stats before = {0}, after = {0};
    set_activity("freeing %s", what);
    read_stats(&before);
    const vl_status status = perform((step){.operation = FREE, .request = request, .block = given});
    EXPECT(status == VL_ERR_INVALID || subject.bare, "the free should be INVALID, but gave %s",
           status_text(&bench.last));
    read_stats(&after);
    EXPECT(before.in_use_bytes == after.in_use_bytes, "the bytes in use went from %s to %s",
           size_text(before.in_use_bytes), size_text(after.in_use_bytes));
}

static void expect_no_harm(uint64_t bytes) {
    for (int i = 0; i < 4; i++) fill_ends(take(bytes));
    expect_all_intact();
}

static void free_twice(uint64_t bytes, bool neighbour_is_free, bool in_use) {
    block *three[] = {take(bytes), take(bytes), take(bytes)};
    const block was = *three[1];
    if (neighbour_is_free) give(three[0]);
    if (in_use) overwrite(three[1]);
    (in_use ? give_while_in_use : give)(three[1]);
    if (neighbour_is_free) give(three[2]);
    expect_free_refused(was.request, was.given, "a block for the second time");
    settle();
    expect_no_harm(bytes);
}

static void bad_pointer(void) {
    static char on_host[512];
    own_stream(0);
    const uint64_t foreign = occupy(VL_PAGE_BYTES);
    disown(foreign);
    create();
    for (uint64_t bytes = 1024; bytes <= 4 * VL_MIB; bytes *= 64) {
        for (int variant = 0; variant < 3; variant++) free_twice(bytes, variant == 1, variant == 2);
        const block *whole = bench.live[bench.live_count - 1];
        const uint64_t offsets[] = {1, 256, bytes / 2};
        for (size_t i = 0; i < VL_COUNT(offsets); i++) {
            vl_block inside = whole->given;
            inside.pointer = (char *)inside.pointer + offsets[i];
            expect_free_refused(whole->request, inside, "a pointer into a live block");
        }
        expect_free_refused(whole->request, (vl_block){(void *)foreign, bytes, 0},
                            "another's device memory");
        expect_free_refused(whole->request, (vl_block){on_host, bytes, 0},
                            "a pointer to the host's memory");
        EXPECT(holder_of(foreign), "another's device memory was given back to CUDA");
        expect_no_harm(bytes);
        give_all();
    }
    expect_clean_end();
}

static void expect_stats_by_device(void) {
    const int asked = bench.device;
    for (bench.device = 0; declares(VL_CAP_STATS) && bench.device < 2; bench.device++) {
        vl_allocator_stats said = {0};
        uint64_t sum = 0;
        for (size_t i = 0; i < bench.live_count; i++)
            sum += bench.live[i]->request.device == bench.device ? bench.live[i]->given.bytes : 0;
        EXPECT(!read_stats(&said) || said.in_use_bytes == sum,
               "the statistics have %s in use on device %d, but its live blocks come to %s",
               size_text(said.in_use_bytes), bench.device, size_text(sum));
    }
    bench.device = asked;
}

/* An event or a default stream belongs to the device that was current, not to the block's. */
static void keep_order_on_other_device(void) {
    bench.device = 1;
    set_activity("using streams of device 1 with device 0 current");
    for (int i = 0; i < 2; i++) {
        block *taken = take_and_write(i ? own_stream(0) : NULL, VL_MIB);
        if (declares(VL_CAP_STREAMS)) read_later(taken, taken->request.stream);
        give_written(taken);
        tempt_reuse(own_stream(1), VL_MIB);
        give_while_in_use(take_and_write(own_stream(2), VL_MIB));
        tempt_reuse(own_stream(2), VL_MIB);
        release();
        settle();
        give_all();
    }
}

static void placed(void) {
    static const uint64_t sizes[] = {1000, VL_MIB, 5 * VL_MIB};
    need_devices(2);
    create();
    for (unsigned i = 0; i < 16 * VL_COUNT(sizes); i++) {
        bench.device = (int)(i & 1);
        use_device((int)(i >> 1 & 1));
        set_activity("asking for device %d with device %u current", bench.device, i >> 1 & 1);
        block *taken = take(sizes[i / 16]);
        expect_stats_by_device();
        use_device((int)(i >> 2 & 1));
        if (i % 16 < 12) give(taken);
    }
    use_device(0);
    give_all();
    keep_order_on_other_device();
    expect_clean_end();
}

static void invalid_device(void) {
    const int count = device_count();
    const int ordinals[] = {-1, count, -2, count + 1000, INT_MAX, INT_MIN};
    create();
    for (size_t i = 0; i < 2 * VL_COUNT(ordinals); i++) {
        bench.device = ordinals[i % VL_COUNT(ordinals)];
        set_activity("asking for device %d of %d", bench.device, count);
        const vl_status status = try_impossible(1000);
        EXPECT(status == VL_ERR_INVALID || status == VL_ERR_NOT_FOUND ||
                   (subject.bare && status != VL_OK),
               "the request should be INVALID or NOT_FOUND, but gave %s", status_text(&bench.last));
        bench.device = 0;
        if (i + 1 >= VL_COUNT(ordinals)) give(take(1000));
    }
}

const test_case request_cases[] = {
    {"alloc.free.bad_pointer", MUST, VL_CAP_CHECKS_FREE | ALSO_ELSEWHERE, bad_pointer,
     "A repeated, interior or foreign free is INVALID and harms nothing."},
    {"alloc.align.request", MUST, VL_CAP_ALIGN, aligned_on_request,
     "Each power of two up to the declared maximum is met, with the full size usable."},
    {"alloc.align.invalid", MUST, VL_CAP_ALIGN, bad_alignment,
     "An alignment that is no power of two is INVALID, a larger one than the maximum UNSUPPORTED, "
     "and neither reaches CUDA."},
    {"alloc.device.placed", MUST, VL_CAP_MULTI_DEVICE | DEVICE_ONLY, placed,
     "Memory comes from the device asked for, whichever is current, and caches never mix devices."},
    {"alloc.device.invalid", MUST, VL_CAP_MULTI_DEVICE | DEVICE_ONLY, invalid_device,
     "A negative or too large ordinal is INVALID or NOT_FOUND."},
    {0}};
