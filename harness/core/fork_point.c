#include "fork_point.h"

#include "base/util.h"
#include "crashes.h"
#include "process.h"
#include "session_socket.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static const vl_copier *the_copier;

void vl_set_copier(const vl_copier *copier) { the_copier = copier; }

static void in_copy(void) {
    vl_crashes_note_fork();
    vl_self.tally->pid = (uint64_t)getpid();
    if (vl_self.share) vl_self.share->pid = getpid();
}

void vl_stop_for_trials(uint64_t stop) {
    vl_session *session = vl_the_session;
    if (session->next_stop != stop ||
        !atomic_compare_exchange_strong(&session->next_stop, &stop, 0))
        return;
    const int earlier_errno = errno, line = the_copier ? vl_question_open() : -1;
    if (line < 0) return;
    /* No thread may stand still halfway through a change to the files that vramlab puts back. */
    vl_process_lock();
    vl_session_lock(session);
    the_copier->freeze();
    vl_session_unlock(session);
    vl_process_unlock();
    the_copier->stop(line, in_copy);
    errno = earlier_errno;
}

size_t vl_session_bytes(void) { return sizeof(vl_session); }

/* Most of a session is rules and shares that are not in use. */
static void copy_session(vl_session *to, const vl_session *from, size_t share_count) {
    enum { FIRST = offsetof(vl_session, simulated), REST = offsetof(vl_session, earlier_limits) };
    memcpy((char *)to + FIRST, (const char *)from + FIRST, offsetof(vl_session, rules) - FIRST);
    memcpy(to->rules, from->rules, from->rule_count * sizeof *to->rules);
    memcpy(to->shares, from->shares, share_count * sizeof *to->shares);
    memcpy((char *)to + REST, (const char *)from + REST, sizeof *to - REST);
}

void vl_session_save(const vl_session *session, vl_session *saved) {
    copy_session(saved, session, session->share_count);
}

void vl_session_restore(vl_session *session, const vl_session *saved) {
    copy_session(session, saved, vl_max(session->share_count, saved->share_count));
}

vl_status vl_session_replace_rules(vl_session *session, const char *const *rules, size_t count,
                                   uint64_t matched, vl_error *error) {
    vl_status status = VL_OK;
    session->rule_count = 0;
    session->armed_points = 0;
    for (size_t i = 0; i < count && status == VL_OK; i++)
        status = vl_session_arm(session, rules[i], error);
    for (size_t i = 0; i < session->rule_count; i++) {
        if (session->rules[i].rule.at == session->rules[0].rule.at)
            session->rules[i].matched = matched;
    }
    return status;
}

void vl_session_set_stop(vl_session *session, uint64_t stop) { session->next_stop = stop; }
