/* How many of a kernel's blocks fit on a multiprocessor. Hardware hands out registers by the warp,
 * from four banks, and shared memory in steps. */
#include "profile.h"

enum { WARP = 32, REGISTER_STEP = 256, REGISTER_BANKS = 4, SHARED_STEP = 128 };

/* In 32 bits, since wider division is slow and this runs for every kernel. */
static uint32_t round_up(uint64_t value, uint32_t step) {
    return (uint32_t)profiler_min(value + step - 1, UINT32_MAX) / step * step;
}

double kernel_occupancy(const vl_kernel_details *kernel, const vl_profile_device *device) {
    const uint64_t plane = profiler_min((uint64_t)kernel->block[0] * kernel->block[1], UINT32_MAX);
    const uint64_t threads = plane * kernel->block[2];
    if (!threads || threads > device->threads || !device->registers || !device->shared_bytes)
        return 0;
    const uint32_t warps = round_up(threads, WARP) / WARP;
    const uint32_t warp_registers = round_up((uint64_t)kernel->registers * WARP, REGISTER_STEP);
    const uint32_t shared = round_up((uint64_t)kernel->static_shared + kernel->dynamic_shared +
                                         device->reserved_shared_bytes,
                                     SHARED_STEP);
    uint32_t resident_warps = device->threads / WARP;
    if (warp_registers)
        resident_warps = profiler_min(
            resident_warps,
            (uint64_t)(device->registers / REGISTER_BANKS / warp_registers) * REGISTER_BANKS);
    uint32_t blocks = profiler_min(device->blocks, resident_warps / warps);
    if (shared) blocks = profiler_min(blocks, device->shared_bytes / shared);
    return vl_profile_occupancy(blocks, (uint32_t)threads, device->threads);
}
