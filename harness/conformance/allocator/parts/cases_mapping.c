/* Growth by mapping. */
#include "interfaces/control_table.h"
#include "parts.h"

#include <cuda.h>
#include <vramlab/virtual_memory.h>

#define MAPPING_POINTS                                                                             \
    (VL_ALLOC_POINTS | VL_ONLY(VMM_RESERVE) | VL_ONLY(VMM_MAP) | VL_ONLY(VMM_ACCESS) |             \
     VL_ONLY(VMM_UNMAP) | VL_ONLY(FREE_VMM) | VL_ONLY(VMM_UNRESERVE))
#define ON "use_virtual_memory_auto_growth=true"

static void start(void) { start_part(LIBRARY(vl_virtual_memory_ops)(), NULL); }

static vl_resource range(void) {
    size_t position = 0;
    const vl_resource *next = NULL;
    while ((next = next_held(&position)) && next->kind != VL_KIND_RESERVATION) continue;
    EXPECT(next, "no range of addresses is reserved");
    return *next;
}

static uint64_t offset_of(const block *taken) { return taken->address - range().key; }

static void expect_growth_by(const char *const *options, vl_point point, const char *state) {
    start_facade(options);
    disarm();
    free_allocation(allocate_at(DEVICE_0, 1000, NULL));
    EXPECT(calls.made[point] == 1 && calls_made(VL_ALLOC_POINTS) == 1,
           "%s, the facade should grow by %s", state, vl_point_name(point));
}

static void selects(void) {
    expect_growth_by(NULL, VL_POINT_ALLOC_DEVICE, "by default");
    expect_growth_by(OPTIONS(ON), VL_POINT_ALLOC_VMM, "with the option on");
    expect_growth_by(OPTIONS(ON, "use_stream_safe_cuda_allocator=false"), VL_POINT_ALLOC_VMM,
                     "with the option on and one pool");
    expect_growth_by(OPTIONS(ON, "allocator_strategy=naive_best_fit", "initial_gpu_memory_in_mb=2"),
                     VL_POINT_ALLOC_DEVICE, "under another strategy");
    fail_all(VL_ONLY(DEVICE_QUERY), 0);
    expect_growth_by(OPTIONS(ON), VL_POINT_ALLOC_DEVICE, "when the query for support fails");
}

static void selects_without_support(void) {
    start_cuda();
    if (!model_controls())
        UNSUPPORTED("it needs a device that cannot map memory; --backend sim has one");
    model_controls()->set_attribute(CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, 0);
    expect_growth_by(OPTIONS(ON), VL_POINT_ALLOC_DEVICE, "on a device that cannot map memory");
}

static void expect_inside(block *taken) {
    EXPECT(offset_of(taken) <= range().bytes - taken->bytes, "%s is outside the range",
           block_text(taken));
}

static void reserves(void) {
    set_card_bytes(CARD_BYTES - VL_MIB);
    start();
    EXPECT(!resources_held().count[VL_KIND_RESERVATION],
           "addresses were reserved before the first request");
    allocate_block(1);
    expect_bytes(range().bytes, vl_round_up(total_bytes(), VL_PAGE_BYTES), "the range");
    expect_bytes(resources_held().charged, VL_PAGE_BYTES,
                 "after a request for 1 byte, the memory taken");
    churn(300, 24, expect_inside);
    EXPECT(the_outcome->calls[VL_POINT_VMM_RESERVE].made == 1, "more than one range was reserved");
}

static void extends(void) {
    unsigned long long access = 0;
    if (is_simulated()) need_devices(2);
    start();
    trace_cuda_calls(MAPPING_POINTS);
    allocate_block(2 * VL_MIB);
    expect_cuda_calls("vmm.reserve alloc.vmm vmm.map vmm.access", "the first request");
    expect_bytes(resources_held().memory[0], 2 * VL_MIB, "what 2 MiB maps");
    block *second = allocate_block(2 * VL_MIB + 1);
    expect_bytes(resources_held().memory[0], 6 * VL_MIB, "what 2 MiB and 2 MiB + 1 map");
    for (int peer = 1; peer < device_count(); peer++) {
        int capable = 0;
        MUST_WORK(cuDeviceCanAccessPeer(&capable, peer, 0));
        MUST_WORK(cuMemGetAccess(&access,
                                 &(CUmemLocation){.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = peer},
                                 range().key));
        EXPECT(!capable || access == CU_MEM_ACCESS_FLAGS_PROT_READWRITE,
               "device %d, a peer, was given no access", peer);
    }
    allocate_block(2 * VL_MIB);
    free_block(second);
    release();
    expect_bytes(offset_of(allocate_block(6 * VL_MIB)), 8 * VL_MIB,
                 "the offset of a mapping too large for the first gap");
    expect_bytes(offset_of(allocate_block(2 * VL_MIB)), 2 * VL_MIB,
                 "the offset of a mapping that fits the first gap");
}

