#include "job.h"

#include "interfaces/model_host.h"

#include <math.h>

/* An operand with gaps is named in pieces, so that the gaps neither race nor change their state.
 * Past this many, one access covers it, gaps and all. */
enum { MOST_PIECES = 128, OPERATIONS_AN_ELEMENT = 48 };
/* Unpacked, these take 1 GiB of the host's memory. A larger call is not computed. */
enum { MOST_ELEMENTS = 1 << 26 };

/* How an operand's bytes are divided among accesses. */
typedef struct division {
    enum { NO_ACCESS, WHOLE, BY_BATCH, BY_COLUMN, BY_ROW } kind;
    size_t first_access;
    int64_t start; /* the first element of the first piece */
} division;

typedef struct planned_job {
    job job;
    division divisions[MOST_OPERANDS];
} planned_job;

void *new_zeros(int64_t length, size_t element_bytes) {
    void *zeros = calloc((size_t)greater(length, 1), element_bytes);
    if (!zeros) vl_model_out_of_memory();
    return zeros;
}

matrix new_matrix(int64_t rows, int64_t columns) {
    return (matrix){new_zeros(rows * columns, sizeof(number)), rows, columns};
}

/* Unpacking and packing */

typedef struct view {
    const operand *x;
    const division *division;
    void *const *pieces;
    int64_t member; /* of the batch */
} view;

static bool is_stored(const operand *x, int64_t i, int64_t j) {
    return i - j <= x->below && j - i <= x->above;
}

static void *locate(const view *v, int64_t i, int64_t j, int64_t *index) {
    const operand *x = v->x;
    *index = x->origin + i * x->row_step + j * x->column_step - v->division->start;
    if (x->packed) *index = i + (x->above ? j * (j + 1) : (2 * x->rows - j - 1) * j) / 2;
    switch (v->division->kind) {
    case BY_BATCH: return v->pieces[v->member];
    case BY_COLUMN: *index = i; return v->pieces[v->member * x->columns + j];
    case BY_ROW: *index = j; return v->pieces[v->member * x->rows + i];
    default: *index += v->member * x->batch_step; return v->pieces[0];
    }
}

static number element(const view *v, int64_t i, int64_t j) {
    const operand *x = v->x;
    const bool is_mirrored = !is_stored(x, i, j);
    if (i == j && x->structure == UNIT_TRIANGULAR) return 1;
    if (is_mirrored &&
        !((x->structure == SYMMETRIC || x->structure == HERMITIAN) && is_stored(x, j, i)))
        return 0;
    int64_t index = 0;
    const void *piece = is_mirrored ? locate(v, j, i, &index) : locate(v, i, j, &index);
    const number value = load_number(x->type, piece, index);
    if (x->structure != HERMITIAN) return value;
    return i == j ? creal(value) : is_mirrored ? conj(value) : value;
}

static number *seen_at(const operand *x, matrix m, int64_t i, int64_t j) {
    return x->transposed ? &AT(m, j, i) : &AT(m, i, j);
}

static matrix unpack(const view *v) {
    const operand *x = v->x;
    const matrix m =
        x->transposed ? new_matrix(x->columns, x->rows) : new_matrix(x->rows, x->columns);
    if (x->place == HOST_SCALAR) m.at[0] = x->conjugated ? conj(x->value) : x->value;
    for (int64_t j = 0; v->division->kind && x->mode & VL_READS && j < x->columns; j++) {
        for (int64_t i = 0; i < x->rows; i++) {
            const number value = element(v, i, j);
            *seen_at(x, m, i, j) = x->conjugated ? conj(value) : value;
        }
    }
    return m;
}

static void pack(const view *v, matrix m) {
    const operand *x = v->x;
    for (int64_t j = 0; j < x->columns; j++) {
        for (int64_t i = 0, index = 0; i < x->rows; i++) {
            if (!is_stored(x, i, j) || (i == j && x->structure == UNIT_TRIANGULAR)) continue;
            number value = *seen_at(x, m, i, j);
            if (i == j && x->structure == HERMITIAN) value = creal(value);
            void *piece = locate(v, i, j, &index);
            store_number(x->type, piece, index, x->conjugated ? conj(value) : value);
        }
    }
}

static void compute(void *const *memory, const void *parameters) {
    const planned_job *plan = parameters;
    for (int64_t member = 0; member < plan->job.batch; member++) {
        view views[MOST_OPERANDS];
        matrix m[MOST_OPERANDS] = {0};
        for (int i = 0; i < MOST_OPERANDS; i++) {
            const division *d = &plan->divisions[i];
            views[i] = (view){&plan->job.operands[i], d, memory + d->first_access, member};
            if (views[i].x->mode) m[i] = unpack(&views[i]);
        }
        plan->job.compute(&plan->job, m);
        for (int i = 0; i < MOST_OPERANDS; i++) {
            if (views[i].x->mode & VL_WRITES && views[i].division->kind) pack(&views[i], m[i]);
            free(m[i].at);
        }
    }
}

