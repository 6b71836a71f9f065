/* A dispatcher's beginning and end, and loading its adapter. */
#include "state.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#define UNLOCKED                                                                                   \
    .loading = PTHREAD_MUTEX_INITIALIZER, .pool_lock = PTHREAD_MUTEX_INITIALIZER,                  \
    .pin_lock = PTHREAD_MUTEX_INITIALIZER

enum { HOST_ENTRIES = 2 };

static vl_dispatcher process_wide = {UNLOCKED};

vl_dispatcher *vl_dispatcher_instance(void) { return &process_wide; }

vl_status vl_dispatcher_create(const vl_dispatcher_config *config, vl_dispatcher **made,
                               vl_error *error) {
    vl_dispatcher_config given = {0};
    if (config && config->struct_size < sizeof given)
        return refuse(error, VL_ERR_INVALID, "set the config's struct_size to its sizeof");
    if (config) given = *config;
    vl_dispatcher *self =
        vl_new_record(vl_host_or_malloc(given.host), sizeof *self, VL_OR_IGNORED(error));
    if (!self) return VL_ERR_OOM;
    *self = (vl_dispatcher){UNLOCKED, .host_only = given.host_only, .is_counted = true,
                            .references = 1, .host = given.host};
    *made = self;
    return VL_OK;
}

void vl_dispatcher_destroy(vl_dispatcher *self) {
    if (!self || !self->is_counted) return;
    vl_dispatcher_drop_pools(self);
    let_go(self);
}

void vl_dispatcher_dispose(vl_dispatcher *self) {
    vl_dispatcher_unpin_range(self, NULL, SIZE_MAX, NULL);
    if (self->library) dlclose(self->library);
    vl_free_record(host_of(self), self);
}

bool vl_dispatcher_is_available(vl_dispatcher *self) { return self->adapter != NULL; }

static vl_status bind(vl_dispatcher *self, const char *path, vl_error *error) {
#define NAME(symbol) #symbol,
    static const char *const names[] = {VL_ADAPTER_ENTRIES(NAME)};
#undef NAME
    void *found[sizeof names / sizeof *names] = {NULL};
    const size_t needed = self->host_only ? HOST_ENTRIES : sizeof names / sizeof *names;
    if (self->adapter)
        return refuse(error, VL_ERR_STATE, "an adapter is loaded already, and stays in use");
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return vl_report(error, VL_ERR_NOT_FOUND, "cannot load the adapter %s: %s", path,
                         dlerror());
    for (size_t i = 0; i < needed; i++) {
        if ((found[i] = dlsym(library, names[i]))) continue;
        dlclose(library);
        return vl_report(error, VL_ERR_NOT_FOUND, "%s is missing from the adapter %s", names[i],
                         path);
    }
    _Static_assert(sizeof found == sizeof self->entries, "both come from one list");
    memcpy(&self->entries, (const void *)found, sizeof found);
    self->library = library;
    self->adapter = &self->entries;
    return VL_OK;
}

vl_status vl_dispatcher_load(vl_dispatcher *self, const char *path, vl_error *error) {
    if (!path || !*path) return VL_OK; /* which dlopen would take for the program itself */
    pthread_mutex_lock(&self->loading);
    const vl_status status = bind(self, path, VL_OR_IGNORED(error));
    pthread_mutex_unlock(&self->loading);
    return status;
}

vl_status vl_dispatcher_adapter_path(const char *directory, const char *framework,
                                     const char *version, char *path, size_t capacity,
                                     vl_error *error) {
    static const char format[] = "%s/tensoradapter/%s/libtensoradapter_%s_%.*s.so";
    const int kept = (int)strcspn(version, "+");
    const size_t length =
        (size_t)snprintf(NULL, 0, format, directory, framework, framework, kept, version);
    if (length >= capacity)
        return vl_report(VL_OR_IGNORED(error), VL_ERR_INVALID, "the path needs %zu bytes",
                         length + 1);
    snprintf(path, capacity, format, directory, framework, framework, kept, version);
    return VL_OK;
}
