/* The connectionist temporal classification loss. */
#include "cudnn.h"

typedef struct ctc_loss {
    int type, normalization, gradient_mode, longest_label;
} ctc_loss;

enum { LONGEST_LABEL = 256 }; /* unless the descriptor says otherwise */

static const char ctc_kind;

DESCRIPTOR(CTCLoss, ctc_loss, ctc_kind)

int cudnnSetCTCLossDescriptor_v9(ctc_loss *loss, int type, int normalization, int gradient_mode,
                                 int longest_label) {
    REQUIRE(vl_object_is(loss, &ctc_kind) && longest_label >= 0, BAD_PARAM);
    *loss = (ctc_loss){type, normalization, gradient_mode, longest_label};
    return CUDNN_STATUS_SUCCESS;
}

int cudnnSetCTCLossDescriptor_v8(ctc_loss *loss, int type, int normalization, int gradient_mode,
                                 int longest_label) {
    return cudnnSetCTCLossDescriptor_v9(loss, type, normalization, gradient_mode, longest_label);
}

int cudnnSetCTCLossDescriptorEx(ctc_loss *loss, int type, int normalization, int gradient_mode) {
    return cudnnSetCTCLossDescriptor_v9(loss, type, normalization, gradient_mode, LONGEST_LABEL);
}

int cudnnSetCTCLossDescriptor(ctc_loss *loss, int type) {
    return cudnnSetCTCLossDescriptorEx(loss, type, 0, 0);
}

/* Scores are by step, sequence and class. */
static bool is_problem(const ctc_loss *loss, const tensor *scores) {
    return vl_object_is(loss, &ctc_kind) && is_tensor(scores) && scores->rank >= 3;
}

/* A copy of the scores, and the forward and backward variables of labels with blanks between. */
static size_t workspace_bytes(const tensor *scores, uint64_t longest_label) {
    const uint64_t steps = (uint64_t)scores->dims[0], batch = (uint64_t)scores->dims[1];
    const uint64_t states = 2 * longest_label + 1;
    return 4 * (element_count(scores) + batch * (2 * steps * states + states + 2));
}

int cudnnGetCTCLossWorkspaceSize_v8(dnn_handle *h, int algorithm, const ctc_loss *loss,
                                    const tensor *scores, const tensor *gradients, size_t *bytes) {
    (void)algorithm, (void)gradients;
    ENTER(h);
    REQUIRE(is_problem(loss, scores) && bytes, BAD_PARAM);
    *bytes = workspace_bytes(scores, (uint64_t)loss->longest_label);
    return CUDNN_STATUS_SUCCESS;
}

/* Here the labels and lengths are on the host, and the workspace holds a copy of them too. */
int cudnnGetCTCLossWorkspaceSize(dnn_handle *h, const tensor *scores, const tensor *gradients,
                                 const int *labels, const int *label_lengths,
                                 const int *input_lengths, int algorithm, const ctc_loss *loss,
                                 size_t *bytes) {
    (void)algorithm, (void)gradients, (void)labels;
    ENTER(h);
    REQUIRE(is_problem(loss, scores) && label_lengths && input_lengths && bytes, BAD_PARAM);
    uint64_t longest = 0;
    for (int64_t i = 0; i < scores->dims[1]; i++) {
        REQUIRE(label_lengths[i] >= 0, BAD_PARAM);
        longest = vl_max(longest, (uint64_t)label_lengths[i]);
    }
    *bytes = workspace_bytes(scores, longest) + 4 * (uint64_t)scores->dims[1] * (longest + 2);
    return CUDNN_STATUS_SUCCESS;
}

int cudnnCTCLoss_v8(dnn_handle *h, int algorithm, const ctc_loss *loss, const tensor *st,
                    const void *scores, const int *labels, const int *label_lengths,
                    const int *input_lengths, void *costs, const tensor *gt, void *gradients,
                    size_t workspace_size, void *workspace) {
    (void)algorithm;
    ENTER(h);
    REQUIRE(is_problem(loss, st) && scores && costs && (!gradients || is_tensor(gt)), BAD_PARAM);
    const int64_t batch_bytes = 4 * st->dims[1];
    return SUBMIT(h, READS(st, scores), VL_ACCESS(VL_READS, labels, sizeof *labels),
                  VL_ACCESS(VL_READS, label_lengths, batch_bytes),
                  VL_ACCESS(VL_READS, input_lengths, batch_bytes),
                  VL_ACCESS(VL_WRITES, costs, batch_bytes), WRITES(gt, gradients),
                  SPACE(VL_WRITES, workspace, workspace_size));
}

int cudnnCTCLoss(dnn_handle *h, const tensor *st, const void *scores, const int *labels,
                 const int *label_lengths, const int *input_lengths, void *costs, const tensor *gt,
                 void *gradients, int algorithm, const ctc_loss *loss, void *workspace,
                 size_t workspace_size) {
    size_t needed = 0;
    const int status = cudnnGetCTCLossWorkspaceSize(h, st, gt, labels, label_lengths, input_lengths,
                                                    algorithm, loss, &needed);
    if (status) return status;
    REQUIRE(workspace && workspace_size >= needed, BAD_PARAM);
    return cudnnCTCLoss_v8(h, algorithm, loss, st, scores, NULL, NULL, NULL, costs, gt, gradients,
                           workspace_size, workspace);
}
