/* Running a plan. KISS FFT does each line. */
#include "fft.h"

#include "interfaces/model_host.h"

#include <kiss_fft.h>
#include <math.h>
#include <string.h>

enum { DIRECTION = sizeof(fft_shape) / sizeof(int64_t) }; /* the option that follows the shape */

static int64_t size_of_one(const fft_shape *s) {
    return s->lengths[0] * s->lengths[1] * s->lengths[2];
}

static void transform_axis(number *data, int64_t size, int64_t n, int64_t step, kiss_fft_cfg plan) {
    number *line = new_zeros(n, sizeof(number));
    for (int64_t i = 0; i < size / n; i++) {
        number *first = data + i / step * step * n + i % step;
        kiss_fft_stride(plan, (const kiss_fft_cpx *)first, (kiss_fft_cpx *)line, (int)step);
        for (int64_t k = 0; k < n; k++) first[k * step] = line[k];
    }
    free(line);
}

/* Between the program's elements and a whole array of one member of the batch. */
static void move(const fft_shape *s, const fft_layout *layout, number *stored, number *whole,
                 bool to_whole) {
    const int64_t *n = s->lengths, kept = stored_length(s, 2, layout->type);
    for (int64_t line = 0; line < n[0] * n[1]; line++) {
        number *from = stored + line / n[1] * layout->steps[0] + line % n[1] * layout->steps[1];
        for (int64_t k = 0; k < kept; k++) {
            if (to_whole)
                whole[line * n[2] + k] = from[k * layout->steps[2]];
            else
                from[k * layout->steps[2]] = whole[line * n[2] + k];
        }
    }
}

/* The other axes have been transformed, so each line is now the spectrum of real numbers. */
static void complete_spectra(number *whole, int64_t size, int64_t n) {
    for (number *line = whole; line < whole + size; line += n) {
        for (int64_t k = n / 2 + 1; k < n; k++) line[k] = conj(line[n - k]);
    }
}

static void compute_transform(const job *self, matrix *m) {
    fft_shape s;
    memcpy(&s, self->options, sizeof s);
    const int64_t size = size_of_one(&s), steps[] = {s.lengths[1] * s.lengths[2], s.lengths[2], 1};
    number *whole = new_zeros(size, sizeof(number));
    kiss_fft_cfg plans[MOST_AXES];
    for (int axis = 0; axis < MOST_AXES; axis++) {
        plans[axis] =
            kiss_fft_alloc((int)s.lengths[axis], self->options[DIRECTION] > 0, NULL, NULL);
        if (!plans[axis]) vl_model_out_of_memory();
    }
    for (int64_t member = 0; member < s.batch; member++) {
        move(&s, &s.in, m[0].at + member * s.in.batch_step, whole, true);
        for (int axis = 0; axis < MOST_AXES; axis++) {
            if (axis == MOST_AXES - 1 && !is_complex((int)s.out.type))
                complete_spectra(whole, size, s.lengths[axis]);
            if (s.lengths[axis] > 1)
                transform_axis(whole, size, s.lengths[axis], steps[axis], plans[axis]);
        }
        move(&s, &s.out, m[1].at + member * s.out.batch_step, whole, false);
    }
    for (int axis = 0; axis < MOST_AXES; axis++) kiss_fft_free(plans[axis]);
    free(whole);
}

/* All of a layout's elements, gaps included, as one array. */
static operand covering(const fft_shape *s, const fft_layout *layout, const void *address) {
    int64_t last = (s->batch - 1) * layout->batch_step, used = s->batch;
    for (int axis = 0; axis < MOST_AXES; axis++) {
        last += (stored_length(s, axis, layout->type) - 1) * layout->steps[axis];
        used *= stored_length(s, axis, layout->type);
    }
    operand x = array_at(address, (int)layout->type, last + 1);
    x.span = last >= used ? last + 1 : 0;
    return x;
}

/* In place, each line of real numbers is as long as its spectrum. */
static void pad_real_lines(fft_shape *s) {
    fft_layout *real = is_complex((int)s->in.type) ? &s->out : &s->in;
    real->steps[1] = (s->lengths[2] / 2 + 1) * 2;
    real->steps[0] = real->steps[1] * s->lengths[1];
    real->batch_step = real->steps[0] * s->lengths[0];
}

job_status run_transform(const char *name, CUstream stream, fft_shape s, const void *in, void *out,
                         int direction) {
    if (in == out && s.is_packed && is_real_transform(&s)) pad_real_lines(&s);
    double cost = 0; /* for each element; a large prime factor is done the slow way */
    for (int axis = 0; axis < MOST_AXES; axis++)
        cost += 8 * (log2((double)s.lengths[axis]) + (double)largest_prime_factor(s.lengths[axis]));
    job work = {name,
                compute_transform,
                cost * (double)size_of_one(&s) * (double)s.batch,
                {[DIRECTION] = direction}};
    memcpy(work.options, &s, sizeof s);
    work.operands[0] = covering(&s, &s.in, in);
    work.operands[1] = covering(&s, &s.out, out);
    work.operands[1].mode = work.operands[1].span ? VL_UPDATES : VL_WRITES;
    return run_job(stream, &work);
}
