/* Matrix instructions. wmma leaves the layout of its fragments open, so it gets that of mma. */
#include "numbers.h"

#include <math.h>

enum { MOST_ROWS = 32, MOST_COLUMNS = 256, MOST_DEPTH = 64, NO_EXPONENT = -4096 };

typedef enum role { ROLE_A, ROLE_B, ROLE_C } role;

/* A warp's share of one operand. */
typedef struct fragment {
    role role;
    data_type type;
    unsigned group, rows, columns;
    unsigned per_register, count; /* elements, for one lane */
} fragment;

static fragment fragment_of(const warp *on, const instruction *in, role played, data_type type,
                            unsigned group) {
    const unsigned m = in->op == OP_WGMMA ? 16 : in->shape[0], n = in->shape[1], k = in->shape[2];
    fragment made = {played, type, group, played == ROLE_B ? k : m, played == ROLE_A ? k : n, 1, 0};
    if (!type || bits_of(type) > 64) stop_for_lack(on, "matrices of this type");
    made.per_register = (unsigned)vl_max(32 / bits_of(type), 1);
    made.count = group_size(in, group) * made.per_register;
    if (!m || m % 8 || m > MOST_ROWS || !n || n % 8 ||
        (played != ROLE_C && (k < 4 * made.per_register || k > MOST_DEPTH)))
        stop_for_lack(on, "matrices of this shape");
    return made;
}

static void place_of(const fragment *of, unsigned lane, unsigned element, unsigned *row,
                     unsigned *column) {
    const unsigned run = of->role == ROLE_C ? 2 : of->per_register, index = element / run;
    const unsigned within = lane % 4 * run + element % run;
    if (of->role == ROLE_B) {
        const unsigned blocks = of->rows / (4 * run);
        *row = index % blocks * 4 * run + within;
        *column = (lane / 4 + index / blocks * 8) % of->columns;
    } else {
        *row = lane / 4 + index % (of->rows / 8) * 8;
        *column = (index / (of->rows / 8) * 4 * run + within) % of->columns;
    }
}

static uint64_t element_in(const warp *on, const instruction *in, const fragment *of, unsigned lane,
                           unsigned element) {
    const unsigned bits = bits_of(of->type);
    return low_bits(input(on, in, of->group, element / of->per_register, lane) >>
                        element % of->per_register * bits,
                    bits);
}

static void set_element(const warp *on, const instruction *in, const fragment *of, unsigned lane,
                        unsigned element, uint64_t bits) {
    const unsigned index = element / of->per_register,
                   shift = element % of->per_register * bits_of(of->type) % 64;
    output(on, in, index, lane, low_bits(input(on, in, 0, index, lane), shift) | bits << shift);
}

static void load_or_store(warp *on, const instruction *in) {
    const bool writes = HAS(in, store);
    const fragment moved = fragment_of(on, in,
                                       HAS(in, a)   ? ROLE_A
                                       : HAS(in, b) ? ROLE_B
                                                    : ROLE_C,
                                       in->types[0], writes);
    const unsigned bits = bits_of(moved.type), bytes = (bits + 7) / 8;
    EACH_LANE(lane, ALL_LANES) {
        const uint64_t start = address_in(on, in, !writes, lane);
        const uint64_t stride = in->group_count > 2 ? (uint32_t)input(on, in, 2, 0, lane)
                                : in->variant       ? moved.rows
                                                    : moved.columns;
        for (unsigned element = 0, row = 0, column = 0; element < moved.count; element++) {
            place_of(&moved, lane, element, &row, &column);
            const uint64_t offset =
                (in->variant ? column * stride + row : row * stride + column) * bits;
            unsigned char *memory = locate(on, in, lane, in->space, start + offset / 8, bytes,
                                           writes ? ACCESS_WRITE : ACCESS_READ);
            uint64_t value = writes ? element_in(on, in, &moved, lane, element) : 0;
            memcpy(writes ? (void *)memory : &value, writes ? (void *)&value : memory, bytes);
            if (!writes)
                set_element(on, in, &moved, lane, element, low_bits(value >> offset % 8, bits));
        }
    }
    charge(on, (uint64_t)4 * LANES * moved.count);
}

