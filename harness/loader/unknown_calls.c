#include "unknown_calls.h"

#include "interfaces/cuda_versions.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* An import that was bound to a stub. The name may yet turn out to be one of the program's own, in
 * a library that is mapped later, and then the symbol is put back. */
typedef struct binding {
    struct binding *next;
    const struct link_map *map;
    Elf64_Addr base;
    Elf64_Sym *symbol, original;
    int protection; /* of the symbol's page */
    char *name;
} binding;

static binding *bindings;

/* mov rdi, text; mov rax, report; jmp rax. The text follows the code. */
uint64_t make_reporting_stub(const char *name, uint64_t report) {
    enum { TEXT_AT = 32, STUB_BYTES = 256 };
    unsigned char *code =
        mmap(NULL, STUB_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (code == MAP_FAILED) return 0;
    const char *text = (char *)code + TEXT_AT;
    snprintf((char *)code + TEXT_AT, STUB_BYTES - TEXT_AT,
             "%s (which is not in CUDA %d.%d, the newest that it knows)", name,
             VL_NEWEST_KNOWN_CUDA / 1000, VL_NEWEST_KNOWN_CUDA % 1000 / 10);
    memcpy(code, (unsigned char[]){0x48, 0xbf}, 2);
    memcpy(code + 2, (const void *)&text, sizeof text);
    memcpy(code + 10, (unsigned char[]){0x48, 0xb8}, 2);
    memcpy(code + 12, &report, sizeof report);
    memcpy(code + 20, (unsigned char[]){0xff, 0xe0}, 2);
    return mprotect(code, STUB_BYTES, PROT_READ | PROT_EXEC) == 0 ? (uintptr_t)code : 0;
}

static bool defines(const vl_elf *elf, const char *name) {
    for (size_t i = 0; i < elf->symbol_count; i++) {
        const Elf64_Sym *symbol = &elf->symbols[i];
        if (symbol->st_shndx && symbol->st_name < elf->names_size &&
            !strcmp(elf->names + symbol->st_name, name))
            return true;
    }
    return false;
}

static const struct link_map *first_object(const struct link_map *map) {
    while (map->l_prev) map = map->l_prev;
    return map;
}

static bool any_object_defines(const struct link_map *beside, const char *name) {
    bool found = false;
    for (const struct link_map *map = first_object(beside); map && !found; map = map->l_next) {
        vl_elf elf;
        if (!vl_elf_open(&elf, map->l_name[0] ? map->l_name : "/proc/self/exe")) continue;
        vl_elf_use_exported_symbols(&elf);
        found = defines(&elf, name);
        vl_elf_close(&elf);
    }
    return found;
}

static bool is_still_mapped(const binding *bound, const struct link_map *beside) {
    const struct link_map *map = first_object(beside);
    while (map && map != bound->map) map = map->l_next;
    return map && map->l_addr == bound->base;
}

static void overwrite(const binding *bound, Elf64_Sym symbol) {
    const uintptr_t start = (uintptr_t)bound->symbol & -(uintptr_t)getpagesize();
    const size_t bytes = (uintptr_t)(bound->symbol + 1) - start;
    // NOLINTNEXTLINE(clang-analyzer-security.MmapWriteExec): code on its page may be running.
    if (mprotect((void *)start, bytes, bound->protection | PROT_WRITE) != 0) return;
    *bound->symbol = symbol;
    // NOLINTNEXTLINE(clang-analyzer-security.MmapWriteExec): it is what the file asked for.
    mprotect((void *)start, bytes, bound->protection);
}

static void unbind_what_is_defined(const vl_elf *elf, const struct link_map *map) {
    for (binding **link = &bindings; *link;) {
        binding *bound = *link;
        const bool is_mapped = is_still_mapped(bound, map);
        if (is_mapped && !defines(elf, bound->name)) {
            link = &bound->next;
            continue;
        }
        if (is_mapped) overwrite(bound, bound->original);
        *link = bound->next;
        free(bound->name);
        free(bound);
    }
}

/* Finds where the loader has mapped a symbol of the file. */
static bool locate(const vl_elf *elf, const Elf64_Sym *symbol, binding *bound) {
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)elf->bytes;
    const Elf64_Phdr *segments = (const Elf64_Phdr *)(elf->bytes + header->e_phoff);
    const uint64_t offset = (uint64_t)((const unsigned char *)symbol - elf->bytes);
    for (const Elf64_Phdr *next = segments; next < segments + header->e_phnum; next++) {
        if (next->p_type != PT_LOAD || offset - next->p_offset >= next->p_filesz) continue;
        bound->symbol = (Elf64_Sym *)(bound->base + next->p_vaddr + offset - next->p_offset);
        bound->protection = PROT_READ | (next->p_flags & PF_W ? PROT_WRITE : 0) |
                            (next->p_flags & PF_X ? PROT_EXEC : 0);
        return true;
    }
    return false;
}

/* The loader looks for no other definition of a hidden symbol, and takes an absolute one as it is.
 */
static void bind_to_stub(const vl_elf *elf, const struct link_map *map, const Elf64_Sym *symbol,
                         uint64_t address) {
    const char *name = elf->names + symbol->st_name;
    binding bound = {.next = bindings, .map = map, .base = map->l_addr, .original = *symbol};
    Elf64_Sym stub = *symbol;
    stub.st_other = STV_HIDDEN;
    stub.st_shndx = SHN_ABS;
    stub.st_value = address;
    if (!locate(elf, symbol, &bound) || !address) return;
    binding *kept = malloc(sizeof *kept);
    if (!kept || !(bound.name = strdup(name))) {
        free(kept);
        return;
    }
    *kept = bound;
    bindings = kept;
    overwrite(kept, stub);
}

bool is_named_like_a_call(const char *name) {
    const size_t prefix = !strncmp(name, "cuda", 4) ? 4 : !strncmp(name, "cu", 2) ? 2 : 0;
    return prefix && name[prefix] >= 'A' && name[prefix] <= 'Z';
}

void bind_unknown_imports(const vl_elf *elf, const struct link_map *map,
                          bool (*is_simulated)(const char *name),
                          uint64_t (*stub_for)(const char *name)) {
    unbind_what_is_defined(elf, map);
    for (size_t i = 0; i < elf->symbol_count; i++) {
        const Elf64_Sym *symbol = &elf->symbols[i];
        if (symbol->st_shndx || ELF64_ST_BIND(symbol->st_info) != STB_GLOBAL ||
            symbol->st_name >= elf->names_size)
            continue;
        const char *name = elf->names + symbol->st_name;
        if (is_named_like_a_call(name) && !is_simulated(name) && !any_object_defines(map, name))
            bind_to_stub(elf, map, symbol, stub_for(name));
    }
}
