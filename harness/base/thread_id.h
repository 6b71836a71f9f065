#ifndef VL_THREAD_ID_H
#define VL_THREAD_ID_H

#include <sys/syscall.h>
#include <unistd.h>

/* gettid(), which glibc has only from 2.30. */
static inline pid_t vl_thread_id(void) { return (pid_t)syscall(SYS_gettid); }

#endif
