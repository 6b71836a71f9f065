#include "sizes.h"

#include "base/util.h"

#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

static const struct model {
    const char *name;
    int type, options[2], line;
} models[] = {
#define SIZE(name, type, first, second, answer) {name, type, {first, second}, __LINE__},
#include "fitted_sizes.def"
#undef SIZE
};

static double evaluate(const struct model *model, const int64_t *shape) {
    const double m = (double)shape[0], n = (double)shape[1], k = (double)shape[2],
                 b = (double)shape[3];
    const double s = fmin(m, n), l = fmax(m, n), M = ceil(m / 32) * 32, N = ceil(n / 32) * 32;
    const double P = m ? exp2(ceil(log2(m))) : 0;
    switch (model->line) { // NOLINTBEGIN(bugprone-branch-clone)
#define SIZE(name, type, first, second, answer)                                                    \
    case __LINE__: return answer;
#include "fitted_sizes.def"
#undef SIZE
    default: return 0;
    } // NOLINTEND(bugprone-branch-clone)
}

/* A type or an option that was not recorded gets the most of those that come nearest. */
uint64_t fitted_size(const size_query *query) {
    double size = 0;
    int best = 0;
    for (const struct model *model = models; model < models + VL_COUNT(models); model++) {
        if (strcmp(model->name, query->name) != 0) continue;
        const int likeness = 4 * (model->type == query->type) +
                             2 * (model->options[0] == query->options[0]) +
                             (model->options[1] == query->options[1]);
        if (likeness >= best)
            size = fmax(likeness > best ? 0 : size, evaluate(model, query->shape));
        if (likeness > best) best = likeness;
    }
    return (uint64_t)fmin(round(size), 0x1p63);
}

int fill_size_query(const size_query *query, int invalid) {
    for (int i = 0; i < DIMENSION_COUNT; i++) {
        if (query->shape[i] < 0) return invalid;
    }
    const uint64_t size = fitted_size(query);
    if (query->as_int ? size > INT_MAX : !query->as_size) return invalid;
    if (query->as_int) *query->as_int = (int)size;
    if (query->as_size) *query->as_size = size;
    if (query->for_host) *query->for_host = 0;
    return 0;
}
