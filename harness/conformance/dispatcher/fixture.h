/* The dispatcher under test. After every call, the caller's device must be as it was. */
#ifndef VL_DISPATCHER_FIXTURE_H
#define VL_DISPATCHER_FIXTURE_H

#include "conformance/framework/case.h"
#include "conformance/framework/device.h"
#include "conformance/framework/held_resources.h"
#include "conformance/framework/stream_holds.h"
#include "timeline.h"

#include <vramlab/dispatcher_ops.h>

#define HOST VL_HOST_DEVICE
#define ANY_FREE (VL_ONLY(FREE_DEVICE) | VL_ONLY(FREE_ASYNC) | VL_ONLY(FREE_VMM))

extern vl_dispatcher_ops ops;
extern vl_dispatcher *self;
extern _Thread_local vl_error said;
extern const test_case loading_cases[], routing_cases[], fallback_cases[], pinned_block_cases[],
    copy_cases[], pinning_cases[];

/* These call an entry on `self`. The second fails the case unless it gives `status`. */
#define TRY(entry, ...) (before_entry(), after_entry(#entry, ops.entry(self, ##__VA_ARGS__, &said)))
#define GIVES(status, entry, ...)                                                                  \
    expect_status(status, TRY(entry, ##__VA_ARGS__), #entry "(" #__VA_ARGS__ ")")
#define DO(entry, ...) GIVES(VL_OK, entry, ##__VA_ARGS__)
void before_entry(void);
vl_status after_entry(const char *entry, vl_status status);
void expect_status(vl_status expected, vl_status found, const char *call);

/* Each makes `self` anew, and clears the timeline. Only the first leaves CUDA unstarted. */
void create_dispatcher(bool host_only);
void begin_with_fallback(void);
void begin_with_adapter(void); /* called 'a' */

vl_tensor_block allocated(int device, size_t bytes);
vl_tensor_block allocated_pinned(size_t bytes);
void *workspace(int device, size_t bytes);
/* A non-blocking stream of the suite's own. */
void *stream_on(int device);
void run_on_thread(void (*body)(void));

/* The adapter's entries since the timeline was cleared must be these; then it is cleared. */
void expect_entries(const char *expected, const char *when);
/* The letter of the adapter that serves a host block; 0 for the fallback. */
char server(void);

#endif
