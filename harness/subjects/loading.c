/* Opening a subject's library. It needs nothing of the cases, so that other commands can use it. */
#include "loading.h"

#include "base/elf_file.h"
#include "base/size.h"
#include "base/text.h"
#include "base/util.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vramlab/subject.h>

subject_info subject;
static subject_spec spec;

/* PyTorch's pluggable allocator, and a way to empty its cache. */
static void *(*bare_alloc)(size_t bytes, int device, void *stream);
static void (*bare_free)(void *pointer, size_t bytes, int device, void *stream);
static void (*bare_release)(void);

const char *capability_name(unsigned bit) {
    static const char *const names[] = {
        "align",  "cache",       "release", "stats",   "limit",        "checks_free", "streams",
        "record", "record_late", "capture", "threads", "multi_device", "pinned"};
    return bit < VL_COUNT(names) ? names[bit] : NULL;
}

static vl_status create_bare(const vl_allocator_config *config, void **self, vl_error *error) {
    (void)config, (void)error;
    *self = NULL;
    return VL_OK;
}

static void destroy_bare(void *self) {
    (void)self;
    if (bare_release) bare_release();
}

static vl_status allocate_bare(void *self, const vl_request *request, vl_block *block,
                               vl_error *error) {
    void *pointer = bare_alloc(request->bytes, request->device, request->stream);
    (void)self;
    if (!pointer && request->bytes) {
        snprintf(error->message, sizeof error->message, "it returned NULL");
        return VL_ERR_OOM;
    }
    *block = (vl_block){.pointer = pointer, .bytes = request->bytes};
    return VL_OK;
}

static vl_status deallocate_bare(void *self, const vl_request *request, const vl_block *block,
                                 vl_error *error) {
    (void)self, (void)error;
    bare_free(block->pointer, request->bytes, request->device, request->stream);
    return VL_OK;
}

static vl_status release_bare(void *self, uint64_t *released_bytes, vl_error *error) {
    (void)self, (void)error;
    bare_release();
    *released_bytes = 0;
    return VL_OK;
}

struct link_map *link_map_of_subject(void) {
    struct link_map *map = NULL;
    dlinfo(subject.library, RTLD_DI_LINKMAP, (void *)&map);
    return map;
}

static vl_status missing_symbol(const char *name, const char *advice, vl_error *error) {
    const char *path = link_map_of_subject()->l_name;
    vl_speller speller = {.given = name};
    char mangled[128];
    bool hidden = false, is_cxx = false;
    vl_elf elf;
    snprintf(mangled, sizeof mangled, "_Z%zu%s", strlen(name), name);
    if (vl_elf_open(&elf, path)) {
        hidden = vl_elf_find_function(&elf, name) != NULL;
        vl_elf_use_exported_symbols(&elf);
        for (size_t i = 0; i < elf.symbol_count; i++) {
            const char *candidate = vl_elf_function_name(&elf, &elf.symbols[i]);
            if (candidate) vl_speller_offer(&speller, candidate);
            is_cxx |= candidate && !strncmp(candidate, mangled, strlen(mangled));
        }
        vl_elf_close(&elf);
    }
    if (is_cxx)
        return vl_invalid(error, "%s has '%s' as a C++ function: declare it extern \"C\"", path,
                          name);
    if (hidden)
        return vl_invalid(error, "%s has '%s' but does not export it: give it default visibility",
                          path, name);
    if (advice || !speller.nearest[0])
        return vl_invalid(error, "%s exports no '%s'%s", path, name, advice ? advice : "");
    return vl_invalid(error, "%s exports no '%s'; did you mean '%s'?", path, name, speller.nearest);
}

static vl_status load_bare(vl_error *error) {
    bare_alloc = (__typeof__(bare_alloc))dlsym(subject.library, spec.alloc);
    bare_free = (__typeof__(bare_free))dlsym(subject.library, spec.free);
    if (spec.release) bare_release = (__typeof__(bare_release))dlsym(subject.library, spec.release);
    if (!bare_alloc) return missing_symbol(spec.alloc, NULL, error);
    if (!bare_free) return missing_symbol(spec.free, NULL, error);
    if (spec.release && !bare_release) return missing_symbol(spec.release, NULL, error);
    if (spec.options[0])
        return vl_invalid(error, "only a subject with an ops table takes --option");
    subject.bare = true;
    subject.ops = (vl_allocator_ops){.create = create_bare,
                                     .destroy = destroy_bare,
                                     .allocate = allocate_bare,
                                     .deallocate = deallocate_bare,
                                     .zero_result = VL_ZERO_EITHER,
                                     .capabilities = bare_release ? VL_CAP_RELEASE : 0,
                                     .release = bare_release ? release_bare : NULL};
    return VL_OK;
}

static vl_status load_table(vl_error *error) {
    static const char entry_name[] = "vramlab_allocator_ops";
    const vl_allocator_ops *(*entry)(void) = (__typeof__(entry))dlsym(subject.library, entry_name);
    if (!entry)
        return missing_symbol(entry_name, "; for a pair of functions, write LIBRARY:ALLOC,FREE",
                              error);
    const vl_allocator_ops *ops = entry();
    if (!ops) return vl_invalid(error, "%s returned NULL", entry_name);
    if (ops->abi_version != VL_ALLOCATOR_ABI_VERSION ||
        ops->struct_size < offsetof(vl_allocator_ops, capabilities))
        return vl_invalid(error,
                          "the ops table has abi_version %u and struct_size %u; set them to "
                          "VL_ALLOCATOR_ABI_VERSION (%d) and sizeof(vl_allocator_ops)",
                          ops->abi_version, ops->struct_size, VL_ALLOCATOR_ABI_VERSION);
    memcpy(&subject.ops, ops, vl_min(ops->struct_size, sizeof subject.ops));
    const char *missing = !ops->create       ? "create"
                          : !ops->destroy    ? "destroy"
                          : !ops->allocate   ? "allocate"
                          : !ops->deallocate ? "deallocate"
                                             : NULL;
    return missing ? vl_invalid(error, "the ops table lacks the required '%s'", missing) : VL_OK;
}

