/* A capture's events as the steps of a history. */
#ifndef VL_REPLAY_CAPTURE_HISTORY_H
#define VL_REPLAY_CAPTURE_HISTORY_H

#include "from_capture.h"
#include "history.h"

/* More roles, as python/vramlab/memory/of_capture.py numbers them. */
enum { GRANTS = ROLE_COUNT, RETURNS, TRIMS, HISTORY_ROLE_COUNT };

/* Ends after the source's `stop_at_ns`, unless that is 0. With tensors, CUDA gives segments. */
VL_API row_problem vl_history_of_capture(const capture_source *source, uint32_t process, int device,
                                         bool has_tensors, const history_reader *reader);

/* When the last call that succeeded was made, in any process. */
VL_API row_problem vl_capture_last_success(const capture_source *source, uint64_t *time_ns);

#endif
