/* An auditor for the dynamic loader (see rtld-audit(7)). It sends every request for a CUDA library,
 * by name or by full path, to the session's stand-in, and has static runtimes redirected. */
#include "static_runtime.h"

#include "base/elf_file.h"

#include <dlfcn.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <vramlab/status.h>

static char directory[PATH_MAX];
static const struct link_map *shim;

static char *stand_in(const char *name) {
    static char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%s/%s", directory, name);
    return access(path, F_OK) == 0 ? path : NULL;
}

VL_API unsigned la_version(unsigned version) {
    Dl_info self;
    if (!dladdr(directory, &self) || !strrchr(self.dli_fname, '/')) return 0;
    snprintf(directory, sizeof directory, "%.*s",
             (int)(strrchr(self.dli_fname, '/') - self.dli_fname), self.dli_fname);
    /* Only the simulator has a CUDA 12 runtime to offer. */
    if (stand_in("libcudart.so.12")) expect_simulated_runtimes(directory);
    return version < LAV_CURRENT ? version : LAV_CURRENT;
}

// NOLINTNEXTLINE(readability-non-const-parameter): glibc fixes the signature.
VL_API char *la_objsearch(const char *name, uintptr_t *cookie, unsigned flag) {
    static const char *const rules[][2] = {
        {"libcuda.so*", "libcuda.so.1"},         {"libnvidia-ml.so*", "libnvidia-ml.so.1"},
        {"libcudart.so.12*", "libcudart.so.12"}, {"libcudart.so.13*", "libcudart.so.13"},
        {"libcudart.so", "libcudart.so.13"},     {"libvramlab_driver.so", "libvramlab_driver.so"}};
    const char *file = strrchr(name, '/') ? strrchr(name, '/') + 1 : name;
    (void)cookie;
    for (size_t i = 0; flag == LA_SER_ORIG && i < sizeof rules / sizeof *rules; i++) {
        char *path = fnmatch(rules[i][0], file, 0) ? NULL : stand_in(rules[i][1]);
        if (path) return path;
    }
    return (char *)name;
}

// NOLINTNEXTLINE(readability-non-const-parameter)
VL_API unsigned la_objopen(struct link_map *map, Lmid_t name_space, uintptr_t *cookie) {
    (void)cookie;
    if (name_space != LM_ID_BASE) return 0;
    const size_t length = strlen(directory);
    if (!strncmp(map->l_name, directory, length) && !strcmp(map->l_name + length, "/libcuda.so.1"))
        shim = map;
    redirect_static_runtime(map);
    return 0; /* no interest in symbol bindings, so they run at full speed */
}

static _Atomic uint64_t *find_unload_count(void) {
    _Atomic uint64_t *count = NULL;
    vl_elf elf;
    if (!shim || !vl_elf_open(&elf, shim->l_name)) return NULL;
    vl_elf_use_exported_symbols(&elf);
    for (size_t i = 0; i < elf.symbol_count; i++) {
        if (!strcmp(elf.names + elf.symbols[i].st_name, "vl_unload_count"))
            count = (_Atomic uint64_t *)(shim->l_addr + elf.symbols[i].st_value);
    }
    vl_elf_close(&elf);
    return count;
}

/* The shim remembers stacks by their addresses, which another library may now be given. */
// NOLINTNEXTLINE(readability-non-const-parameter)
VL_API unsigned la_objclose(uintptr_t *cookie) {
    static _Atomic uint64_t *unload_count;
    (void)cookie;
    if (unload_count || (unload_count = find_unload_count())) ++*unload_count;
    return 0;
}
