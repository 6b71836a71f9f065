#include "operands.h"

operand matrix_at(const void *address, int type, int64_t rows, int64_t columns, int64_t leading) {
    return (operand){.address = address,
                     .type = type,
                     .mode = VL_READS,
                     .rows = rows,
                     .columns = columns,
                     .row_step = 1,
                     .column_step = leading,
                     .below = rows,
                     .above = columns};
}

operand vector_at(const void *address, int type, int64_t length, int64_t step) {
    operand x = matrix_at(address, type, length, 1, 1);
    x.row_step = step;
    x.origin = step < 0 ? (1 - length) * step : 0;
    return x;
}

operand array_at(const void *address, int type, int64_t length) {
    return vector_at(address, type, length, 1);
}

operand constant(number value) {
    operand x = array_at(NULL, CUDA_C_64F, 1);
    x.place = HOST_SCALAR;
    x.value = value;
    return x;
}

operand scalar_at(const void *address, int type, bool on_device) {
    const bool is_known = !on_device && address && is_computable(type);
    return is_known ? constant(load_number(type, address, 0)) : array_at(address, type, 1);
}

operand operated_at(int op, const void *address, int type, int64_t rows, int64_t columns,
                    int64_t leading) {
    return operated(op,
                    matrix_at(address, type, op ? columns : rows, op ? rows : columns, leading));
}

operand result_at(void *address, int type, bool on_device) {
    operand x = written(array_at(address, type, 1));
    x.place = on_device ? ON_DEVICE : HOST_RESULT;
    return x;
}

operand status_at(int *address, int64_t length) {
    operand x = optional(written(array_at(address, CUDA_R_32I, length)));
    x.preset = true;
    return x;
}

operand written(operand x) {
    x.mode = VL_WRITES;
    return x;
}

operand updated(operand x) {
    x.mode = VL_UPDATES;
    return x;
}

static bool is_zero(operand x) { return x.place == HOST_SCALAR && x.value == 0; }

operand scaled_by(operand factor, operand x) { return is_zero(factor) ? written(x) : updated(x); }
operand unless_zero(operand factor, operand x) { return is_zero(factor) ? (operand){0} : x; }

operand optional(operand x) { return x.address ? x : (operand){0}; }

operand operated(int op, operand x) {
    return op == 2 ? conjugated(transposed(x)) : op ? transposed(x) : x;
}

operand transposed(operand x) {
    x.transposed = !x.transposed;
    return x;
}

operand conjugated(operand x) {
    x.conjugated = !x.conjugated;
    return x;
}

operand triangle(structure kind, bool is_upper, operand x) {
    x.structure = kind;
    *(is_upper ? &x.below : &x.above) = 0;
    return x;
}

operand banded(int64_t below, int64_t above, operand x) {
    x.below = lesser(x.below, below);
    x.above = lesser(x.above, above);
    x.origin = above;
    x.column_step--;
    x.span = x.origin + lesser(x.rows - 1, x.columns - 1 + x.below) + 1 +
             lesser(x.columns - 1, x.rows - 1 + x.above) * x.column_step;
    return x;
}

operand packed(operand x) {
    x.packed = true;
    x.span = x.rows * (x.rows + 1) / 2;
    return x;
}

operand strided(int64_t batch_step, operand x) {
    x.batch_step = batch_step;
    return x;
}

operand by_pointers(operand x) {
    x.place = BY_POINTER_ARRAY;
    return x;
}
