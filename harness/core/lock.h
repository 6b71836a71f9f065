/* A lock for the paths that every stream-ordered allocation takes. Unlocking is a plain store,
 * where a mutex needs a second atomic instruction; a waiter soon sleeps, since a holder may be in
 * the driver. */
#ifndef VL_LOCK_H
#define VL_LOCK_H

#include "base/util.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <time.h>

typedef _Atomic bool vl_lock; /* zero is unlocked */

VL_COLD __attribute__((unused)) static void vl_lock_await(vl_lock *lock) {
    for (unsigned tries = 0; atomic_exchange_explicit(lock, true, memory_order_acquire); tries++) {
        if (tries < 100)
            sched_yield();
        else
            nanosleep(&(struct timespec){.tv_nsec = 50000}, NULL);
    }
}

static inline void vl_lock_acquire(vl_lock *lock) {
    if (atomic_exchange_explicit(lock, true, memory_order_acquire)) vl_lock_await(lock);
}

static inline void vl_lock_release(vl_lock *lock) {
    atomic_store_explicit(lock, false, memory_order_release);
}

#endif
