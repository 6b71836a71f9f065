/* Stands where a program's own cuDNN would, and gives every graph the same three engines. They are
 * what cuDNN 9.19 offers, with no device, for the weight gradient of a 3 by 3 convolution of 64
 * channels, and the last is the one that it offers for a product in cuBLASLt. */
#include "../backend.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    int64_t workspace, knob_count, knobs[5][2];
} engines[] = {{295107, 5, {{2, 5}, {13, 0}, {25, 0}, {27, 1}, {28, 1}}},
               {0, 5, {{2, 1}, {13, 0}, {25, 0}, {27, 1}, {28, 2}}},
               {0, 1, {{25, 2}}}};

typedef struct mock {
    int engine, knob;
} mock;

int cudnnBackendCreateDescriptor(int kind, mock **made) {
    return !(*made = calloc(1, sizeof **made)) || kind < 0;
}

int cudnnBackendDestroyDescriptor(mock *made) {
    free(made);
    return 0;
}

int cudnnBackendFinalize(mock *made) { return !made; }

int cudnnBackendSetAttribute(mock *made, int name, int type, int64_t count, const char *values) {
    (void)made, (void)type, (void)count;
    return name == CUDNN_ATTR_DEVICEPROP_JSON_REPRESENTATION &&
           !strstr(values, "\"deviceVer\":900");
}

int cudnnBackendGetAttribute(mock *of, int name, int type, int64_t most, int64_t *count,
                             void *values) {
    (void)type, (void)most;
    const int64_t *knob = engines[of->engine].knobs[of->knob];
    *count = 1;
    switch (name) {
    case CUDNN_ATTR_ENGINEHEUR_RESULTS:
        *count = 3;
        for (int i = 0; i < *count; i++) ((mock **)values)[i]->engine = i;
        break;
    case CUDNN_ATTR_ENGINECFG_KNOB_CHOICES:
        *count = engines[of->engine].knob_count;
        for (int i = 0; i < *count; i++) *((mock **)values)[i] = (mock){of->engine, i};
        break;
    case CUDNN_ATTR_ENGINECFG_WORKSPACE_SIZE:
        *(int64_t *)values = engines[of->engine].workspace;
        break;
    case CUDNN_ATTR_KNOB_CHOICE_KNOB_TYPE: *(int *)values = (int)knob[0]; break;
    case CUDNN_ATTR_KNOB_CHOICE_KNOB_VALUE: *(int64_t *)values = knob[1]; break;
    case CUDNN_ATTR_ENGINE_NUMERICAL_NOTE: *(int *)values = CUDNN_NUMERICAL_NOTE_TENSOR_CORE; break;
    case CUDNN_ATTR_ENGINECFG_ENGINE: break;
    default: *count = 0;
    }
    return 0;
}
