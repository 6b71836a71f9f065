/* Messages for people: errors, and suggestions for a misspelt word. */
#ifndef VL_TEXT_H
#define VL_TEXT_H

#include "util.h"

#include <vramlab/status.h>

/* Writes the message into *error and returns `status`. */
VL_PRINTF(3) vl_status vl_report(vl_error *error, vl_status status, const char *format, ...);
#define vl_invalid(error, ...) vl_report(error, VL_ERR_INVALID, __VA_ARGS__)

/* Offer it every valid word; `nearest` ends as the one closest to `given`. */
typedef struct vl_speller {
    const char *given;
    char nearest[96];
    unsigned distance;
} vl_speller;

void vl_speller_offer(vl_speller *speller, const char *word);

/* Cuts white space from both ends, in place. */
char *vl_trim(char *text);

#endif
