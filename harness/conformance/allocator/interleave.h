/* Several threads in one allocator, and what must hold once they have ended. */
#ifndef VL_ALLOCATOR_INTERLEAVE_H
#define VL_ALLOCATOR_INTERLEAVE_H

#include "conformance/framework/threads.h"

/* Runs `scenario` many times, on a fresh subject each time. Each time it is stopped just before or
 * after another of its calls to CUDA or the host allocator, while a helper runs `intruder` until
 * that ends or blocks. `judge` follows once both have ended, and must destroy the subject. Call it
 * before CUDA has started. */
void interleave(void (*scenario)(void), void (*intruder)(void), void (*judge)(void));

/* Eight threads allocate and free as fast as they can, on a fresh subject, some blocks passing from
 * one to another. A slow subject is stopped after `milliseconds`. Call it before CUDA has started.
 */
void stress(unsigned milliseconds);

/* Frees all, checks the statistics, destroys the subject and looks for what it left behind. */
void expect_clean_end(void);
/* The last part of that. */
void expect_all_given_back(void);

#endif
