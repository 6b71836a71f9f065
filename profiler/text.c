/* Events' names and statistics. */
#include "event_list.h"

#include <inttypes.h>
#include <locale.h>
#include <stdio.h>

void vl_profile_event_init(vl_profile_event *event) {
    memset(event, 0, sizeof *event);
    event->name = event->annotation = event->nvtx_range = "";
    event->correlation_id = event->channel_id = VL_UNKNOWN_32;
    event->thread = event->context = event->stream = VL_UNKNOWN_64;
}

const char *vl_profile_type_name(uint32_t type) {
    static const char *const names[] = {"",
                                        "Compute",
                                        "MemcpyH2D",
                                        "MemcpyD2H",
                                        "MemcpyD2D",
                                        "MemcpyP2P",
                                        "MemcpyOther",
                                        "MemoryAlloc",
                                        "Overhead",
                                        "UnifiedMemory",
                                        "MemoryFree",
                                        "Memset",
                                        "MemoryResidency",
                                        "HostRegister",
                                        "HostUnregister",
                                        "CudaGraph",
                                        "ThreadMarkerRange",
                                        "ThreadMarkerStart",
                                        "ThreadMarkerEnd",
                                        "CudaGraphNodeMap",
                                        "MarkerData",
                                        "Environment"};
    return type < COUNT(names) ? names[type] : type == VL_PROFILE_GENERIC ? "Generic" : "";
}

const char *vl_profile_memory_kind_name(int kind) {
    static const char *const names[] = {"unknown", "pageable", "pinned",        "device",
                                        "array",   "managed",  "device_static", "managed_static"};
    return names[(unsigned)kind < COUNT(names) ? kind : 0];
}

const char *vl_drop_reason_name(uint32_t reason) {
    static const char *const names[VL_DROP_REASONS] = {"call_limit",   "record_limit", "buffer",
                                                       "driver",       "bad_device",   "bad_time",
                                                       "stray_marker", "no_memory",    "corrupt"};
    return reason < VL_DROP_REASONS ? names[reason] : NULL;
}

double vl_profile_occupancy(uint32_t resident_blocks, uint32_t block_threads,
                            uint32_t thread_limit) {
    return thread_limit ? 100.0 * resident_blocks * block_threads / thread_limit : 0;
}

static void describe_kernel(const vl_kernel_details *kernel, char *text, size_t bytes) {
    /* The program's locale may have a decimal comma. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL), before = uselocale(plain);
    snprintf(text, bytes,
             "regs:%u static_shared:%u dynamic_shared:%u grid:%u,%u,%u block:%u,%u,%u occ_pct:%g",
             kernel->registers, kernel->static_shared, kernel->dynamic_shared, kernel->grid[0],
             kernel->grid[1], kernel->grid[2], kernel->block[0], kernel->block[1], kernel->block[2],
             kernel->occupancy);
    uselocale(before);
    if (plain) freelocale(plain);
}

static void describe_memory(const vl_profile_event *event, char *text, size_t bytes) {
    const vl_memory_details *memory = &event->details.memory;
    char more[32] = "";
    if (event->type == VL_PROFILE_MEMSET) snprintf(more, sizeof more, " async:%d", !!memory->async);
    if (event->type == VL_PROFILE_MEMORY_RESIDENCY)
        snprintf(more, sizeof more, " addr:0x%016" PRIx64, memory->address);
    snprintf(text, bytes, "kind:%s num_bytes:%" PRIu64 "%s",
             vl_profile_memory_kind_name(memory->kind), memory->bytes, more);
}

void vl_profile_describe(const vl_profile_event *event, char *text, size_t bytes) {
    const vl_copy_details *copy = &event->details.copy;
    const uint32_t type = event->type;
    if (type == VL_PROFILE_KERNEL && event->source == VL_SOURCE_ACTIVITY)
        describe_kernel(&event->details.kernel, text, bytes);
    else if (is_copy(type) || type == VL_PROFILE_UNIFIED_MEMORY)
        snprintf(text, bytes, "kind_src:%s kind_dst:%s size:%" PRIu64 " dest:%u async:%d",
                 vl_profile_memory_kind_name(copy->source_kind),
                 vl_profile_memory_kind_name(copy->destination_kind), copy->bytes,
                 copy->destination, !!copy->async);
    else if (type == VL_PROFILE_MEMORY_ALLOC || type == VL_PROFILE_MEMORY_FREE ||
             type == VL_PROFILE_MEMSET || type == VL_PROFILE_MEMORY_RESIDENCY)
        describe_memory(event, text, bytes);
    else if (bytes)
        *text = '\0';
}