static void fits(void) {
    start();
    expect_bytes(offset_of(allocate_block(1)), 2 * VL_MIB - 256,
                 "the offset of 1 byte in a new mapping");
    free_all_blocks();
    allocate_block(2 * VL_MIB);
    allocate_block(2 * VL_MIB);
    allocate_block(2 * VL_MIB);
    block *last = allocate_block(2 * VL_MIB);
    free_block(fixture.live[0]);
    free_block(fixture.live[0]);
    free_block(last);
    expect_bytes(offset_of(allocate_block(VL_MIB)), 7 * VL_MIB,
                 "between holes of 4 MiB and 2 MiB, the offset of 1 MiB");
    fill(allocate_block(4 * VL_MIB));
    expect_bytes(resources_held().memory[0], 8 * VL_MIB,
                 "after two free mappings of 2 MiB have served 4 MiB, the memory held");
}

static void unwinds(void) {
    static const vl_point steps[] = {VL_POINT_ALLOC_VMM, VL_POINT_VMM_MAP, VL_POINT_VMM_ACCESS};
    leave_room(64 * VL_MIB);
    start();
    allocate_block(2 * VL_MIB);
    for (size_t i = 0; i < 2 * VL_COUNT(steps); i++) {
        const held_resources before = resources_held();
        fail_all(VL_POINT_BIT(steps[i / 2]), i % 2 ? CUDA_ERROR_UNKNOWN : 0);
        EXPECT(!try_allocate_block(2 * VL_MIB), "a request succeeded without one of its steps");
        disarm();
        const held_resources after = resources_held();
        EXPECT(!excess_text(&after, &before), "a failed request left %s",
               excess_text(&after, &before));
        expect_bytes(offset_of(allocate_block(2 * VL_MIB)), 2 * VL_MIB * (i + 1),
                     "after a failed request, the offset of the next");
    }
    the_outcome->activity[0] = '\0';
    set_card_bytes(CARD_BYTES);
    EXPECT(try_impossible(range().bytes) == VL_ERR_OOM,
           "an exhausted range should be OOM, but gave %s", status_text(&fixture.last));
}

static void releases(void) {
    const uint64_t room = 128 * VL_MIB;
    leave_room(room);
    start();
    block *three[] = {allocate_block(2 * VL_MIB), allocate_block(4 * VL_MIB),
                      allocate_block(2 * VL_MIB)};
    free_block(three[1]);
    trace_cuda_calls(MAPPING_POINTS);
    release();
    expect_cuda_calls("vmm.unmap free.vmm", "a release with one idle mapping");
    expect_bytes(resources_held().charged, 4 * VL_MIB, "after it, the memory taken");
    free_all_blocks();
    for (uint64_t cycled = 0; cycled < 10 * room; cycled += room) {
        release();
        free_block(allocate_block(room / 2));
        EXPECT(try_allocate_block(room), "all of the device was refused (%s), with nothing live",
               status_text(&fixture.last));
        free_all_blocks();
    }
    trace_cuda_calls(MAPPING_POINTS);
    destroy();
    expect_cuda_calls("vmm.unmap free.vmm vmm.unreserve", "destroy");
}

const test_case mapping_cases[] = {
    {"vmm.select", MUST, ALWAYS, selects,
     "The facade maps only under auto_growth with the option on, and falls back if the query "
     "fails."},
    {"vmm.select/unsupported", MUST, ALWAYS, selects_without_support,
     "It falls back on a device that cannot map memory."},
    {"vmm.reserve", MUST, ALWAYS, reserves,
     "The first request reserves one range of the device's size, and all blocks lie in it."},
    {"vmm.extend", MUST, ALWAYS, extends,
     "A miss creates, maps and grants access to the rounded request, at the lowest gap that fits."},
    {"vmm.fit", MUST, ALWAYS, fits,
     "Blocks are placed as by auto-growth, and merge across mappings."},
    {"vmm.unwind", MUST, ALWAYS, unwinds,
     "A failed step undoes those before it and uses up no addresses; an exhausted range is OOM."},
    {"vmm.release", MUST, ALWAYS, releases,
     "Release and out-of-memory unmap idle mappings and reuse their gaps; destroy frees the range "
     "last."},
    {0}};
