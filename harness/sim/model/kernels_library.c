/* Loads libvramlab_kernels.so, which a program that has no kernels never needs. */
#include "modules.h"
#include "values.h"

#include <dlfcn.h>
#include <stdio.h>

const vl_kernels_api *_Atomic kernels;
static char *(*_Atomic demangle)(const char *name, char *buffer, size_t *size, int *status);

void load_kernels_library(void) {
    char own[PATH_MAX], path[PATH_MAX + 64];
    Dl_info self;
    void *library = NULL;
    if (kernels) return;
    if (dladdr((const void *)&kernels, &self) && realpath(self.dli_fname, own)) {
        snprintf(path, sizeof path, "%.*s/../lib/libvramlab_kernels.so",
                 (int)(strrchr(own, '/') - own), own);
        library = dlopen(path, RTLD_NOW);
    }
    if (!library) {
        fprintf(stderr, "vramlab: cannot load the library that runs kernels: %s\n", dlerror());
        vl_model_out_of_memory();
    }
    void *standard = dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_NOLOAD);
    if (standard) demangle = (__typeof__(&*demangle))dlsym(standard, "__cxa_demangle");
    dlerror();
    kernels =
        ((__typeof__(&vl_kernels_open))dlsym(library, "vl_kernels_open"))(vl_model_out_of_memory);
}

const char *title_of(entity *kernel) {
    enum { LONGEST = 160 };
    if (kernel->title) return kernel->title;
    /* Separate compilation puts a prefix before the name of a static kernel. */
    const char *mangled =
        strncmp(kernel->name, "__nv_static_", 12) ? kernel->name : strstr(kernel->name, "_Z");
    char *plain = demangle && mangled && !strncmp(mangled, "_Z", 2)
                      ? demangle(mangled, NULL, NULL, NULL)
                      : NULL;
    const char *name = !plain ? kernel->name : strncmp(plain, "void ", 5) ? plain : plain + 5;
    kernel->title = lasting_text("%.*s%s", LONGEST, name, strlen(name) > LONGEST ? "..." : "");
    free(plain);
    return kernel->title;
}
