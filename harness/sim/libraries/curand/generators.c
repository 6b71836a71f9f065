/* cuRAND's generators. The state lies in the generator's device memory, so that whatever is drawn
 * after a call that was skipped is uncomputed too. */
#include "real_library.h"

#include "sim/libraries/common/job.h"

#include <stdlib.h>
#include <string.h>

enum {
    CURAND_STATUS_SUCCESS = 0,
    CURAND_STATUS_NOT_INITIALIZED = 101,
    CURAND_STATUS_ALLOCATION_FAILED = 102,
    CURAND_STATUS_TYPE_ERROR = 103,
    CURAND_STATUS_OUT_OF_RANGE = 104,
    CURAND_STATUS_LENGTH_NOT_MULTIPLE = 105,
    CURAND_STATUS_LAUNCH_FAILURE = 201,
    CURAND_STATUS_INITIALIZATION_FAILED = 203
};
enum {
    CURAND_RNG_PSEUDO_DEFAULT = 100,
    CURAND_RNG_PSEUDO_XORWOW = 101,
    CURAND_RNG_PSEUDO_MRG32K3A = 121,
    CURAND_RNG_PSEUDO_MTGP32 = 141,
    CURAND_RNG_PSEUDO_MT19937 = 142,
    CURAND_RNG_PSEUDO_PHILOX4_32_10 = 161,
    CURAND_RNG_QUASI_DEFAULT = 200,
    CURAND_RNG_QUASI_SOBOL32 = 201,
    CURAND_RNG_QUASI_SCRAMBLED_SOBOL32 = 202,
    CURAND_RNG_QUASI_SOBOL64 = 203,
    CURAND_RNG_QUASI_SCRAMBLED_SOBOL64 = 204
};
enum {
    CURAND_ORDERING_PSEUDO_BEST = 100,
    CURAND_ORDERING_PSEUDO_DEFAULT = 101,
    CURAND_ORDERING_PSEUDO_SEEDED = 102,
    CURAND_ORDERING_PSEUDO_DYNAMIC = 104,
    CURAND_ORDERING_QUASI_DEFAULT = 201
};

#define REQUIRE(condition, status)                                                                 \
    do {                                                                                           \
        if (!(condition)) return CURAND_STATUS_##status;                                           \
    } while (0)

static const struct generator_type {
    int number;
    engine engine;
    size_t tables[4]; /* what it allocates when it is created */
} types[] = {{CURAND_RNG_PSEUDO_DEFAULT, XORWOW},
             {CURAND_RNG_PSEUDO_XORWOW, XORWOW},
             {CURAND_RNG_PSEUDO_MRG32K3A, MRG32K3A},
             {CURAND_RNG_PSEUDO_PHILOX4_32_10, PHILOX},
             {CURAND_RNG_PSEUDO_MTGP32, OTHER_ENGINE, {208900, 3799488, 946176}},
             {CURAND_RNG_PSEUDO_MT19937, OTHER_ENGINE, {20447232, 20971520, 85000, 20447232}},
             {CURAND_RNG_QUASI_DEFAULT, OTHER_ENGINE, {2560000}},
             {CURAND_RNG_QUASI_SOBOL32, OTHER_ENGINE, {2560000}},
             {CURAND_RNG_QUASI_SCRAMBLED_SOBOL32, OTHER_ENGINE, {2560000, 160000}},
             {CURAND_RNG_QUASI_SOBOL64, OTHER_ENGINE, {10240000}},
             {CURAND_RNG_QUASI_SCRAMBLED_SOBOL64, OTHER_ENGINE, {10240000, 160000}}};

typedef struct generator {
    vl_holdings held;
    const struct generator_type *type;
    CUstream stream;
    request next; /* the engine, the seed, the offset and the lane */
    void *state;  /* made at first use */
    bool on_host, is_seeded, has_own_ordering, has_drawn, is_lost;
    /* What Philox's draws add to its offset is not known, and matters once it is seeded again. */
    bool has_vague_offset;
} generator;

static const char generator_kind;

#define ENTER(g) REQUIRE(vl_object_is(g, &generator_kind), NOT_INITIALIZED)

static bool is_quasi(const generator *g) { return g->type->number >= CURAND_RNG_QUASI_DEFAULT; }
static bool has_64_bits(const generator *g) { return g->type->number >= CURAND_RNG_QUASI_SOBOL64; }

int curandDestroyGenerator(generator *g) {
    ENTER(g);
    vl_release_held(&g->held);
    destroy_real_generator(g->next.real);
    if (g->on_host) free(g->state);
    vl_object_free(g);
    return CURAND_STATUS_SUCCESS;
}

