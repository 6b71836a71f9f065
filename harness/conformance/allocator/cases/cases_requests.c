/* What a caller may put in a request, rightly or wrongly: alignments, devices and pointers. */
#include "conformance/allocator/interleave.h"
#include "conformance/allocator/pending_reads.h"
#include "interfaces/control_table.h"

#include <limits.h>

static void allocate_aligned(uint64_t bytes) {
    block *taken = allocate_block(bytes);
    EXPECT_AS("misaligned",
              taken->address % vl_max(fixture.alignment, subject.ops.base_alignment) == 0,
              "%s is not aligned to the %zu bytes asked for", block_text(taken), fixture.alignment);
    fill_ends(taken);
}

static void aligned_on_request(void) {
    const size_t most = vl_min(subject.ops.max_alignment, 64 * VL_MIB);
    fixture.uses_reported_sizes = true;
    start_cuda();
    if (model_controls() && subject.ops.base_alignment <= 256)
        model_controls()->set_placement(VL_PLACE_BARELY_ALIGNED);
    create();
    for (fixture.alignment = 1; fixture.alignment <= most; fixture.alignment *= 2) {
        /* The same sizes each time, so that blocks cached under a weaker alignment are on offer. */
        const uint64_t sizes[] = {
            1, 700, 700, 5000, 3 * VL_MIB + 1, fixture.alignment, fixture.alignment + 1};
        for (size_t i = 0; i < VL_COUNT(sizes); i++) allocate_aligned(sizes[i]);
        free_block(fixture.live[1]);
        allocate_aligned(700);
        expect_all_intact();
        while (fixture.live_count > 1) free_block(fixture.live[fixture.live_count - 1]);
        EXPECT(try_impossible(SIZE_MAX - fixture.alignment + 1) == VL_ERR_OOM &&
                   try_impossible(SIZE_MAX - fixture.alignment - 255) == VL_ERR_OOM,
               "%s with an alignment of %zu should be OOM, but gave %s", step_text(&fixture.last),
               fixture.alignment, status_text(&fixture.last));
    }
}

static void expect_alignment_refused(size_t alignment, vl_status expected) {
    step asked = {.operation = ALLOCATE, .request = request_for(1000)};
    asked.request.alignment = alignment;
    CHECK(perform(asked) == expected, "an alignment of %zu should be %s, but gave %s", alignment,
          vl_status_name(expected), status_text(&fixture.last));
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
        free_block(allocate_block(1000));
    }
}

static void expect_free_refused(vl_request request, vl_block given, const char *what) {
    vl_allocator_stats before = {0}, after = {0};
    set_activity("freeing %s", what);
    read_stats(&before);
    const vl_status status = perform((step){.operation = FREE, .request = request, .block = given});
    CHECK(status == VL_ERR_INVALID || subject.bare, "the free should be INVALID, but gave %s",
          status_text(&fixture.last));
    read_stats(&after);
    CHECK_AS("statistics", before.in_use_bytes == after.in_use_bytes,
             "the bytes in use went from %s to %s", size_text(before.in_use_bytes),
             size_text(after.in_use_bytes));
}

static void expect_no_harm(uint64_t bytes) {
    for (int i = 0; i < 4; i++) fill_ends(allocate_block(bytes));
    expect_all_intact();
}

static void free_twice(uint64_t bytes, bool neighbour_is_free, bool in_use) {
    block *three[] = {allocate_block(bytes), allocate_block(bytes), allocate_block(bytes)};
    const block was = *three[1];
    if (neighbour_is_free) free_block(three[0]);
    if (in_use) overwrite(three[1]);
    (in_use ? free_while_in_use : free_block)(three[1]);
    if (neighbour_is_free) free_block(three[2]);
    expect_free_refused(was.request, was.given, "a block for the second time");
    drain_and_check_reads();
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
        const block *whole = fixture.live[fixture.live_count - 1];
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
        free_all_blocks();
    }
    expect_clean_end();
}

static void expect_stats_by_device(void) {
    const int asked = fixture.device;
    for (fixture.device = 0; declares(VL_CAP_STATS) && fixture.device < 2; fixture.device++) {
        vl_allocator_stats said = {0};
        uint64_t sum = 0;
        for (size_t i = 0; i < fixture.live_count; i++)
            sum += fixture.live[i]->request.device == fixture.device ? fixture.live[i]->given.bytes
                                                                     : 0;
        CHECK_AS("statistics", !read_stats(&said) || said.in_use_bytes == sum,
                 "the statistics have %s in use on device %d, but its live blocks come to %s",
                 size_text(said.in_use_bytes), fixture.device, size_text(sum));
    }
    fixture.device = asked;
}

/* An event or a default stream belongs to the device that was current, not to the block's. */
static void keep_order_on_other_device(void) {
    fixture.device = 1;
    set_activity("using streams of device 1 with device 0 current");
    for (int i = 0; i < 2; i++) {
        block *taken = allocate_and_write(i ? own_stream(0) : NULL, VL_MIB);
        if (declares(VL_CAP_STREAMS)) read_later(taken, taken->request.stream);
        free_written(taken);
        allocate_to_provoke_reuse(own_stream(1), VL_MIB);
        free_while_in_use(allocate_and_write(own_stream(2), VL_MIB));
        allocate_to_provoke_reuse(own_stream(2), VL_MIB);
        release();
        drain_and_check_reads();
        free_all_blocks();
    }
}

static void placed(void) {
    static const uint64_t sizes[] = {1000, VL_MIB, 5 * VL_MIB};
    need_devices(2);
    create();
    for (unsigned i = 0; i < 16 * VL_COUNT(sizes); i++) {
        fixture.device = (int)(i & 1);
        use_device((int)(i >> 1 & 1));
        set_activity("asking for device %d with device %u current", fixture.device, i >> 1 & 1);
        block *taken = allocate_block(sizes[i / 16]);
        expect_stats_by_device();
        use_device((int)(i >> 2 & 1));
        if (i % 16 < 12) free_block(taken);
    }
    use_device(0);
    free_all_blocks();
    keep_order_on_other_device();
    expect_clean_end();
}

static void invalid_device(void) {
    const int count = device_count();
    const int ordinals[] = {-1, count, -2, count + 1000, INT_MAX, INT_MIN};
    create();
    for (size_t i = 0; i < 2 * VL_COUNT(ordinals); i++) {
        fixture.device = ordinals[i % VL_COUNT(ordinals)];
        set_activity("asking for device %d of %d", fixture.device, count);
        const vl_status status = try_impossible(1000);
        CHECK(status == VL_ERR_INVALID || status == VL_ERR_NOT_FOUND ||
                  (subject.bare && status != VL_OK),
              "the request should be INVALID or NOT_FOUND, but gave %s",
              status_text(&fixture.last));
        fixture.device = 0;
        if (i + 1 >= VL_COUNT(ordinals)) free_block(allocate_block(1000));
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
    {"alloc.device.invalid", MUST, VL_CAP_MULTI_DEVICE | DEVICE_ONLY | GIVEN_ORDINAL,
     invalid_device, "A negative or too large ordinal is INVALID or NOT_FOUND."},
    {0}};
