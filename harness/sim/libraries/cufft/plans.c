/* cuFFT's plans. Each form of call that states a shape is turned into the most general one. */
#include "fft.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

typedef struct plan {
    vl_holdings held;
    CUstream stream;
    fft_shape shape; /* with no batch until the plan is made */
    size_t work_bytes;
    bool brings_work_area, has_work_area;
} plan;

/* A handle is an index into this, plus one. */
static plan **plans;
static int plan_capacity;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static plan *find_plan(int handle, bool removes) {
    pthread_mutex_lock(&lock);
    plan *found = handle > 0 && handle <= plan_capacity ? plans[handle - 1] : NULL;
    if (found && removes) plans[handle - 1] = NULL;
    pthread_mutex_unlock(&lock);
    return found;
}

#define ENTER(handle)                                                                              \
    plan *p = find_plan(handle, false);                                                            \
    REQUIRE(p, INVALID_PLAN)

int cufftCreate(int *handle) {
    REQUIRE(handle, INVALID_VALUE);
    REQUIRE(!vl_library_bind_context(), INTERNAL_ERROR);
    pthread_mutex_lock(&lock);
    int slot = 0;
    while (slot < plan_capacity && plans[slot]) slot++;
    if (slot == plan_capacity) {
        plan **old = plans;
        plans = (plan **)new_zeros(plan_capacity = 2 * slot + 16, sizeof(plan *));
        for (int i = 0; i < slot; i++) plans[i] = old[i];
        free((void *)old);
    }
    plans[slot] = new_zeros(1, sizeof(plan));
    pthread_mutex_unlock(&lock);
    *handle = slot + 1;
    return CUFFT_SUCCESS;
}

int cufftDestroy(int handle) {
    plan *p = find_plan(handle, true);
    REQUIRE(p, INVALID_PLAN);
    vl_release_held(&p->held);
    free(p);
    return CUFFT_SUCCESS;
}

/* Shapes */

typedef struct given_layout {
    const void *extents; /* of the array that holds each member */
    int64_t step, batch_step;
    int type;
} given_layout;

static int64_t length_at(const routine *r, const void *lengths, int i) {
    const bool is_wide = r->wide || strstr(r->name, "Xt");
    return is_wide ? ((const int64_t *)lengths)[i] : ((const int *)lengths)[i];
}

static int lay_out(const routine *r, const fft_shape *s, int rank, given_layout given,
                   fft_layout *layout) {
    int64_t step = s->is_packed ? 1 : given.step;
    for (int axis = MOST_AXES - 1; axis >= 0; axis--) {
        const int i = axis - (MOST_AXES - rank);
        layout->steps[axis] = step;
        const int64_t extent = s->is_packed || i <= 0 ? stored_length(s, axis, given.type)
                                                      : length_at(r, given.extents, i);
        REQUIRE(step > 0 && extent > 0 && !__builtin_mul_overflow(step, extent, &step),
                INVALID_SIZE);
    }
    layout->batch_step = s->is_packed ? step : given.batch_step;
    REQUIRE(layout->batch_step >= 0 &&
                (double)s->batch * (double)greater(step, layout->batch_step) < 0x1p56,
            INVALID_SIZE);
    return CUFFT_SUCCESS;
}

static int read_shape(const routine *r, int rank, const void *lengths, given_layout in,
                      given_layout out, int64_t batch, fft_shape *s) {
    REQUIRE(is_computable(in.type) && complex_type(in.type) == complex_type(out.type) &&
                (is_complex(in.type) || is_complex(out.type)),
            INVALID_TYPE);
    REQUIRE(lengths && rank >= 1 && rank <= MOST_AXES && batch > 0, INVALID_SIZE);
    *s = (fft_shape){{1, 1, 1}, batch, !in.extents || !out.extents, {in.type}, {out.type}};
    for (int i = 0; i < rank; i++) {
        const int64_t n = s->lengths[MOST_AXES - rank + i] = length_at(r, lengths, i);
        REQUIRE(n > 0 && n < 1LL << 40, INVALID_SIZE);
        REQUIRE(type_bytes(real_type(in.type)) > 2 || (n & (n - 1)) == 0, NOT_SUPPORTED);
    }
    const int status = lay_out(r, s, rank, in, &s->in);
    return status ? status : lay_out(r, s, rank, out, &s->out);
}