/* Each element's exponent is that of its own format, where subnormals share the least. */
typedef struct matrix {
    unsigned columns;
    double *values;
    int *exponents;
} matrix;

static int exponent_of(double real, data_type type) {
    const int least = type == F16 || type == E5M2 || type == E4M3 ? -14 : -126;
    const int exponent = (int)((number){.wide = real}.bits >> 52 & 0x7ff) - 1023;
    return real == 0 || !isfinite(real) ? NO_EXPONENT : exponent < least ? least : exponent;
}

static void put(const matrix *into, unsigned row, unsigned column, uint64_t bits, data_type type,
                bool negates) {
    const double real =
        is_floating(type) ? decode_float(bits, type) : (double)(int64_t)extended(bits, type);
    into->values[row * into->columns + column] = negates ? -real : real;
    into->exponents[row * into->columns + column] = exponent_of(real, type);
}

static matrix new_matrix(const warp *on, const fragment *shape) {
    const size_t count = (size_t)shape->rows * shape->columns;
    double *values = arena_take(&on->worker->scratch, count * (sizeof(double) + sizeof(int)));
    return (matrix){shape->columns, values, (int *)(values + count)};
}

static matrix from_registers(const warp *on, const instruction *in, const fragment *of,
                             bool negates) {
    const matrix made = new_matrix(on, of);
    const unsigned needed = of->rows * of->columns / LANES;
    if (of->count < needed) stop_for_lack(on, "matrices of this shape");
    EACH_LANE(lane, ALL_LANES) {
        for (unsigned element = 0, row = 0, column = 0; element < needed; element++) {
            place_of(of, lane, element, &row, &column);
            put(&made, row, column, element_in(on, in, of, lane, element), of->type, negates);
        }
    }
    return made;
}

/* wgmma's operand in shared memory: rows of 16 to 128 bytes, whose 16-byte parts may be swizzled.
 */
static matrix from_descriptor(warp *on, const instruction *in, const fragment *of,
                              bool is_transposed, bool negates) {
    const uint64_t descriptor = input(on, in, of->group, 0, 0);
    const uint64_t start = low_bits(descriptor, 14) << 4, leading = low_bits(descriptor >> 16, 14)
                                                                    << 4;
    const uint64_t stride = low_bits(descriptor >> 32, 14) << 4,
                   width = descriptor >> 62 ? 256 >> (descriptor >> 62) : 16;
    const bool is_a = of->role == ROLE_A, swaps = is_transposed && width == 16;
    const unsigned bytes = bytes_of(of->type);
    const matrix made = new_matrix(on, of);
    if (descriptor >> 49 & 7 || !bytes) stop_for_lack(on, "this kind of matrix descriptor");
    for (unsigned i = 0; i < of->rows * of->columns; i++) {
        const unsigned row = i / of->columns, column = i % of->columns;
        const uint64_t outer = is_a ? row + on->index % 4 * 16 : column,
                       inner = is_a ? column : row;
        const uint64_t line = is_transposed ? inner : outer,
                       along = (is_transposed ? outer : inner) * bytes;
        uint64_t address = start + line / 8 * (swaps ? leading : stride) + line % 8 * width +
                           along / width * (swaps ? stride : leading) + along % width;
        uint64_t bits = 0;
        address ^= (address >> 7 & (width / 16 - 1)) << 4;
        memcpy(&bits, locate(on, in, 0, SPACE_SHARED, address, bytes, ACCESS_READ), bytes);
        put(&made, row, column, bits, of->type, negates);
    }
    charge(on, (uint64_t)4 * of->rows * of->columns);
    return made;
}

static double power_of_two(int exponent) {
    return (number){(uint64_t)(exponent + 1023) << 52}.wide;
}

/* As an H100 sums a run of exact products and `c`: each term is cut to 25 bits below the largest
 * exponent among them, and the total is cut to the result's format. */
