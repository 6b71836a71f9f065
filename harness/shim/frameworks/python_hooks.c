/* Runs the session's hooks.py in a Python program, before the program's own code. An audit hook
 * (see sys.addaudithook) needs no variable or file on the program's path, so it works under -I. */
#include "shim/shim.h"

#include "core/process.h"

#include <dlfcn.h>
#include <stdio.h>

/* It leaves no name behind in __main__. The path is given in hexadecimal, to need no quoting. */
static const char bootstrap[] =
    "(lambda folder: (lambda file: exec(compile((file.read(), file.close())[0], "
    "'<frozen vramlab.hooks>', 'exec'), {'__name__': 'vramlab.hooks', 'SESSION': folder}))"
    "(open(folder + b'/hooks.py', 'rb')))(bytes.fromhex('%s'))";

static int (*is_initialized)(void);
static int (*run_text)(const char *source, void *flags);

static int on_audit_event(const char *event, void *arguments, void *unused) {
    static bool has_run; /* under the GIL */
    static char path[2 * PATH_MAX], source[sizeof bootstrap + sizeof path];
    (void)event, (void)arguments, (void)unused;
    if (has_run || !is_initialized()) return 0;
    has_run = true;
    for (size_t i = 0; vl_the_session->directory[i]; i++)
        snprintf(path + 2 * i, 3, "%02x", (unsigned char)vl_the_session->directory[i]);
    snprintf(source, sizeof source, bootstrap, path);
    run_text(source, NULL);
    return 0;
}

__attribute__((constructor)) static void hook_python(void) {
    if (!shim_start() || !vl_the_session->hooks_python) return;
    int (*add_hook)(__typeof__(&on_audit_event), void *) =
        (__typeof__(add_hook))dlsym(RTLD_DEFAULT, "PySys_AddAuditHook");
    is_initialized = (__typeof__(is_initialized))dlsym(RTLD_DEFAULT, "Py_IsInitialized");
    run_text = (__typeof__(run_text))dlsym(RTLD_DEFAULT, "PyRun_SimpleStringFlags");
    dlerror(); /* not the program's error to find */
    if (add_hook && is_initialized && run_text) add_hook(on_audit_event, NULL);
}
