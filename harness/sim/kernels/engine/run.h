/* The way into the engine, which runs one instruction at a time for all the lanes of a warp. */
#ifndef VL_ENGINE_RUN_H
#define VL_ENGINE_RUN_H

#include "sim/kernels/ptx/program.h"

/* Chooses how each instruction runs, and gives each value its place. */
void finish_program(program *decoded);
void run_or_repeat(const vl_launch *launch, vl_outcome *outcome);
void forget_runs_of(const vl_code *code);

#endif
