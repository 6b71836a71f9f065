/* Frameworks refuse a library older than the one they were built with, and choose their code by its
 * version. So a stand-in reports the version of the library that it hides. */
#include "hidden_library.h"
#include "library.h"

#include "interfaces/stand_ins.h"

#include <dlfcn.h>
#include <library_types.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

VL_API vl_library_request_data vl_library_request;

static char hidden_path[PATH_MAX]; /* empty if there is no such file */

/* Another stand-in, or a toolkit's link-time stub, says nothing of the version. */
static bool look_in(const char *directory) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/libvramlab_driver.so", directory);
    if (access(path, F_OK) == 0 || strstr(directory, "/stubs")) return false;
    snprintf(path, sizeof path, "%s/%s", directory, vl_library_file);
    if (realpath(path, hidden_path)) return true;
    hidden_path[0] = '\0';
    return false;
}

static bool search_paths_of(void *object) {
    Dl_serinfo size;
    if (!object || dlinfo(object, RTLD_DI_SERINFOSIZE, &size) != 0) return false;
    Dl_serinfo *paths = malloc(vl_max(size.dls_size, sizeof size));
    if (!paths) return false;
    *paths = size;
    bool found = false;
    const unsigned path_count = dlinfo(object, RTLD_DI_SERINFO, paths) == 0 ? size.dls_cnt : 0;
    for (unsigned i = 0; i < path_count && !found; i++)
        found = look_in(paths->dls_serpath[i].dls_name);
    free(paths);
    return found;
}

__attribute__((constructor)) static void find_hidden_library(void) {
    char *slash = strrchr(vl_library_request.name, '/');
    if (slash) *slash = '\0';
    if (slash && look_in(vl_library_request.name)) return;
    /* dlinfo() leaves out the loader's cache, which is how a toolkit is usually found. */
    if (!search_paths_of(vl_library_request.requester)) look_in("/usr/local/cuda/lib64");
}

const char *vl_library_hidden_path(void) { return hidden_path[0] ? hidden_path : NULL; }

static bool read_macro(FILE *header, const char *macro, int *value) {
    char line[256], name[64], number[16];
    if (fseek(header, 0, SEEK_SET) != 0) return false;
    // NOLINTNEXTLINE(clang-analyzer-unix.BlockInCriticalSection): it is read once.
    while (fgets(line, sizeof line, header)) {
        if (sscanf(line, " #define %63s %15[0-9]", name, number) != 2 || strcmp(name, macro) != 0)
            continue;
        *value = (int)strtol(number, NULL, 10);
        return true;
    }
    return false;
}

static bool read_header(const char *name, const char *const macros[3], vl_version *version) {
    char path[PATH_MAX + 64];
    snprintf(path, sizeof path, "%.*s/../include/%s",
             (int)(strrchr(hidden_path, '/') - hidden_path), hidden_path, name);
    FILE *header = fopen(path, "re");
    if (!header) return false;
    const bool found = read_macro(header, macros[0], &version->major) &&
                       read_macro(header, macros[1], &version->minor) &&
                       read_macro(header, macros[2], &version->patch);
    fclose(header);
    return found;
}

/* As in libcublas.so.13.1.0.3. The name in a wheel has the major version alone. */
static bool read_file_name(vl_version *version) {
    int *const parts[] = {&version->major, &version->minor, &version->patch};
    char *rest = strstr(strrchr(hidden_path, '/'), ".so.");
    if (rest) rest += strlen(".so");
    for (size_t i = 0; i < VL_COUNT(parts); i++) {
        if (!rest || *rest != '.') return false;
        *parts[i] = (int)strtol(rest + 1, &rest, 10);
    }
    return true;
}

vl_version vl_library_version(const char *header, const char *major, const char *minor,
                              const char *patch, vl_version fallback) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static vl_version known;
    pthread_mutex_lock(&lock);
    if (!known.major) {
        const bool found =
            hidden_path[0] && (read_file_name(&known) ||
                               read_header(header, (const char *[]){major, minor, patch}, &known));
        if (!found) known = fallback;
    }
    const vl_version version = known;
    pthread_mutex_unlock(&lock);
    return version;
}

bool vl_version_property(vl_version version, int property, int *value) {
    if (!value || property < MAJOR_VERSION || property > PATCH_LEVEL) return false;
    *value = (int[]){version.major, version.minor, version.patch}[property];
    return true;
}
