/* Work that is still to read a block, and whether the block's next user comes after it.
 *
 * Three things can show that it does not: a stream that runs dry while the read is behind its hold,
 * a read that finds other bytes than it should, and the simulator's happens-before. Getting the
 * same memory is no fault if the new stream was made to wait. */
#ifndef VL_ALLOCATOR_PENDING_READS_H
#define VL_ALLOCATOR_PENDING_READS_H

#include "fixture.h"

enum { STREAM_COUNT = 8 };

/* What a subject may need to order one stream after another. */
#define ORDERING_POINTS                                                                            \
    (VL_ONLY(EVENT_CREATE) | VL_ONLY(EVENT_RECORD) | VL_ONLY(EVENT_QUERY) | VL_ONLY(STREAM_WAIT) | \
     VL_ONLY(STREAM_QUERY) | VL_ONLY(STREAM_CALLBACK) | VL_ONLY(HEAP))

static inline bool can_record(void) {
    return subject.ops.capabilities & (VL_CAP_RECORD | VL_CAP_RECORD_LATE) && subject.ops.record;
}

/* A non-blocking stream of fixture.device, which is not counted as the subject's. */
void *new_stream(void);
/* The same, but kept: there are STREAM_COUNT for each device. */
void *stream_at(unsigned index);
/* One to ask for blocks on: the default stream unless the subject declares `streams`. */
void *own_stream(unsigned index);
/* Destroys one of those, whatever work it has, and puts a new one in its place. With `same_handle`
 * that gets the old one's handle, if the driver can be brought to give it. Returns whether it did.
 */
bool replace_stream(unsigned index, bool same_handle);
/* With driver 580 a process was seen to hang once CUDA's own pool had served cudaStreamPerThread in
 * a second thread. So on a GPU that waits until the subject is known not to use the pool. */
bool may_use_per_thread_streams(void);
void order_after(void *later_stream, void *earlier_stream);
void wait_for_stream(void *stream);

/* Queues a write of all of a new block on its stream, and judges that against the pending reads. */
void write_on_stream(block *taken);
/* The same, unless the subject promises nothing about streams. */
void overwrite(block *taken);
block *allocate_and_write(void *stream, uint64_t bytes);
block *try_allocate_and_write(void *stream, uint64_t bytes);

/* Queues a read of a block that has been written; drain_and_check_reads() checks what it found. */
void read_now(const block *taken, void *stream);
/* The same, behind a new hold. */
stream_hold read_later(const block *taken, void *stream);
/* Behind a hold that the stream has already. */
void read_behind(stream_hold in_front, const block *taken, void *stream);
/* Releases a read's hold and waits for its stream, as the block's owner might. */
void wait_for_read(stream_hold in_front, void *stream);

/* Frees a written block as its owner may: at once with `streams`, else when the write has ended. */
bool try_free_written(block *taken);
void free_written(block *taken);
/* Frees it with a read pending: on a recorded stream if the subject can record, else on its own. */
void free_while_in_use(block *taken);

/* These take and write blocks that could be made of one of `bytes`, and leave them live. The second
 * does it on a full card, where a subject takes back all that it can. */
void allocate_to_provoke_reuse(void *stream, uint64_t bytes);
void force_reuse(void *stream, uint64_t bytes);

/* More blocks than a subject's lists and rings of events usually hold are freed behind one hold, on
 * their own stream or a recorded one, and as many are then asked for. */
void free_many_behind_hold(bool with_records);
/* The same for one block so large that a subject may keep a path for its like. */
void free_vast_behind_hold(bool with_records);
/* Random allocations and frees on several streams, with reads pending behind holds. */
void churn_behind_holds(bool with_records);

/* How many more reads can be queued before drain_and_check_reads(). */
size_t reads_left(void);
/* Releases the holds, waits for all work, and checks what each read found. */
void drain_and_check_reads(void);

#endif
