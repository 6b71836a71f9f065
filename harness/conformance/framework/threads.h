/* Other threads that use the subject. They take turns: only one is in the suite's code at a
 * time, and each gives up its turn while it is in the subject. */
#ifndef VL_THREADS_H
#define VL_THREADS_H

#include "held_resources.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

pthread_t start_thread(void *(*body)(void *), void *argument);
/* Whether the kernel has that thread of ours waiting for something. */
bool is_asleep(pid_t thread);

/* Tells, from one look to the next, whether a thread has stopped getting anywhere. No count
 * rises while it only waits for a core. */
typedef struct standstill {
    uint64_t naps_asleep;          /* looks in a row that found it asleep */
    uint64_t first_ns, busy_ns;    /* its processor time at the first look, and since */
    uint64_t first_sleeps, sleeps; /* likewise, the times that it went to sleep */
    uint64_t progress, fresh_starts;
} standstill;
void look_at(pthread_t thread, pid_t id, standstill *seen);
/* Looks, and says whether it is probably waiting for a lock: asleep, polling or spinning. */
bool seems_blocked(pthread_t thread, pid_t id, standstill *seen);
/* Sleeps for so long, or until `news` is posted. */
void nap_on(sem_t *news, uint64_t microseconds);

/* A subject may leave its frees to a thread of its own. This waits until no other thread has run
 * for a moment, or else for some seconds. */
void let_threads_rest(void);
/* What is held now; or, if that is more than `allowed`, once the threads rest. */
held_resources resources_held_within(const held_resources *allowed);

void take_turn(void);
/* Returns whether this thread had it. */
bool give_up_turn(void);

/* There is one helper at a time. It lives on after `body`, until it is ended. */
void start_helper(void (*body)(void));
/* The same, for a thread that is in the subject and so has no turn. */
void launch_helper(void (*body)(void));
/* Returns when `body` has ended, or seems to wait for a lock. */
void wait_until_helper_blocks(void);
/* Waits for the end of `body`, and fails the case if the subject never lets it get there. */
void await_helper(void);
void end_helper(void);
/* All three. */
void on_another_thread(void (*body)(void));

#endif
