/* The helper's driver: every function of cuda.h, on a machine with no device. */
enum { ERROR_NO_DEVICE = 100 };

static int no_device(void) { return ERROR_NO_DEVICE; }

#define NO_DEVICE(name) int name(void) __attribute__((alias("no_device")));
#include "driver_functions.inc"
