#include "reads.h"

#include "base/util.h"
#include "process.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

typedef struct known_read {
    vl_interned entry;
    vl_read_tally *tally;
} known_read;

static vl_intern_set reads; /* keys include the process's number, for the sake of a forked child */

static known_read *add_read(uint64_t key, const vl_read_tally *first, const char *cause) {
    const size_t length = strnlen(cause, VL_LONGEST_TEXT);
    vl_read_tally *draft = malloc(sizeof *first + length);
    known_read *known = draft ? malloc(sizeof *known) : NULL;
    if (known) {
        *draft = *first;
        memcpy(draft->cause, cause, length);
        known->tally =
            vl_capture_append(&vl_self.writer, VL_RECORD_READ, draft, sizeof *first + length);
        vl_intern_add(&reads, &known->entry, key);
    } else {
        vl_session_fail(vl_the_session, ENOMEM);
    }
    free(draft);
    return known;
}

static _Atomic int excuses;

void vl_excuse_reads(int change) { excuses += change; }

void vl_record_read(unsigned kind, const char *cause) {
    if (excuses) return;
    vl_process_join();
    /* Even with stacks off: the user's line is what makes the report of use. */
    const vl_origin *origin = vl_origin_here(&(vl_event){.point = VL_POINT_COPY, .device = -1});
    const uint32_t number = origin ? origin->tally->number : 0;
    vl_process_lock();
    const uint64_t now = vl_now_ns(), place = (uint64_t)vl_self.writer.process << 32 | number;
    const uint64_t key = vl_hash_step(vl_hash_step(vl_mix(place), kind), (uintptr_t)cause);
    const known_read *known = vl_intern_find(&reads, key);
    if (!known) known = add_read(key, &(vl_read_tally){number, kind, 0, now, now}, cause);
    if (known && known->tally) {
        known->tally->count++;
        known->tally->last_ns = now;
    }
    vl_process_unlock();
}
