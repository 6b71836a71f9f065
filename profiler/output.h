/* Buffered writing that remembers its first failure. */
#ifndef VL_PROFILER_OUTPUT_H
#define VL_PROFILER_OUTPUT_H

#include "support.h"

typedef struct output {
    int file;
    int failure; /* an errno */
    size_t used;
    char pending[64 << 10];
} output;

void output_flush(output *self);
void output_bytes(output *self, const void *bytes, size_t count);
void output_number(output *self, uint64_t number);
/* In quotes, with U+FFFD for each byte that is not UTF-8. */
void output_json_string(output *self, const char *text);

static inline void output_text(output *self, const char *text) {
    output_bytes(self, text, strlen(text));
}

#endif