/* Naming the bytes */

typedef struct access_list {
    vl_access *items;
    size_t count;
} access_list;

typedef struct extent {
    int64_t start, length; /* in elements */
} extent;

static extent repeated(extent once, int64_t times, int64_t step) {
    const int64_t reach = (times - 1) * step;
    return (extent){once.start + lesser(reach, 0), once.length + llabs(reach)};
}

static extent extent_of_member(const operand *x) {
    if (x->span) return (extent){0, x->span};
    return repeated(repeated((extent){x->origin, 1}, x->rows, x->row_step), x->columns,
                    x->column_step);
}

static void add(access_list *list, const operand *x, const void *base, extent part, bool has_gaps) {
    const int64_t bytes = (int64_t)type_bytes(x->type);
    /* What is not written in it keeps its value, and so its state. */
    const bool keeps_some = has_gaps || (x->structure != GENERAL && !x->packed);
    list->items[list->count++] = (vl_access){
        (uintptr_t)base + (uint64_t)(part.start * bytes), (uint64_t)(part.length * bytes),
        x->mode | (keeps_some ? VL_READS : 0), !base || !(keeps_some || x->span)};
}

static void add_member(access_list *list, const operand *x, int kind, const void *base,
                       int64_t shift) {
    extent part = extent_of_member(x);
    part.start += shift;
    if (kind == BY_BATCH) add(list, x, base, part, part.length > x->rows * x->columns);
    for (int64_t j = 0; kind == BY_COLUMN && j < x->columns; j++)
        add(list, x, base, (extent){shift + x->origin + j * x->column_step, x->rows}, false);
    for (int64_t i = 0; kind == BY_ROW && i < x->rows; i++)
        add(list, x, base, (extent){shift + x->origin + i * x->row_step, x->columns}, false);
}

static int choose_division(const operand *x, int64_t batch) {
    const extent member = extent_of_member(x);
    const int64_t elements = x->rows * x->columns;
    const bool is_scattered = x->place == BY_POINTER_ARRAY;
    const bool has_gaps = member.length > elements && !x->span;
    if (!is_scattered && !has_gaps &&
        repeated(member, batch, x->batch_step).length <= (x->span ? x->span : elements) * batch)
        return WHOLE;
    if (has_gaps && x->row_step == 1 && batch * x->columns <= MOST_PIECES) return BY_COLUMN;
    if (has_gaps && x->column_step == 1 && batch * x->rows <= MOST_PIECES) return BY_ROW;
    return is_scattered || batch <= MOST_PIECES ? BY_BATCH : WHOLE;
}

/* False if the operand's place is not known. */
static bool divide(access_list *list, const operand *x, int64_t batch, division *d) {
    *d = (division){choose_division(x, batch), list->count, extent_of_member(x).start};
    if (!x->address) { /* which the model reports */
        add(list, x, NULL, (extent){0, 1}, false);
        return true;
    }
    if (d->kind == WHOLE) {
        const extent all = repeated(extent_of_member(x), batch, x->batch_step);
        d->start = all.start;
        add(list, x, x->address, all, all.length > x->rows * x->columns * batch);
        return true;
    }
    if (x->place != BY_POINTER_ARRAY) {
        for (int64_t i = 0; i < batch; i++)
            add_member(list, x, d->kind, x->address, i * x->batch_step);
        return true;
    }
    const vl_access array = VL_ACCESS(VL_READS, x->address, (size_t)batch * sizeof(void *));
    void **pointers = (void **)new_zeros(batch, sizeof(void *));
    bool is_known = vl_model_peek(array.address, array.bytes, (void *)pointers) == VL_COMPUTED;
    for (int64_t i = 0; is_known && i < batch; i++) {
        is_known = pointers[i];
        add_member(list, x, d->kind, pointers[i], 0);
    }
    list->items[list->count++] = array;
    free((void *)pointers);
    return is_known;
}

static bool has_bytes(const operand *x) {
    return x->mode && x->place != HOST_SCALAR && x->rows > 0 && x->columns > 0;
}

static void report_unknown_place(void *const *memory, const void *parameters) {
    vl_library_lacks_use(*(const char *const *)parameters,
                         "an array of pointers that are null or not computed");
}

/* Its outputs cannot be marked, so the run is told instead. That is left to the model's turn to
 * compute it, which never comes inside a PyTorch operator, whose outputs are known by other means.
 */
