/* How many of a kernel's blocks fit on a multiprocessor. Hardware hands out registers by the warp,
 * from four banks, and shared memory in steps. */
#include "profile.h"

enum { WARP = 32, REGISTER_STEP = 256, REGISTER_BANKS = 4, SHARED_STEP = 128 };

static uint64_t round_up(uint64_t value, uint64_t step) { return (value + step - 1) / step * step; }

double kernel_occupancy(const vl_kernel_details *kernel, const vl_profile_device *device) {
    const uint64_t plane = least((uint64_t)kernel->block[0] * kernel->block[1], UINT32_MAX);
    const uint64_t threads = plane * kernel->block[2];
    if (!threads || threads > device->threads || !device->registers || !device->shared_bytes)
        return 0;
    const uint64_t warps = round_up(threads, WARP) / WARP;
    const uint64_t warp_registers = round_up((uint64_t)kernel->registers * WARP, REGISTER_STEP);
    const uint64_t shared = round_up((uint64_t)kernel->static_shared + kernel->dynamic_shared +
                                         device->reserved_shared_bytes,
                                     SHARED_STEP);
    uint64_t blocks = least(device->blocks, device->threads / WARP / warps);
    if (warp_registers)
        blocks = least(blocks, device->registers / REGISTER_BANKS / warp_registers *
                                   REGISTER_BANKS / warps);
    if (shared) blocks = least(blocks, device->shared_bytes / shared);
    return vl_profile_occupancy((uint32_t)blocks, (uint32_t)threads, device->threads);
}
