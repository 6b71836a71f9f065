#include "pinned.h"

#include "accounts.h"
#include "base/util.h"
#include "process.h"

static VL_THREAD_LOCAL uint64_t set_aside;

/* What a dead process had pinned must not count, so this reaps first. Needs the session's lock. */
static vl_pinning pinned_by_all(vl_session *session) {
    vl_pinning sum = {0};
    vl_session_reap(session, vl_self.share);
    for (uint32_t i = 0; i < session->share_count; i++) {
        sum.held += session->shares[i].pinned.held;
        sum.pending += session->shares[i].pinned.pending;
    }
    return sum;
}

VL_NOINLINE bool vl_pinned_reserve(vl_event *event) {
    vl_session *session = vl_the_session;
    if (!session->has_pinned_limit || !vl_self.share || event->call == VL_CALL_TENSOR) return true;
    vl_session_lock(session);
    const vl_pinning all = pinned_by_all(session);
    const uint64_t used = all.held + all.pending;
    const bool fits = event->bytes <= vl_subtract(session->pinned_limit, used);
    if (fits) vl_self.share->pinned.pending += set_aside = event->bytes;
    vl_session_unlock(session);
    if (fits) return true;
    event->cause = VL_CAUSE_LIMIT;
    event->device = -1;
    event->limit = session->pinned_limit;
    event->charged = used;
    event->wanted = event->bytes;
    return false;
}

VL_NOINLINE void vl_pinned_cancel(void) {
    if (!set_aside) return;
    vl_session_lock(vl_the_session);
    vl_self.share->pinned.pending -= set_aside;
    vl_session_unlock(vl_the_session);
    set_aside = 0;
}

VL_NOINLINE void vl_pinned_count(const vl_resource *resource, int direction) {
    vl_session *session = vl_the_session;
    if (!vl_kind_is_memory(resource->kind) || !vl_self.share) return;
    vl_session_lock(session);
    vl_pinning *own = &vl_self.share->pinned;
    own->held += (uint64_t)direction * resource->bytes;
    own->pending -= set_aside;
    set_aside = 0;
    if (direction > 0)
        session->pinned_peak = vl_max(session->pinned_peak, pinned_by_all(session).held);
    vl_accounts_note_charge(-1, own->held);
    vl_session_unlock(session);
}
