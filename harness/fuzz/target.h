/* A fuzz target: one function, which libFuzzer or kept_inputs.c calls with each input. */
#ifndef VL_FUZZ_TARGET_H
#define VL_FUZZ_TARGET_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <vramlab/status.h>

/* `text` is the input with a zero byte after it, and may be changed. */
void fuzz(char *text, size_t size);

/* The path of a file that holds these bytes, until the next call. */
const char *as_file(const void *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define HOLDS(claim)                                                                               \
    do {                                                                                           \
        if (claim) break;                                                                          \
        fprintf(stderr, "%s:%d: this does not hold: %s\n", __FILE__, __LINE__, #claim);            \
        abort();                                                                                   \
    } while (0)

/* Whether a parser took its input. A refusal must come with a message, which is then cleared. */
static inline int is_accepted(vl_status status, vl_error *error) {
    HOLDS(status == VL_OK || error->message[0]);
    error->message[0] = '\0';
    return status == VL_OK;
}

#endif
