/* An auditor for the dynamic loader (see rtld-audit(7)). It sends every request for a CUDA library,
 * by name or by full path, to the session's stand-in, and has static runtimes redirected. */
#include "compilers.h"
#include "static_runtime.h"

#include "base/elf_file.h"
#include "base/util.h"
#include "interfaces/stand_ins.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <vramlab/status.h>

static char directory[PATH_MAX];
static const struct link_map *shim;
static _Atomic uint64_t *unload_count; /* the shim's */
static bool is_simulated;
static vl_library_request_data request; /* the last that was redirected */

static char *in_session(const char *name) {
    static char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%s/%s", directory, name);
    return access(path, F_OK) == 0 ? path : NULL;
}

VL_API unsigned la_version(unsigned version) {
    Dl_info self;
    if (!dladdr(directory, &self) || !strrchr(self.dli_fname, '/')) return 0;
    snprintf(directory, sizeof directory, "%.*s",
             (int)(strrchr(self.dli_fname, '/') - self.dli_fname), self.dli_fname);
    is_simulated = in_session(VL_SIMULATED_MARK) != NULL;
    if (is_simulated) expect_simulated_runtimes(directory);
    return version < LAV_CURRENT ? version : LAV_CURRENT;
}

// NOLINTNEXTLINE(readability-non-const-parameter): glibc fixes the signature.
VL_API char *la_objsearch(const char *name, uintptr_t *cookie, unsigned flag) {
    const char *file = strrchr(name, '/') ? strrchr(name, '/') + 1 : name;
    for (size_t i = 0; flag == LA_SER_ORIG && i < VL_COUNT(vl_stand_ins); i++) {
        const vl_stand_in *row = &vl_stand_ins[i];
        if (!(is_simulated || row->on_gpu) || fnmatch(row->glob, file, 0) != 0) continue;
        char *path = in_session(row->file);
        if (!path) continue;
        snprintf(request.name, sizeof request.name, "%s", name);
        request.requester = (void *)*cookie; /* its link map, since we set no cookie */
        return path;
    }
    return (char *)name;
}

static void *find_exported(const struct link_map *map, const char *name) {
    void *found = NULL;
    vl_elf elf;
    if (!map || !vl_elf_open(&elf, map->l_name)) return NULL;
    vl_elf_use_exported_symbols(&elf);
    for (size_t i = 0; i < elf.symbol_count; i++) {
        if (!strcmp(elf.names + elf.symbols[i].st_name, name))
            found = (void *)(map->l_addr + elf.symbols[i].st_value);
    }
    vl_elf_close(&elf);
    return found;
}

static bool find_unload_count(void) {
    return unload_count || (unload_count = find_exported(shim, "vl_unload_count"));
}

static void note_stand_in(const struct link_map *map, const char *file) {
    if (!strcmp(file, "libcuda.so.1")) shim = map;
    if (!strcmp(file, "libvramlab_copier.so"))
        find_unload_count(); /* or every copy would, at exit */
    for (size_t i = 0; i < VL_COUNT(vl_stand_ins);
         i++) { /* the driver and the runtimes need no telling */
        if (!strcmp(file, vl_stand_ins[i].file) &&
            (vl_stand_ins[i].preloaded || vl_stand_ins[i].on_gpu))
            return;
    }
    vl_library_request_data *told = find_exported(map, "vl_library_request");
    if (told) *told = request;
}

/* A session that wants to know the program's files has an empty file for their paths. */
static void note_loaded(const struct link_map *map) {
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%s/loaded", directory);
    const int list = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (list < 0) return;
    if (realpath(*map->l_name ? map->l_name : "/proc/self/exe", path))
        TEMP_FAILURE_RETRY(write(list, path, strlen(path) + 1));
    close(list);
}

// NOLINTNEXTLINE(readability-non-const-parameter)
VL_API unsigned la_objopen(struct link_map *map, Lmid_t name_space, uintptr_t *cookie) {
    (void)cookie;
    if (name_space != LM_ID_BASE) return 0;
    note_loaded(map);
    const size_t length = strlen(directory);
    if (!strncmp(map->l_name, directory, length) && map->l_name[length] == '/')
        note_stand_in(map, map->l_name + length + 1);
    redirect_static_runtime(map);
    if (is_simulated) keep_ptx_in_cubins(map);
    return 0; /* no interest in symbol bindings, so they run at full speed */
}

/* The shim remembers stacks by their addresses, which another library may now be given. */
// NOLINTNEXTLINE(readability-non-const-parameter)
VL_API unsigned la_objclose(uintptr_t *cookie) {
    (void)cookie;
    if (find_unload_count()) ++*unload_count;
    return 0;
}
