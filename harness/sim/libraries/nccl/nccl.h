/* The stand-in for NCCL. Each operation is a host function on its stream, which trades messages
 * with the other ranks. So a stream waits for its peers, as it does on a GPU. */
#ifndef VL_NCCL_H
#define VL_NCCL_H

#include "sim/libraries/common/library.h"
#include "sim/libraries/common/routines.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    ncclSuccess = 0,
    ncclUnhandledCudaError = 1,
    ncclInvalidArgument = 4,
    ncclInvalidUsage = 5,
    ncclInProgress = 7
};
enum { ncclSum = 0, ncclProd = 1, ncclMax = 2, ncclMin = 3, ncclAvg = 4, ncclNumOps = 5 };
enum {
    ncclInt8 = 0,
    ncclUint8 = 1,
    ncclInt32 = 2,
    ncclUint32 = 3,
    ncclInt64 = 4,
    ncclUint64 = 5,
    ncclFloat16 = 6,
    ncclFloat32 = 7,
    ncclFloat64 = 8,
    ncclBfloat16 = 9,
    ncclFloat8e4m3 = 10,
    ncclFloat8e5m2 = 11,
    ncclNumTypes = 12
};

#define TRY(call)                                                                                  \
    do {                                                                                           \
        const int tried = (call);                                                                  \
        if (tried != ncclSuccess) return tried;                                                    \
    } while (0)
#define REQUIRE(condition, status, message)                                                        \
    do {                                                                                           \
        if (!(condition)) return fail(status, message);                                            \
    } while (0)

enum { MOST_RANKS = 64, MOST_SCALINGS = 64 };

/* The factor of a sum that ncclRedOpCreatePreMulSum made. */
typedef struct scaling {
    bool exists;
    int type;
    uint64_t address; /* 0 if `value` holds it */
    uint64_t value;
} scaling;

/* What a rank tells the others as a communicator is made. */
typedef struct introduction {
    int rank_count, color, key;
    uint64_t host;
    CUuuid card;
} introduction;

/* A communicator is made in a meeting, which ends once all its ranks have come. */
typedef struct meeting {
    uint64_t id;
    int rank, rank_count; /* the parent's, for a split */
    introduction own;
} meeting;

typedef struct communicator {
    uint64_t id;
    int rank, rank_count;
    CUdevice device;
    CUcontext context;
    bool is_blocking, spans_hosts;
    meeting meeting;
    uint64_t children, shrinkings;
    scaling scalings[MOST_SCALINGS];

    pthread_mutex_t lock; /* for ending the meeting */
    _Atomic int status;   /* ncclInProgress until then */
    _Atomic bool is_aborted, is_finalized;
    _Atomic int references, unfinished;

    /* resources.c */
    int channels;
    bool has_rings;
    uint64_t senders, receivers; /* a bit for each peer that is connected */
    CUmemGenericAllocationHandle buffers[2 + 2 * MOST_RANKS];
    size_t buffer_count;
    vl_holdings held;
    CUevent last_work;

    /* How many messages have passed, counted as the operations run. */
    _Atomic uint64_t collectives, sent[MOST_RANKS], received[MOST_RANKS];
} communicator;

/* How an operation moves data. No bit at all is a send or a receive. */
enum {
    FROM_ALL = 1,
    FROM_ROOT = 2,
    TO_ALL = 4,
    TO_ROOT = 8,
    SPLITS = 16,  /* each receiver gets its own part of the source */
    GATHERS = 32, /* each sender has its own part of the target */
    REDUCES = 64
};

typedef struct operation {
    const char *name;
    unsigned pattern;
    bool is_send;
    uint64_t source, target;
    uint64_t bytes;            /* of one part */
    int type, reduction, root; /* the root is the peer of a send or a receive */
    scaling scaling;
    communicator *communicator;
    CUstream stream;
} operation;

static inline bool gives(const operation *op, int from, int to) {
    return (op->pattern & FROM_ALL || from == op->root) && (op->pattern & TO_ALL || to == op->root);
}

/* identity.c */
int fail(int status, const char *message); /* `message` must last */
int status_of(CUresult result);

/* communicators.c */
int check_usable(const communicator *comm);
/* Ends its meeting if all have come, and returns its status. */
int try_to_start(communicator *comm);
void release_communicator(communicator *comm);

/* resources.c: each needs the communicator's context to be current. */
CUresult take_resources(communicator *comm);
CUresult connect_for(const operation *op);
CUresult release_resources(communicator *comm);

/* groups.c. Outside a group, each of these takes effect at once. */
int add_operation(const operation *op);
int add_meeting(communicator *comm);
int note_in_group(int status); /* an error, which the end of the group then returns too */
int start_group(void);
int end_group(void);

/* exchange.c: returns once all have ended, or their communicator is aborted. */
void run_operations(const operation *operations, size_t length);

/* reductions.c */
size_t element_bytes(int type);
/* Sets each element of `sums` from itself and one of `terms`; with no `step`, always the first. */
void reduce(int reduction, int type, void *sums, const void *terms, size_t bytes, size_t step);
/* An average of floats is a sum of scaled terms, and one of integers is divided at the end. */
void prepare_average(int type, void *terms, size_t bytes, int rank_count);
void finish_average(int type, void *sums, size_t bytes, int rank_count);

#endif
