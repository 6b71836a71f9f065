#include "queues.h"

#include "case.h"
#include "device.h"

#include <stdlib.h>
#include <string.h>

static const char variable[] = "CUDA_DEVICE_MAX_CONNECTIONS";
static bool is_shared;

void share_one_queue(void) {
    const char *chosen = getenv(variable);
    is_shared = !is_simulated() && (!chosen || !strcmp(chosen, "1")) && !setenv(variable, "1", 1);
}

void keep_queues_apart(void) {
    if (is_shared) unsetenv(variable);
    is_shared = false;
}

void need_queues_apart(void) {
    if (is_shared) conclude(LACKS_QUEUES, "%s", "");
}
