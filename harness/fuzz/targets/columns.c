/* The quick reader of a trace's rows, and the builder that pairs them. The first line has the
 * delimiter, what to forgive, and then a digit for the kind of each column. */
#include "traces/columns.h"
#include "base/util.h"
#include "fuzz/target.h"
#include "traces/builder.h"

#include <string.h>

enum { WIDTH = 8, MOST_ROWS = 512, ROW_COLUMNS = 6 };

static uint64_t values[WIDTH][MOST_ROWS], places[MOST_ROWS];

static void build(size_t rows, unsigned forgiven, bool of_lifetimes) {
    const uint64_t *columns[ROW_COLUMNS];
    size_t stopped_at = 0;
    trace_totals totals;
    builder *events = vl_builder_open("/dev/null", forgiven);
    for (size_t i = 0; i < ROW_COLUMNS; i++) columns[i] = values[i];
    for (size_t i = 0; i < rows && !of_lifetimes; i++) values[0][i] %= ROW_REFUSED + 1;
    const row_problem problem =
        of_lifetimes ? vl_builder_add_lifetimes(events, rows, (const int64_t *const *)columns,
                                                &stopped_at, (int)(forgiven & 1))
                     : vl_builder_add_rows(events, rows, columns, &stopped_at);
    HOLDS(vl_builder_close(events, &totals) && (!problem || stopped_at < rows));
    HOLDS(totals.live_bytes <= totals.peak_live_bytes && totals.slots <= totals.allocations);
    HOLDS(problem || !of_lifetimes || !totals.live_bytes);
}

void fuzz(char *text, size_t size) {
    static const char *const words[] = {"alloc", "free", "allocate failure", NULL};
    column columns[WIDTH];
    const size_t header = strcspn(text, "\n");
    size_t rows = 0;
    if (header < 3 || header > WIDTH + 2 || strlen(text) < size || text[size - 1] != '\n') return;
    for (size_t i = 0; i < header - 2; i++)
        columns[i] = (column){(field_kind)(text[i + 2] & 7), words, values[i]};
    for (size_t at = header + 1; at < size; at++) rows += text[at] == '\n';
    rows = vl_min(rows, MOST_ROWS);
    for (size_t i = 0; i < WIDTH; i++) memset(values[i], 0, rows * sizeof **values);
    if (vl_read_columns(text + header + 1, rows, text[0], columns, header - 2, 2, places))
        build(rows, (unsigned)text[1] & 7, columns[0].kind == SIGNED);
}
