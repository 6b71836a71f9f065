/* The allocators' NAME=VALUE options, one on each line. */
#include "allocators/support/options.h"
#include "fuzz/target.h"

#include <string.h>

enum { MOST_OPTIONS = 8 };

void fuzz(char *text, size_t size) {
    const char *list[MOST_OPTIONS + 1] = {0};
    vl_error error = {0};
    vl_options options;
    for (int i = 0; i < MOST_OPTIONS && text; i++) list[i] = strsep(&text, "\n");
    const unsigned parts = size % 4 ? VL_OF_ANY : (unsigned)size / 4 & VL_OF_ANY;
    if (!is_accepted(vl_read_options(list, parts, &options, &error), &error)) return;
    HOLDS(options.strategy <= VL_THREAD_LOCAL_ARENAS && options.limit <= (uint64_t)1 << 62);
    HOLDS(options.device_fraction >= 0 && options.device_fraction <= 1);
}
