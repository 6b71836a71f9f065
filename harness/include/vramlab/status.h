/* How every vramlab interface reports failure. */
#ifndef VRAMLAB_STATUS_H
#define VRAMLAB_STATUS_H

#define VL_API __attribute__((visibility("default")))

typedef enum vl_status {
    VL_OK = 0,
    VL_ERR_OOM = 1,
    VL_ERR_INVALID = 2,
    VL_ERR_NOT_FOUND = 3,
    VL_ERR_STATE = 4, /* the wrong moment, or an unmet precondition */
    VL_ERR_UNSUPPORTED = 5,
    VL_ERR_BACKEND = 6 /* any CUDA error other than out-of-memory */
} vl_status;

/* Filled in by a call that fails, and left alone by one that succeeds. */
typedef struct vl_error {
    int native; /* the CUDA error behind the failure, or 0 */
    char message[508];
} vl_error;

static inline const char *vl_status_name(vl_status status) {
    static const char *const names[] = {"OK",    "OOM",         "INVALID", "NOT_FOUND",
                                        "STATE", "UNSUPPORTED", "BACKEND"};
    return (unsigned)status <= VL_ERR_BACKEND ? names[status] : "an unknown status";
}

#endif
