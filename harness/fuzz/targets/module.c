/* What the simulator reads of PTX and of cubins. */
#include "fuzz/target.h"
#include "sim/model/module_image.h"

#include <string.h>

static void take_symbol(void *end, const char *name, size_t length, uint64_t bytes) {
    (void)bytes;
    HOLDS(name + length <= (const char *)end && !memchr(name, 0, length));
}

void fuzz(char *text, size_t size) { read_module_image(text, size, take_symbol, text + size); }
