#include "queues.h"

#include "case.h"
#include "device.h"

#include <stdlib.h>

static const char variable[] = "CUDA_DEVICE_MAX_CONNECTIONS";
static bool is_shared;

void share_one_queue(void) {
    is_shared = !is_simulated() && !getenv(variable) && !setenv(variable, "1", 1);
}

void keep_queues_apart(void) {
    if (is_shared) unsetenv(variable);
    is_shared = false;
}

void need_queues_apart(void) {
    if (is_shared) conclude(LACKS_QUEUES, "%s", "");
}
