/* The ledger as a test reads it. */
#include "scope.h"

#include "base/text.h"
#include "ledger.h"
#include "process.h"

#include <fnmatch.h>
#include <stdlib.h>

static bool is_on_host(unsigned kind) {
    return kind == VL_KIND_PINNED || kind == VL_KIND_REGISTERED;
}

void vl_ledger_sum(vl_ledger_totals *totals) {
    *totals = (vl_ledger_totals){0};
    vl_process_lock();
    for (unsigned kind = 0; kind < VL_KIND_CONTEXT; kind++) {
        const uint64_t count = vl_self.tally->held[kind].count;
        if (vl_kind_is_memory(kind)) {
            *(is_on_host(kind) ? &totals->host_blocks : &totals->device_blocks) += count;
            *(is_on_host(kind) ? &totals->host_bytes : &totals->device_bytes) +=
                vl_self.tally->held[kind].bytes;
        } else if (kind != VL_KIND_HANDLE) { /* which its physical memory stands for */
            totals->handles += count;
        }
    }
    vl_session_lock(vl_the_session);
    for (size_t i = 0; vl_self.share && i < VL_MAX_DEVICES; i++)
        totals->charged_bytes += vl_self.share->usage[i].held;
    vl_session_unlock(vl_the_session);
    vl_process_unlock();
}

static bool is_a_frameworks_own(const vl_origin *origin) {
    for (size_t i = 0; origin->in_framework && i < origin->frame_count; i++) {
        const char *file = vl_origin_text(origin->tally->frames[i].file);
        if (!fnmatch("*/lib@(cublas|cudnn|cufft|curand|cusolver|cusparse|nccl)*", file,
                     FNM_EXTMATCH))
            return true;
    }
    return origin->tally->for_cache;
}

void vl_ledger_sum_frameworks(vl_ledger_totals *totals) {
    *totals = (vl_ledger_totals){0};
    vl_process_lock();
    const bool has_tensors = vl_self.tally->tensors;
    for (const vl_resource *one = NULL;
         has_tensors && (one = vl_table_next(&vl_self.ledger, one));) {
        totals->handles += one->for_cache; /* PyTorch keeps a range that it failed to fill */
        if (!vl_kind_is_memory(one->kind) || !one->origin || !is_a_frameworks_own(one->origin))
            continue;
        *(is_on_host(one->kind) ? &totals->host_blocks : &totals->device_blocks) += 1;
        *(is_on_host(one->kind) ? &totals->host_bytes : &totals->device_bytes) += one->bytes;
    }
    vl_process_unlock();
}

static int by_age(const void *a, const void *b) {
    return ((const vl_resource *)a)->serial < ((const vl_resource *)b)->serial ? -1 : 1;
}

vl_status vl_ledger_entries(vl_ledger_entry *entries, size_t capacity, size_t *count,
                            vl_error *error) {
    static const char *const kinds[VL_KIND_CONTEXT] = {
        "device", "managed",  "pooled", "pinned", "registered", "reservation", "mapping",
        "array",  "physical", "handle", "event",  "stream",     "pool"};
    vl_resource *all = NULL;
    for (size_t room = 0; (*count = vl_ledger_list(all, room)) > room;) {
        free(all);
        room = *count;
        if (!(all = calloc(room, sizeof *all)))
            return vl_report(error, VL_ERR_OOM, "the host has no memory for the list");
    }
    if (!all) return VL_OK;
    qsort(all, *count, sizeof *all, by_age);
    for (size_t i = 0; i < vl_min(*count, capacity); i++)
        entries[i] = (vl_ledger_entry){kinds[all[i].kind], all[i].key, all[i].bytes, all[i].device};
    free(all);
    return VL_OK;
}

const vl_origin *vl_ledger_largest_since(uint64_t serial) {
    vl_process_lock();
    const vl_origin *origin = vl_table_largest_since(&vl_self.ledger, serial);
    vl_process_unlock();
    return origin;
}
