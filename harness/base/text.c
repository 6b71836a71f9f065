#include "text.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { COMPARED_LETTERS = 64 };

vl_status vl_report(vl_error *error, vl_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    error->native = 0;
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return status;
}

static int same_letter(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Edits needed to turn one word into the other; swapping two neighbours is one edit. */
static unsigned edit_distance(const char *a, const char *b) {
    uint8_t cost[COMPARED_LETTERS + 1][COMPARED_LETTERS + 1];
    size_t rows = strnlen(a, COMPARED_LETTERS), columns = strnlen(b, COMPARED_LETTERS);
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            uint64_t best = i + j;
            if (i && j) {
                best = vl_min(cost[i - 1][j], cost[i][j - 1]) + 1;
                best = vl_min(best, cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]));
            }
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                best = vl_min(best, cost[i - 2][j - 2] + 1U);
            cost[i][j] = (uint8_t)best;
        }
    }
    return cost[rows][columns];
}

void vl_speller_offer(vl_speller *speller, const char *word) {
    const size_t given = strnlen(speller->given, COMPARED_LETTERS),
                 offered = strnlen(word, COMPARED_LETTERS);
    const size_t least = given > offered ? given - offered : offered - given;
    if (speller->nearest[0] && least >= speller->distance) return;
    unsigned distance = edit_distance(speller->given, word);
    if (speller->nearest[0] && distance >= speller->distance) return;
    speller->distance = distance;
    snprintf(speller->nearest, sizeof speller->nearest, "%s", word);
}

char *vl_trim(char *text) {
    while (isspace((unsigned char)*text)) text++;
    size_t length = strlen(text);
    while (length && isspace((unsigned char)text[length - 1])) text[--length] = '\0';
    return text;
}
