/* Streams are queues. Work runs as soon as all that it comes after has, which is at once unless a
 * test holds a stream or a host callback is running. */
#ifndef VL_STREAMS_H
#define VL_STREAMS_H

#include "ordering.h"

enum { MOST_CAPTURED_STREAMS = 64, MOST_BRANCHES = 16 };

typedef struct stream {
    struct stream *next, *previous; /* in its context */
    CUstream handle;                /* NULL once destroyed; it stays while it has unobserved work */
    context *context;
    lane *lane;
    clock_set after; /* all that its next work comes after, its own earlier work included */
    unsigned flags;
    int priority;
    uint64_t id, thread; /* `thread` is 0 unless it is a per-thread stream */
    struct capture *capture;
    unsigned capture_index;
    CUaccessPolicyWindow cache_window;
    struct stream *branches; /* NULL until a graph with branches is launched on it */
} stream;

/* Holds the lock, and declares `stream`. */
#define ENTER_STREAM(handle)                                                                       \
    ENTER();                                                                                       \
    struct stream *stream = NULL;                                                                  \
    TRY(find_stream(handle, &stream))

typedef enum side { SIDE_ANY, SIDE_HOST, SIDE_DEVICE } side;

/* One end of a copy, or the target of a memset. */
typedef struct operand {
    uint64_t address, pitch, slice_pitch;
    side side;
} operand;

typedef enum work_kind {
    WORK_NOTHING,
    WORK_COPY,
    WORK_FILL,
    WORK_KERNEL,
    WORK_CALLBACK,
    WORK_HOLD,
    WORK_ALLOCATE, /* these two only in graphs, of the block at to.address */
    WORK_FREE
} work_kind;

/* The circumstances in which a kernel runs. */
typedef struct occasion {
    context *context;
    moment when;
    const clock_set *after;
    bool is_late;        /* it has waited, so later work has been issued */
    uint64_t departures; /* of blocks, when it was issued */
    /* A kernel that polls memory, for the host or another stream, is tried again. It sets this to
     * ask for that, unless this is NULL. */
    bool *waits;
    unsigned tries;
} occasion;

/* What work keeps beside its fields. Graphs' nodes and pending jobs share it. It is the first
 * member of something larger, which is freed after `destroy`. */
typedef struct payload {
    unsigned references;
    /* For a kernel: does the work, or makes its outputs uncomputed. Returns whether it did it. */
    bool (*run)(struct payload *self, const occasion *now);
    void (*destroy)(struct payload *self);
} payload;

/* Work as the program described it, which is what a graph keeps. */
typedef struct work {
    work_kind kind;
    operand to, from;
    uint64_t width, height, depth; /* the width is in bytes */
    uint32_t value;
    unsigned element_bytes;
    const void *kernel;
    uint32_t grid[3], block[3], shared_bytes;
    uint64_t node; /* its id, in a graph */
    CUhostFn callback;
    void *argument; /* of the callback; for a hold, a bool that is true once it is let go */
    payload *payload;
    bool in_operator; /* a framework's layer answers for its values; see interfaces/operators.h */
    bool skips_bytes; /* of an upload that the layer does not want kept */
} work;

/* streams.c */
extern bool recycles_stream_handles;
CUresult find_stream(CUstream handle, stream **found);
/* A hidden stream, for one branch of the graphs that are launched on `trunk`. */
stream *branch_of(stream *trunk, unsigned index);
/* Orders new work on the stream, and gives its place there. */
moment advance_stream(stream *on);
/* Waits, and lets the host know. It may give up the lock. */
void wait_for(const clock_set *after);
void synchronize_context(context *all_of);
void synchronize_device(const device *all_of);

/* queue.c */
/* Queues the work, or adds it to the stream's capture. With `blocking`, a copy that involves the
 * host has ended on return. */
CUresult submit(stream *on, const work *asked, bool blocking);
/* Queues nothing, to give something a place in the stream's order. */
moment mark_stream(stream *on);
void run_ready_work(void);
bool has_pending_work(void);
extern uint64_t skipped_launches;
/* Both accept NULL. */
void retain_payload(payload *kept);
void release_payload(payload *dropped);
/* Whether some of that work is behind a hold. */
bool is_held(const clock_set *after);

/* A short-lived thread, for the program's own function. */
pthread_t start_model_thread(void *(*body)(void *), void *argument);

/* events.c. A graph's node that records the event, or else waits for it. */
void run_event_node(stream *on, CUevent handle, bool records);

/* kernel_services.c. Writes what kernels have printed. */
void flush_device_output(void);

/* user_objects.c */
/* With `may_wait`, it may give up the lock. */
void run_due_destructors(bool may_wait);

/* pools.c */
/* What a synchronisation does to pools. */
void release_pool_memory(void);

/* capture.c */
/* What a stream or event has seen of each stream in its capture. */
typedef struct capture_clock {
    uint64_t capture_id;
    uint32_t seen[MOST_CAPTURED_STREAMS];
} capture_clock;

/* For calls such as cuMemAlloc, which only a relaxed capture allows. */
CUresult forbid_unless_relaxed(void);
CUresult forbid_while_capturing_in(const context *synchronized);
/* For a call on a stream that cannot be captured, and that only a relaxed capture allows on others.
 */
CUresult forbid_if_capturing(stream *asked);
/* The default stream may not be used while a stream that it waits for is capturing. */
CUresult check_implicit_capture(const stream *on);
bool has_captures(void);
CUresult capture_work(stream *on, const work *asked);
CUresult capture_record(stream *on, capture_clock *recorded);
CUresult capture_wait(stream *on, const capture_clock *recorded);
/* For a query or synchronisation of an event that was recorded in a capture. */
CUresult refuse_captured_event(const capture_clock *recorded);
void abandon_capture(stream *destroyed);

/* graph_memory.c */
struct block;
CUresult capture_allocation(stream *on, device *from, uint64_t bytes, CUdeviceptr *address);
CUresult capture_free(stream *on, struct block *freed);

#endif
