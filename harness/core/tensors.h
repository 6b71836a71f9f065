/* A framework's own allocations, which its cache serves with no call to CUDA. Hooks in the
 * framework report them here; they pass the gate as the point `tensor`, and carry no charge. */
#ifndef VL_TENSORS_H
#define VL_TENSORS_H

#include <stdbool.h>
#include <stdint.h>
#include <vramlab/status.h>

/* False if a rule refuses the request. Otherwise the framework is asked, and this thread then calls
 * one of the next three. */
VL_API bool vl_tensor_admit(uint64_t bytes, int device, uint64_t stream);
VL_API void vl_tensor_granted(uint64_t address);
VL_API void vl_tensor_ran_out(void);
VL_API void vl_tensor_abandoned(void);
/* Before the address can be given out again. One that is not a known tensor's is passed over. */
VL_API void vl_tensor_freed(uint64_t address);

/* After a refusal, this brings a framework to raise its own error; see vl_gate_starve(). */
VL_API void vl_tensor_starve(bool begin);

/* Whether this thread is between vl_tensor_admit() and the framework's answer. */
bool vl_tensor_is_awaited(void);
/* The same, or the framework is being made to run out of memory for a tensor that a rule failed. */
bool vl_tensor_is_being_served(void);

/* Marks the present: tensors made later have higher serials. */
VL_API uint64_t vl_tensor_mark(void);
/* The bytes of all the tensors that this thread has ever been granted. */
VL_API uint64_t vl_tensor_thread_bytes(void);
/* Until it is called with 0, the tensors from before the mark that this thread frees are recorded
 * as having been kept alive by an error, while `bytes_since` were granted. */
VL_API void vl_tensor_blame_error(uint64_t mark, uint64_t bytes_since);
/* How many errors have kept tensors alive through a retry. */
VL_API uint64_t vl_tensor_kept_errors(void);
/* The live bytes on a device below VL_MAX_DEVICES. */
uint64_t vl_tensor_bytes_on(int device);
VL_API bool vl_tensor_is_any_live(void);
/* The program has ended. What the interpreter's teardown frees still counts as held at exit. */
VL_API void vl_tensor_stop_counting(void);

/* These two need the process's lock. */
bool vl_tensor_is_counting(void);
/* The live tensors, by address. */
const struct vl_table *vl_tensor_table(void);
/* The origin of the largest live tensor that is newer than `serial`, or NULL. */
const struct vl_origin *vl_tensor_largest_since(uint64_t serial);

/* For a forked child, which can use none of its parent's. */
void vl_tensor_forget_all(void);

#endif
