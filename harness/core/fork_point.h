/* A warm start: the program stops, and is copied there once for each trial. harness/copier/ does
 * the copying.
 *
 * A copy uses the same session, capture and output pipes. That is sound because the original is
 * stopped meanwhile, and trials/copies/ puts the files back after each copy. */
#ifndef VL_FORK_POINT_H
#define VL_FORK_POINT_H

#include "session.h"

typedef struct vl_copier {
    void (*freeze)(void); /* stops the other threads */
    /* Obeys vramlab's orders on `line`, and lets the threads go on. */
    void (*stop)(int line, void (*in_copy)(void));
} vl_copier;

VL_API void vl_set_copier(const vl_copier *copier);

/* Stops if the session's next stop is this one. Returns in each copy, and at last in the original.
 * The caller holds no lock of the core's. */
void vl_stop_for_trials(uint64_t stop);

/* The rest is for vramlab's side, while the program stands still. */

/* `saved` needs vl_session_bytes(). */
VL_API size_t vl_session_bytes(void);
VL_API void vl_session_save(const vl_session *session, vl_session *saved);
VL_API void vl_session_restore(vl_session *session, const vl_session *saved);
/* Puts these rules in the place of the session's, with `matched` calls counted for
 * those that name the first one's stack. */
VL_API vl_status vl_session_replace_rules(vl_session *session, const char *const *rules,
                                          size_t count, uint64_t matched, vl_error *error);
VL_API void vl_session_set_stop(vl_session *session, uint64_t stop);

#endif