EXPORTS("curandCreateGenerator{,Host}")
int random_create(const routine *r, generator **made, int number) {
    const struct generator_type *type = types;
    while (type < types + VL_COUNT(types) && type->number != number) type++;
    REQUIRE(made, NOT_INITIALIZED);
    REQUIRE(type < types + VL_COUNT(types), TYPE_ERROR);
    const bool on_host = r->variant[0];
    REQUIRE(on_host || !vl_library_bind_context(), INITIALIZATION_FAILED);
    generator *g = vl_object_new(&generator_kind, sizeof *g);
    *g = (generator){.type = type, .next = {type->engine, .dimensions = 1}, .on_host = on_host};
    for (size_t i = 0; !on_host && i < VL_COUNT(type->tables) && type->tables[i]; i++) {
        if (!vl_hold_device_memory(&g->held, type->tables[i], (CUdeviceptr *)&g->state)) continue;
        curandDestroyGenerator(g);
        return CURAND_STATUS_ALLOCATION_FAILED;
    }
    if (type->engine == OTHER_ENGINE) g->next.real = create_real_generator(number);
    *made = g;
    return CURAND_STATUS_SUCCESS;
}

/* Settings */

int curandSetStream(generator *g, CUstream stream) {
    ENTER(g);
    g->stream = stream;
    return CURAND_STATUS_SUCCESS;
}

int curandSetPseudoRandomGeneratorSeed(generator *g, uint64_t seed) {
    ENTER(g);
    REQUIRE(!is_quasi(g), TYPE_ERROR);
    g->next.seed = seed;
    g->next.changes |= NEW_SEED;
    /* From here, the device's values are not the host's. */
    g->is_lost |= g->has_drawn && !g->on_host && g->type->number == CURAND_RNG_PSEUDO_MTGP32;
    g->is_seeded = false;
    return CURAND_STATUS_SUCCESS;
}

int curandSetGeneratorOffset(generator *g, uint64_t offset) {
    ENTER(g);
    REQUIRE(g->next.engine != OTHER_ENGINE || is_quasi(g), TYPE_ERROR);
    g->next.offset = offset;
    g->next.changes |= NEW_OFFSET;
    g->has_vague_offset = false;
    g->is_seeded = false;
    return CURAND_STATUS_SUCCESS;
}

int curandSetGeneratorOrdering(generator *g, int ordering) {
    ENTER(g);
    const bool is_pseudo =
        ordering >= CURAND_ORDERING_PSEUDO_BEST && ordering <= CURAND_ORDERING_PSEUDO_DYNAMIC;
    REQUIRE(is_quasi(g) ? ordering == CURAND_ORDERING_QUASI_DEFAULT : is_pseudo, OUT_OF_RANGE);
    REQUIRE(ordering != CURAND_ORDERING_PSEUDO_SEEDED || g->next.engine == XORWOW, OUT_OF_RANGE);
    g->has_own_ordering = is_pseudo && (g->type->number == CURAND_RNG_PSEUDO_MT19937
                                            ? ordering != CURAND_ORDERING_PSEUDO_DEFAULT
                                            : ordering > CURAND_ORDERING_PSEUDO_DEFAULT);
    g->is_seeded = false;
    return CURAND_STATUS_SUCCESS;
}

int curandSetQuasiRandomGeneratorDimensions(generator *g, unsigned dimensions) {
    ENTER(g);
    REQUIRE(is_quasi(g), TYPE_ERROR);
    REQUIRE(dimensions >= 1 && dimensions <= 20000, OUT_OF_RANGE);
    g->next.dimensions = dimensions;
    g->next.changes |= NEW_DIMENSIONS;
    return CURAND_STATUS_SUCCESS;
}

/* Drawing */

/* A graph may outlive the real generator. */
static bool has_real_generator(const generator *g) {
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    return g->next.real && (g->on_host || (!cuStreamIsCapturing(g->stream, &status) && !status));
}

static int run(const generator *g, vl_library_call call, const request *asked) {
    if (g->next.engine == OTHER_ENGINE && call.compute)
        call.compute = has_real_generator(g) ? draw_real_values : NULL;
    if (g->has_own_ordering || g->is_lost) call.compute = NULL;
    if (g->on_host && !call.compute)
        return vl_library_lacks_use(call.name, "this use of a host generator");
    if (g->on_host) {
        call.compute((void *[]){g->state, (void *)call.accesses[call.access_count - 1].address},
                     asked);
        return CURAND_STATUS_SUCCESS;
    }
    call.parameters = asked;
    call.parameter_bytes = sizeof *asked;
    REQUIRE(!vl_library_submit(g->stream, &call), LAUNCH_FAILURE);
    return CURAND_STATUS_SUCCESS;
}