static void add_products(const matrix *a, const matrix *b, const matrix *c, size_t row,
                         size_t first, size_t end, data_type type) {
    const size_t n = c->columns;
    double *restrict sums = c->values + row * n, scales[MOST_COLUMNS];
    int *restrict tops = c->exponents + row * n;
    for (size_t k = first; k < end; k++) {
        const int own = a->exponents[row * a->columns + k], *restrict others = b->exponents + k * n;
        for (size_t j = 0; j < n; j++)
            tops[j] = own + others[j] > tops[j] ? own + others[j] : tops[j];
    }
    for (size_t j = 0; j < n; j++) {
        scales[j] = power_of_two(25 - (tops[j] < -133 ? -133 : tops[j]));
        sums[j] = trunc(sums[j] * scales[j]);
    }
    for (size_t k = first; k < end; k++) {
        const double own = a->values[row * a->columns + k], *restrict others = b->values + k * n;
        for (size_t j = 0; j < n; j++) sums[j] += trunc(own * others[j] * scales[j]);
    }
    for (size_t j = 0; j < n; j++) {
        const double total = sums[j] / scales[j] + 0.0;
        const rounding mode = type == F16 || fabs(total) >= 0x1p128 ? ROUND_NEAREST : ROUND_ZERO;
        put(c, (unsigned)row, (unsigned)j, encode_float(total, type, mode, false), type, false);
    }
}

/* Whole numbers are exact in doubles, and doubles are fused one by one. */
static void multiply(const matrix *a, const matrix *b, const matrix *c, const fragment *result,
                     unsigned run) {
    const size_t n = c->columns, depth = a->columns;
    const bool is_cut = result->type == F32 || result->type == F16;
    for (size_t row = 0; row < result->rows; row++) {
        for (size_t k = 0; is_cut && k < depth; k += run)
            add_products(a, b, c, row, k, vl_min(k + run, depth), result->type);
        for (size_t k = 0; !is_cut && k < depth; k++) {
            for (size_t j = 0; j < n; j++)
                c->values[row * n + j] =
                    fma(a->values[row * depth + k], b->values[k * n + j], c->values[row * n + j]);
        }
    }
}

/* Floats of 8 bits become halves, in two products that take alternate pairs. The sums come last. */
static void multiply_bytes(const warp *on, const matrix *a, const matrix *b, const matrix *c,
                           const fragment *const *shapes) {
    const matrix left = new_matrix(on, shapes[ROLE_A]), right = new_matrix(on, shapes[ROLE_B]),
                 products = new_matrix(on, shapes[ROLE_C]);
    const unsigned depth = a->columns, rows = shapes[ROLE_C]->rows, n = c->columns;
    for (unsigned k = 0; k < depth; k++) {
        const unsigned place = k % 4 / 2 * depth / 2 + k / 4 * 2 + k % 2;
        for (unsigned i = 0; i < rows; i++)
            put(&left, i, place, encode_float(a->values[i * depth + k], F16, ROUND_NEAREST, false),
                F16, false);
        for (unsigned j = 0; j < n; j++)
            put(&right, place, j, encode_float(b->values[k * n + j], F16, ROUND_NEAREST, false),
                F16, false);
    }
    for (unsigned i = 0; i < rows * n; i++) put(&products, 0, i, 0, F32, false);
    multiply(&left, &right, &products, shapes[ROLE_C], 16);
    for (unsigned i = 0; i < rows * n; i++) c->values[i] += products.values[i];
}

static void give_product(const warp *on, const instruction *in, const fragment *result,
                         const matrix *c) {
    EACH_LANE(lane, ALL_LANES) {
        for (unsigned element = 0, row = 0, column = 0; element < result->count; element++) {
            place_of(result, lane, element, &row, &column);
            double real = c->values[row * c->columns + column];
            if (HAS(in, satfinite) && result->type == S32)
                real = fmax(fmin(real, INT32_MAX), INT32_MIN);
            set_element(on, in, result, lane, element,
                        result->type == S32
                            ? (uint32_t)(int64_t)real
                            : encode_float(real, result->type, ROUND_NEAREST, false));
        }
    }
}

