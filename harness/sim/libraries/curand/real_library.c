#include "real_library.h"

#include "sim/libraries/common/hidden_library.h"
#include "sim/libraries/common/library.h"
#include "sim/libraries/common/routines.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>

static void *library;

/* By its own name, the loader would give us ourselves. The file stays open, so that the name is not
 * used again for another. */
static void open_library(void) {
    const char *path = vl_library_hidden_path();
    const int file = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    char name[32];
    snprintf(name, sizeof name, "/proc/self/fd/%d", file);
    if (file >= 0) library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
}

/* Draws run under the model's lock, where the loader must not be called. */
static struct {
    int (*create)(void **, int), (*destroy)(void *), (*set_dimensions)(void *, unsigned);
    int (*set_seed)(void *, uint64_t), (*set_offset)(void *, uint64_t);
    int (*plain[2][2])(void *, void *, size_t); /* by distribution, then by precision */
    int (*normal[2])(void *, void *, size_t, float, float);
    int (*normal_double[2])(void *, void *, size_t, double, double);
} real;

#define FIND(member, name) (real.member = (__typeof__(real.member))dlsym(library, "curand" name))

static void find_functions(void) {
    open_library();
    if (library &&
        !(FIND(create, "CreateGeneratorHost") && FIND(destroy, "DestroyGenerator") &&
          FIND(set_dimensions, "SetQuasiRandomGeneratorDimensions") &&
          FIND(set_seed, "SetPseudoRandomGeneratorSeed") &&
          FIND(set_offset, "SetGeneratorOffset") && FIND(plain[BITS][0], "Generate") &&
          FIND(plain[BITS][1], "GenerateLongLong") && FIND(plain[UNIFORM][0], "GenerateUniform") &&
          FIND(plain[UNIFORM][1], "GenerateUniformDouble") && FIND(normal[0], "GenerateNormal") &&
          FIND(normal[1], "GenerateLogNormal") && FIND(normal_double[0], "GenerateNormalDouble") &&
          FIND(normal_double[1], "GenerateLogNormalDouble")))
        library = NULL;
}

static bool has_library(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_functions);
    return library;
}

void *create_real_generator(int type) {
    void *made = NULL;
    return has_library() && !real.create(&made, type) ? made : NULL;
}

void destroy_real_generator(void *generator) {
    if (generator) real.destroy(generator);
}

void draw_real_values(void *const *memory, const void *parameters) {
    const request *r = parameters;
    const bool is_log = r->distribution == LOG_NORMAL;
    int status = r->changes & NEW_SEED ? real.set_seed(r->real, r->seed) : 0;
    if (r->changes & NEW_DIMENSIONS) status |= real.set_dimensions(r->real, r->dimensions);
    if (r->changes & NEW_OFFSET) status |= real.set_offset(r->real, r->offset);
    if (r->distribution < NORMAL)
        status |= real.plain[r->distribution][r->is_double](r->real, memory[1], r->length);
    else if (r->is_double)
        status |= real.normal_double[is_log](r->real, memory[1], r->length, r->mean, r->deviation);
    else
        status |=
            real.normal[is_log](r->real, memory[1], r->length, (float)r->mean, (float)r->deviation);
    if (status) vl_library_lacks("a draw that cuRAND's host generator refused");
}

EXPORTS("curandGetDirectionVectors{32,64}")
int random_directions(const routine *r, void *vectors, int set) {
    int (*get)(void *, int) = has_library() ? (int (*)(void *, int))dlsym(library, r->name) : NULL;
    return get ? get(vectors, set) : vl_library_lacks_use(r->name, "no cuRAND installed");
}

EXPORTS("curandGetScrambleConstants{32,64}")
int random_scramblers(const routine *r, void *constants) {
    int (*get)(void *) = has_library() ? (int (*)(void *))dlsym(library, r->name) : NULL;
    return get ? get(constants) : vl_library_lacks_use(r->name, "no cuRAND installed");
}
