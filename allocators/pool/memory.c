/* All that the pool holds from the driver: pages, reserved addresses, and mappings between them. */
#include "state.h"

#include <string.h>

#define HOME_REGION (32768 * MIB)
#define OTHER_REGION (2048 * MIB)

vl_status pool_create_page(heap *owner, uint64_t bytes, page **made, vl_error *error) {
    device *on = owner->device;
    const CUmemAllocationProp properties = {
        .type = CU_MEM_ALLOCATION_TYPE_PINNED,
        .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = on->ordinal}};
    page *created = pool_new(on->pool, sizeof *created);
    if (!created) return pool_host_is_full(error);
    *created = (page){.next = on->pages, .bytes = bytes, .owner = owner};
    const vl_status status = CHECKED(cuMemCreate, &created->handle, bytes, &properties, 0);
    if (status != VL_OK) {
        pool_delete(on->pool, created);
        return status;
    }
    on->pages = *made = created;
    on->page_count++;
    on->reserved += bytes;
    on->peak_reserved = pool_max(on->peak_reserved, on->reserved);
    return VL_OK;
}

/* The number of mappings that start at the address or below it. */
static size_t mappings_up_to(const device *on, uint64_t address) {
    size_t low = 0, high = on->mappings.count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (on->mappings.at[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

mapping *pool_mapping_at(const device *on, uint64_t address) {
    const size_t count = mappings_up_to(on, address);
    mapping *below = count ? &on->mappings.at[count - 1] : NULL;
    return below && address - below->address < below->page->bytes ? below : NULL;
}

/* A region's last granule stays empty, so that no block ever lies across two regions. */
static region *region_with_room(const heap *of, bool of_aliases, uint64_t bytes) {
    region *found = of->device->regions;
    while (found && (found->filler != of || found->of_aliases != of_aliases)) found = found->next;
    return found && bytes < found->bytes - found->used ? found : NULL;
}

uint64_t pool_frontier(const heap *of, uint64_t bytes) {
    const region *filled = region_with_room(of, false, bytes);
    return filled ? filled->address + filled->used : 0;
}

static vl_status add_region(heap *filler, bool of_aliases, uint64_t bytes, region **added,
                            vl_error *error) {
    device *on = filler->device;
    CUdeviceptr address = 0;
    /* The end of a region is a gap in its heap, which matters most to a large heap's homes. */
    const bool matters = !of_aliases && !filler->key.small && !filler->graph;
    const uint64_t spare = matters ? pool_max(HOME_REGION, 4 * on->reserved) : OTHER_REGION;
    region *made = pool_new(on->pool, sizeof *made);
    if (!made) return pool_host_is_full(error);
    vl_status status = CHECKED(cuMemAddressReserve, &address, bytes + spare, GRANULE, 0, 0);
    bytes += status == VL_OK ? spare : GRANULE; /* addresses run short under `ulimit -v` */
    if (status == VL_ERR_OOM) status = CHECKED(cuMemAddressReserve, &address, bytes, GRANULE, 0, 0);
    if (status != VL_OK) {
        pool_delete(on->pool, made);
        return status;
    }
    *made = (region){.next = on->regions,
                     .address = address,
                     .bytes = bytes,
                     .filler = filler,
                     .of_aliases = of_aliases};
    on->regions = *added = made;
    return VL_OK;
}

vl_status pool_map(heap *owner, page *const *pages, size_t count, bool as_aliases,
                   uint64_t *address, vl_error *error) {
    device *on = owner->device;
    uint64_t bytes = 0;
    for (size_t i = 0; i < count; i++) bytes += pages[i]->bytes;
    if (!MAKE_ROOM(on, on->mappings, on->mappings.count + count)) return pool_host_is_full(error);
    region *filled = region_with_room(owner, as_aliases, bytes);
    vl_status status = filled ? VL_OK : add_region(owner, as_aliases, bytes, &filled, error);
    if (status != VL_OK) return status;

    *address = filled->address + filled->used;
    size_t mapped = 0;
    for (uint64_t next = *address; mapped < count; next += pages[mapped++]->bytes) {
        status = CHECKED(cuMemMap, next, pages[mapped]->bytes, 0, pages[mapped]->handle, 0);
        if (status != VL_OK) break;
        if (!as_aliases) pages[mapped]->home = next;
    }
    if (status == VL_OK)
        status = CHECKED(cuMemSetAccess, *address, bytes, on->access, on->access_count);

    const size_t position = mappings_up_to(on, *address);
    mapping *entered = &on->mappings.at[position];
    memmove(entered + mapped, entered, (on->mappings.count - position) * sizeof *entered);
    for (size_t i = 0; i < mapped; i++) {
        entered[i] = (mapping){.address = filled->address + filled->used,
                               .page = pages[i],
                               .region = filled,
                               .doomed = status != VL_OK};
        filled->used += pages[i]->bytes;
        pages[i]->mapping_count++;
    }
    filled->mapping_count += mapped;
    on->mappings.count += mapped;
    on->mappings_made += mapped;
    return status;
}

/* Keeps the first failure. */
static bool gave_back(CUresult result, const char *call, vl_status *status, vl_error *error) {
    if (*status == VL_OK) *status = pool_check(result, call, error);
    return result == CUDA_SUCCESS;
}

vl_status pool_sweep(device *on, vl_error *error) {
    vl_status status = VL_OK;
    size_t kept = 0;
    for (size_t i = 0; i < on->mappings.count; i++) {
        mapping next = on->mappings.at[i];
        next.doomed |= !next.page->owner;
        if (next.doomed && gave_back(driver.cuMemUnmap(next.address, next.page->bytes),
                                     "cuMemUnmap", &status, error)) {
            next.page->mapping_count--;
            next.region->mapping_count--;
        } else {
            on->mappings.at[kept++] = next;
        }
    }
    on->mappings.count = kept;

    for (page **link = &on->pages, *next = NULL; (next = *link);) {
        if (next->owner || next->mapping_count ||
            !gave_back(driver.cuMemRelease(next->handle), "cuMemRelease", &status, error)) {
            link = &next->next;
            continue;
        }
        *link = next->next;
        on->page_count--;
        on->reserved -= next->bytes;
        pool_delete(on->pool, next);
    }
    for (region **link = &on->regions, *next = NULL; (next = *link);) {
        if (next->mapping_count || !gave_back(driver.cuMemAddressFree(next->address, next->bytes),
                                              "cuMemAddressFree", &status, error)) {
            link = &next->next;
            continue;
        }
        *link = next->next;
        pool_delete(on->pool, next);
    }
    return status;
}
