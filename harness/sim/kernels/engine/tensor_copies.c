/* Copies of a box between shared memory and a tensor that a tensor map describes. */
#include "engine.h"

static vl_tensor_map read_map(warp *on, const instruction *in, unsigned lane, uint64_t address) {
    vl_tensor_map map;
    for (size_t done = 0; done < sizeof map; done += 8)
        memcpy((char *)&map + done,
               locate(on, in, lane, SPACE_GENERIC, address + done, 8, ACCESS_READ), 8);
    return map;
}

/* False where the element lies outside the tensor. */
static bool find_element(const vl_tensor_map *map, const int32_t *corner, uint64_t index,
                         uint64_t *address) {
    bool is_inside = true;
    *address = map->address;
    for (unsigned axis = 0; axis < map->rank; index /= map->box[axis++]) {
        const uint64_t place = (uint64_t)(int64_t)corner[axis] + index % map->box[axis];
        is_inside &= place < map->sizes[axis];
        *address += place * map->strides[axis];
    }
    return is_inside;
}

uint32_t copy_tensor(warp *on, const instruction *in, unsigned lane) {
    const bool is_inwards = in->space == SPACE_SHARED;
    const uint64_t first = address_in(on, in, 0, lane), second = input(on, in, 1, 0, lane);
    const vl_tensor_map map = read_map(on, in, lane, is_inwards ? second : first);
    const uint64_t tile = is_inwards ? first : second, bytes = map.strides[0];
    int32_t corner[VL_MOST_TENSOR_DIMENSIONS];
    uint64_t count = 1, address = 0;
    for (unsigned axis = 0; axis < vl_min(map.rank, VL_COUNT(corner)); axis++) {
        corner[axis] = (int32_t)input(on, in, is_inwards, 1 + axis, lane);
        count = vl_multiply(count, map.box[axis]);
    }
    if (map.rank - 1U >= VL_COUNT(corner) || map.rank + 1U != group_size(in, is_inwards) ||
        bytes - 1 >= 8 || bytes & (bytes - 1) || count > VL_MIB || map.swizzle > 3)
        stop_for_lack(on, "this kind of tensor map");
    if (tile % 128) locate(on, in, lane, SPACE_SHARED, tile, 128, ACCESS_READ); /* it faults */
    for (uint64_t i = 0; i < count; i++) {
        const bool is_inside = find_element(&map, corner, i, &address);
        uint64_t place = tile + i * bytes;
        place ^= low_bits(place >> 7, map.swizzle) << 4;
        unsigned char *near = locate(on, in, lane, SPACE_SHARED, place, (unsigned)bytes,
                                     is_inwards ? ACCESS_WRITE : ACCESS_READ);
        unsigned char *far = !is_inside
                                 ? NULL
                                 : locate(on, in, lane, SPACE_GLOBAL, address, (unsigned)bytes,
                                          is_inwards ? ACCESS_READ : ACCESS_WRITE);
        if (far) memmove(is_inwards ? near : far, is_inwards ? far : near, bytes);
        if (!far && is_inwards) memset(near, 0, bytes);
    }
    charge(on, 12 * count);
    return (uint32_t)(count * bytes);
}
