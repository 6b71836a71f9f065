#include "engine/run.h"
#include "images/image.h"
#include "ptx/program.h"

static const vl_code *prepare(vl_image *image, vl_symbol *kernel) {
    symbol *own = (symbol *)kernel;
    if (own->program) return &own->program->code;
    own->program = build_program(image, own);
    vl_code *code = &own->program->code;
    if (code->obstacle) return code;
    /* The engine is compiled for these, which processors have had since 2013. */
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        finish_program(own->program);
    else
        code->obstacle = "this processor lacks AVX2, which running kernels needs";
    return code;
}

static void free_with_runs(vl_image *image) {
    EACH(each, image->symbols) {
        if ((*each)->program && !(*each)->program->code.obstacle)
            forget_runs_of(&(*each)->program->code);
    }
    free_image(image);
}

static const char *error_of(const vl_image *image) { return image->error; }

static unsigned imports_of(const vl_image *image) { return image->imports; }

static vl_symbol *find(const vl_image *image, const char *name) {
    return map_find(&image->names, text_of(name));
}

static vl_symbol *symbol_at(const vl_image *image, size_t index) {
    return index < image->symbols.count ? &image->symbols.items[index]->public : NULL;
}

__attribute__((visibility("default"))) const vl_kernels_api *
vl_kernels_open(void (*out_of_memory)(void)) {
    static const vl_kernels_api api = {new_image,      add_to_image,  link_image,   error_of,
                                       free_with_runs, add_to_bundle, imports_of,   find,
                                       symbol_at,      prepare,       run_or_repeat};
    on_out_of_memory = out_of_memory;
    return &api;
}
