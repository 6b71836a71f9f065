/* Other threads that use the workbench. They take turns: only one is in the suite's code at a
 * time, and each gives up its turn while it is in the subject. */
#ifndef VL_THREADS_H
#define VL_THREADS_H

#include "held_resources.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

pthread_t start_thread(void *(*body)(void *), void *argument);
/* Whether the kernel has that thread of ours waiting for something. */
bool is_asleep(pid_t thread);

/* Tells, from one look to the next, whether a thread has stopped getting anywhere. Neither count
 * rises while it only waits for a core. */
typedef struct standstill {
    uint64_t naps_asleep;       /* looks in a row that found it asleep */
    uint64_t first_ns, busy_ns; /* its processor time at the first look, and since */
} standstill;
void look_at(pthread_t thread, pid_t id, standstill *seen);
/* Whether it is probably waiting for a lock, asleep or spinning. */
bool seems_blocked(const standstill *seen);

/* A subject may leave its frees to a thread of its own. This waits until no other thread has run
 * for a moment, or else for some seconds. */
void let_threads_rest(void);
/* What is held now; or, if that is more than `allowed`, once the threads rest. */
holdings holdings_within(const holdings *allowed);

void take_turn(void);
/* Returns whether this thread had it. */
bool give_up_turn(void);

/* There is one helper at a time. It lives on after `body`, until it is ended. */
void start_helper(void (*body)(void));
/* Waits for the end of `body`, and fails the case if the subject never lets it get there. */
void await_helper(void);
void end_helper(void);
/* All three. */
void on_another_thread(void (*body)(void));

/* Runs `scenario` many times, on a fresh subject each time. Each time it is stopped just before or
 * after another of its calls to CUDA or the host allocator, while a helper runs `intruder` until
 * that ends or blocks. `judge` follows once both have ended, and must destroy the subject. Call it
 * before CUDA has started. */
void interleave(void (*scenario)(void), void (*intruder)(void), void (*judge)(void));

/* Eight threads allocate and free as fast as they can, on a fresh subject, some blocks passing from
 * one to another. Call it before CUDA has started. */
void stress(void);

/* Frees all, checks the statistics, destroys the subject and looks for what it left behind. */
void expect_clean_end(void);
/* The last part of that. */
void expect_all_given_back(void);

#endif
