#include "subject.h"

#include "base/elf_file.h"
#include "case.h"
#include "findings.h"
#include "held_resources.h"
#include "suite.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <vramlab/subject.h>

enum { PROBE_SECONDS = 20 };

static subject_spec spec;

void load_subject(void) {
    vl_error error;
    if (subject.library) return;
    const char *activity = strdupa(the_outcome->activity);
    set_activity("while it was being loaded%s%s", *activity ? ", " : "", activity);
    vl_status status = the_suite.open(spec, &error);
    set_activity("%s", activity);
    if (status != VL_OK) conclude("error", "%s", error.message);
    begin_counting_resources(); /* what a library takes as it loads belongs to no instance */
}

static void load_and_copy(const void *shared) {
    load_subject();
    *(subject_info *)shared = subject;
}

void inspect_subject(subject_spec given) {
    subject_info *shared = shared_with_children(sizeof *shared);
    spec = given;
    run_isolated(load_and_copy, shared);
    subject = *shared;
    subject.library = NULL;
}

void probe_subject(void (*body)(const void *shared), const void *shared) {
    static outcome unread;
    const pid_t child = fork();
    if (child == 0) {
        the_outcome = &unread;
        mute_findings();
        alarm(PROBE_SECONDS);
        body(shared);
        _exit(0);
    }
    while (child > 0 && waitpid(child, NULL, 0) < 0 && errno == EINTR) continue;
}

static void *library_that_calls_cuda(void) {
    __typeof__(&vramlab_allocator_library) ask =
        (__typeof__(ask))dlsym(subject.library, "vramlab_allocator_library");
    void *library = ask ? ask(subject.options) : NULL;
    return library ? library : subject.library;
}

void *subject_runtime_function(const char *name) {
    load_subject();
    void *library = library_that_calls_cuda(), *function = NULL;
    const struct link_map *map = NULL;
    bool has_own_runtime = false;
    vl_elf elf;
    if (!dlinfo(library, RTLD_DI_LINKMAP, (void *)&map) && vl_elf_open(&elf, map->l_name)) {
        const Elf64_Sym *symbol = vl_elf_find_function(&elf, name);
        if (symbol) function = (void *)(map->l_addr + symbol->st_value);
        has_own_runtime = vl_elf_find_function(&elf, "cudaMalloc") != NULL;
        vl_elf_close(&elf);
    }
    return function || has_own_runtime ? function : dlsym(library, name);
}

void *subject_function(const char *name) {
    load_subject();
    void *function = dlsym(subject.library, name);
    EXPECT(function, "the subject declares the contract '%s', but exports no %s", subject.contract,
           name);
    return function;
}