static int make_plan(plan *p, const fft_shape *s) {
    REQUIRE(!p->shape.batch, INVALID_PLAN);
    REQUIRE(!vl_library_bind_context(), INTERNAL_ERROR);
    p->work_bytes = work_area_bytes(s);
    int status = hold_tables(s, &p->held);
    if (!status && p->work_bytes && !p->brings_work_area &&
        vl_hold_device_memory(&p->held, p->work_bytes, NULL))
        status = CUFFT_INTERNAL_ERROR;
    if (status)
        vl_release_held(&p->held);
    else
        p->shape = *s;
    return status;
}

/* The routine's name says whether to make the plan, or only to give its size. */
static int plan_shape(const routine *r, int handle, int rank, const void *lengths, given_layout in,
                      given_layout out, int64_t batch, size_t *bytes) {
    plan *p = find_plan(handle, false);
    fft_shape s;
    REQUIRE(p || strstr(r->name, "Estimate"), INVALID_PLAN);
    const int status = read_shape(r, rank, lengths, in, out, batch, &s);
    if (!status && bytes) *bytes = work_area_bytes(&s);
    return status || !p || !strstr(r->name, "Plan") ? status : make_plan(p, &s);
}

EXPORTS("cufftXt{MakePlan,GetSize}Many")
int fft_plan_typed(const routine *r, int handle, int rank, const void *lengths,
                   const void *in_extents, int64_t in_step, int64_t in_batch_step, int in_type,
                   const void *out_extents, int64_t out_step, int64_t out_batch_step, int out_type,
                   int64_t batch, size_t *bytes) {
    return plan_shape(
        r, handle, rank, lengths, (given_layout){in_extents, in_step, in_batch_step, in_type},
        (given_layout){out_extents, out_step, out_batch_step, out_type}, batch, bytes);
}

EXPORTS("cufft{MakePlan,GetSize}Many{,64}")
int fft_plan_many(const routine *r, int handle, int rank, const void *lengths,
                  const void *in_extents, count in_step, count in_batch_step,
                  const void *out_extents, count out_step, count out_batch_step, int kind,
                  count batch, size_t *bytes) {
    const int single = kind & ~(CUFFT_Z2Z - CUFFT_C2C),
              type = single == kind ? CUDA_C_32F : CUDA_C_64F;
    REQUIRE(single == CUFFT_C2C || single == CUFFT_R2C || single == CUFFT_C2R, INVALID_TYPE);
    return fft_plan_typed(r, handle, rank, lengths, in_extents, in_step, in_batch_step,
                          single == CUFFT_R2C ? real_type(type) : type, out_extents, out_step,
                          out_batch_step, single == CUFFT_C2R ? real_type(type) : type, batch,
                          bytes);
}

static int plan_packed(const routine *r, int handle, int rank, const int *lengths, int kind,
                       int batch, size_t *bytes) {
    return fft_plan_many(r, handle, rank, lengths, NULL, 1, 1, NULL, 1, 1, kind, batch, bytes);
}

EXPORTS("cufft{MakePlan,GetSize}1d")
int fft_plan_1d(const routine *r, int handle, int n, int kind, int batch, size_t *bytes) {
    return plan_packed(r, handle, 1, &n, kind, batch, bytes);
}

EXPORTS("cufft{MakePlan,GetSize}2d")
int fft_plan_2d(const routine *r, int handle, int x, int y, int kind, size_t *bytes) {
    return plan_packed(r, handle, 2, (int[]){x, y}, kind, 1, bytes);
}

EXPORTS("cufft{MakePlan,GetSize}3d")
int fft_plan_3d(const routine *r, int handle, int x, int y, int z, int kind, size_t *bytes) {
    return plan_packed(r, handle, 3, (int[]){x, y, z}, kind, 1, bytes);
}

static int keep_if_made(int *handle, int status) {
    if (status) cufftDestroy(*handle);
    if (status) *handle = 0;
    return status;
}

#define LIST(...) __VA_ARGS__

