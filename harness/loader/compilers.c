/* The simulator runs PTX, but programs that compile at run time mostly load a cubin. With the
 * option -lineinfo, a cubin also holds its PTX, and is otherwise the same. So each compilation gets
 * that option. The compiler's own symbol is pointed at the wrapper before anything has bound to it,
 * which catches linked programs and dlsym() alike. */
#include "compilers.h"

#include "base/elf_file.h"
#include "base/util.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_OPTIONS = 1024 };

/* nvrtcCompileProgram and nvJitLinkCreate both have this shape. */
typedef int compile_function(void *subject, int count, const char *const *options);

static compile_function *originals[8];
static size_t original_count;

static int compile(size_t which, void *subject, int count, const char *const *options) {
    const char *more[MOST_OPTIONS + 1];
    bool wants_lines = count >= 0 && count <= MOST_OPTIONS && (options || !count);
    for (int i = 0; wants_lines && i < count; i++) {
        more[i] = options[i];
        wants_lines = options[i] && !strstr(options[i], "lineinfo") &&
                      !strstr(options[i], "line-info") && !strstr(options[i], "device-debug") &&
                      strcasecmp(options[i], "-g") != 0;
    }
    if (!wants_lines) return originals[which](subject, count, options);
    more[count] = "-lineinfo";
    return originals[which](subject, count + 1, more);
}

#define WRAPPER(n)                                                                                 \
    static int wrapper_##n(void *subject, int count, const char *const *options) {                 \
        return compile(n, subject, count, options);                                                \
    }
// clang-format off
WRAPPER(0) WRAPPER(1) WRAPPER(2) WRAPPER(3) WRAPPER(4) WRAPPER(5) WRAPPER(6) WRAPPER(7)
static compile_function *const wrappers[VL_COUNT(originals)] = {
    wrapper_0, wrapper_1, wrapper_2, wrapper_3, wrapper_4, wrapper_5, wrapper_6, wrapper_7};
// clang-format on

/* The protection that the loader gave to an address within the file. */
static int protection_at(const vl_elf *elf, uint64_t address) {
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)elf->bytes;
    const Elf64_Phdr *segments = (const Elf64_Phdr *)(elf->bytes + header->e_phoff);
    for (const Elf64_Phdr *each = segments; each < segments + header->e_phnum; each++) {
        if (each->p_type == PT_LOAD && address - each->p_vaddr < each->p_memsz)
            return PROT_READ | (each->p_flags & PF_X   ? PROT_EXEC
                                : each->p_flags & PF_W ? PROT_WRITE
                                                       : 0);
    }
    return PROT_NONE;
}

static void wrap(const struct link_map *map, const vl_elf *elf, uint64_t symbol_address) {
    Elf64_Addr *value = &((Elf64_Sym *)(map->l_addr + symbol_address))->st_value;
    void *page = (void *)((uintptr_t)value & -(uintptr_t)getpagesize());
    const int protection = protection_at(elf, symbol_address);
    if (original_count == VL_COUNT(originals) || !protection ||
        mprotect(page, 1, PROT_READ | PROT_WRITE))
        return;
    originals[original_count] = (compile_function *)(map->l_addr + *value);
    *value = (uintptr_t)wrappers[original_count++] - map->l_addr;
    mprotect(page, 1, protection);
}

void keep_ptx_in_cubins(const struct link_map *map) {
    vl_elf elf;
    if (fnmatch("*/libnv[rJ][ti][ct]*.so*", map->l_name, 0) != 0 || !vl_elf_open(&elf, map->l_name))
        return;
    const Elf64_Shdr *table = vl_elf_section(&elf, ".dynsym");
    vl_elf_use_exported_symbols(&elf);
    for (size_t i = 0; table && i < elf.symbol_count; i++) {
        const char *name = vl_elf_function_name(&elf, &elf.symbols[i]);
        if (name && (!strcmp(name, "nvrtcCompileProgram") || strstr(name, "nvJitLinkCreate")))
            wrap(map, &elf, table->sh_addr + i * sizeof(Elf64_Sym));
    }
    vl_elf_close(&elf);
}
