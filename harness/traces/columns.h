/* Reads delimited text that is as a program would write it. Whatever else it meets, it leaves to
 * python/vramlab/traces/table.py, which also words the errors. */
#ifndef VL_REPLAY_COLUMNS_H
#define VL_REPLAY_COLUMNS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <vramlab/status.h>

/* Mirrored in table.py. */
typedef enum field_kind { IGNORED, EMPTY, WORD, NAME, SIZE, SIGNED, HANDLE, ADDRESS } field_kind;

typedef struct column {
    field_kind kind;
    const char *const *words; /* of a WORD, whose value is its index; ended by NULL */
    uint64_t *values;
} column;

/* A name may be any text. Its hash need only differ from those of the other live blocks. */
VL_API uint64_t vl_hash_name(const char *text, size_t length);

/* The text has `rows` line ends, and ends with one. Places count up from `first_line`. */
VL_API bool vl_read_columns(const char *text, size_t rows, char delimiter, const column *columns,
                            size_t width, uint64_t first_line, uint64_t *places);

#endif