/* The forms that make their own handle, and those that need none. */
#define WITHOUT_HANDLE(form, function, parameters, ...)                                            \
    int cufftPlan##form(int *handle, LIST parameters) {                                            \
        const int status = cufftCreate(handle);                                                    \
        return status ? status                                                                     \
                      : keep_if_made(handle,                                                       \
                                     function(&(routine){__func__}, *handle, __VA_ARGS__, NULL));  \
    }                                                                                              \
    int cufftEstimate##form(LIST parameters, size_t *bytes) {                                      \
        return function(&(routine){__func__}, 0, __VA_ARGS__, bytes);                              \
    }

WITHOUT_HANDLE(1d, fft_plan_1d, (int n, int kind, int batch), n, kind, batch)
WITHOUT_HANDLE(2d, fft_plan_2d, (int x, int y, int kind), x, y, kind)
WITHOUT_HANDLE(3d, fft_plan_3d, (int x, int y, int z, int kind), x, y, z, kind)
WITHOUT_HANDLE(Many, fft_plan_many,
               (int rank, int *lengths, int *in, int in_step, int in_batch_step, int *out,
                int out_step, int out_batch_step, int kind, int batch),
               rank, lengths, in, in_step, in_batch_step, out, out_step, out_batch_step, kind,
               batch)

/* Settings */

int cufftGetSize(int handle, size_t *bytes) {
    ENTER(handle);
    REQUIRE(bytes, INVALID_VALUE);
    *bytes = p->work_bytes;
    return CUFFT_SUCCESS;
}

int cufftSetAutoAllocation(int handle, int allocates) {
    ENTER(handle);
    p->brings_work_area = !allocates;
    return CUFFT_SUCCESS;
}

/* It takes the place of the plan's own, which is the last thing that the plan took. */
int cufftSetWorkArea(int handle, void *area) {
    ENTER(handle);
    if (p->shape.batch && p->work_bytes && !p->brings_work_area) {
        cuMemFree(p->held.items[--p->held.count].handle);
        p->brings_work_area = true;
    }
    p->has_work_area = area;
    return CUFFT_SUCCESS;
}

int cufftSetStream(int handle, CUstream stream) {
    ENTER(handle);
    p->stream = stream;
    return CUFFT_SUCCESS;
}

/* These change only how long planning takes. */
EXPORTS("cufft{SetPlanPropertyInt64,ResetPlanProperty}")
int fft_tune(const routine *r, int handle) {
    ENTER(handle);
    return CUFFT_SUCCESS;
}

/* Running */

EXPORTS("cufftXtExec cufftExec{C2C,Z2Z}")
int fft_run(const routine *r, int handle, const void *in, void *out, int direction) {
    ENTER(handle);
    REQUIRE(p->shape.batch, INVALID_PLAN);
    if (is_real_transform(&p->shape)) direction = is_complex((int)p->shape.in.type) ? 1 : -1;
    REQUIRE(direction == 1 || direction == -1, INVALID_VALUE);
    REQUIRE(!p->work_bytes || !p->brings_work_area || p->has_work_area, NO_WORKSPACE);
    REQUIRE(!run_transform(r->name, p->stream, p->shape, in, out, direction), EXEC_FAILED);
    return CUFFT_SUCCESS;
}

EXPORTS("cufftExec{R2C,D2Z,C2R,Z2D}")
int fft_run_real(const routine *r, int handle, const void *in, void *out) {
    return fft_run(r, handle, in, out, -1);
}

static vl_version version(void) {
    return vl_library_version("cufft.h", "CUFFT_VER_MAJOR", "CUFFT_VER_MINOR", "CUFFT_VER_PATCH",
                              vl_library_major == 11 ? (vl_version){11, 4, 1}
                                                     : (vl_version){12, 0, 0});
}

int cufftGetVersion(int *number) {
    REQUIRE(number, INVALID_VALUE);
    *number = version().major * 1000 + version().minor * 100 + version().patch;
    return CUFFT_SUCCESS;
}

int cufftGetProperty(int property, int *value) {
    REQUIRE(vl_version_property(version(), property, value), INVALID_VALUE);
    return CUFFT_SUCCESS;
}
