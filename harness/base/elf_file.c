#include "elf_file.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static bool lies_inside(const vl_elf *elf, size_t offset, size_t bytes) {
    return offset <= elf->size && bytes <= elf->size - offset;
}

/* NULL unless the section's header and contents both lie in the file. */
static const Elf64_Shdr *section_at(const vl_elf *elf, size_t index) {
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)elf->bytes;
    if (index >= header->e_shnum || header->e_shoff % 8 ||
        !lies_inside(elf, header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr)))
        return NULL;
    const Elf64_Shdr *section = (const Elf64_Shdr *)(elf->bytes + header->e_shoff) + index;
    return lies_inside(elf, section->sh_offset, section->sh_size) ? section : NULL;
}

static const char *strings_of(const vl_elf *elf, const Elf64_Shdr *section) {
    if (!section || !section->sh_size) return NULL;
    const char *strings = (const char *)elf->bytes + section->sh_offset;
    return strings[section->sh_size - 1] ? NULL : strings;
}

const Elf64_Shdr *vl_elf_section(const vl_elf *elf, const char *name) {
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)elf->bytes;
    const Elf64_Shdr *table = section_at(elf, header->e_shstrndx);
    const char *names = strings_of(elf, table);
    for (size_t i = 0; names && i < header->e_shnum; i++) {
        const Elf64_Shdr *section = section_at(elf, i);
        if (section && section->sh_name < table->sh_size && !strcmp(names + section->sh_name, name))
            return section;
    }
    return NULL;
}

static void use_symbols(vl_elf *elf, const char *section) {
    elf->symbol_count = 0;
    const Elf64_Shdr *symbols = vl_elf_section(elf, section);
    const Elf64_Shdr *names = symbols ? section_at(elf, symbols->sh_link) : NULL;
    elf->names = strings_of(elf, names);
    if (elf->names && symbols->sh_offset % 8 == 0) {
        elf->names_size = names->sh_size;
        elf->symbols = (const Elf64_Sym *)(elf->bytes + symbols->sh_offset);
        elf->symbol_count = symbols->sh_size / sizeof(Elf64_Sym);
    }
}

void vl_elf_use_exported_symbols(vl_elf *elf) { use_symbols(elf, ".dynsym"); }

bool vl_elf_read(vl_elf *elf, const void *bytes, size_t size) {
    *elf = (vl_elf){.bytes = bytes, .size = size};
    if (size < sizeof(Elf64_Ehdr) || memcmp(bytes, ELFMAG, SELFMAG) != 0 ||
        elf->bytes[EI_CLASS] != ELFCLASS64)
        return false;
    use_symbols(elf, ".symtab");
    return true;
}

bool vl_elf_open(vl_elf *elf, const char *path) {
    struct stat status;
    void *bytes = MAP_FAILED;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return false;
    if (fstat(file, &status) == 0)
        bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
    if (bytes == MAP_FAILED) return false;
    if (vl_elf_read(elf, bytes, (size_t)status.st_size)) return true;
    vl_elf_close(elf);
    return false;
}

void vl_elf_close(vl_elf *elf) { munmap((void *)elf->bytes, elf->size); }

const char *vl_elf_function_name(const vl_elf *elf, const Elf64_Sym *symbol) {
    bool defined = ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_shndx != SHN_UNDEF;
    return defined && symbol->st_name < elf->names_size ? elf->names + symbol->st_name : NULL;
}

const Elf64_Sym *vl_elf_find_function(const vl_elf *elf, const char *name) {
    for (size_t i = 0; i < elf->symbol_count; i++) {
        const char *candidate = vl_elf_function_name(elf, &elf->symbols[i]);
        if (candidate && !strcmp(candidate, name)) return &elf->symbols[i];
    }
    return NULL;
}
