/* The engines are Marsaglia's xorwow, L'Ecuyer's MRG32k3a, and Philox4x32-10 by Salmon and others.
 */
#include "sequences.h"

#include <math.h>
#include <string.h>

uint64_t lane_count(engine kind) { return (uint64_t[]){4096, 81920, 262144, 1}[kind]; }
size_t state_bytes(engine kind) { return lane_count(kind) * (kind == PHILOX ? 16 : 48); }

static bool draws_pairs(const request *r) {
    return r->distribution >= NORMAL && r->engine != PHILOX;
}
uint64_t lanes_used(const request *r) { return draws_pairs(r) ? r->length / 2 : r->length; }

typedef struct lane {
    uint32_t words[6];
} lane;

/* xorwow: five words that change linearly over GF(2), and a counter */

enum { XORWOW_WORDS = 5, XORWOW_BITS = 160, XORWOW_STRIDE = 362437 };

static uint32_t next_xorwow(lane *s) {
    uint32_t *v = s->words;
    const uint32_t t = v[0] ^ v[0] >> 2;
    memmove(v, v + 1, 4 * sizeof *v);
    v[4] ^= v[4] << 4 ^ t ^ t << 1;
    return v[4] + (v[5] += XORWOW_STRIDE);
}

/* MRG32k3a: two recurrences of three words, each linear modulo its own prime */

static const uint64_t moduli[] = {4294967087, 4294944443};

static uint32_t next_mrg(lane *s) {
    uint32_t *v = s->words;
    const uint64_t first = (1403580 * (uint64_t)v[1] + 810728 * (moduli[0] - v[0])) % moduli[0];
    const uint64_t second = (527612 * (uint64_t)v[5] + 1370589 * (moduli[1] - v[3])) % moduli[1];
    *s = (lane){{v[1], v[2], (uint32_t)first, v[4], v[5], (uint32_t)second}};
    return (uint32_t)(first > second ? first - second : first + moduli[0] - second);
}

/* Many steps of either engine at once: what becomes of each of its basis states. */
typedef struct jump {
    engine engine;
    lane images[XORWOW_BITS];
} jump;

static int basis_size(engine kind) { return kind == XORWOW ? XORWOW_BITS : 6; }
static uint32_t next_word(engine kind, lane *s) {
    return kind == XORWOW ? next_xorwow(s) : next_mrg(s);
}

static lane apply(const jump *j, lane s) {
    lane result = {{0}};
    if (j->engine == XORWOW) {
        for (int bit = 0; bit < XORWOW_BITS; bit++) {
            const uint32_t mask = -(s.words[bit / 32] >> bit % 32 & 1);
            for (int w = 0; w < XORWOW_WORDS; w++)
                result.words[w] ^= j->images[bit].words[w] & mask;
        }
        result.words[5] = s.words[5];
        return result;
    }
    for (int w = 0; w < 6; w++) {
        for (int from = w / 3 * 3; from < w / 3 * 3 + 3; from++)
            result.words[w] =
                (uint32_t)((result.words[w] + (uint64_t)j->images[from].words[w] * s.words[from]) %
                           moduli[w / 3]);
    }
    return result;
}

static jump single_step(engine kind) {
    jump j = {kind};
    for (int i = 0; i < basis_size(kind); i++) {
        j.images[i].words[kind == XORWOW ? i / 32 : i] = kind == XORWOW ? 1U << i % 32 : 1;
        next_word(kind, &j.images[i]);
    }
    return j;
}

static void double_jump(jump *j) {
    const jump once = *j;
    for (int i = 0; i < basis_size(j->engine); i++) j->images[i] = apply(&once, once.images[i]);
}

static lane first_lane(engine kind, uint64_t seed) {
    const uint32_t low = (uint32_t)seed, high = (uint32_t)(seed >> 32);
    if (kind == XORWOW) {
        const uint32_t a = 1099087573U * (low ^ 0xaad26b49), b = 2591861531U * (high ^ 0xf7dcefdd);
        return (lane){{123456789 + a, 362436069 ^ a, 521288629 + b, 88675123 ^ b, 5783321 + a,
                       6615241 + a + b}};
    }
    lane s;
    for (int w = 0; w < 6; w++) {
        const uint64_t factor = !seed ? 1 : w % 2 ? high ^ 0xaaaaaaaa : low ^ 0x55555555;
        s.words[w] = (uint32_t)(factor * 12345 % moduli[w / 3]);
    }
    return s;
}