int curandGenerateSeeds(generator *g) {
    ENTER(g);
    const size_t bytes = state_bytes(g->next.engine);
    CUdeviceptr address = 0;
    if (g->next.engine == OTHER_ENGINE) return CURAND_STATUS_SUCCESS;
    if (!g->state && !g->on_host)
        REQUIRE(!vl_library_bind_context() && !vl_hold_device_memory(&g->held, bytes, &address),
                ALLOCATION_FAILED);
    if (!g->state) g->state = g->on_host ? new_zeros(1, bytes) : (void *)address;
    const vl_access state = VL_ACCESS(VL_WRITES, g->state, bytes);
    const int status =
        run(g,
            (vl_library_call){__func__, &state, 1, g->has_vague_offset ? NULL : seed_lanes,
                              .operations = 1 << 24},
            &g->next);
    g->next.first_lane = g->next.offset % lane_count(g->next.engine);
    g->is_seeded = !status;
    return status;
}

/* The real library takes seconds to seed MT19937 on the host. */
static uint64_t operations_for(const generator *g, const request *asked) {
    const bool seeds_slowly = g->type->number == CURAND_RNG_PSEUDO_MT19937 &&
                              (!g->has_drawn || asked->changes & NEW_SEED);
    return vl_add(vl_multiply(asked->length, asked->distribution >= NORMAL ? 128 : 32),
                  seeds_slowly ? 16 * VL_GIB : 0);
}

static int draw(const char *name, generator *g, void *output, request asked, bool can_compute) {
    ENTER(g);
    REQUIRE(asked.length % (is_quasi(g)                    ? g->next.dimensions
                            : asked.distribution >= NORMAL ? 2
                                                           : 1) ==
                0,
            LENGTH_NOT_MULTIPLE);
    int status = g->is_seeded ? CURAND_STATUS_SUCCESS : curandGenerateSeeds(g);
    if (status || !asked.length) return status;
    asked.engine = g->next.engine;
    asked.seed = g->next.seed;
    asked.first_lane = g->next.first_lane;
    asked.offset = g->next.offset;
    asked.real = g->next.real;
    asked.dimensions = g->next.dimensions;
    asked.changes = g->next.changes;
    const vl_access accesses[] = {VL_ACCESS(VL_UPDATES, g->state, state_bytes(asked.engine)),
                                  {(uintptr_t)output,
                                   vl_multiply(asked.length, asked.is_double ? 8 : 4), VL_WRITES,
                                   .is_exact = true}};
    status =
        run(g,
            (vl_library_call){name, accesses, VL_COUNT(accesses), can_compute ? draw_values : NULL,
                              .operations = operations_for(g, &asked)},
            &asked);
    if (status) return status;
    g->next.offset += lanes_used(&asked); /* a new seed goes on from here */
    g->next.changes = 0;
    g->has_drawn = true;
    g->has_vague_offset = asked.engine == PHILOX;
    g->next.first_lane = (asked.first_lane + lanes_used(&asked)) % lane_count(asked.engine);
    return status;
}

int curandGenerate(generator *g, void *output, size_t length) {
    ENTER(g);
    REQUIRE(!has_64_bits(g), TYPE_ERROR);
    return draw(__func__, g, output, (request){.length = length}, true);
}

int curandGenerateLongLong(generator *g, void *output, size_t length) {
    ENTER(g);
    REQUIRE(has_64_bits(g), TYPE_ERROR);
    return draw(__func__, g, output, (request){.length = length, .is_double = true}, true);
}

EXPORTS("curandGenerateUniform{,Double}")
int random_uniform(const routine *r, generator *g, void *output, size_t length) {
    return draw(r->name, g, output,
                (request){.length = length, .distribution = UNIFORM, .is_double = r->variant[0]},
                true);
}

EXPORTS("curandGenerate{,Log}NormalDouble")
int random_normal_double(const routine *r, generator *g, void *output, size_t length, double mean,
                         double deviation) {
    return draw(r->name, g, output,
                (request){.length = length,
                          .distribution = r->variant[0] ? LOG_NORMAL : NORMAL,
                          .is_double = strstr(r->name, "Double"),
                          .mean = mean,
                          .deviation = deviation},
                true);
}

EXPORTS("curandGenerate{,Log}Normal")
int random_normal(const routine *r, generator *g, void *output, size_t length, float mean,
                  float deviation) {
    return random_normal_double(r, g, output, length, mean, deviation);
}

EXPORTS("curandGenerate{Poisson,Binomial}{,Method}")
int random_counts(const routine *r, generator *g, void *output, size_t length) {
    return draw(r->name, g, output, (request){.length = length}, false);
}

static vl_version version(void) {
    return vl_library_version("curand.h", "CURAND_VER_MAJOR", "CURAND_VER_MINOR",
                              "CURAND_VER_PATCH", (vl_version){10, 4, 0});
}

int curandGetVersion(int *number) {
    REQUIRE(number, OUT_OF_RANGE);
    *number = version().major * 1000 + version().minor * 100 + version().patch;
    return CURAND_STATUS_SUCCESS;
}

int curandGetProperty(int property, int *value) {
    REQUIRE(vl_version_property(version(), property, value), OUT_OF_RANGE);
    return CURAND_STATUS_SUCCESS;
}
