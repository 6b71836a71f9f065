#include "points.h"

#include "base/text.h"
#include "calls.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

typedef struct function {
    const char *name;
    vl_point point;
} function;

static const struct {
    const char *name;
    int error;
} points[] = {
#define ROW(id, name, error) {name, VL_CUDA_##error},
    VL_POINTS(ROW)
#undef ROW
};

static const function calls[] = {
#define VL_SYMBOL(symbol, per_thread, point, ...) {#symbol, VL_POINT_##point},
#include "calls.def"
#undef VL_SYMBOL
    {"heap", VL_POINT_HEAP}, {"tensor", VL_POINT_TENSOR}, {"tensor free", VL_POINT_FREE_TENSOR}};

/* Runtime functions whose name is not a driver function's with "cuda" for "cu". */
static const function runtime_functions[] = {
    {"cudaMalloc", VL_POINT_ALLOC_DEVICE},
    {"cudaMallocPitch", VL_POINT_ALLOC_DEVICE},
    {"cudaMalloc3D", VL_POINT_ALLOC_DEVICE},
    {"cudaMallocArray", VL_POINT_ALLOC_DEVICE},
    {"cudaMalloc3DArray", VL_POINT_ALLOC_DEVICE},
    {"cudaMallocMipmappedArray", VL_POINT_ALLOC_DEVICE},
    {"cudaMallocAsync", VL_POINT_ALLOC_ASYNC},
    {"cudaMallocFromPoolAsync", VL_POINT_ALLOC_ASYNC},
    {"cudaMallocManaged", VL_POINT_ALLOC_MANAGED},
    {"cudaFree", VL_POINT_FREE_DEVICE},
    {"cudaFreeArray", VL_POINT_FREE_DEVICE},
    {"cudaFreeMipmappedArray", VL_POINT_FREE_DEVICE},
    {"cudaFreeAsync", VL_POINT_FREE_ASYNC},
    {"cudaMallocHost", VL_POINT_HOST_ALLOC},
    {"cudaHostAlloc", VL_POINT_HOST_ALLOC},
    {"cudaFreeHost", VL_POINT_HOST_FREE},
    {"cudaHostRegister", VL_POINT_HOST_REGISTER},
    {"cudaHostUnregister", VL_POINT_HOST_UNREGISTER},
    {"cudaEventCreateWithFlags", VL_POINT_EVENT_CREATE},
    {"cudaStreamCreateWithFlags", VL_POINT_STREAM_CREATE},
    {"cudaGetDevice", VL_POINT_DEVICE_GET},
    {"cudaSetDevice", VL_POINT_DEVICE_SET},
    {"cudaDeviceSynchronize", VL_POINT_DEVICE_SYNC},
    {"cudaDeviceReset", VL_POINT_DEVICE_RESET},
    {"cudaMemcpyToSymbol", VL_POINT_COPY},
    {"cudaMemcpyFromSymbol", VL_POINT_COPY},
    {"cudaMemset", VL_POINT_MEMSET},
    {"cudaMemsetAsync", VL_POINT_MEMSET},
    {"cudaMemset2D", VL_POINT_MEMSET},
    {"cudaMemset2DAsync", VL_POINT_MEMSET},
    {"cudaLaunchKernelExC", VL_POINT_LAUNCH},
};

const char *vl_point_name(unsigned point) {
    return point < VL_POINT_COUNT ? points[point].name : NULL;
}

int vl_point_error(unsigned point) { return points[point].error; }

const char *vl_call_name(unsigned call) { return call < VL_CALL_COUNT ? calls[call].name : NULL; }

static vl_point_set points_that_run_out(void) {
    vl_point_set found = 0;
    for (unsigned point = 0; point < VL_POINT_COUNT; point++) {
        if (points[point].error == VL_CUDA_OUT_OF_MEMORY) found |= VL_POINT_BIT(point);
    }
    return found;
}

static vl_point_set match_points(const char *text, vl_speller *speller) {
    if (!strcmp(text, "memory")) return VL_TAKING_POINTS;
    if (!strcmp(text, "oom")) return points_that_run_out();
    vl_speller_offer(speller, "memory");
    vl_speller_offer(speller, "oom");
    vl_point_set matched = strcmp(text, points[VL_POINT_TENSOR].name) ? 0 : VL_ONLY(TENSOR);
    vl_speller_offer(speller, points[VL_POINT_TENSOR].name);
    for (unsigned point = 0; vl_point_in(point, VL_ALL_POINTS); point++) {
        const char *name = points[point].name;
        char group[16];
        snprintf(group, sizeof group, "%.*s", (int)strcspn(name, "."), name);
        if (!fnmatch(text, name, 0) || !strcmp(text, group)) matched |= VL_POINT_BIT(point);
        vl_speller_offer(speller, group);
        vl_speller_offer(speller, name);
    }
    return matched;
}

/* Version and stream suffixes make no difference to what a function does. */
static bool names_function(const char *text, const char *prefix, const char *symbol,
                           vl_speller *speller) {
    char name[64];
    size_t length =
        (size_t)snprintf(name, sizeof name, "%s%.*s", prefix, (int)strcspn(symbol, "_"), symbol);
    vl_speller_offer(speller, name);
    return !strncmp(text, name, length) &&
           (!text[length] || !fnmatch("_v[0-9]*", text + length, 0) ||
            !fnmatch("_pt[sd][zs]", text + length, 0));
}

static vl_point_set match_function(const char *text, vl_speller *speller) {
    vl_speller unused = {.given = ""}; /* "cuda" + a driver name is not always a real function */
    for (size_t i = 0; i < VL_COUNT(runtime_functions); i++) {
        if (names_function(text, "", runtime_functions[i].name, speller))
            return VL_POINT_BIT(runtime_functions[i].point);
    }
    for (size_t i = 0; i < VL_DRIVER_CALL_COUNT; i++) {
        if (calls[i].point == VL_POINT_NONE) continue;
        bool has_runtime_twin = !strstr(calls[i].name, "Alloc") && !strstr(calls[i].name, "Ctx");
        if (names_function(text, "", calls[i].name, speller) ||
            names_function(text, "cuda", calls[i].name + 2, has_runtime_twin ? speller : &unused))
            return VL_POINT_BIT(calls[i].point);
    }
    return 0;
}

vl_status vl_points_parse(const char *text, vl_point_set *selected, vl_error *error) {
    *selected = 0;
    do {
        char word[128];
        const size_t length = strcspn(text, "+");
        snprintf(word, sizeof word, "%.*s", (int)length, text);
        vl_speller speller = {.given = vl_trim(word)};
        vl_point_set named = match_points(speller.given, &speller);
        if (!named) named = match_function(speller.given, &speller);
        if (!named)
            return vl_invalid(error, "unknown point '%.80s'; did you mean '%s'?", speller.given,
                              speller.nearest);
        *selected |= named;
        text += length;
    } while (*text++);
    return VL_OK;
}
