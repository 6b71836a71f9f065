/* The suite's own use of CUDA. It goes through the driver API, so that it leaves no trace in the
 * subject's runtime, and it is exempt from faults. */
#ifndef VL_DEVICE_H
#define VL_DEVICE_H

#include "core/gate.h"
#include "core/resource.h"
#include "core/session.h"

#include <vramlab/allocator.h>

/* Every case's card is this large at most, so that verdicts do not depend on the real one. */
#define CARD_BYTES (8 * VL_GIB)

/* For the suite's own driver calls. The second ends the case as unexercised if its call fails. */
#define EXEMPT(call) (vl_gate_begin_exempt(), end_exempt((int)(call)))
#define MUST_WORK(call) must_work(EXEMPT(call), #call)
int end_exempt(int result);
void must_work(int result, const char *call);

/* What the case asks the subject for. For pinned memory, the card's size and room are the host's.
 */
extern vl_memory_kind tested_kind;
void test_pinned_memory(void);
/* The calls that acquire that kind. */
vl_point_set memory_points(void);

bool is_simulated(void);
/* The simulated machine, for a case to change before CUDA starts. */
vl_machine *simulated_machine(void);

/* The device whose card and holdings are meant, and the one that is kept current. Both are 0 unless
 * a case changes them before CUDA starts. */
extern int tested_device, home_device;

/* Makes home_device current on this thread, starting CUDA and loading the subject if need be. A
 * tested_device that the machine lacks becomes 0. */
void start_cuda(void);
/* Starts CUDA with so many devices, or ends the case as unsupported. */
void need_devices(int count);
/* The same with as many of them as there are, which it returns. */
int want_devices(int count);
int device_count(void);
bool has_context(int device);
void *current_context(void);
/* Makes a device that has been started current, and returns the context that was. */
void *use_device(int device);
void use_context(void *context);
/* Releases every hold, and waits for every device. */
void synchronize(void);

void set_card_bytes(uint64_t bytes);
/* Shrinks the card to what is in use and `bytes` more. */
void leave_room(uint64_t bytes);
/* The same with none, and without waiting for pending work. */
void fill_card(void);
/* Likewise for one device's card alone, leaving `bytes`. */
void squeeze_card(int device, uint64_t bytes);
uint64_t free_bytes(void);
uint64_t total_bytes(void);
bool device_is_integrated(void);

/* Memory that the suite holds itself, as another user of the device would. */
uint64_t occupy(uint64_t bytes);
void vacate(uint64_t address);
/* Does nothing for a resource that holds no memory. */
void free_resource(const vl_resource *held);

/* These return the driver's error. */
int copy_to_device(uint64_t address, const void *from, size_t bytes);
int copy_from_device(void *to, uint64_t address, size_t bytes);

/* The thread's last error in the subject's runtime. Each ends the case as unsupported if that
 * runtime cannot be reached. */
int peek_last_error(void);
void clear_last_error(void);
void provoke_last_error(void);
bool runtime_is_reachable(void);

#endif
