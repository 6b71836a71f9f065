/* Stopping a thread at a chosen call; <vramlab/control.h> has the contract. */
#ifndef VL_PAUSE_H
#define VL_PAUSE_H

#include "points.h"

#include <vramlab/control.h>

extern _Atomic vl_point_set vl_paused_points;

vl_status vl_pause_create(const char *point, vl_pause **pause, vl_error *error);
bool vl_pause_wait(vl_pause *pause, unsigned milliseconds);
void vl_pause_end(vl_pause *pause);
/* Blocks the calling thread if a pause is waiting for it. */
void vl_pause_reach(unsigned point);

#endif
