/* cuSOLVER's handle, and the objects that hold a solver's settings. */
#include "solver.h"

#include "sim/libraries/common/blas_resources.h"
#include "sim/libraries/common/sizes.h"

#include <string.h>

static const char handle_kind, settings_kind;

#define ENTER(h) REQUIRE(vl_object_is(h, &handle_kind), NOT_INITIALIZED)

int run_batch(const solver *h, int64_t batch, job work) {
    ENTER(h);
    REQUIRE(batch >= 0, INVALID_VALUE);
    for (const operand *x = work.operands; x < work.operands + MOST_OPERANDS; x++)
        REQUIRE(x->rows >= 0 && x->columns >= 0 &&
                    (x->columns <= 1 || holds(x->column_step, x->rows)),
                INVALID_VALUE);
    work.batch = batch;
    REQUIRE(!batch || !run_job(h->stream, &work), EXECUTION_FAILED);
    return CUSOLVER_STATUS_SUCCESS;
}

int run(const solver *h, job work) { return run_batch(h, 1, work); }

int answer_size_query(const size_query *query) {
    ENTER(query->handle);
    return fill_size_query(query, CUSOLVER_STATUS_INVALID_VALUE);
}

int cusolverDnCreate(solver **made) {
    REQUIRE(made, INVALID_VALUE);
    REQUIRE(!vl_library_bind_context(), NOT_INITIALIZED);
    solver *h = vl_object_new(&handle_kind, sizeof *h);
    h->deterministic_mode = h->math_mode = 1;
    if (hold_blas_resources(&h->held) || vl_hold_device_memory(&h->held, 32 * VL_MIB, NULL)) {
        vl_release_held(&h->held);
        vl_object_free(h);
        return CUSOLVER_STATUS_INTERNAL_ERROR;
    }
    *made = h;
    return CUSOLVER_STATUS_SUCCESS;
}

int cusolverDnDestroy(solver *h) {
    ENTER(h);
    vl_release_held(&h->held);
    vl_object_free(h);
    return CUSOLVER_STATUS_SUCCESS;
}

#define SETTING(name, type, field)                                                                 \
    int cusolverDnSet##name(solver *h, type value) {                                               \
        ENTER(h);                                                                                  \
        h->field = value;                                                                          \
        return CUSOLVER_STATUS_SUCCESS;                                                            \
    }                                                                                              \
    int cusolverDnGet##name(solver *h, type *value) {                                              \
        ENTER(h);                                                                                  \
        REQUIRE(value, INVALID_VALUE);                                                             \
        *value = h->field;                                                                         \
        return CUSOLVER_STATUS_SUCCESS;                                                            \
    }

SETTING(Stream, CUstream, stream)
SETTING(DeterministicMode, int, deterministic_mode)
SETTING(MathMode, int, math_mode)
SETTING(EmulationStrategy, int, emulation_strategy)

EXPORTS("cusolverDnCreate{Params,SyevjInfo,GesvdjInfo}")
int solver_create_settings(const routine *r, void **made) {
    REQUIRE(made, INVALID_VALUE);
    *made = vl_object_new(&settings_kind, 1);
    return CUSOLVER_STATUS_SUCCESS;
}

EXPORTS("cusolverDnDestroy{Params,SyevjInfo,GesvdjInfo}")
int solver_destroy_settings(const routine *r, void *settings) {
    if (vl_object_is(settings, &settings_kind)) vl_object_free(settings);
    return CUSOLVER_STATUS_SUCCESS;
}

/* These choose among ways to the same answer, and the stand-in has one way. */
EXPORTS("cusolverDnSetAdvOptions cusolverDnX{syevj,gesvdj}Set{Tolerance,MaxSweeps,SortEig}")
int solver_tune(const routine *r, void *settings) {
    REQUIRE(vl_object_is(settings, &settings_kind), NOT_INITIALIZED);
    return CUSOLVER_STATUS_SUCCESS;
}

/* How the GPU's iteration went is not known. */
EXPORTS("cusolverDnX{syevj,gesvdj}Get{Residual,Sweeps}")
int solver_report(const routine *r, solver *h, void *settings, void *result) {
    return SKIP(result_at(result, strstr(r->name, "Sweeps") ? CUDA_R_32I : CUDA_R_64F, false));
}

static vl_version version(void) {
    return vl_library_version(
        "cusolver_common.h", "CUSOLVER_VER_MAJOR", "CUSOLVER_VER_MINOR", "CUSOLVER_VER_PATCH",
        vl_library_major == 11 ? (vl_version){11, 7, 5} : (vl_version){12, 0, 4});
}

int cusolverGetVersion(int *number) {
    REQUIRE(number, INVALID_VALUE);
    *number = version().major * 1000 + version().minor * 100 + version().patch;
    return CUSOLVER_STATUS_SUCCESS;
}

int cusolverGetProperty(int property, int *value) {
    REQUIRE(vl_version_property(version(), property, value), INVALID_VALUE);
    return CUSOLVER_STATUS_SUCCESS;
}
