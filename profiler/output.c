#include "output.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

void output_flush(output *self) {
    for (size_t done = 0; done < self->used && !self->failure;) {
        const ssize_t written = write(self->file, self->pending + done, self->used - done);
        if (written > 0)
            done += (size_t)written;
        else if (!written || errno != EINTR)
            self->failure = written ? errno : ENOSPC;
    }
    self->used = 0;
}

void output_bytes(output *self, const void *bytes, size_t count) {
    for (const char *next = bytes; count;) {
        if (self->used == sizeof self->pending) output_flush(self);
        const size_t part = profiler_min(count, sizeof self->pending - self->used);
        memcpy(self->pending + self->used, next, part);
        self->used += part;
        next += part;
        count -= part;
    }
}

void output_number(output *self, uint64_t number) {
    char digits[20];
    size_t first = sizeof digits;
    do digits[--first] = (char)('0' + number % 10);
    while (number /= 10);
    output_bytes(self, digits + first, sizeof digits - first);
}

/* The length of the character at `at` if it may stand in a JSON string as it is, or 0. */
static size_t plain_length(const unsigned char *at) {
    if (*at < 0x80) return *at >= ' ' && *at != '"' && *at != '\\';
    if (*at < 0xc2 || *at > 0xf4) return 0;
    const size_t length = *at < 0xe0 ? 2 : *at < 0xf0 ? 3 : 4;
    const unsigned lowest = *at == 0xe0 ? 0xa0 : *at == 0xf0 ? 0x90 : 0x80;
    const unsigned highest = *at == 0xed ? 0x9f : *at == 0xf4 ? 0x8f : 0xbf;
    if (at[1] < lowest || at[1] > highest) return 0;
    for (size_t i = 2; i < length; i++) {
        if ((at[i] & 0xc0) != 0x80) return 0;
    }
    return length;
}

void output_json_string(output *self, const char *text) {
    output_text(self, "\"");
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        size_t run = 0;
        for (size_t length = 0; (length = plain_length(at + run));) run += length;
        output_bytes(self, at, run);
        at += run;
        if (!*at) break;
        char escape[8];
        snprintf(escape, sizeof escape, "\\u%04x", *at < 0x80 ? *at : 0xfffd);
        output_text(self, escape);
        at++;
    }
    output_text(self, "\"");
}
