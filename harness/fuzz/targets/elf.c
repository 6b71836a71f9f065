/* The symbol tables of programs and libraries. */
#include "base/elf_file.h"
#include "fuzz/target.h"

#include <string.h>

static void read_names(const vl_elf *elf) {
    for (size_t i = 0; i < elf->symbol_count; i++) {
        const char *name = vl_elf_function_name(elf, &elf->symbols[i]);
        HOLDS(!name || name + strlen(name) < (const char *)elf->bytes + elf->size);
    }
    vl_elf_find_function(elf, "cudaMalloc");
}

void fuzz(char *text, size_t size) {
    vl_elf elf;
    if (!vl_elf_read(&elf, text, size)) return;
    const Elf64_Shdr *section = vl_elf_section(&elf, ".nv_fatbin");
    HOLDS(!section || (section->sh_size <= size && section->sh_offset <= size - section->sh_size));
    read_names(&elf);
    vl_elf_use_exported_symbols(&elf);
    read_names(&elf);
}