static void multiply_and_add(warp *on, const instruction *in) {
    const bool is_short = in->op == OP_WMMA && !in->types[2], is_group = in->op == OP_WGMMA;
    const fragment d = fragment_of(on, in, ROLE_C, in->types[0], 0);
    const fragment a = fragment_of(on, in, ROLE_A, is_short ? F16 : in->types[1], 1);
    const fragment b = fragment_of(on, in, ROLE_B, is_short ? F16 : in->types[2], 2);
    const fragment c = is_group ? d : fragment_of(on, in, ROLE_C, in->types[is_short ? 1 : 3], 3);
    const bool a_is_shared = is_group && group_size(in, 1) == 1;
    const bool negates_a = is_group && (int32_t)input(on, in, 4, 0, 0) < 0;
    const bool has_bytes = is_floating(a.type) && bits_of(a.type) == 8;
    if ((has_bytes && (is_group || d.type != F32 || a.columns != 32)) ||
        (is_floating(a.type) && HAS(in, satfinite)) || (d.type == S32) == is_floating(a.type) ||
        is_floating(a.type) != is_floating(b.type) || is_floating(c.type) != is_floating(d.type))
        stop_for_lack(on, "matrices of this type");
    const matrix left = a_is_shared ? from_descriptor(on, in, &a, input(on, in, 6, 0, 0), negates_a)
                                    : from_registers(on, in, &a, negates_a);
    const matrix right = is_group
                             ? from_descriptor(on, in, &b, input(on, in, 6 + a_is_shared, 0, 0),
                                               (int32_t)input(on, in, 5, 0, 0) < 0)
                             : from_registers(on, in, &b, false);
    const matrix sums = from_registers(on, in, &c, false);
    for (unsigned i = 0; is_group && !(uint32_t)input(on, in, 3, 0, 0) && i < c.rows * c.columns;
         i++)
        put(&sums, 0, i, 0, c.type, false);
    if (has_bytes)
        multiply_bytes(on, &left, &right, &sums, (const fragment *[]){&a, &b, &d});
    else
        multiply(&left, &right, &sums, &d, a.type != TF32 ? 16 : in->op == OP_WMMA ? 4 : 8);
    give_product(on, in, &d, &sums);
    charge(on, (uint64_t)d.rows * d.columns * (a.columns / 4 + 12));
    arena_clear(&on->worker->scratch);
}

/* Eight lanes give the addresses of a matrix's rows, and each lane holds two of its elements. */
static void move_8_by_8(warp *on, const instruction *in) {
    const bool writes = in->op == OP_STMATRIX, is_transposed = HAS(in, trans);
    const unsigned count = (unsigned)vl_min(group_size(in, writes), 4);
    uint16_t elements[LANES][2], *rows[LANES];
    if (in->types[0] != B16 || in->shape[0] != 8 || in->shape[1] != 8)
        stop_for_lack(on, "matrices of this shape");
    for (unsigned lane = 0; in->op == OP_MOVMATRIX && lane < LANES; lane++) {
        const uint32_t pair = (uint32_t)input(on, in, 1, 0, lane);
        memcpy(elements[lane], &pair, sizeof pair);
    }
    for (unsigned lane = 0; lane < 8 * count; lane++)
        rows[lane] =
            in->op == OP_MOVMATRIX
                ? (uint16_t *)elements + (size_t)lane % 8 * 8
                : (uint16_t *)locate(on, in, lane, in->space, address_in(on, in, !writes, lane), 16,
                                     writes ? ACCESS_WRITE : ACCESS_READ);
    for (unsigned i = 0; i < count * LANES; i++) {
        const size_t which = i / LANES, lane = i % LANES, across = lane % 4 * 2;
        // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): `which` is below `count`.
        uint16_t *low = is_transposed ? &rows[8 * which + across][lane / 4]
                                      : &rows[8 * which + lane / 4][across];
        // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign)
        uint16_t *high = is_transposed ? &rows[8 * which + across + 1][lane / 4] : low + 1;
        if (writes) {
            *low = (uint16_t)input(on, in, 1, (unsigned)which, (unsigned)lane);
            *high = (uint16_t)(input(on, in, 1, (unsigned)which, (unsigned)lane) >> 16);
        } else {
            output(on, in, (unsigned)which, (unsigned)lane, (uint32_t)*high << 16 | *low);
        }
    }
    charge(on, (uint64_t)48 * count);
}

void run_matrix_instruction(warp *on, const instruction *in, uint32_t lanes) {
    if (lanes != ALL_LANES) stop_for_lack(on, "matrix instructions for part of a warp");
    if (in->op >= OP_LDMATRIX)
        move_8_by_8(on, in);
    else if (HAS(in, load) || HAS(in, store))
        load_or_store(on, in);
    else
        multiply_and_add(on, in);
    on->has_written = true;
}
