/* The look through a snapshot that comes before loading it. */
#include "fuzz/target.h"
#include "traces/pickle_check.h"

void fuzz(char *text, size_t size) {
    HOLDS(pickle_check((const unsigned char *)text, size) != PICKLE_NO_MEMORY);
}