static vl_status declare_size(size_t *bytes, const char *value, vl_error *error) {
    vl_size size = {0};
    vl_status status = vl_size_parse(value, &size, error);
    *bytes = size.bytes;
    return size.share ? vl_invalid(error, "'%s' is a share; write bytes", value) : status;
}

static vl_status exclude(const char *name, vl_error *error) {
    vl_speller speller = {.given = name};
    for (unsigned i = 0; exclusion_name(i); i++) {
        vl_speller_offer(&speller, exclusion_name(i));
        if (strcmp(name, exclusion_name(i)) != 0) continue;
        subject.exclusions |= (unsigned)FIRST_EXCLUSION << i;
        return VL_OK;
    }
    return vl_invalid(error, "cannot exclude '%.80s'; did you mean 'excludes=%s'?", name,
                      speller.nearest);
}

static bool is_whole_number(const char *text) { return *text && !text[strspn(text, "0123456789")]; }

static vl_status declare(char *word, vl_error *error) {
    static const char *const settings[] = {
        "alignment=",     "growth=",      "wait_ms=",       "zero=null",
        "zero=distinct",  "process_wide", "current_device", "uncounted_release",
        "max_alignment=", "excludes=",    "held_percent="};
    vl_allocator_ops *ops = &subject.ops;
    vl_speller speller = {.given = word};
    for (unsigned bit = 0; capability_name(bit); bit++) {
        vl_speller_offer(&speller, capability_name(bit));
        if (strcmp(word, capability_name(bit)) != 0) continue;
        ops->capabilities |= 1U << bit;
        return VL_OK;
    }
    const char *value = word + strcspn(word, "=") + 1;
    if (!strncmp(word, "alignment=", 10)) return declare_size(&ops->base_alignment, value, error);
    if (!strncmp(word, "max_alignment=", 14))
        return declare_size(&ops->max_alignment, value, error);
    if (!strncmp(word, "growth=", 7)) return declare_size(&ops->growth_step, value, error);
    if (!strncmp(word, "excludes=", 9)) return exclude(value, error);
    if (!strncmp(word, "held_percent=", 13) && is_whole_number(value)) {
        subject.held_percent = (unsigned)vl_min(strtoull(value, NULL, 10), 1000000);
        if (subject.held_percent < 100) return vl_invalid(error, "held_percent is at least 100");
    } else if (!strncmp(word, "wait_ms=", 8) && is_whole_number(value)) {
        ops->oom_wait_ms = (uint32_t)vl_min(strtoull(value, NULL, 10), UINT32_MAX);
    } else if (!strcmp(word, "zero=null")) {
        ops->zero_result = VL_ZERO_NULL;
    } else if (!strcmp(word, "zero=distinct")) {
        ops->zero_result = VL_ZERO_DISTINCT;
    } else if (!strcmp(word, "process_wide")) {
        subject.process_wide = true;
    } else if (!strcmp(word, "current_device")) {
        subject.current_device = true;
    } else if (!strcmp(word, "uncounted_release")) {
        subject.uncounted_release = true;
    } else {
        for (size_t i = 0; i < VL_COUNT(settings); i++) vl_speller_offer(&speller, settings[i]);
        return vl_invalid(error, "cannot declare '%.80s'; did you mean '%s'?", word,
                          speller.nearest);
    }
    return VL_OK;
}

static vl_status check_promises(vl_allocator_ops *ops, vl_error *error) {
    if (!ops->base_alignment) ops->base_alignment = 256;
    if (ops->base_alignment & (ops->base_alignment - 1))
        return vl_invalid(error, "the alignment %zu is not a power of two", ops->base_alignment);
    if ((ops->capabilities & VL_CAP_RELEASE) && !ops->release)
        return vl_invalid(error, "'release' is declared, but the subject has no such function%s",
                          subject.bare ? ": write LIBRARY:ALLOC,FREE,RELEASE" : "");
    if (ops->max_alignment < ops->base_alignment) ops->max_alignment = ops->base_alignment;
    return VL_OK;
}

vl_status read_declarations(const char *list, vl_error *error) {
    char *rest = strdupa(list ? list : "");
    vl_status status = VL_OK;
    while (status == VL_OK && rest) {
        char *word = vl_trim(strsep(&rest, ","));
        if (*word) status = declare(word, error);
    }
    return status;
}

vl_status open_subject(subject_spec given, vl_error *error) {
    spec = given;
    subject.options = spec.options;
    subject.library = dlopen(spec.library, RTLD_NOW | RTLD_LOCAL);
    if (!subject.library) return vl_invalid(error, "cannot load the subject: %s", dlerror());
    vl_status status = spec.alloc ? load_bare(error) : load_table(error);
    __typeof__(&vramlab_allocator_declarations) own =
        (__typeof__(own))dlsym(subject.library, "vramlab_allocator_declarations");
    if (status == VL_OK && own) status = read_declarations(own(), error);
    if (status == VL_OK) status = read_declarations(spec.declarations, error);
    return status == VL_OK ? check_promises(&subject.ops, error) : status;
}
