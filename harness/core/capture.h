/* The capture file; docs/reference/formats.md gives the layout. Each process appends to chunks of
 * its own through shared mappings, so a record is on its way to disk once written, even after kill
 * -9. */
#ifndef VL_CAPTURE_H
#define VL_CAPTURE_H

#include "event.h"
#include "resource.h"
#include "session.h"

enum { VL_CAPTURE_VERSION = 1, VL_CHUNK_BYTES = 65536, VL_LONGEST_TEXT = 16384 };
/* In the version's upper half, so that a reader that knows of no cap refuses the file. */
enum { VL_CAPTURE_IS_CAPPED = 1 << 16 };

typedef enum vl_record_type {
    VL_RECORD_TALLY = 1,         /* a vl_tally; a process's first record */
    VL_RECORD_COMMAND = 2,       /* text: its program's name, ended by a zero byte */
    VL_RECORD_EVENT = 3,         /* a vl_event */
    VL_RECORD_UNIMPLEMENTED = 4, /* text: a function that the simulator lacks */
    VL_RECORD_UNINTERCEPTED = 5, /* text: a file whose CUDA calls the simulator cannot reach */
    VL_RECORD_RACE = 6,          /* text: two accesses that nothing orders */
    VL_RECORD_NAME = 7,     /* text for frames, ended by a zero byte; numbered in order, from 1 */
    VL_RECORD_ORIGIN = 8,   /* a vl_origin_tally, updated in place */
    VL_RECORD_HOLDERS = 9,  /* vl_holder rows, for the refusal just before */
    VL_RECORD_WARNING = 10, /* text */
    VL_RECORD_UNEXERCISED = 11,    /* text: a scope's rule that never fired */
    VL_RECORD_SHORTAGE = 12,       /* a vl_shortage, for the refusal just before */
    VL_RECORD_KEPT_BY_ERROR = 13,  /* a vl_kept_by_error */
    VL_RECORD_READ = 24,           /* a vl_read_tally, updated in place */
    VL_RECORD_FINDING = 18,        /* three origins; then a kind, a zero byte and a message */
    VL_RECORD_RANK = 19,           /* text: the rank that a launcher gave the process */
    VL_RECORD_RAISED = 20,         /* text: a framework has raised its out-of-memory error */
    VL_RECORD_DROPPED = 21,        /* a vl_dropped */
    VL_RECORD_STALL = 22,          /* the origin at which the process was when its time ran out */
    VL_RECORD_UNKNOWN_CALL = 40,   /* text: a form of an intercepted call that has no wrapper */
    VL_RECORD_UNKNOWN_PYTHON = 41, /* empty text: stacks lack the interpreter's frames */
    VL_RECORD_MEASURED = 42,       /* empty text: any failure is for a peak that was measured */
    VL_RECORD_NO_VALUES = 25,      /* text: why a framework's operators are not computed */
    /* These are in the captures of a session that explains. */
    VL_RECORD_BALANCE = 50,  /* a vl_balance, updated in place */
    VL_RECORD_ACCOUNT = 51,  /* a vl_account, likewise */
    VL_RECORD_TREND = 52,    /* a vl_trend, likewise */
    VL_RECORD_PROGRESS = 53, /* a vl_progress, likewise */
    VL_RECORD_FACT = 54,     /* a vl_fact */
    VL_RECORD_KEEPERS = 55,  /* text: JSON that says who keeps the tensors */
    /* The rest are in capped captures alone. */
    VL_RECORD_CHUNK_LABEL = 14,   /* each chunk's first record */
    VL_RECORD_LASTING_EVENT = 15, /* a copy of a vl_event with a cause */
    VL_RECORD_LIVE_BLOCKS = 16,   /* vl_listed_block rows, updated in place */
    VL_RECORD_ENDED_BLOCK = 17    /* a vl_listed_block, and the serial at its end */
} vl_record_type;

/* A process's totals, updated in place. It may only grow. */
typedef struct vl_tally {
    uint64_t pid, parent_pid;
    uint64_t granted;          /* allocations that succeeded */
    _Atomic uint64_t launches; /* that the simulator skipped */
    uint64_t causes[VL_CAUSE_CAPACITY];
    struct {
        uint64_t count, bytes;
    } held[VL_KIND_CAPACITY];
    uint64_t events;          /* written, whether or not a cap has since dropped them */
    uint64_t unlisted_blocks; /* for which a capped capture had no room */
    uint64_t tensors, peak_tensor_bytes;
} vl_tally;

typedef struct vl_shortage {
    uint64_t serial;   /* places the refusal among a capped capture's blocks */
    uint64_t overhead; /* the process's charge that blocks like the refused one cannot use */
} vl_shortage;

/* A tensor that only a caught out-of-memory error kept alive. */
typedef struct vl_kept_by_error {
    uint64_t mark;        /* equal for the tensors of one error */
    uint64_t bytes_since; /* granted while that error lived */
    uint64_t bytes, origin;
} vl_kept_by_error;

/* What the program still held of one kind, from one origin, when it ended the context. */
typedef struct vl_dropped {
    uint32_t ending; /* the origin of the call that ended it */
    uint32_t origin, kind, count;
    uint64_t bytes;
    uint64_t granted; /* the process's allocations until then */
} vl_dropped;

/* One process's end of the capture. The caller does the locking. */
typedef struct vl_writer {
    vl_session *session;
    uint32_t process;
    bool keeps_mapped; /* so that its records can be read and updated later */
    struct vl_chunk *current;
    uint64_t chunk_count;
} vl_writer;

vl_status vl_capture_create(vl_session *session, const char *description, vl_error *error);

/* Before any process starts. The file will never pass `bytes`: when it is full, the oldest chunks
 * of writers that do not keep theirs mapped are used again. */
vl_status vl_capture_cap(vl_session *session, uint64_t bytes, vl_error *error);
/* Whether lasting records have taken so much of the cap that the rest must be left to others. */
bool vl_capture_is_crowded(const vl_session *session);

/* Returns the record's payload in the file. On failure, marks the session and returns NULL. */
void *vl_capture_append(vl_writer *writer, vl_record_type type, const void *payload, size_t bytes);

#endif