void seed_lanes(void *const *memory, const void *parameters) {
    const request *r = parameters;
    const uint64_t lanes = lane_count(r->engine), rounds = r->offset / lanes,
                   ahead = r->offset % lanes;
    if (r->engine == PHILOX) {
        for (uint64_t i = 0; i < lanes; i++) ((uint64_t *)memory[0])[i] = rounds + (i < ahead);
        return;
    }
    lane s = first_lane(r->engine, r->seed), *all = memory[0];
    jump j = single_step(r->engine);
    for (int power = 0; power < (r->engine == XORWOW ? 67 : 76); power++, double_jump(&j)) {
        if (power < 64 && rounds >> power & 1) s = apply(&j, s);
    }
    if (r->engine == XORWOW) s.words[5] += XORWOW_STRIDE * (uint32_t)rounds;
    for (uint64_t i = 0; i < lanes; i++, s = apply(&j, s)) {
        all[i] = s;
        if (i < ahead) next_word(r->engine, &all[i]);
    }
}

/* Philox has no state but a counter. Four lanes share each of its subsequences. */
static void philox(uint64_t seed, uint64_t counter, uint64_t subsequence, uint32_t *out) {
    uint32_t c[] = {(uint32_t)counter, (uint32_t)(counter >> 32), (uint32_t)subsequence, 0};
    uint32_t k0 = (uint32_t)seed, k1 = (uint32_t)(seed >> 32);
    for (int round = 0; round < 10; round++, k0 += 0x9e3779b9, k1 += 0xbb67ae85) {
        const uint64_t a = 0xd2511f53ULL * c[0], b = 0xcd9e8d57ULL * c[2];
        c[0] = (uint32_t)(b >> 32) ^ c[1] ^ k0;
        c[1] = (uint32_t)b;
        c[2] = (uint32_t)(a >> 32) ^ c[3] ^ k1;
        c[3] = (uint32_t)a;
    }
    memcpy(out, c, sizeof c);
}

/* Gets the words for one value, or for the pair of normal values that it belongs to. */
static void draw_words(const request *r, void *state, uint64_t index, uint32_t words[4]) {
    const size_t each = r->is_double && r->engine != MRG32K3A ? 2 : 1,
                 values = r->distribution >= NORMAL ? 2 : 1;
    if (r->engine != PHILOX) {
        for (size_t i = 0; i < each * values; i++)
            words[i] = next_word(r->engine, (lane *)state + index);
        return;
    }
    uint64_t *counter = (uint64_t *)state + index;
    const size_t first = index % 4 / values * values * each;
    uint32_t block[4];
    philox(r->seed, *counter + first / 4, index / 4, block);
    memcpy(words, block + first % 4, each * values * sizeof *words);
    *counter += each;
}

static double uniform(const request *r, const uint32_t *words, size_t which) {
    if (r->engine == MRG32K3A) return words[which] * 2.3283065498378288e-10;
    if (!r->is_double) return (float)words[which] * 0x1p-32F + 0x1p-33F;
    return (double)(words[2 * which] ^ (uint64_t)words[2 * which + 1] << 21) * 0x1p-53 + 0x1p-54;
}

/* By Box and Muller's method. */
static double normal(const request *r, const uint32_t *words, bool is_second) {
    const double first = r->is_double ? uniform(r, words, 0) : (float)uniform(r, words, 0);
    const double angle = 2 * M_PI * uniform(r, words, 1);
    const double value =
        r->mean + r->deviation * sqrt(-2 * log(first)) * (is_second ? cos(angle) : sin(angle));
    return r->distribution == LOG_NORMAL ? exp(value) : value;
}

void draw_values(void *const *memory, const void *parameters) {
    const request *r = parameters;
    const uint64_t lanes = lane_count(r->engine);
    uint32_t words[4] = {0};
    for (size_t i = 0; i < r->length; i++) {
        const uint64_t index = (r->first_lane + (draws_pairs(r) ? i / 2 : i)) % lanes;
        if (!draws_pairs(r) || i % 2 == 0) draw_words(r, memory[0], index, words);
        const double value = r->distribution >= NORMAL
                                 ? normal(r, words, (draws_pairs(r) ? i : index) % 2)
                                 : uniform(r, words, 0);
        if (r->distribution == BITS)
            ((uint32_t *)memory[1])[i] =
                r->engine == MRG32K3A ? (uint32_t)(words[0] * 1.000000048662) : words[0];
        else if (r->is_double)
            ((double *)memory[1])[i] = value;
        else
            ((float *)memory[1])[i] = (float)value;
    }
}
