#include "visible_cards.h"

#include "interfaces/model_host.h"

#include <stdio.h>

/* An entry is a card's number, or the start of just one card's UUID. */
static int card_named(const char *name, size_t length, int present) {
    char *end = NULL, uuid[64];
    int match = -1;
    long number = strtol(name, &end, 10);
    if (end != name) return number >= 0 && number < present ? (int)number : -1;
    for (int card = 0; length > 4 && card < present; card++) {
        snprintf(uuid, sizeof uuid, VL_MODEL_UUID_FORMAT, (unsigned)card);
        if (strncmp(uuid, name, length) != 0) continue;
        if (match >= 0) return -1;
        match = card;
    }
    return match;
}

int visible_cards(const char *list, int present, int *cards) {
    uint64_t chosen = 0;
    int count = 0;
    for (; !list && count < present; count++) cards[count] = count;
    /* The list ends at the first entry that names no card. */
    for (size_t length = 0; list && *list; list += length + (list[length] == ',')) {
        length = strcspn(list, ",");
        const int card = card_named(list, length, present);
        if (card < 0) break;
        if (chosen >> card & 1) return -1;
        chosen |= (uint64_t)1 << card;
        cards[count++] = card;
    }
    return count;
}
