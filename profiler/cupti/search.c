/* Looks for CUPTI in the program, in a toolkit, and in NVIDIA's wheels. */
#include "library.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>

enum { NEWEST_MAJOR = 13, OLDEST_MAJOR = 12 };

static void *open_in(const char *root, const char *folder, int major, int flags) {
    char path[PATH_MAX + 64];
    if (!root) return NULL;
    snprintf(path, sizeof path, "%s%slibcupti.so.%d", root, folder, major);
    return dlopen(path, RTLD_NOW | RTLD_LOCAL | flags);
}

/* Finds the site-packages from which the program has loaded one of NVIDIA's libraries. */
static int find_wheels(struct dl_phdr_info *library, size_t size, void *root) {
    const char *end = strstr(library->dlpi_name, "/nvidia/cu");
    (void)size;
    if (end) snprintf(root, PATH_MAX, "%.*s", (int)(end - library->dlpi_name), library->dlpi_name);
    return end != NULL;
}

static void *open_major(int major) {
    static const char *const in_toolkit[] = {"/extras/CUPTI/lib64/", "/lib64/", "/lib/"};
    const char *const toolkits[] = {getenv("CUDA_HOME"), getenv("CUDA_PATH"), "/usr/local/cuda"};
    char wheels[PATH_MAX];
    void *found = NULL;
    if (dl_iterate_phdr(find_wheels, wheels))
        found = open_in(wheels, major == 12 ? "/nvidia/cuda_cupti/lib/" : "/nvidia/cu13/lib/",
                        major, 0);
    if (!found) found = open_in("", "", major, 0);
    for (size_t i = 0; !found && i < COUNT(toolkits) * COUNT(in_toolkit); i++)
        found =
            open_in(toolkits[i / COUNT(in_toolkit)], in_toolkit[i % COUNT(in_toolkit)], major, 0);
    return found;
}

void *search_for_cupti(void) {
    void *found = NULL;
    /* Two of them in one process would fight over the driver. */
    for (int major = NEWEST_MAJOR + 2; !found && major >= 10; major--)
        found = open_in("", "", major, RTLD_NOLOAD);
    /* CUPTI does not work with a driver of an earlier major version. */
    const int driver = driver_major_version();
    for (int major = driver == OLDEST_MAJOR ? driver : NEWEST_MAJOR;
         !found && major >= OLDEST_MAJOR; major--)
        found = open_major(major);
    return found;
}
