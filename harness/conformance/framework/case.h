/* A conformance case, and how it ends. A case has its process to itself, so the suite's state is
 * global, and a verdict ends the process wherever it is reached. trials.h says how it then goes on.
 */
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
    PER_THREAD_STREAM = 1 << 14,
    RECYCLED_STREAM = 1 << 15,
    DESTROYED_STREAM = 1 << 16,
    COALESCING = 1 << 17,
    BARE_ALIGNMENT = 1 << 18,
    NULL_FREE = 1 << 19,
    ZERO_WHEN_FULL = 1 << 20,
    THREAD_EVENTS = 1 << 21,
    SECOND_FREE = 1 << 22,
    STEADY_STATE = 1 << 23,
    EXCLUDABLE = 0x3ff << 14,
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
    uint64_t has_findings;      /* even if their file could not be written */
    uint64_t provokes_misuse;   /* so a sanitizer's report is the subject's way of refusing */

    /* From these, the driver tells a stall before the deadline. */
    _Atomic uint64_t progress; /* rises with each operation and call */
    _Atomic uint64_t holds;    /* of streams, which the watchdog will release */
    uint64_t process;          /* the one that is at work */
    uint64_t watchdog;         /* its thread that never waits for long, or 0 */
    uint64_t operation; /* under way, once the subject has had its first chance to start up */
    uint64_t trials;    /* and processes that have begun; each has the default deadline afresh */
    _Atomic uint64_t returns; /* of calls into the subject, which tell a slow one from a hung one */
    uint64_t stalls;          /* so far */
    char stall_kind[16], stall_message[240]; /* the driver's, for when it sends its signal */
} outcome;

extern outcome *the_outcome;

void open_outcome(const char *path);
/* A file in the session's directory. The text lasts until the next call. */
const char *in_session(const char *name);
/* Ends the case with the verdict "error", and what errno says. */
_Noreturn void cannot_write_in_session(void);
/* Zeroed, and never freed. */
void *shared_with_children(size_t bytes);
/* Zeroes all of that again, for the next case. Returns whether it could. */
bool clear_shared_memory(void);

/* Ends the process. The first verdict in its process tree stands, with the activity added to its
 * message. "fail", "crash" and "timeout" are findings, and those of one `kind` may be of one cause.
 * docs/reference/check.md lists the kinds. */
VL_PRINTF(3)
_Noreturn void conclude_as(const char *verdict, const char *kind, const char *format, ...);
#define conclude(verdict, ...) conclude_as(verdict, "other", __VA_ARGS__)
#define FAIL_AS(kind, ...) conclude_as("fail", kind, __VA_ARGS__)
#define FAIL(...) conclude("fail", __VA_ARGS__)
#define UNSUPPORTED(...) conclude("unsupported", __VA_ARGS__)
#define UNEXERCISED(...) conclude("unexercised", __VA_ARGS__)
#define EXPECT_AS(kind, condition, ...) ((condition) ? (void)0 : FAIL_AS(kind, __VA_ARGS__))
#define EXPECT(condition, ...) EXPECT_AS("other", condition, __VA_ARGS__)

/* Fails the case and goes on, where what follows does not rest on the condition. */
VL_PRINTF(2) void report_as(const char *kind, const char *format, ...);
#define CHECK_AS(kind, condition, ...) ((condition) ? (void)0 : report_as(kind, __VA_ARGS__))
#define CHECK(condition, ...) CHECK_AS("other", condition, __VA_ARGS__)
/* For a search, whose record must end at its finding. */
extern bool stops_at_any_finding;

bool is_finding(const char *verdict);
/* Returns in only one thread of the process, which is then the one to end it. */
void claim_verdict(void);
/* Whether this process has done its part, so that the way in which it ends no longer counts. */
bool is_leaving(void);

/* While a thread is stopped in the subject, exit handlers may wait for it; so a verdict skips them.
 */
extern _Atomic bool subject_is_stalled;

VL_PRINTF(1) void set_activity(const char *format, ...);

/* Runs `body` in a forked child that then exits normally, and returns its wait status. */
int fork_and_wait(void (*body)(const void *argument), const void *argument);
/* Enters the verdict "crash" for a child that ended so, and goes on. */
void record_death(int wait_status);
/* Like fork_and_wait(), but a verdict that the child reaches ends this process too. */
int run_in_child(void (*body)(const void *argument), const void *argument);
/* The same, where anything but running to the end is the verdict "crash". To give the child a CUDA
 * and a subject that are fresh, call it before this process has used either. */
void run_isolated(void (*body)(const void *argument), const void *argument);

/* These return text that lasts for the next few calls, enough for one message. */
VL_PRINTF(1) const char *text_of(const char *format, ...);
const char *size_text(uint64_t bytes);
const char *ending_text(int wait_status);

#endif
