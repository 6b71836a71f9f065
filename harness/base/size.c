#include "size.h"

#include "text.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

__extension__ typedef unsigned __int128 wide;

/* A number as numerator / denominator. Not strtod, which rounds and obeys the host's locale. */
typedef struct decimal {
    wide numerator;
    uint64_t denominator;
} decimal;

/* Returns the text after the number, or NULL if there is none. */
static char *read_decimal(char *text, decimal *number) {
    bool any_digit = false, in_fraction = false;
    *number = (decimal){0, 1};
    for (;; text++) {
        if (*text == '.' && !in_fraction) {
            in_fraction = true;
            continue;
        }
        if (!isdigit((unsigned char)*text)) return any_digit ? text : NULL;
        any_digit = true;
        /* Past this many digits a whole part is too large already, and a fraction adds nothing. */
        if (number->numerator >> 70 || number->denominator > UINT64_MAX / 10) continue;
        number->numerator = number->numerator * 10 + (unsigned)(*text - '0');
        if (in_fraction) number->denominator *= 10;
    }
}

/* Returns the unit's power of two, or -1. */
static int unit_shift(const char *unit, vl_speller *speller) {
    static const char *const endings[] = {"iB", "B", "i", ""};
    static const char prefixes[] = "KMGT";
    if (!*unit || !strcasecmp(unit, "B")) return 0;
    for (int power = 0; prefixes[power]; power++) {
        for (size_t i = 0; i < VL_COUNT(endings); i++) {
            char name[8];
            snprintf(name, sizeof name, "%c%s", prefixes[power], endings[i]);
            if (!strcasecmp(unit, name)) return 10 * (power + 1);
            vl_speller_offer(speller, name);
        }
    }
    return -1;
}

vl_status vl_size_parse(const char *text, vl_size *size, vl_error *error) {
    static const char forms[] = "write bytes (1073741824), a number and a unit (512M, 1.5GiB) or "
                                "a share of the device (50%)";
    char copy[64];
    decimal number;
    if (snprintf(copy, sizeof copy, "%s", text) >= (int)sizeof copy)
        return vl_invalid(error, "'%.20s...' is too long for a size: %s", text, forms);
    char *start = vl_trim(copy), *after_number = read_decimal(start, &number);
    if (!after_number) return vl_invalid(error, "'%s' is not a size: %s", text, forms);
    if (*after_number == ',')
        return vl_invalid(error,
                          "'%s' has a comma: write 1.5G for a fraction, and 1500M with no "
                          "separator",
                          text);
    const char *unit = vl_trim(after_number);

    if (!strcmp(unit, "%")) {
        wide share = number.numerator * (VL_WHOLE_SHARE / 100) / number.denominator;
        if (share == 0 || share > VL_WHOLE_SHARE)
            return vl_invalid(error, "'%s' is out of range: a share is above 0%% and at most 100%%",
                              text);
        *size = (vl_size){.share = (uint32_t)share};
        return VL_OK;
    }

    vl_speller speller = {.given = unit};
    int shift = unit_shift(unit, &speller);
    if (shift < 0 && !isalpha((unsigned char)*unit))
        return vl_invalid(error, "'%s' is not a size: %s", text, forms);
    if (shift < 0)
        return vl_invalid(error,
                          "'%s' has the unknown unit '%s'; did you mean '%.*s%s'? The units "
                          "are K, M, G and T",
                          text, unit, (int)(after_number - start), start, speller.nearest);
    if (shift == 0 && number.numerator % number.denominator)
        return vl_invalid(error,
                          "'%s' is not a whole number of bytes: add a unit, as in 1.5G, or "
                          "write a share, as in 50%%",
                          text);
    wide bytes = (number.numerator << shift) / number.denominator;
    if (bytes > UINT64_MAX) return vl_invalid(error, "'%s' is too large: sizes have 64 bits", text);
    *size = (vl_size){.bytes = (uint64_t)bytes};
    return VL_OK;
}

uint64_t vl_size_bytes(vl_size size, uint64_t device_total) {
    if (!size.share) return size.bytes;
    if (size.share == VL_WHOLE_SHARE) return device_total;
    uint64_t bytes = (uint64_t)((wide)device_total * size.share / VL_WHOLE_SHARE);
    return bytes - bytes % VL_PAGE_BYTES;
}
