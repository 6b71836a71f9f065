#ifndef VL_ERROR_TEXT_H
#define VL_ERROR_TEXT_H

/* CUDA's wording for the errors that programs match on or commonly print; else `fallback`. */
static inline const char *vl_error_text(int code, const char *fallback) {
    switch (code) {
    case 0: return "no error";
    case 1: return "invalid argument";
    case 2: return "out of memory";
    case 3: return "initialization error";
    case 4: return "driver shutting down";
    case 100: return "no CUDA-capable device is detected";
    case 101: return "invalid device ordinal";
    case 201: return "invalid device context";
    case 400: return "invalid resource handle";
    case 600: return "device not ready";
    case 700: return "an illegal memory access was encountered";
    case 701: return "too many resources requested for launch";
    case 719: return "unspecified launch failure";
    case 801: return "operation not supported";
    case 999: return "unknown error";
    default: return fallback;
    }
}

#endif
