/* cuDNN runs some convolutions as products in cuBLASLt, and leaves those engines out of its ranking
 * unless cuBLASLt starts, which takes a GPU. The helper alone loads this in its place. It offers
 * every product one algorithm with no workspace, which corrections.c amends, and it runs nothing.
 */
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum { SUCCESS = 0, NOT_SUPPORTED = 15 };

typedef struct heuristic_result {
    uint64_t algorithm[8];
    size_t workspace;
    int state;
    float waves;
    int reserved[4];
} heuristic_result;

static char any_object;

#define MAKES(name)                                                                                \
    int cublasLt##name##Create(void **made) {                                                      \
        *made = &any_object;                                                                       \
        return SUCCESS;                                                                            \
    }                                                                                              \
    GIVES(name##Destroy, SUCCESS)
#define GIVES(name, status)                                                                        \
    int cublasLt##name(void) { return status; }
#define DESCRIPTOR(name)                                                                           \
    MAKES(name) GIVES(name##SetAttribute, SUCCESS) GIVES(name##GetAttribute, NOT_SUPPORTED)

MAKES()
DESCRIPTOR(MatmulDesc)
DESCRIPTOR(MatmulPreference)
DESCRIPTOR(MatrixLayout)
DESCRIPTOR(MatrixTransformDesc)
GIVES(Matmul, NOT_SUPPORTED)
GIVES(MatrixTransform, NOT_SUPPORTED)

size_t cublasLtGetVersion(void) { return MAJOR * 10000 + MINOR * 100; }

int cublasLtGetProperty(int property, int *value) {
    *value = property == 0 ? MAJOR : property == 1 ? MINOR : 0;
    return SUCCESS;
}

int cublasLtMatmulAlgoGetHeuristic(void *handle, void *product, void *a, void *b, void *c, void *d,
                                   void *preference, int most, heuristic_result *results,
                                   int *count) {
    (void)handle, (void)product, (void)a, (void)b, (void)c, (void)d, (void)preference;
    *count = most > 0;
    memset(results, 0, (size_t)*count * sizeof *results);
    return SUCCESS;
}
