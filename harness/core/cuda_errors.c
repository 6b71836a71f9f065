#include "cuda_errors.h"

#include "base/text.h"
#include "points.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The driver and the runtime give one number to one meaning. */
static const struct {
    bool of_driver;
    int code;
    const char *name;
} errors[] = {
#include "cuda_error_names.inc"
};

static const char *find_name(bool of_driver, int code) {
    for (size_t i = 0; i < VL_COUNT(errors); i++) {
        if (errors[i].of_driver == of_driver && errors[i].code == code) return errors[i].name;
    }
    return NULL;
}

const char *vl_driver_error_name(int code) { return find_name(true, code); }
const char *vl_runtime_error_name(int code) { return find_name(false, code); }

/* "CUDA_ERROR_ILLEGAL_ADDRESS", "cudaErrorIllegalAddress" and "illegal-address" become one word. */
static const char *bare_name(const char *name, char *buffer, size_t size) {
    size_t length = 0;
    for (; *name && length + 1 < size; name++) {
        if (*name != '_' && *name != '-') buffer[length++] = (char)tolower((unsigned char)*name);
    }
    buffer[length] = '\0';
    return strncmp(buffer, "cudaerror", 9) ? buffer : buffer + 9;
}

static long find_code(const char *text, vl_error *error) {
    char given_buffer[96], buffer[96], *end = NULL;
    long number = strtol(text, &end, 10);
    if (isdigit((unsigned char)*text) && !*end) return number;

    vl_speller speller = {.given = bare_name(text, given_buffer, sizeof given_buffer)};
    if (!strcmp(speller.given, "oom")) return VL_CUDA_OUT_OF_MEMORY;
    const char *nearest = "oom";
    vl_speller_offer(&speller, nearest);
    for (size_t i = 0; i < VL_COUNT(errors); i++) {
        unsigned distance_before = speller.distance;
        vl_speller_offer(&speller, bare_name(errors[i].name, buffer, sizeof buffer));
        if (speller.distance == 0) return errors[i].code;
        if (speller.distance < distance_before) nearest = errors[i].name;
    }
    vl_invalid(error, "unknown error '%.80s'; did you mean '%s'?", text, nearest);
    return -1;
}

vl_status vl_cuda_error_parse(const char *text, int *code, vl_error *error) {
    long found = find_code(text, error);
    if (found < 0) return VL_ERR_INVALID;
    if (found == 0 || found > INT32_MAX || !vl_driver_error_name((int)found))
        return vl_invalid(error,
                          "'%.80s' is not an error that the CUDA driver returns; try 2 "
                          "(oom), 700 (illegal_address) or 999 (unknown)",
                          text);
    *code = (int)found;
    return VL_OK;
}
