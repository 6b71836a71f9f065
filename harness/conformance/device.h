/* The suite's own use of CUDA. It goes through the driver API, so that it leaves no trace in the
 * subject's runtime, and it is exempt from faults. */
#ifndef VL_DEVICE_H
#define VL_DEVICE_H

#include "core/resource.h"
#include "core/session.h"

/* Every case's card is this large at most, so that verdicts do not depend on the real one. */
#define CARD_BYTES (8 * VL_GIB)

bool is_simulated(void);
/* The simulated machine, for a case to change before CUDA starts. */
vl_machine *simulated_machine(void);

/* Makes device 0 current on this thread, starting CUDA and loading the subject if need be. */
void start_cuda(void);
/* Starts CUDA with so many devices, or ends the case as unsupported. */
void need_devices(int count);
void *current_context(void);
void synchronize(void);

void set_card_bytes(uint64_t bytes);
/* Shrinks the card to what is in use and `bytes` more. */
void leave_room(uint64_t bytes);
uint64_t free_bytes(void);
uint64_t total_bytes(void);
bool device_is_integrated(void);

/* Memory that the suite holds itself, as another user of the device would. */
uint64_t occupy(uint64_t bytes);
void vacate(uint64_t address);
/* Does nothing for a resource that holds no device memory. */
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
