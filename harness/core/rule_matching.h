/* Applies the session's rules, and the scopes', to one call. */
#ifndef VL_RULE_MATCHING_H
#define VL_RULE_MATCHING_H

#include "event.h"

/* Counts the call, numbers it if it is an allocation, and returns the error to inject or 0. The
 * caller holds no lock. */
int vl_apply_rules(vl_event *event);

/* For a call that no rule can match. */
void vl_number_allocation(vl_event *event);

#endif
