/* A conformance case, and how it ends. A case has its process to itself, so the suite's state is
 * global, and a verdict ends the process wherever it is reached. */
#ifndef VL_CASE_H
#define VL_CASE_H

#include "base/util.h"
#include "core/points.h"

#include <stddef.h>

typedef enum level { MUST, SHOULD } level;

/* Beside the vl_capability bits that a case needs. */
enum {
    ALWAYS = 0,
    /* What a subject may declare to be outside its contract; exclusion_name() has the words. */
    PER_THREAD_STREAM = 1 << 16,
    RECYCLED_STREAM = 1 << 17,
    DESTROYED_STREAM = 1 << 18,
    COALESCING = 1 << 19,
    BARE_ALIGNMENT = 1 << 20,
    NULL_FREE = 1 << 21,
    ZERO_WHEN_FULL = 1 << 22,
    THREAD_EVENTS = 1 << 23,
    EXCLUDABLE = 0xff << 16,
    GIVEN_ORDINAL = 1 << 24,   /* the subject is told which device is meant */
    COUNTED_RELEASE = 1 << 25, /* its release() says how much it gave back */
    ALSO_ELSEWHERE = 1 << 27,  /* it has a variant off the default stream and the first device */
    DEVICE_ONLY = 1 << 28,     /* it has no variant for pinned memory */
    PINNED_ONLY = 1 << 29,
    /* It has one only where the subject serves nothing else: the ops table does not say whether
     * statistics and limits count both kinds. */
    MAIN_KIND_ONLY = 1 << 30
};

typedef struct test_case {
    const char *id;
    level level;
    unsigned needs;
    void (*run)(void); /* passes by returning */
    const char *rule;  /* one sentence, shown with a failure */
} test_case;

/* A file that the driver reads afterwards, so it holds even if the case crashes or is killed.
 * python/vramlab/machine/layouts.py mirrors the layout. */
typedef struct outcome {
    char verdict[16]; /* empty until there is one */
    char message[2032];
    char activity[512]; /* what was under way */
    struct {
        uint64_t made, failed;
    } calls[VL_POINT_CAPACITY]; /* the subject's, by point */
    uint64_t is_seeded;         /* another seed would have made it do something else */
} outcome;

extern outcome *the_outcome;

void open_outcome(const char *path);
/* A file in the session's directory. The text lasts until the next call. */
const char *in_session(const char *name);
/* Ends the case with the verdict "error", and what errno says. */
_Noreturn void cannot_write_in_session(void);
/* Zeroed, and never freed. */
void *shared_with_children(size_t bytes);

/* The first verdict in a case's process tree stands. The activity is added to its message. */
VL_PRINTF(2) _Noreturn void conclude(const char *verdict, const char *format, ...);
#define FAIL(...) conclude("fail", __VA_ARGS__)
#define UNSUPPORTED(...) conclude("unsupported", __VA_ARGS__)
#define UNEXERCISED(...) conclude("unexercised", __VA_ARGS__)
#define EXPECT(condition, ...) ((condition) ? (void)0 : FAIL(__VA_ARGS__))

/* While a thread is stopped in the subject, exit handlers may wait for it; so a verdict skips them.
 */
extern _Atomic bool subject_is_stalled;

VL_PRINTF(1) void set_activity(const char *format, ...);

/* Runs `body` in a forked child that then exits normally, and returns its wait status. A verdict
 * that the child reaches ends this process too. */
int run_in_child(void (*body)(const void *argument), const void *argument);
/* The same, where anything but running to the end is the verdict "crash". To give the child a CUDA
 * and a subject that are fresh, call it before this process has used either. */
void run_isolated(void (*body)(const void *argument), const void *argument);

/* These return text that lasts for the next few calls, enough for one message. */
VL_PRINTF(1) const char *text_of(const char *format, ...);
const char *size_text(uint64_t bytes);
const char *ending_text(int wait_status);

#endif