static CUresult submit_unplaced(CUstream stream, const char *name) {
    return vl_library_submit(stream, &(vl_library_call){.name = name,
                                                        .compute = report_unknown_place,
                                                        .parameters = (const void *)&name,
                                                        .parameter_bytes = sizeof name});
}

/* Fills in the divisions and the call, whose accesses the caller frees. */
static bool plan_call(planned_job *plan, vl_library_call *call) {
    job *work = &plan->job;
    int64_t most = 0;
    for (const operand *x = work->operands; x < work->operands + MOST_OPERANDS; x++) {
        if (has_bytes(x))
            most += greater(MOST_PIECES, x->place == BY_POINTER_ARRAY ? work->batch : 0) + 1;
    }
    access_list list = {.items = reallocarray(NULL, (size_t)most + 1, sizeof(vl_access))};
    if (!list.items) vl_model_out_of_memory();
    double elements = 0;
    bool is_known = true, can_compute = work->compute;
    for (int i = 0; i < MOST_OPERANDS; i++) {
        const operand *x = &work->operands[i];
        if (!has_bytes(x)) continue;
        is_known = is_known && divide(&list, x, work->batch, &plan->divisions[i]);
        can_compute &= is_computable(x->type);
        elements += (double)x->rows * (double)x->columns;
    }
    const double operations = work->operations + OPERATIONS_AN_ELEMENT * elements;
    can_compute &= elements <= MOST_ELEMENTS;
    *call =
        (vl_library_call){.name = work->name,
                          .accesses = list.items,
                          .access_count = list.count,
                          .compute = can_compute ? compute : NULL,
                          .parameters = plan,
                          .parameter_bytes = can_compute ? sizeof *plan : 0,
                          .operations = (uint64_t)fmin(operations * (double)work->batch, 0x1p63)};
    return is_known;
}

/* A result for the host passes through device memory, so that the model sees it read. That memory
 * is the library's own variable, which no limit is charged for. */
static CUresult find_result_slot(operand *x, size_t index) {
    static _Thread_local char slots[MOST_OPERANDS][sizeof(number)];
    uint64_t address = 0;
    const int result = vl_model_library_variable(slots, sizeof slots, &address);
    x->address = (void *)(address + index * sizeof *slots);
    return (CUresult)result;
}

static CUresult prepare_outputs(CUstream stream, job *work) {
    CUresult result = CUDA_SUCCESS;
    for (size_t i = 0; i < MOST_OPERANDS && !result; i++) {
        operand *x = &work->operands[i];
        if (!has_bytes(x) || !x->address) continue;
        if (x->place == HOST_RESULT) result = find_result_slot(x, i);
        if (x->preset && !result)
            result =
                cuMemsetD32Async((uintptr_t)x->address, (unsigned)(int)creal(x->value),
                                 (size_t)(x->rows * (x->batch_step ? work->batch : 1)), stream);
    }
    return result;
}

static CUresult fetch_results(CUstream stream, const job *asked, const job *queued) {
    CUresult result = CUDA_SUCCESS;
    for (int i = 0; i < MOST_OPERANDS && !result; i++) {
        const operand *x = &asked->operands[i];
        if (x->place != HOST_RESULT || !x->address) continue;
        result = cuMemcpyDtoHAsync((void *)x->address, (uintptr_t)queued->operands[i].address,
                                   type_bytes(x->type), stream);
        if (!result) result = cuStreamSynchronize(stream);
    }
    return result;
}

job_status run_job(CUstream stream, const job *work) {
    planned_job plan = {.job = *work};
    vl_library_call call;
    plan.job.batch = greater(work->batch, 1);
    if (vl_library_bind_context() || prepare_outputs(stream, &plan.job)) return JOB_NOT_LAUNCHED;
    const CUresult result = plan_call(&plan, &call) ? vl_library_submit(stream, &call)
                                                    : submit_unplaced(stream, work->name);
    free((void *)call.accesses);
    if (result) return JOB_NOT_LAUNCHED;
    return fetch_results(stream, work, &plan.job) ? JOB_RESULT_NOT_COPIED : JOB_QUEUED;
}

void run_job_on_host(const job *work) {
    planned_job plan = {.job = *work};
    vl_library_call call;
    plan.job.batch = greater(work->batch, 1);
    if (plan_call(&plan, &call) && call.compute) {
        void **memory = (void **)new_zeros((int64_t)call.access_count, sizeof(void *));
        for (size_t i = 0; i < call.access_count; i++) memory[i] = (void *)call.accesses[i].address;
        compute(memory, &plan);
        free((void *)memory);
    }
    free((void *)call.accesses);
}
