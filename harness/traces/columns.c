#include "columns.h"

#include "base/util.h"
#include "builder.h"

#include <string.h>

typedef struct field {
    const char *start, *end;
} field;

uint64_t vl_hash_name(const char *text, size_t length) {
    uint64_t hash = length;
    for (size_t at = 0; at < length; at += sizeof hash) {
        uint64_t word = 0;
        for (size_t i = at; i < length && i < at + sizeof hash; i++)
            word = word << 8 | (unsigned char)text[i];
        hash = vl_mix(vl_mix(hash) ^ word);
    }
    return hash;
}

static bool equals(field text, const char *word) {
    const size_t length = (size_t)(text.end - text.start);
    return strlen(word) == length && !memcmp(text.start, word, length);
}

static bool read_digits(field text, unsigned base, uint64_t *value) {
    *value = 0;
    if (text.start == text.end || text.end - text.start > (base == 10 ? 18 : 16)) return false;
    for (const char *at = text.start; at < text.end; at++) {
        const unsigned decimal = (unsigned)*at - '0', letter = (unsigned)*at - 'a';
        const unsigned digit = decimal < 10 ? decimal : letter < 6 ? 10 + letter : base;
        if (digit >= base) return false;
        *value = *value * base + digit;
    }
    return true;
}

static bool read_field(const column *of, field text, uint64_t *value) {
    const size_t length = (size_t)(text.end - text.start);
    *value = 0;
    switch (of->kind) {
    case IGNORED: return true;
    case EMPTY: return !length;
    case WORD:
        while (of->words[*value] && !equals(text, of->words[*value])) ++*value;
        return of->words[*value];
    case NAME:
        *value = vl_hash_name(text.start, length);
        /* Python strips more kinds of space than this file does. */
        return length && (signed char)text.start[0] > ' ' && (signed char)text.end[-1] > ' ';
    case SIZE: *value = NO_SIZE; return !length || read_digits(text, 10, value);
    case SIGNED: return read_digits(text, 10, value);
    default:
        if (length > 2 && !memcmp(text.start, "0x", 2))
            return read_digits((field){text.start + 2, text.end}, 16, value);
        return equals(text, "(nil)") || read_digits(text, of->kind == ADDRESS ? 16 : 10, value);
    }
}

/* Takes off spaces and one pair of quotes. False if any other quote is left. */
static bool unwrap(field *text) {
    while (text->start < text->end && *text->start == ' ') text->start++;
    while (text->start < text->end && text->end[-1] == ' ') text->end--;
    if (text->start == text->end || *text->start != '"') return true;
    if (text->end - text->start < 2 || text->end[-1] != '"') return false;
    *text = (field){text->start + 1, text->end - 1};
    return !memchr(text->start, '"', (size_t)(text->end - text->start));
}

bool vl_read_columns(const char *text, size_t rows, char delimiter, const column *columns,
                     size_t width, uint64_t first_line, uint64_t *places) {
    for (size_t row = 0; row < rows; row++) {
        places[row] = first_line + row;
        if (*text == '#') return false;
        for (size_t i = 0; i < width; i++) {
            field next = {text, text};
            uint64_t value = 0;
            while (*next.end != delimiter && *next.end != '\n') next.end++;
            if ((*next.end == '\n') != (i + 1 == width)) return false;
            text = next.end + 1;
            if (!unwrap(&next) || !read_field(&columns[i], next, &value)) return false;
            if (columns[i].values) columns[i].values[row] = value;
        }
    }
    return true;
}
